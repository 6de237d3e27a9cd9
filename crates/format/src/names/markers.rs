//! Readers take some parts of a timer's name for a path, a source location or a parameter, and
//! fail if the rest is not as they expect. Such a marker is broken up by a blank.

use std::borrow::Cow;

use super::{any, identity};

/// `name` with every misleading marker broken up.
pub(super) fn defused(mut name: Cow<'_, str>) -> Cow<'_, str> {
    if !any(name.bytes(), |byte| matches!(byte, b'=' | b'[' | b':')) {
        return name;
    }
    if name.contains("=>") {
        name = name.replace("=>", "= >").into();
    }
    if name.contains("[{") && !has_exact_location(&name) {
        name = name.replace("[{", "[ {").into();
    }
    // ParaProf collapses blanks before it looks for the remaining markers.
    if name.contains('<') && !parameters_parse(&identity(&name)) {
        name = without_parameter_markers(&name).into();
    }
    if name.contains("file:") && name.contains("line:") {
        name = name.replace("line:", "line :").into();
    }
    if name.contains("location:") && !openmp_location_parses(&identity(&name)) {
        name = name.replace("location:", "location :").into();
    }
    if name.trim_start().starts_with("!$omp") && !openmp_line_parses(&name) {
        name = name.replacen("!$omp", "! $omp", 1).into();
    }
    name
}

/// As `str::split_once`, whose search takes longer to prepare than a name takes to read.
#[inline(always)]
fn split_at<'a>(text: &'a str, marker: &str) -> Option<(&'a str, &'a str)> {
    let at = (text.as_bytes().windows(marker.len())).position(|part| part == marker.as_bytes())?;
    Some((&text[..at], &text[at + marker.len()..]))
}

/// Whether the name holds one ` [{file} {13,1}-{16,1}]`, ` [{file} {13,1}]` or ` [{file} {13}]`.
fn has_exact_location(name: &str) -> bool {
    let parts = split_at(name, "[{").and_then(|(before, rest)| {
        let (file, rest) = split_at(rest, "} {")?;
        let (span, after) = split_at(rest, "}]")?;
        Some((before, file, span, after))
    });
    let Some((before, file, span, after)) = parts else {
        return false;
    };
    let span_is_exact = match split_at(span, "}-{") {
        Some((start, end)) => is_position(start) && is_position(end),
        None => is_position(span) || is_number(span),
    };
    span_is_exact
        && before.ends_with(' ')
        && !before.trim().is_empty()
        && !before.contains("}]")
        && !file.is_empty()
        && !file.contains([' ', '\t', '{', '}'])
        && !after.contains(['{', '}'])
}

fn is_position(text: &str) -> bool {
    text.split_once(',')
        .is_some_and(|(line, column)| is_number(line) && is_number(column))
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit()) && text.parse::<i32>().is_ok()
}

/// Whether `[ <`, and each `, <` after it, opens a whole `<key> = <value>`.
fn parameters_parse(name: &str) -> bool {
    let mut next = name.split_once("[ <");
    while let Some((_, pair)) = next {
        let value = pair.split_once("> = <").map(|(_, value)| value);
        let Some((_, rest)) = value.and_then(|value| value.split_once('>')) else {
            return false;
        };
        next = rest.split_once(", <");
    }
    true
}

fn without_parameter_markers(name: &str) -> String {
    let pieces = name.split('[').enumerate().map(|(index, piece)| {
        let tight = piece.trim_start_matches([' ', '\t']);
        if index > 0 && tight.starts_with('<') {
            tight
        } else {
            piece
        }
    });
    pieces.collect::<Vec<_>>().join("[")
}

/// Opari's `parallel [OpenMP location: file:a.c <31, 48>]`, or no such marker.
fn openmp_location_parses(name: &str) -> bool {
    let is_whole = |(before, rest): (&str, &str)| {
        let lines = rest
            .split_once('>')
            .and_then(|(lines, _)| lines.split_once(','));
        before.contains("file:")
            && !before.contains([',', '>'])
            && lines.is_some_and(|(first, last)| is_number(first.trim()) && is_number(last.trim()))
    };
    !name.contains("OpenMP location:") || name.split_once('<').is_some_and(is_whole)
}

/// Opari's `!$omp parallel @a.f:31`, or no colon after the last `@`.
fn openmp_line_parses(name: &str) -> bool {
    name.rsplit_once('@')
        .and_then(|(_, place)| place.rsplit_once(':'))
        .is_none_or(|(_, line)| is_number(line.trim_end()))
}

/// pprof cuts from the first `[{` to the first `}]`, and garbles the row if they are reversed.
pub(crate) fn has_stray_end_before_location(name: &str) -> bool {
    // Most names have no location, or end with their only one.
    let [_, inner @ .., _, _] = name.as_bytes() else {
        return false;
    };
    any(name.as_bytes().iter().zip(inner), |(&a, &b)| {
        (a == b'}') & (b == b']')
    }) && stray_ends(name)
        .next()
        .is_some_and(|at| name[at..].contains("[{"))
}

pub(crate) fn break_stray_ends(name: &mut String) {
    for at in stray_ends(name).collect::<Vec<_>>().into_iter().rev() {
        name.insert(at + 1, ' ');
    }
}

/// The place of each `}]` that closes no `[{`.
fn stray_ends(name: &str) -> impl Iterator<Item = usize> {
    let mut from = 0;
    let ends = name.match_indices("}]").map(|found| found.0);
    ends.filter(move |&at| !name[std::mem::replace(&mut from, at)..at].contains("[{"))
}
