//! Meshes that change shape, against the same vertices in a rigid mesh and against closed forms.

use crate::spy::{Command, Tamper, spy};
use crate::steady::allocations;
use crate::support::*;
use bitray_core::Integrator;
use bitray_core::kernel::{DeformStage, Kernel};
use bitray_engine::Placement;
use bitray_scene::{Deformation, MorphTarget, Part, Rig, Shell};

/// A square of side 2 that faces the default camera from 2 m.
fn wall(side: u32) -> Mesh {
    let grid = Mesh::grid([2.0; 2], [side; 2]);
    let stood = |&[x, y, z]: &Xyz| [-z, -x, y];
    let positions = grid.positions.iter().map(stood).map(|[_, y, z]| [2.0, y, z]).collect();
    Mesh { positions, normals: grid.normals.iter().map(stood).collect(), ..grid }
}

fn shaken(points: &[Xyz], reach: f32, seed: u32) -> Vec<Xyz> {
    let rng = &mut Xorshift32::new(seed);
    points.iter().map(|&point| bitray_core::xyz::add(point, random_point(rng, reach))).collect()
}

fn shifted(points: &[Xyz], step: Xyz) -> Vec<Xyz> {
    points.iter().map(|&point| bitray_core::xyz::add(point, step)).collect()
}

fn deforming(mesh: Mesh, deformation: Deformation) -> Part {
    Part::deforming(Instance::new(mesh, Material::matte(WHITE)), deformation)
}

fn alone(part: Part, settings: Settings) -> (Renderer, Placement) {
    let mut renderer = ahead(&scene([]), with_overlay(settings));
    let placement = renderer.spawn(0, &load(part)).unwrap();
    (renderer, placement)
}

fn of(outputs: &[Output], side: u32) -> Settings {
    Settings { width: side, height: side, outputs: outputs.iter().copied().collect(), ..Settings::default() }
}

/// The depth in the middle of each camera's image.
fn depths(renderer: &mut Renderer) -> Vec<f32> {
    renderer.render().unwrap().depth().to_vec()
}

/// A camera of one pixel for each world, and a wall in each.
fn walls(device: &Device, worlds: u32, settings: Settings) -> (Renderer, Vec<Placement>) {
    let settings = Settings { cameras: worlds, overlays: worlds, slots_per_overlay: 3, ..settings };
    let mut renderer = Renderer::new(&device.load(&scene([])).unwrap(), settings).unwrap();
    renderer.set_cameras(&vec![Camera::default(); worlds as usize]).unwrap();
    let asset = device.load_asset(&deforming(wall(4), Deformation::Vertices).into()).unwrap();
    let placements = (0..worlds).map(|world| renderer.spawn(world, &asset).unwrap()).collect();
    (renderer, placements)
}

fn walls_at(distances: &[f32]) -> Vec<Xyz> {
    distances.iter().flat_map(|&distance| shifted(&wall(4).positions, [distance - 2.0, 0.0, 0.0])).collect()
}

#[test]
fn a_deformed_mesh_has_the_bits_of_the_same_vertices_in_a_static_one() {
    let traced = |integrator| Settings { integrator, ..of(&[Output::Radiance, Output::ShadingNormals], 17) };
    let direct = Settings {
        outputs: Outputs::DIRECT.without(Outputs::FLOW),
        probes: 33,
        ..square(29, Fidelity::VeryHigh)
    };
    let (rest, pose) = (Mesh::grid([2.0; 2], [12; 2]), turned([0.3, -1.0, 0.1], 0.9, [-1.0, 0.0, 1.0]));
    let (positions, normals) = (shaken(&rest.positions, 0.4, 1), shaken(&rest.normals, 0.4, 2));
    for settings in [direct, traced(Integrator::Whitted), Settings { samples: 2, ..traced(Integrator::Path) }]
    {
        for material in [Material::textured(pattern(8, 8)), masked(0.5), blended(RED, 0.5)] {
            let mut fixed = still_life();
            let bent = Mesh { positions: positions.clone(), normals: normals.clone(), ..rest.clone() };
            fixed.add(Instance::new(bent, material.clone()).with_transform(pose));
            let mut renderer = open(&still_life(), with_overlay(settings), &views());
            let part = Part::deforming(Instance::new(rest.clone(), material), Deformation::Vertices);
            let cloth = renderer.spawn(0, &load(part)).unwrap();
            renderer.set_base(cloth, &pose).unwrap();
            let at_rest = snapshot(&mut renderer);
            renderer.set_vertices_with_normals(cloth, &positions, &normals).unwrap();
            renderer.set_frame_number(0);
            let deformed = snapshot(&mut renderer);
            assert_same(&snapshot(&mut open(&fixed, settings, &views())), &deformed);
            assert!(at_rest.compare(&deformed).is_err());
        }
    }
}

