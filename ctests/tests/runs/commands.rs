//! `tauprof runs`, naming a run, and what the commands must not write.

use super::Shop;
use crate::harness::{ProfileExt, machine_has, suite_file};

/// Three runs; the latest has failed.
fn shop() -> Shop {
    let shop = Shop::new();
    shop.sh(
        "tauprof run --trace --label 'first try' ./job one 2 2; ./job two 4
             STATUS=3 TAU_RUN_LABEL=a@b ./job three 6 || true",
    );
    shop
}

#[test]
fn the_list_has_each_run_newest_first() {
    let shop = shop();
    assert_eq!(
        shop.column("command"),
        ["./job three 6", "./job two 4", "./job one 2 2"]
    );
    assert_eq!(shop.column("label"), ["a@b", "null", "first try"]);
    assert_eq!(shop.column("ending"), ["status 3", "status 0", "status 0"]);
    assert_eq!(
        shop.column("bytes")[0],
        shop.sh("wc -c <profile.0.0.0").trim()
    );
    let profile = shop.profile("profile.0.0.0");
    assert_eq!(profile.attribute("TAU Run Label"), "a@b");
    assert_eq!(
        shop.column("started")[0][..19],
        profile.attribute("Local Time")[..19]
    );
    assert!(shop.listed(".")[0]["time"].as_f64() >= Some(profile.timers[0].values[0].inclusive));
    let text = shop.sh("tauprof runs");
    let lines = Vec::from_iter(text.lines());
    assert!(
        lines.len() == 4
            && lines[3].starts_with(&shop.column("id")[2])
            && lines[3].contains("first try")
    );
    assert!(shop.sh("tauprof report").contains("ended with status 3"));
}

#[test]
fn every_command_takes_a_run_by_place_id_label_or_path() {
    let shop = shop();
    let ids = shop.column("id");
    // A page's data is compressed, so pages are compared whole.
    let page = |name: &str| shop.sh(&format!("tauprof html -o - {name}"));
    let first_page = page("@3");
    assert!(first_page != page("@2") && first_page != page("@1"));
    for name in [
        "@3",
        "3",
        &ids[2],
        &ids[2][..6],
        "'first try'",
        "'.@first try'",
        &shop.column("path")[2],
    ] {
        assert!(page(name) == first_page, "html {name}");
        for command in [
            "report",
            "export",
            "export --format chrome",
            "pprof -f",
            "diff --min-share 0 @2",
        ] {
            let said = shop.sh(&format!("tauprof {command} {name}"));
            assert!(
                said.contains("one") && !said.contains("three"),
                "{command} {name}"
            );
        }
    }
    for name in ["a@b", "@a@b", &format!("tau-runs/{}", ids[0])] {
        assert!(shop.sh(&format!("tauprof report {name}")).contains("three"));
    }
    let from_afar =
        "mkdir away; cd away; tauprof runs .. | awk 'NR == 3 { print $1 }' | xargs tauprof report";
    assert!(shop.sh(from_afar).contains("two"));
    assert!(
        shop.sh("tauprof report @4 || true")
            .contains("no run here is called \"4\"")
    );
    assert!(
        shop.sh("TAU_RUN_LABEL=2 ./job four 2; tauprof report @2 || true")
            .contains("by its id")
    );
}

#[test]
fn diff_compares_the_last_two_runs() {
    let shop = shop();
    let changed = |arguments| {
        shop.sh(&format!("tauprof diff {arguments} --format csv 2>/dev/null | grep -o '^t[a-z]*,,\\|^[to][a-z]*,' | sort"))
    };
    assert_eq!(
        [changed(""), changed("."), changed("@2")],
        ["three,,\ntwo,\n"; 3]
    );
    assert_eq!(changed("@3"), "one,\nthree,,\n");
    let said =
        shop.sh("hold x ./job four 2; tauprof diff >/dev/null; slay x; tauprof diff || true");
    assert!(said.contains("did not finish"));
}

#[test]
fn the_gate_takes_a_labels_latest_runs_and_refuses_one_that_failed() {
    let shop = Shop::new();
    shop.sh("for label in old new old new old new; do TAU_RUN_LABEL=$label ./job step 2; done");
    let said = shop.sh("tauprof diff old new --runs 2");
    assert_eq!(
        ["Before:", "After:"].map(|word| said.matches(word).count()),
        [2, 2]
    );
    let said = shop.sh(
        "STATUS=3 TAU_RUN_LABEL=new ./job step 2 || true; TAU_RUN_LABEL=new ./job step 2
         tauprof diff old new --runs 2 --fail-above 10 || echo refused with $?",
    );
    assert!(
        said.contains("ended with status 3") && said.contains("refused with 2"),
        "{said}"
    );
}

#[test]
fn runs_are_removed_only_on_request_and_never_while_they_run() {
    let shop = shop();
    let said = shop.sh("tauprof runs --remove @2 --remove none || true");
    assert!(said.contains("no run here") && shop.results().len() == 3);
    let notes = shop.column("path")[1].clone() + "/notes";
    let said = shop.sh(&format!(
        "touch {notes}; tauprof runs --remove @2 --remove @2; rm {notes}; rmdir $(dirname {notes})"
    ));
    assert!(said.contains("./job two 4") && said.lines().count() == 1);
    let said = shop
        .sh("hold x ./job four 2; tauprof runs --remove @1 || true; tauprof runs --keep 1; go x");
    assert!(said.contains("still running"));
    assert_eq!(shop.results(), ["0.0.0 four=2", "0.0.0 three=6"]);
    let left = shop.sh("tauprof runs --keep 0 >/dev/null; rm x*; ls . .tau-runs; ./job five 2");
    assert_eq!(
        left,
        ".:\nends.c\nintel.c\njob\njob.c\n\n.tau-runs:\nholder\n"
    );
    assert_eq!(shop.at_top(), "0.0.0 five=2");
}

