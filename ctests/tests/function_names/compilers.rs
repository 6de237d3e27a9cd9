//! One name and one timer for each function of the source, whatever a compiler has made of it.

use tau_format::{Profile, TimerRow};

use super::build;
use crate::function_hooks::{assert_calls, calls};
use crate::harness::{Workshop, have};

fn wrap(workshop: &Workshop, compiler: &str, arguments: &str) {
    let (setting, wrapper) = match compiler {
        "gfortran" => ("TAU_F90", "tau_f90.sh"),
        "g++" | "clang++" => ("TAU_CXX", "tau_cxx.sh"),
        _ => ("TAU_CC", "tau_cc.sh"),
    };
    workshop.sh(&format!("{setting}={compiler} {wrapper} {arguments}"));
}

/// The profile from each compiler that is installed, with each set of flags.
fn profiles(compilers: [&str; 2], flag_sets: &[&str], sources: &str) -> Vec<Profile> {
    let workshop = Workshop::new("function_names");
    let mut profiles = Vec::new();
    for compiler in compilers.into_iter().filter(|it| have(it)) {
        for flags in flag_sets {
            wrap(&workshop, compiler, &format!("{flags} {sources}"));
            profiles.push(workshop.profile_from("./a.out"));
        }
    }
    profiles
}

/// The one row of this function, whose location ends with `place`.
#[track_caller]
fn row<'a>(profile: &'a Profile, function: &str, place: &str) -> &'a TimerRow {
    let is_it = |row: &&TimerRow| {
        !row.is_sample()
            && row.name.starts_with(&format!("{function} [{{"))
            && row.name.contains(place)
    };
    match Vec::from_iter(profile.timers.iter().filter(is_it))[..] {
        [only] => only,
        _ => panic!(
            "{function} at {place}: {:#?}",
            Vec::from_iter(profile.timers.iter().map(|it| &it.name))
        ),
    }
}

/// Time that is counted twice would exceed that of `main`.
#[track_caller]
fn assert_counted_once(profile: &Profile, row: &TimerRow, least_micros: f64) {
    let values = row.values[0];
    assert!(values.exclusive >= least_micros, "{row:?}");
    assert!(
        values.inclusive < values.exclusive + least_micros / 2.0,
        "{row:?}"
    );
    assert!(values.inclusive <= self::row(profile, "main", "").values[0].inclusive);
}

#[test]
fn copies_share_a_timer_and_static_namesakes_do_not() {
    let workshop = Workshop::new("function_names");
    let apart = "objcopy --only-keep-debug a.out a.debug; strip a.out; objcopy --add-gnu-debuglink=a.debug a.out";
    let compressed = "objcopy --compress-debug-sections=zstd a.out || ! objcopy --help | grep zstd";
    for (flags, change) in [
        ("", "true"),
        ("-fvisibility=hidden", "true"),
        ("", apart),
        ("", compressed),
    ] {
        wrap(&workshop, "gcc", &format!("{flags} copies.c namesakes.c"));
        workshop.sh(change);
        let profile = workshop.profile_from("./a.out");
        let relax = row(&profile, "relax", "copies.c");
        assert_eq!(relax.calls, 2);
        assert_counted_once(&profile, relax, 100e3);
        assert_eq!(row(&profile, "relax", "namesakes.c} {7,0}").calls, 5);
        assert_eq!(row(&profile, "helper", "copies.c} {11,0}").calls, 1);
        assert_eq!(row(&profile, "helper", "namesakes.c} {4,0}").calls, 3);
    }
}

#[test]
fn static_namesakes_stay_apart_after_link_time_optimisation() {
    for profile in profiles(["gcc", "clang"], &["-O1 -flto"], "copies.c namesakes.c") {
        assert_eq!(row(&profile, "helper", "copies.c} {11,0}").calls, 1);
        assert_eq!(row(&profile, "helper", "namesakes.c} {4,0}").calls, 3);
    }
}

#[test]
fn cpp_has_one_row_for_each_definition() {
    for profile in profiles(["g++", "clang++"], &["-O0", "-O2"], "-std=c++20 shapes.cpp") {
        assert_eq!(
            row(&profile, "starts_with_inlined_code()", "shapes.cpp} {11,0}").calls,
            1
        );
        assert_eq!(
            row(&profile, "operator\"\" _km(unsigned long long)", "{20,0}").calls,
            1
        );
        assert_counted_once(&profile, row(&profile, "Shape::~Shape()", "{17,0}"), 50e3);
        assert_counted_once(&profile, row(&profile, "produce()", "shapes.cpp"), 100e3);
        assert!(row(&profile, "main", "").values[0].exclusive >= 200e3);
    }
}

#[test]
fn an_openmp_region_has_a_row_beside_its_function() {
    for profile in profiles(["gcc", "clang"], &["-O2 -fopenmp"], "regions.c") {
        let mut rows = calls(&profile);
        rows.retain(|row| !row.0.starts_with("OpenMP_"));
        assert!(
            matches!(&rows[..], [_, (function, 4), (region, 4)] if function == "sweep" && region.starts_with("sweep.")),
            "{rows:?}"
        );
        assert_eq!(row(&profile, &rows[2].0, "regions.c} {4,0}").calls, 4);
    }
}

#[test]
fn fortran_has_the_names_of_its_source() {
    if !have("gfortran") {
        return;
    }
    let workshop = Workshop::new("function_names");
    for flags in ["-finstrument-functions", "", "-flto"] {
        match flags {
            "-finstrument-functions" => build(&workshop, &format!("gfortran {flags} mesh.f90")),
            _ => wrap(&workshop, "gfortran", &format!("{flags} mesh.f90")),
        }
        let expected = [
            ("main", 1),
            ("heat", 1),
            ("report", 1),
            ("mesh::refine", 1),
            ("mesh::refine::step", 1),
            ("mesh::split", 1),
            ("mesh::split::step", 2),
        ];
        assert_calls(&workshop.profile_from("./a.out"), &expected);
    }
}

#[test]
fn a_function_that_a_system_header_declares_has_its_row() {
    let workshop = Workshop::new("function_names");
    let profile = workshop.profile_from("tau_cc.sh own_j0.c; ./a.out");
    assert_eq!(row(&profile, "j0", "own_j0.c} {3,0}").calls, 1);
}
