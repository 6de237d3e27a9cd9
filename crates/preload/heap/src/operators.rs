//! C++'s `new` and `delete`. The standard library's call `malloc` and `free`, but jemalloc and
//! tcmalloc have their own, which do not.

use core::ffi::{CStr, c_void};
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use tau_preload_common::{Next, module_of};

use crate::malloc::MALLOC;
use crate::runtime::{freeing, handed_on};

type Block = *mut c_void;

/// Whose operators come after ours.
const UNKNOWN: u8 = 0;
const ALLOCATOR: u8 = 1;
const LIBRARY: u8 = 2;
/// The program is not in C++. Ours are then reached only by a module that was opened before they
/// were withdrawn.
const NOBODY: u8 = 3;

static PROVIDER: AtomicU8 = AtomicU8::new(UNKNOWN);

#[inline(always)]
fn provider() -> u8 {
    match PROVIDER.load(Relaxed) {
        UNKNOWN => find_provider(),
        known => known,
    }
}

#[cold]
fn find_provider() -> u8 {
    let new = _Znwm::NEXT.find().addr();
    let provider = match module_of(new) {
        _ if new == 0 => NOBODY,
        module if module == module_of(MALLOC.find().addr()) => ALLOCATOR,
        _ => LIBRARY,
    };
    PROVIDER.store(provider, Relaxed);
    provider
}

// What the loader finds under these names: ours, unless the executable has an allocator of its own.
static PROGRAMS_MALLOC: unsafe extern "C" fn(usize) -> Block = libc::malloc;
static PROGRAMS_MEMALIGN: unsafe extern "C" fn(usize, usize) -> Block = libc::memalign;
static PROGRAMS_FREE: unsafe extern "C" fn(Block) = libc::free;

/// The compiler would otherwise call ours.
#[inline(always)]
fn by_name<F: Copy>(function: &F) -> F {
    // SAFETY: it is a reference.
    unsafe { ptr::read_volatile(function) }
}

/// What the standard library's `new` does first.
#[inline(always)]
unsafe fn from_malloc(size: usize, alignment: Option<usize>) -> Block {
    // SAFETY: any size will do, and the compiler gives a power of two.
    unsafe {
        match alignment {
            None => by_name(&PROGRAMS_MALLOC)(size),
            Some(alignment) => by_name(&PROGRAMS_MEMALIGN)(alignment, size),
        }
    }
}

/// The operator of a standard library that a module has brought along, for it to run the program's
/// handler and to throw. Null if there is none.
#[cold]
fn of_private_library(name: &CStr) -> *mut c_void {
    let find = |library: &CStr| {
        // SAFETY: the names are strings.
        unsafe {
            let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            (!handle.is_null()).then(|| libc::dlsym(handle, name.as_ptr()))
        }
    };
    (find(c"libstdc++.so.6").or_else(|| find(c"libc++.so.1"))).unwrap_or(ptr::null_mut())
}

/// Takes a function out of our table of symbols. A module that is opened later then gets the operators
/// that it would without us, which may be its own.
fn withdraw(function: *const c_void) {
    const SYMBOL_ENTRY: i32 = 1;
    // SAFETY: the loader gives an entry of our own table, whose page is writable meanwhile. Some
    // linkers put code in that page too.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let (mut info, mut entry) = (
            mem::zeroed::<libc::Dl_info>(),
            ptr::null_mut::<libc::Elf64_Sym>(),
        );
        // Functions with the same code share an address.
        while libc::dladdr1(function, &mut info, (&raw mut entry).cast(), SYMBOL_ENTRY) != 0
            && info.dli_saddr.cast_const() == function
        {
            let start = entry.map_addr(|at| at & !(page - 1)).cast::<c_void>();
            let protect =
                move |access| libc::mprotect(start, entry.add(1).addr() - start.addr(), access);
            if protect(libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC) != 0 {
                return;
            }
            ((*entry).st_shndx, (*entry).st_value) = (0, 0);
            protect(libc::PROT_READ | libc::PROT_EXEC);
        }
    }
}

macro_rules! next {
    ($name:ident: $type:ty) => {
        #[allow(non_snake_case)]
        mod $name {
            use super::*;
            pub const NAME: &CStr =
                match CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                    Ok(name) => name,
                    Err(_) => panic!(),
                };
            pub type Real = $type;
            pub static NEXT: Next<Real> = Next::named(NAME);
        }
    };
}

/// An exception passes through these: they have nothing to clean up.
macro_rules! operators {
    (
        new: $($new:ident($($alignment:ident)?; $($nothrow:ident)?))*,
        delete: $($delete:ident($($more:ident),*))*
    ) => {
        $(next!($new: unsafe extern "C" fn(usize $(, word!($alignment))? $(, word!($nothrow))?) -> Block);

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $new(size: usize $(, $alignment: usize)? $(, $nothrow: usize)?) -> Block {
            // SAFETY: the call is the program's own.
            unsafe {
                let call = |next: $new::Real| next(size $(, $alignment)? $(, $nothrow)?);
                match provider() {
                    LIBRARY => call($new::NEXT.get()),
                    ALLOCATOR => handed_on(call($new::NEXT.get()), size),
                    _ => {
                        let block = from_malloc(size.max(1), None$(.or(Some($alignment)))?);
                        if !block.is_null() {
                            return block;
                        }
                        let found = of_private_library($new::NAME);
                        match mem::transmute::<*mut c_void, Option<$new::Real>>(found) {
                            Some(real) => call(real),
                            None if false $(|| $nothrow != 0)? => block,
                            None => libc::abort(),
                        }
                    }
                }
            }
        })*

        $(next!($delete: unsafe extern "C" fn(Block $(, word!($more))*));

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $delete(block: Block $(, $more: usize)*) {
            // SAFETY: the call is the program's own.
            unsafe {
                match provider() {
                    LIBRARY => {}
                    ALLOCATOR => _ = freeing(block),
                    _ => return by_name(&PROGRAMS_FREE)(block),
                }
                $delete::NEXT.get()(block $(, $more)*)
            }
        })*

        pub fn find_all() {
            if provider() != NOBODY {
                $($new::NEXT.find();)*
                $($delete::NEXT.find();)*
            } else {
                $(withdraw($new as *const c_void);)*
                $(withdraw($delete as *const c_void);)*
            }
        }
    };
}

macro_rules! word {
    ($name:ident) => {
        usize
    };
}

operators! {
    new:
    _Znwm(;) _ZnwmRKSt9nothrow_t(; nothrow)
    _ZnwmSt11align_val_t(alignment;) _ZnwmSt11align_val_tRKSt9nothrow_t(alignment; nothrow)
    _Znam(;) _ZnamRKSt9nothrow_t(; nothrow)
    _ZnamSt11align_val_t(alignment;) _ZnamSt11align_val_tRKSt9nothrow_t(alignment; nothrow),
    delete:
    _ZdlPv() _ZdlPvm(size) _ZdlPvRKSt9nothrow_t(nothrow)
    _ZdlPvSt11align_val_t(alignment) _ZdlPvmSt11align_val_t(size, alignment)
    _ZdlPvSt11align_val_tRKSt9nothrow_t(alignment, nothrow)
    _ZdaPv() _ZdaPvm(size) _ZdaPvRKSt9nothrow_t(nothrow)
    _ZdaPvSt11align_val_t(alignment) _ZdaPvmSt11align_val_t(size, alignment)
    _ZdaPvSt11align_val_tRKSt9nothrow_t(alignment, nothrow)
}
