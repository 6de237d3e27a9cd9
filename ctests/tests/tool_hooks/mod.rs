//! Libraries that look for a tool: ADIOS2 through PerfStubs, and Kokkos.

use std::path::Path;
use std::process::Command;

use crate::function_hooks::{assert_calls, calls};
use crate::harness::{ProfileExt, ROOT, Workshop, available, case, repository};

#[test]
fn perfstubs_calls_are_recorded() {
    case("tool_hooks/perfstubs.c", "calls").check(|run| {
        let profile = run.main();
        let expected = [
            ("solve", 2),
            ("named", 2),
            ("named  [ <size> = <8> ]", 1),
            ("step[7]", 1),
        ];
        assert_calls(profile, &expected);
        assert!(profile.timer("step[7]").groups.contains("TAU_PHASE"));
        profile.has_events(&[("bytes", &[2.0, 5.0])]);
        assert_eq!(profile.attribute("mesh"), "coarse");
        (run.profile("dump.0.0.0")).has_timers(&[(ROOT, 1, 2), ("solve", 2, 0)]);
    });
}

#[test]
fn perfstubs_reads_measurements_back() {
    case("tool_hooks/perfstubs.c", "queries").check(|run| assert_eq!(run.stdout, "coarse\n"));
}

#[test]
fn adios2_shows_up_under_the_launcher() {
    let python = repository().join("target/venv/bin/python");
    let imports = Command::new(&python).args(["-c", "import adios2"]).output();
    if !available(
        "adios2 in target/venv (see .ci/run)",
        imports.is_ok_and(|run| run.status.success()),
    ) {
        return;
    }
    let shop = Workshop::new("tool_hooks");
    let said = shop.sh(&format!("tauprof run -- '{}' write.py", python.display()));
    assert!(!said.contains("TAU:"));
    let rows = calls(&shop.profile("profile.0.0.0"));
    assert!(
        rows.iter()
            .any(|row| row.0.ends_with("::EndStep") && row.1 == 3),
        "{rows:?}"
    );
}

/// `a.out` has `kernels.cpp` and Debian's Kokkos, and `other.so` is another tool.
fn kokkos_workshop() -> Option<Workshop> {
    let header = Path::new("/usr/include/trilinos/Kokkos_Core.hpp");
    available("libtrilinos-kokkos-dev", header.exists()).then(|| {
        let shop = Workshop::new("tool_hooks");
        shop.sh(
            "c++ -I/usr/include/trilinos kernels.cpp -ltrilinos_kokkoscore -ldl
                 cc -shared -fPIC other_tool.c -o other.so",
        );
        shop
    })
}

#[test]
fn kokkos_shows_up_under_the_launcher() {
    let Some(shop) = kokkos_workshop() else {
        return;
    };
    let profile = shop.profile_from("tauprof run -- ./a.out");
    let kernel = |name| format!("Kokkos::parallel_{name} [type = Serial, device = 0]");
    let (fill, sum, offsets) = (
        kernel("for fill"),
        kernel("reduce sum"),
        kernel("scan offsets"),
    );
    let (fill_in_phase, sum_in_phase) = (format!("solve > {fill}"), format!("solve > {sum}"));
    let expected = [
        ("solve", 1),
        (&fill, 3),
        (&sum, 1),
        (&offsets, 1),
        (&fill_in_phase, 3),
        (&sum_in_phase, 1),
    ];
    assert_calls(&profile, &expected);
    assert_eq!(&*profile.timer(&fill).groups, "TAU_KOKKOS");
    assert_calls(&shop.profile_from("tau_exec -disable-kokkos ./a.out"), &[]);
    for command in [
        "env KOKKOS_PROFILE_LIBRARY=./other.so ./a.out",
        "./a.out --kokkos-tools-library=./other.so",
    ] {
        assert_eq!(shop.sh(&format!("tau_exec {command}")), "another tool\n");
    }
}

/// `recent_kokkos.c` does what Kokkos has done since 3.7, which Debian does not have.
fn recent_kokkos_workshop() -> Workshop {
    let shop = Workshop::new("tool_hooks");
    shop.sh("cc -Wall -Wextra -Werror recent_kokkos.c -ldl
             cc -shared -fPIC other_tool.c -o other.so");
    shop
}

#[test]
fn a_recent_kokkos_is_given_one_tool() {
    let shop = recent_kokkos_workshop();
    let kernel = "Kokkos::parallel_for fill [type = OpenACC, device = 2]";
    assert_calls(&shop.profile_from("tau_exec ./a.out"), &[(kernel, 1)]);
    for (variable, warning) in [
        ("KOKKOS_TOOLS_LIBS", ""),
        ("KOKKOS_PROFILE_LIBRARY", "deprecated\n"),
    ] {
        assert_eq!(
            shop.sh(&format!("tau_exec sh -c '{variable}=./other.so ./a.out'")),
            format!("{warning}another tool\nfences\n")
        );
    }
}

#[test]
fn kokkos_fences_only_on_request() {
    let shop = recent_kokkos_workshop();
    for (value, said) in [("", ""), ("0", ""), ("1", "fences\n")] {
        let script = format!("KOKKOS_TOOLS_GLOBALFENCES={value} tau_exec ./a.out");
        assert_eq!(shop.sh(&script), said);
    }
}
