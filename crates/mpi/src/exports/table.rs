//! Every wrapped function: its name, how many arguments it has, and what is done besides timing.
//!
//! `padded` marks the timers whose names end in two blanks, as they do in TAU. Functions that only
//! ask a local question, such as `MPI_Comm_rank`, are not wrapped: they take less time than a timer.

use tau::facade::measure::BuiltIn;

use super::dispatch::Function;
use super::dispatch::Handling::{Always, Counts, Follows, TimeOnly, Tracks};
use super::entry_points::export;
use crate::call::{MpiTimer, Operation};
use crate::handles::{communicators, datatypes};
use crate::job;
use crate::library::Symbol;
use crate::message_sizes::{collective, completion, file_io, point_to_point, requests};

macro_rules! wrap {
    ($($name:ident/$arity:literal $($padded:ident)? $(=> $handling:expr)?;)*) => {$(
        const _: () = {
            static FUNCTION: Function = Function::new(
                Symbol::new(concat!("PMPI_", stringify!($name), "\0")),
                MpiTimer::new(concat!("MPI_", stringify!($name), "()" $(, wrap!(@$padded))?)),
                $arity,
                wrap!(@handling $($handling)?),
            );
            export!(concat!("MPI_", stringify!($name)), FUNCTION, false);
            export!(concat!("PMPI_", stringify!($name)), FUNCTION, true);
        };
    )*};
    (@padded) => { "  " };
    (@handling) => { TimeOnly };
    (@handling $handling:expr) => { $handling };
}

macro_rules! collective {
    ($form:ident $operation:ident $($event:literal)?) => {
        Counts(|call| {
            if collective!(@is_blocking $form) {
                collective::sync_if_asked(call, Operation::$operation);
            }
            call.forward_then(|_call| {$(
                static EVENT: BuiltIn = BuiltIn::new(concat!("Message size for ", $event));
                // SAFETY: each row below names the operation of its function.
                unsafe { collective::record_size(_call, Operation::$operation, &EVENT) }
            )?})
        })
    };
    (@is_blocking blocking) => { true };
    (@is_blocking nonblocking) => { false };
}

