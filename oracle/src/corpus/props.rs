//! Settings, cameras, materials and things that several cases use.

use bitray_core::rng::Xorshift32;
use bitray_core::xyz::Xyz;
use bitray_core::{Camera, Fidelity, Output, Outputs, Pose};
use bitray_engine::Settings;
use bitray_scene::{
    AlphaMode, Asset, Background, Image, Instance, Joint, Light, LightKind, Material, Mesh, Part, Scene,
    Shape,
};

pub const RED: Xyz = [0.8, 0.1, 0.1];
pub const GREEN: Xyz = [0.1, 0.7, 0.2];
pub const BLUE: Xyz = [0.1, 0.2, 0.9];
pub const GOLD: Xyz = [1.0, 0.77, 0.34];
pub const GREY: Xyz = [0.6; 3];

/// Every kind of analytic shape, about a metre across: five solids, and then the planes.
pub const SHAPES: [Shape; 7] = [
    Shape::Sphere { radius: 0.5 },
    Shape::Ellipsoid { radii: [0.6, 0.3, 0.45] },
    Shape::Capsule { radius: 0.3, height: 0.6 },
    Shape::Cylinder { radius: 0.4, height: 0.9 },
    Shape::Cuboid { size: [1.0, 0.6, 0.8] },
    Shape::Plane { size: [1.2, 0.9] },
    Shape::EndlessPlane,
];

/// The outputs of a single time sample that are not shaded.
pub const LABELS: Outputs =
    Outputs::of(&[Output::Depth, Output::Range, Output::Instance, Output::Semantic, Output::Normals]);

/// Colour and labels, at a size that fills no tile or block.
pub fn settings(fidelity: Fidelity) -> Settings {
    Settings {
        width: 70,
        height: 42,
        outputs: LABELS.union(Outputs::DISPLAYED),
        fidelity,
        ..Settings::default()
    }
}

/// Colour alone.
pub fn color(fidelity: Fidelity) -> Settings {
    Settings { outputs: Outputs::DISPLAYED, ..settings(fidelity) }
}

pub fn look(eye: Xyz, target: Xyz) -> Camera {
    Camera::look_at(eye, target, 60.0, 70.0 / 42.0)
}

/// Two views of what stands around the origin.
pub fn views() -> [Camera; 2] {
    [look([-4.5, 0.3, 1.8], [0.0, 0.0, 0.5]), look([2.5, -3.0, 3.0], [0.0, 0.2, 0.3])]
}

/// A view of [`panel`]s near the origin, 4.6 m across and 2.8 m high.
pub fn front_view() -> [Camera; 1] {
    [look([-4.0, 0.0, 0.0], [0.0; 3])]
}

pub fn turned(axis: Xyz, radians: f32, position: Xyz) -> Pose {
    Pose::from_axis_angle(axis, radians).with_translation(position)
}

pub fn random_point(rng: &mut Xorshift32, reach: f32) -> Xyz {
    [(); 3].map(|()| rng.uniform(-reach, reach))
}

/// Stands a mesh in the XY plane upright, facing -X.
pub fn upright(mesh: Mesh, material: Material, center: Xyz) -> Instance {
    let axes = [[0.0, -1.0, 0.0], [0.0, 0.0, 1.0], [-1.0, 0.0, 0.0]];
    Instance::new(mesh, material).with_transform(Pose::from_axes(axes, center))
}

pub fn panel(side: f32, material: Material, center: Xyz) -> Instance {
    upright(Mesh::plane([side; 2]), material, center)
}

pub fn ball(radius: f32, material: Material, center: Xyz) -> Instance {
    Instance::new(Mesh::sphere(radius, 16), material).at(center)
}

pub fn block(size: Xyz, color: Xyz) -> Instance {
    Instance::new(Mesh::cuboid(size), Material::matte(color))
}

pub fn floor(material: Material) -> Instance {
    Instance::new(Mesh::plane([7.0; 2]), material).with_class(1)
}

/// Red grows to the right and green downward, over a blue checker; alpha fades from the middle outward.
pub fn pattern(width: u32, height: u32) -> Image {
    Image::from_fn(width, height, |x, y| {
        let [u, v] = [(x, width), (y, height)].map(|(k, size)| (2 * k + 1) * 255 / (2 * size));
        let alpha = 255u32.saturating_sub(u.abs_diff(128) + v.abs_diff(128) * 3 / 2);
        [u, v, (x + y) % 2 * 255, alpha].map(|value| value as u8)
    })
}

pub fn masked(cutoff: f32) -> Material {
    Material { alpha_mode: AlphaMode::Mask { cutoff }, ..Material::textured(pattern(9, 7)) }
}

