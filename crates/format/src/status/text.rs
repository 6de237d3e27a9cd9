//! A status as lines of `key=value`. A `thread` line starts a thread, and a `call` line its call.
//! Times are microseconds, and `-` stands for none. A line with an unknown key says nothing.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use super::{Call, Communicator, Status, Thread, Wait};

/// The last line. Without it the file has been cut short, as when its host lost power.
const END: &str = "end=\n";

struct Plain<'a>(&'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace(char::is_control, " "))
    }
}

struct Optional<T>(Option<T>);

impl<T: Display> Display for Optional<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(f),
            None => f.write_str("-"),
        }
    }
}

impl Display for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            id,
            leader,
            peers_leader,
            rank,
            size,
        } = self;
        write!(f, "{id}:{leader}:{peers_leader}:{rank}:{size}")
    }
}

impl FromStr for Communicator {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut parts = text.split(':');
        let mut next = || parts.next().and_then(|part| part.parse().ok()).ok_or(());
        Ok(Self {
            id: next()?,
            leader: next()?,
            peers_leader: next()?,
            rank: next()?,
            size: next()?,
        })
    }
}

impl Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let within = Optional(self.within());
        match self {
            Self::Send { to, tag, .. } => write!(f, "send {within} {to} {tag}"),
            Self::Receive { from, tag, .. } => {
                write!(f, "receive {within} {} {}", Optional(*from), Optional(*tag))
            }
            Self::Collective { name, .. } => write!(f, "collective {within} {}", Plain(name)),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

impl Wait {
    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let (kind, within) = (words.next()?, words.next()?.parse().ok());
        let mut number = || Some(words.next()?.parse().ok());
        Some(match kind {
            "send" => Self::Send {
                to: number()??,
                tag: number()??,
                within,
            },
            "receive" => Self::Receive {
                from: number()?,
                tag: number()?,
                within,
            },
            "collective" => Self::Collective {
                name: words.next()?.into(),
                within,
            },
            _ => return None,
        })
    }
}

impl Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let asleep = Optional(self.asleep.map(|time| time.as_micros()));
        writeln!(f, "thread={} {} {asleep}", self.id, self.cpu.as_micros())?;
        (self.timers.iter()).try_for_each(|timer| writeln!(f, "timer={}", Plain(timer)))?;
        write!(f, "function={}\nstack=", Plain(&self.function))?;
        (self.stack.iter()).try_for_each(|place| write!(f, "{place} "))?;
        writeln!(f)?;
        if let Some(call) = &self.call {
            let (lasted, name) = (call.lasted.as_micros(), Plain(&call.name));
            writeln!(f, "call={lasted} {} {name}", call.is_polling)?;
            writeln!(f, "site={}\nbytes={}", Plain(&call.site), call.bytes)?;
            (call.waits.iter()).try_for_each(|wait| writeln!(f, "wait={wait}"))?;
        }
        Ok(())
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: [(&str, &dyn Display); 12] = [
            ("process", &Optional(self.process)),
            ("host", &Plain(&self.host)),
            ("pid", &self.pid),
            ("program", &Plain(&self.program)),
            ("rank", &Optional(self.rank)),
            ("clock", &self.clock.as_micros()),
            ("interval", &self.interval.as_micros()),
            ("window", &self.window.as_micros()),
            ("in_mpi", &self.in_mpi.as_micros()),
            ("resident_bytes", &self.resident_bytes),
            ("peak_bytes", &self.peak_bytes),
            ("is_concurrent", &self.is_concurrent),
        ];
        (pairs.iter()).try_for_each(|(key, value)| writeln!(f, "{key}={value}"))?;
        for (time, name) in &self.hot {
            writeln!(f, "hot={} {}", time.as_micros(), Plain(name))?;
        }
        (self.communicators.iter()).try_for_each(|one| writeln!(f, "communicator={one}"))?;
        (self.frames.iter()).try_for_each(|frame| writeln!(f, "frame={}", Plain(frame)))?;
        self.threads.iter().try_for_each(|thread| thread.fmt(f))?;
        f.write_str(END)
    }
}

fn time(text: &str) -> Option<Duration> {
    text.parse().ok().map(Duration::from_micros)
}

