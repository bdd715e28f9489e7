//! The flat buffers that kernels read and write.
//!
//! A buffer is an array of 32-bit words. Records start on a quad of four words, and an address counts quads.
//! Each record's struct is its layout, field by field, for the code that packs it and the code that reads it.

mod extensions;
mod frame;
mod geometry;
mod library;
mod lighting;

pub use extensions::*;
pub use frame::*;
pub use geometry::*;
pub use library::*;
pub use lighting::*;

use crate::Output;
use crate::lanes::{Host, MAX_WORDS, State, Uint};

/// Four words: the unit of addresses.
pub type Quad = [u32; 4];

/// An address, an index or an id that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// The most quads that a buffer can hold, since word indices have 32 bits: 16 GiB.
pub const MAX_QUADS: u32 = 1 << 30;

/// The most quads that [`Buffer::Textures`] can hold, since it is addressed by quad: 16 bytes short of 64 GiB.
pub const MAX_TEXTURE_QUADS: u32 = NONE;

/// A buffer that a kernel can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    /// Scenes, assets, meshes, trees and materials. Every renderer on a device shares it.
    Library,
    /// The texels of images and environment maps, shared likewise. It may be the same memory as the library.
    Textures,
    /// Cameras as the user gave them: shutter close, shutter open, then previous.
    Cameras,
    /// A [`CameraState`] for each camera.
    Rigs,
    /// A [`Slot`] for each slot of each overlay.
    Slots,
    /// A [`SlotPose`] for each motion key and slot.
    Poses,
    /// The input of one launch: poses to import, words to patch or rays to cast.
    Input,
    /// A unit vector for each probe, in a camera's frame.
    ProbeDirections,
    /// A [`View`](crate::camera::View) for each time sample and camera.
    Views,
    /// A [`Placed`] for each time sample and slot.
    Placed,
    /// A [`Group`] for each time sample and run of slots.
    Groups,
    /// Words that kernels set on bad input; see [`Fault`].
    Faults,
    /// The result of a ray cast.
    Answers,
    /// A [`Sensor`](crate::sensor::Sensor) for each camera.
    Sensors,
    /// An [`Atmosphere`](crate::shade::variation::Atmosphere) for each camera.
    Atmospheres,
    /// A [`LightChange`](crate::shade::variation::LightChange) for each camera and light.
    LightChanges,
    /// A [`Look`](crate::shade::variation::Look) for each camera and group.
    Looks,
    /// Sorted pairs of an instance id or a slot and its group, then likewise of a class.
    Subjects,
    /// The planes of the [`film`](crate::film).
    Film,
    /// The samples of one tile, and the rays that they have yet to follow.
    Samples,
    /// The [`Media`](crate::transport::Media) around each view.
    Media,
    /// The records that the stages of a wavefront pass to one another.
    Paths,
    /// Words for [atomics](crate::lanes::Lanes::atomic), such as the lengths of work queues.
    Counters,
    /// An output, for the cameras that have it.
    Output(Output),
}

impl Buffer {
    /// The number of different buffers.
    pub const COUNT: usize = 23 + Output::ALL.len();

    /// Whether one kernel may both read and write it.
    pub const fn is_working(self) -> bool {
        matches!(self, Self::Film | Self::Samples | Self::Paths | Self::Counters)
    }

    /// A different number below [`COUNT`](Self::COUNT) for each buffer.
    #[inline(always)]
    pub const fn index(self) -> usize {
        match self {
            Self::Library => 0,
            Self::Cameras => 1,
            Self::Rigs => 2,
            Self::Slots => 3,
            Self::Poses => 4,
            Self::Input => 5,
            Self::ProbeDirections => 6,
            Self::Views => 7,
            Self::Placed => 8,
            Self::Groups => 9,
            Self::Faults => 10,
            Self::Answers => 11,
            Self::Sensors => 12,
            Self::Atmospheres => 13,
            Self::LightChanges => 14,
            Self::Looks => 15,
            Self::Subjects => 16,
            Self::Film => 17,
            Self::Samples => 18,
            Self::Media => 19,
            Self::Paths => 20,
            Self::Counters => 21,
            Self::Textures => 22,
            Self::Output(output) => 23 + output as usize,
        }
    }
}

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
