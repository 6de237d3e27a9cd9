//! Fits a function's name into a column, giving up first what tells least.

use std::borrow::Cow;

use console::{measure_text_width, truncate_str};
use tau_format::names::samples::base_name;

/// Of a scope that is cut, with its `…`.
const LEAST_OF_SCOPE: usize = 6;

/// The folders go first, then the parameters, the file, the templates' arguments, and the scope's end.
pub fn fitted(name: &str, room: usize) -> Cow<'_, str> {
    let fits = |text: &str| measure_text_width(text) <= room;
    if fits(name) {
        return name.into();
    }
    let (function, file) = with_file(name);
    let brief = without_parameters(function).map_or(function.into(), |it| format!("{it}(…)"));
    let bare = without_arguments(without_parameters(function).unwrap_or(function));
    let choices = [
        format!("{function}{file}"),
        format!("{brief}{file}"),
        brief,
        bare.clone(),
    ];
    let fitting = choices.into_iter().find(|choice| fits(choice));
    fitting.unwrap_or_else(|| cut(&bare, room)).into()
}

/// For a place where text can wrap: without folders or long parameters, and with its line.
fn tidied(name: &str, room: usize) -> Cow<'_, str> {
    const LONGEST_PARAMETERS: usize = 16;
    let located = (name.strip_suffix("}]")).and_then(|name| name.rsplit_once(" [{"));
    let (function, place) = located.unwrap_or((name, ""));
    let function = match without_parameters(function) {
        Some(head) if function.len() - head.len() > LONGEST_PARAMETERS => format!("{head}(…)"),
        _ => function.into(),
    };
    let (path, lines) = place.split_once("} {").unwrap_or((place, ""));
    let place = match lines.split([',', '}']).next().unwrap_or_default() {
        _ if path.is_empty() => String::new(),
        "" | "0" => format!(" [{}]", base_name(path)),
        line => format!(" [{}:{line}]", base_name(path)),
    };
    match fitted(&function, room).into_owned() + &place {
        short if short == name => name.into(),
        short => short.into(),
    }
}

/// Each name `tidied`. Those that would then look alike also show where they differ.
pub fn distinct<'a>(names: &[&'a str], room: usize) -> Vec<Cow<'a, str>> {
    let mut short = Vec::from_iter(names.iter().map(|name| tidied(name, room)));
    let mut order = Vec::from_iter(0..names.len());
    order.sort_by_key(|&place| (&short[place], names[place]));
    let alike = order.chunk_by(|&a, &b| short[a] == short[b]);
    for group in Vec::from_iter(alike.filter(|group| group.len() > 1)) {
        for (index, &place) in group.iter().enumerate() {
            let name = names[place];
            let shared = |other: &usize| {
                let pairs = name.chars().zip(names[*other].chars());
                (pairs.take_while(|(a, b)| a == b)).fold(0, |sum, (a, _)| sum + a.len_utf8())
            };
            // In order, no name has a longer start in common with it than a neighbour has.
            let neighbours = group[..index]
                .last()
                .into_iter()
                .chain(group.get(index + 1));
            let from = neighbours.map(shared).max().unwrap_or(0);
            if short[place] != name {
                short[place] = format!("{} …{}…", short[place], word_at(name, from)).into();
            }
        }
    }
    short
}

/// The word that a byte is in, or else what starts there.
fn word_at(name: &str, at: usize) -> String {
    const MOST_EACH_WAY: usize = 16;
    let is_in_word = |letter: &char| letter.is_alphanumeric() || *letter == '_';
    let before = name[..at].chars().rev().take_while(is_in_word);
    let mut word = Vec::from_iter(before.take(MOST_EACH_WAY));
    word.reverse();
    let mut after = name[at..].chars().take(MOST_EACH_WAY);
    word.extend(after.next());
    word.into_iter()
        .chain(after.take_while(is_in_word))
        .collect()
}

/// What is left of it when only cutting can make it shorter.
pub fn core(name: &str) -> String {
    let function = with_file(name).0;
    without_arguments(without_parameters(function).unwrap_or(function))
}

/// The function, and ` [file]` or nothing.
fn with_file(name: &str) -> (&str, String) {
    let located = (name.strip_suffix("}]")).and_then(|name| name.rsplit_once(" [{"));
    if let Some((function, place)) = located {
        let path = place.split('}').next().unwrap_or_default();
        return (function, format!(" [{}]", base_name(path)));
    }
    match name.rsplit_once(" [") {
        Some((function, file)) if file.ends_with(']') && file.contains('.') => {
            (function, format!(" [{file}"))
        }
        _ => (name, String::new()),
    }
}

