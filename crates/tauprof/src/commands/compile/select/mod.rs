//! A select file at build time: hooks go only where it wants them, as far as the compiler allows.
//! The runtime applies it again, so a hook too many costs time and changes no row.

pub mod assembly_filter;
mod inclusion;
pub mod note;
mod survey;

use std::ffi::OsString;
use std::path::{self, Path};

use tau_select::Selection;

use super::build::Build;
use super::hooks::Hooks;

/// gfortran's symbol for a main program, whatever its name.
const FORTRAN_MAIN: &str = "MAIN__";

/// The flags that instrument the sources, in place of the usual ones.
pub fn flags(build: &Build, hooks: Hooks, selection: &Selection) -> Vec<OsString> {
    let mut usual = hooks.for_compiling(build.tree, build.line);
    let is_gcc = matches!(
        hooks,
        Hooks::GccAfterInlining | Hooks::GccUnoptimised | Hooks::GccWithoutHeaders
    );
    let stays_late = !selection.names_functions() || build.plan.offloads();
    if hooks == Hooks::GccAfterInlining && stays_late {
        usual.extend(assembly_filter::flags(build));
    } else if is_gcc {
        return inclusion::for_gcc(build, hooks, selection).unwrap_or(usual);
    } else if hooks == Hooks::ClangAfterInlining && selection.names_functions() {
        usual.extend(inclusion::for_clang(build, selection).unwrap_or_default());
    }
    usual
}

pub fn admits_file(selection: &Selection, file: &Path) -> bool {
    selection.admits_file(&path::absolute(file).unwrap_or_default().to_string_lossy())
}

fn admits(selection: &Selection, name: &str, symbol: &str, file: Option<&str>) -> bool {
    let file = file.and_then(|file| path::absolute(file).ok());
    selection.admits_function(name, symbol, file.as_deref().and_then(Path::to_str))
}
