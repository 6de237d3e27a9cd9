//! What each metric's name stands for.

/// An event of the kernel's `perf_event` interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PerfEvent {
    pub(crate) kind: u32,
    pub(crate) config: u64,
    /// It happens only inside the kernel, and reads zero unless that is counted too.
    pub(crate) in_kernel: bool,
}

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const CACHE: u32 = 3;
const RAW: u32 = 4;

impl PerfEvent {
    pub fn needs_pmu(self) -> bool {
        self.kind != SOFTWARE
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The profiler's own clock. A `Meter` has no part in it.
    WallClock,
    /// Nanoseconds that the thread has run.
    CpuTime,
    /// Goes up by one at each reading.
    LogicalClock,
    /// From `getrusage`: perf's own event needs privileges.
    ContextSwitches,
    Perf(PerfEvent),
}

/// One thing to count, under each of its names.
pub struct Entry {
    pub names: Vec<String>,
    pub meaning: String,
    pub source: Source,
}

const fn perf(kind: u32, config: u64) -> Source {
    Source::Perf(PerfEvent {
        kind,
        config,
        in_kernel: false,
    })
}

const MIGRATIONS: Source = Source::Perf(PerfEvent {
    kind: SOFTWARE,
    config: 4,
    in_kernel: true,
});

/// The numbers are those of `linux/perf_event.h`.
#[rustfmt::skip]
const NAMED: [(&str, &str, Source); 19] = [
    ("TIME GET_TIME_OF_DAY CLOCK_GET_TIME LINUX_TIMERS P_WALL_CLOCK_TIME PAPI_TIME", "wall-clock microseconds", Source::WallClock),
    ("CPU_TIME P_VIRTUAL_TIME PAPI_VIRTUAL_TIME", "microseconds that the thread ran", Source::CpuTime),
    ("LOGICAL_CLOCK", "one for each start and stop", Source::LogicalClock),
    ("context-switches cs", "times the thread left its processor", Source::ContextSwitches),
    ("cpu-clock", "nanoseconds on a processor, by its clock", perf(SOFTWARE, 0)),
    ("task-clock", "nanoseconds on a processor, by the scheduler's clock", perf(SOFTWARE, 1)),
    ("page-faults faults", "page faults", perf(SOFTWARE, 2)),
    ("cpu-migrations migrations", "moves to another processor", MIGRATIONS),
    ("minor-faults", "page faults that needed no I/O", perf(SOFTWARE, 5)),
    ("major-faults", "page faults that needed I/O", perf(SOFTWARE, 6)),
    ("PAPI_TOT_CYC cycles cpu-cycles", "processor cycles", perf(HARDWARE, 0)),
    ("PAPI_TOT_INS instructions", "instructions completed", perf(HARDWARE, 1)),
    ("PAPI_L3_TCA cache-references", "accesses to the last-level cache", perf(HARDWARE, 2)),
    ("PAPI_L3_TCM cache-misses", "misses in the last-level cache", perf(HARDWARE, 3)),
    ("PAPI_BR_INS branches branch-instructions", "branches completed", perf(HARDWARE, 4)),
    ("PAPI_BR_MSP branch-misses", "branches mispredicted", perf(HARDWARE, 5)),
    ("stalled-cycles-frontend idle-cycles-frontend", "cycles with nothing decoded", perf(HARDWARE, 7)),
    ("stalled-cycles-backend idle-cycles-backend", "cycles with nothing executed", perf(HARDWARE, 8)),
    ("PAPI_REF_CYC ref-cycles", "cycles at the nominal frequency", perf(HARDWARE, 9)),
];

const CACHES: [(&str, &str); 7] = [
    ("L1-dcache", "the first-level data cache"),
    ("L1-icache", "the first-level instruction cache"),
    ("LLC", "the last-level cache"),
    ("dTLB", "the data TLB"),
    ("iTLB", "the instruction TLB"),
    ("branch", "the branch predictor"),
    ("node", "the local memory node"),
];
const CACHE_OPERATIONS: [(&str, &str); 3] = [
    ("load", "loads"),
    ("store", "stores"),
    ("prefetch", "prefetches"),
];
const CACHE_PRESETS: [(&str, &str); 10] = [
    ("PAPI_L1_DCM", "L1-dcache-load-misses"),
    ("PAPI_L1_LDM", "L1-dcache-load-misses"),
    ("PAPI_L1_STM", "L1-dcache-store-misses"),
    ("PAPI_L1_DCR", "L1-dcache-loads"),
    ("PAPI_L1_DCW", "L1-dcache-stores"),
    ("PAPI_L1_ICM", "L1-icache-load-misses"),
    ("PAPI_L3_LDM", "LLC-load-misses"),
    ("PAPI_L3_STM", "LLC-store-misses"),
    ("PAPI_TLB_DM", "dTLB-load-misses"),
    ("PAPI_TLB_IM", "iTLB-load-misses"),
];

/// Everything that has a name, whether or not this machine can count it.
pub fn catalog() -> Vec<Entry> {
    let mut entries: Vec<Entry> = (NAMED.iter())
        .map(|(names, meaning, source)| Entry {
            names: names.split(' ').map(String::from).collect(),
            meaning: (*meaning).into(),
            source: *source,
        })
        .collect();
    for (cache_id, (cache, place)) in (0u64..).zip(CACHES) {
        for (operation_id, (one, many)) in (0u64..).zip(CACHE_OPERATIONS) {
            let accesses = (
                format!("{cache}-{many}"),
                format!("{many} that used {place}"),
            );
            let misses = (
                format!("{cache}-{one}-misses"),
                format!("{many} that missed {place}"),
            );
            for (result_id, (name, meaning)) in (0u64..).zip([accesses, misses]) {
                let presets = CACHE_PRESETS.iter().filter(|preset| preset.1 == name);
                let mut names: Vec<String> = presets.map(|preset| preset.0.into()).collect();
                names.push(name);
                let source = perf(CACHE, cache_id | operation_id << 8 | result_id << 16);
                entries.push(Entry {
                    names,
                    meaning,
                    source,
                });
            }
        }
    }
    entries
}

/// The name as the catalog spells it, and its source. `r<hex>` is a processor's raw event code.
pub fn find(name: &str) -> Option<(String, Source)> {
    if let Some(code) = name
        .strip_prefix('r')
        .and_then(|hex| u64::from_str_radix(hex, 16).ok())
    {
        return Some((name.into(), perf(RAW, code)));
    }
    catalog().into_iter().find_map(|entry| {
        let known = entry
            .names
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(name))?;
        Some((known, entry.source))
    })
}

