//! `tau.conf` says the same with other line ends, and when its settings are written as a shell would
//! need them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use crate::settings::file::File;

pub fn seeds() -> Vec<Vec<u8>> {
    super::bytes_of(&[
        "\u{feff}TAU_CALLPATH=1\r\n # B=2\nd = my folder\rE='$it'\nF=it's\n",
        "export A=my\\ \"own\"/“café” TAU_B=‘2’; export PROFILEDIR=x && export TAU_C=3 # why",
        "TAU_METADATA = <who=it's me:cost=$5> # why\nA=TIME; CPU_TIME;x\nB=`date`",
    ])
}

fn parse(bytes: &[u8]) -> BTreeMap<String, OsString> {
    File::parse("tau.conf".as_ref(), bytes).settings
}

fn quoted(value: &[u8]) -> Vec<u8> {
    let mut text = vec![b'\''];
    for chunk in value.utf8_chunks() {
        text.extend(
            chunk
                .valid()
                .replace('\'', r"'\''")
                .replace('’', r"'\’'")
                .bytes(),
        );
        text.extend(chunk.invalid());
    }
    [&text[..], b"'"].concat()
}

pub fn check(input: &[u8]) -> bool {
    let settings = parse(input);
    let lines = Vec::from_iter(input.split(|&byte| byte == b'\n'));
    assert_eq!(parse(&lines.join(&b"\r\n"[..])), settings);
    let line = |(key, value): (&String, &OsString)| {
        assert!(
            key.bytes()
                .all(|it| matches!(it, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        );
        [
            b"export ",
            key.as_bytes(),
            b"=",
            &quoted(value.as_bytes()),
            b"\n",
        ]
        .concat()
    };
    assert_eq!(
        parse(&Vec::from_iter(settings.iter().flat_map(line))),
        settings
    );
    !settings.is_empty()
}