pub fn blended([red, green, blue]: Xyz, alpha: f32) -> Material {
    Material { base_color: [red, green, blue, alpha], alpha_mode: AlphaMode::Blend, ..Material::default() }
}

pub fn glass(color: Xyz) -> Material {
    Material { transmission: 0.9, roughness: 0.05, ..Material::matte(color) }
}

pub fn sky() -> Background {
    Background::Gradient { nadir: [0.1, 0.07, 0.03], horizon: [0.7, 0.7, 0.8], zenith: [0.05, 0.2, 0.8] }
}

pub fn sun(radius: f32) -> Light {
    Light { radius, ..Light::new(LightKind::Directional { direction: [0.5, -0.6, -1.0] }, [2.0, 1.9, 1.6]) }
}

pub fn bulb(position: Xyz, radius: f32) -> Light {
    Light { radius, ..Light::new(LightKind::Point { position }, [5.0, 4.0, 2.5]) }
}

/// Each primitive on a floor; one is turned, one sheared and one mirrored. It needs no optional feature.
pub fn still_life() -> Scene {
    let shear = Pose::from_axes([[1.0, 0.0, 0.0], [0.2, 0.6, 0.0], [0.1, 0.3, 1.0]], [1.2, -0.5, 0.6]);
    let mirror = turned([1.0, 0.3, 0.0], 1.0, [-1.0, -1.2, 0.5]) * Pose::from_scale([-1.0, 1.0, 1.2]);
    let instances = [
        floor(Material::textured(pattern(8, 8))),
        block([0.9, 0.7, 1.0], RED)
            .with_transform(turned([0.0, 0.0, 1.0], 0.5, [0.0, 1.3, 0.5]))
            .with_class(2),
        ball(0.5, Material::matte(GREEN), [-0.4, 0.0, 0.5]).with_class(70_000),
        Instance::new(Mesh::cylinder(0.5, 1.2, 12), Material::matte(BLUE))
            .with_transform(shear)
            .with_class(3),
        Instance::new(Mesh::capsule(0.25, 0.6, 12), Material::matte(GOLD))
            .with_transform(mirror)
            .with_class(u32::MAX - 1),
    ];
    Scene { background: sky(), ..instances.into_iter().collect() }
}

/// The still life under soft lights, with a mirror, glass, blending and a mask: it needs every shading feature.
pub fn showcase() -> Scene {
    let mut scene = Scene { lights: vec![sun(0.05), bulb([-1.5, 1.0, 2.0], 0.1)], ..still_life() };
    scene.instances.extend([
        panel(2.4, Material::metal([0.9; 3], 0.0), [2.0, 0.5, 1.2]),
        panel(0.9, glass([0.6, 0.9, 1.0]), [-1.6, 0.9, 0.5]),
        panel(0.8, blended(RED, 0.5), [-1.4, 0.1, 1.0]),
        panel(1.2, masked(0.5), [-0.5, -0.9, 1.4]),
    ]);
    scene
}

/// Six parts: a base, an unseen turntable, a boom with a slider, and a mirrored propeller with a fixed tip.
/// Its joint coordinates are the table's, the boom's, the slider's and the propeller's.
pub fn crane() -> Asset {
    let part = |parent, origin, joint, visual| Part { parent, origin, joint, visual, ..Part::default() };
    let (at, hinge) = (|position: Xyz| Pose::from_translation(position), |axis| Joint::Revolute { axis });
    let blade =
        block([0.05, 0.9, 0.15], GOLD).with_transform(Pose::from_scale([1.0, -1.0, 1.0])).with_class(13);
    let parts = vec![
        Part::from(block([0.5, 0.5, 0.3], BLUE).with_class(10)),
        part(Some(0), at([0.0, 0.0, 0.2]), hinge([0.0, 0.0, 2.0]), None),
        part(
            Some(1),
            turned([1.0, 0.0, 0.0], 0.2, [0.0; 3]),
            hinge([1.0, 0.1, 0.0]),
            Some(block([0.15, 0.15, 0.8], RED).at([0.0, 0.0, 0.4]).with_class(11)),
        ),
        part(
            Some(2),
            at([0.0, 0.0, 0.7]),
            Joint::Prismatic { axis: [0.0, 0.0, 1.0] },
            Some(ball(0.15, Material::textured(pattern(8, 4)), [0.0; 3]).with_class(12)),
        ),
        part(Some(3), at([-0.2, 0.0, 0.0]), hinge([-1.0, 0.0, 0.0]), Some(blade)),
        part(Some(4), at([0.0, 0.45, 0.0]), Joint::Fixed, Some(block([0.15; 3], GREEN))),
    ];
    Asset { parts }
}
