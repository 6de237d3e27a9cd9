//! The rows and stacks of the ranks' leads: summed over all, and whole for those with the most work.

use rustc_hash::FxHashMap;

use super::Account;
use crate::summary::Timers;
use crate::summary::samples::{Activity, Stretch};

/// So many ranks stand for a larger group of slow ones.
const KEPT: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Its place in the summary.
    pub timer: usize,
    pub calls: f64,
    /// Exclusive.
    pub time: f64,
}

#[derive(Default)]
pub struct Detail {
    pub rank: i32,
    net_work: f64,
    pub rows: Vec<Row>,
    /// Those outside MPI.
    pub stretches: Vec<Stretch>,
}

impl Detail {
    pub(super) fn fill(&mut self, timers: &Timers, metric: usize, stretches: &[Stretch]) {
        let rows = timers
            .rows_of_last_thread()
            .map(|(timer, calls, values)| Row {
                timer,
                calls: calls as f64,
                time: values[metric].exclusive,
            });
        self.rows.clear();
        self.rows.extend(rows);
        self.stretches.clear();
        (self.stretches).extend(stretches.iter().filter(|it| !it.frames.is_empty()).cloned());
    }
}

#[derive(Default)]
pub struct Details {
    /// The most work first.
    pub slowest: Vec<Detail>,
    /// By a timer's place.
    pub rows: Vec<Row>,
    pub outside_mpi: StackSums,
    pub outside_regions: StackSums,
    pub in_io: StackSums,
}

impl Details {
    /// Leaves any other in `detail`, for its memory.
    pub(super) fn add(&mut self, account: &Account, detail: &mut Detail) {
        Row::add_all(&mut self.rows, &detail.rows);
        for stretch in &detail.stretches {
            self.outside_mpi.add(stretch);
            if !stretch.is_in_region && account.team.threads > 1 {
                self.outside_regions.add(stretch);
            }
            if stretch.activity == Activity::Io {
                self.in_io.add(stretch);
            }
        }
        (detail.rank, detail.net_work) = (account.rank, account.net_work());
        let place = (self.slowest).partition_point(|it| it.net_work >= detail.net_work);
        if place < KEPT {
            let spare = (self.slowest.len() == KEPT).then(|| self.slowest.pop());
            let kept = std::mem::replace(detail, spare.flatten().unwrap_or_default());
            self.slowest.insert(place, kept);
        }
    }
}

impl Row {
    /// `sums` are by a timer's place, and over so many ranks.
    pub fn mean_in(sums: &[Self], timer: usize, ranks: f64) -> Self {
        let sum = sums.get(timer).copied().unwrap_or_default();
        Self {
            timer,
            calls: sum.calls / ranks,
            time: sum.time / ranks,
        }
    }

    /// `sums` are by a timer's place.
    pub fn add_all(sums: &mut Vec<Self>, rows: &[Self]) {
        for row in rows {
            if sums.len() <= row.timer {
                sums.resize(row.timer + 1, Self::default());
            }
            let sum = &mut sums[row.timer];
            (sum.timer, sum.calls, sum.time) =
                (row.timer, sum.calls + row.calls, sum.time + row.time);
        }
    }
}

#[derive(Default)]
pub struct StackSums {
    pub time: f64,
    pub samples: u64,
    /// By a function's place.
    pub functions: Vec<FunctionSum>,
    /// By a function's place and a line's number, with what is called there.
    pub lines: FxHashMap<(usize, u32), f64>,
    stacks: u64,
}

#[derive(Clone, Copy, Default)]
pub struct FunctionSum {
    /// As the innermost of the program's frames.
    pub own: f64,
    pub total: f64,
    /// Each stack's time, times the frames above the function.
    depths: f64,
    last_stack: u64,
}

impl FunctionSum {
    pub fn depth(&self) -> f64 {
        self.depths / self.total
    }
}

impl StackSums {
    pub fn add(&mut self, Stretch { frames, tally, .. }: &Stretch) {
        self.time += tally.time;
        self.samples = self.samples.saturating_add(tally.count);
        self.stacks += 1;
        // From the inside, so that a recursive function has its innermost line.
        for (depth, frame) in frames.iter().enumerate().rev() {
            if self.functions.len() <= frame.function {
                (self.functions).resize(frame.function + 1, FunctionSum::default());
            }
            let sum = &mut self.functions[frame.function];
            if std::mem::replace(&mut sum.last_stack, self.stacks) == self.stacks {
                continue;
            }
            sum.own += if depth + 1 == frames.len() {
                tally.time
            } else {
                0.0
            };
            sum.total += tally.time;
            sum.depths += depth as f64 * tally.time;
            if frame.line_number > 0 {
                *(self.lines.entry((frame.function, frame.line_number))).or_default() += tally.time;
            }
        }
    }

    pub fn of(&self, function: usize) -> FunctionSum {
        self.functions.get(function).copied().unwrap_or_default()
    }
}
