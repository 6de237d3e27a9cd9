//! What each metric's name stands for.

use crate::processor::Processor::{self, *};
use crate::processor::sets::{AMD, INTEL, INTEL_WITH_L3, Set};
use crate::{Failure, PerfEvent, Reach, ReadFile, Source, Usage, presets};

/// One thing to count, under each of its names.
pub struct Entry {
    pub names: Vec<String>,
    pub meaning: String,
    /// An error for a PAPI preset that no event counts on this processor.
    pub source: Result<Source, Failure>,
}

fn perf(kind: u32, config: u64) -> Source {
    Source::Perf(vec![PerfEvent { kind, config }])
}

#[rustfmt::skip]
fn named() -> [(&'static str, &'static str, Source); 19] {
    let software = |config| perf(PerfEvent::SOFTWARE, config);
    let hardware = |config| perf(PerfEvent::HARDWARE, config);
    [
        ("TIME GET_TIME_OF_DAY CLOCK_GET_TIME LINUX_TIMERS P_WALL_CLOCK_TIME PAPI_TIME", "wall-clock microseconds", Source::WallClock),
        ("CPU_TIME P_VIRTUAL_TIME PAPI_VIRTUAL_TIME", "microseconds that the thread ran", Source::CpuTime),
        ("LOGICAL_CLOCK", "one for each start and stop", Source::LogicalClock),
        ("context-switches cs", "times the thread left its processor", Source::Usage(Usage::ContextSwitches)),
        ("cpu-clock", "nanoseconds on a processor, by its clock", software(0)),
        ("task-clock", "nanoseconds on a processor, by the scheduler's clock", software(1)),
        ("page-faults faults", "page faults, also inside system calls", Source::Usage(Usage::Faults)),
        ("cpu-migrations migrations", "moves to another processor", Source::Perf(vec![PerfEvent::MIGRATIONS])),
        ("minor-faults", "page faults that needed no I/O", Source::Usage(Usage::MinorFaults)),
        ("major-faults", "page faults that needed I/O", Source::Usage(Usage::MajorFaults)),
        ("PAPI_TOT_CYC cycles cpu-cycles", "processor cycles", hardware(0)),
        ("PAPI_TOT_INS instructions", "instructions completed", hardware(1)),
        ("cache-references", "accesses to a cache of the kernel's choice", hardware(2)),
        ("cache-misses", "misses in a cache of the kernel's choice", hardware(3)),
        ("PAPI_BR_INS branches branch-instructions", "branches completed", hardware(4)),
        ("PAPI_BR_MSP branch-misses", "branches mispredicted, conditional or not", hardware(5)),
        ("stalled-cycles-frontend idle-cycles-frontend", "cycles in which the front end stalled", hardware(7)),
        ("stalled-cycles-backend idle-cycles-backend", "cycles in which the back end stalled", hardware(8)),
        ("PAPI_REF_CYC ref-cycles", "cycles at the nominal frequency", hardware(9)),
    ]
}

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

/// Where the event that the kernel chooses is not what the name suggests.
#[rustfmt::skip]
const MEANINGS: &[(&str, Set, &str)] = &[
    ("cache-references", INTEL_WITH_L3, "accesses to the third-level cache"),
    ("cache-references", &[IntelWithoutL3, AmdBeforeZen, AmdZen], "accesses to the second-level cache"),
    ("cache-references", &[Arm], "accesses to the first-level data cache"),
    ("cache-misses", INTEL_WITH_L3, "misses in the third-level cache"),
    ("cache-misses", &[IntelWithoutL3, AmdBeforeZen, AmdZen], "misses in the second-level cache"),
    ("cache-misses", &[Arm], "misses in the first-level data cache"),
    ("L1-dcache-loads", INTEL, "loads completed"),
    ("L1-dcache-stores", INTEL, "stores completed"),
    ("L1-dcache-loads", AMD, "loads and stores that used the first-level data cache"),
    ("L1-dcache-loads", &[Arm], "loads, and on most cores stores, that used the first-level data cache"),
    ("L1-dcache-load-misses", &[IntelNehalemToIceLake], "lines brought into the first-level data cache, for any reason"),
    ("L1-dcache-load-misses", AMD, "loads and stores that missed the first-level data cache"),
    ("L1-dcache-load-misses", &[Arm], "loads, and on most cores stores, that missed the first-level data cache"),
    ("L1-dcache-store-misses", &[IntelNehalemToIceLake], "modified lines replaced in the first-level data cache"),
    ("L1-dcache-prefetches", &[AmdZen], "lines that the hardware prefetched into the first-level data cache"),
    ("LLC-loads", &[AmdBeforeZen], "requests to the second-level cache"),
    ("LLC-load-misses", &[AmdBeforeZen], "misses in the second-level cache"),
    ("LLC-stores", &[AmdBeforeZen], "fills and write-backs of the second-level cache"),
    ("dTLB-loads", &[AmdZen], "loads and stores that missed the first-level data TLB"),
    ("dTLB-loads", &[AmdBeforeZen], "loads and stores that used the data TLB"),
    ("dTLB-loads", &[Arm], "loads, and on most cores stores, that used the first-level data TLB"),
    ("dTLB-load-misses", AMD, "loads and stores that missed both levels of the data TLB"),
    ("dTLB-load-misses", &[Arm], "loads, and on most cores stores, that missed the first-level data TLB"),
    ("iTLB-loads", &[AmdZen], "fetches that missed the first-level instruction TLB and hit the second"),
    ("iTLB-loads", &[IntelNehalemToIceLake], "fetches that hit the second-level TLB; before Sandy Bridge, instructions"),
    ("iTLB-loads", &[IntelWithoutL3], "instructions completed"),
    ("iTLB-load-misses", AMD, "fetches that missed both levels of the instruction TLB"),
    ("iTLB-load-misses", &[Arm], "fetches that missed the first-level instruction TLB"),
];

