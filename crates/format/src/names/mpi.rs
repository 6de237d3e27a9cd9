//! The rows of MPI's call sites, and what a profile says of a fatal error.
//!
//! A site has a timer's row, `[CALLSITE] MPI_Send() [@] [function] [{file} {line}]`, and events that
//! end in that row's name.

use super::calls::Call;

pub const SITE_GROUP: &str = "TAU_CALLSITE";
const SITE: &str = "[CALLSITE] ";
const FRAME: &str = " [@] ";
const BYTES: &str = "Call site bytes";
const TIME: &str = "Call site time (us)";

/// A cell of the matrix: the rank follows.
pub const SENT_TO: &str = "Message size sent to node ";
/// One-sided reads. The data's own rank does not know of them.
pub const FETCHED_FROM: &str = "Message size fetched from node ";

/// Metadata of the rank that met it: MPI's text, and the call with its place.
pub const ERROR_KEY: &str = "MPI Error";
pub const ERROR_PLACE_KEY: &str = "MPI Error Place";

/// Whether a flat row is of a call that sets MPI up or shuts it down.
pub fn is_start_or_end(timer: &str) -> bool {
    Call::of(timer).is_some_and(Call::is_start_or_end)
}

/// Where a call was made. Without debug information the file is the module, and the line is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    pub function: &'a str,
    pub file: &'a str,
    pub line: u32,
}

impl<'a> Frame<'a> {
    /// Its part of a row's name.
    pub fn spelt(self) -> String {
        let Self {
            function,
            file,
            line,
        } = self;
        format!("{FRAME}[{function}] [{{{file}}} {{{line}}}]")
    }

    fn parse(text: &'a str) -> Option<Self> {
        let (function, rest) = text.trim().strip_prefix('[')?.rsplit_once("] [{")?;
        let (file, line) = rest.strip_suffix("}]")?.rsplit_once("} {")?;
        Some(Self {
            function,
            file,
            line: line.parse().ok()?,
        })
    }
}

/// `frames` have been `spelt`, the innermost first.
pub fn site(timer: &str, frames: &str) -> String {
    format!("{SITE}{}{frames}", timer.trim_end())
}

/// The timer of a site's row, and its frames. TAU leaves out those that it cannot find.
pub fn parse_site(name: &str) -> Option<(&str, impl Iterator<Item = Frame<'_>>)> {
    let mut parts = name.strip_prefix(SITE)?.split(FRAME);
    Some((parts.next()?.trim(), parts.filter_map(Frame::parse)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteEvent {
    /// What each call sent and received, or its collective's size.
    Bytes,
    /// The microseconds of the calls that had this many bytes or more, and fewer than twice as many.
    /// `None` is for calls that have no size, such as a barrier.
    Time(Option<u64>),
}

/// The largest size in the class that starts at `least`.
pub fn most_of_class(least: u64) -> u64 {
    least.saturating_add(least.saturating_sub(1))
}

impl SiteEvent {
    pub fn name(self, site: &str) -> String {
        match self {
            Self::Bytes => format!("{BYTES} : {site}"),
            Self::Time(None) => format!("{TIME} : {site}"),
            Self::Time(Some(least)) => {
                let most = most_of_class(least);
                format!("{TIME} <bytes={least}..{most}> : {site}")
            }
        }
    }

    /// With the name of its site's row.
    pub fn parse(name: &str) -> Option<(Self, &str)> {
        let (event, site) = name
            .starts_with("Call site ")
            .then(|| name.split_once(" : "))??;
        let event = match event.strip_prefix(TIME) {
            None => (event == BYTES).then_some(Self::Bytes)?,
            Some("") => Self::Time(None),
            Some(class) => {
                let (least, _) = class.strip_prefix(" <bytes=")?.split_once("..")?;
                Self::Time(Some(least.parse().ok()?))
            }
        };
        site.starts_with(SITE).then_some((event, site))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_and_its_events_are_read_as_they_were_named() {
        let frames = [("f(int (&) [3])", 88), ("main", 7)].map(|(function, line)| Frame {
            function,
            file: "/a b/c.cpp",
            line,
        });
        let name = site("MPI_Send()  ", &frames.map(Frame::spelt).concat());
        assert!(name.starts_with("[CALLSITE] MPI_Send() [@] [f(int (&) [3])] [{/a b/c.cpp} {88}]"));
        let (timer, found) = parse_site(&name).unwrap();
        assert_eq!(
            (timer, &Vec::from_iter(found)[..]),
            ("MPI_Send()", &frames[..])
        );
        let classes = [None, Some(0), Some(64), Some(1 << 63)].map(SiteEvent::Time);
        for event in classes.into_iter().chain([SiteEvent::Bytes]) {
            assert_eq!(SiteEvent::parse(&event.name(&name)), Some((event, &*name)));
        }
        assert!(classes[2].name(&name).contains("<bytes=64..127>"));
    }
}
