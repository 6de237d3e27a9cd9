//! A thread's file, which is a whole trace after every write.
//!
//! It ends with a trailer that leaves the running timers and closes the trace. The next write goes
//! over it. So a process that is killed leaves a valid file, and a full disk has room for the end.

use std::path::PathBuf;
use std::{fs, io};

use tau_format::trace::record::{BYTES, Record};
use tau_format::trace::{Encoder, Ending};

use crate::sys::files::{self, Target};

pub type Bytes = [u8; BYTES];

fn offset(records: usize) -> u64 {
    (records * BYTES) as u64
}

pub struct RecordFile {
    path: PathBuf,
    /// How many records come before the trailer.
    body: usize,
    trailer: Vec<Bytes>,
}

impl RecordFile {
    /// Replaces any file of that name. The last `trailer` records are the trailer.
    pub fn create(path: PathBuf, records: &[Bytes], trailer: usize) -> io::Result<Self> {
        let mut file = Self {
            path,
            body: 0,
            trailer: Vec::new(),
        };
        (file.write(Target::Replaced, records, trailer))
            .inspect_err(|_| _ = fs::remove_file(&file.path))?;
        Ok(file)
    }

    /// After a failure the file is whole again only once `end_early` has been called.
    pub fn append(&mut self, records: &[Bytes], trailer: usize) -> io::Result<()> {
        self.write(Target::Existing, records, trailer)
    }

    fn write(&mut self, target: Target, records: &[Bytes], trailer: usize) -> io::Result<()> {
        files::write(
            &self.path,
            target,
            offset(self.body),
            records.as_flattened(),
        )?;
        let (body, trailer) = records.split_at(records.len() - trailer);
        self.body += body.len();
        self.trailer = trailer.into();
        Ok(())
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
        files::shorten(&self.path, offset(self.body + self.trailer.len()))?;
        files::write(
            &self.path,
            Target::Existing,
            offset(self.body),
            self.trailer.as_flattened(),
        )
    }

    pub fn move_to(&mut self, path: PathBuf) -> io::Result<()> {
        fs::rename(&self.path, &path)?;
        self.path = path;
        Ok(())
    }

    /// Changes every record, in place.
    pub fn revise(&mut self, revise: impl Fn(&mut Record)) -> io::Result<()> {
        const AT_A_TIME: usize = 1 << 14;
        for first in (0..self.body + self.trailer.len()).step_by(AT_A_TIME) {
            let mut bytes = files::read(&self.path, offset(first), AT_A_TIME * BYTES)?;
            change(bytes.as_chunks_mut().0, &revise);
            files::write(&self.path, Target::Existing, offset(first), &bytes)?;
        }
        change(&mut self.trailer, revise);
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
