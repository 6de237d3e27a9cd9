//! `tauprof run --io`, and its view.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tau_format::Profile;

use crate::harness::{
    Launch, Link, Mpi, ProfileExt, Program, ROOT, Run, Workshop, assert_close, have, output_of,
    stage,
};
use crate::linking::defined_symbols;

fn tauprof() -> String {
    format!("{}/bin/tauprof", stage().display())
}

pub fn under_launcher(launch: Launch, flag: &str) -> Launch {
    launch.under(&[&tauprof(), "run", flag, "--"])
}

pub fn report(run: &Run, options: &str) -> String {
    output_of(
        (Command::new(tauprof())
            .arg("report")
            .args(options.split(' ')))
        .arg(run.path("")),
    )
}

/// The rows of a view in the JSON.
pub fn rows_of(run: &Run, view: &str) -> Vec<Value> {
    let mut all: Value = serde_json::from_str(&report(run, "--format json")).unwrap();
    serde_json::from_value(all[view].take()).unwrap()
}

/// The sum of an event's values over all threads.
pub fn total(run: &Run, event: &str) -> u64 {
    let rows = run.profiles.values().flat_map(|profile| &profile.events);
    (rows.filter(|row| row.name.trim_end() == event))
        .map(|row| (row.mean * row.count as f64).round() as u64)
        .sum()
}

fn moved(run: &Run, file: &str) -> [u64; 2] {
    ["Read", "Written"].map(|way| total(run, &format!("Bytes {way} <file={file}>")))
}

fn case(name: &str) -> Launch {
    under_launcher(Program::new("io/calls.c").case(name), "--io")
}

/// Each `.dat` was written once and read once.
fn assert_counts_are_sizes(run: &Run, files: usize) {
    let names = Vec::from_iter(run.files.iter().filter(|name| name.ends_with(".dat")));
    assert_eq!(names.len(), files);
    for name in names {
        let size = fs::metadata(run.path(name)).unwrap().len();
        assert_eq!(moved(run, name), [size; 2], "{name}");
    }
    assert_eq!(moved(run, "stdout"), [0, run.stdout.len() as u64]);
}

#[test]
fn every_family_of_calls_has_exact_bytes_in_every_form() {
    for flags in [
        &["-O0"][..],
        &["-O2", "-D_FORTIFY_SOURCE=2"],
        &["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"],
    ] {
        let program = Program::new("io/families.c")
            .flags(flags)
            .flags(&["-UPROFILING_ON", "-lrt"]);
        let run = under_launcher(program.case("all"), "--io").run(Link::Without);
        assert_counts_are_sizes(&run, 10);
        assert_eq!(
            [moved(&run, "pipe"), moved(&run, "socket")],
            [[11; 2], [13; 2]]
        );
        assert_eq!(run.stdout, "1 a\nb\nc\n");
    }
}

#[test]
fn cxx_streams_and_fortran_units_have_exact_bytes() {
    let run = |source, compiler| {
        let program = Program::new(source).compiler(compiler);
        under_launcher(program.launch(), "--io").run(Link::Without)
    };
    assert_counts_are_sizes(&run("io/streams.cpp", "c++"), 1);
    if have("gfortran") {
        let run = run("io/units.f90", "gfortran");
        assert_counts_are_sizes(&run, 2);
        assert_eq!(moved(&run, "unclosed"), [0, 5]);
    }
}

fn assert_rows(profile: &Profile) {
    profile.has_timers(&[
        (ROOT, 1, 7),
        ("save", 1, 1000),
        ("open()", 3, 0),
        ("write()", 1002, 0),
        ("close()", 1, 0),
    ]);
    let figures = |name: &str| {
        let row = profile.event(name);
        (row.count, row.min, row.max)
    };
    for file in ["", " <file=out>"] {
        assert_eq!(
            figures(&format!("Bytes Written{file}")),
            (1001, 10.0, 500.0)
        );
        assert_eq!(figures(&format!("Write Bandwidth (MB/s){file}")).0, 1001);
    }
    assert_eq!(profile.event("Other I/O Time (us) <file=out>").count, 4);
    assert_eq!(
        profile.event("Other I/O Time (us) <file=(no file)>").count,
        1
    );
}

