//! What a compiler is, and what it would do with a command line.
//!
//! The drivers of GCC and LLVM print their jobs for `-###`. These show every option, whether it came
//! from the user, a specs file, a configuration file or an MPI wrapper.

use std::env::consts::ARCH;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::command_line::{CommandLine, Goal};
use super::compiler::Compiler;
use super::response_file;

const DEVICE_MODES: [&str; 4] = [
    "-fcuda-is-device",
    "-fopenmp-is-device",
    "-fopenmp-is-target-device",
    "-fsycl-is-device",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// With its major version.
    Gcc(u32),
    /// Also the compilers that are built on it, such as Intel's icx and Cray's C compiler.
    Clang,
    Flang,
    Nvidia,
    CrayFortran,
    Other,
}

pub struct Plan {
    pub family: Family,
    /// Intel's compilers stop optimising by default when they are given `-g`.
    pub is_intel: bool,
    /// Another program, such as OpenCoarrays' `caf`, stands before it and may refuse its flags.
    pub is_behind_a_script: bool,
    pub goal: Goal,
    /// The processor, as a target's name has it.
    processor: String,
    /// Of the command line, and of every job.
    words: Vec<OsString>,
    /// Of the jobs that compile sources.
    compiling: Vec<OsString>,
    /// Of Clang's jobs that compile for a GPU or another device.
    pub for_devices: Vec<OsString>,
}

impl Plan {
    pub fn of(compiler: &Compiler, line: &CommandLine) -> Self {
        let mut plan = Self {
            family: Family::Other,
            is_intel: false,
            is_behind_a_script: false,
            goal: line.goal,
            processor: ARCH.into(),
            words: response_file::expanded(&[&compiler.words[1..], &line.arguments].concat()),
            compiling: Vec::new(),
            for_devices: Vec::new(),
        };
        // Another compiler might take `-###` for a slip and go ahead, but one question less saves
        // the time that Clang needs to start.
        let has_driver = |text: &str| {
            let signs = [
                "gcc",
                "g++",
                "gfortran",
                "clang",
                "flang",
                "Free Software",
                "oneAPI",
            ];
            signs.iter().any(|sign| text.contains(sign))
        };
        if has_driver(&compiler.name()) && plan.ask_driver(compiler, line) {
            return plan;
        }
        let banner = compiler.banner();
        let has = |signs: &[&str]| signs.iter().any(|sign| banner.contains(sign));
        plan.is_intel = has(&["Intel"]);
        if has(&["NVIDIA Compilers", "PGI Compilers"]) {
            plan.family = Family::Nvidia;
        } else if has(&["Cray Fortran"]) {
            plan.family = Family::CrayFortran;
        } else if has_driver(&banner) {
            plan.ask_driver(compiler, line);
        } else if !plan.is_intel && plan.ask_driver(compiler, &CommandLine::new(Vec::new())) {
            plan.is_behind_a_script = plan.ask_driver(compiler, line);
        }
        plan
    }

    fn ask_driver(&mut self, compiler: &Compiler, line: &CommandLine) -> bool {
        let has_pipe = line.inputs.iter().any(|input| {
            let listed = input.path.as_os_str().as_bytes().strip_prefix(b"@");
            listed.is_some_and(|path| Path::new(OsStr::from_bytes(path)).exists())
        });
        let arguments = line.arguments.iter().filter(|_| !has_pipe);
        let answer = compiler.ask([OsString::from("-###")].iter().chain(arguments));
        let answer = answer.filter(|answer| answer.status.success()).or_else(|| {
            // The real run will tell of the mistake, and -tau:show needs no files.
            compiler.ask(["-###"])
        });
        answer.is_some_and(|answer| self.read(&answer.stderr))
    }

