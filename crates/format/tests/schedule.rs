//! Plays the schedules of a whole job, without files.

use std::time::Duration;

use tau_format::status::{Duty, FILES_PER_SECOND, Pace, Schedule};

const SECOND: Duration = Duration::from_secs(1);
const MILLISECOND: Duration = Duration::from_millis(1);

/// One rank's doings up to `end`. A checkpoint computes for `cost`, and a status for a twentieth of it.
fn play(
    mut schedule: Schedule,
    files: usize,
    cost: Duration,
    end: Duration,
    mut visit: impl FnMut(Duration, Duty),
) {
    let mut now = Duration::ZERO;
    while let Some((at, duty)) = schedule.next().filter(|next| next.0 < end) {
        now = now.max(at);
        visit(now, duty);
        match duty {
            Duty::TakeStatus => schedule.note_status(now, cost / 20, true),
            Duty::TakeCheckpoint => schedule.note_checkpoint(now, cost, files),
            Duty::WriteStatus | Duty::WriteCheckpoint => schedule.note_write(now),
        }
    }
}

fn moments(schedule: Schedule, cost: Duration, end: Duration, wanted: Duty) -> Vec<Duration> {
    let mut all = Vec::new();
    play(schedule, 3, cost, end, |at, duty| {
        all.extend((duty == wanted).then_some(at))
    });
    all
}

fn automatic(rank: u32, ranks: u32) -> Schedule {
    Schedule::new(rank, ranks, Pace::Automatic, true)
}

#[test]
fn a_hundred_thousand_ranks_keep_to_the_cap_in_every_second() {
    const RANKS: u32 = 100_000;
    const SECONDS: usize = 1500;
    let (mut files, mut last_first_checkpoint) = ([0; SECONDS + 1], Duration::ZERO);
    for rank in 0..RANKS {
        // They differ in their threads, and leave `MPI_Init` up to a second apart.
        let (threads, delay) = (1 + rank as usize % 3, MILLISECOND * (rank * 7919 % 1000));
        let (mut written, mut has_status) = (0, false);
        let visit = |at: Duration, duty| {
            has_status |= duty == Duty::WriteStatus;
            if matches!(duty, Duty::WriteStatus | Duty::WriteCheckpoint) {
                files[(at + delay).as_secs() as usize] += 1;
            }
            written += usize::from(duty == Duty::WriteCheckpoint);
            if duty == Duty::WriteCheckpoint && written == threads {
                last_first_checkpoint = last_first_checkpoint.max(at);
            }
        };
        let end = SECOND * SECONDS as u32;
        play(automatic(rank, RANKS), threads, MILLISECOND, end, visit);
        assert!(has_status && written >= threads, "rank {rank}");
    }
    let busiest = *files.iter().max().unwrap();
    println!(
        "at most {busiest} files a second; all had a checkpoint after {last_first_checkpoint:?}"
    );
    assert!((FILES_PER_SECOND..FILES_PER_SECOND * 21 / 20).contains(&busiest));
}

#[test]
fn a_kill_loses_a_tenth_of_the_run_or_forty_seconds() {
    let week = SECOND * 7 * 24 * 3600;
    let taken = moments(
        automatic(3, 64),
        10 * MILLISECOND,
        week,
        Duty::TakeCheckpoint,
    );
    assert_eq!(taken[0], 40 * SECOND);
    for pair in taken.windows(2) {
        assert!(pair[1] - pair[0] <= (pair[1] / 10).max(40 * SECOND));
    }
    assert!((80..100).contains(&taken.len()), "{}", taken.len());
}

#[test]
fn all_ranks_compute_at_the_same_moments() {
    for duty in [Duty::TakeStatus, Duty::TakeCheckpoint] {
        let of = |rank, cost| moments(automatic(rank, 1000), cost, 7200 * SECOND, duty);
        let (quick, slow) = (of(0, MILLISECOND), of(999, 300 * MILLISECOND));
        assert!(slow.len() > 5 && slow.len() < quick.len());
        assert!(slow.iter().all(|at| quick.contains(at)), "{duty:?}");
    }
}

#[test]
fn a_costly_profile_is_taken_less_often() {
    let (cost, end) = (SECOND, 24 * 3600 * SECOND);
    let count = |duty| moments(automatic(0, 1), cost, end, duty).len() as u32;
    let spent = cost * count(Duty::TakeCheckpoint) + cost / 20 * count(Duty::TakeStatus);
    assert!(spent > end / 5000 && spent < end / 1000, "{spent:?}");
}

#[test]
fn a_chosen_interval_gives_way_to_the_cap() {
    for (ranks, expected) in [(250, SECOND), (10_000, 40 * SECOND)] {
        let live = Schedule::new(1, ranks, Pace::Every(SECOND), false);
        let written = moments(live, MILLISECOND, 200 * SECOND, Duty::WriteStatus);
        assert_eq!(written[3] - written[2], expected);
    }
}
