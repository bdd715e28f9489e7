//! The flat buffers that kernels read and write.
//!
//! A buffer is an array of 32-bit words. Records start on a quad of four words, and an address counts quads.
//! Each record's struct is its layout, field by field, for the code that packs it and the code that reads it.

mod deformation;
mod extensions;
mod frame;
mod geometry;
mod library;
mod lighting;
mod phong;
mod shape;

pub use crate::buffer::Buffer;
pub use deformation::*;
pub use extensions::*;
pub use frame::*;
pub use geometry::*;
pub use library::*;
pub use lighting::*;
pub use phong::*;
pub use shape::*;

use crate::lanes::{Host, MAX_WORDS, State, Uint};

/// Four words: the unit of addresses.
pub type Quad = [u32; 4];

/// An address, an index or an id that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// The most quads that a buffer can hold, since word indices have 32 bits: 16 GiB.
pub const MAX_QUADS: u32 = 1 << 30;

/// The most quads that [`Buffer::Textures`] can hold, since it is addressed by quad: 16 bytes short of 64 GiB.
pub const MAX_TEXTURE_QUADS: u32 = NONE;

/// The record at the start of `quads`, for code on the host.
#[inline]
pub fn decode<T: State<Host>>(quads: &[Quad]) -> T {
    let mut words = [Uint(0); MAX_WORDS];
    for (word, &value) in words.iter_mut().zip(&quads.as_flattened()[..T::WORDS]) {
        *word = Uint(value);
    }
    T::from_words(&words)
}

/// A record's quads, padded with zeros, for code on the host.
#[inline]
pub fn encode<T: State<Host>>(record: T) -> impl ExactSizeIterator<Item = Quad> {
    let mut words = [Uint(0); MAX_WORDS];
    record.to_words(&mut words);
    (0..T::WORDS.div_ceil(4)).map(move |quad| core::array::from_fn(|k| words[4 * quad + k].0))
}

/// Writes a record at the start of `quads`.
#[inline]
pub fn put(quads: &mut [Quad], record: impl State<Host>) {
    for (k, quad) in encode(record).enumerate() {
        quads[k] = quad;
    }
}
