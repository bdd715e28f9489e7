//! The walk finds what brute force finds, and no ray leaks.

use crate::spy::{Tamper, spy};
use crate::support::*;
use bitray_core::layout::Buffer;
use bitray_core::xyz;
use bitray_engine::Flatten;
use bitray_oracle::{check_swarms, check_walks};

#[test]
fn the_scalar_walk_equals_brute_force() {
    check_walks(&DEVICE);
}

#[test]
fn it_does_so_with_flushed_subnormals_and_fused_culling() {
    check_walks(&Device::new(bitray_oracle::flushing_backend()).unwrap());
}

#[test]
fn bins_and_part_trees_change_no_bit_on_either_arithmetic() {
    check_swarms(&DEVICE);
    check_swarms(&Device::new(bitray_oracle::flushing_backend()).unwrap());
}

#[test]
#[should_panic(expected = "differs from brute force")]
fn one_wrong_bit_fails_the_check() {
    check_walks(&spy(Tamper::Flip(Buffer::Output(Output::Depth), 30)).0);
}

#[test]
#[should_panic(expected = "differs from brute force")]
fn boxes_with_no_margin_fail_the_check() {
    check_walks(&spy(Tamper::TightBoxes).0);
}

fn closed_meshes() -> [Mesh; 4] {
    [
        Mesh::sphere(1.0, 40),
        Mesh::cuboid([2.0, 1.0, 1.5]),
        Mesh::cylinder(0.7, 2.0, 64),
        Mesh::capsule(0.6, 1.0, 24),
    ]
}

/// A point inside a mesh and one on a vertex or an edge of it, in the world.
fn aim(rng: &mut Xorshift32, mesh: &Mesh, pose: Pose) -> [Xyz; 2] {
    let (corners, first) =
        (mesh.triangles[rng.next_u32() as usize % mesh.triangles.len()], rng.next_u32() as usize);
    let [a, b] =
        [first % 3, (first % 3 + 1) % 3].map(|k| vector(pose.point(mesh.positions[corners[k] as usize])));
    let share = [0.0, 0.5, rng.uniform(0.0, 1.0)][rng.uniform_int(0, 2) as usize];
    [pose.point(random_point(rng, 0.3)), a.mix(b, share.into()).narrow()]
}

#[test]
fn none_of_a_million_rays_at_edges_and_vertices_leaves_a_closed_mesh() {
    let mut rng = Xorshift32::new(1);
    for mesh in closed_meshes() {
        for (way, (size, reach)) in [(1.0, 0.0), (1.0, 1e4), (1e-3, 0.0)]
            .into_iter()
            .flat_map(|place| [0, 1, 2].map(|way| (way, place)))
        {
            let base = turned(random_point(&mut rng, 1.0), way as f32, [reach, -reach, reach]);
            let solid =
                Instance::new(mesh.clone(), Material::default()).with_transform(Pose::from_scale([size; 3]));
            let pose = base * solid.transform;
            let fixed = if way < 2 { scene([solid.clone().with_transform(pose)]) } else { Scene::default() };
            let fixed =
                DEVICE.load_with(&fixed, if way == 0 { Flatten::Always } else { Flatten::Never }).unwrap();
            let mut renderer = Renderer::new(&fixed, with_overlay(Settings::default())).unwrap();
            if way == 2 {
                renderer.spawn(0, &load(solid)).unwrap();
                renderer.set_base(All, &base).unwrap();
                renderer.set_overlays(0, &[0]).unwrap();
            }
            let rays: Vec<_> = (0..28_000)
                .map(|_| aim(&mut rng, &mesh, pose))
                .map(|[eye, target]| Ray::new(eye, xyz::sub(target, eye)))
                .collect();
            assert!(renderer.cast(&rays).unwrap().iter().all(Option::is_some), "size {size}, {reach} m out");
        }
    }
}

#[test]
fn no_blur_sample_sees_out_of_a_tumbling_mesh() {
    let mut rng = Xorshift32::new(2);
    for (mesh, reach) in closed_meshes().into_iter().flat_map(|mesh| [(mesh.clone(), 0.0), (mesh, 1e4)]) {
        // The cameras aim at where the edges are in the middle one of three samples.
        let pose = |time: f32| turned(GOLD, 1.0 + time, [reach; 3]);
        let cameras: Vec<_> = (0..5000)
            .map(|_| aim(&mut rng, &mesh, pose(0.5)))
            .map(|[eye, target]| Camera::look_at(eye, target, 0.001, 1.0))
            .collect();
        let outside = Scene { background: Background::Solid(WHITE), ..Scene::default() };
        let mut renderer =
            open(&outside, Settings { blur: 3, ..with_overlay(square(3, Fidelity::Low)) }, &cameras);
        renderer.spawn(0, &load(Instance::new(mesh, unlit([0.0; 3])))).unwrap();
        renderer.set_base(All, Motion::between(&pose(0.0), &pose(1.0))).unwrap();
        assert!(renderer.render().unwrap().rgb().iter().all(|&pixel| pixel == [0, 0, 0, 255]));
    }
}
