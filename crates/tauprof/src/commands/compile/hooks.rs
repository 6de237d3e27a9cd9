//! How each compiler is made to call us when a function starts and returns.

use std::ffi::OsString;
use std::fs;

use memchr::memmem;

use super::command_line::{CommandLine, Goal, Kind};
use super::compiler::Compiler;
use super::flags::{joined, words};
use super::plan::{Family, Plan};
use crate::installation::Installation;

/// The return hook overwrites the red zone, where the unwind tables would still look for the caller's
/// registers. The last three keep large functions whole and apart, so that each has its own row.
const GCC_AFTER_INLINING: &str = "-fprofile -mfentry -mfentry-name=__tau_entry \
    -minstrument-return=call -mno-red-zone \
    -fno-inline-functions-called-once -fno-partial-inlining \
    -fno-ipa-icf-functions";
const CLANG_AFTER_INLINING: &str = "-finstrument-functions-after-inlining";
const CLANG_FOR_HOST: &str = "-Xarch_host -finstrument-functions-after-inlining";
const BEFORE_INLINING: &str = "-finstrument-functions";
/// With any of these the code has hooks already, or calls `mcount`, as ours do in GCC's eyes.
const USERS_OWN: &str = "-finstrument-functions -finstrument-functions-once \
    -finstrument-functions-after-inlining -finstrument-function-entry-bare -pg -p --profile \
    -fprofile -Minstrument -Minstrument=functions func_trace -hfunc_trace";

/// Parts of the paths of the system's headers.
pub const SYSTEM_HEADERS: [&str; 4] =
    ["/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/"];
/// Parts of the paths of other headers.
const ANY_HEADER: &str = ".h .hh .hpp .hxx .H .tcc .tpp .txx .inl .ipp .cuh";

#[derive(Clone, Copy, PartialEq)]
pub enum Hooks {
    /// The user's flags instrument the code.
    UsersOwn,
    GccAfterInlining,
    /// Nothing is inlined, and this way the standard library's functions can be left out.
    GccUnoptimised,
    /// They go in before inlining, so headers, which is where accessors live, get none.
    GccWithoutHeaders,
    ClangAfterInlining,
    /// These flags, and nothing more.
    Flags(&'static str),
    Unavailable,
}

impl Hooks {
    /// `sample` is a file name and a source in the compiler's language.
    pub fn best(
        compiler: &Compiler,
        line: &CommandLine,
        plan: &Plan,
        sample: (&str, &str),
    ) -> Self {
        let takes = |flags| !plan.is_behind_a_script || accepts(compiler, plan, flags, sample);
        let candidates: &[&str] = match plan.family {
            _ if plan.has(USERS_OWN) => return Self::UsersOwn,
            // The runtime would overrun such a stack.
            _ if plan.is_on("split-stack") => return Self::Unavailable,
            Family::Gcc(version) if takes(GCC_AFTER_INLINING) => {
                return Self::best_of_gcc(version, plan);
            }
            Family::Clang if plan.offloads() => return Self::for_host_only(compiler, line),
            Family::Clang if takes(CLANG_AFTER_INLINING) => return Self::ClangAfterInlining,
            Family::Nvidia => &["-Minstrument", BEFORE_INLINING],
            Family::CrayFortran => &["-h func_trace"],
            _ => &[CLANG_AFTER_INLINING, BEFORE_INLINING],
        };
        let accepted = (candidates.iter()).find(|flags| accepts(compiler, plan, flags, sample));
        accepted.map_or(Self::Unavailable, |flags| Self::Flags(flags))
    }

    /// Older versions pass the flag on to OpenMP's devices all the same.
    fn for_host_only(compiler: &Compiler, line: &CommandLine) -> Self {
        let arguments = [words(CLANG_FOR_HOST), line.arguments.clone()].concat();
        let tried = Plan::of(compiler, &CommandLine::new(arguments));
        match tried.offloads() && !tried.for_devices.contains(&CLANG_AFTER_INLINING.into()) {
            true => Self::Flags(CLANG_FOR_HOST),
            false => Self::Unavailable,
        }
    }

    fn best_of_gcc(version: u32, plan: &Plan) -> Self {
        // With the first GCC writes the call in the wrong syntax. With the second the call goes
        // through the register that holds a nested function's frame.
        let has_late_hooks =
            version >= 9 && plan.is_for("x86_64") && !plan.has("-masm=intel -mcmodel=large");
        if plan.is_unoptimised_cxx() && !plan.is_on("lto") && !plan.offloads() {
            Self::GccUnoptimised
        } else if has_late_hooks {
            Self::GccAfterInlining
        } else if plan.offloads() {
            Self::Unavailable
        } else {
            Self::GccWithoutHeaders
        }
    }

    pub fn for_compiling(self, tree: &Installation, line: &CommandLine) -> Vec<OsString> {
        let is_in_a_source = |part: &str| {
            (line.sources()).any(|source| source.path.to_string_lossy().contains(part))
        };
        match self {
            Self::UsersOwn | Self::Unavailable => Vec::new(),
            Self::GccAfterInlining => gcc_after_inlining(tree),
            Self::GccUnoptimised => gcc_before_inlining(tree, []),
            Self::GccWithoutHeaders => {
                let headers = ANY_HEADER.split(' ').filter(|part| !is_in_a_source(part));
                gcc_before_inlining(tree, headers)
            }
            Self::ClangAfterInlining => words(CLANG_AFTER_INLINING),
            Self::Flags(flags) => words(flags),
        }
    }

