//! Which memory checker is wanted, and for what.

use super::source::{Source, boolean};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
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

pub struct CheckerSettings {
    pub wanted: Wanted,
    pub mpi_check: MpiCheck,
}

impl CheckerSettings {
    pub fn read(source: &mut Source) -> Self {
        let components = [
            ("auto", Wanted::Best),
            ("none", Wanted::Nothing),
            ("valgrind", Wanted::Only("valgrind")),
            ("asan", Wanted::Only("asan")),
        ];
        let wanted = match source.text("TAU_MEMCHECKER").as_deref() {
            Some(text) if boolean(text).is_some() => match source.switch("TAU_MEMCHECKER", true) {
                true => Wanted::Best,
                false => Wanted::Nothing,
            },
            _ => source.choice("TAU_MEMCHECKER", &components),
        };
        let word = |text: &str| match boolean(text) {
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
