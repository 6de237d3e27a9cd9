//! The libraries under test, and building a program against each.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ours,
    /// Another build of this library.
    Base,
    Tau,
    Gptl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Static,
    Shared,
}

pub struct Library {
    pub kind: Kind,
    include: PathBuf,
    archive: PathBuf,
    shared: PathBuf,
}

pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// A file of `programs`.
pub fn source(file: &str) -> PathBuf {
    repository().join("benches/programs").join(file)
}

pub fn is_installed(compiler: &str) -> bool {
    Command::new(compiler).arg("--version").output().is_ok()
}

/// Where programs are built and run.
pub fn work_folder() -> Result<PathBuf> {
    let folder = repository().join("target/bench");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

impl Library {
    /// Ours, then each peer whose prefix is set.
    pub fn contenders() -> Result<Vec<Self>> {
        let prefix = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(std::path::absolute)
        };
        let mut libraries = vec![Self::plain(
            Kind::Ours,
            &repository().join("target/stage"),
            "tau",
        )];
        if let Some(prefix) = prefix("BASE_PREFIX") {
            libraries.push(Self::plain(Kind::Base, &prefix?, "tau"));
        }
        if let Some(prefix) = prefix("TAU_PREFIX") {
            libraries.push(Self::tau(&prefix?)?);
        }
        if let Some(prefix) = prefix("GPTL_PREFIX") {
            libraries.push(Self::plain(Kind::Gptl, &prefix?, "gptl"));
        }
        Ok(libraries)
    }

    fn plain(kind: Kind, prefix: &Path, name: &str) -> Self {
        Self {
            kind,
            include: prefix.join("include"),
            archive: prefix.join(format!("lib/lib{name}.a")),
            shared: prefix.join(format!("lib/lib{name}.so")),
        }
    }

    fn tau(prefix: &Path) -> Result<Self> {
        let architecture = if cfg!(target_arch = "aarch64") {
            "arm64_linux"
        } else {
            "x86_64"
        };
        let lib = prefix.join(architecture).join("lib");
        let archive = lib.join("libtau-pthread.a");
        if !archive.exists() {
            return Err(format!(
                "{} is missing; configure TAU with -pthread",
                archive.display()
            )
            .into());
        }
        Ok(Self {
            kind: Kind::Tau,
            include: prefix.join("include"),
            archive,
            shared: lib.join("libTAUsh-pthread.so"),
        })
    }

    /// A program in the `bin` beside the library's folder.
    pub fn program(&self, name: &str) -> PathBuf {
        self.archive.with_file_name("../bin").join(name)
    }

    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Ours => "ours",
            Kind::Base => "base",
            Kind::Tau => "TAU",
            Kind::Gptl => "GPTL",
        }
    }

    /// Builds `programs/NAME.c`.
    pub fn build(&self, name: &str, link: Link) -> Result<PathBuf> {
        self.link(self.compile_command(name), name, link)
    }

    /// Builds a file of `programs` that is not C, against the archive.
    pub fn build_by(&self, compiler: &str, file: &str) -> Result<PathBuf> {
        self.link(
            self.command_for(compiler.as_ref(), file),
            file,
            Link::Static,
        )
    }

    fn link(&self, mut command: Command, name: &str, link: Link) -> Result<PathBuf> {
        match link {
            Link::Static => command.arg(&self.archive),
            Link::Shared => command
                .arg(&self.shared)
                .args(["-Xlinker", "-rpath", "-Xlinker"])
                .args(self.shared.parent()),
        };
        command.args(match self.kind {
            Kind::Ours | Kind::Base => &["-DPROFILING_ON", "-Wall", "-Wextra", "-Werror"][..],
            Kind::Tau => &[
                "-DPROFILING_ON",
                "-DPTHREADS",
                "-DTAU_DOT_H_LESS_HEADERS",
                "-w",
                "-lstdc++",
            ],
            Kind::Gptl => &["-DUSE_GPTL", "-fopenmp"],
        });
        finish(command, &format!("{name}-{}-{link:?}", self.name()))
    }

    /// Builds `programs/NAME.c` with profiling off and no library.
    pub fn build_uninstrumented(&self, name: &str) -> Result<PathBuf> {
        finish(
            self.compile_command(name),
            &format!("{name}-uninstrumented"),
        )
    }

    fn compile_command(&self, name: &str) -> Command {
        self.command_for(
            &env::var_os("CC").unwrap_or("cc".into()),
            &format!("{name}.c"),
        )
    }

    fn command_for(&self, compiler: &OsStr, file: &str) -> Command {
        let mut command = Command::new(compiler);
        command
            .args(["-O2", "-I"])
            .arg(&self.include)
            .arg(source(file));
        command
    }
}

pub fn finish(mut command: Command, name: &str) -> Result<PathBuf> {
    let program = work_folder()?.join(name);
    command
        .args(["-lpthread", "-ldl", "-lm", "-o"])
        .arg(&program);
    if !command.status()?.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(program)
}
