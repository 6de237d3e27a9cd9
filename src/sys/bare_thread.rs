//! A thread that libc does not know of, with a descriptor table of its own.
//!
//! It is made by `clone`, since `pthread_create` is no use in a signal handler, makes `malloc` and
//! stdio take locks from then on, and gives no table of its own where containers forbid `unshare`.
//! Unless it is given `thread_storage`, it makes system calls only.

use std::arch::naked_asm;
use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{IntoRawFd, OwnedFd};
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

use rustix::fs::{Mode, OFlags, RawDir};
use rustix::io;
use rustix::thread::futex;

use super::arch::system_call;
use super::{host, masks};

/// What `ps` shows for each thread of ours.
pub const NAME: &CStr = c"tau";

/// Threads of ours that have been made, and still go by their maker's name.
static UNNAMED: AtomicU32 = AtomicU32::new(0);

/// Call it before making a thread of either kind; and `note_named` once that has the name, or has failed.
pub fn note_unnamed() {
    UNNAMED.fetch_add(1, SeqCst);
}

pub fn note_named() {
    UNNAMED.fetch_sub(1, SeqCst);
}

/// Whether every thread of ours that the kernel has listed so far can be told by its name.
pub fn are_all_named() -> bool {
    UNNAMED.load(SeqCst) == 0
}

pub fn restart_in_child() {
    UNNAMED.store(0, SeqCst);
}

/// The thread's number, or a negative error. libc's would set `errno`, which a thread of this kind
/// does not have; and sanitizers take it for a fork.
///
/// # Safety
/// As for `start_with_storage`. The kernel writes the number to `living`.
#[unsafe(naked)]
unsafe extern "C" fn clone(
    run: extern "C" fn(*mut c_void) -> c_int,
    stack_top: *mut c_void,
    flags: usize,
    with: *mut c_void,
    living: *mut u32,
    storage: usize,
) -> c_int {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        ".cfi_startproc",
        "and rsi, -16",
        "sub rsi, 16",
        "mov [rsi], rdi",
        "mov [rsi + 8], rcx",
        "mov rdi, rdx",
        "mov rdx, r8",
        "mov r10, r8",
        "mov r8, r9",
        "mov eax, {clone}",
        "syscall",
        "test eax, eax",
        "jz 2f",
        "ret",
        "2:",
        ".cfi_undefined rip",
        "xor ebp, ebp",
        "pop rax",
        "pop rdi",
        "call rax",
        "mov edi, eax",
        "mov eax, {exit}",
        "syscall",
        "ud2",
        ".cfi_endproc",
        clone = const libc::SYS_clone,
        exit = const libc::SYS_exit,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        ".cfi_startproc",
        "and x1, x1, #-16",
        "stp x0, x3, [x1, #-16]!",
        "mov x0, x2",
        "mov x2, x4",
        "mov x3, x5",
        "mov x8, #{clone}",
        "svc #0",
        "cbz x0, 2f",
        "ret",
        "2:",
        ".cfi_undefined x30",
        "mov x29, #0",
        "ldp x1, x0, [sp], #16",
        "blr x1",
        "mov x8, #{exit}",
        "svc #0",
        "brk #0",
        ".cfi_endproc",
        clone = const libc::SYS_clone,
        exit = const libc::SYS_exit,
    );
}

#[derive(Default)]
pub struct BareThread {
    /// The kernel clears the first when the thread ends.
    living: AtomicU32,
    last: AtomicU32,
    shares_table: AtomicBool,
}

impl BareThread {
    pub const fn new() -> Self {
        Self {
            living: AtomicU32::new(0),
            last: AtomicU32::new(0),
            shares_table: AtomicBool::new(false),
        }
    }

    /// It runs no signal handler. `false` if the system has no thread to give, or an emulator none
    /// of this kind.
    ///
    /// # Safety
    /// This value, the stack and whatever `run` uses stay in place until `join` has returned.
    pub unsafe fn start(
        &self,
        run: extern "C" fn(*mut c_void) -> c_int,
        with: *mut c_void,
        stack_top: *mut c_void,
    ) -> bool {
        // SAFETY: the caller vouches for all.
        unsafe { self.start_with_storage(run, with, stack_top, None) }
    }

