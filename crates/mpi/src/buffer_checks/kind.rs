//! What each MPI function does with the program's memory.

use crate::call::Operation::{self, *};

#[derive(Clone, Copy)]
pub enum Kind {
    Transfer(Shape, Mode),
    Start,
    StartAll,
    Complete(Form),
    FreeRequest,
    Init,
    Finalize,
    Other,
}

/// Which arguments are buffers.
#[derive(Clone, Copy)]
pub enum Shape {
    Send,
    Receive,
    MatchedReceive,
    SendAndReceive,
    SendAndReplace,
    Pack,
    Collective(Operation),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Blocking,
    Nonblocking,
    Persistent,
}

/// How a call is given its requests, and says which of them are complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Wait,
    Test,
    GetStatus,
    WaitAll,
    TestAll,
    Any,
    Some,
}

/// By the names of the blocking forms.
const SHAPES: [(&str, Shape); 30] = [
    ("Send", Shape::Send),
    ("Bsend", Shape::Send),
    ("Rsend", Shape::Send),
    ("Ssend", Shape::Send),
    ("Recv", Shape::Receive),
    ("Mrecv", Shape::MatchedReceive),
    ("Sendrecv", Shape::SendAndReceive),
    ("Sendrecv_replace", Shape::SendAndReplace),
    ("Pack", Shape::Pack),
    ("Bcast", Shape::Collective(Bcast)),
    ("Reduce", Shape::Collective(Reduce)),
    ("Allreduce", Shape::Collective(Allreduce)),
    ("Scan", Shape::Collective(Scan)),
    ("Exscan", Shape::Collective(Exscan)),
    ("Reduce_scatter", Shape::Collective(ReduceScatter)),
    (
        "Reduce_scatter_block",
        Shape::Collective(ReduceScatterBlock),
    ),
    ("Gather", Shape::Collective(Gather)),
    ("Gatherv", Shape::Collective(Gatherv)),
    ("Scatter", Shape::Collective(Scatter)),
    ("Scatterv", Shape::Collective(Scatterv)),
    ("Allgather", Shape::Collective(Allgather)),
    ("Allgatherv", Shape::Collective(Allgatherv)),
    ("Alltoall", Shape::Collective(Alltoall)),
    ("Alltoallv", Shape::Collective(Alltoallv)),
    ("Alltoallw", Shape::Collective(Alltoallw)),
    ("Neighbor_allgather", Shape::Collective(NeighborAllgather)),
    ("Neighbor_allgatherv", Shape::Collective(NeighborAllgatherv)),
    ("Neighbor_alltoall", Shape::Collective(NeighborAlltoall)),
    ("Neighbor_alltoallv", Shape::Collective(NeighborAlltoallv)),
    ("Neighbor_alltoallw", Shape::Collective(NeighborAlltoallw)),
];

impl Kind {
    pub fn of(function: &str) -> Self {
        let name = function.split_once('_').map_or(function, |parts| parts.1);
        match name.strip_suffix("_c").unwrap_or(name) {
            "Wait" => Self::Complete(Form::Wait),
            "Test" => Self::Complete(Form::Test),
            "Request_get_status" => Self::Complete(Form::GetStatus),
            "Waitall" => Self::Complete(Form::WaitAll),
            "Testall" | "Request_get_status_all" => Self::Complete(Form::TestAll),
            "Waitany" | "Testany" | "Request_get_status_any" => Self::Complete(Form::Any),
            "Waitsome" | "Testsome" | "Request_get_status_some" => Self::Complete(Form::Some),
            "Start" => Self::Start,
            "Startall" => Self::StartAll,
            "Request_free" => Self::FreeRequest,
            "Init" | "Init_thread" | "Session_init" => Self::Init,
            "Finalize" => Self::Finalize,
            name => Self::of_transfer(name).unwrap_or(Self::Other),
        }
    }

    fn of_transfer(name: &str) -> Option<Self> {
        let (blocking, mode) = match (name.strip_prefix('I'), name.strip_suffix("_init")) {
            (Some(rest), _) => (rest, Mode::Nonblocking),
            (_, Some(rest)) => (rest, Mode::Persistent),
            _ => (name, Mode::Blocking),
        };
        let (_, shape) = SHAPES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(blocking))?;
        Some(Self::Transfer(*shape, mode))
    }
}
