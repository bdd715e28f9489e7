//! Lamps and their lights. Shades glow by themselves, and each light sits in the open, below or between them.

use crate::builtin::house::plan::{CEILING, Purpose};
use crate::builtin::house::{palette::Palette, piece::Class};
use crate::builtin::model::{Model, yaw};
use crate::{Instance, Light, LightKind};
use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};

/// The bulb, in the floor lamp's frame.
const FLOOR_BULB: Xyz = [0.0, 0.26, 1.5];

/// It hangs from the ceiling above the origin.
pub fn pendant(palette: &Palette, purpose: Purpose) -> Instance {
    let mut model = Model::default();
    model.disc(&palette.brass, [0.0, 0.0, CEILING - 0.025], 0.06, 0.03);
    model.pipe(&palette.brass, &[[0.0, 0.0, 2.42], [0.0, 0.0, CEILING]], 0.008);
    match purpose {
        Purpose::Living | Purpose::Dining => {
            for arm in 0..5 {
                let end = yaw(72.0 * arm as f32).point([0.34, 0.0, 2.42]);
                model.pipe(&palette.brass, &[[0.0, 0.0, 2.42], end], 0.007);
                model.ball(&palette.shade, end, 0.075);
            }
        }
        Purpose::Bedroom | Purpose::Study => {
            model.lathe(
                &palette.shade,
                [0.0, 0.0, 2.33],
                &[[0.0, 0.18], [0.27, 0.18], [0.27, 0.0], [0.0, 0.0]],
            );
        }
        Purpose::Kitchen | Purpose::Bathroom => model.ball(&palette.shade, [0.0, 0.0, 2.46], 0.14),
    }
    model.into_piece(Class::Lamp)
}

/// A cone so wide that it reaches the top of the walls, but spares the ceiling the lamp's own shadow.
pub fn pendant_light(floor: Xyz) -> Light {
    let (position, direction) = (xyz::add(floor, [0.0, 0.0, 2.25]), [0.0, 0.0, -1.0]);
    let kind = LightKind::Spot { position, direction, inner_angle: 1.2, outer_angle: 2.0 };
    Light { radius: 0.05, range: Some(6.5), ..Light::new(kind, [7.6, 6.9, 5.8]) }
}

pub fn floor_lamp(palette: &Palette) -> Instance {
    let mut model = Model::default();
    let [x, y, z] = FLOOR_BULB;
    for leg in 0..3 {
        let foot = xyz::add([x, y, 0.0], yaw(120.0 * leg as f32).point([0.0, 0.23, 0.0]));
        model.rod(&palette.wood, [foot, [x, y, z - 0.2]], [0.011, 0.015]);
    }
    model.disc(&palette.brass, [x, y, z - 0.24], 0.022, 0.13);
    model.lathe(&palette.shade, FLOOR_BULB, &[[0.17, 0.14], [0.23, -0.15]]);
    model.into_piece(Class::Lamp)
}

/// It shines out of the open top and bottom of the shade.
pub fn floor_lamp_light(lamp: Pose) -> Light {
    let kind = LightKind::Point { position: lamp.point(FLOOR_BULB) };
    Light { radius: 0.03, range: Some(2.5), ..Light::new(kind, [0.7, 0.5, 0.27]) }
}

pub fn table_lamp(palette: &Palette) -> Instance {
    let mut model = Model::default();
    let base = [[0.012, 0.3], [0.014, 0.22], [0.05, 0.18], [0.075, 0.12], [0.07, 0.05], [0.045, 0.0]];
    model.lathe(&palette.ceramic, [0.0; 3], &base);
    model.lathe(&palette.shade, [0.0; 3], &[[0.1, 0.45], [0.145, 0.25]]);
    model.into_piece(Class::Lamp)
}