    fn read(&mut self, answer: &[u8]) -> bool {
        let text = String::from_utf8_lossy(answer);
        let after = |start| text.lines().find_map(|line| line.strip_prefix(start));
        let Some(target) = after("Target: ") else {
            return false;
        };
        self.processor = target.split('-').next().unwrap_or_default().into();
        let major = |version: &str| version.split('.').next()?.parse().ok();
        let banner = text.split("Target: ").next().unwrap_or_default();
        self.is_intel = banner.contains("Intel(R)");
        self.family = match after("gcc version ").and_then(major) {
            Some(version) => Family::Gcc(version),
            None if banner.contains("flang") || banner.contains("Fortran") => Family::Flang,
            None => Family::Clang,
        };

        let (mut has_jobs, mut links) = (false, false);
        for line in answer.split(|&byte| byte == b'\n') {
            if let Some(options) = line.strip_prefix(b"COLLECT_GCC_OPTIONS=") {
                self.words.extend(response_file::words(options));
            } else if line.starts_with(b" ") && line != b" (in-process)" {
                let job = response_file::words(line);
                has_jobs = true;
                links |= !compiles(&job) && !runs(&job, &["as", "objcopy"]);
                if compiles(&job) {
                    self.compiling.extend_from_slice(&job);
                }
                if job
                    .iter()
                    .any(|word| DEVICE_MODES.iter().any(|mode| word == mode))
                {
                    self.for_devices.extend_from_slice(&job);
                }
                self.words.extend(job);
            }
        }
        if self.goal == Goal::Link && ((has_jobs && !links) || self.has("-r --relocatable")) {
            self.goal = Goal::Compile;
        }
        true
    }

    /// Whether any of these options, which blanks separate, is in force.
    pub fn has(&self, options: &str) -> bool {
        (options.split_whitespace()).any(|option| self.words.iter().any(|word| word == option))
    }

    /// What follows this start, in each word that has it.
    pub fn values(&self, start: &str) -> impl Iterator<Item = &OsStr> {
        let rests = self.words.iter().map(|word| word.as_bytes());
        (rests.filter_map(move |word| word.strip_prefix(start.as_bytes()))).map(OsStr::from_bytes)
    }

    /// Whether `-fNAME`, with or without a value, comes after any `-fno-NAME`.
    pub fn is_on(&self, name: &str) -> bool {
        let verdict = |word: &OsString| {
            let option = word.to_str()?.strip_prefix("-f")?.split('=').next()?;
            let negated = option.strip_prefix("no-");
            (negated.unwrap_or(option) == name).then_some(negated.is_none())
        };
        self.words.iter().rev().find_map(verdict) == Some(true)
    }

    pub fn is_unoptimised_cxx(&self) -> bool {
        let mut words = self.compiling.iter().map(|word| word.as_bytes());
        words.clone().any(|word| word.ends_with(b"cc1plus"))
            && (words.rfind(|word| word.starts_with(b"-O"))).is_none_or(|level| level == b"-O0")
    }

    /// Whether the code may also be compiled for a device, which has no hooks to call. GCC does so
    /// for every device whose compiler is installed beside its own.
    pub fn offloads(&self) -> bool {
        let beside = (self.compiling.first()).map(|own| Path::new(own).with_file_name("accel"));
        let has_device = match self.values("-foffload=").last() {
            Some(devices) => devices != "disable",
            None => beside.is_some_and(|folder| folder.is_dir()),
        };
        !self.for_devices.is_empty() || (has_device && self.has("-fopenmp -fopenacc"))
    }

    pub fn has_gnu_driver(&self) -> bool {
        matches!(self.family, Family::Gcc(_) | Family::Clang | Family::Flang)
    }

    pub fn is_static(&self) -> bool {
        self.has("-static --static -static-pie")
    }

    pub fn is_shared(&self) -> bool {
        self.has("-shared --shared")
    }

    /// Such a program has no C library, which the hooks and the runtime need.
    pub fn is_freestanding(&self) -> bool {
        self.goal == Goal::Link && self.has("-nostdlib -nodefaultlibs -nolibc") && !self.has("-lc")
    }

    /// Whether the code is for this processor, with 64-bit addresses.
    pub fn is_for(&self, processor: &str) -> bool {
        let width = (self.values("-m"))
            .filter(|width| ["16", "32", "x32", "64"].iter().any(|known| width == known));
        self.processor == processor && width.last().is_none_or(|width| width == "64")
    }
}

fn runs(job: &[OsString], programs: &[&str]) -> bool {
    let name = job.first().and_then(|path| Path::new(path).file_name());
    let name = name.unwrap_or_default().to_string_lossy();
    programs.contains(&name.rsplit('-').next().unwrap_or_default())
}

fn compiles(job: &[OsString]) -> bool {
    runs(job, &["cc1", "cc1plus", "cc1obj", "cc1objplus", "f951"])
        || (job.get(1)).is_some_and(|mode| mode == "-cc1" || mode == "-cc1as" || mode == "-fc1")
}
