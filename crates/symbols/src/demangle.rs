//! Linker names as their programmers wrote them.

/// C++ and Rust names are demangled. C and Fortran names stay as the linker has them.
pub(crate) fn readable(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    // Optimisers mark their copies of a function with `.cold`, `.isra.0` and the like.
    let original = symbol.split(['.', '@']).next().unwrap_or_default();
    let rust = || Some(format!("{:#}", rustc_demangle::try_demangle(&symbol).ok()?));
    let cpp = || cpp_demangle::Symbol::new(original).ok()?.demangle().ok();
    let is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    (is_mangled.then(|| rust().or_else(cpp)).flatten()).unwrap_or_else(|| symbol.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_made_readable() {
        for (symbol, name) in [
            ("_ZN4mesh4Grid5relaxEid", "mesh::Grid::relax(int, double)"),
            ("_ZL5solvePKc.constprop.0", "solve(char const*)"),
            ("_ZN3tau3run17h0123456789abcdefE", "tau::run"),
            ("__solver_MOD_step", "__solver_MOD_step"),
            ("main._omp_fn.0", "main._omp_fn.0"),
            ("i", "i"),
        ] {
            assert_eq!(super::readable(symbol.as_bytes()), name);
        }
    }
}
