//! The inputs and outputs of user-defined shading in the Whitted tracer.

use crate::lanes::{Float, Lanes, State, Uint, Vec3, lanes};
use crate::math::pow2;

/// A function that shades each hit of the Whitted tracer, and says where rays go on.
///
/// It is written over [`Lanes`], recorded once, and then runs on every backend. Its bits are the same on all of
/// them if it keeps to the rules of lane code: no result may depend on a NaN, a subnormal or the sign of a zero.
pub trait Shading {
    /// Shades a point. `standard` is the result that its material would give.
    fn shade<L: Lanes>(&self, l: L, point: SurfacePoint<L>, standard: Scattered<L>) -> Scattered<L>;
}

/// A point that a ray has hit, in the world.
#[derive(Clone, Copy, State)]
pub struct SurfacePoint<L: Lanes> {
    /// Where it is, in metres.
    pub position: Vec3<L>,
    /// The unit shading normal, on the ray's side.
    pub normal: Vec3<L>,
    /// The unit vector back along the ray.
    pub toward_eye: Vec3<L>,
    /// The mesh's first texture coordinates.
    pub uv: [Float<L>; 2],
    /// The base colour, with its texture.
    pub base_color: Vec3<L>,
    /// The radiance that a white matte surface would have here from the punctual lights, with their shadows.
    pub light: Vec3<L>,
    /// The instance id.
    pub instance: Uint<L>,
    /// The semantic class.
    pub class: Uint<L>,
    /// How often the ray has been reflected or refracted.
    pub bounces: Uint<L>,
}

/// A secondary ray.
#[derive(Clone, Copy, State)]
pub struct Onward<L: Lanes> {
    /// The factor on the radiance that it returns; zero for no ray.
    pub weight: Vec3<L>,
    /// Its direction, of any length.
    pub direction: Vec3<L>,
}

/// The result of shading a point. Weights that add up to more than 1 are scaled down to 1.
#[derive(Clone, Copy, State)]
pub struct Scattered<L: Lanes> {
    /// The linear radiance that leaves the point itself, apart from its secondary rays.
    pub radiance: Vec3<L>,
    /// A ray on the incoming ray's side of the surface.
    pub reflected: Onward<L>,
    /// A ray on the other side.
    pub refracted: Onward<L>,
    /// The transmittance of the ray that passes straight through.
    pub through: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Scattered<L> {
    /// One that sends back some radiance, and no rays.
    pub fn glowing(radiance: Vec3<L>) -> Self {
        Self { radiance, ..State::zero() }
    }

    /// This, with NaNs and values out of range set to zero, and weights normalised so that the ray tree is finite.
    pub(super) fn checked(self) -> Self {
        let finite = |vector: Vec3<L>| {
            vector.map(|value| {
                Float::from_bits(value.is_within(pow2(40)).select(value.to_bits(), 0)).flush_to_zero()
            })
        };
        let light = |vector: Vec3<L>| finite(vector).max(Vec3::splat(0.0));
        let (reflected, refracted) = (light(self.reflected.weight), light(self.refracted.weight));
        let total = (reflected + refracted + light(self.through)).greatest();
        let scale = total.gt(1.0).select(total.max(1.0).recip(), 1.0);
        Self {
            radiance: light(self.radiance),
            reflected: Onward { weight: reflected * scale, direction: finite(self.reflected.direction) },
            refracted: Onward { weight: refracted * scale, direction: finite(self.refracted.direction) },
            through: light(self.through) * scale,
        }
    }
}
