//! The committed header is the one that the build generates.

const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/TauCAPI.h"));
const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/Profile/TauCAPI.h");

#[test]
fn the_committed_header_is_current() {
    if std::env::var_os("TAU_REFRESH_HEADER").is_some() {
        std::fs::write(COMMITTED, GENERATED).unwrap();
    }
    let committed = std::fs::read_to_string(COMMITTED).unwrap();
    assert!(
        committed == GENERATED,
        "the header is stale: run `make header`"
    );
}
