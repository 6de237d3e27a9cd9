//! Atomics that are laid out and made as `std`'s are, which loom's are not. Outside a model they are
//! `std`'s. Within one, each has a cell of loom's as its shadow, which says what a load sees.
//!
//! Every store also goes to the atomic itself, so its writer may move it, or read it plainly.

use std::ptr;
use std::sync::atomic::Ordering::{self, Relaxed};
use std::sync::atomic::{self as real};

use super::model::{self, Shadow};
use crate::sys::arch;

pub trait Word: Copy {
    fn bits(self) -> u64;
    fn from_bits(bits: u64) -> Self;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            fn bits(self) -> u64 {
                self as u64
            }

            fn from_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

words!(u32, u64, usize);

impl Word for bool {
    fn bits(self) -> u64 {
        self.into()
    }

    fn from_bits(bits: u64) -> Self {
        bits != 0
    }
}

impl<T> Word for *mut T {
    fn bits(self) -> u64 {
        self.expose_provenance() as u64
    }

    fn from_bits(bits: u64) -> Self {
        ptr::with_exposed_provenance_mut(bits as usize)
    }
}

macro_rules! shadowed {
    ($($name:ident $(<$target:ident>)? of $word:ty;)*) => {$(
        #[derive(Default)]
        #[repr(transparent)]
        pub struct $name$(<$target>)?(real::$name$(<$target>)?);

        #[allow(dead_code, reason = "each type has all, and the protocols use some of each")]
        impl$(<$target>)? $name$(<$target>)? {
            pub const fn new(value: $word) -> Self {
                Self(real::$name::new(value))
            }

            pub fn as_ptr(&self) -> *mut $word {
                self.0.as_ptr()
            }

            fn shadow(&self) -> Option<Shadow> {
                Shadow::of(self.as_ptr().addr(), || self.0.load(Relaxed).bits())
            }

            #[track_caller]
            pub fn load(&self, order: Ordering) -> $word {
                match self.shadow() {
                    Some(shadow) => Word::from_bits(shadow.load(model::in_force(order))),
                    None => self.0.load(order),
                }
            }

            #[track_caller]
            pub fn store(&self, value: $word, order: Ordering) {
                if let Some(shadow) = self.shadow() {
                    shadow.store(value.bits(), model::in_force(order));
                }
                self.0.store(value, order);
            }

            #[track_caller]
            pub fn fetch_update(
                &self,
                order: Ordering,
                if_left: Ordering,
                mut change: impl FnMut($word) -> Option<$word>,
            ) -> Result<$word, $word> {
                let Some(shadow) = self.shadow() else {
                    return self.0.fetch_update(order, if_left, change);
                };
                let orders = [model::in_force(order), model::in_force(if_left)];
                let change = |bits| change(Word::from_bits(bits)).map(Word::bits);
                let (old, new) = shadow.update(orders, change).map_err(<$word>::from_bits)?;
                self.0.store(Word::from_bits(new), Relaxed);
                Ok(Word::from_bits(old))
            }

            #[track_caller]
            pub fn compare_exchange(
                &self,
                old: $word,
                new: $word,
                order: Ordering,
                if_left: Ordering,
            ) -> Result<$word, $word> {
                self.fetch_update(order, if_left, |found| (found == old).then_some(new))
            }

            #[track_caller]
            fn change(&self, order: Ordering, change: impl Fn(u64) -> u64) -> $word {
                let change = |old: $word| Some(Word::from_bits(change(old.bits())));
                self.fetch_update(order, Relaxed, change).unwrap()
            }

            #[track_caller]
            pub fn swap(&self, value: $word, order: Ordering) -> $word {
                self.change(order, |_| value.bits())
            }

            #[track_caller]
            pub fn fetch_add(&self, value: $word, order: Ordering) -> $word {
                self.change(order, |old| old.wrapping_add(value.bits()))
            }

            #[track_caller]
            pub fn fetch_or(&self, value: $word, order: Ordering) -> $word {
                self.change(order, |old| old | value.bits())
            }
        }
    )*};
}

shadowed! {
    AtomicBool of bool;
    AtomicU32 of u32;
    AtomicU64 of u64;
    AtomicUsize of usize;
    AtomicPtr<T> of *mut T;
}

#[track_caller]
pub fn fence(order: Ordering) {
    match (model::is_running(), model::in_force(order)) {
        (false, _) => real::fence(order),
        (true, Relaxed) => {}
        (true, order) => loom::sync::atomic::fence(order),
    }
}

#[inline(always)]
pub fn store_stack_pointer(word: &AtomicUsize) {
    let here = real::AtomicUsize::new(0);
    arch::store_stack_pointer(&here);
    word.store(here.into_inner(), Relaxed);
}
