//! One timer for all of a compiler's copies of a function, from their first call.
//!
//! Rows of one name could be added up later. But one copy may call another, and only a single timer
//! knows that for a recursion and counts its inclusive time once.

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use tau_symbols::Elf;
use tau_symbols::origins::Index;

use crate::measure::Timer;
use crate::symbols;
use crate::symbols::kept::{self, Kept};
use crate::sys::stack::Stack;

/// A function that has been called.
#[derive(Clone, Copy)]
pub(super) struct Called {
    pub offset: u64,
    pub timer: &'static Timer,
}

/// Of one module.
pub(super) struct Copies {
    module: Kept,
    /// The module, or the file that has the symbols which were stripped from it.
    table: Kept,
    index: Index,
    /// By the hash of the origin's name.
    called: FxHashMap<u64, SmallVec<[Called; 1]>>,
}

impl Copies {
    pub fn of(path: &Path, module: Kept) -> Option<Self> {
        let contents = module.contents_in_use()?;
        let apart = (!Elf::parse(&contents)?.has_all_symbols())
            .then(|| symbols::path_apart(contents, path))
            .flatten();
        let table = apart.map_or(module, |apart| kept::keep(&apart, false));
        Some(Self {
            index: Index::of(&Elf::parse(&table.contents_in_use()?)?),
            module,
            table,
            called: FxHashMap::default(),
        })
    }

    /// The timer of an earlier copy of the function at this offset, or else a `new` one. `None` if
    /// it has no symbol. `are_defined_alike` is asked about two offsets where symbols cannot tell.
    pub fn timer(
        &mut self,
        offset: u64,
        mut are_defined_alike: impl FnMut(u64, u64) -> bool,
        new: impl FnOnce() -> &'static Timer,
    ) -> Option<&'static Timer> {
        let module = self.module.contents_in_use()?;
        let apart = match self.table == self.module {
            true => None,
            false => Some(self.table.contents()?),
        };
        let (module, apart) = (Elf::parse(&module)?, apart.as_deref().and_then(Elf::parse));
        let table = apart.as_ref().unwrap_or(&module);
        let origin_at = |offset| self.index.origin(table, module.address_of(offset)?);
        let origin = origin_at(offset)?;
        let namesakes = self
            .called
            .entry(FxBuildHasher.hash_one(&origin.name))
            .or_default();
        let is_copy = |earlier: &&Called| {
            let other = origin_at(earlier.offset);
            other
                .filter(|other| other.name == origin.name)
                .is_some_and(|other| {
                    (origin.is_same(&other, table))
                        .unwrap_or_else(|| are_defined_alike(earlier.offset, offset))
                })
        };
        // The program's stack may be a coroutine's, too small for reading debug information.
        let earlier = (!namesakes.is_empty())
            .then(|| Stack::for_work()?.run(|| namesakes.iter().find(is_copy).copied())?)
            .flatten();
        Some(earlier.map(|it| it.timer).unwrap_or_else(|| {
            let timer = new();
            namesakes.push(Called { offset, timer });
            timer
        }))
    }
}
