//! Where this process's files go in one folder, and under which names.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use tau_format::runs::{RunId, Side, layout};

use super::{copies, holder};
use crate::sys::files;

#[derive(Clone, PartialEq)]
pub struct Destination {
    /// The one that the user named.
    pub folder: PathBuf,
    pub run: RunId,
    /// `None` in a folder of this process's alone.
    pub side: Option<Side>,
    /// Goes before each name, unless it is empty.
    pub prefix: String,
}

impl Destination {
    /// `usual` is TAU's name for the file, from the folder.
    pub fn path(&self, usual: &Path) -> PathBuf {
        match self.side {
            Some(Side::Top) => self.folder.join(self.own(usual)),
            Some(Side::Beside) => self.kept_path(usual),
            None => self.folder.join(self.name(usual)),
        }
    }

    /// Where the file is, or will be, once the run does not hold the top.
    pub fn kept_path(&self, usual: &Path) -> PathBuf {
        layout::kept(&self.folder, self.run).join(layout::kept_name(&self.name(usual)))
    }

    /// Below any folder, though a dump's prefix may lead out of the user's.
    pub fn name(&self, usual: &Path) -> PathBuf {
        let own = self.own(usual);
        (own.components()
            .filter(|part| matches!(part, Component::Normal(_))))
        .collect()
    }

    fn own(&self, usual: &Path) -> PathBuf {
        let mut own = Path::new(copies::folder().unwrap_or_default()).join(usual);
        if !self.prefix.is_empty() {
            let name = usual.file_name().unwrap_or_default();
            let text = name.to_string_lossy();
            own.set_file_name(match layout::split_name(&text) {
                Some(("profile", id)) => format!("{}.{id}", self.prefix).into(),
                _ => OsString::from_iter([self.prefix.as_ref(), "_".as_ref(), name]),
            });
        }
        own
    }

    /// The folder through which a file has to pass on its way to the top.
    pub fn gate(&self) -> Option<PathBuf> {
        (self.side == Some(Side::Top)).then(|| holder::gate(&self.folder, self.run))
    }

    /// Whether the file says that it is of this run.
    pub fn owns(&self, path: &Path) -> bool {
        files::head(path, RunId::HEAD_BYTES)
            .is_ok_and(|head| RunId::in_head(&head) == Some(self.run))
    }
}
