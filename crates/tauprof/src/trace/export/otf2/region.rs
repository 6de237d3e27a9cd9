//! What OTF2 says of a timer. Vampir colours by that, and Scalasca knows MPI's calls by it.

use tau_format::names::collectives::{CollectiveCall, Flow};
use tau_format::names::openmp::{self, Construct};
use tau_format::names::{self, hooked_function};

use crate::short_names::located;
use crate::trace::export::names::Name;
use crate::trace::export::walk::TRACER;
use crate::trace::mpi_calls;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paradigm {
    User = 1,
    Compiler = 2,
    OpenMp = 3,
    Mpi = 4,
    MeasurementSystem = 6,
}

#[derive(Clone, Copy)]
pub enum Role {
    Function = 1,
    Barrier = 15,
    ImplicitBarrier = 16,
    OneToAll = 23,
    AllToOne = 24,
    AllToAll = 25,
    OtherCollective = 26,
    FileIo = 27,
    PointToPoint = 28,
    Artificial = 31,
}

pub struct Region {
    pub name: String,
    /// The timer's first.
    pub group: String,
    pub file: String,
    /// The first and the last, or zeros.
    pub lines: [u32; 2],
    pub paradigm: Paradigm,
    pub role: Role,
    /// If it is a collective operation, or starts one.
    pub collective: Option<CollectiveCall>,
}

impl Region {
    pub fn of(timer: Name) -> Self {
        let whole = names::identity(timer.text);
        let (head, file, lines, tail) = located(&whole).unwrap_or((&whole, "", "", ""));
        let line = |text: Option<&str>| text?.split(',').next()?.trim().parse().ok();
        let [first, last] = [lines.split("}-{").next(), lines.rsplit("}-{").next()];
        let region = Self {
            name: [head, tail].concat(),
            group: timer.groups.split('|').next().unwrap_or_default().into(),
            file: file.into(),
            lines: [first, last].map(|text| line(text).unwrap_or(0)),
            paradigm: Paradigm::User,
            role: Role::Function,
            collective: None,
        };
        let call = mpi_calls::function(&whole).filter(|_| mpi_calls::has_mpi_group(timer.groups));
        if let Some((call, tail)) = call {
            return region.of_mpi(call, tail);
        }
        let (paradigm, role) = match openmp::parse(&whole) {
            Some((Construct::ClosingBarrier, ..)) => (Paradigm::OpenMp, Role::ImplicitBarrier),
            Some(_) => (Paradigm::OpenMp, Role::Function),
            None if timer.groups == TRACER => (Paradigm::MeasurementSystem, Role::Artificial),
            None if hooked_function(&whole).is_some() => (Paradigm::Compiler, Role::Function),
            None => return region,
        };
        Self {
            paradigm,
            role,
            ..region
        }
    }

    /// Scalasca goes by a name without parentheses, and by the file.
    fn of_mpi(self, call: &str, tail: &str) -> Self {
        let (lower, collective) = (call.to_lowercase(), CollectiveCall::of(call));
        Self {
            name: format!("MPI_{call}{tail}"),
            file: "MPI".into(),
            paradigm: Paradigm::Mpi,
            role: match collective.map(|it| it.flow) {
                Some(Flow::Barrier) => Role::Barrier,
                Some(Flow::FromRoot) => Role::OneToAll,
                Some(Flow::ToRoot) => Role::AllToOne,
                Some(Flow::AllToAll) => Role::AllToAll,
                Some(Flow::Scan | Flow::Unknown) => Role::OtherCollective,
                None if lower.starts_with("file_") => Role::FileIo,
                None if lower.contains("send") || lower.contains("recv") => Role::PointToPoint,
                None => Role::Function,
            },
            collective,
            ..self
        }
    }
}
