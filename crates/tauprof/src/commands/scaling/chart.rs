//! Lines over the sizes, as SVG. Sizes lie on a logarithmic axis.

use std::io::{self, Write};

use super::page::text;
use crate::units::grouped;

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 230.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = WIDTH - 22.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 40.0;
/// Labels of sizes that would be closer are left out.
const LEAST_APART: f64 = 38.0;

pub struct Line {
    pub label: &'static str,
    /// Its class in `scaling.css`.
    pub class: &'static str,
    /// Each is a size and a value.
    pub points: Vec<[f64; 2]>,
    /// Only what was measured has marks on its points.
    pub is_measured: bool,
}

pub struct Chart<'a> {
    pub title: &'a str,
    pub sizes: &'a [u64],
    pub sizes_title: &'a str,
    pub lines: Vec<Line>,
    /// Otherwise values start at zero.
    pub is_logarithmic: bool,
    pub spelt: fn(f64) -> String,
}

impl Chart<'_> {
    /// Round values, of which the first and the last enclose all others.
    fn ticks(&self) -> Vec<f64> {
        const MOST_STEPS: f64 = 5.0;
        let values = (self.lines.iter().flat_map(|line| &line.points)).map(|point| point[1]);
        let most = values.clone().fold(f64::MIN_POSITIVE, f64::max);
        if self.is_logarithmic {
            let least = values.fold(most, f64::min).log2().floor();
            let doublings = (most.log2() - least).max(1.0);
            let step = (doublings / MOST_STEPS).ceil();
            let steps = 0..=(doublings / step).ceil() as i32;
            return (steps.map(|nth| (least + step * f64::from(nth)).exp2())).collect();
        }
        let decade = 10f64.powf((most / MOST_STEPS).log10().floor());
        let steps = [1.0, 2.0, 2.5, 5.0].map(|step| step * decade).into_iter();
        let step = (steps.filter(|step| step * MOST_STEPS >= most)).fold(10.0 * decade, f64::min);
        ((0..=(most / step).ceil() as i32).map(|nth| step * f64::from(nth))).collect()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let ticks = self.ticks();
        let bent = |value: f64| {
            if self.is_logarithmic {
                value.ln()
            } else {
                value
            }
        };
        let [low, high] = [ticks[0], ticks[ticks.len() - 1]].map(bent);
        let [first, last] = [0, self.sizes.len() - 1].map(|it| (self.sizes[it] as f64).ln());
        let x = |size: f64| LEFT + (RIGHT - LEFT) * (size.ln() - first) / (last - first);
        let y = |value| BOTTOM - (BOTTOM - TOP) * ((bent(value) - low) / (high - low)).max(0.0);
        let title = text(self.title);
        write!(
            out,
            r#"<svg class="chart" role="img" aria-label="{title}" "#
        )?;
        write!(out, r#"viewBox="0 0 {WIDTH} {HEIGHT}">"#)?;
        for &tick in &ticks {
            let (y, label, end) = (y(tick), (self.spelt)(tick), LEFT - 8.0);
            write!(out, r#"<path class="rule" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
            write!(
                out,
                r#"<text class="end" x="{end}" y="{y:.1}">{label}</text>"#
            )?;
        }
        let mut label = |x: f64, below: f64, label: &str| {
            let y = BOTTOM + below;
            write!(
                out,
                r#"<text class="middle" x="{x:.1}" y="{y}">{label}</text>"#
            )
        };
        let mut taken = f64::INFINITY;
        for &size in self.sizes.iter().rev() {
            if taken - x(size as f64) >= LEAST_APART {
                taken = x(size as f64);
                label(taken, 14.0, &grouped(size))?;
            }
        }
        label((LEFT + RIGHT) / 2.0, 31.0, self.sizes_title)?;
        for line in self.lines.iter().rev() {
            write!(out, r#"<g class="{}"><polyline points=""#, line.class)?;
            (line.points.iter())
                .try_for_each(|&[size, value]| write!(out, "{:.1},{:.1} ", x(size), y(value)))?;
            write!(out, r#""/>"#)?;
            for &[size, value] in line.points.iter().filter(|_| line.is_measured) {
                write!(
                    out,
                    r#"<circle cx="{:.1}" cy="{:.1}" r="3.5">"#,
                    x(size),
                    y(value)
                )?;
                let (label, value) = (line.label, (self.spelt)(value));
                write!(out, "<title>{label} at {size}: {value}</title></circle>")?;
            }
            write!(out, "</g>")?;
        }
        write!(out, r#"</svg><div class="legend">"#)?;
        for Line { label, class, .. } in &self.lines {
            write!(
                out,
                r#"<span><span class="key {class}"></span>{label}</span>"#
            )?;
        }
        writeln!(out, "</div>")
    }
}
