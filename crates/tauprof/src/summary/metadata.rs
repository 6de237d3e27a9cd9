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
            let in_call = (given.context.as_ref()).map(|call| {
                format!(
                    "{} (in call {} of {})",
                    given.name,
                    call.call_number,
                    call.timer.trim()
                )
            });
            let name = in_call.as_ref().unwrap_or(&given.name);
            let place = self.places.get(name, || {
                self.pairs.push(Pair {
                    name: name.clone(),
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
        // TAU's files, and our first release's, have the arguments as they were given.
        for pair in self
            .pairs
            .iter_mut()
            .filter(|pair| pair.name == keys::COMMAND)
        {
            pair.value = secrets::masked_line(&pair.value);
        }
        self.pairs.sort_by(|a, b| a.name.cmp(&b.name));
        self.pairs
    }
}