#[test]
fn normals_follow_the_surface_across_its_seams() {
    let settings =
        Settings { integrator: Integrator::Whitted, ..of(&[Output::ShadingNormals, Output::Points], 33) };
    let (ball, radii, center) = (Mesh::sphere(1.0, 64), [0.5, 1.6, 0.9], [2.0, 0.0, 0.0]);
    // Half a turn brings the seam of its texture coordinates to the front.
    let stretch = |&[x, y, z]: &Xyz| [center[0] - x * radii[0], -y * radii[1], z * radii[2]];
    let (mut renderer, placement) = alone(deforming(ball.clone(), Deformation::Vertices), settings);
    renderer.set_vertices(placement, &ball.positions.iter().map(stretch).collect::<Vec<_>>()).unwrap();
    let frame = renderer.render().unwrap();
    let hits: Vec<_> =
        frame.points().iter().zip(frame.shading_normals()).filter(|(point, _)| point[0] < 1.8).collect();
    assert!(hits.len() > 100);
    for (point, &normal) in hits {
        let gradient = std::array::from_fn(|k| (point[k] - center[k]) / (radii[k] * radii[k]));
        let error =
            bitray_core::xyz::length(bitray_core::xyz::sub(bitray_core::xyz::normalize(gradient), normal));
        assert!(error < 0.012, "{error} at {point:?}");
    }
}

#[test]
fn a_mesh_with_no_normals_stays_flat() {
    let (flat, settings) = (Mesh { normals: Vec::new(), ..wall(5) }, square(21, Fidelity::High));
    let positions = shaken(&flat.positions, 0.2, 3);
    let (mut renderer, placement) = alone(deforming(flat.clone(), Deformation::Vertices), settings);
    renderer.set_vertices(placement, &positions).unwrap();
    let fixed = scene([Instance::new(Mesh { positions, ..flat }, Material::matte(WHITE))]);
    assert_same(&snapshot(&mut ahead(&fixed, settings)), &snapshot(&mut renderer));
}

#[test]
fn heights_lift_the_terrain_under_rays_and_balls() {
    let terrain = Mesh::grid([4.0; 2], [9; 2]);
    let (mut renderer, placement) =
        alone(deforming(terrain.clone(), Deformation::Heights), of(&[Output::Depth], 1));
    assert_eq!(renderer.is_clear(0, &[[1.0, 0.5, 0.7], [1.0, 0.5, 0.0]], 0.1).unwrap(), [true, false]);
    let heights: Vec<_> = terrain.positions.iter().map(|&[x, y, _]| 0.5 * x + 0.25 * y).collect();
    renderer.set_heights(placement, &heights).unwrap();
    let hit = renderer.cast(&[Ray::new([1.1, 0.6, 3.0], [0.0, 0.0, -1.0])]).unwrap()[0].unwrap();
    assert!((hit.distance - 2.3).abs() < 1e-6, "{hit:?}");
    assert!((hit.normal[0] / hit.normal[2] + 0.5).abs() < 1e-6, "{hit:?}");
    assert_eq!(renderer.is_clear(0, &[[1.0, 0.5, 0.7], [1.0, 0.5, 0.0]], 0.1).unwrap(), [false, true]);
}

