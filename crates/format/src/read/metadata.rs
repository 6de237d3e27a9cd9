//! Reading metadata, and handing the distributions in it to their rows.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::fields::{set_text, slot};
use super::tree::{Children, Element};
use super::{Fault, Options, quoted};
use crate::metadata::{EVENT_COUNT_KEY, EVENT_KEY, METRIC_KEY, TIMER_KEY, VERSION_KEY};
use crate::{Attribute, Distribution, FORMAT_VERSION, Profile, TimerContext, names};

type Stored = Vec<(String, Box<Distribution>)>;

/// What the pairs that belong to the format itself have said.
#[derive(Default)]
pub(crate) struct Reserved {
    options: Options,
    pub metric: Option<String>,
    pub event_count: usize,
    timers: Stored,
    events: Stored,
}

impl Reserved {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// Whether the pair was one of those.
    #[inline]
    pub fn take(&mut self, name: &str, value: &[u8]) -> Result<bool, String> {
        match name.starts_with("TAU ") || name == METRIC_KEY {
            true => self.take_own(name, &names::decoded(value)),
            false => Ok(false),
        }
    }

    fn take_own(&mut self, name: &str, value: &str) -> Result<bool, String> {
        let store = |row: &str, stored: &mut Stored| {
            if !self.options.skip_distributions {
                let damaged = || format!("the stored distribution of {} is damaged", quoted(row));
                stored.push((
                    row.into(),
                    Box::new(Distribution::decode(value).ok_or_else(damaged)?),
                ));
            }
            Ok(true)
        };
        if let Some(row) = name.strip_prefix(TIMER_KEY) {
            return store(row, &mut self.timers);
        } else if let Some(row) = name.strip_prefix(EVENT_KEY) {
            return store(row, &mut self.events);
        }
        let number = || {
            (value.parse::<u32>())
                .map_err(|_| format!("{name}, {}, is not a number", quoted(value)))
        };
        match name {
            METRIC_KEY => self.metric = Some(value.into()),
            EVENT_COUNT_KEY => self.event_count = number()? as usize,
            VERSION_KEY if number()? <= FORMAT_VERSION => {}
            VERSION_KEY => return Err(format!("format version {value} needs a newer reader")),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Replaces `pairs` with those of a text profile's `<metadata>...</metadata>`.
    pub fn read_line(&mut self, xml: &[u8], pairs: &mut Vec<Attribute>) -> Result<(), String> {
        let rest = self.read_plain(xml.strip_prefix(b"<metadata>").unwrap_or(xml), pairs)?;
        if rest == b"</metadata>" {
            return Ok(());
        }
        let rest = [b"<metadata>", rest].concat();
        let mut children = Children::new(&rest, "metadata", 0);
        while let Some(element) = children.next().map_err(|fault| fault.cause)? {
            pairs.extend(self.read_pair(&element).map_err(|fault| fault.cause)?);
        }
        Ok(())
    }

    /// Replaces `pairs` with the plain ones at the start of `xml`, and returns what follows them.
    pub fn read_plain<'a>(
        &mut self,
        mut xml: &'a [u8],
        pairs: &mut Vec<Attribute>,
    ) -> Result<&'a [u8], String> {
        let mut kept = 0;
        while let Some(rest) = plain_pair(xml, slot(pairs, kept)) {
            kept += usize::from(!self.take(&pairs[kept].name, pairs[kept].value.as_bytes())?);
            xml = rest;
        }
        pairs.truncate(kept);
        Ok(xml)
    }

    /// The ordinary pairs of a `<metadata>`.
    pub fn read_element(&mut self, element: &Element) -> Result<Vec<Attribute>, Fault> {
        (element.children.iter())
            .filter_map(|child| self.read_pair(child).transpose())
            .collect()
    }

    fn read_pair(&mut self, element: &Element) -> Result<Option<Attribute>, Fault> {
        if element.tag != "attribute" {
            return Ok(None);
        }
        let context = element.child("timer_context").map(|timer| TimerContext {
            timer: timer.text.clone(),
            call_number: element.text_of("call_number").trim().parse().unwrap_or(0),
            timestamp: element.text_of("timestamp").trim().parse().unwrap_or(0),
        });
        let pair = Attribute {
            context: context.map(Box::new),
            ..Attribute::new(element.text_of("name"), element.text_of("value"))
        };
        let is_reserved =
            (self.take(&pair.name, pair.value.as_bytes())).map_err(|cause| element.fault(cause))?;
        Ok((!is_reserved).then_some(pair))
    }

