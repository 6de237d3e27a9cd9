//! Fatal errors. MPI's handlers end the job so abruptly that no profile could be written, so a
//! *witness* of ours stands in for each. It writes the profile, and then has MPI's own handler run.
//! The program never sees one.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::mem::transmute;

use tau::facade::{guard, profiles};

use crate::call::Call;
use crate::call::current::Slot;
use crate::handles::SpinLock;
use crate::library::{self, Handle, Mpi, SUCCESS, Word, abi, instances, mpi, pmpi};

/// What has an error handler.
#[derive(Clone, Copy, PartialEq)]
pub enum Object {
    Comm,
    Window,
    File,
}

/// What a witness stands in for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The fatal handler of an object whose handler nobody has set.
    Unset,
    Fatal,
    Abort,
}

const OBJECTS: [Object; 3] = [Object::Comm, Object::Window, Object::File];
const ROLES: [Role; 3] = [Role::Unset, Role::Fatal, Role::Abort];

#[derive(Clone, Copy)]
struct State {
    /// By object and role.
    witnesses: [[Option<Handle>; 3]; 3],
    /// In the MPICH family, the errors of an object whose handler is unset go to this one's.
    fallback: Option<Handle>,
}

const NOTHING: State = State {
    witnesses: [[None; 3]; 3],
    fallback: None,
};
static STATE: SpinLock<State> = SpinLock::new(NOTHING);

thread_local! {
    /// Whether we are waiting for an error of our own making.
    static IS_TRYING: Cell<bool> = const { Cell::new(false) };
}

/// Open MPI gives the failed function's name as the first of its variable arguments.
type Witness = unsafe extern "C-unwind" fn(Word, *mut c_int, *const c_char);

macro_rules! on {
    ($object:expr, $comm:ident, $window:ident, $file:ident, ($($argument:expr),*)) => {
        match $object {
            Object::Comm => pmpi!($comm($($argument),*)),
            Object::Window => pmpi!($window($($argument),*)),
            Object::File => pmpi!($file($($argument),*)),
        }
    };
}

impl Object {
    fn handle(self, mpi: &Mpi, word: Word) -> Handle {
        if self == Self::File {
            Handle(word.0)
        } else {
            mpi.handle(word)
        }
    }

    fn set(self, handle: Handle, handler: Handle) {
        // SAFETY: each caller has a live object of this kind, and a handler that suits it.
        unsafe {
            on!(
                self,
                Comm_set_errhandler,
                Win_set_errhandler,
                File_set_errhandler,
                (handle, handler)
            )
        };
    }

    /// The result is to be freed.
    fn get(self, handle: Handle) -> Handle {
        let mut handler = Handle::default();
        // SAFETY: each caller has a live object of this kind.
        unsafe {
            on!(
                self,
                Comm_get_errhandler,
                Win_get_errhandler,
                File_get_errhandler,
                (handle, &raw mut handler)
            )
        };
        handler
    }

    fn witness(self, role: Role) -> Option<Handle> {
        const fn of<const OBJECT: usize>() -> [Witness; 3] {
            [
                on_error::<OBJECT, 0>,
                on_error::<OBJECT, 1>,
                on_error::<OBJECT, 2>,
            ]
        }
        let (object, role) = (self as usize, role as usize);
        let known = STATE.lock().witnesses[object][role];
        known.or_else(|| {
            let (function, mut new) = (
                [of::<0>(), of::<1>(), of::<2>()][object][role],
                Handle::default(),
            );
            // SAFETY: a witness may be called as a handler of its kind.
            let code = unsafe {
                on!(
                    self,
                    Comm_create_errhandler,
                    Win_create_errhandler,
                    File_create_errhandler,
                    (function, &raw mut new)
                )
            };
            (code == SUCCESS).then(|| *STATE.lock().witnesses[object][role].get_or_insert(new))
        })
    }

