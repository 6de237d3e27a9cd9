//! Each target is a plain function that panics at a fault. `make fuzz` gives it to libFuzzer, and
//! `tests/seeds.rs` runs it on its seeds.
//!
//! The runtime's parsers are private, and linking the runtime would replace the allocator and write a
//! profile. So `settings` and `symbols` compile their files here, on a `sys` that has little else.

mod allocations;
mod scratch;
mod settings;
mod symbols;
mod sys;
mod targets;

pub use targets::ALL;

pub struct Target {
    pub name: &'static str,
    pub seeds: fn() -> Vec<Vec<u8>>,
    check: fn(&[u8]) -> bool,
}

impl Target {
    pub fn named(name: &str) -> &'static Self {
        (ALL.iter().find(|target| target.name == name))
            .unwrap_or_else(|| panic!("there is no target {name:?}"))
    }

    /// Whether the input was accepted. Memory must follow its size, whatever it claims.
    pub fn run(&self, input: &[u8]) -> bool {
        /// For tables that grow over many inputs, such as that of interned names.
        const SLACK: usize = 64 << 20;
        let (is_accepted, peak) = allocations::peak_of(|| (self.check)(input));
        assert!(peak <= SLACK + 1024 * input.len(), "it took {peak} bytes");
        is_accepted
    }
}
