//! The entry points that compilers and libraries call. They are in no header of ours.

#![allow(clippy::missing_safety_doc)]

mod functions;
mod kokkos;
mod perfstubs;
