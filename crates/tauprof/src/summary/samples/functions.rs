//! Samples by function and by line.

use std::ops::AddAssign;

use crate::terminal::harmless;
use rustc_hash::FxHashMap;
use tau_format::names::samples::{Frame, INCOMPLETE_STACK, OTHER_CALLERS, base_name};

use crate::places::Places;
use crate::summary::ranks::{ByRank, OverRanks};

/// A time that is known from samples.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub time: f64,
    pub count: u64,
    /// Of `time`, if samples fall at random.
    pub variance: f64,
}

impl Tally {
    pub(super) fn of(time: f64, count: u64) -> Self {
        Self {
            time,
            count,
            variance: time * time / count as f64,
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.time += other.time;
        self.count = self.count.saturating_add(other.count);
        self.variance += other.variance;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub running: Tally,
    pub blocked: Tally,
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.running += other.running;
        self.blocked += other.blocked;
    }
}

impl Amount {
    pub fn add(&mut self, tally: Tally, is_blocked: bool) {
        match is_blocked {
            true => self.blocked += tally,
            false => self.running += tally,
        }
    }

    pub fn both(&self) -> Tally {
        let mut both = self.running;
        both += self.blocked;
        both
    }

    pub fn time(&self) -> f64 {
        self.running.time + self.blocked.time
    }

    /// What to know of it: a word for a table, and the explanation.
    pub fn caveats(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        [
            (
                self.blocked.time > self.running.time,
                "blocked",
                "the thread mostly slept here, waiting for I/O, a lock or the clock",
            ),
            (
                (1..10).contains(&self.both().count),
                "few",
                "under 10 samples, so the share is rough",
            ),
        ]
        .into_iter()
        .filter_map(|(applies, word, meaning)| applies.then_some((word, meaning)))
    }
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The source file, or else the module. Empty if neither is known.
    pub file: String,
    pub own: Amount,
    /// With what it called. A stack counts once, however often the function is in it.
    pub total: Amount,
    /// Of its own time.
    pub over_ranks: Option<OverRanks>,
    /// Those that are known, the largest own time first.
    pub lines: Vec<Line>,
    last_stack: u64,
    by_rank: ByRank,
    /// The part of its own time that is within timers that wait.
    pub(super) in_waits: f64,
}

#[derive(Default)]
pub struct Line {
    pub number: u32,
    pub own: Amount,
    pub total: Amount,
    last_stack: u64,
}

impl Function {
    /// Whether it is code that some sample met, and no mere note on a stack.
    pub fn is_listed(&self) -> bool {
        self.total.time() > 0.0
            && ![
                INCOMPLETE_STACK,
                OTHER_CALLERS,
                tau_format::names::io::FRAME,
            ]
            .contains(&&*self.name)
    }

    /// Whether it mostly runs while its thread waits for others, as MPI's polling does.
    pub fn is_wait(&self) -> bool {
        2.0 * self.in_waits > self.own.time()
    }

    pub fn file_name(&self) -> String {
        let name = tau_symbols::spelling::path(base_name(&self.file));
        harmless(name.to_string_lossy().trim_matches(['[', ']']))
    }

    /// Its name, and its file if that tells more.
    pub fn label(&self) -> String {
        match &self.file_name() {
            file if self.name.contains(file) => self.name.clone(),
            file => format!("{} [{file}]", self.name),
        }
    }
}

/// A frame, by the places of its function and of its line in that.
#[derive(Clone, Copy)]
pub struct Site {
    pub function: usize,
    line: usize,
    /// Zero if it is not known.
    pub line_number: u32,
    pub is_blocked: bool,
}

#[derive(Default)]
pub(super) struct Functions {
    pub all: Vec<Function>,
    pub sampled: Amount,
    sites: Places<Option<Site>>,
    by_name: FxHashMap<(String, String), usize>,
    line_places: FxHashMap<(usize, u32), usize>,
    stacks_added: u64,
}

impl Functions {
    pub fn site(&mut self, text: &str) -> Option<Site> {
        self.sites.get(text, || {
            let frame = Frame::parse(text)?;
            let key = (frame.function.into_owned(), frame.file.to_owned());
            let function = *self.by_name.entry(key).or_insert_with_key(|(name, file)| {
                self.all.push(Function {
                    name: name.clone(),
                    file: file.clone(),
                    ..Function::default()
                });
                self.all.len() - 1
            });
            let lines = &mut self.all[function].lines;
            let line = *(self.line_places.entry((function, frame.line))).or_insert_with(|| {
                lines.push(Line {
                    number: frame.line,
                    ..Line::default()
                });
                lines.len() - 1
            });
            Some(Site {
                function,
                line,
                line_number: frame.line,
                is_blocked: frame.is_blocked,
            })
        })
    }

    pub fn add(&mut self, rank: i32, stack: &[Site], tally: Tally) {
        let Some(leaf) = stack.last() else {
            return;
        };
        self.stacks_added += 1;
        let is_new = |last: &mut u64| std::mem::replace(last, self.stacks_added) < *last;
        for site in stack {
            let function = &mut self.all[site.function];
            if is_new(&mut function.last_stack) {
                function.total.add(tally, leaf.is_blocked);
            }
            let line = &mut function.lines[site.line];
            if is_new(&mut line.last_stack) {
                line.total.add(tally, leaf.is_blocked);
            }
        }
        let function = &mut self.all[leaf.function];
        function.own.add(tally, leaf.is_blocked);
        function.lines[leaf.line].own.add(tally, leaf.is_blocked);
        self.sampled.add(tally, leaf.is_blocked);
        function.by_rank.add(rank, tally.time);
    }

    pub fn finish(mut self, ranks: usize) -> Vec<Function> {
        for function in &mut self.all {
            function.over_ranks = function.by_rank.finish(ranks);
            let lines = &mut function.lines;
            lines.retain(|line| line.number > 0 && line.total.time() > 0.0);
            lines.sort_by_key(|line| line.number);
            lines.sort_by(|a, b| b.own.time().total_cmp(&a.own.time()));
        }
        self.all
    }
}
