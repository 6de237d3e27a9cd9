//! Whole jobs in one thread: what each rank sends, receives and writes, and the file that they make.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::c_int;
use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll, Waker};

use rustc_hash::FxHashMap;
use tau_format::xml::Definitions;

use super::protocol::{self, GROUP, Rank, Round};
use crate::job::tree::Place;

#[derive(Default)]
struct Job {
    letters: RefCell<FxHashMap<(c_int, c_int), Vec<u8>>>,
    /// The ranks that have something new to look at.
    awake: RefCell<VecDeque<c_int>>,
    file: RefCell<Vec<u8>>,
    /// A rank that cannot reach the file.
    stranger: Option<c_int>,
    /// One that has no profile to give.
    broken: Option<c_int>,
}

struct Simulated<'a> {
    job: &'a Job,
    place: Place,
    messages: Cell<usize>,
    bytes: Cell<usize>,
}

impl Simulated<'_> {
    fn count(&self, bytes: usize) {
        self.messages.set(self.messages.get() + 1);
        self.bytes.set(self.bytes.get() + bytes);
    }
}

impl Rank for Simulated<'_> {
    fn place(&self) -> Place {
        self.place
    }

    async fn send(&self, to: c_int, bytes: &[u8]) -> io::Result<()> {
        self.count(bytes.len());
        let way = (self.place.rank, to);
        self.job.letters.borrow_mut().insert(way, bytes.into());
        self.job.awake.borrow_mut().push_back(to);
        // Like MPI, it may wait until the message has been taken.
        poll_fn(|_| match self.job.letters.borrow().contains_key(&way) {
            true => Poll::Pending,
            false => Poll::Ready(Ok(())),
        })
        .await
    }

    async fn receive(&self, from: c_int, bytes: &mut [u8]) -> io::Result<()> {
        let take = || {
            self.job
                .letters
                .borrow_mut()
                .remove(&(from, self.place.rank))
        };
        bytes.copy_from_slice(&poll_fn(|_| take().map_or(Poll::Pending, Poll::Ready)).await);
        self.count(bytes.len());
        self.job.awake.borrow_mut().push_back(from);
        Ok(())
    }

    async fn save(&self, round: &impl Round) -> bool {
        let mut own = Vec::new();
        let is_filled = round.fill(b"file", &mut own).await.is_ok();
        is_filled && self.write_part(b"file", 0, &own).is_ok()
    }

    fn write_part(&self, name: &[u8], offset: u64, bytes: &[u8]) -> io::Result<()> {
        if self.job.stranger == Some(self.place.rank) || name != b"file" {
            return Err(io::ErrorKind::NotFound.into());
        }
        self.count(bytes.len());
        let (mut file, offset) = (self.job.file.borrow_mut(), offset as usize);
        let length = file.len().max(offset + bytes.len());
        file.resize(length, 0);
        file[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

fn text_of(rank: c_int) -> String {
    format!("<rank{rank}{}>", "x".repeat(rank as usize % 7))
}

/// Whether all ranks say that the file was written, and the most messages and bytes of any.
fn run(job: &Job, size: c_int) -> (bool, [usize; 2]) {
    let ranks = Vec::from_iter((0..size).map(|rank| Simulated {
        job,
        place: Place { rank, size },
        messages: Cell::new(0),
        bytes: Cell::new(0),
    }));
    let mut running = Vec::from_iter(ranks.iter().map(|it| {
        let rank = it.place.rank;
        let render =
            move |_: &Definitions| (job.broken != Some(rank)).then(|| text_of(rank).into());
        Some(Box::pin(protocol::merge(
            it,
            Definitions::default(),
            render,
        )))
    }));
    let mut verdicts = Vec::new();
    job.awake.borrow_mut().extend(0..size);
    for rank in std::iter::from_fn(|| job.awake.borrow_mut().pop_front()) {
        let slot = &mut running[rank as usize];
        let step = slot
            .as_mut()
            .map(|it| it.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        if let Some(Poll::Ready(verdict)) = step {
            verdicts.push(verdict.unwrap());
            *slot = None;
        }
    }
    assert_eq!(
        verdicts,
        vec![verdicts[0]; size as usize],
        "some wait for ever, or disagree"
    );
    let most = |count: fn(&Simulated) -> usize| ranks.iter().map(count).max().unwrap();
    (
        verdicts[0],
        [most(|it| it.messages.get()), most(|it| it.bytes.get())],
    )
}

fn assert_whole(job: &Job, size: c_int) {
    let file = String::from_utf8(job.file.take()).unwrap();
    let threads = file[file.find("<rank0>").unwrap()..].replace('\n', "");
    assert!(
        threads == (0..size).map(text_of).collect::<String>(),
        "at {size} ranks"
    );
}

#[test]
fn no_rank_works_harder_in_a_job_a_hundred_times_as_large() {
    let [small, large] = [1000, 100_000].map(|size| {
        let job = Job::default();
        let (is_written, most) = run(&job, size);
        assert!(is_written);
        assert_whole(&job, size);
        most
    });
    println!("the busiest rank's messages and bytes: {small:?} of 1,000, {large:?} of 100,000");
    assert!(large[0] < small[0] * 5 / 4 && large[1] < small[1] * 5 / 4);
}

#[test]
fn rank_0_writes_for_a_group_that_cannot_reach_the_file() {
    for size in [2, GROUP, GROUP + 1, 5 * GROUP + 3] {
        for stranger in [None, Some(GROUP), Some(3 * GROUP)] {
            let job = Job {
                stranger,
                ..Job::default()
            };
            assert!(run(&job, size).0);
            assert_whole(&job, size);
        }
    }
}

#[test]
fn all_hear_of_a_rank_that_has_no_profile() {
    for broken in [0, 5, GROUP, 3 * GROUP + 9].map(Some) {
        assert!(
            !run(
                &Job {
                    broken,
                    ..Job::default()
                },
                4 * GROUP
            )
            .0
        );
    }
}
