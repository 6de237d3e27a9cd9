//! Who calls whom in an x86-64 shared library, and what becomes of a panic at each call.
#![cfg(target_arch = "x86_64")]

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use gimli::{BaseAddresses, CieOrFde, EhFrame, EndianSlice, LittleEndian, Reader, UnwindSection};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use crate::harness::output_of;

const IN_CLEAN_UP: &str = "core::panicking::panic_in_cleanup";
const CANNOT_UNWIND: &str = "core::panicking::panic_cannot_unwind";

#[derive(Clone, Copy, PartialEq)]
pub enum OnPanic {
    Passes,
    Catches,
    Aborts,
    /// The table promises a mere clean-up, so a cancellation would run it too.
    CleansUpAndAborts,
    /// The call is part of unwinding, so something else has gone wrong before.
    IsSecond,
}

#[derive(Clone, Copy)]
pub enum Use {
    Call(u64),
    CallThroughPointer,
    /// Taken directly, or as part of a table. It is judged by the call that follows.
    AddressOf(u64),
}

pub struct Function {
    pub name: String,
    pub uses: Vec<(Use, OnPanic)>,
}

pub struct Library {
    pub functions: BTreeMap<u64, Function>,
    pub exports: BTreeSet<u64>,
}

struct Instruction<'a> {
    operation: &'a str,
    operands: &'a str,
    /// Where it jumps to, or the memory that it names.
    target: Option<u64>,
}

/// A row of an exception table.
struct CallSites {
    addresses: Range<u64>,
    landing_pad: u64,
    /// Positive for a catch, negative for "must not unwind", and zero for neither.
    action: i64,
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits.trim(), 16).ok()
}

/// Reads `address:\toperation operands # target <symbol>`.
fn instruction(line: &str) -> Option<(u64, Instruction<'_>)> {
    let (address, text) = line.split_once(":\t")?;
    let (operation, rest) = text.split_once(' ').unwrap_or((text, ""));
    let before_symbol = rest.split_once(" <").map(|parts| parts.0);
    let instruction = Instruction {
        operation,
        operands: rest.split_whitespace().next().unwrap_or_default(),
        target: before_symbol.and_then(|text| hex(text.rsplit(' ').next()?)),
    };
    Some((hex(address)?, instruction))
}

/// By the function's address. The format is the one that LLVM writes for `.gcc_except_table`.
fn exception_tables(file: &object::File) -> gimli::Result<BTreeMap<u64, Vec<CallSites>>> {
    let [frames, tables] = [".eh_frame", ".gcc_except_table"].map(|name| {
        let section = file.section_by_name(name).unwrap();
        (section.address(), section.data().unwrap())
    });
    let bases = BaseAddresses::default().set_eh_frame(frames.0);
    let frames = EhFrame::new(frames.1, LittleEndian);
    let (mut entries, mut all) = (frames.entries(&bases), BTreeMap::new());
    while let Some(entry) = entries.next()? {
        let CieOrFde::Fde(entry) = entry else {
            continue;
        };
        let frame = entry.parse(EhFrame::cie_from_offset)?;
        let (start, Some(table)) = (frame.initial_address(), frame.lsda()) else {
            continue;
        };
        let offset = (table.pointer() - tables.0) as usize;
        let mut actions = EndianSlice::new(&tables.1[offset..], LittleEndian);
        assert_eq!(actions.read_u8()?, gimli::DW_EH_PE_omit.0);
        if actions.read_u8()? != gimli::DW_EH_PE_omit.0 {
            actions.read_uleb128()?;
        }
        assert_eq!(actions.read_u8()?, gimli::DW_EH_PE_uleb128.0);
        let length = actions.read_uleb128()?;
        let (mut rows, mut sites) = (actions.split(length as usize)?, Vec::new());
        while !rows.is_empty() {
            let first = start + rows.read_uleb128()?;
            sites.push(CallSites {
                addresses: first..first + rows.read_uleb128()?,
                landing_pad: start + rows.read_uleb128()?,
                action: match rows.read_uleb128()? as usize {
                    0 => 0,
                    record => actions.range_from(record - 1..).read_sleb128()?,
                },
            });
        }
        all.insert(start, sites);
    }
    Ok(all)
}

