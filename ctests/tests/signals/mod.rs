//! Jobs that a signal ends, and checkpoints.

mod checkpoints;
mod crashes;
mod mpi;
mod neighbours;

use tau_format::Profile;

use crate::harness::{ProfileExt, ROOT, Run};

const FINAL: &str = "TAU Profile Final";
/// What `begin` in `dying.h` leaves.
const BEGUN: [(&str, u64, u64); 4] = [
    (ROOT, 1, 4),
    ("step", 3, 0),
    ("outer", 1, 1),
    ("inner", 1, 0),
];

fn backtrace(profile: &Profile) -> Vec<&str> {
    let frames = profile
        .metadata
        .iter()
        .filter(|pair| pair.name.starts_with("BACKTRACE("));
    frames.map(|pair| pair.value.as_str()).collect()
}

#[track_caller]
fn assert_all_died_of(run: &Run, threads: usize, text: &str) {
    let profiles = run.profiles_from("profile.");
    assert_eq!(profiles.len(), threads, "{:?}", run.files);
    for profile in profiles {
        assert_eq!(
            (profile.attribute("SIGNAL"), profile.attribute(FINAL)),
            (text, "yes")
        );
        assert!(!backtrace(profile).is_empty());
    }
}

#[track_caller]
fn assert_no_signal(profile: &Profile) {
    assert!(profile.metadata.iter().all(|pair| pair.name != "SIGNAL"));
}

fn blocks(run: &Run, file: &str) -> Vec<tau_format::xml::Snapshot> {
    tau_format::xml::read_file(&run.path(file)).unwrap()
}
