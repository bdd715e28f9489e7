//! A hidden folder of new files, which replace the old ones all at one instant.
//!
//! No system call renames several files at once. So for a moment each name is a symbolic link through one more link,
//! which is switched from the old files to the new. A draft that a kill leaves is finished or cleared by the next.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = ".bitray-draft";
const OLD: &str = "old";
const NEW: &str = "new";
/// The link to one of those two.
const SHOWN: &str = "shown";

pub struct Draft {
    folder: PathBuf,
    path: PathBuf,
    /// Tells other renders into the folder that this draft is still wanted.
    _lock: Option<File>,
}

impl Draft {
    /// Starts one in a folder, once those of dead processes are gone.
    pub fn new(folder: &Path) -> io::Result<Self> {
        let _turn = lock(folder);
        for entry in folder.read_dir()? {
            let entry = entry?;
            let is_draft =
                entry.file_name().to_string_lossy().starts_with(PREFIX) && entry.file_type()?.is_dir();
            if is_draft && File::open(entry.path()).is_ok_and(|draft| draft.try_lock().is_ok()) {
                drop(Self { folder: folder.into(), path: entry.path(), _lock: None });
            }
        }
        let path =
            tempfile::Builder::new().prefix(PREFIX).make_in(folder, |path| fs::create_dir(path))?.keep()?.1;
        let draft = Self { folder: folder.into(), _lock: lock(&path), path };
        fs::create_dir(draft.path.join(NEW))?;
        Ok(draft)
    }

    /// Where to write the new file of a name.
    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(NEW).join(name)
    }

    /// Puts the new files in place, and removes the old ones that have no successor. The caller has the folder's [`lock`].
    pub fn commit(self, new: &[&str], removed: &[&str]) -> io::Result<()> {
        for name in new {
            if let Ok(old) = fs::metadata(self.folder.join(name)) {
                // Not every file system has permissions.
                let _ = fs::set_permissions(self.file(name), old.permissions());
            }
        }
        if self.link_old_files(new.iter().chain(removed)).is_ok() {
            self.link(Path::new(NEW), &self.path.join(SHOWN))?;
        } else {
            // A file system with no links can only take them one by one.
            removed.iter().try_for_each(|name| fs::remove_file(self.folder.join(name)))?;
            new.iter().try_for_each(|name| fs::rename(self.file(name), self.folder.join(name)))?;
        }
        self.resolve_links()
    }

    /// Turns these names into links that lead to what they held.
    fn link_old_files<'a>(&self, names: impl Iterator<Item = &'a &'a str>) -> io::Result<()> {
        fs::create_dir(self.path.join(OLD))?;
        self.link(Path::new(OLD), &self.path.join(SHOWN))?;
        for name in names {
            let visible = self.folder.join(name);
            if visible.exists() {
                fs::hard_link(visible.canonicalize()?, self.path.join(OLD).join(name))?;
            }
            self.link(&self.shown().join(name), &visible)?;
        }
        Ok(())
    }

    /// The files that are shown, as a path from the folder.
    fn shown(&self) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).join(SHOWN)
    }

    /// Replaces whatever is at `place` by a link.
    fn link(&self, target: &Path, place: &Path) -> io::Result<()> {
        let link = self.path.join("link");
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, &link)?;
        #[cfg(not(unix))]
        Err(io::Error::other(format!("{} cannot be linked", target.display())))?;
        fs::rename(link, place)
    }

    /// Replaces each link into this draft by its file, or removes it if it has none.
    fn resolve_links(&self) -> io::Result<()> {
        for entry in self.folder.read_dir()? {
            let (visible, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            if visible.read_link().is_ok_and(|target| target == self.shown().join(&name)) {
                let file = self.path.join(SHOWN).join(name);
                if file.exists() { fs::rename(file, visible) } else { fs::remove_file(visible) }?;
            }
        }
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // While a link leads into it, it holds the render.
        if self.resolve_links().is_ok() {
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

/// Waits for a folder's lock, where the file system has locks.
pub fn lock(folder: &Path) -> Option<File> {
    File::open(folder).and_then(|folder| folder.lock().map(|()| folder)).ok()
}
