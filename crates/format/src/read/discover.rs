//! Which files a path stands for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::run::{Files, Kind, Run, TextSet};
use super::{ReadError, file};
use crate::ThreadId;

const METRIC_FOLDER: &str = "MULTI__";
const MERGED_NAME: &str = "tauprofile.xml";
const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";

/// The thread in a name such as `profile.3.0.1`.
pub fn thread_of(path: &Path) -> Option<ThreadId> {
    Some(split_name(path.file_name()?.to_str()?)?.1)
}

/// `stem.N.C.T`, perhaps with `.gz`.
fn split_name(name: &str) -> Option<(&str, ThreadId)> {
    let mut parts = name.strip_suffix(".gz").unwrap_or(name).rsplitn(4, '.');
    let id = ThreadId {
        thread: parts.next()?.parse().ok()?,
        context: parts.next()?.parse().ok()?,
        node: parts.next()?.parse().ok()?,
    };
    Some((parts.next()?, id))
}

/// The names in one folder that may be profiles.
struct Listing {
    folder: PathBuf,
    by_stem: BTreeMap<String, Vec<(ThreadId, String)>>,
    merged: Vec<String>,
    metric_folders: Vec<String>,
}

impl Listing {
    fn of(folder: &Path) -> Result<Self, ReadError> {
        let mut listing = Self {
            folder: folder.into(),
            by_stem: BTreeMap::new(),
            merged: Vec::new(),
            metric_folders: Vec::new(),
        };
        let folder = if folder.as_os_str().is_empty() {
            Path::new(".")
        } else {
            folder
        };
        let fail = |error| ReadError::new(folder, None, error);
        for entry in std::fs::read_dir(folder).map_err(fail)? {
            let name = entry
                .map_err(fail)?
                .file_name()
                .into_string()
                .unwrap_or_default();
            if name.starts_with('.') {
                // Unfinished files, and the companions that macOS adds.
            } else if let Some((stem, id)) = split_name(&name) {
                listing
                    .by_stem
                    .entry(stem.into())
                    .or_default()
                    .push((id, name));
            } else if name
                .strip_suffix(".gz")
                .unwrap_or(&name)
                .ends_with(MERGED_NAME)
            {
                listing.merged.push(name);
            } else if name.starts_with(METRIC_FOLDER) && folder.join(&name).is_dir() {
                listing.metric_folders.push(name);
            }
        }
        listing.by_stem.values_mut().for_each(|files| files.sort());
        listing.merged.sort();
        listing
            .metric_folders
            .sort_by_key(|name| (name != "MULTI__TIME", name.clone()));
        Ok(listing)
    }

    fn text_set(&self, stem: &str) -> Option<TextSet> {
        Some(TextSet {
            folder: self.folder.clone(),
            files: self.by_stem.get(stem)?.clone(),
        })
    }

    fn paths(&self, stem: &str) -> Vec<PathBuf> {
        let files = self.by_stem.get(stem).into_iter().flatten();
        files.map(|file| self.folder.join(&file.1)).collect()
    }
}

/// A folder, with the folders of its metrics.
struct Place {
    top: Listing,
    metrics: Vec<Listing>,
}

impl Place {
    fn of(folder: &Path) -> Result<Self, ReadError> {
        let top = Listing::of(folder)?;
        let metrics = (top.metric_folders.iter()).map(|name| Listing::of(&folder.join(name)));
        Ok(Self {
            metrics: metrics.collect::<Result<_, _>>()?,
            top,
        })
    }

    fn at_top(&self, stem: &str) -> Option<Run> {
        let paths = self.top.paths(stem);
        let is_xml = stem == "snapshot"
            || file::first_line(paths.first()?).is_ok_and(|line| line.starts_with('<'));
        let (kind, files) = match is_xml {
            true if paths.is_empty() => return None,
            true => (Kind::Snapshots, Files::Xml(paths)),
            false => (kind_of(stem), Files::Text(vec![self.top.text_set(stem)?])),
        };
        Some(Run::new(self.top.folder.join(stem), kind, files))
    }

    fn by_metric(&self, stem: &str) -> Option<Run> {
        let sets: Vec<_> = (self.metrics.iter())
            .filter_map(|folder| folder.text_set(stem))
            .collect();
        let path = self.top.folder.join(if stem == "profile" {
            METRIC_FOLDER
        } else {
            stem
        });
        (!sets.is_empty()).then(|| Run::new(path, kind_of(stem), Files::Text(sets)))
    }

    fn with_stem(&self, stem: &str) -> Option<Run> {
        self.at_top(stem).or_else(|| self.by_metric(stem))
    }

