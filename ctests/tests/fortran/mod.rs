//! The Fortran subroutines, under gfortran.

use crate::harness::{Launch, Link, ProfileExt, Program, ROOT, have};

fn program(flags: &[&str]) -> Option<Program> {
    let program = Program::new("fortran/cases.f90").compiler("gfortran");
    // Few of the include file's groups are used.
    have("gfortran").then(|| {
        program
            .flags(&["-fopenmp", "-Wno-unused-parameter"])
            .flags(flags)
    })
}

fn case(name: &str) -> Option<Launch> {
    program(&[]).map(|program| program.case(name))
}

#[test]
fn handles_work_at_any_alignment_and_under_each_mangling() {
    const INNER: &str = "inner [{a.f90} {3,1}]";
    for mangling in [&[][..], &["-fno-underscoring"], &["-fsecond-underscore"]] {
        let Some(program) = program(mangling) else {
            return;
        };
        let run = program.case("handles").run(Link::Shared);
        run.main()
            .has_timers(&[(ROOT, 1, 3), ("outer", 3, 3), (INNER, 3, 0)]);
        assert_eq!(
            ["outer", INNER].map(|name| &*run.main().timer(name).groups),
            ["TAU_DEFAULT", "SOLVER"]
        );
    }
}

#[test]
fn a_name_is_its_length_without_its_padding() {
    let Some(case) = case("names") else { return };
    case.check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 7), ("step 1", 4, 1), ("step 11", 4, 0)])
    });
}

#[test]
fn phases_and_dynamic_timers_are_numbered() {
    let Some(case) = case("phases") else { return };
    case.check(|run| {
        for name in [
            "solve => step[5]",
            "step[5] => pass 5",
            "step[6] => pass 6",
            "step[6] => sweep[1]",
            "output => file[0]",
        ] {
            assert_eq!(run.main().timer(name).calls, 1);
        }
    });
}

#[test]
fn events_parameters_and_memory_are_recorded() {
    let Some(case) = case("events") else { return };
    case.check(|run| {
        let names = [
            "residual",
            "size : step",
            "Heap Allocate <file=a.f90, variable=cells, line=12>",
            "Heap Free <file=a.f90, variable=cells, line=14>",
        ];
        assert_eq!(
            names.map(|name| run.main().event(name).mean),
            [0.5, 8.0, 800.0, 800.0]
        );
        assert_eq!(run.main().event("Heap Memory Used (KB)").count, 3);
        assert_eq!(run.main().event("Memory Footprint (VmRSS) (KB)").count, 1);
        assert_eq!(run.main().timer("step [ <cells> = <100> ]").calls, 1);
    });
}

#[test]
fn groups_are_switched_by_name_and_by_mask() {
    let Some(case) = case("groups") else { return };
    case.check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 8), ("named", 3, 0), ("masked", 5, 0)])
    });
}

#[test]
fn dumps_snapshots_and_metadata_take_padded_strings() {
    let Some(case) = case("files") else { return };
    case.check(|run| {
        assert_eq!(
            run.files,
            [
                "dump.2.0.0",
                "early.2.0.0",
                "profile.2.0.0",
                "snapshot.2.0.0"
            ]
        );
        run.profile("early.2.0.0")
            .has_timers(&[(ROOT, 1, 1), ("before", 1, 0)]);
        run.profile("dump.2.0.0").has_timers(&[(ROOT, 1, 0)]);
        assert_eq!(run.profile("profile.2.0.0").attribute("input"), "a < b");
        assert!(run.text("snapshot.2.0.0").contains("<name>step 3</name>"));
    });
}

#[test]
fn openmp_threads_may_race_to_a_handles_first_use() {
    let Some(case) = case("racing") else { return };
    case.check(|run| {
        assert_eq!(run.profiles.len(), 4);
        for profile in run.profiles.values() {
            assert_eq!(
                (profile.timers.len(), profile.timer(ROOT).child_calls),
                (201, 200)
            );
            assert_eq!(profile.event("each").count, 200);
        }
    });
}

#[test]
fn misuse_gets_a_message() {
    let Some(case) = case("uncreated") else {
        return;
    };
    let case = case
        .says(&["handle given is null"])
        .says(&["never started", "not running"]);
    case.check(|run| run.main().has_timers(&[(ROOT, 1, 0)]));
}

#[test]
fn a_program_may_define_the_same_names() {
    Program::new("fortran/own_stubs.c").launch().check(|run| {
        assert_eq!(
            ["own", "upper", "no length"].map(|name| run.main().timer(name).calls),
            [1, 1, 1]
        );
    });
}
