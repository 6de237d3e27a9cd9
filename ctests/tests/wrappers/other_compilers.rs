//! Compilers besides GCC and Clang. A script stands for each vendor's.

use super::{ALL, GRID, workshop};
use crate::function_hooks::assert_calls;
use crate::harness::{have, machine_has};

const NVIDIA: &str =
    "BANNER='nvc 24.7-0 64-bit target\nNVIDIA Compilers and Tools' KNOWN=-Minstrument";
const INTEL: &str =
    "BANNER='icc (ICC) 2021.10.0 Intel Corporation' KNOWN=-finstrument-functions LENIENT=1";

#[test]
fn each_vendor_gets_its_own_flags() {
    for (vendor, flags) in [
        (NVIDIA, " -gopt -Minstrument "),
        (INTEL, " -g -O2 -finstrument-functions "),
        (
            "BANNER=new KNOWN=-finstrument-functions-after-inlining",
            " -g -finstrument-functions-after-inlining ",
        ),
        (
            "BANNER='Cray Fortran : Version 17.0.1' KNOWN='-h func_trace'",
            " -G2 -h func_trace ",
        ),
    ] {
        let shop = workshop();
        let script = format!(
            "export {vendor} TAU_CC=./mock_compiler TAU_OPTIONS=-optQuiet
             tau_cc.sh -c main.c work.c; tau_cc.sh main.o work.o; ./a.out"
        );
        assert_calls(&shop.profile_from(&script), ALL);
        assert!(shop.sh("grep main.c calls").contains(flags), "{vendor}");
    }
}

#[test]
fn hooks_before_inlining_are_told_of_at_the_link() {
    let shop = workshop();
    let wrapper = format!("{INTEL} TAU_CC=./mock_compiler tau_cc.sh");
    assert_eq!(shop.sh(&format!("{wrapper} -c main.c work.c")), "");
    assert!(
        shop.sh(&format!("{wrapper} main.o work.o"))
            .contains("before inlining")
    );
}

#[test]
fn a_compiler_with_no_hooks_builds_and_says_so_for_the_first_file_and_the_link() {
    let shop = workshop();
    let said = |command| {
        shop.sh(&format!(
            "BANNER=odd TAU_CC=./mock_compiler tau_cc.sh {command}"
        ))
    };
    assert_eq!(
        shop.sh("cp work.c conftest.c") + &said("-c conftest.c -o tried"),
        ""
    );
    let counts = ["-c main.c", "-c work.c", "main.o work.o"]
        .map(|command| said(command).matches("cannot instrument functions").count());
    assert_eq!(counts, [1, 0, 1]);
    assert_calls(&shop.profile_from("./a.out"), &[]);
}

#[test]
fn gcc_is_known_behind_a_script_with_a_banner_of_its_own() {
    if machine_has("x86-64", cfg!(target_arch = "x86_64")) {
        let script = r#"printf '#!/bin/sh\n[ "$1" != --version ] || exec echo site 1.0\nexec gcc "$@"' >site
            chmod +x site; TAU_CC=./site tau_cc.sh -O2 -pipe grid.c; ./a.out"#;
        assert_calls(&workshop().profile_from(script), GRID);
    }
}

#[test]
fn flang_builds_a_sampled_program() {
    if have("flang-new-19") {
        let shop = workshop();
        let said = shop.sh("TAU_F90=flang-new-19 tau_f90.sh -O1 sums.f90");
        assert!(said.contains("flang-new-19 cannot instrument functions"));
        assert_calls(&shop.profile_from("./a.out"), &[]);
    }
}

#[test]
fn crays_hooks_are_taken() {
    let script = "gcc -g -finstrument-functions -c main.c work.c
        for object in main.o work.o; do
            objcopy --redefine-sym __cyg_profile_func_enter=__pat_tp_func_entry \\
                --redefine-sym __cyg_profile_func_exit=__pat_tp_func_return $object
        done
        tau_cc.sh main.o work.o; ./a.out";
    assert_calls(&workshop().profile_from(script), ALL);
}
