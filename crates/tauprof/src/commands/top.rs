//! `tauprof top`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tau_format::runs::RunId;
use tau_format::status::FILES_PER_SECOND;

use crate::error::{Error, Result};
use crate::input::location;
use crate::live::groups::Namer;
use crate::live::screen::{FullScreen, Request};
use crate::live::text::{self, Choice};
use crate::live::{self, Job};
use crate::terminal::{Screen, Tone};
use crate::{history, output};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof top run/                  watch the job that writes to run/, from any host
  tauprof top --once                where it stands now, or stood when it was killed
  tauprof top --once --rank 3       and the timers and stacks of that rank's threads")]
pub struct Args {
    /// A folder, or a run from `tauprof runs` [default: $PROFILEDIR, then the current folder]
    path: Option<PathBuf>,
    /// Print one screen and end, as it does when the output is no terminal
    #[arg(long)]
    once: bool,
    /// Show the threads of one rank of each group, with their timers and stacks
    #[arg(long)]
    stacks: bool,
    /// Show those of this rank
    #[arg(long, conflicts_with = "stacks")]
    rank: Option<u32>,
}

struct Watched {
    folder: PathBuf,
    /// `None` for whichever is the latest.
    run: Option<RunId>,
}

impl Watched {
    fn read(&self) -> Option<Job> {
        let named = self.run.map(|run| live::standing_for(&self.folder, run));
        Job::read(
            &self.folder,
            named.or_else(|| live::latest_run(&self.folder))?,
        )
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let path = args.path.unwrap_or_else(history::default_folder);
    let (folder, run) = match location::named_run(&path, &history::default_folder())? {
        Some((folder, entry)) => {
            let run = (entry.run).ok_or_else(|| Error::at(&path, "that run has kept no record"))?;
            (folder, Some(run))
        }
        None => (path, None),
    };
    std::fs::read_dir(&folder).map_err(|error| Error::at(&folder, error))?;
    let watched = Watched { folder, run };
    let choice = Choice {
        has_stacks: args.stacks,
        rank: args.rank,
    };
    if !args.once && io::stdout().is_terminal() && io::stdin().is_terminal() {
        watch(&watched, choice)?;
        return Ok(ExitCode::SUCCESS);
    }
    let cause = "no run has written here; start one with `tauprof run`";
    let job = (watched.read()).ok_or_else(|| Error::at(&watched.folder, cause))?;
    output::to(None, |out| {
        Ok(text::write(
            &mut Screen::new(out),
            &job,
            choice,
            &mut Namer::default(),
        )?)
    })?;
    Ok(ExitCode::SUCCESS)
}

fn watch(watched: &Watched, mut choice: Choice) -> io::Result<()> {
    let (mut screen, mut namer) = (FullScreen::enter()?, Namer::default());
    let (mut job, mut read_at, mut changed_at) = (None::<Job>, None::<Instant>, None);
    loop {
        if read_at.is_none_or(|at| at.elapsed() >= pause_for(job.as_ref())) {
            let news = watched.read();
            // Only our own clock can tell how old the news is.
            if read_at.is_some() && news.as_ref().map(|it| it.clock) != job.map(|it| it.clock) {
                changed_at = Some(Instant::now());
            }
            (job, read_at) = (news, Some(Instant::now()));
        }
        let mut bytes = Vec::new();
        let mut page = Screen::new(&mut bytes);
        match &job {
            Some(job) => text::write(&mut page, job, choice, &mut namer)?,
            None => page.line(
                Tone::Plain,
                &format!("Waiting for a run in {}", watched.folder.display()),
            )?,
        }
        let age = changed_at.map_or(String::new(), |at: Instant| {
            format!("last news {} s ago   ", at.elapsed().as_secs())
        });
        let footer = format!(" {age}q: quit   s: stacks   arrows: scroll ");
        screen.draw(&String::from_utf8_lossy(&bytes), &footer)?;
        match screen.next_request(Instant::now() + SHORTEST_PAUSE)? {
            Request::Quit => return Ok(()),
            Request::ToggleStacks => (choice.has_stacks, choice.rank) = (!choice.has_stacks, None),
            Request::Redraw => {}
        }
    }
}

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);

/// Watching asks no more of the file system than the job does.
fn pause_for(job: Option<&Job>) -> Duration {
    let files = job.map_or(0, |job| job.files);
    (Duration::from_secs(1) / FILES_PER_SECOND * files as u32).max(SHORTEST_PAUSE)
}
