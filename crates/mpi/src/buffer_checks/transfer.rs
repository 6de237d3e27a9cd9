//! What one call reads and writes: checked before it, and marked when the data has arrived.

use tau::facade::memchecker::{Error, Outcome, Region, State};

use super::buffer::Buffer;
use super::checked_call::Checked;
use super::checker::Checker;
use super::collective;
use super::kind::Shape;
use super::report::{Fault, Origin};
use crate::call::Data;
use crate::handles::datatypes::View;
use crate::library::Status;

pub struct Transfer {
    /// The call that named the buffers.
    pub function: &'static str,
    pub checker: Checker,
    pub sends: Vec<Buffer>,
    pub receives: Vec<Buffer>,
    /// Whether nothing tells how much has arrived.
    pub has_no_status: bool,
    /// Whether MPI may overwrite what is sent.
    pub is_in_place: bool,
}

/// Which buffers passed their check.
#[derive(Clone, Copy, Default)]
pub struct Verdict {
    pub sends: bool,
    pub receives: bool,
}

#[derive(Clone, Copy)]
pub enum Arrival {
    /// Also when there is no telling, so that no use of the data is reported wrongly.
    All,
    Bytes(usize),
}

impl Arrival {
    pub fn of(status: Status) -> Self {
        Self::Bytes(if status.is_cancelled {
            0
        } else {
            status.bytes as usize
        })
    }
}

impl Transfer {
    pub fn empty(checked: &Checked, shape: Shape) -> Self {
        Self {
            function: checked.origin.function,
            checker: checked.checker,
            sends: Vec::new(),
            receives: Vec::new(),
            has_no_status: matches!(shape, Shape::Collective(_)),
            is_in_place: checked.call.arguments::<1>(0)[0].0 == checked.call.mpi.abi.in_place
                || matches!(shape, Shape::SendAndReplace),
        }
    }

    /// `None` if the call touches no memory.
    pub fn of(checked: &Checked, shape: Shape) -> Option<Self> {
        let (call, mpi) = (checked.call, checked.call.mpi);
        let mut transfer = Self::empty(checked, shape);
        // The data at one position, unless the rank at another is `MPI_PROC_NULL`.
        let with_peer = |data, rank| {
            let is_nobody = call.arguments::<1>(rank)[0].int() == mpi.abi.proc_null;
            (!is_nobody).then(|| Data::at(call, data))
        };
        let (sent, received) = match shape {
            Shape::Send => (with_peer(0, 3), None),
            Shape::Receive => (None, with_peer(0, 3)),
            Shape::MatchedReceive => (None, has_sender(checked).then(|| Data::at(call, 0))),
            Shape::SendAndReceive => (with_peer(0, 3), with_peer(5, 8)),
            Shape::SendAndReplace => (with_peer(0, 3), with_peer(0, 5)),
            Shape::Pack => (Some(Data::at(call, 0)), None),
            Shape::Collective(operation) => {
                collective::for_each_block(call, operation, |is_sent, block, data| {
                    transfer.add(checked, is_sent, block, data);
                });
                (None, None)
            }
        };
        for (is_sent, data) in [(true, sent), (false, received)] {
            data.into_iter()
                .for_each(|data| transfer.add(checked, is_sent, None, data));
        }
        (!transfer.sends.is_empty() || !transfer.receives.is_empty()).then_some(transfer)
    }

    fn add(&mut self, checked: &Checked, is_sent: bool, block: Option<usize>, data: Data) {
        let (buffers, role, view) = match is_sent {
            true => (&mut self.sends, "send", View::Values),
            false => (&mut self.receives, "receive", View::Moved),
        };
        buffers.extend(Buffer::new(checked.call.mpi, role, block, data, view));
    }

    pub fn is_sized_by_status(&self) -> bool {
        !self.has_no_status && !self.receives.is_empty()
    }

    /// Reports the first bad byte of each side, as found by the call at `origin`.
    pub fn check(&self, origin: Origin) -> Verdict {
        let passes = |buffers, check: &dyn Fn(Region) -> Outcome| {
            let Some(fault) = first_fault(buffers, check) else {
                return true;
            };
            let problem = match self.checker.is_addressable(fault.address) {
                true => "is uninitialised",
                false => "is not addressable, or awaits another message",
            };
            fault.report(origin, problem);
            false
        };
        Verdict {
            sends: passes(&self.sends, &|region| self.checker.check_defined(region)),
            receives: passes(&self.receives, &|region| {
                self.checker.check_addressable(region)
            }),
        }
    }

    /// Tells the checker, which cannot see another process or a network card write, what arrived.
    pub fn define(&self, arrival: Arrival) {
        let arrived = match arrival {
            Arrival::All => usize::MAX,
            Arrival::Bytes(bytes) => bytes,
        };
        for buffer in &self.receives {
            buffer.find(|place| {
                let mut filled = place.fragment;
                filled.length = filled.length.min(arrived.saturating_sub(place.position));
                let goes_on = filled.length > 0
                    && (self
                        .checker
                        .mark(filled.region(), State::DefinedIfAddressable))
                    .is_ok();
                (!goes_on).then_some(())
            });
        }
    }
}

pub fn first_fault<'a>(
    buffers: &'a [Buffer],
    check: &dyn Fn(Region) -> Outcome,
) -> Option<Fault<'a>> {
    buffers.iter().find_map(|buffer| {
        buffer.find(|place| match check(place.fragment.region()) {
            Err(Error::BadByte(address)) => Some(Fault { place, address }),
            _ => None,
        })
    })
}

/// Whether the message of a matched receive is other than `MPI_MESSAGE_NO_PROC`.
fn has_sender(checked: &Checked) -> bool {
    let [message] = checked.call.arguments(3);
    checked.handles(1, message) != [checked.call.mpi.message_no_proc]
}
