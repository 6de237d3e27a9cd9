//! What a call of MPI or of libc does, by its name.

use super::collectives::{CollectiveCall, Flow};

/// A call of MPI, by whom it may wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Start,
    End,
    /// It blocks until a message has come, or until one is known to be there.
    Receive,
    /// It may block until the receiver is ready.
    Send,
    /// It blocks until requests are complete.
    Completion,
    /// It returns at once, and a program waits by calling it again and again.
    Poll,
    /// No rank leaves before all have come.
    AmongAll,
    /// A collective in which a rank may wait for some of the others.
    AmongSome,
    File,
    /// It starts a transfer, or does something else.
    Other,
}

impl Call {
    /// `timer` is a flat row's name. `None` if it is not MPI's.
    pub fn of(timer: &str) -> Option<Self> {
        if timer.starts_with("MPI Collective Sync") {
            return Some(Self::AmongAll);
        }
        Some(match timer.strip_prefix("MPI_")?.split_once("()")?.0 {
            "Init" | "Init_thread" | "Session_init" => Self::Start,
            "Finalize" | "Session_finalize" => Self::End,
            "Recv" | "Mrecv" | "Probe" | "Mprobe" | "Sendrecv" | "Sendrecv_replace" => {
                Self::Receive
            }
            "Send" | "Ssend" | "Rsend" => Self::Send,
            "Wait" | "Waitall" | "Waitany" | "Waitsome" => Self::Completion,
            "Test" | "Testall" | "Testany" | "Testsome" | "Iprobe" | "Improbe" | "Parrived"
            | "Win_test" => Self::Poll,
            "Win_fence" => Self::AmongAll,
            call if call.starts_with("Neighbor_") && !call.ends_with("_init") => Self::AmongSome,
            call if call.starts_with("File_") => Self::File,
            call => match CollectiveCall::of(call)
                .filter(|it| it.is_blocking)
                .map(|it| it.flow)
            {
                Some(Flow::Barrier | Flow::AllToAll) => Self::AmongAll,
                Some(_) => Self::AmongSome,
                None => Self::Other,
            },
        })
    }

    pub fn is_start_or_end(self) -> bool {
        matches!(self, Self::Start | Self::End)
    }
}

/// Whether a function of libc or of gfortran's runtime reads, writes or opens files.
pub fn is_file_function(name: &str) -> bool {
    const OF_LIBC: &str = "read write pread pwrite readv writev preadv pwritev open openat creat close \
        lseek fsync fdatasync sync fopen fclose fread fwrite fflush fseek fseeko fprintf vfprintf \
        printf fputs puts fputc fgets fgetc getline getdelim fscanf";
    const OF_FORTRAN: [&str; 3] = ["_gfortran_st_", "_gfortran_transfer_", "_gfortran_flush"];
    if OF_FORTRAN.iter().any(|start| name.starts_with(start)) {
        return true;
    }
    let name = [
        "__GI_", "__", "_IO_new_", "_IO_", "libc_", "isoc99_", "isoc23_",
    ]
    .iter()
    .fold(name, |name, start| name.strip_prefix(start).unwrap_or(name));
    let name = (["_chk", "_unlocked", "_nocancel", "64"].iter())
        .fold(name, |name, end| name.strip_suffix(end).unwrap_or(name));
    OF_LIBC.split(' ').any(|known| known == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_told_by_their_whole_name() {
        let names = [
            "MPI_Init_thread()  ",
            "MPI_Send()",
            "MPI_Send_init()",
            "MPI_halo",
        ];
        let calls = [Some(Call::Start), Some(Call::Send), Some(Call::Other), None];
        assert_eq!(names.map(Call::of), calls);
        let names = ["__GI___libc_pwrite64", "_IO_new_fclose", "__fprintf_chk"];
        assert_eq!(names.map(is_file_function), [true; 3]);
        assert_eq!(["sprintf", "writer"].map(is_file_function), [false; 2]);
    }
}
