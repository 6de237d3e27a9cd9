//! The metadata that describes the machine and the process, under TAU's keys.

use chrono::{DateTime, SecondsFormat, Utc};
use tau_format::Attribute;
use tau_format::runs::keys;

use super::local_time;
use crate::sys::cell::Link;
use crate::sys::memory::field;
use crate::sys::{descriptors, files, process, program};

const FROM_CPUINFO: [(&str, &str); 5] = [
    ("CPU Cores", "cpu cores"),
    ("CPU MHz", "cpu MHz"),
    ("CPU Type", "model name"),
    ("CPU Vendor", "vendor_id"),
    ("Cache Size", "cache size"),
];
const FROM_STATUS: [(&str, &str); 4] = [
    ("CPUs Allowed", "Cpus_allowed"),
    ("CPUs Allowed List", "Cpus_allowed_list"),
    ("Memories Allowed", "Mems_allowed"),
    ("Memories Allowed List", "Mems_allowed_list"),
];

/// Gathered at the first write, so that start-up stays quick.
pub fn all() -> &'static [Attribute] {
    // Not a `OnceLock`, which a signal or a fork could find half filled.
    static FACTS: Link<Vec<Attribute>> = Link::none();
    FACTS.get().unwrap_or_else(|| {
        let facts = &*Box::leak(Box::new(descriptors::together(gather)));
        FACTS.set(Some(facts));
        facts
    })
}

fn gather() -> Vec<Attribute> {
    let names = rustix::system::uname();
    let started = DateTime::<Utc>::from(process::start_time());
    let local_time = local_time::of(started).to_rfc3339_opts(SecondsFormat::Secs, false);
    let mut facts = vec![
        Attribute::new("CWD", process::start_folder().display()),
        Attribute::new(keys::COMMAND, program::command()),
        Attribute::new("Executable", program::executable()),
        Attribute::new("Hostname", names.nodename().to_string_lossy()),
        Attribute::new("Local Time", local_time),
        Attribute::new("Node Name", names.nodename().to_string_lossy()),
        Attribute::new("OS Machine", names.machine().to_string_lossy()),
        Attribute::new("OS Name", names.sysname().to_string_lossy()),
        Attribute::new("OS Release", names.release().to_string_lossy()),
        Attribute::new("OS Version", names.version().to_string_lossy()),
        Attribute::new("TAU Architecture", std::env::consts::ARCH),
        Attribute::new("TAU Config", "one build"),
        Attribute::new("TAU Makefile", "Makefile.tau"),
        Attribute::new("TAU Version", concat!(env!("CARGO_PKG_VERSION"), "-rust")),
        Attribute::new("Timestamp", started.timestamp_micros()),
        Attribute::new(
            "UTC Time",
            started.to_rfc3339_opts(SecondsFormat::Secs, true),
        ),
    ];
    let sources = [
        (first_processor(), &FROM_CPUINFO[..]),
        (files::text("/proc/self/status"), &FROM_STATUS[..]),
        (
            files::text("/proc/meminfo"),
            &[("Memory Size", "MemTotal")][..],
        ),
    ];
    for (text, keys) in sources {
        let found = (keys.iter()).filter_map(|(name, key)| Some((*name, field(&text, key)?)));
        facts.extend(found.map(|(name, value)| Attribute::new(name, value)));
    }
    facts
}

/// The kernel writes `/proc/cpuinfo` as it is read, which is slow for hundreds of cores.
fn first_processor() -> String {
    let start = files::read("/proc/cpuinfo", 0, 1024).unwrap_or_default();
    String::from_utf8_lossy(&start).into()
}
