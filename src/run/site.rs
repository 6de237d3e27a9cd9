//! One run in one folder: its book there, and whether it writes at the top or beside.
//!
//! Any of the run's processes may make the decision. The one that makes the gate does, and writes
//! it into the record. The others read it when they first need it, so at the start a rank makes one
//! file, whatever the job's size.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tau_format::runs::{Record, RunId, Side, layout};

use super::eviction::Eviction;
use super::holder::{self, Holder};
use super::identity::{self, Me};
use crate::sys::files::{self, Target};
use crate::sys::message::{self, Reach};
use crate::sys::{host, launcher, rescue};

/// Files that are moved at a time. More are left for the background thread.
const BATCH: usize = 64;

pub struct Site {
    pub folder: PathBuf,
    pub run: RunId,
    /// Whether the run's book is there.
    pub is_entered: bool,
    pub is_founder: bool,
    pub side: Option<Side>,
    eviction: Option<Eviction>,
}

/// What came of an attempt on the top.
#[derive(PartialEq)]
pub enum Attempt {
    /// By this process or by another, perhaps not to its end.
    Made,
    /// Another run has it, and the caller wanted no decision then.
    Contested,
}

impl Site {
    /// Never fails: a folder that cannot be written now is tried again when there is a file for it.
    pub fn new(folder: &Path, run: RunId) -> Self {
        let mut site = Self {
            folder: folder.into(),
            run,
            is_entered: false,
            is_founder: false,
            side: None,
            eviction: None,
        };
        _ = site.enter();
        site
    }

    pub fn enter(&mut self) -> io::Result<()> {
        (self.side, self.eviction) = (None, None);
        self.is_founder = files::make_folders(&self.book(), &self.folder)?;
        self.is_entered = true;
        if self.is_founder {
            _ = self.write_record();
        }
        Ok(())
    }

    fn write_record(&self) -> io::Result<()> {
        let path = self.book().join(layout::RECORD);
        files::write(&path, Target::New, 0, identity::record().lines().as_bytes())
    }

    pub fn book(&self) -> PathBuf {
        layout::book(&self.folder, self.run)
    }

    pub fn record(&self) -> Option<Record> {
        holder::read_record(&self.book())
    }

    /// Tells whether the news is on record.
    pub fn note(&self, news: Record) -> bool {
        files::append(&self.book().join(layout::RECORD), &news.lines()).is_ok()
    }

    /// The decision, if this process has made it or can read it.
    pub fn known_side(&mut self) -> Option<Side> {
        if self.side.is_none() && self.eviction.is_none() {
            self.side = self.record().and_then(|record| record.side);
        }
        self.side
    }

    /// Tries for the top. If it is in use, the run goes beside, unless it `may_wait`.
    pub fn claim(&mut self, holder: Option<&Holder>, may_wait: bool) -> Attempt {
        let other = holder.filter(|holder| holder.is_living && holder.run != self.run);
        if other.is_some() && may_wait {
            return Attempt::Contested;
        }
        match self.open_gate(holder) {
            Ok(true) => {}
            Ok(false) => return Attempt::Made,
            Err(error) => return self.go_beside(&format_args!("cannot be claimed: {error}")),
        }
        if let Some(other) = other {
            let command = other.record.command.as_deref().unwrap_or("?");
            return self.go_beside(&format_args!("is in use by run {} ({command})", other.run));
        }
        let previous = holder.map(|holder| holder.run);
        match holder::succeed(&self.folder, previous, self.run) {
            Ok(true) => self.begin_eviction(previous),
            Ok(false) if may_wait => {
                _ = holder::close_gate(&self.folder, self.run);
                Attempt::Contested
            }
            Ok(false) => self.go_beside(&"is in use by another run"),
            Err(error) => self.go_beside(&format_args!("cannot be claimed: {error}")),
        }
    }

    /// For a run that found the folder in use when it started.
    pub fn yield_to(&mut self, other: &Holder) {
        let command = other.record.command.as_deref().unwrap_or("?");
        if self.open_gate(None).unwrap_or(true) {
            self.go_beside(&format_args!("was in use by run {} ({command})", other.run));
        }
    }

