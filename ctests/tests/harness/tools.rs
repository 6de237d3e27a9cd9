//! The staged tree, and the other programs that tests need.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, thread};

use tempfile::TempDir;

/// Cargo's folder for the files of integration tests.
pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// An empty folder, removed when dropped.
pub fn scratch_folder() -> TempDir {
    tempfile::tempdir_in(SCRATCH).unwrap()
}

/// A file of a suite, by its path from `ctests/tests`.
pub fn suite_file(path: &str) -> PathBuf {
    repository().join("ctests/tests").join(path)
}

/// A finished tree to test in place of `target/stage`, as on a system that has no Rust.
fn given_tree() -> Option<PathBuf> {
    env::var_os("CTESTS_TREE").map(PathBuf::from)
}

/// Whether the tests may build the project. If not, the test is skipped as by [`machine_has`].
#[must_use]
pub fn can_build() -> bool {
    machine_has("a build of its own", given_tree().is_none())
}

/// For `make mutants`, which cannot wait for a release build of each: programs are linked to the
/// debug library unless they say otherwise.
pub fn is_debug_only() -> bool {
    env::var_os("CTESTS_DEBUG_ONLY").is_some()
}

/// `target/stage`, brought up to date on first use.
pub fn stage() -> &'static Path {
    static STAGE: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(tree) = given_tree() {
            return tree;
        }
        // Some test runners give each test a process of its own, hence the lock.
        output_of(
            Command::new("flock")
                .args(["Makefile", "make"])
                .env_remove("MAKEFLAGS")
                .current_dir(repository()),
        );
        repository().join("target/stage")
    });
    &STAGE
}

/// A folder with a debug build of `libtau.so`, brought up to date on first use.
pub fn checked_library() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let build = "build --locked --package tau --target-dir target".split(' ');
        output_of(
            Command::new(env!("CARGO"))
                .args(build)
                .current_dir(repository()),
        );
        let folder = repository().join("target/debug");
        let soname = folder.join("libtau.so.0");
        output_of(Command::new("ln").args(["-sf", "libtau.so"]).arg(soname));
        folder
    });
    &FOLDER
}

/// Standard output of a command that must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("{command:?}: {error}"),
    };
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{command:?}: {}\n{stdout}{stderr}",
        output.status
    );
    stdout
}

/// Whether `tool` is on the `PATH`. If not, the test is skipped as by [`available`].
#[must_use]
pub fn have(tool: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    available(
        tool,
        env::split_paths(&path).any(|folder| folder.join(tool).is_file()),
    )
}

/// Returns `present`. When it is false, lists the calling test as skipped for `make test` to
/// print, or fails it under `CI=true`.
#[must_use]
pub fn available(what: &str, present: bool) -> bool {
    let required = env::var("CI").is_ok_and(|value| value == "true");
    assert!(
        present || !required,
        "this test needs {what}, and CI allows no skips"
    );
    machine_has(what, present)
}

/// As [`available`], for what cannot be installed, such as hardware. CI may lack it too.
#[must_use]
pub fn machine_has(what: &str, present: bool) -> bool {
    if !present {
        let test = thread::current().name().unwrap_or("a test").to_owned();
        let list = Path::new(SCRATCH).join("skipped");
        let mut list = OpenOptions::new()
            .create(true)
            .append(true)
            .open(list)
            .unwrap();
        list.write_all(format!("SKIPPED {test}: needs {what}\n").as_bytes())
            .unwrap();
    }
    present
}

/// QEMU's user mode hides itself only in `/proc/self`.
pub fn is_emulated() -> bool {
    let program = |folder| std::fs::read_link(format!("/proc/{folder}/exe")).ok();
    program("self") != program("thread-self")
}
