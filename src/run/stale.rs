//! Files of an earlier run that readers would mix into this one's, or show in its place.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{file_names, folders};
use crate::settings::Format;
use crate::sys::{files, process};
use crate::warn_once;

/// File times lag the clock by up to a scheduler tick, which matters for a child's fresh files.
const FILE_TIME_LAG: Duration = Duration::from_millis(20);

/// Node 0 lists the folder. Any other only looks for a file of one more thread than it has.
pub fn report(format: Format, threads: u32, metrics: &[String], is_own: impl Fn(&Path) -> bool) {
    if process::is_unregistered_child() {
        return;
    }
    let (folder, node) = (&folders::profiles(), process::node());

    let own_folders: Vec<String> = match (format, metrics) {
        (Format::Profile, [_, _, ..]) => metrics
            .iter()
            .map(|name| file_names::metric_folder(name))
            .collect(),
        _ => Vec::new(),
    };
    let inner = Path::new(own_folders.first().map_or("", String::as_str));
    let list = |below: &Path, has_profiles: bool| {
        let names = files::list(&folder.join(below)).unwrap_or_default();
        (names.into_iter().filter_map(|name| name.into_string().ok()))
            .filter(|name| !own_folders.contains(name) && is_foreign(name, has_profiles, threads))
            .map(|name| below.join(name))
            .collect::<Vec<PathBuf>>()
    };
    let candidates = match (node, own_folders.is_empty()) {
        (0, true) => list(inner, format != Format::Merged),
        (0, false) => [list(Path::new(""), false), list(inner, true)].concat(),
        _ => vec![inner.join(format!("profile.{node}.{}.{threads}", process::context()))],
    };
    if let Some(name) = candidates
        .iter()
        .find(|name| !is_own(&folder.join(name)) && is_older_than_run(&folder.join(name)))
    {
        let name = name.display();
        warn_once!(
            "{} holds files of an earlier run, such as {name}, which readers will mix with this \
             one's; remove them, or set PROFILEDIR to an empty folder",
            folder.display()
        );
    }
}

/// Whether readers take the file for part of a profile, though this job will not replace it.
/// `has_profiles` tells whether this job puts `profile.*` files beside it.
fn is_foreign(name: &str, has_profiles: bool, threads: u32) -> bool {
    let parts: Vec<&str> = name.split('.').collect();
    let [stem @ ("profile" | "snapshot"), node, context, thread] = parts[..] else {
        return name.starts_with("MULTI__");
    };
    let (Ok(node), Ok(context), Ok(thread)) = (node.parse(), context.parse(), thread.parse())
    else {
        return false;
    };
    let is_ours = (node, context) == (process::node(), process::context());
    let in_job = process::node_count().is_none_or(|count| (0..count).contains(&node));
    match stem {
        // Whether it is this run's is for its time to tell.
        "snapshot" if is_ours => true,
        "profile" if !has_profiles => true,
        _ if is_ours => threads <= thread,
        _ => !in_job,
    }
}

fn is_older_than_run(path: &Path) -> bool {
    let lag = if process::has_forked() {
        FILE_TIME_LAG
    } else {
        Duration::ZERO
    };
    let modified = fs::metadata(path).and_then(|file| file.modified());
    modified.is_ok_and(|time| time + lag < process::start_time())
}

/// Tells of the first of these files that an earlier run left.
pub fn report_trace(mut paths: impl Iterator<Item = PathBuf>) {
    if let Some(path) = paths.find(|path| is_older_than_run(path)) {
        warn_once!(
            "{} is of an earlier run, and readers will mix it with this one's trace; remove that \
             run's files, or set TRACEDIR to an empty folder",
            path.display()
        );
    }
}
