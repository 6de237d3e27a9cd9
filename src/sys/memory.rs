//! How much memory the host uses, and how much more it could get.

use std::path::Path;
use std::sync::{Once, OnceLock};

use rustix::process::{Resource, getrlimit};

use super::{descriptors, files};

crate::weak! {
    // It came with glibc 2.33, and clusters run older ones.
    fn mallinfo2() -> libc::mallinfo2;
    fn mallinfo() -> libc::mallinfo;
}

/// The text after `key:` in a file laid out like `/proc/self/status`.
pub fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    Some(pairs.find(|pair| pair.0.trim_end() == key)?.1.trim())
}

/// The kernel's list of mappings. `/proc/self` has none once `main` has called `pthread_exit`, and
/// under QEMU `/proc/thread-self` has the emulator's.
pub fn maps() -> Vec<u8> {
    (["/proc/self/maps", "/proc/thread-self/maps"].into_iter())
        .find_map(|path| files::read_all(path).ok().filter(|text| !text.is_empty()))
        .unwrap_or_default()
}

/// Whether that text is in a mapping's line.
pub fn has_mapping(part: &str) -> bool {
    String::from_utf8_lossy(&maps()).contains(part)
}

pub fn bytes_in(text: &str, key: &str) -> Option<u64> {
    let kilobytes: u64 = field(text, key)?.strip_suffix(" kB")?.parse().ok()?;
    Some(kilobytes * 1024)
}

/// One of the sizes in the process's status, such as `VmRSS`.
pub fn status_bytes(key: &str) -> Option<u64> {
    bytes_in(&files::text("/proc/thread-self/status"), key)
}

/// Set where every block is counted. It knows any allocator's, and is quicker than glibc.
pub static HEAP_COUNTER: OnceLock<fn() -> u64> = OnceLock::new();

/// Bytes that `malloc` has handed out. `None` when an old glibc's 32-bit figures may have wrapped.
pub fn heap_bytes() -> Option<u64> {
    if let Some(count) = HEAP_COUNTER.get() {
        return Some(count());
    }
    // Beside another allocator, the first call sets glibc's up, which two threads must not do at once.
    static SET_UP: Once = Once::new();
    SET_UP.call_once(|| _ = mallinfo.map(|ask| ask()));
    if let Some(info) = mallinfo2.map(|ask| ask()) {
        return Some((info.uordblks + info.hblkhd) as u64);
    }
    let info = mallinfo?();
    let used = u64::from(info.uordblks as u32) + u64::from(info.hblkhd as u32);
    (status_bytes("VmData")? <= u64::from(u32::MAX)).then_some(used)
}

/// The least of what the resource limits, the control groups and free memory still allow.
pub fn headroom_bytes() -> Option<u64> {
    descriptors::together(least_headroom)
}

fn least_headroom() -> Option<u64> {
    let limits = [(Resource::As, "VmSize"), (Resource::Data, "VmData")];
    let under_limits = limits.into_iter().filter_map(|(resource, key)| {
        Some(
            getrlimit(resource)
                .current?
                .saturating_sub(status_bytes(key)?),
        )
    });
    let groups = files::text("/proc/self/cgroup");
    under_limits
        .chain(control_group_headroom(Path::new("/sys/fs/cgroup"), &groups))
        .chain(bytes_in(&files::text("/proc/meminfo"), "MemAvailable"))
        .min()
}

/// Batch systems limit a job's memory through a control group, or through one of its ancestors.
fn control_group_headroom(mount: &Path, membership: &str) -> Option<u64> {
    const V2: [&str; 3] = ["memory.max", "memory.current", "inactive_file "];
    const V1: [&str; 3] = [
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file ",
    ];
    let left_in = |group: &Path, [limit, usage, reclaimable]: [&str; 3]| {
        let number = |file| files::text(group.join(file)).trim().parse::<u64>().ok();
        let (limit, usage) = (number(limit)?, number(usage)?);
        let statistics = files::text(group.join("memory.stat"));
        let cache = (statistics.lines())
            .find_map(|line| line.strip_prefix(reclaimable)?.parse::<u64>().ok());
        Some(limit.saturating_sub(usage.saturating_sub(cache.unwrap_or(0))))
    };
    let each_hierarchy = membership.lines().filter_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        let files = match controllers {
            "" => V2,
            _ if controllers.split(',').any(|name| name == "memory") => V1,
            _ => return None,
        };
        let groups = Path::new(path).ancestors();
        (groups.filter_map(|group| left_in(&mount.join(controllers).join(group), files))).min()
    });
    each_hierarchy.min()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn write(folder: &Path, files: &[(&str, &str)]) {
        fs::create_dir_all(folder).unwrap();
        for (name, text) in files {
            fs::write(folder.join(name), text).unwrap();
        }
    }

    #[test]
    fn the_tightest_ancestor_limits_a_control_group() {
        let mount = tempfile::tempdir().unwrap();
        let job = [
            ("memory.max", "1000\n"),
            ("memory.current", "700\n"),
            ("memory.stat", "anon 600\ninactive_file 100\n"),
        ];
        write(&mount.path().join("job"), &job);
        let step = [("memory.max", "max\n"), ("memory.current", "5\n")];
        write(&mount.path().join("job/step"), &step);
        let found = control_group_headroom(mount.path(), "0::/job/step\n");
        assert_eq!(found, Some(400));
    }

    #[test]
    fn version_one_groups_are_read_from_the_memory_controller() {
        let mount = tempfile::tempdir().unwrap();
        let job = [
            ("memory.limit_in_bytes", "900\n"),
            ("memory.usage_in_bytes", "300\n"),
        ];
        write(&mount.path().join("memory/job"), &job);
        let found = control_group_headroom(mount.path(), "5:cpu:/other\n4:memory:/job\n");
        assert_eq!(found, Some(600));
    }
}
