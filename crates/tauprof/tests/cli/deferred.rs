use std::path::Path;
use std::process::Command;

use tau_format::Profile;
use tau_symbols::{Deferred, Elf, spelling};
use tempfile::TempDir;

use crate::run::*;

const SOURCE: &str = "#define INLINE static inline __attribute__((always_inline))
INLINE void inner(void) { __asm__ volatile(\"spot: nop; nop; nop; nop; nop; nop; nop; nop\"); }
void outer(void) {
    inner();
}
";

fn run(folder: &Path, commands: &str) -> String {
    let mut shell = Command::new("sh");
    let (status, out, err) = outcome(shell.args(["-ec", commands]).current_dir(folder));
    assert_eq!(status, 0, "{commands}: {err}");
    out
}

/// Two ranks' samples at two addresses of one inlined line, which also call each other.
fn sampled(flags: &str, metadata: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::with_prefix("my run").unwrap();
    std::fs::write(folder.path().join("x.c"), SOURCE).unwrap();
    let build = format!("cc -g -O1 {flags} -shared -fPIC x.c -o libx.so; nm libx.so | grep spot");
    let spot = u64::from_str_radix(&run(folder.path(), &build)[..16], 16).unwrap();
    let path = folder.path().join("libx.so");
    let module = &spelling::of(&path);
    let identity = &Elf::parse(&std::fs::read(&path).unwrap())
        .unwrap()
        .identity();
    let [a, b] = [spot, spot + 4].map(|address| {
        format!(
            "[{{{}}} {{0}}]",
            Deferred {
                module,
                identity,
                address
            }
        )
    });
    let under = format!("{ROOT} => [CONTEXT] {ROOT}");
    let (call_a, call_b) = (format!("[UNWIND] outer {a}"), format!("[UNWIND] outer {b}"));
    let (leaf_a, leaf_b) = (format!("[SAMPLE] outer {a}"), format!("[SAMPLE] outer {b}"));
    let blocked = format!("[SAMPLE] outer (blocked) {a}");
    let (leaf, stack) = (
        "TAU_SAMPLE|TAU_CALLPATH",
        "TAU_UNWIND|TAU_SAMPLE|TAU_CALLPATH",
    );
    let rows = [
        (ROOT.into(), "TAU_USER", 1, 100.0, 100.0),
        (
            under.clone(),
            "TAU_SAMPLE_CONTEXT|TAU_CALLPATH",
            7,
            0.0,
            70.0,
        ),
        (format!("{under} => {leaf_a}"), leaf, 1, 10.0, 10.0),
        (format!("{under} => {leaf_b}"), leaf, 2, 20.0, 20.0),
        (format!("{under} => {call_a}"), stack, 4, 0.0, 40.0),
        (
            format!("{under} => {call_a} => {call_b}"),
            stack,
            4,
            0.0,
            40.0,
        ),
        (
            format!("{under} => {call_a} => {call_b} => {blocked}"),
            stack,
            4,
            40.0,
            40.0,
        ),
        (leaf_a, "TAU_SAMPLE", 1, 10.0, 10.0),
        (leaf_b, "TAU_SAMPLE", 2, 20.0, 20.0),
        (blocked, "TAU_SAMPLE|TAU_SAMPLE_BLOCKED", 4, 40.0, 40.0),
        (call_a, "TAU_UNWIND", 4, 0.0, 40.0),
        (call_b, "TAU_UNWIND", 4, 0.0, 40.0),
    ];
    let of_rank = |rank| -> Profile {
        let numbers = rows.each_ref().map(|row| (&*row.0, row.2, row.3, row.4));
        let mut profile = with(profile(rank, &numbers), metadata);
        for (timer, row) in profile.timers.iter_mut().zip(&rows) {
            timer.groups = row.1.into();
        }
        profile
    };
    write(folder.path(), &[0, 1].map(of_rank));
    folder
}

/// The second rank's rows of samples: `name calls exclusive inclusive`, with short names.
fn rows(folder: &TempDir) -> Vec<String> {
    let out = tauprof(folder, "export --format csv");
    let short = |row: csv::StringRecord| {
        let name = row[3].replace(&format!("{ROOT} => [CONTEXT] {ROOT} "), "");
        let name = name.replace(&(spelling::of(folder.path()) + "/"), "");
        let name = name.replace("[UNWIND] ", "").replace("[SAMPLE] ", "*");
        let name = name
            .replace(" [{", ":")
            .replace("} {", ":")
            .replace("}]", "");
        let [calls, exclusive, inclusive] = [6, 8, 9].map(|at| row[at].parse::<f64>().unwrap());
        format!("{name} {calls} {exclusive} {inclusive}")
    };
    let all = csv::Reader::from_reader(out.as_bytes())
        .into_records()
        .map(Result::unwrap);
    all.filter(|row| &row[0] == "1")
        .skip(2)
        .map(short)
        .collect()
}

fn report(folder: &TempDir) -> String {
    let (status, out, err) = outcome(&mut command(folder, "report"));
    assert_eq!(status, 0, "{err}");
    out + &err
}

#[test]
fn inlined_functions_become_frames_and_a_name_counts_once_in_a_stack() {
    let call = "=> outer:x.c:4 => inner:x.c:2";
    for flags in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let folder = sampled(flags, &[]);
        assert_eq!(
            rows(&folder),
            [
                "=> outer:x.c:4 7 0 70",
                "=> outer:x.c:4 => *inner:x.c:2 3 30 30",
                &format!("{call} 4 0 40"),
                &format!("{call} => outer:x.c:4 4 0 40"),
                &format!("{call} {call} 4 0 40"),
                &format!("{call} {call} => outer:x.c:4 4 0 40"),
                &format!("{call} {call} => outer:x.c:4 => *inner (blocked):x.c:2 4 40 40"),
                "*inner:x.c:2 3 30 30",
                "*inner (blocked):x.c:2 4 40 40",
                "inner:x.c:2 4 0 40",
                "outer:x.c:4 7 0 70",
            ]
        );
        assert!(!report(&folder).contains("no source lines"));
    }
}

#[test]
fn the_resolution_of_the_run_is_kept() {
    let rows = rows(&sampled("", &[("TAU_EBS_RESOLUTION", "function")]));
    assert_eq!(rows[1], "=> outer:x.c:0 => *inner:x.c:0 3 30 30");
}

#[test]
fn without_the_build_that_ran_the_symbols_stay_and_there_is_one_notice() {
    let rebuild = "cc -g -O1 -Douter=another -shared -fPIC x.c -o libx.so";
    for (flags, change) in [
        ("-Wl,--build-id", "rm libx.so; mkfifo libx.so"),
        ("-Wl,--build-id", "strip libx.so"),
        ("-Wl,--build-id", rebuild),
        (
            "-Wl,--build-id=none",
            &format!("{rebuild} -Wl,--build-id=none"),
        ),
    ] {
        let folder = sampled(flags, &[]);
        run(folder.path(), change);
        let call = "=> outer:libx.so:0";
        assert_eq!(
            rows(&folder),
            [
                "=> *outer:libx.so:0 3 30 30",
                &format!("{call} 4 0 40"),
                &format!("{call} {call} 4 0 40"),
                &format!("{call} {call} => *outer (blocked):libx.so:0 4 40 40"),
                "*outer:libx.so:0 3 30 30",
                "*outer (blocked):libx.so:0 4 40 40",
                "outer:libx.so:0 4 0 40",
            ],
            "{change}"
        );
        assert_eq!(report(&folder).matches("no source lines").count(), 1);
    }
}
