//! Large merged files, whose blocks are read side by side and mostly without the XML parser.

#![cfg(feature = "read")]

pub mod profiles;

use profiles::*;
use tau_format::{Profile, ReadError, xml};

fn read(text: &str) -> Result<Vec<xml::Snapshot>, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    xml::read_file(&put(&folder, "tauprofile.xml", text))
}

/// Enough for several chunks. Few are like the one before.
fn ranks() -> Vec<Profile> {
    let rank = |node: i32| {
        let mut profile = sample(node);
        profile.metadata.truncate(node as usize % 5);
        profile.timers.truncate(1 + node as usize % 4);
        profile.timers[1..].rotate_left(usize::from(node % 8 == 3));
        profile.timers[0].values[0].exclusive = f64::from(node) / 8.0;
        profile.events.truncate(node as usize % 3);
        profile
    };
    (0..1500).map(rank).collect()
}

#[test]
fn any_spelling_and_any_blanks_give_the_same_threads() {
    let written = ranks();
    let file = as_merged(&written);
    let plain = read(&file).unwrap();
    let found = plain.iter().map(|snapshot| comparable(&snapshot.profile));
    assert!(found.eq(written.iter().map(comparable)));
    let blanks = " \n".repeat(200_000);
    let as_tau = file
        .replace("><name>", ">\n<name>")
        .replace("</value>", "</value>\n")
        .replace("</profile_xml>\n", "</profile_xml>\n\0");
    for variant in [
        as_tau,
        file.replace("</thread>", "</thread><!-- </profile_xml> -->"),
        file.replacen("</profile_xml>", &format!("</profile_xml>{blanks}"), 3),
        file.replacen("</thread>", &format!("</thread>{blanks}"), 3),
    ] {
        assert!(read(&variant).unwrap() == plain);
    }
}

#[test]
fn later_definitions_hold_from_where_they_stand() {
    let file = as_merged(&ranks());
    let start = "<profile_xml>\n<thread id=\"1001.";
    let renaming = "<profile_xml><definitions thread=\"*\"><event id=\"1\"><name>other</name>\
                    </event></definitions></profile_xml>";
    let threads = read(&file.replace(start, &[renaming, start].concat())).unwrap();
    let names = [997, 1001, 1497].map(|rank| &*threads[rank].profile.timers[1].name);
    assert_eq!(names, ["solve", "other", "other"]);
}

#[test]
fn damage_far_into_the_file_has_its_line() {
    let file = as_merged(&ranks());
    let row = "0 1 101 175 6000";
    let line = file[..file.find(row).unwrap()].matches('\n').count() as u64 + 1;
    let error = read(&file.replace(row, "0 1 101 17,5 6000")).unwrap_err();
    assert!(
        error.line == Some(line) && error.cause.contains("17,5"),
        "{error}"
    );
}

#[test]
fn a_later_profile_is_of_the_thread_that_a_plain_block_has_named() {
    let later = "<profile_xml><profile thread=\"5.0.0.7\"><interval_data metrics=\"0\">0 1 0 2 2\
                 </interval_data></profile></profile_xml>";
    let mut plain = sample(5);
    plain.metadata.clear();
    let threads = read(&(as_merged(&[plain]) + later)).unwrap();
    assert_eq!(
        Vec::from_iter(threads.iter().map(|it| it.profile.id.node)),
        [5, 5]
    );
}
