//! What is known about the surface that a ray hit.

mod interaction;
mod mapping;
mod shape;

pub use interaction::{RayDifferential, SurfaceInteraction};
pub use mapping::Mapping;

use crate::camera::World;
use crate::context::Context;
use crate::hit::{Hit, Ray, Triangle};
use crate::lanes::{Float, Lanes, MAX_WORDS, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{
    Buffer, Face, Instance, MATERIAL_STRIDE, Map, Material, Mesh, NONE, Placed, PlacedShape, Storage,
    Texture, Vertex,
};
use crate::math::{GRID, pow2};
use crate::texture::{self, Footprint, interpolate};

/// How far a spawn point keeps from its triangle's edges, in its heights above it. It suits corners down to about 30°.
const EDGE_CLEARANCE: f32 = 2.0;

/// An axis-aligned triangle's plane is exact, so beyond this many metres its size adds nothing to a spawn point's height.
const MAX_ALIGNED_SIZE: f32 = 8.0;

/// The record of a hit's instance, in the scene or in an overlay.
#[lanes]
pub fn load_instance<L: Lanes>(l: L, context: &Context<L>, world: &World<L>, id: Uint<L>) -> Instance<L> {
    let scene = world.scene;
    let static_address = scene.instances + id * Instance::<L>::QUADS;
    if !context.features.overlays {
        return Instance::load(l, Buffer::Library, static_address);
    }
    let part = Instance::load(l, Buffer::Placed, placed_address(context, world, id));
    l.when(id.lt(scene.instance_count), part, |l| Instance::load(l, Buffer::Library, static_address))
}

/// The address of an id's [`Placed`], or of the first if it has none. Reading that costs less than clearing registers.
#[lanes]
fn placed_address<L: Lanes>(context: &Context<L>, world: &World<L>, id: Uint<L>) -> Uint<L> {
    context.constants.placed_address(world.time_sample, (id - world.scene.instance_count).signed_max(0))
}

/// The record of a hit's shape, in the scene or in an overlay.
#[lanes]
pub fn load_shape<L: Lanes>(l: L, context: &Context<L>, world: &World<L>, id: Uint<L>) -> PlacedShape<L> {
    let of_scene = |l: L| PlacedShape::load(l, Buffer::Library, world.scene.shape_address(id));
    if !context.features.overlays {
        return of_scene(l);
    }
    let part = PlacedShape::load(l, Buffer::Placed, placed_address(context, world, id) + Placed::<L>::SHAPE);
    l.when(id.lt(world.scene.instance_count), part, of_scene)
}

/// A point of an instance's surface, with its triangle. On a shape that is a tangent one, whose first corner is the point,
/// and whose barycentrics are the changes in v and u.
#[derive(Clone, Copy, State)]
pub struct Primitive<L: Lanes> {
    /// Its instance.
    pub instance: Instance<L>,
    /// Its corners in the world. On a shape all three are the point.
    pub corners: Triangle<L>,
    /// The point's barycentric coordinates.
    pub barycentrics: [Float<L>; 2],
    /// Its vertices.
    pub vertices: [Vertex<L>; 3],
    /// Its mesh.
    pub mesh: Mesh<L>,
    /// The address of its material.
    pub material: Uint<L>,
    indices: [Uint<L>; 3],
    shape: ShapePoint<L>,
}

/// What a shape knows better than its tangent triangle.
#[derive(Clone, Copy, State)]
struct ShapePoint<L: Lanes> {
    exists: Mask<L>,
    /// Whether the ray comes from outside, and whether the shape is a mirror image.
    is_entry: Mask<L>,
    is_mirrored: Mask<L>,
    /// The unit normal that points out of it.
    outward: Vec3<L>,
    /// The point in its unit shape's frame, as the ray gives it, and the rows of the map to that frame.
    near: Vec3<L>,
    to_unit: [Vec3<L>; 3],
    /// The gradients of v and of u in the world, once it is mapped.
    gradients: [Vec3<L>; 2],
    /// The position and the height of its [`SpawnPoint`].
    spawn: Vec3<L>,
    height: Float<L>,
}

#[lanes]
impl<L: Lanes> Primitive<L> {
    /// The point where a ray has a hit, which must exist.
    pub fn load(l: L, context: &Context<L>, world: &World<L>, hit: Hit<L>, ray: &Ray<L>) -> Self {
        let instance = l.outlined(|l| load_instance(l, context, world, hit.instance));
        let on_triangle = |l: L| {
            l.outlined(|l| {
                let triangle = Self::on_triangle(l, context, instance, hit.triangle);
                Self { barycentrics: ray.cross(triangle.corners).barycentrics(), ..triangle }
            })
        };
        if !context.features.shapes {
            return on_triangle(l);
        }
        l.outlined(|l| {
            let is_shape = instance.is_shape() | !context.features.has_triangles();
            let blank = Self::from_words(&[Uint::from(0); 2 * MAX_WORDS]);
            let shape = l.when(is_shape, Self { instance, ..blank }, |l| {
                Self::on_shape(l, context, world, instance, hit, ray)
            });
            l.when(!is_shape, shape, on_triangle)
        })
    }

    /// A known point of a hit's triangle.
    pub fn of_triangle(
        l: L,
        context: &Context<L>,
        world: &World<L>,
        hit: Hit<L>,
        barycentrics: [Float<L>; 2],
    ) -> Self {
        l.outlined(|l| {
            let instance = load_instance(l, context, world, hit.instance);
            Self { barycentrics, ..Self::on_triangle(l, context, instance, hit.triangle) }
        })
    }

    fn on_triangle(l: L, context: &Context<L>, instance: Instance<L>, index: Uint<L>) -> Self {
        let mut mesh = Mesh::load(l, Buffer::Library, instance.mesh);
        if context.features.deformation {
            mesh = instance.is_deformed().select(mesh.in_copy(instance.tree), mesh);
        }
        let face = Face::load(l, Buffer::Library, instance.mesh + Mesh::<L>::QUADS + index);
        let vertices = load_vertices(l, context, mesh.vertices, face.corners);
        let corners = local_corners(&vertices).to_world(instance.transform);
        Self {
            instance,
            corners,
            barycentrics: State::zero(),
            vertices,
            mesh,
            material: instance.materials + face.material_slot * MATERIAL_STRIDE,
            indices: face.corners,
            shape: ShapePoint { exists: false.into(), ..State::zero() },
        }
    }

    /// Where its corners are in its instance at another time sample.
    pub fn corners_in(&self, l: L, context: &Context<L>, other: Instance<L>) -> Triangle<L> {
        let local =
            l.when(other.is_deformed() & context.features.deformation, local_corners(&self.vertices), |l| {
                local_corners(&load_vertices(
                    l,
                    context,
                    self.mesh.in_copy(other.tree).vertices,
                    self.indices,
                ))
            });
        local.to_world(other.transform)
    }

    /// Its plane, as a ray along `direction` meets it.
    pub fn plane(&self, l: L, direction: Vec3<L>) -> Plane<L> {
        let ShapePoint { exists, is_entry, is_mirrored, outward, .. } = self.shape;
        let on_shape = Plane {
            normal: is_mirrored.select(-outward, outward),
            facing: is_entry.select(outward, -outward),
            front: is_entry ^ is_mirrored,
            inverse_area: 0.0.into(),
        };
        l.when(!exists, on_shape, |_| self.corners.plane(direction))
    }

    /// Whether it lies on a shape that the ray meets from outside.
    pub fn is_outside_shape(&self) -> Mask<L> {
        self.shape.exists & self.shape.is_entry
    }

    /// The gradients of its barycentrics in the world.
    fn gradients(&self, l: L, plane: &Plane<L>) -> [Vec3<L>; 2] {
        l.when(!self.shape.exists, self.shape.gradients, |_| {
            let [to_b, to_c] = self.corners.sides();
            [to_c.cross(plane.normal) * plane.inverse_area, plane.normal.cross(to_b) * plane.inverse_area]
        })
    }

    /// The point, for rays that leave it on either side of its plane.
    pub fn spawn_point(&self, l: L, plane: &Plane<L>) -> SpawnPoint<L> {
        let ShapePoint { exists, spawn: position, height, .. } = self.shape;
        let on_shape = SpawnPoint { position, height, facing: plane.facing };
        l.when(!exists, on_shape, |_| self.corners.spawn_point(self.barycentrics, plane))
    }

    /// Whether its own material's alpha mask leaves it solid.
    pub fn is_solid(mut self, l: L) -> Mask<L> {
        let material = self.material(l);
        self.map_shape(l, &material, true.into());
        self.alpha(l, &material, None).ge(material.alpha_cutoff)
    }

    /// Its material.
    pub fn material(&self, l: L) -> Material<L> {
        Material::load(l, Buffer::Library, self.material)
    }

    /// Its vertex colour and alpha, or white.
    pub fn tint(&self, l: L) -> (Vec3<L>, Float<L>) {
        self.attribute(l, Storage::In(Buffer::Library), self.mesh.colors, 1.0)
    }

    /// A per-vertex attribute of four numbers, or `absent` where the mesh's `array` of them is `NONE`.
    fn attribute(&self, l: L, storage: Storage, array: Uint<L>, absent: f32) -> (Vec3<L>, Float<L>) {
        l.when(array.ne(NONE), (Vec3::splat(absent), absent.into()), |l| {
            let corners = storage.read(l, array, |l, buffer, array| {
                each(self.indices, |index| l.load_quads::<1>(buffer, array + index)[0])
            });
            let [x, y, z, w] = each([0, 1, 2, 3], |k| {
                interpolate(each(corners, |quad| Float::from_bits(quad[k])), self.barycentrics)
            });
            (Vec3::new(x, y, z), w)
        })
    }

    /// Its base colour: the material's, the vertices' and the texture's.
    pub fn base_color(&self, l: L, material: &Material<L>, footprint: Option<&Footprint<L>>) -> Vec3<L> {
        let (tint, _) = self.tint(l);
        (material.base_color * tint * self.sample(l, material, Map::BaseColor, footprint))
            .min(Vec3::splat(1.0))
    }

    /// Its alpha: the material's, the vertices' and the texture's.
    pub fn alpha(&self, l: L, material: &Material<L>, footprint: Option<&Footprint<L>>) -> Float<L> {
        let (_, tint) = self.tint(l);
        (material.alpha * tint * self.sample(l, material, Map::Alpha, footprint).x).min(1.0).flush_to_zero()
    }

    /// One of its material's textures, or white if there is none. Without a footprint, level 0.
    pub fn sample(
        &self,
        l: L,
        material: &Material<L>,
        map: Map,
        footprint: Option<&Footprint<L>>,
    ) -> Vec3<L> {
        l.when(material.flags.has(map.bit()), Vec3::splat(1.0), |l| {
            self.sample_at(l, self.texture_address(map), footprint)
        })
    }

    /// Samples the [`Texture`] at an address. Without a footprint, level 0.
    pub fn sample_at(&self, l: L, address: Uint<L>, footprint: Option<&Footprint<L>>) -> Vec3<L> {
        l.outlined(|l| {
            let texture = Texture::load(l, Buffer::Library, address);
            texture::sample(l, &texture, self.texture_coordinates(l, &texture), self.barycentrics, footprint)
        })
    }

    /// The address of a texture that its material has.
    pub fn texture_address(&self, map: Map) -> Uint<L> {
        self.material + (Material::<L>::QUADS + map as u32 * Texture::<L>::QUADS)
    }

    /// The u of its three corners in a texture, and their v.
    pub fn texture_coordinates(&self, l: L, texture: &Texture<L>) -> [[Float<L>; 3]; 2] {
        let (set, first) = (texture.uv_set, each(self.vertices, |vertex| vertex.uv));
        let corners = l.when(set.is_nonzero() & !self.shape.exists, first, |l| {
            // In a set that the mesh lacks, every corner reads the library's first word and is taken as zero.
            let exists = set.lt(self.mesh.uv_set_count);
            let start = self.mesh.more_uvs * 4 + (set - 1) * self.mesh.vertex_count * 2;
            let read = |word: Uint<L>| {
                Float::from_bits(exists.select(l.load(Buffer::Library, exists.select(word, 0)), 0))
            };
            each(self.indices, |index| each([0, 1], |k| read(start + index * 2 + k)))
        });
        each(texture.transform, |row| each(corners, |[u, v]| row.x * u + row.y * v + row.z))
    }
}

/// Three of the vertices that start at an address.
#[lanes]
fn load_vertices<L: Lanes>(
    l: L,
    context: &Context<L>,
    first: Uint<L>,
    indices: [Uint<L>; 3],
) -> [Vertex<L>; 3] {
    context.features.mesh_storage().read(l, first, |l, buffer, first| {
        each(indices, |index| Vertex::load(l, buffer, first + index * Vertex::<L>::QUADS))
    })
}

#[lanes]
fn local_corners<L: Lanes>(vertices: &[Vertex<L>; 3]) -> Triangle<L> {
    let [a, b, c] = each(*vertices, |vertex| vertex.position);
    Triangle { a, b, c }
}

#[lanes]
impl<L: Lanes> Triangle<L> {
    /// Its plane, as a ray along `direction` meets it.
    pub fn plane(&self, direction: Vec3<L>) -> Plane<L> {
        let [to_b, to_c] = self.sides();
        let (normal, inverse_area) = to_b.cross(to_c).direction_and_inverse_length();
        let front = normal.dot(direction).flush_to_zero().le(0.0);
        // A triangle too thin to have a normal can still be hit.
        let facing = inverse_area.gt(0.0).select(front.select(normal, -normal), -direction.unit());
        Plane { normal, facing, front, inverse_area }
    }

    /// The point with these barycentrics, from which rays leave on either side of its plane.
    pub fn spawn_point(&self, barycentrics: [Float<L>; 2], plane: &Plane<L>) -> SpawnPoint<L> {
        let [to_b, to_c] = self.sides();
        let extent = to_b.abs().max(to_c.abs());
        let size = extent.greatest();
        let inexact_size = extent.least().gt(0.0).select(size, size.min(MAX_ALIGNED_SIZE));
        let height = self.at(barycentrics).reach() * pow2(-22) + inexact_size * pow2(-19) + 4.0 * GRID;
        // On an edge, rounding could put it beyond the wall that meets it there, and let light through.
        let margin = ((height * EDGE_CLEARANCE + size * pow2(-21)) * size * plane.inverse_area).min(0.25);
        let [b, c] = each(barycentrics, |weight| weight.max(margin));
        let excess = (b + c + margin - 1.0).max(0.0);
        let position = self.at(b.gt(c).select([b - excess, c], [b, c - excess]));
        SpawnPoint { position, height, facing: plane.facing }
    }
}

/// A point of a triangle that rays leave.
#[derive(Clone, Copy, State)]
pub struct SpawnPoint<L: Lanes> {
    position: Vec3<L>,
    /// A bound on the rounding error of the position.
    height: Float<L>,
    /// The unit normal of the triangle's near side.
    pub facing: Vec3<L>,
}

#[lanes]
impl<L: Lanes> SpawnPoint<L> {
    /// The unit normal of the far side, or of the near one.
    pub fn side(&self, is_far: Mask<L>) -> Vec3<L> {
        is_far.select(-self.facing, self.facing)
    }

    /// The origin of rays that leave on that side, offset past the rounding error.
    pub fn origin(&self, is_far: Mask<L>) -> Vec3<L> {
        (self.position + self.side(is_far) * self.height).snap()
    }
}

/// The plane of a [`Triangle`].
#[derive(Clone, Copy, State)]
pub struct Plane<L: Lanes> {
    /// The unit normal by the corners' winding, or zero.
    pub normal: Vec3<L>,
    /// The unit normal that faces the ray.
    pub facing: Vec3<L>,
    /// Whether `normal` faces the ray.
    pub front: Mask<L>,
    /// One over twice the triangle's area, or zero.
    pub inverse_area: Float<L>,
}
