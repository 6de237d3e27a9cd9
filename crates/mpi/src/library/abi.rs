//! What differs between the binary interfaces of MPI's two families, and that of the standard. A test compares every
//! value with the real `mpi.h`.

use std::ffi::{CStr, c_int};

pub const SUCCESS: c_int = 0;
pub const UNDEFINED: c_int = -32766;
pub const BOTTOM: usize = 0;

/// A predefined handle.
#[derive(Clone, Copy)]
pub enum Predefined {
    Value(usize),
    AddressOf(&'static CStr),
}

/// Where a status keeps the size of its message and whether it was cancelled.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// An `int` at 12 for the flag, and a `size_t` at 16.
    Apart,
    /// The size's low word at 0. The word at 4 has the flag in bit 0, and the rest above it.
    Packed,
    /// Only MPI can tell.
    Hidden,
}

/// Sizes and offsets in bytes.
pub struct StatusLayout {
    pub size: usize,
    pub source: usize,
    pub tag: usize,
    pub error: usize,
    pub outcome: Outcome,
}

pub struct Combiners {
    pub named: c_int,
    pub dup: c_int,
    pub contiguous: c_int,
    pub vector: c_int,
    pub hvector: c_int,
    pub indexed: c_int,
    pub hindexed: c_int,
    pub indexed_block: c_int,
    pub hindexed_block: c_int,
    pub structure: c_int,
    pub subarray: c_int,
    pub darray: c_int,
    pub resized: c_int,
    pub f90_real: c_int,
    pub f90_complex: c_int,
    pub f90_integer: c_int,
}

pub struct Abi {
    /// The size of every handle but a file's, which is a pointer.
    pub handle_bytes: usize,
    pub status: StatusLayout,
    pub in_place: usize,
    /// Also `MPI_STATUSES_IGNORE`.
    pub status_ignore: usize,
    pub proc_null: c_int,
    pub any_source: c_int,
    pub root: c_int,
    pub thread_multiple: c_int,
    pub comm_type_shared: c_int,
    pub err_in_status: c_int,
    pub err_pending: c_int,
    pub cart: c_int,
    pub graph: c_int,
    pub dist_graph: c_int,
    pub comm_world: Predefined,
    pub comm_self: Predefined,
    pub comm_null: Predefined,
    pub byte: Predefined,
    pub datatype_null: Predefined,
    pub request_null: Predefined,
    pub message_no_proc: Predefined,
    pub info_null: Predefined,
    pub no_op: Predefined,
    pub errors_return: Predefined,
    pub combiners: Combiners,
    pub order_c: c_int,
    pub order_fortran: c_int,
    pub distribute_block: c_int,
    pub distribute_cyclic: c_int,
    pub distribute_none: c_int,
    pub distribute_dflt_darg: c_int,
}

pub static OPEN_MPI: Abi = Abi {
    handle_bytes: 8,
    status: StatusLayout {
        size: 24,
        source: 0,
        tag: 4,
        error: 8,
        outcome: Outcome::Apart,
    },
    in_place: 1,
    status_ignore: 0,
    proc_null: -2,
    any_source: -1,
    root: -4,
    thread_multiple: 3,
    comm_type_shared: 0,
    err_in_status: 18,
    err_pending: 19,
    cart: 1,
    graph: 2,
    dist_graph: 3,
    comm_world: Predefined::AddressOf(c"ompi_mpi_comm_world"),
    comm_self: Predefined::AddressOf(c"ompi_mpi_comm_self"),
    comm_null: Predefined::AddressOf(c"ompi_mpi_comm_null"),
    byte: Predefined::AddressOf(c"ompi_mpi_byte"),
    datatype_null: Predefined::AddressOf(c"ompi_mpi_datatype_null"),
    request_null: Predefined::AddressOf(c"ompi_request_null"),
    message_no_proc: Predefined::AddressOf(c"ompi_message_no_proc"),
    info_null: Predefined::AddressOf(c"ompi_mpi_info_null"),
    no_op: Predefined::AddressOf(c"ompi_mpi_op_no_op"),
    errors_return: Predefined::AddressOf(c"ompi_mpi_errors_return"),
    combiners: Combiners {
        named: 0,
        dup: 1,
        contiguous: 2,
        vector: 3,
        hvector: 5,
        indexed: 6,
        hindexed: 8,
        indexed_block: 9,
        hindexed_block: 18,
        structure: 11,
        subarray: 12,
        darray: 13,
        resized: 17,
        f90_real: 14,
        f90_complex: 15,
        f90_integer: 16,
    },
    order_c: 0,
    order_fortran: 1,
    distribute_block: 0,
    distribute_cyclic: 1,
    distribute_none: 2,
    distribute_dflt_darg: -1,
};

