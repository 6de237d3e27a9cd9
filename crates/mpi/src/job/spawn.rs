//! Spawned jobs. MPI's launcher starts them with its own environment, in which the library is not
//! preloaded, and nothing tells one such job from another. So their commands go through `env`.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, ptr};

use tau::facade::{guard, job, settings, warn};

use crate::call::Call;
use crate::library::{Handle, Word, pmpi};

const ENV: &CStr = c"/usr/bin/env";

/// A command and its arguments, as MPI takes them.
struct Command {
    program: *const c_char,
    arguments: *const *const c_char,
    _storage: (Vec<CString>, Vec<*const c_char>),
}

/// `MPI_Comm_spawn`
pub fn one(call: &mut Call) -> c_int {
    let [program, arguments, _, info] = call.arguments(0);
    let settings = guard::call(|| settings_if_root(call, 4));
    let command = guard::call(|| {
        // SAFETY: on the root, these are a command, its arguments and an info.
        Some(unsafe { Command::new(call, &settings?, program, arguments, call.mpi.handle(info)) })
    });
    if let Some(command) = &command {
        call.arguments.set(0, word(command.program));
        call.arguments.set(1, word(command.arguments));
    }
    call.forward()
}

/// `MPI_Comm_spawn_multiple`
pub fn several(call: &mut Call) -> c_int {
    let [count, programs, lists, _, infos] = call.arguments(0);
    let commands = guard::call(|| {
        let settings =
            settings_if_root(call, 5).filter(|_| !programs.is_null() && !infos.is_null())?;
        // SAFETY: on the root, each array has so many entries. That of arguments may be null.
        let commands = Vec::from_iter((0..count.int().max(0) as usize).map(|index| unsafe {
            let arguments = if lists.is_null() {
                lists
            } else {
                lists.read(index)
            };
            Command::new(
                call,
                &settings,
                programs.read(index),
                arguments,
                call.mpi.handle_at(infos, index),
            )
        }));
        let programs = Vec::from_iter(commands.iter().map(|it| it.program));
        Some((
            programs,
            Vec::from_iter(commands.iter().map(|it| it.arguments)),
            commands,
        ))
    });
    if let Some((programs, lists, _)) = &commands {
        call.arguments.set(1, word(programs.as_ptr()));
        call.arguments.set(2, word(lists.as_ptr()));
    }
    call.forward()
}

fn word<T>(pointer: *const T) -> Word {
    Word(pointer.expose_provenance())
}

/// What a child needs of our environment, and the name of its job, unless this rank has no say. The
/// root and the communicator are the arguments from `root` on.
fn settings_if_root(call: &Call, root: usize) -> Option<Vec<CString>> {
    const OTHERS: [&str; 6] = [
        "LD_PRELOAD",
        "LD_LIBRARY_PATH",
        "PROFILEDIR",
        "TRACEDIR",
        "ASAN_OPTIONS",
        "KOKKOS_TOOLS_LIBS",
    ];
    let (mpi, [root, comm]) = (call.mpi, call.arguments(root));
    let comm = mpi.handle(comm);
    (![mpi.comm_null, Handle(0)].contains(&comm) && mpi.rank(comm) == root.int()).then_some(())?;
    let is_wanted = |name: &str| {
        name.starts_with("TAU") && !["TAU_SET_NODE", settings::SPAWNED_JOB].contains(&name)
            || OTHERS.contains(&name) && (!name.starts_with("LD_") || is_preloaded())
    };
    let wanted = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_wanted));
    (wanted.chain([(settings::SPAWNED_JOB.into(), next_name().into())]))
        .map(|(name, value)| CString::new([name.into_vec(), value.into_vec()].join(&b'=')).ok())
        .collect()
}

fn is_preloaded() -> bool {
    env::var_os("LD_PRELOAD").is_some_and(|all| all.to_string_lossy().contains("libtau_mpi"))
}

/// `spawned-RANK-COUNT`, below this job's own name if it has one.
fn next_name() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    let above = settings::spawned_job().map_or_else(String::new, |own| own + "/");
    format!(
        "{above}spawned-{}-{}",
        job::rank(),
        COUNT.fetch_add(1, Relaxed)
    )
}

impl Command {
    /// The program's own, if it is not certain what MPI would start. A missing program is for MPI
    /// to report.
    ///
    /// # Safety
    /// `program` is a string, `arguments` a list of them that ends in null, and either may be null.
    unsafe fn new(
        call: &Call,
        settings: &[CString],
        program: Word,
        arguments: Word,
        info: Handle,
    ) -> Self {
        // SAFETY: the caller vouches for both.
        let (name, given) = unsafe {
            let given = (0..).map(|index| {
                if arguments.is_null() {
                    ptr::null()
                } else {
                    arguments.read::<*const c_char>(index)
                }
            });
            let name = (!program.is_null()).then(|| CStr::from_ptr(program.0 as _));
            (name, given.take_while(|it| !it.is_null()))
        };
        let found = name.and_then(|name| for_env(name, || has_own_folders(call, info)));
        let words = Vec::from_iter(
            found
                .iter()
                .flat_map(|found| settings.iter().chain([found]))
                .cloned(),
        );
        if let (Some(name), None, true) = (name, &found, is_preloaded()) {
            warn!("the job spawned from {name:?} is not measured: give its full path");
        }
        let list = Vec::from_iter(
            (words.iter().map(|word| word.as_ptr()))
                .chain(given)
                .chain([ptr::null()]),
        );
        Self {
            program: if found.is_some() {
                ENV.as_ptr()
            } else {
                program.0 as _
            },
            arguments: list.as_ptr(),
            _storage: (words, list),
        }
    }
}

/// The name by which `env` finds the same program as MPI would.
fn for_env(name: &CStr, has_own_folders: impl Fn() -> bool) -> Option<CString> {
    let (bytes, path) = (
        name.to_bytes(),
        Path::new(OsStr::from_bytes(name.to_bytes())),
    );
    let is_on_path = || {
        env::var_os("PATH")
            .is_some_and(|all| env::split_paths(&all).any(|it| is_program(&it.join(path))))
    };
    let start: &[u8] = match () {
        _ if bytes.contains(&b'=') || !is_program(OsStr::from_bytes(ENV.to_bytes()).as_ref()) => {
            return None;
        }
        _ if bytes.contains(&b'/') => is_program(path).then_some(b"")?,
        _ if has_own_folders() => return None,
        _ if is_on_path() => b"",
        _ => is_program(path).then_some(b"./")?,
    };
    CString::new([start, bytes].concat()).ok()
}

fn is_program(path: &Path) -> bool {
    (path.metadata()).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

/// Whether the info tells MPI where else to look.
fn has_own_folders(call: &Call, info: Handle) -> bool {
    info != call.mpi.info_null
        && [c"path", c"wdir"].iter().any(|key| {
            let (mut length, mut is_there): (c_int, c_int) = (0, 0);
            // SAFETY: the info is the program's, and the results go to locals.
            unsafe {
                pmpi!(Info_get_valuelen(
                    info,
                    key.as_ptr(),
                    &raw mut length,
                    &raw mut is_there
                ))
            };
            is_there != 0
        })
}
