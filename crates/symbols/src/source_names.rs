//! One name for each function of the source, whatever the compiler made of it.

use crate::demangle;

/// What gfortran and Intel's compiler call any main program, and what Flang does.
pub(crate) const MAIN_PROGRAMS: [&str; 2] = ["MAIN__", "_QQmain"];

/// What optimisers add to the names of a function's copies and pieces.
const COPIES: [&str; 9] = [
    "cold",
    "constprop",
    "isra",
    "part",
    "lto_priv",
    "localalias",
    "llvm",
    "specialized",
    "__uniq",
];

/// The function's own symbol, and the suffix of an OpenMP region that was taken out of it.
pub(crate) fn split(symbol: &str) -> (&str, &str) {
    let symbol = original(symbol.split('@').next().unwrap_or(symbol));
    let region = symbol
        .find("._omp_")
        .or_else(|| symbol.find(".omp_outlined"));
    let (function, region) = symbol.split_at(region.unwrap_or(symbol.len()));
    (original(function), region)
}

fn original(mut symbol: &str) -> &str {
    while let Some((before, last)) = symbol.rsplit_once('.') {
        let is_number = !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit());
        let is_of_region = (before.trim_end_matches('.').rsplit_once('.'))
            .is_some_and(|(_, word)| word.trim_start_matches('_').starts_with("omp_"));
        if !(COPIES.contains(&last) || is_number && !is_of_region) {
            break;
        }
        symbol = before;
    }
    symbol
}

/// For the first part of `split`. Only `is_fortran` tells `solve_` from a C function of that name.
pub(crate) fn of(symbol: &str, is_fortran: impl Fn() -> bool) -> String {
    let in_module = |module: &str, name: &str| format!("{module}::{name}");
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
        let scopes = scopes.split(char::is_uppercase).filter(|it| !it.is_empty());
        return Vec::from_iter(scopes).join("::");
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
        let (function, region) = super::split(symbol);
        super::of(function, || is_fortran) + region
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
        ] {
            assert_eq!(name(symbol, true), expected);
        }
    }
}
