//! Assembles one mesh of several materials from simple shapes.

use super::shapes;
use crate::{Instance, Material, Mesh, srgb};
use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};

/// The least and greatest coordinate along one axis.
pub(super) type Span = [f32; 2];

#[derive(Default)]
pub(super) struct Model {
    pub mesh: Mesh,
    materials: Vec<Material>,
    least_segments: u32,
}

impl Model {
    /// A model whose small parts stay round when seen from close by.
    pub(super) fn fine() -> Self {
        Self { least_segments: 20, ..Self::default() }
    }

    /// Enough for a round thing of this radius to look round across a room.
    fn segments(&self, radius: f32) -> u32 {
        (8 + 4 * (radius * 30.0) as u32).clamp(self.least_segments, 32)
    }

    pub(super) fn add(&mut self, material: &Material, mut shape: Mesh, pose: Pose) {
        let slot = self.materials.iter().position(|known| known == material).unwrap_or_else(|| {
            self.materials.push(material.clone());
            self.materials.len() - 1
        });
        if pose != Pose::IDENTITY {
            shape.transform_vertices(pose);
        }
        self.mesh.append(&shape, slot as u32);
    }

    /// A box with sharp edges.
    pub(super) fn block(&mut self, material: &Material, x: Span, y: Span, z: Span) {
        self.rounded(material, x, y, z, 0.0);
    }

    /// A box with round edges. The ends of a span may come in either order.
    pub(super) fn rounded(&mut self, material: &Material, x: Span, y: Span, z: Span, radius: f32) {
        let corners = [f32::min, f32::max].map(|pick| [x, y, z].map(|[a, b]| pick(a, b)));
        self.add(material, shapes::rounded_box(corners, radius), Pose::IDENTITY);
    }

    /// An upright turned shape: see [`shapes::lathe`].
    pub(super) fn lathe(&mut self, material: &Material, base: Xyz, outline: &[[f32; 2]]) {
        let radius = outline.iter().map(|point| point[0]).fold(0.0, f32::max);
        self.add(material, shapes::lathe(outline, self.segments(radius)), at(base));
    }

    /// A closed upright cylinder that stands on `base`.
    pub(super) fn disc(&mut self, material: &Material, base: Xyz, radius: f32, height: f32) {
        self.rod(material, [base, xyz::add(base, [0.0, 0.0, height])], [radius; 2]);
    }

    /// A closed rod between two points, with a radius for each.
    pub(super) fn rod(&mut self, material: &Material, [from, to]: [Xyz; 2], [first, last]: [f32; 2]) {
        let length = xyz::length(xyz::sub(to, from));
        let shape = shapes::lathe(
            &[[0.0, length], [last, length], [first, 0.0], [0.0, 0.0]],
            self.segments(first.max(last)),
        );
        let [forward, left, up] = Pose::looking_at(from, to).axes();
        self.add(material, shape, Pose::from_axes([left, up, forward], from));
    }

    /// Rods of one radius from each point to the next.
    pub(super) fn pipe(&mut self, material: &Material, points: &[Xyz], radius: f32) {
        points.windows(2).for_each(|ends| self.rod(material, [ends[0], ends[1]], [radius; 2]));
    }

    pub(super) fn ball(&mut self, material: &Material, centre: Xyz, radius: f32) {
        self.add(material, Mesh::sphere(radius, self.segments(radius)), at(centre));
    }

    pub(super) fn into_instance(self, name: &str) -> Instance {
        let (mesh, materials) = (self.mesh.into(), self.materials.into());
        Instance { name: name.into(), mesh, shape: None, materials, transform: Pose::IDENTITY, class: 0 }
    }
}

/// The span of this width around zero.
pub(super) fn centred(width: f32) -> Span {
    around(0.0, width)
}

pub(super) fn around(centre: f32, width: f32) -> Span {
    [centre - width / 2.0, centre + width / 2.0]
}

pub(super) fn at(position: Xyz) -> Pose {
    Pose::from_translation(position)
}

/// A turn to the left about the Z axis.
pub(super) fn yaw(degrees: f32) -> Pose {
    Pose::from_axis_angle([0.0, 0.0, 1.0], degrees.to_radians())
}

/// A turn about the X axis that lifts +Y.
pub(super) fn tilt(degrees: f32) -> Pose {
    Pose::from_axis_angle([1.0, 0.0, 0.0], degrees.to_radians())
}

/// The linear colour of an sRGB one written as `0xRRGGBB`.
pub(super) fn color(hex: u32) -> Xyz {
    let [_, red, green, blue] = hex.to_be_bytes();
    let [red, green, blue, _] = srgb::decode([red, green, blue, 255]);
    [red, green, blue]
}

/// A dielectric of one sRGB colour.
pub(super) fn paint(hex: u32, roughness: f32) -> Material {
    Material { roughness, ..Material::matte(color(hex)) }
}

/// A surface that emits one sRGB colour.
pub(super) fn glow(hex: u32, radiance: f32) -> Material {
    Material { emissive: xyz::scale(color(hex), radiance), ..paint(hex, 1.0) }
}
