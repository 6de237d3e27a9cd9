//! A thread's buffers: a ring of raw entries that it fills and the writer empties, with no lock.

use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;
use tau_format::trace::{Collective, Message, Request, Volume};

use crate::measure::{CallSite, Event, Timer};
use crate::sys::atomic::{AtomicBool, AtomicUsize};
use crate::sys::cell::Counter;
use crate::sys::{arch, pages};

/// In slots of 16 bytes. The writer is called for each one that is full.
pub const BUFFER: usize = if cfg!(miri) { 1 << 5 } else { 1 << 14 };
const SLOTS: usize = 4 * BUFFER;
/// The most slots that an entry takes.
const LONGEST: usize = 2;
const LOOK_AHEAD: usize = 64;

/// What happened. Names and times are looked up later, by the writer.
#[derive(Clone, Copy)]
pub enum Entry {
    Enter(&'static Timer),
    Exit(&'static Timer),
    /// The bits of the value.
    Value(&'static Event, u64),
    Send(Message),
    Receive(Message),
    Collective(Collective),
    Volume(Volume),
    Request(Request),
    /// Where the call that has just been entered comes from.
    Site(&'static CallSite),
    /// The thread waited this many ticks for room.
    Wait(u64),
    /// Later calls of the timer are left out.
    Throttled(&'static Timer),
    ThreadEnd,
}

const KIND_BITS: u32 = 3;
const KIND: u64 = (1 << KIND_BITS) - 1;
const _: () = assert!(align_of::<Timer>() > KIND as usize && align_of::<Event>() > KIND as usize);
const _: () = assert!(align_of::<CallSite>() > KIND as usize);

const ENTER: u64 = 0;
const EXIT: u64 = 1;
const VALUE: u64 = 2;
const SEND: u64 = 3;
const RECEIVE: u64 = 4;
const WAIT: u64 = 5;
const THROTTLED: u64 = 6;
const THREAD_END: u64 = 7;
/// These share that kind, whose word has no other use.
const COLLECTIVE: u64 = THREAD_END | 1 << KIND_BITS;
const REQUEST: u64 = THREAD_END | 2 << KIND_BITS;
const SITE: u64 = THREAD_END | 3 << KIND_BITS;
const VOLUME: u64 = THREAD_END | 4 << KIND_BITS;

/// Positions only grow. All zeros is an empty ring.
#[repr(C)]
pub struct Ring {
    head: AtomicUsize,
    /// Where the buffer being filled ends.
    limit: AtomicUsize,
    is_retired: AtomicBool,
    tail: CachePadded<AtomicUsize>,
    slots: [[Counter; 2]; SLOTS],
}

#[inline(always)]
fn address<T>(target: &'static T) -> u64 {
    ptr::from_ref(target).expose_provenance() as u64
}

#[inline(always)]
fn target<T>(word: u64) -> &'static T {
    // SAFETY: each caller asks for the type whose `address` `fill` stores with the word's kind.
    unsafe { &*ptr::with_exposed_provenance((word & !KIND) as usize) }
}

impl Ring {
    /// Its pages take memory only once they are used.
    pub fn map() -> Option<&'static Self> {
        // SAFETY: the pages are aligned, never unmapped, and hold zeros, which every field allows.
        Some(unsafe { pages::map(size_of::<Self>())?.cast().as_ref() })
    }

    #[inline(always)]
    fn slot(&self, position: usize) -> &[Counter; 2] {
        &self.slots[position % SLOTS]
    }

    /// The other side's processor has used the slots last.
    #[inline(always)]
    fn look_ahead(&self, position: usize) {
        arch::prepare_to_write(self.slot(position.wrapping_add(LOOK_AHEAD)));
    }

    /// For a ring that neither side is using.
    pub fn reset(&self) {
        for position in [&self.head, &self.limit, &*self.tail] {
            position.store(0, Relaxed);
        }
        self.is_retired.store(false, Relaxed);
    }

    /// Slots that are filled and not yet taken.
    pub fn pending(&self) -> usize {
        let tail = self.tail.load(Acquire);
        self.head.load(Acquire).wrapping_sub(tail)
    }

    /// Whether a whole buffer is free, with some to spare for a thread that cannot wait.
    pub fn has_free_buffer(&self) -> bool {
        self.pending() < SLOTS - BUFFER - BUFFER / 8
    }

    /// Moves on to the next buffer, or to as much of it as is free.
    pub fn take_buffer(&self) {
        let room = (SLOTS - LONGEST).saturating_sub(self.pending()).min(BUFFER);
        self.limit.store(self.head.load(Relaxed) + room, Relaxed);
    }

    /// The place for one more entry, unless the buffer being filled is full.
    #[inline(always)]
    pub fn reserve(&'static self) -> Option<ReservedSlot> {
        let head = self.head.load(Relaxed);
        (head < self.limit.load(Relaxed)).then_some(ReservedSlot { ring: self, head })
    }

    /// The same, from any buffer that is free.
    pub fn reserve_anywhere(&'static self) -> Option<ReservedSlot> {
        let head = self.head.load(Relaxed);
        (self.pending() + LONGEST <= SLOTS).then_some(ReservedSlot { ring: self, head })
    }

    /// Its thread will add no more.
    pub fn retire(&self) {
        self.is_retired.store(true, Release);
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Acquire)
    }

    /// What is in it now. One reader at a time.
    pub fn take(&'static self) -> Taken {
        let next = self.tail.load(Relaxed);
        // Whatever has become of the head, the writer must come to an end.
        let length = Some(self.pending()).filter(|&length| length <= SLOTS);
        let end = next.wrapping_add(length.unwrap_or(0));
        Taken {
            ring: self,
            next,
            end,
        }
    }
}

/// Used at once, by the one thread that holds the ring's recorder.
pub struct ReservedSlot {
    ring: &'static Ring,
    head: usize,
}

impl ReservedSlot {
    #[inline(always)]
    pub fn fill(self, ticks: u64, entry: Entry) {
        let message = |kind, message: Message| {
            let sides = u64::from(message.peer as u32) << 32 | u64::from(message.tag as u32);
            let word = u64::from(message.communicator) << KIND_BITS | kind;
            (word, Some([sides, message.bytes]))
        };
        let (word, more) = match entry {
            Entry::Enter(timer) => (address(timer) | ENTER, None),
            Entry::Exit(timer) => (address(timer) | EXIT, None),
            Entry::Value(event, bits) => (address(event) | VALUE, Some([bits, 0])),
            Entry::Send(sent) => message(SEND, sent),
            Entry::Receive(received) => message(RECEIVE, received),
            Entry::Collective(it) => (COLLECTIVE, Some(it.pack().map(|word| word as u64))),
            Entry::Volume(Volume { sent, received }) => (VOLUME, Some([sent, received])),
            Entry::Request(request) => (REQUEST, Some([request.pack() as u64, 0])),
            Entry::Site(site) => (SITE, Some([address(site), 0])),
            Entry::Wait(ticks) => (ticks << KIND_BITS | WAIT, None),
            Entry::Throttled(timer) => (address(timer) | THROTTLED, None),
            Entry::ThreadEnd => (THREAD_END, None),
        };
        let mut head = self.head;
        let mut put = |[first, second]: [u64; 2]| {
            let slot = self.ring.slot(head);
            slot[0].set(first);
            slot[1].set(second);
            head = head.wrapping_add(1);
        };
        self.ring.look_ahead(self.head);
        put([ticks, word]);
        if let Some(more) = more {
            put(more);
        }
        self.ring.head.store(head, Release);
    }
}

/// Entries with their ticks. Dropping it gives the slots of those that were read back to the thread.
pub struct Taken {
    ring: &'static Ring,
    next: usize,
    end: usize,
}

impl Taken {
    #[inline(always)]
    fn slot(&mut self) -> [u64; 2] {
        let slot = self.ring.slot(self.next);
        self.next = self.next.wrapping_add(1);
        let words = [slot[0].get(), slot[1].get()];
        // This takes the line out of the thread's cache. If it stayed there, shared, the thread's
        // prefetch would do nothing, and its store would wait for this processor: 50 ns on EPYC.
        slot[0].set(0);
        words
    }

    /// The next entry, if it is a start or a stop, as nearly all are.
    #[inline(always)]
    pub fn next_call(&mut self) -> Option<(u64, Entry)> {
        self.ring.look_ahead(self.next);
        let word = (self.next != self.end).then(|| self.ring.slot(self.next)[1].get())?;
        match word & KIND {
            ENTER => Some((self.slot()[0], Entry::Enter(target(word)))),
            EXIT => Some((self.slot()[0], Entry::Exit(target(word)))),
            _ => None,
        }
    }

    fn message(&mut self, word: u64) -> Message {
        let [sides, bytes] = self.slot();
        Message {
            peer: (sides >> 32) as i32,
            tag: sides as i32,
            communicator: (word >> KIND_BITS) as u32,
            bytes,
        }
    }
}

impl Iterator for Taken {
    type Item = (u64, Entry);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.end {
            return None;
        }
        let [ticks, word] = self.slot();
        let entry = match word & KIND {
            ENTER => Entry::Enter(target(word)),
            EXIT => Entry::Exit(target(word)),
            VALUE => Entry::Value(target(word), self.slot()[0]),
            SEND => Entry::Send(self.message(word)),
            RECEIVE => Entry::Receive(self.message(word)),
            WAIT => Entry::Wait(word >> KIND_BITS),
            THROTTLED => Entry::Throttled(target(word)),
            _ if word == COLLECTIVE => {
                Entry::Collective(Collective::unpack(self.slot().map(|word| word as i64)))
            }
            _ if word == VOLUME => {
                let [sent, received] = self.slot();
                Entry::Volume(Volume { sent, received })
            }
            _ if word == REQUEST => Entry::Request(Request::unpack(self.slot()[0] as i64)),
            _ if word == SITE => Entry::Site(target(self.slot()[0])),
            _ => Entry::ThreadEnd,
        };
        Some((ticks, entry))
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.ring.tail.store(self.next, Release);
    }
}

#[cfg(test)]
mod tests;
