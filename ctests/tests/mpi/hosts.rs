//! Jobs beyond one machine: ranks with different host names, clocks and folders, and very many ranks.

use std::fs;
use std::process::Command;

use crate::harness::{Launch, Link, Mpi, ProfileExt, Program, have, machine_has, stage};
use crate::tracing::ranks::flights;

const NAMESPACES: &str = "unshare --map-current-user --keep-caps --uts --mount --time --fork";

/// Ranks 0 and 2 are on one host, 1 and 3 on another. Each has a disk of its own at `out`, and has
/// been up for another time.
const ON_ITS_HOST: &str = r#"
    host=$(( OMPI_COMM_WORLD_RANK % 2 ))
    exec $NAMESPACES --monotonic $((host * 86400)) --boottime $((host * 86400)) sh -ec '
        hostname "host$0"
        mount --bind "disk$0" out
        exec "$@"' $host "$@"
"#;

/// Under Open MPI. Debian's MPICH often hangs in `MPI_Finalize` over TCP, by itself.
fn on_two_hosts() -> Option<Launch> {
    let mpi = Mpi::OpenMpi.is_installed().then_some(Mpi::OpenMpi)?;
    let tried = (Command::new("sh").args(["-c", &format!("{NAMESPACES} true")])).status();
    machine_has("namespaces of its own", tried.unwrap().success()).then_some(())?;
    let launcher = Mpi::launcher_over_tcp(4);
    let words = launcher.iter().map(String::as_str);
    let launch = mpi.program("tracing/ranks.c").case("exchange");
    let launch = launch.under(&Vec::from_iter(words.chain([
        "sh",
        "-c",
        ON_ITS_HOST,
        "rank",
    ])));
    let folders = ["out", "disk0", "disk1"].iter();
    let launch = folders.fold(launch, |launch, name| {
        launch.file(&format!("{name}/.keep"), "")
    });
    let launch = launch.env("NAMESPACES", NAMESPACES).env("SKEW", "1000");
    Some(launch.env("PROFILEDIR", "out").env("TRACEDIR", "out"))
}

#[test]
fn the_merged_profile_and_the_matrix_span_hosts_that_share_no_folder() {
    if let Some(launch) = on_two_hosts() {
        let launch = launch.env("TAU_PROFILE_FORMAT", "merged");
        launch.env("TAU_COMM_MATRIX", "1").check(|run| {
            assert_eq!(run.files, ["disk0/tauprofile.xml"]);
            let threads = run.xml("disk0/tauprofile.xml");
            assert_eq!(threads.len(), 4);
            for (rank, (_, profile)) in threads.iter().enumerate() {
                assert_eq!(profile.attribute("Hostname"), format!("host{}", rank % 2));
                let bytes_to = |to: usize| {
                    let name = format!("Message size sent to node {}", to % 4);
                    let row = profile.events.iter().find(|row| row.name == name);
                    row.map_or(0.0, |row| (row.mean * row.count as f64).round())
                };
                let to_next = if rank % 2 == 0 { 80.0 } else { 20.0 };
                assert_eq!(
                    [0, 1, 2, 3].map(|step| bytes_to(rank + step)),
                    [0.0, to_next, 0.0, 4000.0]
                );
            }
        });
    }
}

#[test]
fn traces_gathered_from_hosts_with_different_clocks_line_up() {
    if let Some(launch) = on_two_hosts() {
        let launch = launch.env("TAU_TRACE", "1");
        launch.env("TAU_SYNCHRONIZE_CLOCKS", "1").check(|run| {
            for file in &run.files {
                fs::rename(run.path(file), run.path(file.rsplit('/').next().unwrap())).unwrap();
            }
            // The clocks are 1000 s apart. A correction is as exact as a round trip is short.
            let flights = flights(run).0;
            assert!(
                flights
                    .iter()
                    .all(|micros| (-200_000..60_000_000).contains(micros)),
                "{flights:?}"
            );
        });
    }
}

/// What a rank in the middle of a job does with files, memory and MPI, when the others have left
/// their files: the number of its calls, and the bytes that it lists or maps.
fn cost_among(ranks: u32) -> [u64; 4] {
    let program = Program::new("mpi/many_ranks.c").links(&[Link::Without]);
    let library = program
        .clone()
        .flags(&["-DLIBRARY", "-shared", "-fPIC"])
        .build(Link::Without);
    let tool = format!("{}/bin/tauprof run --no-sampling --", stage().display());
    let script = format!(
        "export PALS_APID=7 PMI_SIZE={ranks}
         PMI_RANK=0 {tool} \"$@\" >/dev/null
         \"$@\" .tau-runs/*/process.0.0 profile.0.0.0
         PMI_RANK=1 strace -f -o calls -e trace=%file,getdents64,mmap,brk {tool} \"$@\"
         find . -name 'profile.*' -empty -delete"
    );
    let launch = program.launch().args(&[library.to_str().unwrap()]);
    let run = launch
        .under(&["sh", "-ec", &script, "job"])
        .run(Link::Without);
    assert_eq!(run.profile("profile.1.0.0").timer("MPI_Send()").calls, 1);
    let calls = run.text("calls");
    let sum = |call: &str, place: fn(&str) -> Option<&str>| -> u64 {
        let lines = calls.lines().filter(|line| line.contains(call));
        lines
            .filter_map(|line| place(line)?.parse::<u64>().ok())
            .sum()
    };
    [
        run.stdout.trim().parse().unwrap(),
        calls.lines().count() as u64,
        sum("getdents64", |line| line.rsplit(' ').next()),
        sum("mmap(", |line| line.split(", ").nth(1)),
    ]
}

#[test]
fn a_rank_among_100_000_starts_and_ends_at_the_cost_of_one_among_100() {
    if have("strace") {
        let (few, many) = (cost_among(100), cost_among(100_000));
        let [mpi_calls, system_calls, listed, mapped] =
            [0, 1, 2, 3].map(|at| many[at].saturating_sub(few[at]));
        assert!(few[0] > 0 && few[1] > 0 && few[3] > 0);
        assert!(
            mpi_calls == 0 && system_calls < 20 && listed < 10_000 && mapped < 50_000,
            "{few:?} {many:?}"
        );
    }
}
