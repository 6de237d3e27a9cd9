//! A name that was made safe is left alone and misleads no reader, and each kind of row's name is read
//! as it was made.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tau_format::names::samples::{Frame, Stack};
use tau_format::names::{self, calls, heap, io, mpi, openmp, waits};
use tau_symbols::{Deferred, spelling};

pub fn seeds() -> Vec<Vec<u8>> {
    super::bytes_of(&[
        "void f(int) C [{a/b.c} {13,1}-{16,1}] [THROTTLED]",
        "f  [ <n> = <5>, <m> = <6> ]  ",
        "parallel [OpenMP location: file:a.c <31, 48>] line:",
        "!$omp parallel @a.f:31",
        "a => [CONTEXT] a => [UNWIND] /a.c.3 [@] g [{/a.c} {9}] => [SAMPLE] UNRESOLVED /l.so ADDR 0x1",
        "Call site time (us) <bytes=64..127> : [CALLSITE] MPI_Send() [@] [f] [{a.c} {88}]",
        "Bytes Read <file=a> : Heap Held at Peak : main => read()",
        "OpenMP_Sync_Region_Barrier_Implicit main:7 [{a.c} {7,0}]",
        "/opt/petsc@3.20/libx.so@c0ffee+0x1a4f",
        "TAU_MESSAGE | MY \"G\" || TAU_IO|TAU_IO",
    ])
}

pub fn check(input: &[u8]) -> bool {
    let timer = names::timer(input);
    assert_eq!(names::timer(timer.as_bytes()), timer);
    assert!(
        !timer.contains("=>") && !timer.trim().is_empty(),
        "{timer:?}"
    );
    assert!(!timer.contains(|it: char| it.is_control() && it != '\t'));
    let event = names::event(input);
    assert_eq!(names::event(event.as_bytes()), event);
    let groups = names::groups(input);
    assert!(
        groups.len() <= 1000 && !groups.contains(['"', ' ', '\n']),
        "{groups:?}"
    );

    let text = &*names::decoded(input);
    let words = text.split([' ', '\t']).filter(|word| !word.is_empty());
    assert_eq!(names::identity(text), Vec::from_iter(words).join(" "));

    let file = io::file(input);
    let row = io::of_file("Bytes Read", &file) + " : f";
    assert_eq!(io::parse(&row), Some(("Bytes Read", &*file, Some("f"))));
    assert_eq!(names::identity(&names::event(row.as_bytes())), row);
    let path = Path::new(OsStr::from_bytes(input));
    assert_eq!(spelling::path(&spelling::of(path)).as_os_str(), path);

    if let Some(place) = Deferred::parse(text) {
        assert_eq!(Deferred::parse(&place.to_string()), Some(place));
    }
    if let Some((event, site)) = mpi::SiteEvent::parse(text) {
        assert_eq!(
            mpi::SiteEvent::parse(&event.name(site)),
            Some((event, site))
        );
    }
    if let Some(stack) = Stack::parse(text) {
        assert!(text.starts_with(stack.timer));
        stack.frames().for_each(|frame| drop(Frame::parse(frame)));
    }
    _ = mpi::parse_site(text).map(|site| site.1.count());
    _ = (
        io::parse(text),
        heap::parse_holder(text),
        openmp::parse(text),
    );
    _ = (
        names::hooked_function(text),
        calls::Call::of(text),
        waits::is_wait(text),
    );
    true
}