    /// Gives the rows the distributions read since the last profile.
    pub fn apply_to(&mut self, profile: &mut Profile) {
        let timers = (profile.timers.iter_mut()).map(|row| (&*row.name, &mut row.durations));
        hand_out(std::mem::take(&mut self.timers), timers);
        let events = (profile.events.iter_mut()).map(|row| (&*row.name, &mut row.values));
        hand_out(std::mem::take(&mut self.events), events);
    }
}

/// The thread, as `N.C.T`, if the pair holds a distribution.
pub(crate) fn owner_of_distribution(pair: &Attribute) -> Option<&str> {
    let is_one = [TIMER_KEY, EVENT_KEY]
        .iter()
        .any(|key| pair.name.starts_with(key));
    let (owner, _) = pair.value.strip_prefix("thread=")?.split_once(' ')?;
    is_one.then_some(owner)
}

/// The pairs in force after several `<metadata>`: those of each replace earlier ones of their name.
pub(crate) fn in_force(mut elements: Vec<Vec<Attribute>>) -> Vec<Attribute> {
    if elements.len() == 1 {
        return elements.swap_remove(0);
    }
    let pairs = (elements.iter().enumerate()).flat_map(|(place, pairs)| {
        pairs
            .iter()
            .map(move |pair| ((&pair.name, &pair.context), place))
    });
    let latest: FxHashMap<_, _> = pairs.clone().collect();
    let is_latest: Vec<bool> = pairs.map(|(key, place)| latest[&key] == place).collect();
    (elements.into_iter().flatten().zip(is_latest))
        .filter_map(|(pair, is_latest)| is_latest.then_some(pair))
        .collect()
}

fn hand_out<'a>(
    mut stored: Stored,
    rows: impl Iterator<Item = (&'a str, &'a mut Option<Box<Distribution>>)>,
) {
    if stored.is_empty() {
        return;
    }
    // The writers store them in the rows' order, and spell the names alike.
    stored.reverse();
    let mut others = Vec::new();
    for (name, place) in rows {
        match stored.pop_if(|next| next.0 == name) {
            Some((_, distribution)) => *place = Some(distribution),
            None => others.push((name, place)),
        }
    }
    if stored.is_empty() {
        return;
    }
    let (owners, distributions): (Vec<_>, Vec<_>) = stored.into_iter().rev().unzip();
    let mut by_name: FxHashMap<Cow<str>, _> = (owners.iter().map(|name| names::identity(name)))
        .zip(distributions)
        .collect();
    for (name, place) in others {
        *place = by_name.remove(&*names::identity(name));
    }
}

/// Reads a pair spelt as the writers spell nearly all, and returns what follows it. A third of a
/// typical profile is such pairs; the XML parser, ten times slower, takes over at any other.
#[inline]
fn plain_pair<'a>(xml: &'a [u8], pair: &mut Attribute) -> Option<&'a [u8]> {
    pair.context = None;
    let rest = after(after(xml, b"<attribute>")?, b"<name>")?;
    let rest = plain_text(rest, &mut pair.name)?.strip_prefix(b"</name>")?;
    let rest = plain_text(after(rest, b"<value>")?, &mut pair.value)?;
    after(rest.strip_prefix(b"</value>")?, b"</attribute>")
}

#[inline(always)]
fn after<'a, const N: usize>(xml: &'a [u8], tag: &[u8; N]) -> Option<&'a [u8]> {
    xml.trim_ascii_start().strip_prefix(tag)
}

/// Reads up to the next tag.
#[inline(always)]
fn plain_text<'a>(xml: &'a [u8], into: &mut String) -> Option<&'a [u8]> {
    let mut end = memchr::memchr2(b'<', b'&', xml)?;
    if xml[end] == b'&' {
        end = memchr::memchr(b'<', xml)?;
        *into = (quick_xml::escape::unescape(&names::decoded(&xml[..end])).ok()?).into();
    } else if let Some(rest) = xml.strip_prefix(b"<![CDATA[") {
        let end = memchr::memmem::find(rest, b"]]>")?;
        set_text(into, &rest[..end]);
        return Some(&rest[end + 3..]);
    } else {
        set_text(into, &xml[..end]);
    }
    Some(&xml[end..])
}
