//! Who runs the wrapper: a build system that is testing the compiler, or a compiler cache.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::parent_id;
use std::path::{self, Path};
use std::{env, fs};

use super::command_line::CommandLine;
use super::compiler::Compiler;
use super::options::{Options, SelectFile};
use crate::installation::Installation;

/// Where CMake and Meson build their test programs.
const TEST_FOLDERS: [&str; 4] = ["CMakeScratch", "CMakeTmp", "CompilerId", "meson-private"];

/// Such a test must get the plain compiler's answer, and leave no profile or message.
pub fn is_testing_the_compiler(line: &CommandLine) -> bool {
    let is_test = |path: &Path| {
        let path = path::absolute(path).unwrap_or_default();
        let mut folders = path.iter().map(|folder| folder.to_string_lossy());
        path.file_stem().is_some_and(|stem| stem == "conftest")
            || folders.any(|name| TEST_FOLDERS.iter().any(|start| name.starts_with(start)))
    };
    let inputs = line.inputs.iter().map(|input| input.path.as_path());
    inputs.chain(line.output()).any(is_test)
}

/// For `ccache tau_cc.sh`, which knows nothing of the settings that decide what we compile. The
/// header puts a digest of them in the preprocessor's output, and has ccache look at that each time.
pub fn flags_for_cache(
    tree: &Installation,
    compilers: [&Compiler; 2],
    options: &Options,
    select_file: Option<&SelectFile>,
) -> Vec<OsString> {
    let parent = fs::read_link(format!("/proc/{}/exe", parent_id())).unwrap_or_default();
    if !parent.ends_with("ccache") && !parent.ends_with("sccache") {
        return Vec::new();
    }
    let mut digest = DefaultHasher::new();
    (&tree.lib, options.link_only, options.wants_mpi).hash(&mut digest);
    select_file.map(|file| &file.text).hash(&mut digest);
    for word in compilers.iter().flat_map(|compiler| &compiler.words) {
        let program = which::which(word)
            .ok()
            .and_then(|path| path.canonicalize().ok());
        let changed = (program.as_ref()).and_then(|path| path.metadata().ok()?.modified().ok());
        (word, program, changed).hash(&mut digest);
    }
    for variable in ["OMPI_CC", "OMPI_CXX", "MPICH_CC", "MPICH_CXX"] {
        env::var_os(variable).hash(&mut digest);
    }
    vec![
        format!(
            "-DTAU_WRAPPER_SETTINGS=\"tau-settings-{:x}\"",
            digest.finish()
        )
        .into(),
        "-include".into(),
        tree.support("compiler_cache.h").into(),
    ]
}
