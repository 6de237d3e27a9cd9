//! Some of one thread's `perf_event` counters, as a group: all count at the same times.
//!
//! The group is pinned, so the kernel never multiplexes it: if it loses its place on the processor,
//! reading fails. It still stands still while the thread is on a core that lacks its events, so
//! every reading says for how long it has counted.

use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, IntoRawFd};

use perf_event::events::Raw;
use perf_event::{Builder, Counter, ReadFormat, Sampler};

use crate::descriptor::Descriptor;
use crate::fork_witness::ForkWitness;
use crate::{Count, Failure, MOST_METRICS, PerfEvent, Reach, ReadFile};

/// A reading of each member, or `None` for one that has failed.
pub(crate) type Counts = [Option<Count>; MOST_METRICS];

/// The library's object, which would close its number without asking whose that is by now.
enum Handle {
    Plain(Counter),
    /// With the page through which the processor's counter is read without a system call. The
    /// page also keeps the counter going, and in its group, if the host closes the descriptor.
    Mapped(Sampler),
}

struct Member {
    event: PerfEvent,
    descriptor: Descriptor,
    handle: ManuallyDrop<Handle>,
    process: u32,
}

impl Member {
    fn open(event: PerfEvent, mut leader: Option<&mut Member>) -> io::Result<Self> {
        let mut builder = Builder::new(Raw::new(event.config));
        builder.attrs_mut().type_ = event.kind;
        let times = ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING;
        (builder.enabled(true).pinned(leader.is_none()))
            .exclude_kernel(!event.is_in_kernel())
            .read_format(ReadFormat::GROUP | ReadFormat::ID | times);
        let mut open = || match &mut leader {
            None => builder.build(),
            Some(leader) if leader.descriptor.is_ours() => match &mut *leader.handle {
                Handle::Plain(counter) => builder.build_with_group(counter),
                Handle::Mapped(sampler) => builder.build_with_group(sampler),
            },
            Some(_) => Err(io::Error::from_raw_os_error(libc::EBADF)),
        };
        // Mapping takes from a small allowance of locked memory, and consumes the counter.
        let handle = match event.needs_pmu() {
            true => {
                (open()?.sampled(0).map(Handle::Mapped)).or_else(|_| open().map(Handle::Plain))?
            }
            false => Handle::Plain(open()?),
        };
        let counter: &Counter = match &handle {
            Handle::Plain(counter) => counter,
            Handle::Mapped(sampler) => sampler,
        };
        Ok(Self {
            event,
            descriptor: Descriptor::adopt(counter.as_raw_fd(), counter.id()),
            handle: ManuallyDrop::new(handle),
            process: std::process::id(),
        })
    }

    fn read_directly(&self) -> Option<Count> {
        let Handle::Mapped(sampler) = &*self.handle else {
            return None;
        };
        let read = sampler.read_user();
        let [enabled, running] =
            [read.time_enabled(), read.time_running()].map(|time| time.as_nanos() as u64);
        Some(count(read.count()?, enabled, running))
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        // A fork does not copy the page, and its address may be the host's by now.
        if self.process == std::process::id() {
            // SAFETY: the field is not used again.
            _ = match unsafe { ManuallyDrop::take(&mut self.handle) } {
                Handle::Plain(counter) => counter.into_raw_fd(),
                Handle::Mapped(sampler) => sampler.into_raw_fd(),
            };
        }
    }
}

fn count(total: u64, enabled_nanos: u64, running_nanos: u64) -> Count {
    Count {
        total,
        counted_nanos: running_nanos,
        missed_nanos: enabled_nanos.saturating_sub(running_nanos),
    }
}

#[derive(Default)]
pub(crate) struct Group {
    /// The leader first.
    members: Vec<Member>,
    /// Present if the members are read in user space.
    direct: Option<ForkWitness>,
}

impl Group {
    /// Starts counting all these events on the calling thread, or none. Gives their places.
    pub fn add(
        &mut self,
        events: &[PerfEvent],
        read_file: ReadFile,
    ) -> Result<Vec<usize>, Failure> {
        let before = self.members.len();
        let places: Result<_, _> =
            (events.iter().map(|&event| self.place_of(event, read_file))).collect();
        if places.is_err() {
            self.members.truncate(before);
            self.restart();
        }
        places
    }

