//! One interface to whichever memory checker the program runs under.
//!
//! Each checker is a `Component`. The available one of highest priority is chosen, once, and then
//! initialised.

mod asan;
mod ranges;
mod valgrind;

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::OnceLock;

use crate::settings::{self, Source};
use crate::sys::lock::Shared;
use crate::{message, verbose};

const COMPONENTS: [&dyn Component; 2] = [&valgrind::Memcheck, &asan::AddressSanitizer];

/// Addresses of the host's memory. A component may be asked about any, and follows none.
pub type Region = Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The first byte that failed a check.
    BadByte(usize),
    Failed,
    BadParameter,
    NotSupported,
    NotFound,
}

pub type Outcome = Result<(), Error>;

/// What a region can be declared to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    NoAccess,
    Undefined,
    Defined,
    DefinedIfAddressable,
}

/// A memory checker. Regions given to it are not empty.
pub trait Component: Sync {
    /// As in `TAU_MEMCHECKER`.
    fn name(&self) -> &'static str;

    /// `None` unless the program runs under this checker.
    fn priority(&self) -> Option<u32>;

    fn init(&self) -> Outcome {
        Ok(())
    }

    /// A checker that can report a failure itself does so, here and in `check_defined`.
    fn check_addressable(&self, region: Region) -> Outcome;

    fn check_defined(&self, region: Region) -> Outcome;

    /// Like `check_addressable`, but nothing is ever reported.
    fn is_addressable(&self, address: usize) -> bool;

    fn mark(&self, region: Region, state: State) -> Outcome;

    /// Fails if memory has leaked.
    fn check_leaks(&self) -> Outcome;

    /// Names a region in the checker's reports.
    fn create_block(&self, _region: Region, _description: &CStr) -> Outcome {
        Err(Error::NotSupported)
    }

    fn discard_block(&self, _start: usize) -> Outcome {
        Err(Error::NotSupported)
    }

    /// Copies out the validity bits of as many bytes as `bits` has. A set bit is an undefined one.
    fn get_vbits(&self, _start: usize, _bits: &mut [MaybeUninit<u8>]) -> Outcome {
        Err(Error::NotSupported)
    }

    fn set_vbits(&self, _start: usize, _bits: &[MaybeUninit<u8>]) -> Outcome {
        Err(Error::NotSupported)
    }

    /// Stops or resumes the checker's reports on the calling thread. Calls nest.
    fn set_muted(&self, _muted: bool) -> Outcome {
        Err(Error::NotSupported)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Best,
    Only(&'static str),
    Nothing,
}

/// What `libtau_mpi` does about the buffers of MPI calls, if a component is selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MpiCheck {
    Off,
    On,
    Strict,
}

pub struct Settings {
    wanted: Wanted,
    pub mpi_check: MpiCheck,
}

impl Settings {
    pub fn read(source: &mut Source) -> Self {
        let mut components = vec![("auto", Wanted::Best), ("none", Wanted::Nothing)];
        components.extend(COMPONENTS.map(|each| (each.name(), Wanted::Only(each.name()))));
        let wanted = match source.text("TAU_MEMCHECKER").as_deref() {
            Some(text) if settings::boolean(text).is_some() => {
                match source.switch("TAU_MEMCHECKER", true) {
                    true => Wanted::Best,
                    false => Wanted::Nothing,
                }
            }
            _ => source.choice("TAU_MEMCHECKER", &components),
        };
        let word = |text: &str| match settings::boolean(text) {
            Some(on) => Some(if on { "on" } else { "off" }),
            None => text.eq_ignore_ascii_case("strict").then_some("strict"),
        };
        let mpi_check = match source.value("TAU_MPI_CHECK", "on", "off, on or strict", word) {
            "off" => MpiCheck::Off,
            "on" => MpiCheck::On,
            _ => MpiCheck::Strict,
        };
        Self { wanted, mpi_check }
    }
}

type Selection = Result<&'static dyn Component, Error>;

static SELECTION: OnceLock<Selection> = OnceLock::new();

/// The component in use, chosen at the first call.
#[inline]
pub fn select() -> Selection {
    SELECTION.get().copied().unwrap_or_else(select_once)
}

#[cold]
fn select_once() -> Selection {
    // The lock keeps a fork from finding the cell half filled.
    static SELECTING: Shared<()> = Shared::new(());
    let wanted = settings::get().memchecker.wanted;
    SELECTING.with(|()| {
        *SELECTION.get_or_init(|| {
            let selection = choose(&COMPONENTS, wanted);
            match (selection, wanted) {
                (Ok(component), _) => verbose!("memory is checked by {}", component.name()),
                (Err(_), Wanted::Only(name)) => message::say(format_args!(
                    "TAU_MEMCHECKER={name}, but the program does not run under that checker; \
                     memory is not checked"
                )),
                (Err(_), _) => {}
            }
            selection
        })
    })
}

fn choose(components: &[&'static dyn Component], wanted: Wanted) -> Selection {
    let (_, best) = (components.iter())
        .filter(|each| wanted == Wanted::Best || wanted == Wanted::Only(each.name()))
        .filter_map(|&each| Some((each.priority()?, each)))
        .max_by_key(|&(priority, _)| priority)
        .ok_or(Error::NotFound)?;
    best.init().map(|()| best)
}

/// Both checkers answer a check with the first bad address, and with zero for none. So they
/// cannot tell of a failure at address zero, which is never addressable.
fn verdict(region: &Region, answer: usize) -> Outcome {
    match (region.start, answer) {
        (0, _) => Err(Error::BadByte(0)),
        (_, 0) => Ok(()),
        (_, address) => Err(Error::BadByte(address)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fake(&'static str, Option<u32>, Outcome);

    impl Component for Fake {
        fn name(&self) -> &'static str {
            self.0
        }
        fn priority(&self) -> Option<u32> {
            self.1
        }
        fn init(&self) -> Outcome {
            self.2
        }
        fn check_addressable(&self, _: Region) -> Outcome {
            unreachable!()
        }
        fn check_defined(&self, _: Region) -> Outcome {
            unreachable!()
        }
        fn is_addressable(&self, _: usize) -> bool {
            unreachable!()
        }
        fn mark(&self, _: Region, _: State) -> Outcome {
            unreachable!()
        }
        fn check_leaks(&self) -> Outcome {
            unreachable!()
        }
    }

    #[test]
    fn the_best_available_component_is_chosen_and_only_it_initialised() {
        let components: [&'static dyn Component; 4] = [
            &Fake("absent", None, Ok(())),
            &Fake("low", Some(2), Ok(())),
            &Fake("high", Some(3), Ok(())),
            &Fake("broken", Some(1), Err(Error::Failed)),
        ];
        let chosen = |wanted| choose(&components, wanted).map(Component::name);
        assert_eq!(chosen(Wanted::Best), Ok("high"));
        assert_eq!(chosen(Wanted::Only("low")), Ok("low"));
        assert_eq!(chosen(Wanted::Only("broken")), Err(Error::Failed));
        assert_eq!(chosen(Wanted::Only("absent")), Err(Error::NotFound));
        assert_eq!(chosen(Wanted::Nothing), Err(Error::NotFound));
    }
}
