//! Under `cargo fuzz`, the target that `FUZZ_TARGET` names, whose seeds go to the folder `FUZZ_SEEDS`.
//! Otherwise `tau-fuzz` lists the targets, and `tau-fuzz TARGET FILE...` runs one on those inputs.

#![cfg_attr(fuzzing, no_main)]

use std::sync::LazyLock;
use std::{env, fs};

use tau_fuzz::{ALL, Target};

#[cfg_attr(not(fuzzing), expect(dead_code))]
static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let target = Target::named(&env::var("FUZZ_TARGET").expect("FUZZ_TARGET is not set"));
    // Some hold places in this very program, so no other can make them.
    if let Ok(folder) = env::var("FUZZ_SEEDS") {
        for (number, seed) in (target.seeds)().iter().enumerate() {
            fs::write(format!("{folder}/seed-{number}"), seed).unwrap();
        }
    }
    target
});

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(init: LazyLock::force(&CHOSEN), |input: &[u8]| {
    CHOSEN.run(input);
});

#[cfg_attr(fuzzing, expect(dead_code))]
fn main() {
    let Some(name) = env::args().nth(1) else {
        return ALL.iter().for_each(|target| println!("{}", target.name));
    };
    for file in env::args().skip(2) {
        let is_accepted = Target::named(&name).run(&fs::read(&file).unwrap());
        println!(
            "{file}: {}",
            if is_accepted { "accepted" } else { "refused" }
        );
    }
}