    /// Puts a witness in the place of the object's handler, if that is a fatal one.
    fn watch(self, mpi: &Mpi, handle: Handle, handler: Handle, role_of_fatal: Role) {
        let role = (handler == mpi.errors_are_fatal).then_some(role_of_fatal);
        let role = role.or((Some(handler) == mpi.errors_abort).then_some(Role::Abort));
        if let Some(witness) = role.and_then(|role| self.witness(role)) {
            self.set(handle, witness);
        }
    }

    fn watch_as_it_is(self, mpi: &Mpi, handle: Handle) {
        let handler = self.get(handle);
        self.watch(mpi, handle, handler, Role::Unset);
        free(handler);
    }
}

impl Role {
    fn original(self, mpi: &Mpi) -> Handle {
        (mpi.errors_abort.filter(|_| self == Self::Abort)).unwrap_or(mpi.errors_are_fatal)
    }
}

fn free(mut handler: Handle) {
    // SAFETY: each caller owns a reference, and does not use it again.
    unsafe { pmpi!(Errhandler_free(&raw mut handler)) };
}

/// New communicators inherit its handler. In the MPICH family, all other objects fall back on it.
pub fn watch_world(mpi: &Mpi) {
    let others = [Some(mpi.comm_self), mpi.parent()].into_iter().flatten();
    for comm in others.filter(|_| mpi.is_open_mpi).chain([mpi.comm_world]) {
        Object::Comm.watch_as_it_is(mpi, comm);
    }
}

/// For a function whose last argument points to the new window.
pub fn create_window(call: &mut Call) -> c_int {
    call.forward_then(|call| {
        if call.mpi.is_open_mpi {
            // SAFETY: MPI has stored the window there.
            let window = unsafe { call.mpi.handle_at(call.last_argument(), 0) };
            guard::call_openly(|| Object::Window.watch_as_it_is(call.mpi, window));
        }
    })
}

/// The call's last arguments are a handler, and the communicator that it has made.
pub fn watch_new_communicator(call: &Call) {
    let (mpi, [handler, comm]) = (call.mpi, call.arguments(call.arguments.count() - 2));
    // SAFETY: MPI has stored the communicator there.
    let comm = unsafe { mpi.handle_at(comm, 0) };
    if comm != mpi.comm_null {
        guard::call_openly(|| Object::Comm.watch(mpi, comm, mpi.handle(handler), Role::Fatal));
    }
}

pub fn set_handler(call: &mut Call, object: Object) -> c_int {
    let (mpi, [handle, handler]) = (call.mpi, call.arguments(0));
    let (handle, handler) = (object.handle(mpi, handle), mpi.handle(handler));
    call.forward_then(|_| {
        guard::call_openly(|| {
            object.watch(mpi, handle, handler, Role::Fatal);
            if object == Object::Comm && !mpi.is_open_mpi {
                note_fallback(mpi, handle);
            }
        });
    })
}

/// The program has set this communicator's handler.
fn note_fallback(mpi: &Mpi, comm: Handle) {
    let known = STATE.lock().fallback;
    if comm == mpi.comm_world && known.is_none()
        || comm == mpi.comm_self && known != Some(comm) && prefers_self(mpi)
    {
        STATE.lock().fallback = Some(comm);
    }
}

/// Later versions do. A harmless error that belongs to no object shows it.
fn prefers_self(mpi: &Mpi) -> bool {
    let Some(witness) = Object::Comm
        .witness(Role::Unset)
        .filter(|_| instances::has_world())
    else {
        return false;
    };
    let trials = [
        (mpi.comm_world, witness),
        (mpi.comm_self, mpi.errors_return),
    ];
    let earlier = trials.map(|(comm, _)| (comm, Object::Comm.get(comm)));
    trials
        .iter()
        .for_each(|&(comm, handler)| Object::Comm.set(comm, handler));
    IS_TRYING.set(true);
    let mut datatype = Handle::default();
    // SAFETY: the result goes to a local. No integer has so many digits.
    unsafe { pmpi!(Type_create_f90_integer(9999 as c_int, &raw mut datatype)) };
    for (comm, handler) in earlier {
        Object::Comm.set(comm, handler);
        free(handler);
    }
    IS_TRYING.take()
}

