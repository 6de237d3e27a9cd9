//! The 24-byte record, and what its parameter holds.
//!
//! What TAU's layout has no room for goes into `EXTRA` records just before the record concerned,
//! so that a record is whole wherever a file is cut. TAU's tools pass over them.

pub const BYTES: usize = 24;

pub const INIT: i32 = 60_000;
/// Entered and left like a timer, while the thread waits for the disk.
pub const FLUSH: i32 = 60_001;
pub const CLOSE: i32 = 60_003;
pub const INIT_MERGED: i32 = 60_004;
/// `tau_merge` waits for more until a file ends with this one.
pub const WALL_CLOCK: i32 = 60_005;
pub const EXTRA: i32 = 60_006;
pub const SEND: i32 = 60_007;
pub const RECEIVE: i32 = 60_008;
/// Ours. TAU's tools pass over it, as over `EXTRA`.
pub const COLLECTIVE: i32 = 60_100;
/// Likewise.
pub const REQUEST: i32 = 60_101;
pub const VOLUME: i32 = 60_102;

/// Readers tell the byte order by it.
pub const INIT_PARAMETER: i64 = 3;
/// The `EXTRA` that follows `INIT` in our files: twice the format's version.
pub const FORMAT_MARK: i64 = 2;
/// The place in a file of the `EXTRA` that holds the run's id.
pub const RUN_PLACE: usize = 2;
pub const ENTRY: i64 = 1;
pub const EXIT: i64 = -1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub id: i32,
    /// Only the low bits. The file's name has them all.
    pub node: u16,
    pub thread: u16,
    pub parameter: i64,
    /// Microseconds since 1970.
    pub time: u64,
}

impl Record {
    #[inline(always)]
    pub fn to_bytes(self) -> [u8; BYTES] {
        let mut bytes = [0; BYTES];
        bytes[..4].copy_from_slice(&self.id.to_ne_bytes());
        bytes[4..6].copy_from_slice(&self.node.to_ne_bytes());
        bytes[6..8].copy_from_slice(&self.thread.to_ne_bytes());
        bytes[8..16].copy_from_slice(&self.parameter.to_ne_bytes());
        bytes[16..].copy_from_slice(&self.time.to_ne_bytes());
        bytes
    }

    #[inline]
    pub fn from_bytes(bytes: &[u8; BYTES]) -> Self {
        fn field<const N: usize>(bytes: &[u8; BYTES], at: usize) -> [u8; N] {
            std::array::from_fn(|index| bytes[at + index])
        }
        Self {
            id: i32::from_ne_bytes(field(bytes, 0)),
            node: u16::from_ne_bytes(field(bytes, 4)),
            thread: u16::from_ne_bytes(field(bytes, 6)),
            parameter: i64::from_ne_bytes(field(bytes, 8)),
            time: u64::from_ne_bytes(field(bytes, 16)),
        }
    }

    pub fn swap_bytes(self) -> Self {
        Self {
            id: self.id.swap_bytes(),
            node: self.node.swap_bytes(),
            thread: self.thread.swap_bytes(),
            parameter: self.parameter.swap_bytes(),
            time: self.time.swap_bytes(),
        }
    }
}

/// Why a file ends where it does. Even numbers: `tau_convert` takes any 1 or -1 for a timer's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Complete = 0,
    /// The process is still running, or was killed.
    Unfinished = 2,
    SizeLimit = 4,
    Failure = 6,
}

impl Ending {
    pub fn from_extra(extra: i64) -> Self {
        [Self::Complete, Self::SizeLimit, Self::Failure]
            .into_iter()
            .find(|&ending| ending as i64 == extra)
            .unwrap_or(Self::Unfinished)
    }
}

/// One side of a point-to-point message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    /// The other side's node. Never negative.
    pub peer: i32,
    pub tag: i32,
    pub communicator: u32,
    pub bytes: u64,
}

/// How many bits of a message's size TAU's parameter holds.
const SIZE_BITS: u32 = 26;

impl Message {
    /// TAU's parameter: 16 bits of the peer and of the tag, 6 of the communicator, and the size.
    pub fn pack(self) -> i64 {
        let (peer, tag) = (self.peer as u64, self.tag as u64);
        let low = (self.bytes & 0xffff) | (tag & 0xff) << 16 | (peer & 0xff) << 24;
        let high = (self.bytes >> 16 & 0x3ff)
            | (u64::from(self.communicator) & 0x3f) << 10
            | (tag >> 8 & 0xff) << 16
            | (peer >> 8 & 0xff) << 24;
        (high << 32 | low) as i64
    }

    pub fn unpack(parameter: i64) -> Self {
        let (low, high) = (parameter as u32, (parameter >> 32) as u32);
        Self {
            peer: (low >> 24 | (high >> 24) << 8) as i32,
            tag: ((low >> 16 & 0xff) | (high >> 16 & 0xff) << 8) as i32,
            communicator: high >> 10 & 0x3f,
            bytes: u64::from((low & 0xffff) | (high & 0x3ff) << 16),
        }
    }

