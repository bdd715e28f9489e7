//! Shapes for modelling, beyond the public primitives.

use crate::Mesh;
use crate::primitives::{FACES, Ring, Vertex};
use bitray_core::xyz::{self, Xyz};
use std::array::from_fn;

/// Edges with a larger radius than this, in metres, get twice the facets.
const SOFT_RADIUS: f32 = 0.025;
/// Where the faces of a lathed shape meet at a smaller cosine than this, the edge is sharp.
const CREASE_COSINE: f32 = 0.6;

/// A box between two corners, with its edges rounded. Texture coordinates are in metres.
pub(super) fn rounded_box([low, high]: [Xyz; 2], radius: f32) -> Mesh {
    let (centre, half) = (xyz::scale(xyz::add(low, high), 0.5), xyz::scale(xyz::sub(high, low), 0.5));
    let radius = half.into_iter().fold(radius, f32::min);
    // Each stop is a side of the inner box, and the tangent of the angle by which the normal leans there.
    let stops: &[(f32, f32)] = match radius {
        0.0 => &[(-1.0, 0.0), (1.0, 0.0)],
        ..SOFT_RADIUS => &[(-1.0, 1.0), (-1.0, 0.0), (1.0, 0.0), (1.0, 1.0)],
        _ => &[(-1.0, 1.0), (-1.0, 0.41), (-1.0, 0.0), (1.0, 0.0), (1.0, 0.41), (1.0, 1.0)],
    };
    let mut mesh = Mesh::default();
    for [out, up] in FACES {
        let right = xyz::cross(up, out);
        mesh.add_grid([stops.len(); 2], |column, row| {
            let ((across, lean_across), (down, lean_down)) = (stops[column], stops[row]);
            let towards = |across: f32, down: f32| from_fn(|k| out[k] + right[k] * across - up[k] * down);
            let (side, lean): (Xyz, Xyz) =
                (towards(across, down), towards(across * lean_across, down * lean_down));
            let normal = xyz::normalize(lean);
            let offset = |direction: Xyz| {
                from_fn(|k| centre[k] + side[k] * (half[k] - radius) + direction[k] * radius)
            };
            let unrolled = offset(lean);
            Vertex {
                position: offset(normal),
                normal,
                uv: [xyz::dot(unrolled, right), -xyz::dot(unrolled, up)],
            }
        });
    }
    mesh
}

/// Turns an outline of (radius, height) points about the Z axis. It runs from the top down, on the outside.
pub(super) fn lathe(outline: &[[f32; 2]], segments: u32) -> Mesh {
    let facing = |pair: &[[f32; 2]]| xyz::normalize([pair[0][1] - pair[1][1], pair[1][0] - pair[0][0], 0.0]);
    let faces: Vec<Xyz> = outline.windows(2).map(facing).collect();
    let mut rings = Vec::new();
    for (index, &place) in outline.iter().enumerate() {
        let (above, below) = (faces[index.saturating_sub(1)], faces[index.min(faces.len() - 1)]);
        let ring = |[out, up, _]: Xyz| Ring { place, normal: [out, up] };
        if xyz::dot(above, below) < CREASE_COSINE {
            rings.extend([above, below].map(ring));
        } else {
            rings.push(ring(xyz::normalize(xyz::add(above, below))));
        }
    }
    Mesh::revolve(&rings, segments)
}

/// A smooth surface over `u` and `v` from 0 to 1. Seen from its front, `u` runs to the right and `v` down.
pub(super) fn sheet([columns, rows]: [usize; 2], place: impl Fn(f32, f32) -> Xyz) -> Mesh {
    const STEP: f32 = 0.004;
    let mut mesh = Mesh::default();
    mesh.add_grid([columns + 1, rows + 1], |column, row| {
        let (u, v) = (column as f32 / columns as f32, row as f32 / rows as f32);
        let right = xyz::sub(place((u + STEP).min(1.0), v), place((u - STEP).max(0.0), v));
        let down = xyz::sub(place(u, (v + STEP).min(1.0)), place(u, (v - STEP).max(0.0)));
        Vertex { position: place(u, v), normal: xyz::normalize(xyz::cross(down, right)), uv: [u, v] }
    });
    mesh
}

/// A plump cushion that lies in the XY plane, with pointed corners.
pub(super) fn pillow([width, length, thickness]: Xyz) -> Mesh {
    let half = |side: f32| {
        sheet([8, 8], |u, v| {
            // The sine crowds the vertices at the seam, where the curve is.
            let [x, y] = [u, v].map(|t| libm::sinf((t - 0.5) * std::f32::consts::PI));
            let (slack_x, slack_y) = (1.0 - x * x, 1.0 - y * y);
            let height = (slack_x * slack_y).sqrt() * thickness;
            xyz::scale(
                [
                    x * width * (1.0 - 0.07 * slack_y),
                    -side * y * length * (1.0 - 0.07 * slack_x),
                    side * height,
                ],
                0.5,
            )
        })
    };
    let mut mesh = half(1.0);
    mesh.append(&half(-1.0), 0);
    mesh
}
