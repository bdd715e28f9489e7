//! The local geometry where a ray meets a surface.

use super::{Plane, Primitive, SpawnPoint};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Map, Material, NONE, Storage, Texture};
use crate::math::pow2;
use crate::texture::Footprint;

/// A ray, and how it changes from one pixel to the next (Igehy 1999).
#[derive(Clone, Copy, State)]
pub struct RayDifferential<L: Lanes> {
    /// Where it starts.
    pub origin: Vec3<L>,
    /// Where it goes; not always of unit length.
    pub direction: Vec3<L>,
    /// The change of the origin across the image and down it.
    pub origin_steps: [Vec3<L>; 2],
    /// The change of the direction.
    pub direction_steps: [Vec3<L>; 2],
}

#[lanes]
impl<L: Lanes> RayDifferential<L> {
    /// Its point at a t, on the grid.
    pub fn point(&self, t: Float<L>) -> Vec3<L> {
        (self.origin + self.direction * t).snap()
    }
}

/// A point of a surface that a ray has hit.
pub struct SurfaceInteraction<'a, L: Lanes> {
    /// The point and its triangle.
    pub primitive: &'a Primitive<L>,
    /// Its plane.
    pub plane: Plane<L>,
    /// How its barycentric coordinates change from pixel to pixel, unless textures are read at level 0.
    pub footprint: Option<Footprint<L>>,
    /// The unit vector back along the ray.
    pub toward_eye: Vec3<L>,
    /// How the point changes from pixel to pixel.
    point_steps: [Vec3<L>; 2],
}

#[lanes]
impl<'a, L: Lanes> SurfaceInteraction<'a, L> {
    /// Passed in place of a texture's address, to mean the mesh's first UV set with no transform.
    pub const FIRST_UVS: u32 = NONE;

    /// Where `ray` hits `primitive`, at `t`. The footprint is zero where it is `ignored`: only textures and
    /// reflections need it.
    pub fn new(
        l: L,
        ray: &RayDifferential<L>,
        primitive: &'a Primitive<L>,
        t: Float<L>,
        ignored: Mask<L>,
    ) -> Self {
        let (plane, toward_eye) = (primitive.plane(l, ray.direction), -ray.direction.unit());
        let (point_steps, footprint) = l.when(!ignored, State::zero(), |l| {
            let inverse_cosine = plane.facing.dot(toward_eye).max(pow2(-20)).recip();
            let point_steps = each([0, 1], |k| {
                let step = ray.origin_steps[k] + ray.direction_steps[k] * t;
                step - toward_eye * (plane.facing.dot(step) * inverse_cosine)
            });
            let gradients = primitive.gradients(l, &plane);
            let point_steps = each(point_steps, |step| step.map(|value| value.clamp(-pow2(26), pow2(26))));
            let footprint = each(point_steps, |step| {
                each(gradients, |gradient| step.dot(gradient).clamp(-pow2(20), pow2(20)))
            });
            (point_steps, footprint)
        });
        Self { primitive, plane, footprint: Some(footprint), toward_eye, point_steps }
    }

    /// Where a ray with a unit direction and no differentials hits `primitive`.
    pub fn without_footprint(l: L, primitive: &'a Primitive<L>, direction: Vec3<L>) -> Self {
        let plane = primitive.plane(l, direction);
        Self { primitive, plane, footprint: None, toward_eye: -direction, point_steps: State::zero() }
    }

    /// One of the material's textures here, or white if there is none.
    pub fn sample(&self, l: L, material: &Material<L>, map: Map) -> Vec3<L> {
        self.primitive.sample(l, material, map, self.footprint.as_ref())
    }

    /// The base colour here.
    pub fn base_color(&self, l: L, material: &Material<L>) -> Vec3<L> {
        self.primitive.base_color(l, material, self.footprint.as_ref())
    }

    /// The [`Texture`] at an address here.
    pub fn sample_at(&self, l: L, address: Uint<L>) -> Vec3<L> {
        self.primitive.sample_at(l, address, self.footprint.as_ref())
    }

    /// The metallic and roughness factors here.
    pub fn metallic_roughness(&self, l: L, material: &Material<L>) -> (Float<L>, Float<L>) {
        let texel = self.sample(l, material, Map::MetallicRoughness);
        (material.metallic * texel.z, material.roughness * texel.y)
    }

    /// The share of ambient light that reaches here, by the material's occlusion map.
    pub fn ambient_occlusion(&self, l: L, material: &Material<L>) -> Float<L> {
        Float::from(1.0).lerp(self.sample(l, material, Map::Occlusion).x, material.occlusion_strength)
    }

    /// -1 where the instance is a mirror image, and otherwise 1.
    fn handedness(&self) -> Float<L> {
        self.primitive.instance.transform.mirrors().select(Float::from(-1.0), 1.0)
    }

