//! What is written reads back, in each format and from each released version.

#![cfg(feature = "read")]

mod profiles;

use profiles::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tau_format::xml::Snapshot;
use tau_format::{Attribute, Distribution, Profile, names, text, xml};

fn hazardous_bytes() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "a",
        "b",
        " ",
        "\t",
        "\n",
        "\"",
        " GROUP=\"",
        "=",
        ">",
        "<",
        "&",
        "#",
        "é",
        "[",
        "{",
        "}]",
        "|",
        " [{a.c} {1}]",
        "</metadata>",
        "<name>",
        "]]>",
        "\u{ffff}",
        "file:",
        "line:",
    ];
    let piece = prop_oneof![
        9 => select(pieces.to_vec()).prop_map(Vec::from),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

fn any_profile() -> impl Strategy<Value = Profile> {
    let timers = vec((hazardous_bytes(), 0..u64::MAX / 16, 0..1_u64 << 40), 0..8);
    let events = vec((hazardous_bytes(), -1000..1000_i32, -1000..1000_i32), 0..4);
    (timers, events).prop_map(|(timers, events)| {
        let mut profile = sample(0);
        for (name, calls, eighths) in timers {
            let time = eighths as f64 / 8.0;
            profile
                .timers
                .push(timer(&names::timer(&name), calls, time, time));
        }
        // Numbered, since the mean of merged rows may need more digits than a file keeps.
        for (index, (name, a, b)) in events.into_iter().enumerate() {
            let name = format!("{index}:{}", names::event(&name));
            profile.events.push(event(&name, &[a.into(), b.into()]));
        }
        profile.normalize();
        profile
    })
}

fn any_value() -> impl Strategy<Value = f64> {
    use proptest::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
    prop_oneof![POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO, 0.0..1e3]
}

fn through_text(profile: &Profile) -> Profile {
    text::parse("profile.0.0.0".as_ref(), as_text(profile, 0).as_bytes()).unwrap()
}

fn stored(values: &[f64]) -> Distribution {
    let profile = Profile {
        events: vec![event("e", values)],
        ..sample(0)
    };
    *through_text(&profile).events[0].values.take().unwrap()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_format_gives_the_profile_back(profile in any_profile()) {
        let series = [sample(0), profile.clone()];
        prop_assert_eq!(comparable(&through_text(&profile)), comparable(&profile));
        let folder = tempfile::tempdir().unwrap();
        for file in [as_snapshots(&series), as_merged(&series[1..])] {
            let last = xml::read_file(&put(&folder, "file", file)).unwrap().pop().unwrap();
            prop_assert_eq!(comparable(&last.profile), comparable(&profile));
        }
    }

    #[test]
    fn a_safe_name_is_left_alone_and_is_one_frame(given in hazardous_bytes()) {
        let name = names::timer(&given);
        prop_assert_eq!(&names::timer(name.as_bytes()), &name);
        let path = [&*name; 3].join(names::PATH_SEPARATOR);
        prop_assert_eq!(path.matches("=>").count(), 2);
    }

    #[test]
    fn percentiles_survive_storing_and_merging(parts in vec(vec(any_value(), 1..60), 1..4)) {
        let mut merged = stored(&parts[0]);
        parts[1..].iter().for_each(|part| merged.merge(&stored(part)));
        let mut all = parts.concat();
        all.sort_by(f64::total_cmp);
        prop_assert_eq!(merged.count(), all.len() as u64);
        for percent in 0..=100 {
            let exact = all[(all.len() * percent).div_ceil(100).max(1) - 1];
            let found = merged.quantile(percent as f64 / 100.0);
            prop_assert!((found - exact).abs() <= exact.abs() * 0.005, "p{}: {} for {}", percent, found, exact);
        }
    }
}

#[test]
fn version_1_files_open_whole() {
    let folder = std::path::Path::new("tests/fixtures/v1");
    let [snapshots, merged] = ["snapshot.0.0.0", "tauprofile.xml"]
        .map(|name| xml::read_file(&folder.join(name)).unwrap());
    assert_eq!((snapshots.len(), merged.len()), (2, 2));
    let text = text::read_file(&folder.join("profile.0.0.0")).unwrap();
    for (profile, node) in [
        (&text, 0),
        (&snapshots[1].profile, 0),
        (&merged[0].profile, 0),
        (&merged[1].profile, 1),
    ] {
        assert_eq!(comparable(profile), comparable(&sample(node)));
        let p90 = profile.timers[1].durations.as_ref().unwrap().quantile(0.9);
        assert!((p90 - 90.0).abs() < 0.45, "{p90}");
    }
}

#[test]
fn snapshots_follow_changes_and_define_each_name_once() {
    let mut purged = sample(0);
    purged.timers[1] = timer("solve", 1, 2.0, 2.0);
    purged.timers.push(timer("late", 1, 1.0, 1.0));
    purged.metadata.push(Attribute::new("step", 2));
    let (folder, series) = (tempfile::tempdir().unwrap(), [sample(0), purged]);
    let file = as_snapshots(&series);
    assert_eq!(file.matches("<name>solve</name>").count(), 1);
    let read = xml::read_file(&put(&folder, "snapshot.0.0.0", file)).unwrap();
    assert_eq!((&*read[1].label, read[1].timestamp), ("step 1", 1_000_001));
    for (read, written) in read.iter().zip(&series) {
        assert_eq!(comparable(&read.profile), comparable(written));
    }
}

#[test]
fn a_snapshot_needs_only_new_pairs_and_a_dropped_draft_leaves_no_trace() {
    let step = |name: &str, pairs: &[(&str, u32)]| Profile {
        metadata: (pairs.iter().map(|pair| Attribute::new(pair.0, pair.1))).collect(),
        timers: vec![timer(names::ROOT, 1, 1.0, 2.0), timer(name, 1, 1.0, 1.0)],
        ..sample(0)
    };
    let (mut file, mut writer) = (Vec::new(), xml::SnapshotWriter::default());
    for profile in [
        step("first", &[("kept", 1), ("changed", 1), ("same", 1)]),
        step("second", &[("changed", 2), ("same", 1)]),
        step("third", &[("changed", 1), ("late", 3)]),
    ] {
        for lost in [&step("lost", &[("lost", 0)]), &profile] {
            drop(writer.draft(&mut Vec::new(), lost, "lost", 1).unwrap());
        }
        let draft = writer.draft(&mut file, &profile, "kept", 1).unwrap();
        writer.commit(draft);
    }
    let file = String::from_utf8(file).unwrap();
    assert_eq!(file.matches("<name>same</name>").count(), 1);
    let folder = tempfile::tempdir().unwrap();
    let read = xml::read_file(&put(&folder, "snapshot.0.0.0", file)).unwrap();
    let found = read.iter().map(|Snapshot { profile, .. }| {
        let value = |name| profile.metadata_value(name).unwrap_or("-");
        let values = ["kept", "changed", "same", "late", "lost"].map(value);
        format!("{} {}", profile.timers[1].name, values.join(" "))
    });
    assert_eq!(
        found.collect::<Vec<_>>(),
        ["first 1 1 1 - -", "second 1 2 1 - -", "third 1 1 1 3 -"]
    );
}

#[test]
fn a_pair_whose_written_name_is_reserved_is_left_out() {
    let mut profile = sample(0);
    let clean = as_text(&profile, 0);
    for name in [
        "TAU Distribution (TIME):\0solve",
        "TAU\x01Profile Format Version",
        "\u{ffff}Metric Name",
    ] {
        profile.metadata.push(Attribute::new(name, "damaged"));
    }
    assert_eq!(as_text(&profile, 0), clean);
}

#[test]
fn the_text_layout_is_what_taus_readers_need() {
    let mut profile = sample(0);
    profile.metrics[0] = "M".repeat(50);
    profile
        .metadata
        .insert(0, Attribute::new("Metric Name", "not this"));
    profile.timers[0] = timer(names::ROOT, 1, 0.4, 99.5);
    profile.timers[2] = timer("odd", 5_000_000_000, -1.0, f64::INFINITY);
    let file = as_text(&profile, 0);
    let lines: Vec<&str> = file.lines().collect();
    assert_eq!(
        lines[0],
        format!("4 templated_functions_MULTI_{}", "M".repeat(37))
    );
    let metadata = lines[1]
        .strip_prefix("# Name Calls Subrs Excl Incl ProfileCalls # ")
        .unwrap();
    let first = format!(
        "<metadata><attribute><name>Metric Name</name><value>{}<",
        "M".repeat(50)
    );
    assert!(
        metadata.starts_with(&first) && !metadata.contains("not this"),
        "{metadata}"
    );
    assert!(
        metadata.is_ascii() && !metadata.contains(" #"),
        "{metadata}"
    );
    assert_eq!(
        lines[2],
        "\".TAU application\" 1 0 0 100 0 GROUP=\"TAU_USER\" "
    );
    assert_eq!(
        lines[4],
        "\"odd\" 5000000000 0 0 Infinity 0 GROUP=\"TAU_USER\" "
    );
    assert_eq!(lines[9], "\"Residual\" 4 7 -2 1.25 53");
}

#[test]
fn a_stray_location_end_is_broken_only_where_a_location_follows_one() {
    let normalized = |given: &[&str]| {
        let timers = given.iter().map(|name| timer(name, 1, 1.0, 1.0)).collect();
        let mut profile = Profile {
            timers,
            ..sample(0)
        };
        profile.normalize();
        profile
            .timers
            .into_iter()
            .map(|row| row.name)
            .collect::<Vec<_>>()
    };
    let harmless = ["f [ {x}]", "g [{a.c} {1}] => f [ {x}]"];
    assert_eq!(normalized(&harmless), harmless);
    assert_eq!(
        normalized(&["f [ {x}]", "f [ {x}] => g [{a.c} {1}]"]),
        ["f [ {x} ]", "f [ {x} ] => g [{a.c} {1}]"]
    );
}
