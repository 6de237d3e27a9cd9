//! Parallel work whose results are used in order, so that sums come out the same on any machine.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

/// More would only queue for their turn, and crowd a shared login node.
const MOST_WORKERS: usize = 8;

struct Turn<F, E> {
    /// The start of the batch whose turn it is.
    next: usize,
    consume: F,
    error: Option<E>,
    is_abandoned: bool,
}

/// Splits `0..count` into batches. A worker prepares one in a state of its own, then waits its turn
/// to consume it, while the state is still in its cache. Stops at the first error.
pub(super) fn run<State, E: Send>(
    count: usize,
    batch_size: usize,
    new_state: impl Fn() -> State + Sync,
    prepare: impl Fn(&mut State, Range<usize>) + Sync,
    consume: impl FnMut(&mut State, Range<usize>) -> Result<(), E> + Send,
) -> Result<(), E> {
    let claimed = AtomicUsize::new(0);
    let turn = Mutex::new(Turn {
        next: 0,
        consume,
        error: None,
        is_abandoned: false,
    });
    let changed = Condvar::new();
    let lock = || turn.lock().unwrap_or_else(PoisonError::into_inner);
    let work = || {
        // Or the others would wait for ever on a worker that has panicked.
        let _wake = OnDrop(|| {
            lock().is_abandoned |= std::thread::panicking();
            changed.notify_all();
        });
        let mut state = new_state();
        loop {
            let start = claimed.fetch_add(batch_size, Ordering::Relaxed);
            let batch = start..count.min(start + batch_size);
            if batch.is_empty() {
                return;
            }
            prepare(&mut state, batch.clone());
            let waiting =
                changed.wait_while(lock(), |turn| turn.next != start && !turn.is_abandoned);
            let Some(mut turn) = waiting.ok().filter(|turn| !turn.is_abandoned) else {
                return;
            };
            turn.next = batch.end;
            turn.error = (turn.consume)(&mut state, batch).err();
            turn.is_abandoned = turn.error.is_some();
            drop(turn);
            changed.notify_all();
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for _ in 1..cores.min(MOST_WORKERS).min(count.div_ceil(batch_size)) {
            // If the system refuses a thread, the rest do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    lock().error.take().map_or(Ok(()), Err)
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn batches_are_consumed_in_order_up_to_the_first_error() {
        let mut seen = Vec::new();
        let result = super::run(
            1000,
            7,
            Vec::new,
            |state, batch| *state = batch.collect(),
            |state, batch| {
                seen.append(state);
                if batch.end >= 700 {
                    Err(batch.end)
                } else {
                    Ok(())
                }
            },
        );
        assert_eq!((result, seen), (Err(700), (0..700).collect::<Vec<usize>>()));
    }
}
