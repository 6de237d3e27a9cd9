//! pprof's tables of events.

use std::io::{self, Write};

use tau_format::EventRow;

use super::printf::{general, general_with_zeros};
use super::timers::RULE;

const COLUMNS: &str = "NumSamples   MaxValue   MinValue  MeanValue  Std. Dev.  Event Name";

#[derive(Clone, Copy)]
pub struct Statistics {
    count: f64,
    max: f64,
    min: f64,
    mean: f64,
    sum_of_squares: f64,
}

impl Default for Statistics {
    fn default() -> Self {
        Self {
            count: 0.0,
            max: f64::MIN,
            min: f64::MAX,
            mean: 0.0,
            sum_of_squares: 0.0,
        }
    }
}

impl Statistics {
    /// In pprof's order of operations, which the last digits depend on.
    pub fn add(&mut self, row: &EventRow) {
        let count = self.count + row.count as f64;
        if count > 0.0 {
            self.mean = (self.mean * self.count + row.mean * row.count as f64) / count;
        }
        self.count = count;
        self.max = if self.max > row.max {
            self.max
        } else {
            row.max
        };
        self.min = if self.min < row.min {
            self.min
        } else {
            row.min
        };
        self.sum_of_squares += row.sum_of_squares;
    }

    fn figures(&self) -> [f64; 5] {
        let deviation = (self.sum_of_squares / self.count - self.mean * self.mean)
            .abs()
            .sqrt();
        [self.count, self.max, self.min, self.mean, deviation]
    }

    fn write(&self, out: &mut dyn Write, name: &str) -> io::Result<()> {
        let figures = self
            .figures()
            .map(|figure| format!("{:>10}", general(figure, 4)));
        writeln!(out, "{}  {name}", figures.join(" "))
    }
}

/// A place in the order of the run's events, and a name.
type Row<'a> = (usize, &'a str, Statistics);

pub fn write(out: &mut dyn Write, title: &str, rows: &[Row]) -> io::Result<()> {
    writeln!(out, "{RULE}\n\n{title}\n{RULE}\n{COLUMNS}\n{RULE}")?;
    for (_, name, statistics) in rows.iter().filter(|row| row.2.count > 0.0) {
        statistics.write(out, name)?;
    }
    writeln!(out, "{RULE}")
}

pub fn dump(out: &mut dyn Write, tag: &str, of_run: usize, rows: &[Row]) -> io::Result<()> {
    writeln!(out, "{of_run} userevents\n{COLUMNS}")?;
    for (number, name, statistics) in rows.iter().filter(|row| row.2.count > 0.0) {
        let figures = statistics
            .figures()
            .map(|figure| general_with_zeros(figure, 16));
        writeln!(
            out,
            "userevent {tag} {number} \"{name}\" {}",
            figures.join(" ")
        )?;
        statistics.write(out, name)?;
    }
    Ok(())
}
