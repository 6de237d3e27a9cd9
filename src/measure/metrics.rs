//! Each thread's meter, for the metrics that are not the wall clock.

use std::cell::Cell;
use std::sync::RwLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tau_metrics::{Meter, Source};

use super::clock::Rate;
use crate::settings::metrics::leave_out;
use crate::settings::{self, Metric};
use crate::sys::{guard, host};

/// A measured amount in the unit that profiles use: microseconds, or a plain count.
pub fn value(metric: &Metric, amount: u64, rate: Rate) -> f64 {
    match metric.source {
        Source::WallClock => rate.micros(amount),
        Source::CpuTime => amount as f64 / 1e3,
        _ => amount as f64,
    }
}

/// One bit for each column that failed on some thread. It is left out for all, since readers need
/// the same threads in every metric.
static FAILED: AtomicU32 = AtomicU32::new(0);

fn has_failed(column: usize) -> bool {
    FAILED.load(Relaxed) & 1 << column != 0
}

#[cold]
fn fail(metric: &Metric, cause: &str) {
    if FAILED.fetch_or(1 << metric.column, Relaxed) & 1 << metric.column == 0 {
        leave_out(&metric.name, cause);
    }
}

/// The metrics that profiles and queries have. There is always one.
pub fn in_force() -> Vec<Metric> {
    let chosen = settings::get().metrics.0.iter();
    let mut metrics: Vec<Metric> = chosen
        .filter(|metric| !has_failed(metric.column))
        .cloned()
        .collect();
    if metrics.is_empty() {
        metrics.push(Metric::time());
    }
    metrics
}

/// What a meter gives for one metric.
pub enum Sample {
    Total(u64),
    /// The logical clock, which each recorder keeps itself.
    Step,
    Nothing,
}

pub struct ThreadMeter {
    metrics: Vec<&'static Metric>,
    /// Never waited for by a reader, which may be a signal handler. `None` after the thread's end.
    meter: RwLock<Option<Meter>>,
}

thread_local! {
    static METER: Cell<Option<&'static ThreadMeter>> = const { Cell::new(None) };
}

impl ThreadMeter {
    #[inline]
    pub fn of_this_thread() -> Option<&'static Self> {
        METER.get().or_else(|| guard::call(|| Some(Self::open())))
    }

    #[cold]
    fn open() -> &'static Self {
        let metrics: Vec<&Metric> = settings::get().metrics.metered().collect();
        let source = |metric: &&Metric| match has_failed(metric.column) {
            true => Source::WallClock,
            false => metric.source,
        };
        let sources: Vec<Source> = metrics.iter().map(source).collect();
        let meter = Meter::open(&sources, |place, cause| fail(metrics[place], &cause));
        let opened = &*Box::leak(Box::new(Self {
            metrics,
            meter: RwLock::new(Some(meter)),
        }));
        METER.set(Some(opened));
        opened
    }

    /// On its own thread.
    #[inline]
    pub fn read(&self, mut each: impl FnMut(usize, Sample)) {
        self.with_meter(|meter| {
            let read = |place: usize, total: Option<u64>| each(place, self.checked(place, total));
            host::keeping_errno(|| meter.read(read));
        });
    }

    pub fn read_from_outside(&self, each: impl FnMut(usize, Option<u64>)) {
        self.with_meter(|meter| meter.read_from_outside(each));
    }

    #[inline]
    fn with_meter(&self, work: impl FnOnce(&Meter)) {
        if let Ok(Some(meter)) = self.meter.try_read().as_deref() {
            work(meter);
        }
    }

    #[inline]
    fn checked(&self, place: usize, total: Option<u64>) -> Sample {
        let metric = self.metrics[place];
        match total {
            Some(total) => Sample::Total(total),
            None if metric.source == Source::LogicalClock => Sample::Step,
            None if has_failed(metric.column) => Sample::Nothing,
            None => {
                fail(
                    metric,
                    "it stopped counting: another profiler took the processor's counters, or the \
                     program closed our file descriptors",
                );
                Sample::Nothing
            }
        }
    }
}

/// Gives back the calling thread's file descriptors. Its next probe opens new ones.
pub fn close_meter() {
    if let Some(Ok(mut meter)) = METER.take().map(|own| own.meter.try_write()) {
        guard::call(|| meter.take().map(Meter::close));
    }
}
