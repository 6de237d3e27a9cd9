//! Reads one thread's metrics.

use crate::counters::Counters;
use crate::{MOST_METRICS, Source};

#[derive(Clone, Copy)]
enum Lane {
    Unread,
    CpuTime,
    ContextSwitches,
    /// Its place in the group.
    Counter(usize),
}

/// The running totals of the thread that opened it, from some arbitrary start.
pub struct Meter {
    lanes: Vec<Lane>,
    counters: Counters,
    process: u32,
    thread: libc::c_long,
    cpu_clock: libc::clockid_t,
}

impl Meter {
    /// Opens at most `MOST_METRICS` sources for the calling thread. `failed` is given the place of
    /// each that cannot be counted, with the cause and the cure.
    pub fn open(sources: &[Source], mut failed: impl FnMut(usize, String)) -> Self {
        let plain = |source: &Source| match source {
            Source::CpuTime => Lane::CpuTime,
            Source::ContextSwitches => Lane::ContextSwitches,
            _ => Lane::Unread,
        };
        let mut meter = Self {
            lanes: sources.iter().take(MOST_METRICS).map(plain).collect(),
            counters: Counters::default(),
            process: std::process::id(),
            // SAFETY: it has no preconditions.
            thread: unsafe { libc::syscall(libc::SYS_gettid) },
            cpu_clock: libc::CLOCK_THREAD_CPUTIME_ID,
        };
        // SAFETY: the thread is the caller, and the pointer is to a field.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut meter.cpu_clock) };
        let mut added = 0;
        // A hardware event leads, so that the group is scheduled on the processor's counters.
        for hardware in [true, false] {
            for (place, (source, lane)) in sources.iter().zip(&mut meter.lanes).enumerate() {
                let Source::Perf(event) = *source else {
                    continue;
                };
                if event.needs_pmu() != hardware {
                    continue;
                }
                match meter.counters.add(event) {
                    Ok(()) => (*lane, added) = (Lane::Counter(added), added + 1),
                    Err(cause) => failed(place, cause),
                }
            }
        }
        meter
    }

    /// Closes its descriptors, unless the program has closed them and may be using their numbers.
    pub fn close(self) {
        if !self.counters.is_intact() {
            std::mem::forget(self);
        }
    }

    /// Reads on the thread that opened it, without allocating. `None` for a source that a meter
    /// does not read, or that has failed.
    pub fn read(&self, each: impl FnMut(usize, Option<u64>)) {
        self.read_as(true, each);
    }

    /// Reads from any other thread, or from a forked copy of the process.
    pub fn read_from_outside(&self, each: impl FnMut(usize, Option<u64>)) {
        self.read_as(false, each);
    }

    fn read_as(&self, own: bool, mut each: impl FnMut(usize, Option<u64>)) {
        let mut counts = [0; MOST_METRICS];
        let counted = self.counters.read(own, &mut counts);
        for (place, lane) in self.lanes.iter().enumerate() {
            let value = match *lane {
                Lane::Unread => None,
                Lane::Counter(index) => counted.then_some(counts[index]),
                Lane::CpuTime => self.cpu_nanos().or_else(|| self.scheduled_nanos()),
                Lane::ContextSwitches if own => own_context_switches(),
                Lane::ContextSwitches => self.listed_context_switches(),
            };
            each(place, value);
        }
    }

    fn cpu_nanos(&self) -> Option<u64> {
        let mut time = libc::timespec::default();
        // SAFETY: the pointer is to a local.
        let read = unsafe { libc::clock_gettime(self.cpu_clock, &mut time) } == 0;
        read.then_some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }

    fn kernel_file(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(format!(
            "/proc/{}/task/{}/{name}",
            self.process, self.thread
        ))
        .ok()
    }

    /// Another process cannot read a thread's clock.
    fn scheduled_nanos(&self) -> Option<u64> {
        self.kernel_file("schedstat")?
            .split(' ')
            .next()?
            .parse()
            .ok()
    }

    fn listed_context_switches(&self) -> Option<u64> {
        let status = self.kernel_file("status")?;
        let counts = status
            .lines()
            .filter_map(|line| line.split_once("voluntary_ctxt_switches:"));
        counts
            .map(|(_, count)| count.trim().parse::<u64>().ok())
            .sum()
    }
}

fn own_context_switches() -> Option<u64> {
    // SAFETY: the struct is plain numbers, and the pointer is to a local.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        let read = libc::getrusage(libc::RUSAGE_THREAD, &mut usage) == 0;
        read.then_some((usage.ru_nvcsw + usage.ru_nivcsw) as u64)
    }
}
