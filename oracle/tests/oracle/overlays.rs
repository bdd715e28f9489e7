//! Slots, ids, kinematics and privacy.

use crate::support::*;
use bitray_scene::{Joint, Part};

/// The distance and the id that a ray from the origin finds along +X.
fn hit_ahead(renderer: &mut Renderer) -> Option<(f32, u32)> {
    renderer.cast(&[Ray::new([0.0; 3], [1.0, 0.0, 0.0])]).unwrap()[0].map(|hit| (hit.distance, hit.instance))
}

fn cube() -> AssetHandle {
    load(block([1.0; 3], RED))
}

#[test]
fn ids_follow_the_layout_in_64_worlds_that_share_a_mesh_and_survive_a_respawn() {
    let behind = scene([0.0, 1.0, 2.0].map(|y| ball(0.1, unlit(RED), [-5.0, y, 0.0])));
    let settings = Settings { overlays: 64, slots_per_overlay: 5, ..square(1, Fidelity::Low) };
    let mut renderer = open(&behind, settings, &[Camera::default(); 64]);
    let (cube, marked) = (cube(), load(block([1.0; 3], RED).with_class(70_000)));
    for world in 0..64 {
        renderer.set_overlays(world, &[63 - world]).unwrap();
        let [first, _] = [&cube, &marked].map(|asset| renderer.spawn(world, asset).unwrap());
        renderer.despawn(first).unwrap();
        assert_eq!(renderer.spawn(world, &cube).unwrap().slot(), 0);
    }
    renderer.set_base(All, &[at([9.0, 0.0, 0.0]), at([2.0, 0.0, 0.0])].repeat(64)).unwrap();
    let frame = renderer.render().unwrap();
    assert!(frame.instance().iter().copied().eq((0..64).map(|world| 3 + (63 - world) * 5 + 1)));
    assert_eq!(frame.semantic(), [70_000; 64]);
}

/// Where a point of a part is in the placement's frame.
fn forward_kinematics(asset: &Asset, joints: &[f32], part: usize, point: Vector) -> Vector {
    let Part { parent, origin, joint, .. } = asset.parts[part];
    let coordinate =
        || f64::from(joints[asset.parts[..part].iter().filter(|part| part.joint != Joint::Fixed).count()]);
    let moved = match joint {
        Joint::Fixed => point,
        Joint::Revolute { axis } => point.turned(vector(axis), coordinate()),
        Joint::Prismatic { axis } => point + vector(axis).unit() * coordinate(),
    };
    let placed = transform(origin, moved);
    parent.map_or(placed, |parent| forward_kinematics(asset, joints, parent, placed))
}

fn transform(pose: Pose, point: Vector) -> Vector {
    Vector(pose.0.map(|[x, y, z, offset]| vector([x, y, z]).dot(point) + f64::from(offset)))
}

#[test]
fn random_trees_of_joints_put_each_part_where_an_f64_model_does() {
    let mut rng = Xorshift32::new(1);
    let pose = |rng: &mut _| turned(random_point(rng, 1.0), 2.0, random_point(rng, 1.0));
    let corners = [[0.02, 0.0, 0.0], [-0.01, 0.02, 0.01], [-0.01, -0.02, -0.01]];
    for round in 0..40 {
        let mut asset = Asset::default();
        for index in 0..8usize {
            let (axis, parent) =
                (random_point(&mut rng, 3.0), index.checked_sub(rng.uniform_int(1, 3) as usize));
            let joint = [Joint::Fixed, Joint::Revolute { axis }, Joint::Prismatic { axis }]
                [rng.uniform_int(0, 2) as usize];
            let visual = Instance::new(Mesh::new(corners.into(), vec![[0, 1, 2]]), unlit(RED))
                .with_transform(pose(&mut rng));
            asset.add(Part { parent, joint, origin: pose(&mut rng), ..visual.into() });
        }
        let joints: Vec<_> = (0..asset.joint_count()).map(|_| rng.uniform(-4.0, 4.0)).collect();
        let (base, scale) = (pose(&mut rng), [1.5, -0.8, 1.0]);
        let mut renderer = ahead(&Scene::default(), with_overlay(square(1, Fidelity::Low)));
        let placement = renderer.spawn(0, &load(asset.clone())).unwrap();
        let target = [placement.into(), bitray_engine::Target::All][round % 2];
        renderer.set_base(target, &base).unwrap();
        renderer.set_scale(target, &scale).unwrap();
        renderer.set_joints(target, &joints).unwrap();

        for (index, part) in asset.parts.iter().enumerate() {
            let local =
                corners.map(|corner| transform(part.visual.as_ref().unwrap().transform, vector(corner)));
            let [a, b, c] = local.map(|corner| {
                transform(base, forward_kinematics(&asset, &joints, index, corner) * vector(scale))
            });
            let normal = (b - a).cross(c - a).unit();
            let ray =
                Ray::new(((a + b + c) * (1.0 / 3.0) + normal * 0.05).narrow(), (normal * -1.0).narrow());
            let hit = renderer.cast(&[ray]).unwrap()[0].unwrap();
            assert!(hit.instance == index as u32 && (hit.distance - 0.05).abs() < 2e-5, "{hit:?}");
            vector(hit.normal).assert_near(normal, 1e-3);
        }
    }
}

