//! Axis-aligned boxes, as their least and greatest corners.

use bitray_core::{Pose, xyz::Xyz};
use std::array::from_fn;

pub(crate) type Bounds = [Xyz; 2];

pub(crate) fn of_points(points: &[Xyz]) -> Option<Bounds> {
    points.iter().map(|&point| [point; 2]).reduce(union)
}

pub(crate) fn union(a: Bounds, b: Bounds) -> Bounds {
    [from_fn(|k| a[0][k].min(b[0][k])), from_fn(|k| a[1][k].max(b[1][k]))]
}

/// A box that holds `transform.point(p)` for each `p` in `bounds`, even after rounding, which is monotonic.
pub(crate) fn transformed(bounds: Bounds, transform: &Pose) -> Bounds {
    let extreme = |side: usize, k: usize| {
        let corner = from_fn(|j| bounds[if transform.0[k][j] < 0.0 { 1 - side } else { side }][j]);
        transform.point(corner)[k]
    };
    from_fn(|side| from_fn(|k| extreme(side, k)))
}
