//! AddressSanitizer, which knows whether a byte is addressable but not whether it is defined.
//!
//! It keeps one shadow byte for each granule of 8 bytes, saying how many of the first are
//! addressable. So the start of a granule cannot be closed while its end stays open.

use std::ffi::c_int;
use std::sync::OnceLock;

use super::component::{Component, Error, Outcome, Region, State, verdict};
use super::ranges::Ranges;
use crate::sys::lock::Shared;

/// The shadow of a granule that was poisoned on request, unlike a red zone or freed memory.
const POISONED_BY_USER: u8 = 0xf7;

crate::weak! {
    fn __asan_region_is_poisoned(usize, usize) -> usize;
    fn __asan_poison_memory_region(usize, usize);
    fn __asan_unpoison_memory_region(usize, usize);
    fn __asan_get_shadow_mapping(&mut usize, &mut usize);
    fn __lsan_do_recoverable_leak_check() -> c_int;
}

struct Shadow {
    scale: usize,
    offset: usize,
}

static SHADOW: OnceLock<Shadow> = OnceLock::new();
/// What we have poisoned. Unpoisoning anything else would erase red zones.
static POISONED: Shared<Ranges> = Shared::new(Ranges::new());

pub struct AddressSanitizer;

fn first_poisoned(region: &Region) -> Option<usize> {
    let find = __asan_region_is_poisoned?;
    Some(find(region.start, region.len())).filter(|&address| address != 0)
}

impl Shadow {
    fn next_granule(&self, address: usize) -> usize {
        (address | ((1 << self.scale) - 1)).saturating_add(1)
    }

    /// Closes the parts of the region that are open.
    fn poison(&self, mut rest: Region, poisoned: &mut Ranges) -> Outcome {
        let poison = __asan_poison_memory_region.ok_or(Error::NotSupported)?;
        while !rest.is_empty() {
            let open = rest.start..first_poisoned(&rest).unwrap_or(rest.end);
            rest.start = self.next_granule(open.end);
            if !open.is_empty() {
                poison(open.start, open.len());
                poisoned.insert(open);
            }
        }
        Ok(())
    }

    /// Opens the parts of the region that we closed, unless they have been freed since.
    fn unpoison(&self, region: Region, poisoned: &mut Ranges) -> Outcome {
        let unpoison = __asan_unpoison_memory_region.ok_or(Error::NotSupported)?;
        for mut rest in poisoned.remove(region) {
            while !rest.is_empty() {
                let end = self.next_granule(rest.start).min(rest.end);
                let shadow = std::ptr::with_exposed_provenance::<u8>(
                    (rest.start >> self.scale) + self.offset,
                );
                // SAFETY: the address was once poisoned, so it has a shadow, which stays mapped.
                let shadow = unsafe { shadow.read_volatile() };
                if shadow == POISONED_BY_USER || usize::from(shadow) < 1 << self.scale {
                    unpoison(rest.start, end - rest.start);
                }
                rest.start = end;
            }
        }
        Ok(())
    }
}

impl Component for AddressSanitizer {
    fn name(&self) -> &'static str {
        "asan"
    }

    fn priority(&self) -> Option<u32> {
        __asan_region_is_poisoned.and(Some(10))
    }

    fn init(&self) -> Outcome {
        let (mut scale, mut offset) = (0, 0);
        __asan_get_shadow_mapping.ok_or(Error::NotSupported)?(&mut scale, &mut offset);
        SHADOW.get_or_init(|| Shadow { scale, offset });
        Ok(())
    }

    fn check_addressable(&self, region: Region) -> Outcome {
        verdict(&region, first_poisoned(&region).unwrap_or(0))
    }

    /// What is not addressable is not defined either. Of the rest there is no telling.
    fn check_defined(&self, region: Region) -> Outcome {
        self.check_addressable(region).and(Err(Error::NotSupported))
    }

    fn is_addressable(&self, address: usize) -> bool {
        (self.check_addressable(address..address.saturating_add(1))).is_ok()
    }

    fn mark(&self, region: Region, state: State) -> Outcome {
        let shadow = SHADOW.get().ok_or(Error::NotSupported)?;
        match state {
            State::NoAccess => POISONED.with(|poisoned| shadow.poison(region, poisoned)),
            State::Undefined | State::Defined => {
                POISONED.with(|poisoned| shadow.unpoison(region, poisoned))
            }
            State::DefinedIfAddressable => Err(Error::NotSupported),
        }
    }

    fn check_leaks(&self) -> Outcome {
        match __lsan_do_recoverable_leak_check.ok_or(Error::NotSupported)?() {
            0 => Ok(()),
            _ => Err(Error::Failed),
        }
    }
}
