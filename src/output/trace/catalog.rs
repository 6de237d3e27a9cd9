//! The numbers of the timers, events and call sites in the trace, and the file that defines them.

use std::io::{self, Write};

use rustc_hash::FxHashSet;
use tau_format::names::{THROTTLED_MARK, mpi};
use tau_format::trace::definitions;

use super::place::{Finder, Place};
use crate::measure::{CallSite, Event, Timer};
use crate::output::saved_file::SavedFile;
use crate::output::saving;

#[derive(Clone, Copy)]
pub enum Subject {
    Timer(&'static Timer),
    Event(&'static Event),
    Site(&'static Timer, &'static CallSite),
}

#[derive(Default)]
pub struct Catalog {
    /// The timers', the events' and the sites', each by its hash, or zero.
    ids: [Vec<i32>; 3],
    subjects: Vec<Subject>,
    throttled: FxHashSet<i32>,
    /// The lines for what the records do not add up to.
    totals: String,
    saved: Option<Saved>,
}

struct Saved {
    file: SavedFile,
    subjects: usize,
    bytes: u64,
}

impl Catalog {
    #[inline(always)]
    pub fn id(&mut self, subject: Subject) -> i32 {
        let (ids, hash) = match subject {
            Subject::Timer(timer) => (&mut self.ids[0], timer.hash as usize),
            Subject::Event(event) => (&mut self.ids[1], event.hash as usize),
            Subject::Site(_, site) => (&mut self.ids[2], site.hash as usize),
        };
        if ids.get(hash).is_none_or(|&id| id == 0) {
            ids.resize(ids.len().max(hash + 1), 0);
            ids[hash] = definitions::id_after(self.subjects.len());
            self.subjects.push(subject);
        }
        ids[hash]
    }

    /// Its name then tells that the trace does not have all its calls.
    pub fn mark_throttled(&mut self, timer: &'static Timer) {
        let id = self.id(Subject::Timer(timer));
        if self.throttled.insert(id)
            && let Some(saved) = &mut self.saved
        {
            saved.subjects = 0;
        }
    }

    /// They take the place of any earlier ones, at the next `save_all`.
    pub fn set_totals(&mut self, all: &[(u32, &'static Timer, definitions::Totals)]) {
        self.totals.clear();
        for &(thread, timer, totals) in all {
            let id = self.id(Subject::Timer(timer));
            definitions::write_totals(&mut self.totals, id, thread, totals);
        }
    }

    fn describe_from(&self, first: usize, out: &mut String) {
        for (index, subject) in self.subjects.iter().enumerate().skip(first) {
            let id = definitions::id_after(index);
            match subject {
                Subject::Timer(timer) => {
                    let is_throttled = self.throttled.contains(&id);
                    let mark = if is_throttled { THROTTLED_MARK } else { "" };
                    let name = format!("{}{mark}", timer.label().text());
                    definitions::write_timer(out, id, &name, timer.label().groups());
                }
                Subject::Event(event) => definitions::write_event(out, id, event.name()),
                Subject::Site(timer, site) => {
                    let name = mpi::site(timer.label().text(), site.frames());
                    definitions::write_site(out, id, &name);
                }
            }
        }
    }

    /// Adds the new definitions. The count comes last, so that the file is valid throughout.
    pub fn save_new(&mut self, finder: Finder, place: &Place) -> io::Result<()> {
        let Some(saved) = self.saved.as_ref().filter(|saved| saved.subjects > 0) else {
            return self.save_all(finder, place);
        };
        if saved.subjects == self.subjects.len() {
            return Ok(());
        }
        let mut text = String::new();
        self.describe_from(saved.subjects, &mut text);
        saved.file.write(saved.bytes, text.as_bytes())?;
        let count = definitions::count_line(self.subjects.len());
        saved.file.write(0, count.as_bytes())?;
        if let Some(saved) = &mut self.saved {
            (saved.subjects, saved.bytes) = (self.subjects.len(), saved.bytes + text.len() as u64);
        }
        Ok(())
    }

    /// Writes the file anew, with the names as they are now.
    pub fn save_all(&mut self, finder: Finder, place: &Place) -> io::Result<()> {
        let mut text = definitions::count_line(self.subjects.len());
        definitions::write_preamble(&mut text, place.destination.run);
        let host = rustix::system::uname();
        definitions::write_host(&mut text, &host.nodename().to_string_lossy());
        self.describe_from(0, &mut text);
        text += &self.totals;
        let contents: saving::Contents = &mut |out| out.write_all(text.as_bytes());
        let file = saving::save_in(&|| finder.destination(), &place.definitions(), contents)?;
        let saved = Saved {
            file,
            subjects: self.subjects.len(),
            bytes: text.len() as u64,
        };
        // It has been replaced, unless the destination has changed meanwhile.
        if let Some(old) = self
            .saved
            .replace(saved)
            .filter(|old| !self.is_at(&old.file))
        {
            old.file.remove();
        }
        Ok(())
    }

    fn is_at(&self, file: &SavedFile) -> bool {
        (self.saved.as_ref()).is_some_and(|saved| saved.file.path() == file.path())
    }

    pub fn is_saved(&self) -> bool {
        self.saved.is_some()
    }
}
