//! The reference for ray hits, with no BVH.

use bitray_core::bvh::leaf_flags;
use bitray_core::camera::Pinhole;
use bitray_core::hit::{self, FAR, Hit, NEAREST, Rank, Triangle};
use bitray_core::kernel::Context;
use bitray_core::lanes::{Affine, Float, Host, Mask, State, Uint, Vec3};
use bitray_core::layout::{self, PlacedShape, shape_face};
use bitray_core::trace::Query;
use bitray_core::{Camera, Pose};
use bitray_engine::{Ray, Settings, probe_direction};
use bitray_scene::{Instance, Scene};
use std::cmp::Reverse;

/// World-space triangles and shapes, every one of which is tested against each ray. Alpha masks count as solid.
///
/// Every traversal must find the same hits, bit for bit.
#[derive(Clone, Default)]
pub struct BruteForce {
    faces: Vec<Face>,
    shapes: Vec<(u32, PlacedShape<Host>)>,
}

#[derive(Clone, Copy)]
struct Face {
    corners: Triangle<Host>,
    instance: u32,
    triangle: u32,
    is_mirrored: bool,
    is_one_sided: bool,
}

/// A hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// A pixel's depth or another ray's distance, in metres.
    pub t: f32,
    /// The instance id.
    pub instance: u32,
    /// The triangle's index in its mesh, or a shape's face.
    pub triangle: u32,
}

impl BruteForce {
    /// The triangles and shapes of a valid scene.
    pub fn new(scene: &Scene) -> Self {
        let mut world = Self::default();
        for (instance, id) in scene.instances.iter().zip(0..) {
            world.add(id, instance, Pose::IDENTITY);
        }
        world
    }

    /// Adds an instance under an id, such as the visual of an overlay's part whose world pose is `parent`.
    pub fn add(&mut self, id: u32, instance: &Instance, parent: Pose) {
        let [parent, own] =
            [parent, instance.transform].map(|pose| Affine::from(pose).map(Vec3::flush_to_zero));
        if let Some(shape) = instance.shape {
            let flags = u32::from(!instance.materials[0].factors().double_sided) * leaf_flags::ONE_SIDED;
            let record = shape.record(instance.transform, flags);
            let transform = (parent * record.transform).map(Vec3::flush_to_zero);
            self.shapes.push((id, PlacedShape::new(&layout::Instance { transform, ..record }).1));
        }
        let (transform, mesh) = ((parent * own).map(Vec3::flush_to_zero), &instance.mesh);
        self.faces.extend(mesh.triangles.iter().zip(0..).map(|(corners, triangle)| {
            let [a, b, c] = corners.map(|corner| Vec3::from(mesh.positions[corner as usize]).flush_to_zero());
            let slot = mesh.material_slots.get(triangle as usize).map_or(0, |&slot| slot as usize);
            Face {
                corners: Triangle { a, b, c }.to_world(transform),
                instance: id,
                triangle,
                is_mirrored: transform.mirrors().0,
                is_one_sided: !instance.materials[slot].factors().double_sided,
            }
        }));
    }

    /// Whether an instance id is a shape's.
    #[cfg(feature = "proptest")]
    pub(crate) fn is_shape(&self, id: u32) -> bool {
        self.shapes.iter().any(|&(own, _)| own == id)
    }

    /// What a valid camera's pixel sees, at the size and between the clip depths of `settings`.
    pub fn pixel(&self, camera: Camera, settings: &Settings, [x, y]: [u32; 2]) -> Option<Nearest> {
        let pinhole = pinhole(camera, settings);
        let direction = pinhole.direction([x, y].map(|k| Float(k as f32 + 0.5)));
        self.nearest(pinhole.origin, direction, [settings.near, settings.far], !settings.two_sided)
    }

    /// What one of a camera's probes hits.
    pub fn probe(&self, camera: Camera, settings: &Settings, index: u32) -> Option<Nearest> {
        let pinhole = pinhole(camera, settings);
        let (forward, left) = (pinhole.projection()[2].normalize(), -pinhole.steps[0].normalize());
        let axes = Affine { x: forward, y: left, z: forward.cross(left), origin: pinhole.origin };
        let direction = axes.vector(Vec3::from(probe_direction(index, settings.probes)).flush_to_zero());
        self.nearest(axes.origin, direction.normalize().flush_to_zero(), [0.0, FAR], false)
    }

    /// What a ray hits, if the largest component of its direction is between 1e-6 and 1e6.
    pub fn cast(&self, ray: &Ray) -> Option<Nearest> {
        let [origin, direction] =
            [ray.origin, ray.direction].map(|vector| Vec3::from(vector).flush_to_zero());
        self.nearest(origin.snap(), direction.normalize().flush_to_zero(), [ray.near, ray.far], false)
    }

    fn nearest(
        &self,
        origin: Vec3<Host>,
        direction: Vec3<Host>,
        limits: [f32; 2],
        culls: bool,
    ) -> Option<Nearest> {
        let (ray, [near, far]) = (hit::Ray::new(origin, direction), limits.map(|t| t.clamp(NEAREST, FAR)));
        let hits = self.faces.iter().filter_map(
            |&Face { corners, instance, triangle, is_mirrored, is_one_sided }| {
                let crossing = ray.cross(corners);
                let (exists, t) = crossing.is_inside().0.then(|| ray.distance(&crossing))?;
                let (uncertainty, is_back) =
                    (ray.uncertainty(&crossing, t), ray.meets_back(&crossing).0 != is_mirrored);
                let is_seen = exists.0 && near.max(uncertainty.at_origin.0) < t.0 && t.0 <= far;
                let sort_key = if is_back { uncertainty.farthest.0.min(far) } else { t.0 };
                let rank = (sort_key.to_bits(), Reverse((instance, triangle)));
                (is_seen && !(culls && is_back && is_one_sided))
                    .then_some((rank, Nearest { t: t.0, instance, triangle }))
            },
        );
        let query = Query { ray, start: Rank::beyond(near), far: Float(far), is_camera_ray: Mask(culls) };
        let context = Context { features: Default::default(), constants: State::zero() };
        let on_shapes = self.shapes.iter().filter_map(|&(instance, ref shape)| {
            let (exists, hit) = query.judge_shape(
                Host::default(),
                &context,
                &State::zero(),
                (Uint(instance), shape),
                Hit::none(far),
            );
            let nearest = Nearest { t: hit.t.0, instance, triangle: hit.triangle.0 & shape_face::FACE };
            exists.0.then_some(((hit.sort_key.0.to_bits(), Reverse((instance, hit.triangle.0))), nearest))
        });
        hits.chain(on_shapes).min_by_key(|&(rank, _)| rank).map(|(_, hit)| hit)
    }
}

/// The camera with steps of one pixel.
fn pinhole(camera: Camera, settings: &Settings) -> Pinhole<Host> {
    let pinhole = Pinhole::from(camera).checked().1.normalized().1;
    let [across, down] = pinhole.steps;
    Pinhole {
        steps: [across * (1.0 / settings.width as f32), down * (1.0 / settings.height as f32)],
        ..pinhole
    }
}
