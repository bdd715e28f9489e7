//! Primitives against closed forms.

use bitray_core::Pose;
use bitray_core::xyz::{self, Xyz};
use bitray_scene::{Instance, Material, Mesh, Scene, Shape};
use std::collections::HashMap;
use std::f64::consts::PI;

fn corners(mesh: &Mesh) -> impl Iterator<Item = [Xyz; 3]> {
    mesh.triangles.iter().map(|triangle| triangle.map(|index| mesh.positions[index as usize]))
}

fn area_vector([a, b, c]: [Xyz; 3]) -> Xyz {
    xyz::scale(xyz::cross(xyz::sub(b, a), xyz::sub(c, a)), 0.5)
}

fn closed_shapes(segments: u32) -> [Mesh; 4] {
    [
        Mesh::cuboid([1.0, 2.0, 3.0]),
        Mesh::sphere(0.5, segments),
        Mesh::cylinder(0.5, 3.0, segments),
        Mesh::capsule(0.5, 3.0, segments),
    ]
}

#[test]
fn volumes_and_areas_match_closed_forms() {
    let (ball, tube) = (PI / 6.0, PI * 0.75);
    let expected = [(6.0, 22.0), (ball, PI), (tube, 3.5 * PI), (ball + tube, 4.0 * PI)];
    for (mesh, (volume, area)) in closed_shapes(256).iter().zip(expected) {
        let found_volume: f64 = corners(mesh).map(|t| f64::from(xyz::dot(t[0], area_vector(t))) / 3.0).sum();
        let found_area: f64 = corners(mesh).map(|t| f64::from(xyz::length(area_vector(t)))).sum();
        assert!((found_volume / volume - 1.0).abs() < 4e-4, "volume {found_volume}, not {volume}");
        assert!((found_area / area - 1.0).abs() < 4e-4, "area {found_area}, not {area}");
    }
}

#[test]
fn every_edge_meets_its_reverse_bit_for_bit() {
    for mesh in [0, 3, 4, 7, 32].into_iter().flat_map(closed_shapes) {
        let mut edges = HashMap::new();
        for [a, b, c] in corners(&mesh).map(|triangle| triangle.map(|point| point.map(f32::to_bits))) {
            for edge in [(a, b), (b, c), (c, a)] {
                *edges.entry(edge).or_insert(0) += 1;
            }
        }
        assert!(edges.len() >= 18);
        assert!(edges.iter().all(|(&(a, b), &count)| count == 1 && edges.contains_key(&(b, a))));
    }
}

#[test]
fn normals_are_unit_and_agree_with_the_winding() {
    for mesh in closed_shapes(24).into_iter().chain([Mesh::plane([2.0, 1.0])]) {
        for (triangle, points) in mesh.triangles.iter().zip(corners(&mesh)) {
            for normal in triangle.map(|index| mesh.normals[index as usize]) {
                assert!((xyz::length(normal) - 1.0).abs() < 1e-6);
                assert!(xyz::dot(normal, xyz::normalize(area_vector(points))) > 0.97);
            }
        }
        assert!(mesh.uv_sets[0].as_flattened().iter().all(|uv| (0.0..=1.0).contains(uv)));
        Scene::from_iter([Instance::new(mesh, Material::default())]).validate().unwrap();
    }
}

#[test]
fn shapes_are_centred_with_their_long_axis_up() {
    let halves = [[0.5, 1.0, 1.5], [0.5; 3], [0.5, 0.5, 1.5], [0.5, 0.5, 2.0]];
    for (mesh, half) in closed_shapes(16).into_iter().zip(halves) {
        let scene = Scene::from_iter([Instance::new(mesh, Material::default())]);
        assert_eq!(scene.bounds(), Some([xyz::scale(half, -1.0), half]));
    }
}

#[test]
fn a_plane_faces_up_and_shows_its_texture_upright() {
    let plane = Mesh::plane([4.0, 2.0]);
    assert_eq!(corners(&plane).map(area_vector).reduce(xyz::add), Some([0.0, 0.0, 8.0]));
    for (&[x, y, z], &uv) in plane.positions.iter().zip(&plane.uv_sets[0]) {
        assert_eq!((uv, z), ([0.5 + x / 4.0, 0.5 - y / 2.0], 0.0));
    }
}

#[test]
fn merged_instances_keep_their_places_their_outsides_and_their_materials() {
    let (red, blue) = (Material::matte([1.0, 0.0, 0.0]), Material::matte([0.0, 0.0, 1.0]));
    let mirrored =
        Instance::new(Mesh::cuboid([1.0; 3]), red.clone()).with_transform(Pose::from_scale([-2.0, 1.0, 1.0]));
    let shape = Instance::of_shape(Shape::Cuboid { size: [1.0, 1.0, 3.0] }, blue.clone()).at([5.0, 0.0, 0.0]);
    let merged = Instance::merged([&mirrored, &shape]);
    let mut volumes = [0.0; 2];
    for (triangle, &slot) in corners(&merged.mesh).zip(&merged.mesh.material_slots) {
        volumes[slot as usize] += xyz::dot(triangle[0], area_vector(triangle));
    }
    assert_eq!(volumes, [3.0 * 2.0, 3.0 * 3.0]);
    assert_eq!(*merged.materials, [red, blue]);
    assert_eq!(Scene::from_iter([merged]).bounds(), Some([[-1.0, -0.5, -1.5], [5.5, 0.5, 1.5]]));
}
