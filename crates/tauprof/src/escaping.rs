//! Keeps a profile's text from steering a terminal, in whatever form it is written.

use std::borrow::Cow;
use std::io::{self, Write};

/// Whether it moves the cursor, starts a command or a line, or turns the text round.
fn steers(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn steers_lines(letter: char) -> bool {
    steers(letter) && !matches!(letter, '\n' | '\t')
}

/// On one line, with blanks for what would steer.
pub fn harmless(text: &str) -> String {
    text.replace(steers, " ")
}

/// The same, but it keeps its lines and tabs.
pub fn harmless_lines(text: &str) -> Cow<'_, str> {
    match text.contains(steers_lines) {
        true => text.replace(steers_lines, " ").into(),
        false => text.into(),
    }
}

/// For output that is composed elsewhere. Each write must be of whole characters, as those of
/// `write!` and of serde_json are.
pub struct Escaping<W> {
    out: W,
    spelling: fn(char) -> String,
}

impl<W> Escaping<W> {
    pub fn lines(out: W) -> Self {
        let spelling = |_| " ".into();
        Self { out, spelling }
    }

    /// JSON has such characters only in strings, where an escape loses nothing.
    pub fn json(out: W) -> Self {
        let spelling = |letter| format!("\\u{:04x}", u32::from(letter));
        Self { out, spelling }
    }
}

impl<W: Write> Write for Escaping<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_plain = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n');
        // Looking at every byte lets the compiler take many in a step.
        if bytes.iter().fold(true, |all, byte| all & is_plain(byte)) {
            self.out.write_all(bytes)?;
            return Ok(bytes.len());
        }
        for letter in String::from_utf8_lossy(bytes).chars() {
            match steers_lines(letter) {
                true => self.out.write_all((self.spelling)(letter).as_bytes()),
                false => self
                    .out
                    .write_all(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            }?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
