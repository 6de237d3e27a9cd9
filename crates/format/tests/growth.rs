//! What reading and writing cost. Allocated bytes tell that on a busy machine too.

#![cfg(feature = "read")]

pub mod profiles;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use profiles::*;
use tau_format::read::{Options, Run};
use tau_format::xml::SnapshotWriter;
use tau_format::{Attribute, Profile, ReadError};

struct Counting(AtomicUsize);

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATED: Counting = Counting(AtomicUsize::new(0));

/// Held by each test, since all threads' bytes are counted together.
static TURN: Mutex<()> = Mutex::new(());

/// The bytes allocated to write, and to read, a series whose every step has a new pair and timer.
fn costs(steps: u64) -> [usize; 2] {
    let start = ALLOCATED.0.load(Relaxed);
    let (mut file, mut writer) = (Vec::new(), SnapshotWriter::default());
    for step in 0..steps {
        let name = format!("step {step}");
        let profile = Profile {
            metrics: vec!["TIME".into()],
            metadata: vec![Attribute::new(&name, step)],
            timers: vec![timer(&name, 1, 1.0, 1.0)],
            ..Profile::default()
        };
        let draft = writer.draft(&mut file, &profile, &name, step).unwrap();
        writer.commit(draft);
    }
    let written = ALLOCATED.0.load(Relaxed);
    let (folder, mut pairs) = (tempfile::tempdir().unwrap(), 0);
    let run = Run::find(&put(&folder, "snapshot.0.0.0", file)).unwrap();
    let outcome = run.read::<ReadError>(Options::default(), &|_| true, &mut |visit| {
        pairs = visit.profile.metadata.len() as u64;
        Ok(())
    });
    assert_eq!((outcome.unwrap().mixture.is_none(), pairs), (true, steps));
    [written - start, ALLOCATED.0.load(Relaxed) - written]
}

#[test]
fn ten_times_the_snapshots_cost_about_ten_times_as_much() {
    let _turn = TURN.lock();
    let (few, many) = (costs(200), costs(2000));
    assert!(
        many[0] < 15 * few[0] && many[1] < 15 * few[1],
        "{few:?} {many:?}"
    );
}

#[test]
fn blocks_as_tau_spells_them_do_without_the_xml_parser() {
    let _turn = TURN.lock();
    let thread = |node| Profile {
        metadata: vec![Attribute::new("a", "b"); 20],
        ..sample(node)
    };
    let file = as_merged(&Vec::from_iter((0..300).map(thread)));
    let file = file.replace("\n<interval_data", "<name>final</name>\n<interval_data");
    let cost = |file: &str| {
        let folder = tempfile::tempdir().unwrap();
        let run = Run::find(&put(&folder, "tauprofile.xml", file)).unwrap();
        let start = ALLOCATED.0.load(Relaxed);
        (run.read::<ReadError>(Options::default(), &|_| true, &mut |_| Ok(()))).unwrap();
        ALLOCATED.0.load(Relaxed) - start
    };
    let (quick, slow) = (cost(&file), cost(&file.replace("</thread>", "</thread >")));
    assert!(2 * quick < slow, "{quick} {slow}");
}
