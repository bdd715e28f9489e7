//! Copies what users give for parts and lights to where kernels read it.

use super::{LightFlags, is_valid_pose};
use crate::camera::Pinhole;
use crate::context::FrameConstants;
use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Fault, Field, Light, LightField, NONE, Slot, SlotPose};
use crate::math::pow2;
use crate::parameters::Arguments;
use crate::records::MAX_RADIANCE;
use crate::{MAX_COORDINATE, Pose};

#[lanes]
pub fn patch<L: Lanes>(l: L, index: Uint<L>) {
    let [word, value] = each([0, 1], |k| l.load(Buffer::Input, index * 2 + k));
    l.store_words(Buffer::Poses, word, &[value]);
}

/// The arguments of [`Kernel::Import`](super::Kernel::Import).
#[derive(Clone, Copy, State)]
pub struct Import<L: Lanes> {
    /// The first motion key that it writes.
    pub first_key: Uint<L>,
    /// The number of input rows for each motion key.
    pub rows: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Import<L> {}

#[lanes]
impl<L: Lanes> Import<L> {
    pub(super) fn run(&self, l: L, constants: &FrameConstants<L>, field: Field, index: Uint<L>) {
        let (key, slot) = index.div_rem(constants.slots());
        let rows = Slot::load(l, Buffer::Slots, slot * Slot::<L>::QUADS);
        let row = match field {
            Field::Base | Field::Scale => rows.placement_row,
            Field::Joint => rows.joint_row,
            _ => rows.part_row,
        };
        l.when(row.ne(NONE), (), |l| {
            let (words, mut values) = (field.words(), [Uint::from(0); 12]);
            let (values, source) = (&mut values[..words.len()], (key * self.rows + row) * words.len() as u32);
            for (k, value) in values.iter_mut().enumerate() {
                *value = l.load(Buffer::Input, source + k as u32);
            }
            let target = (self.first_key * constants.slots() + index) * SlotPose::<L>::QUADS;
            match values.as_chunks() {
                (quads, []) => l.store_quads(Buffer::Poses, target, quads),
                _ => l.store_words(Buffer::Poses, target * 4 + words.start, values),
            }
        });
    }
}

/// How a simulator holds a rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RotationFormat {
    /// A 3 x 3 matrix, row by row.
    Matrix,
    /// A quaternion of any length but zero, with its scalar part first.
    Wxyz,
    /// The same with its scalar part last.
    Xyzw,
}

#[lanes]
impl RotationFormat {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Matrix, Self::Wxyz, Self::Xyzw];

    /// The number of its floats.
    pub fn words(self) -> u32 {
        if self == Self::Matrix { 9 } else { 4 }
    }

    /// The pose with an origin and the rotation whose numbers `float` gives. A bad quaternion gives no valid pose.
    pub fn pose<L: Lanes>(self, origin: Vec3<L>, float: impl Fn(u32) -> Float<L>) -> Affine<L> {
        let [x, y, z] = match self {
            Self::Matrix => each([0, 1, 2], |k| Vec3::new(float(k), float(k + 3), float(k + 6))),
            Self::Wxyz => quaternion_axes(Vec3::new(float(1), float(2), float(3)), float(0)),
            Self::Xyzw => quaternion_axes(Vec3::new(float(0), float(1), float(2)), float(3)),
        };
        Affine { x, y, z, origin }
    }
}

#[lanes]
fn quaternion_axes<L: Lanes>(vector: Vec3<L>, scalar: Float<L>) -> [Vec3<L>; 3] {
    let is_finite = vector.is_within(pow2(20)) & scalar.is_within(pow2(20));
    let (vector, w) = is_finite.select((vector.flush_to_zero(), scalar.flush_to_zero()), <(_, _)>::zero());
    let (Vec3 { x, y, z }, square) = (vector, vector.dot(vector) + w * w);
    let s = square.max(pow2(-40)).recip() * 2.0;
    let axes = [
        Vec3::new(1.0 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)),
        Vec3::new(s * (x * y - z * w), 1.0 - s * (x * x + z * z), s * (y * z + x * w)),
        Vec3::new(s * (x * z + y * w), s * (y * z - x * w), 1.0 - s * (x * x + y * y)),
    ];
    square.ge(pow2(-40)).select(axes, [Vec3::splat(0.0); 3])
}

