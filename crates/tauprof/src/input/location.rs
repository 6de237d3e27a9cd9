//! What a command's argument stands for: a path, or one of the runs in a folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tau_format::read::Run;
use tau_format::runs::{self, ResultFile, RunId, layout};
use tau_format::trace::{self, Source};

use crate::error::{Error, Result};
use crate::history::{self, Entry};
use crate::live::{self, Job};

pub struct Location {
    /// What is read, unless there are `files`; and what it is called.
    pub path: PathBuf,
    /// Those of one run, where a folder would not give exactly these.
    files: Option<Vec<ResultFile>>,
    /// The folder whose runs these are among.
    pub folder: Option<PathBuf>,
    pub run: Option<RunId>,
    /// Whether the user has said which run.
    pub is_named: bool,
}

impl Location {
    /// A run's name without a folder is looked up in `default_folder`.
    pub fn find(argument: &Path, default_folder: &Path) -> Result<Self> {
        match named_run(argument, default_folder)? {
            Some((folder, entry)) => Ok(Self::of_run(&folder, entry, true)),
            None if argument.is_dir() => Ok(Self::of_folder(argument)),
            None => Ok(Self {
                path: argument.into(),
                files: None,
                folder: None,
                run: None,
                is_named: true,
            }),
        }
    }

    fn of_run(folder: &Path, entry: Entry, is_named: bool) -> Self {
        Self {
            path: entry.place(folder),
            files: Some(entry.files),
            folder: Some(folder.into()),
            run: entry.run,
            is_named,
        }
    }

    /// A folder stands for what ParaProf would find in it.
    fn of_folder(folder: &Path) -> Self {
        let at_top = runs::run_at_top(folder);
        let own_place = at_top.map(|run| match run {
            Some(run) => layout::kept(folder, run),
            None => folder.join(layout::KEPT).join(layout::UNSORTED),
        });
        // Its successor was killed while it moved the files.
        let is_split = own_place.is_some_and(|place| place.exists());
        let entries = if is_split {
            history::of(folder)
        } else {
            Vec::new()
        };
        match entries.into_iter().find(|entry| Some(entry.run) == at_top) {
            Some(entry) => Self::of_run(folder, entry, false),
            None => Self {
                path: folder.into(),
                files: None,
                folder: Some(folder.into()),
                run: at_top.flatten(),
                is_named: false,
            },
        }
    }

    pub fn profiles(&self) -> Result<Run> {
        let found = match &self.files {
            Some(files) => Run::among(&self.path, files),
            None => Run::find(&self.path),
        };
        found.map_err(|error| self.why_empty().unwrap_or(error.into()))
    }

    /// Empty if there is no trace.
    pub fn trace(&self) -> Result<Vec<Source>> {
        Ok(match &self.files {
            Some(files) => trace::discover_among(&self.path, files)?,
            None => trace::discover(&self.path)?,
        })
    }

    /// What the books say of a run, or of a folder's latest, that has left no files there.
    pub fn why_empty(&self) -> Option<Error> {
        let folder = self.folder.as_deref()?;
        let entries = history::of(folder);
        let entry = match self.is_named {
            true => entries.iter().find(|entry| entry.run == self.run)?,
            false if entries.iter().any(|entry| entry.is_at_top) => return None,
            false => entries.first()?,
        };
        let (which, command) = (
            if self.is_named {
                "run"
            } else {
                "the latest run,"
            },
            &entry.command,
        );
        let state = match entry.files.is_empty() {
            true => format!("has left no profile: it {}", entry.verdict()),
            false if self.is_named || entry.place(folder) == folder => return None,
            false => format!("is in {}", entry.place(folder).display()),
        };
        let job = entry.run.and_then(|run| Job::read(folder, run));
        let notices = job
            .iter()
            .filter(|job| !job.statuses.is_empty())
            .flat_map(live::text::notices);
        let standing = String::from_iter(notices.map(|line| line + "\n"));
        let cause = format!(
            "{which} {} ({command}) {state}\n{standing}`tauprof runs` lists the runs that this folder keeps.",
            entry.name(folder, false)
        );
        Some(Error::at(folder, cause))
    }
}

/// `FOLDER@NAME`, `@NAME`, `FOLDER/tau-runs/ID`, or a name that is no path. `None` for any other.
pub fn named_run(argument: &Path, default_folder: &Path) -> Result<Option<(PathBuf, Entry)>> {
    let or_current = |folder: &Path| match folder.as_os_str().is_empty() {
        true => PathBuf::from("."),
        false => folder.into(),
    };
    let among = |folder: PathBuf, name: &str| {
        let entry = history::choose(history::of(&folder), name);
        Ok(Some((
            folder.clone(),
            entry.map_err(|cause| Error::at(&folder, cause))?,
        )))
    };
    let name = argument.file_name().unwrap_or_default().to_string_lossy();
    if let Some(kept) = argument
        .parent()
        .filter(|above| above.ends_with(layout::KEPT))
        && name.parse::<RunId>().is_ok()
    {
        return among(or_current(kept.parent().unwrap_or(kept)), &name);
    } else if argument.exists() || Run::with_prefix(argument).is_some() {
        return Ok(None);
    }
    // Both a folder and a label may hold the sign.
    let bytes = argument.as_os_str().as_bytes();
    for at in (0..bytes.len()).filter(|&at| bytes[at] == b'@') {
        let folder = match &bytes[..at] {
            [] => default_folder,
            folder => Path::new(OsStr::from_bytes(folder)),
        };
        if folder.is_dir() {
            return among(folder.into(), &String::from_utf8_lossy(&bytes[at + 1..]));
        }
    }
    Ok(among(default_folder.into(), &argument.to_string_lossy()).unwrap_or(None))
}
