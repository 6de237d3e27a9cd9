//! One thread's trace, as the writer sees it: raw entries in, records out.

use std::collections::VecDeque;
use std::ptr;

use tau_format::runs::RunId;
use tau_format::trace::record::FLUSH;
use tau_format::trace::{Encoder, Ending};

use super::catalog::{Catalog, Subject};
use super::disk::RecordFile;
use super::timeline::{Correction, Stretch, Timeline};
use crate::measure::Timer;
use crate::measure::clock::Moment;
use crate::measure::trace_buffer::Entry;
use crate::measure::trace_buffer::pool::{self, Lease};
use crate::measure::trace_buffer::ring::{BUFFER, Ring, Taken};

#[derive(Default)]
pub struct Track {
    /// The thread's own, oldest first. It gets a new one for a probe after its end.
    rings: VecDeque<&'static Ring>,
    guests: Vec<&'static Ring>,
    /// The timers entered and not left, with their numbers.
    open: Vec<(&'static Timer, i32)>,
    /// Of the last record.
    pub time: u64,
    has_ended: bool,
    pub file: Option<RecordFile>,
    /// Whether the file has the thread's end.
    pub is_finished: bool,
}

/// What it takes to turn entries into records.
pub struct Translation<'a> {
    pub encoder: Encoder<'a>,
    pub catalog: &'a mut Catalog,
    pub timeline: &'a mut Timeline,
    pub correction: Correction,
    pub run: RunId,
    /// How many records there may be, with the trailer.
    pub room: usize,
    /// Entries before these ticks get the time of the last record.
    pub same_time_until: u64,
}

impl Translation<'_> {
    pub fn micros(&self, ticks: u64) -> u64 {
        (self.timeline.stretch_at(ticks, self.correction)).micros(ticks)
    }
}

/// The size limit left no room for the next entry.
pub struct OutOfRoom;

impl Track {
    pub fn adopt(&mut self, lease: Lease) {
        match lease.is_guest {
            true => self.guests.push(lease.ring),
            false => self.rings.push_back(lease.ring),
        }
    }

    pub fn has_rings(&self) -> bool {
        !self.rings.is_empty() || !self.guests.is_empty()
    }

    pub fn own_rings(&self) -> usize {
        self.rings.len()
    }

    /// Slots that wait to be written.
    pub fn pending(&self) -> usize {
        (self
            .rings
            .iter()
            .chain(&self.guests)
            .map(|ring| ring.pending()))
        .sum()
    }

    /// Whether it should not wait for the next round of all threads.
    pub fn is_due(&self) -> bool {
        let is_retired = self.rings.front().is_some_and(|ring| ring.is_retired());
        is_retired || self.file.is_none() || self.pending() >= BUFFER / 2
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Empties the oldest of the thread's rings, and its guests', in order of time.
    pub fn translate(&mut self, to: &mut Translation) -> Result<(), OutOfRoom> {
        let mut visits: Vec<_> = self.guests.iter().flat_map(|ring| ring.take()).collect();
        visits.sort_by_key(|visit| visit.0);
        let mut visits = visits.into_iter().peekable();
        let ring = self.rings.front().copied();
        let is_spent = ring.is_some_and(Ring::is_retired);
        let own = ring.map(Ring::take);
        to.timeline.extend_to(Moment::take());

        let stretch = &mut Stretch::default();
        match own {
            Some(own) if visits.len() == 0 => self.add_own(own, stretch, to)?,
            own => {
                let mut own = own.into_iter().flatten().peekable();
                while let Some(entry) = visits
                    .next_if(|visit| own.peek().is_none_or(|entry| visit.0 < entry.0))
                    .or_else(|| own.next())
                {
                    self.add(entry, stretch, to)?;
                }
            }
        }
        if is_spent {
            self.rings
                .pop_front()
                .inspect(|ring| pool::get().give_back(ring));
        }
        Ok(())
    }

    /// Starts and stops have a loop of their own, in which no table is jumped through.
    #[inline(never)]
    fn add_own(
        &mut self,
        mut own: Taken,
        stretch: &mut Stretch,
        to: &mut Translation,
    ) -> Result<(), OutOfRoom> {
        loop {
            while let Some(call) = own.next_call() {
                self.add(call, stretch, to)?;
            }
            let Some(other) = own.next() else {
                return Ok(());
            };
            self.add(other, stretch, to)?;
        }
    }

    #[inline(always)]
    fn add(
        &mut self,
        (ticks, entry): (u64, Entry),
        stretch: &mut Stretch,
        to: &mut Translation,
    ) -> Result<(), OutOfRoom> {
        const MARGIN: usize = Encoder::BEGINNING + Encoder::LONGEST_STEP + Encoder::END;
        if to.encoder.count() + self.open.len() + MARGIN > to.room {
            return Err(OutOfRoom);
        }
        if ticks >= to.same_time_until {
            if !stretch.holds(ticks) {
                *stretch = to.timeline.stretch_at(ticks, to.correction);
            }
            self.time = self.time.max(stretch.micros(ticks));
            to.same_time_until = stretch.end_of_microsecond(ticks);
            if self.file.is_none() && to.encoder.count() == 0 {
                to.encoder.begin(to.run, self.time);
            }
        }
        let time = self.time;
        match entry {
            Entry::Enter(timer) => {
                let id = to.catalog.id(Subject::Timer(timer));
                self.open.push((timer, id));
                self.has_ended = false;
                to.encoder.enter(id, time);
            }
            Entry::Exit(timer) if self.open.last().is_some_and(|open| open.0.is(timer)) => {
                self.open
                    .pop()
                    .inspect(|open| to.encoder.exit(open.1, time));
            }
            // Entries were lost.
            Entry::Exit(timer) => {
                let depth = self.open.iter().rposition(|open| ptr::eq(open.0, timer));
                while self.open.len() > depth.unwrap_or(usize::MAX)
                    && let Some((_, id)) = self.open.pop()
                {
                    to.encoder.exit(id, time);
                }
            }
            Entry::Value(event, bits) => {
                let id = to.catalog.id(Subject::Event(event));
                to.encoder.value(id, f64::from_bits(bits), time);
            }
            Entry::Send(message) => to.encoder.send(message, time),
            Entry::Receive(message) => to.encoder.receive(message, time),
            Entry::Collective(collective) => to.encoder.collective(collective, time),
            Entry::Volume(volume) => to.encoder.volume(volume, time),
            Entry::Request(request) => to.encoder.request(request, time),
            Entry::Site(site) => {
                if let Some(&(timer, _)) = self.open.last() {
                    let id = to.catalog.id(Subject::Site(timer, site));
                    to.encoder.site(id, time);
                }
            }
            Entry::Wait(length) => {
                self.time = time.max(to.micros(ticks + length));
                to.encoder.enter(FLUSH, time);
                to.encoder.exit(FLUSH, self.time);
            }
            Entry::Throttled(timer) => to.catalog.mark_throttled(timer),
            Entry::ThreadEnd => self.has_ended = true,
        }
        Ok(())
    }

    /// Adds the trailer, and returns its length. The root timer is left only here. The innermost
    /// timer is left at the first of the times, and all others at the second.
    pub fn close(&self, encoder: &mut Encoder, ending: Ending, times: [u64; 2]) -> usize {
        for (place, &(_, id)) in self.open.iter().rev().enumerate() {
            encoder.exit(id, times[place.min(1)]);
        }
        encoder.end(ending, times[1]);
        self.open.len() + Encoder::END
    }
}
