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

use super::channel::Channel;
use crate::library::Mpi;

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
    let profiles = guard::probe(|| Some(profiles::of_all_threads()));
    match Channel::split(mpi, 0).and_then(|channel| merge(&channel, profiles.as_deref())) {
        Ok(true) => profiles::note_merged(&profiles.unwrap_or_default()),
        Ok(false) => {}
        Err(error) => warn!("the profiles of the ranks could not be merged: {error}"),
    }
}

/// Returns whether the file was written.
fn merge(channel: &Channel, profiles: Option<&[Profile]>) -> io::Result<bool> {
    let mut own = Definitions::default();
    (profiles.into_iter().flatten()).for_each(|profile| own.add(profile));
    let definitions = agree_on(channel, own)?;
    let threads = profiles.and_then(|profiles| guard::probe(|| render(&definitions, profiles)));
    match channel.rank {
        0 => write(channel, &definitions, threads.as_deref()),
        _ => serve(channel, threads.as_deref()),
    }
}

fn agree_on(channel: &Channel, mut definitions: Definitions) -> io::Result<Definitions> {
    for child in channel.children() {
        definitions.merge(&receive_definitions(channel, child)?);
    }
    if let Some(parent) = channel.parent() {
        send_text(channel, parent, Some(&definitions.to_bytes()))?;
        definitions = receive_definitions(channel, parent)?;
    }
    let text = definitions.to_bytes();
    (channel.children().rev()).try_for_each(|child| send_text(channel, child, Some(&text)))?;
    Ok(definitions)
}

/// Names that are lost here make their rank's `render` fail, which all then hear of.
fn receive_definitions(channel: &Channel, from: c_int) -> io::Result<Definitions> {
    let mut text = Vec::new();
    receive_text(channel, from, &mut text)?;
    Ok(Definitions::from_bytes(&text).unwrap_or_default())
}

fn write(channel: &Channel, definitions: &Definitions, own: Option<&[u8]>) -> io::Result<bool> {
    let saved = guard::probe(|| {
        profiles::save_merged(&mut |out| {
            definitions.write(out)?;
            out.write_all(own.ok_or_else(|| fault_of(0))?)?;
            (1..channel.size).try_for_each(|rank| {
                channel.send_number(rank, SEND_THREADS)?;
                receive_text(channel, rank, out)
            })
        })
    });
    let verdict = if saved { WRITTEN } else { NOT_WRITTEN };
    (1..channel.size).try_for_each(|rank| channel.send_number(rank, verdict))?;
    Ok(saved)
}

fn serve(channel: &Channel, threads: Option<&[u8]>) -> io::Result<bool> {
    loop {
        match channel.receive_number(0)? {
            SEND_THREADS => send_text(channel, 0, threads)?,
            verdict => return Ok(verdict == WRITTEN),
        }
    }
}

fn send_text(channel: &Channel, to: c_int, text: Option<&[u8]>) -> io::Result<()> {
    channel.send_number(to, text.map_or(FAULT, |text| text.len() as u64))?;
    (text.unwrap_or_default().chunks(PIECE_BYTES)).try_for_each(|piece| channel.send(to, piece))
}

/// Takes all the pieces even if `out` fails, so that the sender is not left waiting.
fn receive_text(channel: &Channel, from: c_int, out: &mut impl Write) -> io::Result<()> {
    let length = match channel.receive_number(from)? {
        FAULT => return Err(fault_of(from)),
        length => length as usize,
    };
    let (mut buffer, mut written) = (vec![0; length.min(PIECE_BYTES)], Ok(()));
    for start in (0..length).step_by(PIECE_BYTES) {
        let piece = &mut buffer[..PIECE_BYTES.min(length - start)];
        channel.receive(from, piece)?;
        written = written.and_then(|()| out.write_all(piece));
    }
    written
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
