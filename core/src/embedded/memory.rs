//! The memory that kernels read and write.

use super::Owner;
use crate::lanes::Memory;
use crate::layout::{Buffer, Quad};
use crate::parameters::PARAMETER_WORDS;
use core::cell::Cell;

/// Finished scenes and assets, which any number of renderers can share. Textures are in the same memory.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    /// A packed scene's quads, used in place. The addresses of `built` follow theirs.
    pub(super) packed: &'a [Quad],
    pub(super) built: &'a [Quad],
}

impl<'a> Library<'a> {
    /// The bytes of the builder's memory that it takes.
    pub fn built_bytes(&self) -> usize {
        size_of_val(self.built)
    }

    pub(super) fn owner(&self) -> Owner {
        Owner::of(self.built)
    }

    /// The built quads from an address on.
    pub(super) fn built_from(&self, address: u32) -> &'a [Quad] {
        &self.built[address as usize - self.packed.len()..]
    }
}

/// The buffers and parameters of one launch.
pub struct Buffers<'a> {
    pub library: Library<'a>,
    pub words: [&'a [Cell<u32>]; Buffer::COUNT],
    pub parameters: [u32; PARAMETER_WORDS],
}

impl Memory for &Buffers<'_> {
    const IS_MINIMAL: bool = true;

    #[inline]
    fn parameter(self, index: usize) -> u32 {
        self.parameters[index]
    }

    #[inline]
    fn load(self, buffer: Buffer, word: usize) -> u32 {
        if buffer != Buffer::Library {
            return self.words[buffer.index()][word].get();
        }
        let (packed, built) = (self.library.packed.as_flattened(), self.library.built.as_flattened());
        if word < packed.len() { packed[word] } else { built[word - packed.len()] }
    }

    #[inline]
    fn store(self, buffer: Buffer, word: usize, value: u32) {
        self.words[buffer.index()][word].set(value);
    }
}
