//! Text for people: tables that fit the terminal, and colour only on one.

use std::borrow::Cow;
use std::io::{self, Write};

use console::{Style, Term, measure_text_width, truncate_str};
use rustc_hash::FxHashMap;

pub use crate::escaping::harmless;
use crate::short_names;

const GAP: &str = "  ";
/// Columns that can be left out go before a name gets less room than this.
const ROOM_FOR_NAME: usize = 26;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Accent,
    Warning,
    Bad,
    Good,
}

pub struct Screen<'a> {
    out: &'a mut dyn Write,
    /// `None` in a file or a pipe, where nothing is cut.
    width: Option<usize>,
}

impl<'a> Screen<'a> {
    /// `out` must lead to standard output.
    pub fn new(out: &'a mut dyn Write) -> Self {
        let columns = std::env::var("COLUMNS")
            .ok()
            .and_then(|columns| columns.parse().ok())
            .filter(|&columns| columns > 0);
        Self {
            out,
            width: columns.or_else(|| Some(Term::stdout().size_checked()?.1.into())),
        }
    }

    fn put(&mut self, tone: Tone, text: &str) -> io::Result<()> {
        let style = Style::new();
        let style = match tone {
            Tone::Plain => style,
            Tone::Strong => style.bold(),
            Tone::Faint => style.dim(),
            Tone::Accent => style.cyan(),
            Tone::Warning => style.yellow(),
            Tone::Bad => style.red(),
            Tone::Good => style.green(),
        };
        write!(self.out, "{}", style.apply_to(text))
    }

    /// A paragraph, broken between words to fit.
    pub fn line(&mut self, tone: Tone, text: &str) -> io::Result<()> {
        self.paragraph(&[(tone, text)])
    }

    /// The same, with the tone for its label alone.
    pub fn labelled(&mut self, tone: Tone, label: &str, text: &str) -> io::Result<()> {
        self.paragraph(&[(tone, &format!("{label} ")), (Tone::Plain, text)])
    }

    fn paragraph(&mut self, parts: &[(Tone, &str)]) -> io::Result<()> {
        let (mut used, mut has_word) = (0, false);
        for &(tone, text) in parts {
            let mut line = String::new();
            for word in harmless(text).split_inclusive(' ') {
                let is_past = |width| used + measure_text_width(word.trim_end()) > width;
                if self.width.is_some_and(is_past) && has_word {
                    self.put(tone, line.trim_end())?;
                    writeln!(self.out)?;
                    (line, used, has_word) = (GAP.into(), GAP.len(), false);
                }
                line += word;
                used += measure_text_width(word);
                has_word |= !word.trim().is_empty();
            }
            self.put(tone, &line)?;
        }
        writeln!(self.out)
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out)?;
        self.line(Tone::Strong, text)
    }

    /// Leaves out empty columns; and to fit, the least needed ones and then parts of names.
    pub fn table(&mut self, columns: &[Column], rows: &[Row]) -> io::Result<()> {
        let Some((name, columns)) = columns.split_last() else {
            return Ok(());
        };
        let widest = |place: usize| {
            rows.iter()
                .filter_map(|row| Some(measure_text_width(&row.cells.get(place)?.0)))
                .max()
        };
        let mut shown: Vec<(usize, usize)> = (0..columns.len())
            .filter_map(|place| {
                Some((
                    place,
                    widest(place)
                        .filter(|&width| width > 0)?
                        .max(columns[place].title.len()),
                ))
            })
            .collect();
        let used = |shown: &[(usize, usize)]| -> usize {
            shown.iter().map(|column| column.1 + GAP.len()).sum()
        };
        let longest_name = rows
            .iter()
            .filter(|row| !row.is_wide())
            .map(|row| measure_text_width(&row.name) + row.note.len())
            .max();
        let wanted = longest_name.unwrap_or(0).min(name.room);
        while self.width.is_some_and(|width| {
            used(&shown) + wanted > width || name.confuses(rows, width - used(&shown))
        }) {
            let Some(least) = shown
                .iter()
                .map(|column| columns[column.0].need)
                .min()
                .filter(|&need| need < Column::ALWAYS)
            else {
                break;
            };
            shown.retain(|column| columns[column.0].need != least);
        }

        let titles = Row::new(
            name.title,
            columns
                .iter()
                .map(|column| (column.title.into(), Tone::Faint)),
        );
        for (index, row) in std::iter::once(&titles).chain(rows).enumerate() {
            let shown = &shown[..shown.len().min(if row.is_wide() { 1 } else { usize::MAX })];
            let blank = Cell::default();
            for &(place, width) in shown {
                let (text, tone) = row.cells.get(place).unwrap_or(&blank);
                let padding = " ".repeat(width - measure_text_width(text));
                let parts = if columns[place].is_text {
                    [text, &padding]
                } else {
                    [&padding, text]
                };
                self.put(*tone, &format!("{}{}{GAP}", parts[0], parts[1]))?;
            }
            if row.is_wide() {
                self.put(Tone::Accent, &row.lead)?;
            }
            let room = (self.width).map_or(usize::MAX, |width| width.saturating_sub(used(shown)));
            let name = name.fit(row, room);
            self.put(if index == 0 { Tone::Faint } else { row.tone }, &name)?;
            if !row.note.is_empty() {
                self.put(Tone::Warning, &row.note)?;
            }
            writeln!(self.out)?;
        }
        Ok(())
    }
}

