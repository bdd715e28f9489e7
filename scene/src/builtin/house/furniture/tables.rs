//! Tables.

use super::add_legs;
use crate::Instance;
use crate::builtin::house::{palette::Palette, piece::Class};
use crate::builtin::model::{Model, centred};

/// Of a dining table or a desk.
pub const HEIGHT: f32 = 0.75;

pub fn rectangular(palette: &Palette, [length, width]: [f32; 2]) -> Instance {
    let mut model = Model::default();
    let underside = HEIGHT - 0.035;
    model.rounded(&palette.wood, centred(length), centred(width), [underside, HEIGHT], 0.012);
    model.block(&palette.wood, centred(length - 0.18), centred(width - 0.18), [underside - 0.06, underside]);
    add_legs(&mut model, &palette.wood, centred(length - 0.18), centred(width - 0.18), underside, 0.032);
    model.into_piece(Class::Table)
}

pub fn round(palette: &Palette, radius: f32, height: f32) -> Instance {
    let mut model = Model::default();
    let top = [[0.0, 0.0], [radius, 0.0], [radius, -0.018], [radius - 0.03, -0.035], [0.0, -0.035]];
    model.lathe(&palette.wood, [0.0, 0.0, height], &top);
    add_legs(&mut model, &palette.iron, centred(radius * 1.1), centred(radius * 1.1), height - 0.03, 0.018);
    model.into_piece(Class::Table)
}