wrap! {
    // The job
    Init/2 padded => Always(job::init);
    Init_thread/4 padded => Always(job::init);
    Finalize/0 padded => Always(job::finalize);
    Abort/2 padded => Always(job::abort);

    // Point to point
    Send/6 padded => Tracks(point_to_point::send);
    Bsend/6 padded => Tracks(point_to_point::send);
    Rsend/6 padded => Tracks(point_to_point::send);
    Ssend/6 padded => Tracks(point_to_point::send);
    Isend/7 padded => Tracks(point_to_point::send);
    Ibsend/7 padded => Tracks(point_to_point::send);
    Irsend/7 padded => Tracks(point_to_point::send);
    Issend/7 padded => Tracks(point_to_point::send);
    Send_init/7 padded => Tracks(point_to_point::prepare_send);
    Bsend_init/7 padded => Tracks(point_to_point::prepare_send);
    Rsend_init/7 padded => Tracks(point_to_point::prepare_send);
    Ssend_init/7 padded => Tracks(point_to_point::prepare_send);
    Recv/7 padded => Tracks(point_to_point::receive);
    Irecv/7 padded => Tracks(point_to_point::post_receive::<false>);
    Recv_init/7 padded => Tracks(point_to_point::post_receive::<true>);
    Sendrecv/12 padded => Tracks(point_to_point::send_and_receive);
    Sendrecv_replace/9 padded => Tracks(point_to_point::send_and_replace);
    Mprobe/5 => Tracks(point_to_point::match_message);
    Improbe/6 => Tracks(point_to_point::try_to_match);
    Mrecv/5 => Follows(point_to_point::receive_matched);
    Imrecv/5 => Follows(point_to_point::post_matched_receive);
    Probe/4 padded;
    Iprobe/5 padded;
    Buffer_attach/2 padded;
    Buffer_detach/2 padded;

    // Requests
    Start/1 padded => Follows(requests::start);
    Startall/2 padded => Follows(requests::start_all);
    Request_free/1 padded => Follows(requests::free);
    Wait/2 padded => Follows(completion::wait);
    Test/3 padded => Follows(completion::test);
    Waitall/3 padded => Follows(completion::wait_all);
    Testall/4 padded => Follows(completion::test_all);
    Waitany/4 padded => Follows(completion::any);
    Testany/5 padded => Follows(completion::any);
    Waitsome/5 padded => Follows(completion::some);
    Testsome/5 padded => Follows(completion::some);
    Cancel/1 padded;
    Request_get_status/3;
    Grequest_start/5;
    Grequest_complete/1;

    // Collectives, each with the end of its event's name
    Barrier/1 padded;
    Ibarrier/2;
    Bcast/5 padded => collective!(blocking Bcast "broadcast");
    Ibcast/6 => collective!(nonblocking Bcast "ibroadcast");
    Reduce/7 padded => collective!(blocking Reduce "reduce");
    Ireduce/8 => collective!(nonblocking Reduce "ireduce");
    Allreduce/6 padded => collective!(blocking Allreduce "all-reduce");
    Iallreduce/7 => collective!(nonblocking Allreduce "iall-reduce");
    Scan/6 padded => collective!(blocking Scan "scan");
    Iscan/7 => collective!(nonblocking Scan "iscan");
    Exscan/6 => collective!(blocking Exscan);
    Iexscan/7 => collective!(nonblocking Exscan "iexscan");
    Reduce_scatter/6 padded => collective!(blocking ReduceScatter "reduce-scatter");
    Ireduce_scatter/7 => collective!(nonblocking ReduceScatter "ireduce-scatter");
    Reduce_scatter_block/6 => collective!(blocking ReduceScatterBlock "reduce-scatter-block");
    Ireduce_scatter_block/7 => collective!(nonblocking ReduceScatterBlock "ireduce-scatter-block");
    Gather/8 padded => collective!(blocking Gather "gather");
    Igather/9 => collective!(nonblocking Gather "igather");
    Gatherv/9 padded => collective!(blocking Gatherv "gatherv");
    Igatherv/10 => collective!(nonblocking Gatherv "igatherv");
    Scatter/8 padded => collective!(blocking Scatter "scatter");
    Iscatter/9 => collective!(nonblocking Scatter "iscatter");
    Scatterv/9 padded => collective!(blocking Scatterv "scatterv");
    Iscatterv/10 => collective!(nonblocking Scatterv "iscatterv");
    Allgather/7 padded => collective!(blocking Allgather "all-gather");
    Iallgather/8 => collective!(nonblocking Allgather "iall-gather");
    Allgatherv/8 padded => collective!(blocking Allgatherv "all-gather");
    Iallgatherv/9 => collective!(nonblocking Allgatherv "iall-gatherv");
    Alltoall/7 padded => collective!(blocking Alltoall "all-to-all");
    Ialltoall/8 => collective!(nonblocking Alltoall "iall-to-all");
    Alltoallv/9 padded => collective!(blocking Alltoallv "all-to-all");
    Ialltoallv/10 => collective!(nonblocking Alltoallv "iall-to-allv");
    Alltoallw/9 => collective!(blocking Alltoallw);
    Ialltoallw/10 => collective!(nonblocking Alltoallw "iall-to-allw");
    Neighbor_allgather/7 => collective!(blocking NeighborAllgather "neighbor-all-gather");
    Ineighbor_allgather/8 => collective!(nonblocking NeighborAllgather "ineighbor-all-gather");
    Neighbor_allgatherv/8 => collective!(blocking NeighborAllgatherv "neighbor-all-gatherv");
    Ineighbor_allgatherv/9 => collective!(nonblocking NeighborAllgatherv "ineighbor-all-gatherv");
    Neighbor_alltoall/7 => collective!(blocking NeighborAlltoall "neighbor-all-to-all");
    Ineighbor_alltoall/8 => collective!(nonblocking NeighborAlltoall "ineighbor-all-to-all");
    Neighbor_alltoallv/9 => collective!(blocking NeighborAlltoallv "neighbor-all-to-allv");
    Ineighbor_alltoallv/10 => collective!(nonblocking NeighborAlltoallv "ineighbor-all-to-allv");
    Neighbor_alltoallw/9 => collective!(blocking NeighborAlltoallw "neighbor-all-to-allw");
    Ineighbor_alltoallw/10 => collective!(nonblocking NeighborAlltoallw "ineighbor-all-to-allw");

    // Communicators
    Comm_dup/2 padded => Tracks(communicators::duplicate::<1>);
    Comm_idup/3 => Tracks(communicators::duplicate::<1>);
    Comm_dup_with_info/3 => Tracks(communicators::duplicate::<2>);
    Comm_create/3 padded => Tracks(communicators::derive);
    Comm_split/4 padded => Tracks(communicators::derive);
    Comm_split_type/5 => Tracks(communicators::derive);
    Intercomm_merge/3 padded => Tracks(communicators::derive);
    Cart_create/6 padded => Tracks(communicators::derive);
    Cart_sub/3 padded => Tracks(communicators::derive);
    Graph_create/6 padded => Tracks(communicators::derive);
    Dist_graph_create/9 => Tracks(communicators::derive);
    Dist_graph_create_adjacent/10 => Tracks(communicators::derive);
    Comm_free/1 padded => Follows(communicators::free);
    Comm_disconnect/1 => Follows(communicators::free);
    Comm_create_group/4;
    Intercomm_create/6 padded;
    Comm_set_info/2;
    Comm_spawn/8 padded;
    Comm_spawn_multiple/9 padded;
    Comm_accept/5;
    Comm_connect/5;
    Comm_join/2;
    Open_port/2;
    Close_port/1;
    Publish_name/3;
    Unpublish_name/3;
    Lookup_name/3;

    // Datatypes
    Type_contiguous/3 padded;
    Type_vector/5 padded;
    Type_indexed/5 padded;
    Type_create_hvector/5;
    Type_create_hindexed/5;
    Type_create_indexed_block/5;
    Type_create_hindexed_block/5;
    Type_create_struct/5;
    Type_create_subarray/7;
    Type_create_darray/10;
    Type_create_resized/4;
    Type_create_f90_real/3;
    Type_create_f90_complex/3;
    Type_create_f90_integer/2;
    Type_dup/2;
    Type_commit/1 padded;
    Type_free/1 padded => Follows(datatypes::free);
    Pack/7 padded;
    Unpack/7 padded;
    Pack_external/7;
    Unpack_external/7;
    Reduce_local/5;

    // One-sided communication
    Win_create/6;
    Win_create_dynamic/3;
    Win_allocate/6;
    Win_allocate_shared/6;
    Win_attach/3;
    Win_detach/2;
    Win_set_info/2;
    Win_free/1;
    Put/8;
    Get/8;
    Accumulate/9;
    Get_accumulate/12;
    Fetch_and_op/7;
    Compare_and_swap/7;
    Rput/9;
    Rget/9;
    Raccumulate/10;
    Rget_accumulate/13;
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
    File_read/5 => Counts(file_io::read::<1>);
    File_read_all/5 => Counts(file_io::read::<1>);
    File_read_shared/5 => Counts(file_io::read::<1>);
    File_read_ordered/5 => Counts(file_io::read::<1>);
    File_read_at/6 => Counts(file_io::read::<2>);
    File_read_at_all/6 => Counts(file_io::read::<2>);
    File_iread/5 => Counts(file_io::post_read::<1>);
    File_iread_all/5 => Counts(file_io::post_read::<1>);
    File_iread_shared/5 => Counts(file_io::post_read::<1>);
    File_iread_at/6 => Counts(file_io::post_read::<2>);
    File_iread_at_all/6 => Counts(file_io::post_read::<2>);
    File_read_all_begin/4;
    File_read_all_end/3 => Counts(file_io::end_read);
    File_read_ordered_begin/4;
    File_read_ordered_end/3 => Counts(file_io::end_read);
    File_read_at_all_begin/5;
    File_read_at_all_end/3 => Counts(file_io::end_read);
    File_write/5 => Counts(file_io::write::<1>);
    File_write_all/5 => Counts(file_io::write::<1>);
    File_write_shared/5 => Counts(file_io::write::<1>);
    File_write_ordered/5 => Counts(file_io::write::<1>);
    File_write_at/6 => Counts(file_io::write::<2>);
    File_write_at_all/6 => Counts(file_io::write::<2>);
    File_iwrite/5 => Counts(file_io::post_write::<1>);
    File_iwrite_all/5 => Counts(file_io::post_write::<1>);
    File_iwrite_shared/5 => Counts(file_io::post_write::<1>);
    File_iwrite_at/6 => Counts(file_io::post_write::<2>);
    File_iwrite_at_all/6 => Counts(file_io::post_write::<2>);
    File_write_all_begin/4 => Counts(file_io::post_write::<1>);
    File_write_all_end/3;
    File_write_ordered_begin/4 => Counts(file_io::post_write::<1>);
    File_write_ordered_end/3;
    File_write_at_all_begin/5 => Counts(file_io::post_write::<2>);
    File_write_at_all_end/3;
}
