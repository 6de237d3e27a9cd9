//! `tauprof run` and `tau_exec`.

use crate::function_hooks::assert_calls;
use crate::harness::{Mpi, ProfileExt, ROOT, Workshop, have, stage, suite_file};
use crate::linking::defined_symbols;

/// Its `program` is instrumented, and linked with nothing of ours.
fn workshop() -> Workshop {
    let shop = Workshop::new("launcher");
    shop.sh("cc -finstrument-functions program.c -o program");
    shop
}

#[test]
fn the_program_is_profiled_however_it_is_started() {
    let shop = workshop();
    shop.sh(
        "printf '#!/bin/bash\\nls >/dev/null\\n./program\\nls >/dev/null\\n' >job; chmod +x job",
    );
    for command in [
        "tauprof run -- ./program",
        "tauprof run --no-mpi ./program",
        "tau_exec -T serial,pthread ./program",
        "tauprof run -- env ./program",
        "tauprof run -- ./job",
        "tauprof run -- tau_exec ./job",
        "cp -R $TAU 'my tools'; 'my tools/bin/tau_exec' ./program",
    ] {
        assert_calls(&shop.profile_from(command), &[("alone", 1)]);
        assert!(shop.profiles("child_").is_empty(), "{command}");
    }
}

#[test]
fn a_program_that_makes_no_call_is_timed() {
    workshop()
        .profile_from("tau_exec true")
        .has_timers(&[(ROOT, 1, 0)]);
}

#[test]
fn a_program_with_its_own_copy_of_the_library_leaves_one_profile() {
    let shop = workshop();
    for library in [
        "$TAU/lib/libtau.a -lpthread -ldl -lm",
        "$(tau_cc.sh -tau:showlibs)",
    ] {
        let script = format!("cc -finstrument-functions program.c {library}; tau_exec ./a.out");
        assert_calls(&shop.profile_from(&script), &[("alone", 1)]);
        assert!(shop.profiles("child_").is_empty());
    }
}

#[test]
fn a_sanitized_program_still_runs() {
    let build = "cc -fsanitize=address -finstrument-functions program.c";
    let script = format!("{build}; ASAN_OPTIONS=detect_leaks=0 tau_exec ./a.out");
    assert_calls(
        &Workshop::new("launcher").profile_from(&script),
        &[("alone", 1)],
    );
}

#[test]
fn children_keep_off_the_programs_profile() {
    let shop = workshop();
    for command in [
        "tau_exec ./program ./program",
        "tau_exec bash -c './program ./program; true'",
        "MEASURE_LATE=1 tau_exec ./program ./program",
        // The child waits for its parent's profile, and the pipe waits for the child.
        "tau_exec ./program '(until [ -e profile.0.0.0 ]; do sleep 0.05; done; ./program) &' | cat",
    ] {
        assert_calls(&shop.profile_from(command), &[("parent", 1)]);
        let [child] = &shop.profiles("child_")[..] else {
            panic!("{command} did not leave one child's profile");
        };
        assert_calls(child, &[("alone", 1)]);
    }
}

#[test]
fn a_scripts_second_program_keeps_off_the_first_ones_profile() {
    let shop = workshop();
    // The profile of an earlier run is moved aside as usual.
    let said = shop.sh("tau_exec ./program; tau_exec bash -c './program true; ./program; true'");
    assert!(said.contains("this one writes child_") && said.lines().count() == 1);
    assert_calls(&shop.profile("profile.0.0.0"), &[("parent", 1)]);
    assert_calls(&shop.profiles("child_")[0], &[("alone", 1)]);
}

#[test]
fn mpirun_can_be_outside_or_inside() {
    for mpi in Mpi::each() {
        let shop = Workshop::new("launcher").with_mpi(mpi);
        shop.sh(&format!(
            "mpicc '{}' -o ring",
            suite_file("mpi/ring.c").display()
        ));
        for command in [
            "$MPIRUN tau_exec -T mpi ./ring",
            "tauprof run -- $MPIRUN ./ring",
        ] {
            shop.profile_from(command);
            let mut ranks = shop.profiles("profile.");
            ranks.retain(|profile| profile.id.thread == 0);
            assert!(
                ranks.len() == 2 && shop.profiles("child_").is_empty(),
                "{command}"
            );
            (ranks.iter()).for_each(|rank| assert_eq!(rank.timer("MPI_Allreduce()").calls, 1));
        }
    }
}

#[test]
fn arguments_signals_and_status_pass_through() {
    let shop = Workshop::new("launcher");
    for launcher in ["tauprof run --", "tauprof run", "tau_exec"] {
        let printed = shop.sh(&format!(
            "{launcher} printf '[%s]' -v '' 'a b' -- --help -T"
        ));
        assert_eq!(printed, "[-v][][a b][--][--help][-T]");
    }
    for (script, end) in [
        ("tau_exec sh -c 'exit 7' || echo $?", "7\n"),
        ("tau_exec sh -c 'kill -TERM $$' || echo $?", "143\n"),
        ("tau_exec ./none || echo $?", "127\n"),
        ("tau_exec ./program.c || echo $?", "126\n"),
        (
            "mkfifo up; tau_exec sh -c 'trap \"exit 9\" USR1; echo >up; while :; do sleep 0.05; done' &
             read line <up; kill -USR1 $!; wait $! || echo $?",
            "9\n",
        ),
    ] {
        assert!(shop.sh(script).ends_with(end), "{script}");
    }
}

