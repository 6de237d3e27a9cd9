//! The timers of MPI calls.

use std::mem::ManuallyDrop;

use tau::facade::call_sites::{self, CallSite};
use tau::facade::guard;
use tau::facade::measure::{self, Timer};
use tau::facade::sync::Link;

/// A timer in TAU's group for MPI, registered at its first use.
pub struct MpiTimer {
    pub name: &'static str,
    timer: Link<Timer>,
}

impl MpiTimer {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            timer: Link::none(),
        }
    }

    /// `None` if there is no memory for it.
    pub fn get(&self) -> Option<&'static Timer> {
        if self.timer.get().is_none() {
            self.timer
                .set(guard::call(|| Some(measure::mpi_timer(self.name))));
        }
        self.timer.get()
    }
}

/// A timer that runs until this is dropped, by an error handler's exception too.
pub struct Running {
    timer: &'static Timer,
    has_site: bool,
}

impl Running {
    #[inline(always)]
    pub fn start(timer: &'static Timer, site: Option<&'static CallSite>) -> Self {
        match site {
            Some(site) => call_sites::start(timer, site),
            None => measure::start(timer),
        }
        Self {
            timer,
            has_site: site.is_some(),
        }
    }

    /// `bytes` is what the call has moved, if it has a size.
    #[inline(always)]
    pub fn stop(self, bytes: Option<u64>) {
        ManuallyDrop::new(self).end(bytes);
    }

    #[inline(always)]
    fn end(&self, bytes: Option<u64>) {
        match self.has_site {
            true => call_sites::stop(self.timer, bytes),
            false => measure::stop_if_running(self.timer),
        }
    }
}

impl Drop for Running {
    #[inline(never)]
    fn drop(&mut self) {
        self.end(None);
    }
}
