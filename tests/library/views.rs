//! Default cameras.

use crate::{cpu, fast_devices, renderer};
use bitray::{
    Backend, Camera, Device, Framing, Instance, Material, Mesh, Output, Pose, Scene, Settings, Viewpoint,
};

const SIDE: usize = 32;

fn place(device: &Device, scene: &Scene, count: usize) -> Vec<Camera> {
    bitray::default_cameras(scene, &device.load(scene).unwrap(), &Framing { count, ..Framing::default() })
        .unwrap()
}

/// The instance ids that each of six default cameras sees.
fn sights(scene: &Scene) -> Vec<Vec<u32>> {
    let (width, height, outputs) = (SIDE as u32, SIDE as u32, [Output::Instance].into());
    let settings = Settings { width, height, outputs, ..Settings::default() };
    let mut renderer = renderer(&cpu(), scene, &place(&cpu(), scene, 6), settings);
    renderer.render().unwrap().instance().chunks(SIDE * SIDE).map(Vec::from).collect()
}

fn object(mesh: Mesh) -> Instance {
    Instance::new(mesh, Material::default())
}

/// Instance 0 fills a good part of every view, and reaches no edge.
fn assert_framed(name: &str, instances: impl IntoIterator<Item = Instance>) {
    for ids in sights(&Scene::from_iter(instances)) {
        let pixels: Vec<_> = (0..ids.len()).filter(|&pixel| ids[pixel] == 0).collect();
        assert!(pixels.len() > ids.len() / 10, "{name} covers {} pixels", pixels.len());
        let is_inside = |place: usize| (1..SIDE - 1).contains(&place);
        assert!(
            pixels.iter().all(|pixel| is_inside(pixel % SIDE) && is_inside(pixel / SIDE)),
            "{name} is cut off"
        );
    }
}

fn house_without_viewpoints() -> Scene {
    Scene { viewpoints: Vec::new(), ..bitray::house(1) }
}

#[test]
fn an_orbit_frames_any_model() {
    assert_framed("a tiny ball", [object(Mesh::sphere(1e-4, 16))]);
    assert_framed("a huge box", [object(Mesh::cuboid([1e6; 3]))]);
    assert_framed("a distant ball", [object(Mesh::sphere(1.0, 16)).at([1e4, -1e4, 50.0])]);
    assert_framed(
        "a box on a plain",
        [object(Mesh::cuboid([1.0; 3])), object(Mesh::plane([1e3; 2])).at([0.0, 0.0, -0.5])],
    );
    for axis in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
        let turn = Pose::from_axis_angle(axis, 90f32.to_radians());
        assert_framed("a sheet", [object(Mesh::plane([2.0; 2])).with_transform(turn)]);
    }
    for (axis, degrees) in [0, 1].into_iter().flat_map(|axis| [(axis, 90f32), (axis, -90.0)]) {
        let turn = Pose::from_axis_angle(std::array::from_fn(|k| f32::from(k == axis)), degrees.to_radians());
        let poster =
            Instance::new(Mesh::plane([2.0; 2]), Material { double_sided: false, ..Material::default() });
        assert_framed("a poster", [poster.with_transform(turn)]);
    }
}

#[test]
fn a_heap_is_no_room() {
    let place = |k: u32| [k % 5, k / 5 % 5, k / 25].map(|step| 2.0 * step as f32);
    let heap = Scene::from_iter((0..125).map(|k| object(Mesh::sphere(0.7, 12)).at(place(k))));
    assert!(sights(&heap).iter().all(|ids| ids[..SIDE].iter().all(|&id| id == bitray::ids::MISS)));
}

#[test]
fn a_body_that_overlaps_itself_is_no_room() {
    let mut body = Mesh::sphere(50.0, 16);
    body.append(&Mesh::sphere(40.0, 16), 0);
    assert_framed("a body", [object(body)]);
}

#[test]
fn cameras_stand_in_rooms_and_see_much() {
    let scene = house_without_viewpoints();
    for mut ids in sights(&scene) {
        assert!(ids.iter().all(|&id| !scene.instances[id as usize].name.starts_with("outside")));
        ids.sort_unstable();
        ids.dedup();
        assert!(ids.len() >= 12, "only {} instances are in view", ids.len());
    }
}

#[test]
fn viewpoints_come_first_unless_they_see_nothing() {
    let view = |target| Viewpoint {
        name: String::new(),
        pose: Pose::looking_at([5.0, 0.0, 0.0], target),
        vertical_fov: 40.0,
    };
    let viewpoints = vec![view([9.0, 0.0, 0.0]), view([0.0; 3])];
    let scene = Scene { viewpoints, ..Scene::from_iter([object(Mesh::sphere(1.0, 16))]) };
    let cameras = place(&cpu(), &scene, 2);
    assert_eq!((cameras[0].position, cameras[0].direction(0.5, 0.5)), ([5.0, 0.0, 0.0], [-1.0, 0.0, 0.0]));
    assert_ne!(cameras[1].position, cameras[0].position);
}

#[test]
fn an_empty_scene_and_any_shape_of_image_get_valid_cameras() {
    for scene in [Scene::default(), bitray::house(0)] {
        let handle = cpu().load(&scene).unwrap();
        for aspect in [1.0 / 32768.0, 1.0, 32768.0] {
            let framing = Framing { count: 15, aspect, ..Framing::default() };
            let cameras = bitray::default_cameras(&scene, &handle, &framing).unwrap();
            assert_eq!(cameras.iter().filter(|camera| camera.is_valid()).count(), 15, "at {aspect}");
        }
    }
}

#[test]
fn more_cameras_only_add_to_fewer() {
    let scene = house_without_viewpoints();
    let many = place(&cpu(), &scene, 1100);
    assert_eq!((many.len(), &many[..40]), (1100, &place(&cpu(), &scene, 40)[..]));
    assert!(!many[1..].contains(&many[0]));
}

#[test]
fn every_backend_places_the_same_cameras() {
    let scene = house_without_viewpoints();
    let expected = place(&bitray::open(Backend::Oracle).unwrap(), &scene, 4);
    for device in fast_devices() {
        assert_eq!(place(&device, &scene, 4), expected, "on {}", device.info());
    }
}