/// The arguments of [`Kernel::GatherParts`](super::Kernel::GatherParts) and of
/// [`Kernel::GatherCameras`](super::Kernel::GatherCameras). The input starts with a body's index, or `NONE`, for each
/// follower in a world. If those are cameras, each one's twelve numbers in its body's frame come next.
#[derive(Clone, Copy, State)]
pub struct Gather<L: Lanes> {
    /// The motion key that it writes.
    pub key: Uint<L>,
    /// The number of slots, or of cameras, that have an index in each world.
    pub followers: Uint<L>,
    /// The number of cameras from one world's in the input to the next one's: 0 if they share them.
    pub camera_stride: Uint<L>,
    /// The number of bodies in each world.
    pub bodies: Uint<L>,
    /// The word of the input at which the positions start.
    pub positions: Uint<L>,
    /// The word at which the rotations do.
    pub rotations: Uint<L>,
}

impl<L: Lanes> Arguments<L> for Gather<L> {}

#[lanes]
impl<L: Lanes> Gather<L> {
    pub(super) fn part(&self, l: L, constants: &FrameConstants<L>, format: RotationFormat, slot: Uint<L>) {
        let (world, own) = slot.div_rem(constants.slots_per_overlay);
        let body = l.when(own.lt(self.followers), NONE.into(), |l| l.load(Buffer::Input, own));
        l.when(body.ne(NONE), (), |l| {
            let Affine { x, y, z, origin } = self.body_pose(l, format, world, body);
            let columns = each([x, y, z, origin], |column| column.to_array());
            let rows = each([0, 1, 2], |k| each(columns, |column| column[k].to_bits()));
            l.store_quads(Buffer::Poses, (self.key * constants.slots() + slot) * SlotPose::<L>::QUADS, &rows);
        });
    }

    /// A bad pose gives a camera with no image plane, which raises a fault when it is rendered.
    pub(super) fn camera(
        &self,
        l: L,
        constants: &FrameConstants<L>,
        format: RotationFormat,
        camera: Uint<L>,
    ) {
        let (world, own) = camera.div_rem(self.followers);
        let pose = self.body_pose(l, format, world, l.load(Buffer::Input, own));
        let first = self.followers + (world * self.camera_stride + own) * 12;
        let is_valid = is_valid_pose(pose);
        let pose = is_valid.select(pose, Pose::IDENTITY).map(|column| column.flush_to_zero());
        let [origin, corner, across, down] =
            each([0, 3, 6, 9], |k| input_vector(l, first + k).flush_to_zero());
        let [corner, across, down] = each([corner, across, down], |local| pose.vector(local).flush_to_zero());
        let moved = Pinhole { origin: pose.point(origin).flush_to_zero(), corner, steps: [across, down] };
        let address = (self.key * constants.cameras + camera) * Pinhole::<L>::QUADS;
        is_valid.select(moved, Pinhole::zero()).store(l, Buffer::Cameras, address);
    }

    fn body_pose(&self, l: L, format: RotationFormat, world: Uint<L>, body: Uint<L>) -> Affine<L> {
        let body = world * self.bodies + body;
        let rotation = self.rotations + body * format.words();
        format.pose(input_vector(l, self.positions + body * 3), |k| {
            Float::from_bits(l.load(Buffer::Input, rotation + k))
        })
    }
}

/// The vector at a word of the input.
#[lanes]
pub fn input_vector<L: Lanes>(l: L, word: Uint<L>) -> Vec3<L> {
    Vec3::from_words(&each([0, 1, 2], |k| l.load(Buffer::Input, word + k)))
}

/// Whether a user's vector suits a field of a light, and the value to store.
#[lanes]
pub fn checked_light_vector<L: Lanes>(field: LightField, vector: Vec3<L>) -> (Mask<L>, Vec3<L>) {
    let in_range =
        vector.is_within(if field == LightField::Intensity { MAX_RADIANCE } else { MAX_COORDINATE });
    let vector = in_range.select(vector, Vec3::splat(0.0)).flush_to_zero();
    match field {
        LightField::Direction => (vector.reach().gt(0.0), vector.normalize().flush_to_zero()),
        LightField::Intensity => (in_range & vector.least().ge(0.0), vector),
        _ => (in_range, vector.snap()),
    }
}

/// Sets a field of one of the overlays' lights. A bad value changes nothing, and raises a fault.
#[lanes]
pub fn light<L: Lanes>(l: L, field: LightField, index: Uint<L>) {
    let target = index * (Light::<L>::QUADS * 4) + field as u32;
    if field == LightField::Shadows {
        return l.store_words(Buffer::Lights, target, &[l.load(Buffer::Input, index).eq(0).to_uint()]);
    }
    let (valid, vector) = checked_light_vector(field, input_vector(l, index * 3));
    l.when(valid, (), |l| {
        l.store_words(Buffer::Lights, target, &each(vector.to_array(), |value| value.to_bits()))
    });
    LightFlags::read(l).set(l, index, field, !valid);
    Fault::Light.raise_if(l, !valid, index);
}
