//! Decoded datatypes by handle, until the program frees them.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use tau::facade::guard;

use super::datatype::{Datatype, Error, View};
use super::decode::Decoder;
use super::layout::Growth;
use crate::handles::SharedMap;
use crate::library::{Handle, Mpi};

static DECODED: SharedMap<(Handle, View), Result<Datatype, Error>> = SharedMap::empty();
static IS_IN_USE: AtomicBool = AtomicBool::new(false);
/// Counts the types dropped from `DECODED`, whose handles MPI may give out again.
static GENERATION: AtomicU64 = AtomicU64::new(0);

const RECENT_BITS: u32 = 4;

#[derive(Clone, Copy)]
struct Recent {
    datatype: Handle,
    generation: u64,
    growth: Growth,
}

thread_local! {
    /// Spares each send the lock.
    static RECENT: [Cell<Option<Recent>>; 1 << RECENT_BITS] = const { [const { Cell::new(None) }; 1 << RECENT_BITS] };
}

pub fn get(mpi: &Mpi, datatype: Handle, view: View) -> Result<Datatype, Error> {
    if datatype == mpi.datatype_null || datatype == Handle(0) {
        return Err(Error::Invalid);
    }
    let key = (datatype, view);
    let known = DECODED.lock().get(&key).cloned();
    known.unwrap_or_else(|| {
        // Outside the lock, since MPI may hold one of its own while it calls the program.
        let decode = || Some(Decoder { mpi, view }.decode(datatype, 0));
        let decoded = guard::call(decode).unwrap_or(Err(Error::Unknown));
        if !matches!(decoded, Err(Error::Invalid)) {
            IS_IN_USE.store(true, Relaxed);
            DECODED.replace(key, decoded.clone());
        }
        decoded
    })
}

#[inline]
pub fn growth(mpi: &Mpi, datatype: Handle) -> Result<Growth, Error> {
    let slot = datatype.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - RECENT_BITS);
    let generation = GENERATION.load(Acquire);
    match RECENT.with(|recent| recent[slot].get()) {
        Some(it) if it.datatype == datatype && it.generation == generation => Ok(it.growth),
        _ => remember(mpi, datatype, slot, generation),
    }
}

#[cold]
fn remember(mpi: &Mpi, datatype: Handle, slot: usize, generation: u64) -> Result<Growth, Error> {
    let decoded = get(mpi, datatype, View::Moved)?;
    let growth = decoded.layout.growth(decoded.extent);
    RECENT.with(|recent| {
        recent[slot].set(Some(Recent {
            datatype,
            generation,
            growth,
        }))
    });
    Ok(growth)
}

pub fn forget(datatype: Handle) {
    if IS_IN_USE.load(Relaxed) {
        let dropped = [View::Moved, View::Values].map(|view| DECODED.take((datatype, view)));
        if dropped[0].is_some() {
            GENERATION.fetch_add(1, Release);
        }
    }
}
