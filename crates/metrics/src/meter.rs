//! Reads one thread's metrics.

use std::cell::LazyCell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use crate::counters::Group;
use crate::usage::{Figures, Thread};
use crate::{Count, Failure, MOST_METRICS, ReadFile, Source, Usage};

/// What only the caller knows of the process.
#[derive(Clone, Copy)]
pub struct Host {
    pub read_file: ReadFile,
    /// Whether to try the `rdpmc` instruction, which Valgrind answers with `SIGILL`.
    pub may_read_directly: bool,
}

enum Lane {
    Unread,
    CpuTime,
    Usage(Usage),
    /// The sum of these members of one group.
    Counters {
        group: usize,
        places: Vec<usize>,
    },
}

struct Lanes {
    lanes: Vec<Lane>,
    /// Software events, then hardware events: the former go on where the latter cannot count.
    groups: [Group; 2],
    thread: Thread,
    is_dropped: AtomicBool,
}

/// The running totals of the thread that opened it, from some arbitrary start. Its descriptors are
/// closed when it is dropped, or by the observer that is reading them just then.
pub struct Meter {
    shared: Arc<Lanes>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Meter {
    /// Opens at most `MOST_METRICS` sources for the calling thread. `failed` is given the place of
    /// each that cannot be counted.
    pub fn open(sources: &[&Source], host: Host, mut failed: impl FnMut(usize, Failure)) -> Self {
        let plain = |source: &&Source| match source {
            Source::CpuTime => Lane::CpuTime,
            Source::Usage(usage) => Lane::Usage(*usage),
            _ => Lane::Unread,
        };
        let mut lanes: Vec<Lane> = sources.iter().take(MOST_METRICS).map(plain).collect();
        let groups = [false, true].map(|needs_pmu| {
            let (mut group, mut added) = (Group::default(), Vec::new());
            for (place, source) in sources.iter().take(MOST_METRICS).enumerate() {
                if let Source::Perf(events) = source
                    && events.iter().any(|event| event.needs_pmu()) == needs_pmu
                {
                    added.push((place, group.add(events, host.read_file)));
                }
            }
            let finished = group.finish(needs_pmu && host.may_read_directly, host.read_file);
            for (place, places) in added {
                let group = usize::from(needs_pmu);
                match places.and_then(|places| finished.clone().map(|()| places)) {
                    Ok(places) => lanes[place] = Lane::Counters { group, places },
                    Err(failure) => failed(place, failure),
                }
            }
            group
        });
        let thread = Thread::current(host.read_file);
        Self {
            shared: Arc::new(Lanes {
                lanes,
                groups,
                thread,
                is_dropped: AtomicBool::new(false),
            }),
            stays_on_its_thread: PhantomData,
        }
    }

    /// Gives `None` for a source that a meter does not read, or that has failed. It neither
    /// allocates nor takes a lock, so a signal handler may jump out of it.
    pub fn read(&self, each: impl FnMut(usize, Option<Count>)) {
        self.shared.read(true, each);
    }

    pub fn observer(&self) -> Observer {
        Observer(Arc::downgrade(&self.shared))
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.shared.is_dropped.store(true, SeqCst);
    }
}

/// Reads a meter from any thread, and does nothing once that is dropped.
pub struct Observer(Weak<Lanes>);

impl Observer {
    pub fn read(&self, mut each: impl FnMut(usize, Option<Count>)) {
        if let Some(shared) = self.0.upgrade() {
            shared.read(shared.thread.is_current(), |place, count| {
                // A thread that has ended meanwhile has not failed.
                if count.is_some() || !shared.is_dropped.load(SeqCst) {
                    each(place, count);
                }
            });
        }
    }

    /// For a meter that its thread cannot drop, as in the child of a fork.
    pub fn close_descriptors(&self) {
        if let Some(shared) = self.0.upgrade() {
            shared.groups.iter().for_each(Group::close_descriptors);
        }
    }
}

impl Lanes {
    fn read(&self, own: bool, mut each: impl FnMut(usize, Option<Count>)) {
        let thread = &self.thread;
        let counts = (self.groups.each_ref()).map(|group| LazyCell::new(move || group.read(own)));
        let figures = LazyCell::new(|| match own {
            true => Figures::of_this_thread(),
            false => thread.listed_figures(),
        });
        for (place, lane) in self.lanes.iter().enumerate() {
            let count = match lane {
                Lane::Unread => None,
                Lane::CpuTime if own => thread.cpu_nanos().map(Count::from),
                Lane::CpuTime => {
                    (thread.cpu_nanos().or_else(|| thread.listed_cpu_nanos())).map(Count::from)
                }
                Lane::Usage(usage) => figures.map(|figures| figures.get(*usage).into()),
                Lane::Counters { group, places } => {
                    places.iter().try_fold(Count::default(), |sum, &place| {
                        let count = counts[*group][place]?;
                        let total = sum.total + count.total;
                        Some(Count { total, ..count })
                    })
                }
            };
            each(place, count);
        }
    }
}
