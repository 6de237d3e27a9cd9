//! The numbers of the timers and events in the trace, and the file that defines them.

use std::io::{self, Write};

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use tau_format::names::THROTTLED_MARK;
use tau_format::trace::definitions;

use crate::measure::{Event, Timer};
use crate::output::saving;
use crate::sys::files::{self, Target};

#[derive(Clone, Copy)]
pub enum Subject {
    Timer(&'static Timer),
    Event(&'static Event),
}

#[derive(Default)]
pub struct Catalog {
    /// The timers' and the events', each by its hash, or zero.
    ids: [Vec<i32>; 2],
    subjects: Vec<Subject>,
    throttled: FxHashSet<i32>,
    saved: Option<Saved>,
}

struct Saved {
    path: PathBuf,
    subjects: usize,
    bytes: u64,
}

impl Catalog {
    #[inline(always)]
    pub fn id(&mut self, subject: Subject) -> i32 {
        let (ids, hash) = match subject {
            Subject::Timer(timer) => (&mut self.ids[0], timer.hash as usize),
            Subject::Event(event) => (&mut self.ids[1], event.hash as usize),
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
            }
        }
    }

    /// Adds the new definitions. The count comes last, so that the file is valid throughout.
    pub fn save_new(&mut self, path: &Path) -> io::Result<()> {
        let saved = (self.saved.as_ref()).filter(|saved| saved.subjects > 0 && saved.path == path);
        let Some(&Saved {
            subjects, bytes, ..
        }) = saved
        else {
            return self.save_all(path);
        };
        if subjects == self.subjects.len() {
            return Ok(());
        }
        let mut text = String::new();
        self.describe_from(subjects, &mut text);
        files::write(path, Target::Existing, bytes, text.as_bytes())?;
        let count = definitions::count_line(self.subjects.len());
        files::write(path, Target::Existing, 0, count.as_bytes())?;
        self.note_saved(path, bytes + text.len() as u64);
        Ok(())
    }

    /// Writes the file anew, with the names as they are now.
    pub fn save_all(&mut self, path: &Path) -> io::Result<()> {
        let mut text = definitions::count_line(self.subjects.len());
        definitions::write_preamble(&mut text);
        self.describe_from(0, &mut text);
        saving::write_whole(path, &mut |out| out.write_all(text.as_bytes()))?;
        self.note_saved(path, text.len() as u64);
        Ok(())
    }

    fn note_saved(&mut self, path: &Path, bytes: u64) {
        self.saved = Some(Saved {
            path: path.into(),
            subjects: self.subjects.len(),
            bytes,
        });
    }

    pub fn is_saved(&self) -> bool {
        self.saved.is_some()
    }

    pub fn move_to(&mut self, path: &Path) -> io::Result<()> {
        if let Some(saved) = &mut self.saved {
            fs::rename(&saved.path, path)?;
            saved.path = path.into();
        }
        Ok(())
    }
}
