//! Licences, manual pages, completions and the module file, each by the program that reads it.

use std::collections::BTreeSet;
use std::fs;

use crate::harness::{ProfileExt, Workshop, available, have, stage};

fn workshop() -> Workshop {
    Workshop::new("install")
}

/// The compiler puts a source's path into each message of a panic, whatever cargo says was linked.
#[test]
fn each_crate_that_left_its_path_in_a_binary_has_its_licence() {
    let paths = workshop().sh(
        r"cat $TAU/bin/tauprof $TAU/lib/*.so.0 $TAU/lib/*.a |
          grep -aoE '(registry/src/[^/]+|/rust/deps)/[a-z0-9_-]+-[0-9]+\.[0-9]+\.[0-9]+' | sort -u",
    );
    let read = |name| fs::read_to_string(stage().join("share/doc/tau").join(name));
    let crates = read("LICENSE-crates").unwrap();
    let of_rust = read("COPYRIGHT-rust-library.html").ok();
    let mut seen = BTreeSet::new();
    for path in paths.lines() {
        let (name, version) = path.rsplit('/').next().unwrap().rsplit_once('-').unwrap();
        if !path.starts_with("/rust/deps") {
            assert!(crates.contains(&format!("\n{name} v{version}: ")), "{path}");
            seen.insert(name);
        } else if available("a Rust with its library's licences", of_rust.is_some()) {
            let notice = of_rust.as_ref().unwrap();
            // It leaves out a few, which we use too.
            let is_ours_too = crates.contains(&format!("\n{name} v"));
            assert!(
                notice.contains(&format!("{name}-{version}")) || is_ours_too,
                "{path}"
            );
        }
    }
    assert!(seen.contains("dlmalloc") && seen.contains("clap_builder"));

    let (index, texts) = crates.split_once("\n===").unwrap();
    let lines: Vec<&str> = index.lines().chain([""]).collect();
    for pair in lines.windows(2) {
        if let Some((name, _)) = pair[0].split_once(": ") {
            let has_text = texts.contains(&format!("\n{name}, "));
            assert!(has_text || pair[1].contains("Apache-2.0, below"), "{name}");
        }
    }
    for unlinked in ["proptest", "cbindgen", "clap_derive"] {
        assert!(!index.contains(unlinked), "{unlinked}");
    }
}

/// The indented words at the start of a line of the help: commands, and options.
fn listed_in(help: &str, heading: &str) -> Vec<String> {
    let section = help.split_once(heading).map_or("", |it| it.1);
    let lines = section.lines().skip(1).take_while(|it| !it.is_empty());
    let words = lines.filter_map(|line| line.split_whitespace().next());
    words.map(|it| it.trim_end_matches(',').into()).collect()
}

fn commands(shop: &Workshop) -> Vec<String> {
    let mut commands = listed_in(&shop.sh("tauprof --help"), "Commands:");
    commands.retain(|it| it != "help");
    assert!(commands.contains(&"c++".to_owned()));
    commands
}

#[test]
fn man_shows_the_help_of_each_command_and_program() {
    if !have("man") {
        return;
    }
    let shop = workshop();
    let programs = shop.sh("ls $TAU/bin");
    let commands = commands(&shop)
        .into_iter()
        .map(|it| format!("tauprof {it}"));
    for command in commands.chain(programs.lines().map(Into::into)) {
        let name = command.replace(' ', "-");
        // The PATH alone leads man to the pages.
        let page = shop.sh(&format!(
            "MANWIDTH=200 man --warnings=w {name} 2>warnings; ! grep . warnings"
        ));
        assert!(page.starts_with(&format!("{}(1)", name.to_uppercase())));
        let is_compiler = page.contains("-optCompInst");
        let ask = match (is_compiler, &*name) {
            (true, "tau_compiler.sh") => "cc -tau:help",
            (true, _) => "-tau:help",
            _ => "--help",
        };
        let help = shop.sh(&format!("{command} {ask}"));
        let is_option = |word: &&str| word.starts_with('-') && word.len() > 1;
        let words = help.split([' ', '\n', ',', '[', ']', '=', '<', '.']);
        let options: Vec<&str> = words.filter(is_option).collect();
        assert!(!options.is_empty(), "{name}");
        for option in options {
            assert!(page.contains(option), "{name} lacks {option}");
        }
        assert_eq!(help.contains("Examples:"), page.contains("EXAMPLES"));
    }
}

#[test]
fn each_shell_completes_commands_and_options() {
    // Each prints what it offers for the line in $LINE.
    let bash = r#"bash -c '. $TAU/share/bash-completion/completions/tauprof
        COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _tauprof tauprof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'"#;
    let fish = r#"XDG_DATA_DIRS=$TAU/share fish -c 'complete --do-complete $LINE'"#;
    let shop = workshop();
    for (shell, script) in [("bash", bash), ("fish", fish), ("zsh", "zsh complete.zsh")] {
        if !have(shell) {
            continue;
        }
        for (line, word) in [("sca", "scaling"), ("run --sample", "--sample-rate")] {
            let offered = shop.sh(&format!("export LINE='tauprof {line}'; {script}"));
            assert!(offered.contains(word), "{shell}: {offered}");
        }
    }
}

/// Debian's Environment Modules and Lmod exclude each other, so this takes the one that is there.
#[test]
fn the_module_sets_up_a_tree_that_was_moved() {
    let starts = [
        "/usr/share/modules/init/bash",
        "/usr/share/lmod/lmod/init/bash",
    ];
    let start = starts.into_iter().find(|it| fs::exists(it).unwrap());
    if !available("Environment Modules or Lmod", start.is_some()) || !have("pkg-config") {
        return;
    }
    let shop = workshop();
    let script = format!("bash -e use_module.sh {}", start.unwrap());
    assert_eq!(shop.profile_from(&script).timer("solve").calls, 1);
}
