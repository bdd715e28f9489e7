//! A room's floor, ceiling, walls, doorways and windows.

use super::palette::Palette;
use super::piece::{Class, moved};
use super::plan::{CEILING, FACADE, HALF_WALL, Opening, Plan, Purpose};
use super::room::{Room, Wall};
use crate::builtin::model::{Model, Span, around, at, centred, tilt};
use crate::builtin::shapes;
use crate::primitives::Vertex;
use crate::{Instance, Material, Mesh};
use bitray_core::{Pose, xyz};

/// Walls run on past their corners by this much, so that no ray slips between two surfaces.
const OVERLAP: f32 = 0.01;
const SKIRTING: f32 = 0.014;

pub(super) fn build(room: &mut Room, plan: &Plan, palette: &Palette) {
    let purpose = room.cell.purpose;
    let [low, high] = room.cell.bounds(0.0);
    let (centre, [width, depth, _]) = (room.cell.point([0.5; 2]), xyz::sub(high, low));
    let mut floor = shapes::sheet([steps(width, 0.19), steps(depth, 0.19)], |u, v| {
        [low[0] + u * width, high[1] - v * depth, 0.0]
    });
    floor.uv_sets[0] = floor.positions.iter().map(|&[x, y, _]| [y, x]).collect();
    room.pieces.push(surface(palette.floor(purpose), floor, Pose::IDENTITY, Class::Floor));
    let ceiling = shapes::sheet([12, 12], |u, v| [(u - 0.5) * width, (v - 0.5) * depth, CEILING]);
    room.pieces.push(surface(&palette.ceiling, ceiling, at(centre), Class::Ceiling));

    let mut trim = Model::default();
    for wall in Wall::around(room.interior()) {
        let openings = openings(wall, plan);
        let material = palette.wall(purpose, is_featured(room, wall));
        room.pieces.push(surface(material, pierced(wall, &openings, 0.3), wall.frame, Class::Wall));
        add_trim(&mut trim, wall, &openings, &palette.trim);
        for (along, opening) in openings {
            let pose = wall.frame * at([along, 0.0, 0.0]);
            if opening.is_window() {
                add_window(room, opening, pose, palette)
            } else {
                add_doorway(room, opening, pose, palette)
            }
        }
    }
    room.pieces.push(trim.into_piece(Class::Skirting));
}

/// The wall at the doorway's side has a colour of its own.
fn is_featured(room: &Room, wall: Wall) -> bool {
    wall.frame.inverse().point(room.cell.point([0.0, 0.5]))[1] < 0.0
}

pub(super) fn surface(material: &Material, mesh: Mesh, pose: Pose, class: Class) -> Instance {
    let mut model = Model::default();
    model.add(material, mesh, pose);
    model.into_piece(class)
}

fn steps(length: f32, step: f32) -> usize {
    (length / step) as usize + 1
}

/// The openings in a wall, each with its distance along it, in that order.
pub(super) fn openings(wall: Wall, plan: &Plan) -> Vec<(f32, Opening)> {
    let within = |opening: &Opening| {
        let [along, out, _] = wall.frame.inverse().point(opening.centre);
        (out.abs() < 2.0 * FACADE && (0.0..wall.length).contains(&along)).then_some((along, *opening))
    };
    let mut found: Vec<_> = plan.openings.iter().filter_map(within).collect();
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found
}

/// A wall's face in its own frame: one grid, with lines along the edges of the holes, so that it has no cracks.
pub(super) fn pierced(wall: Wall, openings: &[(f32, Opening)], step: f32) -> Mesh {
    let holes: Vec<[Span; 2]> =
        openings.iter().map(|(along, it)| [around(*along, it.width), it.heights]).collect();
    let lines = |axis: usize, length: f32| {
        let count = steps(length, step);
        let even = (0..=count).map(|line| (length + 2.0 * OVERLAP) * (line as f32 / count as f32) - OVERLAP);
        let mut lines: Vec<f32> =
            even.chain(holes.iter().flat_map(|hole| hole[axis]).filter(|&edge| edge > 0.0)).collect();
        lines.sort_by(|a, b| b.total_cmp(a));
        lines
    };
    let (xs, zs) = (lines(0, wall.length), lines(1, CEILING));
    let mut mesh = Mesh::default();
    mesh.add_grid([xs.len(), zs.len()], |column, row| {
        let (x, z) = (xs[column], zs[row]);
        Vertex { position: [x, 0.0, z], normal: [0.0, 1.0, 0.0], uv: [-x, -z] }
    });
    let covers = |[x, z]: &[Span; 2], point: [f32; 3]| {
        (x[0]..=x[1]).contains(&point[0]) && (z[0]..=z[1]).contains(&point[2])
    };
    mesh.triangles.retain(|corners| {
        !holes.iter().any(|hole| corners.iter().all(|&c| covers(hole, mesh.positions[c as usize])))
    });
    mesh
}

