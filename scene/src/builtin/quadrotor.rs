//! A small camera drone.

use super::model::{Model, at, centred, glow, paint, yaw};
use super::shapes;
use crate::{Asset, Instance, Joint, Material, Part};
use bitray_core::{Pose, xyz};

/// How far each motor lies ahead of or behind the centre, and to its side.
const MOTOR_OFFSET: f32 = 0.1;
const PROPELLER_RADIUS: f32 = 0.075;
const PROPELLER_HEIGHT: f32 = 0.03;

/// The name of each corner, and its side along X and along Y.
const CORNERS: [(&str, f32, f32); 4] = [
    ("front left", 1.0, 1.0),
    ("rear left", -1.0, 1.0),
    ("rear right", -1.0, -1.0),
    ("front right", 1.0, -1.0),
];

/// A quadrotor 0.35 m across its propellers, with its nose towards +X and its origin in the body.
///
/// Part 0 is the body. Parts 1 to 4 are the front left, rear left, rear right and front right propellers, which
/// all turn about +Z. Their blades are pitched for joint speeds of the signs -, +, - and +.
pub fn quadrotor() -> Asset {
    let mut asset = Asset::from(body());
    for (corner, x, y) in CORNERS {
        asset.add(Part {
            parent: Some(0),
            origin: at([x * MOTOR_OFFSET, y * MOTOR_OFFSET, PROPELLER_HEIGHT]),
            joint: Joint::Revolute { axis: [0.0, 0.0, 1.0] },
            ..propeller(-x * y, x > 0.0).with_name(format!("{corner} propeller")).into()
        });
    }
    asset
}

fn orange() -> Material {
    paint(0xF2681C, 0.35)
}

fn carbon() -> Material {
    paint(0x2B2E33, 0.45)
}

fn body() -> Instance {
    let (shell, carbon) = (paint(0xE9EBEE, 0.3), carbon());
    let mut model = Model::fine();
    let hull = [
        [0.0, 0.08],
        [0.013, 0.078],
        [0.024, 0.07],
        [0.033, 0.053],
        [0.038, 0.025],
        [0.038, -0.01],
        [0.034, -0.045],
        [0.026, -0.068],
        [0.015, -0.077],
        [0.0, -0.079],
    ];
    let lying = Pose::from_axes([[0.0, 1.0, 0.0], [0.0, 0.0, 0.58], [1.0, 0.0, 0.0]], [0.0, 0.0, 0.006]);
    model.add(&shell, shapes::lathe(&hull, 24), lying);
    model.rounded(&orange(), [-0.05, 0.02], centred(0.026), [0.012, 0.031], 0.007);
    model.rounded(&carbon, [-0.055, 0.04], centred(0.044), [-0.026, 0.0], 0.008);
    model.ball(&carbon, [0.062, 0.0, -0.018], 0.017);
    model.rod(&Material::metal([0.8; 3], 0.3), [[0.07, 0.0, -0.018], [0.082, 0.0, -0.018]], [0.0105; 2]);
    model.rod(&paint(0x0A1430, 0.05), [[0.08, 0.0, -0.018], [0.083, 0.0, -0.018]], [0.008; 2]);
    for (_, x, y) in CORNERS {
        add_arm(&mut model, &shell, x, y);
    }
    model.into_instance("body")
}

fn add_arm(model: &mut Model, shell: &Material, x: f32, y: f32) {
    let motor = |height: f32| [x * MOTOR_OFFSET, y * MOTOR_OFFSET, height];
    model.rod(&carbon(), [[x * 0.025, y * 0.015, 0.0], motor(0.002)], [0.009, 0.006]);
    model.lathe(
        shell,
        motor(0.0),
        &[[0.0, 0.01], [0.015, 0.01], [0.015, -0.002], [0.011, -0.009], [0.0, -0.011]],
    );
    model.disc(&Material::metal([0.75, 0.75, 0.78], 0.3), motor(0.01), 0.0125, 0.014);
    let foot = xyz::add(motor(-0.048), [x * 0.008, y * 0.008, 0.0]);
    model.rod(&carbon(), [motor(-0.008), foot], [0.005, 0.0025]);
    model.ball(&carbon(), foot, 0.0045);
    let beacon = glow(if y > 0.0 { 0xFF2A1A } else { 0x2AFF5A }, 2.0);
    model.ball(&beacon, xyz::add(motor(0.002), [x * 0.01, y * 0.01, 0.0]), 0.004);
}

/// `spin` is 1 for a propeller that lifts when it turns to the left, and -1 for the other kind.
fn propeller(spin: f32, in_front: bool) -> Instance {
    let blade = shapes::sheet([12, 2], |along, across| {
        let chord = 0.006 + 0.02 * (along * (1.0 - along)).sqrt() * (2.0 - 1.2 * along);
        let ahead = (0.5 - across) * chord;
        [PROPELLER_RADIUS * along, spin * (ahead - 0.004 * along * along), ahead * (0.5 - 0.35 * along)]
    });
    let mut model = Model::fine();
    for angle in [0.0, 180.0] {
        model.add(&if in_front { orange() } else { carbon() }, blade.clone(), yaw(angle));
    }
    model.lathe(
        &carbon(),
        [0.0; 3],
        &[[0.0, 0.008], [0.004, 0.006], [0.006, 0.002], [0.006, -0.007], [0.0, -0.007]],
    );
    model.into_instance("propeller")
}
