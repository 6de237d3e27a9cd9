//! The timers in which a thread mostly waits for another. Whoever has most of such a timer is not slow.

use super::openmp;

/// What a rank does by itself, by the start of what follows `MPI_`.
const MPI_WORK: [&str; 9] = [
    "Pack",
    "Unpack",
    "Type_",
    "Reduce_local",
    "File_read",
    "File_write",
    "File_iread",
    "File_iwrite",
    "File_delete",
];
const COLLECTIVE_IO: [&str; 2] = ["_all", "_ordered"];

const OTHERS: [&str; 9] = [
    "MPI Collective Sync",
    openmp::WAIT,
    "pthread_join",
    "pthread_barrier_wait",
    "pthread_cond_wait",
    "pthread_cond_timedwait",
    "pthread_mutex_lock",
    "void shmem_barrier",
    "void shmem_wait",
];

/// `timer` is a flat row's name.
pub fn is_wait(timer: &str) -> bool {
    match timer
        .strip_prefix("MPI_")
        .and_then(|it| it.split_once("()"))
    {
        Some((call, _)) => {
            !MPI_WORK.iter().any(|start| call.starts_with(start))
                || COLLECTIVE_IO.iter().any(|part| call.contains(part))
        }
        None => OTHERS.iter().any(|start| timer.starts_with(start)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ranks_own_output_is_work_and_a_collective_one_a_wait() {
        let waits = [
            "MPI_Barrier()  ",
            "MPI_File_write_at_all()",
            "OpenMP_Sync_Region_Barrier_Implicit main:7",
        ];
        assert_eq!(waits.map(is_wait), [true; 3]);
        let work = ["MPI_File_write_at()", "MPI_Pack()", "MPI_halo", "wait"];
        assert_eq!(work.map(is_wait), [false; 4]);
    }
}