impl Status {
    /// `None` if the text is no whole status.
    pub fn parse(text: &str) -> Option<Self> {
        let mut status = Self::default();
        for line in text.strip_suffix(END)?.strip_suffix('\n')?.lines() {
            let (key, value) = line.split_once('=')?;
            status.take(key, value)?;
        }
        Some(status)
    }

    fn take(&mut self, key: &str, value: &str) -> Option<()> {
        match key {
            "process" => self.process = value.parse().ok(),
            "host" => self.host = value.into(),
            "pid" => self.pid = value.parse().ok()?,
            "program" => self.program = value.into(),
            "rank" => self.rank = value.parse().ok(),
            "clock" => self.clock = time(value)?,
            "interval" => self.interval = time(value)?,
            "window" => self.window = time(value)?,
            "in_mpi" => self.in_mpi = time(value)?,
            "resident_bytes" => self.resident_bytes = value.parse().ok()?,
            "peak_bytes" => self.peak_bytes = value.parse().ok()?,
            "is_concurrent" => self.is_concurrent = value.parse().ok()?,
            "hot" => {
                let (micros, name) = value.split_once(' ')?;
                self.hot.push((time(micros)?, name.into()));
            }
            "communicator" => self.communicators.push(value.parse().ok()?),
            "frame" => self.frames.push(value.into()),
            "thread" => {
                let mut words = value.split(' ');
                self.threads.push(Thread {
                    id: words.next()?.parse().ok()?,
                    cpu: time(words.next()?)?,
                    asleep: time(words.next()?),
                    ..Thread::default()
                });
            }
            "timer" => self.threads.last_mut()?.timers.push(value.into()),
            "function" => self.threads.last_mut()?.function = value.into(),
            "stack" => {
                let place = |word: &str| word.parse().ok().filter(|&it| it < self.frames.len());
                let stack = value.split_ascii_whitespace().map(place);
                self.threads.last_mut()?.stack = stack.collect::<Option<_>>()?;
            }
            "call" => {
                let mut words = value.splitn(3, ' ');
                self.threads.last_mut()?.call = Some(Call {
                    lasted: time(words.next()?)?,
                    is_polling: words.next()?.parse().ok()?,
                    name: words.next()?.into(),
                    ..Call::default()
                });
            }
            "bytes" => self.last_call()?.bytes = value.parse().ok()?,
            "site" => self.last_call()?.site = value.into(),
            "wait" => (self.last_call()?.waits).push(Wait::parse(value).unwrap_or(Wait::Unknown)),
            _ => {}
        }
        Some(())
    }

    fn last_call(&mut self) -> Option<&mut Call> {
        self.threads.last_mut()?.call.as_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_read_back_whole_or_not_at_all() {
        let (within, second) = ("7:4:4:1:2".parse().ok(), Duration::from_secs(1));
        let waits = vec![
            Wait::Send {
                to: 1,
                tag: 2,
                within,
            },
            Wait::Receive {
                from: None,
                tag: Some(0),
                within: None,
            },
            Wait::Collective {
                name: "MPI_Ibarrier".into(),
                within,
            },
            Wait::Unknown,
        ];
        let mut status = Status {
            process: Some("cf25a747232c:7:9".parse().unwrap()),
            host: "h".into(),
            pid: 7,
            program: "p".into(),
            rank: Some(5),
            interval: 2 * second,
            window: 3 * second,
            in_mpi: 4 * second,
            resident_bytes: 10,
            peak_bytes: 11,
            is_concurrent: true,
            clock: 60 * second,
            hot: vec![(second, "operator=(a, b)".into())],
            communicators: within.into_iter().collect(),
            frames: vec!["f".into(), "g".into()],
            threads: vec![
                Thread {
                    asleep: Some(second),
                    timers: vec!["a\nend=".into()],
                    stack: vec![1, 0],
                    call: Some(Call {
                        name: "MPI_Waitall".into(),
                        waits,
                        ..Call::default()
                    }),
                    ..Thread::default()
                },
                Thread::default(),
            ],
        };
        let text = status.to_string();
        status.threads[0].timers[0] = "a end=".into();
        assert_eq!(Status::parse(&format!("later=1\n{text}")), Some(status));
        assert!((0..text.len()).all(|cut| Status::parse(&text[..cut]).is_none()));
        assert_eq!(Status::parse(&text.replace("stack=1", "stack=2")), None);
    }
}
