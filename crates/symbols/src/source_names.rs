//! One name for each function of the source, whatever the compiler made of it.

use crate::demangle::{self, parts};

/// What gfortran and Intel's compiler call any main program, and what Flang does.
pub(crate) const MAIN_PROGRAMS: [&str; 2] = ["MAIN__", "_QQmain"];

/// What compilers add to the names of a function's copies and pieces, and a coroutine's parts.
const COPIES: [&str; 12] = [
    "cold",
    "constprop",
    "isra",
    "part",
    "lto_priv",
    "localalias",
    "specialized",
    "argprom",
    "actor",
    "resume",
    "destroy",
    "cleanup",
];
/// How the suffixes of the copies for particular processors begin.
const TARGETS: [&str; 16] = [
    "default",
    "arch_",
    "avx",
    "sse",
    "ssse",
    "fma",
    "bmi",
    "popcnt",
    "aes",
    "pclmul",
    "mmx",
    "xop",
    "gfni",
    "vpclmul",
    "simdclone",
    "_M",
];
/// With the number that follows, these tell a static function from its namesakes.
const PRIVATE: [&str; 2] = ["llvm", "__uniq"];
/// How GCC, Flang and Clang begin the suffix of an OpenMP region.
const REGIONS: [&str; 4] = ["._omp_", "..omp_", ".omp_", ".omp."];

/// The function that an OpenMP region was taken out of, given the region's name.
pub fn without_region(name: &str) -> &str {
    let start = REGIONS.iter().filter_map(|start| name.find(start)).min();
    &name[..start.filter(|&start| start > 0).unwrap_or(name.len())]
}

/// A symbol, taken apart. All copies of one function have the same parts.
#[derive(Debug, PartialEq)]
pub(crate) struct Parts<'a> {
    pub function: &'a str,
    /// What the compiler added to tell it from its namesakes, as in Fortran's `inner.1`.
    pub number: Option<&'a str>,
    /// The suffix of what was taken out of the function and is no call of it, as an OpenMP region.
    pub region: &'a str,
}

pub(crate) fn split(symbol: &str) -> Parts<'_> {
    let symbol = symbol.split('@').next().unwrap_or(symbol);
    let symbol = without_vector_prefix(symbol);
    let start = (REGIONS.iter().chain(&[".resolver"]))
        .filter(|_| symbol.contains('.'))
        .filter_map(|start| symbol.find(start))
        .min();
    let (function, region) = symbol.split_at(start.unwrap_or(symbol.len()));
    let (function, number) = original(parts::coroutine_of(function).unwrap_or(function));
    let is_added = |at: &usize| region[at + 1..].split('.').next().is_some_and(is_suffix);
    let end = region.match_indices('.').map(|dot| dot.0).find(is_added);
    Parts {
        function,
        number,
        region: &region[..end.unwrap_or(region.len())],
    }
}

/// `_ZGVbN4v_f` is the copy of `f` that takes four values at once.
fn without_vector_prefix(symbol: &str) -> &str {
    match symbol.as_bytes() {
        [b'_', b'Z', b'G', b'V', b'a'..=b'z', b'N' | b'M', ..] => {
            symbol[1..].split_once('_').map_or(symbol, |parts| parts.1)
        }
        _ => symbol,
    }
}

fn is_suffix(word: &str) -> bool {
    COPIES.contains(&word)
        || PRIVATE.contains(&word)
        || TARGETS.iter().any(|start| word.starts_with(start))
}

/// Without the suffixes at its end, and the number among them that is no copy's.
fn original(mut symbol: &str) -> (&str, Option<&str>) {
    let mut number = None;
    while let Some((before, last)) = symbol.rsplit_once('.') {
        if !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit()) {
            number = Some(last);
        } else if !is_suffix(last) || last.contains("_MOD_") {
            break;
        } else if !PRIVATE.contains(&last) {
            number = None;
        }
        symbol = before;
    }
    (symbol, number)
}

/// A Fortran submodule's procedures go by its module, as they do in the source.
pub(crate) fn module_of(submodule: &str) -> &str {
    submodule.split(['.', '@']).next().unwrap_or(submodule)
}

