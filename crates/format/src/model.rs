//! What one thread measured: the one model behind profiles, dumps, snapshots and reports.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::Distribution;

/// TAU's `N.C.T`: node (the MPI rank), context and thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    pub node: i32,
    pub context: i32,
    pub thread: u32,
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
    /// Borrowed for the runtime's flat rows, of which there can be very many.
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

#[derive(Clone, Debug, PartialEq)]
pub struct EventRow {
    pub name: String,
    pub count: u64,
    pub max: f64,
    pub min: f64,
    pub mean: f64,
    pub sum_of_squares: f64,
    pub values: Option<Box<Distribution>>,
}
