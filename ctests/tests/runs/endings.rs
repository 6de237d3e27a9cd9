//! Every ending that can be seen leaves a profile, and is still the same ending.

use super::{Shop, traces_in};
use crate::harness::{Link, ProfileExt, Program, ROOT, available, repository};

/// `./ends` has the preload library, `./bare` only the archive, and `./plain` nothing of ours.
fn shop() -> Shop {
    let (shop, program) = (Shop::new(), Program::new("runs/project/ends.c"));
    shop.install("bare", &program, Link::Static);
    shop.install(
        "plain",
        &program.clone().flags(&["-UPROFILING_ON"]),
        Link::Without,
    );
    let with_preload = program.flags(&["-Wl,--no-as-needed", "-ltau_preload"]);
    shop.install("ends", &with_preload, Link::Shared);
    shop
}

/// Checks that the program prints and ends as it does without us, and gives the ending on record.
fn ending_of(shop: &Shop, program: &str, how: &str) -> String {
    let run = |program| {
        shop.sh(&format!(
            "ulimit -c 0; ({program} {how}; exit) 2>/dev/null || echo $?"
        ))
    };
    assert_eq!(run("./plain"), run(program), "{how}");
    assert_eq!(shop.at_top(), "0.0.0 first=5", "{how}");
    let ending = shop.column("ending").swap_remove(0);
    assert_eq!(
        shop.profile("profile.0.0.0").attribute("TAU Run Ending"),
        ending
    );
    shop.sh("tauprof runs --keep 0");
    ending
}

#[test]
fn an_exit_without_handlers_or_an_exec_leaves_the_profile() {
    let shop = shop();
    for (how, status) in [
        ("_exit", 3),
        ("_Exit", 0),
        ("quick_exit", 4),
        ("in_handler", 14),
    ] {
        assert_eq!(ending_of(&shop, "./ends", how), format!("status {status}"));
    }
    for how in "execl execlp execle execv execvp execve execvpe fexecve".split(' ') {
        assert_eq!(ending_of(&shop, "./ends", how), "exec");
    }
    assert_eq!(ending_of(&shop, "tau_exec ./bare", "execve"), "exec");
    shop.sh("TAU_TRACE=1 ./ends execv; TAU_TRACE=1 ./ends _Exit");
    assert_eq!(traces_in(shop.path()), ["0.0.0 first=5"; 2]);
    assert!(
        !shop
            .sh("tauprof report; tauprof report @2")
            .contains("early")
    );
}

#[test]
fn every_signal_that_kills_leaves_the_profile() {
    use libc::*;
    let shop = shop();
    let others = [
        SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGCHLD, SIGURG, SIGWINCH,
    ];
    // SIGUSR1 asks for a checkpoint. A shell's background job ignores the other two.
    let spared = [SIGUSR1, SIGINT, SIGQUIT];
    for signal in (1..=SIGSYS).filter(|one| !others.contains(one) && !spared.contains(one)) {
        let name = shop.sh(&format!("bash -c 'kill -l {signal}'"));
        for program in ["./ends", "TAU_TRACK_SIGNALS=1 ./bare"] {
            let ending = ending_of(&shop, program, &format!("signal {signal}"));
            assert_eq!(ending, format!("signal SIG{}", name.trim()));
        }
    }
    assert_eq!(ending_of(&shop, "./ends", "signal 36"), "signal SIGRTMIN+2");
}

#[test]
fn a_signal_that_the_program_uses_writes_nothing() {
    let shop = shop();
    for program in ["./bare", "TAU_TRACK_SIGNALS=1 ./bare"] {
        assert_eq!(ending_of(&shop, program, "ticks"), "status 0");
    }
}

#[test]
fn sigpipe_is_handled_only_where_the_program_cannot_tell() {
    let shop = shop();
    for program in ["./bare", "./ends"] {
        assert_eq!(ending_of(&shop, program, "polite"), "status 0");
    }
    shop.sh("hold x ./job a 2; kill -PIPE $(cat x.pid); wait");
    assert_eq!(shop.column("ending"), ["signal SIGPIPE"]);
}

