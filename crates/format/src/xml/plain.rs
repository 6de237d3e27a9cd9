//! Reads a thread's block of a merged file that is spelt as the writers spell nearly all. Such
//! blocks need nothing but the shared definitions, so many can be read at once. The XML parser,
//! twenty times slower, takes over at any other block, and at any fault.

use memchr::memchr;

use super::Snapshot;
use super::chunks::{END, START};
use super::tables::{Defined, Scope, Tag};
use crate::ThreadId;
use crate::read::Options;
use crate::read::fields::set_text;
use crate::read::metadata::Reserved;

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    /// Passes blanks and then `text`, if that is next.
    #[inline]
    fn take(&mut self, text: &[u8]) -> Option<()> {
        // Not `trim_ascii_start`: a form feed is no blank in XML.
        while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = self.0 {
            self.0 = rest;
        }
        self.0 = self.0.strip_prefix(text)?;
        Some(())
    }

    /// Up to the next tag. Numbers that hold a reference fail as numbers.
    fn raw_text(&mut self) -> Option<&'a [u8]> {
        self.0.split_off(..memchr(b'<', self.0)?)
    }

    /// The text of an element that has neither children nor references.
    fn text_between(&mut self, start: &[u8], end: &[u8]) -> Option<&'a [u8]> {
        self.take(start)?;
        let text = self.raw_text().filter(|text| !text.contains(&b'&'))?;
        self.take(end).map(|()| text)
    }

    /// The same, or nothing if the element is not next.
    fn optional_text(&mut self, start: &[u8], end: &[u8]) -> Option<&'a [u8]> {
        match self.0.trim_ascii_start().starts_with(start) {
            true => self.text_between(start, end),
            false => Some(b""),
        }
    }

    /// `start` ends in the opening quote.
    fn attribute(&mut self, start: &[u8]) -> Option<&'a [u8]> {
        self.take(start)?;
        let value = self.0.split_off(..memchr(b'"', self.0)?)?;
        self.take(b"\"").map(|()| value)
    }

    fn number<T: std::str::FromStr>(&mut self, start: &[u8]) -> Option<T> {
        str::from_utf8(self.attribute(start)?).ok()?.parse().ok()
    }

    /// TAU defines the metrics again for each thread.
    fn repeated_metrics(&mut self, shared: &Defined) -> Option<()> {
        while self.take(b"</definitions>").is_none() {
            let (known, _) = shared.get(Tag::Metric, self.number(b"<metric id=\"")?)?;
            (self.text_between(b"><name>", b"</name>")? == known.as_bytes()).then_some(())?;
            self.optional_text(b"<units>", b"</units>")?;
            self.take(b"</metric>")?;
        }
        Some(())
    }
}

/// Reads the block at the start of `text`. Returns the thread's key, and what follows the block.
pub(super) fn read_block<'a>(
    text: &'a [u8],
    shared: &Defined,
    options: Options,
    snapshot: &mut Snapshot,
) -> Option<(&'a [u8], &'a [u8])> {
    let (mut cursor, profile) = (Cursor(text), &mut snapshot.profile);
    cursor.take(START)?;
    let key = cursor.attribute(b"<thread id=\"")?;
    profile.id = ThreadId {
        node: cursor.number(b"node=\"")?,
        context: cursor.number(b"context=\"")?,
        thread: cursor.number(b"thread=\"")?,
    };
    cursor.take(b">")?;
    cursor.take(b"<metadata>")?;
    let mut reserved = Reserved::new(options);
    cursor.0 = (reserved.read_plain(cursor.0, &mut profile.metadata)).ok()?;
    cursor.take(b"</metadata>")?;
    cursor.take(b"</thread>")?;
    while let Some(owner) = cursor.attribute(b"<definitions thread=\"") {
        cursor.take(b">").filter(|()| owner == key)?;
        cursor.repeated_metrics(shared)?;
    }
    (cursor.attribute(b"<profile thread=\"")? == key).then_some(())?;
    cursor.take(b">")?;
    set_text(
        &mut snapshot.label,
        cursor.optional_text(b"<name>", b"</name>")?,
    );
    let timestamp = str::from_utf8(cursor.optional_text(b"<timestamp>", b"</timestamp>")?).ok()?;
    snapshot.timestamp = timestamp.trim().parse().unwrap_or(0);

    let scope = Scope { own: None, shared };
    let metrics = cursor.attribute(b"<interval_data metrics=\"")?;
    scope.read_metrics(metrics, &mut profile.metrics).ok()?;
    cursor.take(b">")?;
    scope.read_timers(cursor.raw_text()?, profile).ok()?;
    cursor.take(b"</interval_data>")?;
    if cursor.take(b"<atomic_data>").is_some() {
        scope.read_events(cursor.raw_text()?, profile).ok()?;
        cursor.take(b"</atomic_data>")?;
    } else {
        profile.events.clear();
    }
    cursor.take(b"</profile>")?;
    cursor.take(END)?;
    reserved.apply_to(profile);
    Some((key, cursor.0))
}
