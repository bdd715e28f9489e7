//! Places the overlays' parts in the world, from the poses that users give.

use super::Span;
use crate::bvh::{Bounds, BoxTransform, PlacedMesh, Tree};
use crate::context::FrameConstants;
use crate::deformation::{SPOILT, is_valid_transform};
use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{
    Buffer, DEFORMED, Fault, Field, Instance, MATERIAL_STRIDE, MotionKey, NONE, PART_STRIDE, Paint, Part,
    PartFrame, PartState, Placed, PlacedShape, Slot, SlotPose, Storage, slot_flags,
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

/// Whether a user's colour for a part is from 0 to 1, or has a negative first number.
#[lanes]
pub fn is_valid_color<L: Lanes>(color: Vec3<L>) -> Mask<L> {
    let flushed = color.is_within(pow2(24)).select(color.flush_to_zero(), Vec3::splat(2.0));
    flushed.x.lt(0.0) | (flushed.least().ge(0.0) & flushed.greatest().le(1.0))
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
            let is_rigid = is_valid_pose(pose);
            let may_stretch = self.flags.has(slot_flags::AFFINE) & !L::IS_MINIMAL;
            let valid = l.when(may_stretch, is_rigid, |_| is_valid_transform(pose));
            (valid, is_rigid, valid.select(pose.map(|column| column.flush_to_zero()), Pose::IDENTITY))
        };
        let (end_valid, ends_rigid, to) = read(l, end);
        l.when(start.ne(end), (end_valid, to), |l| {
            let ((start_valid, starts_rigid, from), share) = (read(l, start), self.share());
            let [x, y, z, origin] = each(
                [(from.x, to.x), (from.y, to.y), (from.z, to.z), (from.origin, to.origin)],
                |(from, to)| from.lerp(to, share).flush_to_zero(),
            );
            let pose =
                l.when((starts_rigid & ends_rigid) | L::IS_MINIMAL, Affine { x, y, z, origin }, |_| {
                    screw::interpolate(from, to, share)
                });
            (start_valid & end_valid, pose)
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

    /// Whether each part has a world pose of its own, and whether that is one of this time sample's.
    fn is_direct(&self) -> (Mask<L>, Mask<L>) {
        let is_sampled = self.flags.has(slot_flags::SAMPLED) & self.is_within_exposure();
        (self.flags.has(slot_flags::DIRECT) | is_sampled, is_sampled)
    }

    fn frame_address(&self, slot: Uint<L>) -> Uint<L> {
        (self.time_sample * self.constants.slots() + slot) * PartFrame::<L>::QUADS
    }

    /// The pose of a slot's part in its parent's frame.
    fn joint_pose(&self, l: L, part: &Part<L>, slot: Uint<L>) -> (Mask<L>, Affine<L>) {
        let moves = (part.turn_axis + part.slide_axis).reach().gt(0.0);
        l.when(moves, (true.into(), part.origin), |l| {
            let (valid, coordinate) = self.joint(l, slot);
            let (sin, cos) = coordinate.sin_cos();
            let turned = Affine::from(Pose::IDENTITY)
                .map(|column| screw::rotate(column, part.turn_axis, sin, 1.0 - cos));
            let moved = Affine { origin: part.slide_axis * coordinate, ..turned };
            (valid, (part.origin * moved).map(|column| column.flush_to_zero()))
        })
    }

    /// The map from a part's frame to the world.
    fn frame(&self, l: L, slot: Uint<L>) -> (Mask<L>, Affine<L>) {
        let (direct, sampled) = self.is_direct();
        let sample = self.time_sample + (MotionKey::FirstSample as u32 - 1);
        let span = sampled.select([sample; 2], self.span(Field::Base));
        let (pose_valid, pose) = self.pose(l, span, direct.select(slot, self.first));
        let (scale_valid, scale) = self.scale(l);
        let (valid, frame) = (pose_valid & scale_valid, pose.scaled(scale));
        l.when(!direct, (valid, frame), |l| {
            let chain = PartFrame::load(l, Buffer::Frames, self.frame_address(slot));
            (valid & chain.is_valid, frame * chain.pose)
        })
    }
}

/// Forward kinematics. A placement's first slot takes all its parts in order, so that each follows from its parent.
#[lanes]
pub fn kinematics<L: Lanes>(l: L, constants: &FrameConstants<L>, span: Span<L>, index: Uint<L>) {
    let [time_sample, overlay, own] = span.locate_among(index, constants.slots_per_overlay);
    let slot = overlay * constants.slots_per_overlay + own;
    let Slot { part: first_part, first, flags, parts, .. } =
        Slot::load(l, Buffer::Slots, slot * Slot::<L>::QUADS);
    let inputs = Inputs { constants, time_sample, first, flags };
    l.fold((first.eq(slot) & !inputs.is_direct().0).select(parts, 0), (), |l, k, ()| {
        let part = Part::load(l, Buffer::Library, first_part + k * PART_STRIDE);
        let (is_valid, pose) = inputs.joint_pose(l, &part, first + k);
        let frame = l.when(part.parent.ne(NONE), PartFrame { pose, is_valid }, |l| {
            let parent = PartFrame::load(l, Buffer::Frames, inputs.frame_address(first + part.parent));
            let pose = (parent.pose * pose).map(|column| column.flush_to_zero());
            PartFrame { pose, is_valid: is_valid & parent.is_valid }
        });
        frame.store(l, Buffer::Frames, inputs.frame_address(first + k));
    });
}

/// Records that parts can choose among.
#[derive(Clone, Copy, State)]
pub struct Choices<L: Lanes> {
    /// The address of the first.
    pub address: Uint<L>,
    /// Their number.
    pub count: Uint<L>,
}

#[lanes]
impl<L: Lanes> Choices<L> {
    /// Whether a user's index is valid, and the address that it chooses; `NONE` if it is negative or not valid.
    fn choose(&self, index: Uint<L>, stride: u32) -> (Mask<L>, Uint<L>) {
        let exists = index.lt(self.count);
        (exists | index.has(1 << 31), exists.select(self.address + index * stride, NONE))
    }
}

/// The arguments of [`Kernel::Place`](super::Kernel::Place).
#[derive(Clone, Copy, State)]
pub struct Place<L: Lanes> {
    /// The overlays.
    pub span: Span<L>,
    /// The parts of an asset, whose visuals other parts can show.
    pub geometries: Choices<L>,
    /// The materials that parts can have.
    pub materials: Choices<L>,
}

impl<L: Lanes> Arguments<L> for Place<L> {}

#[lanes]
impl<L: Lanes> Place<L> {
    /// Places one slot at one time sample. A part with bad inputs is hidden, and raises a fault.
    pub(super) fn run(&self, l: L, constants: &FrameConstants<L>, index: Uint<L>) {
        let [time_sample, overlay, own] = self.span.locate_among(index, constants.slots_per_overlay);
        let slot = overlay * constants.slots_per_overlay + own;
        let address = constants.placed_address(time_sample, slot);
        let Slot { part, first, flags, .. } = Slot::load(l, Buffer::Slots, slot * Slot::<L>::QUADS);
        let unseen = Instance { tree: NONE.into(), ..State::zero() };
        let hidden = Placed { instance: unseen, bounds: Bounds::empty(), ..State::zero() };
        let placed = l.when(part.ne(NONE), hidden, |l| {
            let inputs = Inputs { constants, time_sample, first, flags };
            let (pose_valid, frame) = inputs.frame(l, slot);
            let (copy_quads, own) = (Part::load(l, Buffer::Library, part).copy_quads, visual_of(l, part));
            let tree = l.when(copy_quads.is_nonzero() & !L::IS_MINIMAL, own.tree, |l| {
                (l.load(Buffer::DeformTasks, slot) + time_sample * copy_quads) | DEFORMED
            });
            let visual = Instance { tree, ..own };
            let given = Field::STATE.iter().fold(0, |bits, field| bits | field.given(MotionKey::Close));
            let (state_valid, (visual, paint)) =
                l.when(flags.has(given) & !L::IS_MINIMAL, (true.into(), (visual, Paint::none())), |l| {
                    self.apply_state(l, &inputs, slot, visual)
                });
            paint.store(l, Buffer::Placed, address + Placed::<L>::PAINT);

            let transform = (frame * visual.transform).map(|column| column.flush_to_zero());
            let (valid, instance) = (pose_valid & state_valid, Instance { transform, ..visual });
            let (valid, placed) = l.when(valid & visual.tree.ne(NONE), (valid, hidden), |l| {
                let (fits, bounds) = bound(l, &instance, address);
                (
                    fits,
                    fits.select(Placed { instance, bounds, is_shape: instance.is_shape(), ..hidden }, hidden),
                )
            });
            Fault::Slot.raise_if(l, !valid, slot);
            Placed { is_invalid: !valid, ..placed }
        });
        placed.store(l, Buffer::Placed, address);
    }

    /// Whether a slot's [`PartState`] is valid, and the visual and the paint that it gives.
    fn apply_state(
        &self,
        l: L,
        inputs: &Inputs<L>,
        slot: Uint<L>,
        visual: Instance<L>,
    ) -> (Mask<L>, (Instance<L>, Paint<L>)) {
        let section = inputs.constants.times + MotionKey::FirstSample as u32;
        let address = (section * inputs.constants.slots() + slot) * SlotPose::<L>::QUADS;
        let (state, one) = (PartState::load(l, Buffer::Poses, address), Vec3::splat(1.0));
        let has = |field: Field| inputs.flags.has(field.given(MotionKey::Close));

        let (geometry_valid, part) =
            self.geometries.choose(has(Field::Geometry).select(state.geometry, NONE), PART_STRIDE);
        let (material_valid, material) =
            self.materials.choose(has(Field::Material).select(state.material, NONE), MATERIAL_STRIDE);
        let (size, color) = (
            has(Field::Size).select(state.size, one),
            has(Field::Color).select(state.color, Paint::none().color),
        );
        let valid = geometry_valid & material_valid & is_valid_scale(size) & is_valid_color(color);

        let visual = l.when(part.ne(NONE), visual, |l| visual_of(l, part)).resized(valid.select(size, one));
        let tree = (state.is_visible | !has(Field::Visibility)).select(visual.tree, NONE);
        (
            valid,
            (
                Instance { tree, ..visual },
                Paint { color: valid.select(color, one).flush_to_zero(), material },
            ),
        )
    }
}

#[lanes]
fn visual_of<L: Lanes>(l: L, part: Uint<L>) -> Instance<L> {
    Instance::load(l, Buffer::Library, part + Part::<L>::QUADS)
}

/// Whether an instance can be traced, and its box. It writes the record of its shape or mesh after the [`Placed`] at `address`.
#[lanes]
fn bound<L: Lanes>(l: L, instance: &Instance<L>, address: Uint<L>) -> (Mask<L>, Bounds<L>) {
    let of_shape = |l: L| {
        let (valid, shape) = PlacedShape::new(instance);
        shape.store(l, Buffer::Placed, address + Placed::<L>::SHAPE);
        (valid, shape.bounds())
    };
    let of_mesh = |l: L| {
        let Tree { bounds, root } = Storage::ByAddress.read(l, instance.tree, Tree::load);
        let boxes = BoxTransform::new(instance.transform, bounds);
        let mesh = PlacedMesh { root, is_mirrored: boxes.is_mirrored, tolerance: boxes.tolerance() };
        mesh.store(l, Buffer::Placed, address + Placed::<L>::SHAPE);
        ((bounds.center + bounds.half).is_within(SPOILT / 2.0), boxes.exact(bounds))
    };
    let (valid, bounds) = l.when(is_valid_transform(instance.transform), State::zero(), |l| {
        l.either(instance.is_shape(), of_shape, of_mesh)
    });
    (valid & (bounds.center.abs() + bounds.half).is_within(MAX_COORDINATE), bounds)
}