/// What is before a source location, its file, its lines, and what follows it.
pub fn located(name: &str) -> Option<(&str, &str, &str, &str)> {
    if let Some((head, place)) = name.strip_prefix("!$omp").and(name.rsplit_once(" @")) {
        let (file, line) = place.rsplit_once(':')?;
        return Some((head, file, line, ""));
    }
    let spellings = [
        [" [{", "} {", "}]"],
        [" [ {", "} {", "}]"],
        [" [OpenMP location: file:", " <", ">]"],
    ];
    spellings.into_iter().find_map(|[start, middle, end]| {
        let (head, rest) = name.split_once(start)?;
        let (file, rest) = rest.split_once(middle)?;
        let (lines, tail) = rest.split_once(end)?;
        Some((head, file, lines, tail))
    })
}

/// `None` if it ends with no parameters, or is nothing else.
pub fn without_parameters(function: &str) -> Option<&str> {
    let end = function.rfind(')')?;
    let is_qualifier = |word| ["const", "volatile", "&", "&&", "C"].contains(&word);
    (function[end + 1..].split_whitespace().all(is_qualifier)).then_some(())?;
    let mut depth = 0;
    let start = function.as_bytes()[..=end].iter().rposition(|&byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })?;
    let head = &function[..start];
    (!head.is_empty() && !head.ends_with(' ') && !head.ends_with("operator")).then_some(head)
}

/// `a<b<c>>::d` becomes `a<…>::d`.
fn without_arguments(name: &str) -> String {
    let (scopes, operator) = name.split_at(name.rfind("operator").unwrap_or(name.len()));
    let (mut short, mut depth) = (String::new(), 0);
    for letter in scopes.chars() {
        match (letter, depth) {
            ('<', 0) => short.push_str("<…>"),
            (_, 0) => short.push(letter),
            _ => {}
        }
        depth += i32::from(letter == '<') - i32::from(letter == '>' && depth > 0);
    }
    if depth == 0 {
        short + operator
    } else {
        name.into()
    }
}

/// A module's routines differ only after its name, and often only at their ends.
fn cut(name: &str, room: usize) -> String {
    let Some((scope, own)) = name.rsplit_once("::") else {
        return truncate_str(name, room, "…").into();
    };
    let indent = scope.len() - scope.trim_start().len();
    let for_scope = room.saturating_sub(measure_text_width(own) + "::".len());
    let scope = truncate_str(scope, for_scope.max(indent + LEAST_OF_SCOPE), "…");
    let left = room.saturating_sub(measure_text_width(&scope) + "::".len());
    let short = match measure_text_width(own) > left {
        true => {
            let fits = |at: &usize| measure_text_width(&own[*at..]) <= left / 2;
            let end = own.char_indices().map(|it| it.0).find(fits);
            let start = truncate_str(own, (left - left / 2).max(1), "…");
            format!("{scope}::{start}{}", &own[end.unwrap_or(own.len())..])
        }
        false => format!("{scope}::{own}"),
    };
    truncate_str(&short, room, "…").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_tells_least_goes_first() {
        let name = "mesh::Grid<double, 3>::refine(int, double) const [{/src/grid.cpp} {41,0}]";
        for (room, expected) in [
            (80, name),
            (
                60,
                "mesh::Grid<double, 3>::refine(int, double) const [grid.cpp]",
            ),
            (45, "mesh::Grid<double, 3>::refine(…) [grid.cpp]"),
            (35, "mesh::Grid<double, 3>::refine(…)"),
            (25, "mesh::Grid<…>::refine"),
            (16, "mesh::G…::refine"),
        ] {
            assert_eq!(fitted(name, room), expected);
        }
        let long = "global_field_module::exchange_boundary_values_north";
        assert_eq!(fitted(long, 26), "globa…::exchange…ues_north");
        assert_eq!(
            fitted("time (of all steps) in a < b", 20),
            "time (of all steps)…"
        );
    }

    #[test]
    fn names_that_shorten_alike_show_where_they_differ() {
        let names = [
            "hydro::Solver<float, 3>::flux(int)",
            "hydro::Solver<double, 3>::flux(int)",
            "hydro::Solver<double, 3>::update(int)",
            "step(Domain&, double, int) [{/src/a.cc} {41,0}-{50,1}]",
        ];
        let short = [
            "hydro::Solver<…>::flux …float…",
            "hydro::Solver<…>::flux …double…",
            "hydro::Solver<…>::update",
            "step(…) [a.cc:41]",
        ];
        assert_eq!(distinct(&names, 24), short);
    }

    #[test]
    fn any_name_fits_any_room() {
        for name in [
            "      größe::größe::格子格子格子(int)",
            "::",
            "a<b::operator<<(x)",
            "(a)::",
        ] {
            for room in 8..40 {
                assert!(
                    measure_text_width(&fitted(name, room)) <= room,
                    "{name} {room}"
                );
            }
        }
    }
}
