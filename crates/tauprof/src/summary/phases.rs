//! What each phase spent its time on.

use rustc_hash::FxHashMap;
use tau_format::TimerKind;
use tau_format::names::PATH_SEPARATOR;

use super::{Summary, Timer};

pub struct Phase<'a> {
    pub timer: &'a Timer,
    /// The timers that ran in it and in no inner phase, and the phase itself; the hottest first.
    pub parts: Vec<Part<'a>>,
}

pub struct Part<'a> {
    pub name: &'a str,
    pub calls: u64,
    pub exclusive: f64,
}

impl Phase<'_> {
    /// Its inclusive value, less that of the phases inside it.
    pub fn own(&self) -> f64 {
        self.parts.iter().map(|part| part.exclusive).sum()
    }
}

/// In the order the program entered them.
pub fn of(summary: &Summary, metric: usize) -> Vec<Phase<'_>> {
    let part = |name, timer: &Timer| Part {
        name,
        calls: timer.calls,
        exclusive: timer.values[metric].exclusive.total,
    };
    let mut phases: Vec<Phase> = (summary
        .timers
        .iter()
        .filter(|timer| timer.kind == TimerKind::Phase))
    .map(|timer| Phase {
        timer,
        parts: vec![part(&*timer.name, timer)],
    })
    .collect();
    let by_name: FxHashMap<&str, usize> = (phases.iter().enumerate())
        .map(|(place, phase)| (&*phase.timer.name, place))
        .collect();
    for path in summary.timers.iter().filter(|timer| timer.kind.is_path()) {
        let mut frames = path.name.rsplit(PATH_SEPARATOR);
        let name = frames.next().filter(|name| !by_name.contains_key(name));
        if let Some((name, &place)) = name.zip(frames.find_map(|frame| by_name.get(frame))) {
            phases[place].parts.push(part(name, path));
        }
    }
    for Phase { parts, .. } in &mut phases {
        parts.sort_by_key(|part| part.name);
        parts.dedup_by(|next, kept| {
            let is_same = next.name == kept.name;
            if is_same {
                kept.calls = kept.calls.saturating_add(next.calls);
                kept.exclusive += next.exclusive;
            }
            is_same
        });
        parts.sort_by(|a, b| b.exclusive.total_cmp(&a.exclusive));
    }
    phases
}
