//! How a generated function leaves, if it does not return.

use super::{Leaving, MAX_DEPTH, Place, Script};
use crate::torture::expected::{Seen, Status};

impl Script {
    pub(super) fn last_step(&mut self, place: Place) -> String {
        if place.depth < MAX_DEPTH
            && !self.one_in(4)
            && let Some(step) = self.passage(place.clone())
        {
            return step;
        }
        match place.leaving {
            Some(Leaving::Jump) => "siglongjmp(*landing, 1);".into(),
            Some(Leaving::Throw) => "throw 7L;".into(),
            Some(Leaving::Thread) => self
                .pick(&["pthread_exit(NULL);", "be_cancelled();"])
                .into(),
            _ => self.ending(&place),
        }
    }

    fn ending(&mut self, place: &Place) -> String {
        use Status::{Exit, Signal};

        let by_handler = match self.processes[place.process].has_reset_signals {
            true => Seen::ByHiddenHandler,
            false => Seen::ByHandler,
        };
        let on_fault = if place.blocks_signals {
            Seen::Never
        } else {
            by_handler
        };
        let on_overflow = match self.processes[place.process].is_stormy && on_fault != Seen::Never {
            true => Seen::BySamplersStack,
            false => on_fault,
        };
        let mut steps = String::from(if place.is_alone { "report(); " } else { "" });
        if place.has_mpi {
            steps += "MPI_Finalize(); ";
        } else if !self.is_crowded(self.processes[place.process].copies) && self.one_in(6) {
            let process = &mut self.processes[place.process];
            process.seen = Seen::ByPreload;
            let copies = process.copies;
            return format!("{steps}turn_into(\"{}\");", self.child_entry(copies, place));
        }
        for hardship in [
            "use_up_descriptors(); ",
            "close(0); close(1); close(2); ",
            "REQUIRE(chdir(\"/\") == 0); ",
            "umask(0777); ",
            "clearenv(); ",
        ] {
            if self.one_in(8) {
                steps += hardship;
            }
        }
        let may_leave =
            place.is_main && !place.is_in_scope && !self.parts.openmp && !steps.contains("use_up");
        let (step, status, seen) = match self.rng.u32(..16) {
            // A rank that fails has the launcher kill the rest, at a moment that cannot be foretold.
            0..4 if place.has_mpi => ("_exit(0);", Exit(0), Seen::ByPreload),
            4..8 if place.has_mpi => ("quick_exit(0);", Exit(0), Seen::Always),
            _ if place.has_mpi => ("exit(0);", Exit(0), Seen::Always),
            0 => ("_exit(4);", Exit(4), Seen::ByPreload),
            1 => ("quick_exit(5);", Exit(5), Seen::Always),
            2 => ("abort();", Signal(libc::SIGABRT), by_handler),
            3 => ("fault();", Signal(libc::SIGSEGV), on_fault),
            // Without the preload library, only a probe gives a thread a stack for our handler.
            4 if !place.is_in_handler => (
                "make_noise(); overflow(NULL);",
                Signal(libc::SIGSEGV),
                on_overflow,
            ),
            5 => ("die_by(SIGINT);", Signal(libc::SIGINT), by_handler),
            6 => (
                "die_by(SIGPIPE);",
                Signal(libc::SIGPIPE),
                Seen::ByHiddenHandler,
            ),
            7 => ("raise(SIGKILL);", Signal(libc::SIGKILL), Seen::Never),
            8 | 9 => ("be_terminated(700);", Signal(libc::SIGTERM), by_handler),
            10 if may_leave => ("leave_main_thread();", Exit(0), Seen::Always),
            11 => ("exit(3);", Exit(3), Seen::Always),
            _ => ("exit(0);", Exit(0), Seen::Always),
        };
        (self.status, self.processes[place.process].seen) = (status, seen);
        steps + step
    }
}
