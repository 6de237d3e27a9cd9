//! What TAU has added to its C interface since the original header.

use std::process::Command;

use crate::harness::{
    Launch, Link, ProfileExt, ROOT, assert_close, have, output_of, stage, suite_file,
};

fn case(name: &str) -> Launch {
    crate::harness::case("current_c/additions.c", name)
}

#[test]
fn a_triggered_event_is_the_one_that_has_the_name_now() {
    case("triggers").check(|run| {
        run.main().has_events(&[
            ("renamed", &[1.0, 2.0]),
            ("first", &[4.0]),
            ("second", &[3.0]),
            ("second : step", &[3.0]),
        ]);
    });
}

#[test]
fn an_events_context_can_be_switched_off() {
    case("context_switched_off").check(|run| {
        run.main().has_events(&[
            ("size", &[1.0, 2.0, 3.0, 4.0]),
            ("size : step", &[1.0, 4.0]),
        ]);
    });
}

#[test]
fn a_relabelled_timer_keeps_its_calls() {
    case("labels").check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 2), ("relax [grid 2]", 2, 0)]);
        assert_eq!(&*run.main().timer("relax [grid 2]").groups, "SOLVER");
    });
}

#[test]
fn excluded_timers_do_not_run() {
    case("exclusion").check(|run| {
        run.main().has_timers(&[
            (ROOT, 1, 7),
            ("marked", 3, 0),
            ("usual", 2, 0),
            ("tiny early", 1, 0),
            ("tiny late", 1, 0),
        ]);
    });
}

#[test]
fn the_running_timers_can_be_walked_even_after_they_stop() {
    case("walk").check(|run| assert_eq!(run.stdout, format!("inner\nouter\n{ROOT}\n")));
}

#[test]
fn node_context_and_thread_can_be_read() {
    case("identity")
        .env("SLURM_PROCID", "5")
        .says(&["thread 1 cannot become thread 7"])
        .check(|run| assert_eq!(run.files, ["profile.3.2.0", "profile.3.2.1"]));
}

#[test]
fn metadata_is_tied_to_a_call_or_a_phase() {
    for call_paths in ["0", "1"] {
        case("call_metadata")
            .env("TAU_CALLPATH", call_paths)
            .check(|run| {
                let time = |name| run.main().attribute(name).parse::<u64>().unwrap();
                let tied: Vec<_> = (run.main().metadata.iter())
                    .filter_map(|pair| {
                        let call = pair.context.as_ref()?;
                        assert!(
                            (time("Starting Timestamp")..=time("Ending Timestamp"))
                                .contains(&call.timestamp)
                        );
                        Some((
                            &*pair.name,
                            &*pair.value,
                            call.timer.trim(),
                            call.call_number,
                        ))
                    })
                    .collect();
                assert_eq!(
                    tied,
                    [
                        ("mesh", "fine", "setup", 1),
                        ("input", "a < b", "step", 2),
                        ("input", "c", "step", 3)
                    ]
                );
                assert_eq!(run.main().attribute("residual_|_12"), "1e-9");
            });
    }
}

#[test]
fn nested_metadata_becomes_one_pair_for_each_value() {
    case("nested_metadata")
        .says(&["mesh.itself", "inside itself"])
        .check(|run| {
            let names = ["mesh.name", "mesh.sizes[0]", "mesh.sizes[1]", "periodic"];
            assert_eq!(
                names.map(|name| run.main().attribute(name)),
                ["cube", "1234567", "0.25", "TRUE"]
            );
        });
}

#[test]
fn footprint_and_load_are_recorded_on_the_spot() {
    case("footprint_and_load").check(|run| {
        let event = |name: &str| run.main().event(&format!("{name} : step"));
        let resident = event("Memory Footprint (VmRSS) (KB)").max;
        assert!(100.0 < resident && resident < 1e6);
        assert_eq!(
            event("Peak Memory Usage Resident Set Size (VmHWM) (KB)").count,
            1
        );
        assert_eq!(event("Voluntary Context Switches").count, 1);
        assert!(event("Threads").max >= 1.0);
        assert_eq!(event("System load").count, 2);
    });
}

#[test]
fn footprint_and_load_are_recorded_periodically() {
    case("periodic")
        .env("TAU_TRACK_LOAD", "1")
        .env("TAU_INTERRUPT_INTERVAL", "0.01")
        .check(|run| assert!(run.main().event("System load").count > 0));
}

#[test]
fn the_heap_is_recorded_at_every_start_and_stop() {
    case("heap_at_boundaries")
        .env("TAU_TRACK_HEAP", "1")
        .env("TAU_TRACK_HEADROOM", "1")
        .check(|run| {
            for name in [
                "Increase in Heap Memory (KB) : outer => grow",
                "Decrease in Heap Memory (KB) : outer => shrink",
            ] {
                assert_eq!(run.main().event(name).count, 2);
                assert_close(run.main().event(name).mean, 8192.0, 0.01);
            }
            for figure in ["Heap Memory Used (KB)", "Memory Headroom Available (MB)"] {
                for moment in ["Entry", "Exit"] {
                    assert_eq!(run.main().event(&format!("{figure} at {moment}")).count, 5);
                }
            }
        });
    case("heap_at_boundaries").check(|run| run.main().has_events(&[]));
}

#[test]
fn the_later_data_counters_have_taus_names() {
    case("sizes").check(|run| {
        run.main().has_events(&[
            ("Message size for scatterv", &[1.0]),
            ("Message size for ireduce-scatter-block", &[2.0]),
            ("Message size for ineighbor-all-to-allwc", &[3.0]),
            ("Message size received in wait", &[4.0]),
            ("Message size received in wait : wait", &[4.0]),
        ]);
    });
}

#[test]
fn functions_can_be_called_with_todays_arguments() {
    case("todays_functions").check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 4), ("pure", 3, 0), ("step[0]", 1, 0)]);
    });
}

#[test]
fn other_tools_find_their_functions_with_dlsym() {
    let run = case("looked_up").run(Link::Shared);
    assert_eq!(run.main().event("found").count, 1);
}

#[test]
fn what_is_not_offered_says_so_once() {
    case("not_offered")
        .says(&["power"])
        .says(&["MPI_T"])
        .says(&["memory debugger"])
        .says(&["user clock"])
        .check(|run| {
            run.main().has_timers(&[(ROOT, 1, 1), ("goes on", 1, 0)]);
            run.main().has_events(&[]);
        });
}

#[test]
fn the_other_additions_compile_with_profiling_on_and_off() {
    for (compiler, language, standard) in [("cc", "c", "-std=c89"), ("c++", "c++", "-std=c++11")] {
        for switch in ["-DPROFILING_ON", "-UPROFILING_ON"] {
            if have(compiler) {
                let mut command = Command::new(compiler);
                command.args([
                    "-fsyntax-only",
                    "-Wall",
                    "-Wextra",
                    "-Werror",
                    switch,
                    standard,
                    "-x",
                    language,
                    "-I",
                ]);
                output_of(
                    command
                        .arg(stage().join("include"))
                        .arg(suite_file("current_c/every_addition.c")),
                );
            }
        }
    }
}
