//! Names that no reader misreads. The files have no escapes, so the name itself must be safe.

pub mod calls;
pub mod collectives;
pub mod heap;
pub mod io;
pub(crate) mod markers;
pub mod mpi;
pub mod openmp;
pub mod samples;
pub mod waits;

use std::borrow::Cow;
use std::hash::BuildHasher;

pub const ROOT: &str = ".TAU application";
pub const PATH_SEPARATOR: &str = " => ";
pub const THROTTLED_MARK: &str = " [THROTTLED]";

/// pprof overruns its buffer on a row of 65,536 bytes.
pub(crate) const LONGEST_NAME: usize = 64_000;
const LONGEST_GROUPS: usize = 1000;

/// A timer's own name, which must not look like a call path or a broken source location.
pub fn timer(given: &[u8]) -> Cow<'_, str> {
    shorten(markers::defused(event(given)))
}

/// An event's name. `=>` stays: ParaProf draws the tree of context events from it.
pub fn event(given: &[u8]) -> Cow<'_, str> {
    // Nearly every name, told without decoding it.
    if given.first().is_some_and(u8::is_ascii_graphic)
        && !any(given.iter(), |byte| !matches!(byte, b' '..=b'~'))
        && let Ok(name) = str::from_utf8(given)
    {
        return name.into();
    }
    let mut name = String::from_utf8_lossy(given);
    let is_unfit = |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    if name.contains(is_unfit) {
        name = name.replace(is_unfit, " ").into();
    }
    if name.trim().is_empty() {
        "(unnamed)".into()
    } else {
        name
    }
}

/// Bytes that are no UTF-8 are taken for Latin-1, so that names that differ in them stay apart.
pub fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::from).unwrap_or_else(|_| {
        let parts = bytes.utf8_chunks().flat_map(|part| {
            (part.valid().chars()).chain(part.invalid().iter().map(|&byte| char::from(byte)))
        });
        parts.collect()
    })
}

/// What makes two names one row. ParaProf trims names, and collapses their blanks.
#[inline]
pub fn identity(name: &str) -> Cow<'_, str> {
    match has_spare_blanks(name) {
        true => without_spare_blanks(name),
        false => name.into(),
    }
}

/// Whether it has a tab, or a blank that is first, last or after another.
#[inline]
fn has_spare_blanks(name: &str) -> bool {
    let bytes = name.as_bytes();
    let [first, rest @ ..] = bytes else {
        return false;
    };
    let is_spare =
        |(&before, &byte): (&u8, &u8)| (byte == b'\t') | (byte == b' ') & (before == b' ');
    matches!(first, b' ' | b'\t') || name.ends_with(' ') || any(bytes.iter().zip(rest), is_spare)
}

/// Looks at every item, which lets the compiler take many bytes in a step.
#[inline]
fn any<T>(items: impl Iterator<Item = T>, is_it: impl Fn(T) -> bool) -> bool {
    items.fold(false, |found, item| found | is_it(item))
}

fn without_spare_blanks(name: &str) -> Cow<'_, str> {
    let name = name.trim_matches([' ', '\t']);
    if !has_spare_blanks(name) {
        return name.into();
    }
    let words = name.split([' ', '\t']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").into()
}

/// What a timer's row goes by in reports: the same, whether or not a thread throttled it.
pub fn plain(name: &str) -> String {
    identity(&name.replace(THROTTLED_MARK, "")).into()
}

/// The function in `function [{file} {line,0}]`, as the timers of a compiler's hooks are named.
pub fn hooked_function(timer: &str) -> Option<&str> {
    let (function, place) = timer.strip_suffix(",0}]")?.rsplit_once(" [{")?;
    (!place.contains("}-{") && openmp::parse(timer).is_none()).then_some(function)
}

/// The groups in a spelling such as `TAU_USER | TAU_IO`, joined by bare bars.
pub fn groups(spelling: &[u8]) -> String {
    let spelling = String::from_utf8_lossy(spelling);
    let is_unfit = |c: char| c == '"' || c.is_whitespace() || c.is_control();
    let (mut all, mut length) = (Vec::<String>::new(), 0);
    for group in spelling
        .split('|')
        .map(str::trim)
        .filter(|group| !group.is_empty())
    {
        let group = if group == "TAU_MESSAGE" { "MPI" } else { group };
        let group = group.replace(is_unfit, "_").replace("=>", "__");
        if !all.contains(&group) {
            length += group.len();
            all.push(group);
        }
        if length > LONGEST_GROUPS {
            break;
        }
    }
    start_of(&all.join("|"), LONGEST_GROUPS).into()
}

