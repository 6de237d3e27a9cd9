//! One module and folder for each suite; `harness` says how a test is written.

mod harness;

mod backtraces;
mod buffer_checks;
mod current_c;
mod cxx;
mod datatypes;
mod dumps;
mod events;
mod files;
mod fortran;
mod function_hooks;
mod groups;
mod headers;
mod host;
mod install;
mod launcher;
mod lifetime;
mod linking;
mod memchecker;
mod memory;
mod metrics;
mod misuse;
mod mpi;
mod page;
mod paths;
mod queries;
mod readers;
mod settings;
mod signals;
mod statistics;
mod tasks;
mod timers;
mod tool_hooks;
mod tracing;
mod wrappers;
