//! Files as users save them read the same; damaged ones get a file, a line and a cause.

#![cfg(feature = "read")]

pub mod profiles;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use profiles::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use tau_format::{Profile, ReadError, text, xml};

fn parse(bytes: impl AsRef<[u8]>) -> Result<Profile, ReadError> {
    text::parse("profile.0.0.0".as_ref(), bytes.as_ref())
}

fn read_xml(bytes: impl AsRef<[u8]>) -> Result<Vec<xml::Snapshot>, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    xml::read_file(&put(&folder, "tauprofile.xml", bytes))
}

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_fault(error: ReadError, line: u64, cause: &str) {
    assert!(
        error.line == Some(line) && error.cause.contains(cause),
        "{error}"
    );
}

#[test]
fn line_ends_encodings_blank_lines_and_gzip_change_nothing() {
    let (plain, merged) = (as_text(&sample(0), 0), as_merged(&[sample(0), sample(1)]));
    let variants = |file: &str| {
        let saved = format!("\u{feff}{}\r\n \r\n", file.replace('\n', "\r\n"));
        let wide = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let lone_cr = file.replace('\n', "\r").into();
        [gzipped(file), gzipped(&saved), wide, saved.into(), lone_cr]
    };
    let folder = tempfile::tempdir().unwrap();
    for variant in variants(&plain) {
        let read = text::read_file(&put(&folder, "profile.0.0.0", variant));
        assert_eq!(read.unwrap(), parse(&plain).unwrap());
    }
    for variant in variants(&merged) {
        assert_eq!(read_xml(variant).unwrap(), read_xml(&merged).unwrap());
    }
}

#[test]
fn taus_oddities_are_read() {
    let profile = parse(
        b"3 templated_functions\n# Name Calls Subrs Excl Incl ProfileCalls # <metadata>\
          <attribute><name>a</name><value>1</value></attribute>\
          <attribute><name>b</name><value><![CDATA[x<y]]></value></attribute></metadata>\n\
          \"say \"hi\" \" 5E+09 0 1.5E+16 INF 0\n\
          \"caf\xe9\"  1 0 -NAN 2 0 GROUP=\"|TAU_USER | TAU_IO\" p50=3\n\
          \"x\" GROUP=\"y\" 1 0 1 1 0 GROUP=\"\" \n\
          0 aggregates\n0 userevents\n",
    )
    .unwrap();
    let rows: Vec<_> = (profile
        .timers
        .iter()
        .map(|row| (&*row.name, &*row.groups, row.calls)))
    .collect();
    let expected = [
        ("say \"hi\" ", "", 5_000_000_000),
        ("café", "TAU_USER|TAU_IO", 1),
        ("x\" GROUP=\"y", "", 1),
    ];
    assert_eq!(rows, expected);
    assert!(
        profile.timers[0].values[0].inclusive.is_infinite()
            && profile.timers[1].values[0].exclusive.is_nan()
    );
    assert_eq!(
        (profile.metadata_value("a"), profile.metadata_value("b")),
        (Some("1"), Some("x<y"))
    );
    assert_eq!(profile.metrics, ["TIME"]);

    let merged = as_merged(&[sample(0), sample(1)]);
    let odd = merged
        .replace("</profile_xml>\n", "</profile_xml>\n\0")
        .replace("<name>solve</name>", "<name><![CDATA[solve]]></name>")
        + "<profile_xml><thread id=\"0.0.0.7\" node=\"0\" context=\"0\" thread=\"0\"/>\
           <derivedprofile><derivedinterval_data>0 1 2</derivedinterval_data></derivedprofile></profile_xml>";
    assert_eq!(read_xml(odd).unwrap(), read_xml(merged).unwrap());
}

#[test]
fn a_text_profile_cut_at_any_byte_is_refused() {
    let file = as_text(&sample(0), 0);
    for end in 0..file.len() {
        let error = parse(&file.as_bytes()[..end]).unwrap_err();
        let last_line = file.as_bytes()[..end.saturating_sub(1)]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
            + 1;
        assert_eq!(error.line, Some(last_line as u64), "{error}");
    }
}

#[test]
fn a_profile_without_events_needs_no_last_line_end() {
    let events = Vec::new();
    let file = as_text(
        &Profile {
            events,
            ..sample(0)
        },
        0,
    );
    assert_eq!(parse(file.trim_end()).unwrap(), parse(file).unwrap());
}

#[test]
fn xml_cut_inside_a_block_and_cut_gzip_are_refused() {
    let file = as_merged(&[sample(0)]);
    for end in (0..file.trim_end().len()).rev().step_by(7) {
        assert!(
            read_xml(&file.as_bytes()[..end])
                .unwrap_err()
                .line
                .is_some()
        );
    }
    let packed = gzipped(file);
    for end in [20, packed.len() / 2, packed.len() - 1] {
        let error = read_xml(&packed[..end]).unwrap_err();
        assert!(error.cause.contains("cut short"), "{error}");
    }
}

