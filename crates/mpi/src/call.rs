//! One call of a wrapped function: whether it is the program's, its timer, and its way on to MPI.

mod checked;

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::transmute;

use tau::measure::timer::{self, Description};
use tau::measure::{Timer, groups, probe};
use tau::sys::cell::Link;
use tau::{guard, warn};

use crate::abi::SUCCESS;
use crate::entry::IN_REGISTERS;
use crate::library::{self, Symbol};
use crate::mpi::{self, Mpi};

/// `MPI_Rget_accumulate` has the most.
const MOST_ARGUMENTS: usize = 13;
/// An error class in every MPI.
const ERR_UNAVAILABLE: c_int = 15;

/// An argument as it was passed: an `int`, a handle or a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Word(pub usize);

impl Word {
    #[inline]
    pub fn int(self) -> c_int {
        self.0 as c_int
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// # Safety
    /// It points to more than `index` values of the type.
    #[inline]
    pub unsafe fn read<T>(self, index: usize) -> T {
        // SAFETY: the caller vouches for the array.
        unsafe { (self.0 as *const T).add(index).read_unaligned() }
    }
}

/// Forwards a call exactly once, and records what it did.
pub type Handler = fn(&mut Call) -> c_int;

/// What is done besides timing.
#[derive(Clone, Copy)]
pub enum Handling {
    TimeOnly,
    /// For the program's own calls.
    Counts(Handler),
    /// For every call, whoever makes it: it ends the life of a handle, or of the job.
    Follows(Handler),
    /// Like `Follows`, and with an unknown MPI too.
    Always(fn(&mut dyn FnMut() -> c_int) -> c_int),
}

/// A timer in TAU's group for MPI, registered at its first use.
pub struct MpiTimer {
    name: &'static str,
    timer: Link<Timer>,
}

impl MpiTimer {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            timer: Link::none(),
        }
    }

    /// The timer runs until the result is dropped, by an error handler's exception too.
    #[inline(always)]
    pub fn start(&self) -> Option<Running> {
        let timer = self.timer.get().or_else(|| self.register())?;
        probe::start(timer);
        Some(Running(timer))
    }

    #[cold]
    fn register(&self) -> Option<&'static Timer> {
        let description = Description {
            mask: groups::MESSAGE,
            groups: b"MPI",
            ..Description::named(self.name.as_bytes())
        };
        self.timer
            .set(guard::call(|| Some(timer::register(&description))));
        self.timer.get()
    }
}

pub struct Running(&'static Timer);

impl Drop for Running {
    #[inline(always)]
    fn drop(&mut self) {
        probe::stop(self.0);
    }
}

/// A row of the table.
pub struct Function {
    pub symbol: Symbol,
    pub timer: MpiTimer,
    pub arity: usize,
    pub handling: Handling,
}

/// A call on its way to a known MPI. Its arguments are what the standard says they are, unless
/// `forward` returns an error.
pub struct Call<'a> {
    pub mpi: &'static Mpi,
    pub function: &'static Function,
    /// False for a call that MPI itself makes, or that the program hides behind a `PMPI_` name.
    pub is_recorded: bool,
    onward: Onward<'a>,
}

impl Call<'_> {
    /// `N` arguments, starting with the one at `first`.
    #[inline(always)]
    pub fn arguments<const N: usize>(&self, first: usize) -> [Word; N] {
        std::array::from_fn(|index| self.onward.argument(first + index))
    }

    #[inline(always)]
    pub fn last_argument(&self) -> Word {
        self.onward.argument(self.function.arity - 1)
    }

    /// Calls MPI.
    #[inline(always)]
    pub fn forward(&mut self) -> c_int {
        self.onward.call(self.onward.arity, Word(0))
    }

    /// Calls MPI with another last argument, which is where a status goes.
    #[inline(always)]
    pub fn forward_with_last(&mut self, last: Word) -> c_int {
        self.onward.call(self.onward.arity - 1, last)
    }

    /// Calls MPI, and then `record` if the call succeeded. Only then are the arguments known to be
    /// valid: a question of ours about a bad one would raise an error that the program did not.
    #[inline(always)]
    pub fn forward_then(&mut self, record: impl FnOnce(&Self)) -> c_int {
        let code = self.forward();
        if code == SUCCESS {
            guard::probe(|| record(self));
        }
        code
    }
}

/// The function to call, and the arguments where the caller left them.
struct Onward<'a> {
    target: usize,
    arity: usize,
    in_registers: &'a [Word; IN_REGISTERS],
    on_stack: &'a [Word],
}

