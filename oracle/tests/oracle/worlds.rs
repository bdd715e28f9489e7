//! What differs from world to world gives the picture of a world that was built that way.

use crate::support::*;
use bitray_core::xyz;
use bitray_engine::{Ball, FreeSpace, RayBatch, RayWorlds, Rotations, Selection};
use bitray_scene::Part;

fn lit() -> Settings {
    Settings { width: 40, height: 24, ..settings(Fidelity::VeryHigh) }
}

fn stage() -> Scene {
    Scene { lights: vec![sun(0.0)], background: sky(), ..scene([floor(Material::matte(GREY))]) }
}

fn row_of_poses() -> Vec<Pose> {
    (0..6u8).map(f32::from).map(|k| turned([1.0, k, 0.5], k, [0.2 * k, 0.8 * k - 2.0, 0.7])).collect()
}

/// One world for each list of visuals, which stand in a row.
fn worlds(stage: &Scene, visuals: &[Vec<Option<Instance>>]) -> Renderer {
    let count = visuals.len() as u32;
    let settings = Settings { cameras: count, overlays: count, slots_per_overlay: 6, ..lit() };
    let mut renderer = Renderer::new(&DEVICE.load(stage).unwrap(), settings).unwrap();
    renderer.set_cameras(&vec![views()[0]; visuals.len()]).unwrap();
    for (visuals, overlay) in visuals.iter().zip(0..) {
        let parts = visuals.iter().map(|visual| Part { visual: visual.clone(), ..Part::default() }).collect();
        renderer.spawn(overlay, &load(Asset { parts })).unwrap();
    }
    renderer.set_part_poses(All, &row_of_poses().repeat(visuals.len())).unwrap();
    renderer
}

fn plain() -> Vec<Option<Instance>> {
    let shapes = SHAPES[..5].iter().map(|&shape| Instance::of_shape(shape, Material::matte(RED)));
    shapes.chain([ball(0.4, Material::textured(pattern(4, 4)), [0.0; 3])]).map(Some).collect()
}

/// Two plain worlds, and the snapshot that they should give once the second has these visuals.
fn becoming(visuals: Vec<Option<Instance>>) -> (Renderer, Snapshot) {
    let (mut renderer, expected) =
        (worlds(&stage(), &[plain(), plain()]), snapshot(&mut worlds(&stage(), &[plain(), visuals])));
    assert!(snapshot(&mut renderer).compare(&expected).is_err());
    (renderer, expected)
}

fn changed(change: impl Fn(usize, Instance) -> Option<Instance>) -> Vec<Option<Instance>> {
    plain().into_iter().flatten().enumerate().map(|(k, visual)| change(k, visual)).collect()
}

#[test]
fn sizes_scale_each_visual_and_leave_a_capsule_its_round_ends() {
    let (mut renderer, expected) = becoming(changed(|_, visual| {
        Some(match visual.shape {
            Some(Shape::Capsule { radius, height }) => Instance {
                shape: Some(Shape::Capsule { radius: radius / 2.0, height: height * 2.0 }),
                ..visual
            },
            _ => visual.with_transform(Pose::from_scale([0.5, 0.5, 2.0])),
        })
    }));
    let sizes = [[WHITE; 6], [[0.5, 0.5, 2.0]; 6]].concat();
    renderer.set_part_sizes(All, on_device(&sizes)).unwrap();
    assert_same(&expected, &snapshot(&mut renderer));
}

#[test]
fn a_hidden_part_is_in_no_output_shadow_or_query() {
    let (mut renderer, expected) = becoming(changed(|k, visual| (k % 2 == 0).then_some(visual)));
    let second = renderer.placements().nth(1).unwrap();
    renderer.set_part_visibility(second, &[1, 0, -5, 0, 1, 0]).unwrap();
    assert_same(&expected, &snapshot(&mut renderer));
    let center = [row_of_poses()[1].translation()];
    assert_eq!([0, 1].map(|camera| renderer.is_clear(camera, &center, 0.305).unwrap()[0]), [false, true]);

    renderer
        .replace(second, &load(Asset { parts: plain().into_iter().flatten().map(Part::from).collect() }))
        .unwrap();
    renderer.set_part_poses(All, &row_of_poses().repeat(2)).unwrap();
    assert_same(&snapshot(&mut worlds(&stage(), &[plain(), plain()])), &snapshot(&mut renderer));
}

