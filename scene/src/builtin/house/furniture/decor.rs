//! Pictures, plants, rugs and small things.

use crate::builtin::house::palette::printed;
use crate::builtin::house::pictures;
use crate::builtin::house::{dice::Dice, palette::Palette, piece::Class};
use crate::builtin::model::{Model, around, at, centred, paint, tilt, yaw};
use crate::builtin::shapes;
use crate::{Instance, Material, Mesh};
use bitray_core::Pose;
use bitray_core::xyz::Xyz;

/// An upright image that faces +Y.
fn add_canvas(model: &mut Model, material: &Material, centre: Xyz, size: [f32; 2]) {
    let upright = Pose::from_axes([[-1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]], centre);
    model.add(material, Mesh::plane(size), upright);
}

fn framed(palette: &Palette, frame: &Material, art: Material, [width, height]: [f32; 2]) -> Instance {
    const EYE_LEVEL: f32 = 1.68;
    let mut model = Model::default();
    model.block(frame, centred(width + 0.15), [-0.015, 0.015], around(EYE_LEVEL, height + 0.15));
    add_canvas(&mut model, &palette.trim, [0.0, 0.017, EYE_LEVEL], [width + 0.11, height + 0.11]);
    add_canvas(&mut model, &art, [0.0, 0.019, EYE_LEVEL], [width, height]);
    model.into_piece(Class::Picture)
}

pub fn painting(palette: &Palette, dice: &mut Dice) -> Instance {
    framed(palette, &palette.wood, printed(pictures::landscape(dice)), [1.14, 0.72])
}

pub fn poster(palette: &Palette, dice: &mut Dice) -> Instance {
    framed(palette, &palette.iron, printed(pictures::geometric(palette.accent_colors, dice)), [0.45, 0.6])
}

/// Round, and centred on the origin.
pub fn mirror(palette: &Palette) -> Instance {
    let mut model = Model::default();
    model.rod(&palette.iron, [[0.0, -0.015, 0.0], [0.0, 0.015, 0.0]], [0.42; 2]);
    model.rod(&Material::metal([1.0; 3], 0.0), [[0.0; 3], [0.0, 0.018, 0.0]], [0.4; 2]);
    model.into_piece(Class::Mirror)
}

/// A television or a monitor, switched on.
pub fn screen(palette: &Palette, width: f32, dice: &mut Dice) -> Instance {
    let (height, middle) = (width * 0.58, 0.1 + width * 0.29);
    let image = printed(pictures::landscape(dice));
    let picture =
        Material { emissive: [0.4; 3], emissive_texture: image.base_color_texture.clone(), ..image };
    let mut model = Model::default();
    model.rounded(&palette.iron, centred(width * 0.35), centred(0.18), [0.0, 0.012], 0.005);
    model.block(&palette.iron, centred(0.06), [-0.035, -0.012], [0.01, middle]);
    model.rounded(&palette.iron, centred(width), centred(0.03), around(middle, height), 0.006);
    add_canvas(&mut model, &picture, [0.0, 0.017, middle], [width - 0.03, height - 0.03]);
    model.into_piece(Class::Screen)
}

pub fn keyboard(palette: &Palette) -> Instance {
    let mut model = Model::default();
    model.block(&palette.iron, centred(0.37), centred(0.13), [0.0, 0.01]);
    for key in 0..48 {
        let (x, y) = ((key % 12) as f32 - 5.5, (key / 12) as f32 - 1.5);
        model.block(&palette.trim, around(x * 0.03, 0.025), around(y * 0.03, 0.025), [0.01, 0.015]);
    }
    model.into_piece(Class::Ornament)
}

/// A fine grid, so that shadows can be painted on it.
pub fn rug(material: &Material, [width, length]: [f32; 2]) -> Instance {
    let mut model = Model::default();
    let cells = [width, length].map(|side| (side / 0.14) as usize);
    model.add(
        material,
        shapes::sheet(cells, |u, v| [(u - 0.5) * width, (0.5 - v) * length, 0.006]),
        Pose::IDENTITY,
    );
    model.into_piece(Class::Rug)
}

