//! Text inside XML, as ParaProf, pprof and Hatchet all take it.

use std::fmt::{self, Write};

/// Goes further than XML asks: ParaProf blanks out raw non-ASCII bytes, pprof needs the metadata
/// on one line, and Hatchet splits that line at `#`.
pub(crate) struct Escaped<'a>(pub &'a str);

/// XML cannot hold these in any form.
pub(crate) fn becomes_a_space(letter: char) -> bool {
    matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_special =
            |byte| !matches!(byte, b' '..=b'~') || matches!(byte, b'&' | b'<' | b'>' | b'#');
        let mut rest = self.0;
        while let Some(at) = rest.bytes().position(is_special)
            && let Some(special) = rest[at..].chars().next()
        {
            f.write_str(&rest[..at])?;
            match special {
                '&' => f.write_str("&amp;"),
                '<' => f.write_str("&lt;"),
                '>' => f.write_str("&gt;"),
                _ if becomes_a_space(special) => f.write_char(' '),
                _ => write!(f, "&#x{:x};", u32::from(special)),
            }?;
            rest = &rest[at + special.len_utf8()..];
        }
        f.write_str(rest)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_line_ends_and_non_ascii_are_escaped() {
        let escaped = super::Escaped("a<b & ]]> #\r\n\x01é\u{ffff}").to_string();
        assert_eq!(escaped, "a&lt;b &amp; ]]&gt; &#x23;&#xd;&#xa; &#xe9; ");
    }
}
