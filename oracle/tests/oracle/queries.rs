//! Probes, ray casts and free space.

use crate::support::*;
use bitray_engine::{FreeSpace, probe_direction};

fn probing(probes: u32) -> Settings {
    Settings { outputs: Outputs::PROBES, probes, ..Settings::default() }
}

fn globe(radius: f32) -> Instance {
    Instance::new(Mesh::sphere(radius, 200), Material::default())
}

#[test]
fn probe_0_is_the_axis_and_the_rest_cover_the_sphere_evenly() {
    let directions: Vec<_> = (0..500).map(|k| vector(probe_direction(k, 500))).collect();
    assert_eq!(directions[0], vector([1, 0, 0]));
    assert!(directions.iter().all(|direction| (direction.length() - 1.0).abs() < 1e-6));
    let mut rng = Xorshift32::new(1);
    for axis in (0..100).map(|_| vector(random_point(&mut rng, 1.0)).unit()) {
        let in_cap = directions.iter().filter(|direction| direction.dot(axis) > 0.8).count();
        assert!((43..=57).contains(&in_cap), "{in_cap} probes in a tenth of the sphere");
    }
}

#[test]
fn probes_turn_with_the_camera_and_measure_a_sphere_whatever_the_clip() {
    for pose in [Pose::IDENTITY, turned([1.0, 2.0, 0.5], 2.0, [1.0, -0.5, 0.7])] {
        let camera = Camera::from_fov(pose, 50.0, 2.0);
        let outputs = Outputs::PROBES.union([Output::Depth].into());
        let mut renderer =
            open(&scene([globe(3.0)]), Settings { far: 0.1, outputs, ..probing(200) }, &[camera]);
        let frame = renderer.render().unwrap();
        assert_eq!(frame.probe_hit(), [1; 200]);
        for (&distance, k) in frame.probe_distance().iter().zip(0..) {
            let end = vector(pose.translation())
                + vector(pose.vector(probe_direction(k, 200))) * f64::from(distance);
            assert!((end.length() - 3.0).abs() < 1e-3);
        }
    }
}

#[test]
fn probes_that_miss_say_so() {
    let ground = Instance::new(Mesh::plane([1e4; 2]), Material::default()).at([0.0, 0.0, -2.0]);
    let mut renderer = ahead(&scene([ground]), probing(50));
    let frame = renderer.render().unwrap();
    for (k, up) in (0..50).map(|k| (k as usize, probe_direction(k, 50)[2])) {
        let (distance, hit) = (frame.probe_distance()[k], frame.probe_hit()[k]);
        assert!(if up < 0.0 {
            hit == 1 && (distance * up + 2.0).abs() < 1e-5
        } else {
            hit == 0 && distance == f32::INFINITY
        });
    }
}

#[test]
fn casts_report_metres_labels_and_sides_even_on_a_mirror_image() {
    for mirror in [1.0, -1.0] {
        let cube = block([2.0; 3], RED).with_transform(Pose::from_scale([1.0, mirror, 1.0])).with_class(8);
        let mut renderer = ahead(&scene([globe(0.1).at([9.0; 3]), cube]), Settings::default());
        let ray = |near, far, length| Ray { near, far, ..Ray::new([-4.0, 0.2, 0.3], [length, 0.0, 0.0]) };
        let rays = [
            ray(0.0, 3.0, 1e-30),
            ray(3.0, 9.0, 1e30),
            ray(0.0, 2.9, 1.0),
            ray(5.1, 9.0, 1.0),
            ray(0.0, 9.0, -1.0),
        ];
        let hits = renderer.cast(&rays).unwrap();
        for (hit, distance, front, face) in
            [(hits[0].unwrap(), 3.0, true, 1), (hits[1].unwrap(), 5.0, false, 0)]
        {
            assert_eq!((hit.instance, hit.class, hit.front, hit.triangle / 2), (1, 8, front, face));
            assert!((hit.distance - distance).abs() < 1e-6);
            vector(hit.normal).assert_near(vector([-1, 0, 0]), 2e-7);
        }
        assert_eq!(hits[2..], [None; 3]);
        assert_eq!(renderer.occluded(&rays).unwrap(), [true, true, false, false, false]);
        assert_eq!(renderer.cast(&[]).unwrap(), []);
    }
}

/// The signed distance to a cube about the origin.
fn cube_distance(point: Xyz, half: f64) -> f64 {
    let gaps = point.map(|value| f64::from(value).abs() - half);
    Vector(gaps.map(|gap| gap.max(0.0))).length() + gaps.into_iter().fold(f64::MIN, f64::max).min(0.0)
}

#[test]
fn clearance_is_the_distance_to_the_nearest_face_edge_or_corner() {
    let (pose, mut rng) = (turned(GOLD, 1.0, UP), Xorshift32::new(2));
    let mut renderer = ahead(&scene([block([2.0; 3], RED).with_transform(pose)]), Settings::default());
    let local: Vec<_> = (0..20_000).map(|_| random_point(&mut rng, 1.6)).collect();
    let points: Vec<_> = local.iter().map(|&point| pose.point(point)).collect();
    for (point, clear) in local.into_iter().zip(renderer.is_clear(0, &points, 0.4).unwrap()) {
        let spare = cube_distance(point, 1.0).abs() - 0.4;
        assert!(spare.abs() < 1e-5 || clear == (spare > 0.0), "{point:?}");
    }
}

#[test]
fn free_space_is_uniform_seeded_and_outside_solids_but_inside_rooms() {
    let mut renderer = ahead(&scene([block([6.0; 3], GREY)]), with_overlay(Settings::default()));
    renderer.spawn(0, &load(block([2.0; 3], RED))).unwrap();
    let space = FreeSpace::new([[-3.0; 3], [3.0; 3]], 0.25);
    let positions = renderer.sample_free_space(&space, 4000).unwrap();
    assert_eq!(positions.len(), 4000);
    assert!(
        positions
            .iter()
            .all(|&point| cube_distance(point, 1.0) > 0.2499 && cube_distance(point, 3.0) < -0.2499)
    );

    // The solid grows into a box with rounded edges and corners.
    let solid = 8.0 + 24.0 * 0.25 + std::f64::consts::PI * (6.0 * 0.0625 + 4.0 / 3.0 * 0.015625);
    let inner = positions.iter().filter(|&&point| cube_distance(point, 2.0) < 0.0).count() as f64 / 4000.0;
    assert!((inner - (64.0 - solid) / (5.5f64.powi(3) - solid)).abs() < 0.025, "{inner}");

    assert_eq!(renderer.sample_free_space(&space, 10).unwrap(), positions[..10]);
    assert_ne!(renderer.sample_free_space(&FreeSpace { seed: 1, ..space }, 10).unwrap(), positions[..10]);
    assert!(matches!(
        renderer.sample_free_space(&FreeSpace { clearance: 2.0, ..space }, 1),
        Err(Error::OutOfRange { .. })
    ));
}
