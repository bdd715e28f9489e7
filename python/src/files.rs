//! Files that appear only once they are whole.

use crate::array::Array;
use crate::error::{Outcome, parse};
use crate::process::in_pool;
use crate::record::{Object, from_python};
use bitray::images::{ImageFile, SaveError, write_whole};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyfunction]
pub fn write_atomically(py: Python, path: PathBuf, content: &[u8]) -> Outcome<()> {
    let written = py.detach(|| write_whole(&path, content));
    Ok(written.map_err(|problem| SaveError::Write { path, problem })?)
}

/// Saves one camera's part of an output, given that and its alpha if it has any.
#[pyfunction]
pub fn save_image(
    path: PathBuf,
    output: &str,
    settings: &Object,
    image: &Array,
    alpha: Option<&Array>,
) -> Outcome<()> {
    let (output, words) = (parse(output)?, image.0.on_host()?);
    let alpha = alpha.map(|alpha| alpha.0.on_host()).transpose()?;
    let words_of = |wanted| if wanted == output { Some(words) } else { alpha };
    let file = ImageFile::new(output, &from_python(settings)?, words_of)?;
    in_pool(settings.py(), || file.save(path))
}
