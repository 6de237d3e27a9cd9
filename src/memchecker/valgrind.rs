//! Valgrind's Memcheck, through client requests: instructions that do nothing on a real processor.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::mem::MaybeUninit;

use super::component::{Component, Error, Outcome, Region, State, verdict};
use crate::sys::lock::Shared;

/// The codes of `<valgrind/memcheck.h>`, which are part of Valgrind's ABI.
#[derive(Clone, Copy)]
#[repr(usize)]
enum Request {
    MakeNoAccess = 0x4d43_0000,
    MakeUndefined,
    MakeDefined,
    Discard,
    CheckAddressable,
    CheckDefined,
    LeakCheck,
    CountLeaks,
    GetVbits,
    SetVbits,
    CreateBlock,
    MakeDefinedIfAddressable,
}

const VBITS_COPIED: usize = 1;

/// Memcheck's handles for the named blocks that start at each address, the newest last.
static BLOCKS: Shared<BTreeMap<usize, Vec<usize>>> = Shared::new(BTreeMap::new());

pub struct Memcheck;

/// Zero without Memcheck.
fn ask<const N: usize>(request: Request, arguments: [usize; N]) -> usize {
    let mut words = [request as usize, 0, 0, 0, 0, 0];
    words[1..=N].copy_from_slice(&arguments);
    // SAFETY: Memcheck writes only through the arguments of `GetVbits` and `CountLeaks`, which come
    // from exclusive borrows. Other requests change only its own records.
    unsafe { vgzzq::do_client_request(0, &words) }
}

fn vbits_outcome(answer: usize) -> Outcome {
    (answer == VBITS_COPIED).then_some(()).ok_or(Error::Failed)
}

impl Component for Memcheck {
    fn name(&self) -> &'static str {
        "valgrind"
    }

    /// Valgrind's other tools say that they are running too, but answer no request of Memcheck's.
    fn priority(&self) -> Option<u32> {
        let byte = 0u8;
        self.is_addressable((&raw const byte).expose_provenance())
            .then_some(20)
    }

    fn check_addressable(&self, region: Region) -> Outcome {
        let answer = ask(Request::CheckAddressable, [region.start, region.len()]);
        verdict(&region, answer)
    }

    fn check_defined(&self, region: Region) -> Outcome {
        let answer = ask(Request::CheckDefined, [region.start, region.len()]);
        verdict(&region, answer)
    }

    fn is_addressable(&self, address: usize) -> bool {
        self.get_vbits(address, &mut [MaybeUninit::uninit()])
            .is_ok()
    }

    fn mark(&self, region: Region, state: State) -> Outcome {
        let request = match state {
            State::NoAccess => Request::MakeNoAccess,
            State::Undefined => Request::MakeUndefined,
            State::Defined => Request::MakeDefined,
            State::DefinedIfAddressable => Request::MakeDefinedIfAddressable,
        };
        ask(request, [region.start, region.len()]);
        Ok(())
    }

    fn check_leaks(&self) -> Outcome {
        ask(Request::LeakCheck, []);
        let mut bytes = [0usize; 4];
        let places = (bytes.each_mut()).map(|place| std::ptr::from_mut(place).expose_provenance());
        ask(Request::CountLeaks, places);
        let [lost, _possibly_lost, _reachable, _suppressed] = bytes;
        (lost == 0).then_some(()).ok_or(Error::Failed)
    }

    fn create_block(&self, region: Region, description: &CStr) -> Outcome {
        let text = description.as_ptr().expose_provenance();
        let handle = ask(Request::CreateBlock, [region.start, region.len(), text]);
        BLOCKS.with(|blocks| blocks.entry(hidden(region.start)).or_default().push(handle));
        Ok(())
    }

    fn discard_block(&self, start: usize) -> Outcome {
        let handle = BLOCKS.with(|blocks| {
            let handles = blocks.get_mut(&hidden(start))?;
            let newest = handles.pop();
            if handles.is_empty() {
                blocks.remove(&hidden(start));
            }
            newest
        });
        match ask(Request::Discard, [0, handle.ok_or(Error::NotFound)?]) {
            0 => Ok(()),
            _ => Err(Error::Failed),
        }
    }

    fn get_vbits(&self, start: usize, bits: &mut [MaybeUninit<u8>]) -> Outcome {
        let place = bits.as_mut_ptr().expose_provenance();
        vbits_outcome(ask(Request::GetVbits, [start, place, bits.len()]))
    }

    fn set_vbits(&self, start: usize, bits: &[MaybeUninit<u8>]) -> Outcome {
        let place = bits.as_ptr().expose_provenance();
        vbits_outcome(ask(Request::SetVbits, [start, place, bits.len()]))
    }

    fn set_muted(&self, muted: bool) -> Outcome {
        match muted {
            true => vgzzq::disable_error_reporting(),
            false => vgzzq::enable_error_reporting(),
        }
        Ok(())
    }
}

/// Memcheck searches our heap for pointers too: a plain address would hide a named block's leak.
fn hidden(address: usize) -> usize {
    !address
}