#[test]
fn single_batched_and_device_inputs_give_the_same_frame() {
    let part_poses: Vec<_> =
        (0..7u8).map(|k| turned(UP, f32::from(k), [-1.0, f32::from(k) * 0.4 - 1.0, 1.0])).collect();
    let (bases, joints) = ([at([-1.0, 0.5, 0.2]), at([-2.0, -0.5, 1.0])], [0.3, 0.5, 0.2, 1.0]);
    let frames = [0, 1, 2, 3].map(|way| {
        let mut renderer = open(
            &still_life(),
            Settings { overlays: 3, ..with_overlay(settings(Fidelity::Medium)) },
            &views(),
        );
        let [cube, crane] = [(2, cube()), (0, load(crane()))]
            .map(|(overlay, asset)| renderer.spawn(overlay, &asset).unwrap());
        let send = |renderer: &mut Renderer, poses: &[Pose], split: usize, direct: bool| {
            let singly = vec![(crane.into(), &poses[..split]), (cube.into(), &poses[split..])];
            for (target, poses) in if way < 2 { singly } else { vec![(bitray_engine::Target::All, poses)] } {
                let motion =
                    if way % 2 == 0 { Motion::still(poses) } else { Motion::still(on_device(poses)) };
                if direct {
                    renderer.set_part_poses(target, motion)
                } else {
                    renderer.set_base(target, motion)
                }
                .unwrap();
            }
            snapshot(renderer)
        };
        renderer.set_joints(crane, on_device(&joints)).unwrap();
        [(&bases[..], 1, false), (&part_poses[..], 6, true), (&bases[..], 1, false)]
            .map(|(poses, split, direct)| send(&mut renderer, poses, split, direct))
    });
    assert!(frames[0][0].compare(&frames[0][1]).is_err());
    for [jointed, direct, jointed_again] in &frames {
        assert_same(&frames[0][0], jointed);
        assert_same(&frames[0][1], direct);
        assert_same(jointed, jointed_again);
    }
}

#[test]
fn parts_posed_directly_ignore_their_parents_and_origins() {
    let mut renderer = ahead(&Scene::default(), with_overlay(square(1, Fidelity::Low)));
    let crane = renderer.spawn(0, &load(crane())).unwrap();
    let mut poses = [at([0.0, 9.0, 0.0]); 6];
    poses[5] = at([2.075, 0.0, 0.0]);
    renderer.set_part_poses(crane, &poses).unwrap();
    let (distance, id) = hit_ahead(&mut renderer).unwrap();
    assert!(id == 5 && (distance - 2.0).abs() < 1e-6);
}

#[test]
fn a_replacement_keeps_the_base_and_scale_even_if_it_must_move() {
    let mut renderer = ahead(&Scene::default(), with_overlay(square(1, Fidelity::Low)));
    let [first, second] = [(); 2].map(|()| renderer.spawn(0, &cube()).unwrap());
    renderer.set_base(All, &[at([4.0, 0.0, 0.0]), at([0.0, 9.0, 0.0])]).unwrap();
    renderer.set_scale(first, &[2.0; 3]).unwrap();
    let first = renderer.replace(first, &load(block([2.0; 3], RED))).unwrap();
    assert_eq!(hit_ahead(&mut renderer), Some((2.0, 0)));
    let moved = renderer.replace(first, &load(crane())).unwrap();
    assert_eq!(hit_ahead(&mut renderer), Some((3.5, 2)));
    assert_eq!(renderer.placements().collect::<Vec<_>>(), [second, moved]);

    // A newcomer to the old slot inherits nothing.
    renderer.spawn(0, &cube()).unwrap();
    assert_eq!(hit_ahead(&mut renderer), Some((0.5, 0)));
}

#[test]
fn a_private_mover_shows_in_its_own_cameras_colour_shadows_reflections_and_rays_alone() {
    let room = scene([floor(Material::default()), panel(3.0, Material::metal(WHITE, 0.0), [2.0, 0.0, 1.5])]);
    let room = Scene { lights: vec![sun(0.0)], ..room };
    let (mover, settings) =
        (ball(0.4, unlit([1.0, 0.0, 0.0]), [0.0; 3]), Settings { width: 48, height: 48, ..everything() });
    // It is behind the eye, where only a mirror, a shadow or a probe can find it.
    let (camera, position) =
        (Camera::look_at([0.0, 0.0, 1.0], [1.0, 0.0, 0.5], 90.0, 1.0), [-0.45, 0.1, 1.2]);
    let mut renderer = open(&room, Settings { overlays: 2, ..with_overlay(settings) }, &[camera; 3]);
    let placement = renderer.spawn(1, &load(mover.clone())).unwrap();
    renderer.set_base(placement, &at(position)).unwrap();
    renderer.set_overlays(1, &[0]).unwrap();
    renderer.set_overlays(2, &[1]).unwrap();

    let without = snapshot(&mut open(&room, settings, &[camera]));
    let mut furnished = room.clone();
    furnished.add(mover.at(position));
    let with = snapshot(&mut open(&furnished, settings, &[camera]));
    let frame = renderer.render().unwrap();
    for (index, expected) in [(0, &with), (1, &without), (2, &with)] {
        assert_same(expected, &camera_of(&frame, index));
    }
    for (output, differs) in [("rgb", true), ("probe_distance", true), ("depth", false)] {
        assert_eq!(
            with.array(output).unwrap().words != without.array(output).unwrap().words,
            differs,
            "{output}"
        );
    }
    let rays = [0, 1].map(|camera| Ray { camera, ..Ray::new([-0.45, 0.1, 0.1], UP) });
    assert_eq!(renderer.occluded(&rays).unwrap(), [true, false]);
}
