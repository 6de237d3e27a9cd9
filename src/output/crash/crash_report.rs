//! What a dying process leaves, the most valuable first: a launcher may kill it at any moment.

use tau_format::runs::{Ending, keys};
use tau_format::{Attribute, EventRow, Profile, names};

use super::kinds::{Effect, Kind};
use super::supervisor::{Failure, Supervisor};
use crate::measure::{Recorder, Timer, clock, threads};
use crate::output::profile::{self, Observation, interim_profile, metadata};
use crate::output::{ending, status, trace};
use crate::run::{self, launch};
use crate::settings;
use crate::sources::{call_sites, functions, openmp};
use crate::symbols::backtrace::{Backtrace, Frame, Start};
use crate::sys::lock::OUTPUT;
use crate::sys::message;
use crate::sys::signal::Details;

/// Of the innermost running timers.
const MOST_TIMERS_NAMED: usize = 100;

pub fn say(supervisor: &Supervisor, kind: &Kind, details: Option<&Details>) {
    let died_at = clock::now();
    let backtrace = walk(supervisor, details);
    let ending = || Ending::Signal(kind.name.into());
    _ = supervisor.attempt(|| ending::note(&ending()));
    let death = Death::observe(supervisor, kind);
    // On its own, since it reads files. If it fails, samples go by their addresses.
    if !death.readings.is_empty() {
        _ = supervisor.attempt(profile::name_samples);
    }
    let located = (supervisor.attempt(|| backtrace.located())).unwrap_or_default();
    let saved = death.save_profiles(supervisor, &located);
    _ = supervisor.attempt(|| flush_other_output(died_at));
    _ = supervisor.attempt(|| ending::record(ending()));

    let is_onlooker = launch::may_be_onlooker() && !launch::measures();
    let is_told =
        (kind.effect == Effect::Crash && !is_onlooker) || settings::get().crashes.echo_backtrace;
    let is_saved_again = saved.is_ok() && !death.readings.is_empty();
    if !is_told && !is_saved_again {
        return;
    }
    _ = supervisor.attempt(functions::name_pending);
    _ = supervisor.attempt(openmp::name_pending);
    _ = supervisor.attempt(call_sites::name_pending);
    // A job that has hung, or run out of time, ends this way.
    if kind.effect == Effect::Termination && is_saved_again {
        _ = supervisor.attempt(status::write_now);
    }
    let is_heard = is_told && supervisor.attempt(|| death.announce(details)).is_ok();
    let frames = (supervisor.attempt(|| backtrace.described())).unwrap_or(located);
    if is_heard {
        _ = supervisor.attempt(|| print(&frames));
    }
    if is_saved_again {
        _ = death.save_profiles(supervisor, &frames);
    }
}

/// Whatever else holds data in memory writes it out here, once the profiles are safe. It may
/// allocate and take locks; a fault or a time limit ends it.
fn flush_other_output(died_at: u64) {
    if threads::any_has_measured() && !run::has_nothing_to_write() {
        trace::note_exit();
        trace::complete(died_at);
    }
}

fn walk(supervisor: &Supervisor, details: Option<&Details>) -> Backtrace {
    let mut backtrace = Backtrace::EMPTY;
    let position = details.map(Details::position);
    // After a call through a bad pointer there is no code to unwind, but the caller is known.
    let wild_call =
        details.filter(|details| details.fault_address() == Some(details.position()[0]));
    _ = supervisor.attempt(|| {
        if let Some(details) = wild_call {
            backtrace.push(details.position()[0]);
            // SAFETY: a fault only ends the attempt, and the position is put back after it.
            unsafe { details.set_position(details.position_of_caller()) };
        }
        backtrace.walk(Start::Interrupted);
    });
    if let Some((details, position)) = details.zip(position) {
        // SAFETY: it is the true one.
        unsafe { details.set_position(position) };
        if backtrace.is_empty() {
            backtrace.push(position[0]);
        }
    }
    backtrace
}

struct Death<'a> {
    kind: &'a Kind,
    /// Of the thread that got the signal, if it has made a probe.
    recorder: Option<&'static Recorder>,
    /// That thread's first. Both writings use them: the time spent on symbols is not the program's.
    readings: Vec<(&'static Recorder, Observation)>,
}

impl<'a> Death<'a> {
    /// One attempt for each thread, so that a damaged recorder costs only its own profile.
    fn observe(supervisor: &Supervisor, kind: &'a Kind) -> Self {
        let own = threads::current().map(|owner| owner.recorder());
        let in_order = || {
            std::mem::forget(OUTPUT.hold());
            run::reconsider_names();
            let mut recorders = interim_profile::recorders();
            recorders.sort_by_key(|recorder| Some(recorder.thread()) != own.map(Recorder::thread));
            recorders
        };
        let read = |recorder| {
            let reading = || (recorder, Observation::of(recorder));
            unless_hung(supervisor.attempt(reading)).ok()
        };
        let recorders = supervisor.attempt(in_order).unwrap_or_default();
        Self {
            kind,
            recorder: own,
            readings: recorders.into_iter().map_while(read).flatten().collect(),
        }
    }

