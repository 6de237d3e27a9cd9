//! A module's file, and those that hold its debug information, in the places where GDB looks.

use std::ffi::OsStr;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::Object;

use crate::debug_info::{DebugSize, Sections};
use crate::elf::{Elf, hex};

const SYSTEM_DEBUG_FILES: &str = "/usr/lib/debug";

/// A whole file.
pub type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;
pub type Map = fn(&Path) -> Option<Bytes>;

pub struct Files {
    own: Bytes,
    apart: Option<(PathBuf, Bytes)>,
    /// What `dwz` found that several modules' debug information has in common.
    shared: Option<Bytes>,
    has_unchecked: bool,
}

impl Files {
    pub fn alone(own: Bytes) -> Self {
        Self {
            own,
            apart: None,
            shared: None,
            has_unchecked: false,
        }
    }

    /// Without a build id, a debug file is known by the checksum of all its bytes. One that has
    /// more than `most_checked` is left out.
    pub fn find(own: Bytes, path: &Path, map: Map, most_checked: usize) -> Self {
        let mut files = Self::alone(own);
        let apart = files.find_apart(path, map, most_checked);
        let holder = apart.as_ref().map_or(path, |found| &found.0).to_owned();
        files.apart = apart;
        files.shared = files.find_shared(&holder, map);
        files
    }

    /// For a module that is gone: its debug file, if the system has that.
    pub fn of_build(build_id: &str, map: Map) -> Option<Self> {
        let path = system_path(build_id)?;
        let bytes = map(&path)?;
        (Elf::parse(&bytes)?.identity() == build_id).then(|| Self::find(bytes, &path, map, 0))
    }

    fn find_apart(&mut self, path: &Path, map: Map, most: usize) -> Option<(PathBuf, Bytes)> {
        let module = Elf::parse(&self.own).filter(|module| !module.0.has_debug_symbols())?;
        let (build, link) = (module.build_id(), module.0.gnu_debuglink().ok().flatten());
        let mut candidates = Vec::from_iter(build.and_then(|build| system_path(&hex(build))));
        if let Some((name, _)) = link {
            let name = OsStr::from_bytes(name);
            let beside = path.with_file_name(name);
            let mirrored =
                Path::new(SYSTEM_DEBUG_FILES).join(beside.strip_prefix("/").unwrap_or(&beside));
            candidates.extend([beside, path.with_file_name(".debug").join(name), mirrored]);
        }
        let others = candidates.into_iter().filter(|other| other != path);
        let mut found = others.filter_map(|other| map(&other).map(|bytes| (other, bytes)));
        found.find(|(_, bytes)| match build {
            Some(build) => is_of_build(bytes, build),
            None if bytes.len() > most => {
                self.has_unchecked = true;
                false
            }
            None => link.is_some_and(|link| link.1 == crc32fast::hash(bytes)),
        })
    }

    fn find_shared(&self, holder: &Path, map: Map) -> Option<Bytes> {
        let (name, build) = self.with_debug_info()?.0.gnu_debugaltlink().ok()??;
        let named = holder.with_file_name(OsStr::from_bytes(name));
        let candidates = [named].into_iter().chain(system_path(&hex(build)));
        (candidates.filter_map(|path| map(&path))).find(|bytes| is_of_build(bytes, build))
    }

    pub fn module(&self) -> Option<Elf<'_>> {
        Elf::parse(&self.own)
    }

    pub(crate) fn apart(&self) -> Option<Elf<'_>> {
        Elf::parse(&self.apart.as_ref()?.1)
    }

    /// The file that has what was stripped from the module.
    pub fn path_apart(&self) -> Option<&Path> {
        Some(&self.apart.as_ref()?.0)
    }

    fn shared(&self) -> Option<Elf<'_>> {
        Elf::parse(self.shared.as_ref()?)
    }

    fn with_debug_info(&self) -> Option<Elf<'_>> {
        (self.apart().or_else(|| self.module())).filter(|file| file.0.has_debug_symbols())
    }

    /// Whether it has any, or may have some in a file that was left out.
    pub fn has_debug_info(&self) -> bool {
        self.has_unchecked || self.with_debug_info().is_some()
    }

    /// What `sections` would read, told from their headers.
    pub fn debug_size(&self) -> Option<DebugSize> {
        let file = self.with_debug_info()?;
        Some(DebugSize::of([file].into_iter().chain(self.shared())))
    }

    /// Inflates those that are compressed.
    pub fn sections(&self) -> Option<Sections<'_>> {
        Sections::of(&self.with_debug_info()?, self.shared().as_ref())
    }
}

fn system_path(build_id: &str) -> Option<PathBuf> {
    let (first, rest) = build_id.split_at_checked(2)?;
    Some(format!("{SYSTEM_DEBUG_FILES}/.build-id/{first}/{rest}.debug").into())
}

fn is_of_build(bytes: &[u8], build: &[u8]) -> bool {
    Elf::parse(bytes).is_some_and(|file| file.build_id() == Some(build))
}