struct Image<'a> {
    names: BTreeMap<u64, &'a str>,
    code: BTreeMap<u64, Instruction<'a>>,
    /// The words of data that the loader fills with an address in this library.
    pointers: BTreeMap<u64, u64>,
    /// Those that it fills with an address in another.
    imports: BTreeSet<u64>,
    /// The ends of variables, by their starts.
    variables: BTreeMap<u64, u64>,
    /// A table with no name, such as a vtable, ends at the next address that anything refers to.
    mentioned: BTreeSet<u64>,
    exception_tables: BTreeMap<u64, Vec<CallSites>>,
}

impl Image<'_> {
    /// The function at an address, or the one that the word there points to.
    fn function_at(&self, address: u64) -> Option<u64> {
        let address = *self.pointers.get(&address).unwrap_or(&address);
        self.names.contains_key(&address).then_some(address)
    }

    /// Adds an address, and all that the table at that address leads to.
    fn follow(&self, address: u64, found: &mut BTreeSet<u64>) {
        if !found.insert(address) || self.names.contains_key(&address) {
            return;
        }
        let table = match self.variables.range(..=address).next_back() {
            Some((&start, &end)) if address < end => start..end,
            _ => address..*(self.mentioned.range(address + 1..).next()).unwrap_or(&u64::MAX),
        };
        (self.pointers.range(table)).for_each(|(_, &target)| self.follow(target, found));
    }

    fn row(&self, function: u64, call: u64) -> Option<&CallSites> {
        let table = self.exception_tables.get(&function)?;
        table.iter().find(|row| row.addresses.contains(&call))
    }

    fn on_panic(&self, function: u64, call: u64) -> OnPanic {
        match self.row(function, call) {
            None if !self.exception_tables.contains_key(&function) => OnPanic::Passes,
            Some(row) if row.action == 0 && row.landing_pad == function => OnPanic::Passes,
            Some(row) if row.action == 0 => match self.end_of(row.landing_pad) {
                Some(CANNOT_UNWIND) => OnPanic::CleansUpAndAborts,
                _ => OnPanic::Passes,
            },
            Some(row) if row.action > 0 => OnPanic::Catches,
            Some(row) if self.end_of(row.landing_pad) == Some(IN_CLEAN_UP) => OnPanic::IsSecond,
            _ => OnPanic::Aborts,
        }
    }

    /// The first call from there on that does not return.
    fn end_of(&self, landing_pad: u64) -> Option<&str> {
        let (mut next, mut seen) = (vec![landing_pad], BTreeSet::new());
        while let Some(at) = next.pop() {
            let callee = self.code[&at].target.and_then(|it| self.function_at(it));
            match callee.map_or("", |it| self.names[&it]) {
                end @ (IN_CLEAN_UP | CANNOT_UNWIND | "_Unwind_Resume@plt") => return Some(end),
                _ if seen.insert(at) => next.extend(self.successors(at)),
                _ => {}
            }
        }
        None
    }

    /// Within the function, and leaving aside landing pads and jump tables.
    fn successors(&self, at: u64) -> impl Iterator<Item = u64> {
        let it = &self.code[&at];
        let goes_on = !["jmp", "ret", "ud2", "int3"].contains(&it.operation);
        let next = self.code.range(at + 1..).next().filter(|_| goes_on);
        let jump = it.target.filter(|_| it.operation.starts_with('j'));
        (next.map(|it| *it.0).into_iter().chain(jump))
            .filter(|to| self.code.contains_key(to) && !self.names.contains_key(to))
    }

    /// The instructions that may have given a register the value that it has at `at`.
    fn setters(&self, register: &str, at: u64, before: &BTreeMap<u64, Vec<u64>>) -> Vec<u64> {
        let (mut next, mut seen, mut found) = (vec![at], BTreeSet::new(), Vec::new());
        while let Some(at) = next.pop() {
            // The function's start, or a case of a jump table; but nothing reaches padding.
            let Some(earlier) = before.get(&at) else {
                let padding = ["nop", "cs", "data16", "xchg"];
                let is_padding =
                    (padding.iter()).any(|it| self.code[&at].operation.starts_with(it));
                found.extend((!is_padding).then_some(at));
                continue;
            };
            for &earlier in earlier.iter().filter(|&&earlier| seen.insert(earlier)) {
                let it = &self.code[&earlier];
                match it.operands.rsplit(',').next() == Some(register) && it.operation != "test" {
                    true => found.push(earlier),
                    false => next.push(earlier),
                }
            }
        }
        found
    }

    fn function(&self, addresses: Range<u64>) -> Function {
        let (start, code) = (addresses.start, self.code.range(addresses));
        let mut before: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
        for (&at, it) in code.clone() {
            let row = self.row(start, at).filter(|_| it.operation == "call");
            let landing_pad = row.map(|row| row.landing_pad).filter(|&pad| pad != start);
            for next in self.successors(at).chain(landing_pad) {
                before.entry(next).or_default().push(at);
            }
        }
        let (mut uses, mut called) = (Vec::new(), BTreeSet::new());
        for (&at, it) in code.clone() {
            let on_panic = match it.operation {
                "call" => self.on_panic(start, at),
                jump if jump.starts_with('j') => OnPanic::Passes,
                _ => continue,
            };
            // A function that is called often is kept in a register.
            let register = it
                .operands
                .strip_prefix('*')
                .filter(|it| it.starts_with('%'));
            for source in register.map_or(vec![at], |it| self.setters(it, at, &before)) {
                let Instruction {
                    operation, target, ..
                } = self.code[&source];
                let is_jump_table = it.operation == "jmp" && operation == "add";
                let is_elsewhere = target.is_some_and(|slot| self.imports.contains(&slot));
                if let Some(callee) = target.and_then(|target| self.function_at(target)) {
                    called.insert(source);
                    uses.push((Use::Call(callee), on_panic));
                } else if it.operands.starts_with('*') && !is_jump_table && !is_elsewhere {
                    uses.push((Use::CallThroughPointer, on_panic));
                }
            }
        }
        let mut on_panic = OnPanic::Passes;
        for (&at, it) in code.rev() {
            if it.operation == "call" {
                on_panic = self.on_panic(start, at);
            }
            let mut found = BTreeSet::new();
            if let Some(target) = it.target.filter(|_| !called.contains(&at)) {
                self.follow(target, &mut found);
            }
            found.retain(|address| self.names.contains_key(address));
            uses.extend(found.into_iter().map(|it| (Use::AddressOf(it), on_panic)));
        }
        let name = self.names[&start].into();
        Function { name, uses }
    }
}

