//! A timer: its names, its groups and its flags.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use super::groups;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::cell::Link;
use crate::sys::guard;

/// What a timer's handle points to. Its first byte tells it from an event's.
#[repr(C)]
pub struct Timer {
    pub(super) kind: u8,
    pub(super) flags: AtomicU8,
    pub hash: u32,
    pub(super) mask: AtomicU64,
    pub(super) first_label: Label,
    pub(super) later_label: Link<Label>,
}

/// What a timer is called.
pub struct Label {
    /// The name, then a blank and the type if there is one, then NUL.
    pub(super) text: &'static str,
    pub(super) name_length: u32,
    pub(super) groups: &'static Arc<str>,
}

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
    /// The name and the type.
    pub fn text(&self) -> &'static str {
        &self.text[..self.text.len() - 1]
    }

    /// The name without the type.
    pub fn name(&self) -> &'static str {
        &self.text[..self.name_length as usize]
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
    /// It has been started as a phase.
    pub const PHASE: u8 = 1;
    /// A compiler inserted it, so it is throttled by default.
    pub const INSERTED: u8 = 2;
    pub const NEVER_THROTTLED: u8 = 4;
    /// As `PHASE`, but also where call paths make it a plain timer.
    pub const BEGUN_AS_PHASE: u8 = 128;

    pub fn label(&self) -> &Label {
        self.later_label.get().unwrap_or(&self.first_label)
    }

    /// The text that it was registered under.
    #[inline(always)]
    pub fn first_text(&self) -> &'static CStr {
        // SAFETY: `Registry::label` ends the text with its only NUL.
        unsafe { CStr::from_bytes_with_nul_unchecked(self.first_label.text.as_bytes()) }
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
        std::ptr::eq(self, other)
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