impl Onward<'_> {
    #[inline(always)]
    fn argument(&self, index: usize) -> Word {
        match index.checked_sub(IN_REGISTERS) {
            None => self.in_registers[index],
            Some(index) => self.on_stack.get(index).copied().unwrap_or_default(),
        }
    }

    /// The argument at `replaced`, if there is one, is `replacement`.
    #[inline(always)]
    fn call(&self, replaced: usize, replacement: Word) -> c_int {
        macro_rules! with {
            ($($index:literal)*) => {
                transmute::<usize, unsafe extern "C-unwind" fn($(with!(@word $index)),*) -> c_int>(
                    self.target,
                )($(if $index == replaced { replacement } else { self.argument($index) }),*)
            };
            (@word $index:literal) => { Word };
        }
        // SAFETY: the target is the function that these arguments were meant for. The calling
        // convention lets it ignore the ones that it does not have.
        unsafe {
            match self.arity {
                ..=6 => with!(0 1 2 3 4 5),
                7..=8 => with!(0 1 2 3 4 5 6 7),
                _ => with!(0 1 2 3 4 5 6 7 8 9 10 11 12),
            }
        }
    }
}

thread_local! {
    /// Whether the thread is in a wrapped call. MPI calls its own functions, under both names.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Marks the thread as inside MPI until it is dropped.
struct Inside<'a> {
    flag: &'a Cell<bool>,
    was: bool,
}

impl Drop for Inside<'_> {
    fn drop(&mut self) {
        self.flag.set(self.was);
    }
}

/// # Safety
/// `entry` is the address of a `Function`, plus one for a call by its `PMPI_` name. The other
/// parameters describe a call of that function.
pub(crate) unsafe extern "C-unwind" fn dispatch(
    entry: *const Function,
    in_registers: &[Word; IN_REGISTERS],
    on_stack: *const Word,
    return_address: usize,
) -> c_int {
    // SAFETY: the caller vouches for the call.
    unsafe {
        match crate::check::may_be_on() {
            true => checked::dispatch(entry, in_registers, on_stack, return_address),
            false => dispatch_unchecked(entry, in_registers, on_stack, return_address),
        }
    }
}

/// # Safety
/// As for `dispatch`.
#[inline(always)]
unsafe fn dispatch_unchecked(
    entry: *const Function,
    in_registers: &[Word; IN_REGISTERS],
    on_stack: *const Word,
    return_address: usize,
) -> c_int {
    let by_profiling_name = entry.addr() & 1 != 0;
    // SAFETY: the caller vouches for both. The flag lasts as long as the thread.
    let (function, on_stack, flag) = unsafe {
        let function = &*entry.map_addr(|address| address & !1);
        let count = function.arity.saturating_sub(IN_REGISTERS);
        let on_stack = std::slice::from_raw_parts(on_stack, count);
        (function, on_stack, &*INSIDE.with(std::ptr::from_ref))
    };
    let target = match by_profiling_name {
        true => function.symbol.own(),
        false => function.symbol.onward(),
    };
    let Some(target) = target else {
        return report_missing(function);
    };
    let onward = Onward {
        target,
        arity: function.arity,
        in_registers,
        on_stack,
    };
    let inside = Inside {
        flag,
        was: flag.replace(true),
    };
    let is_recorded =
        !inside.was && (!by_profiling_name || library::is_fortran_binding(return_address));
    let mpi = mpi::get();
    let _running = if is_recorded {
        function.timer.start()
    } else {
        None
    };
    let (handler, mpi) = match (function.handling, mpi) {
        (Handling::Counts(handler), Some(mpi)) if is_recorded => (handler, mpi),
        (Handling::Follows(handler), Some(mpi)) => (handler, mpi),
        (Handling::Always(around), _) => return around(&mut || forward_as_is(&onward)),
        _ => return forward_as_is(&onward),
    };
    handler(&mut Call {
        mpi,
        function,
        is_recorded,
        onward,
    })
}

#[inline(always)]
fn forward_as_is(onward: &Onward) -> c_int {
    onward.call(MOST_ARGUMENTS, Word(0))
}

#[cold]
fn report_missing(function: &Function) -> c_int {
    warn!(
        "{} was called, but no MPI library in this process has it; \
         link MPI as a shared library, after -Wl,--no-as-needed",
        function.symbol.public_name().to_string_lossy()
    );
    ERR_UNAVAILABLE
}
