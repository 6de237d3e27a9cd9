//! Which of a run's processes has which names. A seat is a file in the book that only one process
//! can make, and in which that process records how it ends.

use std::cell::Cell;
use std::io;
use std::path::Path;

use tau_format::runs::{Life, Member, layout};
use tau_format::{ThreadId, trace};

use super::destination::Destination;
use super::identity::{self, Me};
use super::{copies, file_names, holder, launch};
use crate::settings;
use crate::sys::files::{self, Target};
use crate::sys::{process, program};

/// The files of so many threads are looked for, unless a seat says that there may be more.
pub const FIRST_THREAD_BOUND: u32 = 8;

thread_local! {
    static IS_FOR_CHECKPOINT: Cell<bool> = const { Cell::new(false) };
}

pub fn provisionally<R>(work: impl FnOnce() -> R) -> R {
    let before = IS_FOR_CHECKPOINT.replace(true);
    let result = work();
    IS_FOR_CHECKPOINT.set(before);
    result
}

/// Of a seat that is taken now. A trace's files are not written anew, and so keep their names.
fn is_provisional() -> bool {
    IS_FOR_CHECKPOINT.get()
        && launch::may_be_onlooker()
        && !launch::measures()
        && !settings::get().trace.is_on
}

/// What a process wants to be called.
#[derive(Clone, Copy, PartialEq)]
pub struct Wish {
    pub node: i32,
    pub context: i32,
    /// The child of a fork has its parent's numbers until it says otherwise.
    pub is_fork: bool,
}

impl Wish {
    pub fn now() -> Self {
        Self {
            node: process::node(),
            context: process::context(),
            is_fork: process::is_unregistered_child(),
        }
    }

    /// `prefix` is empty for the usual names.
    pub fn seat_name(self, prefix: &str) -> String {
        let numbers = format!("{}.{}", self.node, self.context);
        let parts = [copies::folder().unwrap_or_default(), prefix, &numbers];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(".")
    }
}

#[derive(Clone)]
pub struct Seat {
    pub name: String,
    /// Goes before the names of the process's files, unless it is empty.
    pub prefix: String,
    /// `None` for the launched process while it measures nothing.
    pub wish: Option<Wish>,
    /// Whether a profile has been written under it.
    pub is_used: bool,
    /// Whether it was taken for a checkpoint, and may be given up with all its files.
    pub is_provisional: bool,
    /// As in its record.
    pub thread_bound: u32,
}

impl Seat {
    pub fn of_launch() -> Self {
        Self {
            name: layout::LAUNCH_SEAT.into(),
            prefix: String::new(),
            wish: None,
            is_used: false,
            is_provisional: false,
            thread_bound: FIRST_THREAD_BOUND,
        }
    }

    pub fn named(wish: Wish, prefix: String) -> Self {
        Self {
            name: wish.seat_name(&prefix),
            prefix,
            wish: Some(wish),
            is_used: false,
            is_provisional: is_provisional(),
            thread_bound: FIRST_THREAD_BOUND,
        }
    }

    /// `false` if another has it. Where there is no book there is nobody to collide with.
    pub fn take(&self, book: &Path, me: &Me) -> bool {
        let path = holder::member_file(book, &self.name);
        !files::write(&path, Target::New, 0, as_member(me).lines().as_bytes())
            .is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    }

    /// Ids come round again, and each host has its own.
    pub fn take_as_child(wish: Wish, book: &Path, me: &Me) -> Self {
        let first = match launch::is_launched() && !launch::measures() {
            true => layout::LAUNCHER.into(),
            false => format!("{}{}", layout::CHILD, std::process::id()),
        };
        let mut seats = numbered(first).map(|prefix| Self::named(wish, prefix));
        (seats.find(|seat| seat.take(book, me))).unwrap_or_else(Self::of_launch)
    }

    /// The program may have removed the folder since the seat was taken.
    pub fn note(&self, book: &Path, me: &Me, news: &Member) {
        let append = || files::append(&holder::member_file(book, &self.name), &news.lines());
        if append().is_err_and(|error| files::is_gone(&error)) && self.take(book, me) {
            _ = append();
        }
    }

    /// This seat, or the one that its process has been given in its place.
    pub fn as_it_is_now(&self, book: &Path, me: &Me) -> Option<Self> {
        let wish = self.wish?;
        let firsts = [
            layout::LAUNCHER.into(),
            format!("{}{}", layout::CHILD, std::process::id()),
        ];
        let others = firsts.into_iter().flat_map(|first| numbered(first).take(4));
        let mut seats = [self.prefix.clone()].into_iter().chain(others);
        let is_own = |prefix: &String| {
            holder::read_member(book, &wish.seat_name(prefix)).is_some_and(|member| {
                member.process == me.process && member.is_provisional.is_some()
            })
        };
        Some(Self {
            thread_bound: self.thread_bound,
            ..Self::named(wish, seats.find(is_own)?)
        })
    }

    /// `place` has its prefix.
    pub fn remove_files(&self, place: &Destination) {
        let remove_both = |name: &Path| {
            let paths = [place.path(name), place.kept_path(name)];
            (paths.iter().filter(|path| place.owns(path)))
                .for_each(|path| _ = std::fs::remove_file(path));
        };
        self.wish
            .inspect(|&wish| each_file(wish, self.thread_bound, remove_both));
    }

