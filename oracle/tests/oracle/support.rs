//! Short ways to render on the scalar backend.

#[path = "../../src/corpus/props.rs"]
mod props;

pub use crate::vector::{Vector, grey, vector};
pub use bitray_core::ids::MISS;
pub use bitray_core::rng::Xorshift32;
pub use bitray_core::xyz::Xyz;
pub use bitray_core::{Camera, Fidelity, Output, Outputs, Pose};
pub use bitray_engine::{
    All, AssetHandle, Device, DeviceArray, Error, Frame, Lens, Motion, Noise, Ray, RayTable, Renderer,
    Settings,
};
pub use bitray_oracle::Snapshot;
pub use bitray_scene::{
    Asset, Background, Image, Instance, Light, LightKind, Material, Mesh, Scene, Shape, Texture,
};
pub use props::*;
use std::sync::LazyLock;

pub const UP: Xyz = [0.0, 0.0, 1.0];
pub const WHITE: Xyz = [1.0; 3];

pub static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::new(bitray_oracle::backend()).unwrap());

/// Colour and labels, with a side of a given number of pixels.
pub fn square(side: u32, fidelity: Fidelity) -> Settings {
    Settings { width: side, height: side, ..settings(fidelity) }
}

/// Every output, with blur, anti-aliasing and shadows.
pub fn everything() -> Settings {
    let outputs = Outputs::DIRECT;
    Settings { outputs, blur: 2, anti_aliasing: 2, probes: 9, ..square(19, Fidelity::VeryHigh) }
}

pub fn with_overlay(settings: Settings) -> Settings {
    Settings { overlays: 1, slots_per_overlay: 8, ..settings }
}

/// A renderer with these cameras, each of which sees every overlay.
pub fn open_on(device: &Device, scene: &Scene, settings: Settings, cameras: &[Camera]) -> Renderer {
    let settings = Settings { cameras: cameras.len() as u32, ..settings };
    let mut renderer = Renderer::new(&device.load(scene).unwrap(), settings).unwrap();
    renderer.set_cameras(cameras).unwrap();
    for camera in 0..settings.cameras {
        renderer.set_overlays(camera, &Vec::from_iter(0..settings.overlays)).unwrap();
    }
    renderer
}

pub fn open(scene: &Scene, settings: Settings, cameras: &[Camera]) -> Renderer {
    open_on(&DEVICE, scene, settings, cameras)
}

/// One default camera: at a depth of 2 m it sees 4 m across.
pub fn ahead(scene: &Scene, settings: Settings) -> Renderer {
    open(scene, settings, &[Camera::default()])
}

pub fn scene<const N: usize>(instances: [Instance; N]) -> Scene {
    Scene { ambient: [0.0; 3], ..instances.into_iter().collect() }
}

pub fn load(asset: impl Into<Asset>) -> AssetHandle {
    DEVICE.load_asset(&asset.into()).unwrap()
}

pub fn at(position: Xyz) -> Pose {
    Pose::from_translation(position)
}

pub fn unlit(color: Xyz) -> Material {
    Material { unlit: true, ..Material::matte(color) }
}

pub fn snapshot(renderer: &mut Renderer) -> Snapshot {
    renderer.render().unwrap().into()
}

#[track_caller]
pub fn assert_same(expected: &Snapshot, actual: &Snapshot) {
    assert_eq!(expected.compare(actual), Ok(()));
}

/// One camera's share of a frame.
pub fn camera_of(frame: &Frame, camera: u32) -> Snapshot {
    let mut snapshot = Snapshot::from(*frame);
    snapshot.arrays.retain_mut(|array| {
        let words = frame.camera_words(array.name.parse().unwrap(), camera);
        (array.cameras, array.words) = (vec![0], words.unwrap_or_default().to_vec());
        words.is_some()
    });
    snapshot
}

pub fn decode(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// The linear colour of each pixel of the next frame.
pub fn radiance(renderer: &mut Renderer) -> Vec<Vector> {
    renderer
        .render()
        .unwrap()
        .rgb_float()
        .iter()
        .map(|pixel| Vector(pixel.map(|value| decode(value.into()))))
        .collect()
}

/// The linear colour along one thin ray. It may be as bright as 1024.
pub fn seen(scene: &Scene, fidelity: Fidelity, eye: Xyz, target: Xyz) -> Vector {
    let mut renderer = open(scene, square(1, fidelity), &[Camera::look_at(eye, target, 0.01, 1.0)]);
    renderer.set_exposure(0, 1.0 / 1024.0).unwrap();
    radiance(&mut renderer)[0] * 1024.0
}

/// The direction of each pixel of a square image, by the camera's convention.
pub fn directions(camera: Camera, side: u32) -> impl Iterator<Item = Vector> {
    let share = move |k| (f64::from(k) + 0.5) / f64::from(side);
    let [corner, across, down] = [camera.dir_00, camera.dir_du, camera.dir_dv].map(vector);
    (0..side * side).map(move |k| corner + across * share(k % side) + down * share(k / side))
}

/// On the host backends, the device's memory is this process's.
pub fn on_device<T>(values: &[T]) -> DeviceArray<T> {
    // SAFETY: each test passes it to a call while `values` lives, and the host's queues copy at once.
    unsafe { DeviceArray::new(values.as_ptr().expose_provenance() as u64, values.len()) }
}
