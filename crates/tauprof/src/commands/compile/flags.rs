//! The flags that bring in our headers and libraries.

use std::ffi::OsString;
use std::path::Path;

use super::command_line::CommandLine;
use super::plan::Plan;
use crate::installation::{Installation, library};

/// `module.o` tells the runtime of these calls, which leave functions without returning.
const WRAPPED_JUMPS: &str = "-Wl,--wrap=longjmp,--wrap=_longjmp,--wrap=siglongjmp,\
    --wrap=__longjmp_chk,--wrap=swapcontext,--wrap=setcontext,--wrap=__cxa_begin_catch";

pub fn words(text: &str) -> Vec<OsString> {
    text.split_whitespace().map(OsString::from).collect()
}

pub fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

/// Not every compiler has `-Xlinker`, but only it takes a path with a comma.
fn for_linker(option: &str, path: &Path) -> Vec<OsString> {
    match path.as_os_str().as_encoded_bytes().contains(&b',') {
        true => vec!["-Xlinker".into(), joined(option, path)],
        false => vec![joined(&format!("-Wl,{option}"), path)],
    }
}

pub fn preprocessing(tree: &Installation) -> Vec<OsString> {
    vec![
        joined("-I", &tree.include),
        "-DPROFILING_ON".into(),
        // Without it, some programs written for TAU include <iostream.h>.
        "-DTAU_DOT_H_LESS_HEADERS".into(),
    ]
}

/// What every program or library with instrumented functions holds.
pub fn module(tree: &Installation) -> Vec<OsString> {
    vec![tree.support("module.o").into(), WRAPPED_JUMPS.into()]
}

/// What of ours a link gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Runtime {
    /// Only if the program calls it, as a build system's test for TAU does.
    IfCalled,
    Plain,
    WithMpi,
}

/// The flags for either side of the user's.
pub struct Linking {
    pub before: Vec<OsString>,
    pub after: Vec<OsString>,
}

impl Linking {
    pub fn new(tree: &Installation, line: &CommandLine, plan: &Plan, runtime: Runtime) -> Self {
        // Build systems look in a verbose link for the -l and -L of the compiler's own libraries,
        // and repeat them in other links. They pass over the long spellings.
        let is_verbose = line.has("-v --verbose -### -# -Wl,-v");
        let named = |name: &str| match is_verbose {
            true => format!("-Wl,--library={name}").into(),
            false => OsString::from(format!("-l{name}")),
        };
        let mut before = Vec::new();
        let mut after = match is_verbose {
            true => for_linker("--library-path=", &tree.lib),
            false => vec![joined("-L", &tree.lib)],
        };
        if plan.is_static() {
            after.extend([library(false), "pthread", "dl", "m"].map(named));
            return Self { before, after };
        }
        after.extend(for_linker("-rpath=", &tree.lib));
        // Kept even if no call of it is in sight: under `-flto` the hooks' calls appear only later.
        let always = OsString::from("-Wl,--push-state,--no-as-needed");
        let restore = OsString::from("-Wl,--pop-state");
        // Only a program's own libraries are searched before libc. It also has to be before libgomp,
        // which the user may have named, so an empty library of its name holds its place.
        if runtime != Runtime::IfCalled && !plan.is_shared() {
            before.push(always.clone());
            before.extend(for_linker("", &tree.support("preload_link_stub.so.0")));
            before.push(restore.clone());
        }
        match runtime {
            Runtime::IfCalled => {
                after.extend(["-Wl,--push-state,--as-needed".into(), named(library(false))]);
            }
            Runtime::Plain => after.extend([always, named(library(false))]),
            // It is loaded first, and so is called in MPI's place. The linker sees none of its MPI
            // functions, and finds or misses each just as it would without us.
            Runtime::WithMpi => {
                before.push(always.clone());
                before.extend(for_linker("", &tree.support("mpi_link_stub.so.0")));
                before.push(restore.clone());
                after.push(always);
            }
        }
        after.push(restore);
        Self { before, after }
    }
}
