//! Which kind of processor this is, since that decides what the kernel's generic events count.

use std::path::Path;

use crate::ReadFile;

/// Processors for which the kernel's tables of generic events mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// Core 2, Xeon Phi, and the Atoms up to Goldmont.
    IntelWithoutL3,
    IntelNehalemToIceLake,
    /// Sapphire, Emerald and Granite Rapids.
    IntelRapids,
    /// Hybrid processors, the Atoms since Tremont, and what comes after.
    IntelOther,
    AmdBeforeZen,
    AmdZen,
    Arm,
    Unknown,
}

impl Processor {
    /// Asks the kernel, because Valgrind makes up its own answer to `cpuid`.
    pub fn of_this_machine(read_file: ReadFile) -> Self {
        if cfg!(target_arch = "aarch64") {
            return Self::Arm;
        }
        let alias = read_file(Path::new("/sys/devices/system/cpu/modalias"));
        Self::of_x86(&alias).unwrap_or(Self::Unknown)
    }

    /// From `cpu:type:x86,ven0002fam001Amod0002:...`. The models are those of `intel-family.h`.
    #[rustfmt::skip]
    fn of_x86(alias: &str) -> Option<Self> {
        const INTEL: u16 = 0;
        const AMD: u16 = 2;
        const HYGON: u16 = 9;
        let number = |key| u16::from_str_radix(alias.split_once(key)?.1.get(..4)?, 16).ok();
        Some(match (number("x86,ven")?, number("fam")?, number("mod")?) {
            (INTEL, 6, 0x0E | 0x0F | 0x16 | 0x17 | 0x57 | 0x85 | 0x1C | 0x26 | 0x27 | 0x35 | 0x36
                | 0x37 | 0x4A | 0x4C | 0x4D | 0x5A | 0x75 | 0x5C | 0x5F | 0x7A) => Self::IntelWithoutL3,
            (INTEL, 6, 0x1A | 0x1E | 0x1F | 0x2E | 0x25 | 0x2C | 0x2F | 0x2A | 0x2D | 0x3A | 0x3E
                | 0x3C | 0x3F | 0x45 | 0x46 | 0x3D | 0x47 | 0x4F | 0x56 | 0x4E | 0x55 | 0x5E | 0x8E
                | 0x9E | 0xA5 | 0xA6 | 0x6A | 0x6C | 0x7D | 0x7E | 0x8C | 0x8D | 0xA7) => Self::IntelNehalemToIceLake,
            (INTEL, 6, 0x8F | 0xCF | 0xAD | 0xAE) => Self::IntelRapids,
            (INTEL, 6 | 0x12.., _) => Self::IntelOther,
            (AMD | HYGON, 0x17.., _) => Self::AmdZen,
            (AMD, _, _) => Self::AmdBeforeZen,
            _ => return None,
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::AmdZen => "AMD Zen",
            Self::AmdBeforeZen => "this AMD processor",
            Self::Arm => "Arm",
            Self::Unknown => "a processor of unknown kind",
            _ => "this Intel processor",
        }
    }
}

pub(crate) mod sets {
    use super::Processor::{self, *};

    pub type Set = &'static [Processor];

    pub const INTEL: Set = &[
        IntelWithoutL3,
        IntelNehalemToIceLake,
        IntelRapids,
        IntelOther,
    ];
    pub const INTEL_WITH_L3: Set = &[IntelNehalemToIceLake, IntelRapids, IntelOther];
    pub const AMD: Set = &[AmdBeforeZen, AmdZen];
}

#[cfg(test)]
mod tests {
    use super::Processor::{self, *};

    #[test]
    fn the_kernels_alias_gives_the_kind() {
        let cases = [
            ("ven0002fam001Amod0002", Some(AmdZen)),
            ("ven0009fam0018mod0000", Some(AmdZen)),
            ("ven0002fam0015mod0001", Some(AmdBeforeZen)),
            ("ven0000fam0006mod0055", Some(IntelNehalemToIceLake)),
            ("ven0000fam0006mod008F", Some(IntelRapids)),
            ("ven0000fam0006mod0057", Some(IntelWithoutL3)),
            ("ven0000fam0006mod0097", Some(IntelOther)),
            ("ven000Afam0007mod003B", None),
            ("", None),
        ];
        for (middle, expected) in cases {
            let alias = format!("cpu:type:x86,{middle}:feature:,0000,0002\n");
            assert_eq!(Processor::of_x86(&alias), expected, "{middle}");
        }
    }
}
