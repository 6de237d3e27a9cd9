//! The sizes of MPI's other operations, under TAU's event names, slips included.
//!
//! `header/generate.rs` reads the table too, for the prototypes and the `TAU_*_DATA` macros.

use std::ffi::c_int;

use super::messages::collective;
use crate::measure::names::event::BuiltIn;

macro_rules! sizes {
    ($($function:ident => $operation:literal,)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(bytes: c_int) {
            static EVENT: BuiltIn = BuiltIn::new(concat!("Message size for ", $operation));
            collective(&EVENT, bytes);
        }
    )*};
}

sizes! {
    Tau_scatterv_data => "scatterv",
    Tau_gatherv_data => "gatherv",
    Tau_ireduce_data => "ireduce",
    Tau_ibcast_data => "ibroadcast",
    Tau_igather_data => "igather",
    Tau_igatherv_data => "igatherv",
    Tau_iscatter_data => "iscatter",
    Tau_iscatterv_data => "iscatterv",
    Tau_iallgather_data => "iall-gather",
    Tau_iallgatherv_data => "iall-gatherv",
    Tau_ialltoall_data => "iall-to-all",
    Tau_ialltoallv_data => "iall-to-allv",
    Tau_ialltoallw_data => "iall-to-allw",
    Tau_iallreduce_data => "iall-reduce",
    Tau_ireducescatter_data => "ireduce-scatter",
    Tau_iscan_data => "iscan",
    Tau_iexscan_data => "iexscan",
    Tau_nallgather_data => "neighbor-all-gather",
    Tau_nallgatherv_data => "neighbor-all-gatherv",
    Tau_nalltoall_data => "neighbor-all-to-all",
    Tau_nalltoallv_data => "neighbor-all-to-allv",
    Tau_nalltoallw_data => "neighbor-all-to-allw",
    Tau_inallgather_data => "ineighbor-all-gather",
    Tau_inallgatherv_data => "ineighbor-all-gatherv",
    Tau_inalltoall_data => "ineighbor-all-to-all",
    Tau_inalltoallv_data => "ineighbor-all-to-allv",
    Tau_inalltoallw_data => "ineighbor-all-to-allw",
    Tau_reducescatterblock_data => "reduce-scatter-block",
    Tau_ireducescatterblock_data => "ireduce-scatter-block",
    Tau_isendrecv_data => "isendrecv",
    Tau_isendrecv_rep_data => "isendrecv_replace",
    Tau_allgatherc_data => "all-gatherc",
    Tau_iallgatherc_data => "all-igatherc",
    Tau_allgathervc_data => "all-gathervc",
    Tau_iallgathervc_data => "iall-gathervc",
    Tau_allreducec_data => "all-reducec",
    Tau_iallreducec_data => "iall-reducec",
    Tau_alltoallc_data => "all-to-allc",
    Tau_ialltoallc_data => "iall-to-allc",
    Tau_alltoallvc_data => "all-to-allvc",
    Tau_ialltoallvc_data => "iall-to-allvc",
    Tau_alltoallwc_data => "all-to-allwc",
    Tau_ialltoallwc_data => "iall-to-allwc",
    Tau_bcastc_data => "broadcastc",
    Tau_ibcastc_data => "ibroadcastc",
    Tau_gatherc_data => "gatherc",
    Tau_igatherc_data => "igatherc",
    Tau_gathervc_data => "gathervc",
    Tau_igathervc_data => "igathervc",
    Tau_reducec_data => "reducec",
    Tau_ireducec_data => "ireducec",
    Tau_reducescatterc_data => "reduce-scatterc",
    Tau_ireducescatterc_data => "ireduce-scatterc",
    Tau_scanc_data => "scanc",
    Tau_iscanc_data => "iscanc",
    Tau_scatterc_data => "scatterc",
    Tau_iscatterc_data => "iscatterc",
    Tau_scattervc_data => "scattervc",
    Tau_iscattervc_data => "iscattervc",
    Tau_sendc_data => "sendc",
    Tau_isendc_data => "isendc",
    Tau_recvc_data => "recvc",
    Tau_irecvc_data => "irecvc",
    Tau_sendrecvc_data => "sendrecvc",
    Tau_isendrecvc_data => "isendrecvc",
    Tau_ssendc_data => "ssendc",
    Tau_issendc_data => "issendc",
    Tau_reducescatterblockc_data => "reduce-scatter-blockc",
    Tau_ireducescatterblockc_data => "ireduce-scatter-blockc",
    Tau_nallgatherc_data => "neighbor--all-gatherc",
    Tau_inallgatherc_data => "ineighbor-all-gatherc",
    Tau_nallgathervc_data => "neighbor-all-gathervc",
    Tau_inallgathervc_data => "ineighbor-all-gathervc",
    Tau_nalltoallc_data => "neighbor-all-to-allc",
    Tau_inalltoallc_data => "ineighbor-all-to-allc",
    Tau_nalltoallvc_data => "neighbor-all-to-allvc",
    Tau_inalltoallvc_data => "ineighbor-all-to-allvc",
    Tau_nalltoallwc_data => "neighbor-all-to-allwc",
    Tau_inalltoallwc_data => "ineighbor-all-to-allwc",
}
