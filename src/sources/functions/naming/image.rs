//! The timers of one executable or shared library.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tau_select::Selection;
use tau_symbols::Frames;

use super::copies::{Called, Copies};
use super::timers::{self, Function};
use crate::measure::Timer;
use crate::symbols::{self, kept::Kept};
use crate::sys::stack::Stack;
use crate::{settings, warn};

/// One build of a module that has called a hook.
pub(super) struct Image {
    number: usize,
    pub path: Arc<Path>,
    pub file: Kept,
    /// The select file that it was linked with.
    pub selection: Option<&'static Selection>,
    copies: OnceCell<Option<Copies>>,
    reader: Reader,
    timers: FxHashMap<u64, &'static Timer>,
    unnamed: Vec<Called>,
}

/// Debug information for a first call that cannot do without, as with a select file. It is kept
/// with whether the file was in its place, since a mapping may not be read once it is not.
#[derive(Default)]
struct Reader(Option<(bool, Option<Frames<'static>>)>);

impl Reader {
    fn function(&mut self, path: &Path, file: Kept, offset: u64) -> Function {
        let is_in_place = file.is_in_place();
        self.0.take_if(|opened| opened.0 != is_in_place);
        let open = || contents(path, file).and_then(|it| symbols::frames_for_good(it, path));
        let (_, frames) = self.0.get_or_insert_with(|| (is_in_place, open()));
        Function::at(path, frames.as_ref(), offset)
    }
}

fn contents(path: &Path, file: Kept) -> Option<symbols::kept::Contents> {
    file.contents().or_else(|| {
        let path = path.display();
        warn!("{path} has changed since it was loaded; its functions are named by address");
        None
    })
}

impl Image {
    pub fn new(
        number: usize,
        path: Arc<Path>,
        file: Kept,
        selection: Option<&'static Selection>,
    ) -> Self {
        Self {
            number,
            path,
            file,
            selection,
            copies: OnceCell::new(),
            reader: Reader::default(),
            timers: FxHashMap::default(),
            unnamed: Vec::new(),
        }
    }

    /// Of the function at this offset, for a caller that was linked with this select file.
    pub fn timer(&mut self, offset: u64, linked: Option<&Selection>) -> &'static Timer {
        if let Some(timer) = self.timers.get(&offset) {
            return timer;
        }
        let timer = match [settings::get().selection.as_ref(), linked] {
            [None, None] => self.unnamed_timer(offset),
            selections => self.selected_timer(offset, selections),
        };
        self.timers.insert(offset, timer);
        timer
    }

    fn unnamed_timer(&mut self, offset: u64) -> &'static Timer {
        let (path, file, number) = (&self.path, self.file, self.number);
        let mut new = || {
            let timer =
                timers::register(&format!("{} #{number}", timers::by_address(path, offset)));
            self.unnamed.push(Called { offset, timer });
            timer
        };
        let are_defined_alike = |one, other| {
            let [one, other] = [one, other].map(|at| self.reader.function(path, file, at).name);
            one == other
        };
        self.copies.get_or_init(|| Copies::of(path, file));
        let copies = self.copies.get_mut().and_then(Option::as_mut);
        (copies.and_then(|copies| copies.timer(offset, are_defined_alike, &mut new)))
            .unwrap_or_else(new)
    }

    /// It is named at once, so copies of a function share the timer of their name.
    fn selected_timer(
        &mut self,
        offset: u64,
        selections: [Option<&Selection>; 2],
    ) -> &'static Timer {
        let mut read = || self.reader.function(&self.path, self.file, offset);
        // The program's stack may be a coroutine's, too small for this.
        let function = Stack::for_work().and_then(|mut stack| stack.run(&mut read));
        let Function { name, definition } =
            function.unwrap_or_else(|| Function::at(&self.path, None, offset));
        let admits = |selection: &Selection| match &definition {
            Some(found) => {
                let file = found.place.as_ref().map(|place| &*place.0);
                selection.admits_function(&found.function, &found.symbol, file)
            }
            None => selection.admits(&name),
        };
        let timer = timers::register(&name);
        timers::set_measured(
            timer,
            selections.map(|it| it.is_none_or(admits)) == [true; 2],
        );
        timer
    }

    pub fn has_unnamed(&self) -> bool {
        !self.unnamed.is_empty()
    }

    pub fn take_unnamed(&mut self) -> Option<Unnamed> {
        self.has_unnamed().then(|| Unnamed {
            path: self.path.clone(),
            file: self.file,
            functions: std::mem::take(&mut self.unnamed),
        })
    }
}

/// Functions of one image, to be named with no lock held that a probe needs.
pub(super) struct Unnamed {
    path: Arc<Path>,
    file: Kept,
    functions: Vec<Called>,
}

impl Unnamed {
    pub fn name(self) {
        symbols::with_frames(
            contents(&self.path, self.file),
            &self.path,
            u64::MAX,
            |frames| {
                for Called { offset, timer } in self.functions {
                    timers::rename(timer, &Function::at(&self.path, frames, offset).name);
                }
            },
        );
    }
}