    fn place_of(&mut self, event: PerfEvent, read_file: ReadFile) -> Result<usize, Failure> {
        if let Some(place) = self.members.iter().position(|member| member.event == event) {
            return Ok(place);
        }
        let place = self.members.len();
        if place == MOST_METRICS {
            return Err(Failure::too_many(Reach::Job));
        }
        let explain = |error: io::Error| Failure::of_opening(event, &error, read_file);
        let mut member =
            Member::open(event, self.members.first_mut()).map_err(|error| {
                match error.raw_os_error() {
                    Some(libc::EINVAL | libc::ENOSPC)
                        if place > 0 && Member::open(event, None).is_ok() =>
                    {
                        Failure::too_many(Reach::Host)
                    }
                    _ => explain(error),
                }
            })?;
        // The library finds a group by its leader's first number, so the leader moves last.
        if place > 0 {
            member.descriptor.move_aside().map_err(explain)?;
        }
        self.members.push(member);
        // A member joins at once only when its group is scheduled anew.
        self.restart();
        match self.read_from_kernel()[place] {
            Some(_) => Ok(place),
            None => Err(Failure::too_many(Reach::Process)),
        }
    }

    fn restart(&self) {
        (self.members.first()).inspect(|leader| leader.descriptor.restart());
    }

    /// Call it after the last `add`. If it fails, nothing is counted.
    pub fn finish(&mut self, may_read_directly: bool, read_file: ReadFile) -> Result<(), Failure> {
        let Some(leader) = self.members.first_mut() else {
            return Ok(());
        };
        if let Err(error) = leader.descriptor.move_aside() {
            let event = leader.event;
            self.members.clear();
            return Err(Failure::of_opening(event, &error, read_file));
        }
        if may_read_directly && self.user_space_agrees() {
            self.direct = ForkWitness::new();
        }
        Ok(())
    }

    /// Reading in user space is trusted only if it gives what the kernel gives.
    fn user_space_agrees(&self) -> bool {
        let before = self.read_from_kernel();
        let Some(direct) = self.read_directly() else {
            return false;
        };
        let readings = [before, direct, self.read_from_kernel()];
        (0..self.members.len()).all(|place| {
            let totals = readings.each_ref().map(|counts| Some(counts[place]?.total));
            !totals.contains(&None) && totals.is_sorted()
        })
    }

    /// Only the counted thread may pass `own`.
    pub fn read(&self, own: bool) -> Counts {
        let has_pages = own
            && self
                .direct
                .as_ref()
                .is_some_and(ForkWitness::is_in_same_process);
        (has_pages.then(|| self.read_directly()).flatten())
            .unwrap_or_else(|| self.read_from_kernel())
    }

    fn read_directly(&self) -> Option<Counts> {
        let mut counts = Counts::default();
        for (member, count) in self.members.iter().zip(&mut counts) {
            *count = Some(member.read_directly()?);
        }
        Some(counts)
    }

    /// Any member's descriptor gives all who are still in its group. So one read does, unless the
    /// host has closed some. The library's own read allocates, which a probe must not.
    fn read_from_kernel(&self) -> Counts {
        let mut counts = Counts::default();
        let mut words = [0; 3 + 2 * MOST_METRICS];
        for (place, reader) in self.members.iter().enumerate() {
            if counts[place].is_none()
                && let Some([_, enabled, running, pairs @ ..]) = reader.descriptor.read(&mut words)
            {
                for (member, found) in self.members.iter().zip(&mut counts) {
                    let pair =
                        (pairs.chunks_exact(2)).find(|pair| pair[1] == member.descriptor.id());
                    *found = found.or(pair.map(|pair| count(pair[0], *enabled, *running)));
                }
            }
        }
        counts
    }

    pub fn close_descriptors(&self) {
        (self.members.iter()).for_each(|member| member.descriptor.close());
    }
}
