//! A thread's file, which is a whole trace after every write.
//!
//! It ends with a trailer that leaves the running timers and closes the trace. The next write goes
//! over it. So a process that is killed leaves a valid file, and a full disk has room for the end.
//! No descriptor is kept open: there may be thousands of files, and the host may close any.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use tau_format::trace::record::{BYTES, Record};
use tau_format::trace::{Encoder, Ending};

use crate::sys::host;

pub type Bytes = [u8; BYTES];

/// Tries for about a second while the host has every descriptor in use.
pub fn patiently<T>(mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const TRIES: u32 = 10_000;
    for _ in 1..TRIES {
        match work() {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
                host::nap();
            }
            result => return result,
        }
    }
    work()
}

pub fn open(options: &OpenOptions, path: &Path) -> io::Result<File> {
    patiently(|| options.open(path))
}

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
        open(
            File::options().write(true).create(true).truncate(true),
            &path,
        )?;
        let mut file = Self {
            path,
            body: 0,
            trailer: Vec::new(),
        };
        (file.append(records, trailer)).inspect_err(|_| _ = fs::remove_file(&file.path))?;
        Ok(file)
    }

    /// After a failure the file is whole again only once `end_early` has been called.
    pub fn append(&mut self, records: &[Bytes], trailer: usize) -> io::Result<()> {
        let file = open(File::options().write(true), &self.path)?;
        file.write_all_at(records.as_flattened(), offset(self.body))?;
        host::close(file)?;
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
        let file = open(File::options().write(true), &self.path)?;
        file.set_len(offset(self.body + self.trailer.len()))?;
        file.write_all_at(self.trailer.as_flattened(), offset(self.body))
    }

    pub fn move_to(&mut self, path: PathBuf) -> io::Result<()> {
        fs::rename(&self.path, &path)?;
        self.path = path;
        Ok(())
    }

    /// Changes every record, in place.
    pub fn revise(&mut self, revise: impl Fn(&mut Record)) -> io::Result<()> {
        const AT_A_TIME: usize = 1 << 14;
        let file = open(File::options().read(true).write(true), &self.path)?;
        let length = self.body + self.trailer.len();
        let mut buffer = vec![[0; BYTES]; length.min(AT_A_TIME)];
        for first in (0..length).step_by(AT_A_TIME) {
            let records = &mut buffer[..(length - first).min(AT_A_TIME)];
            file.read_exact_at(records.as_flattened_mut(), offset(first))?;
            change(records, &revise);
            file.write_all_at(records.as_flattened(), offset(first))?;
        }
        change(&mut self.trailer, revise);
        host::close(file)
    }
}

fn change(records: &mut [Bytes], change: impl Fn(&mut Record)) {
    for bytes in records {
        let mut record = Record::from_bytes(bytes);
        change(&mut record);
        *bytes = record.to_bytes();
    }
}
