//! Laying one surface on another.

use crate::{Instance, Mesh, Shape, bounds};
use bitray_core::math::pow2;
use bitray_core::{Pose, xyz};
use std::collections::HashMap;

/// A decal's height, as a share of the largest coordinate under it. That is 128 of their rounding errors, so it holds
/// for cameras that are some 30 times as far away.
const LIFT: f32 = pow2(-17);

impl Instance {
    /// This instance as a decal, which shows in front of a surface that it coincides with, at any tilt or curve.
    ///
    /// It is lifted toward its own front by just enough to clear rounding: 0.04 mm on a floor of 10 m around the origin.
    /// A mesh's transform moves into the mesh. Lay a decal on the one below to stack them.
    ///
    /// ```
    /// use bitray_core::Pose;
    /// use bitray_scene::{Instance, Material, Mesh, Scene};
    ///
    /// let tilt = Pose::from_axis_angle([0.0, 1.0, 0.0], 0.2);
    /// let ramp = Instance::new(Mesh::plane([10.0; 2]), Material::default()).with_transform(tilt);
    /// let marker = Instance::new(Mesh::plane([1.0; 2]), Material::matte([1.0, 0.0, 0.0])).with_transform(tilt);
    /// let scene = Scene::from_iter([marker.laid_on(&ramp), ramp]);
    /// ```
    pub fn laid_on(self, surface: &Self) -> Self {
        let height = self.reach().max(surface.reach()) * LIFT;
        if let Some(shape) = self.shape {
            return self.grown(shape, height);
        }
        let mut mesh = self.world_mesh();
        let normals = smooth_normals(&mesh);
        for position in &mut mesh.positions {
            let normal = normals.get(&position.map(f32::to_bits)).copied().unwrap_or_default();
            *position = xyz::add(*position, xyz::scale(xyz::normalize(normal), height));
        }
        Self { mesh: mesh.into(), transform: Pose::IDENTITY, ..self }
    }

    /// The largest coordinate that its rounding depends on.
    fn reach(&self) -> f32 {
        let corners = match self.shape {
            Some(shape) => shape.extent(self.transform),
            None => bounds::of_points(&self.world_mesh().positions),
        };
        let endless =
            (self.shape == Some(Shape::EndlessPlane)).then(|| xyz::reach(self.transform.translation()));
        corners.into_iter().flatten().map(xyz::reach).chain(endless).fold(0.0, f32::max)
    }

    /// Its shape, with every face moved outward by a height in the world.
    fn grown(self, shape: Shape, height: f32) -> Self {
        let steps = self.transform.inverse().0.map(|[x, y, z, _]| height * xyz::length([x, y, z]));
        let ([x, y, z], most) = (steps, xyz::reach(steps));
        let shape = match shape {
            Shape::Sphere { radius } => Shape::Sphere { radius: radius + most },
            Shape::Ellipsoid { radii } => Shape::Ellipsoid { radii: xyz::add(radii, steps) },
            Shape::Capsule { radius, height } => Shape::Capsule { radius: radius + most, height },
            Shape::Cylinder { radius, height } => {
                Shape::Cylinder { radius: radius + x.max(y), height: height + 2.0 * z }
            }
            Shape::Cuboid { size } => Shape::Cuboid { size: xyz::add(size, xyz::scale(steps, 2.0)) },
            Shape::Plane { .. } | Shape::EndlessPlane => {
                return Self { transform: self.transform * Pose::from_translation([0.0, 0.0, z]), ..self };
            }
        };
        Self { shape: Some(shape), ..self }
    }
}

/// The sum of the faces' normals around each position, by its bits. Vertices that share one move alike, so no seam opens.
fn smooth_normals(mesh: &Mesh) -> HashMap<[u32; 3], [f32; 3]> {
    let mut normals = HashMap::new();
    for triangle in &mesh.triangles {
        let [Some(&a), Some(&b), Some(&c)] = triangle.map(|index| mesh.positions.get(index as usize)) else {
            continue;
        };
        let normal = xyz::normalize(xyz::cross(xyz::sub(b, a), xyz::sub(c, a)));
        for corner in [a, b, c] {
            let sum = normals.entry(corner.map(f32::to_bits)).or_default();
            *sum = xyz::add(*sum, normal);
        }
    }
    normals
}
