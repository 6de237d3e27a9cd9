//! Usage: `cargo run --package tau-licences -- TRIPLE PACKAGE...`
//!
//! Prints the licences of all crates that are linked into those packages, from the crates' own files.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How the names of licence files start, in capitals.
const FILE_NAMES: [&str; 5] = ["LICEN", "UNLICEN", "COPYING", "COPYRIGHT", "NOTICE"];
/// Its text names no holder, so one copy serves a crate that offers it and comes with none.
const APACHE: (&str, &str) = ("Apache-2.0", "Version 2.0, January 2004");

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (triple, roots) = arguments.split_first().ok_or("no triple is given")?;
    let linked = linked_crates(triple, roots)?;
    let metadata = [
        "metadata",
        "--format-version=1",
        "--filter-platform",
        triple,
    ];
    let metadata: Value = serde_json::from_str(&cargo(&metadata)?)?;

    println!("The libraries and tauprof hold code from these crates, under these licences.\n");
    let mut users_of: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut needs_apache = false;
    for package in metadata["packages"].as_array().ok_or("no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !linked.contains(&name) {
            continue;
        }
        let (licence, manifest) = (field("license"), Path::new(field("manifest_path")));
        println!("{name}: {licence}");
        let texts = licence_texts(&manifest.with_file_name(""))?;
        if texts.is_empty() {
            if licence.contains("AND") || !licence.contains(APACHE.0) {
                return Err(format!("{name} comes without the text of its licence").into());
            }
            println!(
                "  (comes with no licence file; used under {}, below)",
                APACHE.0
            );
            needs_apache = true;
        }
        for (file, text) in texts {
            let users = users_of.entry(text).or_default();
            users.push(format!("{name}, {file}"));
        }
    }
    if needs_apache && !users_of.keys().any(|text| text.contains(APACHE.1)) {
        return Err(format!("no crate has the text of {}", APACHE.0).into());
    }
    let rule = "=".repeat(80);
    for (text, users) in users_of {
        println!("\n{rule}\n{}\n{rule}\n\n{text}", users.join("\n"));
    }
    Ok(())
}

fn cargo(arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(env::var_os("CARGO").ok_or("run this by `cargo run`")?);
    command.args(arguments).arg("--locked");
    let output = command.stderr(Stdio::inherit()).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(format!("{command:?}: {}", output.status).into()),
    }
}

/// Each as `NAME vVERSION`. `cargo metadata` would add what only the tests' features turn on.
fn linked_crates(triple: &str, roots: &[String]) -> Result<BTreeSet<String>> {
    let mut arguments = vec!["tree", "--edges=normal,no-proc-macro", "--prefix=none"];
    arguments.extend(["--target", triple]);
    arguments.extend(roots.iter().flat_map(|root| ["--package", root]));
    let name_in = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    Ok(cargo(&arguments)?.lines().map(name_in).collect())
}

/// By the names of their files.
fn licence_texts(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let capitals = name.to_uppercase();
        if !FILE_NAMES.iter().any(|start| capitals.starts_with(start)) {
            continue;
        }
        let text = fs::read_to_string(entry.path())
            .map_err(|error| format!("{}: {error}", entry.path().display()))?;
        texts.insert(name, text.replace('\r', "").trim_end().to_owned());
    }
    Ok(texts)
}
