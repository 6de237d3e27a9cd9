//! A thread that fills a ring against the writer that empties it: under loom, and for real.

use super::*;
use crate::measure::names::{event, registry};
use crate::sys::atomic::model::{Scenario, Schedules, assert_holds, assert_needs};

const FILE: &str = "src/measure/trace_buffer/ring.rs";

/// An entry of two slots, every word of which tells its number.
fn add(ring: &'static Ring, number: u64) -> Option<()> {
    let (sent, received) = (number, number);
    let entry = Entry::Volume(Volume { sent, received });
    ring.reserve_anywhere().map(|slot| slot.fill(number, entry))
}

fn numbers(entries: impl Iterator<Item = (u64, Entry)>) -> Vec<Option<u64>> {
    let number = |(ticks, entry)| match entry {
        Entry::Volume(it) if (it.sent, it.received) == (ticks, ticks) => Some(ticks),
        _ => None,
    };
    entries.map(number).collect()
}

fn empty_ring() -> &'static Ring {
    thread_local! {
        static RING: &'static Ring = Ring::map().unwrap();
    }
    let ring = RING.with(|ring| *ring);
    ring.reset();
    // What a weakened protocol reads too early must be no pointer.
    (ring.slots[..4].as_flattened().iter()).for_each(|word| word.set(THREAD_END));
    ring
}

/// The thread adds two entries and retires the ring.
#[derive(Clone, Copy)]
struct Handover;

impl Scenario for Handover {
    type State = &'static Ring;
    type Found = (bool, Vec<Option<u64>>);

    fn schedules(self) -> Schedules {
        Schedules::Preemptions(3)
    }

    fn set_up(self) -> &'static Ring {
        empty_ring()
    }

    fn first(self, ring: &&'static Ring) {
        add(ring, 1).and(add(ring, 2)).unwrap();
        ring.retire();
    }

    fn second(self, ring: &&'static Ring) -> Self::Found {
        (ring.is_retired(), numbers(ring.take().take(2)))
    }

    fn judge(
        self,
        ring: &&'static Ring,
        (was_retired, mut all): Self::Found,
    ) -> Result<(), String> {
        if !was_retired {
            all.extend(numbers(ring.take().take(2)));
        }
        (all == [Some(1), Some(2)])
            .then_some(())
            .ok_or(format!("{all:?}"))
    }
}

/// The ring is full. The thread adds an entry if the writer has made room for it.
#[derive(Clone, Copy)]
struct Wrap;

impl Scenario for Wrap {
    type State = &'static Ring;
    type Found = bool;

    fn schedules(self) -> Schedules {
        Schedules::Preemptions(3)
    }

    fn set_up(self) -> &'static Ring {
        let ring = empty_ring();
        add(ring, 1).unwrap();
        ring.head.store(SLOTS, Relaxed);
        ring
    }

    fn first(self, ring: &&'static Ring) {
        assert_eq!(numbers(ring.take().take(1)), [Some(1)]);
    }

    fn second(self, ring: &&'static Ring) -> bool {
        add(ring, 2).is_some()
    }

    fn judge(self, ring: &&'static Ring, was_added: bool) -> Result<(), String> {
        ring.tail.store(SLOTS, Relaxed);
        let rest = numbers(ring.take().take(2));
        (rest == Vec::from_iter(was_added.then_some(Some(2))))
            .then_some(())
            .ok_or(format!("{rest:?}"))
    }
}

#[test]
fn each_entry_arrives_once_and_whole_and_a_retired_ring_gets_no_more() {
    assert_holds(Handover);
    for text in [
        "self.ring.head.store(head, Release)",
        "self.head.load(Acquire)",
        "self.is_retired.store(true, Release)",
        "self.is_retired.load(Acquire)",
    ] {
        assert_needs(Handover, FILE, text);
    }
}

#[test]
fn a_slot_is_used_again_only_when_the_writer_is_done_with_it() {
    assert_holds(Wrap);
    for text in ["tail.store(self.next, Release)", "tail.load(Acquire)"] {
        assert_needs(Wrap, FILE, text);
    }
}

#[test]
fn entries_of_every_kind_go_round_the_ring_between_real_threads() {
    const ENTRIES: u64 = 2 * SLOTS as u64;
    let (ring, timer, event) = (
        Ring::map().unwrap(),
        registry::root(),
        event::register(b"e"),
    );
    let entry = move |number: u64| {
        let message = Message {
            peer: i32::MAX - number as i32,
            tag: -(number as i32),
            communicator: u32::MAX - number as u32,
            bytes: number << 40,
        };
        [
            Entry::Enter(timer),
            Entry::Exit(timer),
            Entry::Value(event, !number),
            Entry::Send(message),
            Entry::Receive(message),
            Entry::Collective(Collective::unpack([number as i64 * 2, 6])),
            Entry::Volume(Volume::unpack([number as i64, -2])),
            Entry::Request(Request::unpack(number as i64 * 2)),
            Entry::Wait(number << 30),
            Entry::Throttled(timer),
            Entry::ThreadEnd,
        ][number as usize % 11]
    };
    let is_same = |pair| match pair {
        (Entry::Enter(a), Entry::Enter(b))
        | (Entry::Exit(a), Entry::Exit(b))
        | (Entry::Throttled(a), Entry::Throttled(b)) => ptr::eq::<Timer>(a, b),
        (Entry::Value(a, x), Entry::Value(b, y)) => ptr::eq(a, b) && x == y,
        (Entry::Send(a), Entry::Send(b)) | (Entry::Receive(a), Entry::Receive(b)) => a == b,
        (Entry::Collective(a), Entry::Collective(b)) => a == b,
        (Entry::Volume(a), Entry::Volume(b)) => a == b,
        (Entry::Request(a), Entry::Request(b)) => a == b,
        (Entry::Wait(a), Entry::Wait(b)) => a == b,
        pair => matches!(pair, (Entry::ThreadEnd, Entry::ThreadEnd)),
    };
    let filler = std::thread::spawn(move || {
        for number in 0..ENTRIES {
            while ring
                .reserve()
                .map(|slot| slot.fill(number, entry(number)))
                .is_none()
            {
                std::thread::yield_now();
                ring.take_buffer();
            }
        }
    });
    let (mut count, mut filler) = (0, Some(filler));
    while filler.is_some() || ring.pending() > 0 {
        std::thread::yield_now();
        // Only the join makes its last entries visible.
        if let Some(finished) = filler.take_if(|it| it.is_finished()) {
            finished.join().unwrap();
        }
        let mut taken = ring.take();
        while let Some((ticks, found)) = taken.next_call().or_else(|| taken.next()) {
            assert!(ticks == count && is_same((found, entry(count))), "{count}");
            count += 1;
        }
    }
    assert_eq!(count, ENTRIES);
}

#[test]
fn a_buffer_never_reaches_what_is_still_to_be_taken() {
    let ring = Ring::map().unwrap();
    // After one slot, the last entry of a buffer ends past its limit.
    ring.reserve_anywhere().unwrap().fill(0, Entry::ThreadEnd);
    for number in 1..SLOTS as u64 {
        ring.take_buffer();
        if let Some(slot) = ring.reserve() {
            slot.fill(number, Entry::Volume(Volume::default()));
        }
    }
    assert!(ring.take().map(|entry| entry.0).eq(0..SLOTS as u64 / 2));
}
