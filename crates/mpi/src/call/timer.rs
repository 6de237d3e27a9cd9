//! The timers of MPI calls.

use std::mem::ManuallyDrop;

use tau::facade::guard;
use tau::facade::measure::{self, Timer};
use tau::facade::sync::Link;

/// A timer in TAU's group for MPI, registered at its first use.
pub struct MpiTimer {
    name: &'static str,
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
pub struct Running(&'static Timer);

impl Running {
    #[inline(always)]
    pub fn start(timer: &'static Timer) -> Self {
        measure::start(timer);
        Self(timer)
    }

    /// The same as dropping it, but inline.
    #[inline(always)]
    pub fn stop(self) {
        measure::stop(ManuallyDrop::new(self).0);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        measure::stop(self.0);
    }
}
