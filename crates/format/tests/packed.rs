//! Packed profiles: ours come back whole, and ParaProf's give what TAU measured.

#![cfg(feature = "read")]

pub mod profiles;

use std::io::Read;

use profiles::*;
use tau_format::packed::Packer;
use tau_format::read::{Options, Run};
use tau_format::{Attribute, Profile, ReadError};

fn packed(threads: &[Profile]) -> Vec<u8> {
    let mut packer = Packer::new([(); 2].map(|()| tempfile::tempfile().unwrap()));
    threads.iter().for_each(|one| packer.add(one).unwrap());
    let mut bytes = Vec::new();
    packer.finish(&mut bytes).unwrap();
    bytes
}

fn unzipped(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes)
        .read_to_end(&mut plain)
        .unwrap();
    plain
}

/// The threads, and the notices.
fn read(bytes: &[u8]) -> Result<(Vec<Profile>, Vec<String>), ReadError> {
    let (folder, mut all) = (tempfile::tempdir().unwrap(), Vec::new());
    put(&folder, "run.ppk", bytes);
    let outcome = Run::find(folder.path())?.read(Options::default(), &|_| true, &mut |visit| {
        all.push(visit.profile.clone());
        Ok::<_, ReadError>(())
    })?;
    Ok((all, outcome.notices))
}

#[test]
fn values_distributions_and_metadata_come_back() {
    let mut threads = [sample(0), sample(1), sample(5)];
    threads[1].timers.remove(1);
    threads[2].events[0].count = 5_000_000_000;
    threads[2].timers[2].name = "nul \0 and 𝛑".into();
    threads[0]
        .metadata
        .push(Attribute::new("input", "é𝛑".repeat(30_000)));
    let (read, notices) = read(&packed(&threads)).unwrap();
    assert_eq!((read.len(), notices.len()), (3, 0));
    for (mut read, mut written) in read.into_iter().zip(threads) {
        written.metadata[3] = Attribute::new("size (in call 3 of solve)", 64);
        for profile in [&mut read, &mut written] {
            profile.metadata.sort_by(|a, b| a.name.cmp(&b.name));
            (profile.timers.iter_mut())
                .for_each(|row| row.name = row.name.trim().to_owned().into());
        }
        assert_eq!(comparable(&read), comparable(&written));
    }
}

/// A file as Java's `DataOutput` writes it.
#[derive(Default)]
struct Java(Vec<u8>);

impl Java {
    fn ints(&mut self, values: &[i32]) -> &mut Self {
        self.0
            .extend(values.iter().flat_map(|value| value.to_be_bytes()));
        self
    }

    fn doubles(&mut self, values: &[f64]) -> &mut Self {
        self.0
            .extend(values.iter().flat_map(|value| value.to_be_bytes()));
        self
    }

    fn texts(&mut self, texts: &[&str]) -> &mut Self {
        for text in texts {
            self.0.extend((text.len() as u16).to_be_bytes());
            self.0.extend(text.bytes());
        }
        self
    }

    fn start(version: i32, readable_since: i32) -> Self {
        let mut file = Self(b"\0P\0P\0K".into());
        file.ints(&[version, readable_since]);
        file
    }

    /// All after the metadata, for ranks 0 and 1.
    fn rest(&mut self) -> &[u8] {
        self.ints(&[1]).texts(&["TIME"]).ints(&[3]);
        self.texts(&["TAU_USER", "TAU_CALLPATH_DERIVED", "TAU_SAMPLE"])
            .ints(&[5]);
        for (name, group) in [
            ("solve", 0),
            ("main", 0),
            ("step => solve", 1),
            ("[CONTEXT] main => [SUMMARY] f [{f.c}]", 2),
            (
                "[CONTEXT] main => [SUMMARY] f [{f.c}] => [SAMPLE] f [{f.c} {3}]",
                2,
            ),
        ] {
            self.texts(&[name]).ints(&[1, group]);
        }
        self.ints(&[1]).texts(&["size"]).ints(&[2]);
        for (rank, count) in [(0, 3), (1, i32::MAX)] {
            self.ints(&[rank, 0, 0, 5]);
            for (timer, time) in (0..).zip([40.0, 90.0, 40.0, 30.0, 30.0]) {
                self.ints(&[timer]).doubles(&[100.0, 0.0, 7.5, time]);
            }
            self.ints(&[1, 0, count]).doubles(&[1.0, 9.0, 4.0, 86.0]);
        }
        &self.0
    }
}

#[test]
fn the_first_version_is_read_without_the_rows_that_paraprof_derives() {
    let mut file = Java::start(1, 1);
    let (threads, notices) = read(file.ints(&[4, -1]).rest()).unwrap();
    let rows =
        Vec::from_iter((threads[0].timers.iter()).map(|row| (&*row.name, row.values[0].inclusive)));
    let sample = "[CONTEXT] main => [SAMPLE] f [{f.c} {3}]";
    assert_eq!(rows, [("main", 90.0), ("solve", 40.0), (sample, 30.0)]);
    let size = &threads[0].events[0];
    assert_eq!(
        (size.count, size.min, size.max, size.mean),
        (3, 1.0, 9.0, 4.0)
    );
    assert!(notices[0].contains("\"size\" as 2147483647"), "{notices:?}");
}

#[test]
fn a_distribution_that_paraprof_takes_for_common_stays_with_its_thread() {
    let text = as_text(&sample(0), 0);
    let (_, stored) = text.split_once("(TIME): solve</name><value>").unwrap();
    let stored = stored.split_once('<').unwrap().0;
    let mut file = Java::start(3, 2);
    file.ints(&[0, 4, -1, 2]);
    file.texts(&[
        "Hostname",
        "first",
        "TAU Distribution (TIME): solve",
        stored,
    ]);
    file.ints(&[2, 1, 0, 0, 1])
        .texts(&["Hostname", "second"])
        .ints(&[0, 0, 0, 0]);
    let (threads, _) = read(file.rest()).unwrap();
    let found = |rank: usize| {
        let calls = threads[rank].timers[1]
            .durations
            .as_ref()
            .map(|it| it.count());
        (threads[rank].metadata_value("Hostname"), calls)
    };
    assert_eq!(
        [found(0), found(1)],
        [(Some("first"), Some(100)), (Some("second"), None)]
    );
}

#[test]
fn a_pair_that_its_call_gives_a_reserved_name_is_left_out() {
    let mut profile = sample(0);
    let clean = packed(std::slice::from_ref(&profile));
    let mut on_a_call = profile.metadata.iter().filter(|it| it.context.is_some());
    profile.metadata.push(Attribute {
        name: "TAU Distribution (TIME):".into(),
        ..on_a_call.next().unwrap().clone()
    });
    assert_eq!(packed(&[profile]), clean);
}

#[test]
fn a_cut_a_changed_byte_and_a_later_version_are_refused() {
    let file = packed(&[sample(0), sample(1)]);
    for whole in [&file, &unzipped(&file)] {
        read(whole).unwrap();
        for end in (0..whole.len()).rev().step_by(5) {
            read(&whole[..end]).unwrap_err();
        }
    }
    for place in (10..file.len()).step_by(7) {
        let mut changed = file.clone();
        changed[place] ^= 0x10;
        read(&changed).unwrap_err();
    }
    let cause = |file: &mut Java| read(&file.0).unwrap_err().cause;
    assert!(cause(&mut Java::start(3, 3)).contains("newer reader"));
    assert!(cause(Java::start(1, 1).ints(&[0, 0, 0, i32::MAX])).contains("limit of 5000000 names"));
}
