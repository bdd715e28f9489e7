//! The only way in which a loader reaches other data: regular local files and data URIs.

use super::budget::Budget;
use super::{Context, Loaded, regular};
use data_url::DataUrl;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

const MAX_FILE_BYTES: u64 = u32::MAX as u64;
/// The start of a Git LFS pointer, which a clone holds in place of a file that was not fetched.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// The files that one load has read, and its memory budget, which grows with their size.
pub(super) struct Files<'a> {
    /// Where relative references start, unless the data came from memory.
    folder: Option<&'a Path>,
    seen: Rc<RefCell<HashSet<PathBuf>>>,
    pub budget: Rc<Budget>,
}

impl<'a> Files<'a> {
    pub(super) fn new(folder: Option<&'a Path>, bytes_in_memory: usize) -> Self {
        let budget = Budget::new();
        budget.earn(bytes_in_memory as u64);
        Self { folder, seen: Rc::default(), budget: Rc::new(budget) }
    }

    /// The same load, with references starting beside another file.
    #[cfg(feature = "robots")]
    pub(super) fn beside<'b>(&self, file: &'b Path) -> Files<'b> {
        Files { folder: file.parent(), seen: self.seen.clone(), budget: self.budget.clone() }
    }

    /// Where relative references start.
    pub(super) fn folder(&self) -> Loaded<&'a Path> {
        self.folder.ok_or_else(|| "is a separate file; load the model by its path, or embed the file".into())
    }

    pub(super) fn read(&self, path: &Path) -> Loaded<Vec<u8>> {
        let unreadable = |error: io::Error| format!("cannot be read: {error}");
        let file = regular::open(path).map_err(unreadable)?;
        let length = file.limit();
        if length == 0 {
            return Err("is empty; export or copy it again".into());
        }
        if length > MAX_FILE_BYTES {
            return Err(format!("has {length} bytes; the limit is 4 GiB"));
        }
        if self.seen.borrow_mut().insert(fs::canonicalize(path).unwrap_or_else(|_| path.into())) {
            self.budget.earn(length);
        }
        self.budget.spend(length, 1)?;
        let bytes = regular::read_all(file).map_err(unreadable)?;
        if bytes.starts_with(LFS_POINTER) {
            return Err("is only a Git LFS pointer; run `git lfs pull`".into());
        }
        Ok(bytes)
    }

    /// The bytes of a data URI, or of a percent-encoded relative path.
    pub(super) fn fetch(&self, uri: &str) -> Loaded<Vec<u8>> {
        match DataUrl::process(uri) {
            Ok(data) => data.decode_to_vec().map(|(bytes, _)| bytes).about("a data URI"),
            Err(_) => self
                .resolve(&percent_decoded(uri))
                .and_then(|path| self.read(&path))
                .about(format_args!("{uri:.200}")),
        }
    }

    /// Where a relative path leads. Backslashes count as slashes.
    pub(super) fn resolve(&self, path: &str) -> Loaded<PathBuf> {
        let path = path.replace('\\', "/");
        if !is_relative(&path) {
            return Err("is not a relative path; copy the file beside the model and refer to it there".into());
        }
        Ok(self.folder()?.join(path))
    }
}

/// Whether a path has no root, drive or scheme. `//host/share`, which Windows would fetch over the network, has a root.
pub(super) fn is_relative(path: &str) -> bool {
    path.split(['/', '\\']).next().is_some_and(|first| !first.is_empty() && !first.contains(':'))
}

pub(super) fn percent_decoded(uri: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy()
}
