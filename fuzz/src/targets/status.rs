//! A status names only frames that it has, and says the same when written.

use tau_format::status::Status;

pub fn seeds() -> Vec<Vec<u8>> {
    let lines = "hot=5 f\ncommunicator=7:4:4:1:2\nframe=f\nframe=g\nthread=1 2 3\ntimer=t\nstack=1 0\n\
        call=9 true MPI_Waitall\nsite=s\nbytes=8\nwait=send 7:4:4:1:2 1 2\nwait=receive - - 0\n\
        wait=collective - MPI_Barrier\nwait=unknown\nend=\n";
    vec![Status::parse(lines).unwrap().to_string().into()]
}

pub fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let Some(status) = Status::parse(&text) else {
        return false;
    };
    let mut places = status.threads.iter().flat_map(|thread| &thread.stack);
    assert!(places.all(|&place| place < status.frames.len()));
    let again = Status::parse(&status.to_string()).unwrap();
    // Those are written as blanks.
    if !text.contains(|letter: char| letter.is_control() && letter != '\n') {
        assert_eq!(again, status);
    }
    true
}
