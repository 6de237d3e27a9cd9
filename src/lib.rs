//! The runtime behind the `Tau_*` C interface.
