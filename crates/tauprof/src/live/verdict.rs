//! What the ranks' waits amount to. It calls a deadlock only what `waiting` has shown to be one.

use rustc_hash::FxHashSet;
use tau_format::status::Status;

use super::groups::Survey;
use super::ranks::listed;
use super::span;
use super::stand::Kind;
use super::waiting::{Gathering, LONG, Waiting};
use crate::terminal::Tone;

/// The gravest first. Empty for a job that is getting on.
pub fn of(survey: &Survey) -> Vec<(Tone, String)> {
    let waiting = Waiting::of(survey);
    let cycle = waiting.cycle();
    let is_dead = cycle
        .as_ref()
        .is_some_and(|it| !it.iter().any(|&place| may_be_in_transit(&waiting, place)));
    let cycle = cycle.map(|cycle| describe_cycle(survey, &waiting, &cycle, is_dead));
    let mut gatherings = Vec::from_iter(
        waiting
            .gatherings
            .iter()
            .filter(|it| !it.missing.is_empty()),
    );
    gatherings.sort_by_key(|it| it.missing.len());
    let gathering = gatherings
        .first()
        .and_then(|it| latecomers(survey, &waiting, it));
    let chain = (cycle.is_none() && gathering.is_none()).then(|| end_of_chain(survey, &waiting));
    let grave = if is_dead { Tone::Bad } else { Tone::Warning };
    let findings = [
        (grave, standstill(survey, &waiting, is_dead)),
        (grave, cycle),
        (Tone::Warning, gathering.or(chain.flatten())),
    ];
    (findings
        .into_iter()
        .filter_map(|(tone, text)| Some((tone, text?))))
    .collect()
}

/// The other side may have posted its part, and gone on to another call.
fn may_be_in_transit(waiting: &Waiting, place: usize) -> bool {
    const LEAST_BYTES_PER_SECOND: u64 = 10_000_000;
    waiting.calls[place].is_some_and(|it| it.bytes / LEAST_BYTES_PER_SECOND >= it.lasted.as_secs())
}

fn standstill(survey: &Survey, waiting: &Waiting, is_dead: bool) -> Option<String> {
    let job = survey.job;
    if job.ranks().is_empty() {
        let sleeps = job
            .statuses
            .iter()
            .flat_map(|it| &it.threads)
            .map(|it| it.asleep);
        let least = sleeps.min().flatten().filter(|&time| time >= LONG)?;
        return Some(format!(
            "No thread that is measured has run for {}.",
            span(least)
        ));
    }
    job.absent.iter().all(|it| it.1.is_some()).then_some(())?;
    let quiet = |(place, status): (usize, &Status)| match survey.stands[place].kind {
        Kind::Polling => {
            let later = status.clock.saturating_sub(waiting.moment);
            survey.stands[place].lasted.saturating_sub(later)
        }
        _ => waiting.waited(place),
    };
    let least = job.ranks().iter().enumerate().map(quiet).min();
    let least = span(least.filter(|&time| time >= LONG)?);
    let has_pairs = (0..waiting.calls.len()).any(|place| waiting.awaited_by(place).is_some());
    let has_latecomers = waiting.gatherings.iter().any(|it| !it.missing.is_empty());
    let are_partners_known = waiting.calls.iter().flatten().all(|call| {
        !call.waits.is_empty() && call.waits.iter().all(|wait| wait.within().is_some())
    });
    Some(if survey.stands.iter().any(|it| it.kind == Kind::Polling) {
        format!(
            "No rank has finished an MPI call other than a test for {least}. Those that poll may be \
             computing between their tests, or waiting in vain."
        )
    } else if is_dead {
        format!("No rank has made progress for {least}.")
    } else if has_pairs || has_latecomers || !are_partners_known {
        format!("No rank has finished an MPI call for {least}.")
    } else {
        format!(
            "No rank has finished an MPI call for {least}, but none is seen to lack a partner. It \
             may be a large transfer, or calls whose arguments disagree."
        )
    })
}