#[test]
fn a_shell_lies_on_both_sides_of_its_points() {
    let (mut sheet, front) = (wall(4), wall(4));
    let triangles = front.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect();
    sheet.append(&Mesh { triangles, normals: vec![[1.0, 0.0, 0.0]; 16], ..front }, 0);
    let shell = Shell { points: 20, sources: (2..18).chain(2..18).collect(), offset: 0.25 };
    let (mut renderer, placement) =
        alone(deforming(sheet, Deformation::Shell(shell.into())), of(&[Output::Depth], 1));
    renderer
        .set_vertices(placement, &[&[[9.0; 3]; 2], &walls_at(&[3.0])[..], &[[9.0; 3]; 2]].concat())
        .unwrap();
    let rays = [Ray::new([0.0, 0.1, 0.2], [1.0, 0.0, 0.0]), Ray::new([5.0, 0.1, 0.2], [-1.0, 0.0, 0.0])];
    for (hit, distance) in renderer.cast(&rays).unwrap().into_iter().flatten().zip([2.75, 1.75]) {
        assert!(hit.front && (hit.distance - distance).abs() < 1e-6, "{hit:?}");
    }
    assert!((depths(&mut renderer)[0] - 2.75).abs() < 1e-6);
}

#[test]
fn a_rig_morphs_and_then_takes_the_mean_of_its_bones() {
    let (mesh, bind) = (wall(3), at([2.0, 0.0, 0.0]));
    let rig = Rig {
        inverse_binds: vec![Pose::IDENTITY, bind.inverse()],
        bones: [0, 1].repeat(9),
        weights: [1.0, 3.0].repeat(9),
        morph_targets: vec![MorphTarget { positions: vec![[2.0, 0.0, 0.0]; 9], ..MorphTarget::default() }],
    };
    let bones = [at([4.0, 0.0, 0.0]), Pose::from_scale([3.0, 1.0, 1.0]).with_translation([1.0, 0.0, 0.0])];
    let settings = Settings { outputs: [Output::Rgb, Output::Depth].into(), ..square(9, Fidelity::High) };
    let (mut renderer, placement) =
        alone(deforming(mesh.clone(), Deformation::Rig(rig.clone().into())), settings);
    renderer.set_rigs(placement, &bones, &[0.5]).unwrap();
    // The morph takes it to 3. One bone then takes it to 7, and the other to 4.
    assert!((depths(&mut renderer)[40] - 4.75).abs() < 1e-6);
    let fixed = scene([Instance::new(rig.apply(&mesh, &bones, &[0.5]).unwrap(), Material::matte(WHITE))]);
    assert_same(&snapshot(&mut ahead(&fixed, settings)), &snapshot(&mut renderer));
    assert!(rig.apply(&mesh, &bones, &[]).unwrap_err().to_string().contains("2 bones and 1 morph weights"));
}

#[test]
fn flow_follows_each_vertex_and_stops_with_it() {
    let (mut renderer, placement) =
        alone(deforming(wall(4), Deformation::Vertices), of(&[Output::FlowBackward, Output::FlowForward], 8));
    let widened = |factor: f32| Vec::from_iter(wall(4).positions.iter().map(|&[x, y, z]| [x, y * factor, z]));
    let flows = |renderer: &mut Renderer| {
        let frame = renderer.render().unwrap();
        [frame.flow_backward()[4 * 8 + 5][0], frame.flow_forward()[4 * 8 + 5][0]]
    };
    let assert_near = |actual: [f32; 2], expected: [f32; 2]| {
        assert!((0..2).all(|k| (actual[k] - expected[k]).abs() < 1e-5), "{actual:?}, not {expected:?}");
    };
    renderer.set_vertices(placement, &widened(1.0)).unwrap();
    assert_eq!(flows(&mut renderer), [0.0; 2]);
    // That pixel is 1.5 from the middle of the image.
    renderer.set_vertices(placement, &widened(2.0)).unwrap();
    assert_near(flows(&mut renderer), [-0.75, 1.5]);
    assert_eq!(flows(&mut renderer), [0.0; 2]);
    assert_eq!(flows(&mut renderer), [0.0; 2]);
    renderer.set_vertices(placement, Motion::still(&widened(2.0)).after(&widened(4.0))).unwrap();
    assert_near(flows(&mut renderer), [1.5, -0.75]);
    assert_eq!(flows(&mut renderer), [0.0; 2]);
}

