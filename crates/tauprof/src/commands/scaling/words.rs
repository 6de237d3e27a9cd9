//! What the terminal and the page both say.

use crate::scaling::model::LEAST_SIZES;
use crate::scaling::{Curve, ENOUGH_EFFICIENCY, Efficiencies, Kind, Law, Study, can_be_modelled};
use crate::short_names;
use crate::terminal::{Cell, Column, Tone, cell};
use crate::units::{Unit, counted, grouped};

const MOST_ROWS: usize = 10;

pub struct Table {
    pub heading: String,
    pub columns: Vec<Column>,
    /// The cells, and what goes in the last column.
    pub rows: Vec<(Vec<Cell>, String)>,
    pub notes: Vec<String>,
}

pub fn time(micros: f64) -> String {
    Unit::of_metric("TIME").show(micros)
}

pub fn model(curve: &Curve) -> Option<String> {
    Some(curve.model.as_ref()?.spelt(Unit::of_metric("TIME")))
}

pub fn short_name(curve: &Curve) -> String {
    const ROOM: usize = 60;
    match curve.kind {
        Kind::Site => curve.name.clone(),
        _ => short_names::distinct(&[&curve.name], ROOM).concat(),
    }
}

fn at(study: &Study, size: usize) -> String {
    study.basis.counted(study.sizes[size].size)
}

pub fn title(study: &Study) -> String {
    let law = match study.law {
        Law::Strong => "Strong",
        Law::Weak => "Weak",
    };
    let of = match &*study.sizes[0].runs[0].program {
        "" => String::new(),
        program => format!(" of {program}"),
    };
    let (first, last) = (at(study, 0), at(study, study.last()));
    let runs = counted(study.runs().count() as u64, "run");
    format!("{law} scaling{of} from {first} to {last}, {runs}")
}

/// Those that stop scaling. A timer that call sites tell apart is left to them.
pub fn culprits(study: &Study) -> impl Iterator<Item = &Curve> {
    let stopping = || study.parts.iter().filter(|part| part.stops_at.is_some());
    stopping().filter(move |part| {
        let is_its_site = |site: &Curve| {
            let rest = site.name.strip_prefix(&part.name);
            site.kind == Kind::Site && rest.is_some_and(|rest| rest.starts_with(" in "))
        };
        part.kind != Kind::Timer || !stopping().any(is_its_site)
    })
}

pub fn verdict(study: &Study) -> Vec<String> {
    let (whole, last) = (&study.whole, study.last());
    let efficiency = whole.efficiency(last).unwrap_or(0.0);
    let (size, ratio) = (
        at(study, last),
        whole.times[last].median / whole.times[0].median,
    );
    let mut first = match study.law {
        Law::Strong => format!("At {size} it runs {:.2} times as fast", 1.0 / ratio),
        Law::Weak => format!("At {size} it takes {ratio:.2} times as long"),
    };
    first += &format!(", an efficiency of {efficiency:.2}.");
    let Some(stop) = whole.stops_at else {
        return vec![first];
    };
    first += &format!(
        " It is below {ENOUGH_EFFICIENCY} from {} on.",
        at(study, stop)
    );
    let largest = |(is_wait, kind)| {
        let part = culprits(study).find(|part| part.is_wait == is_wait)?;
        let (lost, name) = (time(part.lost(last)), short_name(part));
        Some(format!("The largest loss in {kind} is {lost}, in {name}."))
    };
    let mut all = vec![first, format!("It loses {} there.", time(whole.lost(last)))];
    all.extend(
        [(false, "work"), (true, "waiting")]
            .into_iter()
            .filter_map(largest),
    );
    all
}

fn fraction(value: Option<f64>) -> Cell {
    match value {
        Some(poor) if poor < ENOUGH_EFFICIENCY => (format!("{poor:.2}"), Tone::Bad),
        Some(enough) => cell(format!("{enough:.2}")),
        None => cell(""),
    }
}

pub fn tables(study: &Study) -> Vec<Table> {
    let kinds = [
        (Kind::Timer, "Timers", "Timer"),
        (Kind::Function, "Sampled functions", "Function"),
        (Kind::Site, "Call sites", "Call site"),
    ];
    let parts = (kinds.into_iter()).map(|(kind, all, one)| of_parts(study, kind, all, one));
    ([of_sizes(study), of_efficiencies(study)]
        .into_iter()
        .chain(parts))
    .filter(|table| !table.rows.is_empty())
    .collect()
}

