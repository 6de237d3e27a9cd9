//! When a rank takes its statuses and checkpoints, and when it writes them. It asks no other rank.
//!
//! Taking one uses the processor, and a rank that is held up holds up those that wait for it. So all
//! ranks take theirs at the same moments of the job's clock. Writing loads the file system, so there
//! they take turns: each has one in every *cycle*, and writes one file in it.

use std::time::Duration;

/// The most that a job's ranks write together, whatever their number.
pub const FILES_PER_SECOND: u32 = 500;

const STATUS_INTERVALS: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(60)];
const LEAST_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(40);
/// The intervals grow to these parts of the time so far.
const STATUSES_IN_RUN: u32 = 100;
const CHECKPOINTS_IN_RUN: u32 = 10;
/// Each waits at least so many times as long as the last has computed: 0.075% for the two. But the
/// first ones read the program's symbols, so no status waits for over a quarter of the time so far,
/// and no checkpoint for over all of it.
const STATUS_REST: u32 = 4000;
const CHECKPOINT_REST: u32 = 2000;
/// For a status whose interval the user has chosen.
const LEAST_REST: u32 = 20;

/// How often something is done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Never,
    Automatic,
    Every(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    TakeStatus,
    TakeCheckpoint,
    WriteStatus,
    /// One of its files.
    WriteCheckpoint,
}

/// All its moments are of the job's clock.
pub struct Schedule {
    /// Where this rank's turn is in each cycle.
    offset: Duration,
    cycle: Duration,
    status_pace: Pace,
    /// `None` for never.
    status_at: Option<Duration>,
    /// How far it has come among the moments that all ranks share.
    status_moment: Duration,
    checkpoint_at: Option<Duration>,
    is_automatic: bool,
    is_status_waiting: bool,
    files_waiting: usize,
    /// No file is written before this.
    free_at: Duration,
}

impl Schedule {
    /// Checkpoints that are not automatic are taken only when `hasten` asks for one.
    pub fn new(rank: u32, ranks: u32, status_pace: Pace, is_automatic: bool) -> Self {
        let (turn, ranks) = (Duration::from_secs(1) / FILES_PER_SECOND, ranks.max(1));
        let mut new = Self {
            offset: turn * (rank % ranks),
            cycle: turn * ranks,
            status_pace,
            status_at: None,
            status_moment: Duration::ZERO,
            checkpoint_at: is_automatic.then_some(LEAST_CHECKPOINT_INTERVAL),
            is_automatic,
            is_status_waiting: false,
            files_waiting: 0,
            free_at: Duration::ZERO,
        };
        new.status_at = new.status_interval(Duration::ZERO).map(|it| it.0);
        new
    }

    /// The interval at about this moment: as wished for, and as the job's size allows. Every second
    /// turn is left to the checkpoints.
    fn status_interval(&self, at: Duration) -> Option<(Duration, Duration)> {
        let [least, most] = STATUS_INTERVALS;
        let wished = match self.status_pace {
            Pace::Never => return None,
            Pace::Automatic => next_multiple(at / STATUSES_IN_RUN, least).min(most),
            Pace::Every(interval) => interval,
        };
        Some((wished, next_multiple(2 * self.cycle, wished)))
    }

    /// What is to be done next, and when.
    pub fn next(&self) -> Option<(Duration, Duty)> {
        let since_turn = self.free_at + self.cycle - self.offset;
        let turn = next_multiple(since_turn, self.cycle) + self.offset - self.cycle;
        let write = match (self.is_status_waiting, self.files_waiting) {
            (true, _) => Some((turn, Duty::WriteStatus)),
            (_, 1..) => Some((turn, Duty::WriteCheckpoint)),
            _ => None,
        };
        // A new checkpoint would keep the last files of the one before from ever being written.
        let checkpoint = self.checkpoint_at.filter(|_| self.files_waiting == 0);
        let duties = [
            self.status_at.map(|at| (at, Duty::TakeStatus)),
            checkpoint.map(|at| (at, Duty::TakeCheckpoint)),
            write,
        ];
        duties.into_iter().flatten().min_by_key(|duty| duty.0)
    }

    pub fn until_next_status(&self, now: Duration) -> Duration {
        self.status_at.unwrap_or(now).saturating_sub(now)
    }

    /// The process may be about to die. Its checkpoint still waits for its turns.
    pub fn hasten(&mut self, now: Duration) {
        self.checkpoint_at = Some(now);
        self.files_waiting = 0;
        self.status_at = self.status_at.map(|at| at.min(now));
    }

    /// `cost` is the processor's time that it has taken.
    pub fn note_status(&mut self, now: Duration, cost: Duration, is_taken: bool) {
        let rest = match self.status_pace {
            Pace::Automatic => (cost * STATUS_REST).min(now / 4),
            _ => cost * LEAST_REST,
        };
        self.status_at = self.status_at.and_then(|_| {
            while self.status_moment <= now + rest {
                let step = self.status_interval(self.status_moment)?.1;
                self.status_moment = next_multiple(self.status_moment + step / 2, step);
            }
            Some(self.status_moment)
        });
        self.is_status_waiting |= is_taken;
        self.free_at = self.free_at.max(now);
    }

    pub fn note_checkpoint(&mut self, now: Duration, cost: Duration, files: usize) {
        let earliest = now + (cost * CHECKPOINT_REST).min(now);
        let after = |at: &Duration| {
            let step = (*at / CHECKPOINTS_IN_RUN).max(LEAST_CHECKPOINT_INTERVAL);
            Some(*at + step)
        };
        let mut moments = std::iter::successors(Some(LEAST_CHECKPOINT_INTERVAL), after);
        self.checkpoint_at = moments.find(|&at| at > earliest);
        self.checkpoint_at.take_if(|_| !self.is_automatic);
        self.files_waiting = files;
        self.free_at = self.free_at.max(now);
    }

    /// The turn has been used, for the duty that `next` gave.
    pub fn note_write(&mut self, now: Duration) {
        if !std::mem::take(&mut self.is_status_waiting) {
            self.files_waiting = self.files_waiting.saturating_sub(1);
        }
        self.free_at = now + Duration::from_nanos(1);
    }
}

/// The least that is not below `time`, and not zero.
fn next_multiple(time: Duration, step: Duration) -> Duration {
    let step = step.as_nanos().max(1);
    Duration::from_nanos((time.as_nanos().max(1).next_multiple_of(step)) as u64)
}
