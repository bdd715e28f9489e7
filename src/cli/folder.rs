//! The output folder, whose files are replaced only once all the new ones are complete.

use super::draft::{self, Draft};
use super::manifest;
use anyhow::{Context, Result, ensure};
use bitray::images::ImageFile;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Files' names and hashes.
pub type Hashes = BTreeMap<String, String>;

/// Staged files, not yet visible. If this is dropped or the process dies, the folder stays as it was.
pub struct Folder {
    path: PathBuf,
    draft: Draft,
    /// The files that are written piece by piece.
    open: BTreeMap<String, (File, Xxh3)>,
    /// The others, which may be too many to keep open.
    shelved: Hashes,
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
        let draft = Draft::new(path).with_context(|| format!("cannot write to {}", path.display()))?;
        Ok(Self { path: path.into(), draft, open: BTreeMap::new(), shelved: Hashes::new() })
    }

    /// Adds bytes to the end of a new file.
    pub fn append(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let failure = || format!("cannot write {}", path.display());
        if !self.open.contains_key(name) {
            ensure!(!path.is_dir(), "{}: it is a folder", failure());
            let file = File::create(self.draft.file(name)).with_context(failure)?;
            self.open.insert(name.into(), (file, Xxh3::new()));
        }
        let (file, hasher) = self.open.get_mut(name).expect("it was just added");
        hasher.update(bytes);
        file.write_all(bytes).with_context(failure)
    }

    /// Encodes and adds whole new files on all threads, without keeping them open.
    pub fn shelve(&mut self, images: Vec<(String, ImageFile)>) -> Result<()> {
        let failure = |name: &str| format!("cannot write {}", self.path.join(name).display());
        let write = |(name, image): (String, ImageFile)| {
            ensure!(!self.path.join(&name).is_dir(), "{}: it is a folder", failure(&name));
            let bytes = image.encode()?;
            File::create(self.draft.file(&name))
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
        let open = self.open.iter().map(|(name, (_, hasher))| (name.clone(), manifest::hex(hasher.digest())));
        open.chain(self.shelved.clone()).collect()
    }

    /// Puts the new files in place, and removes what is left of the last render.
    pub fn commit(mut self, manifest: &[u8]) -> Result<()> {
        self.append(manifest::NAME, manifest)?;
        let failure = || format!("cannot write to {}", self.path.display());
        self.open.values().try_for_each(|(file, _)| file.sync_all()).with_context(failure)?;
        // Renders into one folder take turns.
        let _turn = draft::lock(&self.path);

        let (old, new) = (manifest::listed_files(&self.path)?, self.hashes());
        let stale = old
            .iter()
            .filter(|(name, hash)| !new.contains_key(*name) && has_hash(&self.path.join(name), hash));
        let stale: Vec<_> = stale.map(|(name, _)| name.as_str()).collect();
        self.draft.commit(&new.keys().map(String::as_str).collect::<Vec<_>>(), &stale).with_context(failure)
    }
}

fn has_hash(path: &Path, hash: &str) -> bool {
    let mut hasher = Xxh3::new();
    path.is_file()
        && File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).is_ok()
        && manifest::hex(hasher.digest()) == hash
}
