//! The OpenMP library that a caller would have reached.
//!
//! One that was loaded with the program is everyone's. But Python's packages are loaded later and
//! apart, and many bring a library of their own. A caller's other calls of OpenMP do not come
//! through here, so the library that the loader has given it for those is the one.

use core::ffi::CStr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use core::{array, iter, mem, ptr};

use super::entries::{COUNT, FUNCTIONS};
use super::modules::{Module, find_map};

/// Every library has it, and tools leave it alone.
const LEVEL: &CStr = c"omp_get_level";
const MOST_CALLERS: usize = 1024;
const MOST_JUMPERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct Library {
    /// LLVM's and Intel's have libgomp's functions too, and tell the runtime for themselves.
    pub is_gnus: bool,
    /// The addresses of `omp_get_thread_num`, of `LEVEL`, and of `FUNCTIONS`.
    pub thread_number: usize,
    level: usize,
    pub functions: [usize; COUNT],
}

struct Known {
    library: Library,
    older: *const Known,
}

/// The code of a module that has called. Only its length ever changes: it is zero while that is in doubt.
struct Caller {
    start: AtomicUsize,
    length: AtomicUsize,
    /// Null if it has no library, and has only called a function that ended in a jump to us.
    library: AtomicPtr<Library>,
}

static MODULES_AT_START: AtomicUsize = AtomicUsize::new(0);
static EVERYONES: AtomicPtr<Library> = AtomicPtr::new(ptr::null_mut());
static NEWEST: AtomicPtr<Known> = AtomicPtr::new(ptr::null_mut());
static CALLERS: [Caller; MOST_CALLERS] = [const {
    Caller {
        start: AtomicUsize::new(0),
        length: AtomicUsize::new(0),
        library: AtomicPtr::new(ptr::null_mut()),
    }
}; MOST_CALLERS];
/// For each function: how often modules had come and gone when its callers were last looked for, and
/// their libraries.
static JUMPERS: [(AtomicU64, [AtomicPtr<Library>; MOST_JUMPERS]); COUNT] = [const {
    (
        AtomicU64::new(0),
        [const { AtomicPtr::new(ptr::null_mut()) }; MOST_JUMPERS],
    )
}; COUNT];
static CALLER_COUNT: AtomicUsize = AtomicUsize::new(0);
/// How many modules had been unloaded when the callers were last known to be there.
static UNLOADED: AtomicU64 = AtomicU64::new(0);

pub fn note_first_modules() {
    find_map(|module| {
        MODULES_AT_START.store(module.index + 1, Relaxed);
        None::<()>
    });
}

/// For a call of one of `FUNCTIONS` from this address. With `checks`, what is known of closed modules is forgotten first.
#[inline]
pub fn of(address: usize, function: usize, checks: bool) -> &'static Library {
    // SAFETY: libraries are never freed.
    unsafe { EVERYONES.load(Acquire).as_ref() }
        .unwrap_or_else(|| of_caller(address, checks).unwrap_or_else(|| of_jumper(function)))
}

fn callers() -> impl Iterator<Item = &'static Caller> {
    CALLERS.iter().take(CALLER_COUNT.load(Relaxed))
}

#[inline(never)]
fn of_caller(address: usize, checks: bool) -> Option<&'static Library> {
    let unloaded = checks
        .then(|| find_map(|first| Some(first.unloaded)))
        .flatten();
    if let Some(unloaded) = unloaded.filter(|&now| now != UNLOADED.load(Relaxed)) {
        callers().for_each(|caller| caller.length.store(0, Relaxed));
        UNLOADED.store(unloaded, Relaxed);
    }
    let holds = |caller: &&Caller| {
        let length = caller.length.load(Acquire);
        address.wrapping_sub(caller.start.load(Relaxed)) < length
    };
    match callers().find(holds) {
        // SAFETY: libraries are never freed.
        Some(caller) => unsafe { caller.library.load(Relaxed).as_ref() },
        None => learn(address),
    }
}

#[cold]
fn learn(address: usize) -> Option<&'static Library> {
    let is_first = |module: &Module| module.index < MODULES_AT_START.load(Relaxed);
    let everyones = find_map(|module| is_first(module).then(|| read(module))?);
    if let Some(mut library) = everyones {
        // Another tool may stand between.
        let ours = find_map(|module| {
            module
                .holds(learn as *const () as usize)
                .then_some(module.index)
        });
        for (place, function) in library.functions.iter_mut().zip(&FUNCTIONS) {
            let is_next = |module: &Module| is_first(module) && Some(module.index) > ours;
            let next = find_map(|module| is_next(module).then(|| module.export(function.name))?);
            *place = next.unwrap_or(*place);
        }
        let library = keep(library);
        EVERYONES.store(ptr::from_ref(library).cast_mut(), Release);
        return Some(library);
    }
    let (addresses, library) =
        find_map(|module| Some((module.segment_at(address)?, library_of(module).map(keep))))?;
    let pointer = address_of(library);
    let is_it = |caller: &&Caller| {
        caller.start.load(Acquire) == addresses.start && caller.library.load(Relaxed) == pointer
    };
    let caller = callers().find(is_it).or_else(|| {
        let new = CALLERS.get(CALLER_COUNT.fetch_add(1, Relaxed))?;
        new.library.store(pointer, Relaxed);
        new.start.store(addresses.start, Release);
        Some(new)
    });
    caller.inspect(|caller| caller.length.store(addresses.len(), Release));
    library
}

