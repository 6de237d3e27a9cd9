//! The profiles of runs that are too large to make here.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use tau_format::xml::{self, Definitions};
use tau_format::{Attribute, Distribution, EventRow, Profile, TimerRow, Values, names, text};

use crate::Result;

/// With these, a rank has the 6 kB of metadata that TAU writes.
const METADATA_PAIRS: usize = 85;
/// The ranks take these in turn, or writing them would take minutes.
const DIFFERENT_RANKS: i32 = 37;

#[derive(Clone, Copy)]
pub struct Shape {
    pub ranks: i32,
    pub timers: u64,
    /// TAU's files have none.
    pub has_distributions: bool,
}

impl Shape {
    fn profiles(self) -> Vec<Profile> {
        Vec::from_iter((0..DIFFERENT_RANKS.min(self.ranks)).map(|rank| profile(rank, self)))
    }

    /// Each rank also has an event of its own, as in a communication matrix.
    pub fn write_folder(self, folder: &Path) -> Result<()> {
        fs::create_dir(folder)?;
        let mut files = Vec::new();
        for profile in self.profiles() {
            let mut file = Vec::new();
            text::write(&mut file, &profile, 0)?;
            files.push(String::from_utf8(file)?);
        }
        for (rank, file) in (0..self.ranks).zip(files.iter().cycle()) {
            let events = "1 userevents\n# eventname numevents max min mean sumsqr";
            let file =
                format!("{file}{events}\n\"Message size sent to node {rank}\" 2 8 8 8 128\n");
            fs::write(folder.join(format!("profile.{rank}.0.0")), file)?;
        }
        Ok(())
    }

    pub fn write_merged(self, path: &Path) -> Result<()> {
        self.write_merged_with_traffic(path, &[])
    }

    /// Each rank sends to those that are `steps` further on.
    pub fn write_merged_with_traffic(self, path: &Path, steps: &[i32]) -> Result<()> {
        const END: &str = "</atomic_data>\n</profile>\n</profile_xml>\n";
        let (mut profiles, mut definitions) = (self.profiles(), Definitions::default());
        profiles.iter().for_each(|profile| definitions.add(profile));
        // An event's id is then its receiver's rank.
        let receivers = 0..if steps.is_empty() { 0 } else { self.ranks };
        let events = receivers.map(|rank| EventRow {
            name: format!("{}{rank}", names::mpi::SENT_TO),
            ..EventRow::default()
        });
        definitions.add(&Profile {
            events: events.collect(),
            ..Profile::default()
        });
        let mut out = BufWriter::with_capacity(1 << 20, File::create(path)?);
        definitions.write(&mut out)?;
        let mut blocks = Vec::new();
        for profile in &mut profiles {
            let mut block = Vec::new();
            profile.id.node = i32::MAX;
            xml::write_merged_thread(&mut block, &definitions, profile, 1)?;
            let block = str::from_utf8(&block)?
                .strip_suffix(END)
                .ok_or("a block ends otherwise")?;
            blocks.push(Vec::from_iter(
                block.split(&i32::MAX.to_string()).map(String::from),
            ));
        }
        for (rank, parts) in (0..self.ranks).zip(blocks.iter().cycle()) {
            out.write_all(parts.join(&rank.to_string()).as_bytes())?;
            for step in steps {
                let peer = (rank + step).rem_euclid(self.ranks);
                let size = 1 + scatter(rank as u64 + peer as u64) % 100_000;
                writeln!(out, "{peer} 100 {size} {size} {size} {}", 100 * size * size)?;
            }
            out.write_all(END.as_bytes())?;
        }
        Ok(out.flush()?)
    }
}

fn scatter(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40
}

fn profile(rank: i32, shape: Shape) -> Profile {
    let timer = |number: u64| {
        let scattered = scatter(rank as u64 * shape.timers + number);
        let (calls, exclusive) = (20 * (1 + scattered % 500), scattered as f64 / 8.0);
        let bin = |step: u8| {
            (
                exclusive / calls as f64 * (0.81 + f64::from(step) / 50.0),
                calls / 20,
            )
        };
        let durations = shape
            .has_distributions
            .then(|| Distribution::new(bin(0).0, bin(19).0, (0..20).map(bin)));
        TimerRow {
            name: format!("void solver::step_{number}(int)").into(),
            groups: "TAU_USER".into(),
            calls,
            child_calls: 0,
            values: [Values {
                exclusive,
                inclusive: exclusive,
            }]
            .into(),
            durations: durations.flatten().map(Box::new),
        }
    };
    let mut profile = Profile {
        metrics: vec!["TIME".into()],
        metadata: (0..METADATA_PAIRS)
            .map(|pair| Attribute::new(format!("TAU_SETTING_{pair}"), "off"))
            .collect(),
        timers: (0..shape.timers).map(timer).collect(),
        ..Profile::default()
    };
    profile.id.node = rank;
    profile.metadata.extend([
        Attribute::new("Hostname", format!("node{}", rank)),
        Attribute::new("Starting Timestamp", 1_000_000 + rank),
        Attribute::new("pid", 1000 + rank),
    ]);
    let total = profile
        .timers
        .iter()
        .map(|row| row.values[0].exclusive)
        .sum();
    let root = &mut profile.timers[0];
    (root.name, root.calls, root.durations) = (names::ROOT.into(), 1, None);
    root.values[0].inclusive = total;
    profile
}
