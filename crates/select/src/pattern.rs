//! Patterns for functions and files, and the several ways in which one function is spelt.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use wildmatch::{WildMatch, WildMatchPattern};

/// `*` belongs to C's types, so `#` stands for any text.
type Wildcard = WildMatchPattern<'#', '?'>;

/// What a report or a profile may put after a name.
const MARKS: [&str; 11] = [
    " [THROTTLED]",
    " (throttled)",
    " (untimed)",
    " (sampled)",
    " (estimated)",
    " (probe)",
    " (few)",
    " (noise)",
    " (unlike)",
    " (fails)",
    " (blocked)",
];
/// How the suffix of an OpenMP region begins.
const REGIONS: [&str; 3] = ["..omp", "._omp", ".omp"];

pub(crate) fn with_single_blanks(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// The name and the file in `name [{file} {line,0}]`, of which the end may be cut off.
pub(crate) fn located(text: &str) -> (&str, Option<Cow<'_, str>>) {
    let Some((name, place)) = text.rsplit_once(" [{").or_else(|| text.rsplit_once(" [ {")) else {
        return (text, None);
    };
    let file = place.split('}').next().unwrap_or_default();
    (name, Some(percent_decode_str(file).decode_utf8_lossy()))
}

/// As `located`, and also in the short forms of a report: `name [file]` and `name [file:line]`.
fn located_in_entry(text: &str) -> (&str, Option<Cow<'_, str>>) {
    match (located(text), text.rsplit_once(" [")) {
        ((_, None), Some((name, place))) if place.contains(['.', '…']) => {
            (name, place.split([':', ']']).next().map(Cow::from))
        }
        (long, _) => long,
    }
}

/// A function's name without its return type, and its parameters. Neither has blanks.
struct Signature {
    name: String,
    parameters: Option<String>,
}

impl Signature {
    /// Text without parentheses is a name as it stands: a user's timer may have blanks in it.
    fn of(text: &str) -> Self {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let text = text.strip_suffix(" C").unwrap_or(text);
        match parameters_start(text) {
            Some(start) => Self {
                name: squeezed(without_return_type(text[..start].trim_end())),
                parameters: Some(squeezed(&text[start..]).replace("(void)", "()")),
            },
            None => Self {
                name: squeezed(text),
                parameters: None,
            },
        }
    }
}

/// Where the last pair of parentheses opens, if only qualifiers follow it.
fn parameters_start(text: &str) -> Option<usize> {
    let end = text.rfind(')').filter(|&end| !text[end..].contains("::"))?;
    let mut depth = 0;
    text.as_bytes()[..=end].iter().rposition(|&byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })
}

fn without_return_type(head: &str) -> &str {
    let searched = (head.rfind("operator")).unwrap_or(head.trim_end_matches('*').len());
    let mut depth = 0;
    let last_gap = head.as_bytes()[..searched].iter().rposition(|byte| {
        depth += i32::from(b">)".contains(byte)) - i32::from(b"<(".contains(byte));
        depth == 0 && b" *&".contains(byte)
    });
    &head[last_gap.map_or(0, |gap| gap + 1)..]
}

/// Without template arguments, ABI tags and C++ modules.
fn plain(name: &str) -> String {
    let (scopes, operator) = name.split_at(name.rfind("operator").unwrap_or(name.len()));
    let (mut depth, mut is_module) = (0, false);
    let is_kept = |&letter: &char| {
        is_module = letter == '@' || is_module && letter != ':';
        depth += i32::from("<[".contains(letter));
        let is_outside = depth == 0;
        depth -= i32::from(">]".contains(letter));
        is_outside && !is_module
    };
    scopes
        .chars()
        .filter(is_kept)
        .chain(operator.chars())
        .collect()
}

/// A `*` in a name is a wildcard too, unless it is an operator or in a template's argument.
fn with_stars_as_wildcards(name: &str) -> String {
    let (mut depth, operator) = (0, name.find("operator").unwrap_or(name.len()));
    let convert = |(at, letter)| {
        depth += i32::from("<(".contains(letter)) - i32::from(">)".contains(letter));
        if letter == '*' && depth == 0 && at < operator {
            '#'
        } else {
            letter
        }
    };
    name.char_indices().map(convert).collect()
}

pub(crate) struct Function<'a> {
    text: String,
    /// Of its text; and of an OpenMP region's function, since a region is measured with that.
    signatures: Vec<Signature>,
    plain_name: String,
    symbol: &'a str,
    /// What a Fortran programmer or the linker may call it, in lower case.
    in_fortran: Vec<String>,
}

