//! Where a piece of code is in the source.

/// A function and a line in it, as far as they are known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Demangled.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The address that `addr2line` and `nm` know the location by.
    pub address: u64,
    /// The function that the code is part of.
    pub place: Place,
    /// The functions inlined into it at this address, innermost first.
    pub inlined: Vec<Place>,
}

/// A function of the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// As a `Frame` has it.
    pub function: String,
    /// The linker's name, without the suffixes of a copy.
    pub symbol: String,
    /// The file and the line.
    pub place: Option<(String, u32)>,
}

/// A part of a sampled stack, to be written as `function [{file} {line}]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: String,
    /// The source, or else the module or a `Deferred` place, as `spelling::of` has it.
    pub file: String,
    /// 0 if unknown.
    pub line: u32,
    /// Whether `file` is a `Deferred` place, which a profile must keep.
    pub is_deferred: bool,
}
