//! Every module seen so far, kept for good. A signal handler may add one.
//!
//! A record does not say where its module is loaded, so one that is opened again has the same.

use std::cell::UnsafeCell;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::{ptr, slice};

pub const MOST_MODULES: usize = 4096;
const ARENA_WORDS: usize = MOST_MODULES * 40;
const ADDRESS_BITS: u32 = 48;

/// A module and a place in it, which stay right after `dlclose`. It is never zero. For a caller,
/// the place is the return address less one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Code(pub u64);

pub struct Origin {
    pub module: Arc<Path>,
    pub build_id: Option<Arc<[u8]>>,
    /// As `addr2line` and `nm` know it.
    pub address: u64,
}

impl Code {
    /// Anywhere outside the modules, as is code that was made at run time.
    pub const OUTSIDE: Self = Self(u64::MAX);

    #[inline]
    pub(super) fn new(number: usize, address: usize) -> Self {
        Self((number as u64 + 1) << ADDRESS_BITS | address as u64 & ((1 << ADDRESS_BITS) - 1))
    }

    fn record(self) -> Option<&'static Record> {
        get(((self.0 >> ADDRESS_BITS) as usize).checked_sub(1)?)
    }

    /// Whether it is in one of our shared libraries.
    pub fn is_ours(self) -> bool {
        self.record().is_some_and(|record| record.is_ours)
    }

    /// This allocates, but takes no lock of the loader's.
    pub fn origin(self) -> Option<Origin> {
        self.record().map(|record| Origin {
            module: Path::new(OsStr::from_bytes(record.path)).into(),
            build_id: (!record.build_id.is_empty()).then(|| record.build_id.into()),
            address: self.0 & ((1 << ADDRESS_BITS) - 1),
        })
    }
}

/// Tells a module from any other that may take its place.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity {
    /// A hash of its first bytes, which have its layout and as a rule its build id.
    pub head: u64,
    /// A hash of the loader's name for it.
    pub name: u64,
}

/// Addresses are as they were linked.
#[derive(Default)]
pub struct Layout {
    pub extent: Range<usize>,
    /// From the first executable segment to the last.
    pub code: Range<usize>,
    /// The first of them, if it is readable.
    pub readable_code: Range<usize>,
    /// The readable segment that has the tables.
    pub tables: Range<usize>,
    pub index: Index,
}

/// How to find a function's entry in `.eh_frame`.
#[derive(Default)]
pub enum Index {
    #[default]
    None,
    /// Where `.eh_frame_hdr` is.
    Linkers(usize),
    /// Where `.eh_frame` is; and in order, each function's start and its entry's offset.
    Ours(usize, &'static [(usize, usize)]),
}

pub struct Record {
    pub identity: Identity,
    pub layout: Layout,
    path: &'static [u8],
    build_id: &'static [u8],
    is_ours: bool,
}

/// A hash table. A module's number is its place here.
static RECORDS: [AtomicPtr<Record>; MOST_MODULES] =
    [const { AtomicPtr::new(ptr::null_mut()) }; MOST_MODULES];

#[inline]
pub fn get(number: usize) -> Option<&'static Record> {
    // SAFETY: a record is complete before it is entered, and is never changed or freed.
    unsafe { RECORDS.get(number)?.load(Acquire).as_ref() }
}

fn numbers_for(identity: Identity) -> impl Iterator<Item = usize> {
    let first = (identity.head ^ identity.name) as usize % MOST_MODULES;
    (first..MOST_MODULES).chain(0..first)
}

pub fn find(identity: Identity) -> Option<usize> {
    let mut taken = numbers_for(identity).map_while(|number| Some((number, get(number)?)));
    Some(taken.find(|it| it.1.identity == identity)?.0)
}

/// `None` when there is no more room.
pub fn add(identity: Identity, layout: Layout, path: &[u8], build_id: &[u8]) -> Option<usize> {
    let name = path.rsplit(|&byte| byte == b'/').next()?;
    let record = Record {
        identity,
        layout,
        path: keep(path)?,
        build_id: keep(build_id)?,
        is_ours: matches!(name.strip_prefix(b"libtau"), Some([b'.' | b'_', ..]))
            && name.windows(3).any(|it| it == b".so"),
    };
    let place = take(size_of::<Record>())?.cast::<Record>();
    // SAFETY: the place is ours alone, and aligned for words.
    unsafe { place.write(record) };
    numbers_for(identity).find(|&number| {
        let entered = RECORDS[number].compare_exchange(ptr::null_mut(), place, AcqRel, Acquire);
        entered.is_ok() || get(number).is_some_and(|other| other.identity == identity)
    })
}

fn keep(bytes: &[u8]) -> Option<&'static [u8]> {
    let place = take(bytes.len())?;
    // SAFETY: that many bytes are ours alone, for good.
    unsafe {
        place.copy_from(bytes.as_ptr(), bytes.len());
        Some(slice::from_raw_parts(place, bytes.len()))
    }
}

fn take(bytes: usize) -> Option<*mut u8> {
    struct Arena(UnsafeCell<[usize; ARENA_WORDS]>);
    // SAFETY: each part is handed out once.
    unsafe impl Sync for Arena {}
    static ARENA: Arena = Arena(UnsafeCell::new([0; ARENA_WORDS]));
    static USED: AtomicUsize = AtomicUsize::new(0);

    let words = bytes.div_ceil(size_of::<usize>());
    let first = USED.fetch_add(words, Relaxed);
    (first + words <= ARENA_WORDS).then(|| ARENA.0.get().cast::<usize>().wrapping_add(first).cast())
}