    /// Whether the ray comes from outside the mesh, by its winding.
    pub fn is_outside(&self) -> Mask<L> {
        let Primitive { shape, instance, .. } = self.primitive;
        shape.exists.select(shape.is_entry, self.plane.front ^ instance.transform.mirrors())
    }

    /// The interpolated unit vertex normal, and the sign that flips it to the ray's side.
    pub fn smooth_normal(&self, l: L) -> (Vec3<L>, Float<L>) {
        let (Primitive { shape, barycentrics, instance, .. }, plane) = (self.primitive, &self.plane);
        l.when(!shape.exists, (shape.outward, shape.is_entry.select(Float::from(1.0), -1.0)), |_| {
            let [a, b, c] = each(self.primitive.vertices, |vertex| vertex.normal);
            let local = a + ((b - a) * barycentrics[0] + (c - a) * barycentrics[1]);
            let flat = plane.front.select(plane.facing, -plane.facing);
            let outward = instance.transform.normal(local).normalize_or(flat) * self.handedness();
            (outward, outward.dot(plane.facing).robust_sign())
        })
    }

    /// The unit shading normal on the ray's side, bent by the normal map if `mapped`.
    pub fn shading_normal(&self, l: L, material: &Material<L>, mapped: bool) -> Vec3<L> {
        let (outward, side) = self.smooth_normal(l);
        l.when(material.flags.has(Map::Normal.bit()) & mapped, outward, |l| {
            let texture = self.primitive.texture_address(Map::Normal);
            self.apply_normal_map(l, texture, self.sample_at(l, texture), material.normal_scale, outward)
        }) * side
    }

    /// Perturbs an outward normal by a texel of the normal map at address `texture`.
    pub fn apply_normal_map(
        &self,
        l: L,
        texture: Uint<L>,
        texel: Vec3<L>,
        scale: Float<L>,
        normal: Vec3<L>,
    ) -> Vec3<L> {
        let ([tangent, bitangent], texel) = (self.tangents(l, texture, normal), texel * 2.0 - 1.0);
        ((tangent * texel.x + bitangent * texel.y) * scale + normal * texel.z).normalize_or(normal)
    }

    /// The unit tangent and bitangent around an outward normal: the mesh's own, or else derived from a texture's UVs.
    pub fn tangents(&self, l: L, texture: Uint<L>, normal: Vec3<L>) -> [Vec3<L>; 2] {
        let (given, given_sign) =
            self.primitive.attribute(l, Storage::ByAddress, self.primitive.mesh.tangents, 0.0);
        let given = (self.primitive.instance.transform.vector(given), given_sign * self.handedness());
        let (tangent, sign) = l.when(given_sign.flush_to_zero().eq(0.0), given, |l| {
            self.tangent_from_texture(l, texture, normal)
        });
        let tangent = (tangent - normal * tangent.dot(normal)).normalize();
        [tangent, normal.cross(tangent) * sign.robust_sign()]
    }

    /// The direction of dp/du, and a handedness as in glTF's tangents. A normal map's green points up, against v.
    fn tangent_from_texture(&self, l: L, texture: Uint<L>, normal: Vec3<L>) -> (Vec3<L>, Float<L>) {
        let first = each([0, 1], |axis| each(self.primitive.vertices, |vertex| vertex.uv[axis]));
        let corners = l.when(texture.ne(Self::FIRST_UVS), first, |l| {
            self.primitive.texture_coordinates(l, &Texture::load(l, Buffer::Library, texture))
        });
        let [[u1, u2], [v1, v2]] = each(corners, |[a, b, c]| [b - a, c - a]);
        let [of_b, of_c] = self.primitive.gradients(l, &self.plane);
        let [of_u, of_v] =
            each([of_b * u1 + of_c * u2, of_b * v1 + of_c * v2], |gradient| gradient.normalize());
        // Along it, v stays the same and u grows.
        let level = of_v.cross(self.plane.normal);
        let orientation = level.dot(of_u).robust_sign();
        (level * orientation, -orientation * self.plane.normal.dot(normal))
    }

    /// The origin of rays that leave this point on the side that the ray came from.
    pub fn spawn_origin(&self, l: L) -> Vec3<L> {
        self.spawn_point(l).origin(false.into())
    }

    /// This point, for rays that leave it on either side.
    pub fn spawn_point(&self, l: L) -> SpawnPoint<L> {
        self.primitive.spawn_point(l, &self.plane)
    }

    /// Reflects `ray` about `normal`, keeping it above the surface. The differentials ignore curvature.
    pub fn reflect(&self, l: L, ray: &RayDifferential<L>, normal: Vec3<L>) -> RayDifferential<L> {
        let mirrored = (-self.toward_eye).reflect(normal);
        let scale = ray.direction.direction_and_inverse_length().1;
        RayDifferential {
            origin: self.spawn_origin(l),
            direction: mirrored.mirrored_toward(self.plane.facing).flush_to_zero(),
            origin_steps: self.point_steps,
            direction_steps: each(ray.direction_steps, |step| step.reflect(normal) * scale),
        }
    }
}
