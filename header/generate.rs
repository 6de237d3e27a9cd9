//! Puts `TauCAPI.h` together: cbindgen's prototypes, the macros, and their profiling-off forms.

use std::error::Error;
use std::fs;

pub fn header() -> Result<String, Box<dyn Error>> {
    let (size_prototypes, size_macros) = sizes(&fs::read_to_string("src/capi/sizes.rs")?);
    let prototypes = prototypes()? + &size_prototypes;
    let table = [
        fs::read_to_string("header/macros.h")?,
        fs::read_to_string("header/additions.h")?,
        size_macros,
        fs::read_to_string("header/scopes.h")?,
    ];
    let (on, off) = both_forms(&table.concat(), &prototypes);
    Ok(fs::read_to_string("header/frame.h")?
        .replace("@PROTOTYPES@", prototypes.trim())
        .replace("@MACROS_ON@", on.trim())
        .replace("@MACROS_OFF@", off.trim()))
}

fn prototypes() -> Result<String, Box<dyn Error>> {
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        no_includes: true,
        documentation_style: cbindgen::DocumentationStyle::C,
        line_length: 100,
        usize_is_size_t: true,
        ..Default::default()
    };
    config.export.item_types = vec![cbindgen::ItemType::Functions];
    config
        .export
        .rename
        .insert("TauFork_t".into(), "enum TauFork_t".into());
    let builder = cbindgen::Builder::new().with_config(config);
    let mut text = Vec::new();
    builder
        .with_src("src/capi/mod.rs")
        .generate()?
        .write(&mut text);
    Ok(String::from_utf8(text)?)
}

/// The prototypes and macros of the functions that a Rust macro makes, which cbindgen cannot see.
fn sizes(source: &str) -> (String, String) {
    let mut prototypes =
        String::from("\n/* Each records the event \"Message size for\" its operation. */\n");
    let mut macros = String::new();
    let first_words = source
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    for function in first_words.filter(|word| word.starts_with("Tau_")) {
        let name = function.replace("block", "_block").to_uppercase();
        prototypes += &format!("void {function}(int bytes);\n");
        macros += &format!("#define {name}(bytes) {function}(bytes)\n");
    }
    (prototypes, macros)
}

fn both_forms(table: &str, prototypes: &str) -> (String, String) {
    let (mut on, mut off) = (String::new(), String::new());
    let mut given_off_form = None;
    for line in table.replace("\\\n", "\0").lines() {
        if let Some(note) = line.strip_prefix("//") {
            given_off_form = note
                .strip_prefix(" off:")
                .map(|form| form.trim().to_owned());
            continue;
        }
        on += &(line.replace('\0', "\\\n") + "\n");
        if let Some(definition) = line.strip_prefix("#define ") {
            let (head, body) = split_definition(definition);
            let body = body.replace('\0', "");
            let form =
                (given_off_form.take()).unwrap_or_else(|| off_form(body.trim(), prototypes).into());
            off += format!("#define {head} {form}").trim_end();
            off.push('\n');
        } else if line.starts_with('#') {
            off += &format!("{line}\n");
        }
    }
    (on, off)
}

/// The name with its parameters, and the rest.
fn split_definition(definition: &str) -> (&str, &str) {
    let name_end = definition.find([' ', '(']).unwrap_or(definition.len());
    match definition[name_end..].starts_with('(') {
        true => definition.split_at(definition.find(')').map_or(name_end, |at| at + 1)),
        false => definition.split_at(name_end),
    }
}

/// Nothing, in a shape that fits wherever the body does: an empty `if` body draws a warning, and
/// a value may be used.
fn off_form(body: &str, prototypes: &str) -> &'static str {
    let declares = ["static ", "void ", "extern "]
        .iter()
        .any(|word| body.starts_with(word));
    let called = body.split('(').next().unwrap_or_default();
    let gives_value = (prototypes.lines())
        .any(|line| line.contains(&format!(" {called}(")) && !line.starts_with("void "));
    if body.is_empty() || declares {
        ""
    } else if body.ends_with([';', '}']) {
        "(void)0;"
    } else if called.starts_with("Tau_") && gives_value {
        "TAU_VALUE_(0)"
    } else {
        "((void)0)"
    }
}