#[test]
fn an_excluded_part_is_gone_for_its_camera_alone_until_it_is_despawned() {
    let (mut renderer, expected) = becoming(changed(|k, visual| (k != 2 && k != 5).then_some(visual)));
    let second = renderer.placements().nth(1).unwrap();
    renderer.set_excluded(1, [(second, 2), (second, 5)]).unwrap();
    // It does not see that overlay, so the same slots of its own stay.
    renderer.set_excluded(0, [second]).unwrap();
    assert_same(&expected, &snapshot(&mut renderer));
    let down = Ray::new(xyz::add(row_of_poses()[2].translation(), [0.0, 0.0, 2.0]), [0.0, 0.0, -1.0]);
    let hits = renderer.cast(&[down, Ray { camera: 1, ..down }]).unwrap();
    assert_eq!([0, 1].map(|k| hits[k].unwrap().instance), [3, 0]);
    assert!(matches!(renderer.set_excluded(1, [Selection::Part(second, 6)]), Err(Error::OutOfRange { .. })));

    renderer.despawn(second).unwrap();
    renderer
        .spawn(1, &load(Asset { parts: plain().into_iter().flatten().map(Part::from).collect() }))
        .unwrap();
    renderer.set_part_poses(All, &row_of_poses().repeat(2)).unwrap();
    assert_same(&snapshot(&mut worlds(&stage(), &[plain(), plain()])), &snapshot(&mut renderer));
}

#[test]
fn colours_materials_and_geometries_are_those_that_were_chosen() {
    let with =
        |visual: Instance, material: Material| Some(Instance { materials: [material].into(), ..visual });
    let (mut renderer, expected) = becoming(changed(|_, visual| {
        let painted = Material { base_color: [0.1, 0.2, 0.9, 1.0], ..visual.materials[0].clone() };
        with(visual, painted)
    }));
    renderer.set_part_colors(All, &[[[-1.0; 3]; 6], [BLUE; 6]].concat()).unwrap();
    assert_same(&expected, &snapshot(&mut renderer));

    let palette = [Material::metal(GOLD, 0.1), Material::textured(pattern(8, 8))];
    let (mut renderer, expected) = becoming(changed(|k, visual| with(visual, palette[k % 2].clone())));
    renderer.define_part_materials(&palette).unwrap();
    renderer.set_part_materials(All, &[[-1; 6], [0, 1, 0, 1, 0, 1]].concat()).unwrap();
    assert_same(&expected, &snapshot(&mut renderer));

    let choices = [block([0.3, 0.6, 0.9], GREEN).with_class(7), Instance::of_shape(SHAPES[2], glass(BLUE))];
    let (mut renderer, expected) = becoming(changed(|k, _| Some(choices[k % 2].clone())));
    renderer.define_part_geometries(&load(Asset { parts: choices.map(Part::from).into() })).unwrap();
    renderer.set_part_geometries(All, on_device(&[[-1; 6], [0, 1, 0, 1, 0, 1]].concat())).unwrap();
    assert_same(&expected, &snapshot(&mut renderer));
}

