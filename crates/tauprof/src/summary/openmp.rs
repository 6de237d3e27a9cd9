//! OpenMP's regions: how long each took, and how evenly its threads worked. Times are microseconds.

use rustc_hash::FxHashMap;
use tau_format::names::openmp::{self, Construct, NESTED, THREAD_NUMBER_KEY};
use tau_format::{Profile, ThreadId};

use super::share;

#[derive(Default)]
pub struct OpenMp {
    pub regions: Vec<Region>,
    /// Summed over ranks: how long each ran, and how long it was in a region.
    pub run_time: f64,
    parallel_time: f64,
    /// In some rank. The profiles do not tell whether their regions ran side by side.
    has_several_openers: bool,
    pub ranks: u32,
}

/// Its times are summed over ranks.
#[derive(Default)]
pub struct Region {
    /// `function:line`, and with `location` what its rows are called.
    pub place: String,
    pub location: String,
    pub calls: u64,
    /// From the fork to the join.
    pub time: f64,
    /// The most threads that it had in one rank.
    pub threads: u32,
    /// Of all threads.
    pub work: f64,
    pub waiting: f64,
    /// The work of each rank's busiest thread, and the mean of its threads.
    pub most_work: f64,
    pub mean_work: f64,
    pub slowest: Option<Worker>,
    /// In the rank where that is most: the busiest thread, and how far it is above their mean.
    pub most_uneven: Option<(Worker, f64)>,
}

#[derive(Clone, Copy)]
pub struct Worker {
    pub id: ThreadId,
    /// What `omp_get_thread_num` gave it.
    pub number: Option<u32>,
    pub work: f64,
}

/// A thread's part in all regions but nested ones.
#[derive(Clone, Copy)]
pub struct Member {
    pub number: u32,
    pub work: f64,
    /// In those that it has opened.
    pub in_regions: f64,
}

impl OpenMp {
    /// Whether each rank has one team at a time, so that its threads' times can be compared.
    pub fn has_one_team(&self) -> bool {
        let is_inner_team = |it: &Region| it.place.ends_with(NESTED) && it.threads > 1;
        !self.has_several_openers && !self.regions.iter().any(is_inner_team)
    }

    /// The part of the run that is outside all regions.
    pub fn serial_share(&self) -> Option<f64> {
        self.share_of(self.parallel_time)
            .map(|part| (1.0 - part).max(0.0))
    }

    /// The part of their time in regions that threads waited.
    pub fn waiting_share(&self) -> Option<f64> {
        let sum = |part: fn(&Region) -> f64| self.regions.iter().map(part).sum::<f64>();
        let (work, waiting) = (sum(|region| region.work), sum(|region| region.waiting));
        (work > 0.0).then(|| share(waiting, work + waiting))
    }

    pub fn per_rank(&self, time: f64) -> f64 {
        time / f64::from(self.ranks)
    }

    pub fn share_of(&self, time: f64) -> Option<f64> {
        (!self.has_several_openers).then(|| share(time, self.run_time))
    }
}

impl Region {
    pub fn name(&self) -> String {
        [&*self.place, &self.location].concat()
    }

    /// The part of the busiest thread's work that an even split would save. The threads of nested
    /// teams share their profiles, and TAU's profiles have no rows for work.
    pub fn imbalance(&self) -> Option<f64> {
        (self.most_work > 0.0 && !self.place.ends_with(NESTED))
            .then(|| (1.0 - self.mean_work / self.most_work).max(0.0))
    }

    /// The part of its threads' time that they waited.
    pub fn waiting_share(&self) -> Option<f64> {
        (self.work > 0.0).then(|| share(self.waiting, self.work + self.waiting))
    }

    pub fn slowest(&self) -> Option<Worker> {
        self.slowest
            .filter(|_| self.threads > 1 && self.imbalance().is_some())
    }
}

/// Of one region in one rank, by OpenMP's number: threads that follow each other have the same.
type Team = FxHashMap<u32, Worker>;

/// Takes one rank's profiles after another.
#[derive(Default)]
pub(super) struct Collector {
    all: OpenMp,
    by_place: FxHashMap<String, usize>,
    rank: Option<(i32, i32)>,
    teams: FxHashMap<usize, Team>,
    longest_life: f64,
    openers: u32,
}

