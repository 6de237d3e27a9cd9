//! Each MPI call is also counted under the program's line that makes it.

use tau_format::names::mpi::{SiteEvent, parse_site};
use tau_format::{Profile, TimerKind, TimerRow};

use super::{line_of, rank};
use crate::harness::{Link, Mpi, ProfileExt, Program, assert_close, have};

const SOURCE: &str = include_str!("call_sites.c");

fn optimized(mpi: Mpi) -> Program {
    mpi.plain("mpi/call_sites.c").flags(&["-O2"])
}

fn sites(profile: &Profile) -> impl Iterator<Item = &TimerRow> {
    (profile.timers.iter()).filter(|row| row.kind() == TimerKind::CallSite)
}

/// The one of this function whose frames are on these lines.
#[track_caller]
fn site<'a>(profile: &'a Profile, function: &str, lines: &[usize]) -> &'a TimerRow {
    let is_it = |row: &&TimerRow| {
        let (timer, frames) = parse_site(&row.name).unwrap();
        let own = frames.filter(|frame| frame.file.contains("/ctests/tests/mpi/"));
        timer == format!("MPI_{function}()")
            && own.map(|it| it.line as usize).eq(lines.iter().copied())
    };
    let all = Vec::from_iter(sites(profile).map(|row| &row.name));
    (sites(profile).find(is_it)).unwrap_or_else(|| panic!("no {function} at {lines:?} in {all:#?}"))
}

/// The count and the sum.
fn figures(profile: &Profile, site: &TimerRow, event: SiteEvent) -> (u64, f64) {
    let row = profile.event(&event.name(&site.name));
    (row.count, row.mean * row.count as f64)
}

fn assert_sites_add_up(profile: &Profile) {
    for timer in profile.timers.iter().filter(|row| &*row.groups == "MPI") {
        let is_its = |row: &&TimerRow| parse_site(&row.name).unwrap().0 == timer.name.trim_end();
        assert_eq!(
            sites(profile)
                .filter(is_its)
                .map(|row| row.calls)
                .sum::<u64>(),
            timer.calls
        );
        for (metric, whole) in timer.values.iter().enumerate() {
            let parts = sites(profile)
                .filter(is_its)
                .map(|row| row.values[metric].inclusive);
            assert!(
                (parts.sum::<f64>() - whole.inclusive).abs() < 0.01,
                "{timer:?}"
            );
        }
    }
}

#[test]
fn the_launcher_records_each_site_with_its_calls_time_and_bytes() {
    for mpi in Mpi::each() {
        for flags in [&[][..], &["--trace"], &["--callpath"]] {
            mpi.start_launched(optimized(mpi).case("varied"), 2, flags)
                .check(|run| {
                    let profile = rank(run, 1);
                    let at =
                        |function, comment| site(profile, function, &[line_of(SOURCE, comment)]);
                    assert_sites_add_up(profile);
                    let (inlined, direct) = (at("Allreduce", "inlined"), at("Allreduce", "direct"));
                    assert!(
                        inlined
                            .name
                            .starts_with("[CALLSITE] MPI_Allreduce() [@] [sum] [{/")
                    );
                    assert_eq!((&*direct.groups, direct.calls), ("TAU_CALLSITE|MPI", 7));
                    assert_eq!(direct.durations.as_ref().map(|it| it.count()), Some(7));
                    assert_eq!(figures(profile, inlined, SiteEvent::Bytes), (4, 20_012.0));
                    let [small, large] = [4, 16_384]
                        .map(|least| figures(profile, inlined, SiteEvent::Time(Some(least))));
                    assert_eq!((small.0, large.0), (3, 1));
                    assert_close(small.1 + large.1, inlined.values[0].inclusive, 0.01);
                    assert_eq!(
                        figures(profile, at("Barrier", "jump"), SiteEvent::Time(None)).0,
                        2
                    );
                    assert_eq!(
                        figures(profile, at("Isend", "send"), SiteEvent::Bytes),
                        (1, 40.0)
                    );
                    assert_eq!(
                        figures(profile, at("Waitall", "wait"), SiteEvent::Bytes),
                        (1, 40.0)
                    );
                    assert_eq!(profile.event("Message size sent to all nodes").max, 40.0);
                });
        }
    }
}

