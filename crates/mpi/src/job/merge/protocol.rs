//! How the ranks make one file. It is asynchronous only so that a test can run a large job.
//!
//! They agree on the names along a tree, and each puts its own threads into the file's form. Rank 0
//! makes the file. The first rank of each *group* fetches its members' threads, a piece at a time, and
//! writes them at the group's place. So no rank's work follows the size of the job. If one of them
//! cannot reach the file, rank 0 fetches all.

use std::ffi::c_int;
use std::io::{self, Write};

use tau_format::xml::Definitions;

use crate::job::tree::Place;

/// The ranks of a group: a branch of the tree.
pub const GROUP: c_int = 256;
/// Groups start at multiples of this, with blanks between. Clients of NFS write whole pages, and
/// would undo each other's work in one that they share.
const ALIGNMENT: u64 = 64 << 10;
/// The most that one message holds.
const PIECE_BYTES: usize = 1 << 20;
/// In place of a length: the sender has nothing good to send.
const FAULT: u64 = u64::MAX;

/// What comes down the tree. There may be several rounds, if the first folder fails.
const WRITE_IN_GROUPS: u64 = 0;
const SEND_TO_ROOT: u64 = 1;
const WRITTEN: u64 = 2;
const NOT_WRITTEN: u64 = 3;

/// One rank's way to the others, and to the file.
pub trait Rank {
    fn place(&self) -> Place;
    async fn send(&self, to: c_int, bytes: &[u8]) -> io::Result<()>;
    async fn receive(&self, from: c_int, bytes: &mut [u8]) -> io::Result<()>;
    /// For rank 0. Whether a round has filled a file that is now in its place.
    async fn save(&self, round: &impl Round) -> bool;
    fn write_part(&self, file: &[u8], offset: u64, bytes: &[u8]) -> io::Result<()>;
}

pub trait Round {
    async fn fill(&self, file: &[u8], out: &mut dyn Write) -> io::Result<()>;
}

struct Merge<'a, R> {
    rank: &'a R,
    /// On rank 0, after the definitions.
    text: Option<Vec<u8>>,
    /// Of its group's texts, if it leads one.
    group_bytes: u64,
    /// The children that lead groups, each with what its branch takes of the file.
    branches: Vec<(c_int, u64)>,
}

/// Returns whether the file was written. `render` gives this rank's threads.
pub async fn merge(
    rank: &impl Rank,
    own: Definitions,
    render: impl FnOnce(&Definitions) -> Option<Vec<u8>>,
) -> io::Result<bool> {
    let definitions = agree_on(rank, own).await?;
    let mut text = render(&definitions);
    if let Some(threads) = text.as_mut().filter(|_| rank.place().rank == 0) {
        let mut head = Vec::new();
        definitions.write(&mut head)?;
        threads.splice(..0, head);
    }
    drop(definitions);
    let merge = Merge::measure(rank, text).await?;
    let Some(parent) = rank.place().parent() else {
        let is_saved = rank.save(&merge).await;
        return (merge
            .pass_down(if is_saved { WRITTEN } else { NOT_WRITTEN })
            .await)
            .map(|()| is_saved);
    };
    loop {
        let order = receive_number(rank, parent).await?;
        merge.pass_down(order).await?;
        match order {
            WRITE_IN_GROUPS => merge.write_in_groups(parent).await?,
            SEND_TO_ROOT if rank.place().rank >= GROUP => merge.serve(0).await?,
            SEND_TO_ROOT => {}
            verdict => return Ok(verdict == WRITTEN),
        }
    }
}

async fn agree_on(rank: &impl Rank, mut definitions: Definitions) -> io::Result<Definitions> {
    // Names that are lost here make their rank's `render` fail, which all then hear of.
    let receive = async |from| -> io::Result<Definitions> {
        Ok(Definitions::from_bytes(&receive_whole(rank, from).await?).unwrap_or_default())
    };
    for child in rank.place().children() {
        definitions.merge(&receive(child).await?);
    }
    if let Some(parent) = rank.place().parent() {
        send_text(rank, parent, Some(&definitions.to_bytes())).await?;
        definitions = receive(parent).await?;
    }
    let text = definitions.to_bytes();
    for child in rank.place().children().rev() {
        send_text(rank, child, Some(&text)).await?;
    }
    Ok(definitions)
}

impl<'a, R: Rank> Merge<'a, R> {
    async fn measure(rank: &'a R, text: Option<Vec<u8>>) -> io::Result<Self> {
        let group_bytes = text.as_ref().map_or(0, |text| text.len() as u64);
        let mut merge = Self {
            rank,
            text,
            group_bytes,
            branches: Vec::new(),
        };
        for child in rank.place().children() {
            let bytes = receive_number(rank, child).await?;
            match child % GROUP {
                0 => merge.branches.push((child, bytes)),
                _ => merge.group_bytes += bytes,
            }
        }
        if let Some(parent) = rank.place().parent() {
            let own = match rank.place().rank % GROUP {
                0 => merge.group_bytes.next_multiple_of(ALIGNMENT),
                _ => merge.group_bytes,
            };
            let branches: u64 = merge.branches.iter().map(|branch| branch.1).sum();
            send_number(rank, parent, own + branches).await?;
        }
        Ok(merge)
    }

    async fn pass_down(&self, order: u64) -> io::Result<()> {
        for child in self.rank.place().children().rev() {
            send_number(self.rank, child, order).await?;
        }
        Ok(())
    }

