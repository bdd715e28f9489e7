//! A room while it is being filled: what is in it, and where there is still space.
//!
//! Furniture is modelled on the floor, centred on x = 0, with its back at y = 0 and facing +Y.

use super::piece::{Class, moved};
use super::plan::{Cell, HALF_WALL, Plan};
use crate::bounds::{self, Bounds};
use crate::builtin::model::at;
use crate::{Instance, Light};
use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};

/// The space kept free around each waypoint and viewpoint.
const CLEARANCE: f32 = 0.45;
/// Between a wall and the back of furniture, for the skirting.
const WALL_GAP: f32 = 0.02;
/// Between the places that are tried.
const STEP: f32 = 0.1;

/// One face of a wall.
#[derive(Clone, Copy)]
pub(super) struct Wall {
    /// Starts at one end on the floor, with +X along the wall and +Y out of it.
    pub frame: Pose,
    pub length: f32,
}

impl Wall {
    /// The four sides of a box, seen from inside.
    pub(super) fn around([low, high]: Bounds) -> [Self; 4] {
        let corners = [[low[0], low[1]], [high[0], low[1]], [high[0], high[1]], [low[0], high[1]]]
            .map(|[x, y]| [x, y, 0.0]);
        std::array::from_fn(|side| Self::between(corners[side], corners[(side + 1) % 4]))
    }

    fn between(start: Xyz, end: Xyz) -> Self {
        Self { frame: Pose::looking_at(start, end), length: xyz::length(xyz::sub(end, start)) }
    }

    /// The same face, seen from the other side.
    pub(super) fn reversed(self) -> Self {
        Self::between(self.frame.point([self.length, 0.0, 0.0]), self.frame.translation())
    }
}

pub(super) struct Room<'a> {
    pub cell: &'a Cell,
    pub pieces: Vec<Instance>,
    pub lights: Vec<Light>,
    /// The boxes of the furniture.
    pub furniture: Vec<Bounds>,
    /// The space that must stay free.
    reserved: Vec<Bounds>,
}

impl<'a> Room<'a> {
    pub(super) fn new(cell: &'a Cell, plan: &Plan) -> Self {
        let eyes = cell.viewpoints().map(|view| view.pose.translation());
        let boxes = plan
            .tour
            .iter()
            .chain(&eyes)
            .map(|point| [-CLEARANCE, CLEARANCE].map(|by| point.map(|x| x + by)));
        let reserved = boxes.filter(|&space| overlap(space, cell.bounds(0.0))).collect();
        Self { cell, pieces: Vec::new(), lights: Vec::new(), furniture: Vec::new(), reserved }
    }

    pub(super) fn interior(&self) -> Bounds {
        self.cell.bounds(HALF_WALL)
    }

    pub(super) fn reserve(&mut self, space: Bounds, pose: &Pose) {
        self.reserved.push(bounds::transformed(space, pose));
    }

    /// Puts a group with its back to a wall, as near as it fits to a [`Cell::point`], and returns where.
    pub(super) fn line_up(&mut self, group: &[Instance], wish: [f32; 2]) -> Option<Pose> {
        let places = Wall::around(self.interior()).into_iter().flat_map(|wall| {
            (1..(wall.length / STEP) as usize)
                .map(move |step| wall.frame * at([step as f32 * STEP, WALL_GAP, 0.0]))
        });
        self.place(group, places.collect(), wish)
    }

    /// Stands a group as near as it fits to one [`Cell::point`], facing another, and returns where.
    pub(super) fn stand(&mut self, group: &[Instance], wish: [f32; 2], facing: [f32; 2]) -> Option<Pose> {
        let [forward, left, up] = Pose::looking_at(self.cell.point(wish), self.cell.point(facing)).axes();
        let pose = Pose::from_axes([xyz::scale(left, -1.0), forward, up], self.cell.point(wish));
        let shifts = (-6..=6).flat_map(|x| (-6..=6).map(move |y| [x as f32 * STEP, y as f32 * STEP, 0.0]));
        self.place(group, shifts.map(|shift| at(shift) * pose).collect(), wish)
    }

    fn place(&mut self, group: &[Instance], mut places: Vec<Pose>, wish: [f32; 2]) -> Option<Pose> {
        let target = self.cell.point(wish);
        places.sort_by_cached_key(|pose| xyz::length(xyz::sub(pose.translation(), target)).to_bits());
        // Anything may stand on a rug.
        let solid = group.iter().filter(|piece| piece.class != Class::Rug as u32);
        let local = |piece: &Instance| {
            Some(bounds::transformed(bounds::of_points(&piece.mesh.positions)?, &piece.transform))
        };
        let boxes: Vec<Bounds> = solid.filter_map(local).collect();
        let pose = places
            .into_iter()
            .find(|pose| boxes.iter().all(|&space| self.is_free(bounds::transformed(space, pose))))?;
        self.furniture.extend(boxes.iter().map(|&space| bounds::transformed(space, &pose)));
        self.pieces.extend(group.iter().map(|piece| moved(piece, pose)));
        Some(pose)
    }

    fn is_free(&self, space: Bounds) -> bool {
        let [low, high] = self.interior();
        let inside = (0..2).all(|k| low[k] < space[0][k] && space[1][k] < high[k]);
        inside && !self.furniture.iter().chain(&self.reserved).any(|&taken| overlap(space, taken))
    }
}

fn overlap(a: Bounds, b: Bounds) -> bool {
    (0..3).all(|k| a[0][k] < b[1][k] && b[0][k] < a[1][k])
}
