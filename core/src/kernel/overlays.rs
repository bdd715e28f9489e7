//! Places the overlays' parts in the world, from the poses that users give.

use crate::bvh::{Bounds, BoxTransform, Tree};
use crate::context::FrameConstants;
use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{
    Buffer, Fault, Field, GROUP_SLOTS, Group, Instance, MotionKey, NONE, Part, Placed, QUARTER_SLOTS, Slot,
    SlotPose, slot_flags,
};
use crate::math::pow2;
use crate::parameters::Arguments;
use crate::{MAX_COORDINATE, Pose, screw};

/// How far a rotation's columns may be from orthonormal; half-precision inputs pass.
const RIGIDITY: f32 = 0.01;

/// Whether a user's pose is finite, within [`MAX_COORDINATE`], and a rotation with a translation.
#[lanes]
pub fn is_valid_pose<L: Lanes>(pose: Affine<L>) -> Mask<L> {
    let finite = pose.x.is_within(2.0)
        & pose.y.is_within(2.0)
        & pose.z.is_within(2.0)
        & pose.origin.is_within(MAX_COORDINATE);
    let Affine { x, y, z, .. } = finite.select(pose, Pose::IDENTITY).map(|column| column.flush_to_zero());
    let errors = Vec3::new(x.dot(x) - 1.0, y.dot(y) - 1.0, x.dot(y)).reach().max((x.cross(y) - z).reach());
    finite & errors.le(RIGIDITY)
}

/// Whether each magnitude in a user's scale is from 2^-20 to 2^20.
#[lanes]
pub fn is_valid_scale<L: Lanes>(scale: Vec3<L>) -> Mask<L> {
    scale.all(|factor| factor.is_within(pow2(20)) & !factor.is_within(pow2(-20).next_down()))
}

/// Whether a user's joint coordinate has a magnitude of 2^22 at most.
#[lanes]
pub fn is_valid_joint<L: Lanes>(coordinate: Float<L>) -> Mask<L> {
    coordinate.is_within(pow2(22))
}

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
            Field::PartPose => rows.part_row,
            Field::Joint => rows.joint_row,
        };
        l.when(row.ne(NONE), (), |l| {
            let words = field.words();
            let source = (key * self.rows + row) * (words.end - words.start);
            let target = (self.first_key * constants.slots() + index) * (SlotPose::<L>::QUADS * 4);
            for word in words.clone() {
                l.store_words(
                    Buffer::Poses,
                    target + word,
                    &[l.load(Buffer::Input, source + (word - words.start))],
                );
            }
        });
    }
}

/// Reads one placement's inputs at one time sample. Each value comes with a validity mask, and is finite even where the
/// input is invalid.
struct Inputs<'a, L: Lanes> {
    constants: &'a FrameConstants<L>,
    time_sample: Uint<L>,
    /// The placement's first slot, and its flags.
    first: Uint<L>,
    flags: Uint<L>,
}

#[lanes]
impl<L: Lanes> Inputs<'_, L> {
    fn is_within_exposure(&self) -> Mask<L> {
        (self.time_sample - 1).lt(self.constants.times)
    }

    fn share(&self) -> Float<L> {
        self.constants.shutter_share(self.time_sample)
    }

    /// The motion keys between which a field is interpolated; often the same one twice.
    fn span(&self, field: Field) -> [Uint<L>; 2] {
        let is_previous = self.time_sample.eq(self.constants.previous_time_sample());
        let pick = |wanted: Mask<L>, input: MotionKey, otherwise: Uint<L>| {
            (wanted & self.flags.has(field.given(input))).select(Uint::from(input as u32), otherwise)
        };
        let end = pick(is_previous, MotionKey::Previous, (MotionKey::Close as u32).into());
        [pick(self.is_within_exposure(), MotionKey::Open, end), end]
    }

    fn load(&self, l: L, input: Uint<L>, slot: Uint<L>) -> SlotPose<L> {
        SlotPose::load(l, Buffer::Poses, (input * self.constants.slots() + slot) * SlotPose::<L>::QUADS)
    }

    fn pose(&self, l: L, [start, end]: [Uint<L>; 2], slot: Uint<L>) -> (Mask<L>, Affine<L>) {
        let read = |l: L, input| {
            let pose = Affine::from_rows(self.load(l, input, slot).pose);
            let valid = is_valid_pose(pose);
            (valid, valid.select(pose.map(|column| column.flush_to_zero()), Pose::IDENTITY))
        };
        let (end_valid, end_pose) = read(l, end);
        l.when(start.ne(end), (end_valid, end_pose), |l| {
            let (start_valid, start_pose) = read(l, start);
            (start_valid & end_valid, screw::interpolate(start_pose, end_pose, self.share()))
        })
    }

    fn scale(&self, l: L) -> (Mask<L>, Vec3<L>) {
        let ends = each(self.span(Field::Scale), |input| self.load(l, input, self.first).scale);
        let valid = is_valid_scale(ends[0]) & is_valid_scale(ends[1]);
        let [start, end] = valid.select(ends, [Vec3::splat(1.0); 2]);
        (valid, start.lerp(end, self.share()))
    }

    /// Interpolates the joint coordinate rather than the pose, so that a propeller keeps its whole turns.
    fn joint(&self, l: L, slot: Uint<L>) -> (Mask<L>, Float<L>) {
        let ends = each(self.span(Field::Joint), |input| self.load(l, input, slot).joint);
        let valid = is_valid_joint(ends[0]) & is_valid_joint(ends[1]);
        let [start, end] = each(ends, |coordinate| valid.select(coordinate.flush_to_zero(), 0.0));
        (valid, start.lerp(end, self.share()))
    }

    /// Forward kinematics: a part's pose in its placement's frame.
    fn kinematics(&self, l: L, slot: Uint<L>) -> (Mask<L>, Affine<L>) {
        let start = (slot - self.first, (Mask::from(true), Affine::from(Pose::IDENTITY)));
        let (_, chain) = l.repeat(
            start,
            |(index, _)| index.ne(NONE),
            |l, (index, (valid, below))| {
                let slot = self.first + index;
                let part = Part::load(
                    l,
                    Buffer::Library,
                    Slot::load(l, Buffer::Slots, slot * Slot::<L>::QUADS).part,
                );
                let moves = (part.turn_axis + part.slide_axis).reach().gt(0.0);
                let (valid, moved) = l.when(moves, (valid, below), |l| {
                    let (joint_valid, coordinate) = self.joint(l, slot);
                    let (sin, cos) = coordinate.sin_cos();
                    let turned = below.map(|column| screw::rotate(column, part.turn_axis, sin, 1.0 - cos));
                    (
                        valid & joint_valid,
                        Affine { origin: turned.origin + part.slide_axis * coordinate, ..turned },
                    )
                });
                (part.parent, (valid, (part.origin * moved).map(|column| column.flush_to_zero())))
            },
        );
        chain
    }

    /// The map from a part's frame to the world.
    fn frame(&self, l: L, slot: Uint<L>) -> (Mask<L>, Affine<L>) {
        let sampled = self.flags.has(slot_flags::SAMPLED) & self.is_within_exposure();
        let direct = self.flags.has(slot_flags::DIRECT) | sampled;
        let sample = self.time_sample + (MotionKey::FirstSample as u32 - 1);
        let span = sampled.select([sample; 2], self.span(Field::Base));
        let (pose_valid, pose) = self.pose(l, span, direct.select(slot, self.first));
        let (scale_valid, scale) = self.scale(l);
        let (valid, frame) = (pose_valid & scale_valid, pose.scaled(scale));
        l.when(!direct, (valid, frame), |l| {
            let (chain_valid, chain) = self.kinematics(l, slot);
            (valid & chain_valid, frame * chain)
        })
    }
}