#[test]
fn the_rows_are_taus_and_agree_with_each_other() {
    let launch = case("rows").env("TAU_CHECKPOINT_SECONDS", "0.001");
    launch.check(|run| {
        let profile = run.main();
        assert_rows(profile);
        assert_eq!(&*profile.timer("write()").groups, "TAU_WRITE|TAU_IO");
        assert_eq!(profile.event("Bytes Written : save => write()").mean, 20.0);
        let single = |what| profile.event(&format!("{what} <file=out> : write()")).mean;
        let rate = single("Bytes Written") / single("Write Time (us)");
        assert_close(single("Write Bandwidth (MB/s)"), rate, 1e-2);

        let times = profile
            .events
            .iter()
            .filter(|row| row.name.contains("Time (us)") && !row.name.contains(" : "));
        let timers = profile
            .timers
            .iter()
            .filter(|row| row.has_group("TAU_IO") && !row.is_sample());
        assert_close(
            times.map(|row| row.mean * row.count as f64).sum(),
            timers.map(|row| row.values[0].inclusive).sum(),
            1e-4,
        );
        // Not even the checkpoints have added a file of ours.
        let is_stray = |name: &str| {
            name.contains("<file=") && !name.contains("<file=out>") && !name.contains("(no file)")
        };
        assert!(!profile.events.iter().any(|row| is_stray(&row.name)));
    });
}

#[test]
fn the_rows_are_the_same_with_other_settings() {
    for (name, value) in [
        ("TAU_CONTEXT_ROWS", "0"),
        ("TAU_THROTTLE", "1"),
        ("TAU_CLOCK", "monotonic"),
        ("TAU_TRACE", "1"),
    ] {
        let launch = case("rows").env(name, value).env("TAU_PROFILE", "1");
        let run = launch.run(Link::Shared);
        assert_rows(run.main());
        if name == "TAU_TRACE" {
            let export = ["export", "--format", "chrome"];
            let trace = output_of(Command::new(tauprof()).args(export).arg(run.path("")));
            assert!(trace.matches("write()").count() >= 1002);
        }
    }
    let run = case("rows")
        .env("TAU_METRICS", "TIME,CPU_TIME")
        .run(Link::Shared);
    let profile = run.profile("MULTI__CPU_TIME/profile.0.0.0");
    assert_rows(profile);
    assert!(profile.timer("write()").values[0].inclusive > 0.0);
}

#[test]
fn the_bytes_of_a_partial_item_count() {
    case("partial_item").check(|run| assert_eq!(moved(run, "in"), [1000; 2]));
}

#[test]
fn the_view_has_each_file_and_caller() {
    let run = case("rows").run(Link::Shared);
    let rows = rows_of(&run, "io");
    let figures = |by: &str, name: &str| {
        let is_it =
            |row: &&Value| row["by"] == by && row["name"] == name && row["access"] == "write";
        let row = rows.iter().find(is_it).unwrap();
        ["calls", "bytes", "size_min", "size_max"].map(|key| row[key].as_f64().unwrap())
    };
    assert_eq!(figures("file", "out"), [1001.0, 20500.0, 10.0, 500.0]);
    assert_eq!(
        figures("caller", "save => write()"),
        [1000.0, 20000.0, 10.0, 30.0]
    );
    assert!(report(&run, "--view io").contains("Files: 0 B read and 20.5 kB written, in "));
    assert!(report(&run, "--view summary").contains("I/O by file"));
    assert!(report(&run, "--view io --format csv").contains("\nfile,out,write,1001,20500,"));
}

#[test]
fn samples_name_the_function_that_makes_the_calls() {
    let rows = rows_of(&case("slow_reader").run(Link::Shared), "io");
    let longest = rows.iter().find(|row| row["by"] == "sample").unwrap();
    assert!(
        longest["name"]
            .as_str()
            .unwrap()
            .ends_with(" => drain [calls.c]"),
        "{longest}"
    );
}

#[test]
fn names_stay_text_and_apart() {
    let run = case("names").run(Link::Shared);
    let mut files = Vec::from_iter(
        rows_of(&run, "io")
            .into_iter()
            .filter(|row| row["by"] == "file" && row["bytes"] != 0),
    );
    files.sort_by_key(|row| row["bytes"].as_u64());
    assert_eq!(
        Vec::from_iter(files.iter().map(|row| row["name"].as_str().unwrap())),
        [
            r"a \x3a b =\x3e \x22c\x22\x0a\x3c&\x3e",
            "./stdout",
            "folder/inner",
            "/proc/*",
            "(temporary files)"
        ]
    );
}

