//! Generated programs that mix all that a host may do, under random settings. Each must end and
//! print as it does without the library, and leave the counts that its generator has made.
//!
//! `TORTURE_SEEDS=FIRST..END` names other programs, as `make soak` does.

mod expected;
mod mixtures;
mod script;
mod setup;
mod verdict;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::{env, fs, thread};

use fastrand::Rng;

use self::expected::{Scenario, Status};
use self::script::Script;
use self::setup::{Build, Setup};
use crate::harness::{Launch, Link, Program, Run, can_build, have, output_of, repository};

const SCENARIOS: usize = 4;
/// Of each scenario: one of the unmodified program, and the rest of the one with probes.
const RUNS: usize = 4;
/// The short run leaves the other cores to the other tests.
const SEEDS_WORTH_A_CORE: usize = 10;

#[test]
fn generated_programs_are_unharmed_and_counted_exactly() {
    if !have("c++") || !can_build() {
        return;
    }
    let cores = thread::available_parallelism().unwrap().get();
    let workers = (seeds().count() / SEEDS_WORTH_A_CORE).clamp(1, cores);
    let failures: Vec<String> = thread::scope(|scope| {
        let share = move |worker| seeds().skip(worker).step_by(workers).flat_map(torture);
        let start = |worker| scope.spawn(move || Vec::from_iter(share(worker)));
        let started = Vec::from_iter((0..workers).map(start));
        (started.into_iter().flat_map(|it| it.join().unwrap())).collect()
    });
    assert!(
        failures.is_empty(),
        "{} runs failed:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

fn seeds() -> Range<u64> {
    let given = env::var("TORTURE_SEEDS").unwrap_or("0..6".into());
    let (first, end) = given.split_once("..").expect("TORTURE_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Describes each run that fails, and then keeps the program and what the run has left.
fn torture(seed: u64) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let build = Build::draw(&mut rng);
    let mut script = Script::new(rng.fork(), build.parts);
    let scenarios: Vec<Scenario> = (0..SCENARIOS).map(|_| script.add_scenario()).collect();
    let folder = repository().join(format!("target/tmp/torture-{seed}"));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let source = folder.join(format!("seed{seed}.cpp")).display().to_string();
    fs::write(&source, script.into_source()).unwrap();

    let mut failures = Vec::new();
    let mut note = |name: String, error: String| {
        let failure = format!("seed {seed}, {name}: {error}");
        println!("FAILED {}", failure.replace('\n', " "));
        failures.push(failure);
    };
    for scenario in &scenarios {
        let setups: Vec<Setup> = (0..RUNS)
            .map(|run| Setup::draw(&mut rng, if run == 0 { build.unmodified() } else { build }))
            .collect();
        let launch = |build: Build| launch(build.program(&source), scenario);
        let plain = attempt(|| {
            build
                .start(launch(build.unmodified()), &[])
                .run(Link::Without)
        });
        let plain = match plain {
            Ok(plain) => plain,
            Err(error) => {
                note(
                    format!("entry {} without the library", scenario.entry),
                    error,
                );
                continue;
            }
        };
        for (number, setup) in setups.iter().enumerate() {
            let name = format!("run-{}-{number}", scenario.entry);
            let keep = |run: &Run| {
                output_of(
                    Command::new("cp")
                        .arg("-R")
                        .arg(run.path(""))
                        .arg(folder.join(&name)),
                )
            };
            let outcome = attempt(|| setup.apply(launch(setup.build)).run(setup.build.link()))
                .and_then(|run| {
                    attempt(|| verdict::check(&run, &plain, scenario, setup))
                        .inspect_err(|_| _ = keep(&run))
                });
            if let Err(error) = outcome {
                note(format!("{name}, {setup:?}"), error);
            }
        }
    }
    if failures.is_empty() {
        for build in [build, build.unmodified()] {
            fs::remove_file(build.program(&source).build(build.link())).unwrap();
        }
        fs::remove_dir_all(folder).unwrap();
    }
    failures
}

fn launch(program: Program, scenario: &Scenario) -> Launch {
    let plugin = Program::new("torture/plugin.c").flags(&["-shared", "-fPIC", "-fexceptions"]);
    let arguments = [
        scenario.entry.to_string(),
        plugin.build(Link::Without).display().to_string(),
    ];
    let launch = program
        .launch()
        .args(&arguments.each_ref().map(String::as_str));
    let launch = launch.env("OMP_WAIT_POLICY", "passive").any_stderr();
    match scenario.status {
        Status::Exit(code) => launch.exits_with(code),
        Status::Signal(number) => launch.dies_by(number),
    }
}

fn attempt<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|error| error.downcast_ref::<String>().cloned().unwrap_or_default())
}
