//! XML, one element at a time.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::file::count_lines;
use super::limits::{MOST_ROWS, check_count};
use super::{Fault, quoted};
use crate::names::decoded;

/// Far deeper than any of TAU's files.
const DEEPEST: usize = 64;
/// Of one element. The parser compares each with all before it.
const MOST_ATTRIBUTES: usize = 64;
/// In one block. A timer's definition has three.
const MOST_ELEMENTS: usize = 3 * MOST_ROWS;

#[derive(Default)]
pub(crate) struct Element {
    pub tag: String,
    /// Where the opening tag ends.
    pub line: u64,
    pub attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn fault(&self, cause: impl ToString) -> Fault {
        Fault::new(self.line, cause)
    }

    pub fn attribute(&self, key: &str) -> Result<&str, Fault> {
        (self
            .attributes
            .iter()
            .find(|pair| pair.0 == key)
            .map(|pair| &*pair.1))
        .ok_or_else(|| self.fault(format!("<{}> has no {key}", self.tag)))
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Result<T, Fault> {
        let text = self.attribute(key)?;
        (text.trim().parse()).map_err(|_| {
            self.fault(format!(
                "the {key} of <{}>, {}, is not a number",
                self.tag,
                quoted(text)
            ))
        })
    }

    pub fn child(&self, tag: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.tag == tag)
    }

    pub fn text_of(&self, tag: &str) -> &str {
        self.child(tag).map_or("", |child| &child.text)
    }

    fn open(start: &BytesStart, line: u64) -> Result<Self, String> {
        let text = |bytes: &[u8]| decoded(bytes).into_owned();
        let attributes = (start.attributes())
            .map(|pair| pair.map(|pair| (text(pair.key.as_ref()), text(&pair.value))));
        let attributes: Result<Vec<_>, _> = attributes.take(MOST_ATTRIBUTES + 1).collect();
        let attributes = attributes.map_err(|error| quick_xml::Error::from(error).to_string())?;
        check_count(attributes.len(), MOST_ATTRIBUTES, "attributes")?;
        Ok(Self {
            tag: text(start.name().as_ref()),
            attributes,
            line,
            ..Self::default()
        })
    }
}

/// Reads the children of a series of `<outer>` elements.
pub(crate) struct Children<'a> {
    text: &'a [u8],
    reader: Reader<&'a [u8]>,
    line: u64,
    outer: &'static str,
    is_inside: bool,
}

impl<'a> Children<'a> {
    pub fn new(text: &'a [u8], outer: &'static str, first_line: u64) -> Self {
        let mut reader = Reader::from_reader(text);
        reader.config_mut().expand_empty_elements = true;
        Self {
            text,
            reader,
            line: first_line,
            outer,
            is_inside: false,
        }
    }

    /// The next child, whole.
    pub fn next(&mut self) -> Result<Option<Element>, Fault> {
        let (mut open, mut count) = (Vec::<Element>::new(), 0);
        loop {
            let (first_line, unread) = (self.line, self.reader.get_ref().len());
            let event = self.reader.read_event();
            let passed = self.text.len() - unread..self.text.len() - self.reader.get_ref().len();
            self.line += count_lines(&self.text[passed]);
            let line = self.line;
            let fault = |cause: &dyn ToString| Fault::new(line, cause.to_string());
            match (
                event.map_err(|error| fault(&explain(error)))?,
                open.last_mut(),
            ) {
                (Event::Start(start), _) if self.is_inside => {
                    open.push(Element::open(&start, line).map_err(|error| fault(&error))?);
                    count += 1;
                    if open.len() > DEEPEST || count > MOST_ELEMENTS {
                        return Err(fault(&format!(
                            "elements are over the limit of {DEEPEST} deep or {MOST_ELEMENTS} in one"
                        )));
                    }
                }
                (Event::Start(start), _) if start.name().as_ref() == self.outer.as_bytes() => {
                    self.is_inside = true;
                }
                (Event::Start(start), _) => {
                    return Err(fault(&format!(
                        "expected <{}>, not {}",
                        self.outer,
                        quoted(start.name())
                    )));
                }
                (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                    (Some(child), Some(parent)) => parent.children.push(child),
                    (Some(whole), None) => return Ok(Some(whole)),
                    (None, _) => self.is_inside = false,
                },
                (Event::Text(text), Some(element)) => element.text += &decoded(&text),
                (Event::CData(text), Some(element)) => element.text += &decoded(&text),
                (Event::GeneralRef(name), Some(element)) => {
                    let reference = format!("&{};", decoded(&name));
                    let unknown = |_| fault(&format!("{} is no XML reference", quoted(&reference)));
                    element.text += &unescape(&reference).map_err(unknown)?;
                }
                // TAU leaves a NUL after each rank of a merged file.
                (Event::Text(text), None) => {
                    if let Some(at) = text
                        .iter()
                        .position(|byte| *byte != 0 && !byte.is_ascii_whitespace())
                    {
                        let line = first_line + count_lines(&text[..at]);
                        return Err(Fault::new(
                            line,
                            format!("stray text: {}", quoted(&text[at..])),
                        ));
                    }
                }
                (Event::Eof, innermost) if self.is_inside => {
                    let tag = innermost.map_or(self.outer, |element| &element.tag);
                    return Err(fault(&format!(
                        "the text is cut short inside the element {}",
                        quoted(tag)
                    )));
                }
                (Event::Eof, _) => return Ok(None),
                _ => {}
            }
        }
    }
}

fn explain(error: quick_xml::Error) -> String {
    match error {
        quick_xml::Error::Syntax(error) => format!("the XML is cut short or damaged: {error}"),
        // It may quote any amount of the file.
        _ => format!(
            "the XML is damaged: {:.200}",
            error.to_string().escape_default().to_string()
        ),
    }
}