/// The names that are not PAPI's, and the presets that are alike on all processors.
fn generic() -> Vec<Entry> {
    let entry = |names: &str, meaning: String, source| Entry {
        names: names.split(' ').map(String::from).collect(),
        meaning,
        source: Ok(source),
    };
    let mut entries =
        Vec::from(named().map(|(names, meaning, source)| entry(names, meaning.into(), source)));
    for (cache_id, (cache, place)) in (0u64..).zip(CACHES) {
        for (operation_id, (one, many)) in (0u64..).zip(CACHE_OPERATIONS) {
            let event = |result_id: u64| {
                perf(
                    PerfEvent::CACHE,
                    cache_id | operation_id << 8 | result_id << 16,
                )
            };
            entries.extend([
                entry(
                    &format!("{cache}-{many}"),
                    format!("{many} that used {place}"),
                    event(0),
                ),
                entry(
                    &format!("{cache}-{one}-misses"),
                    format!("{many} that missed {place}"),
                    event(1),
                ),
            ]);
        }
    }
    entries
}

/// Everything that has a name, whether or not this machine can count it.
pub fn catalog(processor: Processor) -> Vec<Entry> {
    let mut entries = generic();
    let place_of = |entries: &[Entry], name: &str| {
        (entries.iter()).position(|entry| entry.names.iter().any(|known| known == name))
    };
    for (name, _, meaning) in MEANINGS.iter().filter(|row| row.1.contains(&processor)) {
        if let Some(place) = place_of(&entries, name) {
            entries[place].meaning = (*meaning).into();
        }
    }
    for (preset, sum) in presets::counted_on(processor) {
        if let Some(place) = place_of(&entries, sum) {
            entries[place].names.push(preset.into());
            continue;
        }
        let events = sum
            .split(" + ")
            .flat_map(|name| match look_up(&entries, name) {
                Some(Ok((_, Source::Perf(events)))) => events,
                _ => unreachable!("{name}, of {preset}, is no event"),
            });
        let source = Ok(Source::Perf(events.collect()));
        entries.push(Entry {
            names: vec![preset.into()],
            meaning: sum.into(),
            source,
        });
    }
    let refused = presets::refused_on(processor).into_iter();
    entries.extend(refused.map(|(preset, failure)| Entry {
        names: vec![preset],
        meaning: String::new(),
        source: Err(failure),
    }));
    entries
}

/// The name as the catalog spells it, and its source. `r<hex>` is a processor's raw event code.
pub fn find(name: &str, read_file: ReadFile) -> Result<(String, Source), Failure> {
    (look_up(&generic(), name))
        .or_else(|| look_up(&catalog(Processor::of_this_machine(read_file)), name))
        .unwrap_or_else(|| {
            let cause = "no metric has that name; `tauprof metrics` lists them";
            Err(Failure::new(Reach::Job, cause))
        })
}

