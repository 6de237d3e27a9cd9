//! What a function is declared within, for those whose own names are not unique: lambdas,
//! Fortran's contained procedures, and OpenMP's regions.

use std::collections::BTreeMap;

use addr2line::gimli::{self, UnitOffset};

use crate::entries::{Entry, Units};
use crate::source_names;

/// How the functions of one unit lie in its source.
#[derive(Default)]
pub(crate) struct Outline {
    /// Such as `grid::solve::`, for each function that is inside another.
    pub prefixes: BTreeMap<UnitOffset, String>,
    /// The name in Fortran's `program` statement.
    pub program: Option<String>,
    /// The other functions that it defines, by file and line. Only a unit with regions needs them.
    definitions: BTreeMap<(String, u32), UnitOffset>,
}

impl Outline {
    pub fn last_before(&self, file: &str, line: u32) -> Option<UnitOffset> {
        let before = self
            .definitions
            .range((file.into(), 0)..=(file.into(), line));
        before.map(|found| *found.1).next_back()
    }
}

struct Level {
    depth: isize,
    offset: UnitOffset,
    is_function: bool,
    /// Its number among its parent's classes without names; and how many of those it has itself.
    number: u32,
    unnamed: u32,
}

/// Of the unit that `any` is in.
pub(crate) fn outline<'a>(units: &Units<'a>, any: &Entry<'a>) -> Outline {
    let (mut entries, mut found) = (any.unit.entries(), Outline::default());
    let (mut levels, mut defined) = (Vec::<Level>::new(), Vec::new());
    let name_of = |offset| {
        let name = String::from_utf8_lossy(units.name(any.at(offset))?);
        Some(source_names::module_of(&name).to_owned())
    };
    while let Ok(Some(entry)) = entries.next_dfs() {
        let is_function = entry.tag() == gimli::DW_TAG_subprogram;
        let is_class =
            [gimli::DW_TAG_structure_type, gimli::DW_TAG_class_type].contains(&entry.tag());
        levels.truncate(levels.partition_point(|level| level.depth < entry.depth()));
        if is_function && levels.iter().any(|level| level.is_function) {
            let part = |level: &Level| {
                name_of(level.offset).unwrap_or_else(|| format!("{{lambda#{}}}", level.number))
                    + "::"
            };
            (found.prefixes).insert(entry.offset(), levels.iter().map(part).collect());
        } else if is_function && !entry.has_attr(gimli::DW_AT_declaration) {
            defined.push(entry.offset());
        }
        if is_function && entry.has_attr(gimli::DW_AT_main_subprogram) {
            found.program = name_of(entry.offset());
        }
        if is_function || is_class || entry.tag() == gimli::DW_TAG_module {
            let is_unnamed = is_class && !entry.has_attr(gimli::DW_AT_name);
            let number = levels.last_mut().map_or(0, |parent| {
                parent.unnamed += u32::from(is_unnamed);
                parent.unnamed
            });
            levels.push(Level {
                depth: entry.depth(),
                offset: entry.offset(),
                is_function,
                number,
                unnamed: 0,
            });
        }
    }
    let is_region = |offset: &UnitOffset| {
        (units.symbol(any.at(*offset))).is_some_and(|name| name.starts_with(b".omp"))
    };
    if defined.iter().any(is_region) {
        let functions = defined.into_iter().filter(|offset| !is_region(offset));
        found.definitions = functions
            .filter_map(|offset| Some((units.definition(any.at(offset))?, offset)))
            .collect();
    }
    found
}
