//! The catalogue. Sizes are in metres.
//!
//! A piece that stands against a wall has its back at y = 0 and faces +Y; any other is centred on the origin.

pub(super) mod bath;
pub(super) mod decor;
pub(super) mod kitchen;
pub(super) mod lamps;
pub(super) mod seating;
pub(super) mod storage;
pub(super) mod tables;

use crate::Material;
use crate::builtin::model::{Model, Span};

/// Four tapered legs that splay out a little from the corners of a rectangle at `height`.
fn add_legs(model: &mut Model, material: &Material, xs: Span, ys: Span, height: f32, radius: f32) {
    let splay = 0.05 * height;
    for (x, out_x) in xs.into_iter().zip([-splay, splay]) {
        for (y, out_y) in ys.into_iter().zip([-splay, splay]) {
            model.rod(material, [[x + out_x, y + out_y, 0.0], [x, y, height]], [0.6 * radius, radius]);
        }
    }
}