impl<'a> Function<'a> {
    /// `symbol` is empty for a timer that is no function.
    pub fn new(text: &str, symbol: &'a str, is_fortran: bool) -> Self {
        let text = with_single_blanks(text);
        let region = REGIONS.iter().find_map(|start| text.find(start));
        let host = &text[..region.unwrap_or(text.len())];
        let is_fortran = is_fortran || symbol.contains("_MOD_") || symbol.starts_with("_Q");
        let signature = Signature::of(host);
        Self {
            plain_name: plain(&signature.name),
            in_fortran: if is_fortran {
                fortran_names(host, symbol)
            } else {
                Vec::new()
            },
            signatures: (region.map(|_| Signature::of(&text)).into_iter())
                .chain([signature])
                .collect(),
            symbol,
            text,
        }
    }

    pub fn is_fortran(&self) -> bool {
        !self.in_fortran.is_empty()
    }

    /// Whether nothing says which namespace, class or module it is in.
    pub fn is_bare(&self) -> bool {
        !self.text.contains([':', '('])
    }
}

/// With all of its scopes, with only the inner ones, and with only its module.
fn fortran_names(name: &str, symbol: &str) -> Vec<String> {
    let scopes = Vec::from_iter(name.split("::"));
    let mut names = Vec::from_iter((0..scopes.len()).map(|outer| scopes[outer..].join("::")));
    if let [module, _, .., own] = scopes[..] {
        names.push(format!("{module}::{own}"));
    }
    let with_submodule = symbol
        .strip_prefix("__")
        .map(|it| it.replace("_MOD_", ".").replace('.', "::"));
    names.extend(with_submodule.into_iter().chain([symbol.into()]));
    names.iter().map(|name| name.to_lowercase()).collect()
}

pub(crate) struct FunctionPattern {
    /// For a timer whose own name ends like a mark or a location.
    whole: String,
    as_written: Wildcard,
    lower_case: Wildcard,
    name: Wildcard,
    parameters: Option<Wildcard>,
    /// Without its types it would match every function.
    is_nameless: bool,
    /// A name that was copied from a report tells static namesakes apart by this.
    pub file: Option<FilePattern>,
}

impl FunctionPattern {
    pub fn new(whole: &str) -> Self {
        let mut text = whole;
        while let Some(unmarked) = MARKS.iter().find_map(|mark| text.strip_suffix(mark)) {
            text = unmarked;
        }
        let (text, file) = located_in_entry(text);
        let text = text.replace(" …", "…").replace('…', "#");
        let Signature { name, parameters } = Signature::of(&text);
        let text = if parameters.is_none() {
            with_stars_as_wildcards(&text)
        } else {
            text
        };
        let name = with_stars_as_wildcards(&name);
        Self {
            whole: whole.into(),
            as_written: Wildcard::new(&text),
            lower_case: Wildcard::new(&text.to_lowercase()),
            is_nameless: name.chars().all(|character| character == '#'),
            name: Wildcard::new(&name),
            parameters: parameters.as_deref().map(Wildcard::new),
            file: file.map(|file| FilePattern::new(&file.replace('…', "*").replace("...", "*"))),
        }
    }

    /// Symbols have no return types, and C's have no parameters: what one side lacks is left out.
    pub fn matches(&self, function: &Function) -> bool {
        let fits = |signature: &Signature| {
            let parameters_fit = match (&self.parameters, &signature.parameters) {
                (Some(pattern), Some(parameters)) => pattern.matches(parameters),
                _ => !self.is_nameless,
            };
            parameters_fit
                && [&signature.name, &function.plain_name]
                    .iter()
                    .any(|name| self.name.matches(name))
        };
        self.whole == function.text
            || (!function.symbol.is_empty() && self.whole == function.symbol)
            || self.as_written.matches(&function.text)
            || function.signatures.iter().any(fits)
            || (function.in_fortran.iter()).any(|name| self.lower_case.matches(name))
    }

    /// For a function whose scopes are not known.
    pub fn without_scopes(&self) -> Self {
        let name = plain(&self.name.to_string());
        Self::new(name.rsplit("::").next().unwrap_or_default())
    }
}

pub(crate) struct FilePattern {
    pattern: WildMatch,
    has_folders: bool,
}

impl FilePattern {
    pub fn new(text: &str) -> Self {
        let whole_folder = if text.ends_with('/') { "/*" } else { "" };
        let pattern = direct(text).replace('#', "*") + whole_folder;
        Self {
            has_folders: text.contains('/'),
            pattern: WildMatch::new(&pattern),
        }
    }

    /// Debug information has absolute paths, so a relative pattern may start at any folder.
    pub fn matches(&self, path: &str) -> bool {
        let path = direct(&with_single_blanks(path));
        let starts = path.rmatch_indices('/').map(|(slash, _)| slash + 1);
        (starts.chain([0]))
            .take(if self.has_folders { usize::MAX } else { 1 })
            .any(|start| self.pattern.matches(&path[start..]))
    }
}

/// Without `.` and `..`. Those at the start lead to a folder that is not known, and are left out.
fn direct(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    String::from(if path.starts_with('/') { "/" } else { "" }) + &parts.join("/")
}