pub fn get_handler(call: &mut Call, object: Object) -> c_int {
    call.forward_then(|call| {
        let (mpi, [handle, result]) = (call.mpi, call.arguments(0));
        // SAFETY: MPI has stored a handler there.
        let (handle, found) = (object.handle(mpi, handle), unsafe {
            mpi.handle_at(result, 0)
        });
        let witnesses = STATE.lock().witnesses[object as usize];
        if let Some(role) = witnesses.iter().position(|&it| it == Some(found)) {
            // MPI counts the references to its own handlers too, so it has to give that one out.
            object.set(handle, ROLES[role].original(mpi));
            // SAFETY: the arguments have just served the same call.
            unsafe { call.arguments.pass_to(call.target) };
            object.set(handle, found);
            free(found);
        }
    })
}

/// Before the world, or the last session, ends. The objects have references of their own.
pub fn release() {
    if instances::newest_session().is_none() {
        let State { witnesses, .. } = std::mem::replace(&mut *STATE.lock(), NOTHING);
        witnesses.into_iter().flatten().flatten().for_each(free);
    }
}

/// # Safety
/// MPI calls it as an error handler.
unsafe extern "C-unwind" fn on_error<const OBJECT: usize, const ROLE: usize>(
    handle: Word,
    code: *mut c_int,
    function: *const c_char,
) {
    if let Some(mpi) = mpi::get() {
        // SAFETY: the caller vouches for the arguments.
        unsafe { stand_in(mpi, OBJECTS[OBJECT], ROLES[ROLE], handle, code, function) };
    }
}

/// No guard is around MPI's part, so that the exception of a handler of the program's reaches it.
///
/// # Safety
/// The last three arguments are those of an error handler for the object.
#[inline(never)]
unsafe fn stand_in(
    mpi: &Mpi,
    object: Object,
    role: Role,
    place: Word,
    code: *mut c_int,
    function: *const c_char,
) {
    if IS_TRYING.take() {
        return;
    }
    // SAFETY: the caller vouches for both.
    let (handle, error) = unsafe {
        let handle = if object == Object::File {
            Handle(place.read(0))
        } else {
            mpi.handle_at(place, 0)
        };
        (handle, *code)
    };
    let fallback = STATE.lock().fallback;
    if let Some(comm) = fallback.filter(|_| role == Role::Unset) {
        // SAFETY: it is a predefined communicator.
        unsafe { pmpi!(Comm_call_errhandler(comm, error)) };
        return;
    }
    guard::call_openly(|| write_profile(mpi, error));
    let own = match (role, object) {
        _ if !std::ptr::eq(mpi.abi, &abi::OPEN_MPI) => None,
        (Role::Abort, _) => None,
        (_, Object::Comm) => Some(c"ompi_mpi_errors_are_fatal_comm_handler"),
        (_, Object::Window) => Some(c"ompi_mpi_errors_are_fatal_win_handler"),
        (_, Object::File) => Some(c"ompi_mpi_errors_are_fatal_file_handler"),
    };
    // SAFETY: Open MPI's handlers get what it gave ours, and then name the function that has failed.
    unsafe {
        if let Some(own) = own.and_then(|name| guard::call(|| library::definition(name))) {
            let own = transmute::<usize, unsafe extern "C-unwind" fn(Word, *mut c_int, ...)>(own);
            return own(place, code, function, std::ptr::null::<c_char>());
        }
        object.set(handle, role.original(mpi));
        on!(
            object,
            Comm_call_errhandler,
            Win_call_errhandler,
            File_call_errhandler,
            (handle, error)
        );
    }
}

fn write_profile(mpi: &Mpi, error: c_int) {
    let call = Slot::own().running(None);
    let site = call.and_then(|it| {
        // SAFETY: the call is running.
        Some((it.function.name(), unsafe {
            it.function.site(it.arguments.caller())
        }?))
    });
    let is_in_mpi = |address| {
        library::library().is_some_and(|mpi| mpi.holds(address))
            || call.is_some_and(|it| {
                tau::facade::unwind::function_at(address) == Some(it.function.entry_point())
            })
    };
    profiles::write_before_error(&mpi.error_text(error), site, &is_in_mpi);
}
