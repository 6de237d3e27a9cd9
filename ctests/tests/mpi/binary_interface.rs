//! What we assume of each MPI, against its `mpi.h`.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Link, Mpi, output_of, scratch_folder};

#[path = "../../../crates/mpi/src/library/abi.rs"]
mod abi;

use abi::{Abi, Outcome, Predefined};

/// C expressions, and our values for them.
fn numbers(abi: &Abi) -> Vec<(&'static str, i64)> {
    let (status, combiners) = (&abi.status, &abi.combiners);
    let outcome = match status.outcome {
        Outcome::Packed => "word(0) == 7 && word(1) == (5 << 1 | 1)",
        Outcome::Apart => "word(3) != 0 && word(4) == 7 && word(5) == 5",
        Outcome::Hidden => "(word(0), MPI_ABI_VERSION)",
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
        (outcome, 1),
        ("sizeof(MPI_Win)", abi.handle_bytes),
        ("sizeof(MPI_Info)", abi.handle_bytes),
        ("sizeof(MPI_Op)", abi.handle_bytes),
        ("sizeof(MPI_Errhandler)", abi.handle_bytes),
        ("sizeof(MPI_File)", 8),
        ("MPI_ARGV_NULL", 0),
        ("MPI_ARGVS_NULL", 0),
        ("MPI_MAX_ERROR_STRING <= 1024", 1),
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
        ("MPI_THREAD_MULTIPLE", abi.thread_multiple),
        ("MPI_COMM_TYPE_SHARED", abi.comm_type_shared),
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

fn handles(abi: &Abi) -> impl Iterator<Item = (&'static str, String)> {
    let address = |name: &CStr| format!("(intptr_t)dlsym(RTLD_DEFAULT, {name:?})");
    [
        ("MPI_COMM_WORLD", abi.comm_world),
        ("MPI_COMM_SELF", abi.comm_self),
        ("MPI_COMM_NULL", abi.comm_null),
        ("MPI_BYTE", abi.byte),
        ("MPI_DATATYPE_NULL", abi.datatype_null),
        ("MPI_REQUEST_NULL", abi.request_null),
        ("MPI_MESSAGE_NO_PROC", abi.message_no_proc),
        ("MPI_INFO_NULL", abi.info_null),
        ("MPI_NO_OP", abi.no_op),
        ("MPI_ERRORS_RETURN", abi.errors_return),
    ]
    .into_iter()
    .map(move |(name, handle)| match handle {
        Predefined::Value(value) => (name, value.to_string()),
        Predefined::AddressOf(symbol) => (name, address(symbol)),
    })
}

#[test]
fn every_constant_is_the_real_one() {
    for mpi in Mpi::each() {
        let family = match mpi {
            Mpi::OpenMpi => &abi::OPEN_MPI,
            Mpi::Mpich => &abi::MPICH,
        };
        let abi = mpi
            .defines("MPI_ABI_VERSION")
            .map_or(family, |_| &abi::STANDARD);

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
            assert!(std::ptr::eq(abi::of_version(&run.stdout).unwrap(), family));
        });
    }
}

/// Each wrapped function's name and number of arguments, by the rows of the table.
pub fn wrapped() -> Vec<(String, usize)> {
    let table = include_str!("../../../crates/mpi/src/exports/table.rs");
    let mut all = Vec::new();
    for row in table.split_once("\nwrap! {").unwrap().1.lines() {
        let Some((name, rest)) = row
            .trim()
            .split_once('/')
            .filter(|parts| !parts.0.is_empty())
        else {
            continue;
        };
        let arity = rest.split([' ', ';']).next().unwrap().parse().unwrap();
        let marks = rest.split_once(']').map_or("", |parts| parts.0);
        all.push((format!("MPI_{name}"), arity));
        all.extend(
            marks
                .contains("large")
                .then(|| (format!("MPI_{name}_c"), arity)),
        );
        all.extend(
            marks
                .contains("extension")
                .then(|| (format!("MPIX_{name}"), arity)),
        );
    }
    all
}

/// The C functions of the libraries that its `mpicc` links.
fn functions_of(mpi: Mpi) -> BTreeSet<String> {
    let program = mpi
        .plain("mpi/constants.c")
        .flags(&["-DCLAIMS=</dev/null>", "-Wno-unused"]);
    let libraries = output_of(Command::new("ldd").arg(program.build(Link::Without)));
    let paths = libraries
        .split_whitespace()
        .filter(|word| word.contains("/libmpi"));
    let symbols = output_of(
        Command::new("nm")
            .args(["--dynamic", "--defined-only"])
            .args(paths),
    );
    let is_function = |name: &&str| {
        let rest = name.strip_prefix("MPI_").or(name.strip_prefix("MPIX_"));
        rest.is_some_and(|rest| rest.contains(|letter: char| letter.is_ascii_lowercase()))
    };
    symbols
        .split_whitespace()
        .filter(is_function)
        .map(String::from)
        .collect()
}

#[test]
fn every_function_of_each_mpi_is_wrapped_or_known_to_be_local() {
    let wrapped = BTreeSet::from_iter(wrapped().into_iter().map(|row| row.0));
    let local = include_str!("local_functions.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let local = Vec::from_iter(local.flat_map(str::split_whitespace));
    let is_local = |name: &str| {
        let name = name.strip_suffix("_c").unwrap_or(name);
        local.iter().any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == *pattern,
        })
    };
    for mpi in Mpi::each() {
        let functions = functions_of(mpi);
        assert!(functions.len() > 350);
        let standard = functions
            .difference(&wrapped)
            .filter_map(|name| name.strip_prefix("MPI_"));
        assert_eq!(
            Vec::from_iter(standard.filter(|name| !is_local(name))),
            [""; 0],
            "{mpi:?}"
        );
    }
}

#[test]
fn every_wrapped_function_has_the_real_number_of_arguments() {
    for mpi in Mpi::each() {
        let (folder, functions) = (scratch_folder(), functions_of(mpi));
        let mut source = String::from(
            "#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\nvoid calls(void) {\n",
        );
        let shared = Vec::from_iter(
            wrapped()
                .into_iter()
                .filter(|row| functions.contains(&row.0)),
        );
        assert!(shared.len() > 240);
        for (name, arity) in shared {
            let arguments = vec!["0"; arity].join(", ");
            writeln!(source, "{name}({arguments}); P{name}({arguments});").unwrap();
        }
        fs::write(folder.path().join("calls.c"), source + "}\n").unwrap();
        output_of(
            Command::new(mpi.tool("mpicc"))
                .args([
                    "-c",
                    "-Werror=implicit-function-declaration",
                    "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0",
                    "calls.c",
                ])
                .current_dir(&folder),
        );
    }
}
