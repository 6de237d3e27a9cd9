//! The tool, run as users run it, on profiles that the tests write.

mod deferred;
mod diagnosis;
mod diff;
mod events;
mod export;
mod gate;
mod imbalance;
mod limits;
mod parts;
mod pprof;
mod report;
mod run;
mod samples;
mod scaling;
mod scripted_trace;
mod sites;
mod sources;
mod summed;
mod text;
mod throttled;
mod top;
mod waits;