/// For the function of `Parts`. Only `is_fortran` tells `solve_` from a C function of that name.
pub(crate) fn of(symbol: &str, is_fortran: impl Fn() -> bool) -> String {
    let in_module = |module: &str, name: &str| format!("{}::{name}", module_of(module));
    if let Some((module, name)) = symbol
        .strip_prefix("__")
        .and_then(|it| it.split_once("_MOD_"))
        && !module.contains(char::is_uppercase)
    {
        return in_module(module, name);
    }
    // Flang's names are in lower case, with a capital before each scope.
    if let Some(scopes) = symbol
        .strip_prefix("_Q")
        .filter(|it| it.starts_with(['M', 'F', 'P']))
    {
        let names = scopes.split(char::is_uppercase).skip(1);
        let scopes = (scopes.matches(char::is_uppercase).zip(names))
            .filter(|&(kind, name)| kind != "S" && !name.is_empty());
        return Vec::from_iter(scopes.map(|scope| scope.1)).join("::");
    }
    match symbol.strip_suffix('_') {
        Some(name)
            if name.starts_with(char::is_lowercase)
                && !name.contains(char::is_uppercase)
                && is_fortran() =>
        {
            // Intel's form.
            (name.split_once("_mp_")).map_or(name.into(), |(module, name)| in_module(module, name))
        }
        _ => demangle::readable(symbol.as_bytes()),
    }
}

#[cfg(test)]
mod tests {
    fn name(symbol: &str, is_fortran: bool) -> String {
        let parts = super::split(symbol);
        super::of(parts.function, || is_fortran) + parts.region
    }

    #[test]
    fn copies_go_by_the_original_and_regions_stay_apart() {
        for (symbol, expected) in [
            ("solve.constprop.0.isra.0.cold", "solve"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("main._omp_fn.12", "main._omp_fn.12"),
            ("f.part.0._omp_fn.1.cold", "f._omp_fn.1"),
            (
                "_Z5solvePd._omp_fn.0.lto_priv.0",
                "solve(double*)._omp_fn.0",
            ),
            (".omp_outlined..3", ".omp_outlined..3"),
            ("runtime.mallocgc", "runtime.mallocgc"),
            ("_ZN3tau3run17h0123456789abcdefE.llvm.42", "tau::run"),
            ("solve_", "solve_"),
            ("scale.avx2.0", "scale"),
            ("scale.sse4.2.1", "scale"),
            ("_Z5scalei.arch_x86_64_v3", "scale(int)"),
            ("_Z5scalei.resolver", "scale(int).resolver"),
            ("_ZGVdN4v_scale", "scale"),
            ("_Z4pullv.resume", "pull()"),
            ("_Z4pullP14_Z4pullv.Frame.actor.cold", "pull()"),
            ("_Z4workv.omp_outlined.2", "work().omp_outlined.2"),
        ] {
            assert_eq!(name(symbol, false), expected);
        }
    }

    #[test]
    fn fortran_names_are_as_in_the_source() {
        for (symbol, expected) in [
            ("__grid_MOD_fill", "grid::fill"),
            ("__grid_MOD_fill._omp_fn.0", "grid::fill._omp_fn.0"),
            ("solve_.constprop.0", "solve"),
            ("inner.0", "inner"),
            ("grid_mp_fill_", "grid::fill"),
            ("_QMgridPfill", "grid::fill"),
            ("_QPsolve", "solve"),
            ("MAIN__", "MAIN__"),
            ("__grid.impl_MOD_edge", "grid::edge"),
            ("__grid.defaults_MOD_edge.isra.0", "grid::edge"),
            ("_QMgridSimplFedgePinner", "grid::edge::inner"),
            ("_QMgridPfill..omp_par.1", "grid::fill..omp_par.1"),
        ] {
            assert_eq!(name(symbol, true), expected);
        }
    }

    #[test]
    fn a_copys_number_is_dropped_and_a_namesakes_is_kept() {
        for (symbol, number) in [
            ("f.constprop.1", None),
            ("f.1", Some("1")),
            ("f.1.isra.0", Some("1")),
            ("f.llvm.77.specialized.2", Some("77")),
        ] {
            assert_eq!(super::split(symbol).number, number, "{symbol}");
        }
    }
}
