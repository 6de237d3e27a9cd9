//! Local time without `malloc`, which libc's `localtime` and chrono's `Local` both end up calling.

use chrono::{DateTime, FixedOffset, Utc};
use tz::TimeZoneSettings;

use crate::sys::{files, process};

/// By `TZ` or else the system's zone. If that cannot be read, UTC.
pub fn of(time: impl Into<DateTime<Utc>>) -> DateTime<FixedOffset> {
    let time = time.into();
    let offset = || {
        let zones = TimeZoneSettings::new(TimeZoneSettings::DEFAULT_DIRECTORIES, |path| {
            Ok(files::read_all(path)?)
        });
        let zone = match process::time_zone() {
            Some(name) => zones.parse_posix_tz(name),
            None => zones.parse_local(),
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
