//! One run, as a comparison sees it: its length, its timers and its functions.

use tau_format::names::samples::{
    BLOCKED_MARK, Frame, INCOMPLETE_STACK, OTHER_CALLERS, Stack, THREADS_FOLDED_KEY, base_name,
    is_openmp_module,
};
use tau_format::names::{self, PATH_SEPARATOR, ROOT, mpi, waits};
use tau_format::read::{self, Options};
use tau_format::{Profile, ThreadId, TimerRow};

use super::delay::{Activity, Net};
use super::failure::Endings;
use super::slowest::{Reading, Routine, Table};
use super::{Measure, Subject};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::places::Places;
use crate::summary::{Summary, share};

pub struct Measured {
    pub summary: Summary,
    pub metric: String,
    /// The longest thread, without MPI's start and end.
    pub whole: Reading,
    /// What of that may be waiting for threads that had no core.
    pub second_hand_delay: f64,
    /// Whether any thread's waits for a core could be told.
    pub knows_delay: bool,
    pub timers: Vec<Routine>,
    /// `None` if the run has no samples in the metric.
    pub functions: Option<Vec<Routine>>,
    /// Whether the run's ending is on record. TAU keeps none.
    pub has_ending: bool,
    /// What follows "the run", if its figures are not those of a whole, successful one.
    pub failure: Option<String>,
}

impl Measured {
    pub fn read(input: &Input, metric: Option<&str>, measure: Measure) -> Result<Self> {
        let (mut collector, mut endings) = (Collector::default(), Endings::default());
        let summary = Summary::observed(input, Options::WITHOUT_DISTRIBUTIONS, |visit, _, _| {
            if visit.is_last {
                endings.add(visit.profile);
                collector.add(visit.profile, metric, measure);
            }
        })?;
        if summary.summed.is_some() {
            let cause = "a summary (TAU_SUMMARY) has no ranks to compare; run without that setting";
            return Err(Error::at(&summary.path, cause));
        }
        collector.end_rank();
        let place = summary.metric(metric)?;
        let samples = summary.samples_in(place).map(|all| all.sampled.running);
        let period = samples.map_or(0.0, |all| share(all.time, all.count as f64));
        let timers = collector.timers.into_timers(period, measure);
        Ok(Self {
            metric: summary.metrics[place].clone(),
            whole: collector.whole.reading(),
            second_hand_delay: collector.whole.delay.min(collector.whole.waits),
            knows_delay: collector.knows_delay,
            functions: samples.map(|_| collector.functions.into_functions()),
            has_ending: endings.are_known(input),
            failure: endings.failure(input, &summary, &timers),
            timers,
            summary,
        })
    }
}

#[derive(Default)]
struct Collector {
    timers: Table,
    functions: Table,
    /// `None` for a row that is not flat.
    timer_places: Places<Option<usize>>,
    sampled_timers: Places<usize>,
    frames: Places<Site>,
    last_thread: Option<ThreadId>,
    /// Of the process being read.
    start_up: f64,
    whole: Whole,
    knows_delay: bool,
}

/// The most of each that any thread has.
#[derive(Default)]
struct Whole {
    life: f64,
    delay: f64,
    /// These three are of the processes' first threads, which others' lives end with.
    first_life: f64,
    first_net: f64,
    waits: f64,
}

impl Whole {
    fn reading(&self) -> Reading {
        let net = self.life - (self.first_life - self.first_net);
        Reading {
            value: self.life,
            net,
            sum: net,
            calls: 1.0,
            ..Reading::default()
        }
    }
}

#[derive(Clone, Copy)]
enum Site {
    /// Its places for time on a core and for blocked time.
    Function([usize; 2]),
    /// What is below it is mostly polling, whether or not MPI has timers.
    Mpi,
    /// As a leaf, a thread's spinning for work or for another.
    OpenMp,
    Note,
}

impl Site {
    fn of(text: &str, functions: &mut Table) -> Self {
        let Some(frame) = Frame::parse(text) else {
            return Self::Note;
        };
        let unnamed = (frame.function.rsplit_once("+0x"))
            .or_else(|| frame.function.split_once(" ADDR "))
            .map(|parts| parts.0);
        let name = match (unnamed, &*frame.function) {
            _ if is_openmp_module(base_name(frame.file)) => return Self::OpenMp,
            (_, INCOMPLETE_STACK | OTHER_CALLERS | names::io::FRAME) => return Self::Note,
            // Offsets change with every build.
            (Some(module), _) => format!("{module} (unnamed code)"),
            (_, name) if name.starts_with("PMPI_") => return Self::Mpi,
            (_, name) if name.starts_with("MPI_") && frame.line == 0 => return Self::Mpi,
            (_, name) => name.into(),
        };
        let blocked = functions.place([&name, BLOCKED_MARK].concat(), Subject::Blocked);
        Self::Function([functions.place(name, Subject::Running), blocked])
    }
}

