//! What stands in each kind of room, and roughly where.
//!
//! Places are [`Cell::point`](super::plan::Cell::point)s: (0, 0) is the corner between the window and the
//! doorway's side. The main furniture comes first, and smaller things take the space that is left.

use super::dice::Dice;
use super::furniture::{bath, decor, kitchen, lamps, seating, storage, tables};
use super::palette::Palette;
use super::piece::moved;
use super::plan::Purpose;
use super::room::Room;
use crate::builtin::model::{at, yaw};
use crate::{Instance, Material};

pub(super) fn furnish(room: &mut Room, palette: &Palette, dice: &mut Dice) {
    let centre = room.cell.point([0.5; 2]);
    room.pieces.push(lamps::pendant(palette, room.cell.purpose).at(centre));
    room.lights.push(lamps::pendant_light(centre));
    match room.cell.purpose {
        Purpose::Living => living_room(room, palette, dice),
        Purpose::Dining => dining_room(room, palette, dice),
        Purpose::Kitchen => kitchen(room, palette, dice),
        Purpose::Bedroom => bedroom(room, palette, dice),
        Purpose::Study => study(room, palette, dice),
        Purpose::Bathroom => bathroom(room, palette, dice),
    }
    let plant = [decor::plant(palette, dice.between(1.1, 1.5), dice)];
    room.line_up(&plant, [if room.cell.purpose == Purpose::Kitchen { 0.0 } else { 0.85 }, 0.0]);
    room.line_up(&[decor::poster(palette, dice)], [dice.between(0.3, 0.7), 1.0]);
}

fn living_room(room: &mut Room, palette: &Palette, dice: &mut Dice) {
    let lounge = [
        seating::sofa(palette, &palette.sofa, 3),
        decor::painting(palette, dice),
        decor::rug(&palette.rugs[0], [2.8, 2.1]).at([0.0, 1.7, 0.0]),
        tables::round(palette, 0.48, 0.4).at([0.0, 1.7, 0.0]),
        decor::fruit_bowl(palette).at([0.15, 1.75, 0.4]),
        storage::book_stack(palette, dice).at([-0.2, 1.62, 0.4]),
    ];
    room.line_up(&lounge, [0.0, 0.37]);
    if let Some(pose) = room.line_up(&[lamps::floor_lamp(palette)], [0.0, 0.07]) {
        room.lights.push(lamps::floor_lamp_light(pose));
    }
    let television = [
        storage::cabinet(palette, &palette.trim, [1.8, 0.4, 0.5], [3, 1]),
        decor::screen(palette, 1.15, dice).at([0.0, 0.2, 0.5]),
        decor::vase(palette, dice).at([0.76, 0.2, 0.5]),
    ];
    room.line_up(&television, [1.0, 0.37]);
    let armchair = [seating::sofa(palette, &palette.accents[0], 1)];
    room.stand(&armchair, [dice.between(0.56, 0.62), 0.1], [0.3, 0.4]);
    let shelf = storage::bookshelf(palette, dice);
    room.line_up(&shelf, [1.0, 0.66]);
    room.line_up(&shelf, [0.35, 1.0]);
}

/// A laid table along X, with `chairs` on each long side.
fn dining_set(palette: &Palette, chairs: usize, seat: &Material, dice: &mut Dice) -> Vec<Instance> {
    let (chair, setting) = (seating::chair(palette, seat), decor::place_setting(palette));
    let table = tables::rectangular(palette, [0.62 * chairs as f32 + 0.2, 0.9]);
    let mut set = vec![table, decor::fruit_bowl(palette).at([0.0, 0.0, tables::HEIGHT])];
    for side in [0.0, 180.0] {
        for index in 0..chairs {
            let place = yaw(side) * at([0.6 * (index as f32 - (chairs - 1) as f32 / 2.0), 0.0, 0.0]);
            set.push(moved(
                &chair,
                place * at([0.0, dice.between(-0.82, -0.7), 0.0]) * yaw(dice.between(-7.0, 7.0)),
            ));
            set.push(moved(&setting, place * at([0.0, -0.29, tables::HEIGHT])));
        }
    }
    set
}

fn sideboard(palette: &Palette, dice: &mut Dice) -> [Instance; 4] {
    [
        storage::cabinet(palette, &palette.wood, [1.6, 0.42, 0.8], [3, 2]),
        lamps::table_lamp(palette).at([-0.58, 0.2, 0.8]),
        decor::vase(palette, dice).at([0.6, 0.2, 0.8]),
        decor::mirror(palette).at([0.0, 0.0, 1.55]),
    ]
}

