//! A trace's timeline, its waits and its critical path.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tau_format::ThreadId;

use super::packed::Table;
use crate::report::waits::{DOUBTFUL, chief_ranks, headlines, place, share_of_run};
use crate::summary::share;
use crate::trace::strip::Block;
use crate::trace::waits::timeline::{Row, Subject, Timeline, kind_and_cause};
use crate::trace::waits::{Activity, Analysis, ByRank, MpiCall};

/// Of waits and of the path's parts, and of the ranks of each.
const MOST_LISTED: usize = 1000;
const MOST_RANKS: usize = 16;

/// Times are microseconds since the trace's first record.
pub fn timeline(timeline: &Timeline) -> Value {
    let blocks = timeline.rows.iter().flat_map(|row| &row.blocks);
    let mut used = BTreeMap::from_iter(blocks.map(|block| (block.key, 0)));
    (used.values_mut().zip(0..)).for_each(|(number, place)| *number = place);
    let subjects = used
        .keys()
        .map(|&key| match &timeline.subjects[key as usize] {
            Subject::Timer(name) => json!({ "label": name, "timer": name, "isMpi": false }),
            Subject::Mpi(call) => {
                json!({ "label": call.label(), "timer": row_of(call), "isMpi": true })
            }
        });
    let kinds = (timeline.kinds_of_wait.iter()).map(|(pattern, _)| pattern.name());
    let rows = timeline.rows.iter().map(|row| lane(timeline, row, &used));
    json!({
        "from": timeline.from - timeline.origin,
        "to": timeline.to - timeline.origin,
        "leftOut": timeline.left_out,
        "subjects": subjects.collect::<Value>(),
        "patterns": kinds.collect::<Value>(),
        "lanes": rows.collect::<Value>(),
    })
}

fn row_of(call: &MpiCall) -> &str {
    call.site.as_ref().unwrap_or(&call.name)
}

fn lane(timeline: &Timeline, row: &Row, subjects: &BTreeMap<u64, u32>) -> Value {
    let table = |blocks| {
        Table::<Block>::of(blocks)
            .number("from", |it| (it.from - timeline.origin) as f64)
            .number("length", |it| (it.to - it.from) as f64)
            .number("marked", |it| it.marked as f64)
            .number("pieces", |it| it.pieces as f64)
    };
    let cause = |wait: &Block| kind_and_cause(wait)[1];
    let row_of = |thread| {
        (timeline
            .rows
            .binary_search_by_key(&thread, |row| row.thread))
        .ok()
    };
    let ThreadId {
        node,
        context,
        thread,
    } = timeline.threads[row.thread];
    json!({
        "id": [node, context, thread],
        "grain": row.grain,
        "blocks": table(&row.blocks).number("subject", |it| subjects[&it.key].into()).done(),
        "waits": table(&row.waits)
            .number("pattern", |it| kind_and_cause(it)[0] as f64)
            .number("rank", |it| timeline.threads[cause(it)].node.into())
            .optional("lane", |it| row_of(cause(it)).map(|row| row as f64))
            .done(),
        "path": table(&row.path).done(),
    })
}

fn ranks(all: &ByRank) -> Value {
    let first = &all[..all.len().min(MOST_RANKS)];
    json!({ "chief": chief_ranks(all), "first": first, "count": all.len() })
}

pub fn waits(analysis: &Analysis) -> Value {
    let waits = analysis.waits.iter().take(MOST_LISTED).map(|wait| {
        json!({
            "place": place(wait),
            "timer": row_of(&wait.call),
            "pattern": wait.pattern.name(),
            "share": share_of_run(analysis, wait.micros),
            "time": wait.micros,
            "count": wait.count,
            "waiting": ranks(&wait.waiting),
            "causing": ranks(&wait.causing),
            "caveats": wait.is_doubtful.then_some([DOUBTFUL]),
        })
    });
    let path = analysis.path.iter().take(MOST_LISTED).map(|part| {
        json!({
            "activity": part.activity.label(),
            "timer": match &part.activity {
                Activity::Timer(name) => name,
                Activity::WorkBefore(call) | Activity::Mpi(call) => row_of(call),
            },
            "share": share(part.micros as f64, analysis.elapsed as f64),
            "time": part.micros,
            "mean": part.mean,
            "imbalance": part.imbalance(),
            "ranks": ranks(&part.ranks),
        })
    });
    json!({
        "headlines": headlines(analysis),
        "notices": analysis.notices,
        "waits": waits.collect::<Value>(),
        "waitCount": analysis.waits.len(),
        "path": path.collect::<Value>(),
        "pathCount": analysis.path.len(),
    })
}
