//! The C++ macros, under g++ with OpenMP and under clang++.

use crate::harness::{Link, ProfileExt, Program, ROOT, Run, have};

fn with_gcc() -> Program {
    let program = Program::new("cxx/scopes.cpp").compiler("g++");
    program
        .flags(&["-std=c++11", "-fopenmp"])
        .links(&[Link::Static])
}

fn with_clang() -> Program {
    let program = Program::new("cxx/scopes.cpp").compiler("clang++");
    program.flags(&["-std=c++20"]).links(&[Link::Shared])
}

fn check(case: &str, assertions: impl Fn(&Run)) {
    for (compiler, program) in [("g++", with_gcc()), ("clang++", with_clang())] {
        if have(compiler) {
            program.case(case).check(&assertions);
        }
    }
}

#[test]
fn a_scoped_timer_stops_however_its_scope_is_left() {
    check("unwinding", |run| {
        run.main().has_timers(&[
            (ROOT, 1, 1),
            ("main", 1, 4),
            ("descend void (int)", 3, 2),
            ("handler", 1, 0),
            ("leave", 2, 1),
            ("late", 1, 0),
        ]);
        assert_eq!(&*run.main().timer("handler").groups, "ERRORS");
    });
}

#[test]
fn each_instance_of_a_template_has_its_own_timer() {
    check("templates", |run| {
        run.main().has_timers(&[
            (ROOT, 1, 4),
            ("sweep mesh::Grid<int> void ()", 1, 0),
            ("sweep mesh::Grid<double> void ()", 2, 0),
            ("fill float", 1, 0),
        ]);
    });
}

#[test]
fn scoped_phases_and_dynamic_timers_count_from_one() {
    check("phases", |run| {
        for name in [
            "solve => step [1]",
            "solve => step [2]",
            "step [2] => sweep [2] void ()",
        ] {
            assert_eq!(run.main().timer(name).calls, 1);
        }
        assert_eq!(&*run.main().timer("solve").groups, "TAU_USER|TAU_PHASE");
    });
}

#[test]
fn macros_take_strings() {
    check("strings", |run| {
        let profile = run.profile("named.0.0.0");
        profile.has_timers(&[
            (ROOT, 1, 1),
            ("named scope", 1, 4),
            ("named timer type", 1, 0),
            ("named", 1, 0),
            ("buffer", 1, 0),
            ("named[0]", 1, 0),
        ]);
        profile.has_events(&[("named", &[1.0, 2.0])]);
        assert_eq!(profile.attribute("named"), "7");
    });
}

#[test]
fn mapped_timers_are_found_by_their_keys() {
    check("mapping", |run| {
        run.main().has_timers(&[
            (ROOT, 1, 5),
            ("sum += 2", 2, 0),
            ("sort [small]", 2, 0),
            ("sort [large]", 1, 1),
            ("fail()", 1, 0),
        ]);
        assert_eq!(&*run.main().timer("sort [small]").groups, "JOBS");
        assert_eq!(&*run.main().timer("sum += 2").groups, "TAU_USER");
    });
}

#[test]
fn new_and_delete_record_the_block() {
    check("allocations", |run| {
        for name in [
            "Allocate <file=grid.cpp, line=10>",
            "Free <file=grid.cpp, line=11>",
        ] {
            let row = run.main().event(&format!("Heap {name} : build"));
            assert_eq!((row.count, row.mean), (1, 800.0));
        }
    });
}

fn calls_of_work(run: &Run) -> Vec<u64> {
    run.profiles
        .values()
        .map(|profile| profile.timer("work").calls)
        .collect()
}

#[test]
fn threads_share_a_scoped_timers_handle() {
    check("threads", |run| {
        assert_eq!(calls_of_work(run), [1, 1000, 1000, 1000, 1000])
    });
    if have("g++") {
        with_gcc()
            .case("openmp")
            .check(|run| assert_eq!(calls_of_work(run), [1000; 4]));
    }
}

#[test]
fn with_profiling_off_mapped_statements_and_allocations_still_happen() {
    if have("g++") {
        let program = with_gcc()
            .flags(&["-UPROFILING_ON", "-O0"])
            .links(&[Link::Without]);
        for case in ["mapping", "allocations"] {
            program
                .clone()
                .case(case)
                .check(|run| assert!(run.files.is_empty()));
        }
    }
}

#[test]
fn programs_that_lean_on_taus_header_compile() {
    if have("g++") {
        let program = Program::new("cxx/habits.cpp")
            .compiler("g++")
            .flags(&["-fno-rtti", "-fno-exceptions"]);
        let run = program.launch().run(Link::Shared);
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("unqualified", 1, 0)]);
    }
}
