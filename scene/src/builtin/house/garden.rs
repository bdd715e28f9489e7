//! Everything outside the rooms: facade, roof, lawn, trees and daylight.

use super::dice::Dice;
use super::palette::Palette;
use super::piece::{Class, moved};
use super::plan::{CEILING, Plan};
use super::room::Wall;
use super::shell::{openings, pierced, surface};
use crate::bounds::Bounds;
use crate::builtin::model::{Model, around, at, centred, paint, tilt, yaw};
use crate::builtin::shapes;
use crate::{Background, Instance, Light, LightKind, Mesh, Scene, Viewpoint};
use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};

const LAWN_HEIGHT: f32 = -0.12;
/// From the facade to the fence.
const GARDEN_DEPTH: f32 = 7.0;

pub(super) fn pieces(plan: &Plan, palette: &Palette, dice: &mut Dice) -> Vec<Instance> {
    let house = plan.bounds();
    let face = |wall: Wall| {
        surface(&palette.bricks, pierced(wall, &openings(wall, plan), 5.0), wall.frame, Class::Wall)
    };
    let mut pieces = Vec::from(Wall::around(house).map(Wall::reversed).map(face));
    pieces.extend([corner_posts(house, palette), roof(house, palette), ground(house, palette)]);
    let trees = [tree(palette, dice), tree(palette, dice)];
    let (bush, panel) = (bush(palette, dice), fence_panel(palette));
    for corner in Wall::around(widened(house, 0.8)) {
        pieces.push(moved(&bush, corner.frame * Pose::from_scale([0.7; 3])));
    }
    for side in Wall::around(widened(house, GARDEN_DEPTH)) {
        let panels = (side.length / 2.0) as usize;
        let width = side.length / panels as f32;
        for index in 0..panels {
            let start = side.frame * at([index as f32 * width, 0.0, LAWN_HEIGHT]);
            pieces.push(moved(&panel, start * Pose::from_scale([width / 2.0, 1.0, 1.0])));
            let (plant, inward) = match index % 2 {
                0 => (dice.pick(&trees), dice.between(-11.0, -5.5)),
                _ => (&bush, dice.between(0.9, 1.6)),
            };
            let size = Pose::from_scale([dice.between(0.75, 1.25); 3]);
            pieces.push(moved(plant, start * at([0.0, inward, 0.0]) * yaw(dice.between(0.0, 360.0)) * size));
        }
    }
    pieces
}

/// An afternoon sun that falls into the living room, the sky, and a view of the house in that light.
pub(super) fn add_daylight(scene: &mut Scene, plan: &Plan) {
    let direction = xyz::normalize([-0.62 * plan.sunny_side, 0.75, -0.56]);
    scene
        .lights
        .push(Light { radius: 0.01, ..Light::new(LightKind::Directional { direction }, [3.7, 3.3, 2.7]) });
    scene.ambient = [0.35, 0.335, 0.31];
    scene.background = Background::Gradient {
        nadir: [0.2, 0.3, 0.12],
        horizon: [0.78, 0.87, 0.97],
        zenith: [0.12, 0.32, 0.85],
    };
    let [low, high] = plan.bounds();
    let eye = [(high[0] + 2.0) * plan.sunny_side, low[1] - 5.0, 1.8];
    let pose = Pose::looking_at(eye, [0.3 * high[0] * plan.sunny_side, low[1] + 0.5, 1.7]);
    scene.viewpoints.push(Viewpoint { name: "garden".into(), pose, vertical_fov: 56.0 });
}

fn widened([low, high]: Bounds, by: f32) -> Bounds {
    [xyz::sub(low, [by, by, 0.0]), xyz::add(high, [by, by, 0.0])]
}

fn corner_posts(house: Bounds, palette: &Palette) -> Instance {
    let mut model = Model::default();
    for [x, y, _] in Wall::around(widened(house, -0.07)).map(|wall| wall.frame.translation()) {
        model.block(&palette.trim, around(x, 0.2), around(y, 0.2), [-0.05, CEILING + 0.05]);
    }
    model.into_piece(Class::Wall)
}

/// A hipped roof on a white slab.
fn roof(house: Bounds, palette: &Palette) -> Instance {
    let [low, high] = widened(house, 0.3);
    let (eaves, run) = (CEILING + 0.2, (high[0] - low[0]).min(high[1] - low[1]) / 2.0);
    let mut model = Model::default();
    model.block(&palette.trim, [low[0], high[0]], [low[1], high[1]], [CEILING + 0.005, eaves]);
    for side in Wall::around([low, high]) {
        let mut slope = shapes::sheet([1, 1], |u, v| {
            let inward = run * (1.0 - v);
            [inward + u * (side.length - 2.0 * inward), inward, eaves + 0.45 * inward]
        });
        slope.uv_sets[0] = slope.positions.iter().map(|&[x, y, _]| [x, -y]).collect();
        slope.normals.clear();
        model.add(&palette.shingles, slope, side.frame);
    }
    model.into_piece(Class::Roof)
}

/// The lawn, and paving around the house.
fn ground(house: Bounds, palette: &Palette) -> Instance {
    let [low, high] = widened(house, 1.2);
    let mut model = Model::default();
    model.block(&palette.grass, centred(80.0), centred(80.0), [-0.5, LAWN_HEIGHT]);
    model.block(&palette.floor_tiles, [low[0], high[0]], [low[1] - 1.3, high[1]], [-0.2, -0.008]);
    model.into_piece(Class::Ground)
}

/// Two metres of pickets.
fn fence_panel(palette: &Palette) -> Instance {
    let mut model = Model::default();
    model.block(&palette.trim, [0.0, 2.0], [-0.03, 0.0], [0.7, 0.8]);
    for picket in 0..8 {
        model.block(&palette.trim, around(0.125 + picket as f32 * 0.25, 0.16), [0.0, 0.02], [0.0, 1.1]);
    }
    model.into_piece(Class::Fence)
}

fn tree(palette: &Palette, dice: &mut Dice) -> Instance {
    let mut model = Model::default();
    model.rod(&paint(0x6B5440, 1.0), [[0.0; 3], [0.1, 0.0, 3.6]], [0.16, 0.07]);
    add_crown(&mut model, [0.0, 0.0, 3.7], 1.9, 70, palette, dice);
    model.into_piece(Class::Tree)
}

fn bush(palette: &Palette, dice: &mut Dice) -> Instance {
    let mut model = Model::default();
    add_crown(&mut model, [0.0, 0.0, 0.45], 0.7, 30, palette, dice);
    model.into_piece(Class::Plant)
}

/// Cards of leaves scattered through a ball. Their normals point away from its centre, so it shades as one.
fn add_crown(model: &mut Model, centre: Xyz, radius: f32, cards: usize, palette: &Palette, dice: &mut Dice) {
    for _ in 0..cards {
        let mut turn =
            || yaw(dice.between(0.0, 360.0)) * tilt(libm::acosf(dice.between(-1.0, 1.0)).to_degrees());
        let (outward, lean) = (turn(), turn());
        let mut card = Mesh::plane([radius * 1.3; 2]);
        let pose = outward * at([0.0, 0.0, radius * dice.between(0.4, 0.8)]) * lean;
        card.transform_vertices(pose);
        card.normals = card.positions.iter().map(|&position| xyz::normalize(position)).collect();
        model.add(&palette.foliage, card, at(centre));
    }
}
