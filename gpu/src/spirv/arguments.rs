//! The block of words that a launch passes to its shader.

use super::Target;
use crate::program::Program;
use bitray_core::kernel::PARAMETER_WORDS;
use bitray_core::layout::Buffer;

/// The layout of a shader's arguments: a 64-bit address for each buffer, then a word for each parameter.
#[derive(Clone, Debug)]
pub struct Arguments {
    pub(super) buffers: Vec<Buffer>,
    pub(super) parameters: Vec<usize>,
    /// Whether the push constants hold the block itself. Otherwise they hold its address, a multiple of 8.
    pub are_pushed: bool,
}

impl Arguments {
    /// The length of the largest block, in words.
    pub const MAX_WORDS: usize = 2 * Buffer::COUNT + PARAMETER_WORDS;

    /// The layout that [`emit_for`](super::emit_for) gives a program.
    pub fn new(program: &Program, target: Target) -> Self {
        let bytes = 8 * program.buffers.len() + 4 * program.parameters.len();
        Self {
            buffers: program.buffers.clone(),
            parameters: program.parameters.clone(),
            are_pushed: bytes <= target.push_constant_bytes as usize,
        }
    }

    /// Fills the start of `block`, and returns that part.
    pub fn pack<'a>(
        &self,
        address: impl Fn(Buffer) -> u64,
        parameters: &[u32; PARAMETER_WORDS],
        block: &'a mut [u32; Self::MAX_WORDS],
    ) -> &'a [u32] {
        let addresses =
            self.buffers.iter().flat_map(|&buffer| bytemuck::cast::<u64, [u32; 2]>(address(buffer)));
        let mut length = 0;
        for word in addresses.chain(self.parameters.iter().map(|&index| parameters[index])) {
            block[length] = word;
            length += 1;
        }
        &block[..length]
    }
}
