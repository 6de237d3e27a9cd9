//! Each thread's meter, for the metrics that are not the wall clock.

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tau_metrics::{Count, Failure, Host, Meter, Observer, Reach, Source};

use super::clock::Rate;
use crate::settings::metrics::leave_out;
use crate::settings::{self, Metric};
use crate::sys::cell::{Link, List, Listed};
use crate::sys::cpu_timer::Clock;
use crate::sys::lock::{REGISTRY, Shared};
use crate::sys::{files, guard, host, process, thread_exit};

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
pub fn fail(metric: &Metric, failure: &Failure) {
    if FAILED.fetch_or(1 << metric.column, Relaxed) & 1 << metric.column == 0 {
        leave_out(&metric.name, failure);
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

/// What any thread may know of a thread's meter.
pub struct ThreadMeter {
    metrics: Vec<&'static Metric>,
    observer: Observer,
    /// Its thread had been seen to end, and has made a probe on its way out. It may go unseen.
    is_late: bool,
    previous: Link<Self>,
}

/// What only its thread may. The cell is empty after the thread's end.
#[derive(Clone, Copy)]
pub struct OwnMeter {
    pub shared: &'static ThreadMeter,
    meter: &'static RefCell<Option<Meter>>,
}

static METERS: List<ThreadMeter> = List::new();
/// Late meters, with their threads. Each closes those whose threads have gone.
static LATE: Shared<Vec<(u32, &ThreadMeter)>> = Shared::new(Vec::new());

thread_local! {
    static OWN: Cell<Option<OwnMeter>> = const { Cell::new(None) };
}

impl Listed for ThreadMeter {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

impl OwnMeter {
    #[inline]
    pub fn get() -> Option<Self> {
        OWN.get().or_else(|| guard::call(|| Some(Self::open())))
    }

    #[cold]
    fn open() -> Self {
        let metrics: Vec<&Metric> = settings::get().metrics.metered().collect();
        let source = |metric: &&'static Metric| match has_failed(metric.column) {
            true => &Source::WallClock,
            false => &metric.source,
        };
        let sources: Vec<&Source> = metrics.iter().map(source).collect();
        let host = Host {
            read_file: |path| files::text(path),
            may_read_directly: !host::is_under_valgrind(),
        };
        let meter = Meter::open(&sources, host, |place, why| fail(metrics[place], &why));
        let own = Self {
            shared: Box::leak(Box::new(ThreadMeter {
                metrics,
                observer: meter.observer(),
                is_late: thread_exit::has_ended(),
                previous: Link::none(),
            })),
            meter: Box::leak(Box::new(RefCell::new(Some(meter)))),
        };
        let _held = REGISTRY.hold();
        METERS.push(own.shared);
        if own.shared.is_late {
            LATE.try_with(|late| {
                let has_gone = |it: &mut (u32, _)| Clock::Whole.read(it.0).is_none();
                (late.extract_if(.., has_gone)).for_each(|it| it.1.observer.close_descriptors());
                late.push((host::thread_id() as u32, own.shared));
            });
        }
        OWN.set(Some(own));
        own
    }

    /// Gives each metric's place, and its count if it has one.
    #[inline]
    pub fn read(self, each: impl FnMut(usize, Option<Count>)) {
        if let Ok(Some(meter)) = self.meter.try_borrow().as_deref() {
            host::keeping_errno(|| meter.read(self.shared.noting_failures(each)));
        }
    }
}

impl ThreadMeter {
    pub fn read(&self, each: impl FnMut(usize, Option<Count>)) {
        self.observer.read(self.noting_failures(each));
    }

    pub fn is_logical_clock(&self, place: usize) -> bool {
        self.metrics[place].source == Source::LogicalClock
    }

    #[inline]
    fn noting_failures(
        &self,
        mut each: impl FnMut(usize, Option<Count>),
    ) -> impl FnMut(usize, Option<Count>) {
        const STOPPED: &str = "it stopped counting: another profiler took the processor's \
                               counters, or the program closed our file descriptors";
        const UNLISTED: &str = "a thread that has not been seen to end is missing from /proc";
        move |place, count| {
            let metric = self.metrics[place];
            let is_missed = count.is_none() && !self.is_late && !self.is_logical_clock(place);
            if is_missed && !has_failed(metric.column) {
                let is_counter = matches!(metric.source, Source::Perf(_));
                let cause = if is_counter { STOPPED } else { UNLISTED };
                // The child of a `vfork` is not the meter's thread.
                if !process::is_unannounced_child() {
                    guard::call(|| fail(metric, &Failure::new(Reach::Process, cause)));
                }
            }
            each(place, count);
        }
    }
}

/// Gives back the calling thread's file descriptors. Its next probe opens new ones.
pub fn close_meter() {
    guard::call(|| {
        let own = OWN.take()?;
        match own.meter.try_borrow_mut() {
            Ok(mut meter) => *meter = None,
            // A signal handler has interrupted a read, or has jumped out of one.
            Err(_) => own.shared.observer.close_descriptors(),
        }
        Some(())
    });
}

/// The inherited counters count the parent's threads.
pub fn restart_in_child() {
    close_meter();
    (METERS.newest_first()).for_each(|meter| meter.observer.close_descriptors());
    METERS.clear();
    LATE.try_with(Vec::clear);
}
