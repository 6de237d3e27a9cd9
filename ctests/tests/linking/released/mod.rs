//! What the last release exported and declared is still there, and has the same form.
//!
//! `make released-interface` adds to the lists what is new. To give something up, delete it from them.

mod declarations;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::harness::{have, machine_has, output_of, scratch_folder, stage, suite_file};
use declarations::declarations;

/// Each item, with a library or a way of compiling in which it is found.
type Items = BTreeSet<(String, String)>;

fn symbols(tree: &Path) -> Items {
    let mut items = Items::new();
    for folder in ["lib", "lib/tau"] {
        for entry in fs::read_dir(tree.join(folder)).unwrap().map(Result::unwrap) {
            let file = entry.file_name().into_string().unwrap();
            let table = match file.split_once('.') {
                Some((_, "so.0")) => "--dynamic",
                Some((_, "a" | "o")) => "--extern-only",
                _ => continue,
            };
            let mut nm = Command::new("nm");
            let options = [table, "--defined-only", "--with-symbol-versions"];
            for line in output_of(nm.args(options).arg(entry.path())).lines() {
                let item = match line.split(' ').collect::<Vec<_>>()[..] {
                    [_, "T" | "W" | "i", name] => format!("{name}()"),
                    // A version's own name.
                    [_, "A", _] => continue,
                    [_, _, name] => name.to_owned(),
                    _ => continue,
                };
                items.insert((item, file.clone()));
            }
        }
    }
    items
}

/// A line has an item, a tab, and its places.
fn lost_from(list: &str, items: &Items) -> Vec<String> {
    let list = fs::read_to_string(suite_file("linking/released").join(list)).unwrap();
    let mut lost = Vec::new();
    for (item, places) in list.lines().map(|line| line.split_once('\t').unwrap()) {
        let is_lost = |place: &&str| !items.contains(&(item.into(), (*place).into()));
        let places: Vec<&str> = places.split(' ').filter(is_lost).collect();
        if !places.is_empty() {
            lost.push(format!("{item} in {}", places.join(" ")));
        }
    }
    lost
}

fn assert_kept(list: &str, items: &Items) {
    let lost = lost_from(list, items);
    assert!(lost.is_empty(), "lost or changed: {lost:#?}");
    if env::var_os("CTESTS_REFRESH_INTERFACE").is_some() {
        let mut places: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (item, place) in items {
            places.entry(item).or_default().push(place);
        }
        let lines = places
            .iter()
            .map(|it| format!("{}\t{}\n", it.0, it.1.join(" ")));
        let path = suite_file("linking/released").join(list);
        fs::write(path, lines.collect::<String>()).unwrap();
    }
}

/// Versions and hooks differ by machine, and only this one has had a release.
fn has_list_of_symbols() -> bool {
    machine_has("x86-64", cfg!(target_arch = "x86_64"))
}

#[test]
fn the_libraries_export_what_they_did() {
    if has_list_of_symbols() {
        assert_kept("symbols.tsv", &symbols(stage()));
    }
}

#[test]
fn the_headers_declare_what_they_did() {
    if have("clang") {
        assert_kept("declarations.tsv", &declarations(stage()));
    }
}

#[test]
fn a_loss_or_a_change_is_noticed() {
    const DAMAGE: &str = r#"
        mkdir lib && cp -R "$TAU/include" . && cp -a "$TAU"/lib/tau "$TAU"/lib/*.so.0 "$TAU"/lib/*.a lib
        objcopy --localize-symbol=Tau_dump lib/libtau.a
        cd include/Profile
        sed -i 's/^\(void Tau_start(\)const char/\1char/; s/^#define TAU_STOP(name) ((void)0)/#define TAU_STOP(name, more)/' TauCAPI.h
        sed -i 's/typedef unsigned long/typedef unsigned/; s/{ TAU_EXCLUDE_PARENT_DATA,/{ TAU_EXCLUDE_PARENT_DATA, TAU_NEW,/' ProfileGroups.h
        sed -i 's/TAU_IO = 16/TAU_IO = 17/' TauFAPI.h
        sed -i 's/OPAL_ERROR (-1)/OPAL_ERROR (-3)/' TauOpal.h
        sed -i '/myThread/d' ../TAU.h
        rm TauSampling.h"#;
    if !have("clang") || !has_list_of_symbols() {
        return;
    }
    let tree = scratch_folder();
    let mut shell = Command::new("sh");
    output_of((shell.args(["-ec", DAMAGE]).current_dir(&tree)).env("TAU", stage()));
    assert_eq!(
        lost_from("symbols.tsv", &symbols(tree.path())),
        ["Tau_dump() in libtau.a"]
    );
    assert_eq!(
        lost_from("declarations.tsv", &declarations(tree.path())),
        [
            "#define OPAL_ERROR (-1) in c c++ c++-off c-off",
            "#define TAU_STOP(_) in c++-off c-off",
            "#include <Profile/TauSampling.h> in include",
            "RtsLayer::myThread: int () in c++",
            "TauFork_t::TAU_INCLUDE_PARENT_DATA: 1 in c c++ c++-off c-off",
            "TauGroup_t: unsigned long in c c++ c++-off c-off",
            "Tau_start: void (const char *) in c c++",
            "integer, parameter :: TAU_IO = 16 in fortran",
        ]
    );
}
