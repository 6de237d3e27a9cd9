//! What the loader would have done without us: where a module's call would have gone, and which
//! functions the module would have found missing.

use std::ffi::{CStr, CString};
use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxBuildHasher;
use tau::facade::{Module, Reference, search};

use super::functions::{is_an_mpi, library};
use super::instances;
use super::loader::{self, definition_in};

/// Where a call would have gone.
pub struct Target {
    pub address: usize,
    /// `false` for a serial program's stub.
    pub leads_to_mpi: bool,
    /// Whether the next call with the same return address goes there too.
    pub is_lasting: bool,
}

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
        (global.into_iter().chain(local)).min_by_key(|&it| self.place_of(it))
    }

    fn any_definition(&self, name: &CStr) -> Option<usize> {
        (self.definitions_after(self.own_place, name).next())
            .or_else(|| definition_in(library()?, name))
    }

    /// Where the caller's call of this function would have gone.
    pub fn target(&self, name: &CStr, caller: Option<&Module>) -> Option<Target> {
        let target = |address| Target {
            address,
            leads_to_mpi: self.leads_to_mpi(address, name),
            is_lasting: true,
        };
        let own = self.definition(name, caller).map(target);
        if own.as_ref().is_some_and(|it| it.leads_to_mpi) {
            return own;
        }
        let found = own.or_else(|| {
            // The call was a jump, from one of the modules that still lead this name here.
            let mut all = Vec::new();
            self.each_call_to_us(&|it| it == name, &mut |_, address| {
                all.push(target(address))
            });
            let may_be_mpis = || name.to_bytes().starts_with(b"MPI_Init") || instances::has_world();
            let prefers_mpi =
                all.iter().any(|it| it.leads_to_mpi) && (all.len() == 1 || may_be_mpis());
            let newest = all
                .into_iter()
                .max_by_key(|it| it.leads_to_mpi == prefers_mpi)?;
            Some(Target {
                is_lasting: newest.leads_to_mpi,
                ..newest
            })
        });
        // From now on, the stubs' callers get there without us, and so no jump can be mistaken.
        self.each_call_to_us(&|name| is_of_mpi(&name), &mut |reference, address| {
            if !self.leads_to_mpi(address, reference.name) {
                // SAFETY: the module is held, and the loader would have led it there.
                unsafe { reference.lead_to(address) };
            }
        });
        // Else the caller borrows another's library.
        found.or_else(|| self.any_definition(name).map(target))
    }

    /// Visits the references of these names that lead to us, each with the address that it would
    /// have without us. Their module is held meanwhile.
    fn each_call_to_us(
        &self,
        is_wanted: &dyn Fn(&CStr) -> bool,
        visit: &mut dyn FnMut(&Reference, usize),
    ) {
        let leads_to_us = |address| self.holder_of(address).is_some_and(is_ours);
        for module in self.matching(&|it| it.references().any(|it| is_wanted(it.name))) {
            loader::holding(module, |_| {
                for reference in module.references().filter(|it| is_wanted(it.name)) {
                    let is_unbound = reference.is_call && module.holds(reference.address());
                    let bound = match is_unbound
                        && module.export(reference.name) != Some(reference.address())
                    {
                        true => loader::first_definition(reference.name),
                        false => Some(reference.address()),
                    };
                    let address = (bound.is_some_and(leads_to_us))
                        .then(|| self.definition(reference.name, Some(module)));
                    address
                        .flatten()
                        .inspect(|&address| visit(&reference, address));
                }
                Some(())
            });
        }
    }

    /// `is_wanted` may read the modules, since none can be closed during a search.
    fn matching(
        &self,
        is_wanted: &dyn Fn(&Module) -> bool,
    ) -> impl Iterator<Item = &Module<'static>> {
        let mut found = Vec::new();
        search(&mut |module| {
            found.extend((!is_ours(&module) && is_wanted(&module)).then(|| module.addresses()));
            false
        });
        (self.modules.iter()).filter(move |it| found.contains(&it.addresses()))
    }

    /// Whether a function ends up in MPI, and is not a serial program's stub.
    fn leads_to_mpi(&self, target: usize, name: &CStr) -> bool {
        let bare = name
            .to_bytes()
            .strip_prefix(b"P")
            .unwrap_or(name.to_bytes());
        let profiling_name = &CString::new([b"P", bare].concat()).unwrap_or_default();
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
        for module in self.matching(&|it| it.weak_imports().any(|it| is_of_mpi(&it))) {
            let is_only_ours = |name: &&CStr| {
                loader::first_definition(name)
                    .and_then(|it| self.holder_of(it))
                    .is_some_and(is_ours)
                    && self.definition(name, Some(module)).is_none()
                    && self.any_definition(name).is_none()
            };
            loader::holding(module, |_| {
                let missing = module.weak_imports().filter(is_of_mpi).filter(is_only_ours);
                let missing = Vec::from_iter(missing);
                for it in
                    (module.references()).filter(|it| !it.is_call && missing.contains(&it.name))
                {
                    // SAFETY: it is held, and tests such an address before it calls it.
                    unsafe { it.lead_to(0) };
                }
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
