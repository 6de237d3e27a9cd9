//! Files that appear whole or not at all, where the run may write or else in a safe folder.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::runs::{RunId, Side};
use tau_format::{Profile, text};

use super::saved_file::{self, SavedFile};
use super::spool;
use crate::measure::metrics;
use crate::run::{self, Destination, file_names};
use crate::settings::Metric;
use crate::sys::files::{self, NewFile};
use crate::sys::lock::{OUTPUT, Shared};
use crate::sys::{descriptors, host, process};
use crate::{settings, verbose, warn, warn_once};

/// The heap would map a larger one anew for each file.
const BUFFER_BYTES: usize = 120 << 10;
/// A folder can vanish under a write once for each other run that moves, and for the user.
const ATTEMPTS: usize = 4;

/// The folder that this process writes to when the user's fails.
static RESCUE_FOLDER: Shared<Option<PathBuf>> = Shared::under(&OUTPUT, None);

/// What a file holds. It may be written more than once, if a folder fails.
pub type Contents<'a> = &'a mut dyn FnMut(&mut BufWriter<NewFile>) -> io::Result<()>;

/// Moves a whole file into its place.
type Put = fn(&Destination, &Path, &Path) -> io::Result<()>;

/// `<stem>.N.C.T`: with several metrics, one in each `MULTI__` folder.
fn text_names(stem: &OsStr, profile: &Profile) -> impl Iterator<Item = PathBuf> {
    let mut name = stem.to_owned();
    name.push(format!(".{}", profile.id));
    (profile.metrics.iter()).map(move |metric| match profile.metrics.len() {
        1 => PathBuf::from(&name),
        _ => in_folder_of(metric, name.as_ref()),
    })
}

fn in_folder_of(metric: &str, name: &Path) -> PathBuf {
    let mut path = name.with_file_name(file_names::metric_folder(metric));
    path.extend(name.file_name());
    path
}

/// After a metric has failed, removes the earlier files that this one's set will not replace.
fn remove_outdated(saved: &Path) {
    let (settings, in_force) = (settings::get(), metrics::in_force());
    if in_force.len() == settings.metrics.0.len() {
        return;
    }
    let is_in_folder = |metric: &&Metric| {
        let folder = file_names::metric_folder(&metric.name);
        saved.parent().is_some_and(|it| it.ends_with(folder))
    };
    let own = settings.metrics.0.iter().find(is_in_folder);
    let mut name = saved.to_path_buf();
    if own.is_some() {
        name.pop();
        name.set_file_name(saved.file_name().unwrap_or_default());
    }
    let _held = OUTPUT.hold();
    let Ok(to) = run::keeping_names_open(|| run::destination(&settings.profile_folder)) else {
        return;
    };
    for metric in &settings.metrics.0 {
        let has_failed = in_force.iter().all(|kept| kept.name != metric.name);
        if own.is_none_or(|own| has_failed && own.name != metric.name) {
            let outdated = in_folder_of(&metric.name, &name);
            spool::withdraw(Some(&outdated));
            saved_file::remove_own(&to, &outdated);
        }
    }
}

pub fn save_text(stem: &OsStr, profile: &Profile) -> Option<Vec<SavedFile>> {
    let save_metric = |(index, name): (usize, PathBuf)| {
        save(&name, &mut |out| text::write(out, profile, index)).inspect(|_| remove_outdated(&name))
    };
    let saved = Vec::from_iter(text_names(stem, profile).enumerate().map(save_metric));
    saved.into_iter().collect()
}

/// The names and the contents of a profile's usual files, for the spool.
pub fn texts_of(profile: &Profile) -> Vec<(PathBuf, Vec<u8>)> {
    let with_text = |(index, name): (usize, PathBuf)| {
        let mut bytes = Vec::new();
        (text::write(&mut bytes, profile, index).ok()).map(|()| (name, bytes))
    };
    let names = text_names("profile".as_ref(), profile);
    names.enumerate().filter_map(with_text).collect()
}

/// Writes the spool's next file. If it cannot, the last checkpoint stays, and nothing is rescued.
pub fn save_spooled() -> Option<SavedFile> {
    let ((name, bytes), folder) = (spool::take_next()?, &settings::get().profile_folder);
    let destination = || run::keeping_names_open(|| run::destination(folder));
    let tell = |error: &io::Error| {
        if error.kind() != io::ErrorKind::Interrupted {
            warn_once!(
                "a checkpoint could not be written to {}: {error}",
                folder.display()
            );
        }
    };
    let saved = save_by(spool::put, &destination, &name, &mut |out| {
        out.write_all(&bytes)
    });
    (saved.inspect_err(tell).ok()).inspect(|_| remove_outdated(&name))
}