    /// What a run leaves as it ends. One run leaves one of these.
    fn final_profiles(&self) -> Vec<Run> {
        // Unpacking may leave the packed file behind.
        let is_copy = |name: &str| {
            name.strip_suffix(".gz")
                .is_some_and(|plain| self.top.merged.iter().any(|other| other == plain))
        };
        let merged = (self.top.merged.iter().filter(|name| !is_copy(name)))
            .map(|name| xml_file(&self.top.folder.join(name)));
        (self
            .at_top("profile")
            .into_iter()
            .chain(self.by_metric("profile"))
            .chain(merged))
        .collect()
    }

    /// Dumps under any prefix. Of dated ones, only the last.
    fn dumps(&self) -> Vec<Run> {
        let listings = std::iter::once(&self.top).chain(&self.metrics);
        let mut stems: Vec<&str> = listings
            .flat_map(|listing| listing.by_stem.keys().map(String::as_str))
            .collect();
        stems.sort();
        stems.dedup();
        let last_dated = stems
            .iter()
            .filter_map(|stem| Some((date_of(stem)?, *stem)))
            .max();
        stems.retain(|stem| {
            date_of(stem).is_none() || last_dated.is_some_and(|last| last.1 == *stem)
        });
        let is_profile = |run: &Run| {
            file::first_line(&run.first_file())
                .is_ok_and(|line| line.contains(" templated_functions"))
        };
        (stems.into_iter().filter_map(|stem| {
            self.with_stem(stem)
                .filter(|run| stem == "dump" || is_profile(run))
        }))
        .collect()
    }

    fn choose(&self, path: &Path) -> Result<Run, ReadError> {
        let mut found = self.final_profiles();
        if found.is_empty() {
            found.extend(self.with_stem("dump").or_else(|| self.at_top("snapshot")));
        }
        if found.is_empty() {
            found = self.dumps();
        }
        if found.len() > 1 {
            let paths: Vec<String> = found
                .iter()
                .map(|run| run.path().display().to_string())
                .collect();
            let cause = format!(
                "the folder holds more than one set of profiles, as two runs leave it; name one of {}",
                paths.join(", ")
            );
            return Err(ReadError::new(path, None, cause));
        }
        let mut run = found.pop().ok_or_else(|| {
            ReadError::new(path, None, "no profile here: looked for profile.N.C.T, MULTI__ folders, tauprofile.xml, snapshots and dumps")
        })?;
        let others = [self.with_stem("dump"), self.at_top("snapshot")];
        run.beside = others
            .into_iter()
            .flatten()
            .filter(|other| other.path() != run.path())
            .collect();
        Ok(run)
    }
}

fn kind_of(stem: &str) -> Kind {
    if stem == "profile" {
        Kind::Profiles
    } else {
        Kind::Dumps
    }
}

/// `dump__Fri-Dec-25-16:13:09-2026__` as year, month, day and time.
fn date_of(stem: &str) -> Option<(u32, usize, u32, &str)> {
    let date = stem.strip_prefix("dump__")?.strip_suffix("__")?;
    let parts: Vec<&str> = date.split('-').filter(|part| !part.is_empty()).collect();
    let [_, month, day, time, year] = parts[..] else {
        return None;
    };
    Some((
        year.parse().ok()?,
        MONTHS.find(month)?,
        day.parse().ok()?,
        time,
    ))
}

fn xml_file(path: &Path) -> Run {
    let kind = if thread_of(path).is_some() {
        Kind::Snapshots
    } else {
        Kind::Merged
    };
    Run::new(path.into(), kind, Files::Xml(vec![path.into()]))
}

fn single_file(path: &Path) -> Result<Run, ReadError> {
    if file::first_line(path)?.starts_with('<') {
        return Ok(xml_file(path));
    }
    let name = (path.file_name().and_then(|name| name.to_str()))
        .ok_or_else(|| ReadError::new(path, None, "the file's name is not UTF-8"))?;
    let (stem, id) = split_name(name).unwrap_or(("profile", ThreadId::default()));
    let set = TextSet {
        folder: path.parent().unwrap_or(path).into(),
        files: vec![(id, name.into())],
    };
    Ok(Run::new(path.into(), kind_of(stem), Files::Text(vec![set])))
}

impl Run {
    /// `path` is a folder, one file, or the start of file names such as `out/dump`.
    pub fn find(path: &Path) -> Result<Self, ReadError> {
        match std::fs::metadata(path) {
            Ok(facts) if facts.is_dir() => Place::of(path)?.choose(path),
            Ok(_) => single_file(path),
            Err(error) => Self::with_prefix(path).ok_or_else(|| ReadError::new(path, None, error)),
        }
    }

    /// The files `prefix.N.C.T`, in their folder or else under its `MULTI__` folders.
    pub fn with_prefix(prefix: &Path) -> Option<Self> {
        let place = Place::of(prefix.parent()?).ok()?;
        match prefix.file_name()?.to_str()?.trim_end_matches('.') {
            METRIC_FOLDER => place.by_metric("profile"),
            stem => place.with_stem(stem),
        }
    }
}
