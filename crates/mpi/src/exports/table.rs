//! Every wrapped function: its name, how many arguments it has, and what is done besides timing.
//!
//! | Mark | Meaning |
//! |---|---|
//! | `padded` | its timer's name ends in two blanks, as it does in TAU |
//! | `request` | it returns one |
//! | `large` | it has a `_c` form |
//! | `extension` | Open MPI 4 has it as `MPIX_` |
//!
//! Functions that only ask a local question, such as `MPI_Comm_rank`, are not wrapped: they take less
//! time than a timer.

use tau::facade::measure::BuiltIn;
use tau::facade::sync::Link;

use super::entry_points::{export, gather};
use super::function::Function;
use super::function::Handling::{self, Always, Counts, Follows, TimeOnly, Tracks};
use crate::call::{MpiTimer, Operation};
use crate::handles::{communicators, datatypes};
use crate::job::{self, spawn};
use crate::library::Symbol;
use crate::message_sizes::collective::{self, Form};
use crate::message_sizes::{completion, file_io, one_sided, point_to_point, requests};

macro_rules! wrap {
    ($($name:ident/$arity:literal $([$($mark:ident)*])? $(=> $handling:expr)?;)*) => {$(
        const _: () = {
            static TIMER: MpiTimer =
                MpiTimer::new(concat!("MPI_", stringify!($name), "()" $($(, wrap!(@blanks $mark))*)?));
            static HANDLING: Handling = wrap!(@handling $($handling)?);
            const RETURNS_REQUEST: bool = false $($(|| wrap!(@is_request $mark))*)?;
            wrap!(@export "MPI_", $name, "", $arity, false);
            $($(wrap!(@twin $mark $name $arity);)*)?
        };
    )*};
    (@export $prefix:literal, $name:ident, $suffix:literal, $arity:literal, $is_large:literal) => {
        const _: () = {
            static FUNCTION: Function = Function {
                symbol: Symbol::new(concat!("P", $prefix, stringify!($name), $suffix, "\0")),
                timer: &TIMER,
                arity: $arity,
                is_large: $is_large,
                returns_request: RETURNS_REQUEST,
                handling: HANDLING,
                entry_point: gather,
                routes: [Link::none(), Link::none()],
            };
            export!(concat!($prefix, stringify!($name), $suffix), FUNCTION, false);
            export!(concat!("P", $prefix, stringify!($name), $suffix), FUNCTION, true);
        };
    };
    (@twin large $name:ident $arity:literal) => { wrap!(@export "MPI_", $name, "_c", $arity, true); };
    (@twin extension $name:ident $arity:literal) => { wrap!(@export "MPIX_", $name, "", $arity, false); };
    (@twin padded $name:ident $arity:literal) => {};
    (@twin request $name:ident $arity:literal) => {};
    (@blanks padded) => { "  " };
    (@blanks $mark:ident) => { "" };
    (@is_request request) => { true };
    (@is_request $mark:ident) => { false };
    (@handling) => { TimeOnly };
    (@handling $handling:expr) => { $handling };
}

macro_rules! collective {
    ($form:ident $operation:ident $($event:literal)?) => {
        Counts(|call| {
            let event = || None$(.or({
                static EVENT: BuiltIn = BuiltIn::new(concat!("Message size for ", $event));
                Some(&EVENT)
            }))?;
            // SAFETY: each row below names the operation and the form of its function.
            unsafe { collective::handle(call, || (Operation::$operation, Form::$form, event())) }
        })
    };
}

