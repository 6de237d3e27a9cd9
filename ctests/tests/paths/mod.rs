//! Call-path and phase rows.

use crate::harness::{Launch, ProfileExt, ROOT, assert_same_time};

fn case(name: &str) -> Launch {
    crate::harness::case("paths/paths.c", name)
}

const FLAT_TREE: [(&str, u64, u64); 4] = [
    (ROOT, 1, 1),
    ("advance", 1, 3),
    ("flux", 2, 2),
    ("limiter", 3, 0),
];

#[test]
fn call_paths_are_off_by_default() {
    case("tree").check(|run| run.main().has_timers(&FLAT_TREE));
}

#[test]
fn call_paths_hold_two_frames_by_default() {
    case("tree").env("TAU_CALLPATH", "1").check(|run| {
        let paths = [
            (".TAU application => advance", 1, 3),
            ("advance => flux", 2, 2),
            ("flux => limiter", 2, 0),
            ("advance => limiter", 1, 0),
        ];
        let profile = run.main();
        profile.has_timers(&[FLAT_TREE, paths].concat());
        let time = |name| profile.timer(name).values[0].inclusive;
        assert_same_time(
            time("flux => limiter") + time("advance => limiter"),
            time("limiter"),
        );
        assert!(
            profile
                .timer("advance => flux")
                .groups
                .contains("TAU_CALLPATH")
        );
    });
}

#[test]
fn a_depth_below_two_still_gives_callers() {
    for depth in ["0", "1"] {
        case("tree")
            .env("TAU_CALLPATH", "1")
            .env("TAU_CALLPATH_DEPTH", depth)
            .check(|run| assert_eq!(run.main().timer("flux => limiter").calls, 2));
    }
}

#[test]
fn call_paths_keep_the_innermost_frames() {
    case("tree")
        .env("TAU_CALLPATH", "1")
        .env("TAU_CALLPATH_DEPTH", "3")
        .check(|run| {
            let paths = [
                (".TAU application => advance", 1, 3),
                (".TAU application => advance => flux", 2, 2),
                ("advance => flux => limiter", 2, 0),
                (".TAU application => advance => limiter", 1, 0),
            ];
            run.main().has_timers(&[FLAT_TREE, paths].concat());
        });
}

const FLAT_PHASES: [(&str, u64, u64); 5] = [
    (ROOT, 1, 2),
    ("limiter", 3, 0),
    ("evolve", 1, 2),
    ("flux", 1, 1),
    ("checkpoint", 1, 1),
];

#[test]
fn timers_are_charged_to_their_nearest_phase() {
    case("phases").check(|run| {
        let charged = [
            (".TAU application => limiter", 1, 0),
            (".TAU application => evolve", 1, 2),
            ("evolve => flux", 1, 1),
            ("evolve => limiter", 1, 0),
            ("evolve => checkpoint", 1, 1),
            ("checkpoint => limiter", 1, 0),
        ];
        run.main()
            .has_timers(&[&FLAT_PHASES[..], &charged].concat());
        for (name, _, _) in FLAT_PHASES {
            let is_phase = run.main().timer(name).groups.contains("TAU_PHASE");
            assert_eq!(is_phase, !matches!(name, "flux" | "limiter"), "{name}");
        }
    });
}

#[test]
fn phases_are_plain_timers_in_a_call_path_profile() {
    case("phases").env("TAU_CALLPATH", "1").check(|run| {
        let paths = [
            (".TAU application => limiter", 1, 0),
            (".TAU application => evolve", 1, 2),
            ("evolve => flux", 1, 1),
            ("flux => limiter", 1, 0),
            ("evolve => checkpoint", 1, 1),
            ("checkpoint => limiter", 1, 0),
        ];
        run.main().has_timers(&[&FLAT_PHASES[..], &paths].concat());
        assert!(
            run.main()
                .timers
                .iter()
                .all(|row| !row.groups.contains("TAU_PHASE"))
        );
    });
}

#[test]
fn phases_can_be_dynamic_or_found_by_name() {
    case("named_phases").check(|run| {
        let profile = run.main();
        let phases = profile
            .timers
            .iter()
            .filter(|row| row.groups.contains("TAU_PHASE") && !row.name.contains("=>"));
        let mut names: Vec<&str> = phases.map(|row| row.name.trim()).collect();
        names.sort();
        assert_eq!(
            names,
            [
                ROOT, "cycle[1]", "cycle[2]", "level 0", "level 1", "pass[0]", "pass[1]",
                "restrict"
            ]
        );
        assert_eq!(profile.timer("pass[1] => smooth").calls, 1);
        assert_eq!(profile.timer("restrict => smooth").calls, 2);
    });
}
