//! PAPI's presets, and the events that count them on each kind of processor.
//!
//! A generic event's name does not say what it counts: `cache-misses` is of L3 on Intel, of L2 on
//! AMD and of L1 on Arm. A row stands here only if the event that the kernel chooses (in
//! `arch/x86/events` and `drivers/perf/arm_pmuv3.c`) counts what the preset means (in PAPI's
//! `papi_events.csv`).

use crate::processor::Processor::{self, *};
use crate::processor::sets::{AMD, INTEL, INTEL_WITH_L3, Set};
use crate::{Failure, Reach};

/// The preset, where, and the events whose sum it is. The catalog has those that are alike on all
/// processors.
#[rustfmt::skip]
const COUNTED: &[(&str, Set, &str)] = &[
    ("PAPI_LD_INS", INTEL, "L1-dcache-loads"),
    ("PAPI_SR_INS", INTEL, "L1-dcache-stores"),
    ("PAPI_LST_INS", INTEL, "L1-dcache-loads + L1-dcache-stores"),
    ("PAPI_L1_DCR", INTEL, "L1-dcache-loads"),
    ("PAPI_L1_DCW", INTEL, "L1-dcache-stores"),
    ("PAPI_L1_DCW", &[Arm], "L1-dcache-stores"),
    ("PAPI_L1_DCA", INTEL, "L1-dcache-loads + L1-dcache-stores"),
    ("PAPI_L1_DCA", AMD, "L1-dcache-loads"),
    ("PAPI_L1_DCA", &[Arm], "cache-references"),
    ("PAPI_L1_DCM", &[IntelWithoutL3, IntelNehalemToIceLake, AmdBeforeZen, AmdZen], "L1-dcache-load-misses"),
    // L1D.REPLACEMENT, which was the generic event up to Ice Lake.
    ("PAPI_L1_DCM", &[IntelRapids], "r0151"),
    ("PAPI_L1_DCM", &[Arm], "cache-misses"),
    ("PAPI_L1_LDM", &[IntelRapids, IntelOther], "L1-dcache-load-misses"),
    ("PAPI_L1_STM", &[Arm], "L1-dcache-store-misses"),
    ("PAPI_L1_ICA", KNOWN, "L1-icache-loads"),
    ("PAPI_L1_ICR", KNOWN, "L1-icache-loads"),
    ("PAPI_L1_ICM", KNOWN, "L1-icache-load-misses"),
    ("PAPI_L1_TCM", &[IntelWithoutL3, IntelNehalemToIceLake, AmdBeforeZen, AmdZen], "L1-dcache-load-misses + L1-icache-load-misses"),
    ("PAPI_L1_TCM", &[IntelRapids], "r0151 + L1-icache-load-misses"),
    ("PAPI_L1_TCM", &[Arm], "cache-misses + L1-icache-load-misses"),
    ("PAPI_L2_TCA", &[IntelWithoutL3, AmdBeforeZen, AmdZen], "cache-references"),
    ("PAPI_L2_TCM", &[IntelWithoutL3, AmdBeforeZen, AmdZen], "cache-misses"),
    ("PAPI_L2_TCM", INTEL_WITH_L3, "cache-references"),
    ("PAPI_L3_TCA", INTEL_WITH_L3, "cache-references"),
    ("PAPI_L3_TCM", INTEL_WITH_L3, "cache-misses"),
    ("PAPI_L3_DCR", INTEL_WITH_L3, "LLC-loads"),
    ("PAPI_L3_DCW", INTEL_WITH_L3, "LLC-stores"),
    ("PAPI_L3_LDM", INTEL_WITH_L3, "LLC-load-misses"),
    ("PAPI_L3_STM", INTEL_WITH_L3, "LLC-store-misses"),
    ("PAPI_TLB_DM", INTEL, "dTLB-load-misses + dTLB-store-misses"),
    ("PAPI_TLB_DM", &[AmdBeforeZen], "dTLB-load-misses"),
    // On Zen, PAPI counts the misses of the first level, which the kernel calls loads of the second.
    ("PAPI_TLB_DM", &[AmdZen], "dTLB-loads"),
    ("PAPI_TLB_IM", &[AmdZen], "iTLB-loads + iTLB-load-misses"),
    ("PAPI_TLB_IM", INTEL, "iTLB-load-misses"),
    ("PAPI_TLB_IM", &[AmdBeforeZen, Arm], "iTLB-load-misses"),
    ("PAPI_TLB_TL", INTEL, "dTLB-load-misses + dTLB-store-misses + iTLB-load-misses"),
    ("PAPI_TLB_TL", &[AmdBeforeZen], "dTLB-load-misses + iTLB-load-misses"),
    ("PAPI_TLB_TL", &[AmdZen], "dTLB-loads + iTLB-loads + iTLB-load-misses"),
    ("PAPI_RES_STL", &[Arm], "stalled-cycles-backend"),
    ("PAPI_STL_ICY", &[Arm], "stalled-cycles-frontend + stalled-cycles-backend"),
];