impl Collector {
    fn add(&mut self, profile: &Profile, metric: Option<&str>, measure: Measure) {
        let named =
            |name: &str| (profile.metrics.iter()).position(|it| it.eq_ignore_ascii_case(name));
        let metric = named(metric.unwrap_or("TIME")).unwrap_or(0);
        let (id, last) = (profile.id, self.last_thread.replace(profile.id));
        if last.is_some_and(|last| last.node != id.node) {
            self.end_rank();
        }
        let is_first = last.is_none_or(|last| (last.node, last.context) != (id.node, id.context));
        let (mut rows, mut activity) = (Vec::new(), Activity::default());
        for row in profile.timers.iter().filter(|row| !row.is_empty()) {
            let place = self.timer_places.get(&row.name, || {
                let name = row.kind().is_flat().then(|| names::plain(&row.name))?;
                let subject = Subject::of_timer(&name);
                Some(self.timers.place(name, subject))
            });
            match place {
                Some(place) => rows.push((place, row, row.values[metric])),
                None if row.is_sample() => {
                    self.add_sample(row, metric, measure, is_first, &mut activity);
                }
                None => {}
            }
        }
        let life = rows.iter().map(|row| row.2.inclusive).fold(0.0, f64::max);
        let start_up: f64 = (rows.iter())
            .filter(|row| self.timers.all[row.0].subject == Subject::StartUp)
            .map(|row| row.2.inclusive)
            .sum();
        // The clock runs on for a process's other threads; a counter does not.
        if is_first || profile.wall_clock() != Some(metric) {
            self.start_up = 0.0;
        }
        self.start_up += start_up;
        let delay = activity.into_delay(profile, metric, life - start_up);
        self.knows_delay |= delay.is_known;
        if profile.metadata_value(THREADS_FOLDED_KEY).is_none() {
            self.whole.life = self.whole.life.max(life - self.start_up);
            self.whole.delay = self.whole.delay.max(delay.total);
        }
        let mut waits = 0.0;
        for (place, row, values) in rows {
            let tally = &mut self.timers.all[place];
            // A worker's time outside all timers is mostly its wait for work.
            if !is_first && tally.name == ROOT {
                continue;
            }
            tally.calls += row.calls as f64;
            tally.child_calls += row.child_calls as f64;
            tally.most_inclusive = tally.most_inclusive.max(values.inclusive);
            (tally.throttlings).extend(row.is_throttled().then(|| profile.throttling(row, metric)));
            // No timer can be that long unless it encloses some of the start-up.
            let value = match measure {
                Measure::Exclusive => values.exclusive,
                Measure::Inclusive if tally.subject == Subject::StartUp => values.inclusive,
                Measure::Inclusive if values.inclusive > (life - start_up).max(start_up) => {
                    values.inclusive - start_up
                }
                Measure::Inclusive => values.inclusive,
            };
            let own = delay.exclusive(place, values.exclusive);
            let net = match (tally.subject, measure) {
                (Subject::StartUp, _) => Net::exactly(value),
                (_, Measure::Inclusive) if values.inclusive > values.exclusive => {
                    delay.inclusive(value)
                }
                _ => own,
            };
            waits += match tally.subject {
                Subject::Wait => own.value,
                _ => delay.sleep_in(place),
            };
            self.timers.add(place, value, net);
        }
        if is_first {
            let (whole, life) = (&mut self.whole, life - start_up);
            whole.first_life = whole.first_life.max(life);
            whole.first_net = whole.first_net.max(life - delay.total);
            whole.waits = whole.waits.max(waits);
        }
        let span = read::span_of(profile).filter(|_| !is_first);
        self.timers.end_thread(id, span);
        self.functions.end_thread(id, span);
    }

    fn add_sample(
        &mut self,
        row: &TimerRow,
        metric: usize,
        measure: Measure,
        is_first: bool,
        activity: &mut Activity,
    ) {
        let time = row.values[metric].exclusive;
        let Some(stack) = Stack::parse(&row.name).filter(|_| time > 0.0 && row.calls > 0) else {
            return;
        };
        let is_blocked =
            (stack.frames().last().and_then(Frame::parse)).is_some_and(|it| it.is_blocked);
        if (stack.timer.split(PATH_SEPARATOR)).any(mpi::is_start_or_end) {
            activity.running_in_start_up += if is_blocked { 0.0 } else { time };
            return;
        }
        let timer = stack
            .timer
            .rsplit(PATH_SEPARATOR)
            .next()
            .unwrap_or_default();
        let place = self.sampled_timers.get(timer, || {
            (self.timers).place(names::plain(timer), Subject::of_timer(timer))
        });
        activity.add(place, time, row.calls, is_blocked);
        if waits::is_wait(timer) {
            return;
        }
        let site_of = |text| {
            self.frames
                .get(text, || Site::of(text, &mut self.functions))
        };
        let sites = Vec::from_iter(stack.frames().map(site_of));
        if sites.iter().any(|site| matches!(site, Site::Mpi))
            || matches!(sites.last(), Some(Site::OpenMp))
        {
            return;
        }
        if is_blocked && !is_first && stack.timer.trim_end() == ROOT {
            return;
        }
        let mut places = Vec::from_iter(sites.iter().rev().filter_map(|site| match site {
            Site::Function(places) => Some(places[usize::from(is_blocked)]),
            _ => None,
        }));
        if let [leaf, caller, ..] = places[..] {
            let heaviest = &mut self.functions.all[leaf].caller;
            if heaviest.is_none_or(|(_, most)| time > most) {
                *heaviest = Some((caller, time));
            }
        }
        if measure == Measure::Exclusive {
            places.truncate(1);
        }
        places.sort_unstable();
        places.dedup();
        for place in places {
            self.functions.all[place].calls += row.calls as f64;
            self.functions.add(place, time, Net::exactly(time));
        }
    }

    fn end_rank(&mut self) {
        self.timers.end_rank();
        self.functions.end_rank();
    }
}
