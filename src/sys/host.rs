//! Calls into libc, and the ways to leave the host's own state as it was found.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::arch::system_call;
use super::masks::without_write_signals;
use super::{auxiliary_vector, cancellation};

/// glibc also gives it the status, as it does to the handlers of `on_exit`.
pub type ExitHandler = extern "C" fn(*mut c_void, c_int);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
    pub fn __cxa_atexit(run: ExitHandler, with: *mut c_void, module: *mut c_void) -> c_int;
    fn ftrylockfile(stream: *mut libc::FILE) -> c_int;
    fn funlockfile(stream: *mut libc::FILE);
}

/// Runs a function when dropped, so also when a panic passes.
struct Restore<F: FnMut()>(F);

impl<F: FnMut()> Drop for Restore<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

pub fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: the location is this thread's, and valid as long as the thread.
    let (location, saved) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    // SAFETY: as above.
    let _restore = Restore(|| unsafe { *location = saved });
    work()
}

/// One write, so that lines from different threads and ranks do not mix.
pub fn write_to_stderr(line: &[u8]) {
    // Signals may be waiting, so a reader that has stalled is not waited for long.
    const PATIENCE_MILLIS: c_int = 2000;
    let (fd, events) = (libc::STDERR_FILENO, libc::POLLOUT);
    // SAFETY: the pointers are to a local, and to a slice of that length.
    let write = || unsafe {
        if libc::poll(
            &mut libc::pollfd {
                fd,
                events,
                revents: 0,
            },
            1,
            PATIENCE_MILLIS,
        ) != 0
        {
            libc::write(fd, line.as_ptr().cast(), line.len());
        }
    };
    cancellation::without(|| keeping_errno(|| without_write_signals(write)));
}

/// Goes through C's `stdout`, so that it appears in order with what the host prints.
pub fn write_to_stdout(text: &str) {
    // SAFETY: the pointer and the length are a string's, and `stdout` is libc's own stream.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
}

/// Writes to the stream's descriptor, after what the stream holds if nobody is using it. So it takes
/// no lock and no memory. Null stands for standard error.
///
/// # Safety
/// The stream is null or open.
pub unsafe fn write_past_stream(stream: *mut libc::FILE, text: &[u8]) {
    // SAFETY: the caller vouches for the stream. Its descriptor is borrowed, and never closed.
    without_write_signals(|| unsafe {
        let stream = if stream.is_null() { stderr } else { stream };
        let descriptor = libc::fileno(stream);
        if descriptor < 0 {
            // A stream into memory can be written in no other way.
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream);
            return;
        }
        if ftrylockfile(stream) == 0 {
            libc::fflush(stream);
            funlockfile(stream);
        }
        _ = ManuallyDrop::new(File::from_raw_fd(descriptor)).write_all(text);
    });
}

/// Makes a new private folder whose path starts with `prefix`.
pub fn create_unique_folder(prefix: &Path) -> io::Result<PathBuf> {
    let mut template = prefix.as_os_str().to_owned().into_vec();
    template.extend(b"XXXXXX\0");
    // SAFETY: the template is writable and ends in NUL.
    if unsafe { libc::mkdtemp(template.as_mut_ptr().cast()) }.is_null() {
        return Err(io::Error::last_os_error());
    }
    template.pop();
    Ok(std::ffi::OsString::from_vec(template).into())
}

/// Never zero, different for any two live threads, and unchanged in the child of a fork.
#[inline]
pub fn thread_identity() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// An entry of the auxiliary vector, or zero.
pub fn from_kernel(key: libc::c_ulong) -> usize {
    // SAFETY: it has no preconditions, outside a static host.
    auxiliary_vector::get(key).unwrap_or_else(|| unsafe { libc::getauxval(key) } as usize)
}

/// An address above every frame of the process's first thread.
pub fn initial_stack_top() -> usize {
    // The kernel puts these bytes there.
    from_kernel(libc::AT_RANDOM)
}

/// Whether the program is linked dynamically.
pub fn has_loader() -> bool {
    loaders_base() != 0
}

/// The kernel does not tell it if the loader was started as a command.
pub fn loaders_base() -> usize {
    unsafe extern "C" {
        /// For debuggers: a version, the list of modules, a breakpoint, a state and that base.
        static _r_debug: [usize; 5];
    }
    // SAFETY: the loader sets that word before any constructor runs, and never to another value.
    unsafe { (&raw const _r_debug[4]).read() }
}

/// What the kernel gave this program at its start.
pub fn random_bytes() -> [u8; 16] {
    // SAFETY: every program is given these sixteen bytes.
    unsafe { *std::ptr::with_exposed_provenance(initial_stack_top()) }
}

/// The kernel's number for the calling thread.
pub fn thread_id() -> u64 {
    rustix::thread::gettid().as_raw_nonzero().get() as u64
}

/// What the calling thread has used.
pub fn thread_usage() -> libc::rusage {
    usage(libc::RUSAGE_THREAD)
}

pub fn usage(of: c_int) -> libc::rusage {
    // SAFETY: the struct is plain numbers, and the pointer is to a local.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(of, &mut usage);
        usage
    }
}

pub fn nap() {
    sleep(Duration::from_micros(50));
}

/// Unlike libc's, it is no cancellation point. A signal cuts it short.
pub fn sleep(time: Duration) {
    _ = time.try_into().map(|time| rustix::thread::nanosleep(&time));
}

/// Reads one of the kernel's clocks, in nanoseconds.
#[inline]
pub fn clock_nanos(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec::default();
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The monotonic clock, without libc.
pub fn bare_clock_nanos() -> u64 {
    let mut time = [0u64; 2];
    let arguments = [
        libc::CLOCK_MONOTONIC as usize,
        time.as_mut_ptr().expose_provenance(),
        0,
        0,
        0,
        0,
    ];
    // SAFETY: the two words are a `timespec`.
    unsafe { system_call(libc::SYS_clock_gettime, arguments) };
    time[0] * 1_000_000_000 + time[1]
}

/// The address of the signal's handler, without libc.
pub fn bare_handler_of(signal: c_int) -> usize {
    let mut action = [0usize; 4];
    let arguments = [
        signal as usize,
        0,
        action.as_mut_ptr().expose_provenance(),
        size_of::<u64>(),
        0,
        0,
    ];
    // SAFETY: the four words are the kernel's `sigaction`.
    unsafe { system_call(libc::SYS_rt_sigaction, arguments) };
    action[0]
}

pub fn is_under_valgrind() -> bool {
    const RUNNING_ON_VALGRIND: usize = 0x1001;
    // SAFETY: this request reads and writes nothing.
    unsafe { vgzzq::do_client_request(0, &[RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0 }
}
