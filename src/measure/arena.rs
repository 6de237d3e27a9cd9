//! Where recorders and names are kept.

/// Storage that never moves and is never freed, so that other threads can read it at any time.
pub type Arena = &'static bumpalo::Bump;
