//! What one thread measured: the one model behind profiles, dumps, snapshots and reports.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::Distribution;
use crate::names::ROOT;

/// TAU's `N.C.T`: node (the MPI rank), context and thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    pub node: i32,
    pub context: i32,
    pub thread: u32,
}

impl ThreadId {
    /// Of a profile that is the sum of all threads. ParaProf numbers its total so.
    pub const ALL: Self = Self {
        node: -2,
        context: -2,
        thread: 0,
    };
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.node, self.context, self.thread)
    }
}

/// One thread's measurements at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub id: ThreadId,
    /// Names of the metrics, in the order of every row's `values`. Times are in microseconds.
    pub metrics: Vec<String>,
    /// Without `Metric Name` and the distributions, which the writers add and the readers take out.
    pub metadata: Vec<Attribute>,
    /// The root first. Call-path and phase rows are named `a => b`.
    pub timers: Vec<TimerRow>,
    pub events: Vec<EventRow>,
}

impl Profile {
    /// Older versions of TAU list timers as they were made, or by name, and have no root of their
    /// own: there, the timer that took longest stands for it.
    pub fn put_root_first(&mut self) {
        let inclusive = |row: &TimerRow| row.values.first().map_or(0.0, |it| it.inclusive);
        let longest = || {
            (self.timers.iter().enumerate()).fold(0, |best, (place, row)| {
                let is_longer = inclusive(row) > inclusive(&self.timers[best]);
                if is_longer && row.kind().is_flat() {
                    place
                } else {
                    best
                }
            })
        };
        let root = (self.timers.iter()).position(|row| row.name.trim_ascii_end() == ROOT);
        if let root @ 1.. = root.unwrap_or_else(longest) {
            self.timers[..=root].rotate_right(1);
        }
    }

    /// The value of the metadata pair of this name that is tied to no timer.
    pub fn metadata_value(&self, name: &str) -> Option<&str> {
        let is_it = |pair: &&Attribute| pair.name == name && pair.context.is_none();
        self.metadata.iter().rfind(is_it).map(|pair| &*pair.value)
    }
}

/// One metadata pair.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: String,
    pub value: String,
    pub context: Option<Box<TimerContext>>,
}

impl Attribute {
    pub fn new(name: impl Into<String>, value: impl ToString) -> Self {
        Self {
            name: name.into(),
            value: value.to_string(),
            context: None,
        }
    }

    /// With the call that it is tied to.
    pub fn full_name(&self) -> Cow<'_, str> {
        self.context.as_ref().map_or((&self.name).into(), |call| {
            let (number, timer) = (call.call_number, call.timer.trim());
            format!("{} (in call {number} of {timer})", self.name).into()
        })
    }
}

/// The call of a timer that a metadata pair is tied to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TimerContext {
    pub timer: String,
    pub call_number: u64,
    /// When that call started, in microseconds since 1970.
    pub timestamp: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TimerRow {
    /// Borrowed for the runtime's flat rows, of which there can be very many, and for the names
    /// that a file's threads share.
    pub name: Cow<'static, str>,
    /// Joined by `|`.
    pub groups: Arc<str>,
    pub calls: u64,
    pub child_calls: u64,
    /// One for each of the profile's metrics.
    pub values: SmallVec<[Values; 1]>,
    /// Inclusive wall-clock microseconds of each call.
    pub durations: Option<Box<Distribution>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Values {
    pub exclusive: f64,
    pub inclusive: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EventRow {
    pub name: String,
    pub count: u64,
    pub max: f64,
    pub min: f64,
    pub mean: f64,
    pub sum_of_squares: f64,
    pub values: Option<Box<Distribution>>,
}
