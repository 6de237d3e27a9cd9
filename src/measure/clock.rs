//! The clock. Probes keep integer ticks; they become microseconds only when read out.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::sys::{arch, files, host};

const CLOCKSOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";

static USES_COUNTER: AtomicBool = AtomicBool::new(true);
static ORIGIN: OnceLock<Moment> = OnceLock::new();

/// Chooses the clock. The processor's counter is used only where the kernel keeps time by it: the
/// kernel has then checked that it runs at one rate, and agrees between cores.
pub fn start(force_monotonic: bool) {
    ORIGIN.get_or_init(|| {
        let trusted = files::text(CLOCKSOURCE).trim() == arch::COUNTER_CLOCKSOURCE;
        USES_COUNTER.store(trusted && !force_monotonic, Relaxed);
        Moment::take()
    });
}

/// A moment before every tick that a probe has read.
pub fn origin() -> Moment {
    ORIGIN.get().copied().unwrap_or_else(Moment::take)
}

pub fn uses_counter() -> bool {
    USES_COUNTER.load(Relaxed)
}

/// The time in ticks, for code that knows that `uses_counter`.
#[inline(always)]
pub fn counter() -> u64 {
    #[cfg(test)]
    if let Some(ticks) = FAKE.get() {
        return ticks;
    }
    arch::counter()
}

/// The time in ticks.
#[inline(always)]
pub fn now() -> u64 {
    #[cfg(test)]
    if let Some(ticks) = FAKE.get() {
        return ticks;
    }
    if uses_counter() {
        arch::counter()
    } else {
        host::clock_nanos(libc::CLOCK_MONOTONIC)
    }
}

#[cfg(test)]
thread_local! {
    /// While set, this thread's time. One tick is a nanosecond.
    pub static FAKE: std::cell::Cell<Option<u64>> = const { std::cell::Cell::new(None) };
}

/// The same moment on our clock and on the kernel's monotonic one.
#[derive(Clone, Copy)]
pub struct Moment {
    pub ticks: u64,
    pub nanos: u64,
}

impl Moment {
    /// The tightest of a few tries, since any one may be interrupted.
    pub fn take() -> Self {
        let attempt = || {
            let before = now();
            let nanos = host::clock_nanos(libc::CLOCK_MONOTONIC);
            let width = now().wrapping_sub(before);
            let ticks = before.wrapping_add(width / 2);
            (width, Self { ticks, nanos })
        };
        let tighter =
            |best: (u64, Self), next: (u64, Self)| if next.0 < best.0 { next } else { best };
        (0..4).map(|_| attempt()).fold(attempt(), tighter).1
    }
}

/// The length of a tick.
#[derive(Clone, Copy)]
pub struct Rate {
    /// Nanoseconds, in fixed point: probes use it, and must not raise floating-point flags.
    scaled_nanos: u64,
}

impl Rate {
    const FRACTION_BITS: u32 = 40;
    const ONE_NANOSECOND: u64 = 1 << Self::FRACTION_BITS;

    /// Calibrated over the run so far. It is measured again only when the run has grown much
    /// longer, and not after a second, so that a finished timer keeps its value between dumps.
    pub fn measured() -> Self {
        const SETTLED_AFTER_NANOS: u64 = 1_000_000_000;
        static RATE: AtomicU64 = AtomicU64::new(Rate::ONE_NANOSECOND);
        static MEASURED_OVER: AtomicU64 = AtomicU64::new(0);

        #[cfg(test)]
        if FAKE.get().is_some() {
            return Self {
                scaled_nanos: Self::ONE_NANOSECOND,
            };
        }
        let over = MEASURED_OVER.load(std::sync::atomic::Ordering::Acquire);
        if let Some(origin) = ORIGIN.get()
            && uses_counter()
            && over < SETTLED_AFTER_NANOS
        {
            let now = Moment::take();
            let nanos = now.nanos.saturating_sub(origin.nanos);
            let ticks = now.ticks.saturating_sub(origin.ticks);
            if nanos > over * 16 && ticks > 0 {
                let rate = (u128::from(nanos) << Self::FRACTION_BITS) / u128::from(ticks);
                RATE.store(rate as u64, Relaxed);
                MEASURED_OVER.store(nanos, std::sync::atomic::Ordering::Release);
            }
        }
        Self {
            scaled_nanos: RATE.load(Relaxed),
        }
    }

    /// Good to a few percent even at the start, and leaves `measured` alone.
    pub fn rough() -> Self {
        const ENOUGH_NANOS: u64 = 5_000;
        let origin = origin();
        let is_late_enough = |now: &Moment| now.nanos >= origin.nanos + ENOUGH_NANOS;
        let mut moments = std::iter::repeat_with(Moment::take).take(1000);
        let now = moments.find(is_late_enough).unwrap_or(origin);
        let nanos = u128::from(now.nanos - origin.nanos) << Self::FRACTION_BITS;
        let rate = nanos.checked_div(now.ticks.saturating_sub(origin.ticks).into());
        Self {
            scaled_nanos: rate.map_or(Self::ONE_NANOSECOND, |rate| rate as u64),
        }
    }

    pub fn nanos(self, ticks: u64) -> u64 {
        let scaled = u128::from(ticks) * u128::from(self.scaled_nanos);
        ((scaled + u128::from(Self::ONE_NANOSECOND / 2)) >> Self::FRACTION_BITS) as u64
    }

    /// To the nearest nanosecond.
    pub fn micros(self, ticks: u64) -> f64 {
        self.nanos(ticks) as f64 / 1e3
    }

    pub fn micros_per_tick(self) -> f64 {
        self.scaled_nanos as f64 / Self::ONE_NANOSECOND as f64 / 1e3
    }

    /// When the clock read `ticks`, in microseconds since 1970.
    pub fn timestamp(self, ticks: u64) -> u64 {
        let ago = self.nanos(now().saturating_sub(ticks));
        host::clock_nanos(libc::CLOCK_REALTIME).saturating_sub(ago) / 1000
    }
}
