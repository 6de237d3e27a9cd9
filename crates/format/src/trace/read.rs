//! Reads one thread's records in order, with entries and exits that always pair up.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Source;
use super::definitions::{Definitions, Kind};
use super::merged::Part;
use super::record::{self, BYTES, Collective, Ending, Message, Record, Request, Volume};
use crate::ReadError;
use crate::read::limits::{self, MOST_FRAMES};

/// Read at a time. The file is closed in between, so that any number can be merged.
const RECORDS_BUFFERED: usize = 1024;

/// Timers, events and sites are given by their place in `Definitions::all`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum What {
    Enter(usize),
    Exit(usize),
    Value(usize, f64),
    /// TAU records each pair of metadata as an event named `name | value`, with the value 1.
    Metadata(usize),
    Send(Message),
    Receive(Message),
    /// The running call is this operation, or starts it.
    Collective(Collective),
    /// Of the collective operation that comes next, unless that has no data.
    Volume(Volume),
    Request(Request),
    /// The running call comes from this place, which is named as its row in a profile.
    Site(usize),
    /// The thread waited for the disk for this many microseconds.
    Wait(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// Microseconds since 1970. It never falls.
    pub time: u64,
    pub what: What,
}

/// What was wrong with a file, known once it has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flaws {
    /// `None` if the file was cut off.
    pub ending: Option<Ending>,
    /// Records left out: those with a number that nothing defines, and exits without an entry.
    pub unusable: u64,
}

pub struct Reader {
    path: PathBuf,
    part: Option<Part>,
    definitions: Arc<Definitions>,
    buffered: VecDeque<Record>,
    offset: u64,
    is_swapped: bool,
    /// TAU writes each value of an event between two zeros, and no `EXTRA` record.
    is_ours: bool,
    time: u64,
    open: Vec<usize>,
    /// How often each timer is among those, so that a stray exit costs no search.
    times_open: Vec<u32>,
    /// Exits are due until this many timers are open.
    close_down_to: usize,
    extras: SmallVec<[i64; 2]>,
    is_waiting: bool,
    flaws: Flaws,
}

impl Reader {
    pub fn new(source: &Source, definitions: Arc<Definitions>) -> Self {
        Self {
            path: source.records.clone(),
            part: source.part.clone(),
            is_ours: source.part.is_some() && definitions.are_ours(),
            definitions,
            buffered: VecDeque::new(),
            offset: 0,
            is_swapped: false,
            time: 0,
            open: Vec::new(),
            times_open: Vec::new(),
            close_down_to: usize::MAX,
            extras: SmallVec::new(),
            is_waiting: false,
            flaws: Flaws::default(),
        }
    }

    /// The time of a file's first record, if it has one.
    pub fn beginning(source: &Source) -> Result<Option<u64>, ReadError> {
        if let Some(part) = &source.part {
            return Ok(Some(part.first_time()));
        }
        let first = Self::new(source, Arc::default()).peek()?;
        Ok(first.map(|record| record.time))
    }

    /// Of the last whole record of a thread's own file.
    pub(super) fn last_time(source: &Source) -> Option<u64> {
        let mut reader = Self::new(source, Arc::default());
        reader.skip_to_last(source, 1).ok()?;
        Some(reader.peek().ok()??.time)
    }

    /// When and why a thread's records end, as `flaws` would tell after all the others.
    pub fn end(
        source: &Source,
        definitions: Arc<Definitions>,
    ) -> Result<(u64, Option<Ending>), ReadError> {
        /// More than any trailer has.
        const LAST: u64 = 16;
        let mut reader = Self::new(source, definitions);
        reader.skip_to_last(source, LAST)?;
        while reader.next_step()?.is_some() {}
        Ok((reader.time, reader.flaws.ending))
    }

    fn skip_to_last(&mut self, source: &Source, records: u64) -> Result<(), ReadError> {
        // The first record tells the byte order.
        self.peek()?;
        self.buffered.clear();
        self.offset = source.record_count().saturating_sub(records) * BYTES as u64;
        Ok(())
    }

    pub fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    pub fn flaws(&self) -> Flaws {
        self.flaws
    }

    /// Timers still open at the end of the file are closed at its last time.
    #[inline]
    pub fn next_step(&mut self) -> Result<Option<Step>, ReadError> {
        match self.plain_step() {
            Some(step) => Ok(Some(step)),
            None => self.any_step(),
        }
    }

