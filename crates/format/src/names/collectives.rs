//! MPI's collective operations, by their functions' names.

/// Who needs whom in a collective operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Barrier,
    AllToAll,
    FromRoot,
    ToRoot,
    /// A rank needs those before it, in an order that the trace does not have.
    Scan,
    /// `MPI_Start` does not tell which operation it starts.
    Unknown,
}

/// In the order of OTF2's numbers for them.
const OPERATIONS: [(&str, Flow); 17] = [
    ("Barrier", Flow::Barrier),
    ("Bcast", Flow::FromRoot),
    ("Gather", Flow::ToRoot),
    ("Gatherv", Flow::ToRoot),
    ("Scatter", Flow::FromRoot),
    ("Scatterv", Flow::FromRoot),
    ("Allgather", Flow::AllToAll),
    ("Allgatherv", Flow::AllToAll),
    ("Alltoall", Flow::AllToAll),
    ("Alltoallv", Flow::AllToAll),
    ("Alltoallw", Flow::AllToAll),
    ("Allreduce", Flow::AllToAll),
    ("Reduce", Flow::ToRoot),
    ("Reduce_scatter", Flow::AllToAll),
    ("Scan", Flow::Scan),
    ("Exscan", Flow::Scan),
    ("Reduce_scatter_block", Flow::AllToAll),
];

#[derive(Clone, Copy)]
pub struct CollectiveCall {
    pub otf2_number: u8,
    pub flow: Flow,
    pub is_blocking: bool,
    /// Whether ranks may give or take different amounts, and so some nothing.
    pub counts_vary: bool,
}

impl CollectiveCall {
    /// `function` is such as `Ibcast`; only that `I` must be in upper case.
    pub fn of(function: &str) -> Option<Self> {
        let started = function.strip_prefix('I');
        let place = (OPERATIONS.iter())
            .position(|known| known.0.eq_ignore_ascii_case(started.unwrap_or(function)))?;
        let (name, flow) = OPERATIONS[place];
        Some(Self {
            otf2_number: place as u8,
            flow,
            is_blocking: started.is_none(),
            counts_vary: name.ends_with(['v', 'w']) || name == "Reduce_scatter",
        })
    }
}
