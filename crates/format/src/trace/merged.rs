//! What `tau_merge` makes: all threads' records in one file, in order of time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::record::{BYTES, INIT_PARAMETER, Record};
use crate::{ReadError, ThreadId};

/// Read at a time; and how many wait to be sorted out, of all threads together.
const RECORDS_READ: usize = 1 << 12;
const RECORDS_WAITING: usize = 1 << 19;

/// One thread's share of a merged file.
#[derive(Clone, Debug)]
pub(super) struct Part {
    file: Arc<Merged>,
    span: Span,
}

#[derive(Clone, Copy, Debug, Default)]
struct Span {
    /// In bytes of the sorted copy.
    start: u64,
    length: u64,
    first_time: u64,
}

#[derive(Debug)]
struct Merged {
    path: PathBuf,
    spans: BTreeMap<(u16, u16), Span>,
    /// A temporary copy with each thread's records together. Without it, every thread's reader
    /// would go through all the others' records too.
    sorted: OnceLock<io::Result<File>>,
}

fn for_each_record(path: &Path, mut take: impl FnMut(Record) -> io::Result<()>) -> io::Result<()> {
    let (file, mut bytes, mut is_swapped) = (File::open(path)?, Vec::new(), None);
    while (&file)
        .take((RECORDS_READ * BYTES) as u64)
        .read_to_end(&mut bytes)?
        > 0
    {
        for record in bytes.as_chunks().0.iter().map(Record::from_bytes) {
            // `tau_merge` numbers all records anew, so only the parameter tells `EV_INIT`.
            let order = || [record, record.swap_bytes()].map(|it| it.parameter == INIT_PARAMETER);
            is_swapped = is_swapped.or_else(|| order().contains(&true).then(|| order()[1]));
            let cause = "this is not a TAU trace: it does not start with EV_INIT";
            take(match is_swapped.ok_or_else(|| io::Error::other(cause))? {
                true => record.swap_bytes(),
                false => record,
            })?;
        }
        bytes.clear();
    }
    Ok(())
}

/// In order of thread.
pub(super) fn parts(path: &Path) -> Result<Vec<(ThreadId, Part)>, ReadError> {
    let mut spans = FxHashMap::default();
    let count = |record: Record| {
        let first = Span {
            first_time: record.time,
            ..Span::default()
        };
        spans
            .entry((record.node, record.thread))
            .or_insert(first)
            .length += BYTES as u64;
        Ok(())
    };
    for_each_record(path, count).map_err(|error| ReadError::new(path, None, error))?;
    let (mut spans, mut end) = (BTreeMap::from_iter(spans), 0);
    for span in spans.values_mut() {
        (span.start, end) = (end, end + span.length);
    }
    let file = Arc::new(Merged {
        path: path.into(),
        spans,
        sorted: OnceLock::new(),
    });
    let part = |(&(node, thread), &span): (&(u16, u16), &Span)| {
        let id = ThreadId {
            node: node.into(),
            context: 0,
            thread: thread.into(),
        };
        (
            id,
            Part {
                file: file.clone(),
                span,
            },
        )
    };
    Ok(file.spans.iter().map(part).collect())
}

impl Merged {
    fn sort(&self) -> io::Result<File> {
        let sorted = tempfile::tempfile()?;
        // For each thread: where its next records go, how many bytes it has yet to get, and those that wait.
        let mut threads: FxHashMap<_, _> = (self.spans.iter())
            .map(|(&thread, span)| (thread, (span.start, span.length, Vec::new())))
            .collect();
        let batch = BYTES * (RECORDS_WAITING / threads.len()).clamp(16, RECORDS_READ);
        for_each_record(&self.path, |record| {
            // The file may have grown since it was counted.
            if let Some((at, left @ 1.., waiting)) = threads.get_mut(&(record.node, record.thread))
            {
                waiting.extend(record.to_bytes());
                *left -= BYTES as u64;
                if waiting.len() == batch || *left == 0 {
                    sorted.write_all_at(waiting, *at)?;
                    *at += waiting.len() as u64;
                    waiting.clear();
                }
            }
            Ok(())
        })?;
        Ok(sorted)
    }
}

impl Part {
    pub fn first_time(&self) -> u64 {
        self.span.first_time
    }

    pub fn bytes(&self) -> u64 {
        self.span.length
    }

    /// Up to `most` bytes of the thread's records from `offset`, in this machine's byte order.
    pub fn read(&self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let sorted = self.file.sorted.get_or_init(|| self.file.sort());
        let failed =
            |error| io::Error::other(format!("cannot be sorted by thread in $TMPDIR: {error}"));
        let mut bytes = vec![0; (self.span.length - offset).min(most as u64) as usize];
        (sorted.as_ref().map_err(failed)?).read_exact_at(&mut bytes, self.span.start + offset)?;
        Ok(bytes)
    }
}
