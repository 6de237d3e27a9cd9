//! The entry points that compilers and libraries call. They are in no header of ours.

#![allow(clippy::missing_safety_doc)]

#[cfg(target_arch = "x86_64")]
mod bare;
mod functions;
mod kokkos;
mod ompt;
mod perfstubs;
#[cfg(target_arch = "x86_64")]
mod quick;
