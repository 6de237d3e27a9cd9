//! Building and running a program with each of Debian's two MPIs, on this machine alone.
//!
//! ```ignore
//! for mpi in Mpi::each() {
//!     mpi.case("mpi/messages.c", "blocking", 2).check(|run| { .. });
//! }
//! ```

use std::process::Command;

use super::{Launch, Link, Program, have, output_of, stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mpi {
    OpenMpi,
    Mpich,
}

impl Mpi {
    /// Those that are installed. The test is listed as skipped for any other.
    pub fn each() -> impl Iterator<Item = Self> {
        let all = [Self::OpenMpi, Self::Mpich].into_iter();
        all.filter(|mpi| mpi.is_installed())
    }

    #[must_use]
    pub fn is_installed(self) -> bool {
        have(&self.tool("mpicc"))
    }

    /// This MPI's `mpicc`, `mpicxx`, `mpifort` or `mpirun`.
    pub fn tool(self, name: &str) -> String {
        match self {
            Self::OpenMpi => format!("{name}.openmpi"),
            Self::Mpich => format!("{name}.mpich"),
        }
    }

    /// Built by `mpicc` against `libtau_mpi.so`.
    pub fn program(self, source: &str) -> Program {
        Program::new(source)
            .compiler(&self.tool("mpicc"))
            .library("tau_mpi")
            .links(&[Link::Shared])
    }

    /// The words that start `ranks` copies of whatever follows them.
    pub fn launcher(self, ranks: u32) -> Vec<String> {
        let options = match self {
            Self::OpenMpi => {
                "--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 \
                 --mca pml ob1 --mca btl self,vader --mca osc sm,pt2pt --mca oob_tcp_if_include lo \
                 --mca btl_tcp_if_include lo --mca plm_rsh_agent false --mca odls_base_sigkill_timeout 0"
            }
            Self::Mpich => "-launcher fork -hosts 127.0.0.1 -iface lo -genv UCX_TLS self,sm",
        };
        let line = format!("{} {options} -n {ranks}", self.tool("mpirun"));
        line.split(' ').map(str::to_owned).collect()
    }

    /// Open MPI's, for ranks that share no memory.
    pub fn launcher_over_tcp(ranks: u32) -> Vec<String> {
        let words = Self::OpenMpi.launcher(ranks).into_iter();
        words.map(|word| word.replace("vader", "tcp")).collect()
    }

    /// Starts each rank under `wrapper`, such as `valgrind -q`.
    pub fn start_under(self, launch: Launch, ranks: u32, wrapper: &[&str]) -> Launch {
        let launcher = self.launcher(ranks);
        let words = launcher.iter().map(String::as_str);
        launch.under(&words.chain(wrapper.iter().copied()).collect::<Vec<_>>())
    }

    pub fn start(self, launch: Launch, ranks: u32) -> Launch {
        self.start_under(launch, ranks, &[])
    }

    /// Starts each rank with `libtau_mpi.so` preloaded.
    pub fn start_preloaded(self, launch: Launch, ranks: u32) -> Launch {
        let preload = format!("LD_PRELOAD={}/lib/libtau_mpi.so", stage().display());
        self.start_under(launch, ranks, &["env", &preload])
    }

    /// Starts each rank of a program that lacks the library under `tauprof run`.
    pub fn start_launched(self, launch: Launch, ranks: u32, flags: &[&str]) -> Launch {
        let tool = format!("{}/bin/tauprof", stage().display());
        self.start_under(launch, ranks, &[&[&*tool, "run"], flags, &["--"]].concat())
    }

    /// Built without the library, and so without probes.
    pub fn plain(self, source: &str) -> Program {
        (self.program(source).flags(&["-UPROFILING_ON"])).links(&[Link::Without])
    }

    /// The number that a macro of its header stands for.
    pub fn defines(self, name: &str) -> Option<u32> {
        let mut command = Command::new(self.tool("mpicc"));
        let macros =
            output_of(command.args(["-E", "-dM", "-include", "mpi.h", "-xc", "/dev/null"]));
        let start = format!("#define {name} ");
        macros
            .lines()
            .find_map(|line| line.strip_prefix(&start)?.trim().parse().ok())
    }

    /// One `CASE` of a C file that includes `case.h`.
    pub fn case(self, source: &str, name: &str, ranks: u32) -> Launch {
        self.start(self.program(source).case(name), ranks)
    }
}
