//! The records that change from frame to frame.
//!
//! A frame is rendered at several *time samples*: 0 is shutter close, then come those within the exposure, then the
//! previous frame. Kernels derive each from the [motion keys](MotionKey) that the user gave.

use super::{Bounds, Buffer, Instance};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};

/// What a camera sees and produces. A word for each output's row follows, then a word for each overlay.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct CameraState<L: Lanes> {
    /// The address of its [`Scene`](super::Scene).
    pub scene: Uint<L>,
    /// The address of its [`Environment`](super::Environment).
    pub environment: Uint<L>,
    /// A factor on its radiance.
    pub exposure: Float<L>,
    /// Non-zero after a reset, when the previous frame is taken to equal the current one.
    pub reset: Uint<L>,
    /// The number of overlays that it sees.
    pub overlay_count: Uint<L>,
    /// The addresses of the [`LightTables`](super::LightTables) of its scene, and of the scene that its environment
    /// comes from.
    pub light_tables: [Uint<L>; 2],
}

/// The word of a [`CameraState`] where its image's index in each output starts; `NONE` where it lacks that output.
pub const CAMERA_STATE_ROWS: u32 = 7;

/// The word of a [`CameraState`] where its overlays' indices start.
pub const CAMERA_STATE_OVERLAYS: u32 = CAMERA_STATE_ROWS + crate::Output::ALL.len() as u32;

/// The times for which a user can give cameras and poses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MotionKey {
    /// Shutter close: now.
    Close,
    /// Shutter open.
    Open,
    /// The previous frame's shutter close.
    Previous,
    /// The first time sample within the exposure; the others follow.
    FirstSample,
}

/// What occupies a slot of an overlay.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Slot<L: Lanes> {
    /// The address of its [`Part`](super::Part), or `NONE`.
    pub part: Uint<L>,
    /// The slot of its placement's first part.
    pub first: Uint<L>,
    /// In a placement's first slot, [`slot_flags`] and [`Field::given`] bits.
    pub flags: Uint<L>,
    /// In a placement's first slot, its index among all placements; otherwise `NONE`.
    pub placement_row: Uint<L>,
    /// Its index among all parts, or `NONE`.
    pub part_row: Uint<L>,
    /// Its index among all joints, or `NONE`.
    pub joint_row: Uint<L>,
}

/// The bits of [`Slot::flags`].
pub mod slot_flags {
    /// Each part has a world pose of its own, in place of a base and joint coordinates.
    pub const DIRECT: u32 = 1;
    /// Each part has a world pose for each blur sample.
    pub const SAMPLED: u32 = 2;
}

/// A slot's inputs at one motion key.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct SlotPose<L: Lanes> {
    /// The rows of the part's world pose; or, in a placement's first slot, of its base.
    pub pose: [[Float<L>; 4]; 3],
    /// In a placement's first slot, its scale.
    pub scale: Vec3<L>,
    /// The part's joint coordinate.
    pub joint: Float<L>,
}

/// What a user can set in a [`SlotPose`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// A placement's base.
    Base,
    /// A part's world pose.
    PartPose,
    /// A placement's scale.
    Scale,
    /// A joint coordinate.
    Joint,
}

impl Field {
    /// Its words in a [`SlotPose`].
    #[inline(always)]
    pub const fn words(self) -> core::ops::Range<u32> {
        match self {
            Self::Base | Self::PartPose => 0..12,
            Self::Scale => 12..15,
            Self::Joint => 15..16,
        }
    }

    /// The bit of [`Slot::flags`] that says that this field has a value at a motion key. Otherwise the value at shutter
    /// close is used.
    #[inline(always)]
    pub const fn given(self, key: MotionKey) -> u32 {
        let first_bit = match self {
            Self::Base | Self::PartPose => 4,
            Self::Scale => 8,
            Self::Joint => 12,
        };
        1 << (first_bit + key as u32)
    }
}

/// A slot in the world, at one time sample.
#[derive(Clone, Copy, State)]
#[record(quads = 6)]
pub struct Placed<L: Lanes> {
    /// What it shows.
    pub instance: Instance<L>,
    /// Its axis-aligned bounds in the world.
    pub bounds: Bounds<L>,
}

/// A run of up to [`GROUP_SLOTS`] slots of one overlay, at one time sample.
#[derive(Clone, Copy, State)]
#[record(quads = 8)]
pub struct Group<L: Lanes> {
    /// A box around them all.
    pub bounds: Bounds<L>,
    /// The number of slots, up to the last visible one.
    pub length: Uint<L>,
    /// A box around each quarter of them.
    pub quarters: [Bounds<L>; 4],
}

/// The number of slots in a full [`Group`].
pub const GROUP_SLOTS: u32 = 16;

/// The number of slots in each quarter of a [`Group`].
pub const QUARTER_SLOTS: u32 = GROUP_SLOTS / 4;

/// The words of [`Buffer::Faults`](super::Buffer::Faults). Each is 0, or one plus the index of a bad camera or slot.
#[derive(Clone, Copy)]
pub enum Fault {
    /// A camera that is not finite, or has no image plane.
    Camera,
    /// A slot with a bad pose, scale or joint coordinate.
    Slot,
    /// A camera with a bad variation.
    Variation,
    /// A camera with a ray that met too many translucent surfaces.
    Layers,
    /// A camera with a ray that was inside too many solids.
    Solids,
}

impl Fault {
    /// All of them.
    pub const ALL: [Self; 5] = [Self::Camera, Self::Slot, Self::Variation, Self::Layers, Self::Solids];
}

#[lanes]
impl Fault {
    /// Reports it for a camera or a slot, where a condition holds.
    pub fn raise_if<L: Lanes>(self, l: L, condition: Mask<L>, index: Uint<L>) {
        l.when(condition, (), |l| l.store_words(Buffer::Faults, (self as u32).into(), &[index + 1]));
    }
}