/// Skirting between the doorways, and a cornice.
fn add_trim(trim: &mut Model, wall: Wall, openings: &[(f32, Opening)], material: &Material) {
    let mut board = |[start, end]: Span, depth: f32, [bottom, top]: Span| {
        trim.add(
            material,
            shapes::rounded_box([[start, -OVERLAP, bottom], [end, depth, top]], 0.0),
            wall.frame,
        );
    };
    let doorways = openings.iter().filter(|(_, opening)| !opening.is_window());
    let gaps = doorways.flat_map(|(along, opening)| around(*along, opening.width));
    let ends: Vec<f32> = [SKIRTING].into_iter().chain(gaps).chain([wall.length]).collect();
    ends.as_chunks().0.iter().for_each(|&span| board(span, SKIRTING, [-OVERLAP, 0.11]));
    board([0.04, wall.length], 0.04, [CEILING - 0.06, CEILING + OVERLAP]);
}

/// The boards that line the sides and top of an opening through a wall.
fn casing(opening: Opening, thickness: f32, material: &Material) -> Model {
    let (edge, [bottom, top]) = (opening.width / 2.0, opening.heights);
    let through = [-thickness - 0.018, 0.018];
    let mut model = Model::default();
    for side in [-1.0, 1.0] {
        model.block(
            material,
            [side * (edge - 0.02), side * (edge + 0.07)],
            through,
            [bottom.max(0.0), top - 0.02],
        );
    }
    model.block(material, centred(opening.width + 0.14), through, [top - 0.02, top + 0.07]);
    model
}

fn add_doorway(room: &mut Room, opening: Opening, pose: Pose, palette: &Palette) {
    let edge = opening.width / 2.0 + 0.1;
    room.reserve([[-edge, 0.0, 0.0], [edge, 0.9, CEILING]], &pose);
    // Two rooms share a doorway, and the one that lies towards +X or +Y builds it.
    let [x, y, _] = pose.axes()[1];
    if x + y > 0.0 {
        let mut model = casing(opening, 2.0 * HALF_WALL, &palette.trim);
        model.block(&palette.wood, centred(opening.width), [-2.0 * HALF_WALL, 0.0], [-OVERLAP, 0.008]);
        room.pieces.push(moved(&model.into_piece(Class::Doorway), pose));
    }
}

fn add_window(room: &mut Room, opening: Opening, pose: Pose, palette: &Palette) {
    let (Opening { width, heights: [sill, top], .. }, thickness) = (opening, HALF_WALL + FACADE);
    let mut frame = casing(opening, thickness, &palette.trim);
    frame.block(&palette.trim, centred(width + 0.2), [-thickness - 0.05, 0.05], [sill - 0.03, sill + 0.015]);
    let panes = steps(width, 0.95);
    for bar in 0..=panes {
        let x = (width - 0.07) * (bar as f32 / panes as f32 - 0.5);
        frame.block(&palette.iron, around(x, 0.04), [-0.17, -0.12], [sill, top]);
    }
    for z in [sill + 0.03, top - 0.45, top - 0.035] {
        frame.block(&palette.iron, centred(width), [-0.165, -0.125], around(z, 0.04));
    }
    let pane = at([0.0, -0.145, (sill + top) / 2.0]) * tilt(-90.0);
    let mut pieces = vec![
        frame.into_piece(Class::Window),
        surface(&palette.glass, Mesh::plane([width, top - sill]), pane, Class::Glass),
    ];
    room.reserve([[-width / 2.0 - 0.1, 0.0, sill + 0.02], [width / 2.0 + 0.1, 0.4, CEILING]], &pose);
    if !matches!(room.cell.purpose, Purpose::Kitchen | Purpose::Bathroom) {
        pieces.push(curtains(width, top + 0.2, palette));
        for x in [-1.0, 1.0].map(|side| side * (width / 2.0 + 0.1)) {
            room.reserve([[x - 0.3, 0.0, 0.0], [x + 0.3, 0.18, CEILING]], &pose);
        }
    }
    room.pieces.extend(pieces.iter().map(|piece| moved(piece, pose)));
}

fn curtains(width: f32, height: f32, palette: &Palette) -> Instance {
    let mut model = Model::default();
    let reach = width / 2.0 + 0.42;
    model.pipe(&palette.iron, &[[-reach, 0.12, height], [reach, 0.12, height]], 0.011);
    for side in [-1.0, 1.0] {
        model.pipe(&palette.iron, &[[side * reach, 0.0, height], [side * reach, 0.12, height]], 0.008);
        model.ball(&palette.iron, [side * reach, 0.12, height], 0.022);
        let folds = shapes::sheet([36, 2], |u, v| {
            let wave = libm::sinf(u * 37.0 + libm::sinf(u * 9.0 + side) * v);
            [
                side * (width / 2.0 + 0.1) + (0.5 - u) * (0.5 + 0.08 * v),
                0.12 + wave * (0.025 + 0.02 * v),
                (height - 0.04) * (1.0 - v) + 0.03,
            ]
        });
        model.add(&palette.curtain, folds, Pose::IDENTITY);
    }
    model.into_piece(Class::Curtain)
}