#[test]
fn the_program_inherits_what_it_would_have() {
    let shop = Workshop::new("launcher");
    shop.sh("cc inherited.c -o inherited; cc deprive.c -o deprive");
    let inherited = |start: &str, command: &str| {
        shop.sh(&format!(
            "{start} {command} -c program.c; cat state; rm state"
        ))
    };
    let [usual, deprived] = ["", "./deprive"].map(|start| {
        let expected = inherited(start, "./inherited");
        for command in [
            "tauprof run ./inherited",
            "tau_exec ./inherited",
            "env TAU_CC=./inherited tau_cc.sh",
        ] {
            assert_eq!(inherited(start, command), expected, "{start} {command}");
        }
        expected
    });
    for fact in [
        "ignored 13",
        "ignored 17",
        "blocked 15",
        "closed 0",
        "closed 2",
    ] {
        assert!(deprived.contains(fact) && !usual.contains(fact), "{fact}");
    }
}

#[test]
fn a_wrapper_hears_the_compiler_though_children_are_ignored() {
    let shop = Workshop::new("launcher");
    let shown = |start| shop.sh(&format!("{start} tau_cc.sh -tau:show -c program.c"));
    assert_eq!(shown("env --ignore-signal=CHLD"), shown("env"));
}

#[test]
fn what_is_preloaded_already_stays() {
    let shop = Workshop::new("launcher");
    for (tags, library) in [("mpi", "libtau_mpi"), ("SERIAL", "libtau")] {
        let list = shop.sh(&format!(
            "LD_PRELOAD=libm.so.6 tau_exec -T {tags} printenv LD_PRELOAD"
        ));
        let lib = stage().join("lib").display().to_string();
        assert_eq!(
            list,
            format!("libm.so.6:{lib}/libtau_preload.so.0:{lib}/{library}.so.0\n")
        );
    }
}

#[test]
fn flags_become_settings() {
    let shop = workshop();
    shop.sh(
        "printf 'BEGIN_EXCLUDE_LIST\\nparent\\nEND_EXCLUDE_LIST' >list; mkdir sub
             tauprof run -o out --callpath=5 --select list -- sh -c 'cd sub; ../program true'",
    );
    let profile = shop.profile("out/profile.0.0.0");
    assert_eq!(profile.attribute("TAU_CALLPATH_DEPTH"), "5");
    assert_eq!(profile.attribute("TAU_CALLPATH"), "on");
    assert_calls(&profile, &[]);
    assert_eq!(
        shop.sh("tauprof run --format merged ./program; ls *.xml"),
        "tauprofile.xml\n"
    );
    assert!(
        shop.sh("tauprof run --dry-run --no-throttle ./none")
            .contains("TAU_THROTTLE=0 ./none")
    );
    assert!(
        shop.sh("tau_exec -cupti ./program; ls profile.*")
            .contains("-cupti is not supported")
    );
}

/// It is in every process of a job, so it must be quick to load and take no name by accident.
#[test]
fn the_preload_library_needs_only_libc_and_defines_only_its_stand_ins() {
    let defined = defined_symbols("libtau_preload.so", "--dynamic");
    let is_version = |name: &str| name.starts_with("TAU_") || name.contains('.');
    // Only a reference to libgomp's version finds these.
    let is_libgomps = |name: &&String| name.contains("OMP_") && name.matches('@').count() == 1;
    let names = (defined.iter().filter(|name| !is_libgomps(name)))
        .filter_map(|name| name.split('@').next())
        .filter(|name| !is_version(name));
    assert_eq!(
        Vec::from_iter(names).join(" "),
        "Tau_fork_attach Tau_openmp_attach Tau_preload_attach _Exit __register_atfork __sysv_signal _exit \
         bsd_signal daemon execl execle execlp execv \
         execve execveat execvp execvpe fexecve getenv prctl pthread_create pthread_sigmask setns sigaction \
         sigaltstack signal sigprocmask sigset ssignal sysv_signal unshare"
    );
    let needed = Workshop::new("launcher")
        .sh("readelf -d $TAU/lib/libtau_preload.so | grep NEEDED | grep -Ev 'libdl|libpthread'");
    assert!(needed.lines().count() == 1 && needed.contains("[libc.so"));
}

#[test]
fn the_preload_library_passes_calls_on_wherever_it_is_loaded() {
    let shop = Workshop::new("launcher");
    shop.sh("cc -shared -fPIC neighbour.c -o neighbour.so; cc caller.c -ldl");
    let (ours, theirs) = ("$TAU/lib/libtau_preload.so", "./neighbour.so");
    let said = shop.sh(&format!("LD_PRELOAD={ours}:{theirs} ./a.out"));
    assert_eq!(said, "neighbour's signal\nneighbour's getenv\n");
    assert_eq!(shop.sh(&format!("./a.out {ours}")), "");
}

#[test]
fn tau_exec_starts_a_python_script() {
    if !have("python3") {
        return;
    }
    let shop = Workshop::new("launcher");
    shop.sh("echo 'import sys; print(sys.argv[1:], sys.flags.optimize)' >script.py");
    for (words, printed) in [
        ("-python script.py -v", "['-v'] 0"),
        (
            "-T serial -python -tau-python-args=-O -m script a",
            "['a'] 1",
        ),
        ("-python python3 script.py", "[] 0"),
    ] {
        let said = shop.sh(&format!(
            "rm -f profile.*; tau_exec {words}; ls profile.0.0.0"
        ));
        assert!(said.contains(printed), "{words}");
    }
}
