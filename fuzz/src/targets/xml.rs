//! An XML file reads the same with the quick path as with the parser alone, and survives being written.

use tau_format::xml::{self, Definitions, Snapshot};
use tau_format::{Profile, ReadError};

use super::fixture;
use super::profiles::*;
use crate::scratch;

const START: &str = "<profile_xml>";
/// It is the same to the parser, and no block to the quick path.
const SPACED_START: &str = "<profile_xml >";

fn merged(threads: &[Profile]) -> Vec<u8> {
    let (mut bytes, mut definitions) = (Vec::new(), Definitions::default());
    threads.iter().for_each(|one| definitions.add(one));
    definitions.write(&mut bytes).unwrap();
    for one in threads {
        xml::write_merged_thread(&mut bytes, &definitions, one, 7).unwrap();
    }
    bytes
}

pub fn seeds() -> Vec<Vec<u8>> {
    let definitions = "<profile_xml><definitions thread=\"*\"><metric id=\"0\"><name>TIME</name></metric>\
        <event id=\"0\"><name>a</name><group>G</group></event>\
        <userevent id=\"0\"><name>e</name></userevent></definitions></profile_xml>";
    let thread = |node| {
        format!(
            "<profile_xml><thread id=\"{node}\" node=\"{node}\" context=\"0\" thread=\"0\"><metadata>\
             <attribute><name>a&amp;</name><value><![CDATA[<]]></value></attribute></metadata></thread>\
             <definitions thread=\"{node}\"><metric id=\"0\"><name>TIME</name><units>u</units></metric>\
             </definitions><profile thread=\"{node}\"><name>final</name><timestamp>5</timestamp>\
             <interval_data metrics=\"0\">0 1 0 2 3\n</interval_data>\
             <atomic_data>0 1 2 2 2 4</atomic_data></profile></profile_xml>\n\0"
        )
    };
    let statistics = ["total", "mean_all", "mean_no_null", "min_no_null", "max_no_null"].map(|name| {
        format!(
            "<derivedprofile derivedentity=\"{name}\"><derivedinterval_data metrics=\"0\">0 1 0 2 3\
             </derivedinterval_data><derivedatomic_data>0 1 2 2 2 4</derivedatomic_data></derivedprofile>"
        )
    });
    vec![
        fixture("crates/format/tests/fixtures/v1/snapshot.0.0.0"),
        fixture("crates/format/tests/fixtures/v1/tauprofile.xml"),
        format!("{definitions}{}{}", thread(0), thread(1)).into(),
        format!("{definitions}{START}{}</profile_xml>", statistics.concat()).into(),
    ]
}

fn has(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|it| it == text.as_bytes())
}

fn by_parser_alone(input: &[u8]) -> Result<Vec<Snapshot>, ReadError> {
    let (mut spaced, mut rest) = (Vec::new(), input);
    while let Some(&byte) = rest.split_off_first() {
        spaced.push(byte);
        if spaced.ends_with(START.as_bytes()) {
            spaced.insert(spaced.len() - 1, b' ');
        }
    }
    xml::read_file(&scratch::put("spaced.xml", spaced))
}

fn shown(snapshots: &[Snapshot]) -> String {
    let parts = snapshots
        .iter()
        .map(|it| (&it.label, it.timestamp, &it.profile));
    format!("{:?}", Vec::from_iter(parts)).replace(SPACED_START, START)
}

pub fn check(input: &[u8]) -> bool {
    let path = scratch::put("tauprofile.xml", input);
    _ = read_run(&path, |_| true);
    match (xml::read_file(&path), by_parser_alone(input)) {
        (Ok(mut quick), Ok(slow)) => {
            if quick != slow {
                assert_eq!(shown(&quick), shown(&slow));
            }
            if let Some(last) = quick.pop() {
                check_round_trip(last.profile);
            }
            true
        }
        (Ok(_), Err(error)) => panic!("only the parser refuses it: {error}"),
        (Err(error), slow) => {
            check_refusal(&error);
            // A file is cut into blocks at their tags, even within a comment or the like.
            assert!(
                slow.is_err() || has(input, "<!") || has(input, "<?"),
                "{error}"
            );
            false
        }
    }
}

fn check_round_trip(profile: Profile) {
    let mut written = fit_to_write(profile);
    // A run has each metric once.
    written.metrics = Vec::from_iter((0..written.metrics.len()).map(|place| place.to_string()));
    let file = scratch::put("again.xml", merged(std::slice::from_ref(&written)));
    let read = xml::read_file(&file).unwrap().remove(0).profile;
    assert_rows_came_back(&written, &read, |_, times| times.map(|it| it.max(0.0)));
}
