//! In the MPICH family, the fatal handler is no function that could be replaced. But it composes its
//! last words with `snprintf`, prints them, and calls `fflush` before it tells the launcher. So the
//! MPI library's own references to those two lead through here.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::guard;

use crate::library::{self, Word};

/// How their formats start: that of the error handler, and that of the ch4 device's abort.
const LAST_WORDS: [&CStr; 2] = [c"Fatal error in %s", c"Abort(%d)"];

const NAMES: [&CStr; 3] = [c"snprintf", c"__snprintf_chk", c"fflush"];
static ORIGINALS: [AtomicUsize; NAMES.len()] = [const { AtomicUsize::new(0) }; NAMES.len()];

thread_local! {
    /// The buffer of the last words, in the frame of a function that never returns.
    static COMPOSED: Cell<*const c_char> = const { Cell::new(ptr::null()) };
}

pub fn watch() {
    let ours = [
        compose::<0, 2> as *const (),
        compose::<1, 4> as _,
        flush as _,
    ];
    for reference in library::library().iter().flat_map(|mpi| mpi.references()) {
        if let Some(place) = NAMES.iter().position(|&name| name == reference.name)
            && let Some(original) = library::first_definition(reference.name)
        {
            ORIGINALS[place].store(original, Relaxed);
            // SAFETY: MPI is running, and ours passes each call on unchanged.
            unsafe { reference.lead_to(ours[place].expose_provenance()) };
        }
    }
}

macro_rules! compose {
    ($($word:ident)*; $($float:ident)*) => {
        /// Stands for the one of `NAMES` at `PLACE`, whose format is the argument at `FORMAT`. It passes
        /// on all registers that can hold arguments, and more of the stack than a format of MPI's takes.
        unsafe extern "C-unwind" fn compose<const PLACE: usize, const FORMAT: usize>(
            $($float: f64,)* buffer: *const c_char, $($word: usize,)*
        ) -> c_int {
            type Original = unsafe extern "C-unwind" fn(*const c_char, ...) -> c_int;
            let format = [0, $($word),*][FORMAT] as *const c_char;
            // SAFETY: the format is a string, and the original gets the caller's arguments.
            unsafe {
                let starts_with = |it: &&CStr| libc::strncmp(format, it.as_ptr(), it.count_bytes()) == 0;
                if LAST_WORDS.iter().any(starts_with) {
                    COMPOSED.set(buffer);
                }
                transmute::<usize, Original>(ORIGINALS[PLACE].load(Relaxed))(buffer, $($float,)* $($word,)*)
            }
        }
    };
}

compose!(
    w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14 w15 w16 w17 w18 w19 w20 w21 w22 w23 w24 w25 w26
    w27 w28 w29 w30 w31; f0 f1 f2 f3 f4 f5 f6 f7
);

unsafe extern "C-unwind" fn flush(stream: Word) -> c_int {
    type Original = unsafe extern "C-unwind" fn(Word) -> c_int;
    // SAFETY: the original gets the caller's argument, and the last words are whole by now.
    unsafe {
        let result = transmute::<usize, Original>(ORIGINALS[2].load(Relaxed))(stream);
        let words = COMPOSED.replace(ptr::null());
        if !words.is_null() {
            guard::call_openly(|| {
                super::profile::write(error_in(&CStr::from_ptr(words).to_string_lossy()))
            });
        }
        result
    }
}

fn error_in(last_words: &str) -> &str {
    let mut text = last_words.lines().next().unwrap_or_default();
    for heading in ["Abort(", "Fatal error in "] {
        let parts = text.split_once(": ").filter(|_| text.starts_with(heading));
        text = parts.map_or(text, |parts| parts.1);
    }
    text.trim_end_matches(", error stack:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_format_gets_its_arguments() {
        type Snprintf = unsafe extern "C" fn(*mut u8, usize, *const c_char, ...) -> c_int;
        let mut text = [0; 99];
        ORIGINALS[0].store(libc::snprintf as *const () as usize, Relaxed);
        let format = c"%g %d %d %d %d %d %d %s %g %g %g %g %g %g %g %g %d";
        // SAFETY: the arguments suit the format.
        unsafe {
            let ours = transmute::<*const (), Snprintf>(compose::<0, 2> as _);
            ours(
                text.as_mut_ptr(),
                99,
                format.as_ptr(),
                0.5,
                1,
                2,
                3,
                4,
                5,
                6,
                c"x".as_ptr(),
                1.5,
                2.5,
                3.5,
                4.5,
                5.5,
                6.5,
                7.5,
                8.5,
                7,
            );
        }
        let expected = c"0.5 1 2 3 4 5 6 x 1.5 2.5 3.5 4.5 5.5 6.5 7.5 8.5 7";
        assert_eq!(CStr::from_bytes_until_nul(&text), Ok(expected));
    }

    #[test]
    fn the_error_is_taken_from_either_devices_words() {
        let ch3 = "Fatal error in MPI_Send: Invalid rank, error stack:\nMPI_Send(174): failed";
        let ch4 = format!("Abort(6) on node 0 (rank 0 in comm 0): {ch3}");
        assert_eq!([error_in(ch3), error_in(&ch4)], ["Invalid rank"; 2]);
    }
}
