//! `TAU_SYNCHRONIZE_CLOCKS`: puts every rank's trace on rank 0's clock.
//!
//! Each rank times round trips to one that has been corrected already: first along a tree of all
//! ranks, then again among those of a host. So ranks that share a clock get the very same
//! correction. A second measurement, at the end, gives the drift.

use std::ffi::c_int;
use std::io;

use tau::facade::job::{self, Correction, local_nanos};
use tau::facade::sync::Shared;
use tau::facade::{settings, verbose, warn};

use super::channel::Channel;

const MOST_ROUND_TRIPS: u32 = 64;
/// On a crowded host a round trip takes a time slice.
const LONGEST_NANOS: u64 = 200_000_000;
/// Far more than any clock's, so that an estimate from a short run does no harm.
const MOST_DRIFT: f64 = 0.01;

const ASK: u64 = 0;
const DONE: u64 = 1;

/// How far the other clock was ahead of ours at `MPI_Init`.
type AtStart = Shared<Option<Lead>>;

static IN_JOB: AtStart = Shared::new(None);
static ON_HOST: AtStart = Shared::new(None);

#[derive(Clone, Copy)]
struct Lead {
    at: u64,
    /// No answer was read before its question left, or after it came back.
    least: i64,
    most: i64,
}

impl Lead {
    fn nanos(self) -> i64 {
        match (self.least..=self.most).contains(&0) {
            true => 0,
            false => self.least.midpoint(self.most),
        }
    }

    /// Our correction, given the other side's and what was measured later. There is no drift if
    /// one lead explains both measurements.
    fn correction(self, later: Self, other: Correction) -> Correction {
        let both = Self {
            at: self.at,
            least: self.least.max(later.least),
            most: self.most.min(later.most),
        };
        let (nanos, gain) = if (later.least..=later.most).contains(&self.nanos()) {
            (self.nanos(), 0.0)
        } else if both.least <= both.most {
            (both.nanos(), 0.0)
        } else {
            let gain = (later.nanos() - self.nanos()) as f64 / (later.at - self.at).max(1) as f64;
            (self.nanos(), gain.clamp(-MOST_DRIFT, MOST_DRIFT))
        };
        let job_time = other.apply(self.at.saturating_add_signed(nanos));
        Correction {
            at: self.at,
            nanos: job_time.wrapping_sub(self.at) as i64,
            drift: other.drift + gain + other.drift * gain,
        }
    }
}

/// Every rank calls it, at `MPI_Init` and at `MPI_Finalize`.
pub fn synchronize_if_asked(channel: &Channel) {
    if !settings::get().trace.synchronize_clocks {
        return;
    }
    match synchronize(channel) {
        Ok(correction) => {
            verbose!(
                "rank 0's clock is {} ns ahead, and gains {:.3} ppm",
                correction.nanos,
                correction.drift * 1e6
            );
            if correction.nanos != 0 || correction.drift != 0.0 {
                job::correct_clock(correction);
            }
        }
        Err(error) => warn!("the clocks of the ranks could not be synchronized: {error}"),
    }
}

fn synchronize(channel: &Channel) -> io::Result<Correction> {
    let correction = pass_down(channel, &IN_JOB, Correction::default())?;
    pass_down(&channel.on_host()?, &ON_HOST, correction)
}

fn pass_down(
    channel: &Channel,
    at_start: &AtStart,
    mut correction: Correction,
) -> io::Result<Correction> {
    if let Some(parent) = channel.place.parent() {
        correction = follow(channel, at_start, parent)?;
    }
    for child in channel.place.children().rev() {
        lead(channel, child, correction)?;
    }
    Ok(correction)
}

fn lead(channel: &Channel, child: c_int, correction: Correction) -> io::Result<()> {
    let Correction { at, nanos, drift } = correction;
    for word in [at, nanos as u64, drift.to_bits()] {
        channel.send_number(child, word)?;
    }
    while channel.receive_number(child)? == ASK {
        channel.send_number(child, local_nanos())?;
    }
    Ok(())
}

fn follow(channel: &Channel, at_start: &AtStart, parent: c_int) -> io::Result<Correction> {
    let other = Correction {
        at: channel.receive_number(parent)?,
        nanos: channel.receive_number(parent)? as i64,
        drift: f64::from_bits(channel.receive_number(parent)?),
    };
    let mut now = Lead {
        at: local_nanos(),
        least: i64::MIN,
        most: i64::MAX,
    };
    for _ in 0..MOST_ROUND_TRIPS {
        let asked = local_nanos();
        channel.send_number(parent, ASK)?;
        let answer = channel.receive_number(parent)?;
        let answered = local_nanos();
        now.least = now.least.max(answer.wrapping_sub(answered) as i64);
        now.most = now.most.min(answer.wrapping_sub(asked) as i64);
        if answered - now.at > LONGEST_NANOS {
            break;
        }
    }
    channel.send_number(parent, DONE)?;
    let start = at_start.with(|start| *start.get_or_insert(now));
    Ok(start.correction(now, other))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1_000_000_000;

    fn lead(at: u64, nanos: i64) -> Lead {
        Lead {
            at,
            least: nanos - 700,
            most: nanos + 700,
        }
    }

    #[test]
    fn offsets_and_drifts_add_up_along_the_tree() {
        let parent = Correction {
            at: 1000 * SECOND,
            nanos: -3_000_000,
            drift: 1e-5,
        };
        let ours = lead(995 * SECOND, 5 * SECOND as i64);
        let later = lead(1095 * SECOND, 5 * SECOND as i64 + 2_000_000);
        let time = ours.correction(later, parent).apply(1045 * SECOND);
        assert!(time.abs_diff(parent.apply(1050 * SECOND + 1_000_000)) <= 2);
    }

    #[test]
    fn a_lead_that_a_round_trip_explains_is_none() {
        let (start, end) = (lead(SECOND, 300), lead(9 * SECOND, -650));
        let correction = start.correction(end, Correction::default());
        assert_eq!((correction.nanos, correction.drift), (0, 0.0));
    }
}
