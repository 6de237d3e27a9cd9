//! The staged tool's HTML page, in a browser.

use std::env;
use std::process::Command;

use crate::harness::{available, have, output_of, repository, stage};

#[test]
fn the_page_works_in_chromium() {
    let tool = repository().join("crates/tauprof");
    let has_driver = tool.join("node_modules/playwright-core").exists();
    if !(have("node")
        && have("chromium")
        && available("the page's tools, which `make lint` installs", has_driver))
    {
        return;
    }
    let path = env::var_os("PATH").unwrap();
    let chromium =
        (env::split_paths(&path).map(|folder| folder.join("chromium"))).find(|file| file.is_file());
    let results = output_of(
        Command::new("node")
            .args(["--test-reporter=tap", "tests/page.mjs"])
            .current_dir(tool)
            .env("TAUPROF", stage().join("bin/tauprof"))
            .env("CHROMIUM", chromium.unwrap()),
    );
    assert!(
        results.contains("# fail 0\n") && !results.contains("# pass 0\n"),
        "{results}"
    );
}
