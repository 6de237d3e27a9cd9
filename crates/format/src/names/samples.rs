//! The names of sampled rows: `T => [CONTEXT] t => [UNWIND] g [{a.c} {9}] => [SAMPLE] f [{a.c} {3}]`.
//!
//! Rows of that whole form hold every sample once. All other sampled rows are sums of them.

use std::borrow::Cow;

use super::PATH_SEPARATOR;

pub const CONTEXT: &str = "[CONTEXT] ";
pub const CALLER: &str = "[UNWIND] ";
pub const LEAF: &str = "[SAMPLE] ";
/// Follows the function of a leaf in which the thread was blocked.
pub const BLOCKED_MARK: &str = " (blocked)";
/// The outermost frame of a stack that could not be followed to its start.
pub const INCOMPLETE_STACK: &str = "(incomplete stack)";
/// The leaf of a stack that ends in the work of measuring.
pub const PROFILER: &str = "(profiler)";
/// Stands for frames that were left out.
pub const OTHER_CALLERS: &str = "(other callers)";

/// Metadata: the CPU time of a thread that the sampler knew.
pub const THREAD_CPU_KEY: &str = "TAU Thread CPU (us)";
/// Metadata of a sampled thread: how long it was ready to run but had no core; and if it still lived,
/// the cores that it may use, as in `0-3,8`.
pub const CORE_WAIT_KEY: &str = "TAU Thread Core Wait (us)";
pub const THREAD_CORES_KEY: &str = "TAU Thread Cores";
/// Metadata: how many short threads a profile adds up.
pub const THREADS_FOLDED_KEY: &str = "TAU Threads Folded";

/// What is left of the middle of a name that was too long for a row.
const SHORTENED: &str = "(shortened ";

pub struct Stack<'a> {
    /// The timer that was running, or its path, as the row spells it.
    pub timer: &'a str,
    frames: &'a str,
}

impl<'a> Stack<'a> {
    /// `None` for a row that is only a sum of others.
    pub fn parse(name: &'a str) -> Option<Self> {
        let last = separators(name).next_back()? + PATH_SEPARATOR.len();
        name[last..].starts_with(LEAF).then_some(())?;
        separators(name).find_map(|at| {
            let (timer, frames) = (&name[..at], &name[at + PATH_SEPARATOR.len()..]);
            ([CONTEXT, SHORTENED, CALLER, LEAF].iter())
                .any(|start| frames.starts_with(start))
                .then_some(Self { timer, frames })
        })
    }

    /// For `Frame::parse`, outermost first.
    pub fn frames(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let (text, mut from) = (self.frames, 0);
        (separators(text).chain([text.len()])).filter_map(move |end| {
            text.get(std::mem::replace(&mut from, end + PATH_SEPARATOR.len())..end)
        })
    }
}

/// Where each starts. A search for one character needs no preparing, as that for a string does.
fn separators(name: &str) -> impl DoubleEndedIterator<Item = usize> {
    (name.match_indices('='))
        .filter_map(|found| found.0.checked_sub(1))
        .filter(|&at| name.as_bytes()[at..].starts_with(PATH_SEPARATOR.as_bytes()))
}

#[derive(Debug, Default, PartialEq)]
pub struct Frame<'a> {
    pub function: Cow<'a, str>,
    /// The source file, or else the module. Empty if neither is known.
    pub file: &'a str,
    /// 0 if it is not known. For a caller, the line of the call.
    pub line: u32,
    pub is_blocked: bool,
}

impl<'a> Frame<'a> {
    /// `None` for a part of a stack that is no function, such as its context.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim();
        if text.starts_with(SHORTENED) {
            return Some(Self {
                function: OTHER_CALLERS.into(),
                ..Self::default()
            });
        }
        let text = (text.strip_prefix(LEAF)).or_else(|| text.strip_prefix(CALLER))?;
        // TAU puts the callee's place before some callers.
        let text = text.split_once(" [@] ").map_or(text, |parts| parts.1);
        let (function, file, line) = located(text).unwrap_or((text, "", 0));
        let function = function.trim();
        if let Some(place) = function.strip_prefix("UNRESOLVED ") {
            return Some(Self {
                function: format!("UNRESOLVED {}", base_name(place)).into(),
                file: place.split_once(" ADDR ").map_or(place, |parts| parts.0),
                ..Self::default()
            });
        }
        let unmarked = function.strip_suffix(BLOCKED_MARK);
        Some(Self {
            function: match unmarked.unwrap_or(function) {
                // Sampled by file.
                "" | "(blocked)" => base_name(file).into(),
                function => function.into(),
            },
            file,
            line,
            is_blocked: unmarked.is_some() || function == BLOCKED_MARK.trim_start(),
        })
    }
}

/// `f [{file} {line}]`; or `f [ {file} {line}]`, as it is written if the file has a blank in it.
fn located(text: &str) -> Option<(&str, &str, u32)> {
    let (rest, line) = text.strip_suffix("}]")?.rsplit_once("} {")?;
    let (function, file) = rest.rsplit_once("[{").or_else(|| rest.rsplit_once("[ {"))?;
    Some((function, file, line.parse().ok()?))
}

/// Whether a file's name is that of libc, the loader or the kernel's library. Where a thread sleeps
/// in one, only the function that the program called is shown.
pub fn is_system_module(name: &str) -> bool {
    let starts = ["libc.so", "libc-", "libpthread", "ld-", "[vdso]"];
    starts.iter().any(|start| name.starts_with(start))
}

pub fn is_openmp_module(name: &str) -> bool {
    let starts = ["libgomp", "libomp.", "libomp-", "libiomp"];
    starts.iter().any(|start| name.starts_with(start))
}

pub fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |parts| parts.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_read_in_all_their_spellings() {
        for (text, expected) in [
            ("[SAMPLE] f [{/a.c} {3}] ", ("f", "/a.c", 3, false)),
            (
                "[SAMPLE] f (blocked) [{/l.so} {0}]",
                ("f", "/l.so", 0, true),
            ),
            ("[SAMPLE] f [ {/my a.c} {3}]", ("f", "/my a.c", 3, false)),
            ("[SAMPLE] [{/s/a.c} {0}]", ("a.c", "/s/a.c", 0, false)),
            ("[SAMPLE] (profiler)", ("(profiler)", "", 0, false)),
            (
                "[UNWIND] /a.c.3 [@] g [{/a.c} {9}]",
                ("g", "/a.c", 9, false),
            ),
            (
                "[UNWIND] [/a.c.9] [@] UNRESOLVED /lib/l.so",
                ("UNRESOLVED l.so", "/lib/l.so", 0, false),
            ),
            ("(shortened 0123)", (OTHER_CALLERS, "", 0, false)),
        ] {
            let frame = Frame::parse(text).unwrap();
            let found = (&*frame.function, frame.file, frame.line, frame.is_blocked);
            assert_eq!(found, expected);
        }
        assert_eq!(Frame::parse("[CONTEXT] t "), None);
    }

    #[test]
    fn only_a_whole_path_to_a_leaf_is_a_stack() {
        let stack = Stack::parse("a => b  => [CONTEXT] b  => [SAMPLE] f").unwrap();
        assert_eq!((stack.timer, stack.frames().count()), ("a => b ", 2));
        let odd = Stack::parse("é= => [CONTEXT] t => => [SAMPLE] operator=").unwrap();
        assert_eq!(odd.frames().last(), Some("[SAMPLE] operator="));
        for sum in ["[SAMPLE] f", "a => [CONTEXT] a => [UNWIND] g"] {
            assert!(Stack::parse(sum).is_none(), "{sum}");
        }
    }
}
