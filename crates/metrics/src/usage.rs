//! What the kernel keeps for every thread anyway: its time, its faults and its switches.

use std::path::Path;

use crate::{ReadFile, Usage};

#[derive(Clone, Copy)]
pub(crate) struct Figures {
    minor_faults: u64,
    major_faults: u64,
    switches: u64,
}

impl Figures {
    pub fn of_this_thread() -> Option<Self> {
        // SAFETY: the struct is plain numbers, and the pointer is to a local.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::getrusage(libc::RUSAGE_THREAD, &mut usage) == 0).then_some(usage)?
        };
        Some(Self {
            minor_faults: usage.ru_minflt as u64,
            major_faults: usage.ru_majflt as u64,
            switches: (usage.ru_nvcsw + usage.ru_nivcsw) as u64,
        })
    }

    fn parse(stat: &str, status: &str) -> Option<Self> {
        // The second field is the thread's name, which may hold blanks and brackets.
        let after_name = stat.rsplit_once(") ")?.1;
        let field = |number: usize| after_name.split(' ').nth(number - 3)?.parse().ok();
        let line = |key: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(key))?;
            value.trim().parse::<u64>().ok()
        };
        Some(Self {
            minor_faults: field(10)?,
            major_faults: field(12)?,
            switches: line("voluntary_ctxt_switches:")? + line("nonvoluntary_ctxt_switches:")?,
        })
    }

    pub fn get(self, usage: Usage) -> u64 {
        match usage {
            Usage::ContextSwitches => self.switches,
            Usage::Faults => self.minor_faults + self.major_faults,
            Usage::MinorFaults => self.minor_faults,
            Usage::MajorFaults => self.major_faults,
        }
    }
}

pub(crate) struct Thread {
    process: u32,
    id: libc::c_long,
    cpu_clock: libc::clockid_t,
    read_file: ReadFile,
}

fn thread_id() -> libc::c_long {
    // SAFETY: it has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) }
}

impl Thread {
    pub fn current(read_file: ReadFile) -> Self {
        let mut cpu_clock = libc::CLOCK_THREAD_CPUTIME_ID;
        // SAFETY: the thread is the caller, and the pointer is to a local.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut cpu_clock) };
        Self {
            process: std::process::id(),
            id: thread_id(),
            cpu_clock,
            read_file,
        }
    }

    pub fn is_current(&self) -> bool {
        self.id == thread_id()
    }

    pub fn cpu_nanos(&self) -> Option<u64> {
        let mut time = libc::timespec::default();
        // SAFETY: the pointer is to a local.
        let read = unsafe { libc::clock_gettime(self.cpu_clock, &mut time) } == 0;
        read.then_some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }

    /// Another process cannot read a thread's clock.
    pub fn listed_cpu_nanos(&self) -> Option<u64> {
        self.file("schedstat").split(' ').next()?.parse().ok()
    }

    pub fn listed_figures(&self) -> Option<Figures> {
        Figures::parse(&self.file("stat"), &self.file("status"))
    }

    fn file(&self, name: &str) -> String {
        let path = format!("/proc/{}/task/{}/{name}", self.process, self.id);
        (self.read_file)(Path::new(&path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_files_give_the_figures_or_nothing() {
        let stat = "7 (a) b) S 1 7 7 0 -1 4194368 120 900 3 800 0 0";
        let status = "Name:\ta) b\nvoluntary_ctxt_switches:\t40\nnonvoluntary_ctxt_switches:\t2\n";
        let figures = Figures::parse(stat, status).unwrap();
        let all = [
            Usage::MinorFaults,
            Usage::MajorFaults,
            Usage::Faults,
            Usage::ContextSwitches,
        ];
        assert_eq!(all.map(|usage| figures.get(usage)), [120, 3, 123, 42]);
        assert!(Figures::parse("", status).is_none() && Figures::parse(stat, "").is_none());
    }
}