#[test]
fn a_program_at_a_fixed_address_is_seen_to_look_at_sigpipe() {
    for code in ["-fPIC", "-fno-pic"] {
        (Program::new("runs/polite.c")
            .flags(&["-no-pie", code])
            .launch())
        .check(|run| assert_eq!(run.main().timer("first").calls, 1));
    }
}

#[test]
fn threads_that_leave_together_wait_for_the_profile() {
    let shop = shop();
    for _ in 0..10 {
        assert_eq!(ending_of(&shop, "./ends", "together"), "status 3");
    }
}

#[test]
fn an_ending_that_cannot_be_seen_is_told_as_such() {
    let shop = shop();
    for command in ["./bare _exit", "./bare execv", "./ends in_vain killed"] {
        let said = shop.sh(&format!(
            "./job old 2; {command} || true; tauprof report || true"
        ));
        assert!(
            said.contains("did not finish") && !said.contains(" old"),
            "{command}"
        );
    }
}

#[test]
fn a_program_goes_on_being_measured_after_an_exec_that_failed() {
    let shop = shop();
    assert_eq!(shop.sh("TAU_TRACE=1 TAU_PROFILE=1 ./ends in_vain"), "");
    assert_eq!(shop.results(), ["0.0.0 first=200005"]);
    assert_eq!(traces_in(shop.path()), shop.results());
    assert_eq!(shop.column("ending"), ["status 0"]);
}

#[test]
fn an_earlier_stage_keeps_its_files_though_only_some_threads_have_one() {
    let said = shop().sh("TAU_PROFILE_FORMAT=merged ./ends two_dumps; echo *dump*");
    assert_eq!(said, "before_exec_dump.0.0.20 before_exec_dump.0.0.3\n");
}

#[test]
fn a_scripts_checkpoint_does_not_pass_for_the_program_that_it_turns_into() {
    let shop = shop();
    shop.sh(
        "mkfifo silent; TAU_CHECKPOINT_SECONDS=0.02 tauprof run bash -c \
             'until test -e profile.0.0.0; do read -t 0.1 <>silent; done; exec true'",
    );
    let profile = shop.profile("profile.0.0.0");
    assert_eq!(profile.attribute("TAU Profile Final"), "yes");
    assert!(profile.attribute("Executable").ends_with("/true"));
}

#[test]
fn a_program_that_starts_itself_again_keeps_every_stage() {
    let shop = shop();
    for launcher in ["", "tau_exec"] {
        let said = shop.sh(&format!(
            "TAU_TRACE=1 TAU_PROFILE=1 {launcher} ./ends again again second"
        ));
        assert_eq!(
            (said, shop.at_top()),
            (String::new(), "0.0.0 second=1".into())
        );
        for stage in ["before_exec", "before_exec-2"] {
            assert_eq!(
                shop.profile(&format!("{stage}.0.0.0")).timer("first").calls,
                5
            );
            assert!(
                shop.sh(&format!("tauprof report {stage}_tautrace.0.0.0.trc"))
                    .contains("first")
            );
        }
    }
    assert_eq!(shop.column("ending"), ["status 0"; 2]);
}

#[test]
fn children_and_daemons_are_of_their_parents_run() {
    let shop = shop();
    for (how, ending) in [
        ("system", "status 0"),
        ("workers", "status 0"),
        ("watchdog", "status 0"),
        ("daemon", "daemon"),
    ] {
        // The pipe waits for the daemon.
        assert_eq!(shop.sh(&format!("./ends {how} | cat")), "");
        let [child] = &shop.profiles("child_")[..] else {
            panic!("{how} did not leave one child's profile");
        };
        child.has_timers(&[(ROOT, 1, 1), ("second", 1, 0)]);
        assert_eq!(child.attribute("TAU Run ID"), shop.column("id")[0]);
        assert_eq!(
            (shop.at_top(), &*shop.column("ending")[0]),
            ("0.0.0 first=5".into(), ending)
        );
    }
    assert_eq!(shop.listed(".").len(), 4);
}

