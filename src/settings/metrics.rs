//! Which metrics the user asks for.

use tau_metrics::{Failure, MOST_METRICS, Reach, Source};

use crate::sys::{files, message};

/// The wall clock's place among a reading's columns. The other metrics follow it.
pub const WALL_CLOCK: usize = 0;

#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub name: String,
    pub source: Source,
    pub column: usize,
}

impl Metric {
    pub fn time() -> Self {
        Self {
            name: "TIME".into(),
            source: Source::WallClock,
            column: WALL_CLOCK,
        }
    }
}

/// The metrics that the user asked for, in that order.
pub struct Chosen(pub Vec<Metric>);

impl Chosen {
    /// From `TAU_METRICS`, or else from `COUNTER1`, `COUNTER2` and so on.
    pub fn read(settings: &mut super::source::Source) -> Self {
        let numbered = || {
            let each = (1..=MOST_METRICS).filter_map(|n| settings.text(&format!("COUNTER{n}")));
            each.collect::<Vec<_>>().join(":")
        };
        let chosen = Self::parse(&settings.text("TAU_METRICS").unwrap_or_else(numbered));
        let names: Vec<&str> = chosen.0.iter().map(|metric| &*metric.name).collect();
        settings.note("TAU_METRICS", names.join(":"));
        chosen
    }

    fn parse(list: &str) -> Self {
        let mut chosen = Self(Vec::new());
        let is_separator = |c: char| matches!(c, ':' | ',' | ';') || c.is_whitespace();
        for given in list.split(is_separator).filter(|given| !given.is_empty()) {
            match tau_metrics::find(given, |path| files::text(path)) {
                Err(failure) => leave_out(given, &failure),
                Ok((name, _)) if chosen.0.iter().any(|known| known.name == name) => {}
                Ok(_) if chosen.0.len() == MOST_METRICS => {
                    let cause = format!("a run measures at most {MOST_METRICS}");
                    leave_out(given, &Failure::new(Reach::Job, cause));
                }
                Ok((name, source)) => chosen.0.push(Metric {
                    name,
                    column: match source {
                        Source::WallClock => WALL_CLOCK,
                        _ => chosen.metered().count() + 1,
                    },
                    source,
                }),
            }
        }
        if chosen.0.is_empty() {
            chosen.0.push(Metric::time());
        }
        chosen
    }

    /// Those that need a meter, in order of their columns.
    pub fn metered(&self) -> impl Iterator<Item = &Metric> {
        self.0.iter().filter(|metric| metric.column != WALL_CLOCK)
    }

    pub fn metered_count(&self) -> usize {
        self.metered().count()
    }
}

pub fn leave_out(name: &str, Failure { cause, reach }: &Failure) {
    message::say_for(
        *reach,
        format_args!("the metric {name} (TAU_METRICS) is left out: {cause}"),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_as_people_type_it() {
        let chosen = Chosen::parse("cpu_time, TIME::page-faults;nonsense CPU_TIME");
        let found: Vec<_> = chosen
            .0
            .iter()
            .map(|metric| (&*metric.name, metric.column))
            .collect();
        assert_eq!(found, [("CPU_TIME", 1), ("TIME", 0), ("page-faults", 2)]);
        assert_eq!(Chosen::parse("").0, [Metric::time()]);
    }
}
