//! The probes for a call that is also counted under the place that it comes from.

use super::quick::close_timed;
use super::{Declined, Probe, with_session};
use crate::measure::recorder::slot::kind;
use crate::measure::trace_buffer::Entry;
use crate::measure::{CallSite, Timer, clock};

#[inline(always)]
pub fn start(timer: &'static Timer, site: &'static CallSite) {
    if (Probe::on_this_thread().and_then(|probe| probe.start_at_site::<false>(timer, site)))
        .is_none()
    {
        start_again(timer, site);
    }
}

#[cold]
#[inline(never)]
extern "C" fn start_again(timer: &'static Timer, site: &'static CallSite) {
    if (Probe::on_this_thread().and_then(|probe| probe.start_at_site::<true>(timer, site)))
        .is_none()
    {
        with_session(|session| session.start_at_site(timer, site));
    }
}

/// `bytes` is what the call has moved, if it has a size.
#[inline(always)]
pub fn stop(timer: &'static Timer, bytes: Option<u64>) {
    match Probe::on_this_thread().map(|probe| probe.stop_at_site::<false>(timer, bytes)) {
        Some(Ok(())) => {}
        Some(Err(Declined::At(now))) => stop_in_full(timer, Some(now), bytes),
        _ => stop_again(timer, bytes),
    }
}

#[cold]
#[inline(never)]
fn stop_again(timer: &'static Timer, bytes: Option<u64>) {
    match Probe::on_this_thread().map(|probe| probe.stop_at_site::<true>(timer, bytes)) {
        Some(Ok(())) => {}
        Some(Err(Declined::At(now))) => stop_in_full(timer, Some(now), bytes),
        _ => stop_in_full(timer, None, bytes),
    }
}

#[cold]
#[inline(never)]
fn stop_in_full(timer: &'static Timer, now: Option<u64>, bytes: Option<u64>) {
    with_session(|session| session.stop_at_site(timer, now, bytes));
}

impl Probe {
    #[inline(always)]
    fn start_at_site<const TRACED: bool>(
        &self,
        timer: &'static Timer,
        site: &'static CallSite,
    ) -> Option<()> {
        let row = (self.recorder().row_of(site)).filter(|row| row.timer.matches(timer))?;
        self.start::<TRACED>(timer, || Some(timer), Timer::runs)?;
        let frame = self.recorder().stack.top();
        if frame.is(kind::PLAIN) {
            frame.count_under(timer, row);
            if TRACED {
                (self.recorder().trace).add(frame.start.get(), Entry::Site(site));
            }
        }
        Some(())
    }

    /// The frame is left plain, as it was, for the next start to reuse.
    #[inline(always)]
    fn stop_at_site<const TRACED: bool>(
        &self,
        timer: &'static Timer,
        bytes: Option<u64>,
    ) -> Result<(), Declined> {
        let (quick, in_trace) = self.quickly::<TRACED>().ok_or(Declined::Untouched)?;
        let frame = quick.top();
        let row = (frame.parameter.get()).filter(|_| frame.key.tags_if(timer) == kind::DETAILED);
        let (row, tally) =
            (row.and_then(|row| Some((row, row.site?)))).ok_or(Declined::Untouched)?;
        let (class, now) = (tally.class(bytes), clock::counter());
        let ticks = now.wrapping_sub(frame.start.get());
        let class = (class.filter(|_| tally.durations.is_usual(ticks))).ok_or(Declined::At(now))?;
        // SAFETY: the root's frame has no site.
        unsafe { close_timed(quick, now, in_trace) }?;
        row.finish(ticks, frame.child_calls.get(), frame.child_ticks.get());
        tally.durations.try_record(ticks);
        tally.record(class, ticks, bytes);
        frame.key.set(Some(timer), kind::PLAIN);
        Ok(())
    }
}
