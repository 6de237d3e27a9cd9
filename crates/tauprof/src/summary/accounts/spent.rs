//! One thread's time, by what it was at.

use tau_format::names::calls::Call;
use tau_format::names::mpi::parse_site;
use tau_format::names::openmp;
use tau_format::names::samples::CORE_WAIT_KEY;
use tau_format::{Profile, TimerKind};

use super::Row;
use crate::summary::samples::{Activity, Stretch};
use crate::summary::{Timer, Timers};

/// How time in I/O is known.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum IoSource {
    #[default]
    Unknown,
    Samples,
    Timers,
}

#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub has_mpi: bool,
    /// In MPI's start and in its end, which are in none of the other figures.
    pub start: f64,
    pub end: f64,
    pub elapsed: f64,
    pub mpi: f64,
    /// The part of `mpi` that is on files.
    pub mpi_io: f64,
    /// The part of that which waits for no other rank.
    pub own_mpi_io: f64,
    /// How often it has asked MPI whether something is complete.
    pub polls: f64,
    /// The rest are outside MPI.
    pub io: f64,
    /// Outside I/O.
    pub asleep: f64,
    /// At OpenMP's barriers and locks.
    pub openmp_waits: f64,
    /// What it has waited for a core.
    pub delay: f64,
    /// The same with MPI, if it is known.
    pub core_wait: Option<f64>,
    /// What samples have found but its sleep, if it is sampled.
    pub seen: Option<f64>,
}

impl Spent {
    pub fn useful(&self) -> f64 {
        self.elapsed - self.mpi
    }

    /// What other ranks may have to wait for.
    pub fn work(&self) -> f64 {
        self.useful() + self.own_mpi_io
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Mpi(Call),
    MpiSite,
    Io,
    /// For another thread, or for work.
    Wait,
    OpenMpWait,
    Other,
}

impl Kind {
    fn of(timer: &Timer) -> Self {
        let call = match timer.kind {
            TimerKind::CallSite => parse_site(&timer.name).and_then(|site| Call::of(site.0)),
            kind if kind.is_flat() => Call::of(&timer.name),
            _ => return Self::Other,
        };
        match call {
            Some(call) if timer.kind.is_flat() => Self::Mpi(call),
            Some(call) if !call.is_start_or_end() => Self::MpiSite,
            _ if !timer.kind.is_flat() => Self::Other,
            _ if timer.is_io() => Self::Io,
            _ if timer.name.starts_with(openmp::WAIT) => Self::OpenMpWait,
            _ if timer.name.starts_with(openmp::WORKERS_LIFE) || timer.is_wait() => Self::Wait,
            _ => Self::Other,
        }
    }
}

/// Of each timer, by its place.
#[derive(Default)]
pub(super) struct Kinds {
    all: Vec<Kind>,
    has_any: bool,
    pub io_source: IoSource,
}

impl Kinds {
    pub fn spent(
        &mut self,
        profile: &Profile,
        life: f64,
        timers: &Timers,
        stretches: &[Stretch],
    ) -> Spent {
        for timer in &timers.all()[self.all.len()..] {
            self.all.push(Kind::of(timer));
            self.has_any |= self.all.last() != Some(&Kind::Other);
        }
        let mut spent = self.timed(timers);
        spent.elapsed = (life - spent.start - spent.end).max(0.0);
        spent.mpi = spent.mpi.min(spent.elapsed).max(0.0);
        spent.mpi_io = spent.mpi_io.min(spent.mpi).max(0.0);
        spent.own_mpi_io = spent.own_mpi_io.min(spent.mpi_io).max(0.0);
        if !stretches.is_empty() {
            self.add_sampled(&mut spent, profile, stretches);
        }
        spent.io = spent.io.min(spent.useful());
        spent.asleep = spent.asleep.min(spent.useful() - spent.io);
        spent
    }

