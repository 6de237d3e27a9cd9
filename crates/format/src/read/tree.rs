//! XML, one top-level element at a time.

use std::io::BufRead;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

/// Far deeper than any of TAU's files.
const DEEPEST: usize = 64;

#[derive(Default)]
pub(crate) struct Element {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn attribute(&self, key: &str) -> Result<&str, String> {
        (self
            .attributes
            .iter()
            .find(|pair| pair.0 == key)
            .map(|pair| &*pair.1))
        .ok_or_else(|| format!("<{}> has no {key}", self.tag))
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Result<T, String> {
        let text = self.attribute(key)?;
        (text.trim().parse())
            .map_err(|_| format!("the {key} of <{}>, \"{text}\", is not a number", self.tag))
    }

    pub fn child(&self, tag: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.tag == tag)
    }

    pub fn text_of(&self, tag: &str) -> &str {
        self.child(tag).map_or("", |child| &child.text)
    }

    fn open(start: &BytesStart) -> Result<Self, quick_xml::Error> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let attributes = (start.attributes())
            .map(|pair| pair.map(|pair| (text(pair.key.as_ref()), text(&pair.value))));
        Ok(Self {
            tag: text(start.name().as_ref()),
            attributes: attributes.collect::<Result<_, _>>()?,
            ..Self::default()
        })
    }
}

/// `None` at the end of the input.
pub(crate) fn next_element(reader: &mut Reader<impl BufRead>) -> Result<Option<Element>, String> {
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut buffer) = (Vec::<Element>::new(), Vec::new());
    loop {
        buffer.clear();
        let event = reader
            .read_event_into(&mut buffer)
            .map_err(|error| error.to_string())?;
        match (event, open.last_mut()) {
            (Event::Start(start), _) => {
                open.push(Element::open(&start).map_err(|e| e.to_string())?)
            }
            (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                (Some(child), Some(parent)) => parent.children.push(child),
                (whole, _) => return Ok(whole),
            },
            (Event::Text(text), Some(element)) => element.text += &String::from_utf8_lossy(&text),
            (Event::CData(text), Some(element)) => element.text += &String::from_utf8_lossy(&text),
            (Event::GeneralRef(name), Some(element)) => {
                let reference = format!("&{};", String::from_utf8_lossy(&name));
                element.text += &unescape(&reference).map_err(|error| error.to_string())?;
            }
            (Event::Eof, Some(element)) => {
                return Err(format!("cut short inside <{}>", element.tag));
            }
            (Event::Eof, None) => return Ok(None),
            _ => {}
        }
        if open.len() > DEEPEST {
            return Err(format!("elements are nested more than {DEEPEST} deep"));
        }
    }
}
