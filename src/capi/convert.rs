//! Where C's pointers become Rust's types, and results become memory that C can free.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::measure::names::{Description, registry};
use crate::measure::{Event, Timer, threads};
use crate::sys::lock::Shared;
use crate::sys::{guard, host};
use crate::warn;

/// The bytes of a string; `None` for null.
///
/// # Safety
/// The pointer is null, or to a string that ends in NUL and outlives the result.
#[inline]
pub unsafe fn bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller vouches for it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// As `bytes`, with a message for null. `what` says what the string was to be.
///
/// # Safety
/// As for `bytes`.
#[inline]
pub unsafe fn required<'a>(text: *const c_char, what: &'static str) -> Option<&'a [u8]> {
    // SAFETY: the caller vouches for it.
    unsafe { bytes(text) }.or_else(|| {
        report_null(what);
        None
    })
}

#[cold]
pub fn report_null(what: &'static str) {
    warn!("a null pointer was given as {what}; the call is ignored");
}

/// # Safety
/// The pointer is null, or to `count` strings as for `bytes`. Null entries become empty.
pub unsafe fn names<'a>(list: *const *const c_char, count: c_int) -> Option<Vec<&'a [u8]>> {
    if list.is_null() && count > 0 {
        report_null("a list of names");
        return None;
    }
    // SAFETY: the caller vouches for each entry.
    let name = |index| unsafe { bytes(*list.add(index)) }.unwrap_or_default();
    Some((0..count.max(0) as usize).map(name).collect())
}

/// # Safety
/// The strings are as for `bytes`. Only the name is required.
pub unsafe fn description<'a>(
    name: *const c_char,
    type_name: *const c_char,
    mask: u64,
    groups: *const c_char,
) -> Option<Description<'a>> {
    // SAFETY: the caller vouches for them.
    unsafe {
        Some(Description {
            name: required(name, "a timer's name")?,
            type_name: bytes(type_name).unwrap_or_default(),
            mask,
            groups: bytes(groups).unwrap_or(b"TAU_USER"),
        })
    }
}

/// The timer so described. A thread that has asked for it before takes no lock.
pub fn register(description: &Description) -> Option<&'static Timer> {
    threads::register_if_main();
    let own =
        threads::current().and_then(|owner| owner.to_tidy(|session| session.timer(description)));
    own.unwrap_or_else(|| guard::call(|| Some(registry::register(description))))
}

/// What a handle can point to. Each starts with a byte that tells its kind.
pub trait Handled: Sized + 'static {
    const KIND: u8;
    const NOUN: &'static str;

    fn handle(&'static self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    /// # Safety
    /// The handle is null, or came from this library.
    #[inline(always)]
    unsafe fn from_handle(handle: *const c_void) -> Option<&'static Self> {
        // SAFETY: the caller vouches for it.
        unsafe { Self::behind(handle) }.or_else(|| {
            report_bad_handle::<Self>(handle.is_null());
            None
        })
    }

    /// As `from_handle`, with no message.
    #[inline(always)]
    unsafe fn behind(handle: *const c_void) -> Option<&'static Self> {
        // SAFETY: both kinds are static and start with their kind, which never changes.
        unsafe { (*handle.cast::<u8>().as_ref()? == Self::KIND).then(|| &*handle.cast()) }
    }
}

impl Handled for Timer {
    const KIND: u8 = Timer::KIND;
    const NOUN: &'static str = "timer";
}

impl Handled for Event {
    const KIND: u8 = Event::KIND;
    const NOUN: &'static str = "event";
}

#[cold]
#[inline(never)]
extern "C" fn report_bad_handle<T: Handled>(is_null: bool) {
    let (noun, what) = (T::NOUN, if is_null { "null" } else { "of another kind" });
    warn!("the {noun} handle given is {what}: was the {noun} created? The call is ignored");
}

/// Fills in a handle variable that is still null. Threads may race to do so: all get one result.
///
/// # Safety
/// The pointer is null, or to a handle variable.
#[inline(always)]
pub unsafe fn fill_once<T: Handled>(
    variable: *mut *mut c_void,
    make: impl FnOnce() -> Option<&'static T>,
) {
    if variable.is_null() {
        return report_null("the place for a handle");
    }
    // SAFETY: the variable is valid, and our macros read it atomically.
    let variable = unsafe { AtomicPtr::from_ptr(variable) };
    if variable.load(Acquire).is_null()
        && let Some(made) = guard::probe(make)
    {
        variable.store(made.handle(), Release);
    }
}

/// Stores a result, unless the caller gave no place for it.
///
/// # Safety
/// The pointer is null, or valid for a write.
pub unsafe fn put<T>(place: *mut T, value: impl FnOnce() -> T) {
    if place.is_null() {
        return report_null("the place for a result");
    }
    // SAFETY: the caller vouches for it.
    unsafe { place.write(value()) };
}

/// An array from `malloc`, for the caller to free.
pub fn array<T: Copy>(items: impl IntoIterator<Item = T>) -> *mut T {
    let items: Vec<T> = items.into_iter().collect();
    // SAFETY: the block is large enough for the items, and `malloc` aligns it for any C type.
    unsafe {
        let block = libc::malloc(size_of_val(&items[..]).max(1)).cast::<T>();
        if block.is_null() {
            guard::refuse("there is no memory for its results");
        }
        block.copy_from_nonoverlapping(items.as_ptr(), items.len());
        block
    }
}

/// A C string that lasts as long as the process. Each text is kept once.
pub fn lasting(text: &str) -> *const c_char {
    static KEPT: Shared<BTreeSet<&'static CStr>> = Shared::new(BTreeSet::new());
    let text = CString::new(text).unwrap_or_default();
    KEPT.with(|kept| {
        let known = kept.get(text.as_c_str()).copied();
        let text = known.unwrap_or_else(|| Box::leak(text.into_boxed_c_str()));
        kept.insert(text);
        text.as_ptr()
    })
}

/// Prints on standard output. That may wait long for its reader, so signals are let in by then.
pub fn print(text: impl FnOnce() -> Option<String>) {
    guard::call_openly(|| guard::call(text).map(|text| host::write_to_stdout(&text)));
}

/// A count for C's `int`. One that does not fit is cut, with a message.
pub fn int(count: u64) -> c_int {
    c_int::try_from(count).unwrap_or_else(|_| {
        warn!("a count of {count} does not fit the int that was asked for; giving INT_MAX");
        c_int::MAX
    })
}
