//! Which files a path stands for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::run::{Files, Kind, Run, TextSet, Visit};
use super::{Options, ReadError, file, lost_metrics};
use crate::runs::ResultFile;
use crate::runs::layout::{
    BEFORE_EXEC, CHILD, LAUNCHER, MERGED, METRIC_FOLDER, split_name, usual_name,
};
use crate::{ThreadId, packed};

const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";

/// The thread in a name such as `profile.3.0.1`.
pub fn thread_of(path: &Path) -> Option<ThreadId> {
    Some(split_name(path.file_name()?.to_str()?)?.1)
}

/// The files of one folder that may be profiles.
struct Listing {
    folder: PathBuf,
    by_stem: BTreeMap<String, Vec<(ThreadId, PathBuf)>>,
    merged: BTreeMap<String, PathBuf>,
    packed: Vec<PathBuf>,
}

impl Listing {
    fn new(folder: &Path, files: BTreeMap<String, PathBuf>) -> Self {
        let mut listing = Self {
            folder: folder.into(),
            by_stem: BTreeMap::new(),
            merged: BTreeMap::new(),
            packed: Vec::new(),
        };
        for (name, path) in files {
            if name.starts_with('.') {
                // Unfinished files, and the companions that macOS adds.
            } else if let Some((stem, id)) = split_name(usual_name(&name)) {
                let files = listing.by_stem.entry(stem.into()).or_default();
                files.push((id, path));
            } else if name.strip_suffix(".gz").unwrap_or(&name).ends_with(MERGED) {
                listing.merged.insert(name, path);
            } else if name.ends_with(".ppk") {
                listing.packed.push(path);
            }
        }
        listing.by_stem.values_mut().for_each(|files| files.sort());
        listing
    }

    fn text_set(&self, stem: &str) -> Option<TextSet> {
        Some(TextSet {
            folder: self.folder.clone(),
            files: self.by_stem.get(stem)?.clone(),
        })
    }

    fn paths(&self, stem: &str) -> Vec<PathBuf> {
        let files = self.by_stem.get(stem).into_iter().flatten();
        files.map(|file| file.1.clone()).collect()
    }
}

fn entries_of(folder: &Path) -> Result<BTreeMap<String, PathBuf>, ReadError> {
    let is_current = folder.as_os_str().is_empty();
    let named = if is_current { Path::new(".") } else { folder };
    let entries = || -> std::io::Result<_> {
        let names = std::fs::read_dir(named)?.map(|entry| Ok(entry?.file_name()));
        let entry = |name: OsString| (name.to_str().unwrap_or_default().into(), folder.join(name));
        names
            .map(|name: std::io::Result<_>| name.map(entry))
            .collect()
    };
    entries().map_err(|error| ReadError::new(named, None, error))
}

/// A folder, with the folders of its metrics.
struct Place {
    top: Listing,
    metrics: Vec<Listing>,
}

impl Place {
    /// The top's files are under the empty name.
    fn new(folder: &Path, mut by_folder: BTreeMap<String, BTreeMap<String, PathBuf>>) -> Self {
        let top = Listing::new(folder, by_folder.remove("").unwrap_or_default());
        let mut metrics = Vec::from_iter(by_folder);
        metrics.retain(|metric| metric.0.starts_with(METRIC_FOLDER));
        metrics.sort_by_key(|metric| metric.0 != "MULTI__TIME");
        let listing = |(name, files)| Listing::new(&folder.join::<String>(name), files);
        let metrics = metrics.into_iter().map(listing).collect();
        Self { top, metrics }
    }

