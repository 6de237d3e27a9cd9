//! Metadata that is tied to one call of a timer.

use std::collections::BTreeMap;

use tau_format::{Attribute, TimerContext};

use crate::measure::Call;
use crate::measure::clock::Rate;
use crate::sys::heap;
use crate::sys::lock::Shared;

/// The thread, when the call started, its timer, and the pair's name.
type Key = (u32, u64, &'static str, String);

static PAIRS: Shared<BTreeMap<Key, (Call, String)>> = Shared::new(BTreeMap::new());

/// Replaces the pair of this name that the call has already.
pub fn set(thread: u32, call: Call, name: String, value: String) {
    heap::require_room();
    PAIRS.with(|pairs| {
        pairs.insert(
            (thread, call.started, call.timer.label().text(), name),
            (call, value),
        )
    });
}

/// The calls were the parent's.
pub(super) fn restart_in_child() {
    PAIRS.try_with(BTreeMap::clear);
}

pub(super) fn of(thread: u32) -> Vec<Attribute> {
    let rate = Rate::measured();
    let attribute = |((.., name), (call, value)): (&Key, &(Call, String))| Attribute {
        context: Some(Box::new(TimerContext {
            timer: call.timer.label().text().into(),
            call_number: call.number,
            timestamp: rate.timestamp(call.started),
        })),
        ..Attribute::new(name, value)
    };
    let own = (thread, 0, "", String::new())..(thread + 1, 0, "", String::new());
    (PAIRS.try_with(|pairs| pairs.range(own).map(attribute).collect())).unwrap_or_default()
}
