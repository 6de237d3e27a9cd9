//! What the loader would have done without us: where a module's call would have gone, and which
//! functions the module would have found missing.

use std::ffi::CStr;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use rustc_hash::FxBuildHasher;
use tau::facade::{Module, search};

use super::functions::{is_an_mpi, library};
use super::loader::{self, definition_in};

/// The last function that a call was passed on to.
static LAST_TARGET: AtomicUsize = AtomicUsize::new(0);

/// The modules of this moment, in the order in which they were loaded.
pub struct Loaded {
    modules: Vec<Module<'static>>,
    own_place: usize,
}

fn is_ours(module: &Module) -> bool {
    module.holds(is_ours as *const () as usize) || module.export(c"Tau_datatype_walk").is_some()
}

impl Loaded {
    pub fn now() -> Self {
        let modules = Module::all();
        let own = modules
            .iter()
            .position(|it| it.holds(is_ours as *const () as usize));
        Self {
            modules,
            own_place: own.unwrap_or(0),
        }
    }

    fn place_of(&self, address: usize) -> Option<usize> {
        self.modules.iter().position(|module| module.holds(address))
    }

    pub fn holder_of(&self, address: usize) -> Option<&Module<'static>> {
        self.modules.get(self.place_of(address)?)
    }

    fn definitions_after(&self, place: usize, name: &CStr) -> impl Iterator<Item = usize> {
        let later = self.modules.iter().skip(place + 1);
        later.filter_map(|module| module.export(name).filter(|_| !is_ours(module)))
    }

    /// Another copy of ours is passed over.
    fn definition(&self, name: &CStr, caller: Option<&Module>) -> Option<usize> {
        let past_copies = |address| match self.place_of(address)? {
            place if is_ours(&self.modules[place]) => self.definitions_after(place, name).next(),
            _ => Some(address),
        };
        let global = loader::next_definition(name).and_then(past_copies);
        let local = (caller.and_then(|caller| loader::definition_for(caller, name)))
            .filter(|&address| self.place_of(address) > Some(self.own_place))
            .and_then(past_copies);
        // A module was bound to its own library's function if no global one was there yet.
        let bound = global
            .into_iter()
            .chain(local)
            .min_by_key(|&it| self.place_of(it));
        // The call was a jump, so its caller is not known; or the caller borrows another's library.
        bound.or_else(|| {
            let last = self.holder_of(LAST_TARGET.load(Relaxed));
            (last.and_then(|module| module.export(name)))
                .or_else(|| self.definitions_after(self.own_place, name).next())
                .or_else(|| definition_in(library()?, name))
        })
    }

    /// Where the caller's call of this function would have gone.
    pub fn target(&self, name: &CStr, caller: Option<&Module>) -> Option<usize> {
        self.definition(name, caller)
            .inspect(|&target| LAST_TARGET.store(target, Relaxed))
    }

    /// Whether a function ends up in MPI, and is not a serial program's stub.
    pub fn leads_to_mpi(&self, target: usize, profiling_name: &CStr) -> bool {
        let is_tool = |module: &Module| {
            let imports =
                |start: &[u8]| module.imports().any(|it| it.to_bytes().starts_with(start));
            !is_an_mpi(module)
                && (imports(b"PMPI")
                    || definition_in(module, profiling_name).is_some()
                    || imports(b"dlsym") && definition_in(module, c"MPI_Comm_rank").is_none())
        };
        library()
            .is_some_and(|mpi| mpi.holds(target) || self.holder_of(target).is_some_and(is_tool))
    }

    /// Whether another tool gets the program's calls first, and passes them on by their other name.
    pub fn has_tool_in_front(&self, public_name: &CStr) -> bool {
        let first = loader::first_definition(public_name).and_then(|it| self.holder_of(it));
        first.is_some_and(|it| !is_ours(it) && !is_an_mpi(it) && it.export(public_name).is_some())
    }

    /// A module that asks whether MPI has a function, as mpi4py does, must not find only ours.
    pub fn hide_what_mpi_lacks(&self) {
        static DONE_FOR: AtomicU64 = AtomicU64::new(0);
        let state =
            FxBuildHasher.hash_one(Vec::from_iter(self.modules.iter().map(Module::addresses)));
        if DONE_FOR.swap(state, Relaxed) == state {
            return;
        }
        // No module can be closed during a search.
        let mut asking = Vec::new();
        search(&mut |module| {
            asking.extend(
                module
                    .weak_imports()
                    .any(|it| is_of_mpi(&it))
                    .then(|| module.addresses()),
            );
            false
        });
        for module in self
            .modules
            .iter()
            .filter(|it| asking.contains(&it.addresses()))
        {
            let is_only_ours = |name: &&CStr| {
                loader::first_definition(name)
                    .and_then(|it| self.holder_of(it))
                    .is_some_and(is_ours)
                    && self.definition(name, Some(module)).is_none()
            };
            loader::holding(module, |_| {
                let missing = module.weak_imports().filter(is_of_mpi).filter(is_only_ours);
                // SAFETY: it is held.
                unsafe { module.unbind(&Vec::from_iter(missing)) };
                Some(())
            });
        }
    }
}

fn is_of_mpi(name: &&CStr) -> bool {
    [&b"MPI"[..], b"PMPI"]
        .iter()
        .any(|start| name.to_bytes().starts_with(start))
}
