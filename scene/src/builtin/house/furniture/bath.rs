//! Bathroom fittings.

use crate::Instance;
use crate::builtin::house::{palette::Palette, piece::Class};
use crate::builtin::model::{Model, around, at, centred};
use crate::builtin::shapes::lathe;
use bitray_core::Pose;

/// A swan-necked tap near the wall.
pub fn add_tap(model: &mut Model, palette: &Palette, height: f32) {
    let neck = [
        [0.0, -height],
        [0.0, -0.07],
        [0.02, -0.02],
        [0.07, 0.0],
        [0.12, -0.005],
        [0.16, -0.035],
        [0.17, -0.07],
    ];
    model.pipe(&palette.brass, &neck.map(|[y, z]| [0.0, 0.07 + y, height + z]), 0.012);
    model.disc(&palette.brass, [0.0, 0.07, -0.003], 0.024, 0.04);
}

/// A turned bowl of radius 1, stretched into an oval with these half axes.
fn add_oval(model: &mut Model, palette: &Palette, outline: &[[f32; 2]], y: f32, [along, out]: [f32; 2]) {
    model.add(&palette.ceramic, lathe(outline, 32), at([0.0, y, 0.0]) * Pose::from_scale([along, out, 1.0]));
}

pub fn tub(palette: &Palette) -> Instance {
    let mut model = Model::default();
    let outline = [
        [0.0, 0.12],
        [0.55, 0.13],
        [0.75, 0.22],
        [0.9, 0.56],
        [0.94, 0.6],
        [0.98, 0.6],
        [1.0, 0.56],
        [0.92, 0.25],
        [0.82, 0.07],
        [0.7, 0.0],
    ];
    add_oval(&mut model, palette, &outline, 0.55, [0.88, 0.42]);
    add_tap(&mut model, palette, 0.88);
    model.into_piece(Class::Bathtub)
}

pub fn basin(palette: &Palette) -> Instance {
    let mut model = Model::default();
    let outline =
        [[0.0, 0.02], [0.6, 0.03], [0.88, 0.08], [0.95, 0.13], [1.0, 0.13], [0.93, 0.06], [0.65, 0.0]];
    add_oval(&mut model, palette, &outline, 0.28, [0.25, 0.17]);
    add_tap(&mut model, palette, 0.28);
    model.into_piece(Class::Sink)
}

pub fn toilet(palette: &Palette) -> Instance {
    let mut model = Model::default();
    let bowl = [
        [0.0, 0.45],
        [0.9, 0.445],
        [1.02, 0.43],
        [1.02, 0.41],
        [0.96, 0.405],
        [1.0, 0.38],
        [0.9, 0.26],
        [0.66, 0.14],
        [0.68, 0.0],
    ];
    add_oval(&mut model, palette, &bowl, 0.42, [0.19, 0.26]);
    model.rounded(&palette.ceramic, centred(0.24), [0.02, 0.36], [-0.03, 0.39], 0.04);
    model.rounded(&palette.ceramic, centred(0.38), [0.0, 0.18], [0.37, 0.8], 0.03);
    model.disc(&palette.brass, [0.0, 0.09, 0.8], 0.022, 0.006);
    model.into_piece(Class::Toilet)
}

/// Two towels over a rail.
pub fn towels(palette: &Palette) -> Instance {
    let mut model = Model::default();
    let rail = [[-0.38, -0.018], [-0.38, 0.06], [0.38, 0.06], [0.38, -0.018]];
    model.pipe(&palette.brass, &rail.map(|[x, y]| [x, y, 1.3]), 0.009);
    model.rounded(&palette.linen, around(-0.17, 0.3), around(0.06, 0.045), [0.7, 1.325], 0.02);
    model.rounded(&palette.accents[1], around(0.17, 0.3), around(0.06, 0.045), [0.8, 1.325], 0.02);
    model.into_piece(Class::Towel)
}
