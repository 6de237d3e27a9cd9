//! A counter's file descriptor, in a table that belongs to the host.
//!
//! The host may close any number and open something else under it. So the number stays inside this
//! module, which asks the kernel for the counter's id before every use, and before closing.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

const CLOSED: c_int = -1;

pub(crate) struct Descriptor {
    number: AtomicI32,
    /// The kernel gives no two counters the same.
    id: u64,
}

impl Descriptor {
    /// From now on, nothing else may close `number`.
    pub fn adopt(number: c_int, id: u64) -> Self {
        let number = AtomicI32::new(number);
        Self { number, id }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn is_ours(&self) -> bool {
        self.checked().is_some()
    }

    fn checked(&self) -> Option<c_int> {
        const GET_ID: libc::c_ulong = 0x8008_2407;
        let (number, mut id) = (self.number.load(Relaxed), 0u64);
        // SAFETY: a counter writes one 64-bit word, and no other kind of file knows the request.
        let is_counter = number != CLOSED && unsafe { libc::ioctl(number, GET_ID, &mut id) } == 0;
        if is_counter && id == self.id {
            return Some(number);
        }
        // Whatever is behind that number is not even asked again.
        self.number.store(CLOSED, Relaxed);
        None
    }

    /// The kernel gives a new counter the lowest free number. That is the one which the host
    /// expects from its next `open`, and may be a standard stream that it has closed.
    pub fn move_aside(&mut self) -> io::Result<()> {
        let low = (self.checked()).ok_or(io::Error::from_raw_os_error(libc::EBADF))?;
        let copy_from = |least: c_int| {
            // SAFETY: the request takes a free number, and touches no memory.
            Some(unsafe { libc::fcntl(low, libc::F_DUPFD_CLOEXEC, least) }).filter(|&new| new >= 0)
        };
        let new = match copy_from(first_high_number()) {
            Some(new) => new,
            None if low > libc::STDERR_FILENO => return Ok(()),
            None => copy_from(libc::STDERR_FILENO + 1)
                .ok_or(io::Error::from_raw_os_error(libc::EMFILE))?,
        };
        *self = Self::adopt(new, self.id);
        Ok(())
    }

    /// Returns the words that the kernel gave, without allocating.
    pub fn read<'a>(&self, words: &'a mut [u64]) -> Option<&'a [u64]> {
        let (number, room) = (self.checked()?, size_of_val(words));
        // SAFETY: the buffer holds `room` bytes. The bare call is no cancellation point.
        let bytes = unsafe { libc::syscall(libc::SYS_read, number, words.as_mut_ptr(), room) };
        words.get(..usize::try_from(bytes).ok()? / size_of::<u64>())
    }

    /// Has the kernel place this counter's group on the processor anew.
    pub fn restart(&self) {
        const ENABLE: libc::c_ulong = 0x2400;
        const DISABLE: libc::c_ulong = 0x2401;
        for request in [DISABLE, ENABLE] {
            // SAFETY: the requests touch no memory.
            (self.checked()).map(|number| unsafe { libc::ioctl(number, request, 0) });
        }
    }

    pub fn close(&self) {
        if let Some(number) = self.checked() {
            self.number.store(CLOSED, Relaxed);
            // SAFETY: the number is ours, and is not used again.
            unsafe { libc::syscall(libc::SYS_close, number) };
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        self.close();
    }
}

/// Beyond what `select` can watch, or else in the upper half of what the process may have.
fn first_high_number() -> c_int {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    (limit.rlim_cur / 2).clamp(3, libc::FD_SETSIZE as libc::rlim_t) as c_int
}