#[test]
fn a_bad_state_is_named_by_its_world_and_part() {
    let mut renderer = worlds(&stage(), &[plain(), plain()]);
    let (before, fingerprint) = (snapshot(&mut renderer), renderer.fingerprint().unwrap());
    assert!(matches!(renderer.set_part_materials(All, &[0; 12]), Err(Error::Misuse(_))));
    assert!(matches!(renderer.set_part_visibility(All, &[0; 11]), Err(Error::Length { .. })));
    renderer.define_part_materials(&[Material::default()]).unwrap();
    let (mut vectors, mut indices) = ([WHITE; 12], [-1; 12]);
    (vectors[8][1], indices[8]) = (f32::NAN, 1);
    let errors = [
        renderer.set_part_sizes(All, &vectors),
        renderer.set_part_colors(All, &vectors),
        renderer.set_part_materials(All, &indices),
    ];
    for error in errors.map(|outcome| outcome.unwrap_err().to_string()) {
        assert!(error.starts_with("world (overlay) 1, placement at slot 0, part 2"), "{error}");
    }
    assert_eq!(renderer.fingerprint().unwrap(), fingerprint);
    assert_same(&before, &snapshot(&mut renderer));

    renderer.set_part_materials(All, on_device(&indices)).unwrap();
    assert!(matches!(renderer.render(), Err(Error::HiddenPart { overlay: 1, slot: 2 })));
}

#[test]
fn a_fingerprint_tells_apart_all_that_a_world_can_have_of_its_own() {
    type Change = fn(&mut Renderer) -> Result<(), Error>;
    let changes: [Change; 6] = [
        |_| Ok(()),
        |renderer| renderer.set_part_colors(All, &[BLUE; 6]),
        |renderer| renderer.set_part_colors(All, &[GREEN; 6]),
        |renderer| renderer.set_lights(1, &[bulb(UP, 0.0)]),
        |renderer| renderer.set_light_positions(&WHITE),
        |renderer| renderer.set_excluded(0, renderer.placements().collect::<Vec<_>>()),
    ];
    let mut renderer = worlds(&stage(), &[plain()]);
    let prints = changes.map(|change| change(&mut renderer).and_then(|()| renderer.fingerprint()).unwrap());
    assert_eq!(std::collections::HashSet::from(prints).len(), prints.len());
}

#[test]
fn an_overlays_lights_shine_as_a_scenes_do_in_that_world_alone() {
    let spot = LightKind::Spot {
        position: [-1.0, 0.0, 3.0],
        direction: [0.0, 0.0, -2.0],
        inner_angle: 0.3,
        outer_angle: 0.8,
    };
    let own = [
        [Light::new(spot, [9.0; 3]), sun(0.0)],
        [Light { casts_shadows: false, ..bulb([0.0, 1.0, 2.0], 0.0) }, sun(0.05)],
    ];
    for shared in [vec![], vec![bulb([-2.0, -1.0, 1.0], 0.1)]] {
        let mut renderer = worlds(&Scene { lights: shared.clone(), ..stage() }, &[plain(), plain()]);
        let dark = own.as_flattened().iter().map(|&light| {
            let kind = match light.kind {
                LightKind::Point { .. } => LightKind::Point { position: WHITE },
                LightKind::Directional { .. } => LightKind::Directional { direction: UP },
                spot => spot,
            };
            Light { kind, intensity: [0.0; 3], casts_shadows: true, ..light }
        });
        renderer.set_lights(2, &dark.collect::<Vec<_>>()).unwrap();
        renderer.set_light_positions(&[[-1.0, 0.0, 3.0], UP, [0.0, 1.0, 2.0], UP]).unwrap();
        renderer
            .set_light_directions(on_device(&[[0.0, 0.0, -2.0], [0.5, -0.6, -1.0], UP, [0.5, -0.6, -1.0]]))
            .unwrap();
        renderer
            .set_light_intensities(
                &own.as_flattened().iter().map(|light| light.intensity).collect::<Vec<_>>(),
            )
            .unwrap();
        renderer.set_light_shadows(&[1, 1, 0, 1]).unwrap();
        let actual = radiance(&mut renderer);
        for (lights, world) in own.iter().zip(0..) {
            let alone = Scene { lights: [&shared[..], lights].concat(), ..stage() };
            let expected = radiance(&mut worlds(&alone, &[plain()]));
            let wrong = expected
                .iter()
                .zip(&actual[world * expected.len()..])
                .filter(|&(&a, &b)| (a - b).length() > 1e-5);
            assert_eq!(wrong.count(), 0);
        }
        renderer.set_light_positions(on_device(&[UP, UP, UP, [f32::NAN; 3]])).unwrap();
        assert!(matches!(renderer.render(), Err(Error::BadLight { overlay: 1, light: 1 })));
        let error = renderer.set_light_directions(&[UP, UP, [0.0; 3], UP]).unwrap_err().to_string();
        assert!(error.starts_with("world (overlay) 1, light 0"), "{error}");
    }
}