fn dining_room(room: &mut Room, palette: &Palette, dice: &mut Dice) {
    let mut set = dining_set(palette, 3, dice.pick(&palette.accents), dice);
    set.push(decor::rug(&palette.rugs[1], [2.9, 2.2]));
    room.stand(&set, [0.5, 0.4], [0.0, 0.4]);
    room.line_up(&sideboard(palette, dice), [0.0, 0.35]);
    room.line_up(&[decor::painting(palette, dice)], [1.0, 0.38]);
}

fn kitchen(room: &mut Room, palette: &Palette, dice: &mut Dice) {
    room.line_up(&kitchen::counter(palette, dice), [1.0, 0.3]);
    room.line_up(&[kitchen::fridge(palette)], [1.0, 0.65]);
    room.stand(&dining_set(palette, 2, &palette.linen, dice), [0.38, 0.33], [0.0, 0.33]);
    room.line_up(&[decor::painting(palette, dice)], [0.0, 0.35]);

    room.line_up(&sideboard(palette, dice), [0.35, 1.0]);
}

fn bedroom(room: &mut Room, palette: &Palette, dice: &mut Dice) {
    let mut suite = vec![seating::bed(palette, dice), decor::painting(palette, dice)];
    suite.push(decor::rug(&palette.rugs[1], [2.7, 1.9]).at([0.0, 1.95, 0.0]));
    let (stand, lamp) =
        (storage::cabinet(palette, &palette.wood, [0.48, 0.4, 0.52], [1, 2]), lamps::table_lamp(palette));
    for x in [-1.2, 1.2] {
        suite.extend([stand.clone().at([x, 0.0, 0.0]), lamp.clone().at([x, 0.2, 0.52])]);
    }
    room.line_up(&suite, [0.0, 0.34]);
    room.line_up(&[storage::cabinet(palette, &palette.trim, [1.5, 0.58, 2.1], [3, 1])], [0.3, 1.0]);
    room.stand(&[seating::sofa(palette, dice.pick(&palette.accents), 1)], [0.88, 0.12], [0.5, 0.5]);
    let dresser = [
        storage::cabinet(palette, &palette.trim, [1.4, 0.42, 0.72], [2, 3]),
        storage::book_stack(palette, dice).at([0.35, 0.2, 0.72]),
    ];
    room.line_up(&dresser, [1.0, 0.4]);
    room.line_up(&[decor::mirror(palette).at([0.0, 0.0, 1.55])], [1.0, 0.8]);
    room.line_up(&[lamps::floor_lamp(palette)], [1.0, 0.0]);
}

fn study(room: &mut Room, palette: &Palette, dice: &mut Dice) {
    let top = tables::HEIGHT;
    let desk = [
        tables::rectangular(palette, [1.6, 0.72]).at([0.0, 0.38, 0.0]),
        decor::screen(palette, 0.6, dice).at([0.0, 0.2, top]),
        decor::keyboard(palette).at([0.0, 0.52, top]),
        lamps::table_lamp(palette).at([-0.6, 0.22, top]),
        storage::book_stack(palette, dice).at([0.58, 0.35, top]),
        moved(
            &seating::chair(palette, &palette.accents[0]),
            at([0.1, 1.25, 0.0]) * yaw(dice.between(155.0, 190.0)),
        ),
        decor::poster(palette, dice).at([-0.38, 0.0, 0.15]),
        decor::poster(palette, dice).at([0.38, 0.0, 0.15]),
    ];
    room.line_up(&desk, [0.0, 0.36]);
    for inward in [0.26, 0.44] {
        room.line_up(&storage::bookshelf(palette, dice), [1.0, inward]);
    }
    room.stand(&[decor::rug(&palette.rugs[0], [2.4, 1.7])], [0.52, 0.42], [0.0, 0.42]);
    room.stand(&[seating::sofa(palette, &palette.accents[1], 1)], [0.68, 0.11], [0.4, 0.5]);
    room.line_up(&[lamps::floor_lamp(palette)], [0.0, 0.07]);
}

fn bathroom(room: &mut Room, palette: &Palette, dice: &mut Dice) {
    room.line_up(&[bath::tub(palette)], [0.5, 0.0]);
    let washstand = [
        storage::cabinet(palette, &palette.wood, [1.2, 0.5, 0.76], [2, 2]),
        bath::basin(palette).at([0.0, 0.0, 0.76]),
        decor::vase(palette, dice).at([0.46, 0.2, 0.76]),
        decor::mirror(palette).at([0.0, 0.0, 1.6]),
    ];
    room.line_up(&washstand, [1.0, 0.38]);
    room.line_up(&[bath::toilet(palette)], [0.0, 0.3]);
    room.line_up(&[bath::towels(palette)], [1.0, 0.6]);
    room.line_up(&[bath::towels(palette)], [0.0, 0.48]);
    room.stand(&[decor::rug(&palette.accents[0], [1.1, 0.65])], [0.5, 0.27], [0.5, 1.0]);
}
