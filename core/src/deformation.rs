//! Morphing and linear blend skinning, as glTF defines them. Loaders and kernels both call this.

use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::math::pow2;
use crate::{MAX_COORDINATE, Pose};

/// Each coordinate of a vertex whose inputs are not valid. No part that holds one can be placed.
pub const SPOILT: f32 = 4.0 * MAX_COORDINATE;

/// A user's position, or [`SPOILT`] if it is not finite and within [`MAX_COORDINATE`].
#[lanes]
pub fn checked_position<L: Lanes>(position: Vec3<L>) -> Vec3<L> {
    position.is_within(MAX_COORDINATE).select(position.flush_to_zero(), Vec3::splat(SPOILT))
}

/// Whether each entry of a user's transform is finite and within [`MAX_COORDINATE`].
#[lanes]
pub fn is_valid_transform<L: Lanes>(Affine { x, y, z, origin }: Affine<L>) -> Mask<L> {
    let is_valid = |column: Vec3<L>| column.is_within(MAX_COORDINATE);
    is_valid(x) & is_valid(y) & is_valid(z) & is_valid(origin)
}

/// A transform that may not be valid. It is then the identity.
#[derive(Clone, Copy, State)]
pub struct Checked<L: Lanes> {
    is_valid: Mask<L>,
    transform: Affine<L>,
}

#[lanes]
impl<L: Lanes> Checked<L> {
    fn new(transform: Affine<L>) -> Self {
        let is_valid = is_valid_transform(transform);
        Self { is_valid, transform: is_valid.select(transform.map(|it| it.flush_to_zero()), Pose::IDENTITY) }
    }

    /// What a bone at a pose does to the vertices that follow it.
    pub fn skinning_matrix(bone: Affine<L>, inverse_bind: Affine<L>) -> Self {
        let (bone, inverse_bind) = (Self::new(bone), Self::new(inverse_bind));
        let product = Self::new(bone.transform * inverse_bind.transform);
        Self { is_valid: product.is_valid & bone.is_valid & inverse_bind.is_valid, ..product }
    }
}

/// What deforms of a vertex; or a morph target's change to that.
#[derive(Clone, Copy, State)]
#[record(quads = 3)]
pub struct VertexFrame<L: Lanes> {
    /// In the mesh's frame.
    pub position: Vec3<L>,
    /// The shading normal, or zero.
    pub normal: Vec3<L>,
    /// glTF's tangent, or zero.
    pub tangent: Vec3<L>,
    /// That tangent's fourth number.
    pub handedness: Float<L>,
}

#[lanes]
impl<L: Lanes> VertexFrame<L> {
    /// This vertex if all of it is within range and `is_valid` holds, and otherwise a [spoilt](SPOILT) one.
    pub fn checked(self, is_valid: Mask<L>) -> Self {
        let Self { position, normal, tangent, handedness } = self;
        let is_in_range = is_valid_transform(Affine { x: normal, y: tangent, z: tangent, origin: position });
        let flushed = Self {
            position: position.flush_to_zero(),
            normal: normal.flush_to_zero(),
            tangent: tangent.flush_to_zero(),
            handedness: handedness.flush_to_zero(),
        };
        (is_valid & is_in_range).select(flushed, Self { position: Vec3::splat(SPOILT), ..State::zero() })
    }

    /// The vertex a share of the way to `end`.
    pub fn lerp(self, end: Self, share: Float<L>) -> Self {
        let between = Self {
            position: self.position.lerp(end.position, share),
            normal: self.normal.lerp(end.normal, share),
            tangent: self.tangent.lerp(end.tangent, share),
            ..end
        };
        between.checked(self.position.max(end.position).is_within(MAX_COORDINATE))
    }

    /// This vertex plus the weighted displacements of so many morph targets.
    pub fn morphed(
        self,
        l: L,
        targets: Uint<L>,
        weight_of: impl Fn(L, Uint<L>) -> Float<L>,
        displacement_of: impl Fn(L, Uint<L>) -> Self,
    ) -> Self {
        let start = (Mask::from(true), self.checked(true.into()));
        let (is_valid, sum) = l.fold(targets, start, |l, target, (is_valid, sum)| {
            let (is_in_range, weight) = checked_weight(weight_of(l, target));
            let sum = l.when(!weight.eq(0.0), sum, |l| {
                let Self { position, normal, tangent, .. } = displacement_of(l, target);
                Self {
                    position: sum.position + position.flush_to_zero() * weight,
                    normal: sum.normal + normal.flush_to_zero() * weight,
                    tangent: sum.tangent + tangent.flush_to_zero() * weight,
                    ..sum
                }
            });
            (is_valid & is_in_range, sum)
        });
        sum.checked(is_valid)
    }

    /// A [checked](Self::checked) vertex under the weighted mean of its bones' [matrices](Checked::skinning_matrix).
    ///
    /// Quantised weights do not sum to 1, so they are normalised. A vertex with no weight stays where it is.
    pub fn skinned(
        self,
        l: L,
        influences: Uint<L>,
        weight_of: impl Fn(L, Uint<L>) -> Float<L>,
        matrix_of: impl Fn(L, Uint<L>) -> Checked<L>,
    ) -> Self {
        let start = (self.position.is_within(MAX_COORDINATE), <(Affine<L>, Float<L>)>::zero());
        let (is_valid, (sum, total)) = l.fold(influences, start, |l, k, (is_valid, (sum, total))| {
            let (is_in_range, weight) = checked_weight(weight_of(l, k));
            l.when(!weight.eq(0.0), (is_valid & is_in_range, (sum, total)), |l| {
                let bone = matrix_of(l, k);
                let Affine { x, y, z, origin } = bone.transform.map(|column| column * weight);
                let sum = Affine { x: sum.x + x, y: sum.y + y, z: sum.z + z, origin: sum.origin + origin };
                (is_valid & bone.is_valid, (sum, total + weight))
            })
        });
        let moved = l.when(total.abs().ge(pow2(-20)), self, |_| {
            let scale = total.eq(1.0).select(total, total.recip());
            self.transformed(Checked::new(sum.map(|column| column * scale)))
        });
        moved.checked(is_valid)
    }

    fn transformed(self, Checked { is_valid, transform }: Checked<L>) -> Self {
        let sign = transform.mirrors().select(Float::from(-1.0), 1.0);
        // On the grid, no product of three can underflow.
        let normal = transform.map(|column| column.snap()).normal(self.normal.snap());
        Self {
            position: is_valid.select(transform.point(self.position), Vec3::splat(SPOILT)),
            normal: normal.normalize() * sign,
            tangent: transform.vector(self.tangent).normalize(),
            handedness: self.handedness * sign,
        }
    }
}

/// Whether a weight is in range, and its value, which is otherwise 0.
#[lanes]
fn checked_weight<L: Lanes>(weight: Float<L>) -> (Mask<L>, Float<L>) {
    let is_in_range = weight.is_within(MAX_COORDINATE);
    (is_in_range, is_in_range.select(weight.flush_to_zero(), 0.0))
}
