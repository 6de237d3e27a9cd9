//! A progress bar on standard error, if that is a terminal and the read is long.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(500);

pub struct Progress {
    started: Instant,
    total: Option<usize>,
    done: u64,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(total: Option<usize>) -> Self {
        Self {
            started: Instant::now(),
            total,
            done: 0,
            bar: None,
        }
    }

    pub fn advance(&mut self) {
        self.done += 1;
        if self.started.elapsed() > PATIENCE {
            (self.bar.get_or_insert_with(|| bar(self.total))).set_position(self.done);
        }
    }

    pub fn done(&self) -> u64 {
        self.done
    }
}

fn bar(total: Option<usize>) -> ProgressBar {
    let template = match total {
        Some(_) => "Reading {wide_bar} {human_pos}/{human_len} threads",
        None => "Reading {spinner} {human_pos} threads",
    };
    ProgressBar::with_draw_target(
        total.map(|total| total as u64),
        ProgressDrawTarget::stderr(),
    )
    .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
    .with_finish(ProgressFinish::AndClear)
}
