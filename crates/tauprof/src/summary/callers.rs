//! The few frames of a stack that tell a reader whose work it is.

use tau_format::names::io;
use tau_format::names::samples::{INCOMPLETE_STACK, OTHER_CALLERS, base_name, is_system_module};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caller {
    pub function: String,
    /// The source file, or else the module.
    pub file: String,
    /// Zero if it is not known.
    pub line: u32,
}

impl Caller {
    pub fn label(&self) -> String {
        let file = tau_symbols::spelling::path(base_name(&self.file));
        match (file.to_string_lossy(), self.line) {
            (file, 0) if self.function.contains(&*file) => self.function.clone(),
            (file, 0) => format!("{} [{file}]", self.function),
            (file, line) => format!("{} [{file}:{line}]", self.function),
        }
    }

    fn is_in_library(&self) -> bool {
        base_name(&self.file).contains(".so")
    }

    fn is_plumbing(&self) -> bool {
        is_plumbing(&self.function, &self.file)
    }
}

/// Whether it is a language's own code, which only passes a request on.
pub fn is_plumbing(function: &str, path: &str) -> bool {
    const MODULES: [&str; 4] = ["libstdc++", "libc++", "libgfortran", "libtau"];
    const FUNCTIONS: [&str; 5] = ["operator new", "std::", "__gnu_cxx::", "__GI_", "_IO_"];
    let file = base_name(path);
    // With its debug information, libc's frames have source files, in Debian by these folders.
    const OF_LIBC: [&str; 7] = [
        "./libio/",
        "./stdio-common/",
        "./stdlib/",
        "./nptl/",
        "./malloc/",
        "./elf/",
        "./posix/",
    ];
    is_system_module(file)
        || OF_LIBC.iter().any(|start| path.starts_with(start))
        || ["/sysdeps/", "/glibc-"]
            .iter()
            .any(|part| path.contains(part))
        || MODULES.iter().any(|start| file.starts_with(start))
        || FUNCTIONS.iter().any(|start| function.starts_with(start))
        || path.contains("/include/c++/")
        || [INCOMPLETE_STACK, OTHER_CALLERS, io::FRAME].contains(&function)
}

/// The first frames that are no plumbing; and if those are in libraries, the program's call into one.
/// Both lists have the innermost first.
pub fn telling(stack: &[Caller]) -> Vec<Caller> {
    const INNERMOST: usize = 3;
    let mut frames = Vec::from_iter(stack.iter().filter(|frame| !frame.is_plumbing()));
    if frames.is_empty() {
        frames.extend(stack);
    }
    let own = frames
        .iter()
        .position(|frame| !frame.is_in_library())
        .unwrap_or(0);
    let is_kept =
        |&(place, _): &(usize, _)| place < INNERMOST || (own.max(1) - 1..=own).contains(&place);
    (frames.into_iter().enumerate().filter(is_kept))
        .map(|(_, frame)| frame.clone())
        .collect()
}
