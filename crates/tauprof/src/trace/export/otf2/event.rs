//! The records of a thread's file.

use tau_format::trace::Volume;

use super::encoding::{DOUBLE, Record};

/// A rank is a place among the members of the communicator.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub peer: u32,
    pub communicator: u32,
    pub tag: u32,
    pub bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Joint {
    pub operation: u8,
    pub communicator: u32,
    pub root: u32,
    pub volume: Volume,
}

/// No two are alike.
pub type RequestId = u64;

/// Under OTF2's names, without their `Mpi`.
#[derive(Clone, Copy)]
pub enum Event {
    Enter(usize),
    Leave(usize),
    Metric(usize, f64),
    Send(Envelope),
    Isend(Envelope, RequestId),
    IsendComplete(RequestId),
    Recv(Envelope),
    IrecvRequest(RequestId),
    Irecv(Envelope, RequestId),
    RequestCancelled(RequestId),
    CollectiveBegin,
    CollectiveEnd(Joint),
    NonBlockingCollectiveRequest(RequestId),
    NonBlockingCollectiveComplete(Joint, RequestId),
}

impl Event {
    #[inline(always)]
    pub fn encoded(self, record: &mut Record) -> &[u8] {
        match self {
            Self::Enter(region) => record.short(12, region as u64),
            Self::Leave(region) => record.short(13, region as u64),
            Self::Send(to) => record.of(14, |it| to.fields(it)),
            Self::Isend(to, id) => record.of(15, |it| to.fields(it).long(id)),
            Self::IsendComplete(id) => record.short(16, id),
            Self::IrecvRequest(id) => record.short(17, id),
            Self::Recv(from) => record.of(18, |it| from.fields(it)),
            Self::Irecv(from, id) => record.of(19, |it| from.fields(it).long(id)),
            Self::RequestCancelled(id) => record.short(21, id),
            Self::CollectiveBegin => record.of(22, |it| it),
            Self::CollectiveEnd(joint) => record.of(23, |it| joint.fields(it)),
            Self::Metric(metric, value) => record.of(31, |it| {
                let values = 1;
                (it.int(metric as u32).byte(values).byte(DOUBLE)).long(value.to_bits())
            }),
            Self::NonBlockingCollectiveRequest(id) => record.of(85, |it| it.long(id)),
            Self::NonBlockingCollectiveComplete(joint, id) => {
                record.of(86, |it| joint.fields(it).long(id))
            }
        }
    }
}

impl Envelope {
    fn fields(self, record: &mut Record) -> &mut Record {
        (record.int(self.peer).int(self.communicator).int(self.tag)).long(self.bytes)
    }
}

impl Joint {
    fn fields(self, record: &mut Record) -> &mut Record {
        (record.byte(self.operation).int(self.communicator)).int(self.root);
        record.long(self.volume.sent).long(self.volume.received)
    }
}
