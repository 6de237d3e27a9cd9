//! `TAU_PROFILE_FORMAT=merged`: one file for the whole job, written by rank 0 at `MPI_Finalize`.
//!
//! The ranks agree on the names along a binomial tree. Each then puts its own threads into the
//! file's form, and rank 0 fetches one rank after the other, a piece at a time.

use std::ffi::c_int;
use std::io::{self, Write};

use tau::facade::settings::{self, Format};
use tau::facade::{guard, profiles, warn};
use tau_format::Profile;
use tau_format::xml::{self, Definitions};

use crate::abi::SUCCESS;
use crate::mpi::{Handle, Mpi};
use crate::pmpi;

/// The most that one message holds.
const PIECE_BYTES: usize = 1 << 20;

/// What rank 0 tells another. It may ask twice, if the first folder fails.
const SEND_THREADS: u64 = 0;
const WRITTEN: u64 = 1;
const NOT_WRITTEN: u64 = 2;
/// In place of a length: the sender has nothing good to send.
const FAULT: u64 = u64::MAX;

/// If this fails, each rank writes its own files at exit.
pub fn write_if_asked(mpi: &'static Mpi) {
    // A single rank needs no help, and its file is more complete at exit.
    if settings::get().format != Format::Merged || mpi.size(mpi.comm_world) == 1 || mpi.is_spawned()
    {
        return;
    }
    // Taken first, so that the time of the merge is in no profile.
    let profiles: Option<Vec<Profile>> = guard::probe(|| {
        Some(
            profiles::all_threads()
                .into_iter()
                .map(profiles::final_profile_of)
                .collect(),
        )
    });
    match Channel::split(mpi, 0).and_then(|channel| channel.merge(profiles.as_deref())) {
        Ok(true) => profiles::note_merged(&profiles.unwrap_or_default()),
        Ok(false) => {}
        Err(error) => warn!("the profiles of the ranks could not be merged: {error}"),
    }
}

/// A communicator of our own, on which an error does not end the job.
pub struct Channel {
    mpi: &'static Mpi,
    comm: Handle,
    pub rank: c_int,
    pub size: c_int,
}

fn check(code: c_int) -> io::Result<()> {
    match code {
        SUCCESS => Ok(()),
        _ => Err(io::Error::other(format!("MPI gave error {code}"))),
    }
}

impl Channel {
    /// Among the ranks that give the same colour, in their order.
    pub fn split(mpi: &'static Mpi, colour: c_int) -> io::Result<Self> {
        let (world, mut comm) = (mpi.comm_world, Handle::default());
        let rank = mpi.rank(world);
        // SAFETY: all ranks are here. Unlike a duplicate, a split runs no attribute callback.
        unsafe {
            check(pmpi!(Comm_split(world, colour, rank, &raw mut comm)))?;
            check(pmpi!(Comm_set_errhandler(comm, mpi.errors_return)))?;
        }
        Ok(Self {
            mpi,
            comm,
            rank: mpi.rank(comm),
            size: mpi.size(comm),
        })
    }

    /// Returns whether the file was written.
    fn merge(&self, profiles: Option<&[Profile]>) -> io::Result<bool> {
        let mut own = Definitions::default();
        (profiles.into_iter().flatten()).for_each(|profile| own.add(profile));
        let definitions = self.agree_on(own)?;
        let threads = profiles.and_then(|profiles| guard::probe(|| render(&definitions, profiles)));
        match self.rank {
            0 => self.write(&definitions, threads.as_deref()),
            _ => self.serve(threads.as_deref()),
        }
    }

    fn agree_on(&self, mut definitions: Definitions) -> io::Result<Definitions> {
        let parent = (self.rank > 0).then(|| self.rank & (self.rank - 1));
        let steps =
            (0..self.rank.trailing_zeros().min(31)).map(|bit| self.rank.saturating_add(1 << bit));
        let children: Vec<c_int> = steps.take_while(|&child| child < self.size).collect();
        for &child in &children {
            definitions.merge(&self.receive_definitions(child)?);
        }
        if let Some(parent) = parent {
            self.send_text(parent, Some(&definitions.to_bytes()))?;
            definitions = self.receive_definitions(parent)?;
        }
        let text = definitions.to_bytes();
        (children.iter().rev()).try_for_each(|&child| self.send_text(child, Some(&text)))?;
        Ok(definitions)
    }

