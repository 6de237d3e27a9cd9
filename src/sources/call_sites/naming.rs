//! What a site is called: by its addresses at first, and by its lines once it is read.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use tau_format::names::{self, mpi};
use tau_symbols::{Frame, Frames, name_by_address, spelling};

use super::wrappers;
use crate::measure::CallSite;
use crate::settings;
use crate::sources::functions::CodePlace;
use crate::sys::lock::{OUTPUT, Shared};

static UNNAMED: Shared<Vec<(&'static CallSite, Vec<CodePlace>)>> = Shared::new(Vec::new());
static ANY_UNNAMED: AtomicBool = AtomicBool::new(false);

/// The innermost place comes first.
pub fn site_of(places: Vec<CodePlace>) -> &'static CallSite {
    let site = CallSite::new(spelt(places.iter().map(by_address)));
    UNNAMED.with(|unnamed| {
        unnamed.push((site, places));
        ANY_UNNAMED.store(true, Release);
    });
    site
}

fn spelt(frames: impl Iterator<Item = Frame>) -> String {
    let spell = |frame: Frame| {
        let (function, file, line) = (&*frame.function, &*frame.file, frame.line);
        let spelt = mpi::Frame {
            function,
            file,
            line,
        }
        .spelt();
        names::timer(spelt.as_bytes()).into_owned()
    };
    let depth = settings::get().call_site_depth.unwrap_or(1);
    frames.take(depth).map(spell).collect()
}

fn by_address(place: &CodePlace) -> Frame {
    let (function, file) = match &place.code {
        Some(code) => (
            name_by_address(&code.path, code.offset),
            spelling::of(&code.path),
        ),
        None => (format!("{:#x}", place.address), "(unknown)".into()),
    };
    Frame {
        function,
        file,
        line: 0,
        is_deferred: false,
    }
}

/// The function there and those that it is inlined in, without the bindings. Where there are no
/// lines, the address tells two calls in one function apart.
fn frames_at(place: &CodePlace, frames: &Frames) -> Option<Vec<Frame>> {
    let address = frames.address_of(place.code.as_ref()?.offset)?;
    let mut all = frames.at(address);
    if place.is_functions_start {
        let mut own = all.pop()?;
        own.line = frames
            .definition(address)
            .and_then(|it| it.place)
            .map_or(0, |it| it.1);
        return Some(vec![own]);
    }
    let own = all
        .iter()
        .position(|frame| !wrappers::is_of_binding(&frame.function));
    all.drain(..own.unwrap_or(0));
    for frame in all.iter_mut().filter(|frame| frame.line == 0) {
        frame.function = match frames.definition(address) {
            Some(_) => format!("{} at {address:#x}", frame.function),
            None => name_by_address(&place.code.as_ref()?.path, address),
        };
    }
    Some(all)
}

/// Names the sites that have been found since the last time. Call it before reading their frames.
pub fn name_pending() {
    if !ANY_UNNAMED.load(Acquire) {
        return;
    }
    // A second reader waits here until the names are in place; probes do not.
    let _held = OUTPUT.hold();
    let unnamed = UNNAMED.try_with(std::mem::take).unwrap_or_default();
    let places = Vec::from_iter(unnamed.iter().flat_map(|it| &it.1));
    let found = CodePlace::describe_all(&places, frames_at);
    let mut found = (found.into_iter().zip(&places))
        .map(|(frames, place)| frames.unwrap_or_else(|| vec![by_address(place)]));
    for (site, places) in &unnamed {
        let frames = Vec::from_iter(found.by_ref().take(places.len()).flatten());
        site.rename(spelt(frames.into_iter()));
    }
    UNNAMED.try_with(|unnamed| ANY_UNNAMED.store(!unnamed.is_empty(), Release));
}
