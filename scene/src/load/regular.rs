//! Reading regular files alone. A pipe can block for ever, and a device need never end.

use std::fs::{self, File};
use std::io::{self, Read, Take};
use std::path::Path;

/// Opens a file up to its stated length, since kernel files misstate theirs and some never end.
pub(super) fn open(path: &Path) -> io::Result<Take<File>> {
    // Opening a pipe can block, so the kind is checked first.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(File::open(path)?.take(metadata.len()))
}

pub(super) fn read_all(mut file: Take<File>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(file.limit()).unwrap_or(usize::MAX))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Like [`fs::read`], but it refuses devices and pipes without opening them.
pub fn read_regular_file(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    read_all(open(path.as_ref())?)
}
