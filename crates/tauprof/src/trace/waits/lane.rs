//! One thread in the replay: what its calls add to the waits, to its path and to its ideal time.

use rustc_hash::FxHashMap;
use tau_format::ThreadId;

use super::Pattern;
use super::calls::{Call, Calls};
use super::exchanges::{Causes, Exchanges, Held};
use super::names::{Name, Names, Role};
use super::operations::Operation;
use super::paths::{Activity, Part, Paths, Point};
use crate::trace::strip::{Grain, Strip};

/// Waits of one kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    pub pattern: Pattern,
    pub call: Name,
    pub within: Name,
}

#[derive(Default)]
pub struct Tally {
    /// How many kinds came before it.
    pub number: u32,
    pub count: u64,
    /// Microseconds by lane.
    pub waiting: FxHashMap<u32, u64>,
    pub causing: FxHashMap<u32, u64>,
}

/// What all lanes add to.
#[derive(Default)]
pub struct Totals {
    pub waits: FxHashMap<Kind, Tally>,
    /// Microseconds without the waits.
    pub activities: FxHashMap<Activity, u64>,
    /// Microseconds of the calls that may have waited for something that the trace does not show.
    pub unexamined: FxHashMap<Name, u64>,
    /// Likewise, if the trace has no records of postings: the sends that saw none.
    pub unmet_sends: FxHashMap<Name, u64>,
    /// The most microseconds by which an effect came before its cause.
    pub clock_error: u64,
    pub paths: Paths,
    /// For each lane that a timeline shows.
    pub grains: FxHashMap<u32, Grain>,
}

pub struct Lane {
    pub id: ThreadId,
    pub calls: Calls,
    /// Whether it stands for its rank, as the thread that has started MPI.
    pub is_main: bool,
    /// Whether its process has no other thread.
    pub is_alone: bool,
    /// Whether the user has asked for its waits.
    pub is_wanted: bool,
    pub has_communicated: bool,
    pub now: Point,
    /// Microseconds outside MPI.
    pub useful: u64,
    /// For a timeline. Each key has its kind's number, and then the lane of its cause.
    pub waits: Option<Strip>,
    pub held: Vec<Held>,
}

impl Lane {
    /// A rank's threads share their order of messages. And where ranks need not meet, one that has
    /// left must not see who comes after that.
    pub fn may_begin_early(&self, call: &Call) -> bool {
        let is_loose = |it| matches!(it, Operation::Join(_, _, shape) if !shape.is_certain);
        self.is_alone && !self.calls.operations.first(call.operations).any(is_loose)
    }

    pub fn begin(&mut self, call: &Call, names: &Names, all: &mut Exchanges, totals: &mut Totals) {
        // A thread that is not its rank's main one counts only up to its last call.
        if call.operations == 0 && !self.is_main {
            return;
        }
        let root = self.calls.root;
        for (name, micros) in self.calls.take_work(call) {
            match names[name].role {
                Role::Timer => {
                    self.useful += micros;
                    self.now.ideal += micros;
                }
                role => totals.add_unexamined(names[name].timer, role, micros),
            }
            let before = if name == root { call.name } else { Name::NONE };
            totals.spend(&mut self.now, Activity { name, before }, micros, micros);
        }
        self.now.time = call.enter;
        self.has_communicated |= call.operations > 0;
        for operation in self.calls.operations.first(call.operations) {
            use Operation::*;
            if let Send(link, _) | Post(link, _) | Receive(link, _) | Join(link, ..) = operation {
                self.held
                    .resize(self.held.len().max(link + 1), Held::Unpaired);
                self.held[link] = all.start(self.id, operation, names[call.name].timer, self.now);
            }
        }
    }

    pub fn causes(&self, call: &Call, all: &Exchanges) -> Causes {
        let mut causes = Causes::default();
        for operation in self.calls.operations.first(call.operations) {
            match operation {
                Operation::Await(link) => all.add_causes(self.held[link], call.exit, &mut causes),
                Operation::Probe(Some(it)) => {
                    all.add_probed(self.id, it, [call.enter, call.exit], &mut causes)
                }
                _ => {}
            }
        }
        causes
    }

