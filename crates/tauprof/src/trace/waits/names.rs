//! The timers and call sites of all ranks under one numbering, and what each MPI call may wait for.

use std::ops::Index;

use rustc_hash::FxHashMap;
use tau_format::names::collectives::{CollectiveCall, Flow};
use tau_format::names::mpi;
use tau_format::trace::definitions::{Definition, Definitions, Kind};

use crate::trace::mpi_calls::{function, has_mpi_group};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Name(pub u32);

impl Name {
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub flow: Flow,
    /// Where the counts vary, a rank may need only some of the others.
    pub is_certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// No MPI call.
    Timer,
    Init,
    Finalize,
    /// It waits for nobody.
    Local,
    /// It returns when its own messages are done.
    Blocking,
    /// It does not return before its receive is posted, however quick the network.
    Synchronous,
    Probe,
    Collective(Shape),
    StartsCollective(Shape),
    /// A wait or a test, or a call whose partners have no records.
    Other,
}

#[derive(Clone)]
pub struct Named {
    /// As a row of a profile has it.
    pub text: String,
    pub role: Role,
    /// A site's call, and for any other itself.
    pub timer: Name,
}

#[derive(Clone)]
pub struct Names {
    all: Vec<Named>,
    by_text: FxHashMap<String, Name>,
}

impl Default for Names {
    fn default() -> Self {
        let none = Named {
            text: String::new(),
            role: Role::Timer,
            timer: Name::NONE,
        };
        Self {
            all: vec![none],
            by_text: FxHashMap::default(),
        }
    }
}

impl Index<Name> for Names {
    type Output = Named;

    fn index(&self, name: Name) -> &Named {
        &self.all[name.0 as usize]
    }
}

impl Names {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// One for each of the definitions.
    pub fn add(&mut self, definitions: &Definitions) -> Vec<Name> {
        let name = |it: &Definition| match (it.kind, mpi::parse_site(&it.name)) {
            (Kind::Site, Some((call, _))) => {
                let timer = self.intern(call, role_of(call), None);
                self.intern(&it.name, role_of(call), Some(timer))
            }
            (Kind::Timer, _) if has_mpi_group(&it.groups) => {
                self.intern(&it.name, role_of(&it.name), None)
            }
            (Kind::Timer, _) => self.intern(&it.name, Role::Timer, None),
            _ => Name::NONE,
        };
        definitions.all.iter().map(name).collect()
    }

    fn intern(&mut self, text: &str, role: Role, timer: Option<Name>) -> Name {
        if let Some(&name) = self.by_text.get(text) {
            return name;
        }
        let name = Name(self.all.len() as u32);
        self.by_text.insert(text.into(), name);
        self.all.push(Named {
            text: text.into(),
            role,
            timer: timer.unwrap_or(name),
        });
        name
    }

    /// Whether some rank has made a communicator that may lack a rank of the world.
    pub fn have_part_of_world(&self) -> bool {
        const MAKERS: [&str; 10] = [
            "Comm_split",
            "Comm_create",
            "Comm_spawn",
            "Comm_accept",
            "Comm_connect",
            "Intercomm_",
            "Cart_create",
            "Cart_sub",
            "Graph_create",
            "Session_init",
        ];
        let calls = self.all.iter().filter_map(|it| Some(function(&it.text)?.0));
        (calls.filter(|call| !call.ends_with("keyval") && !call.ends_with("errhandler")))
            .any(|call| MAKERS.iter().any(|maker| call.starts_with(maker)))
    }
}

fn role_of(timer: &str) -> Role {
    let Some((call, _)) = function(timer) else {
        return Role::Timer;
    };
    if let Some(collective) = CollectiveCall::of(call) {
        let shape = Shape {
            flow: collective.flow,
            is_certain: !collective.counts_vary,
        };
        return match collective.is_blocking {
            true => Role::Collective(shape),
            false => Role::StartsCollective(shape),
        };
    }
    match call {
        "Init" | "Init_thread" | "Session_init" => Role::Init,
        "Finalize" => Role::Finalize,
        "Send" | "Rsend" | "Recv" | "Mrecv" | "Sendrecv" | "Sendrecv_replace" => Role::Blocking,
        "Ssend" => Role::Synchronous,
        "Probe" | "Mprobe" => Role::Probe,
        "Bsend" | "Isend" | "Ibsend" | "Irsend" | "Issend" | "Irecv" | "Imrecv" | "Isendrecv"
        | "Isendrecv_replace" | "Start" | "Startall" | "Request_free" | "Pack" | "Unpack"
        | "Reduce_local" | "Comm_rank" | "Comm_size" | "Get_count" | "Wtime" => Role::Local,
        _ if call.starts_with("Type_") => Role::Local,
        _ => Role::Other,
    }
}
