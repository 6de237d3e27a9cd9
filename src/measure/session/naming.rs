//! Finding a timer or an event by its name without leaving the thread.

use std::io::Write;

use super::Session;
use crate::measure::names::{Description, event, registry};
use crate::measure::{Event, Timer};
use crate::warn;

/// `name[index]`.
pub fn numbered(name: &[u8], index: impl std::fmt::Display) -> Vec<u8> {
    let mut text = name.to_vec();
    write!(text, "[{index}]").expect("a Vec takes any write");
    text
}

impl Session {
    /// The timer so described, made if it is new.
    pub fn timer(&mut self, description: &Description) -> &'static Timer {
        let joined = (!description.type_name.is_empty()).then(|| description.spelling());
        let spelling = joined.as_deref().unwrap_or(description.name);
        self.private.names.find(spelling).unwrap_or_else(|| {
            let timer = registry::register(description);
            self.private.names.add(spelling, timer);
            timer
        })
    }

    /// The timer of this name, if the thread has asked for it before.
    pub fn known_timer(&self, name: &[u8]) -> Option<&'static Timer> {
        self.private.names.find(name)
    }

    pub fn remember_at(&self, name: *const u8, timer: &'static Timer) {
        (self.recorder.name_cache.entry(name.cast())).set(Some(timer));
    }

    /// The event of this name, made if it is new.
    pub fn event(&mut self, name: &[u8]) -> &'static Event {
        let events = &mut self.private.names.events;
        match events.get(name) {
            Some(&(event, known_as)) if std::ptr::eq(event.name(), known_as) => event,
            _ => {
                let event = event::register(name);
                events.insert(name.into(), (event, event.name()));
                event
            }
        }
    }

    pub fn stop_named(&mut self, name: &[u8]) {
        match (self
            .innermost()
            .filter(|timer| timer.first_text().to_bytes() == name))
        .or_else(|| self.private.names.find(name))
        .or_else(|| registry::find(name))
        {
            Some(timer) => self.stop(timer),
            None => not_running(name),
        }
    }

    /// Starts `name[0]`, and the next time `name[1]`.
    pub fn start_dynamic(&mut self, name: &[u8], phase: bool) {
        let dynamic = self.private.names.dynamic.entry(name.into()).or_default();
        let timer = registry::register(&Description::named(&numbered(name, dynamic.started)));
        dynamic.started += 1;
        dynamic.running.push(timer);
        if phase {
            self.start_phase(timer);
        } else {
            self.start(timer);
        }
    }

    pub fn stop_dynamic(&mut self, name: &[u8]) {
        match (self.private.names.dynamic.get_mut(name)).and_then(|dynamic| dynamic.running.pop()) {
            Some(timer) => self.stop(timer),
            None => not_running(name),
        }
    }
}

fn not_running(name: &[u8]) {
    let name = String::from_utf8_lossy(name);
    warn!("\"{name}\" was stopped but is not running; the stop is ignored");
}
