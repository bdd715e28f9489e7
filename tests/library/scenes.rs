//! Real scenes give the same bits on every backend, in every output.

use crate::{assert_same, fast_devices, renderer};
use bitray::backend::oracle::Snapshot;
use bitray::{Backend, Camera, Device, Fidelity, Framing, Motion, Scene, Settings, xyz};

fn has_the_same_bits_everywhere(scene: &Scene) {
    let reference = bitray::open(Backend::Oracle).unwrap();
    let framing = Framing { count: 3, aspect: 4.0 / 3.0, ..Framing::default() };
    let cameras = bitray::default_cameras(scene, &reference.load(scene).unwrap(), &framing).unwrap();
    let moved =
        |camera: &Camera| Camera { position: xyz::add(camera.position, [0.1, -0.05, 0.02]), ..*camera };
    let previous: Vec<_> = cameras.iter().map(moved).collect();

    let settings = Settings {
        width: 28,
        height: 21,
        outputs: bitray::Outputs::DIRECT,
        probes: 32,
        ..Settings::default()
    };
    let at_each_fidelity = |device: &Device, visit: &mut dyn FnMut(&mut bitray::Renderer)| {
        let mut renderer = renderer(device, scene, &cameras, settings);
        for fidelity in Fidelity::ALL {
            renderer.set_fidelity(fidelity).unwrap();
            renderer.set_cameras(Motion::still(&cameras).after(&previous)).unwrap();
            visit(&mut renderer);
        }
    };
    let mut expected = Vec::new();
    at_each_fidelity(&reference, &mut |renderer| {
        let frame = renderer.render().unwrap();
        assert!(2 * frame.depth().iter().filter(|depth| depth.is_finite()).count() > frame.depth().len());
        expected.push(Snapshot::from(frame));
    });
    for device in fast_devices() {
        let mut expected = expected.iter();
        at_each_fidelity(&device, &mut |renderer| assert_same(expected.next().unwrap(), renderer));
    }
}

fn test_file(name: &str) {
    let Some(data) = bitray_testing::data() else { return };
    has_the_same_bits_everywhere(&bitray::load_scene(data.join("scenes").join(name)).unwrap());
}

#[test]
fn house() {
    has_the_same_bits_everywhere(&bitray::house(0));
}

#[test]
fn sponza() {
    test_file("sponza.glb");
}

#[test]
fn bedroom() {
    test_file("bedroom.glb");
}

#[test]
fn white_room() {
    test_file("white_room.glb");
}
