//! Rows for programs: the same fields as JSON objects or as CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::escaping::{Escaping, harmless_lines};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

/// Rows with the same fields.
pub struct Records {
    fields: Vec<String>,
    rows: Vec<Vec<Value>>,
}

impl Records {
    /// `fields` are separated by blanks.
    pub fn new(fields: &str, rows: impl IntoIterator<Item = Vec<Value>>) -> Self {
        Self {
            fields: fields.split_whitespace().map(String::from).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn into_json(self) -> Value {
        let object = |row: Vec<Value>| -> Value { self.fields.iter().zip(row).collect() };
        self.rows.into_iter().map(object).collect()
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer =
            CsvWriter::new(out, &Vec::from_iter(self.fields.iter().map(String::as_str)))?;
        self.rows.iter().try_for_each(|row| writer.write(row))?;
        writer.finish()
    }
}

/// A list of objects, none of which is built: an object takes many times the memory of its row.
impl Serialize for Records {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Object<'a>(&'a [String], &'a [Value]);
        impl Serialize for Object<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }
        serializer.collect_seq(self.rows.iter().map(|row| Object(&self.fields, row)))
    }
}

/// `values![a, b]` is a row.
macro_rules! values {
    ($($value:expr),* $(,)?) => { Vec::from([$(serde_json::Value::from($value)),*]) };
}
pub(crate) use values;

pub fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping::json(&mut *out), value)?;
    writeln!(out)
}

pub struct CsvWriter<W: Write>(csv::Writer<W>);

impl<W: Write> CsvWriter<W> {
    pub fn new(out: W, fields: &[&str]) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(fields).map_err(io_error)?;
        Ok(Self(writer))
    }

    pub fn write(&mut self, row: &[Value]) -> io::Result<()> {
        for value in row {
            let field = match value {
                Value::Null => "".into(),
                Value::String(text) => as_text(text),
                other => other.to_string().into(),
            };
            self.0.write_field(&*field).map_err(io_error)?;
        }
        self.0.write_record(None::<&[u8]>).map_err(io_error)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The library's own conversion hides that a pipe was closed.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

/// A leading apostrophe keeps a spreadsheet from taking the text for a formula.
fn as_text(text: &str) -> Cow<'_, str> {
    let text = harmless_lines(text);
    match text.starts_with(['\t', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}").into(),
        false => text,
    }
}
