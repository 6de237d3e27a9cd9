//! What a dying process leaves, the most valuable first: a launcher may kill it at any moment.

use std::slice;

use tau_format::{Attribute, EventRow, Profile, names};

use super::kinds::{Effect, Kind};
use super::supervisor::{Failure, Supervisor};
use crate::diagnose::backtrace::{Backtrace, Frame, Start};
use crate::measure::{Recorder, Timer, threads};
use crate::output::{self, replaceable};
use crate::sys::lock::OUTPUT;
use crate::sys::signal::Details;
use crate::{message, settings};

/// Profiles are kept to be written again with the backtrace's names, up to this many rows in all.
const MOST_ROWS_KEPT: usize = 200_000;
/// Of the innermost running timers.
const MOST_TIMERS_NAMED: usize = 100;
const BACKTRACE_KEY: &str = "BACKTRACE(    1)";

pub fn say(supervisor: &Supervisor, kind: &Kind, details: Option<&Details>) {
    let died_at = crate::measure::clock::now();
    let backtrace = walk(supervisor, details);
    let death = Death {
        kind,
        recorder: threads::current().map(|owner| owner.recorder()),
    };
    let located = supervisor
        .attempt(|| backtrace.located())
        .unwrap_or_default();
    let mut kept = Vec::new();
    let saved = death.save_profiles(supervisor, &located, &mut kept);
    _ = supervisor.attempt(|| flush_other_output(died_at));

    let is_told = kind.effect == Effect::Crash || settings::get().crashes.echo_backtrace;
    if is_told {
        _ = supervisor.attempt(|| death.announce(details));
    }
    let is_rewritten = saved.is_ok() && !kept.is_empty();
    let described = (is_told || is_rewritten).then(|| supervisor.attempt(|| backtrace.described()));
    let described = described.and_then(Result::ok);
    if is_told {
        _ = supervisor.attempt(|| print(described.as_ref().unwrap_or(&located)));
    }
    if let Some(frames) = described.filter(|_| is_rewritten) {
        _ = save_again(supervisor, &mut kept, &frames);
    }
    // Freeing them would only delay the end.
    std::mem::forget(kept);
}

/// Whatever else holds data in memory writes it out here, once the profiles are safe. It may
/// allocate and take locks; a fault or three seconds end it.
fn flush_other_output(died_at: u64) {
    if !crate::launch::has_nothing_to_write() {
        crate::trace::note_exit();
        crate::trace::complete(died_at);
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
}

impl Death<'_> {
    /// One attempt for each thread, so that a damaged recorder costs only its own profile, and a
    /// job with many threads has as long as it makes progress.
    fn save_profiles(
        &self,
        supervisor: &Supervisor,
        frames: &[Frame],
        kept: &mut Vec<Profile>,
    ) -> Result<(), Failure> {
        let recorders = supervisor.attempt(|| {
            std::mem::forget(OUTPUT.hold());
            let mut recorders = replaceable::recorders();
            let own = self.recorder.map(Recorder::thread);
            recorders.sort_by_key(|recorder| Some(recorder.thread()) != own);
            kept.reserve(recorders.len());
            recorders
        })?;
        let (mut rows, mut may_retry) = (0, true);
        for (index, recorder) in recorders.into_iter().enumerate() {
            let read = || supervisor.attempt(|| self.profile_of(recorder, index == 0, frames));
            // Reading may start by naming functions, which a second reading does not try again.
            let profile = match read() {
                Err(_) if std::mem::take(&mut may_retry) => read(),
                result => result,
            };
            let Some(profile) = unless_hung(profile)? else {
                continue;
            };
            rows += profile.timers.len() + profile.events.len();
            let is_shared = replaceable::is_one_file();
            if !is_shared {
                unless_hung(supervisor.attempt(|| save(slice::from_ref(&profile))))?;
            }
            if is_shared || index == 0 || rows <= MOST_ROWS_KEPT {
                kept.push(profile);
            }
        }
        if !kept.is_empty() && replaceable::is_one_file() {
            supervisor.attempt(|| save(kept))?;
        }
        Ok(())
    }

    /// The events go to the thread that got the signal or, if it has no profile, to the first.
    fn profile_of(&self, recorder: &Recorder, has_events: bool, frames: &[Frame]) -> Profile {
        let mut profile = output::final_profile_of(recorder);
        let thread = (self.recorder).map_or("none".into(), |own| own.thread().to_string());
        profile.metadata.extend([
            Attribute::new("SIGNAL", self.kind.text),
            Attribute::new("TAU Signal Thread", thread),
        ]);
        set_backtrace(&mut profile, frames);
        if has_events {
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

fn save(profiles: &[Profile]) {
    replaceable::save(profiles, "final");
}

/// The figures stay those of the first writing: the time spent on symbols is not the program's.
fn save_again(
    supervisor: &Supervisor,
    kept: &mut [Profile],
    frames: &[Frame],
) -> Result<(), Failure> {
    let in_a_file = if replaceable::is_one_file() {
        kept.len()
    } else {
        1
    };
    kept.chunks_mut(in_a_file).try_for_each(|profiles| {
        supervisor.attempt(|| {
            (profiles.iter_mut()).for_each(|profile| set_backtrace(profile, frames));
            save(profiles);
        })
    })
}

fn set_backtrace(profile: &mut Profile, frames: &[Frame]) {
    (profile.metadata).retain(|pair| !pair.name.starts_with(BACKTRACE_KEY));
    let pair = |(number, frame)| Attribute::new(format!("{BACKTRACE_KEY} {number:3}"), frame);
    profile.metadata.extend((1u32..).zip(frames).map(pair));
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
