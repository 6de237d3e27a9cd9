//! Running a program and measuring the whole process.

use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Result;
use crate::library::work_folder;

pub struct Finished {
    pub stdout: String,
    pub seconds: f64,
    pub peak_megabytes: f64,
}

/// Runs in an empty folder, with only `settings` in the environment. Throttling, which TAU has on
/// by default, is off unless they ask for it.
pub fn measure(program: &Path, args: &[&str], settings: &[(&str, &str)]) -> Result<Finished> {
    let folder = tempfile::tempdir_in(work_folder()?)?;
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(&folder)
        .stdout(Stdio::piped());
    command
        .env_clear()
        .env("TAU_THROTTLE", "0")
        .envs(settings.iter().copied());

    let started = Instant::now();
    let mut child = command.spawn()?;
    let mut stdout = String::new();
    child
        .stdout
        .take()
        .ok_or("no pipe")?
        .read_to_string(&mut stdout)?;
    let (status, usage) = wait_with_usage(child.id())?;
    let seconds = started.elapsed().as_secs_f64();
    if status != 0 {
        return Err(format!("{command:?} failed").into());
    }
    Ok(Finished {
        stdout,
        seconds,
        peak_megabytes: usage.ru_maxrss as f64 / 1024.0,
    })
}

fn wait_with_usage(child: u32) -> io::Result<(i32, libc::rusage)> {
    let (mut status, mut usage) = (0, MaybeUninit::uninit());
    // SAFETY: both pointers are valid for writing.
    if unsafe { libc::wait4(child as libc::pid_t, &mut status, 0, usage.as_mut_ptr()) } < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: a successful `wait4` fills it.
    Ok((status, unsafe { usage.assume_init() }))
}

/// Lets the contenders take turns, so that a busy moment does not fall on one alone, and keeps the
/// least of each one's figures. `None` stands for a contender that cannot run the case.
pub fn best_in_turns<T, const N: usize>(
    turns: usize,
    contenders: &[Option<T>],
    run: impl Fn(&T) -> Result<[f64; N]>,
) -> Result<Vec<Option<[f64; N]>>> {
    let mut best = vec![None; contenders.len()];
    for _ in 0..turns {
        for (contender, best) in contenders.iter().zip(&mut best) {
            if let Some(contender) = contender {
                let figures = run(contender)?;
                let so_far: [f64; N] = best.unwrap_or(figures);
                *best = Some(std::array::from_fn(|index| {
                    so_far[index].min(figures[index])
                }));
            }
        }
    }
    Ok(best)
}
