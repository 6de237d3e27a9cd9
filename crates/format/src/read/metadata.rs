//! Reading metadata, and handing the distributions in it to their rows.

use rustc_hash::FxHashMap;

use super::tree::Element;
use crate::metadata::{EVENT_KEY, METRIC_KEY, TIMER_KEY, VERSION_KEY};
use crate::{Attribute, Distribution, FORMAT_VERSION, Profile, TimerContext, names};

#[derive(Default)]
pub(crate) struct Metadata {
    pub metric: Option<String>,
    pub pairs: Vec<Attribute>,
    timers: FxHashMap<String, Distribution>,
    events: FxHashMap<String, Distribution>,
}

impl Metadata {
    /// Takes in a `<metadata>`. Its pairs replace earlier ones of the same name.
    pub fn add(&mut self, element: &Element) -> Result<(), String> {
        let mut added = Vec::new();
        for pair in element
            .children
            .iter()
            .filter(|child| child.tag == "attribute")
        {
            let (name, value) = (pair.text_of("name"), pair.text_of("value"));
            let decoded = |row: &str| match Distribution::decode(value) {
                Some(distribution) => Ok((names::identity(row).into_owned(), distribution)),
                None => Err(format!("the stored distribution of \"{row}\" is damaged")),
            };
            if let Some(row) = name.strip_prefix(TIMER_KEY) {
                self.timers.extend([decoded(row)?]);
            } else if let Some(row) = name.strip_prefix(EVENT_KEY) {
                self.events.extend([decoded(row)?]);
            } else if name == METRIC_KEY {
                self.metric = Some(value.into());
            } else if name != VERSION_KEY {
                let context = pair.child("timer_context").map(|timer| TimerContext {
                    timer: timer.text.clone(),
                    call_number: pair.text_of("call_number").trim().parse().unwrap_or(0),
                    timestamp: pair.text_of("timestamp").trim().parse().unwrap_or(0),
                });
                added.push(Attribute {
                    context: context.map(Box::new),
                    ..Attribute::new(name, value)
                });
            } else if !value
                .parse()
                .is_ok_and(|version: u32| version <= FORMAT_VERSION)
            {
                return Err(format!("its format version, {value}, needs a newer reader"));
            }
        }
        let replaced: rustc_hash::FxHashSet<_> =
            added.iter().map(|a| (&a.name, &a.context)).collect();
        self.pairs
            .retain(|pair| !replaced.contains(&(&pair.name, &pair.context)));
        self.pairs.append(&mut added);
        Ok(())
    }

    /// Gives the profile the pairs, and its rows the distributions read since the last profile.
    pub fn apply_to(&mut self, profile: &mut Profile) {
        profile.metadata = self.pairs.clone();
        let (mut timers, mut events) = (
            std::mem::take(&mut self.timers),
            std::mem::take(&mut self.events),
        );
        for row in &mut profile.timers {
            row.durations = timers.remove(&*names::identity(&row.name)).map(Box::new);
        }
        for row in &mut profile.events {
            row.values = events.remove(&*names::identity(&row.name)).map(Box::new);
        }
    }
}
