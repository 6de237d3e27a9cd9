//! Which run this process is of, and its place in it.
//!
//! A launcher's job is one run. So is a process with those that it starts, and all that are below
//! one `tauprof run`. Others may form one by being `numbered`; since a number may come late, a
//! process without a job puts off its decision while that could matter, and at the longest until
//! its first file.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tau_format::runs::{Ending, Life, Member, Record, RunId, Side, layout};

use super::destination::Destination;
use super::holder::{self, Holder};
use super::identity::{self, Me};
use super::launch;
use super::numbered::{self, Candidate, Choice};
use super::seat::{self, Seat, Wish};
use super::site::{Attempt, Site};
use crate::sys::files::{self, Target};
use crate::sys::lock::Backoff;
use crate::sys::{host, launcher, message};

pub struct Membership {
    me: Me,
    /// The first is where seats are taken, and where other processes are met.
    sites: Vec<Site>,
    is_job: bool,
    /// Whether the run is final, and the question of the top has been put.
    is_decided: bool,
    /// The run that had the folder when this one started.
    found_living: Option<Holder>,
    noted_number: Option<Record>,
    /// The last is the current one. A program may write under several numbers in turn.
    seats: Vec<Seat>,
}

impl Membership {
    /// `folders` is not empty.
    pub fn begin(folders: &[&Path]) -> Self {
        let me = Me::look();
        let job = me.job;
        let holder = job.is_none().then(|| Holder::of(folders[0], &me));
        let run = match job {
            Some(job) => turn_of(job, folders[0], &me),
            None => (launch::id())
                .or_else(|| run_of_ancestor(folders[0], &me, holder.as_ref()?.as_ref()?))
                .unwrap_or_else(|| me.own_run()),
        };
        let mut new = Self {
            sites: sites(folders, run),
            me,
            is_job: job.is_some() && launcher::has_partners(),
            is_decided: false,
            found_living: None,
            noted_number: None,
            seats: Vec::new(),
        };
        for site in (new.sites.iter()).filter(|site| site.is_founder && new.is_job) {
            site.note(Record {
                job,
                seat: Some(Wish::now().seat_name("")),
                ..Record::default()
            });
        }
        if launch::is_launched() && launch::may_be_onlooker() && !new.is_job {
            new.sit_as_launched();
            new.note_number();
        } else {
            new.update_seat(false);
            new.decide(holder, false);
        }
        new.stand_for_launchers();
        new
    }

    pub fn run(&self) -> RunId {
        self.sites[0].run
    }

    /// A script's run has no results of its own if those that it starts do.
    fn stand_for_launchers(&self) {
        let site = &self.sites[0];
        let news = Record {
            started_run: Some(site.run),
            ..Record::default()
        };
        for &launch in (launch::ids().iter()).filter(|&&id| site.is_founder && id != site.run) {
            let record = layout::book(&site.folder, launch).join(layout::RECORD);
            _ = files::append(&record, &news.lines());
        }
    }

    fn sit_as_launched(&mut self) {
        let seat = Seat::of_launch();
        for book in self.sites.iter().map(Site::book) {
            // It is this process's, from before an `exec`.
            if !seat.take(&book, &self.me) {
                seat.note(&book, &self.me, &ended(Ending::Withdrawn));
            }
        }
        self.seats.push(seat);
    }

    /// For the launched process: whether one below it has taken the usual names, or started a run.
    pub fn has_measuring_relative(&self) -> bool {
        let (site, own) = (&self.sites[0], self.seats.last());
        if self.is_job {
            return own.is_some_and(|seat| !seat.prefix.is_empty());
        }
        // A script may have taken them for its checkpoints, before it turned into this program.
        let is_own_script = |member: Member| {
            member.process == self.me.process
                && member.measures.is_none()
                && member.sampled_millis.is_none()
        };
        let is_other = |name: &String| {
            own.is_none_or(|own| own.name != *name)
                && !name.starts_with(layout::CHILD)
                && !holder::read_member(&site.book(), name).is_some_and(is_own_script)
        };
        own.is_none_or(|seat| !seat.is_used)
            && (holder::some_seats(&site.book()).iter().any(is_other)
                || (site.record())
                    .is_some_and(|record| record.started_run.or(record.joined).is_some()))
    }

    /// Acts on the process's numbers as they are now. With `must`, a file is about to be written.
    pub fn update(&mut self, must: bool) {
        if !must && Wish::now().is_fork {
            return;
        }
        self.update_seat(must);
        self.decide(None, must);
        if let Some(seat) = self.seats.last_mut().filter(|_| must) {
            seat.is_used = true;
        }
    }

