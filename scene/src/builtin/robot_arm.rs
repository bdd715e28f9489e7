//! An articulated asset of any size, for benchmarks.

use super::model::{at, paint, tilt, yaw};
use crate::primitives::Ring;
use crate::{Asset, Instance, Joint, Material, Mesh, Part};
use bitray_core::{Pose, xyz};
use std::f32::consts::PI;

/// The links of the trunk, before the first fork.
const TRUNK: usize = 2;
/// The length of the longest chain of links, in metres.
const REACH: f32 = 1.15;

/// A branching arm about 1 m across that stands on the origin, with exactly `parts` visible parts (at least 1).
///
/// Each part has a mesh of its own. Together they have about `triangles` triangles, but at least 6 each.
/// Part 0 is fixed; of the others, every fourth slides along its length and the rest turn.
pub fn robot_arm(parts: usize, triangles: usize) -> Asset {
    let parts = parts.max(1);
    let levels = std::iter::successors(Some(parts - 1), |&index| parent(index)).count();
    let length = REACH / levels as f32;
    let mut asset = Asset::default();
    let mut triangles_left = triangles;
    for index in 0..parts {
        let level = std::iter::successors(parent(index), |&index| parent(index)).count();
        let mesh = link(length, length * 0.9 / (3 + level) as f32, triangles_left / (parts - index));
        triangles_left = triangles_left.saturating_sub(mesh.triangles.len());
        let visual = Instance::new(mesh, material(level)).with_name(format!("link {index}"));
        asset.add(Part {
            parent: parent(index),
            origin: origin(index, length),
            joint: joint(index),
            ..visual.into()
        });
    }
    asset
}

/// A chain, and then a binary tree.
fn parent(index: usize) -> Option<usize> {
    if index < TRUNK { index.checked_sub(1) } else { Some(TRUNK - 1 + (index - TRUNK) / 2) }
}

fn origin(index: usize, length: f32) -> Pose {
    match index {
        0 => Pose::IDENTITY,
        1..TRUNK => at([0.0, 0.0, length]),
        _ => at([0.0, 0.0, length]) * yaw(70.0) * tilt(if index.is_multiple_of(2) { 42.0 } else { -42.0 }),
    }
}

fn joint(index: usize) -> Joint {
    match (index, index % 4) {
        (0, _) => Joint::Fixed,
        (_, 1) => Joint::Revolute { axis: [0.0, 0.0, 1.0] },
        (_, 3) => Joint::Prismatic { axis: [0.0, 0.0, 1.0] },
        _ => Joint::Revolute { axis: [1.0, 0.0, 0.0] },
    }
}

fn material(level: usize) -> Material {
    paint([0x3A3F47, 0xE8E8E4, 0xF2801C][level % 3], 0.4)
}

/// A closed spindle along +Z with a knuckle at each end.
fn link(length: f32, radius: f32, triangles: usize) -> Mesh {
    let segments = (triangles / 3).isqrt().clamp(3, 4096);
    let bands = ((triangles + segments) / (2 * segments)).max(1) + 1;
    let place = |band: f32| {
        let (sin, cos) = libm::sincosf(PI * band / bands as f32);
        [radius * sin * (0.65 + 2.0 * cos * cos), length * (0.5 + 0.58 * cos)]
    };
    let ring = |band: usize| {
        let ([r0, z0], [r1, z1]) = (place(band as f32 - 0.1), place(band as f32 + 0.1));
        let [out, up, _] = xyz::normalize([z0 - z1, r1 - r0, 0.0]);
        let [radius, height] = place(band as f32);
        Ring { place: [if band == bands { 0.0 } else { radius }, height], normal: [out, up] }
    };
    Mesh::revolve(&(0..=bands).map(ring).collect::<Vec<_>>(), segments as u32)
}
