//! This process's files of the trace, and what is known of them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::trace::record::BYTES;
use tau_format::trace::{Encoder, Ending};

use super::catalog::Catalog;
use super::disk::{Bytes, RecordFile};
use super::place::{Finder, Place};
use super::reserve::Reserve;
use super::timeline::{Correction, Timeline};
use super::totals;
use super::track::{OutOfRoom, Track, Translation};
use crate::measure::clock::{self, Moment};
use crate::measure::threads;
use crate::measure::trace_buffer::pool;
use crate::sys::{message, process};
use crate::{run, settings, verbose, warn};

static HAS_GIVEN_WAY: AtomicBool = AtomicBool::new(false);

/// Whether the trace has ended early, for another reason than the user's limit.
pub fn has_given_way() -> bool {
    HAS_GIVEN_WAY.load(Relaxed)
}

/// Why the trace cannot go on.
pub enum Stop {
    SizeLimit,
    Failure(String),
    /// The program cannot write either, until the trace has given some room back.
    DiskFull(String),
}

fn failure(path: &Path) -> impl FnOnce(io::Error) -> Stop {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    move |error| {
        let cause = format!("cannot write {}: {error}", path.display());
        match error.kind() {
            QuotaExceeded | StorageFull => Stop::DiskFull(cause),
            _ => Stop::Failure(cause),
        }
    }
}

pub struct Archive {
    tracks: BTreeMap<u32, Track>,
    /// The threads that have rings.
    active: BTreeSet<u32>,
    catalog: Catalog,
    timeline: Timeline,
    finder: Finder,
    /// From the first `catch_up` on.
    place: Option<(Place, Reserve)>,
    /// How many more records `TAU_TRACE_MAX_MB` allows.
    room: usize,
    records: Vec<Bytes>,
}

impl Archive {
    pub fn new() -> Self {
        let most_bytes = settings::get().trace.most_bytes;
        HAS_GIVEN_WAY.store(false, Relaxed);
        Self {
            tracks: BTreeMap::new(),
            active: BTreeSet::new(),
            catalog: Catalog::default(),
            timeline: Timeline::starting(clock::origin()),
            finder: Finder::default(),
            place: None,
            room: most_bytes.unwrap_or(usize::MAX) / BYTES,
            records: Vec::new(),
        }
    }

    /// Takes note of new threads, of the time, and of a new run, node or clock.
    pub fn catch_up(&mut self, correction: Correction) -> Result<(), Stop> {
        while let Some(lease) = pool::get().new_lease() {
            self.tracks.entry(lease.thread).or_default().adopt(lease);
            self.active.insert(lease.thread);
        }
        self.timeline.extend_to(Moment::take());
        if self.place.is_none() {
            return self.find_first_place(correction);
        }
        loop {
            let folder = &settings::get().trace.folder;
            let new = Place::now(self.finder, correction).map_err(failure(folder))?;
            match self.place.as_mut().filter(|place| place.0 != new) {
                Some(place) => {
                    let old = std::mem::replace(&mut place.0, new.clone());
                    self.move_files(&old, &new)?;
                    run::review();
                }
                None => return Ok(()),
            }
        }
    }

    /// The user's folder, unless it cannot be written or has no room to spare.
    fn find_first_place(&mut self, correction: Correction) -> Result<(), Stop> {
        let find = |finder: Finder| {
            let place = Place::now(finder, correction)?;
            let folder = &place.destination.folder;
            let reserve = Reserve::in_folder(folder, finder.is_rescued);
            match reserve.allows(folder, 0) {
                true => Ok((place, reserve)),
                false => Err(io::Error::other("the disk is nearly full")),
            }
        };
        let folder = &settings::get().trace.folder;
        let found = find(self.finder).or_else(|error| {
            self.finder.is_rescued = true;
            let rescued = find(self.finder).map_err(|again| {
                let (folder, temporary) = (folder.display(), process::temporary_folder());
                let temporary = temporary.display();
                Stop::Failure(format!(
                    "cannot write to {folder}: {error}; nor to {temporary}: {again}"
                ))
            })?;
            message::say(format_args!(
                "cannot write the trace to {}: {error}; it is in {} instead",
                folder.display(),
                rescued.0.destination.folder.display()
            ));
            Ok(rescued)
        });
        self.place = Some(found?);
        Ok(())
    }

    fn move_files(&mut self, old: &Place, new: &Place) -> Result<(), Stop> {
        let (to, retime) = (&new.destination, |time| {
            new.correction.reapply(old.correction, time)
        });
        if self.catalog.is_saved() {
            (self.catalog.save_all(self.finder, new))
                .map_err(failure(&to.path(&new.definitions())))?;
        }
        for (&thread, track) in &mut self.tracks {
            let Some(file) = &mut track.file else {
                continue;
            };
            track.time = retime(track.time);
            let mut change = || {
                if old.destination.run != to.run {
                    file.set_run(to.run)?;
                }
                file.file.move_to(to, &new.records(thread))?;
                if (old.node, old.correction) != (new.node, new.correction) {
                    file.revise(|record| {
                        (record.node, record.time) = (new.node as u16, retime(record.time));
                    })?;
                }
                Ok(())
            };
            change().map_err(failure(&to.path(&new.records(thread))))?;
        }
        Ok(())
    }

    /// The threads with something to write, the least first: if room runs out, most have had some.
    pub fn waiting(&self, is_wanted: impl Fn(&Track) -> bool) -> Vec<u32> {
        let tracks = (self.active.iter()).map(|thread| (*thread, &self.tracks[thread]));
        let mut waiting: Vec<(usize, u32)> = (tracks.filter(|(_, track)| is_wanted(track)))
            .map(|(thread, track)| (track.pending(), thread))
            .collect();
        waiting.sort_unstable();
        waiting.into_iter().map(|waiting| waiting.1).collect()
    }