#[test]
fn a_copy_of_a_run_has_taus_names() {
    let said = shop().sh("tauprof runs --copy @3 --to old >/dev/null; ls old; tauprof runs --copy @2 --to old || true");
    let names =
        "events.0.edf\nprofile.0.0.0\nprofile.0.0.1\ntautrace.0.0.0.trc\ntautrace.0.0.1.trc\n";
    assert_eq!(
        said,
        format!("{names}tauprof: old: the folder is not empty\n")
    );
}

#[test]
fn a_folder_of_the_first_layout_opens_whole() {
    let shop = Shop::new();
    shop.sh(&format!(
        "cp -R '{}'/. .; ./job now 2",
        suite_file("runs/v1").display()
    ));
    let results = ["0.0.0 earlier=4", "0.0.0 later=2", "0.0.0 now=2"];
    assert_eq!(shop.results(), results);
    assert_eq!(super::traces_in(shop.path()), results[..1]);
    let listed = shop.listed(".");
    let earlier = listed.iter().find(|run| run["label"] == "kept").unwrap();
    assert_eq!(earlier["ending"], "status 3");
}

#[test]
fn secrets_in_the_arguments_are_in_nothing_that_is_written() {
    let shop = Shop::new();
    let found = shop.sh(
        "export PROFILEDIR=out DUMPS=1
         tauprof run --trace -o out ./job a 2 1 --api-token=hush1 postgres://user:hush2@db/x --password hush3
         grep -r hush out || true
         sed -i 's/token=\\*\\*\\*/token=hush4/' out/profile.0.0.0
         for command in 'html -o -' 'report --format json' 'report --view metadata' runs; do tauprof $command; done | grep hush || true",
    );
    assert_eq!(found, "");
    assert!(
        shop.listed("out")[0]["command"]
            .as_str()
            .unwrap()
            .ends_with("user:***@db/x --password ***")
    );
}

#[test]
fn a_flag_beats_the_file_and_every_variable() {
    let shop = Shop::new();
    let said = shop.sh("printf 'PROFILEDIR=old\\nTAU_TRACE=0\\nTAU_PROFILE=0\\n' >tau.conf
                        tauprof run -o new --trace -- env TRACEDIR=other ./job a 2; ls new; ls -d o* 2>/dev/null || true");
    let (message, files) = said.split_once('\n').unwrap();
    assert!(message.ends_with("tauprof run overrides TRACEDIR=other in the environment"));
    assert_eq!(files, "events.0.edf\nprofile.0.0.0\ntautrace.0.0.0.trc\n");
    let said = shop.sh("TAU_TRACE=1 TAU_PROFILE=off PROFILEDIR=old/ ./job a 2");
    assert!(
        said.contains("tau.conf overrides TAU_TRACE=1 in the environment")
            && said.lines().count() == 1
    );
}

#[test]
fn a_misspelt_setting_gets_the_right_name_and_taus_others_pass() {
    let shop = Shop::new();
    let said = shop.sh("printf 'TAU_CALPATH=1\\nTAU_PROFILEDIR=x\\nTAU_EBS_PERIOD=5\\nCOUNTER1=TIME\\nTRACEDIR=$HOME/out' >tau.conf
                        TAU_TRACEE=1 TAU_MAKEFILE=m TAU_CC=cc TAU_METRICS=TIME ./job a 2");
    for expected in [
        "mean TAU_CALLPATH?",
        "mean PROFILEDIR?",
        "mean TAU_TRACE?",
        "tau.conf:5: skipped",
    ] {
        assert!(said.contains(expected), "{expected}");
    }
    assert_eq!(said.lines().count(), 4);
}

#[test]
fn no_command_writes_over_a_result_or_leaves_half_a_file() {
    let shop = shop();
    shop.sh("cp profile.0.0.0 copy; ln -s profile.0.0.0 link");
    let trace = shop.column("path")[2].clone() + "/tautrace.0.0.0.trc";
    for (command, file) in [
        ("html", "profile.0.0.0"),
        ("html", "link"),
        ("export copy", "copy"),
        ("export --format chrome @3", &trace),
    ] {
        let said = shop.sh(&format!(
            "cp {file} saved; tauprof {command} -o {file} || true; cmp {file} saved"
        ));
        assert!(said.contains("is not written over"), "{command}");
    }
    let said = shop.sh(
        "for to in profile.9.0.0 .tau-runs/x none/x; do tauprof html -o $to || true; done
                        ln -s later dangling; tauprof html -o dangling; test -s later",
    );
    assert!(said.matches("is not written over").count() == 2 && said.contains("No such file"));
    let kept = "echo old >page; chmod 640 page; tauprof html -o page; tauprof export -o /dev/stdout; stat -c %a page";
    assert!(shop.sh(kept).ends_with("\n640\n"));
    let small =
        "unshare -Urm sh -ec 'mkdir small; mount -t tmpfs -o size=8k none small; eval \"$0\"'";
    let script =
        "echo old >small/page; tauprof html -o small/page || true; ls -A small; cat small/page";
    let said = shop.sh(&format!("{small} '{script}' || true"));
    if machine_has("mounts of its own", said.contains("tauprof:")) {
        assert!(said.contains("No space") && said.ends_with("\npage\nold\n"));
    }
}
