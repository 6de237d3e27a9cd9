//! Messages to the user: one line each on standard error, with no allocation and no lock.

use std::cell::Cell;
use std::fmt::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use tau_metrics::Reach;

use super::{host, process};

/// How many messages of one kind a process prints.
const CAP: u64 = 5;
const LONGEST_LINE: usize = 2048;

static IS_HOLDING_BACK: AtomicBool = AtomicBool::new(false);
static HELD_BACK: Lines = Mutex::new(Vec::new());
static UNHEARD: Lines = Mutex::new(Vec::new());

type Lines = Mutex<Vec<u8>>;

thread_local! {
    static LACKS_STDERR: Cell<bool> = const { Cell::new(false) };
}

/// Prints a message, at most a few times from any one place in the code.
#[macro_export]
macro_rules! warn {
    ($($text:tt)*) => {{
        static KIND: $crate::facade::Kind = $crate::facade::Kind::new();
        KIND.say(format_args!($($text)*))
    }};
}

/// Prints a message the first time only.
#[macro_export]
macro_rules! warn_once {
    ($($text:tt)*) => {{
        static SAID: ::std::sync::atomic::AtomicBool = ::std::sync::atomic::AtomicBool::new(false);
        if !SAID.swap(true, ::std::sync::atomic::Ordering::Relaxed) {
            $crate::facade::say(format_args!($($text)*))
        }
    }};
}

/// Counts the messages of one kind.
#[derive(Default)]
pub struct Kind(AtomicU64);

impl Kind {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    #[cold]
    pub fn say(&self, text: fmt::Arguments) {
        if self.0.load(Relaxed) >= CAP {
            return;
        }
        match self.0.fetch_add(1, Relaxed) + 1 {
            ..CAP => say(text),
            CAP => say(format_args!("{text} (no more messages of this kind)")),
            _ => {}
        }
    }
}

/// Prints a message that its caller knows to be rare.
#[cold]
pub fn say(text: fmt::Arguments) {
    if cfg!(miri) {
        return;
    }
    let mut line = Line {
        bytes: [0; LONGEST_LINE],
        length: 0,
    };
    // A line that does not fit is cut short.
    let _ = write!(line, "TAU: node {}: {text}", process::node());
    let end = line.length.min(LONGEST_LINE - 1);
    line.bytes[end] = b'\n';
    let line = &line.bytes[..=end];
    let kept_in = match (IS_HOLDING_BACK.load(Relaxed), LACKS_STDERR.get()) {
        (true, _) => &HELD_BACK,
        (_, true) => &UNHEARD,
        _ => return host::write_to_stderr(line),
    };
    _ = kept_in.try_lock().map(|mut lines| lines.extend(line));
}

/// Keeps what `work` says for `say_what_was_held_back`. Call it once, at load time.
pub fn hold_back(work: impl FnOnce()) {
    IS_HOLDING_BACK.store(true, Relaxed);
    work();
    IS_HOLDING_BACK.store(false, Relaxed);
}

pub fn say_what_was_held_back() {
    say_all(&HELD_BACK);
}

/// The calling thread has none of the host's descriptors. What it says waits for `say_unheard`.
pub(super) fn note_lack_of_stderr() {
    LACKS_STDERR.set(true);
}

pub fn say_unheard() {
    say_all(&UNHEARD);
}

fn say_all(lines: &Lines) {
    if let Some(mut lines) = lines.try_lock().ok().filter(|lines| !lines.is_empty()) {
        host::write_to_stderr(&std::mem::take(&mut *lines));
    }
}

/// Prints what is as true of other ranks, if this is the first of them.
pub fn say_for(reach: Reach, text: fmt::Arguments) {
    if process::is_first_in(reach) {
        say(text);
    }
}

struct Line {
    bytes: [u8; LONGEST_LINE],
    length: usize,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars().map(|c| if c.is_control() { ' ' } else { c }) {
            let room = (self.bytes.get_mut(self.length..LONGEST_LINE - 1)).unwrap_or_default();
            if room.len() < character.len_utf8() {
                return Err(fmt::Error);
            }
            self.length += character.encode_utf8(room).len();
        }
        Ok(())
    }
}
