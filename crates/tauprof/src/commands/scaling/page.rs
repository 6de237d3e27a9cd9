//! One page with no script. A profile's text reaches it only through `text`.

use std::io::{self, Write};

use super::chart::{Chart, Line};
use super::words::{self, Table};
use crate::escaping::harmless;
use crate::scaling::{Curve, Efficiencies, Law, Study};
use crate::terminal::Tone;

const HEAD: &str = include_str!("../../../page/scaling.html");
const STYLE: &str = concat!(
    include_str!("../../../page/style.css"),
    include_str!("../../../page/scaling.css")
);
const MOST_PARTS_DRAWN: usize = 12;

pub fn text(text: &str) -> String {
    quick_xml::escape::escape(harmless(text)).into()
}

pub fn write(out: &mut dyn Write, study: &Study) -> io::Result<()> {
    let title = text(&words::title(study));
    writeln!(
        out,
        "{HEAD}<title>{title}</title>\n<style>\n{STYLE}</style>"
    )?;
    writeln!(out, r#"<main><section class="card"><h1>{title}</h1>"#)?;
    (words::verdict(study).iter()).try_for_each(|line| write!(out, "<p>{}</p>", text(line)))?;
    writeln!(out, "</section>")?;
    for warning in study.warnings() {
        writeln!(out, r#"<p class="notice">{}</p>"#, text(&warning))?;
    }
    let page = Page {
        study,
        sizes: study.sizes.iter().map(|at| at.size).collect(),
    };
    writeln!(out, r#"<div class="charts">"#)?;
    page.speed_up(out)?;
    page.efficiencies(out)?;
    page.times(out, &study.whole, "Time")?;
    writeln!(out, "</div>")?;
    (words::tables(study).iter()).try_for_each(|table| write_table(out, table))?;
    writeln!(out, r#"<div class="charts">"#)?;
    (words::culprits(study).take(MOST_PARTS_DRAWN))
        .try_for_each(|part| page.times(out, part, &words::short_name(part)))?;
    writeln!(out, "</div></main>")
}

struct Page<'a> {
    study: &'a Study,
    sizes: Vec<u64>,
}

impl Page<'_> {
    fn measured(
        &self,
        (label, class): (&'static str, &'static str),
        value: impl Fn(usize) -> Option<f64>,
    ) -> Line {
        let points = (self.sizes.iter().enumerate())
            .filter_map(|(place, &size)| Some([size as f64, value(place)?]));
        Line {
            label,
            class,
            points: points.collect(),
            is_measured: true,
        }
    }

    fn ideal(&self, value: impl Fn(f64) -> f64) -> Line {
        self.smooth(("Ideal", "ideal"), value)
    }

    fn smooth(
        &self,
        (label, class): (&'static str, &'static str),
        at: impl Fn(f64) -> f64,
    ) -> Line {
        const STEPS: u8 = 48;
        let (first, growth) = (self.sizes[0] as f64, self.study.growth(self.study.last()));
        let sizes = (0..=STEPS).map(|nth| first * growth.powf(f64::from(nth) / f64::from(STEPS)));
        Line {
            label,
            class,
            points: sizes.map(|size| [size, at(size)]).collect(),
            is_measured: false,
        }
    }

    fn chart<'a>(&'a self, title: &'a str, mut lines: Vec<Line>) -> Chart<'a> {
        lines.retain(|line| line.points.len() > 1);
        Chart {
            title,
            sizes: &self.sizes,
            sizes_title: self.study.basis.title(),
            lines,
            is_logarithmic: false,
            spelt: |value| ((100.0 * value).round() / 100.0).to_string(),
        }
    }

    fn speed_up(&self, out: &mut dyn Write) -> io::Result<()> {
        let study = self.study;
        let lines = vec![
            self.measured(("Measured", "first"), |it| study.speed_up(&study.whole, it)),
            self.ideal(|size| size / self.sizes[0] as f64),
        ];
        let title = match study.law {
            Law::Strong => "Speed-up",
            Law::Weak => "Scaled speed-up",
        };
        let chart = Chart {
            is_logarithmic: true,
            ..self.chart(title, lines)
        };
        write_card(out, &chart, "")
    }

    fn efficiencies(&self, out: &mut dyn Write) -> io::Result<()> {
        let factor = |look, of: fn(Efficiencies) -> Option<f64>| {
            self.measured(look, |size| of(self.study.efficiencies(size)?))
        };
        let lines = vec![
            self.measured(("Efficiency", "first"), |it| {
                self.study.whole.efficiency(it)
            }),
            factor(("Load balance", "second"), |it| Some(it.load_balance)),
            factor(("Communication", "third"), |it| Some(it.communication)),
            factor(("Computation", "fourth"), |it| it.computation),
        ];
        write_card(out, &self.chart("Efficiency", lines), "")
    }

    fn times(&self, out: &mut dyn Write, curve: &Curve, title: &str) -> io::Result<()> {
        let ideal = |size: f64| match self.study.law {
            Law::Strong => curve.ideal[0] * self.sizes[0] as f64 / size,
            Law::Weak => curve.ideal[0],
        };
        let mut lines = vec![
            self.measured(("Measured", "first"), |it| Some(curve.times[it].median)),
            self.ideal(ideal),
        ];
        let model = curve.model.as_ref();
        lines.extend(model.map(|model| self.smooth(("Model", "second"), |size| model.at(size))));
        let chart = Chart {
            spelt: words::time,
            ..self.chart(title, lines)
        };
        write_card(out, &chart, &words::model(curve).unwrap_or_default())
    }
}

fn open_card(out: &mut dyn Write, title: &str, hint: &str) -> io::Result<()> {
    let (title, hint) = (text(title), text(hint));
    write!(
        out,
        r#"<section class="card" aria-label="{title}"><div class="heading">"#
    )?;
    write!(
        out,
        r#"<h2>{title}</h2><span class="hint">{hint}</span></div>"#
    )
}

fn write_card(out: &mut dyn Write, chart: &Chart, hint: &str) -> io::Result<()> {
    open_card(out, chart.title, hint)?;
    chart.write(out)?;
    writeln!(out, "</section>")
}

fn write_table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let last = table.columns.len() - 1;
    let has_text = |&place: &usize| table.rows.iter().any(|row| !row.0[place].0.is_empty());
    let shown = Vec::from_iter((0..last).filter(has_text));
    let class = |place: usize| {
        if table.columns[place].is_text {
            "word"
        } else {
            ""
        }
    };
    open_card(out, &table.heading, "")?;
    write!(
        out,
        r#"<div class="across" tabindex="0"><table><thead><tr>"#
    )?;
    for &place in &shown {
        let title = table.columns[place].title;
        write!(out, r#"<th class="{}">{title}"#, class(place))?;
    }
    writeln!(
        out,
        r#"<th class="name">{}<tbody>"#,
        table.columns[last].title
    )?;
    for (cells, name) in &table.rows {
        write!(out, "<tr>")?;
        for &place in &shown {
            let poor = if cells[place].1 == Tone::Bad {
                "poor"
            } else {
                ""
            };
            write!(
                out,
                r#"<td class="{}{poor}">{}"#,
                class(place),
                text(&cells[place].0)
            )?;
        }
        writeln!(out, r#"<td class="name">{}"#, text(name))?;
    }
    write!(out, "</table></div>")?;
    (table.notes.iter())
        .try_for_each(|note| write!(out, r#"<p class="hint">{}</p>"#, text(note)))?;
    writeln!(out, "</section>")
}
