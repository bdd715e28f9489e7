//! The surface of an analytic shape, as the triangle that is tangent to it at a hit.

use super::mapping::Mapping;
use super::{Primitive, ShapePoint, load_instance, load_shape};
use crate::bvh::leaf_flags;
use crate::camera::World;
use crate::context::Context;
use crate::hit::{Hit, Ray, Triangle};
use crate::lanes::{Affine, Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Instance, Material, Mesh, NONE, PlacedShape, ShapeKind, Vertex, shape_face};
use crate::math::{GRID, pow2};

#[lanes]
impl<L: Lanes> Primitive<L> {
    /// The point where a ray hits a shape. Its texture coordinates are zero until it is [mapped](Self::map_shape).
    pub fn of_shape(l: L, context: &Context<L>, world: &World<L>, hit: Hit<L>, ray: &Ray<L>) -> Self {
        Self::on_shape(l, context, world, load_instance(l, context, world, hit.instance), hit, ray)
    }

    pub(super) fn on_shape(
        l: L,
        context: &Context<L>,
        world: &World<L>,
        instance: Instance<L>,
        hit: Hit<L>,
        ray: &Ray<L>,
    ) -> Self {
        let (shape, face) = (&load_shape(l, context, world, hit.instance), hit.triangle);
        let near = shape.to_unit_frame((ray.origin - shape.origin) + ray.direction * hit.t).snap();
        let normal = shape.unit_normal(l, near, face);
        let outward = shape.gradient(normal).unit();
        let (transform, place) = (instance.transform, on_face(shape, near, normal, face));
        let position = transform.point(place).snap();

        let offset = transform.map(|column| column.abs()).vector(place.abs());
        let height = position.reach() * pow2(-22)
            + outward.abs().dot(offset) * pow2(-19)
            + offset.greatest().min(super::MAX_ALIGNED_SIZE) * pow2(-20)
            + 4.0 * GRID;
        let inward = clear_of_edges(shape, place, normal, height * super::EDGE_CLEARANCE, transform);
        let none = Uint::from(NONE);
        Self {
            instance,
            corners: Triangle { a: position, b: position, c: position },
            barycentrics: State::zero(),
            vertices: [Vertex { position: place, uv: State::zero(), normal }; 3],
            mesh: Mesh { colors: none, tangents: none, ..State::zero() },
            material: instance.materials,
            indices: State::zero(),
            shape: ShapePoint {
                exists: true.into(),
                is_entry: face.has(shape_face::ENTRY),
                is_mirrored: shape.code.has(leaf_flags::MIRRORED),
                outward,
                near,
                to_unit: shape.to_unit,
                gradients: State::zero(),
                spawn: position + inward,
                height,
            },
        }
    }

    /// Gives a shape's point its texture coordinates under a material, where they are `needed`. A triangle has its own.
    pub fn map_shape(&mut self, l: L, material: &Material<L>, needed: Mask<L>) {
        let (ShapePoint { exists, near, to_unit, gradients, .. }, normal) =
            (self.shape, self.vertices[0].normal);
        let (flags, instance) = (material.flags, self.instance);
        let (uvs, gradients) =
            l.when(exists & needed, (each(self.vertices, |vertex| vertex.uv), gradients), |l| {
                l.outlined(move |l| {
                    let Mapping { uv: [u, v], gradients: [of_u, of_v] } =
                        Mapping::new(l, flags, &instance, near, normal);
                    let in_world =
                        |Vec3 { x, y, z }: Vec3<L>| to_unit[0] * x + to_unit[1] * y + to_unit[2] * z;
                    let gradients = each([of_v, of_u], in_world);
                    ([[u, v], [u, v + 1.0], [u + 1.0, v]], gradients)
                })
            });
        self.shape.gradients = gradients;
        for (vertex, uv) in self.vertices.iter_mut().zip(uvs) {
            vertex.uv = uv;
        }
    }
}

/// The point of a unit shape's face that is nearest to one that rounding has moved off it.
#[lanes]
fn on_face<L: Lanes>(shape: &PlacedShape<L>, near: Vec3<L>, normal: Vec3<L>, face: Uint<L>) -> Vec3<L> {
    let limit = ShapeKind::EndlessPlane.is(shape.code).select(Float::from(pow2(50)), 1.0);
    let lateral = (near - near * normal.abs()).map(|value| value.clamp(-limit, limit));
    let flat = ShapeKind::is_plane(shape.code).select(lateral, lateral + normal);
    let curved = Vec3 { z: normal.z + shape.on_axis(near.z), ..normal };
    (face & shape_face::FACE).eq(shape_face::CURVED).select(curved, flat).flush_to_zero()
}

/// The step that takes a point some metres clear of its face's edges. There, rounding could put a ray's origin beyond
/// the neighbouring face, and let light through.
#[lanes]
fn clear_of_edges<L: Lanes>(
    shape: &PlacedShape<L>,
    place: Vec3<L>,
    normal: Vec3<L>,
    clearance: Float<L>,
    transform: Affine<L>,
) -> Vec3<L> {
    let [x, y, z] = each(shape.to_unit, |row| (row.reach() * clearance * 2.0 + pow2(-19)).min(0.5));
    let is_cap = ShapeKind::Cylinder.is(shape.code) & normal.z.abs().eq(1.0);
    let has_edges = !ShapeKind::Ellipsoid.is(shape.code)
        & !ShapeKind::Capsule.is(shape.code)
        & !ShapeKind::EndlessPlane.is(shape.code);
    let across = ShapeKind::Cylinder
        .is(shape.code)
        .select(Vec3::new(is_cap.select(x.max(y), 0.0), is_cap.select(x.max(y), 0.0), z), Vec3::new(x, y, z));
    // Shrinking the face moves each of its points, but no further than the one at the edge.
    has_edges.select(transform.vector(place * across * (normal.abs() - 1.0)), Vec3::splat(0.0))
}
