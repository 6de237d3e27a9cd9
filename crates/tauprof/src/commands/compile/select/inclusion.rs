//! Has the compiler instrument the chosen functions, even those that it would inline.

use std::collections::BTreeSet;
use std::ffi::OsString;

use tau_select::Selection;

use super::survey::{self, Function};
use super::{FORTRAN_MAIN, admits, assembly_filter};
use crate::commands::compile::build::Build;
use crate::commands::compile::hooks::{self, Hooks, SYSTEM_HEADERS};

/// GCC passes all its options on in one variable, which the kernel limits to 128 KiB.
const LONGEST_LIST: usize = 40_000;

fn is_chosen(function: &Function, selection: &Selection) -> bool {
    let name = match function.symbol == FORTRAN_MAIN {
        true => function.name.clone(),
        false => tau_symbols::readable(function.symbol.as_bytes()),
    };
    let file = Some(function.file.as_str()).filter(|file| !file.is_empty());
    !is_the_systems(function) && admits(selection, &name, &function.symbol, file)
}

fn is_the_systems(function: &Function) -> bool {
    SYSTEM_HEADERS
        .iter()
        .any(|part| function.file.contains(part))
}

/// Its hooks go in after inlining, so the chosen functions are kept from being inlined.
pub fn for_clang(build: &Build, selection: &Selection) -> Option<Vec<OsString>> {
    let functions = survey::by_clang(build)?;
    let chosen = functions.iter().filter(|it| is_chosen(it, selection));
    let symbols: BTreeSet<&String> = chosen.map(|function| &function.symbol).collect();
    let options = symbols.into_iter().flat_map(|symbol| {
        [
            format!("-force-remove-attribute={symbol}:alwaysinline"),
            format!("-force-attribute={symbol}:noinline"),
        ]
    });
    // A bare -mllvm would go to the linker too.
    let flags =
        options.flat_map(|option| ["-Xclang", "-mllvm", "-Xclang", &option].map(OsString::from));
    Some(flags.collect())
}

/// Its hooks go in before inlining, and every other function is excluded. GCC excludes whatever has
/// an entry as a part of its name, so a name that is a part of a chosen one cannot be listed.
pub fn for_gcc(build: &Build, usual: Hooks, selection: &Selection) -> Option<Vec<OsString>> {
    let functions = survey::by_gcc(build)?;
    let (chosen, others): (Vec<&Function>, Vec<&Function>) =
        (functions.iter().filter(|it| !is_the_systems(it))).partition(|function| {
            let is_in_header = !build
                .line
                .sources()
                .any(|it| it.path.as_os_str() == &*function.file);
            let stays_out =
                usual == Hooks::GccWithoutHeaders && is_in_header && !selection.names_functions();
            !stays_out && is_chosen(function, selection)
        });
    let files: BTreeSet<&str> = (others.iter().map(|function| function.file.as_str()))
        .filter(|file| !file.is_empty() && !chosen.iter().any(|it| it.file.contains(file)))
        .collect();
    let (unlistable, names): (BTreeSet<&str>, BTreeSet<&str>) = (others.iter())
        .filter(|function| !files.contains(function.file.as_str()))
        .map(|function| function.name.as_str())
        .partition(|name| chosen.iter().any(|function| function.name.contains(name)));

    if usual == Hooks::GccAfterInlining && !unlistable.is_empty() && !build.plan.is_on("lto") {
        let mut flags = usual.for_compiling(build.tree, build.line);
        if survey::gcc_inlines_any(build, &flags, &chosen) == Some(false) {
            flags.extend(assembly_filter::flags(build));
            return Some(flags);
        }
    }
    if chosen.is_empty() {
        return Some(Vec::new());
    }
    let mut flags = hooks::gcc_before_inlining(build.tree, shortest(files));
    if !names.is_empty() {
        flags.push(hooks::gcc_exclusion("function", shortest(names)));
    }
    Some(flags)
}

/// As many as fit in one list.
fn shortest(entries: BTreeSet<&str>) -> impl Iterator<Item = &str> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| entry.len());
    let mut length = 0;
    entries.into_iter().take_while(move |entry| {
        length += entry.len() + 1;
        length < LONGEST_LIST
    })
}
