//! Ambient occlusion in corners and around furniture, baked into vertex colours. It stands in for the indirect light
//! that direct shading does not trace.

use super::piece::Class;
use super::room::Room;
use crate::bounds::Bounds;
use bitray_core::xyz::{self, Xyz};
use std::sync::Arc;

const SHADED: [Class; 4] = [Class::Wall, Class::Floor, Class::Ceiling, Class::Rug];

pub(super) fn paint_shadows(room: &mut Room) {
    let interior = room.interior();
    for piece in
        room.pieces.iter_mut().filter(|piece| SHADED.iter().any(|&class| piece.class == class as u32))
    {
        let mesh = Arc::make_mut(&mut piece.mesh);
        let color = |(&position, &normal)| {
            let (position, normal) = (piece.transform.point(position), piece.transform.vector(normal));
            let shade =
                corner_shade(position, normal, interior) * furniture_shade(position, normal, &room.furniture);
            [shade, shade, shade, 1.0]
        };
        mesh.colors = mesh.positions.iter().zip(&mesh.normals).map(color).collect();
    }
}

fn corner_shade(position: Xyz, normal: Xyz, [low, high]: Bounds) -> f32 {
    let across = (0..3).filter(|&k| normal[k].abs() < 0.5);
    across.map(|k| 1.0 - 0.27 * nearness((position[k] - low[k]).min(high[k] - position[k]), 0.9)).product()
}

fn furniture_shade(position: Xyz, normal: Xyz, furniture: &[Bounds]) -> f32 {
    let darkness = |[low, high]: &Bounds| {
        let gaps: Xyz = std::array::from_fn(|k| (low[k] - position[k]).max(position[k] - high[k]).max(0.0));
        let bulk = xyz::dot(xyz::sub(*high, *low), normal).abs().min(0.5);
        bulk * nearness(xyz::dot(gaps, gaps).sqrt(), 0.45)
    };
    1.0 - furniture.iter().map(darkness).fold(0.0, f32::max)
}

/// Falls smoothly from 1 at no distance to 0 at `reach`.
fn nearness(distance: f32, reach: f32) -> f32 {
    let share = (1.0 - distance / reach).clamp(0.0, 1.0);
    share * share
}
