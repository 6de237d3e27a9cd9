//! Linker names as their programmers wrote them.

mod modules;
pub(crate) mod parts;

use std::fmt;

/// C++ and Rust names are demangled. C and Fortran names stay as the linker has them, and so do those
/// that would be too long.
pub fn readable(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    // Optimisers mark their copies of a function with `.cold`, `.isra.0` and the like.
    let original = parts::coroutine_of(&symbol).unwrap_or(&symbol);
    let original = original.split(['.', '@']).next().unwrap_or_default();
    let rust = || Some(format!("{:#}", rustc_demangle::try_demangle(&symbol).ok()?));
    (is_mangled(&symbol).then(|| rust().or_else(|| cpp(original))))
        .flatten()
        .unwrap_or_else(|| symbol.into())
}

pub(crate) fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_Z") || symbol.starts_with("_R")
}

/// In the words of `c++filt`, where the library has others or none.
fn cpp(symbol: &str) -> Option<String> {
    match thunk(symbol) {
        Some((kind, to)) => Some(format!("{kind} thunk to {}", no_thunk(&format!("_Z{to}"))?)),
        None => no_thunk(symbol),
    }
}

fn no_thunk(symbol: &str) -> Option<String> {
    let mut name = by_library(symbol).or_else(|| modules::demangled(symbol, by_library))?;
    const LITERAL: &str = "::operator \"\"";
    while let Some((before, after)) = name.split_once(LITERAL) {
        let (scope, suffix) = before.rsplit_once("operator")?;
        name = format!("{scope}operator\"\" {}{after}", suffix.trim_start());
    }
    Some(name)
}

fn by_library(symbol: &str) -> Option<String> {
    let (symbol, mut name) = (cpp_demangle::Symbol::new(symbol).ok()?, Bounded::default());
    (symbol.structured_demangle(&mut name, &Default::default())).ok()?;
    Some(name.0)
}

/// Each level of nested templates may double a name, and add only a few letters to its symbol.
#[derive(Default)]
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        const LONGEST_NAME: usize = 256 << 10;
        self.0 += text;
        (self.0.len() <= LONGEST_NAME)
            .then_some(())
            .ok_or(fmt::Error)
    }
}

/// Its kind, and what follows its offsets.
fn thunk(symbol: &str) -> Option<(&'static str, &str)> {
    match symbol.strip_prefix("_ZT")?.split_at_checked(1)? {
        ("h", rest) => Some(("non-virtual", rest.split_once('_')?.1)),
        ("v", rest) => Some(("virtual", rest.splitn(3, '_').nth(2)?)),
        _ => None,
    }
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
            ("_Zli3_kmy", "operator\"\" _km(unsigned long long)"),
            ("_ZN2sili2_mEe", "si::operator\"\" _m(long double)"),
            ("_ZTv0_n24_N1BD1Ev", "virtual thunk to B::~B()"),
            ("_ZThn8_N1B3runEv", "non-virtual thunk to B::run()"),
            ("_Z4pullPZ4pullvE14_Z4pullv.Frame.actor", "pull()"),
        ] {
            assert_eq!(super::readable(symbol.as_bytes()), name);
        }
    }

    #[test]
    fn a_symbol_that_would_take_endless_memory_or_stack_stays_as_it_is() {
        let doubled = ('0'..='9')
            .chain('A'..='Y')
            .map(|it| format!("S_IS{it}_S{it}_E"));
        let templates = format!("_Z1f1AIiiE{}", String::from_iter(doubled));
        let start = super::readable(&templates.as_bytes()[..20]);
        assert_eq!(start, "f(A<int, int>, A<A<int, int>, A<int, int> >)");
        for symbol in [templates, format!("_Z{}1fv", "Th_".repeat(100_000))] {
            assert!(super::readable(symbol.as_bytes()) == symbol);
        }
    }

    #[test]
    fn what_belongs_to_a_module_is_named_with_it() {
        for (symbol, name) in [
            ("_ZW3geo4areai", "area@geo(int)"),
            ("_ZW3geoW4flat4areai", "area@geo.flat(int)"),
            ("_ZN2nsW3geo4areaEd", "ns::area@geo(double)"),
            ("_ZNKW3geo3Box4areaEv", "Box@geo::area() const"),
            (
                "_ZW3geo4areaRKS_3BoxS2_",
                "area@geo(Box@geo const&, Box@geo const&)",
            ),
            ("_ZN2nsW3geo4areaENS_S0_3BoxE", "ns::area@geo(ns::Box@geo)"),
            ("_ZW3geoplS_3BoxS0_", "operator+@geo(Box@geo, Box@geo)"),
            ("_ZW3geo5twiceIiET_S1_", "int twice@geo<int>(int)"),
            ("_Z3useW3geo3BoxS0_", "use(Box@geo, Box@geo)"),
            ("_ZGIW3geo", "initializer for module geo"),
        ] {
            assert_eq!(super::readable(symbol.as_bytes()), name);
        }
    }
}