    /// What `pack` leaves out, in even numbers.
    pub fn extras(self) -> [i64; 2] {
        let join = |high: u32, low: u32| (u64::from(high) << 32 | u64::from(low << 1)) as i64;
        [
            join(self.tag as u32, self.peer as u32),
            join(self.communicator, (self.bytes >> SIZE_BITS) as u32),
        ]
    }

    pub fn with_extras(self, [first, second]: [i64; 2]) -> Self {
        Self {
            peer: (first as u32 >> 1) as i32,
            tag: (first >> 32) as i32,
            communicator: (second >> 32) as u32,
            bytes: u64::from(second as u32 >> 1) << SIZE_BITS | self.bytes,
        }
    }
}

/// A rank's entry into a collective operation. All but `root` are the same for all who take part,
/// and together tell their communicator from any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collective {
    /// As a message has it. The parts of one split share it.
    pub communicator: u32,
    /// The node of its rank 0; of an inter-communicator's two, the lower.
    pub leader: u32,
    /// How many take part.
    pub ranks: u32,
    /// Its node, if there is one and this rank knows it.
    pub root: Option<u32>,
}

impl Collective {
    /// An `EXTRA`'s parameter and then the record's own, in even numbers. Nodes have 31 bits.
    pub fn pack(self) -> [i64; 2] {
        let join = |high: u32, low: u32| (u64::from(high) << 32 | u64::from(low << 1)) as i64;
        [
            join(self.root.unwrap_or(u32::MAX), self.leader),
            join(self.communicator, self.ranks),
        ]
    }

    pub fn unpack([extra, own]: [i64; 2]) -> Self {
        Self {
            communicator: (own >> 32) as u32,
            leader: extra as u32 >> 1,
            ranks: own as u32 >> 1,
            root: u32::try_from(extra >> 32).ok(),
        }
    }
}

/// The bytes in a rank's own buffers for a collective operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Volume {
    pub sent: u64,
    pub received: u64,
}

impl Volume {
    /// An `EXTRA`'s parameter and then the record's own, in even numbers.
    pub fn pack(self) -> [i64; 2] {
        [self.sent, self.received].map(|bytes| (bytes << 1) as i64)
    }

    pub fn unpack(parameters: [i64; 2]) -> Self {
        let [sent, received] = parameters.map(|parameter| parameter as u64 >> 1);
        Self { sent, received }
    }
}

/// What the running call does with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It starts the send whose record came last.
    Send,
    /// It posts a receive. The message has its record where the request is finished.
    Receive,
    /// It starts the collective operation whose record came last.
    Collective,
    /// It finishes or frees the request. If that was a receive, the message's record comes next.
    Finished,
}

/// One end of a nonblocking operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub stage: Stage,
    /// 61 bits of MPI's handle. MPI uses it again once the request is finished, and may give one
    /// handle to all sends that were over at once. A request may be finished that has no start.
    pub handle: u64,
}

impl Request {
    /// An even number.
    pub fn pack(self) -> i64 {
        (self.handle << 3 | (self.stage as u64) << 1) as i64
    }

    pub fn unpack(parameter: i64) -> Self {
        use Stage::*;
        Self {
            stage: [Send, Receive, Collective, Finished][parameter as usize >> 1 & 3],
            handle: parameter as u64 >> 3,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Collective, Message, Request, Stage};

    #[test]
    fn a_message_is_packed_as_tau_packs_it() {
        let message = Message {
            peer: 0xccdd,
            tag: 0xaabb,
            communicator: 0,
            bytes: 0x3ad_beef,
        };
        assert_eq!(message.pack() as u64, 0xccaa_03ad_ddbb_beef);
    }

    proptest::proptest! {
        #[test]
        fn any_request_comes_back(handle in 0..1u64 << 61) {
            for stage in [Stage::Send, Stage::Receive, Stage::Collective, Stage::Finished] {
                let request = Request { stage, handle };
                assert_eq!((Request::unpack(request.pack()), request.pack() & 1), (request, 0));
            }
        }

        #[test]
        fn any_collective_comes_back(communicator: u32, leader in 0..1u32 << 31, ranks in 0..1u32 << 31, root in proptest::option::of(0..1u32 << 31)) {
            let collective = Collective { communicator, leader, ranks, root };
            assert_eq!(Collective::unpack(collective.pack()), collective);
        }

        #[test]
        fn any_message_comes_back_with_its_extras(peer in 0..=i32::MAX, tag: i32, communicator: u32, bytes in 0..1u64 << 57) {
            let message = Message { peer, tag, communicator, bytes };
            assert_eq!(Message::unpack(message.pack()).with_extras(message.extras()), message);
        }
    }
}
