//! The datatype walker, under both MPIs.

use crate::harness::{Link, Mpi, ProfileExt};

const WALKER: &str = "datatypes/walker.c";
const FRAGMENTS: &str = "Fragments per non-contiguous message sent";

#[test]
fn random_nested_types_agree_with_pack_and_unpack() {
    for mpi in Mpi::each() {
        mpi.case(WALKER, "random_types", 1)
            .args(&["1", "4000"])
            .run(Link::Shared);
    }
}

/// MPICH also lists on standard error any datatype that was not freed.
#[test]
fn odd_huge_and_wrong_types_give_what_was_worked_out_by_hand() {
    for mpi in Mpi::each() {
        mpi.case(WALKER, "by_hand", 1).run(Link::Shared);
    }
}

#[test]
fn sends_that_are_not_contiguous_record_their_fragments() {
    for mpi in Mpi::each() {
        let launch = mpi.case(WALKER, "fragments_sent", 2);
        let run = launch
            .clone()
            .env("TAU_TRACK_MESSAGE", "1")
            .run(Link::Shared);
        let event = run.main().event(FRAGMENTS);
        assert_eq!((event.count, event.min, event.max), (5, 3.0, 7.0));
        assert_eq!(event.sum_of_squares, 9.0 + 25.0 + 49.0 + 49.0 + 16.0);
        assert!(launch.run(Link::Shared).main().events.is_empty());
    }
}