/// Where the loader has bound none of its calls yet, it is the library that the module was linked with.
fn library_of(caller: &Module) -> Option<Library> {
    let is_openmps = |name: &[u8]| name.starts_with(b"GOMP_") || name.starts_with(b"omp_");
    let mut imports = caller
        .imports()
        .filter(|import| is_openmps(import.0.to_bytes()));
    let first = imports.next()?;
    let holding = |(_, address)| find_map(|module| module.holds(address).then(|| read(module))?);
    let is_needed = |module: &Module| caller.needed().any(|name| Some(name) == module.soname());
    (iter::once(first).chain(imports).find_map(holding))
        .or_else(|| find_map(|module| is_needed(module).then(|| read(module))?))
        .or_else(|| find_map(read))
}

/// The call has come by a jump, from one of the modules that the loader sends to this function. If
/// they have several libraries, it is the one in whose region the thread is.
#[inline(never)]
fn of_jumper(function: usize) -> &'static Library {
    let is_at_work = |library: &&Library| {
        // SAFETY: the library is loaded, and the function has that type.
        unsafe { mem::transmute::<usize, extern "C" fn() -> i32>(library.level)() > 0 }
    };
    let now = find_map(|first| Some(first.loaded + first.unloaded)).unwrap_or(0);
    let (changes, kept) = &JUMPERS[function];
    let all = match changes.load(Acquire) == now {
        // SAFETY: libraries are never freed.
        true => (kept.each_ref()).map(|it| unsafe { it.load(Relaxed).as_ref() }),
        false => {
            let found = jumpers(function);
            for (place, library) in kept.iter().zip(found) {
                place.store(address_of(library), Relaxed);
            }
            changes.store(now, Release);
            found
        }
    };
    let mut all = all.into_iter().flatten();
    let first = all.next();
    // SAFETY: it has no preconditions. The loader would have ended the program, had there been none.
    (all.find(is_at_work).or(first)).unwrap_or_else(|| unsafe { libc::abort() })
}

#[cold]
fn jumpers(function: usize) -> [Option<&'static Library>; MOST_JUMPERS] {
    let mut found = [None; MOST_JUMPERS];
    let wanted = &FUNCTIONS[function];
    find_map(|module| {
        let slot = module.imports().find(|import| import.0 == wanted.name)?.1;
        // One that is still to be bound leads back into its module.
        let may_come =
            |library: &Library| slot == wanted.address() || module.holds(slot) && library.is_gnus;
        let library = keep(library_of(module).filter(may_come)?);
        *(found.iter_mut()).find(|place| place.is_none_or(|it| it == library))? = Some(library);
        None::<()>
    });
    found[0] = found[0].or_else(|| find_map(read).map(keep));
    found
}

fn address_of(library: Option<&Library>) -> *mut Library {
    library.map_or(ptr::null_mut(), |library| ptr::from_ref(library).cast_mut())
}

fn read(module: &Module) -> Option<Library> {
    Some(Library {
        level: module.export(LEVEL)?,
        thread_number: module.export(c"omp_get_thread_num")?,
        is_gnus: module.export(c"__kmpc_fork_call").is_none(),
        functions: array::from_fn(|index| module.export(FUNCTIONS[index].name).unwrap_or(0)),
    })
    .filter(|library| library.functions.iter().any(|&function| function != 0))
}

fn known() -> impl Iterator<Item = &'static Library> {
    // SAFETY: each is null, or whole and never freed.
    let follow = |link: *const Known| unsafe { link.as_ref() };
    iter::successors(follow(NEWEST.load(Acquire)), move |known| {
        follow(known.older)
    })
    .map(|known| &known.library)
}

fn keep(library: Library) -> &'static Library {
    // SAFETY: the block is large enough, and is listed only once it is whole.
    known()
        .find(|known| **known == library)
        .unwrap_or_else(|| unsafe {
            let new = libc::malloc(size_of::<Known>()).cast::<Known>();
            if new.is_null() {
                // As libgomp does.
                libc::abort();
            }
            _ = NEWEST.fetch_update(AcqRel, Acquire, |older| {
                new.write(Known { library, older });
                Some(new)
            });
            &(*new).library
        })
}
