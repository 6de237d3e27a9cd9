//! A copy of what is being sent, to find out later whether the program changed it.
//!
//! The kernel does the reading. So a buffer on a GPU, or one that has been unmapped, is no crash,
//! and the checker takes the copy as defined.

use std::io;

use tau::facade::warn_once;

use super::buffer::Buffer;
use super::report::Fault;

/// `IOV_MAX`.
const PIECES_PER_READ: usize = 1024;
/// Keeps one read below the 2 GiB at which the kernel stops.
const BYTES_PER_PIECE: usize = 1 << 20;

/// The bytes of each buffer.
pub struct Snapshot(Vec<Vec<u8>>);

impl Snapshot {
    pub fn of(buffers: &[Buffer]) -> Option<Self> {
        let copy = |buffer| {
            read(buffer)
                .inspect_err(|error| warn_once!("a pending send buffer is not watched: {error}"))
                .ok()
        };
        buffers.iter().map(copy).collect::<Option<_>>().map(Self)
    }

    /// The first byte that differs now, in the buffers that the snapshot is of.
    pub fn first_change<'a>(&self, buffers: &'a [Buffer]) -> Option<Fault<'a>> {
        buffers.iter().zip(&self.0).find_map(|(buffer, before)| {
            let now = read(buffer).ok().filter(|now| now != before)?;
            let position = now
                .iter()
                .zip(before)
                .position(|(now, before)| now != before)?;
            buffer.find(|place| {
                let within = position - place.position;
                let address = place.fragment.address + within;
                (within < place.fragment.length).then_some(Fault { place, address })
            })
        })
    }
}

fn read(buffer: &Buffer) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(buffer.bytes())?;
    let mut pieces = Vec::new();
    let failure = buffer.find(|place| {
        let region = place.fragment.region();
        region.clone().step_by(BYTES_PER_PIECE).find_map(|start| {
            pieces.push(libc::iovec {
                iov_base: std::ptr::without_provenance_mut(start),
                iov_len: BYTES_PER_PIECE.min(region.end - start),
            });
            (pieces.len() == PIECES_PER_READ).then(|| append(&mut bytes, &mut pieces).err())?
        })
    });
    failure.map_or_else(|| append(&mut bytes, &mut pieces), Err)?;
    Ok(bytes)
}

fn append(bytes: &mut Vec<u8>, pieces: &mut Vec<libc::iovec>) -> io::Result<()> {
    let length = pieces.iter().map(|piece| piece.iov_len).sum();
    let room = libc::iovec {
        iov_base: bytes.spare_capacity_mut()[..length].as_mut_ptr().cast(),
        iov_len: length,
    };
    // SAFETY: the kernel checks what it reads, and writes only to the room. The length grows only
    // once all of that is filled.
    unsafe {
        match libc::process_vm_readv(
            libc::getpid(),
            &room,
            1,
            pieces.as_ptr(),
            pieces.len() as _,
            0,
        ) {
            ..0 => return Err(io::Error::last_os_error()),
            count if count as usize != length => {
                return Err(io::Error::from_raw_os_error(libc::EFAULT));
            }
            _ => bytes.set_len(bytes.len() + length),
        }
    }
    pieces.clear();
    Ok(())
}
