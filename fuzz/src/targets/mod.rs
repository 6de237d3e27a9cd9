//! Each has `seeds`, which are all accepted, and `check`, which tells whether an input was.

mod profiles;

use crate::Target;

macro_rules! targets {
    ($($name:ident)*) => {
        pub const ALL: &[Target] = &[$(Target {
            name: stringify!($name),
            seeds: $name::seeds,
            check: $name::check,
        }),*];
    };
}

mod conf;
mod demangle;
mod distribution;
mod names;
mod packed;
mod records;
mod response_file;
mod select;
mod stacks;
mod status;
mod tables;
mod text;
mod trace;
mod xml;

targets!(
    text xml packed distribution trace records status names conf select response_file demangle tables
    stacks
);

/// Parts an input that is two things. UTF-8 does not have it.
const BORDER: u8 = 0xff;

fn halves(input: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == BORDER);
    (parts.next().unwrap(), parts.next().unwrap_or_default())
}

fn joined(first: impl AsRef<[u8]>, second: impl AsRef<[u8]>) -> Vec<u8> {
    [first.as_ref(), &[BORDER], second.as_ref()].concat()
}

/// By its path in the repository.
fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn bytes_of(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|&text| text.into()).collect()
}