    /// Whether this process is the one to decide.
    fn open_gate(&mut self, holder: Option<&Holder>) -> io::Result<bool> {
        let gate = holder::gate(&self.folder, self.run);
        // Removing a folder and making one can take a millisecond. A rename closes the old gate as
        // well, except to another NFS client that still knows it by its handle.
        let inherits = |old: &Holder| {
            old.has_left
                && self.is_founder
                && files::rename_new(&holder::gate(&self.folder, old.run), &gate).is_ok()
        };
        let is_decider = holder.is_some_and(inherits)
            || match files::make_folder(&gate, &self.folder) {
                // Many programs begin by removing the folder for their output.
                Err(error) if files::is_gone(&error) => {
                    self.enter()?;
                    files::make_folder(&gate, &self.folder)?
                }
                made => made?,
            };
        if !is_decider {
            return Ok(false);
        } else if !self.is_founder {
            // The founder may have been killed before it wrote one.
            _ = self.write_record();
        }
        // The gate was missing because it had been closed.
        if self.record().is_some_and(|record| record.side.is_some()) {
            self.side = Some(Side::Beside);
            return holder::close_gate(&self.folder, self.run).map(|()| false);
        }
        Ok(true)
    }

    fn begin_eviction(&mut self, previous: Option<RunId>) -> Attempt {
        let eviction = Eviction::new(&self.folder, previous, self.run);
        match self.eviction.insert(eviction).count_quickly() {
            Ok(Some(..=BATCH)) | Err(_) => self.evict_some(),
            Ok(_) => {}
        }
        Attempt::Made
    }

    pub fn is_evicting(&self) -> bool {
        self.eviction.is_some()
    }

    pub fn evict_some(&mut self) {
        match (self.eviction.as_mut()).map(|eviction| eviction.advance(BATCH)) {
            None => {}
            Some(Ok(0)) => self.take_top(),
            Some(Ok(left)) => {
                self.note(Record {
                    files_to_move: Some(left),
                    ..Record::default()
                });
            }
            Some(Err(error)) => {
                self.go_beside(&format_args!(
                    "has files that cannot be moved aside: {error}"
                ));
            }
        }
    }

    fn take_top(&mut self) {
        // The other ranks would wait for the word in vain.
        if !self.decide(Side::Top) && launcher::has_partners() {
            self.go_beside(&"cannot take the run's record");
        }
    }

    /// The work is the parent's.
    pub fn restart_in_child(&mut self) {
        std::mem::forget(self.eviction.take());
        self.is_founder = false;
    }

    fn decide(&mut self, side: Side) -> bool {
        (self.side, self.eviction) = (Some(side), None);
        self.note(Record {
            side: Some(side),
            ..Record::default()
        })
    }

    /// The record comes first: a missing gate and no decision would be a call for one.
    fn go_beside(&mut self, state: &dyn Display) -> Attempt {
        self.decide(Side::Beside);
        _ = holder::close_gate(&self.folder, self.run);
        self.say_where(Reach::Process, state);
        Attempt::Made
    }

    fn say_where(&self, reach: Reach, state: &dyn Display) {
        let (folder, kept) = (self.folder.display(), layout::kept(&self.folder, self.run));
        let kept = kept.display();
        message::say_for(
            reach,
            format_args!("this run writes to {kept}, since {folder} {state}"),
        );
    }

    /// Waits while another process of the run is seen to be moving files.
    pub fn await_side(&mut self, me: &Me) -> Side {
        let patience = Duration::from_secs(if rescue::role().is_some() { 1 } else { 10 });
        let (mut progress, mut since) = (None, Instant::now());
        let mut pause = Duration::from_micros(100);
        loop {
            while self.is_evicting() {
                self.evict_some();
            }
            if let Some(side) = self.side {
                return side;
            }
            let record = self.record().unwrap_or_default();
            if record.files_to_move != progress {
                (progress, since) = (record.files_to_move, Instant::now());
            }
            if record.side.is_some() {
                self.side = record.side;
            } else if since.elapsed() > patience {
                self.go_beside(&"was not cleared of earlier runs' files in time");
            } else if !holder::gate(&self.folder, self.run).exists() {
                self.claim(Holder::of(&self.folder, me).as_ref(), false);
            } else {
                host::sleep(pause);
                pause = (pause * 2).min(Duration::from_millis(500));
            }
        }
    }

    /// After a write has found its folder gone. Tells whether the run has to enter anew, as when
    /// the user has removed the whole folder.
    pub fn review(&mut self) -> bool {
        let is_missing = |path: PathBuf| {
            // Opening makes NFS ask its server.
            files::list_some(&path, 0).is_err_and(|error| {
                files::is_gone(&error) || error.kind() == ErrorKind::NotADirectory
            })
        };
        if self.side != Some(Side::Top) || !is_missing(holder::gate(&self.folder, self.run)) {
            return false;
        }
        if is_missing(self.book()) {
            return true;
        }
        // Another rank may have made the book again.
        self.side = self.record().and_then(|record| record.side);
        if self.side == Some(Side::Top) && is_missing(holder::gate(&self.folder, self.run)) {
            self.side = Some(Side::Beside);
            self.say_where(Reach::Job, &"has been taken over by a later run");
        }
        false
    }
}