#[test]
fn elsewhere_sites_are_off_until_asked_for_and_may_be_deeper() {
    for mpi in Mpi::each() {
        let launch = mpi.start_preloaded(optimized(mpi).case("varied"), 2);
        launch.check(|run| assert_eq!(sites(run.main()).count(), 0));
        let launch = launch
            .env("TAU_CALLSITE", "1")
            .env("TAU_CALLSITE_DEPTH", "2");
        launch.env("TAU_METRICS", "TIME,CPU_TIME").check(|run| {
            for metric in ["TIME", "CPU_TIME"] {
                let profile = run.profile(&format!("MULTI__{metric}/profile.0.0.0"));
                let from = |caller| ["inlined", caller].map(|comment| line_of(SOURCE, comment));
                assert_eq!(
                    ["few", "many"].map(|it| site(profile, "Allreduce", &from(it)).calls),
                    [3, 1]
                );
                assert_sites_add_up(profile);
            }
        });
    }
}

#[test]
fn without_lines_two_calls_in_one_function_stay_apart() {
    for mpi in Mpi::each() {
        for flag in ["-g0", "-s"] {
            mpi.start_launched(optimized(mpi).flags(&[flag]).case("varied"), 2, &[])
                .check(|run| {
                    let sums = sites(run.main()).filter(|row| row.name.contains("Allreduce"));
                    assert!(sums.count() >= 3);
                    assert_sites_add_up(run.main());
                });
        }
    }
}

#[test]
fn a_call_that_never_returns_has_its_site() {
    for mpi in Mpi::each() {
        let status = if mpi == Mpi::Mpich {
            libc::SIGALRM
        } else {
            128 + libc::SIGALRM
        };
        let launch = mpi.start_launched(optimized(mpi).case("stuck"), 1, &[]);
        launch.exits_with(status).any_stderr().check(|run| {
            let stuck = site(run.main(), "Recv", &[line_of(SOURCE, "stuck")]);
            assert!(stuck.calls == 1 && stuck.values[0].inclusive > 0.0);
            assert_sites_add_up(run.main());
        });
    }
}

#[test]
fn a_site_is_past_each_fortran_binding() {
    let line = |comment| [line_of(include_str!("languages.F90"), comment)];
    for mpi in Mpi::each().filter(|_| have("gfortran")) {
        for flags in [
            &["-DBINDING=77", "-w"][..],
            &["-DBINDING=90"],
            &["-DBINDING=8"],
        ] {
            let program = mpi
                .plain("mpi/languages.F90")
                .compiler(&mpi.tool("mpifort"));
            mpi.start_launched(program.flags(flags).launch(), 2, &[])
                .check(|run| {
                    assert_eq!(site(run.main(), "Allreduce", &line("sum")).calls, 1);
                    assert_eq!(site(run.main(), "Waitall", &line("wait")).calls, 1);
                    assert!(sites(run.main()).all(|row| row.name.contains("/languages.F90}")));
                });
        }
    }
}

#[test]
fn a_site_is_past_the_bindings_of_cpp_whether_inlined_or_not() {
    let line = |comment| [line_of(include_str!("call_sites.cpp"), comment)];
    for mpi in Mpi::each().filter(|_| have("c++")) {
        let has_bindings =
            mpi.defines("OMPI_MAJOR_VERSION") < Some(5) && mpi.defines("MPI_ABI_VERSION").is_none();
        for level in ["-O0", "-O2"] {
            let program = mpi
                .plain("mpi/call_sites.cpp")
                .compiler(&mpi.tool("mpicxx"));
            let bindings = if has_bindings {
                "-DHAS_BINDINGS"
            } else {
                "-UHAS_BINDINGS"
            };
            // The warnings are about MPI's own header.
            let program = program.flags(&[level, bindings, "-std=c++17", "-w"]);
            mpi.start_launched(program.links(&[Link::Without]).launch(), 2, &[])
                .check(|run| {
                    assert_eq!(
                        ["first", "second"].map(|it| site(run.main(), "Bcast", &line(it)).calls),
                        [1, 1]
                    );
                    assert!(
                        !has_bindings || site(run.main(), "Allreduce", &line("binding")).calls == 1
                    );
                });
        }
    }
}
