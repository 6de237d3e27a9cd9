//! Gives each instrumented function a timer, and each such timer its name when it is first read.
//!
//! A function is known by its file and its offset there, so it keeps one row however often its
//! library is loaded, and can be named after the library is closed. This module finds the file,
//! and its `image` the timer.

mod copies;
mod image;
mod places;
mod selections;
mod timers;

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::sites;
use crate::measure::names::registry;
use crate::measure::{Timer, threads};
use crate::symbols::kept::{self, Kept};
use crate::symbols::{Location, MemoryMap, Module};
use crate::sys::guard;
use crate::sys::lock::{OUTPUT, Shared};
use image::{Image, Unnamed};
pub use places::CodePlace;
use selections::Selections;

/// An image that is in memory now.
struct Mapped {
    name: CString,
    addresses: Range<usize>,
    image: usize,
}

#[derive(Default)]
struct Modules {
    images: Vec<Image>,
    mapped: Vec<Mapped>,
    memory: Option<MemoryMap>,
    selections: Selections,
}

static MODULES: Shared<Option<Modules>> = Shared::new(None);
static ANY_UNNAMED: AtomicBool = AtomicBool::new(false);

/// The timer of a function whose entry hook is being called from `site`.
pub(super) fn timer_of(function: usize, site: usize) -> &'static Timer {
    // An inlined function's own address may be in another module. The loader's and libc's locks
    // are taken outside ours, since code that holds them calls hooks.
    // SAFETY: the site is running, and the loader keeps the module that it refers to loaded.
    let [caller, home] = [site, function].map(|address| unsafe { Module::running(address) });
    registry::announce();
    let mut newly_mapped = Vec::new();
    let timer = MODULES.with(|modules| {
        let modules = modules.get_or_insert_default();
        let mut image_of = |loaded, address| modules.image_of(loaded, address, &mut newly_mapped);
        let caller = caller.as_ref().and_then(|loaded| image_of(loaded, site));
        let home = home
            .as_ref()
            .and_then(|loaded| image_of(loaded, function))?;
        let offset = modules.locate(function)?.offset;
        let selection = modules.images[caller.unwrap_or(home)].selection;
        let image = &mut modules.images[home];
        let timer = image.timer(offset, selection);
        ANY_UNNAMED.fetch_or(image.has_unnamed(), Release);
        Some(timer)
    });
    (newly_mapped.iter()).for_each(|loaded| loaded.on_unload(forget_unloaded));
    timer.unwrap_or_else(|| timers::register(&format!("{function:#x}")))
}

/// Where code is in a file. That can be read after its module is closed.
#[derive(Clone)]
pub struct FilePlace {
    pub path: Arc<Path>,
    pub file: Kept,
    pub offset: u64,
}

/// # Safety
/// The code is running, or will be returned to.
pub unsafe fn file_place(address: usize) -> Option<FilePlace> {
    // SAFETY: the caller vouches for it.
    let loaded = unsafe { Module::running(address) }?;
    let mut newly_mapped = Vec::new();
    let place = MODULES.with(|modules| {
        let modules = modules.get_or_insert_default();
        let image = modules.image_of(&loaded, address, &mut newly_mapped)?;
        Some(FilePlace {
            path: modules.images[image].path.clone(),
            file: modules.images[image].file,
            offset: modules.locate(address)?.offset,
        })
    });
    (newly_mapped.iter()).for_each(|loaded| loaded.on_unload(forget_unloaded));
    place
}

extern "C" fn forget_unloaded(start: *mut c_void, _status: std::ffi::c_int) {
    let byte = start.addr()..start.addr() + 1;
    guard::call(|| MODULES.with(|modules| modules.get_or_insert_default().unmap(&byte)));
}

impl Modules {
    fn locate(&self, address: usize) -> Option<Location> {
        self.memory.as_ref()?.locate(address)
    }

    fn unmap(&mut self, addresses: &Range<usize>) {
        let overlaps = |mapped: &mut Mapped| {
            mapped.addresses.start < addresses.end && addresses.start < mapped.addresses.end
        };
        (self.mapped.extract_if(.., overlaps)).for_each(|gone| sites::forget(&gone.addresses));
    }

    fn image_of<'a>(
        &mut self,
        loaded: &'a Module<'static>,
        address: usize,
        newly_mapped: &mut Vec<&'a Module<'static>>,
    ) -> Option<usize> {
        let addresses = loaded.addresses();
        let is_same =
            |mapped: &&Mapped| mapped.addresses == addresses && *mapped.name == *loaded.name;
        if let Some(mapped) = self.mapped.iter().find(is_same) {
            return Some(mapped.image);
        }
        // A library's last destructors run after the news of its unloading.
        self.unmap(&addresses);
        self.memory = Some(MemoryMap::read());
        let path = self.locate(address)?.module;
        let file = kept::keep(&path, loaded.name.is_empty());
        let known = self.images.iter().position(|old| old.file == file);
        let image = known.unwrap_or_else(|| {
            let selection = self.selections.linked_into(loaded);
            (self.images).push(Image::new(self.images.len(), path, file, selection));
            self.images.len() - 1
        });
        self.mapped.push(Mapped {
            name: loaded.name.as_ref().into(),
            addresses,
            image,
        });
        newly_mapped.push(loaded);
        Some(image)
    }
}

/// Names the functions that have been called since the last time. Call it before reading labels.
pub fn name_pending() {
    if !ANY_UNNAMED.load(Acquire) {
        return;
    }
    // A second reader waits here until the names are in place; probes do not.
    let _held = OUTPUT.hold();
    let work = MODULES.try_with(|modules| {
        let images = modules.iter_mut().flat_map(|modules| &mut modules.images);
        Vec::from_iter(images.filter_map(Image::take_unnamed))
    });
    work.into_iter().flatten().for_each(Unnamed::name);
    MODULES.try_with(|modules| {
        let mut images = modules.iter().flat_map(|modules| &modules.images);
        ANY_UNNAMED.store(images.any(Image::has_unnamed), Release);
    });
}

/// Says which entries of the select files have matched nothing. Call it at the end.
pub fn report_unmatched_entries() {
    // A copy of the runtime that was never called has not read the settings.
    if threads::count() == 0 {
        return;
    }
    let found = MODULES.try_with(|modules| {
        let modules = modules.get_or_insert_default();
        let files = modules.images.iter().map(|it| (it.path.clone(), it.file));
        (modules.selections.clone(), Vec::from_iter(files))
    });
    if let Some((selections, files)) = found {
        selections.report_unmatched(files);
    }
}
