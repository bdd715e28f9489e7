//! What the firmware renders. A test gives the same to the host's renderer.

use bitray_core::records::{Factors, Joint, Light, LightKind, MeshData, Shape};
use bitray_core::xyz::Xyz;
use bitray_core::{Camera, Fidelity, Output, Pose, Settings};

/// A cube of side 1 around the origin.
#[rustfmt::skip]
pub const CUBE: MeshData = MeshData::new(
    &[
        [-0.5, -0.5, -0.5], [0.5, -0.5, -0.5], [-0.5, 0.5, -0.5], [0.5, 0.5, -0.5],
        [-0.5, -0.5, 0.5], [0.5, -0.5, 0.5], [-0.5, 0.5, 0.5], [0.5, 0.5, 0.5],
    ],
    &[
        [0, 2, 3], [0, 3, 1], [4, 5, 7], [4, 7, 6], [0, 1, 5], [0, 5, 4],
        [2, 6, 7], [2, 7, 3], [0, 4, 6], [0, 6, 2], [1, 3, 7], [1, 7, 5],
    ],
);

pub const MATERIALS: [Factors; 4] = [
    Factors::matte([0.6, 0.6, 0.55]),
    Factors::matte([0.8, 0.15, 0.1]),
    Factors { metallic: 1.0, roughness: 0.1, ..Factors::matte([0.5, 0.7, 0.9]) },
    Factors::matte([0.2, 0.6, 0.3]),
];

/// A ball that takes the place of the cube for the last of those materials.
pub const BALL: Shape = Shape::Sphere { radius: 0.5 };

/// A cube or a ball of one of those materials, stretched and moved. Its class is its material's index.
#[derive(Clone, Copy)]
pub struct Block {
    pub material: usize,
    pub transform: Pose,
}

const fn block(material: usize, [x, y, z]: Xyz, [length, width, height]: Xyz) -> Block {
    Block { material, transform: Pose([[length, 0.0, 0.0, x], [0.0, width, 0.0, y], [0.0, 0.0, height, z]]) }
}

/// A floor, a mirror, two crates and a ball.
pub const ROOM: [Block; 5] = [
    block(0, [0.0, 0.0, -0.05], [6.0, 6.0, 0.1]),
    block(2, [2.0, 0.0, 0.75], [0.1, 3.0, 1.5]),
    block(1, [0.8, 1.1, 0.3], [0.6; 3]),
    block(0, [0.5, -1.2, 0.5], [0.4, 0.4, 1.0]),
    block(3, [1.0, 0.0, 0.3], [0.6; 3]),
];

/// A drone: a body, and a rotor that turns on it. Each has its parent and its joint.
pub const DRONE: [(Option<usize>, Joint, Block); 2] = [
    (None, Joint::Fixed, block(1, [0.0; 3], [0.5, 0.3, 0.2])),
    (Some(0), Joint::Revolute { axis: [0.0, 0.0, 1.0] }, block(0, [0.0, 0.0, 0.15], [1.0, 0.15, 0.05])),
];

pub const SUN: Light = Light::new(LightKind::Directional { direction: [0.4, 0.3, -1.0] }, [2.5; 3]);
pub const AMBIENT: Xyz = [0.15; 3];
pub const SKY: [Xyz; 3] = [[0.1; 3], [0.6, 0.7, 0.8], [0.2, 0.3, 0.7]];

pub const FRAMES: u32 = 3;

pub fn settings() -> Settings {
    Settings {
        width: 48,
        height: 32,
        outputs: [Output::Rgb, Output::Depth, Output::ProbeDistance, Output::ProbeHit].into(),
        fidelity: Fidelity::VeryHigh,
        probes: 32,
        overlays: 1,
        slots_per_overlay: DRONE.len() as u32,
        ..Settings::default()
    }
}

/// The camera, the drone's pose and its rotor's angle in a frame.
pub fn motion(frame: u32) -> (Camera, Pose, f32) {
    let time = frame as f32;
    let camera = Camera::look_at([-2.5, 0.4 * time, 1.6], [0.5, 0.0, 0.5], 70.0, 1.5);
    let tilt = Pose::from_axis_angle([1.0, 0.2, 0.0], 0.2 * time);
    (camera, tilt.with_translation([-0.5, 0.4 * time - 0.4, 0.9]), 0.7 * time)
}