fn describe_cycle(survey: &Survey, waiting: &Waiting, cycle: &[usize], is_dead: bool) -> String {
    const MOST_SHOWN: usize = 4;
    // Another thread of such a rank may yet wake up and call MPI.
    let is_sure = |&place: &usize| {
        !survey.job.statuses[place].is_concurrent
            && waiting.calls[place].is_some_and(|call| call.waits.len() == 1)
    };
    let step = |(number, &place): (usize, &usize)| {
        let (call, next) = (
            survey.stands[place].what_and_where(),
            cycle[(number + 1) % cycle.len()],
        );
        format!("waits in {call} for rank {}", waiting.rank(next))
    };
    let steps = Vec::from_iter(cycle.iter().enumerate().take(MOST_SHOWN).map(step));
    let rest = match cycle.len() > MOST_SHOWN {
        true => format!(", and so on around a cycle of {} ranks", cycle.len()),
        false => String::new(),
    };
    format!(
        "{}: rank {} {}{rest}.",
        match (is_dead, cycle.iter().all(is_sure)) {
            (true, true) => "Deadlock",
            (true, false) => "Likely deadlock",
            (false, _) => "A cycle of waits, unless a large message is still on its way",
        },
        waiting.rank(cycle[0]),
        steps.join(", which ")
    )
}

fn latecomers(survey: &Survey, waiting: &Waiting, gathering: &Gathering) -> Option<String> {
    let places = gathering
        .present
        .iter()
        .filter_map(|&rank| survey.place_of(rank));
    let longest = places.max_by_key(|&place| waiting.waited(place))?;
    let stand = &survey.stands[longest];
    let call = match stand.what == gathering.name {
        true => stand.what_and_where(),
        false => gathering.name.into(),
    };
    let is_heard = |rank: &&u32| survey.place_of(**rank).is_some() || has_ended(survey, **rank);
    let missing = Vec::from_iter(gathering.missing.iter().filter(is_heard).copied());
    // One that waits itself is not the cause, and may have been there already.
    let waits =
        |rank: &&u32| (survey.place_of(**rank)).is_some_and(|it| waiting.calls[it].is_some());
    let first = *missing.iter().min_by_key(waits)?;
    let verbs = |ranks: &[u32], one, more| if ranks.len() == 1 { one } else { more };
    let state = match gathering.is_synchronizing {
        true => verbs(&missing, "has not reached", "have not reached"),
        false => verbs(&missing, "is not in", "are not in"),
    };
    Some(format!(
        "{} {state} {call}, where {} {} waited for up to {}. Rank {first} {}.",
        capitalized(listed(&missing)),
        listed(&gathering.present),
        verbs(&gathering.present, "has", "have"),
        span(stand.lasted),
        survey.stand_of(first).doing()
    ))
}

fn has_ended(survey: &Survey, rank: u32) -> bool {
    let absent = &survey.job.absent;
    (absent.binary_search_by_key(&rank, |it| it.0)).is_ok_and(|place| absent[place].1.is_some())
}

/// Follows the longest wait to a rank that does not wait.
fn end_of_chain(survey: &Survey, waiting: &Waiting) -> Option<String> {
    let places = (0..waiting.calls.len()).filter(|&place| waiting.awaited_by(place).is_some());
    let mut place = places.rev().max_by_key(|&place| waiting.waited(place))?;
    let mut seen = FxHashSet::from_iter([place]);
    let awaited = loop {
        let rank = waiting.awaited_by(place)?;
        match survey
            .place_of(rank)
            .filter(|&it| waiting.awaited_by(it).is_some())
        {
            Some(next) => place = seen.insert(next).then_some(next)?,
            None => break rank,
        }
    };
    let stand = &survey.stands[place];
    Some(format!(
        "Rank {} has waited for {} in {} for rank {awaited}, which {}.",
        waiting.rank(place),
        span(stand.lasted),
        stand.what_and_where(),
        survey.stand_of(awaited).doing()
    ))
}

fn capitalized(text: String) -> String {
    text.strip_prefix('r')
        .map_or(text.clone(), |rest| format!("R{rest}"))
}