fn of_sizes(study: &Study) -> Table {
    let (whole, has_repeats) = (&study.whole, study.runs().count() > study.sizes.len());
    let rows = study.sizes.iter().enumerate().map(|(size, at)| {
        let (times, apart) = (whole.times[size], study.start_and_end(size));
        let only_if = |is_so: bool, text: String| cell(if is_so { text } else { String::new() });
        let cells = vec![
            cell(grouped(at.size)),
            cell(time(times.median)),
            only_if(at.runs.len() > 1, time(times.min)),
            only_if(at.runs.len() > 1, time(times.max)),
            cell(format!("{:.2}", study.speed_up(whole, size).unwrap_or(0.0))),
            fraction(whole.efficiency(size)),
            only_if(apart > 0.0, time(apart)),
        ];
        let runs = match &at.runs[..] {
            [only] => only.path.display().to_string(),
            all => counted(all.len() as u64, "run"),
        };
        (cells, runs)
    });
    let model = match (model(whole), can_be_modelled(&study.sizes)) {
        (Some(model), _) => format!("At size p the time is about {model}."),
        (None, true) => "No model fits the run's times well.".into(),
        _ if study.sizes.len() >= LEAST_SIZES => {
            "No model is fitted to runs that shared cores.".into()
        }
        (None, false) => format!("With {LEAST_SIZES} sizes or more, models are fitted."),
    };
    let has_mpi = study.runs().any(|run| run.start_and_end > 0.0);
    let without = if has_mpi {
        ", without MPI's start and end"
    } else {
        ""
    };
    Table {
        heading: format!(
            "{}{without}",
            if has_repeats { "Median time" } else { "Time" }
        ),
        columns: vec![
            Column::number(study.basis.title()),
            Column::number("Time"),
            Column::number("Min").optional(0),
            Column::number("Max").optional(0),
            Column::number("Speed-up"),
            Column::number("Efficiency"),
            Column::number("Start+end").optional(1),
            Column::text("Run").with_room(12),
        ],
        rows: rows.collect(),
        notes: vec![model],
    }
}

fn of_efficiencies(study: &Study) -> Table {
    let row = |size: usize| {
        let all = study.efficiencies(size)?;
        let factors = [
            ("load balance", Some(all.load_balance)),
            ("communication", Some(all.communication)),
            ("computation", all.computation),
        ];
        let worst = (factors.iter().filter_map(|it| Some((it.0, it.1?))))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|_| all.global().unwrap_or(all.parallel()) < ENOUGH_EFFICIENCY);
        let mut cells = vec![cell(grouped(study.sizes[size].size))];
        cells.extend([Efficiencies::global(all), Some(all.parallel())].map(fraction));
        cells.extend(factors.map(|factor| fraction(factor.1)));
        Some((cells, worst.map_or("", |worst| worst.0).into()))
    };
    let rows = Vec::from_iter((0..study.sizes.len()).filter_map(row));
    Table {
        heading: "Efficiencies: global = load balance × communication × computation".into(),
        columns: vec![
            Column::number(study.basis.title()),
            Column::number("Global"),
            Column::number("Parallel").optional(0),
            Column::number("Balance"),
            Column::number("Communication"),
            Column::number("Computation"),
            Column::text("Worst").with_room(13),
        ],
        // One row is that of a run with one thread, which says nothing.
        rows: if rows.len() > 1 { rows } else { Vec::new() },
        notes: Vec::new(),
    }
}

fn of_parts(study: &Study, kind: Kind, all: &str, one: &'static str) -> Table {
    let last = study.last();
    let parts = Vec::from_iter(culprits(study).filter(|part| part.kind == kind));
    let rows = parts.iter().take(MOST_ROWS).map(|part| {
        let stop = part.stops_at.map(|size| grouped(study.sizes[size].size));
        let unfit = if !can_be_modelled(&study.sizes) {
            ""
        } else {
            "none fits"
        };
        let cells = vec![
            cell(time(part.lost(last))),
            cell(time(part.times[0].median)),
            cell(time(part.times[last].median)),
            cell(stop.unwrap_or_default()),
            model(part).map_or((unfit.into(), Tone::Faint), cell),
        ];
        (cells, short_name(part))
    });
    let more = parts.len().checked_sub(MOST_ROWS).filter(|&more| more > 0);
    let name = Column::text(one).with_room(40);
    Table {
        heading: format!(
            "{all} that stop scaling: time on the slowest {}, first at {} and last at {}",
            if kind == Kind::Site { "rank" } else { "thread" },
            at(study, 0),
            at(study, last)
        ),
        columns: vec![
            Column::number("Lost"),
            Column::number("First").optional(1),
            Column::number("Last").optional(1),
            Column::number("From"),
            Column::text("Model").optional(2),
            if kind == Kind::Site {
                name.of_code()
            } else {
                name
            },
        ],
        rows: rows.collect(),
        notes: Vec::from_iter(
            more.map(|more| format!("... and {more} more; --format csv has all")),
        ),
    }
}
