//! Where a job stands while it runs, and what is left of it after SIGKILL.

mod ranks;
mod serial;

use crate::harness::Workshop;

const STATUSES: &str = "'.tau-runs/*/status/*'";

impl Workshop {
    /// Starts `command`, waits until `tauprof top` says all of `awaited`, and sends the signal to
    /// every process that has a status.
    fn stop_at(&self, command: &str, awaited: &[&str], signal: &str) {
        let greps = awaited
            .iter()
            .map(|text| format!("grep -q '{text}' screen"));
        let greps = Vec::from_iter(greps).join(" && ");
        self.sh(&format!(
            "{command} >log 2>&1 &
             until tauprof top --once >screen 2>&1; {greps}; do kill -0 $!; sleep 0.2; done
             kill -{signal} $(sed -n 's/^pid=//p' .tau-runs/*/status/*) || true
             wait"
        ));
    }

    /// With single blanks between the columns.
    fn top(&self, flags: &str) -> String {
        self.sh(&format!("tauprof top --once {flags} | tr -s ' '"))
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}
