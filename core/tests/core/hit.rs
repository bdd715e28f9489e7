//! The hit test against `f64`.

use crate::support::{point, pose};
use bitray_core::Pose;
use bitray_core::hit::{NEAREST, Rank, Ray, Triangle};
use bitray_core::lanes::{Float, Host, Uint, Vec3};
use bitray_core::rng::Xorshift32;
use bitray_core::xyz::{self, Xyz};
use std::array::from_fn;

const EQUILATERAL: [Xyz; 3] = [[1.0, 0.0, 0.0], [-0.5, 0.87, 0.0], [-0.5, -0.87, 0.0]];

fn triangle(corners: [Xyz; 3], pose: Pose) -> Triangle<Host> {
    let [a, b, c] = corners.map(Vec3::from);
    Triangle { a, b, c }.to_world(pose.into())
}

/// The t and the two barycentrics of a hit.
fn trace(triangle: Triangle<Host>, origin: Xyz, direction: Xyz) -> Option<[f32; 3]> {
    let ray = Ray::new(Vec3::from(origin).snap(), direction.into());
    let crossing = Some(ray.cross(triangle)).filter(|crossing| crossing.is_inside().0)?;
    let ((exists, Float(t)), [Float(u), Float(v)]) = (ray.distance(&crossing), crossing.barycentrics());
    (exists.0 && t > NEAREST).then_some([t, u, v])
}

/// The same for the triangle's plane, by Cramer's rule.
fn solve(triangle: Triangle<Host>, origin: Xyz, direction: Xyz) -> [f64; 3] {
    let from_a = |p: Xyz| from_fn(|k| f64::from(p[k]) - f64::from(Xyz::from(triangle.a)[k]));
    let columns = [direction.map(|x| -f64::from(x)), from_a(triangle.b.into()), from_a(triangle.c.into())];
    let determinant = |[a, b, c]: [[f64; 3]; 3]| -> f64 {
        (0..3).map(|k| a[k] * (b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3])).sum()
    };
    let start = from_a(Vec3::<Host>::from(origin).snap().into());
    from_fn(|k| determinant(from_fn(|i| if i == k { start } else { columns[i] })) / determinant(columns))
}

#[test]
fn t_and_weights_are_within_16_epsilon_on_well_shaped_triangles() {
    let (mut rng, tolerance, mut hits) = (Xorshift32::new(1), 16.0 * f64::from(f32::EPSILON), 0);
    for scale in [1e-3, 1.0, 1e4].into_iter().cycle().take(300_000) {
        let frame = pose(&mut rng, 3.0 * scale) * Pose::from_scale([scale; 3]);
        let [x, y, _] = point(&mut rng, 1.0);
        let origin = frame.point([x, y, if x < y { 2.0 } else { -2.0 }]);
        let direction = xyz::normalize(xyz::sub(frame.point([y * y - 0.5, x * y, 0.0]), origin));
        let triangle = triangle(EQUILATERAL, frame);
        let exact @ [t, u, v] = solve(triangle, origin, direction);
        let inside = u.min(v).min(1.0 - u - v);
        let Some(actual) = trace(triangle, origin, direction) else {
            assert!(inside < tolerance, "a ray missed at {exact:?}");
            continue;
        };
        let errors = [(f64::from(actual[0]) - t) / t, f64::from(actual[1]) - u, f64::from(actual[2]) - v];
        assert!(
            inside > -tolerance && errors.iter().all(|error| error.abs() < tolerance),
            "{actual:?}, {exact:?}"
        );
        hits += 1;
    }
    assert!(hits > 100_000);
}

#[test]
fn rays_that_leave_a_surface_never_meet_it_again() {
    let mut rng = Xorshift32::new(2);
    for (size, reach) in
        [(1e-3, 1e-3), (1.0, 1.0), (1.0, 1e4), (1e4, 1.0), (1e6, 1e6)].into_iter().cycle().take(1000)
    {
        let corners = triangle([(); 3].map(|()| point(&mut rng, size)), pose(&mut rng, reach));
        for _ in 0..1000 {
            let (direction, u) = (xyz::normalize(point(&mut rng, 1.0)), rng.uniform(0.0, 1.0));
            let plane = corners.plane(-Vec3::from(direction));
            let origin =
                corners.spawn_point([u, rng.uniform(0.0, 1.0 - u)].map(Float), &plane).origin(false.into());
            assert_eq!(trace(corners, origin.into(), direction), None, "size {size}, {reach} m out");
        }
    }
}

#[test]
fn a_plane_along_the_axes_is_hit_exactly_however_large_it_is() {
    let mut rng = Xorshift32::new(3);
    let ground = triangle(EQUILATERAL, Pose::from_scale([1e4; 3]));
    for _ in 0..10_000 {
        let ([x, y, _], [forward, left, up]) = (point(&mut rng, 100.0), point(&mut rng, 1.0));
        let down = xyz::normalize([forward, left, -0.05 - up.abs()]);
        let [t, ..] = trace(ground, [x, y, 0.25], down).unwrap();
        assert!(
            (f64::from(t) * f64::from(-down[2]) / 0.25 - 1.0).abs() <= 2.0 * f64::from(f32::EPSILON),
            "{t} along {down:?}"
        );
        for direction in [down, xyz::scale(down, -1.0)] {
            assert_eq!(trace(ground, [x, y, 0.0], direction), None, "an eye on the ground sees it");
        }
    }
}

#[test]
fn triangles_behind_the_ray_or_with_no_area_are_missed() {
    let up = [0.0, 0.0, 1.0];
    assert_eq!(trace(triangle(EQUILATERAL, Pose::IDENTITY), up, up), None);
    for corners in [[up; 3], [[1.0, 1.0, 1.0], [2.0, 2.0, 1.0], [3.0, 3.0, 1.0]]] {
        assert_eq!(trace(triangle(corners, Pose::IDENTITY), [0.0; 3], up), None);
    }
}

#[test]
fn hits_order_by_key_then_later_instance_then_later_triangle() {
    let hit = |key, instance, triangle| Rank::<Host> {
        sort_key: Float(key),
        instance: Uint(instance),
        triangle: Uint(triangle),
    };
    let ordered =
        [hit(1.0, 9, 9), hit(2.0, 4, 1), hit(2.0, 4, 0), hit(2.0, 0, 9), Rank::beyond(2.0), hit(3.0, 0, 0)];
    for (i, j) in (0..6).flat_map(|i| (0..6).map(move |j| (i, j))) {
        assert_eq!(ordered[i].precedes(ordered[j]).0, i < j);
    }
    assert!(!hit(2.0, 9, 9).follows(ordered[0]).0, "a ray met one triangle twice");
}
