//! What a function is declared within, for those whose own names are not unique: lambdas, and
//! Fortran's contained procedures.

use std::collections::BTreeMap;

use addr2line::gimli::{self, AttributeValue, UnitOffset, UnitRef};

use crate::debug_info::Reader;

/// Such as `grid::solve::`, for each of a unit's functions that is inside another.
pub(crate) type Prefixes = BTreeMap<UnitOffset, String>;

/// An entry, and those that it is a copy or the definition of.
pub(crate) fn origins(
    unit: UnitRef<Reader>,
    first: UnitOffset,
) -> impl Iterator<Item = UnitOffset> {
    const MOST: usize = 4;
    let origin = move |&offset: &UnitOffset| {
        let entry = unit.entry(offset).ok()?;
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
        match origin.or_else(|| entry.attr_value(gimli::DW_AT_specification))? {
            AttributeValue::UnitRef(origin) => Some(origin),
            _ => None,
        }
    };
    std::iter::successors(Some(first), origin).take(MOST)
}

fn name_of(unit: UnitRef<Reader>, offset: UnitOffset) -> Option<String> {
    let name = |offset| unit.entry(offset).ok()?.attr_value(gimli::DW_AT_name);
    let name = unit
        .attr_string(origins(unit, offset).find_map(name)?)
        .ok()?;
    Some(name.to_string_lossy().into())
}

struct Level {
    depth: isize,
    offset: UnitOffset,
    is_function: bool,
    /// Its number among its parent's classes without names; and how many of those it has itself.
    number: u32,
    unnamed: u32,
}

pub(crate) fn prefixes(unit: UnitRef<Reader>) -> Prefixes {
    let (mut entries, mut found) = (unit.entries(), Prefixes::new());
    let mut levels: Vec<Level> = Vec::new();
    while let Ok(Some(entry)) = entries.next_dfs() {
        let is_function = entry.tag() == gimli::DW_TAG_subprogram;
        let is_class =
            [gimli::DW_TAG_structure_type, gimli::DW_TAG_class_type].contains(&entry.tag());
        levels.truncate(levels.partition_point(|level| level.depth < entry.depth()));
        if is_function && levels.iter().any(|level| level.is_function) {
            let part = |level: &Level| {
                name_of(unit, level.offset)
                    .unwrap_or_else(|| format!("{{lambda#{}}}", level.number))
                    + "::"
            };
            found.insert(entry.offset(), levels.iter().map(part).collect());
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
    found
}
