//! A thread's file, which is a whole trace after every write.
//!
//! It ends with a trailer that leaves the running timers and closes the trace. The next write goes
//! over it. So a process that is killed leaves a valid file, and a full disk has room for the end.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;

use tau_format::runs::RunId;
use tau_format::trace::record::{BYTES, RUN_PLACE, Record};
use tau_format::trace::{Encoder, Ending};

use crate::output::saved_file::SavedFile;
use crate::output::saving;
use crate::run::Destination;

pub type Bytes = [u8; BYTES];

fn offset(records: usize) -> u64 {
    (records * BYTES) as u64
}

/// Each is a tenth longer than the one before.
const MARKS_KEPT: usize = 4;

pub struct RecordFile {
    pub file: SavedFile,
    /// How many records come before the trailer.
    body: usize,
    trailer: Vec<Bytes>,
    /// Earlier bodies with their trailers, to which the file can be cut back.
    marks: VecDeque<(usize, Vec<Bytes>)>,
}

impl RecordFile {
    /// The last `trailer` records are the trailer.
    pub fn create(
        destination: &dyn Fn() -> io::Result<Destination>,
        name: &Path,
        records: &[Bytes],
        trailer: usize,
    ) -> io::Result<Self> {
        let mut new = Self {
            file: saving::save_in(destination, name, &mut |out| {
                out.write_all(records.as_flattened())
            })?,
            body: 0,
            trailer: Vec::new(),
            marks: VecDeque::new(),
        };
        new.note_written(records, trailer);
        Ok(new)
    }

    /// After a failure the file is whole again only once `end_early` has been called.
    pub fn append(&mut self, records: &[Bytes], trailer: usize) -> io::Result<()> {
        self.file.write(offset(self.body), records.as_flattened())?;
        self.note_written(records, trailer);
        Ok(())
    }

    fn note_written(&mut self, records: &[Bytes], trailer: usize) {
        let (body, trailer) = records.split_at(records.len() - trailer);
        self.body += body.len();
        self.trailer = trailer.into();
        if (self.marks.back()).is_none_or(|mark| self.body >= mark.0 + mark.0 / 10) {
            self.marks
                .drain(..self.marks.len().saturating_sub(MARKS_KEPT - 1));
            self.marks.push_back((self.body, self.trailer.clone()));
        }
    }

    /// Gives up about the last fifth of the records, as of the next `end_early`.
    pub fn give_back_room(&mut self) {
        let shorter = self
            .marks
            .drain(..)
            .rfind(|mark| mark.0 <= self.body / 6 * 5);
        if let Some(mark) = shorter {
            (self.body, self.trailer) = mark;
        }
    }

    pub fn trailer_length(&self) -> usize {
        self.trailer.len()
    }

    /// Writes the last trailer again, with a reason and a time no earlier than `time`.
    pub fn end_early(&mut self, ending: Ending, time: u64) -> io::Result<()> {
        let reason = self.trailer.len() - Encoder::END;
        change(&mut self.trailer, |record| {
            record.time = record.time.max(time)
        });
        change(&mut self.trailer[reason..=reason], |record| {
            record.parameter = ending as i64;
        });
        self.file.shorten(offset(self.body + self.trailer.len()))?;
        (self.file).write(offset(self.body), self.trailer.as_flattened())
    }

    pub fn set_run(&self, run: RunId) -> io::Result<()> {
        let mut bytes = self.file.read(offset(RUN_PLACE), BYTES)?;
        change(bytes.as_chunks_mut().0, |record| {
            record.parameter = run.as_parameter()
        });
        self.file.write(offset(RUN_PLACE), &bytes)
    }

    /// Changes every record, in place.
    pub fn revise(&mut self, revise: impl Fn(&mut Record)) -> io::Result<()> {
        const AT_A_TIME: usize = 1 << 14;
        for first in (0..self.body + self.trailer.len()).step_by(AT_A_TIME) {
            let mut bytes = self.file.read(offset(first), AT_A_TIME * BYTES)?;
            change(bytes.as_chunks_mut().0, &revise);
            self.file.write(offset(first), &bytes)?;
        }
        change(&mut self.trailer, &revise);
        (self.marks.iter_mut()).for_each(|mark| change(&mut mark.1, &revise));
        Ok(())
    }
}

fn change(records: &mut [Bytes], change: impl Fn(&mut Record)) {
    for bytes in records {
        let mut record = Record::from_bytes(bytes);
        change(&mut record);
        *bytes = record.to_bytes();
    }
}
