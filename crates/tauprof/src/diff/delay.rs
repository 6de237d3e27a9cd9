//! How long a thread has waited for a core: the part of its life in which, by the sampler, it has
//! neither run nor slept. On a busy machine that is most of the noise, and none of it is the program's.

use rustc_hash::FxHashMap;
use tau_format::Profile;
use tau_format::names::samples::THREAD_CPU_KEY;

use crate::summary::share;

/// Sleep is only sampled, and what is missed of it must not pass for a delay.
const SLEEP_MARGIN: f64 = 1.3;
/// In microseconds. For a thread that has run for less, one sample or one unseen sleep decides.
const LEAST_CPU: f64 = 100_000.0;
/// Samples tell where a thread has run if they cover this part of its CPU time.
const LEAST_COVERED: f64 = 0.9;

/// What one thread's samples say.
#[derive(Default)]
pub struct Activity {
    /// By the place of the innermost timer, outside MPI's start and end.
    timers: FxHashMap<usize, Sampled>,
    all: Sampled,
    running_samples: u64,
    pub running_in_start_up: f64,
}

#[derive(Clone, Copy, Default)]
struct Sampled {
    running: f64,
    sleep: f64,
}

/// A time without its delay.
#[derive(Clone, Copy, Default)]
pub struct Net {
    pub value: f64,
    pub variance: f64,
}

impl Net {
    pub fn exactly(value: f64) -> Self {
        Self {
            value,
            variance: 0.0,
        }
    }
}

pub struct Delay {
    pub total: f64,
    /// Otherwise none is taken out.
    pub is_known: bool,
    /// As a part of the time that the thread was awake.
    part: f64,
    is_covered: bool,
    activity: Activity,
}

impl Activity {
    pub fn add(&mut self, timer: usize, time: f64, count: u64, is_blocked: bool) {
        for sampled in [self.timers.entry(timer).or_default(), &mut self.all] {
            match is_blocked {
                true => sampled.sleep += time,
                false => sampled.running += time,
            }
        }
        if !is_blocked {
            self.running_samples = self.running_samples.saturating_add(count);
        }
    }

    /// `life` is without MPI's start and end.
    pub fn into_delay(self, profile: &Profile, metric: usize, life: f64) -> Delay {
        let Sampled { running, sleep } = self.all;
        let cpu = (profile.metadata_value(THREAD_CPU_KEY))
            .and_then(|cpu| Some(cpu.parse::<f64>().ok()? - self.running_in_start_up))
            .filter(|&cpu| cpu >= LEAST_CPU && profile.wall_clock() == Some(metric));
        let total = cpu.map_or(0.0, |cpu| (life - cpu - SLEEP_MARGIN * sleep).max(0.0));
        Delay {
            total,
            is_known: cpu.is_some(),
            part: share(total, life - sleep),
            is_covered: cpu.is_some_and(|cpu| running > LEAST_COVERED * cpu),
            activity: self,
        }
    }
}

impl Delay {
    pub fn sleep_in(&self, timer: usize) -> f64 {
        self.sampled(timer).sleep
    }

    /// Delays come in lumps, and most of all where a thread gives way. So the more of them there
    /// are, the more a timer's samples count, and the less its clock.
    pub fn exclusive(&self, timer: usize, time: f64) -> Net {
        let Sampled { running, sleep } = self.sampled(timer);
        let mut net = self.spread_evenly(time, sleep);
        if self.is_covered {
            net.value += self.part * ((running + sleep).min(time) - net.value);
        }
        net
    }

    /// Any of the thread's sleep may be in a timer's callees.
    pub fn inclusive(&self, time: f64) -> Net {
        self.spread_evenly(time, self.activity.all.sleep)
    }

    fn spread_evenly(&self, time: f64, sleep: f64) -> Net {
        let value = time - self.part * (time - sleep).max(0.0);
        let period = share(
            self.activity.all.running,
            self.activity.running_samples as f64,
        );
        Net {
            value,
            variance: self.part * self.part * value * period,
        }
    }

    fn sampled(&self, timer: usize) -> Sampled {
        self.activity
            .timers
            .get(&timer)
            .copied()
            .unwrap_or_default()
    }
}
