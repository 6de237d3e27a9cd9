//! A response file's words are a shell's where the rules are the same, and come back when quoted.
//! One that names itself comes to an end.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::scratch;

#[path = "../../../crates/tauprof/src/commands/compile/response_file.rs"]
mod parser;

pub fn seeds() -> Vec<Vec<u8>> {
    super::bytes_of(&[
        "\u{feff}-c\r\n#a.c \"b c\".c\t'-DQ=\\'x\\'' d\\ e \"\"\r\n",
        "-o 'a b' @more \"c\"",
    ])
}

fn quoted(word: &OsString) -> Vec<u8> {
    let escaped = word.as_bytes().iter().flat_map(|&byte| [b'\\', byte]);
    escaped.chain(*b"'' ").collect()
}

pub fn check(input: &[u8]) -> bool {
    let words = parser::words(input);
    assert_eq!(
        parser::words(&Vec::from_iter(words.iter().flat_map(quoted))),
        words
    );
    let is_alike = !input.iter().any(|byte| b"\\#\r\x0c\xef".contains(byte));
    if let Some(of_shell) = shlex::bytes::split(input).filter(|_| is_alike) {
        assert_eq!(
            Vec::from_iter(of_shell.into_iter().map(OsString::from_vec)),
            words
        );
    }
    // No other file is to be read.
    let mut own = OsString::from("@");
    own.push(scratch::path("arguments"));
    let tamed = |word| {
        if OsString::as_os_str(word).as_bytes().starts_with(b"@") {
            &own
        } else {
            word
        }
    };
    let words = Vec::from_iter(words.iter().map(tamed).cloned());
    scratch::put("arguments", Vec::from_iter(words.iter().flat_map(quoted)));
    assert_eq!(parser::expanded(&[own]), words);
    !words.is_empty()
}
