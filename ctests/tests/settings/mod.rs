//! Settings from the environment and `tau.conf`, the node's number, and metadata.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::harness::{Launch, ProfileExt, Run};
use crate::io::report;

fn case(name: &str) -> Launch {
    crate::harness::case("settings/settings.c", name)
}

fn has_paths(run: &Run) -> bool {
    run.main().timers.iter().any(|row| row.name.contains("=>"))
}

#[test]
fn booleans_take_every_usual_spelling() {
    for (spellings, expected) in [
        (["1", "ON", "Yes", " true "], true),
        (["0", "Off", "NO", "false"], false),
    ] {
        for spelling in spellings {
            case("work")
                .env("TAU_CALLPATH", spelling)
                .check(|run| assert_eq!(has_paths(run), expected));
        }
    }
}

#[test]
fn a_wrong_value_gets_one_message_and_the_default() {
    for (name, value, default) in [
        ("TAU_CALLPATH", "maybe", "off"),
        ("TAU_CALLPATH_DEPTH", "-3", "2"),
        ("TAU_CALLPATH_DEPTH", "99999999999999999999999", "2"),
        ("TAU_THROTTLE_NUMCALLS", "many", "100000"),
        ("TAU_THROTTLE_PERCALL", "nan", "1"),
        ("TAU_PROFILE_FORMAT", "cubex", "profile"),
    ] {
        case("work")
            .env(name, value)
            .says(&[name, value])
            .check(|run| {
                assert_eq!(run.main().attribute(name), default);
            });
    }
}

#[test]
fn asking_for_a_missing_feature_gets_a_message() {
    case("work")
        .env("TAU_COMPENSATE", "1")
        .says(&["TAU_COMPENSATE"])
        .check(|run| assert!(!has_paths(run)));
    case("work")
        .env("TAU_COMPENSATE", "0")
        .check(|run| assert!(!has_paths(run)));
}

#[test]
fn tau_conf_is_read_as_people_save_it() {
    for text in [
        "TAU_CALLPATH=1\nTAU_CALLPATH_DEPTH=7\n",
        "TAU_CALLPATH=1\r\nTAU_CALLPATH_DEPTH=7",
        "\u{feff}TAU_CALLPATH=1\nTAU_CALLPATH_DEPTH=7\n",
        "# paths\n\n  TAU_CALLPATH = on\t\nTAU_CALLPATH_DEPTH =7  # deep enough\n\n",
        "export TAU_CALLPATH=\"yes\"\nexport TAU_CALLPATH_DEPTH='7'\n",
    ] {
        case("work").file("tau.conf", text).check(|run| {
            assert_eq!(
                run.main().timer(".TAU application => outer => inner").calls,
                1
            );
            assert_eq!(run.main().attribute("TAU_CALLPATH_DEPTH"), "7", "{text:?}");
        });
    }
}

#[test]
fn a_bad_line_in_tau_conf_spoils_only_itself() {
    case("work")
        .file("tau.conf", "TAU_THROTTLE 1\nTAU_CALLPATH=1\n")
        .says(&["tau.conf"])
        .check(|run| {
            assert!(has_paths(run));
        });
}

#[test]
fn tau_conf_can_be_named() {
    let named = case("work").env("TAU_CONF", "etc/paths.conf");
    named
        .clone()
        .file("etc/paths.conf", "TAU_CALLPATH=1\n")
        .check(|run| assert!(has_paths(run)));
    named
        .says(&["etc/paths.conf"])
        .check(|run| assert!(!has_paths(run)));
}

#[test]
fn profiling_can_be_turned_off() {
    case("work")
        .env("TAU_PROFILE", "0")
        .check(|run| assert_eq!(run.files, [""; 0]));
    case("work")
        .env("TAU_PROFILE_FORMAT", "none")
        .check(|run| assert_eq!(run.files, [""; 0]));
}

#[test]
fn verbose_speaks_on_standard_error_only() {
    case("work")
        .env("TAU_VERBOSE", "1")
        .any_stderr()
        .check(|run| {
            assert!(run.stderr.starts_with("TAU: node 0: ") && run.stdout.is_empty());
        });
}

#[test]
fn the_node_is_the_launchers_rank_unless_set() {
    for variable in [
        "OMPI_COMM_WORLD_RANK",
        "PMIX_RANK",
        "PMI_RANK",
        "SLURM_PROCID",
    ] {
        case("work")
            .env(variable, "3")
            .check(|run| assert_eq!(run.files, ["profile.3.0.0"]));
    }
    // mpirun inside a batch job: every rank inherits the batch script's SLURM_PROCID.
    case("work")
        .env("SLURM_PROCID", "0")
        .env("PMI_RANK", "4")
        .check(|run| assert_eq!(run.files, ["profile.4.0.0"]));
    case("placed")
        .env("PMI_RANK", "4")
        .check(|run| assert_eq!(run.files, ["profile.6.2.0"]));
}

#[test]
fn metadata_comes_from_the_program_and_the_environment() {
    case("metadata")
        .env("TAU_METADATA", "<mesh=fine:order=4>")
        .check(|run| {
            let values = ["copied", "replaced", "<a & b>", "mesh", "order"]
                .map(|name| run.main().attribute(name));
            assert_eq!(values, ["first", "new", "café #1\n]]>", "fine", "4"]);
        });
}

#[test]
fn a_programs_own_pid_and_signal_are_only_metadata() {
    case("names_of_ours").check(|run| {
        let worker = run.profile("profile.0.0.1");
        assert_eq!(
            ["pid", "SIGNAL"].map(|it| worker.attribute(it)),
            ["7", "sine"]
        );
        let shown = report(run, "--format text");
        assert!(
            shown.contains("2 threads") && !shown.contains("signal"),
            "{shown}"
        );
    });
}

#[test]
fn metadata_describes_the_run() {
    let now = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_micros()
    };
    let before = now();
    case("metadata").check(|run| {
        let profile = run.main();
        assert_eq!(profile.attribute("pid"), run.stdout);
        assert_eq!(profile.attribute("OS Name"), "Linux");
        assert_eq!(
            run.path("").canonicalize().unwrap().to_str(),
            Some(profile.attribute("CWD"))
        );
        assert!(
            profile
                .attribute("Command Line")
                .trim_end()
                .ends_with(" metadata")
        );
        let stamps = ["Starting Timestamp", "Ending Timestamp"]
            .map(|name| profile.attribute(name).parse().unwrap());
        assert!(
            [before, stamps[0], stamps[1], now()].is_sorted(),
            "{stamps:?}"
        );
        for name in [
            "Hostname",
            "Executable",
            "CPU Cores",
            "Memory Size",
            "UTC Time",
            "Local Time",
            "TAU Version",
            "tid",
        ] {
            assert_ne!(profile.attribute(name), "", "{name}");
        }
        let settings = [
            "TAU_PROFILE",
            "TAU_CALLPATH",
            "TAU_THROTTLE",
            "TAU_TRACK_MESSAGE",
            "TAU_COMM_MATRIX",
        ];
        assert_eq!(
            settings.map(|name| profile.attribute(name)),
            ["on", "off", "off", "off", "off"]
        );
    });
}