#[test]
fn blur_is_the_mean_of_the_shapes_along_the_way() {
    let (start, end) = (shaken(&wall(4).positions, 0.3, 4), shifted(&wall(4).positions, [0.5, 1.0, 0.0]));
    let part = || Part::deforming(Instance::new(wall(4), unlit(WHITE)), Deformation::Vertices);
    let settings = of(&[Output::Radiance], 15);
    let mut mean = vec![0.0; 225];
    for share in [0.125, 0.375, 0.625, 0.875] {
        let (mut still, placement) = alone(part(), settings);
        let between = |(a, b): (&Xyz, &Xyz)| -> Xyz { std::array::from_fn(|k| a[k] + (b[k] - a[k]) * share) };
        still.set_vertices(placement, &start.iter().zip(&end).map(between).collect::<Vec<_>>()).unwrap();
        mean.iter_mut()
            .zip(still.render().unwrap().radiance())
            .for_each(|(mean, color)| *mean += color[0] / 4.0);
    }
    let (mut blurred, placement) = alone(part(), Settings { blur: 4, ..settings });
    let mut reds = |motion: Motion<Xyz>| -> Vec<f32> {
        blurred.set_vertices(placement, motion).unwrap();
        blurred.render().unwrap().radiance().iter().map(|color| color[0]).collect()
    };
    assert!(mean.contains(&0.5));
    assert_eq!(reds(Motion::between(&start, &end)), mean);
    assert!(reds(Motion::still(&end)).iter().all(|&red| red == 0.0 || red == 1.0));
}

#[test]
fn a_call_sets_all_worlds_or_one_or_some_slots_and_spawning_keeps_the_rest() {
    let (mut renderer, placements) = walls(&DEVICE, 3, of(&[Output::Depth], 1));
    assert_eq!(depths(&mut renderer), [2.0; 3]);
    renderer.set_vertices(All, on_device(&walls_at(&[3.0, 4.0, 5.0]))).unwrap();
    renderer.set_vertices(placements[1], &walls_at(&[6.0])).unwrap();
    assert_eq!(depths(&mut renderer), [3.0, 6.0, 5.0]);

    let finer = renderer.spawn(2, &load(deforming(wall(9), Deformation::Vertices))).unwrap();
    renderer.spawn(0, &load(deforming(wall(4), Deformation::Vertices))).unwrap();
    assert_eq!(depths(&mut renderer), [2.0, 6.0, 2.0]);
    renderer
        .set_vertices(1..2, &[walls_at(&[1.0]), shifted(&wall(9).positions, [7.0, 0.0, 0.0])].concat())
        .unwrap();
    assert_eq!(depths(&mut renderer), [1.0, 6.0, 5.0]);
    renderer.despawn(placements[2]).unwrap();
    assert_eq!(depths(&mut renderer), [1.0, 6.0, 9.0]);
    renderer.replace(finer, &load(deforming(wall(4), Deformation::Vertices))).unwrap();
    assert_eq!(depths(&mut renderer), [1.0, 6.0, 2.0]);
    renderer.set_vertices(All, &walls_at(&[8.0, 7.0, 4.0, 3.0])).unwrap();
    assert_eq!(depths(&mut renderer), [7.0, 4.0, 3.0]);
}

#[test]
fn a_bad_vertex_is_refused_on_the_host_and_hides_its_part_on_the_device() {
    let (mut renderer, _) = walls(&DEVICE, 3, Settings { blur: 2, ..of(&[Output::Rgb, Output::Depth], 1) });
    for bad in [f32::NAN, f32::INFINITY, -1e30] {
        let mut positions = walls_at(&[3.0, 4.0, 5.0]);
        positions[16 + 7][1] = bad;
        let message = renderer.set_vertices(All, &positions).unwrap_err().to_string();
        assert!(message.contains("world (overlay) 1") && message.contains("element 7"), "{message}");
        renderer.set_vertices(All, on_device(&positions)).unwrap();
        assert!(matches!(renderer.render(), Err(Error::HiddenPart { overlay: 1, slot: 0 })));
        assert_eq!(renderer.frame().unwrap().depth(), [3.0, f32::INFINITY, 5.0]);
    }
    renderer.set_vertices(All, &walls_at(&[2.0; 3])).unwrap();
    assert!(matches!(
        renderer.set_vertices(All, &walls_at(&[1.0])),
        Err(Error::Length { expected: 48, actual: 16, .. })
    ));
    assert!(matches!(renderer.set_heights(All, &[0.0; 48]), Err(Error::Misuse(_))));
    assert!(matches!(renderer.set_vertices(1..3, &walls_at(&[1.0])), Err(Error::Misuse(_))));
    assert_eq!(depths(&mut renderer), [2.0; 3]);
}