    /// Gives up a seat that was taken for checkpoints, if a program has taken its names. If the
    /// process `is_sure` what it is, it keeps the usual names for good, or else tries for them anew.
    pub fn review_provisional_seat(&mut self, is_sure: bool) {
        let Some(seat) = self.seats.pop_if(|seat| seat.is_provisional) else {
            return;
        };
        let book = self.sites[0].book();
        let has_started_job =
            || (self.sites[0].record()).is_some_and(|it| it.started_run.is_some());
        match seat.as_it_is_now(&book, &self.me) {
            Some(now) if now.name == seat.name && !is_sure => self.seats.push(seat),
            Some(now) if !now.prefix.is_empty() || has_started_job() => {
                let side = self.sites[0].known_side().unwrap_or(Side::Beside);
                now.remove_files(&destination_at(&self.sites[0], side, &now.prefix));
                now.leave(&book);
                if launch::is_launched() && !self.is_job {
                    self.sit_as_launched();
                }
            }
            _ => {
                let news = Member {
                    is_provisional: Some(!is_sure),
                    ..seat::as_member(&self.me)
                };
                seat.note(&book, &self.me, &news);
                self.seats.push(Seat {
                    is_provisional: !is_sure,
                    ..seat
                });
            }
        }
    }

    fn update_seat(&mut self, must: bool) {
        let (wish, book) = (Wish::now(), self.sites[0].book());
        let earlier = self.seats.iter().position(|seat| seat.wish == Some(wish));
        let current = earlier.map(|place| self.seats.remove(place));
        let seat = match current {
            Some(seat) if seat.prefix.is_empty() || seat.is_used || wish.is_fork => seat,
            // Its occupant may have been given another number since.
            Some(child) => match self.take_usual(wish, must) {
                Some(usual) => {
                    self.seats.push(child);
                    usual
                }
                None => child,
            },
            None => (self.take_usual(wish, must))
                .unwrap_or_else(|| Seat::take_as_child(wish, &book, &self.me)),
        };
        for site in self.sites[1..].iter().filter(|_| !seat.is_used) {
            seat.take(&site.book(), &self.me);
        }
        for unused in self.seats.extract_if(.., |seat| !seat.is_used) {
            (self.sites.iter()).for_each(|site| unused.leave(&site.book()));
        }
        self.seats.push(seat);
    }

    fn take_usual(&mut self, wish: Wish, is_last_try: bool) -> Option<Seat> {
        let (seat, book) = (Seat::named(wish, String::new()), self.sites[0].book());
        if wish.is_fork {
            return None;
        } else if seat.take(&book, &self.me) {
            return Some(seat);
        }
        let occupant = holder::read_member(&book, &seat.name)?;
        if let Some(prefix) = seat::prefix_for_ousted(&occupant, &self.me) {
            let usual_place = |site: &mut Site| {
                let side = site.known_side().unwrap_or(Side::Beside);
                destination_at(site, side, "")
            };
            let places = Vec::from_iter(self.sites.iter_mut().map(usual_place));
            seat::oust(&occupant, wish, prefix, &places);
            self.take_over_record_from(&occupant);
            return seat.take(&book, &self.me).then_some(seat);
        }
        // Nobody expects a helper's profile under the program's name.
        let is_above = || {
            occupant.is_launched.and(occupant.measures).is_some() && occupant.launch == launch::id()
                || (occupant.process).is_some_and(|process| self.me.descends_from(process))
        };
        let is_script_step = launch::id().is_some() && !launch::measures();
        if is_last_try && !is_script_step && !is_above() {
            message::say(format_args!(
                "another process of this run writes profile.{}.{}.*; this one writes {}{}.*",
                wish.node,
                wish.context,
                layout::CHILD,
                std::process::id()
            ));
        }
        None
    }

    /// The run is known by its program, and not by a step that came before that.
    fn take_over_record_from(&self, ousted: &Member) {
        let is_ousteds = |site: &&Site| {
            self.is_job && (site.record()).is_some_and(|old| old.executable == ousted.executable)
        };
        for site in self.sites.iter().filter(is_ousteds) {
            site.note(Record {
                started: None,
                ..identity::record()
            });
        }
    }

    fn note_number(&mut self) {
        let is_asked = !self.is_job && self.sites[0].is_founder;
        let news = (is_asked.then(|| numbered::news(Wish::now().seat_name("")))).flatten();
        if let Some(news) = news.filter(|news| Some(news) != self.noted_number.as_ref()) {
            self.sites[0].note(self.noted_number.insert(news).clone());
        }
    }

