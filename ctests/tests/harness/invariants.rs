//! What must hold for every run.

use std::collections::HashSet;
use std::time::Duration;

use tau_format::names::samples::THREADS_FOLDED_KEY;
use tau_format::{Profile, TimerRow};

use super::ROOT;
use super::run::NANOSECOND;

/// Each line is ours, and lines and expectations pair off.
pub fn check_messages(stderr: &str, expected: &[Vec<String>]) {
    let mut lines: Vec<&str> = stderr.lines().collect();
    for line in &lines {
        assert!(
            line.starts_with("TAU: node "),
            "not a message of ours: {line}"
        );
    }
    for fragments in expected {
        let holds_all = |line: &&str| fragments.iter().all(|fragment| line.contains(fragment));
        let Some(index) = lines.iter().position(holds_all) else {
            panic!("no message with {fragments:?}");
        };
        lines.remove(index);
    }
    assert!(lines.is_empty(), "unexpected messages: {lines:#?}");
}

/// Times cannot be predicted, but they add up and fit inside the run.
pub fn check_times(file: &str, profile: &Profile, elapsed: Duration) {
    let mut names = HashSet::new();
    for timer in &profile.timers {
        assert!(
            names.insert(&timer.name),
            "{file}: two rows named {}",
            timer.name
        );
        // A call that goes on under another caller is counted under only one.
        assert!(timer.calls > 0 || !is_flat(timer), "{file}: {timer:?}");
    }
    if profile.metrics[0] != "TIME" {
        return;
    }
    let root = &profile.timers[0];
    assert_eq!(root.name, ROOT, "{file}");
    // The root's row is rounded to whole microseconds.
    let (total, rounding) = (root.values[0].inclusive, 2.0);
    // The profile for short threads adds up their lives, which may overlap.
    let lives = profile.metadata_value(THREADS_FOLDED_KEY);
    let lives = lives.map_or(1.0, |count| count.parse().unwrap());
    assert!(
        total <= lives * elapsed.as_secs_f64() * 1e6 + rounding,
        "{file}: {root:?} in a run of {elapsed:?}"
    );
    for timer in &profile.timers {
        let time = timer.values[0];
        let fits = 0.0 <= time.exclusive
            && time.exclusive <= time.inclusive + rounding
            && time.inclusive <= total + rounding;
        assert!(fits, "{file}: {timer:?} under a root of {total}");
    }
    // A selective dump holds only the chosen rows.
    if file.contains("sel_dump") {
        return;
    }
    let flat = profile.timers.iter().filter(|timer| is_flat(timer));
    let sum: f64 = flat.map(|timer| timer.values[0].exclusive).sum();
    assert!(
        (sum - total).abs() <= rounding + NANOSECOND * profile.timers.len() as f64,
        "{file}: exclusive times add up to {sum}, the root is {total}"
    );
}

fn is_flat(timer: &TimerRow) -> bool {
    let is_view = |group| matches!(group, "TAU_CALLPATH" | "TAU_PARAM" | "TAU_CALLSITE");
    !timer.is_sample() && !timer.groups.split('|').any(is_view)
}
