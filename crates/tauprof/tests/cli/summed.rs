//! The report of a file that has only TAU's statistics over threads.

use serde_json::json;
use tempfile::TempDir;

use crate::run::*;

/// Of four threads. `solve` takes 100, 100, 100 and 300 µs, and one of them writes for 400.
const STATISTICS: [(&str, [&str; 3]); 5] = [
    ("total", ["4 5 40 1040", "4 0 600 600", "1 0 400 400"]),
    (
        "mean_all",
        ["1 1.25 10 260", "1 0 150 150", "0.25 0 100 100"],
    ),
    (
        "mean_no_null",
        ["1 1.25 10 260", "1 0 150 150", "1 0 400 400"],
    ),
    ("min_no_null", ["1 1 10 110", "1 0 100 100", "1 0 400 400"]),
    ("max_no_null", ["1 2 10 510", "1 0 300 300", "1 0 400 400"]),
];

fn summary_of(statistics: &[(&str, [&str; 3])]) -> TempDir {
    let mut text = String::from(
        r#"<profile_xml><definitions thread="*"><metric id="0"><name>TIME</name></metric>"#,
    );
    for (id, name) in [ROOT, "solve", "write"].iter().enumerate() {
        text += &format!(r#"<event id="{id}"><name>{name}</name><group>TAU_USER</group></event>"#);
    }
    text += "</definitions></profile_xml><profile_xml>";
    for (statistic, [root, solve, write]) in statistics {
        text += &format!(
            "<derivedprofile derivedentity=\"{statistic}\"><derivedinterval_data metrics=\"0\">\n\
             0 {root}\n1 {solve}\n2 {write}\n</derivedinterval_data></derivedprofile>"
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tauprofile.xml");
    std::fs::write(file, text + "</profile_xml>\n").unwrap();
    folder
}

#[test]
fn a_summary_has_the_spread_of_its_threads_and_names_none() {
    let folder = summary_of(&STATISTICS);
    let text = tauprof(&folder, "report");
    assert_has(&text, "510 µs of TIME, 4 threads This is a summary");
    assert_has(
        &text,
        "Timer 0 100 µs 400 µs 4.00 1 write 100 µs 150 µs 300 µs 2.00 4 solve",
    );
    let report = json(&folder, "report --format json");
    let names = ["min", "mean", "max", "max_thread"].map(|it| format!("exclusive_{it}"));
    assert_eq!(
        fields(&report["timers"], &names.each_ref().map(String::as_str))[0],
        json!([100.0, 150.0, 300.0, null])
    );
    assert_eq!(
        json!(["rank_count", "thread_count", "threads"].map(|key| &report[key])),
        json!([null, 4, []])
    );
    let table = tauprof(&folder, "export --format csv");
    assert_has(&table, " ,,,solve,TAU_USER,TIME,4,0,600.0,600.0,timer");
}

#[test]
fn sums_alone_do_not_pass_for_one_thread() {
    let folder = summary_of(&STATISTICS[..1]);
    let text = tauprof(&folder, "report");
    assert_has(&text, "1.04 ms of TIME, summed over all threads");
    assert!(!text.contains("Imbalance"), "{text}");
    let report = json(&folder, "report --format json");
    let names = ["exclusive", "threads", "exclusive_mean", "inclusive_max"];
    assert_eq!(
        fields(&report["timers"], &names)[0],
        json!([600.0, null, null, null])
    );
}

#[test]
fn a_summarys_sites_and_samples_belong_to_no_rank() {
    let folder = summary_of(&STATISTICS);
    let file = folder.path().join("tauprofile.xml");
    let text = std::fs::read_to_string(&file).unwrap();
    let site = "[CALLSITE] MPI_Send() [@] [main] [{/a.c} {7}]</name><group>TAU_CALLSITE|MPI";
    let sample = format!("{ROOT} => [CONTEXT] {ROOT} => [SAMPLE] f [{{/a.c}} {{3}}]");
    let text = (text.replace("solve</name><group>TAU_USER", site)).replace(
        "write</name><group>TAU_USER",
        &format!("{sample}</name><group>TAU_SAMPLE|TAU_CALLPATH"),
    );
    std::fs::write(file, text).unwrap();
    let report = json(&folder, "report --format json");
    for (view, sum, time) in [("sites", "exclusive", 600.0), ("functions", "own", 400.0)] {
        assert_eq!(
            fields(&report[view], &[sum, "rank_min", "rank_max", "max_rank"]),
            json!([[time, null, null, null]])
        );
    }
}

#[test]
fn pprof_has_its_total_and_mean_and_what_needs_threads_is_refused() {
    let folder = summary_of(&STATISTICS);
    let text = tauprof(&folder, "pprof");
    assert_has(&text, "0.6 0.6 4 0 150 solve");
    assert_has(&text, "0.15 0.15 1 0 150 solve");
    for (arguments, cause) in [
        ("report --rank 1", "no profile of any one thread"),
        ("diff . .", "no ranks to compare"),
        ("pack", "send the file itself"),
    ] {
        let (status, _, err) = outcome(&mut command(&folder, arguments));
        assert_eq!(status, 2);
        assert_has(&err, cause);
    }
}
