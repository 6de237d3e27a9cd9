//! Sends and receives. A send counts when MPI accepts it; a receive counts what arrived.

use std::ffi::c_int;

use tau::facade::guard;
use tau::facade::measure::{self, BuiltIn};
use tau::facade::message_sizes::{self, Message};
use tau_format::trace::Stage;

use super::tracing;
use crate::call::{Call, Data};
use crate::handles::communicators::Communicator;
use crate::handles::requests::{Outgoing, Pending, Transfer};
use crate::handles::{SharedMap, datatypes};
use crate::library::{Handle, Mpi, Status, Word};

static FRAGMENTS_SENT: BuiltIn = BuiltIn::new("Fragments per non-contiguous message sent");
static RECEIVED_IN_WAIT: BuiltIn = BuiltIn::new("Message size received in wait");

/// The communicator of each message that has been matched and not yet received.
static MATCHED: SharedMap<Handle, Communicator> = SharedMap::empty();

/// The other side, as the program names it.
#[derive(Clone, Copy)]
struct Envelope {
    rank: c_int,
    tag: c_int,
    comm: Handle,
}

impl Envelope {
    /// The rank and the tag are neighbours among the arguments.
    #[inline(always)]
    fn at(call: &Call, rank: usize, comm: usize) -> Self {
        let ([rank, tag], [comm]) = (call.arguments(rank), call.arguments(comm));
        Self {
            rank: rank.int(),
            tag: tag.int(),
            comm: call.mpi.handle(comm),
        }
    }

    /// `None` if there is no message to count.
    #[inline(always)]
    fn communicator(&self, mpi: &'static Mpi) -> Option<Communicator> {
        (self.rank != mpi.abi.proc_null).then(|| Communicator::of(mpi, self.comm))
    }
}

#[inline(always)]
fn outgoing(mpi: &'static Mpi, data: Data, to: Envelope) -> Option<Outgoing> {
    let comm = to.communicator(mpi)?;
    let message = Message {
        peer: comm.world_rank(to.rank),
        tag: to.tag,
        communicator: comm.id,
        bytes: data.bytes(mpi),
        is_late: true,
    };
    let fragments = datatypes::fragments(mpi, data);
    Some(Outgoing { message, fragments })
}

#[inline(always)]
pub fn record_outgoing(call: &Call, outgoing: &Outgoing) {
    if call.is_recorded && measure::any_enabled() {
        call.add_bytes(outgoing.message.bytes);
        message_sizes::sent(outgoing.message);
        if outgoing.fragments > 1 {
            measure::record(FRAGMENTS_SENT.get(), outgoing.fragments as f64);
        }
    }
}

#[inline(always)]
fn record_send(call: &Call, data: Data, to: Envelope) {
    if let Some(outgoing) = outgoing(call.mpi, data, to) {
        record_outgoing(call, &outgoing);
    }
}

/// Returns whether there was a message.
#[inline(always)]
fn record_arrival(call: &Call, comm: &Communicator, status: Status) -> bool {
    // So is the status of `MPI_PROC_NULL`.
    let is_empty = status.source < 0 && status.bytes == 0;
    let arrived = !status.is_cancelled && !is_empty && measure::any_enabled();
    if arrived {
        call.add_bytes(status.bytes);
        message_sizes::received(Message {
            peer: if status.source < 0 {
                -1
            } else {
                comm.world_rank(status.source)
            },
            tag: status.tag,
            communicator: comm.id,
            bytes: status.bytes,
            is_late: false,
        });
    }
    arrived
}

/// For a receive that a wait or a test finished.
#[inline(always)]
pub fn record_awaited(call: &Call, comm: &Communicator, status: Status) {
    if record_arrival(call, comm, status) {
        measure::record_in_context(RECEIVED_IN_WAIT.get(), status.bytes as f64);
    }
}

/// `MPI_Send` and its modes.
pub fn send(call: &mut Call) -> c_int {
    let (data, to) = (Data::at(call, 0), Envelope::at(call, 3, 5));
    call.forward_then(|call| record_send(call, data, to))
}

/// `MPI_Isend` and its modes.
pub fn post_send(call: &mut Call) -> c_int {
    let (data, to) = (Data::at(call, 0), Envelope::at(call, 3, 5));
    call.forward_then(|call| {
        if let Some(outgoing) = outgoing(call.mpi, data, to) {
            record_outgoing(call, &outgoing);
            tracing::new_request(call, Stage::Send);
        }
    })
}

/// `MPI_Send_init` and its modes.
pub fn prepare_send(call: &mut Call) -> c_int {
    let (data, to) = (Data::at(call, 0), Envelope::at(call, 3, 5));
    call.forward_then(|call| {
        if let Some(outgoing) = outgoing(call.mpi, data, to) {
            Pending::new(Transfer::Send(outgoing), true).file(call);
        }
    })
}

pub fn receive(call: &mut Call) -> c_int {
    exchange(call, None, Envelope::at(call, 3, 5))
}

pub fn send_and_receive(call: &mut Call) -> c_int {
    let send = (Data::at(call, 0), Envelope::at(call, 3, 10));
    exchange(call, Some(send), Envelope::at(call, 8, 10))
}

