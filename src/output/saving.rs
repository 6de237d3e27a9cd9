//! Files that appear whole or not at all, in the folder that was asked for or else in a safe one.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::{Profile, text};

use crate::run::{file_names, folders, launch, stems};
use crate::sys::files::NewFile;
use crate::sys::lock::{OUTPUT, Shared};
use crate::sys::{descriptors, host};
use crate::{verbose, warn};

/// The heap would map a larger one anew for each file.
const BUFFER_BYTES: usize = 120 << 10;

/// The folder that this process writes to when `PROFILEDIR` fails, with the process's id.
static RESCUE_FOLDER: Shared<Option<(u32, PathBuf)>> = Shared::under(&OUTPUT, None);

/// What a file holds. It may be written twice: once more if the first folder fails.
pub type Contents<'a> = &'a mut dyn FnMut(&mut BufWriter<NewFile>) -> io::Result<()>;

/// Writes `<stem>.N.C.T`: with several metrics, one in each `MULTI__` folder.
pub fn save_text(usual_stem: &OsStr, profile: &Profile) -> Option<Vec<PathBuf>> {
    let mut name = stems::own(usual_stem);
    name.push(format!(".{}", profile.id));
    let name = Path::new(&name);
    let save_metric = |(index, metric): (usize, &String)| {
        let mut path = name.to_owned();
        if profile.metrics.len() > 1 {
            path.set_file_name(file_names::metric_folder(metric));
            path.push(name.file_name()?);
        }
        save(&path, &mut |out| text::write(out, profile, index))
    };
    let saved: Vec<Option<PathBuf>> = profile
        .metrics
        .iter()
        .enumerate()
        .map(save_metric)
        .collect();
    saved.into_iter().collect()
}

/// Writes a file below `PROFILEDIR`, and returns where it is. A failure is reported to the user.
pub fn save(name: &Path, contents: Contents) -> Option<PathBuf> {
    if launch::has_nothing_to_write() {
        return None;
    }
    let _held = OUTPUT.hold();
    let path = folders::profiles().join(name);
    let Err(error) = write_whole(&path, contents) else {
        verbose!("wrote {}", path.display());
        return Some(path);
    };
    let path = path.display();
    let rescued = rescue_folder().and_then(|folder| {
        let plain_parts = name.iter().filter(|part| *part != "/" && *part != "..");
        let rescued = folder.join(plain_parts.collect::<PathBuf>());
        write_whole(&rescued, contents).map(|()| rescued)
    });
    match &rescued {
        Ok(to) => warn!(
            "cannot write {path}: {error}; it is in {} instead",
            to.display()
        ),
        Err(again) => warn!(
            "cannot write {path}: {error}; nor to the temporary folder {}: {again}; it is lost",
            std::env::temp_dir().display()
        ),
    }
    rescued.ok()
}

fn rescue_folder() -> io::Result<PathBuf> {
    RESCUE_FOLDER.with(|known| match known {
        Some((pid, folder)) if *pid == std::process::id() => Ok(folder.clone()),
        _ => {
            let prefix = format!("tau-profile-{}-", std::process::id());
            let folder = host::create_unique_folder(&std::env::temp_dir().join(prefix))?;
            *known = Some((std::process::id(), folder.clone()));
            Ok(folder)
        }
    })
}

/// Writes under a name that no reader takes for a profile, then renames.
pub fn write_whole(path: &Path, contents: Contents) -> io::Result<()> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    // The time tells apart processes on different hosts that share the folder and an id.
    let unique = host::clock_nanos(libc::CLOCK_REALTIME) + SERIAL.fetch_add(1, Relaxed);
    let temporary = path.with_file_name(format!(".tau-{}-{unique:x}.tmp", std::process::id()));
    let mut fill = || {
        let mut out = BufWriter::with_capacity(
            BUFFER_BYTES,
            NewFile {
                path: &temporary,
                length: None,
            },
        );
        let written = contents(&mut out).and_then(|()| out.flush());
        // Or dropping it would try again.
        _ = out.into_parts();
        written
    };
    if let Some(folder) = path.parent().filter(|folder| !folder.exists()) {
        fs::create_dir_all(folder)?;
    }
    let written = descriptors::together(|| Some(fill()))
        .unwrap_or_else(|| Err(io::Error::other("an internal error")));
    (written.and_then(|()| fs::rename(&temporary, path)))
        .inspect_err(|_| _ = fs::remove_file(&temporary))
}