    /// It waits to be asked, or the leader would have to hold all its members' texts.
    async fn serve(&self, leader: c_int) -> io::Result<()> {
        receive_number(self.rank, leader).await?;
        send_text(self.rank, leader, self.text.as_deref()).await
    }

    /// Writes the group that starts at `first`. It asks every member even after a fault, so that
    /// none is left waiting.
    async fn fetch_group(&self, first: c_int, out: &mut dyn Write) -> io::Result<()> {
        let Place { rank: own, size } = self.rank.place();
        let end = first.saturating_add(GROUP).min(size);
        let (mut length, mut result) = (0, Ok(()));
        for member in first..end {
            let fetched = if member == own {
                (self.text.as_deref().ok_or_else(|| fault_of(own)))
                    .and_then(|text| out.write_all(text).map(|()| text.len() as u64))
            } else {
                send_number(self.rank, member, 0).await?;
                receive_text(self.rank, member, out).await
            };
            result = result.and(fetched.map(|bytes| length += bytes));
        }
        let blanks = if end < size {
            length.next_multiple_of(ALIGNMENT) - length
        } else {
            0
        };
        result.and_then(|()| out.write_all(&vec![b'\n'; blanks as usize]))
    }

    /// Its own group is at `offset`.
    async fn place_branches(&self, file: &[u8], offset: u64) -> io::Result<()> {
        let mut offset = offset + self.group_bytes.next_multiple_of(ALIGNMENT);
        for &(leader, bytes) in &self.branches {
            send_text(self.rank, leader, Some(file)).await?;
            send_number(self.rank, leader, offset).await?;
            offset += bytes;
        }
        Ok(())
    }

    async fn are_branches_written(&self) -> io::Result<bool> {
        let mut all = true;
        for &(leader, _) in &self.branches {
            all &= receive_number(self.rank, leader).await? == WRITTEN;
        }
        Ok(all)
    }

    async fn write_in_groups(&self, parent: c_int) -> io::Result<()> {
        let (rank, own) = (self.rank, self.rank.place().rank);
        if own % GROUP != 0 {
            return self.serve(own - own % GROUP).await;
        }
        let file = receive_whole(rank, parent).await?;
        let offset = receive_number(rank, parent).await?;
        self.place_branches(&file, offset).await?;
        let mut out = io::BufWriter::with_capacity(
            PIECE_BYTES,
            Part {
                rank,
                file: &file,
                offset,
            },
        );
        let is_written = (self.fetch_group(own, &mut out).await)
            .and_then(|()| out.flush())
            .is_ok();
        // Or dropping it would try again.
        _ = out.into_parts();
        let verdict = if self.are_branches_written().await? && is_written {
            WRITTEN
        } else {
            NOT_WRITTEN
        };
        send_number(rank, parent, verdict).await
    }
}

impl<R: Rank> Round for Merge<'_, R> {
    async fn fill(&self, file: &[u8], out: &mut dyn Write) -> io::Result<()> {
        // This makes the file.
        out.flush()?;
        self.pass_down(WRITE_IN_GROUPS).await?;
        self.place_branches(file, 0).await?;
        let mut result = self.fetch_group(0, out).await;
        if !self.are_branches_written().await? && result.is_ok() {
            self.pass_down(SEND_TO_ROOT).await?;
            for first in (GROUP..self.rank.place().size).step_by(GROUP as usize) {
                result = result.and(self.fetch_group(first, out).await);
            }
        }
        result
    }
}

/// A group's part of the file.
struct Part<'a, R> {
    rank: &'a R,
    file: &'a [u8],
    offset: u64,
}

impl<R: Rank> Write for Part<'_, R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.rank.write_part(self.file, self.offset, bytes)?;
        self.offset += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

async fn send_number(rank: &impl Rank, to: c_int, number: u64) -> io::Result<()> {
    rank.send(to, &number.to_le_bytes()).await
}

async fn receive_number(rank: &impl Rank, from: c_int) -> io::Result<u64> {
    let mut bytes = [0; 8];
    rank.receive(from, &mut bytes).await?;
    Ok(u64::from_le_bytes(bytes))
}

async fn send_text(rank: &impl Rank, to: c_int, text: Option<&[u8]>) -> io::Result<()> {
    send_number(rank, to, text.map_or(FAULT, |text| text.len() as u64)).await?;
    for piece in text.unwrap_or_default().chunks(PIECE_BYTES) {
        rank.send(to, piece).await?;
    }
    Ok(())
}

/// Returns its length. It takes all the pieces even if `out` fails, so that the sender is not left
/// waiting.
async fn receive_text(rank: &impl Rank, from: c_int, out: &mut dyn Write) -> io::Result<u64> {
    let length = match receive_number(rank, from).await? {
        FAULT => return Err(fault_of(from)),
        length => length as usize,
    };
    let (mut buffer, mut written) = (vec![0; length.min(PIECE_BYTES)], Ok(()));
    for start in (0..length).step_by(PIECE_BYTES) {
        let piece = &mut buffer[..PIECE_BYTES.min(length - start)];
        rank.receive(from, piece).await?;
        written = written.and_then(|()| out.write_all(piece));
    }
    written.map(|()| length as u64)
}

async fn receive_whole(rank: &impl Rank, from: c_int) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    receive_text(rank, from, &mut text).await.map(|_| text)
}

fn fault_of(rank: c_int) -> io::Error {
    let cause = format!("rank {rank} could not give its profile");
    io::Error::new(io::ErrorKind::InvalidData, cause)
}
