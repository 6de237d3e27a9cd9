//! The profile of a rank whose MPI is about to end the job over an error.

use tau_format::names::mpi;
use tau_format::runs::Ending;

use super::ending;
use super::profile::pairs;
use crate::measure::CallSite;
use crate::sources::call_sites;
use crate::symbols::backtrace::{Backtrace, Frame, Start};
use crate::sys::{guard, process};
use crate::warn;

/// `call` is the timed one that has failed. `is_in_mpi` knows the code below the program's.
pub fn write(error: &str, call: Option<(&str, &CallSite)>, is_in_mpi: &dyn Fn(usize) -> bool) {
    let mut backtrace = Backtrace::EMPTY;
    backtrace.walk(Start::Caller);
    backtrace.start_after(is_in_mpi);
    guard::call(|| pairs::set(0, mpi::ERROR_KEY.into(), error.into()));
    guard::call(|| {
        let frames = backtrace.described();
        let place = (call.and_then(place_of)).or_else(|| Some(frames.first()?.to_string()));
        let place = place.unwrap_or_else(|| "an unknown place".into());
        warn!(
            "rank {} has a fatal MPI error in {place}: {error}",
            process::node()
        );
        pairs::set(0, mpi::ERROR_PLACE_KEY.into(), place);
        for (number, frame) in (1..).zip(frames) {
            pairs::set(0, Frame::key(number), frame.to_string());
        }
    });
    guard::call(|| ending::finish(Ending::MpiError));
}

fn place_of((name, site): (&str, &CallSite)) -> Option<String> {
    call_sites::name_pending();
    let row = mpi::site(name, site.frames());
    let mpi::Frame {
        function,
        file,
        line,
    } = mpi::parse_site(&row)?.1.next()?;
    Some(match line {
        0 => format!("{name} from {function}"),
        _ => format!("{name} at {file}:{line}"),
    })
}
