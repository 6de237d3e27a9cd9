//! Profiles and files for the tests.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use tau_format::xml::{self, Definitions, SnapshotWriter};
use tau_format::{
    Attribute, Distribution, EventRow, Profile, TimerContext, TimerRow, Values, names, text,
};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn timer(name: &str, calls: u64, exclusive: f64, inclusive: f64) -> TimerRow {
    TimerRow {
        name: name.to_owned().into(),
        groups: "TAU_USER".into(),
        calls,
        child_calls: 0,
        values: [Values {
            exclusive,
            inclusive,
        }]
        .into(),
        durations: None,
    }
}

pub fn distribution(values: &[f64]) -> Distribution {
    let [min, max] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap());
    Distribution::new(min, max, values.iter().map(|&value| (value, 1))).unwrap()
}

pub fn event(name: &str, values: &[f64]) -> EventRow {
    let all = distribution(values);
    EventRow {
        name: name.into(),
        count: all.count(),
        max: all.max(),
        min: all.min(),
        mean: values.iter().sum::<f64>() / values.len() as f64,
        sum_of_squares: values.iter().map(|value| value * value).sum(),
        values: Some(all.into()),
    }
}

/// Uses every feature of the formats. The fixtures hold it, so it may not change.
pub fn sample(node: i32) -> Profile {
    let durations: Vec<f64> = (1..=100).map(f64::from).collect();
    let context = TimerContext {
        timer: "solve".into(),
        call_number: 3,
        timestamp: 1_000_002,
    };
    let mut profile = Profile {
        metrics: vec!["TIME".into()],
        metadata: vec![
            Attribute::new("Starting Timestamp", 1_000_000),
            Attribute::new("pid", 100 + node),
            Attribute::new("a <&> # é", "two\r\nlines ]]>"),
            Attribute {
                context: Some(context.into()),
                ..Attribute::new("size", 64)
            },
        ],
        timers: vec![
            TimerRow {
                child_calls: 101,
                ..timer(names::ROOT, 1, 949.0, 6000.0)
            },
            TimerRow {
                durations: Some(distribution(&durations).into()),
                ..timer("solve", 100, 5049.875, 5050.0)
            },
            timer("say \"größe\" <&>  ", 1, 0.007, 0.007),
            TimerRow {
                groups: "TAU_CALLPATH|TAU_USER".into(),
                ..timer(".TAU application => solve", 100, 5049.875, 5050.0)
            },
        ],
        events: vec![event("Residual", &[-2.0, 0.0, 1e-300, 7.0])],
        ..Profile::default()
    };
    profile.id.node = node;
    profile
}

type CountMinMax = (u64, f64, f64);

/// Stored bins are close to the given ones, not equal; their counts and extremes are exact.
pub fn comparable(profile: &Profile) -> (Profile, Vec<Option<CountMinMax>>) {
    let mut rest = profile.clone();
    let timers = rest.timers.iter_mut().map(|row| row.durations.take());
    let all = timers.chain(rest.events.iter_mut().map(|row| row.values.take()));
    let exact = all
        .map(|one| one.map(|one| (one.count(), one.min(), one.max())))
        .collect();
    (rest, exact)
}

pub fn as_text(profile: &Profile, metric: usize) -> String {
    let mut bytes = Vec::new();
    text::write(&mut bytes, profile, metric).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub fn as_snapshots(series: &[Profile]) -> String {
    let (mut bytes, mut writer) = (Vec::new(), SnapshotWriter::default());
    for (step, profile) in (0..).zip(series) {
        let draft = writer.draft(
            &mut bytes,
            profile,
            &format!("step {step}"),
            1_000_000 + step,
        );
        writer.commit(draft.unwrap());
    }
    String::from_utf8(bytes).unwrap()
}

/// The way MPI ranks do it, through bytes.
pub fn as_merged(threads: &[Profile]) -> String {
    let (mut bytes, mut all) = (Vec::new(), Definitions::default());
    for profile in threads {
        let mut own = Definitions::default();
        own.add(profile);
        all.merge(&Definitions::from_bytes(&own.to_bytes()).unwrap());
    }
    let received = Definitions::from_bytes(&all.to_bytes()).unwrap();
    all.write(&mut bytes).unwrap();
    for profile in threads {
        xml::write_merged_thread(&mut bytes, &received, profile, 7).unwrap();
    }
    String::from_utf8(bytes).unwrap()
}

pub fn put(folder: impl AsRef<Path>, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.as_ref().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}