    /// One attempt for each file, so that a job with many has as long as it makes progress.
    fn save_profiles(&self, supervisor: &Supervisor, frames: &[Frame]) -> Result<(), Failure> {
        let save = |profiles: &mut Vec<Profile>| {
            let saved = supervisor.attempt(|| interim_profile::save(profiles, "final"));
            profiles.clear();
            unless_hung(saved).map(drop)
        };
        let mut unsaved = Vec::new();
        for index in 0..self.readings.len() {
            unsaved.extend(unless_hung(
                supervisor.attempt(|| self.profile(index, frames)),
            )?);
            let is_due = index + 1 == self.readings.len() || !interim_profile::is_one_file();
            if is_due && !unsaved.is_empty() {
                save(&mut unsaved)?;
            }
        }
        Ok(())
    }

    /// The events go to the thread that got the signal or, if it has no profile, to the first.
    fn profile(&self, index: usize, frames: &[Frame]) -> Profile {
        let (recorder, reading) = &self.readings[index];
        let mut profile = profile::profile_from(recorder, reading.clone());
        metadata::mark_final(&mut profile);
        if ending::has_aborted() {
            return profile;
        }
        let thread = (self.recorder).map_or("none".into(), |own| own.thread().to_string());
        profile.metadata.extend([
            Attribute::new("SIGNAL", self.kind.text),
            Attribute::new(keys::SIGNAL_THREAD, thread),
        ]);
        let pair = |(number, frame)| Attribute::new(Frame::key(number), frame);
        profile.metadata.extend((1u32..).zip(frames).map(pair));
        if index == 0 {
            let event = format!("TAU_SIGNAL ({})", self.kind.text);
            let running = self
                .running_timers()
                .filter(|_| recorder.rules.context_rows);
            let in_context = running.map(|timers| format!("{event} : {timers}"));
            (profile.events).extend([event].into_iter().chain(in_context).map(one_occurrence));
            profile.normalize();
        }
        profile
    }

    /// Outermost first, and without the root unless it is the only one.
    fn running_timers(&self) -> Option<String> {
        let timers = self.recorder?.running_now();
        let shown = timers.len().saturating_sub(MOST_TIMERS_NAMED);
        let shown = &timers[shown.max(usize::from(timers.len() > 1))..];
        let text = |timer: &&'static Timer| timer.label().text();
        Some((shown.iter().map(text).collect::<Vec<_>>()).join(names::PATH_SEPARATOR))
    }

    fn announce(&self, details: Option<&Details>) {
        let Kind { name, text, .. } = self.kind;
        let address = details.and_then(Details::fault_address);
        let address = address.map_or(String::new(), |at| format!(" at address {at:#x}"));
        let thread = match self.recorder {
            Some(recorder) => format!("thread {}", recorder.thread()),
            None => "a thread without probes".into(),
        };
        message::say(format_args!("caught {name} ({text}){address} in {thread}"));
        if let Some(timers) = self.running_timers() {
            // A line is cut at its end, and the innermost timers matter most.
            const LONGEST: usize = 1800;
            let cut =
                (timers.len().saturating_sub(LONGEST)..).find(|&at| timers.is_char_boundary(at));
            let (omitted, shown) = timers.split_at(cut.unwrap_or(0));
            let dots = if omitted.is_empty() { "" } else { "..." };
            message::say(format_args!("running timers: {dots}{shown}"));
        }
    }
}

/// A crash costs one step. After a hang, the like steps that follow would hang too.
fn unless_hung<T>(result: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match result {
        Err(Failure::TimedOut) => Err(Failure::TimedOut),
        result => Ok(result.ok()),
    }
}

fn one_occurrence(name: String) -> EventRow {
    EventRow {
        name,
        count: 1,
        max: 1.0,
        min: 1.0,
        mean: 1.0,
        sum_of_squares: 1.0,
        values: None,
    }
}

/// Runaway recursion is told in one line.
fn print(frames: &[Frame]) {
    let lines: Vec<String> = frames.iter().map(ToString::to_string).collect();
    let mut number = 1;
    for alike in lines.chunk_by(|a, b| a == b) {
        match alike.len() {
            1 => message::say(format_args!("#{number} {}", alike[0])),
            times => message::say(format_args!("#{number} {} ({times} times)", alike[0])),
        }
        number += alike.len();
    }
}