pub static MPICH: Abi = Abi {
    handle_bytes: 4,
    status: StatusLayout {
        size: 20,
        source: 8,
        tag: 12,
        error: 16,
        outcome: Outcome::Packed,
    },
    in_place: usize::MAX,
    status_ignore: 1,
    proc_null: -1,
    any_source: -2,
    root: -3,
    thread_multiple: 3,
    comm_type_shared: 1,
    err_in_status: 17,
    err_pending: 18,
    cart: 2,
    graph: 1,
    dist_graph: 3,
    comm_world: Predefined::Value(0x4400_0000),
    comm_self: Predefined::Value(0x4400_0001),
    comm_null: Predefined::Value(0x0400_0000),
    byte: Predefined::Value(0x4c00_010d),
    datatype_null: Predefined::Value(0x0c00_0000),
    request_null: Predefined::Value(0x2c00_0000),
    message_no_proc: Predefined::Value(0x6c00_0000),
    info_null: Predefined::Value(0x1c00_0000),
    no_op: Predefined::Value(0x5800_000e),
    errors_return: Predefined::Value(0x5400_0001),
    combiners: Combiners {
        named: 1,
        dup: 2,
        contiguous: 3,
        vector: 4,
        hvector: 6,
        indexed: 7,
        hindexed: 9,
        indexed_block: 10,
        hindexed_block: 19,
        structure: 12,
        subarray: 13,
        darray: 14,
        resized: 18,
        f90_real: 15,
        f90_complex: 16,
        f90_integer: 17,
    },
    order_c: 56,
    order_fortran: 57,
    distribute_block: 121,
    distribute_cyclic: 122,
    distribute_none: 123,
    distribute_dflt_darg: -49767,
};

/// That of MPI 5, which either family can also be built with.
pub static STANDARD: Abi = Abi {
    handle_bytes: 8,
    status: StatusLayout {
        size: 32,
        source: 0,
        tag: 4,
        error: 8,
        outcome: Outcome::Hidden,
    },
    in_place: 1,
    status_ignore: 0,
    proc_null: -3,
    any_source: -1,
    root: -4,
    thread_multiple: 4096,
    comm_type_shared: 221,
    err_in_status: 19,
    err_pending: 18,
    cart: 211,
    graph: 212,
    dist_graph: 213,
    comm_world: Predefined::Value(0x101),
    comm_self: Predefined::Value(0x102),
    comm_null: Predefined::Value(0x100),
    byte: Predefined::Value(0x247),
    datatype_null: Predefined::Value(0x200),
    request_null: Predefined::Value(0x180),
    message_no_proc: Predefined::Value(0x129),
    info_null: Predefined::Value(0x130),
    no_op: Predefined::Value(0x3d),
    errors_return: Predefined::Value(0x143),
    combiners: Combiners {
        named: 101,
        dup: 102,
        contiguous: 103,
        vector: 104,
        hvector: 105,
        indexed: 106,
        hindexed: 107,
        indexed_block: 108,
        hindexed_block: 109,
        structure: 110,
        subarray: 111,
        darray: 112,
        resized: 116,
        f90_real: 113,
        f90_complex: 114,
        f90_integer: 115,
    },
    order_c: 12,
    order_fortran: 15,
    distribute_block: 17,
    distribute_cyclic: 18,
    distribute_none: 16,
    distribute_dflt_darg: 19,
};

/// The interface of the library whose `MPI_Get_library_version` gave this text.
pub fn of_version(version: &str) -> Option<&'static Abi> {
    const MPICH_FAMILY: [&str; 3] = ["MPICH", "MVAPICH", "Intel(R) MPI"];
    let first_line = version.lines().next()?;
    if first_line.contains("Open MPI") {
        Some(&OPEN_MPI)
    } else {
        (MPICH_FAMILY.iter().any(|name| first_line.contains(name))).then_some(&MPICH)
    }
}
