//! Which face shows: one-sided materials, coincident faces, decals, and eyes that lie on a surface.

use crate::support::*;
use bitray_core::{Integrator, xyz};
use bitray_engine::Flatten;

fn labels(side: u32) -> Settings {
    Settings {
        width: side,
        height: side,
        outputs: [Output::Instance, Output::Depth].into(),
        ..Settings::default()
    }
}

fn one_sided(color: Xyz) -> Material {
    Material { double_sided: false, ..unlit(color) }
}

fn random_pose(rng: &mut Xorshift32, reach: f32) -> Pose {
    turned(random_point(rng, 1.0), rng.uniform(0.0, 6.3), random_point(rng, reach))
}

/// The share of the pixels with a hit that show an instance.
fn share_of(renderer: &mut Renderer, instance: u32) -> f64 {
    let ids = renderer.render().unwrap().instance();
    ids.iter().filter(|&&id| id == instance).count() as f64
        / ids.iter().filter(|&&id| id != MISS).count() as f64
}

#[test]
fn a_one_sided_face_shows_from_its_front_alone_however_it_is_mirrored_or_placed() {
    let cameras = [1.0, -1.0].map(|z| Camera::look_at([0.1, 0.0, 2.0 * z], [0.0; 3], 10.0, 1.0));
    for (scale, faces_up) in
        [([1.0; 3], true), ([-1.0, 1.0, 1.0], true), ([1.0, 1.0, -1.0], false), ([-1.0; 3], false)]
    {
        let plane =
            Instance::new(Mesh::plane([2.0; 2]), one_sided(RED)).with_transform(Pose::from_scale(scale));
        for (flatten, two_sided) in [None, Some(Flatten::Always), Some(Flatten::Never)]
            .into_iter()
            .flat_map(|it| [(it, false), (it, true)])
        {
            let still = Scene::from_iter(flatten.map(|_| plane.clone()));
            let settings = Settings { cameras: 2, two_sided, ..with_overlay(labels(1)) };
            let mut renderer =
                Renderer::new(&DEVICE.load_with(&still, flatten.unwrap_or_default()).unwrap(), settings)
                    .unwrap();
            renderer.set_cameras(&cameras).unwrap();
            if flatten.is_none() {
                renderer.spawn(0, &load(plane.clone())).unwrap();
            }
            let seen = renderer.render().unwrap().instance().iter().map(|&id| id != MISS).collect::<Vec<_>>();
            assert_eq!(seen, [faces_up || two_sided, !faces_up || two_sided], "{scale:?}, {flatten:?}");
            assert_eq!(
                renderer.occluded(&cameras.map(|it| Ray::new(it.position, it.direction(0.5, 0.5)))).unwrap(),
                [true; 2]
            );
        }
    }
}

#[test]
fn every_integrator_looks_past_back_faces_even_behind_a_veil_and_they_still_cast_shadows() {
    let inside = Instance::new(Mesh::cuboid([2.0; 3]), one_sided(RED));
    let veil = panel(1.0, blended(WHITE, 0.0), [0.5, 0.1, 0.2]);
    let boxed = scene([inside, veil, panel(9.0, unlit(GREEN), [3.0, 0.0, 0.0])]);
    let lid = Instance::new(Mesh::plane([4.0; 2]), one_sided(RED)).at([0.0, 0.0, 1.0]);
    let down = Light { kind: LightKind::Directional { direction: [0.0, 0.0, -1.0] }, ..sun(0.0) };
    let shaded = Scene { lights: vec![down], ..scene([lid, floor(Material::diffuse(WHITE))]) };
    for integrator in Integrator::ALL {
        let settings = Settings { outputs: [Output::Radiance].into(), integrator, ..labels(1) };
        let through = |scene, target| {
            open(scene, settings, &[Camera::look_at([0.0, 0.0, 0.1], target, 1.0, 1.0)])
                .render()
                .unwrap()
                .radiance()[0]
        };
        assert_eq!(through(&boxed, [1.0, 0.0, 0.1]), GREEN, "{integrator}");
        assert!(through(&shaded, [0.01, 0.0, 0.0])[2] <= RED[2], "{integrator}");
    }
}

#[test]
fn of_two_faces_back_to_back_the_facing_one_shows_at_any_tilt() {
    let mut rng = Xorshift32::new(1);
    for trial in 0..400 {
        let (unit, reach) = [(1.0, 0.0), (1.0, 3.0), (1.0, 300.0), (1e-3, 0.0), (100.0, 50.0)][trial % 5];
        let pose = random_pose(&mut rng, reach);
        // They differ in size, and in which diagonal splits them.
        let [front, back] = [(1.0, 1.0), (-1.0, [1.0, 20.0, 0.5][trial % 3])].map(|(flip, size)| {
            let mesh = Mesh::plane([2.0 * unit * size, [2.0, 0.2][trial % 2] * unit * size]);
            Instance::new(mesh, unlit(RED)).with_transform(pose * Pose::from_scale([1.0, flip, flip]))
        });
        // The front is the smaller or the same, so all of it lies on the back.
        let (front, back) = if trial % 3 == 2 { (back, front) } else { (front, back) };
        let side = if trial % 3 == 2 { -1.0 } else { 1.0 };
        let eye =
            xyz::scale([rng.uniform(-3.0, 3.0), rng.uniform(-3.0, 3.0), side * rng.uniform(0.3, 3.0)], unit);
        let camera = [Camera::look_at(pose.point(eye), pose.translation(), 20.0, 1.0)];
        let alone = open(&scene([front.clone()]), labels(16), &camera).render().unwrap().depth().to_vec();
        let mut both = open(&scene([front, back]), labels(16), &camera);
        let frame = both.render().unwrap();
        for ((&depth, &expected), &id) in frame.depth().iter().zip(&alone).zip(frame.instance()) {
            assert!(expected.is_infinite() || (id, depth) == (0, expected), "trial {trial}");
        }
    }
}

