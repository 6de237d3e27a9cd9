//! What a tree's headers declare, as Clang sees it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Deserializer, Value};

use super::Items;
use crate::harness::{output_of, scratch_folder};

const WAYS: [(&str, [&str; 2]); 4] = [
    ("c", ["-xc", "-DPROFILING_ON"]),
    ("c-off", ["-xc", "-UPROFILING_ON"]),
    ("c++", ["-xc++", "-DPROFILING_ON"]),
    ("c++-off", ["-xc++", "-UPROFILING_ON"]),
];
/// The name of each public function, type and class has one of these in it.
const NAMES: [&str; 2] = ["Tau", "RtsLayer"];
const FORTRAN_HEADER: &str = "Profile/TauFAPI.h";

pub fn declarations(tree: &Path) -> Items {
    let include = tree.join("include");
    let mut find = Command::new("find");
    let headers = output_of(find.arg(&include).args(["-name", "*.h", "-printf", "%P\n"]));
    let mut items = Items::new();
    let mut source = String::new();
    for header in headers.lines() {
        items.insert((format!("#include <{header}>"), "include".into()));
        if header != FORTRAN_HEADER {
            source += &format!("#include <{header}>\n");
        }
    }
    let fortran = fs::read_to_string(include.join(FORTRAN_HEADER)).unwrap();
    let constants = fortran.lines().filter(|line| !line.starts_with('!'));
    items.extend(constants.map(|line| (line.trim().into(), "fortran".into())));

    let folder = scratch_folder();
    fs::write(folder.path().join("all"), source).unwrap();
    // Only the names of MPI's types count.
    let mpi = "typedef long MPI_Count; typedef int MPI_Datatype;";
    fs::write(folder.path().join("mpi.h"), mpi).unwrap();
    for (way, flags) in WAYS {
        let clang = |options: &[&str]| {
            let mut command = Command::new("clang");
            command.current_dir(&folder).args(flags).args(options);
            output_of(command.arg("-I").arg(&include).args(["-I.", "all"]))
        };
        let mut found = macros(&clang(&["-E", "-dD"]), &include);
        for name in NAMES {
            let filter = format!("-ast-dump-filter={name}");
            let dump = clang(&[
                "-fsyntax-only",
                "-Xclang",
                "-ast-dump=json",
                "-Xclang",
                &filter,
            ]);
            for node in Deserializer::from_str(&dump).into_iter() {
                describe(&node.unwrap(), "", &mut found);
            }
        }
        items.extend(found.into_iter().map(|item| (item, way.into())));
    }
    items
}

fn is_private(name: &str) -> bool {
    name.ends_with('_') || name.ends_with("_H")
}

/// With the number of their parameters, or with their value if that is a number.
fn macros(preprocessed: &str, include: &Path) -> Vec<String> {
    let (mut found, mut is_ours) = (Vec::new(), false);
    for line in preprocessed.lines() {
        if let Some(marker) = line.strip_prefix("# ") {
            is_ours = Path::new(marker.split('"').nth(1).unwrap()).starts_with(include);
        }
        let Some(definition) = line.strip_prefix("#define ").filter(|_| is_ours) else {
            continue;
        };
        let (name, rest) = definition.split_at(definition.find([' ', '(']).unwrap());
        let value = rest.trim_start_matches([' ', '(', '-']);
        let form = if let Some(parameters) = rest.strip_prefix('(') {
            let parameters = parameters.split_once(')').unwrap().0.split_terminator(',');
            let unnamed = parameters.map(|it| if it.ends_with("...") { "..." } else { "_" });
            format!("({})", unnamed.collect::<Vec<_>>().join(", "))
        } else if value.starts_with(|first: char| first.is_ascii_digit()) {
            rest.into()
        } else {
            String::new()
        };
        if !is_private(name) {
            found.push(format!("#define {name}{form}"));
        }
    }
    found
}

fn describe(node: &Value, scope: &str, found: &mut Vec<String>) {
    let name = node["name"].as_str().unwrap_or_default();
    if is_private(name) || node["isImplicit"] == true {
        return;
    }
    let children = node["inner"].as_array().map_or(&[][..], Vec::as_slice);
    match node["kind"].as_str().unwrap() {
        "EnumDecl" => {
            let mut value = -1;
            for constant in children
                .iter()
                .filter(|it| it["kind"] == "EnumConstantDecl")
            {
                value = given_value(constant).unwrap_or(value + 1);
                let constant = constant["name"].as_str().unwrap();
                found.push(format!("{scope}{name}::{constant}: {value}"));
            }
        }
        "RecordDecl" | "CXXRecordDecl" => {
            let (mut is_public, mut fields) = (node["tagUsed"] != "class", 0);
            for member in children {
                is_public = member["access"]
                    .as_str()
                    .map_or(is_public, |it| it == "public");
                // A field's place is part of the binary interface.
                let is_field = member["kind"] == "FieldDecl";
                fields += usize::from(is_field);
                let place = if is_field {
                    format!("{fields}::")
                } else {
                    String::new()
                };
                if is_public {
                    describe(member, &format!("{scope}{name}::{place}"), found);
                }
            }
        }
        _ => {
            if let Some(form) = node["type"]["qualType"].as_str() {
                // C++ spells an empty list of parameters in either way.
                found.push(format!("{scope}{name}: {}", form.replace("(void)", "()")));
            }
        }
    }
}

fn given_value(node: &Value) -> Option<i64> {
    let own = node["value"].as_str().and_then(|it| it.parse().ok());
    own.or_else(|| given_value(node["inner"].get(0)?))
}
