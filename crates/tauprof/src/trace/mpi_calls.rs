//! Which timers are calls of MPI, and what kind of collective operation each is or starts.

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
    /// `function` is such as `Ibcast`.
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

/// A program's own timer may have a name like MPI's, but not its group.
pub fn has_mpi_group(groups: &str) -> bool {
    (groups.split('|')).any(|group| matches!(group.trim(), "MPI" | "TAU_MESSAGE"))
}

/// `Send` and what follows the parentheses, of `MPI_Send()`.
pub fn function(timer: &str) -> Option<(&str, &str)> {
    let (function, tail) = timer.strip_prefix("MPI_")?.split_once("()")?;
    Some((function.strip_suffix("_c").unwrap_or(function), tail))
}
