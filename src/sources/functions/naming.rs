//! Gives each instrumented function a timer, and each such timer its name when it is first read.
//!
//! A function is known by its file and its offset there, so it keeps one row however often its
//! library is loaded, and can be named after the library is closed.

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use rustc_hash::FxHashMap;
use tau_select::Selection;

use super::sites;
use crate::measure::Timer;
use crate::measure::names::{Description, groups, registry};
use crate::symbols::{self, Location, MemoryMap, Module, Symbols};
use crate::sys::guard;
use crate::sys::lock::{OUTPUT, Shared};
use crate::{settings, warn};

/// Tells a file from a later build at the same path: its inode, size and time.
type Version = Option<(u64, u64, i64, i64)>;

fn version(path: &Path) -> Version {
    let file = path.metadata().ok()?;
    Some((file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}

/// An executable or a shared library that has called a hook.
struct Image {
    path: Arc<Path>,
    version: Version,
    is_program: bool,
    /// The select file that it was linked with.
    selection: Option<Selection>,
    /// Opened only for a select file, which needs each name at the first call.
    symbols: Option<Symbols<'static>>,
    timers: FxHashMap<u64, &'static Timer>,
    unnamed: Vec<(u64, &'static Timer)>,
}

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
}

static MODULES: Shared<Option<Modules>> = Shared::new(None);
static ANY_UNNAMED: AtomicBool = AtomicBool::new(false);

/// The timer of a function whose entry hook is being called from `site`.
pub(super) fn timer_of(function: usize, site: usize) -> &'static Timer {
    // An inlined function's own address may be in another module. The loader's and libc's locks
    // are taken outside ours, since code that holds them calls hooks.
    let [caller, home] = [site, function].map(Module::containing);
    let mut newly_mapped = Vec::new();
    let timer = MODULES.with(|modules| {
        let modules = modules.get_or_insert_default();
        let mut image_of = |loaded, address| modules.image_of(loaded, address, &mut newly_mapped);
        let caller = caller.as_ref().and_then(|loaded| image_of(loaded, site));
        let home = home
            .as_ref()
            .and_then(|loaded| image_of(loaded, function))?;
        let offset = modules.locate(function)?.offset;
        Some(modules.timer(home, offset, caller.unwrap_or(home)))
    });
    (newly_mapped.iter()).for_each(|loaded| loaded.on_unload(forget_unloaded));
    timer.unwrap_or_else(|| inserted_timer(&format!("{function:#x}")))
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
        let version = version(&path);
        let known = (self.images.iter()).position(|old| old.path == path && old.version == version);
        let image = known.unwrap_or_else(|| {
            self.images.push(Image {
                is_program: loaded.name.is_empty(),
                selection: linked_selection(loaded),
                path,
                version,
                symbols: None,
                timers: FxHashMap::default(),
                unnamed: Vec::new(),
            });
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

    fn timer(&mut self, home: usize, offset: u64, caller: usize) -> &'static Timer {
        if let Some(timer) = self.images[home].timers.get(&offset) {
            return timer;
        }
        let is_selective =
            settings::get().selection.is_some() || self.images[caller].selection.is_some();
        let image = &mut self.images[home];
        let timer = if is_selective {
            let timer = inserted_timer(&image.name_now(offset));
            let selection = self.images[caller].selection.as_ref();
            if selection.is_some_and(|selection| !selection.admits(timer.label().text())) {
                timer.set_mask(0);
            }
            timer
        } else {
            let timer = inserted_timer(&format!("{} #{home}", bare_name(&image.path, offset)));
            image.unnamed.push((offset, timer));
            ANY_UNNAMED.store(true, Release);
            timer
        };
        self.images[home].timers.insert(offset, timer);
        timer
    }
}

impl Image {
    /// Where its contents can be read, unless it has been rebuilt or removed.
    fn readable_path(&self) -> Option<Arc<Path>> {
        if self.version.is_some() && version(&self.path) == self.version {
            return Some(self.path.clone());
        }
        if !self.is_program {
            let path = self.path.display();
            warn!("{path} has changed since it was loaded; its functions are named by address");
        }
        (self.is_program).then(|| Path::new("/proc/thread-self/exe").into())
    }

    fn name_now(&mut self, offset: u64) -> String {
        if self.symbols.is_none() {
            self.symbols = self.readable_path().and_then(|path| symbols::keep(&path));
        }
        match (self.symbols.as_ref()).and_then(|symbols| symbols.describe(offset)) {
            Some(description) => name(&self.path, description),
            None => bare_name(&self.path, offset),
        }
    }
}

fn description(name: &str) -> Description<'_> {
    Description {
        mask: groups::DEFAULT,
        groups: b"TAU_DEFAULT",
        ..Description::named(name.as_bytes())
    }
}

fn inserted_timer(name: &str) -> &'static Timer {
    let timer = registry::register(&description(name));
    timer.set_flag(Timer::INSERTED);
    timer
}

fn bare_name(module: &Path, address: u64) -> String {
    format!("{}+{address:#x}", module.display())
}

/// `function [{file} {line,0}]`. Without debug information the module stands for the file.
fn name(module: &Path, found: symbols::Description) -> String {
    let Some(function) = found.place.function else {
        return bare_name(module, found.address);
    };
    let file = (found.place.file).unwrap_or_else(|| module.display().to_string());
    format!(
        "{function} [{{{file}}} {{{},0}}]",
        found.place.line.unwrap_or(0)
    )
}

/// Names the functions that have been called since the last time. Call it before reading labels.
pub fn name_pending() {
    if !ANY_UNNAMED.load(Acquire) {
        return;
    }
    // A second reader waits here until the names are in place; probes do not.
    let _held = OUTPUT.hold();
    let take = |image: &mut Image| {
        let unnamed = std::mem::take(&mut image.unnamed);
        (!unnamed.is_empty()).then(|| (image.path.clone(), image.readable_path(), unnamed))
    };
    let work = MODULES.try_with(|modules| {
        let images = modules.iter_mut().flat_map(|modules| &mut modules.images);
        images.filter_map(take).collect::<Vec<_>>()
    });
    for (path, readable, unnamed) in work.into_iter().flatten() {
        let module = readable.unwrap_or_else(|| Path::new("").into());
        let locate = |&(offset, _): &(u64, _)| Location {
            module: module.clone(),
            offset,
        };
        let found = symbols::describe(&unnamed.iter().map(locate).collect::<Vec<_>>());
        for ((_, timer), found) in unnamed.into_iter().zip(found) {
            registry::relabel(timer, &description(&name(&path, found)));
        }
    }
    MODULES.try_with(|modules| {
        let mut images = modules.iter().flat_map(|modules| &modules.images);
        ANY_UNNAMED.store(images.any(|image| !image.unnamed.is_empty()), Release);
    });
}

/// The file that the compiler wrapper was given when it linked the module, and has checked.
fn linked_selection(module: &Module) -> Option<Selection> {
    Selection::parse(module.note(tau_select::NOTE_NAME, tau_select::NOTE_TYPE)?).ok()
}