    /// Names that are lost here make their rank's `render` fail, which all then hear of.
    fn receive_definitions(&self, from: c_int) -> io::Result<Definitions> {
        let mut text = Vec::new();
        self.receive_text(from, &mut text)?;
        Ok(Definitions::from_bytes(&text).unwrap_or_default())
    }

    fn write(&self, definitions: &Definitions, own: Option<&[u8]>) -> io::Result<bool> {
        let saved = guard::probe(|| {
            profiles::save(&profiles::merged_name(), &mut |out| {
                definitions.write(out)?;
                out.write_all(own.ok_or_else(|| fault_of(0))?)?;
                (1..self.size).try_for_each(|rank| {
                    self.send(rank, &SEND_THREADS.to_le_bytes())?;
                    self.receive_text(rank, out)
                })
            })
        });
        let verdict = if saved.is_some() {
            WRITTEN
        } else {
            NOT_WRITTEN
        };
        (1..self.size).try_for_each(|rank| self.send(rank, &verdict.to_le_bytes()))?;
        Ok(saved.is_some())
    }

    fn serve(&self, threads: Option<&[u8]>) -> io::Result<bool> {
        loop {
            match self.receive_number(0)? {
                SEND_THREADS => self.send_text(0, threads)?,
                verdict => return Ok(verdict == WRITTEN),
            }
        }
    }

    fn send_text(&self, to: c_int, text: Option<&[u8]>) -> io::Result<()> {
        self.send(
            to,
            &text.map_or(FAULT, |text| text.len() as u64).to_le_bytes(),
        )?;
        (text.unwrap_or_default().chunks(PIECE_BYTES)).try_for_each(|piece| self.send(to, piece))
    }

    /// Takes all the pieces even if `out` fails, so that the sender is not left waiting.
    fn receive_text(&self, from: c_int, out: &mut impl Write) -> io::Result<()> {
        let length = match self.receive_number(from)? {
            FAULT => return Err(fault_of(from)),
            length => length as usize,
        };
        let (mut buffer, mut written) = (vec![0; length.min(PIECE_BYTES)], Ok(()));
        for start in (0..length).step_by(PIECE_BYTES) {
            let piece = &mut buffer[..PIECE_BYTES.min(length - start)];
            self.receive(from, piece)?;
            written = written.and_then(|()| out.write_all(piece));
        }
        written
    }

    pub fn receive_number(&self, from: c_int) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.receive(from, &mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }

    pub fn send(&self, to: c_int, bytes: &[u8]) -> io::Result<()> {
        let (count, byte) = (bytes.len() as c_int, self.mpi.byte);
        // SAFETY: the buffer has `count` bytes.
        check(unsafe { pmpi!(Send(bytes.as_ptr(), count, byte, to, 0 as c_int, self.comm)) })
    }

    fn receive(&self, from: c_int, bytes: &mut [u8]) -> io::Result<()> {
        let (count, byte, ignore) = (
            bytes.len() as c_int,
            self.mpi.byte,
            self.mpi.abi.status_ignore,
        );
        // SAFETY: the buffer has `count` bytes.
        check(unsafe {
            pmpi!(Recv(
                bytes.as_mut_ptr(),
                count,
                byte,
                from,
                0 as c_int,
                self.comm,
                ignore
            ))
        })
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // SAFETY: the communicator is ours, and is not used again.
        unsafe { pmpi!(Comm_free(&raw mut self.comm)) };
    }
}

fn fault_of(rank: c_int) -> io::Error {
    io::Error::other(format!("rank {rank} could not give its profile"))
}

fn render(definitions: &Definitions, profiles: &[Profile]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for profile in profiles {
        xml::write_merged_thread(&mut text, definitions, profile, std::process::id()).ok()?;
    }
    Some(text)
}
