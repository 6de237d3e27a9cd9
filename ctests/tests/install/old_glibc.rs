//! What `make test` can afford of the tarball's promise; `make test-dist` checks all of it.

use std::process::Command;

use crate::harness::{Workshop, available, can_build, output_of, repository, stage};

/// The words that `make dist` compiles with.
fn old_compiler() -> Option<String> {
    let ask = |arguments: &[&str]| {
        let mut make = Command::new("make");
        make.current_dir(repository()).env_remove("MAKEFLAGS");
        let rule = "--eval=value-%: ; @echo $($*)";
        output_of(make.args(["-s", rule]).args(arguments))
            .trim()
            .to_owned()
    };
    if !can_build() {
        return None;
    }
    let sysroot = repository().join(ask(&["value-DIST_SYSROOT"]));
    available("`make sysroot`", sysroot.exists()).then(|| {
        let given = format!("SYSROOT={}", sysroot.display());
        format!("cc {}", ask(&[&given, "value-SYSROOT_FLAGS"]))
    })
}

#[test]
fn the_archives_need_nothing_that_the_oldest_glibc_lacks() {
    let Some(cc) = old_compiler() else {
        return;
    };
    let (shop, repository) = (Workshop::new("install"), repository().display());
    let checker = format!("{repository}/packaging/check-glibc 2.28 tree");
    let check = format!("CC='{cc}' {checker}");
    shop.sh(&format!(
        "mkdir tree; cp $TAU/lib/*.a $TAU/lib/tau/module.o tree; {check}
         rm tree/*; cp {repository}/target/preload/*.a tree
         CC='{cc} -Wl,--gc-sections,--version-script={repository}/crates/preload/exports.map' {checker}"
    ));

    // gettid came with glibc 2.30.
    let said = shop.sh(&format!(
        "rm tree/*; echo 'int gettid(void); int main(void) {{ return gettid(); }}' >late.c
         cc -c -fPIC late.c; ar cr tree/late.a late.o; cc late.o -o tree/program
         {cc} -shared late.o -o tree/late.so; ! {check}"
    ));
    for (file, need) in [
        ("late.a", "gettid"),
        ("late.so", "gettid"),
        ("program", "GLIBC_2.30"),
    ] {
        let is_told =
            |line: &str| line.starts_with(&format!("tree/{file} ")) && line.contains(need);
        assert!(said.lines().any(is_told), "{file}");
    }
}

#[test]
fn dist_refuses_a_tree_that_needs_a_later_glibc() {
    if !can_build() {
        return;
    }
    stage();
    let mut make = Command::new("flock");
    make.args([
        "Makefile",
        "make",
        "dist",
        "SYSROOT=/",
        "GLIBC=2.3",
        "DIST=refused",
    ]);
    let made = make
        .current_dir(repository())
        .env_remove("MAKEFLAGS")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&made.stderr);
    assert!(
        said.contains("bin/tauprof needs what glibc 2.3 lacks"),
        "{said}"
    );
    assert!(!made.status.success() && !repository().join("target/dist/refused.tar.gz").exists());
}
