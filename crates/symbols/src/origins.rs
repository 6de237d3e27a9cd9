//! Which machine functions are copies of one function of the source, told from the symbol table.
//!
//! Copies have their original's symbol with a suffix. Static functions of different files may have
//! the same symbol, but the table lists each file's own together. This runs at a function's first
//! call, so it demangles nothing and looks at no name but that function's.

use object::elf::{FileHeader64, STB_LOCAL, STT_FILE, STT_FUNC, STV_DEFAULT};
use object::read::elf::{Sym, SymbolTable};
use object::{NativeEndian, SymbolIndex};

use crate::debug_info;
use crate::demangle::parts;
use crate::elf::Elf;
use crate::source_names;

/// What link-time optimisers call the file that they have made of many.
const MERGED_FILES: [&[u8]; 3] = [b"", b"<artificial>", b"ld-temp.o"];

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Module,
    /// By the number of the file's symbol.
    File(u32),
    Merged,
}

/// Where a machine function comes from.
pub struct Origin {
    /// The same for all copies of a function, and for its namesakes.
    pub name: String,
    address: u64,
    scope: Scope,
    has_suffix: bool,
}

impl Origin {
    /// Whether two of one name are the same function. `None` if only their definitions can tell.
    pub fn is_same(&self, other: &Self, file: &Elf) -> Option<bool> {
        match (self.scope, other.scope) {
            _ if self.address == other.address || parts::is_unique(&self.name) => Some(true),
            (Scope::Merged, _) | (_, Scope::Merged) => None,
            (Scope::File(_), Scope::File(_)) | (Scope::Module, Scope::Module) => {
                Some(self.scope == other.scope)
            }
            (Scope::Module, Scope::File(_)) => other.is_same(self, file),
            (Scope::File(_), Scope::Module) => {
                let units = [self, other].map(|it| debug_info::unit_of(file, it.address));
                Some(self.has_suffix && units[0] == units[1])
            }
        }
    }
}

/// It holds none of its file's bytes, so the file need not stay mapped.
pub struct Index {
    /// Each function's address and the number of its symbol, in order.
    functions: Vec<(u64, u32)>,
    /// The numbers of the files' symbols, in order.
    files: Vec<u32>,
}

fn table<'a, 'e>(file: &'e Elf<'a>) -> &'e SymbolTable<'a, FileHeader64<NativeEndian>> {
    match file.has_all_symbols() {
        true => file.0.elf_symbol_table(),
        false => file.0.elf_dynamic_symbol_table(),
    }
}

impl Index {
    pub fn of(file: &Elf) -> Self {
        let (mut functions, mut files) = (Vec::new(), Vec::new());
        for (symbol, number) in table(file).iter().zip(0..) {
            match symbol.st_type() {
                STT_FUNC if !symbol.is_undefined(NativeEndian) => {
                    functions.push((symbol.st_value(NativeEndian), number));
                }
                STT_FILE => files.push(number),
                _ => {}
            }
        }
        functions.sort_unstable();
        Self { functions, files }
    }

    /// Of the function that has this address. `file` is the one that was indexed.
    pub fn origin(&self, file: &Elf, address: u64) -> Option<Origin> {
        let table = table(file);
        let symbol_of = |number: u32| table.symbol(SymbolIndex(number as usize)).ok();
        let name_of = |number| table.symbol_name(NativeEndian, symbol_of(number)?).ok();
        let before = &self.functions[..self.functions.partition_point(|it| it.0 <= address)];
        let start = before.last()?.0;
        let aliases = before.iter().rev().take_while(|it| it.0 == start);
        let names = aliases.filter_map(|&(_, number)| Some((name_of(number)?, number)));
        let (name, number) = names.min_by_key(|&(name, _)| (name.len(), name))?;
        let symbol = symbol_of(number)?;
        (address - start < symbol.st_size(NativeEndian).max(1)).then_some(())?;

        let name = String::from_utf8_lossy(name);
        let found = source_names::split(&name);
        let files_before = self.files.partition_point(|&file| file < number);
        let source = self.files[..files_before].last().copied();
        let scope = match source.and_then(|source| Some((source, name_of(source)?))) {
            _ if name.contains(".lto_priv.") => Scope::Merged,
            _ if symbol.st_bind() != STB_LOCAL || symbol.st_visibility() != STV_DEFAULT => {
                Scope::Module
            }
            // GNU's linker lists the hidden functions last, under no name.
            Some((_, b"")) if files_before == self.files.len() => Scope::Module,
            Some((source, name)) if !MERGED_FILES.contains(&name) => Scope::File(source),
            _ => Scope::Merged,
        };
        let function = parts::without_variant(found.function);
        Some(Origin {
            name: [&*function, found.number.unwrap_or_default(), found.region].join("/"),
            address: start,
            scope,
            has_suffix: found.function != name,
        })
    }
}
