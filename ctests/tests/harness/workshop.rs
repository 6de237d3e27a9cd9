//! A user's project in a folder of its own, built and run from a shell.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tau_format::Profile;
use tempfile::TempDir;

use super::{Mpi, output_of, scratch_folder, stage, suite_file};

pub struct Workshop {
    folder: TempDir,
    prefix: PathBuf,
    mpirun: String,
}

impl Workshop {
    /// A copy of the suite's `project` folder, with the staged tree as `$TAU`.
    pub fn new(suite: &str) -> Self {
        Self::with_prefix(suite, stage())
    }

    pub fn with_prefix(suite: &str, prefix: &Path) -> Self {
        let folder = scratch_folder();
        let project = suite_file(suite).join("project/.");
        output_of(Command::new("cp").arg("-R").arg(project).arg(folder.path()));
        Self {
            folder,
            prefix: prefix.into(),
            mpirun: String::new(),
        }
    }

    /// Makes this MPI the one on the `PATH`, and `$MPIRUN` its launcher for two ranks.
    pub fn with_mpi(mut self, mpi: Mpi) -> Self {
        self.mpirun = mpi.launcher(2).join(" ");
        for tool in ["mpicc", "mpicxx", "mpif90"] {
            let own = mpi.tool(tool);
            self.sh(&format!(
                "mkdir -p .bin; echo 'exec {own} \"$@\"' | sed '1i#!/bin/sh' >.bin/{tool}; chmod +x .bin/*"
            ));
        }
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Runs a script that must succeed, and returns what it wrote to both streams. The `PATH` has
    /// the tree's programs and the system's, and no Rust.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let (folder, prefix) = (self.folder.path().display(), self.prefix.display());
        let said = output_of(
            Command::new("timeout")
                .args(["300", "sh", "-ec", &format!("exec 2>&1\n{script}")])
                .current_dir(&self.folder)
                .stdin(Stdio::null())
                .env_clear()
                .env("PATH", format!("{folder}/.bin:{prefix}/bin:/usr/bin:/bin"))
                .env("HOME", self.folder.path())
                .env("TAU", &self.prefix)
                .env("MPIRUN", &self.mpirun),
        );
        // Shown only if the test fails.
        println!("$ {script}\n{said}");
        said
    }

    /// Runs a script that must say nothing, and returns the profile that it leaves for node 0.
    #[track_caller]
    pub fn profile_from(&self, script: &str) -> Profile {
        assert_eq!(self.sh(&format!("rm -f profile.* child_*\n{script}")), "");
        self.profile("profile.0.0.0")
    }

    #[track_caller]
    pub fn profile(&self, name: &str) -> Profile {
        tau_format::text::read_file(&self.folder.path().join(name)).unwrap()
    }

    /// The profiles whose names start with `prefix`.
    pub fn profiles(&self, prefix: &str) -> Vec<Profile> {
        let entries = fs::read_dir(&self.folder).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        (names.filter(|name| name.starts_with(prefix)))
            .map(|name| self.profile(&name))
            .collect()
    }
}
