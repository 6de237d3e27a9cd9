//! `TAU_PROFILE_FORMAT=merged`: one file for the whole job, written at `MPI_Finalize`.

mod protocol;
#[cfg(test)]
mod simulation;

use std::ffi::{OsStr, c_int};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use tau::facade::{guard, profiles, warn};
use tau_format::Profile;
use tau_format::xml::{self, Definitions};

use self::protocol::{Rank, Round};
use super::channel::Channel;
use super::tree::Place;

/// If this fails, each rank writes its own files at exit.
pub fn write(channel: &Channel) {
    // Taken first, so that the time of the merge is in no profile.
    let profiles = guard::probe(|| Some(profiles::of_all_threads()));
    let mut own = Definitions::default();
    (profiles.iter().flatten()).for_each(|profile| own.add(profile));
    let threads = |all: &Definitions| guard::probe(|| render(all, profiles.as_ref()?));
    match at_once(protocol::merge(channel, own, threads)) {
        Ok(true) => profiles::note_merged(&profiles.unwrap_or_default()),
        Ok(false) => {}
        Err(error) => say_failure(&error),
    }
}

fn say_failure(error: &io::Error) {
    warn!("the profiles of the ranks could not be merged: {error}");
}

fn render(definitions: &Definitions, profiles: &[Profile]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for profile in profiles {
        (xml::write_merged_thread(&mut text, definitions, profile, std::process::id()))
            .inspect_err(say_failure)
            .ok()?;
    }
    Some(text)
}

/// A real rank waits inside MPI, and so never has to be resumed.
fn at_once<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => Err(io::ErrorKind::WouldBlock.into()),
    }
}

impl Rank for Channel {
    fn place(&self) -> Place {
        self.place
    }

    async fn send(&self, to: c_int, bytes: &[u8]) -> io::Result<()> {
        Channel::send(self, to, bytes)
    }

    async fn receive(&self, from: c_int, bytes: &mut [u8]) -> io::Result<()> {
        Channel::receive(self, from, bytes)
    }

    async fn save(&self, round: &impl Round) -> bool {
        guard::probe(|| {
            profiles::save_merged(&mut |out| {
                let file = out.get_ref().path.as_os_str().as_bytes();
                at_once(round.fill(file, out as &mut dyn Write))
            })
        })
    }

    fn write_part(&self, file: &[u8], offset: u64, bytes: &[u8]) -> io::Result<()> {
        guard::call(|| {
            Some(profiles::write_part(
                OsStr::from_bytes(file).as_ref(),
                offset,
                bytes,
            ))
        })
        .unwrap_or_else(|| Err(io::ErrorKind::OutOfMemory.into()))
    }
}