/// The last column of a table is that of the rows' names.
pub struct Column {
    pub title: &'static str,
    pub is_text: bool,
    /// Its names are lines of source, and no functions.
    is_code: bool,
    need: u8,
    room: usize,
}

impl Column {
    const ALWAYS: u8 = u8::MAX;

    pub const fn number(title: &'static str) -> Self {
        Self {
            title,
            is_text: false,
            is_code: false,
            room: ROOM_FOR_NAME,
            need: Self::ALWAYS,
        }
    }

    pub const fn text(title: &'static str) -> Self {
        Self {
            title,
            is_text: true,
            is_code: false,
            room: ROOM_FOR_NAME,
            need: Self::ALWAYS,
        }
    }

    /// For names that need more than `ROOM_FOR_NAME`.
    pub const fn with_room(self, room: usize) -> Self {
        Self { room, ..self }
    }

    pub const fn of_code(self) -> Self {
        Self {
            is_code: true,
            ..self
        }
    }

    /// The row's name, in what its lead and its note leave of `room`.
    fn fit<'a>(&self, row: &'a Row, room: usize) -> Cow<'a, str> {
        let room = (room.saturating_sub(measure_text_width(&row.lead) + row.note.len())).max(8);
        match self.is_code && measure_text_width(&row.name) > room {
            true => truncate_str(&row.name, room, "…"),
            false => short_names::fitted(&row.name, room),
        }
    }

    /// Whether cutting would make two functions look like one.
    fn confuses(&self, rows: &[Row], room: usize) -> bool {
        let mut seen = FxHashMap::default();
        (rows.iter().filter(|row| !self.is_code && !row.is_wide())).any(|row| {
            let other = seen.insert(self.fit(row, room), &row.name);
            other.is_some_and(|other| short_names::core(other) != short_names::core(&row.name))
        })
    }

    /// On a narrow terminal, those with the lowest `need` go first.
    pub const fn optional(self, need: u8) -> Self {
        Self { need, ..self }
    }
}

pub type Cell = (String, Tone);

pub fn cell(text: impl Into<String>) -> Cell {
    (text.into(), Tone::Plain)
}

/// A bar for a fraction, in eighths of a character.
pub fn bar(fraction: f64) -> Cell {
    const WIDTH: f64 = 8.0;
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (fraction.clamp(0.0, 1.0) * WIDTH * 8.0).round() as usize;
    ("█".repeat(eighths / 8) + PARTS[eighths % 8], Tone::Accent)
}

pub struct Row {
    cells: Vec<Cell>,
    /// Stands for the cells in a row that is wide.
    lead: String,
    name: String,
    tone: Tone,
    /// Follows the name, and is never cut.
    note: String,
}

impl Row {
    pub fn new(name: &str, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self {
            cells: cells
                .into_iter()
                .map(|(text, tone)| (harmless(&text), tone))
                .collect(),
            lead: String::new(),
            name: harmless(name),
            tone: Tone::Plain,
            note: String::new(),
        }
    }

    /// A detail of the row above. It starts after the first column, and has none of the others.
    pub fn wide(lead: String, name: &str) -> Self {
        Self {
            lead,
            ..Self::new(name, [])
        }
    }

    fn is_wide(&self) -> bool {
        !self.lead.is_empty()
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn noted<'a>(self, words: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            note: words
                .into_iter()
                .flat_map(|word| [" (", word, ")"])
                .collect(),
            ..self
        }
    }
}
