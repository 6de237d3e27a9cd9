//! This process's files of the trace, and what is known of them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use tau_format::trace::record::BYTES;
use tau_format::trace::{Encoder, Ending};

use super::catalog::Catalog;
use super::disk::{Bytes, RecordFile};
use super::place::Place;
use super::timeline::{Correction, Timeline};
use super::track::{OutOfRoom, Track, Translation};
use crate::measure::clock::{self, Moment};
use crate::measure::threads;
use crate::measure::trace_buffer::pool;
use crate::{settings, verbose, warn};

/// Why the trace cannot go on.
pub enum Stop {
    SizeLimit,
    Failure(String),
}

fn failure(path: PathBuf) -> impl FnOnce(io::Error) -> Stop {
    move |error| Stop::Failure(format!("cannot write {}: {error}", path.display()))
}

pub struct Archive {
    tracks: BTreeMap<u32, Track>,
    /// The threads that have rings.
    active: BTreeSet<u32>,
    catalog: Catalog,
    timeline: Timeline,
    place: Place,
    is_settled: bool,
    /// How many more records `TAU_TRACE_MAX_MB` allows.
    room: usize,
    records: Vec<Bytes>,
}

impl Archive {
    pub fn new() -> Self {
        let most_bytes = settings::get().trace.most_bytes;
        Self {
            tracks: BTreeMap::new(),
            active: BTreeSet::new(),
            catalog: Catalog::default(),
            timeline: Timeline::starting(clock::origin()),
            place: Place::now(false, Correction::default()),
            is_settled: false,
            room: most_bytes.unwrap_or(usize::MAX) / BYTES,
            records: Vec::new(),
        }
    }

    /// Takes note of new threads, of the time, and of a new node or clock.
    pub fn catch_up(&mut self, correction: Correction) -> Result<(), Stop> {
        while let Some(lease) = pool::get().new_lease() {
            self.tracks.entry(lease.thread).or_default().adopt(lease);
            self.active.insert(lease.thread);
        }
        self.timeline.extend_to(Moment::take());
        let place = Place::now(self.is_settled, correction);
        match place == self.place {
            true => Ok(()),
            false => self.move_to(place),
        }
    }

    fn move_to(&mut self, new: Place) -> Result<(), Stop> {
        let old = std::mem::replace(&mut self.place, new.clone());
        let retime = |time| new.correction.reapply(old.correction, time);
        (self.catalog.move_to(&new.definitions())).map_err(failure(new.definitions()))?;
        for (&thread, track) in &mut self.tracks {
            let Some(file) = &mut track.file else {
                continue;
            };
            track.time = retime(track.time);
            let mut moved = file.move_to(new.records(thread));
            if moved.is_ok() && (old.node, old.correction) != (new.node, new.correction) {
                moved = file.revise(|record| {
                    (record.node, record.time) = (new.node as u16, retime(record.time));
                });
            }
            moved.map_err(failure(new.records(thread)))?;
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
        let Some(track) = self.tracks.get_mut(&thread) else {
            return Ok(());
        };
        let room = self.room + track.file.as_ref().map_or(0, RecordFile::trailer_length);
        self.records.clear();
        let mut to = Translation {
            encoder: Encoder::new(&mut self.records, self.place.id(thread)),
            catalog: &mut self.catalog,
            timeline: &mut self.timeline,
            correction: self.place.correction,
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
        let trailer = track.close(&mut to.encoder, ending, time);

        let definitions = self.place.definitions();
        (self.catalog.save_new(&definitions)).map_err(failure(definitions))?;
        let path = self.place.records(thread);
        track.is_finished = false;
        let written = match &mut track.file {
            Some(file) => file.append(&self.records, trailer),
            None => RecordFile::create(path.clone(), &self.records, trailer)
                .map(|file| track.file = Some(file)),
        };
        written.map_err(failure(path))?;
        track.is_finished = is_finished;
        self.room = room.saturating_sub(self.records.len());
        translated
    }

    /// The files take their usual names, whether or not the process was given a node.
    pub fn settle(&mut self, correction: Correction) -> Result<(), Stop> {
        self.is_settled = true;
        self.catch_up(correction)
    }

    /// Writes everything, as if the run had ended at these ticks.
    pub fn complete(&mut self, end: u64) -> Result<(), Stop> {
        (self.waiting(|_| true).into_iter())
            .try_for_each(|thread| self.write_rings(thread, Some(end)))
    }

    /// Gives the definitions the names that have been found or changed since they were written.
    pub fn save_names(&mut self) {
        if !self.catalog.is_saved() {
            return;
        }
        let path = self.place.definitions();
        match self.catalog.save_all(&path) {
            Ok(()) => verbose!("wrote {}, and a trace for each thread", path.display()),
            Err(error) => warn!(
                "cannot bring the names in {} up to date: {error}",
                path.display()
            ),
        }
        self.place.report_stale_files(threads::count());
    }

    /// Marks the file of every thread that goes on. Timers are left at the last moment known.
    pub fn end_early(&mut self, ending: Ending) {
        let latest = self.tracks.values().map(|track| track.time).max();
        for track in self.tracks.values_mut() {
            let is_current = track.pending() == 0;
            if let Some(file) = &mut track.file
                && !(track.is_finished && is_current)
            {
                let time = latest.filter(|_| is_current && ending == Ending::SizeLimit);
                // Nothing more can be done for a file that fails here: readers find it cut off.
                _ = file.end_early(ending, time.unwrap_or(0));
            }
        }
    }
}
