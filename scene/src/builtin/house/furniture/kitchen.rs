//! The fitted kitchen.

use super::{bath, decor, storage::add_fronts};
use crate::Instance;
use crate::builtin::house::{dice::Dice, palette::Palette, piece::Class};
use crate::builtin::model::{Model, around, centred, paint};

const WIDTH: f32 = 3.0;
const WORKTOP: f32 = 0.9;
/// Along the counter.
const STOVE: f32 = 0.6;
const SINK: f32 = -0.65;

/// A run of units with a stove and a sink, the cupboards above it, and what stands on it.
pub fn counter(palette: &Palette, dice: &mut Dice) -> [Instance; 5] {
    let mut model = Model::default();
    model.block(&palette.iron, centred(WIDTH - 0.04), [0.02, 0.52], [0.0, 0.1]);
    model.block(&palette.kitchen, centred(WIDTH), [0.0, 0.58], [0.1, WORKTOP - 0.04]);
    model.rounded(&palette.marble, centred(WIDTH + 0.03), [-0.01, 0.63], [WORKTOP - 0.04, WORKTOP], 0.006);
    for (xs, grid) in [([-1.49, -0.3], [2, 1]), ([-0.3, 0.3], [1, 3]), ([0.9, 1.49], [1, 3])] {
        add_fronts(&mut model, palette, &palette.kitchen, [xs, [0.11, WORKTOP - 0.05]], 0.58, grid);
    }
    add_stove(&mut model, palette);
    let (vase, bowl) = (decor::vase(palette, dice), decor::fruit_bowl(palette));
    let (vase, bowl) = (vase.at([-1.3, 0.22, WORKTOP]), bowl.at([1.22, 0.3, WORKTOP]));
    [model.into_piece(Class::Counter), cupboards(palette), sink(palette), vase, bowl]
}

fn add_stove(model: &mut Model, palette: &Palette) {
    let (steel, black_glass) = (&palette.steel, &paint(0x17181B, 0.1));
    model.block(steel, around(STOVE, 0.59), [0.57, 0.597], [0.115, WORKTOP - 0.055]);
    model.block(black_glass, around(STOVE, 0.52), [0.59, 0.6], [0.2, 0.64]);
    model.pipe(
        steel,
        &[[-0.24, 0.59], [-0.24, 0.635], [0.24, 0.635], [0.24, 0.59]].map(|[x, y]| [STOVE + x, y, 0.69]),
        0.009,
    );
    model.block(black_glass, around(STOVE, 0.58), [0.08, 0.57], [WORKTOP, WORKTOP + 0.006]);
    for (index, [x, y]) in [[-0.14, 0.2], [0.14, 0.2], [-0.14, 0.44], [0.14, 0.44]].into_iter().enumerate() {
        model.disc(&palette.iron, [STOVE + x, y, WORKTOP + 0.006], 0.085, 0.008);
        let knob = STOVE + 0.12 * (index as f32 - 1.5);
        model.rod(&palette.iron, [[knob, 0.59, 0.78], [knob, 0.62, 0.78]], [0.018; 2]);
    }
    let pot = [
        [0.0, 0.165],
        [0.018, 0.16],
        [0.012, 0.135],
        [0.07, 0.128],
        [0.112, 0.11],
        [0.11, 0.02],
        [0.095, 0.0],
    ];
    model.lathe(&paint(0xC8502E, 0.25), [STOVE - 0.14, 0.44, WORKTOP + 0.014], &pot);
}

/// With the tiles below them and the hood between them.
fn cupboards(palette: &Palette) -> Instance {
    let heights = [1.5, 2.2];
    let mut model = Model::default();
    model.block(&palette.wall_tiles, centred(WIDTH - 0.01), [-0.016, -0.004], [WORKTOP, 2.19]);
    for (xs, doors) in [([-1.5, 0.2], 4), ([1.0, 1.5], 1)] {
        model.block(&palette.trim, xs, [0.0, 0.32], heights);
        let face = [xs, heights].map(|[low, high]| [low + 0.004, high - 0.004]);
        add_fronts(&mut model, palette, &palette.trim, face, 0.32, [doors, 1]);
    }
    model.rounded(&palette.steel, around(STOVE, 0.66), [0.0, 0.46], [1.6, 1.67], 0.008);
    model.block(&palette.steel, around(STOVE, 0.26), [0.002, 0.25], [1.66, 2.74]);
    model.into_piece(Class::Cabinet)
}

fn sink(palette: &Palette) -> Instance {
    let mut model = Model::default();
    model.rounded(&palette.steel, centred(0.62), [0.13, 0.55], [-0.01, 0.006], 0.005);
    model.block(&paint(0x55595E, 0.3), centred(0.56), [0.16, 0.52], [0.0, 0.008]);
    bath::add_tap(&mut model, palette, 0.3);
    model.into_piece(Class::Sink).at([SINK, 0.0, WORKTOP])
}

pub fn fridge(palette: &Palette) -> Instance {
    let mut model = Model::default();
    model.block(&palette.iron, centred(0.66), [0.03, 0.61], [0.0, 1.8]);
    model.rounded(&palette.ceramic, centred(0.7), [0.02, 0.59], [0.04, 1.84], 0.02);
    for (door, grip) in [([0.05, 0.66], [0.36, 0.6]), ([0.675, 1.84], [0.75, 1.2])] {
        model.rounded(&palette.ceramic, centred(0.7), [0.6, 0.66], door, 0.024);
        let [low, high] = grip;
        model.pipe(
            &palette.steel,
            &[[0.65, low], [0.7, low], [0.7, high], [0.65, high]].map(|[y, z]| [0.27, y, z]),
            0.01,
        );
    }
    model.into_piece(Class::Fridge)
}
