//! Threads that must share cores, by the cores that each may use.

use rustc_hash::FxHashMap;
use tau_format::Profile;
use tau_format::names::samples::THREAD_CORES_KEY;

/// TAU's, which is of the process's first thread.
const PROCESS_CORES_KEY: &str = "CPUs Allowed List";

pub struct Crowd {
    pub host: String,
    /// As in `0-3,8`.
    pub list: String,
    pub cores: u32,
    pub threads: u32,
    pub ranks: Vec<i32>,
}

/// By host and then by list, the rank of each thread.
#[derive(Default)]
pub(super) struct Collector(FxHashMap<(String, String), Vec<i32>>);

impl Collector {
    pub fn add(&mut self, profile: &Profile, host: &str, is_lead: bool) {
        let of_process = || is_lead.then(|| profile.metadata_value(PROCESS_CORES_KEY))?;
        let list = profile.metadata_value(THREAD_CORES_KEY).or_else(of_process);
        if let Some(list) = list.filter(|_| !host.is_empty()) {
            let key = (host.into(), list.trim().into());
            self.0.entry(key).or_default().push(profile.id.node);
        }
    }

    /// In the order of their ranks.
    pub fn finish(self) -> Vec<Crowd> {
        let crowds = self.0.into_iter().filter_map(|((host, list), mut ranks)| {
            let threads = ranks.len() as u32;
            let cores = count_of(&list).filter(|&cores| cores < threads)?;
            ranks.dedup();
            Some(Crowd {
                host,
                list,
                cores,
                threads,
                ranks,
            })
        });
        let mut crowds = Vec::from_iter(crowds);
        crowds.sort_by(|a, b| (a.ranks[0], &a.list).cmp(&(b.ranks[0], &b.list)));
        crowds
    }
}

fn count_of(list: &str) -> Option<u32> {
    list.split(',').try_fold(0u32, |count, range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let more = last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?;
        count.checked_add(more)?.checked_add(1)
    })
}
