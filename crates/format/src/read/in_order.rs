//! Parallel work whose results are used in order, so that sums come out the same on any machine.

use std::ops::Range;

use crossbeam_channel::bounded;

/// More would only queue for their turn, and crowd a shared login node.
const MOST_WORKERS: usize = 8;

/// Splits `0..count` into batches. A worker prepares one in a state of its own, then waits its turn
/// to consume it, while the state is still in its cache. Stops at the first error.
pub(super) fn run<State, E: Send>(
    count: usize,
    batch_size: usize,
    new_state: impl Fn() -> State + Sync,
    prepare: impl Fn(&mut State, Range<usize>) + Sync,
    consume: impl FnMut(&mut State, Range<usize>) -> Result<(), E> + Send,
) -> Result<(), E> {
    // `consume` goes from each batch's worker to the next's, through a channel for that one turn.
    // A worker that fails or panics drops its end, and so stops all that follow.
    let (start_turn, first_turn) = bounded(1);
    _ = start_turn.send(consume);
    let (offer, unclaimed) = bounded(1);
    _ = offer.send((0, first_turn));
    let (fail, failure) = bounded(1);
    let work = || {
        let mut state = new_state();
        for (start, turn) in &unclaimed {
            let batch = start..count.min(start + batch_size);
            let (end_turn, next_turn) = bounded(1);
            _ = offer.send((batch.end, next_turn));
            if batch.is_empty() {
                return;
            }
            prepare(&mut state, batch.clone());
            let Ok(mut consume) = turn.recv() else { return };
            match consume(&mut state, batch) {
                Ok(()) => _ = end_turn.send(consume),
                Err(error) => return drop(fail.send(error)),
            }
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
    failure.try_recv().map_or(Ok(()), Err)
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

    #[test]
    fn a_panic_in_one_batch_leaves_no_worker_waiting() {
        let prepare = |_: &mut (), batch: std::ops::Range<usize>| assert_ne!(batch.start, 50);
        let run = || super::run(1000, 1, || (), prepare, |_, _| Ok::<_, ()>(()));
        assert!(std::panic::catch_unwind(run).is_err());
    }
}
