//! Screw interpolation against recorded values and the matrix exponential.

use crate::support::{hyperlux, numbers, point, pose};
use bitray_core::lanes::{Float, Host};
use bitray_core::rng::Xorshift32;
use bitray_core::xyz::{self, Xyz};
use bitray_core::{Pose, screw};
use std::array::from_fn;
use std::f32::consts::PI;

type Matrix = [[f64; 4]; 4];

fn interpolate(open: Pose, close: Pose, share: f32) -> Pose {
    screw::interpolate::<Host>(open.into(), close.into(), Float(share)).into()
}

fn gap(a: Pose, b: Pose) -> f32 {
    assert!(a.is_finite() && b.is_finite());
    a.0.as_flattened().iter().zip(b.0.as_flattened()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn product(a: Matrix, b: Matrix) -> Matrix {
    from_fn(|i| from_fn(|j| (0..4).map(|k| a[i][k] * b[k][j]).sum()))
}

/// `exp(time * twist) * start`, by the power series.
fn flow(spin: Xyz, velocity: Xyz, time: f32, start: Pose) -> Pose {
    let [[x, y, z], v] =
        [spin, velocity].map(|vector| vector.map(|value| f64::from(value) * f64::from(time)));
    let twist = [[0.0, -z, y, v[0]], [z, 0.0, -x, v[1]], [-y, x, 0.0, v[2]], [0.0; 4]];
    let mut term: Matrix = from_fn(|i| start.0.get(i).map_or([0.0, 0.0, 0.0, 1.0], |row| row.map(f64::from)));
    let mut sum = term;
    for n in 1..40 {
        term = product(twist, term).map(|row| row.map(|value| value / f64::from(n)));
        sum = from_fn(|i| from_fn(|j| sum[i][j] + term[i][j]));
    }
    Pose(from_fn(|i| sum[i].map(|value| value as f32)))
}

#[test]
fn it_reproduces_hyperlux() {
    for entry in hyperlux("screw").unwrap_or_default() {
        let read = |name: &str| Pose::from(numbers::<12>(&entry[name]).map(|value| value as f32));
        let actual = interpolate(read("open"), read("close"), entry["t"].as_f64().unwrap() as f32);
        assert!(gap(actual, read("pose")) <= 2e-5, "{actual:?} is not {entry}");
    }
}

#[test]
fn it_follows_the_matrix_exponential_at_every_angle() {
    let mut rng = Xorshift32::new(1);
    for angle in [0.0, 1e-8, 1e-6, 2e-6, 1e-5, 1e-4, 1e-2, 0.5, 1.6, 2.5, 3.1, PI - 1e-3, PI - 1e-5] {
        for _ in 0..300 {
            let spin = xyz::scale(xyz::normalize(point(&mut rng, 1.0)), angle);
            let (open, velocity, share) = (pose(&mut rng, 2.0), point(&mut rng, 2.0), rng.uniform(0.0, 1.0));
            let at = |time| flow(spin, velocity, time, open);
            let error = gap(interpolate(open, at(1.0), share), at(share));
            assert!(error <= 1e-5, "an error of {error} at an angle of {angle}");
        }
    }
}

#[test]
fn a_hub_off_the_origin_stays_put_even_through_half_a_turn() {
    let mut rng = Xorshift32::new(2);
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 0.0], [-0.3, 0.5, 0.8]];
    for (axis, angle) in
        axes.into_iter().flat_map(|axis| [1e-4, 1.0, PI, -PI, 4.0].map(|angle| (axis, angle)))
    {
        let (open, hub) = (pose(&mut rng, 1.0), point(&mut rng, 2.0));
        let to_hub = Pose::from_translation(hub);
        let close = open * to_hub * Pose::from_axis_angle(axis, angle) * to_hub.inverse();
        for share in [0.0, 0.1, 0.5, 0.9, 1.0] {
            let drift = xyz::sub(interpolate(open, close, share).point(hub), open.point(hub));
            assert!(xyz::length(drift) < 1e-5, "{drift:?} about {axis:?} by {angle}");
        }
        assert!(gap(interpolate(open, close, 1.0), close) < 1e-5);
    }
}

#[test]
fn it_turns_the_shorter_way() {
    let turn = |angle| Pose::from_axis_angle([0.0, 0.0, 1.0], angle);
    assert!(gap(interpolate(turn(0.0), turn(1.5 * PI), 0.5), turn(-0.25 * PI)) < 1e-6);
}

#[test]
fn equal_poses_come_back_exactly_even_if_they_are_not_quite_rigid() {
    let mut rng = Xorshift32::new(3);
    for _ in 0..10_000 {
        let exact = pose(&mut rng, 1e4);
        for still in [exact, Pose(exact.0.map(|row| row.map(|value| (value * 512.0).round() / 512.0)))] {
            assert_eq!(interpolate(still, still, rng.uniform(0.0, 1.0)), still);
        }
    }
}