wrap! {
    // The job
    Init/2 [padded] => Always(job::init);
    Init_thread/4 [padded] => Always(job::init);
    Finalize/0 [padded] => Always(job::finalize);
    Abort/2 [padded] => Always(job::abort);
    Session_init/3 => Follows(job::start_session);
    Session_finalize/1 => Follows(job::end_session);
    Alloc_mem/3;
    Free_mem/1;

    // Point to point
    Send/6 [padded large] => Tracks(point_to_point::send);
    Bsend/6 [padded large] => Tracks(point_to_point::send);
    Rsend/6 [padded large] => Tracks(point_to_point::send);
    Ssend/6 [padded large] => Tracks(point_to_point::send);
    Isend/7 [padded request large] => Tracks(point_to_point::post_send);
    Ibsend/7 [padded request large] => Tracks(point_to_point::post_send);
    Irsend/7 [padded request large] => Tracks(point_to_point::post_send);
    Issend/7 [padded request large] => Tracks(point_to_point::post_send);
    Send_init/7 [padded request large] => Tracks(point_to_point::prepare_send);
    Bsend_init/7 [padded request large] => Tracks(point_to_point::prepare_send);
    Rsend_init/7 [padded request large] => Tracks(point_to_point::prepare_send);
    Ssend_init/7 [padded request large] => Tracks(point_to_point::prepare_send);
    Recv/7 [padded large] => Tracks(point_to_point::receive);
    Irecv/7 [padded request large] => Tracks(point_to_point::post_receive::<false>);
    Recv_init/7 [padded request large] => Tracks(point_to_point::post_receive::<true>);
    Sendrecv/12 [padded large] => Tracks(point_to_point::send_and_receive);
    Sendrecv_replace/9 [padded large] => Tracks(point_to_point::send_and_replace);
    Isendrecv/12 [request large] => Tracks(point_to_point::post_exchange::<false>);
    Isendrecv_replace/9 [request large] => Tracks(point_to_point::post_exchange::<true>);
    Psend_init/9 [request] => Tracks(point_to_point::prepare_partitioned::<true>);
    Precv_init/9 [request] => Tracks(point_to_point::prepare_partitioned::<false>);
    Pready/2;
    Pready_range/3;
    Pready_list/3;
    Parrived/3;
    Mprobe/5 => Tracks(point_to_point::match_message);
    Improbe/6 => Tracks(point_to_point::try_to_match);
    Mrecv/5 [large] => Follows(point_to_point::receive_matched);
    Imrecv/5 [request large] => Follows(point_to_point::post_matched_receive);
    Probe/4 [padded];
    Iprobe/5 [padded];
    Buffer_attach/2 [padded large];
    Buffer_detach/2 [padded large];
    Buffer_flush/0;
    Buffer_iflush/1 [request];
    Comm_attach_buffer/3 [large];
    Comm_detach_buffer/3 [large];
    Comm_flush_buffer/1;
    Comm_iflush_buffer/2 [request];
    Session_attach_buffer/3 [large];
    Session_detach_buffer/3 [large];
    Session_flush_buffer/1;
    Session_iflush_buffer/2 [request];

    // Requests
    Start/1 [padded] => Follows(requests::start);
    Startall/2 [padded] => Follows(requests::start_all);
    Request_free/1 [padded] => Follows(requests::free);
    Wait/2 [padded] => Follows(completion::wait);
    Test/3 [padded] => Follows(completion::test);
    Waitall/3 [padded] => Follows(completion::wait_all);
    Testall/4 [padded] => Follows(completion::test_all);
    Waitany/4 [padded] => Follows(completion::any);
    Testany/5 [padded] => Follows(completion::any);
    Waitsome/5 [padded] => Follows(completion::some);
    Testsome/5 [padded] => Follows(completion::some);
    Cancel/1 [padded];
    Request_get_status/3;
    Request_get_status_any/5;
    Request_get_status_all/4;
    Request_get_status_some/5;
    Grequest_start/5 [request];
    Grequest_complete/1;

    // Collectives, each with the end of its event's name
    Barrier/1 [padded] => collective!(Blocking Barrier);
    Ibarrier/2 [request] => collective!(Nonblocking Barrier);
    Barrier_init/3 [request extension] => collective!(Persistent Barrier);
    Bcast/5 [padded large] => collective!(Blocking Bcast "broadcast");
    Ibcast/6 [request large] => collective!(Nonblocking Bcast "ibroadcast");
    Bcast_init/7 [request large extension] => collective!(Persistent Bcast "persistent broadcast");
    Reduce/7 [padded large] => collective!(Blocking Reduce "reduce");
    Ireduce/8 [request large] => collective!(Nonblocking Reduce "ireduce");
    Reduce_init/9 [request large extension] => collective!(Persistent Reduce "persistent reduce");
    Allreduce/6 [padded large] => collective!(Blocking Allreduce "all-reduce");
    Iallreduce/7 [request large] => collective!(Nonblocking Allreduce "iall-reduce");
    Allreduce_init/8 [request large extension] => collective!(Persistent Allreduce "persistent all-reduce");
    Scan/6 [padded large] => collective!(Blocking Scan "scan");
    Iscan/7 [request large] => collective!(Nonblocking Scan "iscan");
    Scan_init/8 [request large extension] => collective!(Persistent Scan "persistent scan");
    Exscan/6 [large] => collective!(Blocking Exscan);
    Iexscan/7 [request large] => collective!(Nonblocking Exscan "iexscan");
    Exscan_init/8 [request large extension] => collective!(Persistent Exscan "persistent exscan");
    Reduce_scatter/6 [padded large] => collective!(Blocking ReduceScatter "reduce-scatter");
    Ireduce_scatter/7 [request large] => collective!(Nonblocking ReduceScatter "ireduce-scatter");
    Reduce_scatter_init/8 [request large extension] => collective!(Persistent ReduceScatter "persistent reduce-scatter");
    Reduce_scatter_block/6 [large] => collective!(Blocking ReduceScatterBlock "reduce-scatter-block");
    Ireduce_scatter_block/7 [request large] => collective!(Nonblocking ReduceScatterBlock "ireduce-scatter-block");
    Reduce_scatter_block_init/8 [request large extension] => collective!(Persistent ReduceScatterBlock "persistent reduce-scatter-block");
    Gather/8 [padded large] => collective!(Blocking Gather "gather");
    Igather/9 [request large] => collective!(Nonblocking Gather "igather");
    Gather_init/10 [request large extension] => collective!(Persistent Gather "persistent gather");
    Gatherv/9 [padded large] => collective!(Blocking Gatherv "gatherv");
    Igatherv/10 [request large] => collective!(Nonblocking Gatherv "igatherv");
    Gatherv_init/11 [request large extension] => collective!(Persistent Gatherv "persistent gatherv");
    Scatter/8 [padded large] => collective!(Blocking Scatter "scatter");
    Iscatter/9 [request large] => collective!(Nonblocking Scatter "iscatter");
    Scatter_init/10 [request large extension] => collective!(Persistent Scatter "persistent scatter");
    Scatterv/9 [padded large] => collective!(Blocking Scatterv "scatterv");
    Iscatterv/10 [request large] => collective!(Nonblocking Scatterv "iscatterv");
    Scatterv_init/11 [request large extension] => collective!(Persistent Scatterv "persistent scatterv");
    Allgather/7 [padded large] => collective!(Blocking Allgather "all-gather");
    Iallgather/8 [request large] => collective!(Nonblocking Allgather "iall-gather");
    Allgather_init/9 [request large extension] => collective!(Persistent Allgather "persistent all-gather");
    Allgatherv/8 [padded large] => collective!(Blocking Allgatherv "all-gather");
    Iallgatherv/9 [request large] => collective!(Nonblocking Allgatherv "iall-gatherv");
    Allgatherv_init/10 [request large extension] => collective!(Persistent Allgatherv "persistent all-gatherv");
    Alltoall/7 [padded large] => collective!(Blocking Alltoall "all-to-all");
    Ialltoall/8 [request large] => collective!(Nonblocking Alltoall "iall-to-all");
    Alltoall_init/9 [request large extension] => collective!(Persistent Alltoall "persistent all-to-all");
    Alltoallv/9 [padded large] => collective!(Blocking Alltoallv "all-to-all");
    Ialltoallv/10 [request large] => collective!(Nonblocking Alltoallv "iall-to-allv");
    Alltoallv_init/11 [request large extension] => collective!(Persistent Alltoallv "persistent all-to-allv");
    Alltoallw/9 [large] => collective!(Blocking Alltoallw);
    Ialltoallw/10 [request large] => collective!(Nonblocking Alltoallw "iall-to-allw");
    Alltoallw_init/11 [request large extension] => collective!(Persistent Alltoallw "persistent all-to-allw");
    Neighbor_allgather/7 [large] => collective!(Blocking NeighborAllgather "neighbor-all-gather");
    Ineighbor_allgather/8 [request large] => collective!(Nonblocking NeighborAllgather "ineighbor-all-gather");
    Neighbor_allgather_init/9 [request large extension] => collective!(Persistent NeighborAllgather "persistent neighbor-all-gather");
    Neighbor_allgatherv/8 [large] => collective!(Blocking NeighborAllgatherv "neighbor-all-gatherv");
    Ineighbor_allgatherv/9 [request large] => collective!(Nonblocking NeighborAllgatherv "ineighbor-all-gatherv");
    Neighbor_allgatherv_init/10 [request large extension] => collective!(Persistent NeighborAllgatherv "persistent neighbor-all-gatherv");
    Neighbor_alltoall/7 [large] => collective!(Blocking NeighborAlltoall "neighbor-all-to-all");
    Ineighbor_alltoall/8 [request large] => collective!(Nonblocking NeighborAlltoall "ineighbor-all-to-all");
    Neighbor_alltoall_init/9 [request large extension] => collective!(Persistent NeighborAlltoall "persistent neighbor-all-to-all");
    Neighbor_alltoallv/9 [large] => collective!(Blocking NeighborAlltoallv "neighbor-all-to-allv");
    Ineighbor_alltoallv/10 [request large] => collective!(Nonblocking NeighborAlltoallv "ineighbor-all-to-allv");
    Neighbor_alltoallv_init/11 [request large extension] => collective!(Persistent NeighborAlltoallv "persistent neighbor-all-to-allv");
    Neighbor_alltoallw/9 [large] => collective!(Blocking NeighborAlltoallw "neighbor-all-to-allw");
    Ineighbor_alltoallw/10 [request large] => collective!(Nonblocking NeighborAlltoallw "ineighbor-all-to-allw");
    Neighbor_alltoallw_init/11 [request large extension] => collective!(Persistent NeighborAlltoallw "persistent neighbor-all-to-allw");

    // Communicators
    Comm_dup/2 [padded] => Counts(communicators::duplicate::<1>);
    Comm_idup/3 [request] => Counts(communicators::duplicate::<1>);
    Comm_idup_with_info/4 [request] => Counts(communicators::duplicate::<2>);
    Comm_dup_with_info/3 => Counts(communicators::duplicate::<2>);
    Comm_create/3 [padded] => Counts(communicators::derive);
    Comm_split/4 [padded] => Counts(communicators::derive);
    Comm_split_type/5 => Counts(communicators::derive);
    Intercomm_merge/3 [padded] => Counts(communicators::derive);
    Cart_create/6 [padded] => Counts(communicators::derive);
    Cart_sub/3 [padded] => Counts(communicators::derive);
    Graph_create/6 [padded] => Counts(communicators::derive);
    Dist_graph_create/9 => Counts(communicators::derive);
    Dist_graph_create_adjacent/10 => Counts(communicators::derive);
    Comm_free/1 [padded] => Follows(communicators::free);
    Comm_disconnect/1 => Follows(communicators::free);
    Comm_create_group/4 => Counts(|call| call.forward_then(communicators::note_made_from_groups));
    Intercomm_create/6 [padded] => Counts(|call| call.forward_then(communicators::note_made_from_groups));
    Comm_create_from_group/5 => Counts(communicators::from_groups);
    Intercomm_create_from_groups/8 => Counts(communicators::from_groups);
    Comm_set_info/2;
    Comm_spawn/8 [padded] => Counts(spawn::one);
    Comm_spawn_multiple/9 [padded] => Counts(spawn::several);
    Comm_accept/5;
    Comm_connect/5;
    Comm_join/2;
    Open_port/2;
    Close_port/1;
    Publish_name/3;
    Unpublish_name/3;
    Lookup_name/3;

    // Datatypes
    Type_contiguous/3 [padded large];
    Type_vector/5 [padded large];
    Type_indexed/5 [padded large];
    Type_hvector/5 [padded];
    Type_hindexed/5 [padded];
    Type_struct/5 [padded];
    Type_create_hvector/5 [large];
    Type_create_hindexed/5 [large];
    Type_create_indexed_block/5 [large];
    Type_create_hindexed_block/5 [large];
    Type_create_struct/5 [large];
    Type_create_subarray/7 [large];
    Type_create_darray/10 [large];
    Type_create_resized/4 [large];
    Type_create_f90_real/3;
    Type_create_f90_complex/3;
    Type_create_f90_integer/2;
    Type_dup/2;
    Type_commit/1 [padded];
    Type_free/1 [padded] => Follows(datatypes::free);
    Pack/7 [padded large];
    Unpack/7 [padded large];
    Pack_external/7 [large];
    Unpack_external/7 [large];
    Reduce_local/5 [large];

    // One-sided communication
    Win_create/6 [large];
    Win_create_dynamic/3;
    Win_allocate/6 [large];
    Win_allocate_shared/6 [large];
    Win_attach/3;
    Win_detach/2;
    Win_set_info/2;
    Win_free/1 => Follows(communicators::free);
    Put/8 [large] => Tracks(one_sided::put::<7>);
    Get/8 [large] => Tracks(one_sided::get);
    Accumulate/9 [large] => Tracks(one_sided::put::<8>);
    Get_accumulate/12 [large] => Tracks(one_sided::get_and_accumulate);
    Fetch_and_op/7 => Tracks(one_sided::fetch_and_operate);
    Compare_and_swap/7 => Tracks(one_sided::compare_and_swap);
    Rput/9 [request large] => Tracks(one_sided::put::<7>);
    Rget/9 [request large] => Tracks(one_sided::get);
    Raccumulate/10 [request large] => Tracks(one_sided::put::<8>);
    Rget_accumulate/13 [request large] => Tracks(one_sided::get_and_accumulate);
    Win_fence/2;
    Win_start/3;
    Win_complete/1;
    Win_post/3;
    Win_wait/1;
    Win_test/2;
    Win_lock/4;
    Win_unlock/2;
    Win_lock_all/2;
    Win_unlock_all/1;
    Win_flush/2;
    Win_flush_all/1;
    Win_flush_local/2;
    Win_flush_local_all/1;
    Win_sync/1;

    // Files
    File_open/5;
    File_close/1;
    File_delete/2;
    File_set_size/2;
    File_get_size/2;
    File_preallocate/2;
    File_set_info/2;
    File_set_view/6;
    File_set_atomicity/2;
    File_sync/1;
    File_seek/3;
    File_seek_shared/3;
    File_get_position_shared/2;
    File_read/5 [large] => Counts(file_io::read::<1>);
    File_read_all/5 [large] => Counts(file_io::read::<1>);
    File_read_shared/5 [large] => Counts(file_io::read::<1>);
    File_read_ordered/5 [large] => Counts(file_io::read::<1>);
    File_read_at/6 [large] => Counts(file_io::read::<2>);
    File_read_at_all/6 [large] => Counts(file_io::read::<2>);
    File_iread/5 [request large] => Counts(file_io::post_read::<1>);
    File_iread_all/5 [request large] => Counts(file_io::post_read::<1>);
    File_iread_shared/5 [request large] => Counts(file_io::post_read::<1>);
    File_iread_at/6 [request large] => Counts(file_io::post_read::<2>);
    File_iread_at_all/6 [request large] => Counts(file_io::post_read::<2>);
    File_read_all_begin/4 [large];
    File_read_all_end/3 => Counts(file_io::end_read);
    File_read_ordered_begin/4 [large];
    File_read_ordered_end/3 => Counts(file_io::end_read);
    File_read_at_all_begin/5 [large];
    File_read_at_all_end/3 => Counts(file_io::end_read);
    File_write/5 [large] => Counts(file_io::write::<1>);
    File_write_all/5 [large] => Counts(file_io::write::<1>);
    File_write_shared/5 [large] => Counts(file_io::write::<1>);
    File_write_ordered/5 [large] => Counts(file_io::write::<1>);
    File_write_at/6 [large] => Counts(file_io::write::<2>);
    File_write_at_all/6 [large] => Counts(file_io::write::<2>);
    File_iwrite/5 [request large] => Counts(file_io::post_write::<1>);
    File_iwrite_all/5 [request large] => Counts(file_io::post_write::<1>);
    File_iwrite_shared/5 [request large] => Counts(file_io::post_write::<1>);
    File_iwrite_at/6 [request large] => Counts(file_io::post_write::<2>);
    File_iwrite_at_all/6 [request large] => Counts(file_io::post_write::<2>);
    File_write_all_begin/4 [large] => Counts(file_io::post_write::<1>);
    File_write_all_end/3;
    File_write_ordered_begin/4 [large] => Counts(file_io::post_write::<1>);
    File_write_ordered_end/3;
    File_write_at_all_begin/5 [large] => Counts(file_io::post_write::<2>);
    File_write_at_all_end/3;
}
