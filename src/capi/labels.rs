//! A timer's name, type and groups, and timers kept under a key.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::ptr;

use super::TauGroup_t;
use super::convert::{self, Handled};
use crate::measure::Timer;
use crate::measure::names::{Description, Label, groups, registry};
use crate::sys::guard;
use crate::sys::lock::{REGISTRY, Shared};

unsafe fn relabel(
    handle: *mut c_void,
    text: *const c_char,
    part: for<'a, 'b> fn(&'b mut Description<'a>) -> &'b mut &'a [u8],
) {
    // SAFETY: the interface's contract.
    let given = unsafe {
        (
            Timer::from_handle(handle),
            convert::required(text, "a timer's label"),
        )
    };
    let (Some(timer), Some(text)) = given else {
        return;
    };
    guard::probe(|| {
        // Another thread may be changing another part.
        let _held = REGISTRY.hold();
        let label = timer.label();
        let mut description = Description {
            type_name: label.type_name().as_bytes(),
            groups: label.groups().as_bytes(),
            ..Description::named(label.name().as_bytes())
        };
        if std::mem::replace(part(&mut description), text) != text {
            registry::relabel(timer, &description);
        }
    });
}

unsafe fn label_part(handle: *mut c_void, part: fn(&Label) -> &str) -> *const c_char {
    // SAFETY: the interface's contract.
    let timer = unsafe { Timer::from_handle(handle) };
    guard::probe(|| timer.map_or(c"".as_ptr(), |timer| convert::lasting(part(timer.label()))))
}

/// Renames a timer's rows, with the calls that they have. Its first name still finds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_set_name(handle: *mut c_void, name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { relabel(handle, name, |timer| &mut timer.name) }
}

/// As Tau_profile_set_name, for the type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_set_type(handle: *mut c_void, type_name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { relabel(handle, type_name, |timer| &mut timer.type_name) }
}

/// Sets the group that a timer's rows show. When it runs is up to Tau_profile_set_group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_set_group_name(handle: *mut c_void, name: *const c_char) {
    // SAFETY: the interface's contract.
    unsafe { relabel(handle, name, |timer| &mut timer.groups) }
}

/// Sets the groups that decide when a timer runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_set_group(handle: *mut c_void, group: TauGroup_t) {
    // SAFETY: the interface's contract.
    if let Some(timer) = unsafe { Timer::from_handle(handle) } {
        guard::probe(|| registry::with_exclusions(|rules| rules.set_own_mask(timer, group)));
    }
}

/// Returns a timer's name, without its type. The string lasts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_get_name(handle: *mut c_void) -> *const c_char {
    // SAFETY: the interface's contract.
    unsafe { label_part(handle, |label| label.name()) }
}

/// Returns a timer's type. The string lasts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_get_type(handle: *mut c_void) -> *const c_char {
    // SAFETY: the interface's contract.
    unsafe { label_part(handle, |label| label.type_name()) }
}

/// Returns the first of the groups that a timer's rows show. The string lasts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_get_group_name(handle: *mut c_void) -> *const c_char {
    // SAFETY: the interface's contract.
    unsafe {
        label_part(handle, |label| {
            label.groups().split('|').next().unwrap_or_default()
        })
    }
}

/// Returns the groups that decide when a timer runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_profile_get_group(handle: *mut c_void) -> TauGroup_t {
    // SAFETY: the interface's contract.
    let timer = unsafe { Timer::from_handle(handle) };
    guard::probe(|| {
        match timer.map_or(0, |timer| {
            registry::with_exclusions(|rules| rules.own_mask(timer))
        }) {
            groups::ALL => groups::DEFAULT,
            mask => mask,
        }
    })
}

static MAPPED: Shared<BTreeMap<TauGroup_t, &Timer>> = Shared::new(BTreeMap::new());

/// Keeps a timer under a key, for Tau_mapping_get.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_mapping_set(key: TauGroup_t, handle: *mut c_void) {
    // SAFETY: the interface's contract.
    if let Some(timer) = unsafe { Timer::from_handle(handle) } {
        guard::probe(|| MAPPED.with(|mapped| mapped.insert(key, timer)));
    }
}

/// Returns the timer last kept under the key, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_mapping_get(key: TauGroup_t) -> *mut c_void {
    guard::probe(|| MAPPED.with(|mapped| mapped.get(&key).copied()))
        .map_or(ptr::null_mut(), Handled::handle)
}