#[test]
fn a_merged_file_cut_between_threads_is_refused() {
    let file = as_merged(&[sample(0), sample(1)]);
    let error = read_xml(&file[..file.rfind("<profile_xml>").unwrap()]).unwrap_err();
    assert!(error.cause.contains("after 1 of 2 threads"), "{error}");
}

#[test]
fn damage_is_named_with_its_line() {
    let file = as_text(&sample(0), 0);
    for (from, to, line, cause) in [
        (
            "4 templated",
            "99999999999999 templated",
            7,
            "there are 4 timers",
        ),
        ("4 templated", "3 templated", 6, "more timers"),
        ("4 templated_", "4 other_", 1, "not a TAU profile"),
        (
            "\"solve\" 100 0 5049.875",
            "\"solve\" 100 0 5049,875",
            4,
            "\"5049,875\", is not a number",
        ),
        ("\"solve\" 100 0", "\"solve\" 1000", 4, "not a count"),
        ("\"solve\" 100 0", "\"solve\" 1 0 0", 4, "a field too many"),
        ("\"solve\" 100", "\"solve\" -100", 4, "not a count"),
        ("\"solve\"", "\"sol\nve\"", 4, "line break"),
        ("n=100", "n=101", 2, "distribution of \"solve\" is damaged"),
        (
            "Version</name><value>1",
            "Version</name><value>2",
            2,
            "newer reader",
        ),
        ("</metadata>", "", 2, "cut short"),
        ("1 userevents", "2 userevents", 10, "before event 2 of 2"),
    ] {
        assert_fault(parse(file.replace(from, to)).unwrap_err(), line, cause);
    }
    assert_fault(parse(file.repeat(2)).unwrap_err(), 11, "follows the last");

    let file = as_merged(&[sample(0)]);
    for (from, to, cause) in [
        (
            "1 100 0 5049.875 5050",
            "9 100 0 5049.875 5050",
            "event 9 is used but not defined",
        ),
        (
            "1 100 0 5049.875 5050",
            "1 100 0 5049.875",
            "ends before its inclusive value",
        ),
        (
            "<name>solve</name>",
            "<name>so&lve;</name>",
            "no XML reference",
        ),
        ("</interval_data>", "</interval>", "damaged"),
        ("node=\"0\"", "node=\"x\"", "not a number"),
        (" node=", "\x0cnode=", "has no node"),
        (
            "<profile thread=",
            "<definitions thread=\"0.0.0.7\"><metric id=\"0\"><name>TIME</name><units>&</metric>\
             </definitions><profile thread=",
            "damaged",
        ),
        ("<profile thread=\"0", "<profile thread=\"9", "not defined"),
    ] {
        let line = file[..file.find(from).unwrap()].matches('\n').count() as u64 + 1;
        assert_fault(read_xml(file.replace(from, to)).unwrap_err(), line, cause);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = put(&folder, "profile.0.0.0", "");
    std::fs::File::create(&path)
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    assert!(
        text::read_file(&path)
            .unwrap_err()
            .cause
            .contains("limit of 1024 MiB")
    );
    let file = as_text(&sample(0), 0);
    for (name, cause) in [
        ("x".repeat(2 << 20), "a name is over the limit of 1 MiB"),
        ("x => ".repeat(100_001), "limit of 100000 frames"),
    ] {
        let long = file.replace("\"solve\"", &format!("\"{name}\""));
        assert_fault(parse(long).unwrap_err(), 4, cause);
    }
    assert_fault(
        read_xml(format!("<profile_xml>{}", "<a>".repeat(100))).unwrap_err(),
        1,
        "64 deep",
    );
    let attributes = String::from_iter((0..65).map(|number| format!(" a{number}=''")));
    let error = read_xml(format!("<profile_xml><a{attributes}/></profile_xml>")).unwrap_err();
    assert_fault(error, 1, "limit of 64 attributes");
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_mutated_file_is_refused_with_a_line_or_keeps_its_other_rows(
        place: Index,
        removed in 0..3_usize,
        added in select(&["", " ", "\"", "\n", "\0", "<", ">", "&", "9", "-", "e99", "é", "99999999999999999999"][..]),
    ) {
        let mutated = |file: String| {
            let (mut bytes, start) = (file.as_bytes().to_vec(), place.index(file.len()));
            bytes.splice(start..file.len().min(start + removed), added.bytes());
            bytes
        };
        let original = sample(0);
        let from_xml = read_xml(mutated(as_merged(std::slice::from_ref(&original)))).map(|mut all| all.remove(0).profile);
        for result in [parse(mutated(as_text(&original, 0))), from_xml] {
            match result {
                Err(error) => prop_assert!(error.line.is_some() && !error.cause.contains(char::is_control), "{}", error),
                Ok(read) => {
                    prop_assert_eq!((read.timers.len(), read.events.len()), (4, 1));
                    let changed = (read.timers.iter().zip(&original.timers)).filter(|(a, b)| (a.calls, &a.values) != (b.calls, &b.values));
                    prop_assert!(changed.count() <= 1);
                }
            }
        }
    }
}
