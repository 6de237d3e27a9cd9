//! One interface to whichever memory checker the program runs under.
//!
//! Each checker is a `Component`. The available one of highest priority is chosen, once, and then
//! initialised.

mod asan;
mod component;
mod ranges;
mod valgrind;

use std::sync::OnceLock;

use crate::settings::{self, Wanted};
use crate::sys::lock::Shared;
use crate::sys::message;
use crate::verbose;

pub use component::{Component, Error, Outcome, Region, State};

const COMPONENTS: [&dyn Component; 2] = [&valgrind::Memcheck, &asan::AddressSanitizer];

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
