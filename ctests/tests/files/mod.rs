//! Where profiles go, and what happens when they cannot.

use crate::harness::{Launch, ProfileExt};

fn case(name: &str) -> Launch {
    crate::harness::case("files/files.c", name)
}

#[test]
fn the_folder_is_created_and_fixed_at_start_up() {
    case("wandering").check(|run| assert_eq!(run.files, ["profile.0.0.0"]));
    case("wandering")
        .env("PROFILEDIR", "runs/first try/")
        .check(|run| {
            assert_eq!(run.files, ["runs/first try/profile.0.0.0"]);
        });
}

#[test]
fn an_unwritable_folder_sends_the_profile_to_the_temporary_one() {
    // A file in the way stops root too, which permissions would not.
    case("work")
        .file("taken", "")
        .env("PROFILEDIR", "taken/out")
        .any_stderr()
        .check(|run| {
            let [file] = &run.files[..] else {
                panic!("{:?}", run.files)
            };
            let folder = file.strip_suffix("/profile.0.0.0").unwrap();
            assert!(folder.starts_with("tmp"));
            assert_eq!(run.profile(file).timer("work").calls, 1);
            for fragment in [
                "taken/out",
                "Not a directory",
                run.path(folder).to_str().unwrap(),
            ] {
                assert!(run.stderr.contains(fragment), "{fragment}");
            }
        });
}

#[test]
fn a_full_disk_is_reported_and_leaves_no_partial_file() {
    const EARLIER: &str = "0 templated_functions_MULTI_TIME\n";
    case("no_space")
        .file("profile.0.0.0", EARLIER)
        .any_stderr()
        .check(|run| {
            assert!(run.stderr.contains("File too large"));
            assert_eq!((run.files.len(), &*run.files[0]), (2, "snapshot.0.0.0"));
            assert_eq!(run.text(&run.files[1]), EARLIER);
            assert_eq!(run.xml("snapshot.0.0.0")[0].0, "whole");
        });
}

#[test]
fn the_profile_is_written_once_there_is_space_again() {
    case("no_space")
        .args(&["freed"])
        .any_stderr()
        .check(|run| assert_eq!(run.main().timer("work").calls, 1));
}

#[test]
fn a_message_that_cannot_be_delivered_does_not_end_the_program() {
    case("broken_stderr").check(|run| assert_eq!(run.main().timer("work").calls, 1));
}

#[test]
fn a_program_that_has_used_up_its_descriptors_keeps_its_profile() {
    case("no_descriptors").check(|run| {
        assert_eq!(run.files, ["dump.0.0.0", "profile.0.0.0", "snapshot.0.0.0"]);
        assert_eq!(run.main().timer("work").calls, 1);
        assert_eq!(run.xml("snapshot.0.0.0")[1].0, "final");
    });
}

#[test]
fn no_file_of_ours_takes_the_place_of_a_closed_standard_output() {
    case("closed_stdout").check(|run| assert_eq!(run.xml("snapshot.0.0.0").len(), 101));
}

#[test]
fn a_program_that_has_used_up_its_memory_keeps_its_profile() {
    for timers in [3, 60_000] {
        case("no_memory")
            .args(&[&timers.to_string()])
            .check(|run| assert_eq!(run.main().timers.len(), timers + 1));
    }
}