#[test]
fn a_light_that_casts_no_shadows_gives_the_unshadowed_picture() {
    let shadowless = Scene { lights: vec![Light { casts_shadows: false, ..sun(0.0) }], ..stage() };
    let mut unshadowed = worlds(&stage(), &[plain()]);
    let shadowed = snapshot(&mut unshadowed);
    unshadowed.set_fidelity(Fidelity::High).unwrap();
    assert_same(&snapshot(&mut unshadowed), &snapshot(&mut worlds(&shadowless, &[plain()])));
    assert!(shadowed.compare(&snapshot(&mut unshadowed)).is_err());
}

#[test]
fn a_simulators_arrays_pose_the_parts_that_the_indices_name() {
    let (mut rng, bodies) = (Xorshift32::new(1), [7, 0, 3, 3, 1, 5]);
    let mut positions: Vec<_> = (0..18).map(|_| xyz::add(random_point(&mut rng, 1.0), UP)).collect();
    let xyzw: Vec<_> = (0..18).map(|_| [(); 4].map(|()| rng.normal(0.0, 3.0))).collect();
    // No part follows it.
    positions[2] = [f32::NAN; 3];
    let wxyz: Vec<_> = xyzw.iter().map(|&[x, y, z, w]| [w, x, y, z]).collect();
    let pose = |body: usize| Pose::from_quaternion_xyzw(xyzw[body]).with_translation(positions[body]);
    let matrices: Vec<[f32; 9]> =
        (0..18).map(|body| std::array::from_fn(|k| pose(body).0[k / 3][k % 3])).collect();

    let mut renderer = worlds(&stage(), &[plain(), plain()]);
    let poses: Vec<_> =
        [0, 9].iter().flat_map(|first| bodies.map(|body| pose(first + body as usize))).collect();
    renderer.set_part_poses(All, &poses).unwrap();
    let expected = renderer.render().unwrap().depth().to_vec();
    for rotations in [
        Rotations::Matrices((&matrices).into()),
        Rotations::Wxyz(on_device(&wxyz).into()),
        Rotations::Xyzw((&xyzw).into()),
    ] {
        renderer.set_part_poses(All, &[Pose::IDENTITY; 12]).unwrap();
        renderer.gather_part_poses(&positions, rotations, &bodies).unwrap();
        let frame = renderer.render().unwrap();
        assert!(frame.depth().iter().zip(&expected).all(|(a, b)| a == b || (a - b).abs() < 1e-4));
    }

    let mut lost = xyzw.clone();
    lost[9 + 1] = [0.0; 4];
    let error = renderer
        .gather_part_poses(&positions, Rotations::Xyzw((&lost).into()), &bodies)
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("world (overlay) 1, placement at slot 0, part 4")
            && error.contains("[0.0, 0.0, 0.0, 0.0]"),
        "{error}"
    );
    for indices in [&[][..], &[0; 5], &[9; 6]] {
        let outcome = renderer.gather_part_poses(&positions, Rotations::Xyzw((&xyzw).into()), indices);
        assert!(matches!(outcome, Err(Error::OutOfRange { .. })), "{indices:?}");
    }
    renderer.gather_part_poses(&positions, Rotations::Xyzw(on_device(&lost).into()), &bodies).unwrap();
    assert!(matches!(renderer.render(), Err(Error::HiddenPart { overlay: 1, slot: 4 })));
}