    /// Nearly every record: an entry of a timer that has run before, or the innermost one's exit.
    #[inline]
    fn plain_step(&mut self) -> Option<Step> {
        let record = self.buffered.front()?;
        if self.part.is_some() || self.close_down_to != usize::MAX || !self.extras.is_empty() {
            return None;
        }
        let place = self.definitions.place_of_timer(record.id)?;
        let times_open = self.times_open.get_mut(place)?;
        let what = match record.parameter {
            record::ENTRY if self.open.len() < MOST_FRAMES => {
                *times_open += 1;
                self.open.push(place);
                What::Enter(place)
            }
            record::EXIT if self.open.last() == Some(&place) => {
                *times_open -= 1;
                self.open.pop();
                What::Exit(place)
            }
            _ => return None,
        };
        (self.time, self.flaws.ending) = (self.time.max(record.time), None);
        self.buffered.pop_front();
        Some(self.now(what))
    }

    /// For a reader that wants nothing else. `None` also once the records are later than `end`.
    pub fn next_collective(&mut self, end: u64) -> Result<Option<Collective>, ReadError> {
        let mut extra = None;
        while let Some(record) = self.next_record()?.filter(|record| record.time <= end) {
            extra = match (self.built_in(record), extra) {
                (Some(record::EXTRA), _) => Some(record.parameter),
                (Some(record::COLLECTIVE), Some(extra)) => {
                    return Ok(Some(Collective::unpack([extra, record.parameter])));
                }
                _ => None,
            };
        }
        Ok(None)
    }

    fn any_step(&mut self) -> Result<Option<Step>, ReadError> {
        loop {
            if self.open.len() > self.close_down_to {
                let place = self
                    .open
                    .pop()
                    .inspect(|&place| self.times_open[place] -= 1);
                return Ok(place.map(|place| self.now(What::Exit(place))));
            }
            self.close_down_to = usize::MAX;
            match self.next_record()? {
                Some(record) => {
                    if let Some(step) = self.interpret(record)? {
                        return Ok(Some(step));
                    }
                }
                None if self.open.is_empty() => return Ok(None),
                None => self.close_down_to = 0,
            }
        }
    }

    #[inline]
    fn now(&self, what: What) -> Step {
        Step {
            time: self.time,
            what,
        }
    }

    #[inline]
    fn next_record(&mut self) -> Result<Option<Record>, ReadError> {
        if self.buffered.is_empty() {
            self.refill()?;
        }
        Ok(self.buffered.pop_front())
    }

    fn peek(&mut self) -> Result<Option<Record>, ReadError> {
        if self.buffered.is_empty() {
            self.refill()?;
        }
        Ok(self.buffered.front().copied())
    }