impl Library {
    pub fn read(path: &Path) -> Self {
        let options = ["-d", "--demangle", "--no-show-raw-insn"];
        let listing = output_of(Command::new("objdump").args(options).arg(path));
        let bytes = std::fs::read(path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let own = |symbol: object::Symbol| symbol.is_definition().then(|| symbol.address());
        let pointer = |(place, relocation): (u64, object::Relocation)| match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = file.dynamic_symbol_table()?;
                Some((
                    place,
                    own(object::ObjectSymbolTable::symbol_by_index(&symbol, index).ok()?)?,
                ))
            }
            _ => Some((place, relocation.addend() as u64)),
        };
        let headings = listing
            .lines()
            .filter_map(|line| line.strip_suffix(">:")?.split_once(" <"));
        let variables = file
            .symbols()
            .filter(|it| it.kind() == object::SymbolKind::Data);
        let mut image = Image {
            names: headings
                .map(|(address, name)| (hex(address).unwrap(), name))
                .collect(),
            code: listing.lines().filter_map(instruction).collect(),
            pointers: file
                .dynamic_relocations()
                .unwrap()
                .filter_map(pointer)
                .collect(),
            variables: variables
                .map(|it| (it.address(), it.address() + it.size()))
                .collect(),
            imports: BTreeSet::new(),
            mentioned: BTreeSet::new(),
            exception_tables: exception_tables(&file).unwrap(),
        };
        image.imports = (file.dynamic_relocations().unwrap().map(|it| it.0))
            .filter(|place| !image.pointers.contains_key(place))
            .collect();
        image.mentioned = (image.code.values().filter_map(|it| it.target))
            .chain(
                image
                    .pointers
                    .values()
                    .chain(image.variables.keys())
                    .copied(),
            )
            .collect();
        let ends = image.names.keys().skip(1).chain([&u64::MAX]);
        Self {
            functions: (image.names.keys().zip(ends))
                .map(|(&start, &end)| (start, image.function(start..end)))
                .collect(),
            exports: (file.dynamic_symbols().filter_map(own))
                .filter(|address| image.names.contains_key(address))
                .collect(),
        }
    }
}
