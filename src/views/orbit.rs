//! Views of a whole model from outside.

use super::{Framing, GOLDEN_ANGLE, OBJECT_FOV, facing, glances, heading};
use crate::xyz::{self, Xyz};
use crate::{Camera, Error, MAX_COORDINATE, Outline, Renderer};
use std::array::from_fn;

/// The first view is from the front of a glTF model (-Y), a little to its side.
const FIRST_AZIMUTH: f64 = -1.1;

/// The elevations that views take in turn, in radians.
const ELEVATIONS: [f64; 3] = [0.35, 0.15, 0.6];

/// A box is flat if its thinnest side is at most this share of the next.
const FLAT: f32 = 0.25;

/// A level instance is mere ground if it is this many times as wide as everything else.
const GROUND: f32 = 6.0;

/// The share of the image that is left around the model.
const MARGIN: f32 = 0.06;

/// The box around what is worth seeing: the scene without a vast ground plane, or a metre cube if it is empty.
pub fn subject(scene: &Outline) -> [Xyz; 2] {
    let Some(all) = scene.bounds() else { return [[-0.5; 3], [0.5; 3]] };
    let size = |[low, high]: [Xyz; 2]| xyz::sub(high, low);
    let width = xyz::reach(size(all));
    if size(all)[2] * GROUND > width {
        return all;
    }
    let is_ground = |[x, y, z]: Xyz| x.max(y) > width / 2.0 && z * GROUND * GROUND < x.min(y);
    let rest = scene.bounds_of(|&bounds| !is_ground(size(bounds)));
    rest.filter(|&rest| xyz::reach(size(rest)) * GROUND < width).unwrap_or(all)
}

/// Cameras that each frame the whole box. A sheet may be one-sided, so they take the side that shows its front.
pub fn cameras(
    scout: &mut Renderer,
    subject: [Xyz; 2],
    framing: &Framing,
    count: usize,
) -> Result<Vec<Camera>, Error> {
    let firsts = [false, true].map(|is_behind| camera(subject, framing, 0, is_behind));
    let sees_front = glances(scout, &firsts, |hits| hits.iter().flatten().any(|hit| hit.front))?;
    Ok((0..count).map(|index| camera(subject, framing, index, sees_front == [false, true])).collect())
}

/// One of an endless sequence of them.
fn camera([low, high]: [Xyz; 2], framing: &Framing, index: usize, is_behind: bool) -> Camera {
    let half = xyz::scale(xyz::sub(high, low), 0.5);
    let [x, y, z] = outward(half, index as f64 + (framing.seed % (1 << 32)) as f64 * 1000.0, index);
    let outward = if is_behind { [-x, -y, z] } else { [x, y, z] };
    let pose = facing([0.0; 3], xyz::scale(outward, -1.0));
    let camera = framing.camera(pose, OBJECT_FOV);

    let [_, left, up] = pose.axes();
    let [across, down] = [camera.dir_du, camera.dir_dv].map(|side| xyz::length(side) * (0.5 - MARGIN));
    let distance_for = |corner: usize| {
        let corner = from_fn(|k| if corner >> k & 1 == 0 { -half[k] } else { half[k] });
        let back = (xyz::dot(corner, left).abs() / across).max(xyz::dot(corner, up).abs() / down);
        xyz::dot(corner, outward) + back
    };
    let distance = (0..8).map(distance_for).fold(0.0, f32::max);
    let eye = xyz::add(xyz::add(low, half), xyz::scale(outward, distance));
    Camera { position: eye.map(|value| value.clamp(-MAX_COORDINATE, MAX_COORDINATE)), ..camera }
}

/// The direction from the model to the eye: all around it, or near the normal of a flat one.
fn outward(half: Xyz, turns: f64, index: usize) -> Xyz {
    let (azimuth, elevation) = (FIRST_AZIMUTH + turns * GOLDEN_ANGLE, ELEVATIONS[index % ELEVATIONS.len()]);
    let is_flat = |k: usize| half[k] <= FLAT * half[(k + 1) % 3].min(half[(k + 2) % 3]);
    match (0..3).rev().find(|&k| is_flat(k)) {
        None => heading(azimuth, elevation),
        Some(2) => heading(azimuth, 1.25 - elevation),
        Some(thin) => {
            let [up, sideways, normal] = heading(azimuth, 1.5 - elevation);
            if thin == 1 { [-sideways, -normal, up] } else { [normal, -sideways, up] }
        }
    }
}
