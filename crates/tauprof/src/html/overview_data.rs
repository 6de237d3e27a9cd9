//! The page's JSON for its opening: which run this is, and its main figures.

use serde_json::{Value, json};
use tau_format::ThreadId;

use super::{id_of, timers_data};
use crate::short_names::fitted;
use crate::summary::by_thread::Subject;
use crate::summary::metadata_values::{rank_list, ranks_of, thread_list};
use crate::summary::{Summary, Timer, share};
use crate::units::{Unit, counted, is_wall_clock, percent};

/// The letters of a name on a tile.
const ROOM: usize = 40;

pub fn facts(summary: &Summary) -> Vec<String> {
    let mut hosts = Vec::from_iter(summary.threads.iter().map(|thread| &*thread.host));
    hosts.retain(|host| !host.is_empty());
    hosts.sort_unstable();
    hosts.dedup();
    let hosts = match hosts.len() {
        0..=2 => hosts.join(", "),
        count => counted(count as u64, "host"),
    };
    let start = summary.attribute("Local Time").unwrap_or_default();
    let facts = [hosts, start.replace('T', " ")].into_iter();
    facts.filter(|fact| !fact.is_empty()).collect()
}

fn thread_name(summary: &Summary, id: ThreadId) -> String {
    match summary.threads.len() > summary.rank_count() {
        _ if summary.summed.is_some() => "one thread".into(),
        true => format!("rank {}, thread {}", id.node, id.thread),
        false => format!("rank {}", id.node),
    }
}

/// Those that `--rank` and `--thread` have left.
pub fn chosen_threads(summary: &Summary) -> String {
    const MOST_NAMED: usize = 4;
    let ids: Vec<ThreadId> = summary.threads.iter().map(|thread| thread.id).collect();
    let ranks = ranks_of(&ids);
    match ids[..] {
        [only] => format!("rank {}, thread {}", only.node, only.thread),
        _ if ids.len() > ranks.len() && ids.len() <= MOST_NAMED => thread_list(ids),
        _ => format!(
            "{} of {}",
            counted(ids.len() as u64, "thread"),
            rank_list(&ranks)
        ),
    }
}

/// Each a label, a figure, a note, and the id of what it is about.
pub fn tiles(summary: &Summary, metric: usize) -> Value {
    let tile = |label: &str, figure: String, note: &str, about: Option<Subject>| {
        json!([label, figure, note, about.map(|it| id_of(summary, it))])
    };
    let (unit, total) = (summary.unit(metric), summary.total(metric));
    let timers =
        Vec::from_iter((summary.timers.iter().enumerate()).filter(|it| it.1.kind.is_flat()));
    let spread = |timer: &Timer| timer.values[metric].exclusive;
    let most = |key: &dyn Fn(&Timer) -> f64| {
        (timers.iter().rev()).max_by(|a, b| key(a.1).total_cmp(&key(b.1)))
    };

    let mut tiles = vec![tile(
        match &*summary.metrics[metric] {
            name if is_wall_clock(name) => "Run time",
            name => name,
        },
        unit.show(summary.longest_thread(metric)),
        &summary.extent(),
        None,
    )];
    if let Some(samples) = (summary.samples_in(metric)).filter(|_| !summary.has_timed_functions()) {
        let functions = (samples.functions.iter().enumerate()).filter(|it| it.1.is_listed());
        let hottest = functions.max_by(|a, b| a.1.own.time().total_cmp(&b.1.own.time()));
        tiles.extend(hottest.map(|(place, function)| {
            let figure = percent(samples.share(function.own.time()));
            let about = Some(Subject::Function(place));
            tile(
                "Hottest function",
                figure,
                &fitted(&function.name, ROOM),
                about,
            )
        }));
    }
    tiles.extend(most(&|timer| spread(timer).total).map(|&(place, timer)| {
        let figure = percent(share(spread(timer).total, total));
        let about = Some(Subject::Timer(place));
        tile("Hottest timer", figure, &fitted(&timer.name, ROOM), about)
    }));
    let imbalance = timers_data::imbalance(summary, metric);
    let of_work =
        |timer: &Timer| imbalance(timer).filter(|it| !timer.is_wait() && it.excess() > 0.0);
    let uneven = most(&|timer| of_work(timer).map_or(0.0, |it| it.excess()));
    tiles.extend(uneven.and_then(|&(place, timer)| {
        let found = of_work(timer)?;
        let (name, thread) = (
            fitted(&timer.name, ROOM),
            thread_name(summary, found.max_thread),
        );
        let (figure, note) = (
            format!("+{}", unit.show(found.excess())),
            format!("above the mean: {name} on {thread}"),
        );
        Some(tile(
            "Costliest imbalance",
            figure,
            &note,
            Some(Subject::Timer(place)),
        ))
    }));
    let in_mpi = summary.mpi_total(metric);
    tiles.extend((in_mpi > 0.0).then(|| {
        let note = format!("{} over all threads", unit.show(in_mpi));
        tile("In MPI", percent(share(in_mpi, total)), &note, None)
    }));
    let calls = timers.iter().map(|it| it.1.calls as f64).sum();
    let note = counted(timers.len() as u64, "timer");
    tiles.push(tile("Calls", Unit::Count.show(calls), &note, None));
    tiles.into()
}
