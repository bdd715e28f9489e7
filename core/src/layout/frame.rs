//! The records that change from frame to frame.
//!
//! A frame is rendered at several *time samples*: 0 is shutter close, then come those within the exposure, then the
//! previous frame. Kernels derive each from the [motion keys](MotionKey) that the user gave.

use super::{Bounds, Buffer, Instance, NONE, PlacedShape};
use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, lanes};

/// What a camera sees and produces. A word for each output's row follows, then a word for each overlay. If any
/// camera excludes parts, a mask of the slots that it excludes in each of those overlays comes last.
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
    /// Its placement's [`slot_flags`] and [`Field::given`] bits.
    pub flags: Uint<L>,
    /// In a placement's first slot, its index among all placements; otherwise `NONE`.
    pub placement_row: Uint<L>,
    /// Its index among all parts, or `NONE`.
    pub part_row: Uint<L>,
    /// Its index among all joints, or `NONE`.
    pub joint_row: Uint<L>,
    /// The number of its placement's parts.
    pub parts: Uint<L>,
}

/// The bits of [`Slot::flags`].
pub mod slot_flags {
    /// Each part has a world pose of its own, in place of a base and joint coordinates.
    pub const DIRECT: u32 = 1;
    /// Each part has a world pose for each blur sample.
    pub const SAMPLED: u32 = 2;
    /// The parts' own poses may also scale and shear.
    pub const AFFINE: u32 = 4;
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

/// What a part is like in its own world. A field counts only if it is [given](Field::given).
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct PartState<L: Lanes> {
    /// A factor along each axis of its visual.
    pub size: Vec3<L>,
    /// The index of the visual to show, among those that it can choose. If negative, its own.
    pub geometry: Uint<L>,
    /// Its base colour, unless the first number is negative.
    pub color: Vec3<L>,
    /// The index of its material, among those that it can choose. If negative, its own.
    pub material: Uint<L>,
    /// Whether it shows.
    pub is_visible: Mask<L>,
}

/// What a user can set in a [`SlotPose`] or a [`PartState`].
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
    /// A part's size.
    Size,
    /// A part's choice of geometry.
    Geometry,
    /// A part's colour.
    Color,
    /// A part's choice of material.
    Material,
    /// Whether a part shows.
    Visibility,
}

impl Field {
    /// Those of a [`SlotPose`].
    pub const POSE: [Self; 4] = [Self::Base, Self::PartPose, Self::Scale, Self::Joint];

    /// Those of a [`PartState`].
    pub const STATE: [Self; 5] = [Self::Size, Self::Geometry, Self::Color, Self::Material, Self::Visibility];

    /// Its words in its record.
    #[inline(always)]
    pub const fn words(self) -> core::ops::Range<u32> {
        match self {
            Self::Base | Self::PartPose => 0..12,
            Self::Scale => 12..15,
            Self::Joint => 15..16,
            Self::Size => 0..3,
            Self::Geometry => 3..4,
            Self::Color => 4..7,
            Self::Material => 7..8,
            Self::Visibility => 8..9,
        }
    }

    /// The bit of [`Slot::flags`] that says that this field has a value at a motion key. Otherwise the value at shutter
    /// close is used. A part's state has no motion keys, and is otherwise its asset's.
    #[inline(always)]
    pub const fn given(self, key: MotionKey) -> u32 {
        let first_bit = match self {
            Self::Base | Self::PartPose => 4,
            Self::Scale => 8,
            Self::Joint => 12,
            _ => return 1 << (12 + self as u32),
        };
        1 << (first_bit + key as u32)
    }
}

/// A part's pose in its placement's frame, at one time sample.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct PartFrame<L: Lanes> {
    /// The pose.
    pub pose: Affine<L>,
    /// Whether the joint coordinates that it follows from are valid.
    pub is_valid: Mask<L>,
}

/// A slot in the world, at one time sample. Its [`Paint`] follows, and then its [`PlacedShape`] or
/// [`PlacedMesh`](crate::bvh::PlacedMesh).
#[derive(Clone, Copy, State)]
#[record(quads = 6)]
pub struct Placed<L: Lanes> {
    /// What it shows.
    pub instance: Instance<L>,
    /// Its axis-aligned bounds in the world.
    pub bounds: Bounds<L>,
    /// Whether that is a shape. A walk reads this with the bounds.
    pub is_shape: Mask<L>,
    /// Whether it is hidden because of a bad value.
    pub is_invalid: Mask<L>,
}

impl<L: Lanes> Placed<L> {
    /// The offset in quads to its [`Paint`].
    pub const PAINT: u32 = Self::QUADS;
    /// The offset to its [`PlacedShape`].
    pub const SHAPE: u32 = Self::PAINT + Paint::<L>::QUADS;
    /// The distance from one slot to the next.
    pub const STRIDE: u32 = Self::SHAPE + PlacedShape::<L>::QUADS;
}

/// What replaces a part's own materials.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Paint<L: Lanes> {
    /// A base colour, unless the first number is negative.
    pub color: Vec3<L>,
    /// The address of a material, or `NONE`.
    pub material: Uint<L>,
}

#[lanes]
impl<L: Lanes> Paint<L> {
    /// The one that changes nothing.
    pub fn none() -> Self {
        Self { color: Vec3::splat(-1.0), material: NONE.into() }
    }
}

/// What a user can set in each of an overlay's [`Light`](super::Light)s, as its first word there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LightField {
    /// Where it is.
    Position = 1,
    /// Where it shines.
    Direction = 4,
    /// Its colour times its strength.
    Intensity = 7,
    /// Whether it casts shadows.
    Shadows = 14,
}

impl LightField {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Position, Self::Direction, Self::Intensity, Self::Shadows];
}

/// The words of [`Buffer::Faults`](super::Buffer::Faults). Each is 0, or one plus the index of a bad camera, slot or light.
#[derive(Clone, Copy)]
pub enum Fault {
    /// A camera that is not finite, or has no image plane.
    Camera,
    /// A slot with a bad pose, scale, joint coordinate, state or vertex.
    Slot,
    /// A camera with a bad variation.
    Variation,
    /// A camera with a ray that met too many translucent surfaces.
    Layers,
    /// A camera with a ray that was inside too many solids.
    Solids,
    /// An overlay's light with a bad value.
    Light,
    /// A ray to cast that is not valid.
    Ray,
}

impl Fault {
    /// All of them.
    pub const ALL: [Self; 7] =
        [Self::Camera, Self::Slot, Self::Variation, Self::Layers, Self::Solids, Self::Light, Self::Ray];
}

#[lanes]
impl Fault {
    /// Reports it for a camera or a slot, where a condition holds.
    pub fn raise_if<L: Lanes>(self, l: L, condition: Mask<L>, index: Uint<L>) {
        l.when(condition, (), |l| l.store_words(Buffer::Faults, (self as u32).into(), &[index + 1]));
    }
}
