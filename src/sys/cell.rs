//! Cells that one thread writes and any thread may read. None uses a locked instruction.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::atomic::{AtomicPtr, AtomicU64};

/// A number with a single writer.
#[derive(Default)]
#[repr(transparent)]
pub struct Counter(AtomicU64);

impl Counter {
    pub const fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// A plain read, which unlike an atomic one can be folded into the instruction that uses it.
    ///
    /// # Safety
    /// The caller is the writer.
    #[inline(always)]
    pub unsafe fn get_own(&self) -> u64 {
        // SAFETY: other threads only read.
        unsafe { *self.0.as_ptr() }
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    #[inline(always)]
    pub fn sub(&self, amount: u64) {
        self.set(self.get().wrapping_sub(amount));
    }
}

/// An `Option<&'static T>`.
#[repr(transparent)]
pub struct Link<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Link<T> {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only null and static references are ever stored.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub fn set(&self, target: Option<&'static T>) {
        let target = target.map_or(ptr::null(), ptr::from_ref);
        self.0.store(target.cast_mut(), Release);
    }
}

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self::none()
    }
}

/// A `&'static T`.
#[repr(transparent)]
pub struct Ref<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Ref<T> {
    pub const fn new(target: &'static T) -> Self {
        Self(
            AtomicPtr::new(ptr::from_ref(target).cast_mut()),
            PhantomData,
        )
    }

    #[inline(always)]
    pub fn get(&self) -> &'static T {
        // SAFETY: only static references are ever stored.
        unsafe { &*self.0.load(Acquire) }
    }

    #[inline(always)]
    pub fn set(&self, target: &'static T) {
        self.0.store(ptr::from_ref(target).cast_mut(), Release);
    }
}

/// An `Option<&'static T>` and three flag bits in one word, so that one comparison tests both.
#[repr(transparent)]
pub struct Tagged<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Tagged<T> {
    const TAGS: usize = {
        assert!(align_of::<T>() >= 8);
        7
    };

    pub fn new(target: Option<&'static T>, tags: usize) -> Self {
        let new = Self::empty();
        new.set(target, tags);
        new
    }

    const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> (Option<&'static T>, usize) {
        let word = self.0.load(Acquire);
        // SAFETY: without its tags the word is null or a static reference.
        let target = unsafe { word.map_addr(|address| address & !Self::TAGS).as_ref() };
        (target, word.addr() & Self::TAGS)
    }

    #[inline(always)]
    pub fn set(&self, target: Option<&'static T>, tags: usize) {
        let target = target.map_or(ptr::null(), ptr::from_ref);
        let word = target.map_addr(|address| address | (tags & Self::TAGS));
        self.0.store(word.cast_mut(), Release);
    }

    /// The tags, if the target is `target`; otherwise some number that is no set of tags.
    #[inline(always)]
    pub fn tags_if(&self, target: *const T) -> usize {
        self.0.load(Relaxed).addr() ^ target.addr()
    }

    /// Whether it is `target` with no tags.
    ///
    /// # Safety
    /// As for `Counter::get_own`.
    #[inline(always)]
    pub unsafe fn is_just(&self, target: *const T) -> bool {
        // SAFETY: other threads only read.
        ptr::eq(unsafe { *self.0.as_ptr() }, target)
    }
}

/// An item that knows the one added before it to its `List`.
pub trait Listed: Sized + 'static {
    fn previous(&self) -> &Link<Self>;
}

/// A list that only grows, so that it can be walked at any moment, even from a signal handler.
pub struct List<T: Listed>(Link<T>);

impl<T: Listed> List<T> {
    pub const fn new() -> Self {
        Self(Link::none())
    }

    pub fn push(&self, item: &'static T) {
        item.previous().set(self.0.get());
        self.0.set(Some(item));
    }

    pub fn clear(&self) {
        self.0.set(None);
    }

    pub fn oldest_first(&self) -> Vec<&'static T> {
        let mut all = Vec::with_capacity(self.newest_first().count());
        all.extend(self.newest_first());
        all.reverse();
        all
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &'static T> + use<T> {
        std::iter::successors(self.0.get(), |item| item.previous().get())
    }
}

impl<T: Listed> Default for List<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// A `&'static T` that can be hidden from those who compare it with an address.
#[repr(transparent)]
pub struct Key<T: 'static>(Tagged<T>);

impl<T> Key<T> {
    pub fn new(target: &'static T) -> Self {
        Self(Tagged::new(Some(target), 0))
    }

    #[inline(always)]
    pub fn get(&self) -> &'static T {
        // SAFETY: only a target is ever stored.
        unsafe { self.0.get().0.unwrap_unchecked() }
    }

    /// Never while it is hidden.
    #[inline(always)]
    pub fn matches(&self, target: *const T) -> bool {
        self.0.tags_if(target) == 0
    }

    #[inline(always)]
    pub fn is_hidden(&self) -> bool {
        self.0.get().1 != 0
    }

    pub fn set_hidden(&self, hidden: bool) {
        self.0.set(Some(self.get()), hidden.into());
    }
}
