//! The select files that modules were linked with, and the entries of any that match nothing.

use std::path::Path;
use std::sync::Arc;

use tau_select::{NOTE_NAME, NOTE_TYPE, Search, Selection, Unmatched};
use tau_symbols::Frames;

use crate::measure::names::registry;
use crate::settings;
use crate::symbols::kept::{self, Kept};
use crate::symbols::{self, Module};
use crate::sys::message::{self, Reach};
use crate::sys::process;
use crate::sys::stack::Stack;

/// Of a module's debug information. Searching more would hold up the program's end.
const MOST_BYTES_SEARCHED: u64 = 64 << 20;
const MOST_ENTRIES_SHOWN: usize = 5;

/// Each text once, so that an entry may match in any of the modules that have it.
#[derive(Clone, Default)]
pub(super) struct Selections(Vec<(Arc<[u8]>, &'static Selection)>);

impl Selections {
    /// The file that the compiler wrapper was given when it linked the module, and has checked.
    pub fn linked_into(&mut self, module: &Module) -> Option<&'static Selection> {
        let text = module.note(NOTE_NAME, NOTE_TYPE)?;
        if let Some(known) = self.0.iter().find(|known| *known.0 == *text) {
            return Some(known.1);
        }
        let selection = &*Box::leak(Box::new(Selection::parse(text).ok()?));
        self.0.push((text.into(), selection));
        Some(selection)
    }

    /// `instrumented` are the modules that have called a hook.
    pub fn report_unmatched(&self, instrumented: Vec<(Arc<Path>, Kept)>) {
        let given = settings::get().selection.as_ref();
        let is_first =
            process::is_first_in(Reach::Job) && process::node() == 0 && process::context() == 0;
        if !is_first || process::is_unregistered_child() || given.is_none() && self.0.is_empty() {
            return;
        }
        // A script's tools inherit the setting, and have no timer but the root.
        if instrumented.is_empty() && registry::all().len() <= 1 {
            return;
        }
        let given = given.map(|it| ("TAU_SELECT_FILE", it));
        let linked = self
            .0
            .iter()
            .map(|it| ("the select file that was linked in", it.1));
        // A source that the wrapper left out has no hooks, and may have no debug information.
        let has_unseen_sources = self.0.iter().any(|it| it.1.has_file_lists());
        for (title, selection) in given.into_iter().chain(linked) {
            let search = || unmatched(selection, &instrumented, has_unseen_sources);
            if let Some(entries @ [_, ..]) = Stack::for_work()
                .and_then(|mut it| it.run(search))
                .as_deref()
            {
                say(title, entries);
            }
        }
    }
}

/// An entry that excludes is left out where its function may be there unseen.
fn unmatched<'a>(
    selection: &'a Selection,
    instrumented: &[(Arc<Path>, Kept)],
    mut has_unseen_sources: bool,
) -> Vec<Unmatched<'a>> {
    let mut search = selection.search();
    let mut is_too_large = false;
    let program = std::fs::read_link("/proc/thread-self/exe")
        .ok()
        .map(Arc::from);
    let program = program.map(|path| (kept::keep(&path, true), path));
    let program = program.filter(|program| instrumented.iter().all(|it| it.1 != program.0));
    let with_hooks = instrumented
        .iter()
        .map(|(path, file)| (*file, path.clone(), true));
    for (file, path, has_hooks) in with_hooks.chain(program.map(|it| (it.0, it.1, false))) {
        if !search.wants_functions() && !search.wants_files() {
            break;
        }
        symbols::with_frames(file.contents(), &path, MOST_BYTES_SEARCHED, |frames| {
            has_unseen_sources |= has_hooks && !frames.is_some_and(Frames::has_lines);
            is_too_large |= frames.is_none_or(Frames::has_unread_lines);
            frames.inspect(|frames| look_through(frames, &mut search));
        });
    }
    let mut entries = search.finish();
    entries
        .retain(|entry| !(entry.excludes && has_unseen_sources || entry.has_file && is_too_large));
    entries
}

fn look_through(frames: &Frames, search: &mut Search) {
    let is_fortran = |symbol: &str| !symbol.starts_with("_Z") && frames.has_fortran();
    if search.wants_files() {
        frames
            .source_files()
            .iter()
            .for_each(|file| search.see_file(file));
    }
    if search.wants_functions() {
        frames.each_function(false, &mut |name, symbol| {
            search.see(name, symbol, is_fortran(symbol));
            search.wants_functions()
        });
    }
    if search.wants_functions() {
        frames.each_function(true, &mut |name, symbol| {
            search.see_inlined(name, symbol, is_fortran(symbol));
            search.wants_functions()
        });
    }
    // The name of a timer that the program starts itself, on another rank or with other input.
    for text in frames.literals().filter(|text| !text.is_empty()) {
        if !search.wants_functions() {
            break;
        }
        search.see(text, "", false);
    }
}

fn say(title: &str, entries: &[Unmatched]) {
    let shown = entries.iter().take(MOST_ENTRIES_SHOWN);
    let mut list =
        Vec::from_iter(shown.map(|it| format!("\"{}\" (line {})", it.text, it.line))).join(", ");
    if entries.len() > MOST_ENTRIES_SHOWN {
        list += &format!(" and {} more", entries.len() - MOST_ENTRIES_SHOWN);
    }
    message::say(format_args!("in {title}, {list} matched nothing"));
}
