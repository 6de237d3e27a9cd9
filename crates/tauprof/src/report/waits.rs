//! The rows of the view of waits, and its records.

use serde_json::{Value, json};

use super::Report;
use crate::records::{Records, values};
use crate::summary::metadata_values::rank_list;
use crate::summary::share;
use crate::trace::waits::{Activity, Analysis, ByRank, MpiCall, PathPart, Wait};
use crate::units::{Unit, counted, percent};

pub const NO_TRACE: &str =
    "This run has no trace of MPI calls. Record one with `tauprof run --trace`, or TAU_TRACE=1.";
pub const DOUBTFUL: (&str, &str) = (
    "doubtful",
    "the mean wait is shorter than the hosts' clocks differ, and so means nothing",
);

impl<'a> Report<'a> {
    pub fn waits(&self) -> Vec<&'a Wait> {
        let all = self.analysis.into_iter().flat_map(|it| &it.waits);
        all.filter(|it| self.matches(&place(it)) || self.matches(it.pattern.name()))
            .collect()
    }

    pub fn critical_path(&self) -> Vec<&'a PathPart> {
        let all = self.analysis.into_iter().flat_map(|it| &it.path);
        all.filter(|part| self.matches(&part.activity.label()))
            .collect()
    }
}

/// The call, with its site or else its timer, or both if they differ.
pub fn place(wait: &Wait) -> String {
    let is_site = |timer: &&String| {
        (wait.call.stack.first()).is_some_and(|it| timer.starts_with(&it.function))
    };
    match wait.timer.as_ref().filter(|timer| !is_site(timer)) {
        Some(timer) => format!("{}, under {timer}", wait.call.label()),
        None => wait.call.label(),
    }
}

/// Of all ranks' time.
pub fn share_of_run(analysis: &Analysis, micros: u64) -> f64 {
    share(
        micros as f64,
        analysis.elapsed as f64 * analysis.ranks as f64,
    )
}

/// `0, 2-7`: those with nine tenths of the time, in a few characters.
pub fn chief_ranks(ranks: &ByRank) -> String {
    const LONGEST: usize = 16;
    let total: u64 = ranks.iter().map(|rank| rank.1).sum();
    let mut sum = 0;
    let chief = ranks.iter().take_while(|rank| {
        let is_needed = (sum as f64) < 0.9 * total as f64 || rank.1 >= ranks[0].1 / 2;
        sum += rank.1;
        is_needed
    });
    let mut chief = Vec::from_iter(chief.map(|rank| rank.0));
    chief.sort_unstable();
    match rank_list(&chief).split_once(' ') {
        Some((_, list)) if list.len() <= LONGEST => list.into(),
        _ => format!("{} and {} more", ranks[0].0, chief.len() - 1),
    }
}

pub fn headlines(analysis: &Analysis) -> Vec<String> {
    let time = |micros: u64| Unit::Microseconds.show(micros as f64);
    let is_lower_bound = analysis.efficiency.is_none() && analysis.clock_error == 0;
    let waited = format!(
        "Waiting takes {}{} of the time of {}, in the {} between MPI's start and end.",
        if is_lower_bound { "at least " } else { "" },
        percent(share_of_run(analysis, analysis.waited())),
        counted(analysis.ranks as u64, "rank"),
        time(analysis.elapsed),
    );
    let efficiency = analysis.efficiency.map(|it| {
        format!(
            "Efficiency: load balance {:.2}, serialization {:.2}, transfer {:.2}. A network that cost nothing would make it {}.",
            it.load_balance(),
            it.serialization(),
            it.transfer(),
            time(it.ideal)
        )
    });
    [waited].into_iter().chain(efficiency).collect()
}

const FIELDS: &str =
    "kind pattern call function file line timer rank count time share imbalance doubtful";

fn call_fields(call: Option<&MpiCall>) -> Vec<Value> {
    let frame = call.and_then(|call| call.stack.first());
    values![
        call.map(|call| &*call.name),
        frame.map(|frame| &*frame.function),
        frame.map(|frame| &*frame.file),
        frame.map(|frame| frame.line).filter(|&line| line > 0)
    ]
}

/// Each wait and each part of the path has a row, and then one for each of its ranks.
pub fn records(report: &Report) -> Records {
    let Some(analysis) = report.analysis else {
        return Records::new(FIELDS, []);
    };
    let (mut rows, none) = (Vec::new(), || Value::Null);
    for wait in report.top(&report.waits()) {
        let mut add = |kind: &str, rank: Option<i32>, micros| {
            let (count, share) = (
                rank.is_none().then_some(wait.count),
                share_of_run(analysis, micros),
            );
            let timer = wait.timer.as_deref();
            rows.push([
                values![kind, wait.pattern.name()],
                call_fields(Some(&wait.call)),
                values![timer, rank, count, micros, share, none(), wait.is_doubtful],
            ]);
        };
        add("wait", None, wait.micros);
        (wait.waiting.iter()).for_each(|it| add("waiting", Some(it.0), it.1));
        (wait.causing.iter()).for_each(|it| add("causing", Some(it.0), it.1));
    }
    for part in report.top(&report.critical_path()) {
        let (what, call, timer) = match &part.activity {
            Activity::Timer(name) => ("timer", None, Some(&**name)),
            Activity::WorkBefore(call) => ("work before", Some(call), None),
            Activity::Mpi(call) => ("mpi", Some(call), None),
        };
        let mut add = |kind: &str, rank: Option<i32>, micros: u64| {
            let imbalance = rank.is_none().then(|| part.imbalance());
            let share = share(micros as f64, analysis.elapsed as f64);
            rows.push([
                values![kind, what],
                call_fields(call),
                values![timer, rank, none(), micros, share, imbalance, none()],
            ]);
        };
        add("path", None, part.micros);
        (part.ranks.iter()).for_each(|it| add("path_rank", Some(it.0), it.1));
    }
    Records::new(FIELDS, rows.into_iter().map(|parts| parts.concat()))
}

/// What is known of the trace as a whole.
pub fn figures(analysis: &Analysis) -> Value {
    let efficiency = analysis.efficiency;
    json!({
        "record_count": analysis.records,
        "rank_count": analysis.ranks,
        "elapsed": analysis.elapsed,
        "waited": analysis.waited(),
        "ideal": efficiency.map(|it| it.ideal),
        "useful_max": efficiency.map(|it| it.most_useful),
        "useful_mean": efficiency.map(|it| it.mean_useful),
        "load_balance": efficiency.map(|it| it.load_balance()),
        "serialization": efficiency.map(|it| it.serialization()),
        "transfer": efficiency.map(|it| it.transfer()),
        "clock_error": analysis.clock_error,
        "partial": analysis.is_partial,
        "notices": analysis.notices,
    })
}
