//! The functions at an address as their source has them, for samples and for timers alike.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::debug_info::Scope;
use crate::lookup::Symbols;
use crate::place::{Definition, Frame};
use crate::source_names::{self, Parts};
use crate::spelling;
use crate::unnamed::{self, Extents, Table};

/// How the symbols of gfortran's, Flang's, Intel's and NVIDIA's runtime libraries begin.
const FORTRAN_RUNTIMES: [&str; 5] = [
    "_gfortran_",
    "_FortranA",
    "for_write_seq",
    "for_set_reentrancy",
    "pgf90_",
];
const FORTRAN_ENDINGS: [&str; 6] = [".f", ".for", ".f77", ".f90", ".f95", ".f03"];

/// Such as `libx.so+0x1a40`.
pub fn name_by_address(module: &Path, address: u64) -> String {
    let name = module.file_name().unwrap_or_default();
    format!("{}+{address:#x}", name.display())
}

/// Names the addresses of one module.
pub struct Frames<'a> {
    symbols: Symbols<'a>,
    path: Box<Path>,
    linkage: Vec<Table<'a>>,
    extents: OnceCell<Extents>,
    imports: OnceCell<BTreeMap<u64, &'a [u8]>>,
    has_fortran: OnceCell<bool>,
    program_name: OnceCell<Option<String>>,
}

impl<'a> Frames<'a> {
    pub fn new(symbols: Symbols<'a>, path: &Path) -> Self {
        Self {
            linkage: Table::all_of(&symbols.module),
            symbols,
            path: path.into(),
            extents: OnceCell::new(),
            imports: OnceCell::new(),
            has_fortran: OnceCell::new(),
            program_name: OnceCell::new(),
        }
    }

    pub fn has_lines(&self) -> bool {
        self.symbols.debug_info.is_some()
    }

    pub fn has_unread_lines(&self) -> bool {
        self.symbols.has_unread_lines
    }

    /// The innermost inlined function first. There is always one.
    pub fn at(&self, address: u64) -> Vec<Frame> {
        if let Some(entry) = self.linkage.iter().find_map(|table| table.entry(address)) {
            let imports = (self.imports).get_or_init(|| self.symbols.module.imports().collect());
            let function = match unnamed::imported(entry, imports) {
                Some(symbol) => self.source_name(symbol, None, address),
                None => name_by_address(&self.path, entry.0),
            };
            return vec![self.frame(function + "@plt", Scope::default())];
        }
        let mut scopes = self.symbols.scopes(address);
        let outermost = scopes.pop().unwrap_or_default();
        let function = match self.symbol(address, &outermost) {
            Some(symbol) => self.full_name(symbol, &outermost, address),
            None => self.name_without_symbol(address),
        };
        let inlined = scopes.into_iter().filter_map(|scope| {
            Some(self.frame(self.full_name(scope.name?, &scope, address), scope))
        });
        inlined.chain([self.frame(function, outermost)]).collect()
    }

