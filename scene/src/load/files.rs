//! The only way in which a loader reaches other data: regular local files and data URIs.

use super::budget::Budget;
use super::{Context, Loaded, Loader, Source, regular};
use data_url::DataUrl;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

/// Finding a warning's line takes a pass over the file, and nobody reads more than these.
const MAX_WARNINGS: usize = 100;
pub(super) const NO_SUCH_FILE: &str = "cannot be read: there is no such file";
const MAX_FILE_BYTES: u64 = u32::MAX as u64;
/// The start of a Git LFS pointer, which a clone holds in place of a file that was not fetched.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// A file's place, or why there is none. Unlike other faults, that need not end a load.
pub(super) type Found = Result<PathBuf, String>;

/// One load: the files that it has read, its memory budget, which grows with their size, and what it has left out.
#[derive(Clone)]
pub(super) struct Files<'a> {
    /// The file being read, unless the data came from memory.
    path: Option<&'a Path>,
    pub loader: &'a Loader,
    pub budget: Rc<Budget>,
    notes: Rc<RefCell<Notes>>,
}

#[derive(Default)]
struct Notes {
    seen: HashSet<PathBuf>,
    ignored: BTreeSet<String>,
    warnings: BTreeSet<String>,
}

impl<'a> Files<'a> {
    pub(super) fn new(source: Source<'a>, loader: &'a Loader) -> Self {
        let (path, bytes_in_memory) = match source {
            Source::Path(path) => (Some(path), 0),
            Source::Bytes(bytes) => (None, bytes.len()),
        };
        let budget = Budget::new();
        budget.earn(bytes_in_memory as u64);
        Self { path, loader, budget: Rc::new(budget), notes: Rc::default() }
    }

    /// The same load, with references starting beside another file.
    #[cfg(feature = "robots")]
    pub(super) fn beside<'b>(&'b self, file: &'b Path) -> Files<'b> {
        Files { path: Some(file), ..self.clone() }
    }

    pub(super) fn path(&self) -> Option<&'a Path> {
        self.path
    }

    /// Where relative references start.
    pub(super) fn folder(&self) -> Loaded<&'a Path> {
        let folder = self.path.and_then(Path::parent);
        folder.ok_or_else(|| "is a separate file; load the model by its path, or embed the file".into())
    }

    /// Notes that something in the file has no effect.
    pub(super) fn ignore(&self, what: impl Into<String>) {
        self.notes.borrow_mut().ignored.insert(what.into());
    }

    pub(super) fn ignored(&self) -> Vec<String> {
        self.notes.borrow().ignored.iter().cloned().collect()
    }

    /// Notes a fault and what is done about it. In a strict load the fault is an error.
    pub(super) fn warn(&self, problem: impl Display, outcome: &str) -> Loaded<()> {
        if self.loader.strict {
            return Err(problem.to_string());
        }
        let mut notes = self.notes.borrow_mut();
        if notes.warnings.len() < MAX_WARNINGS {
            notes.warnings.insert(format!("{problem}; {outcome}"));
        }
        Ok(())
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        self.notes.borrow().warnings.iter().cloned().collect()
    }

    /// Where a texture is. If it is absent there is a warning, and its surfaces do without.
    pub(super) fn texture(&self, name: &str, found: Found) -> Loaded<Option<PathBuf>> {
        if let Err(reason) = &found {
            self.warn(format_args!("texture {name:.200}: {reason}"), "its surfaces keep their base colour")?;
            self.ignore(format!("the absent texture {name:.200}"));
        }
        Ok(found.ok())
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
        if self.notes.borrow_mut().seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.into())) {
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
                .and_then(|found| self.read(&found?))
                .about(format_args!("{uri:.200}")),
        }
    }

    /// Like [`fetch`](Self::fetch), for a [texture](Self::texture).
    pub(super) fn fetch_texture(&self, uri: &str) -> Loaded<Option<Vec<u8>>> {
        if DataUrl::process(uri).is_err() {
            let found = self.resolve(&percent_decoded(uri)).about(format_args!("{uri:.200}"))?;
            if self.texture(uri, found)?.is_none() {
                return Ok(None);
            }
        }
        self.fetch(uri).map(Some)
    }

    /// Where a relative path leads. Backslashes count as slashes.
    pub(super) fn resolve(&self, path: &str) -> Loaded<Found> {
        let path = path.replace('\\', "/");
        if !is_relative(&path) {
            return Err("is not a relative path; copy the file beside the model and refer to it there".into());
        }
        Ok(in_any_case(self.folder()?, &path).ok_or_else(|| NO_SUCH_FILE.into()))
    }
}

/// The file that Windows and macOS, where most models are made, would open for a path. An exact match comes first.
pub(super) fn in_any_case(folder: &Path, path: &str) -> Option<PathBuf> {
    // A file that may not be looked at is not absent.
    let existing = |path: PathBuf| {
        let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        fs::metadata(&path).err().is_none_or(is_denied).then_some(path)
    };
    existing(folder.join(path)).or_else(|| {
        Path::new(path).iter().try_fold(folder.join("."), |folder, step| {
            existing(folder.join(step)).or_else(|| {
                let wanted = step.to_string_lossy().to_lowercase();
                let names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name());
                let name = names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?;
                existing(folder.join(name))
            })
        })
    })
}

/// Whether a path has no root, drive or scheme. `//host/share`, which Windows would fetch over the network, has a root.
pub(super) fn is_relative(path: &str) -> bool {
    path.split(['/', '\\']).next().is_some_and(|first| !first.is_empty() && !first.contains(':'))
}

pub(super) fn percent_decoded(uri: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy()
}
