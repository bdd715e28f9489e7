//! The generated house, quadrotor and arm.

use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};
use bitray_scene::{Asset, House, Joint, LightKind, Scene, house, quadrotor, robot_arm};
use std::collections::{BTreeMap, BTreeSet};

const SEEDS: std::ops::Range<u64> = 0..24;

/// Each triangle in the world, with its instance's name.
fn triangles(scene: &Scene) -> impl Iterator<Item = ([Xyz; 3], &str)> {
    scene.instances.iter().flat_map(|instance| {
        let corner = |index: u32| instance.transform.point(instance.mesh.positions[index as usize]);
        instance.mesh.triangles.iter().map(move |triangle| (triangle.map(corner), instance.name.as_str()))
    })
}

fn normal([a, b, c]: [Xyz; 3]) -> Xyz {
    xyz::normalize(xyz::cross(xyz::sub(b, a), xyz::sub(c, a)))
}

/// Whether a point lies over a triangle, and at least `margin` from its edges.
fn is_over(point: Xyz, triangle: [Xyz; 3], margin: f32) -> bool {
    (0..3).all(|k| {
        let inward =
            xyz::cross(normal(triangle), xyz::normalize(xyz::sub(triangle[(k + 1) % 3], triangle[k])));
        xyz::dot(inward, xyz::sub(point, triangle[k])) > margin
    })
}

fn distance(point: Xyz, triangle: [Xyz; 3]) -> f32 {
    if is_over(point, triangle, 0.0) {
        return xyz::dot(xyz::sub(point, triangle[0]), normal(triangle)).abs();
    }
    let to_edge = |k: usize| {
        let (edge, offset) = (xyz::sub(triangle[(k + 1) % 3], triangle[k]), xyz::sub(point, triangle[k]));
        xyz::length(xyz::sub(
            offset,
            xyz::scale(edge, (xyz::dot(offset, edge) / xyz::dot(edge, edge)).clamp(0.0, 1.0)),
        ))
    };
    (0..3).map(to_edge).fold(f32::INFINITY, f32::min)
}

fn assert_clear(scene: &Scene, points: &[Xyz], clearance: f32) {
    for (triangle, name) in triangles(scene) {
        let low: Xyz =
            std::array::from_fn(|k| triangle[0][k].min(triangle[1][k]).min(triangle[2][k]) - clearance);
        let high: Xyz =
            std::array::from_fn(|k| triangle[0][k].max(triangle[1][k]).max(triangle[2][k]) + clearance);
        for &point in
            points.iter().filter(|point| (0..3).rev().all(|k| (low[k]..high[k]).contains(&point[k])))
        {
            assert!(distance(point, triangle) >= clearance, "{name} is near {point:?}");
        }
    }
}

#[test]
fn every_house_is_valid_and_has_its_main_furniture() {
    let essentials = [
        ("living room", &["sofa", "armchair", "screen", "books", "curtain", "plant"][..]),
        ("dining room", &["table", "chair", "mirror"]),
        ("kitchen", &["counter", "fridge", "table"]),
        ("bedroom", &["bed", "cabinet", "mirror"]),
        ("study", &["table", "books"]),
        ("bathroom", &["bathtub", "toilet", "sink"]),
    ];
    let mut room_counts = BTreeSet::new();
    for seed in SEEDS {
        let scene = house(seed);
        scene.validate().unwrap();
        assert!((30_000..=100_000).contains(&scene.triangle_count()), "{seed}: {}", scene.triangle_count());
        assert!(scene.instances.iter().all(|it| it.name.ends_with(&scene.class_names[&it.class])));
        let rooms =
            essentials.iter().filter(|(room, _)| scene.viewpoints.iter().any(|view| view.name == *room));
        for name in
            rooms.clone().flat_map(|(room, things)| things.iter().map(move |thing| format!("{room}/{thing}")))
        {
            assert!(scene.instances.iter().any(|instance| instance.name == name), "seed {seed} lacks {name}");
        }
        room_counts.insert(rooms.count());
    }
    assert_eq!(room_counts, [4, 5, 6].into());
}

#[test]
fn a_house_depends_on_its_seed_and_not_on_the_threads() {
    let with_threads =
        |count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(|| House::new(3));
    assert!(with_threads(1) == with_threads(3));
    assert_ne!(House::new(3).tour, House::new(4).tour);
}

