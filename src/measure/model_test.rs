//! Random probe sequences against a naive model.