    fn of(folder: &Path) -> Result<Self, ReadError> {
        let (top, mut by_folder) = (entries_of(folder)?, BTreeMap::new());
        for (name, path) in &top {
            if name.starts_with(METRIC_FOLDER) && path.is_dir() {
                by_folder.insert(name.clone(), entries_of(path)?);
            }
        }
        by_folder.insert(String::new(), top);
        Ok(Self::new(folder, by_folder))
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

    /// Also tells whether the files at the top are among these.
    fn by_metric(&self, stem: &str) -> Option<(Run, bool)> {
        let mut sets: Vec<_> = (self.metrics.iter())
            .filter_map(|folder| folder.text_set(stem))
            .collect();
        sets.first()?;
        let has_top =
            (self.top.text_set(stem)).is_some_and(|top| lost_metrics::take_in(&mut sets, &top));
        let notices = lost_metrics::leave_out(&mut sets);
        let path = self.top.folder.join(if stem == "profile" {
            METRIC_FOLDER
        } else {
            stem
        });
        let mut run = Run::new(path, kind_of(stem), Files::Text(sets));
        run.notices = notices;
        Some((run, has_top))
    }

    fn all_with_stem(&self, stem: &str) -> impl Iterator<Item = Run> {
        let (by_metric, has_top) = self.by_metric(stem).unzip();
        let at_top = (has_top != Some(true)).then(|| self.at_top(stem));
        at_top.flatten().into_iter().chain(by_metric)
    }

    fn with_stem(&self, stem: &str) -> Option<Run> {
        self.all_with_stem(stem).next()
    }

    /// What a run leaves as it ends. One run leaves one of these.
    fn final_profiles(&self) -> Vec<Run> {
        // Unpacking may leave the packed file behind.
        let is_copy = |name: &str| {
            name.strip_suffix(".gz")
                .is_some_and(|plain| self.top.merged.contains_key(plain))
        };
        let is_helpers = |name: &str| {
            [CHILD, LAUNCHER, BEFORE_EXEC]
                .iter()
                .any(|start| name.starts_with(start))
        };
        let has_main = !self.top.merged.keys().all(|name| is_helpers(name));
        let merged = (self.top.merged.iter())
            .filter(|file| !(is_copy(file.0) || has_main && is_helpers(file.0)))
            .map(|file| xml_file(file.1));
        self.all_with_stem("profile").chain(merged).collect()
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
            found.extend(match (self.with_stem("dump"), self.at_top("snapshot")) {
                (Some(_), Some(series)) if has_ended(&series) => Some(series),
                (dumps, series) => dumps.or(series),
            });
        }
        if found.is_empty() {
            found = self.dumps();
        }
        if found.is_empty() {
            found.extend(self.top.packed.iter().map(|path| packed_file(path)));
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
            ReadError::new(path, None, "no profile here: looked for profile.N.C.T, MULTI__ folders, tauprofile.xml, snapshots, dumps and .ppk files")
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

/// Whether the first thread's last snapshot is that of the run's end.
fn has_ended(series: &Run) -> bool {
    let mut is_final = false;
    let note = &mut |visit: Visit| {
        is_final = visit.is_final();
        Ok::<_, ReadError>(())
    };
    let first = xml_file(&series.first_file());
    first
        .read(Options::WITHOUT_DISTRIBUTIONS, &|_| true, note)
        .is_ok()
        && is_final
}

fn kind_of(stem: &str) -> Kind {
    if stem == "profile" {
        Kind::Profiles
    } else {
        Kind::Dumps
    }
}

/// `dump__Fri-Dec-25-16:13:09-2026__` as year, month, day, time, and number within that second.
fn date_of(stem: &str) -> Option<(u32, usize, u32, &str, u64)> {
    let date = stem.strip_prefix("dump__")?.strip_suffix("__")?;
    let parts: Vec<&str> = date.split('-').filter(|part| !part.is_empty()).collect();
    let [_, month, day, time, year, ref number @ ..] = parts[..] else {
        return None;
    };
    Some((
        year.parse().ok()?,
        MONTHS.find(month)?,
        day.parse().ok()?,
        time,
        number.first().map_or(Ok(1), |text| text.parse()).ok()?,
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

fn packed_file(path: &Path) -> Run {
    Run::new(path.into(), Kind::Packed, Files::Packed(path.into()))
}

fn single_file(path: &Path) -> Result<Run, ReadError> {
    let start = file::start_of(path)?;
    if start.starts_with(packed::MAGIC) {
        return Ok(packed_file(path));
    } else if start.trim_ascii_start().starts_with(b"<") {
        return Ok(xml_file(path));
    } else if let Some(cause) = file::other_format(&start) {
        return Err(ReadError::new(path, None, cause));
    }
    let name = (path.file_name().and_then(|name| name.to_str()))
        .ok_or_else(|| ReadError::new(path, None, "the file's name is not UTF-8"))?;
    let (stem, id) = split_name(usual_name(name)).unwrap_or(("profile", ThreadId::default()));
    let set = TextSet {
        folder: path.parent().unwrap_or(path).into(),
        files: vec![(id, path.into())],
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

    /// As `find` for a folder that holds these files. Of two with one name, the first counts.
    pub fn among(folder: &Path, files: &[ResultFile]) -> Result<Self, ReadError> {
        let mut by_folder: BTreeMap<String, BTreeMap<String, PathBuf>> = BTreeMap::new();
        for file in files.iter().rev() {
            let name = file.name.to_string_lossy();
            let (below, name) = name.rsplit_once('/').unwrap_or(("", &name));
            let files = by_folder.entry(below.into()).or_default();
            files.insert(name.into(), file.path.clone());
        }
        Place::new(folder, by_folder).choose(folder)
    }

    /// Adds the text profiles `PREFIX.N.C.T` of the same folder, each prefix as one more context.
    /// Returns those that it has found.
    pub fn add_processes<'a>(&mut self, folder: &Path, prefixes: &[&'a str]) -> Vec<&'a str> {
        let Some(place) = (!prefixes.is_empty())
            .then(|| Place::of(folder).ok())
            .flatten()
        else {
            return Vec::new();
        };
        let mut add = |prefix| {
            place
                .with_stem(prefix)
                .is_some_and(|other| self.add_context(other))
        };
        let added = prefixes
            .iter()
            .copied()
            .filter(|prefix| add(prefix))
            .collect();
        self.sort();
        added
    }

    /// The files `prefix.N.C.T`, in their folder or else under its `MULTI__` folders.
    pub fn with_prefix(prefix: &Path) -> Option<Self> {
        let place = Place::of(prefix.parent()?).ok()?;
        match prefix.file_name()?.to_str()?.trim_end_matches('.') {
            METRIC_FOLDER => place.by_metric("profile").map(|found| found.0),
            "tauprofile" => place.with_stem("profile"),
            stem => place.with_stem(stem).or_else(|| {
                let merged = place.top.merged.get(&format!("{stem}_{MERGED}"))?;
                Some(xml_file(merged))
            }),
        }
    }
}
