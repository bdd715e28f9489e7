//! Steady frames allocate nothing, and long runs keep nothing. The allocator counts for the whole process, so
//! this is one test alone.

use bitray::{
    All, Backend, Camera, Device, Fidelity, Instance, Material, Mesh, Options, Outputs, Pose, Renderer,
    Settings,
};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const CAMERAS: u32 = 2;
const WARM_UP: usize = 4;
const FRAMES: usize = 64;

/// Rayon's queue of jobs from outside its pool takes a block for each 63 of them, and a frame has at most this many.
const JOBS_PER_FRAME: usize = 12;
const QUEUE_BLOCKS: usize = (FRAMES * JOBS_PER_FRAME).div_ceil(63);

/// The steps of a long run on the CPU, and on a GPU unless this variable gives their number.
const LONG_RUN: u32 = 100_000;
const GPU_RUN: (u32, &str) = (2_000, "BITRAY_TEST_STEPS");

/// Hash tables and queues come and go by less than this many bytes.
const RIPPLE: usize = 4096;

#[test]
fn memory_is_steady() {
    let counted = Region::new(ALLOCATOR);
    std::hint::black_box(Box::new(0));
    assert_eq!(counted.change().allocations, 1, "the counter must work");
    steady_frames_allocate_nothing();
    long_runs_keep_memory_flat();
}

fn steady_frames_allocate_nothing() {
    let plain = Settings { width: 12, height: 9, cameras: CAMERAS, ..Settings::default() };
    let moving = Settings {
        outputs: Outputs::DIRECT,
        fidelity: Fidelity::High,
        blur: 2,
        probes: 8,
        overlays: CAMERAS,
        slots_per_overlay: 5,
        ..plain
    };
    let cpu = |threads| Options { threads: Some(threads), ..Backend::Cpu.into() };
    for (options, allowed) in [(Backend::Oracle.into(), 0), (cpu(1), 0), (cpu(2), QUEUE_BLOCKS)] {
        for settings in [plain, moving] {
            let found = allocations(options, settings);
            assert!(
                found <= allowed,
                "{found} allocations in {FRAMES} frames of {settings:?} on {options:?}"
            );
        }
    }
}

/// The allocations of some frames in which everything moves, after a warm-up.
fn allocations(options: Options, settings: Settings) -> usize {
    let house = bitray::House::new(0);
    let device = bitray::open_with(options).unwrap();
    let drone = device.load_asset(&bitray::quadrotor()).unwrap();
    let mut renderer = Renderer::new(&device.load(&house.scene).unwrap(), settings).unwrap();
    for overlay in 0..settings.overlays {
        renderer.spawn(overlay, &drone).unwrap();
        renderer.set_overlays(overlay, &[overlay]).unwrap();
    }
    let mut frame = |step: usize| {
        let waypoint = |ahead: usize| house.tour[(step + ahead) % house.tour.len()];
        renderer
            .set_cameras(&[Camera::look_at(waypoint(0), waypoint(2), 80.0, 1.0); CAMERAS as usize])
            .unwrap();
        if settings.overlays > 0 {
            renderer.set_base(All, &[Pose::from_translation(waypoint(2)); CAMERAS as usize]).unwrap();
            renderer.set_joints(All, &[step as f32; 4 * CAMERAS as usize]).unwrap();
            renderer.reset(step as u32 % CAMERAS).unwrap();
        }
        assert!(renderer.render().unwrap().depth().iter().any(|depth| depth.is_finite()));
    };
    (0..WARM_UP).for_each(&mut frame);
    let counted = Region::new(ALLOCATOR);
    (WARM_UP..WARM_UP + FRAMES).for_each(&mut frame);
    counted.change().allocations + counted.change().reallocations
}

fn long_runs_keep_memory_flat() {
    let gpu_steps = std::env::var(GPU_RUN.1).map_or(GPU_RUN.0, |steps| steps.parse().unwrap());
    let cpu = Options { threads: Some(1), ..Backend::Cpu.into() };
    for (options, steps) in
        [(cpu, LONG_RUN), (Backend::Vulkan.into(), gpu_steps), (Backend::Cuda.into(), gpu_steps)]
    {
        match bitray::open_with(options) {
            Ok(device) => run_long(&device, steps),
            Err(error) => bitray_testing::skip(options.backend.name(), error),
        }
    }
}

/// The bytes on the heap, which also holds the CPU's buffers and whatever owns a GPU's.
fn heap() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// Spawns and despawns at every step, and now and then resizes, swaps a scene or replaces the renderer.
fn run_long(device: &Device, steps: u32) {
    const CYCLE: u32 = 200;
    // No two are alike, so the library must free each to stay level.
    let wall = |step: u32, face: f32| {
        let size = [2.0, 99.0, 99.0 + step as f32 / 64.0];
        Instance::new(Mesh::cuboid(size), Material::default()).at([face + 1.0, 0.0, 0.0])
    };
    let settings = Settings { width: 1, height: 1, overlays: 1, slots_per_overlay: 1, ..Settings::default() };
    let scene = |step| device.load(&[wall(step, 3.0)].into_iter().collect()).unwrap();
    let cycle = |lasting: &mut Renderer, first: u32| {
        Renderer::new(&scene(first), settings).unwrap().render().unwrap();
        for (step, phase) in (first..).zip(0..CYCLE) {
            if phase % 10 == 0 {
                lasting.resize(1 + phase % 7, 1 + phase % 3, 1 + phase % 4).unwrap();
                lasting.set_scene(0, &scene(step)).unwrap();
            }
            let face = 1.0 + (step % 2) as f32;
            let placement = lasting.spawn(0, &device.load_asset(&wall(step, face).into()).unwrap()).unwrap();
            assert!((lasting.render().unwrap().depth()[0] - face).abs() < 1e-5, "step {step}");
            lasting.despawn(placement).unwrap();
        }
        (heap(), device.library_usage().bytes)
    };
    let mut lasting = Renderer::new(&scene(0), settings).unwrap();
    lasting.set_overlays(0, &[0]).unwrap();
    cycle(&mut lasting, 0);
    let warm = cycle(&mut lasting, CYCLE);
    for first in (2 * CYCLE..steps).step_by(CYCLE as usize) {
        let now = cycle(&mut lasting, first);
        assert!(
            now.0 < warm.0 + RIPPLE && now.1 == warm.1,
            "{warm:?} became {now:?} at step {first} on {device:?}"
        );
    }
    drop(lasting);
    assert_eq!(device.library_usage().bytes, 0);
}
