//! What a select file does to the code that is compiled.

use super::{ALL, each_compiler, workshop};
use crate::function_hooks::{assert_calls, calls};
use crate::harness::{Workshop, have, machine_has};

fn selecting(list: &str, entry: &str) -> String {
    format!(
        "printf 'BEGIN_{list}_LIST\\n{entry}\\nEND_{list}_LIST\\n' >'my choice'
         export TAU_OPTIONS='-optTauSelectFile=\"my choice\"'\n"
    )
}

/// How many places in an object or a function of it call a hook on entry.
fn entry_hooks(shop: &Workshop, arguments: &str) -> usize {
    let code = shop.sh(&format!(
        "objdump -dr -j .text -j .text.startup {arguments}"
    ));
    code.matches("__tau_entry").count() + code.matches("__cyg_profile_func_enter").count()
}

#[test]
fn a_select_file_is_built_into_the_program() {
    let shop = workshop();
    let built_with = |list: &str, entry: &str| {
        let build = "make -sB CC=tau_cc.sh; rm 'my choice'; ./program";
        shop.profile_from(&(selecting(list, entry) + build))
    };
    assert_calls(&built_with("EXCLUDE", "step"), &ALL[..3]);
    assert_calls(&built_with("INCLUDE", "step#"), &ALL[2..]);
    assert_calls(&built_with("FILE_INCLUDE", "w*.c"), &ALL[1..]);
    assert_calls(&built_with("FILE_EXCLUDE", "work.c"), &ALL[..1]);
    assert_eq!(entry_hooks(&shop, "work.o"), 0);
    assert!(
        !shop
            .sh("readelf -lW program | grep GNU_STACK")
            .contains("RWE")
    );
}

#[test]
fn an_included_function_is_timed_though_it_would_be_inlined() {
    for (c, cxx) in each_compiler() {
        let shop = workshop();
        for flags in ["-O2", "-O2 -flto"] {
            let build = format!(
                "TAU_CC={c} tau_cc.sh {flags} -c grid.c; TAU_CC={c} tau_cc.sh {flags} grid.o; ./a.out"
            );
            let profile = shop.profile_from(&(selecting("INCLUDE", "blend") + &build));
            assert_calls(&profile, &[("blend", 10)]);
        }
        let build = format!("TAU_CXX={cxx} tau_cxx.sh -O2 particles.cpp; ./a.out");
        let profile =
            shop.profile_from(&(selecting("INCLUDE", "Particles<#>::flux\\ntwice") + &build));
        let timed = calls(&profile);
        assert_eq!(timed[0], ("Particles<long, 4>::flux(int)".into(), 2));
        assert!(timed.len() == 2 && timed[1].0 == "twice(int)", "{timed:?}");
    }
}

#[test]
fn the_functions_around_an_included_one_are_still_inlined() {
    for (c, _) in each_compiler() {
        let shop = workshop();
        shop.sh(&(selecting("INCLUDE", "blend") + &format!("TAU_CC={c} tau_cc.sh -O2 -c grid.c")));
        let symbols = shop.sh("nm grid.o");
        assert!(
            symbols.contains(" blend") && !symbols.contains(" cell") && !symbols.contains(" half")
        );
    }
}

#[test]
fn gcc_times_an_included_fortran_routine() {
    if have("gfortran") {
        let script = selecting("INCLUDE", "SERIES::ADD") + "tau_f90.sh -O2 sums.f90; ./a.out";
        let timed = calls(&workshop().profile_from(&script));
        assert!(
            timed.len() == 1 && timed[0].0.ends_with("add") && timed[0].1 == 2,
            "{timed:?}"
        );
    }
}

#[test]
fn gcc_hooks_no_accessor_whose_name_is_part_of_an_included_one() {
    if machine_has("x86-64", cfg!(target_arch = "x86_64")) {
        let shop = workshop();
        let build = "tau_cc.sh -O2 -c grid.c; tau_cc.sh grid.o; ./a.out";
        let profile = shop.profile_from(&(selecting("INCLUDE", "sweep_half") + build));
        assert_calls(&profile, &[("sweep_half", 1)]);
        assert_eq!(entry_hooks(&shop, "grid.o"), 1);
    }
}

#[test]
fn gcc_compiles_no_hooks_into_what_is_excluded() {
    if !machine_has("x86-64", cfg!(target_arch = "x86_64")) {
        return;
    }
    let shop = workshop();
    for (list, entry) in [("FILE_EXCLUDE", "grid.h"), ("EXCLUDE", "touch\\ncell")] {
        for (flags, hooks) in [("-O2", 2), ("-O2 -pipe", 2), ("-O0", 4), ("-O0 -x c++", 4)] {
            let build = format!("tau_cc.sh {flags} -c grid.c; tau_cc.sh grid.o; ./a.out");
            let profile = shop.profile_from(&(selecting(list, entry) + &build));
            assert_eq!(
                [entry_hooks(&shop, "grid.o"), calls(&profile).len()],
                [hooks; 2]
            );
        }
    }
}

#[test]
fn ccache_behind_the_wrapper_sees_a_changed_select_file() {
    if have("ccache") && machine_has("x86-64", cfg!(target_arch = "x86_64")) {
        let shop = workshop();
        for (entry, hooks) in [("touch", 2), ("nothing", 3)] {
            shop.sh(&(selecting("EXCLUDE", entry) + "TAU_CC='ccache gcc' tau_cc.sh -O2 -c grid.c"));
            assert_eq!(entry_hooks(&shop, "grid.o"), hooks);
        }
    }
}
