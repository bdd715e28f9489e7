//! The cap on what a file may unpack to, against decompression bombs and absurd counts.

use super::Loaded;
use std::cell::Cell;

/// What any file may unpack to, in bytes.
const ALLOWANCE: u64 = 1 << 30;
/// What each byte of input adds to that.
const GROWTH: u64 = 256;

/// The bytes that a load may still allocate.
pub(super) struct Budget(Cell<u64>);

impl Budget {
    pub(super) fn new() -> Self {
        Self(Cell::new(ALLOWANCE))
    }

    pub(super) fn earn(&self, input_bytes: u64) {
        self.0.update(|left| left.saturating_add(input_bytes.saturating_mul(GROWTH)).min(isize::MAX as u64));
    }

    pub(super) fn left(&self) -> u64 {
        self.0.get()
    }

    /// Takes the room for `count` things of `size` bytes, and returns the count.
    pub(super) fn spend(&self, count: u64, size: usize) -> Loaded<usize> {
        let left = self.left().checked_sub(count.saturating_mul(size.max(1) as u64)).ok_or_else(|| {
            format!("{count} items of {size} bytes pass the limit: a file may unpack to 1 GiB plus {GROWTH} times its size")
        })?;
        self.0.set(left);
        Ok(count as usize)
    }
}