#[test]
fn the_tour_visits_every_room_and_keeps_clear() {
    for House { scene, tour } in SEEDS.map(House::new) {
        // No point of a leg is over 0.05 m from a sample, so 0.4 m at the samples is 0.35 m everywhere.
        let legs =
            tour.iter().zip(tour.iter().cycle().skip(1)).map(|(&from, &to)| (from, xyz::sub(to, from)));
        let samples = legs.flat_map(|(from, leg)| {
            let steps = (xyz::length(leg) / 0.1) as usize + 1;
            (0..steps).map(move |step| xyz::add(from, xyz::scale(leg, step as f32 / steps as f32)))
        });
        assert_clear(&scene, &samples.collect::<Vec<_>>(), 0.4);
        for floor in scene.instances.iter().filter(|instance| instance.name.ends_with("/floor")) {
            let [low, high] = Scene::from_iter([floor.clone()]).bounds().unwrap();
            assert!(
                tour.iter().any(|point| (0..2).all(|k| (low[k] + 1.0..high[k] - 1.0).contains(&point[k])))
            );
        }
    }
}

#[test]
fn viewpoints_and_lights_stand_in_the_open() {
    for scene in SEEDS.map(house) {
        assert_clear(
            &scene,
            &scene.viewpoints.iter().map(|view| view.pose.translation()).collect::<Vec<_>>(),
            0.35,
        );
        let bulbs = scene.lights.iter().filter_map(|light| match light.kind {
            LightKind::Point { position } | LightKind::Spot { position, .. } => Some(position),
            LightKind::Directional { .. } => None,
        });
        assert_clear(&scene, &bulbs.collect::<Vec<_>>(), 0.06);
    }
}

/// Faces that rest on each other point opposite ways and hide each other; those that point the same way flicker.
#[test]
fn no_two_faces_share_a_plane_and_a_side() {
    for scene in (0..6).map(house) {
        let mut planes = BTreeMap::<_, Vec<_>>::new();
        for (triangle, name) in triangles(&scene) {
            let normal = normal(triangle);
            let on_floor = normal[2] == -1.0 && triangle[0][2] < 0.001;
            if xyz::reach(normal) == 1.0 && !on_floor && !name.ends_with("/floor") {
                let key = (
                    normal.map(|x| x.round() as i32),
                    (xyz::dot(normal, triangle[0]) * 4000.0).round() as i32,
                );
                planes.entry(key).or_default().push((triangle, name));
            }
        }
        for faces in planes.values() {
            for (index, &([a, b, c], name)) in faces.iter().enumerate() {
                let centre = xyz::scale(xyz::add(a, xyz::add(b, c)), 1.0 / 3.0);
                let rival = faces
                    .iter()
                    .enumerate()
                    .find(|&(other, face)| other != index && is_over(centre, face.0, 1e-4));
                assert!(rival.is_none(), "{name} at {centre:?} coincides with {rival:?}");
            }
        }
    }
}

/// The size of an asset's box with its joints at zero, and its triangle count.
fn measure(asset: &Asset) -> (Xyz, u64) {
    asset.validate().unwrap();
    let (mut frames, mut scene) = (Vec::<Pose>::new(), Scene::default());
    for part in &asset.parts {
        let frame = part.parent.map_or(Pose::IDENTITY, |parent| frames[parent]) * part.origin;
        scene.add(part.visual.clone().unwrap().with_transform(frame));
        frames.push(frame);
    }
    let [low, high] = scene.bounds().unwrap();
    (xyz::sub(high, low), scene.triangle_count())
}

#[test]
fn the_quadrotor_has_four_propellers_and_its_stated_size() {
    let asset = quadrotor();
    assert_eq!((asset.parts.len(), asset.joint_count()), (5, 4));
    assert!((measure(&asset).0[0] - 0.35).abs() < 0.005);
}

#[test]
fn the_arm_has_the_parts_and_triangles_asked_for() {
    for (parts, triangles) in [(1, 500), (4, 2000), (16, 20_000), (100, 5000), (33, 300_000)] {
        let asset = robot_arm(parts, triangles);
        let (size, found) = measure(&asset);
        assert_eq!((asset.parts.len(), asset.joint_count()), (parts, parts - 1));
        assert!((found as f32 / triangles as f32 - 1.0).abs() < 0.05, "{found} triangles, not {triangles}");
        assert!((0.8..1.4).contains(&xyz::reach(size)), "{size:?}");
        assert_eq!(parts >= 4, asset.parts.iter().any(|part| matches!(part.joint, Joint::Prismatic { .. })));
    }
    assert_eq!(measure(&robot_arm(0, 0)).1, 6);
}