#[test]
fn files_past_the_limit_share_a_row() {
    let run = case("many_files")
        .env("TAU_IO_MAX_FILES", "3")
        .run(Link::Shared);
    let written = ["0", "2", "3", "(other files)"].map(|file| moved(&run, file)[1]);
    assert_eq!(
        (written, total(&run, "Bytes Written")),
        ([14, 14, 0, 98], 140)
    );
}

#[test]
fn modes_errno_and_flags_are_as_without_us() {
    assert_eq!(
        moved(&case("host_state").run(Link::Shared), "out"),
        [0, 4950]
    );
}

#[test]
fn a_cancellation_or_a_jump_leaves_no_timer_running() {
    let run = case("calls_that_never_return").run(Link::Shared);
    let timers = [
        (ROOT, 1, 2),
        ("fdopen()", 1, 0),
        ("waits", 1, 1),
        ("after", 1, 0),
    ];
    run.main().has_timers(&timers);
}

#[test]
fn a_handlers_timers_are_no_part_of_the_call_that_it_interrupts() {
    // Every run's times must add up.
    let run = case("handler_inside_a_call").run(Link::Shared);
    let timers = [
        (ROOT, 1, 2),
        ("read()", 1, 0),
        ("handler", 1, 1),
        ("write()", 1, 0),
    ];
    run.main().has_timers(&timers);
}

#[test]
fn threads_that_share_a_stream_count_their_own_bytes() {
    let run = case("threads").run(Link::Shared);
    assert_eq!(moved(&run, "out"), [0, 200_000]);
    assert_eq!(run.main().event("Bytes Written").count, 20_000);
}

#[test]
fn only_a_child_that_moves_bytes_gets_a_profile_and_none_renames_its_parents_files() {
    let run = case("children").run(Link::Shared);
    let written = |profile: &Profile| profile.event("Bytes Written <file=out>").mean;
    let all = Vec::from_iter(run.profiles.values().map(written));
    assert_eq!(all, [40.0, 3.0]);
}

#[test]
fn a_scripts_tools_leave_the_profile_to_its_program() {
    let shop = Workshop::new("launcher");
    shop.sh("printf 'ls >list\\ndd if=/dev/zero of=big bs=1M count=2 status=none\\ncat list >copy\\n' >job");
    for launcher in ["tau_exec -io", "tauprof run --io"] {
        let profile = shop.profile_from(&format!("{launcher} sh job"));
        assert_eq!(profile.event("Bytes Written <file=big>").count, 2);
        assert!(shop.profiles("child_").is_empty());
    }
}

#[test]
fn mpi_io_is_counted_once() {
    for mpi in Mpi::each() {
        let program = Program::new("io/collective.c").compiler(&mpi.tool("mpicc"));
        let run =
            (mpi.start_under(program.launch(), 2, &[&tauprof(), "run", "--io"])).run(Link::Without);
        let rows = rows_of(&run, "io");
        let written = |by: &str, part: &str| -> u64 {
            let is_it = |row: &&Value| {
                row["by"] == by
                    && row["access"] == "write"
                    && row["name"].as_str().unwrap().contains(part)
            };
            rows.iter()
                .filter(is_it)
                .map(|row| row["bytes"].as_u64().unwrap())
                .sum()
        };
        assert_eq!([moved(&run, "out")[1], written("mpi", "")], [201_000; 2]);
        assert_eq!(written("caller", "MPI_File_write_at_all() => "), 200_000);
    }
}

#[test]
fn a_program_that_has_not_asked_meets_no_stand_in() {
    for library in ["libtau_preload.so", "libtau.so", "libtau_mpi.so"] {
        let defined = defined_symbols(library, "--dynamic");
        assert!(
            !["read", "write", "malloc", "free"]
                .iter()
                .any(|name| defined.contains(*name))
        );
    }
    let said = Workshop::new("launcher").sh("tauprof run --dry-run true");
    assert!(!said.contains("libtau_io") && !said.contains("libtau_heap"));
}
