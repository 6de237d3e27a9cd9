//! A place whose line is left for `tauprof` to find. It stands for a frame's file.

use std::fmt;

/// Written as `/path/libx.so@identity+0x1a4f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deferred<'a> {
    /// As `spelling::of` has it.
    pub module: &'a str,
    /// As `Elf::identity` has it.
    pub identity: &'a str,
    pub address: u64,
}

impl<'a> Deferred<'a> {
    pub fn parse(file: &'a str) -> Option<Self> {
        let (module, rest) = file.rsplit_once('@')?;
        let (identity, address) = rest.split_once("+0x")?;
        identity
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric())
            .then_some(Self {
                module,
                identity,
                address: u64::from_str_radix(address, 16).ok()?,
            })
    }
}

impl fmt::Display for Deferred<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}@{}+{:#x}", self.module, self.identity, self.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_deferred_place_is_taken_for_one() {
        let place = Deferred {
            module: "/opt/petsc@3.20/libx.so",
            identity: "c0ffee",
            address: 0x1a4f,
        };
        assert_eq!(Deferred::parse(&place.to_string()), Some(place));
        for file in [place.module, "/a@b/c+0x10", "a@b+0xno"] {
            assert_eq!(Deferred::parse(file), None);
        }
    }
}
