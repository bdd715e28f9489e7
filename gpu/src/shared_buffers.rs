//! The two buffers that a device's queues share, and how they grow.

use bitray_core::layout::{Buffer, MAX_QUADS, MAX_TEXTURE_QUADS};
use bitray_engine::Error;
use bitray_engine::backend::Content;

/// A device's memory for [`Buffer::Library`] and [`Buffer::Textures`].
pub struct SharedBuffers<T> {
    pub library: T,
    pub textures: T,
}

impl<T> SharedBuffers<T> {
    /// The memory for a kind of block, and the most words that addresses can reach in it.
    pub fn for_content(&mut self, content: Content) -> (&mut T, u64) {
        match content.buffer() {
            Buffer::Textures => (&mut self.textures, u64::from(MAX_TEXTURE_QUADS) * 4),
            _ => (&mut self.library, u64::from(MAX_QUADS) * 4),
        }
    }
}

/// Allocates the replacement for a buffer of `held` words that now needs `needed`, and will never need over `most`.
///
/// Spare capacity keeps the number of copies small. It is halved for as long as the allocation fails, so an error means
/// that even the exact size failed.
pub fn allocate_larger<T>(
    held: u64,
    needed: u64,
    most: u64,
    allocate: impl Fn(u64) -> Result<T, Error>,
) -> Result<T, Error> {
    const LEAST_WORDS: u64 = 1 << 18;
    let mut spare = (held + held / 2).max(LEAST_WORDS).min(most).saturating_sub(needed);
    loop {
        match allocate((needed + spare).next_multiple_of(4)) {
            Err(_) if spare > 0 => spare = if spare > LEAST_WORDS { spare / 2 } else { 0 },
            result => return result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 28;

    fn grow(held: u64, needed: u64, free: u64) -> Result<u64, Error> {
        allocate_larger(held, needed, 64 * GIB, |words| match words <= free {
            true => Ok(words),
            false => Err(Error::OutOfMemory { purpose: "the test", bytes: u128::from(words) * 4 }),
        })
    }

    #[test]
    fn growth_takes_the_spare_room_that_there_is_and_fails_only_without_the_exact_size() {
        assert_eq!(grow(20 * GIB, 22 * GIB, 60 * GIB).unwrap(), 30 * GIB);
        assert_eq!(grow(50 * GIB, 51 * GIB, 90 * GIB).unwrap(), 64 * GIB);
        assert_eq!(grow(20 * GIB, 22 * GIB, 25 * GIB).unwrap(), 24 * GIB);
        assert_eq!(grow(20 * GIB, 22 * GIB, 22 * GIB).unwrap(), 22 * GIB);
        let refusal = grow(20 * GIB, 22 * GIB, 21 * GIB);
        assert!(matches!(refusal, Err(Error::OutOfMemory { bytes, .. }) if bytes == 22 << 30));
    }
}