fn look_up(entries: &[Entry], name: &str) -> Option<Result<(String, Source), Failure>> {
    if let Some(Ok(code)) = (name.strip_prefix('r')).map(|hex| u64::from_str_radix(hex, 16)) {
        return Some(Ok((name.into(), perf(PerfEvent::RAW, code))));
    }
    entries.iter().find_map(|entry| {
        let known = (entry.names.iter()).find(|known| known.eq_ignore_ascii_case(name))?;
        Some((entry.source.clone()).map(|source| (known.clone(), source)))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use perf_event::Builder;
    use perf_event::events::{Cache, CacheId, CacheOp, CacheResult, Hardware, Raw, Software};

    use super::*;

    fn source(processor: Processor, name: &str) -> Result<Source, Failure> {
        Ok(look_up(&catalog(processor), name).expect(name)?.1)
    }

    fn sum(names: &[&str]) -> Result<Source, Failure> {
        let events = names.iter().flat_map(|name| match source(Unknown, name) {
            Ok(Source::Perf(events)) => events,
            other => panic!("{name} is {other:?}"),
        });
        Ok(Source::Perf(events.collect()))
    }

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
            ("task-clock", Builder::new(Software::TASK_CLOCK)),
            ("PAPI_L3_STM", Builder::new(store_misses(CacheId::LL))),
            (
                "dTLB-store-misses",
                Builder::new(store_misses(CacheId::DTLB)),
            ),
            ("r01c2", Builder::new(Raw::new(0x1c2))),
        ];
        for (name, expected) in cases {
            let expected = perf(expected.attrs().type_, expected.attrs().config);
            assert_eq!(source(IntelRapids, name), Ok(expected), "{name}");
        }
    }

    #[test]
    fn a_preset_is_counted_by_the_events_that_mean_it_on_this_processor() {
        let cases: [(_, _, &[&str]); 9] = [
            (IntelNehalemToIceLake, "PAPI_LD_INS", &["L1-dcache-loads"]),
            (IntelOther, "PAPI_SR_INS", &["L1-dcache-stores"]),
            (
                IntelRapids,
                "PAPI_TLB_DM",
                &["dTLB-load-misses", "dTLB-store-misses"],
            ),
            (IntelRapids, "PAPI_L1_DCM", &["r0151"]),
            (IntelRapids, "PAPI_L2_TCM", &["cache-references"]),
            (IntelWithoutL3, "PAPI_L2_TCM", &["cache-misses"]),
            (AmdZen, "PAPI_L2_TCM", &["cache-misses"]),
            (AmdZen, "PAPI_L1_DCA", &["L1-dcache-loads"]),
            (Arm, "PAPI_L1_DCM", &["cache-misses"]),
        ];
        for (processor, preset, events) in cases {
            assert_eq!(
                source(processor, preset),
                sum(events),
                "{processor:?} {preset}"
            );
        }
    }

    #[test]
    fn a_preset_is_refused_where_the_generic_event_counts_something_else() {
        let level_three = "PAPI_L3_TCM PAPI_L3_TCA PAPI_L3_LDM PAPI_L3_STM";
        let loads_alone = "PAPI_LD_INS PAPI_L1_DCR PAPI_L1_LDM";
        let cases = [
            (
                &[AmdZen, AmdBeforeZen, Arm, IntelWithoutL3, Unknown][..],
                level_three,
            ),
            (&[AmdZen, AmdBeforeZen, Arm], loads_alone),
            (&[IntelNehalemToIceLake], "PAPI_L1_LDM PAPI_L1_STM"),
            (&[Arm], "PAPI_TLB_DM"),
        ];
        for (processors, presets) in cases {
            for &processor in processors {
                for preset in presets.split(' ') {
                    let failure = source(processor, preset).expect_err(preset);
                    assert!(failure.cause.contains(processor.name()), "{failure:?}");
                    assert_eq!(failure.reach, Reach::Host);
                }
            }
        }
    }

    #[test]
    fn every_processor_knows_each_of_papis_presets_once() {
        for &processor in [INTEL, AMD, &[Arm, Unknown]].concat().iter() {
            let names: Vec<String> = catalog(processor)
                .into_iter()
                .flat_map(|entry| entry.names)
                .collect();
            assert_eq!(HashSet::<&String>::from_iter(&names).len(), names.len());
            let is_preset = |name: &&String| name.starts_with("PAPI_") && !name.ends_with("_TIME");
            assert_eq!(names.iter().filter(is_preset).count(), 110, "{processor:?}");
        }
    }

    #[test]
    fn a_preset_that_nothing_counts_is_not_called_unknown() {
        let cause = |name| find(name, |_| String::new()).unwrap_err().cause;
        assert!(cause("papi_fp_ops").contains("this PAPI preset;"));
        assert!(cause("PAPI_NO_SUCH").contains("no metric has that name"));
    }

    #[test]
    fn a_description_names_the_cache_that_is_counted() {
        for (processor, level) in [(IntelRapids, "third"), (AmdZen, "second"), (Arm, "first")] {
            let entries = catalog(processor);
            let entry = entries
                .iter()
                .find(|entry| entry.names[0] == "cache-misses");
            assert!(entry.unwrap().meaning.contains(level), "{processor:?}");
        }
    }
}
