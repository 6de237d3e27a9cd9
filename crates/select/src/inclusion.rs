//! What the compiler wrappers ask, besides which functions are measured.

impl crate::Selection {
    /// Whether an `INCLUDE_LIST` says which functions are measured.
    pub fn names_functions(&self) -> bool {
        !self.functions.included.is_empty()
    }
}
