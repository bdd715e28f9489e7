//! Files that appear only once they are whole.

use crate::error::{Outcome, raise};
use atomic_write_file::AtomicWriteFile;
use pyo3::prelude::*;
use std::io::Write;
use std::path::PathBuf;

#[pyfunction]
pub fn write_atomically(py: Python, path: PathBuf, content: &[u8]) -> Outcome<()> {
    let write = |mut file: AtomicWriteFile| file.write_all(content).and_then(|()| file.commit());
    py.detach(|| AtomicWriteFile::open(&path).and_then(write)).map_err(|problem| {
        raise::FileError::new_err(format!("cannot write {}: {problem}", path.display())).into()
    })
}
