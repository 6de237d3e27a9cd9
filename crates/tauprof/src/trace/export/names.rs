//! One numbering for what each process has numbered in its own way.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tau_format::trace::definitions::{Definition, Definitions};

/// A timer or an event. Each kind is numbered from zero as it first appears, so a format can keep
/// what it knows of them in a list.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub number: usize,
    pub text: &'a str,
    /// Joined by `|`.
    pub groups: &'a str,
}

pub struct Numbering {
    /// For each process, by the place in its definitions.
    local: Vec<Vec<Option<u32>>>,
    all: FxHashMap<(String, Arc<str>), u32>,
}

impl Numbering {
    pub fn new(processes: usize) -> Self {
        Self {
            local: vec![Vec::new(); processes],
            all: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn of<'a>(&mut self, process: usize, defined: &'a Definitions, place: usize) -> Name<'a> {
        let number = match self.local[process].get(place) {
            Some(&Some(number)) => number,
            _ => self.add(process, defined, place),
        };
        name(&defined.all[place], number)
    }

    #[cold]
    fn add(&mut self, process: usize, defined: &Definitions, place: usize) -> u32 {
        let number = self.shared(&defined.all[place]).number as u32;
        self.local[process].resize(defined.all.len(), None);
        self.local[process][place] = Some(number);
        number
    }

    pub fn shared<'a>(&mut self, definition: &'a Definition) -> Name<'a> {
        let key = (definition.name.clone(), definition.groups.clone());
        let next = self.all.len() as u32;
        name(definition, *self.all.entry(key).or_insert(next))
    }
}

#[inline]
fn name(definition: &Definition, number: u32) -> Name<'_> {
    Name {
        number: number as usize,
        text: &definition.name,
        groups: &definition.groups,
    }
}
