//! Arguments of the form `@FILE`, read as GCC and Clang read them.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub fn expanded(arguments: &[OsString]) -> Vec<OsString> {
    expand(arguments, &[])
}

/// They may name each other. One that is `open` already is left for the compiler to refuse.
fn expand(arguments: &[OsString], open: &[(u64, u64)]) -> Vec<OsString> {
    let contents = |argument: &OsStr| {
        let path = Path::new(OsStr::from_bytes(argument.as_bytes().strip_prefix(b"@")?));
        // A pipe can be read only once.
        let facts = path.metadata().ok().filter(Metadata::is_file)?;
        let file = Some((facts.dev(), facts.ino())).filter(|file| !open.contains(file))?;
        let words = words(&fs::read(path).ok()?);
        Some(expand(&words, &[open, &[file]].concat()))
    };
    (arguments.iter())
        .flat_map(|argument| contents(argument).unwrap_or_else(|| vec![argument.clone()]))
        .collect()
}

/// Unlike a shell's, these rules have no comments, take a carriage return for a blank, and let a
/// backslash work between either kind of quotes.
pub fn words(text: &[u8]) -> Vec<OsString> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ => word.push(byte),
        }
    }
    (words.into_iter().chain(word))
        .map(OsString::from_vec)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_that_names_itself_is_read_once() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let own = format!("@{}", file.path().display());
        std::fs::write(&file, format!("-c {own} {own}")).unwrap();
        assert_eq!(super::expanded(&[own.clone().into()]), ["-c", &own, &own]);
    }

    #[test]
    fn words_are_split_as_compilers_split_them() {
        assert_eq!(
            super::words(b"-c\r\n#a.c \"b c\".c\t'-DQ=\\'x\\'' d\\ e \"\"\r\n"),
            ["-c", "#a.c", "b c.c", "-DQ='x'", "d e", ""]
        );
    }
}