    /// The link-time address of a byte of the file.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        self.symbols.module.address_of(offset)
    }

    /// The machine function that has this address, whatever is inlined there.
    pub fn definition(&self, address: u64) -> Option<Definition> {
        let outermost = self.symbols.scopes(address).pop().unwrap_or_default();
        let symbol = self.symbol(address, &outermost)?;
        let info = self.symbols.debug_info.as_ref();
        let defined = info.and_then(|info| info.definition(address, &outermost));
        // GCC places the program's own version of a built-in function where a system header declares it.
        let is_systems = |file: &str| file.contains("/usr/include/");
        let is_programs = outermost
            .file
            .as_deref()
            .is_some_and(|file| !is_systems(file));
        let defined = defined.filter(|place| !(is_programs && is_systems(&place.0)));
        Some(Definition {
            function: self.full_name(symbol, &outermost, address),
            symbol: source_names::split(&String::from_utf8_lossy(symbol))
                .function
                .into(),
            // What the compiler has made up, such as an OpenMP region, has only its code's lines.
            place: defined.or(outermost.file.zip(outermost.line)),
        })
    }

    /// Shows `visit` each function that the module defines or calls, by its name and its symbol.
    /// With `inlined`, those that only debug information knows. It stops when `visit` says `false`.
    pub fn each_function(&self, inlined: bool, visit: &mut dyn FnMut(&str, &str) -> bool) {
        let mut visit = |symbol: &[u8]| {
            let text = String::from_utf8_lossy(symbol);
            let function = source_names::split(&text).function;
            visit(&source_names::of(function, || self.has_fortran()), function)
        };
        _ = match (inlined, &self.symbols.debug_info) {
            (true, info) => info
                .iter()
                .all(|info| info.units().all_functions(&mut visit)),
            (false, _) => (self.symbols.functions.names())
                .chain(self.symbols.module.imports().map(|import| import.1))
                .all(visit),
        };
    }

    /// Every source file and header that its debug information has lines of.
    pub fn source_files(&self) -> BTreeSet<String> {
        (self.symbols.debug_info.iter())
            .flat_map(|info| info.units().files())
            .collect()
    }

    /// The texts among its constants.
    pub fn literals(&self) -> impl Iterator<Item = &'a str> {
        let constants = self.symbols.module.stored(".rodata").map(|it| it.data);
        let pieces = constants.unwrap_or_default().split(|&byte| byte == 0);
        pieces.filter_map(|piece| piece.utf8_chunks().last().map(|chunk| chunk.valid()))
    }

    /// Debug information has a function's internal name, or no scope and no parameters.
    fn symbol(&self, address: u64, outermost: &Scope<'a>) -> Option<&'a [u8]> {
        (self.symbols.functions.most_readable(address)).or(outermost.name)
    }

    /// With what it is inside of, where its own name does not say.
    fn full_name(&self, symbol: &[u8], scope: &Scope, address: u64) -> String {
        let name = self.source_name(symbol, scope.is_fortran, address);
        let Some(info) = &self.symbols.debug_info else {
            return name;
        };
        // Before version 17, Clang gives an OpenMP region no name but its suffix.
        if name.starts_with(".omp") {
            let host = info.function_around(address, scope);
            return host.map_or(String::new(), |it| self.source_name(it, None, address)) + &name;
        }
        let is_bare = name == "operator()" || scope.is_fortran == Some(true) && !name.contains(':');
        let prefix = is_bare.then(|| info.prefix(address, scope)).flatten();
        match (prefix, name.split_once('.')) {
            (Some(prefix), None) => prefix + &name,
            // A region is declared inside its function.
            (Some(prefix), Some((function, _))) => {
                match prefix.split_once(&format!("::{function}::")) {
                    Some((host, _)) => format!("{host}::{name}"),
                    None => name,
                }
            }
            (None, _) => name,
        }
    }

    fn frame(&self, function: String, scope: Scope) -> Frame {
        Frame {
            function,
            file: spelling::of(scope.file.as_ref().map_or(&*self.path, Path::new)),
            line: scope.file.and(scope.line).unwrap_or(0),
            is_deferred: false,
        }
    }

    fn source_name(&self, symbol: &[u8], is_fortran: Option<bool>, address: u64) -> String {
        let symbol = String::from_utf8_lossy(symbol);
        let Parts {
            function, region, ..
        } = source_names::split(&symbol);
        if source_names::MAIN_PROGRAMS.contains(&function) {
            let find = || self.symbols.debug_info.as_ref()?.program_name(address);
            let name = self.program_name.get_or_init(find).as_deref();
            return [name.unwrap_or(function), region].concat();
        }
        // glibc's cold pieces and inlined functions go by its internal names.
        let is_internal =
            symbol.starts_with("__GI_") || symbol.ends_with(".cold") && !symbol.starts_with("_Z");
        let alias = is_internal.then(|| self.symbols.functions.alias_of(function.as_bytes()));
        let alias = alias.flatten().map(String::from_utf8_lossy);
        let function = alias
            .as_deref()
            .map_or(function, |it| source_names::split(it).function);
        let function = function.strip_prefix("__GI_").unwrap_or(function);
        source_names::of(function, || {
            is_fortran.unwrap_or_else(|| self.has_fortran())
        }) + region
    }

    /// Whether the module was made from a Fortran file, or calls a Fortran runtime.
    pub fn has_fortran(&self) -> bool {
        *self.has_fortran.get_or_init(|| {
            let module = &self.symbols.module.0;
            let symbols = module.dynamic_symbols().chain(module.symbols());
            symbols.filter_map(|symbol| symbol.name().ok()).any(|name| {
                let ending = name.rfind('.').map_or("", |at| &name[at..]);
                FORTRAN_RUNTIMES.iter().any(|start| name.starts_with(start))
                    || FORTRAN_ENDINGS
                        .iter()
                        .any(|it| it.eq_ignore_ascii_case(ending))
            })
        })
    }

    fn name_without_symbol(&self, address: u64) -> String {
        let functions = &self.symbols.functions;
        let extents = self
            .extents
            .get_or_init(|| Extents::of(&self.symbols.module));
        match extents.nearest(address) {
            Some(extent) if extent.contains(&address) => match functions.unsized_at(extent.start) {
                Some(symbol) => self.source_name(symbol, None, address),
                None => name_by_address(&self.path, extent.start),
            },
            // Code with no table either is one piece, from where the last known function ends.
            before => {
                let end = before.map(|it| it.end).max(functions.end_before(address));
                let sections = self.symbols.module.0.sections();
                let start = sections
                    .map(|it| it.address())
                    .filter(|&start| start <= address)
                    .max();
                name_by_address(&self.path, end.max(start).unwrap_or(0))
            }
        }
    }
}
