//! Local time without `malloc`, which libc's `localtime` and chrono's `Local` both end up calling.

use chrono::{DateTime, FixedOffset, Utc};
use tz::TimeZone;

/// By `TZ` or else the system's zone. If that cannot be read, UTC.
pub fn of(time: impl Into<DateTime<Utc>>) -> DateTime<FixedOffset> {
    let time = time.into();
    let offset = || {
        let zone = match std::env::var("TZ") {
            Ok(name) => TimeZone::from_posix_tz(&name),
            Err(_) => TimeZone::local(),
        };
        FixedOffset::east_opt(
            zone.ok()?
                .find_local_time_type(time.timestamp())
                .ok()?
                .ut_offset(),
        )
    };
    offset().map_or(time.fixed_offset(), |offset| time.with_timezone(&offset))
}
