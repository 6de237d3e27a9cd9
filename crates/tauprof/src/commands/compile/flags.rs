//! What is added to the compiler's arguments.

use std::ffi::OsString;
use std::path::Path;

use super::Compiler;
use super::command_line::CommandLine;
use crate::installation::{Installation, PRELOAD_LIBRARY, library};

/// Parts of the paths of headers whose inline functions GCC is to leave alone: the system's, and
/// those that start a timer and return with it running.
const UNMEASURED_HEADERS: &str =
    "/usr/include/,/include/c++/,/lib/gcc/,/Kokkos_Profiling,/Kokkos_Tools,/perfstubs_api/";

fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

pub fn preprocessing(tree: &Installation) -> Vec<OsString> {
    vec![
        joined("-I", &tree.include),
        "-DPROFILING_ON".into(),
        // Without it, some programs written for TAU include <iostream.h>.
        "-DTAU_DOT_H_LESS_HEADERS".into(),
    ]
}

/// They go before the user's flags, so that `-g0` or `-g3` wins.
pub(super) fn instrumenting(tree: &Installation, compiler: &Compiler) -> Vec<OsString> {
    let mut flags = vec!["-g".into(), "-finstrument-functions".into()];
    if (compiler.version()).is_some_and(|text| text.contains("Free Software Foundation")) {
        let ours = tree.include.to_string_lossy().replace(',', "\\,");
        let list = format!("{UNMEASURED_HEADERS},{ours}/TAU.h,{ours}/Profile/");
        flags.push(format!("-finstrument-functions-exclude-file-list={list}").into());
    }
    flags
}

pub fn linking(tree: &Installation, line: &CommandLine, with_mpi: bool) -> Vec<OsString> {
    let named = format!("-l{}", library(with_mpi));
    let mut flags = vec![joined("-L", &tree.lib)];
    if line.has("-static -static-pie") {
        flags.extend([&named, "-lpthread", "-ldl", "-lm"].map(OsString::from));
        return flags;
    }
    flags.extend(["-Xlinker", "-rpath", "-Xlinker"].map(OsString::from));
    flags.push(tree.lib.clone().into());
    // Kept even if no call of it is in sight: under `-flto` the hooks' calls appear only later.
    flags.extend(["-Wl,--push-state,--no-as-needed", &named].map(OsString::from));
    // Only a program's own libraries are searched before libc.
    if !line.has("-shared") {
        flags.push(format!("-l{PRELOAD_LIBRARY}").into());
    }
    flags.push("-Wl,--pop-state".into());
    if with_mpi {
        // The wrappers may satisfy every MPI call, and MPI must not be dropped as unneeded.
        flags.push("-Wl,--no-as-needed".into());
    }
    if line.has("-shared") {
        // In an unprofiled program, libc's empty hooks would be found before ours.
        flags.push("-Wl,--wrap=__cyg_profile_func_enter,--wrap=__cyg_profile_func_exit".into());
    }
    flags
}