pub fn send_and_replace(call: &mut Call) -> c_int {
    let send = (Data::at(call, 0), Envelope::at(call, 3, 7));
    exchange(call, Some(send), Envelope::at(call, 5, 7))
}

#[inline(always)]
fn exchange(call: &mut Call, send: Option<(Data, Envelope)>, from: Envelope) -> c_int {
    call.forward_for_status(|call, status| {
        if let Some((data, to)) = send {
            record_send(call, data, to);
        }
        if let Some(comm) = from.communicator(call.mpi) {
            record_arrival(call, &comm, status);
        }
    })
}

#[inline(always)]
fn await_message(call: &Call, comm: Communicator, data: Data, is_persistent: bool) {
    let most_bytes = data.bytes(call.mpi);
    Pending::new(
        Transfer::Receive {
            comm,
            most_bytes,
            expected: None,
        },
        is_persistent,
    )
    .file(call);
    if !is_persistent {
        tracing::new_request(call, Stage::Receive);
    }
}

/// A receive that is taken to fill its buffer.
fn filling(call: &Call, comm: Communicator, data: Data, from: Envelope) -> Transfer {
    let (source, tag, bytes) = (from.rank, from.tag, data.bytes(call.mpi));
    let expected = Some(Status {
        source,
        tag,
        bytes,
        is_cancelled: false,
    });
    Transfer::Receive {
        comm,
        most_bytes: bytes,
        expected,
    }
}

/// `MPI_Irecv`, or `MPI_Recv_init`.
pub fn post_receive<const IS_PERSISTENT: bool>(call: &mut Call) -> c_int {
    let (data, from) = (Data::at(call, 0), Envelope::at(call, 3, 5));
    call.forward_then(|call| {
        if let Some(comm) = from.communicator(call.mpi) {
            await_message(call, comm, data, IS_PERSISTENT);
        }
    })
}

/// `MPI_Isendrecv`, or `MPI_Isendrecv_replace`.
pub fn post_exchange<const REPLACES: bool>(call: &mut Call) -> c_int {
    let (received, source, comm) = if REPLACES { (0, 5, 7) } else { (5, 8, 10) };
    let (data, to) = (Data::at(call, 0), Envelope::at(call, 3, comm));
    let (room, from) = (Data::at(call, received), Envelope::at(call, source, comm));
    call.forward_then(|call| {
        record_send(call, data, to);
        match from.communicator(call.mpi) {
            Some(comm) if call.mpi.is_open_mpi => await_message(call, comm, room, false),
            // The MPICH family does not fill in such a request's status.
            Some(comm) => {
                Pending::new(filling(call, comm, room, from), false).file(call);
                tracing::new_request(call, Stage::Receive);
            }
            None => {}
        }
    })
}

/// `MPI_Psend_init`, or `MPI_Precv_init`. Each run is one message, of all the partitions.
pub fn prepare_partitioned<const SENDS: bool>(call: &mut Call) -> c_int {
    let ([address, partitions, count, datatype], peer) =
        (call.arguments(0), Envelope::at(call, 4, 6));
    let data = Data {
        address: address.0,
        count: (count.0 as i64).saturating_mul(partitions.int().into()),
        datatype: call.mpi.handle(datatype),
    };
    call.forward_then(|call| {
        let transfer = match SENDS {
            true => outgoing(call.mpi, data, peer).map(Transfer::Send),
            false => peer
                .communicator(call.mpi)
                .map(|comm| filling(call, comm, data, peer)),
        };
        if let Some(transfer) = transfer {
            Pending::new(transfer, true).file(call);
        }
    })
}

pub fn match_message(call: &mut Call) -> c_int {
    let [message] = call.arguments(3);
    call.forward_then(|call| note_match(call, message))
}

pub fn try_to_match(call: &mut Call) -> c_int {
    let [flag, message] = call.arguments(3);
    call.forward_then(|call| {
        // SAFETY: MPI has stored the flag.
        if unsafe { flag.read::<c_int>(0) } != 0 {
            note_match(call, message);
        }
    })
}

fn note_match(call: &Call, message: Word) {
    if let Some(comm) = Envelope::at(call, 0, 2).communicator(call.mpi) {
        // SAFETY: MPI has stored the message's handle.
        MATCHED.replace(unsafe { call.mpi.handle_at(message, 0) }, comm);
    }
}

fn take_match(call: &Call) -> Option<Communicator> {
    // SAFETY: the argument points to a message's handle.
    guard::probe(|| MATCHED.take(unsafe { call.handle_behind(3) }?))
}

pub fn receive_matched(call: &mut Call) -> c_int {
    match take_match(call) {
        Some(comm) => {
            call.forward_for_status(|call, status| _ = record_arrival(call, &comm, status))
        }
        None => call.forward(),
    }
}

pub fn post_matched_receive(call: &mut Call) -> c_int {
    match take_match(call) {
        Some(comm) => call.forward_then(|call| await_message(call, comm, Data::at(call, 0), false)),
        None => call.forward(),
    }
}
