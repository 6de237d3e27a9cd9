//! Which metrics are measured, and each thread's meter for those that are not the wall clock.

use std::cell::Cell;
use std::sync::RwLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tau_metrics::{MOST_METRICS, Meter, Source};

use super::clock::Rate;
use crate::{guard, message, settings};

/// The wall clock's place among a reading's columns. The other metrics follow it.
pub const WALL_CLOCK: usize = 0;

#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub name: String,
    source: Source,
    pub column: usize,
}

impl Metric {
    fn time() -> Self {
        Self {
            name: "TIME".into(),
            source: Source::WallClock,
            column: WALL_CLOCK,
        }
    }

    /// A measured amount in the unit that profiles use: microseconds, or a plain count.
    pub fn value(&self, amount: u64, rate: Rate) -> f64 {
        match self.source {
            Source::WallClock => rate.micros(amount),
            Source::CpuTime => amount as f64 / 1e3,
            _ => amount as f64,
        }
    }
}

/// The metrics that the user asked for, in that order.
pub struct Chosen(Vec<Metric>);

impl Chosen {
    /// From `TAU_METRICS`, or else from `COUNTER1`, `COUNTER2` and so on.
    pub fn read(settings: &mut settings::Source) -> Self {
        let numbered = || {
            let each = (1..=MOST_METRICS).filter_map(|n| settings.text(&format!("COUNTER{n}")));
            each.collect::<Vec<_>>().join(":")
        };
        let chosen = Self::parse(&settings.text("TAU_METRICS").unwrap_or_else(numbered));
        let names: Vec<&str> = chosen.0.iter().map(|metric| &*metric.name).collect();
        settings.note("TAU_METRICS", names.join(":"));
        chosen
    }

    fn parse(list: &str) -> Self {
        let mut chosen = Self(Vec::new());
        let is_separator = |c: char| matches!(c, ':' | ',' | ';') || c.is_whitespace();
        for given in list.split(is_separator).filter(|given| !given.is_empty()) {
            match tau_metrics::find(given) {
                None => leave_out(
                    given,
                    "no metric has that name; `tauprof metrics` lists them",
                ),
                Some((name, _)) if chosen.0.iter().any(|known| known.name == name) => {}
                Some(_) if chosen.0.len() == MOST_METRICS => {
                    leave_out(given, &format!("a run measures at most {MOST_METRICS}"));
                }
                Some((name, source)) => chosen.0.push(Metric {
                    name,
                    source,
                    column: match source {
                        Source::WallClock => WALL_CLOCK,
                        _ => chosen.metered().count() + 1,
                    },
                }),
            }
        }
        if chosen.0.is_empty() {
            chosen.0.push(Metric::time());
        }
        chosen
    }

    /// Those that need a meter, in order of their columns.
    fn metered(&self) -> impl Iterator<Item = &Metric> {
        self.0.iter().filter(|metric| metric.column != WALL_CLOCK)
    }

    pub fn metered_count(&self) -> usize {
        self.metered().count()
    }
}

fn leave_out(name: &str, cause: &str) {
    message::say(format_args!(
        "the metric {name} (TAU_METRICS) is left out: {cause}"
    ));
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
pub(super) enum Sample {
    Total(u64),
    /// The logical clock, which each recorder keeps itself.
    Step,
    Nothing,
}

pub(super) struct ThreadMeter {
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
            crate::sys::host::keeping_errno(|| meter.read(read));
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
pub(super) fn close_meter() {
    if let Some(Ok(mut meter)) = METER.take().map(|own| own.meter.try_write()) {
        guard::call(|| meter.take().map(Meter::close));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_as_people_type_it() {
        let chosen = Chosen::parse("cpu_time, TIME::page-faults;nonsense CPU_TIME");
        let found: Vec<_> = chosen
            .0
            .iter()
            .map(|metric| (&*metric.name, metric.column))
            .collect();
        assert_eq!(found, [("CPU_TIME", 1), ("TIME", 0), ("page-faults", 2)]);
        assert_eq!(Chosen::parse("").0, [Metric::time()]);
    }
}
