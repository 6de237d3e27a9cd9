//! Where one process stands, in words.

use std::time::Duration;

use rustc_hash::FxHashMap;
use tau_format::names::mpi;
use tau_format::names::samples::{Frame, base_name, is_system_module};
use tau_format::status::{Call, Communicator, Status, Thread, Wait};
use tau_symbols::Deferred;

use super::ranks::{Members, listed};
use crate::input::deferred::Modules;
use crate::short_names;

/// A shorter call or sleep is only where the thread happened to be.
pub const NOTICEABLE: Duration = Duration::from_millis(500);
const LONGEST_NAME: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// It has no status, or only an old one.
    Unheard,
    Asleep,
    Running,
    Polling,
    InMpi,
}

#[derive(Clone)]
pub struct Stand {
    pub kind: Kind,
    /// A function, or without samples a timer.
    pub what: String,
    /// `file:line`, or else the calling function.
    pub place: String,
    /// Whom it waits for, and then the tag and the communicator.
    pub partners: (String, String),
    pub lasted: Duration,
}

#[derive(Clone)]
pub struct NamedFrame {
    pub function: String,
    pub file: String,
    /// Zero if it is not known.
    pub line: u32,
}

impl NamedFrame {
    pub fn place(&self) -> String {
        match self.line {
            0 => base_name(&self.file).into(),
            line => format!("{}:{line}", base_name(&self.file)),
        }
    }
}

/// Finds the lines that the ranks have left to us. It keeps them from one screen to the next.
#[derive(Default)]
pub struct Namer {
    modules: Modules,
    known: FxHashMap<String, Vec<NamedFrame>>,
}

impl Namer {
    /// The innermost first. The system's libraries are not read: their lines are of no use here.
    fn frames(&mut self, text: &str) -> &[NamedFrame] {
        if !self.known.contains_key(text) {
            let named = Frame::parse(text).map(|frame| {
                let place = Deferred::parse(frame.file);
                match place.filter(|it| !is_system_module(base_name(it.module))) {
                    Some(place) => (self.modules.frames(place, &frame.function).into_iter())
                        .map(|it| NamedFrame {
                            function: it.function,
                            file: it.file,
                            line: it.line,
                        })
                        .collect(),
                    None => vec![NamedFrame {
                        function: frame.function.into(),
                        file: place.map_or(frame.file, |it| it.module).into(),
                        line: frame.line,
                    }],
                }
            });
            self.known.insert(text.into(), named.unwrap_or_default());
        }
        &self.known[text]
    }

    pub fn stack(&mut self, status: &Status, thread: &Thread) -> Vec<NamedFrame> {
        let texts = thread.stack.iter().map(|&place| &status.frames[place]);
        texts.flat_map(|text| self.frames(text).to_vec()).collect()
    }

    /// The innermost function, and the innermost line of the program's own.
    fn summary(&mut self, status: &Status, thread: &Thread) -> Option<(String, String)> {
        let mut texts = thread.stack.iter().map(|&place| &status.frames[place]);
        let innermost = &self.frames(texts.clone().next()?).last()?.function;
        let function = Some(&thread.function)
            .filter(|it| !it.is_empty() && !it.contains("+0x"))
            .unwrap_or(innermost)
            .clone();
        let is_own = |frame: &&NamedFrame| frame.line > 0 && !frame.file.starts_with("/usr/");
        let line =
            texts.find_map(|text| self.frames(text).iter().find(is_own).map(NamedFrame::place));
        Some((function, line.unwrap_or_default()))
    }
}

pub fn has_computed(status: &Status, thread: &Thread) -> bool {
    thread.cpu > status.window / 10
}

/// The call that holds the thread up.
pub fn blocking_call(thread: &Thread) -> Option<&Call> {
    (thread.call.as_ref()).filter(|call| !call.is_polling && call.lasted >= NOTICEABLE)
}

/// The thread that speaks for the process. One that only listens does not, if another works.
pub fn leading_thread(status: &Status) -> Option<&Thread> {
    let busiest = (status.threads.iter())
        .filter(|it| blocking_call(it).is_none() && it.asleep.is_none_or(|it| it < NOTICEABLE))
        .max_by_key(|it| it.cpu)
        .filter(|it| has_computed(status, it));
    let in_mpi = (status.threads.iter().rev().filter(|it| it.call.is_some()))
        .max_by_key(|it| blocking_call(it).map(|call| call.lasted));
    let first = status.threads.first();
    match in_mpi {
        Some(thread) if status.is_concurrent && blocking_call(thread).is_some() => {
            busiest.or(in_mpi)
        }
        Some(_) => in_mpi,
        None => (first.filter(|it| has_computed(status, it)))
            .or(busiest)
            .or(first),
    }
}