#[test]
fn a_termination_waits_for_a_very_large_profile() {
    let shop = shop();
    shop.sh("./bare crowded 600000 || true");
    assert_eq!(
        shop.sh("head -c 7 profile.0.0.0; find . -name '*.tmp'"),
        "600002 "
    );
}

#[test]
fn the_launcher_leaves_a_file_or_says_why_not() {
    let shop = shop();
    for command in [
        "sh -c 'sleep 0.01; true'",
        "./plain _exit",
        "./plain signal 13",
        "./plain execv",
    ] {
        shop.sh(&format!("rm -f profile.*; tau_exec {command} || true"));
        shop.profile("profile.0.0.0").has_timers(&[(ROOT, 1, 0)]);
    }
    assert!(
        shop.sh("tau_exec ./plain signal 10 || echo $?")
            .ends_with("138\n")
    );
    shop.sh("TAU_TRACE=1 tau_exec ./plain _Exit");
    assert_eq!(traces_in(shop.path()), ["0.0.0"]);
    let program = Program::new("runs/project/job.c");
    shop.install("static", &program, Link::FullyStatic);
    shop.install(
        "alone",
        &program.flags(&["-UPROFILING_ON", "-static"]),
        Link::Without,
    );
    assert!(
        shop.sh("PATH=.:$PATH tau_exec alone a 2")
            .contains("linked statically")
    );
    assert_eq!(
        (shop.sh("tau_exec ./static a 2"), shop.at_top()),
        (String::new(), "0.0.0 a=2".into())
    );
}

#[test]
fn incremental_dumps_within_one_second_are_all_kept() {
    let shop = shop();
    assert_eq!(
        shop.sh("./bare dumps; rm profile.*; ls dump__*__.0.0.0 | wc -l"),
        "12\n"
    );
    assert_eq!(shop.at_top(), "0.0.0 first=5 step=12");
}

#[test]
fn intel_fortrans_handlers_run_after_ours_and_still_grow_the_stack() {
    let libraries = repository().join("target/venv/lib");
    let is_installed = libraries.join("libifcore.so.5").exists();
    if !cfg!(target_arch = "x86_64")
        || !available(
            "intel-fortran-rt in target/venv (see .ci/run)",
            is_installed,
        )
    {
        return;
    }
    let shop = Shop::new();
    let link = format!(
        "'{0}/libifcore.so.5' -Wl,-rpath,'{0}',-rpath-link,'{0}',--disable-new-dtags -ldl",
        libraries.display()
    );
    // Intel's runtime does not grow the stack for a `push` or a `call`, which hooks would add.
    shop.sh(&format!(
        "cc -I$TAU/include intel.c {link} -o plain; tau_cc.sh -optLinkOnly intel.c {link} -o measured"
    ));
    for (how, ending) in [
        ("null", "signal SIGSEGV"),
        ("abort", "signal SIGABRT"),
        ("term", "signal SIGTERM"),
        ("deep", ""),
    ] {
        let run = |program| {
            let limits = "ulimit -c 0; ulimit -S -s 1024";
            shop.sh(&format!(
                "{limits}; ({program} {how}; exit) 2>said || echo $?; grep forrtl said || true"
            ))
        };
        assert_eq!(run("./measured"), run("./plain"), "{how}");
        let profile = shop.profile("profile.0.0.0");
        assert_eq!(
            profile.metadata_value("SIGNAL").is_some(),
            !ending.is_empty(),
            "{how}"
        );
        assert!(profile.attribute("TAU Run Ending").starts_with(ending));
    }
}
