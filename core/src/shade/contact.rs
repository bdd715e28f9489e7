//! The geometry of a beam where it meets a surface.

use super::texture::Footprint;
use crate::hit::Ray;
use crate::lanes::{Float, Lanes, State, Vec3, each, lanes};
use crate::layout::{Map, Material};
use crate::math::pow2;
use crate::surface::{Facet, Plane};

/// A ray, and how it changes from one pixel to the next (Igehy 1999).
#[derive(Clone, Copy, State)]
pub struct Beam<L: Lanes> {
    /// Where it starts.
    pub origin: Vec3<L>,
    /// Where it goes; not always of unit length.
    pub direction: Vec3<L>,
    /// The change of the origin across the image and down it.
    pub origin_steps: [Vec3<L>; 2],
    /// The change of the direction.
    pub direction_steps: [Vec3<L>; 2],
}

/// A point of a facet that a beam has hit.
pub struct Contact<L: Lanes> {
    /// The triangle.
    pub facet: Facet<L>,
    /// Its plane.
    pub plane: Plane<L>,
    /// The barycentric weights of the point.
    pub weights: [Float<L>; 2],
    /// How they change from pixel to pixel.
    pub footprint: Footprint<L>,
    /// The unit vector back along the beam.
    pub toward_eye: Vec3<L>,
    /// How the point changes from pixel to pixel.
    point_steps: [Vec3<L>; 2],
}

#[lanes]
impl<L: Lanes> Contact<L> {
    /// Where `beam` hits `facet`, at `t`.
    pub fn new(beam: &Beam<L>, facet: Facet<L>, t: Float<L>) -> Self {
        let weights = Ray::new(beam.origin, beam.direction).cross(facet.corners).weights();
        let (plane, toward_eye) = (facet.plane(beam.direction), -beam.direction.normalize());
        let inverse_cosine = plane.facing.dot(toward_eye).max(pow2(-20)).recip();
        let point_steps = each([0, 1], |k| {
            let step = beam.origin_steps[k] + beam.direction_steps[k] * t;
            let in_plane = step - toward_eye * (plane.facing.dot(step) * inverse_cosine);
            in_plane.map(|value| value.clamp(-pow2(26), pow2(26)))
        });
        let [to_b, to_c] = facet.corners.sides();
        let gradients = [to_c.cross(plane.normal), plane.normal.cross(to_b)];
        let footprint = each(point_steps, |step| {
            each(gradients, |gradient| (step.dot(gradient) * plane.inverse_area).clamp(-pow2(20), pow2(20)))
        });
        Self { facet, plane, weights, footprint, toward_eye, point_steps }
    }

    /// One of the material's textures here, or white if there is none.
    pub fn sample(&self, l: L, material: &Material<L>, map: Map) -> Vec3<L> {
        self.facet.sample(l, material, map, self.weights, Some(&self.footprint))
    }

    /// The base colour here.
    pub fn base_color(&self, l: L, material: &Material<L>) -> Vec3<L> {
        self.facet.base_color(l, material, self.weights, Some(&self.footprint))
    }

    /// The unit shading normal on the beam's side, bent by the normal map if `mapped`.
    pub fn shading_normal(&self, l: L, material: &Material<L>, mapped: bool) -> Vec3<L> {
        let transform = self.facet.instance.transform;
        let [a, b, c] = each(self.facet.vertices, |vertex| vertex.normal);
        let handedness = transform.determinant().tidy_sign();
        let smooth = transform.normal(a + ((b - a) * self.weights[0] + (c - a) * self.weights[1]));
        let flat = self.plane.front.select(self.plane.facing, -self.plane.facing);
        let outward = smooth.normalize_or(flat) * handedness;
        let side = outward.dot(self.plane.facing).tidy_sign();
        if !mapped {
            return outward * side;
        }
        l.when(material.flags.has(Map::Normal.bit()), outward, |l| {
            self.bend(l, material, outward, handedness)
        }) * side
    }

    fn bend(&self, l: L, material: &Material<L>, normal: Vec3<L>, handedness: Float<L>) -> Vec3<L> {
        let (given, given_sign) = self.facet.attribute(l, self.facet.mesh.tangents, self.weights, 0.0);
        let given = (self.facet.instance.transform.vector(given), given_sign * handedness);
        let (tangent, sign) =
            l.when(given_sign.tidy().eq(0.0), given, |l| self.tangent_from_texture(l, normal));
        let tangent = (tangent - normal * tangent.dot(normal)).normalize();
        let texel = self.sample(l, material, Map::Normal) * 2.0 - 1.0;
        let sideways = tangent * texel.x + normal.cross(tangent) * (texel.y * sign.tidy_sign());
        (sideways * material.normal_scale + normal * texel.z).normalize_or(normal)
    }

    /// The direction in which u grows, and a sign as glTF's tangents have. Green points up, against v.
    fn tangent_from_texture(&self, l: L, normal: Vec3<L>) -> (Vec3<L>, Float<L>) {
        let corners = self.facet.texture_coordinates(l, &self.facet.texture(l, Map::Normal), false);
        let [[u1, u2], [v1, v2]] = each(corners, |[a, b, c]| [b - a, c - a]);
        let [to_b, to_c] = self.facet.corners.sides();
        let orientation = (u1 * v2 - u2 * v1).tidy_sign();
        ((to_b * v2 - to_c * v1) * orientation, -orientation * self.plane.normal.dot(normal))
    }

    /// A start for rays that leave this point on the beam's side.
    pub fn lifted(&self) -> Vec3<L> {
        self.facet.lift(self.weights, self.plane.facing)
    }

    /// The mirror image of `beam` about `normal`, kept above the surface. It takes the mirror to be flat.
    pub fn reflect(&self, beam: &Beam<L>, normal: Vec3<L>) -> Beam<L> {
        let mirrored = (-self.toward_eye).reflect(normal);
        let below = mirrored.dot(self.plane.facing).tidy().lt(0.0);
        let scale = beam.direction.direction_and_inverse_length().1;
        Beam {
            origin: self.lifted(),
            direction: below.select(mirrored.reflect(self.plane.facing), mirrored).tidy(),
            origin_steps: self.point_steps,
            direction_steps: each(beam.direction_steps, |step| step.reflect(normal) * scale),
        }
    }
}
