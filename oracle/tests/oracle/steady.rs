//! A steady training step only enqueues: no copy from the host, no wait, no allocation and no more launches.

use crate::spy::{Command, Tamper, spy};
use crate::support::*;
use bitray_core::{Integrator, Preset};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call passes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises pass on unchanged.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Clone, Copy, Debug)]
enum Posing {
    Joints,
    Parts,
    Samples,
}

/// A step of a batch with a crane for each camera, whose inputs are in device memory, after a warm-up.
fn stepper(device: &Device, count: usize, posing: Posing) -> impl FnMut() + use<> {
    let settings = Settings { width: 2, height: 2, overlays: count as u32, ..with_overlay(everything()) };
    let (cameras, poses, joints) = (vec![views()[0]; count], vec![at(UP); 12 * count], vec![0.5; 4 * count]);
    let (mut renderer, crane) =
        (open_on(device, &still_life(), settings, &cameras), device.load_asset(&crane()).unwrap());
    for index in 0..count as u32 {
        renderer.spawn(index, &crane).unwrap();
        renderer.set_overlays(index, &[index]).unwrap();
    }
    fn moving<T>(values: &[T]) -> Motion<'_, T> {
        Motion::between(on_device(values), on_device(values))
    }
    let mut step = move || {
        renderer.set_cameras(moving(&cameras)).unwrap();
        match posing {
            Posing::Joints => {
                renderer.set_base(All, moving(&poses[..count])).and(renderer.set_joints(All, moving(&joints)))
            }
            Posing::Parts => renderer.set_part_poses(All, moving(&poses[..6 * count])),
            Posing::Samples => renderer
                .set_part_poses(All, on_device(&poses[..6 * count]))
                .and(renderer.set_sample_poses(All, on_device(&poses))),
        }
        .unwrap();
        renderer.launch().unwrap();
        renderer.output_on_device(Output::Rgb).unwrap();
    };
    step();
    step();
    step
}

#[test]
fn a_step_is_the_same_few_device_commands_at_any_batch_size() {
    for posing in [Posing::Joints, Posing::Parts, Posing::Samples] {
        let [small, large] = [1, 300].map(|count| {
            let (device, commands) = spy(Tamper::Nothing);
            let mut step = stepper(&device, count, posing);
            commands.try_iter().for_each(drop);
            step();
            commands.try_iter().collect::<Vec<_>>()
        });
        assert_eq!(small, large);
        assert!(small.iter().any(|command| matches!(command, Command::Launch(_))));
        for command in small {
            assert!(
                matches!(command, Command::Launch(_) | Command::Import(_) | Command::Copy(_)),
                "{posing:?}: {command:?}"
            );
        }
    }
}

pub fn allocations(work: impl FnOnce()) -> u64 {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[test]
fn a_step_allocates_nothing_from_device_or_host_inputs() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1)))), 1);
    for posing in [Posing::Joints, Posing::Parts, Posing::Samples] {
        // Borrowed, so that dropping the renderer is not counted: that may grow the library's list of free ranges.
        let mut step = stepper(&DEVICE, 5, posing);
        assert_eq!(allocations(&mut step), 0, "{posing:?}");
    }
    let mut renderer = open(&still_life(), with_overlay(everything()), &views());
    let crane = renderer.spawn(0, &load(crane())).unwrap();
    let mut step = || {
        renderer.set_cameras(&views()).unwrap();
        renderer.set_base(crane, &at(UP)).unwrap();
        renderer.set_joints(All, &[0.5; 4]).unwrap();
        renderer.reset(1).unwrap();
        renderer.render().unwrap();
    };
    step();
    assert_eq!(allocations(step), 0);
}

#[test]
fn a_frame_by_way_of_the_film_allocates_nothing() {
    let direct = Settings { width: 3, height: 2, bloom: 0.1, ..Settings::default() };
    let whitted = Settings { integrator: Integrator::Whitted, ..direct };
    for settings in [direct, whitted, direct.with_preset(Preset::Realtime)] {
        let mut renderer = open(&still_life(), settings, &views());
        let mut step = || renderer.set_cameras(&views()).and_then(|()| renderer.render().map(drop)).unwrap();
        step();
        assert_eq!(allocations(step), 0, "{settings:?}");
    }
}
