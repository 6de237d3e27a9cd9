//! The manual: its examples compile, its links lead somewhere, and its table has every setting.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::harness::{Link, Mpi, Program, repository};

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path];
    }
    let entries = fs::read_dir(path).unwrap();
    (entries.flat_map(|entry| files_under(entry.unwrap().path()))).collect()
}

/// What the tests need of a Markdown page.
#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: BTreeSet<String>,
    /// The code spans in the first column of its tables.
    row_names: BTreeSet<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let events = Parser::new_ext(&text, Options::ENABLE_TABLES);
        let (mut page, mut in_first_cell) = (Self::default(), false);
        let mut words = String::new();
        for event in events {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::End(TagEnd::Heading(_)) => _ = page.anchors.insert(anchor_of(&words)),
                Event::Start(Tag::TableRow) => in_first_cell = true,
                Event::End(TagEnd::TableCell) => in_first_cell = false,
                Event::Code(name) if in_first_cell => _ = page.row_names.insert(name.into_string()),
                Event::Text(text) | Event::Code(text) => words.push_str(&text),
                _ => {}
            }
        }
        page
    }
}

/// The name that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    anchor
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        file => page.with_file_name(file),
    };
    target.exists() && (anchor.is_empty() || Page::read(&target).anchors.contains(anchor))
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut links = Vec::new();
    for root in ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs"] {
        let mut pages = files_under(repository().join(root));
        pages.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
        for page in pages {
            let targets = Page::read(&page).links.into_iter();
            links.extend(targets.map(|link| (page.clone(), link)));
        }
    }
    assert!(links.iter().any(|(_, link)| link.contains(".md#")));
    links.retain(|(page, link)| !link.contains("://") && !leads_somewhere(page, link));
    assert!(links.is_empty(), "broken links: {links:#?}");
}

#[test]
fn every_example_compiles_without_a_warning() {
    for path in files_under(repository().join("examples")) {
        let source = path.to_str().unwrap();
        if fs::read_to_string(source).unwrap().contains("MPI_Init") {
            for mpi in Mpi::each() {
                let program = mpi.program(source).flags(&["-O2", "-Wl,--no-as-needed"]);
                program.build(Link::Shared);
            }
        } else {
            let program = Program::new(source).flags(&["-O2", "-fopenmp"]);
            program.build(Link::Shared);
            program.flags(&["-UPROFILING_ON"]).build(Link::Without);
        }
    }
}

#[test]
fn every_setting_that_the_runtime_reports_is_in_the_table() {
    let example = repository().join("examples/timers.c");
    // Some settings are reported only when they are given, or when a trace is recorded.
    let run = Program::new(example.to_str().unwrap())
        .launch()
        .file("tau.conf", "TAU_SET_NODE=0\nTAU_PROFILE_PREFIX=p\n")
        .env("TAU_VERBOSE", "1")
        .env("TAU_TRACE", "1")
        .env("TAU_DISABLE_INSTRUMENTATION", "1")
        .any_stderr()
        .run(Link::Shared);
    let reported: BTreeSet<String> = (run.stderr.lines())
        .filter_map(|line| line.strip_prefix("TAU: node 0: ")?.split_once('='))
        .map(|(name, _)| name.to_owned())
        .collect();
    assert!(reported.contains("TRACEDIR"), "{}", run.stderr);

    let documented = Page::read(&repository().join("docs/reference/settings.md")).row_names;
    let missing: Vec<_> = reported.difference(&documented).collect();
    assert!(missing.is_empty(), "not in the table: {missing:?}");
}
