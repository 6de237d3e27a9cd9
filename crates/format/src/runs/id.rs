//! A run's identity, and where each kind of file has it.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use super::keys;
use crate::Profile;
use crate::trace::record::{self, Record};

const DIGITS: usize = 12;

/// Written as twelve hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(u64);

impl RunId {
    /// Every file has its run's id within this many bytes of its start.
    pub const HEAD_BYTES: usize = 1024;
    pub(crate) const IN_MERGED: &str = "<run_id>";
    pub(crate) const IN_DEFINITIONS: &str = "# TAU Run ID ";

    /// Processes that know the same facts arrive at the same id.
    pub fn derived_from(facts: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        facts.hash(&mut hasher);
        Self::from_bits(hasher.finish())
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits & ((1 << (4 * DIGITS)) - 1))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn of(profile: &Profile) -> Option<Self> {
        profile.metadata_value(keys::ID)?.parse().ok()
    }

    /// Of the file that starts with these bytes. TAU's files have none.
    pub fn in_head(head: &[u8]) -> Option<Self> {
        Self::in_records(head).or_else(|| {
            let text = String::from_utf8_lossy(head);
            let in_metadata = format!("<name>{}</name><value>", keys::ID);
            let after = |mark| text.split_once(mark)?.1.get(..DIGITS)?.parse().ok();
            ([&in_metadata, Self::IN_MERGED, Self::IN_DEFINITIONS].into_iter()).find_map(after)
        })
    }

    /// An even number: `tau_convert` takes any 1 or -1 for a timer's.
    pub fn as_parameter(self) -> i64 {
        (self.0 << 1) as i64
    }

    fn in_records(head: &[u8]) -> Option<Self> {
        let records = head.as_chunks().0;
        let third = Record::from_bytes(records.get(record::RUN_PLACE)?);
        let first = Record::from_bytes(&records[0]);
        let ids = (record::INIT, record::EXTRA);
        let (_, third) = [(first, third), (first.swap_bytes(), third.swap_bytes())]
            .into_iter()
            .find(|(first, third)| (first.id, third.id) == ids)?;
        Some(Self::from_bits(third.parameter as u64 >> 1))
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0DIGITS$x}", self.0)
    }
}

impl FromStr for RunId {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        match text.len() == DIGITS && text.bytes().all(is_digit) {
            true => u64::from_str_radix(text, 16).map(Self).map_err(drop),
            false => Err(()),
        }
    }
}
