//! Sofas, chairs and beds.

use super::add_legs;
use crate::builtin::house::{dice::Dice, palette::Palette, piece::Class};
use crate::builtin::model::{Model, around, at, centred, tilt, yaw};
use crate::builtin::shapes::{pillow, rounded_box};
use crate::{Instance, Material};

/// With one seat, it is an armchair.
pub fn sofa(palette: &Palette, fabric: &Material, seats: usize) -> Instance {
    const SEAT: f32 = 0.62;
    let half = SEAT * seats as f32 / 2.0;
    let mut model = Model::default();
    add_legs(&mut model, &palette.wood, centred(2.0 * half + 0.14), [0.1, 0.78], 0.17, 0.028);
    model.rounded(fabric, centred(2.0 * half + 0.1), [0.04, 0.85], [0.16, 0.31], 0.02);
    model.rounded(fabric, centred(2.0 * half + 0.2), [0.01, 0.17], [0.17, 0.76], 0.05);
    for side in [-1.0, 1.0] {
        model.rounded(fabric, [side * half, side * (half + 0.16)], [0.02, 0.87], [0.15, 0.61], 0.055);
    }
    for x in (0..seats).map(|seat| (seat as f32 + 0.5) * SEAT - half) {
        model.rounded(fabric, around(x, SEAT), [0.2, 0.89], [0.3, 0.46], 0.055);
        let back = rounded_box([[-SEAT / 2.0, 0.0, 0.0], [SEAT / 2.0, 0.18, 0.44]], 0.075);
        model.add(fabric, back, at([x, 0.19, 0.41]) * tilt(12.0));
    }
    let mut cushion = |fabric, [x, y]: [f32; 2], turn: f32, size: f32| {
        model.add(
            fabric,
            pillow([size, size, 0.16]),
            at([x, y, 0.44 + size * 0.45]) * yaw(turn) * tilt(-66.0),
        );
    };
    if seats == 1 {
        cushion(&palette.linen, [0.0, 0.43], 0.0, 0.38);
        return model.into_piece(Class::Armchair);
    }
    cushion(&palette.accents[0], [0.22 - half, 0.46], -22.0, 0.44);
    cushion(&palette.linen, [0.5 - half, 0.5], -8.0, 0.36);
    cushion(&palette.accents[1], [half - 0.24, 0.46], 20.0, 0.44);
    model.into_piece(Class::Sofa)
}

pub fn chair(palette: &Palette, fabric: &Material) -> Instance {
    let mut model = Model::default();
    add_legs(&mut model, &palette.wood, centred(0.34), [0.09, 0.41], 0.42, 0.02);
    model.block(&palette.wood, centred(0.39), [0.06, 0.44], [0.395, 0.43]);
    model.rounded(fabric, centred(0.43), [0.08, 0.47], [0.425, 0.475], 0.024);
    let back = at([0.0, 0.07, 0.42]) * tilt(8.0);
    for x in [-0.17, -0.057, 0.057, 0.17] {
        model.rod(&palette.wood, [[x, 0.0, 0.0], [x, 0.0, 0.36]].map(|end| back.point(end)), [0.011, 0.008]);
    }
    model.add(&palette.wood, rounded_box([[-0.215, -0.012, 0.32], [0.215, 0.012, 0.43]], 0.012), back);
    model.into_piece(Class::Chair)
}

pub fn bed(palette: &Palette, dice: &mut Dice) -> Instance {
    let (linen, throw) = (&palette.linen, dice.pick(&palette.accents[1..]));
    let mut model = Model::default();
    add_legs(&mut model, &palette.wood, centred(1.55), [0.15, 2.02], 0.16, 0.035);
    model.rounded(&palette.wood, centred(1.72), [0.05, 2.14], [0.15, 0.3], 0.015);
    for panel in 0..6 {
        model.rounded(&palette.sofa, around(0.3 * (panel as f32 - 2.5), 0.3), [0.0, 0.1], [0.2, 1.03], 0.04);
    }
    model.rounded(linen, centred(1.6), [0.1, 2.09], [0.28, 0.52], 0.06);
    model.rounded(linen, centred(1.69), [0.75, 2.12], [0.29, 0.57], 0.08);
    model.rounded(linen, centred(1.72), [0.7, 1.0], [0.31, 0.6], 0.07);
    model.rounded(throw, centred(1.76), [1.35, 1.95], [0.22, 0.59], 0.07);
    for side in [-1.0, 1.0] {
        model.add(linen, pillow([0.72, 0.5, 0.2]), at([side * 0.39, 0.3, 0.68]) * tilt(-48.0));
        let cushion = at([side * 0.3, 0.48, 0.69]) * yaw(side * 6.0) * tilt(-55.0);
        model.add(&palette.accents[0], pillow([0.42, 0.38, 0.15]), cushion);
    }
    model.into_piece(Class::Bed)
}