/// Writes a file for `PROFILEDIR`, by TAU's name for it. A failure is reported to the user.
pub fn save(name: &Path, contents: Contents) -> Option<SavedFile> {
    let (_held, folder) = (OUTPUT.hold(), &settings::get().profile_folder);
    spool::withdraw(Some(name));
    let error = match save_in(&|| run::destination(folder), name, contents) {
        Ok(saved) => {
            verbose!("wrote {}", saved.path().display());
            return Some(saved);
        }
        // The contents are at fault, and no other folder would help.
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            warn!("cannot write {}: {error}", folder.join(name).display());
            return None;
        }
        Err(error) => error,
    };
    let (path, rescued) = (folder.join(name), save_in(&rescue, name, contents));
    let path = path.display();
    match &rescued {
        Ok(to) => warn!(
            "cannot write {path}: {error}; it is in {} instead",
            to.path().display()
        ),
        Err(again) => warn!(
            "cannot write {path}: {error}; nor to the temporary folder {}: {again}; it is lost",
            process::temporary_folder().display()
        ),
    }
    rescued.ok()
}

/// Asks for the destination again if it is lost meanwhile.
pub fn save_in(
    destination: &dyn Fn() -> io::Result<Destination>,
    name: &Path,
    contents: Contents,
) -> io::Result<SavedFile> {
    save_by(saved_file::put, destination, name, contents)
}

fn save_by(
    put: Put,
    destination: &dyn Fn() -> io::Result<Destination>,
    name: &Path,
    contents: Contents,
) -> io::Result<SavedFile> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        match write_whole(put, &destination()?, name, contents) {
            Err(error) if files::is_gone(&error) && attempts < ATTEMPTS => run::review(),
            result => return result,
        }
    }
}

/// A private folder in the temporary one.
pub fn rescue() -> io::Result<Destination> {
    let folder = RESCUE_FOLDER.with(|known| -> io::Result<PathBuf> {
        let prefix =
            process::temporary_folder().join(format!("tau-profile-{}-", std::process::id()));
        let create = || host::create_unique_folder(&prefix).inspect(|new| run::note_rescue(new));
        let folder = known.take().map_or_else(create, Ok)?;
        Ok(known.insert(folder).clone())
    })?;
    Ok(Destination {
        folder,
        run: run::id().unwrap_or(RunId::from_bits(0)),
        side: None,
        prefix: String::new(),
    })
}

/// Writes under a name that no reader takes for a profile, then renames.
fn write_whole(
    put: Put,
    to: &Destination,
    name: &Path,
    contents: Contents,
) -> io::Result<SavedFile> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    // The time tells apart processes on different hosts that share the folder and an id.
    let unique = host::clock_nanos(libc::CLOCK_REALTIME) + SERIAL.fetch_add(1, Relaxed);
    let hidden = format!(".tau-{}-{unique:x}.tmp", std::process::id());
    let path = to.path(name);
    let parent = path.parent().unwrap_or(&to.folder);
    let is_elsewhere = !path.starts_with(&to.folder) || name.iter().any(|part| part == "..");
    let gate = to.gate().filter(|_| !is_elsewhere);
    let temporary = gate.as_deref().unwrap_or(parent).join(hidden);
    if gate.is_none() {
        files::make_folders(parent, &to.folder)?;
    }
    let mut fill = || {
        let file = NewFile {
            path: &temporary,
            length: None,
        };
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
        let written = contents(&mut out).and_then(|()| out.flush());
        // Or dropping it would try again.
        _ = out.into_parts();
        written
    };
    let written = descriptors::together(|| Some(fill()))
        .unwrap_or_else(|| Err(io::Error::other("an internal error")));
    let publish = |()| {
        let saved = SavedFile::new(to, name, &temporary)?;
        // Only now: a run that has lost the top must leave no folder there.
        if gate.is_some() && parent != to.folder {
            files::make_folders(parent, &to.folder)?;
        }
        put(to, name, &temporary).map(|()| saved)
    };
    (written.and_then(publish)).inspect_err(|_| _ = fs::remove_file(&temporary))
}

/// A prefix sets a merged file apart from every other run's, so it needs no hold on the top.
pub fn lift_prefixed_merged() {
    let settings = settings::get();
    let lift = || {
        settings.merged_prefix.as_ref()?;
        let beside = run::destination_for_now(&settings.profile_folder).ok()?;
        let top = Destination {
            side: Some(Side::Top),
            ..beside.clone()
        };
        let name = PathBuf::from(file_names::merged());
        let (from, to) = (beside.kept_path(&name), top.path(&name));
        // Unlike a rename, a link replaces nothing on any file system.
        fs::hard_link(&from, &to).ok()?;
        _ = fs::remove_file(&from);
        _ = fs::remove_dir(from.parent()?);
        warn!("its merged profile is {} all the same", to.display());
        Some(())
    };
    lift();
}

pub fn restart_in_child() {
    RESCUE_FOLDER.try_with(Option::take);
    saved_file::restart_in_child();
    spool::restart_in_child();
}