#[test]
fn a_batch_of_rays_in_device_memory_has_the_hits_of_a_cast() {
    let (mut renderer, mut rng) =
        (worlds(&stage(), &[plain(), changed(|k, visual| (k < 2).then_some(visual))]), Xorshift32::new(2));
    let mut origins: Vec<_> =
        (0..200).map(|_| xyz::add(random_point(&mut rng, 2.0), [0.0, 0.0, 3.0])).collect();
    let directions: Vec<_> =
        (0..200).map(|_| xyz::add(random_point(&mut rng, 1.0), [0.0, 0.0, -2.0])).collect();
    let cameras: Vec<_> = (0..200).map(|k| k % 3 % 2).collect();
    type WorldOfRay = fn(usize) -> usize;
    let choices: [(_, WorldOfRay); 3] = [
        (RayWorlds::One(1), |_| 1),
        (RayWorlds::All, |k| k / 100),
        (RayWorlds::Each(on_device(&cameras).into()), |k| k % 3 % 2),
    ];
    for (worlds, camera) in choices {
        let ray = |k: usize| Ray {
            near: 0.5,
            far: 4.0,
            camera: camera(k) as u32,
            ..Ray::new(origins[k], directions[k])
        };
        let expected = renderer.cast(&(0..200).map(ray).collect::<Vec<_>>()).unwrap();
        let hits = renderer
            .launch_cast(&RayBatch {
                near: 0.5,
                far: 4.0,
                worlds,
                ..RayBatch::new(on_device(&origins), &directions)
            })
            .unwrap();
        renderer.sync().unwrap();
        // SAFETY: the device's memory is this process's, and no query follows while these are read.
        let [distance, instance, triangle, class, normal] =
            [hits.distance, hits.instance, hits.triangle, hits.class, hits.normal].map(|array| unsafe {
                std::slice::from_raw_parts(array.address() as *const u32, array.length())
            });
        for (k, hit) in expected.iter().enumerate() {
            let words = hit.map(|hit| {
                (
                    [hit.distance.to_bits(), hit.instance, hit.triangle, hit.class],
                    hit.normal.map(f32::to_bits),
                )
            });
            let (scalars, vector) = words.unwrap_or(([f32::INFINITY.to_bits(), MISS, MISS, MISS], [0; 3]));
            assert_eq!(
                ([distance[k], instance[k], triangle[k], class[k]], &normal[3 * k..][..3]),
                (scalars, &vector[..])
            );
        }
    }
    origins[77][0] = f32::INFINITY;
    assert!(matches!(
        renderer.launch_cast(&RayBatch::new(&origins, &directions)),
        Err(Error::Invalid { index: 77, .. })
    ));
    renderer.launch_cast(&RayBatch::new(on_device(&origins), &directions)).unwrap();
    assert!(matches!(renderer.sync(), Err(Error::BadRay { ray: 77 })));
}

#[test]
fn many_worlds_get_the_answers_that_each_would_get_alone() {
    let visuals: Vec<_> = (0..7).map(|world| changed(|k, visual| (k >= world).then_some(visual))).collect();
    let (mut renderer, region) = (worlds(&stage(), &visuals), [[-0.3, -2.2, 0.4], [1.2, 2.2, 1.0]]);
    let spaces: Vec<_> = (0..7)
        .map(|camera| FreeSpace { seed: camera.into(), camera, ..FreeSpace::new(region, 0.05) })
        .collect();
    for (space, positions) in spaces.iter().zip(renderer.sample_free_spaces(&spaces, 30).unwrap()) {
        assert_eq!(renderer.sample_free_space(space, 500).unwrap()[..30], positions);
    }
    let balls: Vec<_> = (0..7)
        .map(|camera| Ball { center: row_of_poses()[2].translation(), clearance: 0.31, camera })
        .collect();
    assert_eq!(renderer.are_clear(&balls).unwrap(), [false, false, false, true, true, true, true]);
}

