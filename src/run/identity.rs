//! What processes have in common that makes them one run. None of it takes a message between them:
//! a rank may have no MPI, or no partner that is measured.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tau_format::runs::{Machine, Process, Record, RunId};

use crate::settings;
use crate::sys::launcher::{self, Launcher};
use crate::sys::{files, host, memory, process, program};

static MPI_HAS_NUMBERED: AtomicBool = AtomicBool::new(false);

/// This process, as others would know it.
pub struct Me {
    pub machine: Machine,
    pub process: Option<Process>,
    /// The same for all the processes of a launcher's job, and for no others. `None` if the launcher
    /// does not say, or has started one process that can get no company.
    pub job: Option<RunId>,
}

impl Me {
    pub fn look() -> Self {
        let machine = Machine::here(|path| files::text(path));
        let process = machine.lineage().next();
        let job = job_of(&machine);
        Self {
            machine,
            process,
            job,
        }
    }

    /// The run that this process would have alone. It is the same after an `exec`.
    pub fn own_run(&self) -> RunId {
        let chance = || RunId::derived_from((host::random_bytes(), std::process::id()));
        self.process.map_or_else(chance, RunId::derived_from)
    }

    pub fn descends_from(&self, process: Process) -> bool {
        self.machine.lineage().any(|one| one == process)
    }
}

fn job_of(machine: &Machine) -> Option<RunId> {
    let launcher = launcher::found().filter(|one| one.size != Some(1) || one.names_spawned_jobs)?;
    let name = (launcher.job.clone()).or_else(|| hydra_job(machine, launcher))?;
    Some(RunId::derived_from(name))
}

/// MPICH's launcher names its job only to its proxies, by the port that they are to call.
fn hydra_job(machine: &Machine, launcher: &Launcher) -> Option<String> {
    let of_proxy = |ancestor: Process| {
        let line = files::text(format!("/proc/{}/cmdline", ancestor.pid));
        let after = |option| line.split('\0').skip_while(|word| *word != option).nth(1);
        // Ports are used again. A job on one host has only this proxy, which is unique.
        let proxy = launcher.is_on_one_host.then_some(ancestor);
        let port = after("--control-port")?;
        Some(format!(
            "{:?}",
            (port, after("--pgid"), proxy, &launcher.context)
        ))
    };
    (launcher
        .may_be_hydra
        .then(|| machine.lineage().skip(1).find_map(of_proxy)))
    .flatten()
}

pub fn note_mpi() {
    MPI_HAS_NUMBERED.store(true, Relaxed);
}

pub fn uses_mpi() -> bool {
    MPI_HAS_NUMBERED.load(Relaxed)
}

/// Whether the program has called `MPI_Init`, or has the library to do so.
pub fn may_use_mpi() -> bool {
    uses_mpi() || memory::has_mapping("/libmpi")
}

/// For a process that has a number but no job: which others it may form a run with. The tasks of a
/// job array may be given numbers, but ranks are all of one batch job.
pub fn group() -> Option<String> {
    let batch = launcher::found().map_or("", |launcher| &launcher.context);
    let has_rank = uses_mpi() || launcher::found().is_some();
    match (has_rank, process::node_count()) {
        (true, Some(count @ 2..)) => Some(format!("{count} ranks {batch}").trim().into()),
        _ if process::is_node_chosen() => Some("numbered".into()),
        (true, None) => Some(format!("ranks {batch}").trim().into()),
        _ => None,
    }
}

/// How many ranks the run is known to have, if more than one.
pub fn ranks() -> Option<u32> {
    (process::node_count().filter(|&count| count > 1)).map(|count| count as u32)
}

/// Of a run that this process founds.
pub fn record() -> Record {
    let started = process::start_time().duration_since(std::time::UNIX_EPOCH);
    Record {
        started: started.ok().map(|time| time.as_micros() as u64),
        command: Some(program::command().into()),
        executable: Some(program::executable()),
        label: settings::get().label.clone(),
        ranks: ranks(),
        ..Record::default()
    }
}