    /// For a command with no source.
    pub fn for_objects(self, tree: &Installation, line: &CommandLine) -> Vec<OsString> {
        match self {
            // GCC optimises at link time whenever an object asks for it, and makes the code then.
            Self::GccAfterInlining => {
                let mut flags = Vec::new();
                if line.goal == Goal::Link || line.has("-r") {
                    flags = gcc_after_inlining(tree);
                }
                if assembles_hooks(line) {
                    flags.extend(["-Xassembler".into(), tree.support("gcc_hooks.s").into()]);
                }
                flags
            }
            Self::Flags(flags @ "-Minstrument") if line.goal == Goal::Link => words(flags),
            _ => Vec::new(),
        }
    }

    /// What the user should know of the profile, after the compiler's name.
    pub fn shortcoming(self) -> Option<&'static str> {
        match self {
            Self::Unavailable => Some(
                "cannot instrument functions here, so those that it compiles are not timed or counted; \
                 samples still show where their time goes",
            ),
            Self::GccWithoutHeaders => Some(
                "cannot instrument after inlining with this version, processor and options, so \
                 functions that headers define are not timed, and small ones in sources cost more",
            ),
            Self::Flags(BEFORE_INLINING) => Some(
                "instruments before inlining, so small functions slow the program down; leave \
                 their files out with -optTauSelectFile, or take only samples with tauprof run",
            ),
            _ => None,
        }
    }
}

/// The specs give the assembler the hooks' definitions, and find them through `-B`.
fn gcc_after_inlining(tree: &Installation) -> Vec<OsString> {
    let mut flags = words(GCC_AFTER_INLINING);
    flags.push(joined("-B", &tree.support("")));
    flags.push(joined("-specs=", &tree.support("gcc_hooks.specs")));
    flags
}

/// `excluded` has parts of paths, besides those of the system's headers and ours.
pub fn gcc_before_inlining<'a>(
    tree: &Installation,
    excluded: impl IntoIterator<Item = &'a str>,
) -> Vec<OsString> {
    let ours = ["TAU.h", "Profile/"].map(|name| tree.include.join(name).display().to_string());
    let parts = SYSTEM_HEADERS.into_iter().chain(excluded).map(String::from);
    vec![
        BEFORE_INLINING.into(),
        gcc_exclusion("file", parts.chain(ours)),
    ]
}

pub fn gcc_exclusion(what: &str, entries: impl Iterator<Item = impl AsRef<str>>) -> OsString {
    let entries = entries.map(|entry| entry.as_ref().replace(',', "\\,"));
    let list = entries.collect::<Vec<_>>().join(",");
    format!("{BEFORE_INLINING}-exclude-{what}-list={list}").into()
}

/// Whether an input is what `-S` made of instrumented code.
fn assembles_hooks(line: &CommandLine) -> bool {
    line.inputs_of(&[Kind::Assembly]).any(|input| {
        let is_plain = input.path.extension().is_some_and(|ending| ending == "s");
        let text = (is_plain && input.path.is_file()).then(|| fs::read(&input.path));
        (text.and_then(Result::ok))
            .is_some_and(|text| memmem::find(&text, b"__tau_entry").is_some())
    })
}

/// Some compilers only warn of a flag that they do not know, and name it.
fn accepts(compiler: &Compiler, plan: &Plan, flags: &str, (name, text): (&str, &str)) -> bool {
    let try_out = || {
        let folder = tempfile::tempdir().ok()?;
        let source = folder.path().join(name);
        fs::write(&source, text).ok()?;
        let mut arguments = words(flags);
        let object = source.with_extension("o");
        arguments.extend(["-c".into(), source.into(), "-o".into(), object.into()]);
        let is_driver = plan.has_gnu_driver();
        arguments.extend(is_driver.then(|| "-###".into()));
        let answer = compiler.ask(arguments)?;
        let said = String::from_utf8_lossy(&answer.stderr);
        let is_job =
            |line: &str| is_driver && (line.starts_with(' ') || line.starts_with("COLLECT_"));
        let mut complaints = said.lines().filter(|line| !is_job(line));
        let flag = flags.rsplit(' ').next()?.trim_start_matches('-');
        Some(answer.status.success() && !complaints.any(|line| line.contains(flag)))
    };
    try_out() == Some(true)
}

/// They go before the user's flags, so that `-g0` or `-g3` wins. With some compilers a bare `-g`
/// would turn optimisation off.
pub fn debug_flags(plan: &Plan, line: &CommandLine) -> Vec<OsString> {
    words(match plan.family {
        Family::Nvidia => "-gopt",
        Family::CrayFortran => "-G2",
        _ if plan.is_intel && !line.has("-g -g1 -g2 -g3") => "-g -O2",
        _ => "-g",
    })
}
