//! `tauprof scaling` on an unmodified program.

use serde_json::Value;

use crate::harness::{Mpi, Workshop};

#[test]
fn the_runs_that_a_folder_keeps_show_the_line_that_waits() {
    let Some(mpi) = Mpi::each().next() else {
        return;
    };
    let (shop, alone) = (
        Workshop::new("scaling").with_mpi(mpi),
        mpi.launcher(1).join(" "),
    );
    shop.sh(&format!(
        "mpicc -g shares.c -o shares; {alone} tauprof run ./shares; $MPIRUN tauprof run ./shares"
    ));
    let all: Value = serde_json::from_str(&shop.sh("tauprof scaling --format json")).unwrap();
    let [one, two] = &all["sizes"].as_array().unwrap()[..] else {
        panic!("{all}");
    };
    assert_eq!([&one["size"], &two["size"]], [1, 2]);
    assert!(
        two["time"].as_f64() >= Some(500e3) && two["load_balance"].is_f64(),
        "{two}"
    );
    let parts = all["parts"].as_array().unwrap();
    let is_the_wait = |part: &&Value| part["name"] == "MPI_Bcast() in main [shares.c:11]";
    assert_eq!(parts.iter().find(is_the_wait).unwrap()["stops_at"], 2);
    assert!(parts.iter().any(|part| part["kind"] == "function"), "{all}");
}
