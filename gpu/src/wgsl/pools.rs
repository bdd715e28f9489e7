//! Which binding holds each buffer, and the uniform block that gives a shader their offsets.

use crate::program::Program;
use bitray_core::kernel::PARAMETER_WORDS;
use bitray_core::layout::Buffer;

/// A storage binding, which holds buffers end to end.
///
/// A WebGPU binding is either read-only or writable as a whole, and read-only ones are faster to read. So buffers share
/// a pool only if no large launch reads one while it writes another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the rest each hold the buffer of their name")]
pub enum Pool {
    Library,
    Textures,
    /// What the host writes.
    Inputs,
    /// What a kernel may also fill from the inputs.
    Poses,
    /// What a frame's first launches work out for each camera and slot.
    World,
    /// What the host reads.
    Results,
    Film,
    Samples,
    Paths,
    Counters,
    Formatted,
}

impl Pool {
    /// The most that one kernel may bind: a browser need not offer more.
    pub const MOST_BOUND: usize = 8;

    /// Every pool, in the order of their binding numbers.
    pub const ALL: [Self; 11] = [
        Self::Library,
        Self::Textures,
        Self::Inputs,
        Self::Poses,
        Self::World,
        Self::Results,
        Self::Film,
        Self::Samples,
        Self::Paths,
        Self::Counters,
        Self::Formatted,
    ];

    /// The pool that holds a buffer.
    pub fn of(buffer: Buffer) -> Self {
        match buffer {
            Buffer::Library => Self::Library,
            Buffer::Textures => Self::Textures,
            Buffer::Poses | Buffer::Cameras => Self::Poses,
            Buffer::Views | Buffer::Frames | Buffer::Placed | Buffer::Media | Buffer::Deformed => Self::World,
            Buffer::PartTrees | Buffer::PartOrder | Buffer::Bins | Buffer::Lights => Self::World,
            Buffer::Faults | Buffer::Answers | Buffer::Output(_) => Self::Results,
            Buffer::Film => Self::Film,
            Buffer::Samples => Self::Samples,
            Buffer::Paths => Self::Paths,
            Buffer::Counters => Self::Counters,
            Buffer::Formatted => Self::Formatted,
            _ => Self::Inputs,
        }
    }

    /// The pools that a program binds.
    pub fn used_by(program: &Program) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|pool| pool.holds_any(&program.buffers))
    }

    pub(super) fn holds_any(self, buffers: &[Buffer]) -> bool {
        buffers.iter().any(|&buffer| Self::of(buffer) == self)
    }
}

/// The uniform block of a launch: its parameters, the first quad of each buffer in its pool, and a zero.
pub struct Arguments(pub [u32; Self::WORDS]);

impl Arguments {
    /// Its binding number.
    pub const BINDING: u32 = Pool::ALL.len() as u32;
    /// Its length, which is whole quads.
    pub const WORDS: usize = (Self::ZERO + 1).next_multiple_of(4);
    pub(super) const STARTS: usize = PARAMETER_WORDS;
    pub(super) const ZERO: usize = Self::STARTS + Buffer::COUNT;

    /// The block for buffers that start at these quads, by [`Buffer::index`].
    pub fn new(parameters: &[u32; PARAMETER_WORDS], starts: &[u32; Buffer::COUNT]) -> Self {
        let mut words = [0; Self::WORDS];
        words[..Self::STARTS].copy_from_slice(parameters);
        words[Self::STARTS..Self::ZERO].copy_from_slice(starts);
        Self(words)
    }
}
