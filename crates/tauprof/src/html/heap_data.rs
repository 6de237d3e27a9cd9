//! The page's JSON for the heap.

use serde_json::{Value, json};
use tau_format::names::heap::Moment;

use crate::report::heap::{headline, title};
use crate::summary::Summary;
use crate::summary::callers::{Caller, telling};
use crate::summary::heap::{Heap, Holder};

pub fn of(summary: &Summary) -> Option<Value> {
    let heap = Heap::of(summary)?;
    let holder = |holder: &Holder| {
        json!({
            "name": telling(&holder.stack).first().map(Caller::label).unwrap_or_default(),
            "stack": holder.stack.iter().map(Caller::label).collect::<Value>(),
            "timers": holder.timers,
            "bytes": holder.bytes,
            "margin": heap.margin(holder),
            "blocks": holder.blocks,
        })
    };
    let at = |moment| {
        Some(json!({
            "title": title(moment),
            "headline": headline(&heap, moment),
            "total": heap.total(moment)?,
            "holders": heap.holders(moment).iter().map(holder).collect::<Value>(),
        }))
    };
    Some(Moment::ALL.into_iter().filter_map(at).collect())
}
