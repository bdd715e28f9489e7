//! Steady frames allocate nothing. The allocator counts for the whole process, so this is one test alone.

use bitray::{All, Backend, Camera, Fidelity, Options, Outputs, Pose, Renderer, Settings};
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

#[test]
fn steady_frames_allocate_nothing() {
    let counted = Region::new(ALLOCATOR);
    std::hint::black_box(Box::new(0));
    assert_eq!(counted.change().allocations, 1, "the counter must work");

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