pub fn site_of(call: &Call) -> String {
    match mpi::parse_site(&call.site).and_then(|mut site| site.1.next()) {
        Some(mpi::Frame {
            function, line: 0, ..
        }) => short_names::fitted(function, LONGEST_NAME).into(),
        Some(mpi::Frame { file, line, .. }) => format!("{}:{line}", base_name(file)),
        None => String::new(),
    }
}

impl Stand {
    pub fn unheard(what: String) -> Self {
        Self {
            kind: Kind::Unheard,
            what,
            place: String::new(),
            partners: Default::default(),
            lasted: Duration::ZERO,
        }
    }

    pub fn of(status: &Status, members: &Members, namer: &mut Namer) -> Self {
        match leading_thread(status) {
            Some(thread) => Self::of_thread(status, thread, members, namer),
            None => Self::unheard("no thread is measured".into()),
        }
    }

    pub fn of_thread(
        status: &Status,
        thread: &Thread,
        members: &Members,
        namer: &mut Namer,
    ) -> Self {
        if let Some(call) = &thread.call {
            return Self {
                kind: if call.is_polling {
                    Kind::Polling
                } else {
                    Kind::InMpi
                },
                what: call.name.clone(),
                place: site_of(call),
                partners: partners(call, members),
                lasted: call.lasted,
            };
        }
        let by_timer = || {
            (
                thread.timers.first().map_or("(no timer)", |it| it).into(),
                String::new(),
            )
        };
        let (function, place) = namer.summary(status, thread).unwrap_or_else(by_timer);
        let is_idle = thread.asleep.is_some() || thread.stack.is_empty() && thread.cpu.is_zero();
        Self {
            kind: if is_idle { Kind::Asleep } else { Kind::Running },
            what: short_names::fitted(&function, LONGEST_NAME).into(),
            place,
            partners: Default::default(),
            lasted: thread.asleep.unwrap_or(if is_idle {
                status.window
            } else {
                Duration::ZERO
            }),
        }
    }

    /// What follows "which".
    pub fn doing(&self) -> String {
        let verb = match self.kind {
            Kind::Unheard => return self.what.clone(),
            Kind::Asleep => "sleeps in",
            Kind::Running => "is running in",
            Kind::Polling => "polls with",
            Kind::InMpi => "is in",
        };
        format!("{verb} {}", self.what_and_where())
    }

    pub fn what_and_where(&self) -> String {
        match self.place.is_empty() {
            true => self.what.clone(),
            false => format!("{} at {}", self.what, self.place),
        }
    }
}

/// Peers are given by their world ranks, like all ranks on the screen, where those are known.
fn partners(call: &Call, members: &Members) -> (String, String) {
    let (mut ways, mut others) = ([Vec::new(), Vec::new()], Vec::new());
    for wait in &call.waits {
        let (way, word, peer) = match wait {
            Wait::Receive { from, .. } => (0, "from", *from),
            Wait::Send { to, .. } => (1, "to", Some(*to)),
            Wait::Collective { name, .. } => {
                others.extend((*name != call.name).then(|| format!("of {name}")));
                continue;
            }
            Wait::Unknown => {
                others.push("other requests".into());
                continue;
            }
        };
        match (
            peer,
            wait.within()
                .zip(peer)
                .and_then(|it| members.peer(it.0, it.1)),
        ) {
            (_, Some(rank)) => ways[way].push(rank),
            (Some(rank), None) => others.push(format!("{word} its communicator's rank {rank}")),
            (None, None) => others.push("from any rank".into()),
        }
    }
    let spell = |(word, mut ranks): (&str, Vec<u32>)| {
        ranks.sort_unstable();
        ranks.dedup();
        (!ranks.is_empty()).then(|| format!("{word} {}", listed(&ranks)))
    };
    others.sort();
    others.dedup();
    let whom = ["from", "to"].into_iter().zip(ways).filter_map(spell);
    let whom = Vec::from_iter(whom.chain(others.into_iter().take(3))).join(" and ");
    let tag = |wait: &Wait| match *wait {
        Wait::Send { tag, .. } | Wait::Receive { tag: Some(tag), .. } => Some(format!("tag {tag}")),
        Wait::Receive { .. } => Some("any tag".into()),
        _ => None,
    };
    let shared = |of: &dyn Fn(&Wait) -> Option<String>| {
        let mut all = call.waits.iter().map(of);
        all.next()?
            .filter(|first| all.all(|other| other.as_ref() == Some(first)))
    };
    let notes = [
        shared(&tag),
        shared(&|wait| wait.within().map(communicator_name)),
    ];
    (whom, Vec::from_iter(notes.into_iter().flatten()).join(", "))
}

fn communicator_name(it: Communicator) -> String {
    match it.id {
        0 => "MPI_COMM_WORLD".into(),
        id => format!(
            "communicator {:04x} of {} from rank {}",
            id >> 16,
            it.size,
            it.leader
        ),
    }
}
