//! The phrases that findings are made of.

use tau_format::names::samples::base_name;
use tau_format::names::{self, openmp};

use crate::short_names::fitted;
use crate::summary::Summary;
use crate::summary::by_thread::Subject;
use crate::summary::callers::Caller;
use crate::summary::metadata_values::rank_list;
use crate::summary::samples::bare;
use crate::summary::sites::Site;
use crate::units::{Unit, grouped};

/// The letters of a function's name in a sentence.
const ROOM: usize = 60;

/// A place in the program.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub subject: Option<Subject>,
}

pub fn time(micros: f64) -> String {
    Unit::Microseconds.show(micros)
}

pub fn percent(fraction: f64) -> String {
    format!("{:.0}%", 100.0 * fraction)
}

pub fn count(count: f64) -> String {
    grouped(count.round() as i128)
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    (letters.next().into_iter().flat_map(char::to_uppercase))
        .chain(letters)
        .collect()
}

pub fn sentence(text: &str) -> String {
    capitalized(text) + "."
}

/// `ranks 0, 2-7`; or of a long list its start, and how many there are. They are in rising order.
pub fn ranks(all: &[i32]) -> String {
    const MOST_RUNS: usize = 5;
    let runs = all.chunk_by(|a, b| b - 1 == *a).take(MOST_RUNS);
    match all.split_at(runs.map(<[i32]>::len).sum()) {
        (_, []) => rank_list(all),
        (shown, rest) => format!("{} and {} more", rank_list(shown), count(rest.len() as f64)),
    }
}

/// `rank 0 waits`, or `ranks 0-3 wait`.
pub fn ranks_do(all: &[i32], verb: &str) -> String {
    format!(
        "{} {verb}{}",
        ranks(all),
        if all.len() == 1 { "s" } else { "" }
    )
}

/// With this part of a time, a place stands for all of it.
pub const NEARLY_ALL: f64 = 0.85;

/// What follows the time `whole`, of which `part` is in the place.
pub fn within(whole: f64, part: f64, place: &Place) -> String {
    match part >= NEARLY_ALL * whole {
        true => format!(" in {}", place.text),
        false => format!(", {} of it in {}", time(part), place.text),
    }
}

/// `mesh.c:212`, or only the file for line zero.
fn file_and_line(path: &str, line: u32) -> String {
    let file = tau_symbols::spelling::path(base_name(path));
    match line {
        0 => file.to_string_lossy().into(),
        line => format!("{}:{line}", file.to_string_lossy()),
    }
}

fn function(name: &str, path: &str, line: u32) -> String {
    let name = fitted(bare(name), ROOM);
    match line {
        0 => name.into(),
        line => format!("{name} ({})", file_and_line(path, line)),
    }
}

/// The file and the first line in `f [{file} {12,0}-{20,0}]`.
fn location(name: &str) -> Option<(&str, u32)> {
    let (path, lines) = name
        .strip_suffix("}]")?
        .rsplit_once("[{")?
        .1
        .split_once("} {")?;
    Some((path, lines.split([',', '}']).next()?.parse().ok()?))
}

/// `the region at mesh.c:212`. `place` and `location` are those of its rows.
pub fn region(place: &str, location: &str) -> String {
    match self::location(location).filter(|it| it.1 > 0) {
        Some((path, line)) => format!("the region at {}", file_and_line(path, line)),
        None => format!("the region {}", fitted(place, ROOM)),
    }
}

pub fn timer(name: &str) -> String {
    let (path, line) = location(name).unwrap_or_default();
    match openmp::parse(name) {
        Some((_, place, location)) => region(place, location),
        None if name == names::ROOT => "code that no timer covers".into(),
        None => function(name, path, line),
    }
}

/// `MPI_Allreduce at solver.c:88`. The stack has the innermost frame first.
pub fn call(name: &str, stack: &[Caller]) -> String {
    let name = name.trim_end().trim_end_matches("()");
    match stack.first() {
        Some(it) if it.line > 0 => format!("{name} at {}", file_and_line(&it.file, it.line)),
        Some(it) => {
            // Without lines, an address tells a function's sites apart.
            let caller = it
                .function
                .rsplit_once(" at 0x")
                .map_or(&*it.function, |it| it.0);
            format!("{name} from {}", function(caller, &it.file, 0))
        }
        None => name.into(),
    }
}

impl Place {
    /// `assemble (mesh.c:212)`.
    pub fn of_function(summary: &Summary, place: usize, line: u32) -> Option<Self> {
        let found = &summary.samples.as_ref()?.functions[place];
        Some(Self {
            text: function(&found.name, &found.file, line),
            subject: Some(Subject::Function(place)),
        })
    }

    pub fn of_timer(summary: &Summary, place: usize) -> Self {
        Self {
            text: timer(&summary.timers[place].name),
            subject: Some(Subject::Timer(place)),
        }
    }

    pub fn of_site(site: &Site) -> Self {
        Self {
            text: call(&site.call, &site.stack),
            subject: Some(Subject::Timer(site.timer)),
        }
    }
}