    fn timed(&mut self, timers: &Timers) -> Spent {
        let mut spent = Spent::default();
        let Some(metric) = timers.wall_clock().filter(|_| self.has_any) else {
            return spent;
        };
        // What MPI's calls spend in other timers is their own I/O, or a barrier of ours.
        let (mut within_start, mut within_mpi) = (0.0, 0.0);
        for (place, calls, values) in timers.rows_of_last_thread() {
            let (own, all) = (values[metric].exclusive, values[metric].inclusive);
            match self.all[place] {
                Kind::Mpi(call) => {
                    spent.has_mpi = true;
                    match call {
                        Call::Start => spent.start += all,
                        Call::End => spent.end += all,
                        _ => spent.mpi += own,
                    }
                    match call.is_start_or_end() {
                        true => within_start += all - own,
                        false => within_mpi += all - own,
                    }
                    if timers.all()[place].name.starts_with("MPI ") {
                        within_mpi -= all;
                    }
                    if call == Call::File {
                        spent.mpi_io += all;
                        spent.own_mpi_io += if timers.all()[place].is_wait() {
                            0.0
                        } else {
                            all
                        };
                    }
                    spent.polls += if call == Call::Poll {
                        calls as f64
                    } else {
                        0.0
                    };
                }
                Kind::Io => {
                    spent.io += own;
                    self.io_source = IoSource::Timers;
                }
                Kind::Wait => spent.asleep += own,
                Kind::OpenMpWait => spent.openmp_waits += own,
                Kind::MpiSite | Kind::Other => {}
            }
        }
        spent.io = (spent.io - within_start).max(0.0);
        let mpis_io = within_mpi.max(0.0).min(spent.io);
        (spent.mpi, spent.io) = (spent.mpi + mpis_io, spent.io - mpis_io);
        spent
    }

    fn add_sampled(&mut self, spent: &mut Spent, profile: &Profile, stretches: &[Stretch]) {
        let sum = |is_it: &dyn Fn(&Stretch) -> bool| -> f64 {
            let found = stretches.iter().filter(|it| is_it(it));
            found.fold(0.0, |sum, it| sum + it.tally.time)
        };
        let is_outside_mpi = |it: &Stretch| matches!(it.activity, Activity::Io | Activity::Work);
        let is_asleep =
            |it: &Stretch| it.is_blocked && it.activity == Activity::Work && !it.is_in_openmp;
        if self.io_source != IoSource::Timers {
            self.io_source = IoSource::Samples;
            spent.io = sum(&|it| it.activity == Activity::Io);
        }
        spent.asleep = spent.asleep.max(sum(&is_asleep));
        spent.seen = Some(sum(&|it| {
            it.activity != Activity::StartOrEnd && !is_asleep(it)
        }));
        // The kernel's figure is of the thread's whole life, but it has not waited while it ran.
        let waited = profile.metadata_value(CORE_WAIT_KEY);
        let waited = waited
            .and_then(|it| it.parse::<u64>().ok())
            .map(|it| it as f64);
        let running = sum(&|it| it.activity != Activity::StartOrEnd && !it.is_blocked);
        spent.core_wait = waited.map(|it| it.min(spent.elapsed - running).max(0.0));
        let unseen = spent.useful() - sum(&is_outside_mpi);
        spent.delay = spent.core_wait.map_or(0.0, |it| it.min(unseen).max(0.0));
    }

    /// The sites, or failing those the timers, with their times. The longest is first.
    pub fn longest_calls<const N: usize>(&self, rows: &[Row]) -> [(u32, f32); N] {
        let mut longest = [(u32::MAX, 0.0); N];
        if !self.has_any {
            return longest;
        }
        let has_sites = rows.iter().any(|row| self.all[row.timer] == Kind::MpiSite);
        for row in rows {
            let is_wanted = match self.all[row.timer] {
                Kind::Mpi(call) => !has_sites && !call.is_start_or_end(),
                kind => kind == Kind::MpiSite,
            };
            let new = (row.timer as u32, row.time as f32);
            if let Some(place) = (longest.iter()).position(|it| is_wanted && it.1 < new.1) {
                longest[place..].rotate_right(1);
                longest[place] = new;
            }
        }
        longest
    }
}
