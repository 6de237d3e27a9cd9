//! Patterns for functions and files, and the several ways in which one function is spelt.

use wildmatch::{WildMatch, WildMatchPattern};

/// `*` belongs to C's types, so `#` stands for any text.
type Wildcard = WildMatchPattern<'#', '?'>;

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
    let searched = head.rfind("operator").unwrap_or(head.len());
    let mut depth = 0;
    let last_gap = head.as_bytes()[..searched].iter().rposition(|byte| {
        depth += i32::from(b">)".contains(byte)) - i32::from(b"<(".contains(byte));
        depth == 0 && b" *&".contains(byte)
    });
    &head[last_gap.map_or(0, |gap| gap + 1)..]
}

pub(crate) struct Function<'a> {
    text: &'a str,
    signature: Signature,
    /// What a Fortran programmer calls it, in lower case: with its module, and without.
    in_fortran: Vec<String>,
}

impl<'a> Function<'a> {
    pub fn new(text: &'a str, is_fortran: bool) -> Self {
        let in_module = (text.strip_prefix("__")).and_then(|name| name.split_once("_MOD_"));
        let in_fortran = match in_module {
            Some((module, name)) => vec![format!("{module}::{name}"), name.into()],
            None if is_fortran => vec![text.trim_end_matches('_').to_lowercase()],
            None => Vec::new(),
        };
        Self {
            text,
            signature: Signature::of(text),
            in_fortran,
        }
    }
}

pub(crate) struct FunctionPattern {
    as_written: Wildcard,
    lower_case: Wildcard,
    name: Wildcard,
    parameters: Option<Wildcard>,
    /// Without its types it would match every function.
    is_nameless: bool,
}

impl FunctionPattern {
    pub fn new(text: &str) -> Self {
        let Signature { name, parameters } = Signature::of(text);
        Self {
            as_written: Wildcard::new(text),
            lower_case: Wildcard::new(&text.to_lowercase()),
            is_nameless: name.chars().all(|character| character == '#'),
            name: Wildcard::new(&name),
            parameters: parameters.as_deref().map(Wildcard::new),
        }
    }

    /// Symbols have no return types, and C's have no parameters: what one side lacks is left out.
    pub fn matches(&self, function: &Function) -> bool {
        let parameters_fit = match (&self.parameters, &function.signature.parameters) {
            (Some(pattern), Some(parameters)) => pattern.matches(parameters),
            _ => !self.is_nameless,
        };
        self.as_written.matches(function.text)
            || (parameters_fit && self.name.matches(&function.signature.name))
            || (function.in_fortran.iter()).any(|name| self.lower_case.matches(name))
    }
}

pub(crate) struct FilePattern {
    pattern: WildMatch,
    has_folders: bool,
}

impl FilePattern {
    pub fn new(text: &str) -> Self {
        Self {
            pattern: WildMatch::new(text.strip_prefix("./").unwrap_or(text)),
            has_folders: text.contains('/'),
        }
    }

    /// Debug information has absolute paths, so a relative pattern may start at any folder.
    pub fn matches(&self, path: &str) -> bool {
        let starts = path.rmatch_indices('/').map(|(slash, _)| slash + 1);
        (starts.chain([0]))
            .take(if self.has_folders { usize::MAX } else { 1 })
            .any(|start| self.pattern.matches(&path[start..]))
    }
}