#[test]
fn a_query_about_one_world_leaves_the_others_alone() {
    let mut renderer = worlds(&stage(), &[plain(), plain()]);
    let mut poses = row_of_poses().repeat(2);
    poses[0].0[0][0] = f32::NAN;
    renderer.set_part_poses(All, on_device(&poses)).unwrap();
    renderer.is_clear(1, &[UP], 0.1).unwrap();
    assert!(matches!(renderer.is_clear(0, &[UP], 0.1), Err(Error::HiddenPart { overlay: 0, slot: 0 })));
}

#[test]
fn a_camera_that_is_fixed_to_a_body_moves_with_it() {
    let mut renderer = worlds(&stage(), &[plain(), plain()]);
    let (poses, mounted) = (row_of_poses(), Camera { position: [0.1, 0.2, 0.3], ..Camera::default() });
    let positions: Vec<_> = poses.iter().map(Pose::translation).collect();
    let mut matrices: Vec<[f32; 9]> =
        poses.iter().map(|pose| std::array::from_fn(|k| pose.0[k / 3][k % 3])).collect();
    renderer
        .gather_cameras(&positions, Rotations::Matrices(Motion::still(&matrices)), &[2], &[mounted])
        .unwrap();
    for (camera, pose) in renderer.cameras().unwrap().into_iter().zip([poses[2], poses[5]]) {
        let expected = Camera::from_fov(pose * at(mounted.position), 90.0, 1.0);
        let [actual, expected]: [[f32; 12]; 2] = bytemuck::cast([camera, expected]);
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{actual:?}");
    }

    matrices[5][0] = f32::NAN;
    let mut gather =
        |matrices| renderer.gather_cameras(&positions, Rotations::Matrices(matrices), &[2], &[mounted]);
    assert!(gather(Motion::still(&matrices)).unwrap_err().to_string().contains("camera 1"));
    gather(Motion::still(on_device(&matrices))).unwrap();
    assert!(renderer.render().is_err_and(|error| error.is_fault()));
}

#[test]
fn a_gather_leaves_alone_the_placements_that_follow_no_body() {
    let settings = Settings { overlays: 2, slots_per_overlay: 3, ..square(1, Fidelity::Low) };
    let mut renderer = open(&scene([]), settings, &[Camera::default(); 2]);
    let ball = load(Instance::of_shape(Shape::Sphere { radius: 0.5 }, Material::default()));
    for world in [0, 0, 1, 1, 1] {
        renderer.set_overlays(world, &[world]).unwrap();
        let placement = renderer.spawn(world, &ball).unwrap();
        renderer.set_base(placement, &[at([10.0 - placement.slot() as f32, 0.0, 0.0])]).unwrap();
    }
    let turns = [[1.0, 0.0, 0.0, 0.0]; 2];
    let mut depths = |distances: [f32; 2], bodies: &[u32]| {
        renderer.gather_part_poses(
            &distances.map(|x| [x, 0.0, 0.0]),
            Rotations::Wxyz((&turns).into()),
            bodies,
        )?;
        Ok::<_, Error>(renderer.render()?.depth().to_vec())
    };
    assert_eq!(depths([20.0, 20.0], &[u32::MAX, 0]).unwrap(), [9.5, 7.5]);
    assert_eq!(depths([30.0, 4.0], &[0]).unwrap(), [19.5, 3.5]);
    assert!(
        depths([1.0, 1.0], &[0; 3]).is_err_and(|error| error.to_string().contains("a part in each overlay"))
    );
}

#[test]
fn each_world_may_mount_cameras_of_its_own() {
    let mut renderer = open(&scene([]), square(1, Fidelity::Low), &[Camera::default(); 4]);
    let mounted = [20.0, 40.0, 60.0, 80.0].map(|fov| Camera::from_fov(Pose::IDENTITY, fov, 1.0));
    let turns = [[1.0, 0.0, 0.0, 0.0]; 2];
    renderer.gather_cameras(&[[0.0; 3]; 2], Rotations::Wxyz((&turns).into()), &[0, 0], &mounted).unwrap();
    assert_eq!(renderer.cameras().unwrap(), mounted);
}