#[test]
fn what_cannot_deform_is_refused_as_it_loads() {
    let shell = |points, sources: Vec<u32>| Deformation::Shell(Shell { points, sources, offset: 0.0 }.into());
    let rig = |bones: Vec<u32>, weights| {
        Deformation::Rig(Rig { inverse_binds: vec![Pose::IDENTITY], bones, weights, ..Rig::default() }.into())
    };
    let ball = Instance::of_shape(Shape::Sphere { radius: 1.0 }, Material::default());
    for (part, problem) in [
        (Part::deforming(ball, Deformation::Vertices), "a mesh with triangles"),
        (deforming(wall(2), shell(4, vec![0; 3])), "3 sources for 4 vertices"),
        (deforming(wall(2), shell(4, vec![4; 4])), "follows point 4"),
        (deforming(wall(2), rig(vec![0; 5], vec![1.0; 5])), "5 bones and 5 weights for 4 vertices"),
        (deforming(wall(2), rig(vec![1; 4], vec![1.0; 4])), "follows bone 1"),
        (deforming(wall(2), rig(vec![0; 4], vec![f32::NAN; 4])), "weight holds NaN"),
    ] {
        let message = DEVICE.load_asset(&part.into()).unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn the_fingerprint_follows_the_vertices() {
    let print = |distances: &[f32]| {
        let (mut renderer, _) = walls(&DEVICE, 2, of(&[Output::Depth], 1));
        renderer.set_vertices(All, &walls_at(distances)).unwrap();
        renderer.fingerprint().unwrap()
    };
    assert_eq!(print(&[2.0, 3.0]), print(&[2.0, 3.0]));
    assert_ne!(print(&[2.0, 3.0]), print(&[2.0, 3.001]));
}

#[test]
fn a_step_takes_the_same_launches_at_any_batch_size_and_none_while_nothing_changes() {
    let launches = |worlds: u32, moves: bool| {
        let (device, commands) = spy(Tamper::Nothing);
        let (mut renderer, _) = walls(&device, worlds, of(&[Output::Depth], 1));
        renderer.launch().unwrap();
        commands.try_iter().for_each(drop);
        if moves {
            renderer.set_vertices(All, on_device(&walls_at(&vec![3.0; worlds as usize]))).unwrap();
        }
        renderer.launch().unwrap();
        commands
            .try_iter()
            .filter(|command| matches!(command, Command::Launch(Kernel::Deform(_))))
            .collect::<Vec<_>>()
    };
    assert_eq!(launches(1, true), launches(200, true));
    assert!(launches(1, true).contains(&Command::Launch(Kernel::Deform(DeformStage::Refit))));
    assert_eq!(launches(200, false), []);

    let ((mut renderer, _), positions) =
        (walls(&DEVICE, 5, of(&[Output::FlowBackward], 1)), walls_at(&[3.0; 5]));
    let mut step = || renderer.set_vertices(All, &positions).and_then(|()| renderer.launch()).unwrap();
    step();
    step();
    assert_eq!(allocations(step), 0);
}

#[test]
fn a_part_may_scale_and_shear_with_the_bits_of_an_instance() {
    let sheared = Pose::from_axes([[0.5, 0.1, 0.0], [0.3, -1.2, 0.0], [0.0, 0.2, 0.7]], [2.0, 0.0, 0.0]);
    let (ball, settings) =
        (Instance::new(Mesh::sphere(1.0, 12), Material::matte(WHITE)), square(21, Fidelity::High));
    let (mut renderer, placement) = alone(ball.clone().into(), settings);
    assert!(renderer.set_part_poses(placement, &sheared).is_err());
    renderer.set_part_transforms(placement, &sheared).unwrap();
    assert_same(
        &snapshot(&mut ahead(&scene([ball.with_transform(sheared)]), settings)),
        &snapshot(&mut renderer),
    );
}
