//! Tables in Markdown, printed a row at a time.

use crate::library::Library;

const CASE_WIDTH: usize = 32;
const CELL_WIDTH: usize = 19;

/// Starts a table with columns for the case, each library, and our target.
pub fn heading(title: &str, libraries: &[Library]) {
    heading_of(title, &Vec::from_iter(libraries.iter().map(Library::name)));
}

pub fn heading_of(title: &str, columns: &[&str]) {
    println!("\n{title}\n");
    row(
        "case",
        columns.iter().map(|&name| Some(name.into())),
        "target",
    );
    let rule = format!("{}:", "-".repeat(CELL_WIDTH - 1));
    row(
        &"-".repeat(CASE_WIDTH),
        columns.iter().map(|_| Some(rule.clone())),
        &rule,
    );
}

pub fn row(case: &str, cells: impl IntoIterator<Item = Option<String>>, target: &str) {
    print!("| {case:CASE_WIDTH$} |");
    for cell in cells {
        print!(" {:>CELL_WIDTH$} |", cell.unwrap_or_default());
    }
    println!(" {target:>CELL_WIDTH$} |");
}

/// A target, and whether our figure is within it.
pub fn verdict(figure: f64, limit: f64, unit: &str) -> String {
    format!(
        "{limit}{unit} {}",
        if figure <= limit { "met" } else { "MISSED" }
    )
}
