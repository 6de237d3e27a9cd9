use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::*;

const C: &str = "#include <stdio.h>
volatile int sink;
static inline __attribute__((always_inline)) void inner(void) { __asm__ volatile(\"spot: nop\"); }
void __attribute__((noinline)) outer(void) {
    inner();
}
static void __attribute__((noinline)) hidden(void) { sink++; puts(\"a\"); sink++; }
void __long_alias(void) __attribute__((alias(\"last_\")));
void last_(void) { hidden(); sink++; }
";

const FORTRAN: &str = "module grid
contains
subroutine fill(a)
a = 1
end subroutine
end module
subroutine solve(a)
a = 2
end subroutine
program heat
!$omp parallel
print *, 1
!$omp end parallel
end
";

/// A library, in a folder with a blank in its name.
struct Library {
    folder: TempDir,
    path: PathBuf,
    symbols: String,
    build_id: Option<Arc<[u8]>>,
}

impl Library {
    fn build(compiler: &str, file: &str, source: &str) -> Self {
        let folder = TempDir::with_prefix("my run").unwrap();
        std::fs::write(folder.path().join(file), source).unwrap();
        let mut library = Self {
            path: folder.path().join("libx.so"),
            folder,
            symbols: String::new(),
            build_id: None,
        };
        let (compiler, flags) = compiler.split_once(' ').unwrap();
        library.run(&format!(
            "{compiler} -Wl,--build-id {flags} -shared -fPIC {file} -o libx.so"
        ));
        library.symbols = library.run("nm --synthetic libx.so");
        let bytes = std::fs::read(&library.path).unwrap();
        library.build_id = Elf::parse(&bytes).unwrap().build_id().map(Arc::from);
        library
    }

    fn run(&self, commands: &str) -> String {
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-ec", commands])
            .current_dir(&self.folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{commands}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn query(&self, symbol: &str, offset: u64) -> Query {
        let line = self
            .symbols
            .lines()
            .find(|line| line.get(19..) == Some(symbol));
        Query {
            module: self.path.as_path().into(),
            build_id: self.build_id.clone(),
            address: u64::from_str_radix(&line.expect(symbol)[..16], 16).unwrap() + offset,
        }
    }

    /// `function file:line` for each frame, without the file's folder.
    fn named_by(&self, namer: &mut Namer, symbol: &str, offset: u64, is_hurried: bool) -> String {
        let frames = namer
            .name(&[self.query(symbol, offset)], is_hurried)
            .remove(0);
        let text = |frame: &Frame| {
            let Frame {
                function,
                file,
                line,
                is_deferred,
            } = frame;
            let row = format!("{function} [{{{file}}} {{{line}}}]");
            assert_eq!(tau_format::names::timer(row.as_bytes()), row);
            assert_eq!(Deferred::parse(file).is_some(), *is_deferred);
            format!("{function} {}:{line}", file.rsplit('/').next().unwrap())
        };
        Vec::from_iter(frames.iter().map(text)).join(", ")
    }

    fn named(&self, symbol: &str, offset: u64) -> String {
        self.named_by(&mut Namer::default(), symbol, offset, false)
    }

    fn deferred_spot(&self, function: &str) -> String {
        let (id, address) = (
            hex(self.build_id.as_ref().unwrap()),
            self.query("spot", 0).address,
        );
        format!("{function} libx.so@{id}+{address:#x}:0")
    }
}

const SPOT: &str = "inner x.c:3, outer x.c:5";

#[test]
fn debug_information_is_read_wherever_and_however_it_is_kept() {
    let apart = "objcopy --only-keep-debug libx.so x.debug; strip libx.so
                 objcopy --add-gnu-debuglink=x.debug libx.so";
    for (compiler, change) in [
        ("cc -g -O1", "true"),
        (
            "cc -g -O1",
            "objcopy --compress-debug-sections=zlib libx.so",
        ),
        // Older tools know no zstd.
        (
            "cc -g -O1",
            "objcopy --compress-debug-sections=zstd libx.so || ! objcopy --help | grep zstd",
        ),
        ("cc -g -O1", apart),
        ("cc -g -O1 -Wl,--build-id=none", apart),
    ] {
        let library = Library::build(compiler, "x.c", C);
        library.run(change);
        assert_eq!(library.named("spot", 0), SPOT, "{compiler}; {change}");
        assert_eq!(library.named("__long_alias", 0), "last_ x.c:9");
        if library.build_id.is_none() {
            library.run("echo changed >> x.debug");
            assert_eq!(library.named("spot", 0), "outer libx.so:0");
        }
    }
}

#[test]
fn a_stripped_library_has_a_frame_for_each_function_and_defers_nothing() {
    let library = Library::build("cc -O1", "x.c", C);
    library.run("strip libx.so");
    let mut namer = Namer::default();
    let mut named = |symbol, offset| library.named_by(&mut namer, symbol, offset, true);
    let hidden = format!(
        "libx.so+{:#x} libx.so:0",
        library.query("hidden", 0).address
    );
    assert_eq!([named("hidden", 0), named("hidden", 12)], [&*hidden; 2]);
    assert_eq!(named("spot", 0), "outer libx.so:0");
    assert_eq!(named("puts@plt", 4), "puts@plt libx.so:0");
    assert_eq!(namer.metadata(), []);
}

#[test]
fn lines_are_deferred_in_a_hurry_and_beyond_the_budget() {
    let library = Library::build("cc -g -O1", "x.c", C);
    let (mut namer, deferred) = (Namer::default(), library.deferred_spot("outer"));
    assert_eq!(
        library.named_by(&mut Namer::default(), "spot", 0, true),
        SPOT
    );
    library.run(
        "objcopy --dump-section .debug_str=large libx.so; truncate -s 2M large
         objcopy --update-section .debug_str=large libx.so",
    );
    assert_eq!(library.named_by(&mut namer, "spot", 0, true), deferred);
    assert_eq!(spelling::path(&namer.metadata()[0].value), library.path);
    assert_eq!(library.named_by(&mut namer, "spot", 0, false), SPOT);
    assert_eq!(library.named_by(&mut namer, "spot", 0, true), SPOT);

    library.run("truncate -s 11M large; objcopy --update-section .debug_str=large libx.so");
    assert_eq!(library.named("spot", 0), deferred);
}

#[test]
fn a_replaced_or_removed_file_gives_no_name() {
    let library = Library::build("cc -g -O1", "x.c", C);
    let address = library.query("spot", 0).address;
    let expected = library.deferred_spot(&format!("libx.so+{address:#x}"));
    for change in [
        "cc -g -O1 -Douter=other -shared -fPIC x.c -o libx.so",
        "rm libx.so",
    ] {
        library.run(change);
        assert_eq!(library.named("spot", 0), expected);
    }
}

#[test]
fn cpp_and_fortran_names_are_as_in_the_source() {
    let source = "namespace mesh { int relax(int a) { return a; } }";
    let library = Library::build("c++ -g", "x.cpp", source);
    assert_eq!(
        library.named("_ZN4mesh5relaxEi", 0),
        "mesh::relax(int) x.cpp:1"
    );

    let symbols = ["__grid_MOD_fill", "solve_", "MAIN__", "MAIN__._omp_fn.0"];
    let library = Library::build("gfortran -g -fopenmp", "x.f90", FORTRAN);
    assert_eq!(
        symbols.map(|symbol| library.named(symbol, 0)),
        [
            "grid::fill x.f90:3",
            "solve x.f90:7",
            "heat x.f90:10",
            "heat._omp_fn.0 x.f90:11"
        ]
    );
    library.run("strip libx.so");
    assert_eq!(library.named("solve_", 0), "solve libx.so:0");
}

#[test]
fn lambdas_and_contained_procedures_have_the_names_of_their_hosts() {
    let all_names = |library: &Library, symbol: &str| {
        let names = (0..200).flat_map(|offset| {
            let frames = Namer::default()
                .name(&[library.query(symbol, offset)], false)
                .remove(0);
            Vec::from_iter(frames.iter().map(|frame| frame.function.clone()))
        });
        BTreeSet::from_iter(names)
    };
    let source = "volatile int x; extern \"C\" void host() { [] { x = 1; }(); [] { x = 2; }(); }";
    let names = all_names(&Library::build("c++ -g -O2", "x.cpp", source), "host");
    assert!(
        (1..=2).all(|n| names.contains(&format!("host::{{lambda#{n}}}::operator()"))),
        "{names:?}"
    );

    let source = "module m\ncontains\nsubroutine solve(s)\ncall step\ncontains\nsubroutine step\n\
                  s = s * s\nend subroutine\nend subroutine\nend module\n";
    for (compiler, symbol) in [
        ("gfortran -g", "step.0"),
        ("gfortran -g -O2", "__m_MOD_solve"),
    ] {
        let names = all_names(&Library::build(compiler, "x.f90", source), symbol);
        assert!(names.contains("m::solve::step"), "{names:?}");
    }
}

#[test]
fn the_vdso_is_read_from_memory() {
    let image = vdso::image().unwrap();
    let queries = Vec::from_iter((0..image.len() as u64).step_by(4).map(|address| Query {
        module: Path::new("[vdso]").into(),
        build_id: None,
        address,
    }));
    let named = Namer::default().name(&queries, false);
    assert!(
        named
            .iter()
            .any(|it| it[0].function.ends_with("clock_gettime"))
    );
    assert!(named.iter().all(|it| it[0].file == "[vdso]"));
}

#[test]
fn a_loaded_file_without_a_build_id_gives_no_name_once_it_is_replaced() {
    let library = Library::build("cc -g -O1 -Wl,--build-id=none", "x.c", C);
    let _loaded = map(&library.path).unwrap();
    library
        .run("cc -O1 -Douter=other -Wl,--build-id=none -shared -fPIC x.c -o new; mv new libx.so");
    let address = library.query("spot", 0).address;
    assert_eq!(
        library.named("spot", 0),
        format!("libx.so+{address:#x} libx.so:0")
    );
}

#[test]
fn a_damaged_file_still_gives_a_frame_for_each_address() {
    let library = Library::build("cc -g -O1", "x.c", C);
    let sound = std::fs::read(&library.path).unwrap();
    let queries = ["spot", "hidden", "puts@plt"].map(|symbol| library.query(symbol, 0));
    for start in (0..sound.len() - 8).step_by(61) {
        let mut damaged = sound.clone();
        damaged[start..start + 8].fill(0xff);
        std::fs::write(&library.path, damaged).unwrap();
        let named = Namer::default().name(&queries, false);
        assert!(
            named.len() == 3 && named.iter().all(|it| !it.is_empty()),
            "{start}"
        );
    }
}
