//! Many jobs of all kinds at once, in one folder. `SEED=N` plays another crowd.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use tau_format::ThreadId;
use tau_format::runs::{self, Listed};

use super::{Calls, Shop, calls_in, profiles_of, trace_of};
use crate::harness::{Link, Mpi, stage};

const JOBS: usize = 50;
/// Over which they start.
const SPAN_MILLIS: u64 = 8000;

struct Job {
    name: String,
    /// Zero for a serial one.
    ranks: u32,
    threads: u32,
    calls: u64,
    is_traced: bool,
    is_launched: bool,
    format: &'static str,
    nap_millis: u64,
    starts_after: Duration,
    killed: Option<(i32, Duration)>,
}

impl Job {
    fn draw(number: usize, random: &mut fastrand::Rng) -> Self {
        let ranks = if random.bool() { 0 } else { random.u32(1..=4) };
        let lifetime = if ranks == 0 { 40 } else { 1500 };
        let signal = [libc::SIGKILL, libc::SIGKILL, libc::SIGTERM][random.usize(..3)];
        let kill = (signal, Duration::from_micros(random.u64(..lifetime * 1000)));
        Self {
            name: format!("job{number}"),
            ranks,
            threads: random.u32(1..=3),
            calls: random.u64(2..30_000),
            is_traced: random.bool(),
            is_launched: random.bool(),
            format: ["profile", "profile", "merged"][random.usize(..3)],
            nap_millis: random.u64(..60),
            starts_after: Duration::from_millis(random.u64(..SPAN_MILLIS)),
            killed: (random.u8(..4) == 0).then_some(kill),
        }
    }

    /// Tells whether it ended well, and what it said.
    fn run(&self, shop: &Shop, mpi: Mpi) -> (bool, String) {
        let mut words = if self.ranks > 0 {
            mpi.launcher(self.ranks)
        } else {
            Vec::new()
        };
        let tool = stage().join("bin/tau_exec").display().to_string();
        words.extend(self.is_launched.then_some(tool));
        words.push(if self.ranks > 0 { "./ranks" } else { "./job" }.into());
        words.extend([
            self.name.clone(),
            self.calls.to_string(),
            self.threads.to_string(),
        ]);
        // Open MPI's launchers get in each other's way in one temporary folder.
        let temporary = tempfile::tempdir().unwrap();
        thread::sleep(self.starts_after);
        let child = (Command::new("timeout")
            .args(["--foreground", "120"])
            .args(words))
        .current_dir(shop.path())
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("TMPDIR", temporary.path())
        .env("NAP", (self.nap_millis * 1000).to_string())
        .env("TAU_TRACE", u8::from(self.is_traced).to_string())
        .env("TAU_PROFILE", "1")
        .env("TAU_PROFILE_FORMAT", self.format)
        .env("TAU_RUN_LABEL", &self.name)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .unwrap();
        if let Some((signal, after)) = self.killed {
            thread::sleep(after);
            // A launcher's ranks have groups of their own.
            let ranks = format!("^./ranks {} ", self.name);
            _ = (self.ranks > 0).then(|| {
                Command::new("pkill")
                    .arg(format!("-{signal}"))
                    .args(["-f", &ranks])
                    .status()
            });
            // SAFETY: `killpg` touches no memory, and the group is the one made for this child.
            _ = (self.ranks == 0).then(|| unsafe { libc::killpg(child.id() as i32, signal) });
        }
        let output = child.wait_with_output().unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&output.stderr).into(),
        )
    }

    fn whole(&self) -> Calls {
        let id = |node, thread| ThreadId {
            node,
            context: 0,
            thread,
        };
        (0..self.ranks.max(1) as i32)
            .flat_map(|node| (0..self.threads).map(move |thread| id(node, thread)))
            .map(|id| (id, [(self.name.clone(), self.calls)].into()))
            .collect()
    }

    fn check(&self, runs: &[Listed], has_finished: bool) {
        let name = &self.name;
        assert!(runs.len() <= 1, "{name} has {} runs", runs.len());
        let profiles = runs.first().and_then(profiles_of).unwrap_or_default();
        let trace = runs.first().map(trace_of).unwrap_or_default();
        let whole = self.whole();
        if has_finished {
            assert_eq!(profiles, whole);
            assert_eq!(
                trace,
                if self.is_traced {
                    whole.clone()
                } else {
                    Calls::new()
                }
            );
        }
        for (id, timers) in profiles.iter().chain(&trace) {
            let is_own = |(timer, &calls)| timer == name && calls <= self.calls;
            assert!(
                whole.contains_key(id) && timers.iter().all(is_own),
                "{name}: {id} has {timers:?}"
            );
        }
    }
}

#[test]
fn fifty_jobs_in_one_folder_leave_one_whole_result_each_or_no_wrong_one() {
    let seed = env::var("SEED").map_or(12, |seed| seed.parse().unwrap());
    for mpi in Mpi::each() {
        let shop = Shop::new();
        let program = mpi
            .program("runs/project/job.c")
            .flags(&["-DWITH_MPI", "-Wl,--no-as-needed"]);
        shop.install("ranks", &program, Link::Shared);
        let mut random = fastrand::Rng::with_seed(seed + mpi as u64);
        let jobs = Vec::from_iter((0..JOBS).map(|number| Job::draw(number, &mut random)));
        let endings: Vec<(bool, String)> = thread::scope(|scope| {
            let started =
                Vec::from_iter(jobs.iter().map(|job| scope.spawn(|| job.run(&shop, mpi))));
            started.into_iter().map(|job| job.join().unwrap()).collect()
        });
        println!("{}", shop.sh("tauprof runs"));

        let mut by_label: BTreeMap<String, Vec<Listed>> = BTreeMap::new();
        for run in runs::list(shop.path())
            .into_iter()
            .filter(|run| !run.files.is_empty())
        {
            let label = run.book.as_ref().and_then(|book| book.record.label.clone());
            by_label
                .entry(label.expect("every file is of a run on record"))
                .or_default()
                .push(run);
        }
        for (job, (has_finished, said)) in jobs.iter().zip(&endings) {
            assert!(
                *has_finished || job.killed.is_some(),
                "{}: {said}",
                job.name
            );
            // MPICH's launcher can report success for ranks that were terminated.
            let has_finished = *has_finished && (job.killed.is_none() || job.ranks == 0);
            job.check(
                by_label.get(&job.name).map_or(&[], Vec::as_slice),
                has_finished,
            );
            let is_of_place = |line: &&str| line.contains("this run writes to");
            let ours = Vec::from_iter(said.lines().filter(|line| line.starts_with("TAU:")));
            assert!(
                !has_finished || ours.len() <= 1 && ours.iter().all(is_of_place),
                "{said}"
            );
        }
        assert!(
            by_label
                .values()
                .flatten()
                .filter(|run| run.is_at_top)
                .count()
                <= 1
        );
        assert!(endings.iter().any(|ending| ending.1.contains("in use by")));

        assert_eq!(shop.sh("./job last 2"), "");
        let at_top = calls_in(&tau_format::read::Run::find(shop.path()).unwrap());
        assert_eq!(super::contents(&at_top), "0.0.0 last=2");
        let is_result = |name: &str| name.contains("profile") || name.contains("tautrace");
        let names = fs::read_dir(shop.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        assert_eq!(
            names
                .filter(|name| is_result(name.to_str().unwrap()))
                .count(),
            1
        );
    }
}
