//! The function that a caller would have reached without this library.

use core::ffi::{CStr, c_void};
use core::marker::PhantomData;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

/// Declares a `Next` for each function, and `find_all`.
#[macro_export]
macro_rules! functions {
    ($($cell:ident: $type:ty = $name:literal;)*) => {
        $(pub static $cell: $crate::Next<$type> = $crate::Next::named($name);)*

        /// Called at load time, since a signal handler may not look for them.
        pub fn find_all() {
            $($cell.find();)*
        }
    };
}

/// One of glibc's functions, or another library's stand-in for it. `F` is its pointer type.
pub struct Next<F> {
    name: &'static CStr,
    address: AtomicPtr<c_void>,
    signature: PhantomData<F>,
}

impl<F: Copy> Next<F> {
    pub const fn named(name: &'static CStr) -> Self {
        Self {
            name,
            address: AtomicPtr::new(ptr::null_mut()),
            signature: PhantomData,
        }
    }

    /// `None` only before this library's constructor has run.
    #[inline]
    pub fn if_found(&self) -> Option<F> {
        let address = self.address.load(Relaxed);
        // SAFETY: the function of that name has that type.
        (!address.is_null()).then(|| unsafe { mem::transmute_copy(&address) })
    }

    /// For a function that the program has called, and that therefore exists.
    #[inline]
    pub fn get(&self) -> F {
        // SAFETY: the function of that name has that type.
        (self.if_found()).unwrap_or_else(|| unsafe { mem::transmute_copy(&self.find()) })
    }

    /// Null if this glibc lacks it.
    #[inline]
    pub fn find(&self) -> *mut c_void {
        find(self.name, &self.address)
    }
}

#[cold]
#[inline(never)]
fn find(name: &CStr, cell: &AtomicPtr<c_void>) -> *mut c_void {
    // SAFETY: the name is a string, and `errno` is this thread's.
    unsafe {
        let errno = *libc::__errno_location();
        let mut address = libc::dlsym(libc::RTLD_NEXT, name.as_ptr());
        // libc comes first if this library is only another's dependency. It can still be
        // reached then, through that library's handle.
        if address.is_null() {
            address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            if module_of(address.addr()) == module_of(find as *const () as usize) {
                address = ptr::null_mut();
            }
            libc::dlerror();
        }
        cell.store(address, Relaxed);
        *libc::__errno_location() = errno;
        address
    }
}

/// Where the module that holds the address begins, or null.
pub fn module_of(address: usize) -> *mut c_void {
    // SAFETY: zeros are a valid answer, and the address is only looked up.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        libc::dladdr(address as *const c_void, &mut found);
        found.dli_fbase
    }
}