    fn refill(&mut self) -> Result<(), ReadError> {
        if let Some(part) = &self.part {
            let bytes = (part.read(self.offset, RECORDS_BUFFERED * BYTES))
                .map_err(|error| ReadError::new(&self.path, None, error))?;
            (self.buffered).extend(bytes.as_chunks().0.iter().map(Record::from_bytes));
            self.offset += bytes.len() as u64;
            return Ok(());
        }
        let mut bytes = Vec::with_capacity(RECORDS_BUFFERED * BYTES);
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.offset))?;
            (file.take((RECORDS_BUFFERED * BYTES) as u64)).read_to_end(&mut bytes)
        });
        read.map_err(|error| ReadError::new(&self.path, None, error))?;
        let whole = bytes.as_chunks().0;
        if let (0, Some(first)) = (self.offset, whole.first().map(Record::from_bytes)) {
            let is_init = |r: Record| (r.id, r.parameter) == (record::INIT, record::INIT_PARAMETER);
            self.is_swapped = !is_init(first);
            if self.is_swapped && !is_init(first.swap_bytes()) {
                let cause = "this is not one thread's TAU trace: it does not start with EV_INIT";
                return Err(ReadError::new(&self.path, None, cause));
            }
        }
        let in_order = |r: Record| if self.is_swapped { r.swap_bytes() } else { r };
        (self.buffered).extend(whole.iter().map(Record::from_bytes).map(in_order));
        self.offset += size_of_val(whole) as u64;
        Ok(())
    }

    /// The usual number of a record of the tracer's own. `tau_merge` numbers those anew too.
    #[inline]
    fn built_in(&self, record: Record) -> Option<i32> {
        match self.part {
            Some(_) => self.definitions.built_in(record.id),
            None => Some(record.id),
        }
    }

    fn interpret(&mut self, record: Record) -> Result<Option<Step>, ReadError> {
        let built_in = self.built_in(record).unwrap_or_default();
        if built_in == record::EXTRA {
            self.is_ours = true;
            if self.extras.len() == self.extras.inline_size() {
                self.extras.remove(0);
            }
            self.extras.push(record.parameter);
            return Ok(None);
        }
        let extras = std::mem::take(&mut self.extras);
        let message = || match (Message::unpack(record.parameter), &extras[..]) {
            (message, &[first, second]) => message.with_extras([first, second]),
            (message, _) => message,
        };
        let what = match built_in {
            record::INIT | record::INIT_MERGED | record::WALL_CLOCK => return Ok(None),
            record::CLOSE => {
                let said = extras.last().copied().map(Ending::from_extra);
                self.flaws.ending = Some(said.unwrap_or(Ending::Complete));
                self.time = self.time.max(record.time);
                return Ok(None);
            }
            record::FLUSH => return Ok(self.wait(record)),
            record::SEND => Some(What::Send(message())),
            record::RECEIVE => Some(What::Receive(message())),
            record::COLLECTIVE if self.is_ours => (extras.last())
                .map(|&extra| What::Collective(Collective::unpack([extra, record.parameter]))),
            record::VOLUME if self.is_ours => (extras.last())
                .map(|&extra| What::Volume(Volume::unpack([extra, record.parameter]))),
            record::REQUEST if self.is_ours => {
                Some(What::Request(Request::unpack(record.parameter)))
            }
            _ => match self.definitions.place(record.id) {
                Some(place) => self.defined(place, record, extras.last().copied())?,
                None => {
                    self.flaws.unusable += 1;
                    return Ok(None);
                }
            },
        };
        self.flaws.ending = None;
        self.time = self.time.max(record.time);
        Ok(what.map(|what| self.now(what)))
    }

    /// It counts from the last record, which in a sound file is its entry.
    fn wait(&mut self, record: Record) -> Option<Step> {
        let (time, is_entry) = (self.time, record.parameter == record::ENTRY);
        self.time = time.max(record.time);
        let has_ended = std::mem::replace(&mut self.is_waiting, is_entry) && !is_entry;
        let what = What::Wait(self.time - time);
        has_ended.then_some(Step { time, what })
    }

    fn defined(
        &mut self,
        place: usize,
        record: Record,
        extra: Option<i64>,
    ) -> Result<Option<What>, ReadError> {
        Ok(match (self.definitions.all[place].kind, record.parameter) {
            (Kind::Timer, record::ENTRY) => {
                self.open.push(place);
                if place >= self.times_open.len() {
                    self.times_open.resize(place + 1, 0);
                }
                self.times_open[place] += 1;
                limits::check_count(self.open.len(), MOST_FRAMES, "timers open at once")
                    .map_err(|cause| ReadError::new(&self.path, None, cause))?;
                Some(What::Enter(place))
            }
            (Kind::Timer, _) => {
                let is_open = self.times_open.get(place).is_some_and(|&times| times > 0);
                let depth = || self.open.iter().rposition(|&open| open == place);
                match is_open.then(depth).flatten() {
                    Some(depth) => self.close_down_to = depth,
                    None => self.flaws.unusable += 1,
                }
                None
            }
            (Kind::Event, 0) if !self.is_ours => {
                (self.value_after_zero(record.id)?).map(|value| match value {
                    1 if self.definitions.all[place].as_pair().is_some() => What::Metadata(place),
                    _ => What::Value(place, value as f64),
                })
            }
            (Kind::Event, whole) => {
                let exact = extra.map(|bits| f64::from_bits(bits as u64));
                let exact = exact.filter(|value| value.is_finite());
                Some(What::Value(place, exact.unwrap_or(whole as f64)))
            }
            (Kind::Site, _) => Some(What::Site(place)),
            (Kind::Other, _) => None,
        })
    }

    /// A zero that stands alone is a counter's value. `None` if the file ends after it.
    fn value_after_zero(&mut self, id: i32) -> Result<Option<i64>, ReadError> {
        let Some(value) = self.next_of(id)? else {
            return Ok(self.peek()?.map(|_| 0));
        };
        self.next_of(id)?;
        Ok(Some(value))
    }

    /// Takes the next record if it is this event's. TAU may flush its buffer before any record.
    fn next_of(&mut self, id: i32) -> Result<Option<i64>, ReadError> {
        while self
            .peek()?
            .is_some_and(|next| self.built_in(next) == Some(record::FLUSH))
        {
            self.buffered.pop_front();
        }
        let next = self.peek()?.filter(|next| next.id == id);
        Ok(next.and_then(|_| Some(self.buffered.pop_front()?.parameter)))
    }
}
