//! Which timers are calls of MPI.

/// A program's own timer may have a name like MPI's, but not its group.
pub fn has_mpi_group(groups: &str) -> bool {
    (groups.split('|')).any(|group| matches!(group.trim(), "MPI" | "TAU_MESSAGE"))
}

/// `Send` and what follows the parentheses, of `MPI_Send()`.
pub fn function(timer: &str) -> Option<(&str, &str)> {
    let (function, tail) = timer.strip_prefix("MPI_")?.split_once("()")?;
    Some((function.strip_suffix("_c").unwrap_or(function), tail))
}
