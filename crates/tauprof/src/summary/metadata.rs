//! Metadata over threads: each name once.

use tau_format::Profile;
use tau_format::runs::{keys, secrets};

use crate::places::Places;

pub struct Pair {
    pub name: String,
    /// That of the first thread to have it.
    pub value: String,
    /// Whether another thread has another value.
    pub varies: bool,
}

#[derive(Default)]
pub(super) struct Metadata {
    pairs: Vec<Pair>,
    places: Places<usize>,
}

impl Metadata {
    pub fn add(&mut self, profile: &Profile) {
        for given in &profile.metadata {
            let name = given.full_name();
            let place = self.places.get(&name, || {
                self.pairs.push(Pair {
                    name: name.to_string(),
                    value: given.value.clone(),
                    varies: false,
                });
                self.pairs.len() - 1
            });
            let pair = &mut self.pairs[place];
            pair.varies = pair.varies || pair.value != given.value;
        }
    }

    pub fn finish(mut self) -> Vec<Pair> {
        for pair in &mut self.pairs {
            pair.value = shown_value(&pair.name, &pair.value);
        }
        self.pairs.sort_by(|a, b| a.name.cmp(&b.name));
        self.pairs
    }
}

/// TAU's files, and our first release's, have the arguments as they were given.
pub(super) fn shown_value(name: &str, value: &str) -> String {
    match name {
        keys::COMMAND => secrets::masked_line(value),
        _ => value.into(),
    }
}
