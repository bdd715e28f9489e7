//! Textures have a buffer and addresses of their own, which reach beyond the library's 16 GiB.

use crate::support::*;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::{Atomic, Host, Memory, Scalar, Uint};
use bitray_core::layout::{Buffer, MAX_TEXTURE_QUADS, Quad};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::host::{Buffers, HostBackend, Launch, Runner};
use bitray_engine::{DeviceInfo, Flatten, PackedScene, SceneHandle};
use bitray_scene::Panorama;
use std::ops::Range;
use std::sync::Arc;

/// The sparse backend's textures have the last 1 MiB of addresses, and it keeps nothing before those.
const FIRST: u32 = MAX_TEXTURE_QUADS - (1 << 16) + 1;

struct Sparse(HostBackend<ShiftedLane>);

impl Backend for Sparse {
    fn info(&self) -> DeviceInfo {
        self.0.info()
    }

    fn texture_addresses(&self) -> Option<Range<u32>> {
        Some(FIRST..MAX_TEXTURE_QUADS)
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        self.0.store(if content == Content::Texels { address - FIRST } else { address }, quads, content)
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        self.0.queue()
    }
}

struct ShiftedLane;

impl Runner for ShiftedLane {
    type Derived = ();

    fn info(&self) -> DeviceInfo {
        DeviceInfo { backend: "sparse", name: String::new(), memory: 80 << 30, emulated: false }
    }

    fn run(&self, kernel: Kernel, parameters: &Parameters<Host>, launch: &Launch<()>) {
        launch.job(|buffers, ()| {
            (0..parameters.threads.0)
                .for_each(|index| kernel.run(Scalar::<_>::new(Shifted(buffers)), Uint(index)))
        });
    }
}

#[derive(Clone, Copy)]
struct Shifted<'a>(&'a Buffers<'a>);

impl Memory for Shifted<'_> {
    fn parameter(self, index: usize) -> u32 {
        self.0.parameter(index)
    }

    fn load(self, buffer: Buffer, word: usize) -> u32 {
        self.0.load(buffer, word)
    }

    fn load_texture(self, word: usize) -> u32 {
        self.0.load_texture(word - FIRST as usize * 4)
    }

    fn store(self, buffer: Buffer, word: usize, value: u32) {
        self.0.store(buffer, word, value);
    }

    fn atomic(self, operation: Atomic, buffer: Buffer, word: usize, value: u32) -> u32 {
        self.0.atomic(operation, buffer, word, value)
    }
}

fn sparse() -> Device {
    Device::new_inexact(Sparse(HostBackend::new(ShiftedLane)))
}

/// A textured panel before an environment map.
fn poster(side: u32) -> Scene {
    let panel = panel(2.0, Material::textured(pattern(side, side)), [2.0, 0.0, 0.0]);
    let sky =
        Panorama { width: 8, height: 4, texels: (0..32).map(|k| [k as f32 / 32.0, 0.5, 0.2]).collect() };
    Scene { background: Background::Equirectangular(Arc::new(sky)), ..Scene::from_iter([panel]) }
}

fn picture(scene: &SceneHandle) -> Snapshot {
    snapshot(&mut Renderer::new(scene, square(16, Fidelity::Medium)).unwrap())
}

#[test]
fn textures_near_64_gib_render_the_same_whether_loaded_or_unpacked() {
    let (scene, device) = (poster(64), sparse());
    let expected = picture(&DEVICE.load(&scene).unwrap());
    assert!(expected.compare(&picture(&DEVICE.load(&poster(8)).unwrap())).is_err());
    assert_same(&expected, &picture(&device.load(&scene).unwrap()));
    let packed = PackedScene::new(&scene, Flatten::Auto).unwrap();
    assert_same(&expected, &picture(&device.load_packed(&packed).unwrap()));
}

#[test]
fn textures_count_as_usage_and_running_out_of_their_addresses_loses_nothing() {
    let device = sparse();
    let kept = device.load(&poster(256)).unwrap();
    let (usage, before) = (device.library_usage().bytes, picture(&kept));
    assert!(usage > 4 * 256 * 256);
    assert!(matches!(device.load(&poster(400)), Err(Error::OutOfMemory { .. })));
    assert_eq!(device.library_usage().bytes, usage);
    assert_same(&before, &picture(&kept));
    drop(kept);
    assert_eq!(device.library_usage().bytes, 0);
    device.load(&poster(400)).unwrap();
}
