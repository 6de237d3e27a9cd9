//! What we assume of each MPI, against its `mpi.h`.

use std::ffi::CStr;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Mpi, output_of, scratch_folder};

#[path = "../../../crates/mpi/src/library/abi.rs"]
mod abi;

use abi::{Abi, Outcome, Predefined};

/// C expressions, and our values for them.
fn numbers(abi: &Abi) -> Vec<(&'static str, i64)> {
    let (status, combiners) = (&abi.status, &abi.combiners);
    let (packed, apart) = match status.outcome {
        Outcome::Packed => (1, 0),
        Outcome::Apart => (0, 1),
    };
    let sizes = [
        ("sizeof(MPI_Comm)", abi.handle_bytes),
        ("sizeof(MPI_Datatype)", abi.handle_bytes),
        ("sizeof(MPI_Request)", abi.handle_bytes),
        ("sizeof(MPI_Message)", abi.handle_bytes),
        ("sizeof(MPI_Group)", abi.handle_bytes),
        ("sizeof(MPI_Aint)", 8),
        ("sizeof(MPI_Count)", 8),
        ("sizeof(MPI_Offset)", 8),
        ("sizeof(MPI_Status)", status.size),
        ("offsetof(MPI_Status, MPI_SOURCE)", status.source),
        ("offsetof(MPI_Status, MPI_TAG)", status.tag),
        ("offsetof(MPI_Status, MPI_ERROR)", status.error),
        ("word(0) == 7 && word(1) == (5 << 1 | 1)", packed),
        ("word(3) != 0 && word(4) == 7 && word(5) == 5", apart),
        ("MPI_IN_PLACE", abi.in_place),
        ("MPI_STATUS_IGNORE", abi.status_ignore),
        ("MPI_STATUSES_IGNORE", abi.status_ignore),
        ("MPI_BOTTOM", abi::BOTTOM),
        ("MPI_MAX_LIBRARY_VERSION_STRING <= 8192", 1),
        ("MPI_MAX_PROCESSOR_NAME <= 256", 1),
    ];
    let ints = [
        ("MPI_SUCCESS", abi::SUCCESS),
        ("MPI_UNDEFINED", abi::UNDEFINED),
        ("MPI_ANY_TAG", abi::ANY_TAG),
        ("MPI_THREAD_MULTIPLE", abi::THREAD_MULTIPLE),
        ("MPI_PROC_NULL", abi.proc_null),
        ("MPI_ANY_SOURCE", abi.any_source),
        ("MPI_ROOT", abi.root),
        ("MPI_ERR_IN_STATUS", abi.err_in_status),
        ("MPI_ERR_PENDING", abi.err_pending),
        ("MPI_CART", abi.cart),
        ("MPI_GRAPH", abi.graph),
        ("MPI_DIST_GRAPH", abi.dist_graph),
        ("MPI_COMBINER_NAMED", combiners.named),
        ("MPI_COMBINER_DUP", combiners.dup),
        ("MPI_COMBINER_CONTIGUOUS", combiners.contiguous),
        ("MPI_COMBINER_VECTOR", combiners.vector),
        ("MPI_COMBINER_HVECTOR", combiners.hvector),
        ("MPI_COMBINER_INDEXED", combiners.indexed),
        ("MPI_COMBINER_HINDEXED", combiners.hindexed),
        ("MPI_COMBINER_INDEXED_BLOCK", combiners.indexed_block),
        ("MPI_COMBINER_HINDEXED_BLOCK", combiners.hindexed_block),
        ("MPI_COMBINER_STRUCT", combiners.structure),
        ("MPI_COMBINER_SUBARRAY", combiners.subarray),
        ("MPI_COMBINER_DARRAY", combiners.darray),
        ("MPI_COMBINER_RESIZED", combiners.resized),
        ("MPI_COMBINER_F90_REAL", combiners.f90_real),
        ("MPI_COMBINER_F90_COMPLEX", combiners.f90_complex),
        ("MPI_COMBINER_F90_INTEGER", combiners.f90_integer),
        ("MPI_ORDER_C", abi.order_c),
        ("MPI_ORDER_FORTRAN", abi.order_fortran),
        ("MPI_DISTRIBUTE_BLOCK", abi.distribute_block),
        ("MPI_DISTRIBUTE_CYCLIC", abi.distribute_cyclic),
        ("MPI_DISTRIBUTE_NONE", abi.distribute_none),
        ("MPI_DISTRIBUTE_DFLT_DARG", abi.distribute_dflt_darg),
    ];
    let sizes = sizes.into_iter().map(|(name, value)| (name, value as i64));
    sizes
        .chain(ints.map(|(name, value)| (name, value.into())))
        .collect()
}

fn handles(abi: &Abi) -> [(&'static str, String); 6] {
    let address = |name: &CStr| format!("(intptr_t)dlsym(RTLD_DEFAULT, {name:?})");
    [
        ("MPI_COMM_WORLD", abi.comm_world),
        ("MPI_COMM_NULL", abi.comm_null),
        ("MPI_BYTE", abi.byte),
        ("MPI_DATATYPE_NULL", abi.datatype_null),
        ("MPI_REQUEST_NULL", abi.request_null),
        ("MPI_ERRORS_RETURN", abi.errors_return),
    ]
    .map(|(name, handle)| match handle {
        Predefined::Value(value) => (name, value.to_string()),
        Predefined::AddressOf(symbol) => (name, address(symbol)),
    })
}

#[test]
fn every_constant_is_the_real_one() {
    for mpi in Mpi::each() {
        let abi = match mpi {
            Mpi::OpenMpi => &abi::OPEN_MPI,
            Mpi::Mpich => &abi::MPICH,
        };
        let numbers = (numbers(abi).into_iter()).map(|(name, value)| (name, value.to_string()));
        let mut claims = String::new();
        for (expression, ours) in numbers.chain(handles(abi)) {
            writeln!(claims, "CHECK((intptr_t)({expression}) == {ours});").unwrap();
        }
        let header = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("claims-{mpi:?}.h"));
        fs::write(&header, claims).unwrap();
        let header = format!("-DCLAIMS=<{}>", header.file_name().unwrap().display());
        let program = mpi.program("mpi/constants.c").flags(&["-I.", &header]);
        mpi.start(program.case("constants"), 1).check(|run| {
            assert!(std::ptr::eq(abi::of_version(&run.stdout).unwrap(), abi));
        });
    }
}

/// The rows of the table of wrapped functions: each name and number of arguments.
pub fn wrapped() -> impl Iterator<Item = (&'static str, usize)> {
    let table = include_str!("../../../crates/mpi/src/exports/table.rs");
    let rows = table.split_once("\nwrap! {").unwrap().1.lines();
    rows.filter_map(|row| {
        let (name, rest) = row.trim().split_once('/')?;
        Some((name, rest.split([' ', ';']).next()?.parse().ok()?))
    })
}

#[test]
fn every_wrapped_function_has_the_real_number_of_arguments() {
    assert!(wrapped().count() > 200);
    let mut source = String::from("#include <mpi.h>\nvoid calls(void) {\n");
    for (name, arity) in wrapped() {
        let arguments = vec!["0"; arity].join(", ");
        writeln!(source, "MPI_{name}({arguments}); PMPI_{name}({arguments});").unwrap();
    }
    let folder = scratch_folder();
    fs::write(folder.path().join("calls.c"), source + "}\n").unwrap();
    for mpi in Mpi::each() {
        output_of(
            Command::new(mpi.tool("mpicc"))
                .args(["-c", "-Werror=implicit-function-declaration", "calls.c"])
                .current_dir(&folder),
        );
    }
}
