//! Running a test program in a folder of its own.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use super::tools::{can_build, is_debug_only, scratch_folder};
use super::{Link, Program, Run, invariants};

/// Only a hang should reach this, however busy the machine.
const TIMEOUT: Duration = Duration::from_secs(120);

/// A program, its surroundings and how it should end.
#[derive(Clone)]
pub struct Launch {
    program: Program,
    wrapper: Vec<String>,
    args: Vec<String>,
    env: Vec<(String, OsString)>,
    files: Vec<(String, Vec<u8>)>,
    status: ExitStatus,
    /// The fragments of each expected message; `None` when the test reads standard error itself.
    messages: Option<Vec<Vec<String>>>,
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

impl Launch {
    pub(super) fn new(program: Program) -> Self {
        Self {
            program,
            wrapper: Vec::new(),
            args: Vec::new(),
            env: Vec::new(),
            files: Vec::new(),
            status: ExitStatus::default(),
            messages: Some(Vec::new()),
        }
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(owned(args));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    /// A file that is in the folder when the program starts.
    pub fn file(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.files.push((path.into(), content.as_ref().into()));
        self
    }

    /// A command that starts the program, such as `valgrind -q`.
    pub fn under(mut self, wrapper: &[&str]) -> Self {
        self.wrapper = owned(wrapper);
        self
    }

    pub fn exits_with(mut self, code: i32) -> Self {
        self.status = ExitStatus::from_raw(code << 8);
        self
    }

    pub fn dies_by(mut self, signal: i32) -> Self {
        self.status = ExitStatus::from_raw(signal);
        self
    }

    /// Expects one more line of ours on standard error, holding all these fragments.
    pub fn says(mut self, fragments: &[&str]) -> Self {
        self.messages.get_or_insert_default().push(owned(fragments));
        self
    }

    /// Leaves standard error for the test to judge.
    pub fn any_stderr(mut self) -> Self {
        self.messages = None;
        self
    }

    /// Runs the program once for each way of linking it, and hands each run to `assertions`.
    pub fn check(&self, assertions: impl Fn(&Run)) {
        for &link in &self.program.links {
            if link != Link::Checked || is_debug_only() || can_build() {
                assertions(&self.run(link));
            }
        }
    }

    /// Runs the program once, and checks what must hold for every run.
    pub fn run(&self, link: Link) -> Run {
        let folder = scratch_folder();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        for (path, content) in &self.files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        let mut words: Vec<OsString> = self.wrapper.iter().map(Into::into).collect();
        words.push(self.program.build(link).into());
        words.extend(self.args.iter().map(Into::into));
        // Shown only if the test fails.
        println!("{words:?} with {:?}", self.env);

        let started = Instant::now();
        let mut command = Command::new(&words[0]);
        // SAFETY: it calls only `signal`, which may be called after a fork.
        unsafe { command.pre_exec(heed_the_terminals_signals) };
        let child = command
            .args(&words[1..])
            .current_dir(&folder)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("TMPDIR", folder.path().join("tmp"))
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap();
        let output = wait_or_kill(child);
        let elapsed = started.elapsed();
        let stderr = String::from_utf8_lossy(&output.stderr);
        println!("{stderr}");
        assert!(
            (output.status.code(), output.status.signal())
                == (self.status.code(), self.status.signal()),
            "ended with {}, not {}",
            output.status,
            self.status
        );
        if let Some(messages) = &self.messages {
            invariants::check_messages(&stderr, messages);
        }

        let run = Run::collect(folder, &output, &self.files);
        for (name, profile) in &run.profiles {
            invariants::check_times(name, profile, elapsed);
        }
        run
    }
}

/// A shell's background job, or one under `nohup`, hands them down as ignored.
fn heed_the_terminals_signals() -> io::Result<()> {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: no handler is set.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    Ok(())
}

fn wait_or_kill(child: Child) -> Output {
    let group = child.id() as libc::pid_t;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
    receiver.recv_timeout(TIMEOUT).unwrap_or_else(|_| {
        // SAFETY: `killpg` touches no memory, and the group is the one made for this child.
        unsafe { libc::killpg(group, libc::SIGKILL) };
        panic!("still running after {TIMEOUT:?}");
    })
}
