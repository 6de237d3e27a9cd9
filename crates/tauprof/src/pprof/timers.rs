//! pprof's tables of timers.

use std::io::{self, Write};

use super::printf::{fixed, general};

pub const RULE: &str =
    "---------------------------------------------------------------------------------------";

#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub calls: f64,
    pub child_calls: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

impl Sums {
    #[inline]
    pub fn combine(self, other: Self, with: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            calls: with(self.calls, other.calls),
            child_calls: with(self.child_calls, other.child_calls),
            exclusive: with(self.exclusive, other.exclusive),
            inclusive: with(self.inclusive, other.inclusive),
        }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b)
    }
}

pub struct Row<'a> {
    /// Its place in the order of names.
    pub tag: usize,
    pub name: &'a str,
    pub groups: &'a str,
    pub sums: Sums,
}

#[derive(Clone, Copy)]
pub enum Order {
    Calls,
    ChildCalls,
    Exclusive,
    Inclusive,
    ExclusivePerCall,
    InclusivePerCall,
    Unchanged,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub order: Order,
    pub reverse: bool,
    pub limit: usize,
    pub plain_milliseconds: bool,
    pub dump: bool,
}

pub struct Tables {
    pub style: Style,
    pub is_time: bool,
    pub has_groups: bool,
}

impl Tables {
    /// Sorts `rows` in place, as pprof does: a later table's ties show it.
    pub fn write(
        &self,
        out: &mut dyn Write,
        title: &str,
        tag: &str,
        rows: &mut [Row],
        total: f64,
    ) -> io::Result<()> {
        if self.style.dump {
            self.dump(out, tag, rows, total, Order::Exclusive)?;
            return self.dump(out, tag, rows, total, Order::Inclusive);
        }
        let columns = match self.is_time {
            true => concat!(
                "%Time    Exclusive    Inclusive       #Call      #Subrs  Inclusive Name\n",
                "              msec   total msec                          usec/call "
            ),
            false => concat!(
                "%Time   Exclusive   Inclusive       #Call      #Subrs Count/Call Name\n",
                "           counts total counts                            "
            ),
        };
        writeln!(out, "\n{title}\n{RULE}\n{columns}\n{RULE}")?;
        let (shown, others) = self.sorted(rows, self.style.order);
        let named = (shown.iter().map(|row| (row.name, row.sums))).chain([("-others-", others)]);
        for (name, sums) in named.filter(|row| row.1.calls > 0.0) {
            let figures = match sums.inclusive > 0.0 {
                true => self.figures(sums, total, if self.is_time { 12 } else { 11 }),
                false => figures_of_nothing(sums),
            };
            writeln!(out, "{figures} {name}")?;
        }
        Ok(())
    }

    fn dump(
        &self,
        out: &mut dyn Write,
        tag: &str,
        rows: &mut [Row],
        total: f64,
        order: Order,
    ) -> io::Result<()> {
        let values = |sums: Sums, total: f64| {
            let (word, value) = match order {
                Order::Exclusive => ("excl", sums.exclusive),
                _ => ("incl", sums.inclusive),
            };
            format!(
                "{word} {} {:>4}",
                general(value, 16),
                fixed(value / total * 100.0, 2)
            )
        };
        let (shown, others) = self.sorted(rows, order);
        let mut is_empty = true;
        for row in shown.iter().filter(|row| row.sums.calls != 0.0) {
            write!(
                out,
                "{tag} {} \"{}\" {}",
                row.tag,
                row.name,
                values(row.sums, total)
            )?;
            if self.has_groups {
                write!(out, " GROUP=\"{}\"", row.groups)?;
            }
            writeln!(out, "\n{} {}", self.figures(row.sums, total, 12), row.name)?;
            is_empty = false;
        }
        if others.calls > 0.0 || is_empty {
            let figures = match others.inclusive > 0.0 {
                true => self.figures(others, total, 12),
                false => figures_of_nothing(others),
            };
            writeln!(
                out,
                "{tag}  -1 -others- {}\n{figures} -other-",
                values(others, total)
            )?;
        }
        Ok(())
    }

    /// The rows to show, and the sums of the rest.
    fn sorted<'r, 'n>(&self, rows: &'r mut [Row<'n>], order: Order) -> (&'r [Row<'n>], Sums) {
        let key = |Row { sums, .. }: &Row| match order {
            Order::Calls => sums.calls,
            Order::ChildCalls => sums.child_calls,
            Order::Exclusive => sums.exclusive,
            Order::Inclusive => sums.inclusive,
            Order::ExclusivePerCall | Order::InclusivePerCall if sums.calls == 0.0 => {
                f64::NEG_INFINITY
            }
            Order::ExclusivePerCall => sums.exclusive / sums.calls,
            Order::InclusivePerCall => sums.inclusive / sums.calls,
            Order::Unchanged => 0.0,
        };
        match self.style.reverse {
            true => rows.sort_by(|a, b| key(a).total_cmp(&key(b))),
            false => rows.sort_by(|a, b| key(b).total_cmp(&key(a))),
        }
        let (shown, rest) = rows.split_at(self.style.limit.min(rows.len()));
        (
            shown,
            rest.iter()
                .fold(Sums::default(), |sums, row| sums.plus(row.sums)),
        )
    }

    fn figures(&self, sums: Sums, total: f64, width: usize) -> String {
        format!(
            "{:>5} {:>width$} {:>width$} {:>11} {:>11} {:>10}",
            fixed(sums.inclusive / total * 100.0, 1),
            self.value(sums.exclusive),
            self.value(sums.inclusive),
            general(sums.calls, 6),
            general(sums.child_calls, 6),
            fixed(sums.inclusive / sums.calls, 0)
        )
    }

    fn value(&self, value: f64) -> String {
        let millis = value / 1e3;
        if !self.is_time {
            general(value, 4)
        } else if self.style.plain_milliseconds {
            fixed(
                millis,
                [1e5, 1e4, 1e3]
                    .iter()
                    .filter(|&&bound| value < bound)
                    .count() as u8,
            )
        } else if value < 1e3 || !value.is_finite() {
            general(millis, 3)
        } else {
            match [
                value / 36e8,
                value / 60e6 % 60.0,
                value / 1e6 % 60.0,
                millis % 1e3,
            ]
            .map(|part| part as i64)
            {
                [0, 0, 0, millis] => format!("{millis}"),
                [0, 0, seconds, millis] => format!("{seconds},{millis:03}"),
                [0, minutes, seconds, millis] => format!("{minutes}:{seconds:02}.{millis:03}"),
                [hours, minutes, seconds, millis] => {
                    format!("{hours}:{minutes:02}:{seconds:02}.{millis:03}")
                }
            }
        }
    }
}

fn figures_of_nothing(sums: Sums) -> String {
    let [calls, child_calls] = [sums.calls, sums.child_calls].map(|count| general(count, 6));
    format!(
        "  0.0 {0:>12} {0:>12} {calls:>11} {child_calls:>11} {0:>10}",
        0
    )
}
