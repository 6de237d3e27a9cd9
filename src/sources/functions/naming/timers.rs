//! What the timer of an instrumented function is called.

use std::path::Path;

use tau_symbols::{Definition, Frames, spelling};

use crate::measure::Timer;
use crate::measure::names::{Description, groups, registry};

fn description(name: &str) -> Description<'_> {
    Description {
        mask: groups::DEFAULT,
        groups: b"TAU_DEFAULT",
        ..Description::named(name.as_bytes())
    }
}

pub(super) fn register(name: &str) -> &'static Timer {
    let timer = registry::register(&description(name));
    timer.set_flag(Timer::INSERTED);
    timer
}

pub(super) fn rename(timer: &'static Timer, name: &str) {
    registry::relabel(timer, &description(name));
}

/// Puts it in or leaves it out, whatever its name alone has led to.
pub(super) fn set_measured(timer: &Timer, is_measured: bool) {
    let mask = if is_measured { groups::DEFAULT } else { 0 };
    registry::with_exclusions(|exclusions| exclusions.set_own_mask(timer, mask));
}

pub(super) fn by_address(module: &Path, address: u64) -> String {
    format!("{}+{address:#x}", module.display())
}

/// The function at an offset in a module's file.
pub(super) struct Function {
    /// `function [{file} {line,0}]`, or else its module and its address.
    pub name: String,
    /// Without debug information the module stands for the file.
    pub definition: Option<Definition>,
}

impl Function {
    pub fn at(module: &Path, frames: Option<&Frames>, offset: u64) -> Self {
        let address = frames.and_then(|frames| frames.address_of(offset));
        let mut definition = frames.zip(address).and_then(|(it, at)| it.definition(at));
        let name = match &mut definition {
            Some(Definition {
                function, place, ..
            }) => {
                let (file, line) = place.get_or_insert_with(|| (module.display().to_string(), 0));
                format!(
                    "{function} [{{{}}} {{{line},0}}]",
                    spelling::of(file.as_ref())
                )
            }
            None => by_address(module, address.unwrap_or(offset)),
        };
        Self { name, definition }
    }
}
