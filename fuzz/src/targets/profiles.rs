//! What the targets for profiles share.

use std::path::Path;

use tau_format::read::{Options, Run};
use tau_format::{Distribution, Profile, ReadError, ThreadId, names, text};

pub const SAMPLE: &str = "crates/format/tests/fixtures/v1/profile.0.0.0";

/// It uses every feature of the formats.
pub fn sample(node: i32) -> Profile {
    let mut profile = text::parse("".as_ref(), &super::fixture(SAMPLE)).unwrap();
    profile.id.node = node;
    profile
}

/// As `tauprof` reads them.
pub fn read_run(path: &Path, is_wanted: fn(ThreadId) -> bool) -> Result<Vec<Profile>, ReadError> {
    let mut all = Vec::new();
    Run::find(path)?.read::<ReadError>(Options::default(), &is_wanted, &mut |visit| {
        all.push(visit.profile.clone());
        Ok(())
    })?;
    Ok(all)
}

/// Unlike `==`, it takes a NaN for itself.
#[track_caller]
pub fn assert_same<T: std::fmt::Debug + PartialEq>(one: &T, other: &T) {
    if one != other {
        assert_eq!(format!("{one:?}"), format!("{other:?}"));
    }
}

/// It is one short line, whatever the file holds.
pub fn check_refusal(error: &ReadError) {
    let cause = &error.cause;
    assert!(!cause.contains(char::is_control), "{cause:?}");
    assert!((1..2000).contains(&cause.len()), "{cause:?}");
}

pub fn check_distribution(distribution: &Distribution) {
    let counts = distribution.bins().into_iter().map(|bin| bin.1);
    assert_eq!(counts.sum::<u64>(), distribution.count());
    let quantiles = [0.0, 0.5, 0.9, 1.0].map(|fraction| distribution.quantile(fraction));
    assert!(
        !quantiles.windows(2).any(|it| it[0] > it[1]),
        "{quantiles:?}"
    );
}

/// As the runtime would give it to a writer.
pub fn fit_to_write(mut profile: Profile) -> Profile {
    for row in &mut profile.timers {
        row.durations
            .as_deref()
            .inspect(|it| check_distribution(it));
        let frames = row.name.split(names::PATH_SEPARATOR);
        let frames = Vec::from_iter(frames.map(|frame| names::timer(frame.as_bytes())));
        row.name = frames.join(names::PATH_SEPARATOR).into();
    }
    for row in &mut profile.events {
        row.values.as_deref().inspect(|it| check_distribution(it));
        row.name = names::event(row.name.as_bytes()).into();
    }
    profile.normalize();
    profile
}

/// Files keep 16 digits.
#[track_caller]
fn assert_close(written: f64, read: f64) {
    let is_same = written == read || written.is_nan() && read.is_nan();
    let is_close = (written - read).abs() <= written.abs() * 1e-15;
    assert!(is_same || is_close, "{written} became {read}");
}

#[track_caller]
fn assert_kept(written: &Option<Box<Distribution>>, read: &Option<Box<Distribution>>) {
    let count = |one: &Option<Box<Distribution>>| one.as_ref().map(|it| it.count());
    // The format counts a step's values in 63 bits.
    if read.is_some() || count(written) < Some(1 << 63) {
        assert_eq!(count(written), count(read));
    }
    if let (Some(written), Some(read)) = (written, read) {
        assert_close(written.min(), read.min());
        assert_close(written.max(), read.max());
    }
}

/// `stored` gives what the format makes of a row's place and one of its times.
pub fn assert_rows_came_back(
    written: &Profile,
    read: &Profile,
    stored: fn(usize, [f64; 2]) -> [f64; 2],
) {
    let counts = |profile: &Profile| (profile.timers.len(), profile.events.len());
    assert_eq!(counts(written), counts(read));
    for (place, (written, read)) in written.timers.iter().zip(&read.timers).enumerate() {
        assert_eq!(names::identity(&written.name), names::identity(&read.name));
        let calls = [written, read].map(|row| (row.calls, row.child_calls, row.values.len()));
        assert_eq!(calls[0], calls[1]);
        for (written, read) in written.values.iter().zip(&read.values) {
            let [exclusive, inclusive] = stored(place, [written.exclusive, written.inclusive]);
            assert_close(exclusive, read.exclusive);
            assert_close(inclusive, read.inclusive);
        }
        assert_kept(&written.durations, &read.durations);
    }
    for (written, read) in written.events.iter().zip(&read.events) {
        assert_eq!(names::identity(&written.name), names::identity(&read.name));
        assert_eq!(written.count, read.count);
        let figures = [written, read].map(|it| [it.min, it.max, it.mean, it.sum_of_squares]);
        (figures[0].into_iter().zip(figures[1])).for_each(|pair| assert_close(pair.0, pair.1));
        assert_kept(&written.values, &read.values);
    }
}
