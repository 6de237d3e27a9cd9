//! What a run's book and its ranks' definitions say is said again when written, and a masked command
//! keeps its arguments apart.

use tau_format::runs::{Member, Record, RunId, layout, secrets};
use tau_format::xml::Definitions;

use super::{bytes_of, profiles};

pub fn seeds() -> Vec<Vec<u8>> {
    let mut definitions = Definitions::default();
    definitions.add(&profiles::sample(0));
    let mut all = bytes_of(&[
        "started=5\ncommand=curl -u me:pw https://a:b@c/ --token=x\nranks=4\njob=cf25a747232c\nside=top\n",
        "process=cf25a747232c:7:9\nis_launched=true\nending=signal SIGKILL\nlabel={\"api_key\": 'Bearer x'}\n",
    ]);
    all.push(definitions.to_bytes());
    all
}

pub fn check(input: &[u8]) -> bool {
    // Writing makes blanks of control characters, and reading trims those.
    let record = Record::parse(Record::parse(input).lines().as_bytes());
    assert_eq!(Record::parse(record.lines().as_bytes()), record);
    let member = Member::parse(Member::parse(input).lines().as_bytes());
    assert_eq!(Member::parse(member.lines().as_bytes()), member);

    let definitions = Definitions::from_bytes(input).inspect(|first| {
        let mut again = Definitions::from_bytes(&first.to_bytes()).unwrap();
        let lines = |it: &Definitions| it.to_bytes().split(|&byte| byte == b'\r').count();
        let before = lines(&again);
        again.merge(&again.clone());
        assert_eq!(lines(&again), before);
    });

    let text = String::from_utf8_lossy(input).replace('\0', "");
    if let Some(id) = RunId::in_head(input) {
        assert_eq!(id.to_string().parse(), Ok(id));
    }
    layout::is_result(&text, input);
    secrets::masked_line(&text);
    let command = secrets::masked_command(text.split(' '));
    let arguments = shlex::split(&command).unwrap();
    assert_eq!(arguments.len(), text.split(' ').count(), "{command}");
    for (given, kept) in text.split(' ').zip(arguments) {
        assert!(
            given == kept || kept.contains("***"),
            "{given:?} became {kept:?}"
        );
    }
    record != Record::default() || member != Member::default() || definitions.is_some()
}
