//! Renderers on several threads at once give the frames that each gives alone.

use crate::packed::sample;
use crate::{assert_same, devices, fast_devices, renderer};
use bitray::backend::oracle::Snapshot;
use bitray::{Backend, Camera, Device, Fidelity, Options, Output, Renderer, Settings};
use rayon::prelude::*;
use std::sync::{Barrier, mpsc};
use std::time::Duration;

const THREADS: usize = 4;

/// Each variant has a scene and a size of its own, and shares its meshes and textures with the others.
fn variant(device: &Device, index: usize) -> Renderer {
    let mut scene = sample();
    scene.instances[1] = scene.instances[1].clone().at([0.0, 0.0, index as f32 / 8.0]);
    let settings =
        Settings { width: 9 + index as u32, height: 7, fidelity: Fidelity::Low, ..Settings::default() };
    renderer(device, &scene, &[Camera::look_at([-3.0, 0.0, 2.0], [0.0; 3], 60.0, 1.0)], settings)
}

/// Has each thread get a device, and then load, render and drop the variants in an order of its own.
fn race(device: impl Fn() -> Device + Sync) {
    let oracle = bitray::open(Backend::Oracle).unwrap();
    let expected = [0, 1, 2, 3, 4, 5].map(|index| Snapshot::from(variant(&oracle, index).render().unwrap()));
    let start = Barrier::new(THREADS);
    let work = |thread: usize| {
        start.wait();
        let device = device();
        for index in (thread..thread + 18).map(|step| step % expected.len()) {
            assert_same(&expected[index], &mut variant(&device, index));
        }
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|thread| drop(scope.spawn(move || work(thread)))));
}

#[test]
fn threads_share_a_device() {
    for device in fast_devices() {
        race(|| device.clone());
        assert_eq!(device.library_usage().bytes, 0);
    }
}

#[test]
fn threads_open_devices_of_their_own() {
    for backend in [Backend::Cpu, Backend::Vulkan, Backend::Cuda] {
        if !devices(backend).is_empty() {
            race(|| bitray::open(backend).unwrap());
        }
    }
}

/// While a pool's thread waits for its launch on the device's pool, it takes up other jobs, and those load scenes.
#[test]
fn the_jobs_of_a_pool_may_load_and_render() {
    let (done, ended) = mpsc::channel();
    let work = move || {
        let device = bitray::open_with(Options { threads: Some(2), ..Backend::Cpu.into() }).unwrap();
        let hash = |index: usize| {
            let mut renderer = variant(&device, index % 6);
            renderer.resize(130, 130, 2).unwrap();
            renderer.render().unwrap().hash(Output::Rgb)
        };
        let alone: Vec<_> = (0..6).map(hash).collect();
        done.send((alone.repeat(20), (0..120).into_par_iter().with_max_len(1).map(hash).collect::<Vec<_>>()))
            .unwrap();
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap();
    std::thread::spawn(move || pool.install(work));
    let (alone, together) = ended.recv_timeout(Duration::from_secs(300)).expect("it hung or panicked");
    assert_eq!(alone, together);
}
