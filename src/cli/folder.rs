//! The output folder, whose files are replaced only once all the new ones are complete.

use super::manifest;
use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use bitray::images::ImageFile;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Files' names and hashes.
pub type Hashes = BTreeMap<String, String>;

/// Staged files, not yet visible. If this is dropped or the process dies, the folder stays as it was.
pub struct Folder {
    path: PathBuf,
    drafts: BTreeMap<String, Draft>,
    /// Files that may be too many to keep open wait in a hidden folder.
    shelf: Option<TempDir>,
    shelved: Hashes,
}

struct Draft {
    file: AtomicWriteFile,
    hasher: Xxh3,
}

/// Creates a folder if need be.
pub fn create(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

impl Folder {
    /// Creates the folder if need be. It fails if the manifest's name is taken by something else.
    pub fn open(path: &Path) -> Result<Self> {
        create(path)?;
        manifest::listed_files(path)?;
        Ok(Self { path: path.into(), drafts: BTreeMap::new(), shelf: None, shelved: Hashes::new() })
    }

    /// Adds bytes to the end of a new file.
    pub fn append(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let failure = || format!("cannot write {}", path.display());
        if !self.drafts.contains_key(name) {
            ensure!(!path.is_dir(), "{}: it is a folder", failure());
            let file = AtomicWriteFile::open(&path).with_context(failure)?;
            self.drafts.insert(name.into(), Draft { file, hasher: Xxh3::new() });
        }
        let draft = self.drafts.get_mut(name).expect("it was just added");
        draft.hasher.update(bytes);
        draft.file.write_all(bytes).with_context(failure)
    }

    /// Encodes and adds whole new files on all threads, without keeping them open.
    pub fn shelve(&mut self, images: Vec<(String, ImageFile)>) -> Result<()> {
        let Some((first, _)) = images.first() else { return Ok(()) };
        let failure = |name: &str| format!("cannot write {}", self.path.join(name).display());
        let shelf = match self.shelf.take() {
            Some(shelf) => shelf,
            None => TempDir::with_prefix_in(".bitray", &self.path).with_context(|| failure(first))?,
        };
        let shelf = self.shelf.insert(shelf).path();
        let write = |(name, image): (String, ImageFile)| {
            ensure!(!self.path.join(&name).is_dir(), "{}: it is a folder", failure(&name));
            let bytes = image.encode()?;
            File::create(shelf.join(&name))
                .and_then(|mut file| file.write_all(&bytes).and_then(|()| file.sync_all()))
                .with_context(|| failure(&name))?;
            Ok((name, manifest::hex(xxh3_64(&bytes))))
        };
        // Collecting every result first keeps the reported error independent of the threads.
        let written: Vec<_> = images.into_par_iter().map(write).collect();
        self.shelved.extend(written.into_iter().collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    /// The new files so far.
    pub fn hashes(&self) -> Hashes {
        let drafts =
            self.drafts.iter().map(|(name, draft)| (name.clone(), manifest::hex(draft.hasher.digest())));
        drafts.chain(self.shelved.clone()).collect()
    }

    /// Puts the new files in place, and removes what is left of the last render.
    ///
    /// The old manifest is removed first and the new one written last, so any manifest present matches the files.
    pub fn commit(mut self, manifest: &[u8]) -> Result<()> {
        self.append(manifest::NAME, manifest)?;
        let failure = || format!("cannot write to {}", self.path.display());
        self.drafts.values().try_for_each(|draft| draft.file.sync_all()).with_context(failure)?;
        // Renders into one folder take turns, where the file system has locks.
        let _turn = File::open(&self.path).and_then(|folder| folder.lock().map(|()| folder));

        let (old, new) = (manifest::listed_files(&self.path)?, self.hashes());
        let stale = old.iter().filter(|(name, _)| !new.contains_key(*name));
        let stale = stale.map(|(name, hash)| (self.path.join(name), hash));
        let unchanged: Vec<_> =
            stale.filter(|(path, hash)| has_hash(path, hash)).map(|(path, _)| path).collect();
        let old_manifest = Some(self.path.join(manifest::NAME)).filter(|path| path.exists());
        old_manifest.into_iter().chain(unchanged).try_for_each(fs::remove_file).with_context(failure)?;

        if let Some(shelf) = &self.shelf {
            let place = |name: &String| fs::rename(shelf.path().join(name), self.path.join(name));
            self.shelved.keys().try_for_each(place).with_context(failure)?;
        }
        let new_manifest = self.drafts.remove(manifest::NAME);
        let mut drafts = self.drafts.into_values().chain(new_manifest);
        drafts.try_for_each(|draft| draft.file.commit()).with_context(failure)
    }
}

fn has_hash(path: &Path, hash: &str) -> bool {
    let mut hasher = Xxh3::new();
    path.is_file()
        && File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).is_ok()
        && manifest::hex(hasher.digest()) == hash
}
