//! Parallel work whose results are used in order, so that sums come out the same on any machine.

use crossbeam_channel::bounded;

/// More would only queue for their turn, and crowd a shared login node.
const MOST_WORKERS: usize = 8;

/// One worker at a time claims the next batch into a state of its own, until `claim` finds none.
/// It prepares the batch, and then waits its turn to consume it, while the state is still in its
/// cache. Stops at the first error.
pub(crate) fn run<State: Default, E: Send>(
    most_batches: usize,
    claim: impl FnMut(&mut State) -> bool + Send,
    prepare: impl Fn(&mut State) + Sync,
    consume: impl FnMut(&mut State) -> Result<(), E> + Send,
) -> Result<(), E> {
    // `consume` goes from each batch's worker to the next's, through a channel for that one turn.
    // A worker that fails or panics drops its end, and so stops all that follow.
    let (start_turn, first_turn) = bounded(1);
    _ = start_turn.send(consume);
    let claims = std::sync::Mutex::new((claim, first_turn));
    let (fail, failure) = bounded(1);
    let work = || {
        let mut state = State::default();
        loop {
            let (end_turn, next_turn) = bounded(1);
            let Ok(mut claims) = claims.lock() else {
                return;
            };
            if !(claims.0)(&mut state) {
                return;
            }
            let turn = std::mem::replace(&mut claims.1, next_turn);
            drop(claims);
            prepare(&mut state);
            let Ok(mut consume) = turn.recv() else { return };
            match consume(&mut state) {
                Ok(()) => _ = end_turn.send(consume),
                Err(error) => return drop(fail.send(error)),
            }
        }
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let workers = if most_batches > 1 { cores() } else { 1 };
    std::thread::scope(|scope| {
        for _ in 1..workers.min(MOST_WORKERS).min(most_batches) {
            // If the system refuses a thread, the rest do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    failure.try_recv().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    fn counting(end: usize) -> impl FnMut(&mut usize) -> bool {
        let mut numbers = 0..end;
        move |state| numbers.next().map(|next| *state = next).is_some()
    }

    #[test]
    fn batches_are_consumed_in_order_up_to_the_first_error() {
        let mut seen = Vec::new();
        let consume = |state: &mut usize| {
            seen.push(*state / 2);
            if *state < 1398 { Ok(()) } else { Err(*state) }
        };
        let result = super::run(1000, counting(1000), |state| *state *= 2, consume);
        assert_eq!((result, seen), (Err(1398), Vec::from_iter(0..700)));
    }

    #[test]
    fn a_panic_in_one_batch_leaves_no_worker_waiting() {
        let prepare = |state: &mut usize| assert_ne!(*state, 50);
        let run = || super::run(1000, counting(1000), prepare, |_| Ok::<_, ()>(()));
        assert!(std::panic::catch_unwind(run).is_err());
    }
}
