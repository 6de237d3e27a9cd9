//! The thread's word as an ordinary thread-local variable.

use std::cell::Cell;

thread_local! {
    static WORD: Cell<*const ()> = const { Cell::new((&raw const super::marks::UNSET).cast()) };
}

#[inline(always)]
pub fn thread_word() -> *const () {
    WORD.get()
}

#[inline(always)]
pub fn known_thread_word() -> Option<*const ()> {
    Some(thread_word())
}

pub fn has_thread_storage() -> bool {
    true
}

pub fn set_thread_word(word: *const ()) {
    WORD.set(word);
}
