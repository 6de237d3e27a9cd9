//! The functions in symbol tables.

use std::cmp::Reverse;

use object::{Object, ObjectSymbol, SymbolKind};

use crate::elf::Elf;

/// How many symbols may lie between a function's start and an address in it.
const MOST_LABELS: usize = 64;

struct Function<'a> {
    start: u64,
    size: u64,
    name: &'a [u8],
}

impl Function<'_> {
    fn contains(&self, address: u64) -> bool {
        address - self.start < self.size.max(1)
    }
}

/// In order of address.
pub(crate) struct Functions<'a>(Vec<Function<'a>>);

impl<'a> Functions<'a> {
    pub fn of<'b>(files: impl Iterator<Item = &'b Elf<'a>>) -> Self
    where
        'a: 'b,
    {
        let mut all: Vec<_> = files
            .flat_map(|file| file.0.symbols().chain(file.0.dynamic_symbols()))
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition())
            .filter_map(|symbol| {
                let (start, size, name) =
                    (symbol.address(), symbol.size(), symbol.name_bytes().ok()?);
                Some(Function { start, size, name })
            })
            .collect();
        all.sort_unstable_by_key(|function| function.start);
        Self(all)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().map(|function| function.name)
    }

    /// Those that start at or before an address, the nearest first.
    fn before(&self, address: u64) -> impl Iterator<Item = &Function<'a>> {
        let after = self.0.partition_point(|function| function.start <= address);
        self.0[..after].iter().rev()
    }

    /// Never a mere neighbour: in a stripped module that would be the wrong function.
    pub fn containing(&self, address: u64) -> Option<&'a [u8]> {
        let start = self.before(address).next()?.start;
        let aliases = self
            .before(address)
            .take_while(|alias| alias.start == start);
        // Of several names for one function the shortest is the familiar one: `malloc`, `raise`.
        let shortest = aliases.min_by_key(|alias| (alias.name.len(), alias.name))?;
        shortest.contains(address).then_some(shortest.name)
    }

    /// As `containing`, but it looks past labels, and prefers a public name to a short one.
    pub fn most_readable(&self, address: u64) -> Option<&'a [u8]> {
        let near = self.before(address).take(MOST_LABELS);
        let best = near
            .filter(|function| function.contains(address))
            .min_by_key(|function| {
                let name = function.name;
                let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
                (Reverse(function.start), underscores, name.len(), name)
            });
        Some(best?.name)
    }

    /// Assembly often gives a function no size.
    pub fn unsized_at(&self, start: u64) -> Option<&'a [u8]> {
        let nearest = self.before(start).next()?;
        (nearest.start == start && nearest.size == 0).then_some(nearest.name)
    }

    /// The most readable name of the one function that has this name. It searches all.
    pub fn alias_of(&self, name: &[u8]) -> Option<&'a [u8]> {
        let mut named = self.0.iter().filter(|function| function.name == name);
        let start = named.next()?.start;
        named
            .all(|other| other.start == start)
            .then(|| self.most_readable(start))?
    }

    /// Where the nearest function before an address ends.
    pub fn end_before(&self, address: u64) -> Option<u64> {
        let nearest = self.before(address).next()?;
        Some(nearest.start.saturating_add(nearest.size).min(address))
    }
}
