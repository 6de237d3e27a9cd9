//! Finding the run that this process is of.
//!
//! A launcher's job is one run. So is a process with those that it starts, and all that are below
//! one `tauprof run`. Others may form one by being `numbered`; since a number may come late, a
//! process without a job puts off its decision while that could matter, and at the longest until
//! its first file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tau_format::runs::{Life, Record, RunId, layout};

use super::{Membership, sites};
use crate::run::holder::{self, Holder};
use crate::run::identity::Me;
use crate::run::launch;
use crate::run::numbered::{self, Candidate, Choice};
use crate::run::seat::{self, Seat, Wish};
use crate::run::site::Attempt;
use crate::sys::files::{self, Target};
use crate::sys::lock::Backoff;

impl Membership {
    /// The run that a process starts in. It may yet join another.
    pub(super) fn first_run(folder: &Path, me: &Me, holder: Option<&Holder>) -> RunId {
        match me.job {
            Some(job) => turn_of(job, folder, me),
            None => (launch::id())
                .or_else(|| run_of_ancestor(folder, me, holder?))
                .unwrap_or_else(|| me.own_run()),
        }
    }

    pub(super) fn note_number(&mut self) {
        let is_asked = !self.is_job && self.sites[0].is_founder;
        let news = (is_asked.then(|| numbered::news(Wish::now().seat_name("")))).flatten();
        if let Some(news) = news.filter(|news| Some(news) != self.noted_number.as_ref()) {
            self.sites[0].note(self.noted_number.insert(news).clone());
        }
    }

    /// `holder` is what the caller has just read, if it has.
    pub(super) fn decide(&mut self, holder: Option<Option<Holder>>, must: bool) {
        self.note_number();
        if !self.is_decided {
            self.is_decided = self.is_job || self.decide_alone(holder, must);
            for site in self.sites.iter_mut().filter(|_| self.is_decided) {
                if site.is_founder && !site.is_evicting() && site.known_side().is_none() {
                    site.claim(Holder::of(&site.folder, &self.me).as_ref(), false);
                }
            }
        }
    }

    /// Whether the decision has been made, or is another process's to make.
    fn decide_alone(&mut self, mut known: Option<Option<Holder>>, must: bool) -> bool {
        let mut backoff = Backoff::at_most(Duration::from_secs(1));
        loop {
            let site = &mut self.sites[0];
            let record = site.record().unwrap_or_default();
            if !site.is_entered || site.side.or(record.side).is_some() {
                return true;
            } else if let Some(run) = record.joined {
                return self.join(run, true);
            }
            let holder = (known.take()).unwrap_or_else(|| Holder::of(&site.folder, &self.me));
            let holder = match holder {
                Some(holder) if holder.run != site.run => holder,
                own => match site.claim(own.as_ref(), true) {
                    Attempt::Contested if backoff.wait() => continue,
                    attempt => return attempt == Attempt::Made || must,
                },
            };
            let candidate = Candidate {
                me: &self.me,
                site,
                record,
                seats: &self.seats,
            };
            let living = (self.found_living.as_ref()).or(Some(&holder).filter(|one| one.is_living));
            let to_join = match candidate.choose(&holder, must) {
                Choice::Join => Some(holder.run),
                Choice::AwaitNumber if backoff.wait() => continue,
                Choice::PutOff => {
                    let living = holder.is_living.then_some(holder);
                    self.found_living = self.found_living.take().or(living);
                    return false;
                }
                _ => (living.filter(|_| must)).and_then(|living| candidate.run_beside(living.run)),
            };
            match to_join.map(|run| self.join(run, false)) {
                Some(true) => return true,
                // Its number has just been taken there.
                Some(false) if backoff.wait() => continue,
                _ => {}
            }
            let site = &mut self.sites[0];
            if let Some(found) = &self.found_living {
                if must {
                    site.yield_to(found);
                }
                return must;
            }
            let may_retry = backoff.wait() && !holder.is_living;
            if site.claim(Some(&holder), may_retry) == Attempt::Made {
                return true;
            }
        }
    }

    /// Leaves this process's own run for another, if its number is free there or it `must`. Its
    /// book stays, to send its forks and the programs that it starts after it.
    fn join(&mut self, run: RunId, must: bool) -> bool {
        let folders = Vec::from_iter(self.sites.iter().map(|site| &*site.folder));
        let (joined, wish) = (sites(&folders, run), Wish::now());
        let own = std::mem::replace(&mut self.sites, joined);
        let is_helper = (self.seats.last()).is_some_and(|seat| !seat.prefix.is_empty());
        let seat = match (!is_helper).then(|| self.take_usual(wish, false)).flatten() {
            Some(usual) => usual,
            None if is_helper || must => Seat::take_as_child(wish, &self.sites[0].book(), &self.me),
            None => {
                self.sites = own;
                return false;
            }
        };
        for site in &self.sites[1..] {
            seat.take(&site.book(), &self.me);
        }
        let left = std::mem::replace(&mut self.seats, vec![seat]);
        for site in own {
            site.note(Record {
                joined: Some(run),
                ..Record::default()
            });
            left.iter().for_each(|seat| seat.leave(&site.book()));
        }
        true
    }
}

/// A program that a measured one has started finds the folder in use, unless that one has put off
/// its decision.
fn run_of_ancestor(folder: &Path, me: &Me, holder: &Holder) -> Option<RunId> {
    let may_have_one = holder.is_living || holder.record.group.is_some();
    let mut runs = (may_have_one.then(|| me.machine.lineage())?).map(RunId::derived_from);
    runs.find(|&run| layout::book(folder, run).exists())
}

/// Ranks that start one program after another make a run of each turn.
fn turn_of(job: RunId, folder: &Path, me: &Me) -> RunId {
    let seat = Wish::now().seat_name("");
    let is_past = |run| {
        holder::read_member(&layout::book(folder, run), &seat).is_some_and(|occupant| {
            occupant.process != me.process
                && (occupant.launch.is_none() || occupant.launch != launch::id())
                && me.machine.life_of(&occupant) == Life::Over
                && !seat::is_step_of_job(&occupant)
        })
    };
    if !is_past(job) {
        return job;
    }
    // Where the search ended last time.
    let hint: PathBuf = layout::book(folder, job).join(format!("turn.{seat}"));
    let run_of = |turn: u64| RunId::derived_from((job, turn));
    let mut turn = files::text(&hint).parse().unwrap_or(1);
    while is_past(run_of(turn)) {
        turn += 1;
    }
    _ = files::write(&hint, Target::Replaced, 0, turn.to_string().as_bytes());
    run_of(turn)
}
