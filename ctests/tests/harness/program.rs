//! Compiling and linking a test program.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use super::Launch;
use super::tools::{
    SCRATCH, checked_library, is_debug_only, output_of, repository, stage, suite_file,
};

/// How a program gets the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    Static,
    Shared,
    /// The archive, in a program with no dynamic loader at all.
    FullyStatic,
    /// A debug build of `libtau.so`, which checks the order of its locks and its arithmetic.
    Checked,
    /// Not linked: profiling is off, or the library is loaded at run time.
    Without,
}

/// A source file and the way to build it. Warnings are errors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    compiler: String,
    is_wrapped: bool,
    source: PathBuf,
    flags: Vec<String>,
    library: String,
    pub(super) links: Vec<Link>,
}

impl Program {
    /// Built by `cc` with `-DPROFILING_ON`, once against `libtau.a` and once against `libtau.so`.
    pub fn new(source: &str) -> Self {
        Self {
            compiler: "cc".into(),
            is_wrapped: false,
            source: suite_file(source),
            flags: Vec::new(),
            library: "tau".into(),
            links: match is_debug_only() {
                true => vec![Link::Checked],
                false => vec![Link::Static, Link::Shared],
            },
        }
    }

    /// A program that is on the machine already.
    pub fn installed(command: &str) -> Self {
        Self {
            source: command.into(),
            ..Self::new("").compiler("").links(&[Link::Without])
        }
    }

    pub fn compiler(mut self, compiler: &str) -> Self {
        self.compiler = compiler.into();
        self
    }

    /// Built by the compiler wrappers, with this compiler.
    pub fn wrapped(source: &str, compiler: &str) -> Self {
        Self {
            is_wrapped: true,
            ..Self::new(source).compiler(compiler).links(&[Link::Without])
        }
    }

    /// Another library than `tau`, by its name without `lib`.
    pub fn library(mut self, library: &str) -> Self {
        self.library = library.into();
        self
    }

    /// These follow the default flags, so `-UPROFILING_ON` or `-O0` overrides them.
    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(|&flag| flag.into()));
        self
    }

    pub fn links(mut self, links: &[Link]) -> Self {
        self.links = links.to_vec();
        self
    }

    pub fn launch(self) -> Launch {
        Launch::new(self)
    }

    /// Runs one `CASE` of a program that includes `case.h`.
    pub fn case(self, name: &str) -> Launch {
        self.launch().args(&[name])
    }

    /// The executable, built once however many tests ask for it.
    pub fn build(&self, link: Link) -> PathBuf {
        static BUILT: LazyLock<Mutex<HashMap<PathBuf, Arc<OnceLock<()>>>>> =
            LazyLock::new(Mutex::default);
        if self.compiler.is_empty() {
            return self.source.clone();
        }
        let mut hasher = DefaultHasher::new();
        (self, link).hash(&mut hasher);
        let stem = self.source.file_stem().unwrap().display();
        let path = Path::new(SCRATCH).join(format!("{stem}-{link:?}-{:x}", hasher.finish()));
        let built = Arc::clone(BUILT.lock().unwrap().entry(path.clone()).or_default());
        built.get_or_init(|| {
            // Another test process may be running the file that this replaces.
            let fresh = path.with_extension(process::id().to_string());
            output_of(self.command(link).arg("-o").arg(&fresh));
            fs::rename(fresh, &path).unwrap();
        });
        path
    }

    fn command(&self, link: Link) -> Command {
        let lib = match link {
            Link::Checked => checked_library().into(),
            _ => stage().join("lib"),
        };
        let archive = lib.join(format!("lib{}.a", self.library));
        let wrapper = self.is_wrapped.then(|| stage().join("bin/tau_compiler.sh"));
        let mut words = wrapper.into_iter().chain([self.compiler.as_str().into()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        command
            .current_dir(SCRATCH)
            .args(["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-DPROFILING_ON"])
            .arg(format!("-I{}/include", stage().display()))
            .arg(format!("-I{}/ctests/include", repository().display()))
            .arg(&self.source)
            .args(&self.flags);
        match link {
            Link::Static => command.arg(archive),
            Link::FullyStatic => command
                .args(["-static", "-Wl,--fatal-warnings"])
                .arg(archive),
            Link::Shared | Link::Checked => command
                .arg(format!("-L{}", lib.display()))
                .arg(format!("-Wl,-rpath,{}", lib.display()))
                .arg(format!("-l{}", self.library)),
            Link::Without => &mut command,
        };
        command.args(["-lpthread", "-ldl", "-lm"]);
        command
    }
}