    /// The call waits first for what it receives, and only after that for its own receivers.
    pub fn end(&mut self, call: &Call, causes: Causes, names: &Names, totals: &mut Totals) {
        let (span, named) = (self.calls.span, &names[call.name]);
        let (enter, exit) = (span.clamp(call.enter), span.clamp(call.exit));
        if !causes.has_paired || causes.has_unpaired || causes.missing.is_some() {
            totals.add_unexamined(named.timer, named.role, exit - enter);
        } else if causes.lacks_post && causes.arrival.is_none() {
            *totals.unmet_sends.entry(named.timer).or_default() += exit - enter;
        }
        totals.clock_error = totals.clock_error.max(causes.backward);
        self.now.ideal = self.now.ideal.max(causes.ideal);
        let post =
            (causes.post).filter(|post| post.time > call.enter || named.role == Role::Synchronous);
        post.inspect(|post| self.now.ideal = self.now.ideal.max(post.ideal));

        let (mut waited_until, mut on_path_from) = (enter, enter);
        let late_receiver = post.map(|post| (post, Pattern::LateReceiver));
        for (cause, pattern) in causes.arrival.into_iter().chain(late_receiver) {
            let until = span.clamp(cause.time).min(exit);
            if until <= waited_until {
                continue;
            }
            let kind = Kind {
                pattern,
                call: call.name,
                within: call.within,
            };
            self.add_wait(kind, cause.lane, [waited_until, until], totals);
            waited_until = until;
            if cause.time <= exit {
                (self.now.tip, self.now.since) = (totals.leave(cause).tip, until);
                on_path_from = until;
            }
        }
        let activity = Activity {
            name: call.name,
            before: Name::NONE,
        };
        totals.spend(
            &mut self.now,
            activity,
            exit - on_path_from,
            exit - waited_until,
        );
        self.now.time = call.exit;
    }

    fn add_wait(&mut self, kind: Kind, cause: u32, [from, to]: [u64; 2], totals: &mut Totals) {
        if !self.is_wanted {
            return;
        }
        let number = totals.waits.len() as u32;
        let tally = totals.waits.entry(kind).or_insert_with(|| Tally {
            number,
            ..Tally::default()
        });
        tally.count += 1;
        *tally.waiting.entry(self.now.lane).or_default() += to - from;
        *tally.causing.entry(cause).or_default() += to - from;
        if let Some(strip) = &mut self.waits {
            let key = u64::from(tally.number) << 32 | u64::from(cause);
            strip.add(key, from, to, true);
        }
    }

    /// Lets go of what the call has finished.
    pub fn release(&mut self, call: &Call, all: &mut Exchanges) {
        for operation in self.calls.operations.first(call.operations) {
            if let Operation::Await(link) | Operation::Forget(link) = operation {
                all.release(std::mem::take(&mut self.held[link]));
            }
        }
        self.calls.operations.discard(call.operations);
    }
}

impl Totals {
    fn spend(&mut self, now: &mut Point, activity: Activity, on_path: u64, unwaited: u64) {
        (self.paths).extend(&mut now.tip, now.lane, Part::Doing(activity), on_path);
        if unwaited > 0 {
            *self.activities.entry(activity).or_default() += unwaited;
        }
    }

    fn add_unexamined(&mut self, call: Name, role: Role, micros: u64) {
        if micros > 0 && !matches!(role, Role::Local | Role::StartsCollective(_)) {
            *self.unexamined.entry(call).or_default() += micros;
        }
    }

    /// Ends the path's stay on the point's lane.
    pub fn leave(&mut self, mut point: Point) -> Point {
        if let Some(grain) = self.grains.get(&point.lane) {
            let [from, to] = [point.since, point.time].map(|time| grain.clamp(time));
            let micros = to.saturating_sub(from);
            let part = match micros >= grain.micros {
                true => Part::Stay(from),
                false => Part::Stays(grain.start_of(from)),
            };
            self.paths.extend(&mut point.tip, point.lane, part, micros);
        }
        point
    }
}
