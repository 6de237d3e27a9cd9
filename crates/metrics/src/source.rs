//! Where a metric's numbers come from, and what one reading holds.

/// An event of the kernel's `perf_event` interface. The numbers are those of `linux/perf_event.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PerfEvent {
    pub(crate) kind: u32,
    pub(crate) config: u64,
}

impl PerfEvent {
    pub(crate) const HARDWARE: u32 = 0;
    pub(crate) const SOFTWARE: u32 = 1;
    pub(crate) const CACHE: u32 = 3;
    pub(crate) const RAW: u32 = 4;
    pub(crate) const MIGRATIONS: Self = Self {
        kind: Self::SOFTWARE,
        config: 4,
    };

    pub(crate) fn needs_pmu(self) -> bool {
        self.kind != Self::SOFTWARE
    }

    /// Whether it reads zero unless the kernel is counted too, which takes privileges. The two
    /// software clocks run on in the kernel either way.
    pub(crate) fn is_in_kernel(self) -> bool {
        self == Self::MIGRATIONS
    }
}

/// A figure of `getrusage`. Without privileges, perf's events of the same names miss whatever
/// happens inside a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    ContextSwitches,
    Faults,
    MinorFaults,
    MajorFaults,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// The profiler's own clock. A `Meter` has no part in it.
    WallClock,
    /// Nanoseconds that the thread has run.
    CpuTime,
    /// Goes up by one at each reading.
    LogicalClock,
    Usage(Usage),
    /// The sum of these events.
    Perf(Vec<PerfEvent>),
}

/// A source's running total. It is never scaled to make up for missed time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub total: u64,
    /// How long the thread has run with its `perf_event` counting. Zero for other sources.
    pub counted_nanos: u64,
    /// How long it has run without: on a core of another type, or while the counter was lent out.
    pub missed_nanos: u64,
}

impl Count {
    /// With what was counted between two readings of a meter added.
    pub fn advanced(self, from: Self, to: Self) -> Self {
        let part = |of: fn(Self) -> u64| of(self) + of(to).saturating_sub(of(from));
        Self {
            total: part(|count| count.total),
            counted_nanos: part(|count| count.counted_nanos),
            missed_nanos: part(|count| count.missed_nanos),
        }
    }

    /// In what share of the thread's running time it counted. `None` if the source does not say.
    pub fn percent_counted(self) -> Option<f64> {
        let running = self.counted_nanos + self.missed_nanos;
        (running > 0).then(|| 100.0 * self.counted_nanos as f64 / running as f64)
    }
}

impl From<u64> for Count {
    fn from(total: u64) -> Self {
        Self {
            total,
            ..Self::default()
        }
    }
}
