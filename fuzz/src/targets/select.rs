//! A select file says the same in UTF-16, an entry matches its own text, and what a list excludes is
//! what it would include. An input is the file and a timer's name.

use tau_select::Selection;

use super::{halves, joined};

pub fn seeds() -> Vec<Vec<u8>> {
    let lists = "# why\nBEGIN_EXCLUDE_LIST\nvoid ns::fi*(double **, #) C # small\n\"#il#\"\n\
        sum<…>(…) [a.cc:3] (throttled)\nGRID::INNER\nEND_EXCLUDE_LIST\nbegin_include_list\n\
        A::operator*\nf [{/my%20run/a.c} {3,0}]\nend_include_list\nBEGIN_FILE_EXCLUDE_LIST\n\
        ../src/./lib/\n*.h\nEND_FILE_EXCLUDE_LIST\nBEGIN_INSTRUMENT_SECTION\nloops\n";
    let timers = [
        "int Box@geo::sum[abi:cxx11]<int, 2>(int) const._omp_fn.0 [{/s/a.cc} {3,0}]",
        "grid::edge::inner [{/src/lib/a.F90} {3,0}]",
    ];
    timers.map(|timer| joined(lists, timer)).into()
}

pub fn check(input: &[u8]) -> bool {
    let (file, timer) = halves(input);
    let (text, timer) = (
        String::from_utf8_lossy(file),
        String::from_utf8_lossy(timer),
    );
    let selection = Selection::parse(file);
    let marked = format!("\u{feff}{}", text.strip_prefix('\u{feff}').unwrap_or(&text));
    let wide = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
    let verdict = |selection: &Selection| (selection.admits(&timer), selection.warning());
    let Ok(selection) = selection else {
        assert!(Selection::parse(&wide).is_err());
        return false;
    };
    // Each is matched against all.
    for entry in selection.search().finish().into_iter().take(8) {
        let alone = |list| format!("BEGIN_{list}_LIST\n\"{}\"", entry.text);
        let [included, excluded] =
            ["INCLUDE", "EXCLUDE"].map(|list| Selection::parse(alone(list).as_bytes()).unwrap());
        assert_ne!(included.admits(&timer), excluded.admits(&timer));
        let is_named = included.admits_function(entry.text, "", None);
        assert!(is_named || entry.text.contains('"'), "{entry:?}");
    }
    assert_eq!(
        verdict(&Selection::parse(&wide).unwrap()),
        verdict(&selection)
    );
    selection.admits_function(&timer, &timer, Some(&timer));
    true
}
