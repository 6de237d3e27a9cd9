//! Metadata for a task, for one call of a timer, and made of nested values.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::{control, convert};
use crate::measure::{Timer, probe};
use crate::output::profile::pairs::{self, Call};
use crate::sys::guard;
use crate::sys::lock::Shared;
use crate::warn;

unsafe fn text(text: *const c_char, what: &'static str) -> Option<String> {
    // SAFETY: the interface's contract.
    unsafe { convert::required(text, what) }.map(|bytes| String::from_utf8_lossy(bytes).into())
}

unsafe fn pair(name: *const c_char, value: *const c_char) -> Option<(String, String)> {
    // SAFETY: the interface's contract.
    unsafe {
        Some((
            text(name, "a metadata name")?,
            text(value, "a metadata value")?,
        ))
    }
}

fn set_on_call(is_wanted: fn(&Timer) -> bool, given: impl IntoIterator<Item = (String, String)>) {
    let found = probe::with_session(|session| {
        Some((session.recorder(), session.innermost_call(is_wanted)))
    });
    if let Some((recorder, (timer, started))) = found {
        let call = Some(Call::of(recorder, timer, started));
        (given.into_iter())
            .for_each(|(name, value)| pairs::set_on(recorder.thread(), call, name, value));
    }
}

/// As Tau_metadata, for any task or thread, even one to come. As in TAU, no header declares it: the
/// programs that call it do, each in its own way.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_metadata_task(name: *const c_char, value: *const c_char, task: c_int) {
    guard::call(|| {
        // SAFETY: the interface's contract.
        let (name, value) = unsafe { pair(name, value) }?;
        match u32::try_from(task) {
            Ok(task) => pairs::set(task, name, value),
            Err(_) => warn!("there is no task or thread {task}; its metadata is ignored"),
        }
        Some(())
    });
}

/// As Tau_metadata, under the name `<name>_|_<iteration>`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_metadata_iteration(
    name: *const c_char,
    iteration: c_int,
    value: *const c_char,
) {
    guard::call(|| {
        // SAFETY: the interface's contract.
        if let Some((name, value)) = unsafe { pair(name, value) } {
            pairs::set(
                control::Tau_get_tid() as u32,
                format!("{name}_|_{iteration}"),
                value,
            );
        }
    });
}

/// Adds a pair that is tied to the running call of the innermost timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_context_metadata(name: *const c_char, value: *const c_char) {
    // SAFETY: the interface's contract.
    guard::call(|| set_on_call(|_| true, unsafe { pair(name, value) }));
}

/// Adds a pair that is tied to the running call of the innermost phase, or else to the root.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_phase_metadata(name: *const c_char, value: *const c_char) {
    let is_phase = |timer: &Timer| timer.has_flag(Timer::BEGUN_AS_PHASE);
    // SAFETY: the interface's contract.
    guard::call(|| set_on_call(is_phase, unsafe { pair(name, value) }));
}

/// What a value's handle points to.
#[derive(Clone)]
enum Nested {
    Text(String),
    /// By what each adds to the name: `.key` or `[index]`.
    Members(BTreeMap<String, &'static Value>),
}

type Value = Shared<Nested>;

fn new_value(make: impl FnOnce() -> Option<Nested>) -> *mut c_void {
    let value = guard::call(|| make().map(|nested| Box::new(Value::new(nested))));
    value.map_or(ptr::null_mut(), Box::into_raw).cast()
}

unsafe fn value_of(handle: *mut c_void) -> Option<&'static Value> {
    // SAFETY: the interface's contract: it came from `new_value`, and values are never freed.
    unsafe { handle.cast::<Value>().as_ref() }.or_else(|| {
        convert::report_null("a metadata value");
        None
    })
}

/// One pair for each text inside the value. `outer` holds the values that it is in.
fn flatten(name: String, value: &Value, outer: &[&Value]) -> Vec<(String, String)> {
    const DEEPEST: usize = 64;
    if outer.len() == DEEPEST || outer.iter().any(|other| ptr::eq(*other, value)) {
        warn!("the metadata \"{name}\" is left out: it is inside itself, or {DEEPEST} deep");
        return Vec::new();
    }
    match value.with(|nested| nested.clone()) {
        Nested::Text(text) => vec![(name, text)],
        Nested::Members(members) => {
            let outer = [outer, &[value]].concat();
            let flat =
                |(suffix, member): (String, _)| flatten([&*name, &suffix].concat(), member, &outer);
            members.into_iter().flat_map(flat).collect()
        }
    }
}

unsafe fn put(whole: *mut c_void, suffix: String, member: *mut c_void) -> Option<()> {
    // SAFETY: the interface's contract.
    let (whole, member) = unsafe { (value_of(whole)?, value_of(member)?) };
    whole.with(|nested| match nested {
        Nested::Members(members) => _ = members.insert(suffix, member),
        Nested::Text(text) => {
            warn!("the metadata value \"{text}\" is no object or array; the call is ignored")
        }
    });
    Some(())
}

/// Returns a value for Tau_metadata_nested.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_metadata_text(value: *const c_char) -> *mut c_void {
    // SAFETY: the interface's contract.
    new_value(|| unsafe { text(value, "a metadata value") }.map(Nested::Text))
}

/// As Tau_metadata_text, for a number.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_metadata_number(value: f64) -> *mut c_void {
    new_value(|| Some(Nested::Text(value.to_string())))
}

/// As Tau_metadata_text, for an object or an array, which is empty at first.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_metadata_members() -> *mut c_void {
    new_value(|| Some(Nested::Members(BTreeMap::new())))
}

/// Puts a value into an object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_metadata_object_put(
    object: *mut c_void,
    key: *const c_char,
    value: *mut c_void,
) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe { put(object, format!(".{}", text(key, "a metadata name")?), value) });
}

/// Puts a value into an array, which grows as needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_metadata_array_put(
    array: *mut c_void,
    index: c_int,
    value: *mut c_void,
) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe { put(array, format!("[{index}]"), value) });
}

/// Adds a value as it is now: one pair for each text or number in it, named `name.key[index]`. They
/// are added as by Tau_context_metadata if `in_context` is not 0, else as by Tau_metadata.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_metadata_nested(
    name: *const c_char,
    value: *mut c_void,
    in_context: c_int,
) {
    guard::call(|| {
        // SAFETY: the interface's contract.
        let pairs = unsafe { flatten(text(name, "a metadata name")?, value_of(value)?, &[]) };
        if in_context != 0 {
            set_on_call(|_| true, pairs);
        } else {
            let thread = control::Tau_get_tid() as u32;
            (pairs.into_iter()).for_each(|(name, value)| pairs::set(thread, name, value));
        }
        Some(())
    });
}
