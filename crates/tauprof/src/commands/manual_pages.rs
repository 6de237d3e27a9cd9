//! `tauprof manual-pages`, by which the build makes a page from the help of each command and alias.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Arg, Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::cli::{ALIASES, Cli};
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode> {
    write_all(&args.folder).map_err(|error| Error::at(&args.folder, error))?;
    Ok(ExitCode::SUCCESS)
}

fn write_all(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut tool = Cli::command().disable_help_subcommand(true);
    tool.build();
    write_with_subcommands(&tool, folder)?;
    for &(alias, name) in ALIASES {
        let command = tool.find_subcommand(name).expect("an alias has a command");
        write(&command.clone().display_name(alias).bin_name(alias), folder)?;
    }
    Ok(())
}

fn write_with_subcommands(command: &Command, folder: &Path) -> io::Result<()> {
    write(command, folder)?;
    (command.get_subcommands().filter(|it| !it.is_hide_set()))
        .try_for_each(|it| write_with_subcommands(it, folder))
}

fn write(command: &Command, folder: &Path) -> io::Result<()> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    // An empty field of the title would move the next into its place.
    let man = (Man::new(command.clone().mut_args(naming_aliases)).title(name.to_uppercase()))
        .date(r"\&")
        .source(concat!("tau ", env!("CARGO_PKG_VERSION")))
        .manual("TAU Manual");
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    synopsis(command).to_writer(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    closing_sections(command).to_writer(&mut page)?;
    fs::write(folder.join(man.get_filename()), page)
}

/// The generator's lists every option, without its value.
fn synopsis(command: &Command) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["SYNOPSIS"]).control("nf", []);
    let usage = command.clone().render_usage().to_string();
    for line in usage.trim_start_matches("Usage:").lines() {
        roff.text([bold(line.trim())]);
    }
    roff.control("fi", []);
    roff
}

/// The generator leaves them out.
fn naming_aliases(option: Arg) -> Arg {
    let Some(aliases) = option.get_visible_aliases().filter(|it| !it.is_empty()) else {
        return option;
    };
    let help = option.get_long_help().or(option.get_help());
    let help = help.map(ToString::to_string).unwrap_or_default();
    let help = format!("{help} [alias: --{}]", aliases.join(", --"));
    option.long_help(help)
}

/// The generator would drop the text before the help, and fill the columns of that after it.
fn closing_sections(command: &Command) -> Roff {
    let mut roff = Roff::new();
    let texts = [command.get_after_help(), command.get_before_help()];
    for text in texts.into_iter().flatten().map(ToString::to_string) {
        let (heading, body) = match text.strip_prefix("Examples:\n") {
            Some(examples) => ("EXAMPLES", examples),
            None => ("USAGE", &*text),
        };
        roff.control("SH", [heading]).control("nf", []);
        body.lines().for_each(|line| _ = roff.text([roman(line)]));
        roff.control("fi", []);
    }
    if command.get_name() != "tauprof" {
        roff.control("SH", ["SEE ALSO"]);
        roff.text([bold("tauprof"), roman("(1)")]);
    }
    roff
}
