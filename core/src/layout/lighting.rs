//! The tables for light sampling. They are derived from a scene as it loads.

use super::{Bounds, Triangle};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3};

/// The light sampling tables of one scene.
#[derive(Clone, Copy, State)]
#[record(quads = 8)]
pub struct LightTables<L: Lanes> {
    /// The root of the light tree of emissive triangles and shapes.
    pub triangles: Cluster<L>,
    /// The root of the light tree of point and spot lights.
    pub local: Cluster<L>,
    /// The root of the light tree of directional lights, all placed at the origin.
    pub distant: Cluster<L>,
    /// The address of the table from hits to emitters. It has a word for each instance: `NONE`, or the word index of a
    /// list with a word for each triangle. A list entry is `NONE`, or the link to the triangle's [`Emitter`].
    pub directory: Uint<L>,
    /// The address of the environment map's quadtree of [`Quarters`], level by level, or `NONE`.
    pub quarters: Uint<L>,
    /// The number of levels in the quadtree.
    pub levels: Uint<L>,
    /// The address of a word for each cell of the finest level, row by row: its pdf over the unit square.
    pub pdfs: Uint<L>,
    /// The address of the environment map's [`Irradiance`].
    pub irradiance: Uint<L>,
    /// Whether it has no lights and a black background, and yet asks for ambient light.
    pub is_unlit: Mask<L>,
}

/// A node of a light tree.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Cluster<L: Lanes> {
    /// A box around its lights.
    pub bounds: Bounds<L>,
    /// The sum of their intensities; 0 only if there are none.
    pub power: Float<L>,
    /// The address of its two children, or [`LEAF`](crate::bvh::LEAF) plus the address of an [`Emitter`]. The tree is
    /// stored depth first.
    pub link: Uint<L>,
}

/// One light.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct Emitter<L: Lanes> {
    /// A triangle's or a shape's instance id.
    pub instance: Uint<L>,
    /// A triangle's index in its mesh, `NONE` for a shape, or a punctual light's index in its scene.
    pub index: Uint<L>,
    /// Whether the triangle has an alpha mask.
    pub is_masked: Mask<L>,
    /// Its corners in the world.
    pub corners: Triangle<L>,
    /// Its radiance, if that is uniform; otherwise zero.
    pub radiance: Vec3<L>,
}

/// A node of an environment map's sampling quadtree.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Quarters<L: Lanes> {
    /// The probability of the upper half.
    pub upper: Float<L>,
    /// The probability of the left side, given the upper half and given the lower.
    pub left: [Float<L>; 2],
}

/// The radiance of a white matte surface under an environment map, as a quadratic in its normal (Ramamoorthi and
/// Hanrahan 2001).
#[derive(Clone, Copy, State)]
#[record(quads = 7)]
pub struct Irradiance<L: Lanes> {
    /// The colour that goes with each of the [`terms`](Self::terms).
    pub colors: [Vec3<L>; 9],
}

#[crate::lanes::lanes]
impl<L: Lanes> Irradiance<L> {
    /// The products of a unit vector's components: single, squared and mixed.
    pub fn terms(Vec3 { x, y, z }: Vec3<L>) -> [Float<L>; 9] {
        [x, y, z, x * x, y * y, z * z, x * y, y * z, z * x]
    }

    /// Its value for a unit normal.
    pub fn along(&self, normal: Vec3<L>) -> Vec3<L> {
        let mut sum = Vec3::splat(0.0);
        for (color, term) in self.colors.into_iter().zip(Self::terms(normal)) {
            sum = sum + color * term;
        }
        sum.max(Vec3::splat(0.0))
    }
}
