//! The cap on what a file may unpack to, against decompression bombs and absurd counts.

use super::Loaded;
use std::cell::Cell;

/// The bytes that any file may unpack to.
const ALLOWANCE: u64 = 1 << 30;
/// The further bytes allowed for each byte of input.
const GROWTH: u64 = 256;

/// Whether this many more bytes could be allocated. A browser's program, or one under `ulimit -v`, runs out of
/// addresses long before its machine runs out of memory, and would then abort.
pub fn has_address_space(bytes: u128) -> bool {
    let can_reserve = |bytes| {
        let mut probe = Vec::<u8>::new();
        std::hint::black_box(&mut probe).try_reserve_exact(bytes).is_ok()
    };
    usize::try_from(bytes).is_ok_and(can_reserve)
}

/// The bytes that a load may still allocate.
pub(super) struct Budget {
    left: Cell<u64>,
    spent: Cell<u64>,
}

impl Budget {
    pub(super) fn new() -> Self {
        Self { left: Cell::new(ALLOWANCE), spent: Cell::new(0) }
    }

    pub(super) fn earn(&self, input_bytes: u64) {
        self.left
            .update(|left| left.saturating_add(input_bytes.saturating_mul(GROWTH)).min(isize::MAX as u64));
    }

    pub(super) fn left(&self) -> u64 {
        self.left.get()
    }

    /// Charges `count` items of `size` bytes to the budget, and returns the count.
    pub(super) fn spend(&self, count: u64, size: usize) -> Loaded<usize> {
        let left = self.left().checked_sub(count.saturating_mul(size.max(1) as u64)).ok_or_else(|| {
            format!("{count} items of {size} bytes pass the limit: a file may unpack to 1 GiB plus {GROWTH} times its size")
        })?;
        let spent = self.spent.get() + (self.left() - left);
        // The check takes a system call, so it is done once for each MiB.
        let is_due = spent >> 20 != self.spent.get() >> 20;
        // Budget may be spent long before the memory is allocated, and decoders hold a second copy.
        if is_due && !has_address_space(2 * u128::from(spent)) {
            return Err(format!("not enough memory for the {} MiB that it unpacks to", spent >> 20));
        }
        self.left.set(left);
        self.spent.set(spent);
        Ok(count as usize)
    }
}
