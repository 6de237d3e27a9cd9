//! Our one thread that libc knows of, before it can go `inside`. Its start-up allocates.

use std::io;
use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::JoinHandle;
use std::time::Duration;

use super::host;
use super::lock::Backoff;

const NONE: usize = 0;
const EXPECTED: usize = 1;
static IDENTITY: AtomicUsize = AtomicUsize::new(NONE);

pub fn make(spawn: impl FnOnce() -> io::Result<JoinHandle<()>>) -> io::Result<JoinHandle<()>> {
    IDENTITY.store(EXPECTED, SeqCst);
    let made = spawn();
    let identity = made
        .as_ref()
        .map_or(NONE, |thread| thread.as_pthread_t() as usize);
    // It may be inside already.
    _ = IDENTITY.compare_exchange(EXPECTED, identity, SeqCst, SeqCst);
    made
}

/// The wait is bounded, since the caller may hold a lock that the maker needs.
pub fn is_caller() -> bool {
    let mut backoff = Backoff::at_most(Duration::from_millis(100));
    while IDENTITY.load(SeqCst) == EXPECTED && backoff.wait() {}
    IDENTITY.load(SeqCst) == host::thread_identity()
}

/// Once it is `inside`, and in the child of a fork.
pub fn forget() {
    IDENTITY.store(NONE, SeqCst);
}
