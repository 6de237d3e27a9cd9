//! Paths as they stand in `[{file} {line}]`, where readers allow no blanks and no braces.
//!
//! Such bytes are written as in a URL, so that the file can be found again.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{percent_decode_str, percent_encode_byte};

pub fn of(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        for letter in chunk.valid().chars() {
            if letter.is_whitespace() || letter.is_control() || "%{}<>".contains(letter) {
                text.extend(
                    letter
                        .encode_utf8(&mut [0; 4])
                        .bytes()
                        .map(percent_encode_byte),
                );
            } else {
                text.push(letter);
            }
        }
        text.extend(chunk.invalid().iter().copied().map(percent_encode_byte));
    }
    text
}

pub fn path(spelling: &str) -> PathBuf {
    OsString::from_vec(percent_decode_str(spelling).collect()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_can_be_found_again() {
        let odd = PathBuf::from(OsString::from_vec(
            b"/my run/{a}=>%20\n\xe9/\xc3\xb6.c".into(),
        ));
        assert_eq!(of(&odd), "/my%20run/%7Ba%7D=%3E%2520%0A%E9/ö.c");
        assert_eq!(path(&of(&odd)), odd);
    }
}
