//! Cabinets, shelves and books.

use super::add_legs;
use crate::builtin::house::{dice::Dice, palette::Palette, piece::Class};
use crate::builtin::model::{Model, Span, around, at, centred, paint, yaw};
use crate::builtin::shapes::rounded_box;
use crate::{Instance, Material};

/// A box on legs, with columns and rows of doors or drawers.
pub fn cabinet(
    palette: &Palette,
    front: &Material,
    [width, depth, height]: [f32; 3],
    grid: [usize; 2],
) -> Instance {
    const LEGS: f32 = 0.14;
    let mut model = Model::default();
    add_legs(&mut model, &palette.iron, centred(width - 0.14), [0.07, depth - 0.09], LEGS, 0.018);
    model.rounded(&palette.wood, centred(width), [0.0, depth - 0.02], [LEGS, height], 0.008);
    add_fronts(
        &mut model,
        palette,
        front,
        [centred(width - 0.04), [LEGS + 0.02, height - 0.02]],
        depth - 0.02,
        grid,
    );
    model.into_piece(Class::Cabinet)
}

/// Doors with brass knobs, over an area of the plane at `y`. A dark panel shows in the gaps between them.
pub fn add_fronts(
    model: &mut Model,
    palette: &Palette,
    front: &Material,
    [xs, zs]: [Span; 2],
    y: f32,
    [columns, rows]: [usize; 2],
) {
    model.block(&palette.iron, xs, [y - 0.002, y + 0.002], zs);
    let (width, height) = ((xs[1] - xs[0]) / columns as f32, (zs[1] - zs[0]) / rows as f32);
    for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row))) {
        let (x, z) = (xs[0] + (column as f32 + 0.5) * width, zs[0] + (row as f32 + 0.5) * height);
        model.block(front, around(x, width - 0.008), [y, y + 0.016], around(z, height - 0.008));
        let is_door = height > width;
        let knob = if is_door { x + (width / 2.0 - 0.05) * [1.0, -1.0][column % 2] } else { x };
        model.rod(&palette.brass, [[knob, y + 0.01, z], [knob, y + 0.04, z]], [0.006, 0.015]);
    }
}

/// The shelf and its books.
pub fn bookshelf(palette: &Palette, dice: &mut Dice) -> [Instance; 2] {
    const PITCH: f32 = 0.37;
    let (mut frame, mut books) = (Model::default(), Model::default());
    frame.block(&palette.wood, centred(0.84), [0.005, 0.015], [0.0, 1.95]);
    for x in [-0.435, 0.435] {
        frame.block(&palette.wood, around(x, 0.03), [0.0, 0.31], [0.0, 1.97]);
    }
    for level in 0..=5 {
        let top = 0.11 + level as f32 * PITCH;
        frame.block(&palette.wood, centred(0.84), [0.015, 0.3], [top - 0.028, top]);
        if level < 5 {
            add_book_row(&mut books, top, palette, dice);
        }
    }
    [frame.into_piece(Class::Shelf), books.into_piece(Class::Books)]
}

fn add_book_row(model: &mut Model, z: f32, palette: &Palette, dice: &mut Dice) {
    let (side, end) = (*dice.pick(&[-1.0, 1.0]), dice.between(0.0, 0.36));
    let mut x = -0.415;
    while x < end {
        let (next, height, spine) =
            (x + dice.between(0.022, 0.05), dice.between(0.19, 0.29), dice.between(0.23, 0.27));
        model.block(&cover(palette, dice), [side * x, side * next], [0.05, spine], [z, z + height]);
        x = next + 0.002;
    }
    if x < 0.2 {
        let jar = [[0.03, 0.19], [0.025, 0.15], [0.06, 0.1], [0.062, 0.05], [0.035, 0.0]];
        model.lathe(
            if dice.chance(0.6) { &palette.ceramic } else { &palette.brass },
            [side * 0.31, 0.18, z],
            &jar,
        );
    }
}

pub fn book_stack(palette: &Palette, dice: &mut Dice) -> Instance {
    let mut model = Model::default();
    for level in 0..3 {
        let pose = at([0.0, 0.0, level as f32 * 0.026]) * yaw(dice.between(-18.0, 18.0));
        let [x, y] = [0.09, 0.125].map(|half| half - level as f32 * 0.008);
        model.add(&cover(palette, dice), rounded_box([[-x, -y, 0.0], [x, y, 0.026]], 0.0), pose);
    }
    model.into_piece(Class::Books)
}

fn cover(palette: &Palette, dice: &mut Dice) -> Material {
    let [first, second, third] = palette.accent_colors;
    paint(*dice.pick(&[first, second, third, 0xE9E2D2, 0xD8CDB8, 0x39414D, 0x8A9A8B, 0x7B3F38]), 0.7)
}