pub(crate) fn start_of(text: &str, most: usize) -> &str {
    let end = (0..=most.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Fits a name into a row, keeping different names different. A path keeps its last frames.
pub(crate) fn shorten(name: Cow<'_, str>) -> Cow<'_, str> {
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let mark = format!(
        "(shortened {:016x})",
        rustc_hash::FxBuildHasher.hash_one(&*name)
    );
    let first = name.split(PATH_SEPARATOR).next().unwrap_or_default();
    let head = start_of(first, LONGEST_NAME / 2);
    let head = match head.len() < first.len() {
        true => head.replace("[{", "[ ").replace("[ <", "[  ").into(),
        false => Cow::from(head),
    };
    let room = LONGEST_NAME - head.len() - mark.len() - PATH_SEPARATOR.len();
    let mut separators = name.match_indices(PATH_SEPARATOR).map(|found| found.0);
    match separators.find(|at| name.len() - at <= room) {
        Some(at) => [&*head, PATH_SEPARATOR, &mark, &name[at..]].concat().into(),
        None if first.len() < name.len() => [&*head, PATH_SEPARATOR, &mark].concat().into(),
        None => [&*head, " ", &mark].concat().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sound_names_are_kept() {
        for name in [
            "MPI_Send()  ",
            "say \"hi\" <&>\\\tgröße",
            "void f(int) C [{a/b.c} {13,1}-{16,1}]",
            "f [{b.c} {13}] int (int, int)",
            "f  [ <n> = <5> ]  ",
            "parallel [OpenMP location: file:a.c <31, 48>]",
            "!$omp parallel @a.f:31",
        ] {
            assert_eq!(timer(name.as_bytes()), name);
        }
    }

    #[test]
    fn hazards_are_defused() {
        let cases: [(&[u8], &str); 13] = [
            (b"two\r\nlines\x1b", "two  lines "),
            (b"caf\xe9", "caf\u{fffd}"),
            (b" \n ", "(unnamed)"),
            (b"operator<=>", "operator<= >"),
            (b"f [{a.c} {0, 0}]", "f [ {a.c} {0, 0}]"),
            (b"f[{a.c} {1}]", "f[ {a.c} {1}]"),
            (b"f [{my file} {1}]", "f [ {my file} {1}]"),
            (b"f [{a.c}]", "f [ {a.c}]"),
            (b"f [ <n", "f [<n"),
            (b"f [  <n", "f [<n"),
            (b"f [OpenMP location: x]", "f [OpenMP location : x]"),
            (b"!$omp do @a:b", "! $omp do @a:b"),
            (b"file:a line:x", "file:a line :x"),
        ];
        for (given, expected) in cases {
            assert_eq!(timer(given), expected);
        }
        assert_eq!(event(b"e : a => b"), "e : a => b");
    }

    #[test]
    fn blanks_make_no_difference_to_identity() {
        for name in ["a b", " a b", "a b ", "a  b", "a\tb", "\ta \t b\t"] {
            assert_eq!(identity(name), "a b", "{name:?}");
        }
        assert_eq!(["", " ", "\t "].map(identity), ["", "", ""]);
    }

    #[test]
    fn groups_are_joined_by_bare_bars() {
        let spelling = b"TAU_MESSAGE | MY \"G\" || TAU_IO|TAU_IO";
        assert_eq!(groups(spelling), "MPI|MY__G_|TAU_IO");
        let very_many = String::from_iter((0..300_000).map(|number| format!("{number}|")));
        assert_eq!(groups(very_many.as_bytes()), very_many[..LONGEST_GROUPS]);
    }

    #[test]
    fn long_names_fit_and_stay_distinct() {
        let long = |middle: &str| format!("{0}{middle}{0}last", "frame => ".repeat(9000));
        let [a, b] = ["a => ", "b => "].map(|middle| shorten(long(middle).into()).into_owned());
        assert!(a != b && a.len() <= LONGEST_NAME && a.ends_with("frame => last"));
        let single = "é".repeat(50_000);
        assert!(timer(single.as_bytes()).len() <= LONGEST_NAME);
    }
}
