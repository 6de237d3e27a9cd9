//! What keeps the threads of OpenMP's teams from working.

use tau_format::names::ROOT;
use tau_format::names::openmp::{self, Construct, NESTED};

use super::culprit::Contrast;
use super::finding::{Finding, Kind};
use super::words::{self, Place, count, percent, time};
use super::{Case, largest_by, mean};
use crate::summary::accounts::Account;
use crate::summary::by_thread::Subject;
use crate::summary::openmp::{OpenMp, Region, Worker};
use crate::summary::{Timer, share};
use crate::units::counted;

pub(super) fn findings(case: &Case) -> Vec<Finding> {
    /// Shared cores alone can make a region this uneven.
    const BY_CROWDING: f64 = 0.25;
    let Some(openmp) = case.summary.openmp.as_ref().filter(|it| it.has_one_team()) else {
        return Vec::new();
    };
    let is_shared = |it: &&Region| it.threads > 1 && it.calls > 0 && !it.place.ends_with(NESTED);
    let (mut found, mut losses) = (Vec::from_iter(serial_part(case, openmp)), Vec::new());
    for region in openmp.regions.iter().filter(is_shared) {
        // The other ranks wait for the one where it is most uneven.
        let worst = region.most_uneven.filter(|(worker, gain)| {
            *gain >= case.least_gain() && (!case.is_crowded || *gain >= BY_CROWDING * worker.work)
        });
        let is_uneven = worst.is_some();
        found.extend(worst.map(|(worker, gain)| uneven(case, region, worker, gain)));
        let work = if is_uneven {
            region.most_work
        } else {
            region.mean_work
        };
        losses.push((region, openmp.per_rank(region.time - work).max(0.0)));
    }
    let lost = losses.iter().map(|it| it.1).sum::<f64>();
    if lost >= case.least_waiting() && !case.is_crowded {
        found.extend(largest_by(losses, |it| it.1).map(|top| waits(case, top, lost)));
    }
    found
}

fn place_of(case: &Case, region: &Region) -> Place {
    let name = format!("{} {}", openmp::REGION, region.name());
    let timer = case.summary.timers.iter().position(|it| it.name == name);
    Place {
        text: words::region(&region.place, &region.location),
        subject: timer.map(Subject::Timer),
    }
}

fn uneven(case: &Case, region: &Region, busiest: Worker, gain: f64) -> Finding {
    let (place, imbalance) = (place_of(case, region), share(gain, busiest.work));
    let text = format!(
        "in {}, the others wait for thread {}{}, which works {} more than the mean of {}: an imbalance of {}",
        place.text,
        busiest.number.unwrap_or(busiest.id.thread),
        if case.ranks.len() > 1 {
            format!(" of rank {}", busiest.id.node)
        } else {
            String::new()
        },
        time(gain),
        counted(region.threads.into(), "thread"),
        percent(imbalance)
    );
    let next_step = "divide the work more evenly, as with schedule(dynamic), and do less under master or single";
    Finding {
        ranks: vec![busiest.id.node],
        place: Some(place),
        ..Finding::new(Kind::UnevenRegion, gain, &text, next_step)
    }
}

/// `of_region` is the part of `lost` that is in the region which has most.
fn waits(case: &Case, (region, of_region): (&Region, f64), lost: f64) -> Finding {
    /// The fork and the join take much of a region that is shorter.
    const SHORT: f64 = 20.0;
    let (place, each) = (
        place_of(case, region),
        share(region.time, region.calls as f64),
    );
    let is_its_wait = |timer: &&Timer| {
        let parts = openmp::parse(&timer.name).filter(|_| timer.kind.is_flat());
        parts.is_some_and(|(construct, place, _)| {
            matches!(construct, Construct::Wait | Construct::ClosingBarrier)
                && place == region.place
        })
    };
    let (mut at_locks, mut in_all) = (0.0, 0.0);
    for timer in case.summary.timers.iter().filter(is_its_wait) {
        let time = timer.values[case.metric].exclusive.total;
        let is_lock = !timer.name.contains("Barrier") && !timer.name.contains("Task");
        (at_locks, in_all) = (at_locks + if is_lock { time } else { 0.0 }, in_all + time);
    }
    // Threads that pass a lock in turn then wait as long again at the next barrier.
    let is_lock = share(at_locks, in_all) >= 0.3;
    let (cause, next_step) = match is_lock {
        true => (
            "since they take turns at a lock or a critical section".into(),
            "hold it for less, or give each thread its own sum with a reduction",
        ),
        false if each < SHORT => (
            format!(
                "which runs {} times for {} each",
                count(region.calls as f64 / case.ranks.len() as f64),
                time(each)
            ),
            "open the region once around the outer loop, or leave so little work to one thread",
        ),
        false => (
            "mostly at barriers, for a thread that changes from time to time".into(),
            "use schedule(dynamic), or nowait where no thread needs another's results",
        ),
    };
    let within = words::within(lost, of_region, &place);
    let text = format!("threads each idle {}{within}, {cause}", time(lost));
    Finding {
        place: Some(place),
        ..Finding::new(Kind::OpenMpWaits, lost, &text, next_step)
    }
}

fn serial_part(case: &Case, openmp: &OpenMp) -> Option<Finding> {
    let teams = case.ranks.iter().filter(|rank| rank.team.threads > 1);
    let threads = mean(teams.clone().map(Account::threads));
    let outside = mean(
        teams
            .clone()
            .map(|it| (it.lead.useful() - it.team.in_regions).max(0.0)),
    );
    let unshared =
        (openmp.regions.iter()).filter(|it| it.threads == 1 && !it.place.ends_with(NESTED));
    let inside = openmp.per_rank(unshared.clone().map(|it| it.time).sum());
    let gain = (outside + inside) * share(threads - 1.0, threads);
    (gain >= case.least_rough_gain()).then_some(())?;
    let (place, whereabouts) = match largest_by(unshared, |it| it.time).filter(|_| inside > outside)
    {
        Some(region) => (
            Some(place_of(case, region)),
            "mostly in regions that have no second thread",
        ),
        None => {
            let sampled =
                Contrast::of_sums(case.summary, &case.accounts.details.outside_regions).culprit();
            (
                sampled.map(|it| it.place).or_else(|| leads_own_timer(case)),
                "outside the regions",
            )
        }
    };
    let text = format!(
        "one thread of {} works alone for {}, {} of the run, {whereabouts}{}",
        count(threads),
        time(outside + inside),
        percent(share(outside + inside, case.elapsed)),
        (place.as_ref()).map_or(String::new(), |it| format!(", most of all in {}", it.text))
    );
    let next_step = "make that code parallel, or use more ranks and fewer threads";
    Some(Finding {
        ranks: teams.map(|it| it.rank).collect(),
        place,
        ..Finding::new(Kind::SerialPart, gain, &text, next_step)
    })
}

/// The longest of those that no other thread of a rank has run.
fn leads_own_timer(case: &Case) -> Option<Place> {
    let is_it = |(_, timer): &(usize, &Timer)| {
        let is_runtimes = ["MPI", "OpenMP_", ROOT]
            .iter()
            .any(|it| timer.name.starts_with(it));
        timer.kind.is_flat() && timer.threads == timer.ranks && !is_runtimes
    };
    let timers = case.summary.timers.iter().enumerate().filter(is_it);
    let (place, _) = largest_by(timers, |it| it.1.values[case.metric].exclusive.total)?;
    Some(Place::of_timer(case.summary, place))
}