impl Collector {
    /// Returns the thread's part in the outermost regions, if it has one.
    pub fn add(&mut self, profile: &Profile) -> Option<Member> {
        let metric = profile.wall_clock()?;
        if self.rank != Some((profile.id.node, profile.id.context)) {
            self.end_rank();
            self.rank = Some((profile.id.node, profile.id.context));
        }
        let life = profile
            .timers
            .first()
            .and_then(|root| root.values.get(metric));
        self.longest_life = self.longest_life.max(life.map_or(0.0, |it| it.inclusive));
        // For each region, the thread's time in it, and its waits.
        let (mut parts, mut in_regions) = (FxHashMap::<usize, (f64, f64)>::default(), 0.0);
        let mut has_work_rows = false;
        let rows = (profile.timers.iter())
            .filter(|row| row.name.starts_with("OpenMP_") && row.kind().is_flat());
        for row in rows {
            let parsed = openmp::parse(&row.name).zip(row.values.get(metric));
            let Some(((construct, place, location), time)) =
                parsed.filter(|it| it.0.0 != Construct::Task)
            else {
                continue;
            };
            let index = self.index_of(place);
            let (region, part) = (
                &mut self.all.regions[index],
                parts.entry(index).or_default(),
            );
            match construct {
                Construct::Region => {
                    location.clone_into(&mut region.location);
                    region.calls = region.calls.saturating_add(row.calls);
                    region.time += time.inclusive;
                    in_regions += if place.ends_with(NESTED) {
                        0.0
                    } else {
                        time.inclusive
                    };
                }
                Construct::Work => (part.0, has_work_rows) = (part.0 + time.inclusive, true),
                // Tasks may run in it.
                Construct::ClosingBarrier => {
                    *part = (part.0 + time.inclusive, part.1 + time.exclusive)
                }
                Construct::Wait | Construct::Task => part.1 += time.exclusive,
            }
        }
        self.all.parallel_time += in_regions;
        self.openers += u32::from(in_regions > 0.0);
        let number =
            (!parts.is_empty()).then(|| profile.metadata_value(THREAD_NUMBER_KEY)?.parse().ok());
        let (id, number) = (profile.id, number.flatten());
        let mut member = None;
        for (index, (time, waiting)) in parts.into_iter().filter(|part| part.1.0 > 0.0) {
            let (region, team) = (
                &mut self.all.regions[index],
                self.teams.entry(index).or_default(),
            );
            let work = (time - waiting).max(0.0);
            region.waiting += waiting;
            region.work += work;
            let new = Worker {
                id,
                number,
                work: 0.0,
            };
            team.entry(number.unwrap_or(id.thread)).or_insert(new).work += work;
            if has_work_rows && !region.place.ends_with(NESTED) {
                let new = Member {
                    number: number.unwrap_or(id.thread),
                    work: 0.0,
                    in_regions,
                };
                member.get_or_insert(new).work += work;
            }
        }
        member
    }

    fn index_of(&mut self, place: &str) -> usize {
        self.by_place.get(place).copied().unwrap_or_else(|| {
            self.by_place.insert(place.into(), self.all.regions.len());
            self.all.regions.push(Region {
                place: place.into(),
                ..Region::default()
            });
            self.all.regions.len() - 1
        })
    }

    fn end_rank(&mut self) {
        for (index, team) in self.teams.drain() {
            let region = &mut self.all.regions[index];
            let works = team.values().map(|worker| worker.work);
            region.threads = region.threads.max(team.len() as u32);
            region.most_work += works.clone().fold(0.0, f64::max);
            let mean = works.sum::<f64>() / team.len() as f64;
            region.mean_work += mean;
            let above = team.values().map(|&worker| (worker, worker.work - mean));
            region.most_uneven = above
                .chain(region.most_uneven)
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let all = team.into_values().chain(region.slowest);
            region.slowest = all.max_by(|a, b| a.work.total_cmp(&b.work));
        }
        self.all.ranks += u32::from(self.rank.is_some());
        self.all.run_time += std::mem::take(&mut self.longest_life);
        self.all.has_several_openers |= std::mem::take(&mut self.openers) > 1;
    }

    /// `None` if the run has no region.
    pub fn finish(mut self) -> Option<OpenMp> {
        self.end_rank();
        // A wait outside all regions has a place of its own.
        self.all
            .regions
            .retain(|region| region.calls > 0 || region.work > 0.0);
        Some(self.all).filter(|all| !all.regions.is_empty())
    }
}