    pub fn leave(&self, book: &Path) {
        _ = std::fs::remove_file(holder::member_file(book, &self.name));
    }
}

fn numbered(first: String) -> impl Iterator<Item = String> {
    (1..).map(move |number: u32| match number {
        1 => first.clone(),
        _ => format!("{first}-{number}"),
    })
}

pub fn as_member(me: &Me) -> Member {
    Member {
        process: me.process,
        launch: launch::id(),
        executable: Some(program::executable()),
        is_launched: launch::is_launched().then_some(true),
        measures: launch::measures().then_some(true),
        uses_mpi: identity::uses_mpi().then_some(true),
        is_provisional: is_provisional().then_some(true),
        sampled_millis: sampled_millis(),
        ..Member::default()
    }
}

/// For a process that has nothing but samples.
pub fn sampled_millis() -> Option<u64> {
    let cpu = launch::sampled_cpu().filter(|_| launch::is_busy() && !launch::measures());
    cpu.map(|cpu| cpu.as_millis() as u64)
}

/// Of two processes that want the same names, the one that users would look for there is greater.
fn right_of(member: &Member) -> impl Ord + use<> {
    let measures = member.measures.is_some();
    (
        member.uses_mpi,
        measures && member.is_launched.is_some(),
        measures,
        member.sampled_millis.filter(|_| !measures),
    )
}

/// Whether one of the two is an MPI program, and the other a step before or after it that perhaps
/// only this rank takes.
pub fn is_step_of_job(occupant: &Member) -> bool {
    occupant.executable != Some(program::executable())
        && occupant.uses_mpi.is_some() != identity::may_use_mpi()
}

/// If the seat's occupant has ended or gives way, and this process has the better right to the usual
/// names, the prefix for the occupant's files.
pub fn prefix_for_ousted(occupant: &Member, me: &Me) -> Option<String> {
    if occupant.process.is_some() && occupant.process == me.process {
        return Some(layout::BEFORE_EXEC.into());
    }
    let mut own = as_member(me);
    if me.job.is_some() && occupant.uses_mpi.is_none() && is_step_of_job(occupant) {
        own.uses_mpi = Some(true);
    }
    let is_related = me.job.is_some() || occupant.launch.is_some() && occupant.launch == own.launch;
    let gives_way = || {
        let is_above = || (occupant.process).is_some_and(|process| me.descends_from(process));
        occupant.is_provisional == Some(true) && (own.is_provisional.is_none() || is_above())
    };
    if !is_related
        || right_of(&own) <= right_of(occupant)
        || me.machine.life_of(occupant) != Life::Over && !gives_way()
    {
        None
    } else if own.is_launched.is_some() && occupant.launch == own.launch {
        Some(format!("{}of_{}", layout::CHILD, std::process::id()))
    } else if occupant.is_launched.is_some() && occupant.measures.is_none() {
        Some(layout::LAUNCHER.into())
    } else {
        Some(format!("{}{}", layout::CHILD, occupant.process?.pid))
    }
}

/// Gives the occupant another seat, and its files that seat's names. `places` have the usual ones.
pub fn oust(occupant: &Member, wish: Wish, prefix: String, places: &[Destination]) {
    let reseat = |place: &Destination, prefix: &str| {
        let book = layout::book(&place.folder, place.run);
        let [from, to] = ["", prefix].map(|one| holder::member_file(&book, &wish.seat_name(one)));
        files::rename_new(&from, &to)
    };
    let Some((first, others)) = places.split_first() else {
        return;
    };
    let is_taken = |result: &io::Result<()>| {
        (result.as_ref()).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    };
    let mut attempts = numbered(prefix).map(|prefix| (reseat(first, &prefix), prefix));
    let Some((Ok(()), prefix)) = attempts.find(|attempt| !is_taken(&attempt.0)) else {
        return;
    };
    others.iter().for_each(|place| _ = reseat(place, &prefix));
    for place in places {
        let renamed = Destination {
            prefix: prefix.clone(),
            ..place.clone()
        };
        let thread_bound = occupant.thread_bound.unwrap_or(FIRST_THREAD_BOUND);
        each_file(wish, thread_bound, |name| {
            let path = place.path(name);
            if place.owns(&path) {
                _ = files::rename_new(&path, &renamed.path(name));
            }
        });
    }
}

/// Visits TAU's names for a process's files. Not every thread has one, and a list of the folder would
/// hold those of the whole job.
fn each_file(wish: Wish, thread_bound: u32, visit: impl Fn(&Path)) {
    visit(file_names::merged().as_ref());
    visit(trace::definitions_name(wish.node, wish.context).as_ref());
    let names = (0..thread_bound).flat_map(|thread| thread_files(wish, thread));
    names.for_each(|name| visit(name.as_ref()));
}

fn thread_files(Wish { node, context, .. }: Wish, thread: u32) -> Vec<String> {
    let id = ThreadId {
        node,
        context,
        thread,
    };
    let mut names = vec![trace::records_name(id), format!("snapshot.{id}")];
    for name in ["profile", "dump", "sel_dump"].map(|stem| format!("{stem}.{id}")) {
        let metrics = settings::get().metrics.0.iter();
        let folders = metrics.map(|metric| file_names::metric_folder(&metric.name));
        names.extend(folders.map(|folder| format!("{folder}/{name}")));
        names.push(name);
    }
    names
}
