//! Asks the compiler which functions the sources have, inline ones too.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::commands::compile::build::Build;
use crate::commands::compile::command_line::{Input, Kind};
use crate::commands::compile::flags::{self, joined, words};

#[derive(Default)]
pub struct Function {
    pub symbol: String,
    /// GCC's own spelling, which its lists of exclusions go by.
    pub name: String,
    pub file: String,
}

/// What the compiler writes of each source to the file that `report` asks for. `None` if a source
/// cannot be read twice or does not compile.
fn reports(build: &Build, flags: &[OsString], report: &str) -> Option<Vec<String>> {
    let folder = tempfile::tempdir().ok()?;
    let (assembly, written) = (folder.path().join("code"), folder.path().join("report"));
    let sources = build.line.inputs_of(&[Kind::Source, Kind::Preprocessed]);
    let ask = |source: &Input| {
        source.path.is_file().then_some(())?;
        _ = fs::remove_file(&written);
        let mut arguments = flags::preprocessing(build.tree);
        arguments.extend(build.line.arguments_for(source));
        arguments.extend([&build.mpi_flags, flags, &words("-w -S -fno-lto")].concat());
        arguments.extend((report != "-o").then(|| joined("-o", &assembly)));
        arguments.push(joined(report, &written));
        build
            .compiler
            .ask(arguments)?
            .status
            .success()
            .then_some(())?;
        Some(String::from_utf8_lossy(&fs::read(&written).unwrap_or_default()).into_owned())
    };
    sources.map(ask).collect()
}

pub fn by_gcc(build: &Build) -> Option<Vec<Function>> {
    let dumps = reports(build, &words("-O0 -g0"), "-fdump-tree-lower-lineno=")?;
    Some(dumps.iter().flat_map(|dump| in_gcc_dump(dump)).collect())
}

/// Each starts with `;; Function NAME (SYMBOL, funcdef_no=`, and its statements with
/// `[FILE:LINE:COLUMN]`.
fn in_gcc_dump(dump: &str) -> impl Iterator<Item = Function> {
    dump.split("\n;; Function ").skip(1).filter_map(|text| {
        let (name, symbol) = text.split_once(", funcdef_no=")?.0.rsplit_once(" (")?;
        let mut files = text.lines().filter_map(|statement| {
            let place = statement
                .trim_start()
                .strip_prefix('[')?
                .split_once("] ")?
                .0;
            let file = place.split(" discrim ").next()?.rsplitn(3, ':').nth(2)?;
            (file != "<built-in>" && !file.is_empty()).then_some(file)
        });
        Some(Function {
            symbol: symbol.trim_start_matches('*').into(),
            name: name.into(),
            file: files.next().unwrap_or_default().into(),
        })
    })
}

/// Whether GCC, given these flags, inlines any of these functions.
pub fn gcc_inlines_any(build: &Build, flags: &[OsString], functions: &[&Function]) -> Option<bool> {
    let reports = reports(build, flags, "-fopt-info-inline-optimized=")?;
    let mut callees = (reports.iter().flat_map(|report| report.lines()))
        .filter_map(|line| Some(line.split_once(" Inlin")?.1.split_once(" into ")?.0));
    // A template's arguments are spelt otherwise there.
    let last_name = |function: &Function| {
        let name = function.name.split('<').next().unwrap_or_default();
        name.rsplit("::").next().unwrap_or_default().to_owned()
    };
    let names: Vec<String> = functions.iter().map(|it| last_name(it)).collect();
    Some(callees.any(|callee| names.iter().any(|name| callee.contains(name))))
}

pub fn by_clang(build: &Build) -> Option<Vec<Function>> {
    let flags = words("-emit-llvm -g -gline-tables-only -Xclang -disable-llvm-passes");
    let modules = reports(build, &flags, "-o")?;
    Some(
        modules
            .iter()
            .flat_map(|text| in_llvm_module(text))
            .collect(),
    )
}

/// Leaves out those whose code is for inlining only, since a call of one may find no definition.
fn in_llvm_module(text: &str) -> Vec<Function> {
    let nodes: HashMap<&str, &str> = (text.lines().filter(|line| line.starts_with('!')))
        .filter_map(|line| line.split_once(" = "))
        .collect();
    fn between<'a>(text: &'a str, start: &str, ends: &[char]) -> Option<&'a str> {
        text.split_once(start)?.1.split(ends).next()
    }
    let definitions = (text.lines().filter(|line| line.starts_with("define ")))
        .filter(|line| !line.contains(" available_externally "));
    let described = |definition| {
        let function = nodes.get(between(definition, " !dbg ", &[' '])?)?;
        let file = nodes.get(between(function, " file: ", &[',', ')'])?)?;
        let folder = Path::new(between(file, "directory: \"", &['"'])?);
        let file = folder.join(between(file, "filename: \"", &['"'])?);
        Some(Function {
            symbol: between(definition, " @", &['('])?.trim_matches('"').into(),
            file: file.display().to_string(),
            ..Function::default()
        })
    };
    definitions.filter_map(described).collect()
}
