//! The `bitray` crate on every backend that this machine has.

mod cancelling;
mod checkpoints;
mod concurrency;
mod conformance;
mod deep_trees;
mod deformation;
mod determinism;
mod firmware;
#[cfg(feature = "images")]
mod images;
#[cfg(feature = "images")]
mod moving_wall;
mod opening;
mod packed;
mod previews;
mod recovery;
mod scenes;
#[cfg(feature = "images")]
mod sequences;
mod settings;
mod shading;
mod views;

use bitray::backend::oracle::Snapshot;
use bitray::{Backend, Camera, Device, Options, Renderer, Scene, Settings};

/// Each device of a backend, and the CPU's on 1 and 2 threads. If there is none, the test says that it skips.
fn devices(backend: Backend) -> Vec<Device> {
    let listing = bitray::devices().into_iter().find(|listing| listing.backend == backend).unwrap();
    let found = listing.devices.inspect_err(|error| bitray_testing::skip(backend.name(), error));
    let thread_counts: &[_] = if backend == Backend::Cpu { &[Some(1), Some(2)] } else { &[None] };
    let choices = found
        .into_iter()
        .flatten()
        .flat_map(|found| thread_counts.iter().map(move |&threads| Options { threads, ..found.options }));
    choices.map(|options| bitray::open_with(options).unwrap()).collect()
}

/// Every device but the oracle.
fn fast_devices() -> Vec<Device> {
    [Backend::Cpu, Backend::Vulkan, Backend::Cuda].into_iter().flat_map(devices).collect()
}

fn cpu() -> Device {
    bitray::open(Backend::Cpu).unwrap()
}

/// A renderer that holds these cameras.
fn renderer(device: &Device, scene: &Scene, cameras: &[Camera], settings: Settings) -> Renderer {
    let settings = Settings { cameras: cameras.len() as u32, ..settings };
    let mut renderer = Renderer::new(&device.load(scene).unwrap(), settings).unwrap();
    renderer.set_cameras(cameras).unwrap();
    renderer
}

fn assert_same(expected: &Snapshot, renderer: &mut Renderer) {
    let actual = Snapshot::from(renderer.render().unwrap());
    if let Err(difference) = expected.compare(&actual) {
        panic!("{difference}, on {renderer:?}");
    }
}