    /// # Safety
    /// As for `start`. The storage is from `thread_storage::make`, and no other thread has it.
    pub unsafe fn start_with_storage(
        &self,
        run: extern "C" fn(*mut c_void) -> c_int,
        with: *mut c_void,
        stack_top: *mut c_void,
        storage: Option<usize>,
    ) -> bool {
        const FLAGS: c_int = libc::CLONE_VM
            | libc::CLONE_FS
            | libc::CLONE_SIGHAND
            | libc::CLONE_THREAD
            | libc::CLONE_SYSVSEM
            | libc::CLONE_PARENT_SETTID
            | libc::CLONE_CHILD_CLEARTID;
        // Valgrind would end the program over these flags.
        if host::is_under_valgrind() {
            return false;
        }
        // Until its copies are closed, the host's files keep their locks and ports. That takes least
        // time if it copies the table itself, which it can since Linux 5.9.
        let shares_table = close_range(u32::MAX, 0);
        self.shares_table.store(shares_table, Relaxed);
        let flags = FLAGS | if shares_table { libc::CLONE_FILES } else { 0 };
        let flags = flags | storage.map_or(0, |_| libc::CLONE_SETTLS);
        let (living, storage) = (self.living.as_ptr(), storage.unwrap_or(0));
        // SAFETY: the caller vouches for the pointers.
        let clone = || unsafe { clone(run, stack_top, flags as usize, with, living, storage) };
        note_unnamed();
        let thread = masks::blocking_all(clone);
        if thread <= 0 {
            note_named();
        }
        self.last.store(thread.max(0) as u32, Relaxed);
        thread > 0
    }

    /// The thread's first call.
    ///
    /// # Safety
    /// The caller is that thread.
    pub unsafe fn settle_in(&self) -> Option<OwnFiles> {
        _ = rustix::thread::set_name(NAME);
        note_named();
        match self.shares_table.load(Relaxed) {
            true => close_range(0, libc::CLOSE_RANGE_UNSHARE).then_some(())?,
            // SAFETY: its table is a copy.
            false => unsafe { close_copies() },
        }
        Some(OwnFiles(()))
    }

    /// Waits until it has ended.
    pub fn join(&self) {
        const MOST_YIELDS: usize = 1000;
        while let thread @ 1.. = self.living.load(Acquire) {
            _ = futex::wait(&self.living, futex::Flags::empty(), thread, None);
        }
        // The kernel wakes only one.
        _ = futex::wake(&self.living, futex::Flags::empty(), i32::MAX as u32);
        ((0..MOST_YIELDS).take_while(|_| self.is_counted()))
            .for_each(|_| rustix::thread::sched_yield());
    }

    /// For a call that fails if the thread is still counted, however busy the machine.
    pub fn join_fully(&self) {
        const MOST_NAPS: usize = 10_000;
        self.join();
        ((0..MOST_NAPS).take_while(|_| self.is_counted())).for_each(|_| host::nap());
    }

    /// The kernel counts it a moment after its end, and under a debugger until that has noticed.
    fn is_counted(&self) -> bool {
        let ids = [std::process::id(), self.last.load(Relaxed), 0, 0, 0, 0].map(|id| id as usize);
        // SAFETY: signal 0 is not sent.
        unsafe { system_call(libc::SYS_tgkill, ids) == 0 }
    }

    pub fn is_living(&self) -> bool {
        self.living.load(Acquire) != 0
    }

    /// The thread does not exist in the child of a fork.
    pub fn forget(&self) {
        self.living.store(0, Relaxed);
        self.last.store(0, Relaxed);
    }
}

/// The right to open files directly, since the host cannot see their descriptors.
pub struct OwnFiles(());

impl OwnFiles {
    /// As much of one of the kernel's files as one read gives.
    pub fn text<'a>(&self, path: &CStr, buffer: &'a mut [u8]) -> Option<&'a str> {
        let file = rustix::fs::open(path, OFlags::RDONLY, Mode::empty()).ok()?;
        let length = io::read(&file, &mut *buffer);
        close(file);
        let text = buffer.get(..length.ok()?)?.utf8_chunks().next()?;
        Some(text.valid())
    }

    /// Visits the names in the folder that are numbers.
    pub fn each_number(&self, folder: &CStr, mut visit: impl FnMut(u32)) {
        let Ok(list) = rustix::fs::open(folder, OFlags::DIRECTORY, Mode::empty()) else {
            return;
        };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut entries = RawDir::new(&list, &mut buffer);
        while let Some(Ok(entry)) = entries.next() {
            _ = (entry.file_name().to_str()).map(|name| name.parse().map(&mut visit));
        }
        close(list);
    }
}

/// Dropping it would call libc.
fn close(file: OwnedFd) {
    // SAFETY: the descriptor is owned.
    unsafe { io::close(file.into_raw_fd()) };
}

/// From `first` on. No descriptor has the highest number, and unsharing leaves the host's alone.
fn close_range(first: u32, flags: u32) -> bool {
    let arguments = [first, u32::MAX, flags, 0, 0, 0].map(|one| one as usize);
    // SAFETY: as said, it closes none that anybody owns.
    unsafe { system_call(libc::SYS_close_range, arguments) == 0 }
}

/// Copies of the host's descriptors would keep its pipes, sockets and locks from closing.
///
/// # Safety
/// The caller's table is its own.
unsafe fn close_copies() {
    // SAFETY: the caller vouches for the table. The list gets number 0.
    unsafe {
        io::close(0);
        OwnFiles(()).each_number(c"/proc/thread-self/fd", |number| {
            if number > 0 {
                io::close(number as c_int);
            }
        });
    }
}
