//! The entries of debug information that describe functions.
//!
//! A copy of a function has an entry that refers to the original's, and after link-time
//! optimisation that one is in another unit.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use addr2line::gimli::{self, AttributeValue, DwAt, Dwarf, Unit, UnitHeader, UnitOffset};

use crate::debug_info::Reader;

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub unit: Arc<Unit<Reader<'a>>>,
    pub offset: UnitOffset,
}

impl<'a> Entry<'a> {
    /// Another of the same unit.
    pub fn at(&self, offset: UnitOffset) -> Self {
        let unit = self.unit.clone();
        Self { unit, offset }
    }

    pub fn unit_offset(&self) -> usize {
        self.unit.header.offset().0
    }

    fn value(&self, name: DwAt) -> Option<AttributeValue<Reader<'a>>> {
        self.unit.entry(self.offset).ok()?.attr_value(name)
    }
}

pub(crate) struct Units<'a> {
    dwarf: Arc<Dwarf<Reader<'a>>>,
    /// In order.
    headers: OnceCell<Vec<UnitHeader<Reader<'a>>>>,
    read: RefCell<BTreeMap<usize, Arc<Unit<Reader<'a>>>>>,
    /// By the unit's place in its section.
    first_lines: RefCell<BTreeMap<usize, Lines>>,
}

/// Addresses in order, each with the number of a file, and a line.
type Lines = Vec<(u64, u64, u64)>;

impl<'a> Units<'a> {
    pub fn new(dwarf: Arc<Dwarf<Reader<'a>>>) -> Self {
        Self {
            dwarf,
            headers: OnceCell::new(),
            read: RefCell::default(),
            first_lines: RefCell::default(),
        }
    }

    fn headers(&self) -> &[UnitHeader<Reader<'a>>] {
        let mut headers = self.dwarf.units();
        (self.headers).get_or_init(|| std::iter::from_fn(|| headers.next().ok()?).collect())
    }

    /// The unit that holds this place of the section.
    fn unit(&self, place: usize) -> Option<Arc<Unit<Reader<'a>>>> {
        let after = self.headers().partition_point(|it| it.offset().0 <= place);
        let (index, mut read) = (after.checked_sub(1)?, self.read.borrow_mut());
        if let Some(unit) = read.get(&index) {
            return Some(unit.clone());
        }
        let unit = self.dwarf.unit(self.headers()[index]).ok()?;
        Some(read.entry(index).or_insert(unit.into()).clone())
    }

    pub fn entry(&self, unit: usize, offset: UnitOffset) -> Option<Entry<'a>> {
        self.unit(unit).map(|unit| Entry { unit, offset })
    }

    /// An entry, and those that it is a copy or the definition of.
    pub fn origins(&self, first: Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        const MOST: usize = 5;
        let origin = |entry: &Entry<'a>| {
            let origin = entry.value(gimli::DW_AT_abstract_origin);
            match origin.or_else(|| entry.value(gimli::DW_AT_specification))? {
                AttributeValue::UnitRef(offset) => Some(entry.at(offset)),
                AttributeValue::DebugInfoRef(place) => {
                    let unit = self.unit(place.0)?;
                    let offset = place.to_unit_offset(&unit.header)?;
                    Some(Entry { unit, offset })
                }
                _ => None,
            }
        };
        std::iter::successors(Some(first), origin).take(MOST)
    }

    fn text(&self, entry: Entry<'a>, name: DwAt) -> Option<&'a [u8]> {
        self.origins(entry).find_map(|entry| {
            let text = self.dwarf.attr_string(&entry.unit, entry.value(name)?);
            Some(text.ok()?.slice())
        })
    }

    pub fn name(&self, entry: Entry<'a>) -> Option<&'a [u8]> {
        self.text(entry, gimli::DW_AT_name)
    }

    /// The linker's name, or else the source's.
    pub fn symbol(&self, entry: Entry<'a>) -> Option<&'a [u8]> {
        (self.text(entry.clone(), gimli::DW_AT_linkage_name)).or_else(|| self.name(entry))
    }

    /// The file and the line. A definition leaves out what it shares with its declaration.
    pub fn definition(&self, entry: Entry<'a>) -> Option<(String, u32)> {
        let line = |entry: Entry| entry.value(gimli::DW_AT_decl_line)?.udata_value();
        let line = self.origins(entry.clone()).find_map(line)?;
        let file =
            self.origins(entry)
                .find_map(|entry| match entry.value(gimli::DW_AT_decl_file)? {
                    AttributeValue::FileIndex(index) => self.file(&entry.unit, index),
                    _ => None,
                })?;
        Some((file, line.try_into().ok().filter(|&line| line > 0)?))
    }

    /// The file and the line of the first row for an address. `addr2line` gives the last one's.
    pub fn first_line(&self, entry: &Entry<'a>, address: u64) -> Option<(String, u32)> {
        let mut all = self.first_lines.borrow_mut();
        let lines = all.entry(entry.unit_offset()).or_insert_with(|| {
            let (mut lines, mut rows) = (
                Lines::new(),
                entry.unit.line_program.clone().map(|it| it.rows()),
            );
            while let Some((_, row)) = rows.as_mut().and_then(|rows| rows.next_row().ok()?) {
                let line = row.line().filter(|_| !row.end_sequence());
                lines.extend(line.map(|line| (row.address(), row.file_index(), line.get())));
            }
            lines.sort_by_key(|line| line.0);
            lines.dedup_by_key(|line| line.0);
            lines
        });
        let (_, file, line) = lines[lines.binary_search_by_key(&address, |line| line.0).ok()?];
        Some((self.file(&entry.unit, file)?, line.try_into().ok()?))
    }

    /// Spelt as `addr2line` spells it.
    fn file(&self, unit: &Unit<Reader<'a>>, index: u64) -> Option<String> {
        let header = unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let folder = file
            .directory(header)
            .filter(|_| file.directory_index() != 0);
        let texts = (folder.into_iter().chain([file.path_name()]))
            .filter_map(|text| self.dwarf.attr_string(unit, text).ok());
        let parts = unit.comp_dir.into_iter().chain(texts);
        let path = PathBuf::from_iter(parts.map(|part| part.to_string_lossy().into_owned()));
        path.into_os_string().into_string().ok()
    }

    fn each(&self) -> impl Iterator<Item = Unit<Reader<'a>>> {
        (self.headers().iter()).filter_map(|header| self.dwarf.unit(*header).ok())
    }

    pub fn files(&self) -> impl Iterator<Item = String> {
        self.each().flat_map(move |unit| {
            let count = (unit.line_program.as_ref()).map_or(0, |it| it.header().file_names().len());
            (0..=count as u64).filter_map(move |index| self.file(&unit, index))
        })
    }

    /// Whether `is_wanted` holds for the symbol of every function.
    pub fn all_functions(&self, is_wanted: &mut dyn FnMut(&[u8]) -> bool) -> bool {
        self.each().map(Arc::new).all(|unit| {
            let mut entries = unit.entries();
            while let Ok(Some(entry)) = entries.next_dfs() {
                if entry.tag() == gimli::DW_TAG_subprogram
                    && !entry.has_attr(gimli::DW_AT_declaration)
                {
                    let (unit, offset) = (unit.clone(), entry.offset());
                    if self
                        .symbol(Entry { unit, offset })
                        .is_some_and(|it| !is_wanted(it))
                    {
                        return false;
                    }
                }
            }
            true
        })
    }
}