#[test]
fn a_back_face_keeps_its_depth_and_hides_what_lies_just_behind_it() {
    let paper = Instance::new(Mesh::plane([0.3; 2]), unlit(WHITE)).with_transform(turned(
        [1.0, 0.0, 0.0],
        std::f32::consts::PI,
        [0.0, 0.0, 1e-4],
    ));
    let camera = [Camera::look_at([0.5, 0.0, 2.0], [0.0; 3], 4.0, 1.0)];
    assert_eq!(share_of(&mut open(&scene([paper, floor(unlit(RED))]), labels(16), &camera), 0), 1.0);
    let room = scene([block([4.0; 3], GREY)]);
    assert_eq!(ahead(&room, Settings { far: 2.0, ..labels(1) }).render().unwrap().depth(), [2.0]);
    assert_eq!(ahead(&room, Settings { near: 2.0, ..labels(1) }).render().unwrap().instance(), [MISS]);
}

#[test]
fn an_exact_tie_goes_to_the_later_instance_from_either_side() {
    let [large, small] = [100.0, 4.0].map(|side| Instance::new(Mesh::plane([side; 2]), unlit(RED)));
    for (z, order) in [1.0, -1.0].into_iter().flat_map(|z| [(z, [&large, &small]), (z, [&small, &large])]) {
        let camera = [Camera::look_at([-0.5, 0.1, z], [0.0; 3], 40.0, 1.0)];
        assert_eq!(share_of(&mut open(&scene(order.map(Instance::clone)), labels(32), &camera), 1), 1.0);
    }
}

#[test]
fn a_decal_shows_on_a_tilted_or_curved_surface() {
    let mut rng = Xorshift32::new(2);
    for trial in 0..60 {
        let pose = random_pose(&mut rng, [0.0, 30.0, 1000.0][trial % 3])
            * Pose::from_scale([[1.0, -1.0][trial % 2], 1.0, 1.0]);
        let meshes = if trial % 4 == 0 {
            [(); 2].map(|()| Mesh::sphere(1.0, 16))
        } else {
            [100.0, 4.0].map(|side| Mesh::plane([side; 2]))
        };
        let [surface, decal] = meshes.map(|mesh| Instance::new(mesh, unlit(RED)).with_transform(pose));
        let camera = [Camera::look_at(pose.point([-3.0, 1.0, 4.0]), pose.translation(), 10.0, 1.0)];
        let world = scene([decal.laid_on(&surface), surface]);
        assert_eq!(share_of(&mut open(&world, labels(16), &camera), 0), 1.0, "trial {trial}");
    }
}

#[test]
fn a_camera_that_is_flush_with_its_robot_sees_past_it_at_any_scale() {
    let mut rng = Xorshift32::new(3);
    for (size, reach) in [(0.2, 1.0), (0.2, 0.0), (0.2, 1000.0), (1e-3, 1e-3), (1e-3, 1.0), (500.0, 100.0)] {
        let settings = Settings {
            probes: 1,
            outputs: [Output::Instance, Output::ProbeHit].into(),
            ..with_overlay(labels(8))
        };
        let mut renderer = ahead(&scene([]), settings);
        let robot = renderer.spawn(0, &load(block([size; 3], RED))).unwrap();
        for _ in 0..200 {
            let body = random_pose(&mut rng, reach);
            renderer.set_base(robot, &body).unwrap();
            renderer.set_cameras(&Camera::from_fov(body * at([size / 2.0, 0.0, 0.0]), 120.0, 1.0)).unwrap();
            let frame = renderer.render().unwrap();
            assert_eq!(
                (frame.instance(), frame.probe_hit()),
                (&[MISS; 64][..], &[0][..]),
                "{size} m, {reach} m out"
            );
        }
    }
}

#[test]
fn a_camera_still_sees_a_vast_floor_from_just_above_it() {
    let height = 1.0 / 8192.0;
    let ground = scene([Instance::new(Mesh::plane([2e6; 2]), unlit(RED))]);
    let camera = [Camera::look_at([1e4, 0.0, height], [1e4, 0.0, -1.0], 40.0, 1.0)];
    assert_eq!(open(&ground, labels(2), &camera).render().unwrap().depth(), [height; 4]);
}
