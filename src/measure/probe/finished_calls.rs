//! The probes for a call of libc's that may never return, since a cancellation or a handler's jump
//! can leave it. So its timer does not run meanwhile: the whole call is added afterwards.

use std::ptr;

use super::{Probe, with_session};
use crate::measure::recorder::paths::known_series;
use crate::measure::recorder::recent_calls::{Counters, RecentCall};
use crate::measure::session::bits_of;
use crate::measure::{Event, Owner, Part, Path, Timer, clock};

/// In place of a beginning, for a timer that does run: counters and traces need that.
const IS_RUNNING: u64 = u64::MAX;

/// The moment, on a clock that stands still during the timers of signal handlers. The timer must
/// never be throttled.
#[inline(always)]
pub fn begin(owner: Owner, timer: &'static Timer) -> u64 {
    let recorder = owner.recorder();
    if recorder.metric_totals.is_some() || recorder.trace.is_on() {
        super::start_again(timer);
        return IS_RUNNING;
    }
    let children = recorder.stack.top().child_ticks.get();
    clock::now().wrapping_sub(children)
}

/// A call whose time is known.
#[derive(Clone, Copy)]
pub enum Ended {
    After(u64),
    StillRunningAt(u64),
}

#[inline(always)]
pub fn end(owner: Owner, began: u64) -> Ended {
    let (now, caller) = (clock::now(), owner.recorder().stack.top());
    if began == IS_RUNNING {
        return Ended::StillRunningAt(now);
    }
    let now = now.wrapping_sub(caller.child_ticks.get());
    // A handler may have changed the stack. No call takes more than its caller has left.
    let ticks = (now.wrapping_sub(began)).min(now.saturating_sub(caller.start.get()));
    Ended::After(ticks)
}

#[inline(always)]
pub fn record(owner: Owner, timer: &'static Timer, ended: Ended, part: Option<Part>) {
    if let (Ended::After(ticks), Some(part)) = (ended, part)
        && let Some(probe) = Probe::of(owner)
        && probe.add_call(timer, ticks, part).is_some()
    {
        return;
    }
    record_parts(timer, ended, part.as_slice());
}

#[cold]
#[inline(never)]
pub fn record_parts(timer: &'static Timer, ended: Ended, parts: &[Part]) {
    with_session(|session| match ended {
        Ended::After(ticks) => session.add_call(timer, ticks, parts),
        Ended::StillRunningAt(now) => session.finish_call(timer, now, parts),
    });
}

impl Probe {
    /// It declines before it has measured anything.
    #[inline(always)]
    fn add_call(&self, timer: &'static Timer, ticks: u64, part: Part) -> Option<()> {
        let (callers, caller) = (self.context()?, self.recorder().stack.top());
        let recent = self.recorder().recent_calls.place(timer, part.event);
        let Counters {
            edge,
            history,
            series,
            timing,
        } = match recent.get(caller.edge.get(), callers, timer, part.event) {
            Some(counters) => counters,
            None => self.find(recent, callers, timer, part.event)?,
        };
        let place = match part.amount {
            Some(amount) => Some(series.values.place_for(bits_of(amount))?),
            None => None,
        };
        history.durations.try_record(ticks).then_some(())?;
        edge.calls.add(1);
        edge.ticks.add(ticks);
        caller.add_children(1, ticks);
        if let Some(place) = place {
            place.record();
        }
        timing.record(part.amount, ticks);
        Some(())
    }

    #[inline(never)]
    fn find(
        &self,
        recent: &RecentCall,
        callers: &'static Path,
        timer: &Timer,
        event: &Event,
    ) -> Option<Counters> {
        let caller = self.recorder().stack.top().edge.get();
        let edge = caller.to.edge_to(timer)?;
        let follows = |path: &&Path| {
            path.split_last()
                .is_some_and(|last| ptr::eq(last.0, callers))
        };
        let context = match self.recorder().rules.context_rows {
            true => edge.extra.get()?.context.get().filter(follows)?,
            false => callers,
        };
        let series = known_series(&context.series, event)?;
        let (history, timing) = (edge.to.slot.own_history()?, series.timing.get()?);
        let counters = Counters {
            edge,
            history,
            series,
            timing,
        };
        recent.set(caller, callers, counters);
        Some(counters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Detail;
    use crate::measure::names::{Description, event, registry};
    use crate::settings::Rules;

    #[test]
    fn calls_that_share_a_place_among_the_recent_ones_keep_their_own_figures() {
        let owner = Owner::unlisted(Rules::default());
        let timer = registry::register(&Description::named(b"finished"));
        let events = (0..40).map(|number| event::register(format!("moved {number}").as_bytes()));
        let (events, mut quick_calls) = (Vec::from_iter(events), 0);
        for (amount, &event) in (0..4).flat_map(|_| (1..).zip(&events)) {
            let amount = Some(amount);
            let part = Part { event, amount };
            match Probe::of(owner).and_then(|probe| probe.add_call(timer, 7, part)) {
                Some(()) => quick_calls += 1,
                None => _ = owner.with_session(|session| session.add_call(timer, 7, &[part])),
            }
        }
        let all = owner.recorder().read(Detail::Everything).series;
        let found = all.iter().map(|it| (it.summary.count(), it.summary.mean()));
        let expected = (1..=40).map(|amount| (4, f64::from(amount)));
        assert_eq!(
            (Vec::from_iter(found), quick_calls),
            (expected.collect(), 120)
        );
    }
}
