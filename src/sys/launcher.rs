//! What the environment says of the job that this process is a rank of.

use std::sync::OnceLock;

/// A launcher's variables.
struct Variables {
    rank: &'static str,
    /// The first that is set counts, here and in the next two.
    size: &'static [&'static str],
    rank_on_host: &'static [&'static str],
    /// What its ranks share, and no other job's do.
    job: &'static [&'static str],
}

/// Open MPI's key is random, and a spawned job has its parent's.
const UNIQUE: &str = "OMPI_MCA_orte_precondition_transports";
const SLURM_STEP: &str = "SLURM_STEP_ID";
const SLURM_SIZE: &str = "SLURM_STEP_NUM_TASKS";

/// One launcher may run under another, and those that run under others come first.
const LAUNCHERS: [Variables; 9] = [
    Variables {
        rank: "OMPI_COMM_WORLD_RANK",
        size: &["OMPI_COMM_WORLD_SIZE"],
        rank_on_host: &["OMPI_COMM_WORLD_LOCAL_RANK"],
        job: &[UNIQUE, "PMIX_NAMESPACE"],
    },
    Variables {
        rank: "MV2_COMM_WORLD_RANK",
        size: &["MV2_COMM_WORLD_SIZE"],
        rank_on_host: &["MV2_COMM_WORLD_LOCAL_RANK"],
        job: &["MPIRUN_ID"],
    },
    Variables {
        rank: "PMIX_RANK",
        size: &[
            "JSM_NAMESPACE_SIZE",
            "FLUX_JOB_SIZE",
            "PMI_SIZE",
            SLURM_SIZE,
        ],
        rank_on_host: &[
            "PMIX_LOCAL_RANK",
            "JSM_NAMESPACE_LOCAL_RANK",
            "SLURM_LOCALID",
        ],
        job: &["PMIX_NAMESPACE"],
    },
    Variables {
        rank: "PMI_RANK",
        size: &["PMI_SIZE"],
        rank_on_host: &[
            "MPI_LOCALRANKID",
            "PMI_LOCAL_RANK",
            "FLUX_TASK_LOCAL_ID",
            "SLURM_LOCALID",
        ],
        job: &["I_MPI_HYDRA_UUID", "PALS_APID", "FLUX_JOB_ID", SLURM_STEP],
    },
    Variables {
        rank: "PALS_RANKID",
        size: &["PMI_SIZE"],
        rank_on_host: &["PALS_LOCAL_RANKID"],
        job: &["PALS_APID"],
    },
    Variables {
        rank: "ALPS_APP_PE",
        size: &[],
        rank_on_host: &[],
        job: &["ALPS_APP_ID"],
    },
    Variables {
        rank: "JSM_NAMESPACE_RANK",
        size: &["JSM_NAMESPACE_SIZE"],
        rank_on_host: &["JSM_NAMESPACE_LOCAL_RANK"],
        job: &["PMIX_NAMESPACE"],
    },
    Variables {
        rank: "FLUX_TASK_RANK",
        size: &["FLUX_JOB_SIZE"],
        rank_on_host: &["FLUX_TASK_LOCAL_ID"],
        job: &["FLUX_JOB_ID"],
    },
    Variables {
        rank: "SLURM_PROCID",
        size: &[SLURM_SIZE],
        rank_on_host: &["SLURM_LOCALID"],
        job: &[SLURM_STEP],
    },
];

/// The batch job, within which a launcher's names for its jobs may be all that differs.
const BATCH_JOB: [&str; 4] = [
    "SLURM_JOB_ID",
    "SLURM_RESTART_COUNT",
    "PBS_JOBID",
    "LSB_JOBID",
];

pub struct Launcher {
    pub rank: i32,
    pub size: Option<i32>,
    pub rank_on_host: Option<i32>,
    /// The same for all the job's ranks.
    pub job: Option<String>,
    /// The batch job and the size: the same for all too, but also for other jobs.
    pub context: String,
    /// Whether the ranks that it spawns get the same `job`.
    pub names_spawned_jobs: bool,
    pub may_be_hydra: bool,
    pub is_on_one_host: bool,
}

/// As it was at the first call, which is at load time.
pub fn found() -> Option<&'static Launcher> {
    static FOUND: OnceLock<Option<Launcher>> = OnceLock::new();
    FOUND
        .get_or_init(|| LAUNCHERS.iter().find_map(read))
        .as_ref()
}

/// Whether the process is one of several that a launcher has started, or may be.
pub fn has_partners() -> bool {
    found().is_some_and(|launcher| launcher.size != Some(1))
}

fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

fn number(names: &[&str]) -> Option<i32> {
    (names.iter()).find_map(|name| {
        text(name)?
            .trim()
            .parse()
            .ok()
            .filter(|&number| number >= 0)
    })
}

/// The tasks of an `srun` in that shell inherit its variable, but not its terminal.
fn is_in_slurms_shell() -> bool {
    let input = || std::fs::read_link(format!("/proc/{}/fd/0", text("SLURM_TASK_PID")?)).ok();
    text("SLURM_PTY_PORT").is_some() && input().is_some_and(|input| input.starts_with("/dev/pts"))
}

fn read(variables: &Variables) -> Option<Launcher> {
    let rank = number(&[variables.rank])?;
    // Slurm calls a batch script, and the shell of `srun --pty`, rank 0 of all that was asked for.
    let is_slurms = match variables.rank {
        "PMIX_RANK" => text("PMIX_NAMESPACE").is_some_and(|name| name.starts_with("slurm.")),
        "PMI_RANK" => text("PMI_JOBID").is_some() && text("MPI_LOCALNRANKS").is_none(),
        name => name == "SLURM_PROCID",
    };
    let is_script = is_slurms
        && rank == 0
        && text("SLURM_JOB_ID").is_some()
        && (text(SLURM_STEP).is_none() || is_in_slurms_shell());
    let size = if is_script {
        Some(1)
    } else {
        number(variables.size)
    };
    let context = format!("{:?}", (BATCH_JOB.map(text), size));
    let ranks_on_host = number(&["MPI_LOCALNRANKS"]);
    // Hydra's ranks have whatever step or job its proxies were started in, or its user's shell.
    let may_be_hydra = ranks_on_host.is_some();
    let is_own = |name: &&&str| !may_be_hydra || ![SLURM_STEP, "FLUX_JOB_ID"].contains(*name);
    let job = (variables.job.iter().filter(is_own)).find_map(|&name| match name {
        UNIQUE => Some(format!(
            "{:?}",
            (text(name)?, text("OMPI_MCA_orte_hnp_uri"))
        )),
        _ => Some(format!("{:?}", (text(name)?, &context))),
    });
    Some(Launcher {
        rank,
        size,
        rank_on_host: number(variables.rank_on_host),
        job,
        context,
        names_spawned_jobs: variables.job.contains(&UNIQUE) && text(UNIQUE).is_some(),
        may_be_hydra,
        is_on_one_host: ranks_on_host.is_some() && ranks_on_host == size,
    })
}
