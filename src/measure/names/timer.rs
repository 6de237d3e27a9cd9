//! A timer: its names, its groups and its flags.

use std::borrow::Cow;
use std::ffi::c_char;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64};

use tau_format::names;

use super::groups;
use crate::measure::arena::Arena;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::cell::Link;
use crate::sys::{guard, module};

/// What a timer's handle points to. Its first byte tells it from an event's.
#[repr(C)]
pub struct Timer {
    kind: u8,
    flags: AtomicU8,
    pub hash: u32,
    mask: AtomicU64,
    /// A string literal that spells its first text, or null. Such a name needs no comparing.
    literal: AtomicPtr<c_char>,
    pub(super) first_label: Label,
    pub(super) later_label: Link<Label>,
}

/// What a timer is called.
pub struct Label {
    /// The name, then a blank and the type if there is one, then NUL.
    text: NonNull<u8>,
    length: u32,
    name_length: u32,
    groups: &'static Arc<str>,
}

// SAFETY: the text is never changed or freed.
unsafe impl Sync for Label {}
// SAFETY: as above.
unsafe impl Send for Label {}

/// What it takes to make a timer. The texts are as the user gave them.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    pub name: &'a [u8],
    pub type_name: &'a [u8],
    pub mask: u64,
    pub groups: &'a [u8],
}

impl<'a> Description<'a> {
    /// A timer known by name alone.
    pub fn named(name: &'a [u8]) -> Self {
        Self {
            name,
            type_name: b"",
            mask: groups::USER,
            groups: b"TAU_USER",
        }
    }

    /// The name and the type, as a row shows them.
    pub fn spelling(&self) -> smallvec::SmallVec<[u8; 256]> {
        let mut text = smallvec::SmallVec::from_slice(self.name);
        if !self.type_name.is_empty() {
            text.push(b' ');
            text.extend_from_slice(self.type_name);
        }
        text
    }
}

impl Label {
    pub(super) fn new(
        arena: Arena,
        text: &str,
        name_length: usize,
        groups: &'static Arc<str>,
    ) -> Self {
        let bytes = arena.slice(text.len() + 1, |at| *text.as_bytes().get(at).unwrap_or(&0));
        Self {
            text: NonNull::from(bytes).cast(),
            length: text.len() as u32,
            name_length: if text.is_char_boundary(name_length) {
                name_length
            } else {
                text.len()
            } as u32,
            groups,
        }
    }

    /// The name and the type.
    #[inline(always)]
    pub fn text(&self) -> &'static str {
        // SAFETY: `new` copied this many bytes of a string, to storage that lasts.
        unsafe {
            str::from_utf8_unchecked(slice::from_raw_parts(
                self.text.as_ptr(),
                self.length as usize,
            ))
        }
    }

    /// The name without the type.
    pub fn name(&self) -> &'static str {
        &self.text()[..self.name_length as usize]
    }

    pub fn type_name(&self) -> &'static str {
        (self.text().get(self.name_length as usize + 1..)).unwrap_or_default()
    }

    pub fn groups(&self) -> &'static Arc<str> {
        self.groups
    }
}

impl Timer {
    pub const KIND: u8 = b'T';
    #[cfg(target_arch = "x86_64")]
    pub const MASK_AT: usize = std::mem::offset_of!(Self, mask);
    /// It has been started as a phase.
    pub const PHASE: u8 = 1;
    /// A compiler inserted it, so it is throttled by default.
    pub const INSERTED: u8 = 2;
    pub const NEVER_THROTTLED: u8 = 4;
    /// Some call of it has been set aside and taken up, and is in a trace in several pieces.
    pub const CONTINUED: u8 = 8;
    /// Of a call of libc's. If it is never stopped, a cancellation or a handler's jump has left it.
    pub const MAY_BE_LEFT: u8 = 16;
    /// As `PHASE`, but also where call paths make it a plain timer.
    pub const BEGUN_AS_PHASE: u8 = 128;

    pub(super) fn new(hash: u32, mask: u64, first_label: Label) -> Self {
        let is_mpi = first_label.groups.split('|').any(|group| group == "MPI");
        Self {
            kind: Self::KIND,
            flags: AtomicU8::new(if is_mpi { Self::NEVER_THROTTLED } else { 0 }),
            hash,
            mask: AtomicU64::new(groups::widen(mask)),
            literal: AtomicPtr::default(),
            first_label,
            later_label: Link::none(),
        }
    }

    /// What a name that the program gives is compared with: it may leave out the type.
    pub fn keys(&self) -> [Cow<'static, str>; 2] {
        [self.label().name(), self.label().text()].map(names::identity)
    }

    pub fn label(&self) -> &Label {
        self.later_label.get().unwrap_or(&self.first_label)
    }

    /// The text that it was registered under.
    #[inline(always)]
    pub fn first_text(&self) -> &'static [u8] {
        self.first_label.text().as_bytes()
    }

    /// Whether this is known to be its first text, by the address alone.
    #[inline(always)]
    pub fn is_literally(&self, name: *const c_char) -> bool {
        ptr::eq(self.literal.load(Relaxed), name)
    }

    /// Whether this is its first text.
    ///
    /// # Safety
    /// `name` points to a string that ends in NUL.
    #[inline(always)]
    pub unsafe fn is_called(&self, name: *const c_char) -> bool {
        // SAFETY: both end in NUL.
        unsafe { libc::strcmp(name, self.first_label.text.as_ptr().cast()) == 0 }
    }

    /// Takes note of a string that finds this timer, if it can never change.
    pub fn note_spelling(&self, name: *const c_char) {
        if self.literal.load(Relaxed).is_null() && module::is_constant(name.addr()) {
            self.literal.store(name.cast_mut(), Relaxed);
        }
    }

    #[inline(always)]
    pub fn mask(&self) -> u64 {
        self.mask.load(Relaxed)
    }

    /// Whether its group is on.
    #[inline(always)]
    pub fn runs(&self) -> bool {
        groups::any_enabled_of(self.mask())
    }

    pub fn set_mask(&self, mask: u64) {
        self.mask.store(groups::widen(mask), Relaxed);
    }

    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    pub fn set_flag(&self, flag: u8) {
        if !self.has_flag(flag) {
            self.flags.fetch_or(flag, Relaxed);
        }
    }

    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl std::fmt::Display for Timer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.has_flag(Self::INSERTED) {
            guard::call(CALLBACKS.before_reading);
        }
        write!(f, "\"{}\"", self.label().text())
    }
}
