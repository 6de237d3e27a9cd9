//! A random way to build a program, and random settings to run it under.

use fastrand::Rng;

use super::expected::{Seen, Source};
use super::script::{Parts, RANKS};
use crate::harness::{Launch, Link, Mpi, Program, have, stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WayIn {
    /// Only the launcher brings the library.
    Unmodified,
    Linked(Link),
    Wrapped,
}

#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub way: WayIn,
    pub parts: Parts,
    mpi: Option<Mpi>,
    compiler: &'static str,
    optimization: &'static str,
}

impl Build {
    pub fn draw(rng: &mut Rng) -> Self {
        let mpi = rng
            .choice(Mpi::each().collect::<Vec<_>>())
            .filter(|_| rng.u32(..6) == 0);
        let links: &[Link] = match mpi {
            Some(_) => &[Link::Static, Link::Shared],
            None => &[Link::Static, Link::Shared, Link::Checked, Link::FullyStatic],
        };
        let way = match rng.u32(..2) {
            0 => WayIn::Linked(*rng.choice(links).unwrap()),
            _ => WayIn::Wrapped,
        };
        let is_dynamic = way != WayIn::Linked(Link::FullyStatic);
        let by_clang = rng.u32(..3) == 0 && have("clang++");
        Self {
            way,
            parts: Parts {
                mpi: mpi.is_some(),
                openmp: rng.bool() && is_dynamic,
                plugins: is_dynamic,
            },
            mpi,
            compiler: if by_clang && mpi.is_none() {
                "clang++"
            } else {
                "c++"
            },
            optimization: rng.choice(["-O0", "-O2", "-O2"]).unwrap(),
        }
    }

    pub fn unmodified(self) -> Self {
        Self {
            way: WayIn::Unmodified,
            ..self
        }
    }

    pub fn link(self) -> Link {
        match self.way {
            WayIn::Linked(link) => link,
            _ => Link::Without,
        }
    }

    pub fn program(self, source: &str) -> Program {
        let compiler = self
            .mpi
            .map_or(self.compiler.into(), |mpi| mpi.tool("mpicxx"));
        let program = match self.way {
            WayIn::Wrapped => Program::wrapped(source, &compiler),
            _ => Program::new(source).compiler(&compiler),
        };
        let flags = [
            (true, self.optimization),
            (true, concat!("-I", env!("CARGO_MANIFEST_DIR"), "/tests")),
            (self.way == WayIn::Unmodified, "-UPROFILING_ON"),
            (self.parts.mpi, "-DWITH_MPI"),
            (self.parts.openmp, "-fopenmp"),
            (!self.parts.plugins, "-DFULLY_STATIC"),
        ];
        let flags: Vec<&str> = flags
            .iter()
            .filter(|flag| flag.0)
            .map(|flag| flag.1)
            .collect();
        program
            .flags(&flags)
            .library(if self.parts.mpi { "tau_mpi" } else { "tau" })
    }