    /// Writes what a thread has recorded.
    pub fn write(&mut self, thread: u32) -> Result<(), Stop> {
        let pending = self.tracks.get(&thread).map_or(0, Track::pending);
        if pending * Encoder::LONGEST_STEP > self.room {
            let with_less = self.waiting(|track| (1..pending).contains(&track.pending()));
            (with_less.into_iter()).try_for_each(|other| self.write_rings(other, None))?;
        }
        self.write_rings(thread, None)
    }

    /// With `end`, the file says that it is complete, and that the run ended at those ticks.
    fn write_rings(&mut self, thread: u32, end: Option<u64>) -> Result<(), Stop> {
        let rings = self.tracks.get(&thread).map_or(0, Track::own_rings);
        (0..rings.max(1)).try_for_each(|_| self.write_ring(thread, end))
    }

    fn write_ring(&mut self, thread: u32, end: Option<u64>) -> Result<(), Stop> {
        let (Some(track), Some((place, reserve))) = (self.tracks.get_mut(&thread), &self.place)
        else {
            return Ok(());
        };
        let room = self.room + track.file.as_ref().map_or(0, RecordFile::trailer_length);
        self.records.clear();
        let mut to = Translation {
            encoder: Encoder::new(&mut self.records, place.id(thread)),
            catalog: &mut self.catalog,
            timeline: &mut self.timeline,
            correction: place.correction,
            run: place.destination.run,
            room,
            same_time_until: 0,
        };
        let translated = (track.translate(&mut to)).map_err(|OutOfRoom| Stop::SizeLimit);
        if !track.has_rings() {
            self.active.remove(&thread);
        }
        if track.file.is_none() && to.encoder.count() == 0 {
            return translated;
        }
        let is_finished = track.has_ended() && translated.is_ok();
        let (ending, time) = match end {
            _ if is_finished => (Ending::Complete, track.time),
            Some(end) if translated.is_ok() => (Ending::Complete, track.time.max(to.micros(end))),
            _ => (Ending::Unfinished, track.time),
        };
        let waited = end.and_then(|_| threads::numbered(thread)?.end_of_last_wait());
        let innermost_end = waited.map_or(time, |ticks| to.micros(ticks).clamp(track.time, time));
        let trailer = track.close(&mut to.encoder, ending, [innermost_end, time]);

        track.is_finished = false;
        let (finder, folder) = (self.finder, &place.destination.folder);
        if !reserve.allows(folder, self.records.len() * BYTES) {
            let (megabytes, folder) = (reserve.megabytes(), folder.display());
            let cause =
                format!("the last {megabytes} MB of the disk of {folder} are left to the program");
            return Err(Stop::Failure(cause));
        }
        let (definitions, name) = (place.definitions(), place.records(thread));
        (self.catalog.save_new(finder, place))
            .map_err(failure(&place.destination.path(&definitions)))?;
        let written = match &mut track.file {
            Some(file) => file.append(&self.records, trailer),
            None => RecordFile::create(&|| finder.destination(), &name, &self.records, trailer)
                .map(|file| track.file = Some(file)),
        };
        written.map_err(failure(&place.destination.path(&name)))?;
        track.is_finished = is_finished;
        self.room = room.saturating_sub(self.records.len());
        translated
    }

    /// The files go to their final place.
    pub fn settle(&mut self, correction: Correction) -> Result<(), Stop> {
        self.finder.is_settled = true;
        run::review();
        self.catch_up(correction)
    }

    /// Writes everything, as if the run had ended at these ticks.
    pub fn complete(&mut self, end: u64) -> Result<(), Stop> {
        (self.waiting(|_| true).into_iter())
            .try_for_each(|thread| self.write_rings(thread, Some(end)))
    }

    pub fn has_files(&self) -> bool {
        self.catalog.is_saved()
    }

    /// Gives the definitions the names that have been found or changed since they were written.
    pub fn save_names(&mut self) {
        self.catalog.set_totals(&totals::beyond_records());
        let Some((place, _)) = self.place.as_ref().filter(|_| self.catalog.is_saved()) else {
            return;
        };
        let path = place.destination.path(&place.definitions());
        match self.catalog.save_all(self.finder, place) {
            Ok(()) => verbose!("wrote {}, and a trace for each thread", path.display()),
            Err(error) => warn!(
                "cannot bring the names in {} up to date: {error}",
                path.display()
            ),
        }
    }

    /// Marks the file of every thread that goes on. Timers are left at the last moment known.
    pub fn end_early(&mut self, stop: &Stop) {
        let ending = match stop {
            Stop::SizeLimit => Ending::SizeLimit,
            _ => Ending::Failure,
        };
        HAS_GIVEN_WAY.store(ending == Ending::Failure, Relaxed);
        let latest = self.tracks.values().map(|track| track.time).max();
        for track in self.tracks.values_mut() {
            let is_current = track.pending() == 0;
            if let Some(file) = &mut track.file
                && !(track.is_finished && is_current)
            {
                if matches!(stop, Stop::DiskFull(_)) {
                    file.give_back_room();
                }
                let time = latest.filter(|_| is_current && ending == Ending::SizeLimit);
                // Nothing more can be done for a file that fails here: readers find it cut off.
                _ = file.end_early(ending, time.unwrap_or(0));
            }
        }
    }
}