/// Leaves on a spiral around a stem, in a pot that stands clear of the wall.
pub fn plant(palette: &Palette, height: f32, dice: &mut Dice) -> Instance {
    const LEAVES: usize = 34;
    let mut model = Model::default();
    let pot = paint(*dice.pick(&[0xC07850, 0xE6E1D6, 0x4A4F55]), 0.7);
    model.lathe(&pot, [0.0; 3], &[[0.16, 0.3], [0.165, 0.35], [0.18, 0.35], [0.175, 0.15], [0.13, 0.0]]);
    model.disc(&paint(0x3A2C22, 1.0), [0.0, 0.0, 0.29], 0.165, 0.02);
    model.rod(&paint(0x5E5A35, 0.8), [[0.0, 0.0, 0.3], [0.0, 0.0, height - 0.25]], [0.014, 0.006]);
    for leaf in 0..LEAVES {
        let up = leaf as f32 / LEAVES as f32;
        let stalk = at([0.0, 0.0, 0.5 + up * (height - 0.73)]) * yaw(137.5 * leaf as f32);
        add_leaf(
            &mut model,
            palette,
            stalk * tilt(20.0 + 45.0 * up + dice.between(-12.0, 12.0)),
            dice.between(0.28, 0.38),
        );
    }
    model.into_piece(Class::Plant).at([0.0, 0.42, 0.0])
}

/// An arching leaf that grows along +Y.
fn add_leaf(model: &mut Model, palette: &Palette, stalk: Pose, length: f32) {
    let blade = shapes::sheet([2, 3], |u, v| {
        let (across, along) = (u - 0.5, 1.0 - v);
        [0.55 * across, along, 0.4 * across * across - 0.35 * along * along].map(|x| x * length)
    });
    model.add(&palette.leaf, blade, stalk);
}

pub fn vase(palette: &Palette, dice: &mut Dice) -> Instance {
    let mut model = Model::default();
    let glaze = paint(*dice.pick(&palette.accent_colors), 0.25);
    model.lathe(&glaze, [0.0; 3], &[[0.03, 0.22], [0.024, 0.18], [0.055, 0.12], [0.06, 0.06], [0.04, 0.0]]);
    for leaf in 0..7 {
        let stalk = at([0.0, 0.0, 0.19]) * yaw(137.5 * leaf as f32) * tilt(dice.between(65.0, 95.0));
        add_leaf(&mut model, palette, stalk, dice.between(0.14, 0.2));
    }
    model.into_piece(Class::Ornament)
}

pub fn fruit_bowl(palette: &Palette) -> Instance {
    let mut model = Model::default();
    let bowl = [[0.0, 0.012], [0.07, 0.02], [0.125, 0.07], [0.132, 0.07], [0.1, 0.025], [0.05, 0.0]];
    model.lathe(&palette.ceramic, [0.0; 3], &bowl);
    for (index, skin) in [0xEE8A1E, 0xB9302A, 0xEE8A1E, 0x9DB83A].into_iter().enumerate() {
        model.ball(&paint(skin, 0.4), yaw(90.0 * index as f32).point([0.053, 0.0, 0.062]), 0.037);
    }
    model.into_piece(Class::Ornament)
}

/// A plate and a cup.
pub fn place_setting(palette: &Palette) -> Instance {
    let mut model = Model::default();
    model.lathe(&palette.ceramic, [0.0; 3], &[[0.0, 0.005], [0.08, 0.005], [0.115, 0.018], [0.07, 0.0]]);
    model.lathe(
        &palette.kitchen,
        [0.17, 0.08, 0.0],
        &[[0.0, 0.01], [0.03, 0.01], [0.034, 0.08], [0.038, 0.08], [0.033, 0.0]],
    );
    model.into_piece(Class::Ornament)
}