#[cfg(test)]
mod tests {
    use perf_event::Builder;
    use perf_event::events::{Cache, CacheId, CacheOp, CacheResult, Hardware, Raw, Software};

    use super::*;

    #[test]
    fn names_give_the_kernels_numbers() {
        let store_misses = |which| Cache {
            which,
            operation: CacheOp::WRITE,
            result: CacheResult::MISS,
        };
        let cases = [
            ("papi_tot_cyc", Builder::new(Hardware::CPU_CYCLES)),
            ("PAPI_TOT_INS", Builder::new(Hardware::INSTRUCTIONS)),
            ("PAPI_L3_TCM", Builder::new(Hardware::CACHE_MISSES)),
            ("PAPI_BR_MSP", Builder::new(Hardware::BRANCH_MISSES)),
            ("ref-cycles", Builder::new(Hardware::REF_CPU_CYCLES)),
            ("migrations", Builder::new(Software::CPU_MIGRATIONS)),
            ("major-faults", Builder::new(Software::PAGE_FAULTS_MAJ)),
            ("PAPI_L3_STM", Builder::new(store_misses(CacheId::LL))),
            (
                "dTLB-store-misses",
                Builder::new(store_misses(CacheId::DTLB)),
            ),
            ("r01c2", Builder::new(Raw::new(0x1c2))),
        ];
        for (name, expected) in cases {
            let Some((_, Source::Perf(event))) = find(name) else {
                panic!("{name} is no perf event");
            };
            let expected = (expected.attrs().type_, expected.attrs().config);
            assert_eq!((event.kind, event.config), expected, "{name}");
        }
        assert_eq!(find("PAPI_NO_SUCH"), None);
    }
}
