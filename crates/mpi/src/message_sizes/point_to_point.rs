//! Sends and receives. A send counts when MPI accepts it; a receive counts what arrived.

use std::ffi::c_int;

use tau::facade::guard;
use tau::facade::measure::{self, BuiltIn};
use tau::facade::message_sizes::{self, Message};

use crate::call::{Call, Data};
use crate::handles::communicators::Communicator;
use crate::handles::requests::{Outgoing, Pending, Transfer};
use crate::handles::{SharedMap, datatypes};
use crate::library::{Handle, Mpi, Status, Word};

static FRAGMENTS_SENT: BuiltIn = BuiltIn::new("Fragments per non-contiguous message sent");
static RECEIVED_IN_WAIT: BuiltIn = BuiltIn::new("Message size received in wait");

/// The communicator of each message that has been matched and not yet received.
static MATCHED: SharedMap<Handle, Communicator> = SharedMap::new();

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
fn record_arrival(mpi: &Mpi, comm: &Communicator, status: Status) -> bool {
    let arrived =
        !status.is_cancelled && status.source != mpi.abi.proc_null && measure::any_enabled();
    if arrived {
        message_sizes::received(Message {
            peer: comm.world_rank(status.source),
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
pub fn record_awaited(mpi: &Mpi, comm: &Communicator, status: Status) {
    if record_arrival(mpi, comm, status) {
        measure::record_in_context(RECEIVED_IN_WAIT.get(), status.bytes as f64);
    }
}

/// `MPI_Send`, `MPI_Isend` and their modes.
pub fn send(call: &mut Call) -> c_int {
    let (data, to) = (Data::at(call, 0), Envelope::at(call, 3, 5));
    call.forward_then(|call| record_send(call, data, to))
}

/// `MPI_Send_init` and its modes.
pub fn prepare_send(call: &mut Call) -> c_int {
    let (data, to) = (Data::at(call, 0), Envelope::at(call, 3, 5));
    call.forward_then(|call| {
        if let Some(outgoing) = outgoing(call.mpi, data, to) {
            Pending::new(Transfer::Send(outgoing.into()), true).file(call);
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
            record_arrival(call.mpi, &comm, status);
        }
    })
}

/// `MPI_Irecv`, or `MPI_Recv_init`.
pub fn post_receive<const IS_PERSISTENT: bool>(call: &mut Call) -> c_int {
    let from = Envelope::at(call, 3, 5);
    call.forward_then(|call| {
        if let Some(comm) = from.communicator(call.mpi) {
            Pending::new(Transfer::Receive(comm), IS_PERSISTENT).file(call);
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
            call.forward_for_status(|call, status| _ = record_arrival(call.mpi, &comm, status))
        }
        None => call.forward(),
    }
}

pub fn post_matched_receive(call: &mut Call) -> c_int {
    match take_match(call) {
        Some(comm) => {
            call.forward_then(|call| Pending::new(Transfer::Receive(comm), false).file(call))
        }
        None => call.forward(),
    }
}
