//! The floor plan: two rows of rooms on either side of a spine wall along the X axis, joined in a ring.

use super::dice::Dice;
use crate::Viewpoint;
use crate::bounds::Bounds;
use crate::builtin::model::Span;
use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};
use std::array::from_fn;

pub(super) const CEILING: f32 = 2.75;
/// From a wall's centre line to a room's surface.
pub(super) const HALF_WALL: f32 = 0.08;
/// From an outer wall's centre line to the facade.
pub(super) const FACADE: f32 = 0.16;
const TOUR_HEIGHT: f32 = 1.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Living,
    Dining,
    Kitchen,
    Bedroom,
    Study,
    Bathroom,
}

impl Purpose {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Living => "living room",
            Self::Dining => "dining room",
            Self::Kitchen => "kitchen",
            Self::Bedroom => "bedroom",
            Self::Study => "study",
            Self::Bathroom => "bathroom",
        }
    }

    /// Its width against the other rooms of its row, and its window's width and sill height.
    fn proportions(self) -> [f32; 3] {
        match self {
            Self::Living => [1.2, 2.7, 0.4],
            Self::Dining => [0.92, 2.1, 0.4],
            Self::Kitchen => [1.0, 1.8, 1.0],
            Self::Bedroom => [1.2, 2.0, 0.8],
            Self::Study => [1.0, 1.9, 0.9],
            Self::Bathroom => [0.82, 1.3, 1.3],
        }
    }
}

/// A room's place, between the centre lines of its walls.
pub(super) struct Cell {
    pub purpose: Purpose,
    /// A side wall with a doorway, and the opposite one.
    sides: Span,
    /// The wall with the main window; the spine is at 0.
    outer: f32,
}

impl Cell {
    /// The point on the floor that lies a share of the way from the doorway's side to the other, and a share
    /// of the way from the window to the spine.
    pub(super) fn point(&self, [across, inward]: [f32; 2]) -> Xyz {
        [self.sides[0] + across * (self.sides[1] - self.sides[0]), self.outer * (1.0 - inward), 0.0]
    }

    pub(super) fn bounds(&self, inset: f32) -> Bounds {
        let [low, high] = crate::bounds::union([self.point([0.0; 2]); 2], [self.point([1.0; 2]); 2]);
        [xyz::add(low, [inset, inset, 0.0]), xyz::add(high, [-inset, -inset, CEILING])]
    }

    /// Two diagonal views from the spine towards the window. The first shows the room's main furniture.
    pub(super) fn viewpoints(&self) -> [Viewpoint; 2] {
        let margin = 1.3 / (self.sides[1] - self.sides[0]).abs();
        let mut diagonals = [(1.0 - margin, 0.2), (margin, 0.8)];
        if matches!(self.purpose, Purpose::Kitchen | Purpose::Bathroom) {
            diagonals.reverse();
        }
        from_fn(|index| {
            let (from, to) = diagonals[index];
            let eye = xyz::add(self.point([from, 0.8]), [0.0, 0.0, 1.4]);
            let pose = Pose::looking_at(eye, xyz::add(self.point([to, 0.22]), [0.0, 0.0, 1.1]));
            Viewpoint {
                name: format!("{}{}", self.purpose.name(), ["", " 2"][index]),
                pose,
                vertical_fov: 56.0,
            }
        })
    }
}

/// A doorway or a window.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    /// On the floor, on the wall's centre line.
    pub centre: Xyz,
    pub width: f32,
    pub heights: Span,
}

impl Opening {
    fn doorway(centre: Xyz) -> Self {
        Self { centre, width: 1.15, heights: [-1.0, 2.15] }
    }

    fn window(centre: Xyz, width: f32, sill: f32) -> Self {
        Self { centre, width, heights: [sill, 2.3] }
    }

    pub(super) fn is_window(&self) -> bool {
        self.heights[0] > 0.0
    }
}

pub(super) struct Plan {
    /// In the order of the ring, from the living room.
    pub cells: Vec<Cell>,
    pub openings: Vec<Opening>,
    pub tour: Vec<Xyz>,
    /// The side of the X axis, 1 or -1, where the living room and the sun are.
    pub sunny_side: f32,
}