    /// `holder` is what the caller has just read, if it has.
    fn decide(&mut self, holder: Option<Option<Holder>>, must: bool) {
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

    /// Without `must` it decides nothing and never waits, and files that can be moved later go to
    /// the run's own folder meanwhile.
    pub fn destination(&mut self, folder: &Path, must: bool) -> io::Result<Destination> {
        if must
            || self
                .seats
                .last()
                .is_none_or(|seat| seat.wish != Some(Wish::now()))
        {
            self.update_seat(must);
        }
        if must {
            self.update(true);
        }
        let place = self.place_of(folder)?;
        let site = &mut self.sites[place];
        let side = match (must, self.is_decided) {
            (true, _) => site.await_side(&self.me),
            (false, true) => site.known_side().unwrap_or(Side::Beside),
            (false, false) => Side::Beside,
        };
        let prefix = self.seats.last().map_or("", |seat| &seat.prefix);
        Ok(destination_at(site, side, prefix))
    }

    fn place_of(&mut self, folder: &Path) -> io::Result<usize> {
        let known = self.sites.iter().position(|site| site.folder == folder);
        let place = known.unwrap_or(self.sites.len());
        if known.is_none() {
            self.sites.push(Site::new(folder, self.run()));
        }
        if known.is_none() || !self.sites[place].is_entered {
            self.sites[place].enter()?;
            for seat in &self.seats {
                seat.take(&self.sites[place].book(), &self.me);
            }
        }
        Ok(place)
    }

    /// Looks whether the run still has the top of each folder that it had.
    pub fn review(&mut self) {
        for site in &mut self.sites {
            site.is_entered &= !site.review();
        }
    }

    /// Moves some of the earlier runs' files, and tells whether more are left.
    pub fn evict_some(&mut self) -> bool {
        self.sites.iter_mut().for_each(Site::evict_some);
        self.is_evicting()
    }

    pub fn is_evicting(&self) -> bool {
        self.sites.iter().any(Site::is_evicting)
    }

    pub fn note_ending(&self, ending: Ending) {
        self.note_in_seats(&ended(ending));
    }

    pub fn note_mpi(&self) {
        self.note_in_seats(&Member {
            uses_mpi: Some(true),
            ..Member::default()
        });
    }

    pub fn note_file_of(&mut self, thread: u32) {
        for seat in (self.seats.iter_mut()).filter(|seat| seat.thread_bound <= thread) {
            seat.thread_bound = thread.saturating_mul(2);
            let news = Member {
                thread_bound: Some(seat.thread_bound),
                ..Member::default()
            };
            (self.sites.iter()).for_each(|site| seat.note(&site.book(), &self.me, &news));
        }
    }

    fn note_in_seats(&self, news: &Member) {
        for book in self.sites.iter().map(Site::book) {
            (self.seats.iter()).for_each(|seat| seat.note(&book, &self.me, news));
        }
    }

    pub fn note_rescue(&self, folder: &Path) {
        for site in &self.sites {
            site.note(Record {
                rescued_to: Some(folder.display().to_string()),
                ..Record::default()
            });
        }
    }

    /// The child takes a seat when it has something to write.
    pub fn restart_in_child(&mut self) {
        self.seats.clear();
        self.sites.iter_mut().for_each(Site::restart_in_child);
        self.me.process = None;
    }

    /// Looking is left until it is needed, since most children of a fork only call `exec`.
    pub fn recognize_self(&mut self) {
        if self.me.process.is_none() && self.seats.is_empty() {
            self.me = Me::look();
        }
    }
}

fn ended(ending: Ending) -> Member {
    Member {
        ending: Some(ending),
        ended: Some(host::clock_nanos(libc::CLOCK_REALTIME) / 1000),
        measures: launch::measures().then_some(true),
        sampled_millis: seat::sampled_millis(),
        ..Member::default()
    }
}

fn destination_at(site: &Site, side: Side, prefix: &str) -> Destination {
    Destination {
        folder: site.folder.clone(),
        run: site.run,
        side: Some(side),
        prefix: prefix.into(),
    }
}

/// Those that can be written come first.
fn sites(folders: &[&Path], run: RunId) -> Vec<Site> {
    let mut sites = Vec::from_iter(folders.iter().map(|folder| Site::new(folder, run)));
    sites.sort_by_key(|site| !site.is_entered);
    sites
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