#[rustfmt::skip]
const KNOWN: Set = &[IntelWithoutL3, IntelNehalemToIceLake, IntelRapids, IntelOther, AmdBeforeZen, AmdZen, Arm];

/// PAPI's other presets, without their prefix.
const NEVER_COUNTED: &str = "\
    L2_DCM L2_ICM L3_DCM L3_ICM L2_LDM L2_STM L1_DCH L2_DCH L3_DCH L2_DCA L3_DCA L2_DCR L2_DCW \
    L1_ICH L2_ICH L3_ICH L2_ICA L3_ICA L2_ICR L3_ICR L1_ICW L2_ICW L3_ICW L1_TCH L2_TCH L3_TCH \
    L1_TCA L1_TCR L2_TCR L3_TCR L1_TCW L2_TCW L3_TCW CA_SNP CA_SHR CA_CLN CA_INV CA_ITV BRU_IDL \
    FXU_IDL FPU_IDL LSU_IDL BTAC_M PRF_DM TLB_SD CSR_FAL CSR_SUC CSR_TOT MEM_SCY MEM_RCY MEM_WCY \
    FUL_ICY STL_CCY FUL_CCY HW_INT BR_UCN BR_CN BR_TKN BR_NTK BR_PRC FMA_INS TOT_IIS INT_INS \
    FP_INS VEC_INS FP_STAL SYC_INS FML_INS FAD_INS FDV_INS FSQ_INS FNV_INS FP_OPS SP_OPS DP_OPS \
    HP_OPS VEC_SP VEC_DP VEC_HP";

/// Each preset that this processor has, with the names of its events.
pub(crate) fn counted_on(
    processor: Processor,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    (COUNTED.iter())
        .filter(move |row| row.1.contains(&processor))
        .map(|row| (row.0, row.2))
}

/// Each preset that it has not, with the reason.
pub(crate) fn refused_on(processor: Processor) -> Vec<(String, Failure)> {
    let refusal = |reach, place: &str| Failure {
        reach,
        cause: format!(
            "none of the kernel's generic events counts this PAPI preset{place}; give the \
             processor's own event code, such as r01c2, or choose from `tauprof metrics`"
        ),
    };
    let mut elsewhere: Vec<&str> = COUNTED.iter().map(|row| row.0).collect();
    elsewhere.dedup();
    elsewhere.retain(|name| counted_on(processor).all(|(counted, _)| counted != *name));
    let here = format!(" on {}", processor.name());
    let elsewhere = (elsewhere.into_iter()).map(|name| (name.into(), refusal(Reach::Host, &here)));
    let nowhere =
        (NEVER_COUNTED.split(' ')).map(|name| (format!("PAPI_{name}"), refusal(Reach::Job, "")));
    elsewhere.chain(nowhere).collect()
}