impl Plan {
    pub(super) fn new(dice: &mut Dice) -> Self {
        use Purpose::*;
        let &(south, north, length): &(&[_], &[_], f32) = dice.pick(&[
            (&[Living, Kitchen][..], &[Bedroom, Study][..], 10.6),
            (&[Living, Kitchen], &[Bedroom, Study, Bathroom], 12.4),
            (&[Living, Dining, Kitchen], &[Bedroom, Study, Bathroom], 14.2),
        ]);
        let sunny_side = *dice.pick(&[-1.0, 1.0]);
        let end = sunny_side * (length + dice.between(0.0, 0.8)) / 2.0;
        let rows = [row(south, end, -1.0, dice), row(north, end, 1.0, dice)];
        let [south_doorways, north_doorways] = rows.each_ref().map(|row| {
            let doorway = |cell: &Cell| [cell.sides[0], 1.15 * cell.outer.signum(), 0.0];
            row[1..].iter().map(doorway).collect::<Vec<_>>()
        });
        let mut crossing = |end: f32| [end - end.signum() * dice.between(1.5, 1.7), 0.0, 0.0];
        let along = |sign: f32| move |centre| (centre, [sign * sunny_side, 0.0, 0.0]);
        let mut exits: Vec<(Xyz, Xyz)> = south_doorways.into_iter().map(along(-1.0)).collect();
        exits.push((crossing(-end), [0.0, 1.0, 0.0]));
        exits.extend(north_doorways.into_iter().rev().map(along(1.0)));
        exits.push((crossing(end), [0.0, -1.0, 0.0]));
        let [south, north] = rows;
        let cells: Vec<Cell> = south.into_iter().chain(north.into_iter().rev()).collect();
        let doorways = exits.iter().map(|&(centre, _)| Opening::doorway(centre));
        let openings = doorways.chain(cells.iter().flat_map(windows)).collect();
        Self { tour: tour(&cells, &exits), cells, openings, sunny_side }
    }

    /// The box of the facade.
    pub(super) fn bounds(&self) -> Bounds {
        self.cells.iter().map(|cell| cell.bounds(-FACADE)).fold([[0.0; 3]; 2], crate::bounds::union)
    }
}

/// Rooms from x = `end` to x = `-end`, on one side of the spine.
fn row(purposes: &[Purpose], end: f32, side: f32, dice: &mut Dice) -> Vec<Cell> {
    let outer = side * dice.between(5.3, 5.7);
    let mut edges = vec![0.0];
    for (index, purpose) in purposes.iter().enumerate() {
        edges.push(edges[index] + purpose.proportions()[0] * dice.between(0.96, 1.04));
    }
    let x = |edge: usize| end * (1.0 - 2.0 * edges[edge] / edges[purposes.len()]);
    let sides = |index: usize| if index == 0 { [x(1), x(0)] } else { [x(index), x(index + 1)] };
    purposes
        .iter()
        .enumerate()
        .map(|(index, &purpose)| Cell { purpose, sides: sides(index), outer })
        .collect()
}

fn windows(cell: &Cell) -> impl Iterator<Item = Opening> {
    let [_, width, sill] = cell.purpose.proportions();
    let sunny =
        (cell.purpose == Purpose::Bedroom).then(|| Opening::window(cell.point([1.0, 0.4]), width, sill));
    [Opening::window(cell.point([0.5, 0.0]), width, sill)].into_iter().chain(sunny)
}

/// A quadratic B-spline that swings through each room and leaves it squarely through the middle of a doorway.
fn tour(cells: &[Cell], exits: &[(Xyz, Xyz)]) -> Vec<Xyz> {
    const STEPS: usize = 12;
    let controls = cells.iter().zip(exits).flat_map(|(cell, &(centre, heading))| {
        [cell.point([0.5, 0.4]), xyz::sub(centre, heading), xyz::add(centre, heading)]
    });
    let controls: Vec<Xyz> = controls.collect();
    let waypoint = |index: usize| {
        let t = (index % STEPS) as f32 / STEPS as f32;
        let [a, b, c]: [Xyz; 3] = from_fn(|k| controls[(index / STEPS + k) % controls.len()]);
        let blend = |k: usize| b[k] + ((a[k] - b[k]) * (1.0 - t) * (1.0 - t) + (c[k] - b[k]) * t * t) / 2.0;
        [blend(0), blend(1), TOUR_HEIGHT]
    };
    (0..controls.len() * STEPS).map(waypoint).collect()
}
