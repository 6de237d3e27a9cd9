//! Finding a timer or an event by its name without leaving the thread.

use std::ffi::c_char;
use std::io::Write;

use smallvec::SmallVec;

use super::Session;
use crate::measure::names::{Description, event, registry};
use crate::measure::{Event, Timer};
use crate::sys::{guard, inside, pages};
use crate::warn;

/// `name[index]`.
pub fn numbered(name: &[u8], index: impl std::fmt::Display) -> SmallVec<[u8; 256]> {
    let mut text = SmallVec::from_slice(name);
    write!(text, "[{index}]").expect("a vector takes any write");
    text
}

impl Session {
    /// The timer so described, made if it is new and there is memory for it.
    #[inline]
    pub fn timer(&mut self, description: &Description) -> Option<&'static Timer> {
        let joined = (!description.type_name.is_empty()).then(|| description.spelling());
        let spelling = joined.as_deref().unwrap_or(description.name);
        self.known_timer(spelling)
            .or_else(|| self.learn(spelling, description))
    }

    #[cold]
    fn learn(&mut self, spelling: &[u8], description: &Description) -> Option<&'static Timer> {
        let _inside = inside::enter();
        let old = (!pages::has_room()).then(|| guard::call(|| registry::find(spelling)));
        old.flatten().or_else(|| {
            self.grow(|private, _| {
                let (timer, is_new) = registry::find_or_add(description);
                if !is_new {
                    private.names.add(spelling, timer);
                }
                timer
            })
        })
    }

    /// Starts the timer with this name, as a phase if asked.
    /// `address` is where the program has the name.
    pub fn start_named(
        &mut self,
        name: &[u8],
        address: *const c_char,
        phase: bool,
    ) -> Option<&'static Timer> {
        let timer = self.known_timer(name).or_else(|| {
            // One stay inside for both, which has ended before the clock is read.
            let _inside = inside::enter();
            self.learn(name, &Description::named(name))
                .inspect(|timer| self.prepare_start(timer))
        })?;
        self.recorder.name_cache.entry(address).set(Some(timer));
        self.start_either(timer, phase);
        Some(timer)
    }

    fn prepare_start(&mut self, timer: &'static Timer) {
        if timer.runs() {
            self.reserve_row(timer);
        }
    }

    fn start_either(&mut self, timer: &'static Timer, phase: bool) {
        if phase {
            self.start_phase(timer)
        } else {
            self.start(timer)
        }
    }

    /// The timer of this name, if the thread has asked for it before.
    pub fn known_timer(&self, name: &[u8]) -> Option<&'static Timer> {
        self.private().names.find(name)
    }

    /// The event of this name, made if it is new and there is memory for it.
    #[inline]
    pub fn event(&mut self, name: &[u8]) -> Option<&'static Event> {
        match self.private().names.events.get(name) {
            Some(&(event, known_as)) if std::ptr::eq(event.name(), known_as) => Some(event),
            _ => self.grow(|private, _| {
                let event = event::register(name);
                private
                    .names
                    .events
                    .insert(name.into(), (event, event.name()));
                event
            }),
        }
    }

    pub fn stop_named(&mut self, name: &[u8]) {
        match (self.innermost().filter(|timer| timer.first_text() == name))
            .or_else(|| self.private().names.find(name))
            .or_else(|| guard::call(|| registry::find(name)))
        {
            Some(timer) => self.stop(timer),
            None => not_running(name),
        }
    }

    /// Starts `name[0]`, and the next time `name[1]`.
    pub fn start_dynamic(&mut self, name: &[u8], phase: bool) {
        let timer = self.grow(|private, _| {
            let dynamic = private.names.dynamic.entry(name.into()).or_default();
            let timer = registry::register(&Description::named(&numbered(name, dynamic.started)));
            dynamic.started += 1;
            dynamic.running.push(timer);
            timer
        });
        timer.inspect(|timer| self.start_either(timer, phase));
    }

    pub fn stop_dynamic(&mut self, name: &[u8]) {
        match self.change(|private, _| private.names.dynamic.get_mut(name)?.running.pop()) {
            Some(timer) => self.stop(timer),
            None => not_running(name),
        }
    }
}

fn not_running(name: &[u8]) {
    let name = String::from_utf8_lossy(name);
    // Otherwise its start was refused, and that has been said.
    if pages::has_room() {
        warn!("\"{name}\" was stopped but is not running; the stop is ignored");
    }
}