/// Places one slot at one time sample. A part with bad inputs is hidden, and raises a fault.
#[lanes]
pub fn place<L: Lanes>(l: L, constants: &FrameConstants<L>, index: Uint<L>) {
    let (time_sample, slot) = index.div_rem(constants.slots());
    let Slot { part, first, .. } = Slot::load(l, Buffer::Slots, slot * Slot::<L>::QUADS);
    let hidden =
        Placed { instance: Instance { tree: NONE.into(), ..State::zero() }, bounds: Bounds::empty() };
    let placed = l.when(part.ne(NONE), hidden, |l| {
        let flags = Slot::load(l, Buffer::Slots, first * Slot::<L>::QUADS).flags;
        let (valid, frame) = Inputs { constants, time_sample, first, flags }.frame(l, slot);
        let visual = Instance::load(l, Buffer::Library, part + Part::<L>::QUADS);
        let transform = (frame * visual.transform).map(|column| column.flush_to_zero());
        let (valid, placed) = l.when(valid & visual.tree.ne(NONE), (valid, hidden), |l| {
            let root = Tree::load(l, Buffer::Library, visual.tree).bounds;
            let bounds = BoxTransform::new(transform, root).exact(root);
            let in_range = (bounds.center.abs() + bounds.half).is_within(MAX_COORDINATE);
            (in_range, in_range.select(Placed { instance: Instance { transform, ..visual }, bounds }, hidden))
        });
        Fault::Slot.raise_if(l, !valid, slot);
        placed
    });
    placed.store(l, Buffer::Placed, index * Placed::<L>::QUADS);
}

/// Computes the bounds of one [`Group`] of an overlay's slots at one time sample.
#[lanes]
pub fn group<L: Lanes>(l: L, constants: &FrameConstants<L>, index: Uint<L>) {
    let (overlay_at_time_sample, nth) = index.div_rem(constants.groups_per_overlay);
    let first = overlay_at_time_sample * constants.slots_per_overlay + nth * GROUP_SLOTS;
    let count = (constants.slots_per_overlay - nth * GROUP_SLOTS).signed_min(GROUP_SLOTS);
    let union = |a: (Vec3<L>, Vec3<L>), b: (Vec3<L>, Vec3<L>)| (a.0.min(b.0), a.1.max(b.1));
    let mut length = Uint::from(0);
    let extents = each([0, 1, 2, 3], |quarter| {
        let start = quarter * QUARTER_SLOTS;
        let extent;
        (length, extent) = l.fold(
            (count - start).signed_max(0).signed_min(QUARTER_SLOTS),
            (length, Bounds::empty().extent()),
            |l, k, (length, extent)| {
                let placed = Placed::load(l, Buffer::Placed, (first + start + k) * Placed::<L>::QUADS);
                (
                    placed.instance.tree.ne(NONE).select(start + k + 1, length),
                    union(extent, placed.bounds.extent()),
                )
            },
        );
        extent
    });
    let around =
        |(low, high): (Vec3<L>, Vec3<L>)| low.x.le(high.x).select(Bounds::around(low, high), Bounds::empty());
    let [a, b, c, d] = extents;
    let (bounds, quarters) = (around(union(union(a, b), union(c, d))), each(extents, around));
    Group { bounds, length, quarters }.store(l, Buffer::Groups, index * Group::<L>::QUADS);
}
