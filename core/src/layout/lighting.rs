//! The records by which the integrators find light. They are derived from a scene as it loads.

use super::{Bounds, Triangle};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3};

/// The sources of one scene's light.
#[derive(Clone, Copy, State)]
#[record(quads = 8)]
pub struct LightTables<L: Lanes> {
    /// Its emissive triangles.
    pub triangles: Cluster<L>,
    /// Its point and spot lights.
    pub local: Cluster<L>,
    /// Its directional lights, all at the origin.
    pub distant: Cluster<L>,
    /// The address of a word for each instance: `NONE`, or the index of a word for each of its triangles. Each of
    /// those is `NONE`, or the link to that triangle's [`Emitter`].
    pub directory: Uint<L>,
    /// The address of the [`Quarters`] of its environment map, level by level, or `NONE`.
    pub quarters: Uint<L>,
    /// The number of those levels.
    pub levels: Uint<L>,
    /// The address of a word for each cell of the last, row by row: the pdf of samples over the unit square.
    pub pdfs: Uint<L>,
    /// The address of the environment map's [`Irradiance`].
    pub irradiance: Uint<L>,
    /// Whether it has no lights and a black background, and yet asks for ambient light.
    pub is_unlit: Mask<L>,
}

/// Some lights.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Cluster<L: Lanes> {
    /// A box around them.
    pub bounds: Bounds<L>,
    /// The sum of their intensities; 0 only if there are none.
    pub power: Float<L>,
    /// The address of two clusters, or [`LEAF`](crate::bvh::LEAF) plus that of an [`Emitter`]. They lie depth first.
    pub link: Uint<L>,
}

/// One light.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
pub struct Emitter<L: Lanes> {
    /// A triangle's instance id.
    pub instance: Uint<L>,
    /// Its index in its mesh, or a punctual light's among its scene's.
    pub index: Uint<L>,
    /// Whether the triangle has an alpha mask.
    pub is_masked: Mask<L>,
    /// Its corners in the world.
    pub corners: Triangle<L>,
    /// Its radiance, if that is the same all over it; otherwise zero.
    pub radiance: Vec3<L>,
}

/// How samples divide among the quarters of a cell of an environment map.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Quarters<L: Lanes> {
    /// The chance of the upper half.
    pub upper: Float<L>,
    /// The chance of the left side, in the upper half and in the lower.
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