    /// Puts MPI's launcher, if any, and then `words` before the program.
    pub fn start(self, launch: Launch, words: &[&str]) -> Launch {
        match self.mpi {
            Some(mpi) => mpi.start_under(launch, RANKS, words),
            None => launch.under(words),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub build: Build,
    /// The flags of `tauprof run`, if that starts the program.
    launcher: Option<Vec<&'static str>>,
    settings: Vec<(&'static str, &'static str)>,
}

/// Each setting, how rarely it is given, and its values.
const SETTINGS: &[(&str, u32, &[&str])] = &[
    ("TAU_CALLPATH", 3, &["1"]),
    ("TAU_CALLPATH_DEPTH", 3, &["3", "100"]),
    ("TAU_SAMPLING", 2, &["0", "1", "1", "1"]),
    ("TAU_EBS_PERIOD", 2, &["100", "1000"]),
    ("TAU_EBS_RESOLUTION", 6, &["function", "file"]),
    ("TAU_CHECKPOINT_SECONDS", 2, &["0.001", "0.02", "auto"]),
    ("TAU_STATUS_SECONDS", 3, &["0.001", "0.02"]),
    ("TAU_PROFILE_FORMAT", 4, &["snapshot", "merged"]),
    ("TAU_METRICS", 6, &["TIME,CPU_TIME"]),
    ("TAU_CLOCK", 6, &["monotonic"]),
    ("TAU_THROTTLE", 3, &["0", "1", "1"]),
    ("TAU_THROTTLE_NUMCALLS", 2, &["10"]),
    ("TAU_THROTTLE_PERCALL", 3, &["50"]),
    ("TAU_TRACE", 4, &["1"]),
    ("TAU_TRACK_HEAP", 10, &["1"]),
    ("TAU_TRACK_MEMORY_FOOTPRINT", 8, &["1"]),
    ("TAU_HEAP_SAMPLE_BYTES", 3, &["0"]),
    ("TAU_COMM_MATRIX", 4, &["1"]),
    ("TAU_CALLSITE_DEPTH", 4, &["3"]),
    ("TAU_TRACK_SIGNALS", 12, &["0"]),
];

impl Setup {
    /// One in five has the default settings.
    pub fn draw(rng: &mut Rng, build: Build) -> Self {
        let is_default = rng.u32(..5) == 0;
        let is_launched = match build.way {
            WayIn::Unmodified => true,
            WayIn::Linked(Link::FullyStatic | Link::Checked) => false,
            _ => rng.bool(),
        };
        let flags = ["--io", "--memory"]
            .into_iter()
            .filter(|_| !is_default && rng.bool());
        let launcher = Some(flags.collect()).filter(|_| is_launched);
        let mut settings = Vec::new();
        for &(name, rarity, values) in SETTINGS {
            if !is_default && rng.u32(..rarity) == 0 {
                settings.push((name, *rng.choice(values).unwrap()));
            }
        }
        if settings.contains(&("TAU_TRACE", "1")) {
            settings.push(("TAU_PROFILE", "1"));
        }
        Self {
            build,
            launcher,
            settings,
        }
    }

    pub fn apply(&self, launch: Launch) -> Launch {
        let tool = format!("{}/bin/tauprof", stage().display());
        let words =
            (self.launcher.as_ref()).map(|flags| [&[&*tool, "run"], &flags[..], &["--"]].concat());
        let launch =
            (self.settings.iter()).fold(launch, |launch, (name, value)| launch.env(name, value));
        self.build.start(launch, &words.unwrap_or_default())
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.settings.contains(&(name, value))
    }

    fn has_preload(&self) -> bool {
        self.launcher.is_some() || self.build.way == WayIn::Wrapped
    }

    pub fn may_throttle(&self) -> bool {
        !self.has("TAU_THROTTLE", "0") && self.has("TAU_THROTTLE_NUMCALLS", "10")
    }

    pub fn measures(&self, source: Source) -> bool {
        let has_flag = |flag| self.launcher.iter().flatten().any(|&given| given == flag);
        let has_probes = self.build.way != WayIn::Unmodified;
        match source {
            Source::Timer | Source::Event => has_probes,
            Source::Function => self.build.way == WayIn::Wrapped,
            Source::Mpi => true,
            Source::OpenMp => self.has_preload(),
            Source::Io => has_flag("--io"),
            // A throttled timer is no block's context.
            Source::Heap => has_flag("--memory") && has_probes && !self.may_throttle(),
        }
    }

    pub fn notices(&self, ending: Seen) -> bool {
        let has_handlers = !self.has("TAU_TRACK_SIGNALS", "0");
        match ending {
            Seen::Always => true,
            Seen::ByHandler => has_handlers,
            Seen::ByHiddenHandler => has_handlers && self.has_preload(),
            Seen::BySamplersStack => {
                has_handlers && self.has_preload() && !self.has("TAU_SAMPLING", "0")
            }
            Seen::ByPreload => self.has_preload(),
            Seen::Never => false,
        }
    }
}
