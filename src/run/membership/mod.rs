//! Which run this process is of, and its place in it.

mod deciding;
mod seating;

use std::io;
use std::path::Path;

use tau_format::runs::{Ending, Member, Record, RunId, Side, layout};

use super::destination::Destination;
use super::holder::Holder;
use super::identity::Me;
use super::launch;
use super::seat::{self, Seat, Wish};
use super::site::Site;
use crate::sys::{files, host, launcher};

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
        let run = Self::first_run(folders[0], &me, holder.as_ref().and_then(Option::as_ref));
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
