//! One thread's `perf_event` counters, as one group: all count at the same times, or none does.
//!
//! The group is pinned, so the kernel never multiplexes it. If it loses its place on the processor,
//! reading fails; the counts are never silently too low.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use perf_event::events::Raw;
use perf_event::{Builder, Counter, ReadFormat, Sampler};

use crate::{MOST_METRICS, PerfEvent};

enum Handle {
    Plain(Counter),
    /// With the page through which the processor's counter is read without a system call.
    Mapped(Sampler),
}

impl Handle {
    fn counter(&mut self) -> &mut Counter {
        match self {
            Self::Plain(counter) => counter,
            Self::Mapped(sampler) => sampler.as_counter_mut(),
        }
    }

    fn descriptor(&self) -> libc::c_int {
        match self {
            Self::Plain(counter) => counter.as_raw_fd(),
            Self::Mapped(sampler) => sampler.as_counter().as_raw_fd(),
        }
    }

    fn read_in_user_space(&self) -> Option<u64> {
        match self {
            Self::Plain(_) => None,
            Self::Mapped(sampler) => sampler.read_user().count(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Counters {
    /// The leader first.
    handles: Vec<Handle>,
    leader_id: u64,
    in_user_space: bool,
}

impl Counters {
    /// Starts counting an event on the calling thread. An error gives the cause and the cure.
    pub fn add(&mut self, event: PerfEvent) -> Result<(), String> {
        let _placeholders = occupy_standard_descriptors();
        let mut builder = Builder::new(Raw::new(event.config));
        builder.attrs_mut().type_ = event.kind;
        builder
            .enabled(true)
            .exclude_kernel(!event.in_kernel)
            .pinned(self.handles.is_empty());
        builder.read_format(ReadFormat::GROUP | ReadFormat::ID);
        let mut open = || match self.handles.first_mut() {
            None => builder.build(),
            Some(leader) => builder.build_with_group(leader.counter()),
        };
        let counter = open().map_err(|error| explain(event, &error, builder.build().is_ok()))?;
        // Mapping takes from a small allowance of locked memory, and consumes the counter.
        let handle = match event.needs_pmu() {
            true => (counter.sampled(0).map(Handle::Mapped)).or_else(|_| open().map(Handle::Plain)),
            false => Ok(Handle::Plain(counter)),
        };
        let mut handle = handle.map_err(|error| explain(event, &error, false))?;
        if self.handles.is_empty() {
            self.leader_id = handle.counter().id();
        }
        self.handles.push(handle);
        // A member joins at once only when its group is scheduled anew.
        self.restart();
        if !self.read_from_kernel(&mut [0; MOST_METRICS]) {
            self.handles.pop();
            self.restart();
            return Err(TOO_MANY.into());
        }
        self.in_user_space = self.user_space_agrees();
        Ok(())
    }

    fn restart(&mut self) {
        if let Some(leader) = self.handles.first_mut().map(Handle::counter) {
            _ = leader.disable().and_then(|()| leader.enable());
        }
    }

    /// Reading in user space is trusted only if it gives what the kernel gives.
    fn user_space_agrees(&self) -> bool {
        let [mut before, mut direct, mut after] = [[0; MOST_METRICS]; 3];
        self.read_from_kernel(&mut before)
            && self.read_directly(&mut direct)
            && self.read_from_kernel(&mut after)
            && (0..self.handles.len()).all(|at| (before[at]..=after[at]).contains(&direct[at]))
    }

    /// Whether the descriptors are still ours to close.
    pub fn is_intact(&self) -> bool {
        self.read_from_kernel(&mut [0; MOST_METRICS])
    }

    /// Gives the counts in the order they were added. Only the counted thread may pass `own`.
    pub fn read(&self, own: bool, counts: &mut [u64; MOST_METRICS]) -> bool {
        (own && self.in_user_space && self.read_directly(counts)) || self.read_from_kernel(counts)
    }

    fn read_directly(&self, counts: &mut [u64; MOST_METRICS]) -> bool {
        (self.handles.iter().zip(counts)).all(|(handle, count)| {
            handle
                .read_in_user_space()
                .map(|read| *count = read)
                .is_some()
        })
    }

    /// The library's own read allocates, which a probe must not.
    fn read_from_kernel(&self, counts: &mut [u64; MOST_METRICS]) -> bool {
        let Some(leader) = self.handles.first() else {
            return true;
        };
        // A program that closed our descriptor may have its own data behind that number by now.
        // Reading would take that away; asking for the counter's id does no harm.
        const GET_ID: libc::c_ulong = 0x8008_2407;
        let mut id = 0u64;
        // SAFETY: the request writes one 64-bit word.
        if unsafe { libc::ioctl(leader.descriptor(), GET_ID, &mut id) } != 0 || id != self.leader_id
        {
            return false;
        }
        // The number of members, then each one's count and id.
        let mut words = [0u64; 1 + 2 * MOST_METRICS];
        let wanted = size_of::<u64>() * (1 + 2 * self.handles.len().min(MOST_METRICS));
        // SAFETY: the buffer holds `wanted` bytes. The bare call is no cancellation point.
        let read = unsafe {
            libc::syscall(
                libc::SYS_read,
                leader.descriptor(),
                words.as_mut_ptr(),
                wanted,
            )
        };
        for (count, member) in counts.iter_mut().zip(words[1..].chunks(2)) {
            *count = member[0];
        }
        read == wanted as libc::c_long
    }
}

/// A counter must not take the number of a closed standard stream, which the program may still
/// read, or count on getting from its next `open`.
fn occupy_standard_descriptors() -> Vec<File> {
    (std::iter::from_fn(|| File::open("/").ok()))
        .take_while(|file| file.as_raw_fd() <= libc::STDERR_FILENO)
        .collect()
}

const TOO_MANY: &str = "the processor has too few free counters for it beside the others; ask for \
                        fewer in one run, or free one with `sysctl kernel.nmi_watchdog=0`";

fn explain(event: PerfEvent, error: &io::Error, opens_alone: bool) -> String {
    match error.raw_os_error().unwrap_or(0) {
        libc::EMFILE | libc::ENFILE => {
            "too many files are open, and each thread needs one for each counter; raise `ulimit -n`".into()
        }
        _ if opens_alone => TOO_MANY.into(),
        libc::EACCES | libc::EPERM => {
            let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid");
            format!(
                "the kernel does not permit it (perf_event_paranoid is {}); it needs `sysctl \
                 kernel.perf_event_paranoid={}`, and in a container leave to call perf_event_open",
                level.as_deref().map_or("unknown", str::trim),
                if event.in_kernel { 1 } else { 2 }
            )
        }
        libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP | libc::EINVAL if event.needs_pmu() => {
            "this machine has no such hardware counter, or no PMU at all, as most virtual machines; \
             `tauprof metrics` lists what it can count"
                .into()
        }
        libc::ENOSYS => "this kernel has no perf_event; CPU_TIME and context-switches work without it".into(),
        _ => format!("perf_event_open failed: {error}; `tauprof metrics` lists what works here"),
    }
}
