//! The library stores each distinct thing once, for as long as it is needed.

use crate::spy::{Command, Tamper, spy};
use crate::support::*;
use bitray_engine::backend::Content;

fn tiled(tint: u32) -> Scene {
    let mut scene = still_life();
    scene.instances[0] = floor(Material::textured(Image::from_fn(8, 8, |x, y| (tint + x * y).to_le_bytes())));
    scene
}

#[test]
fn equal_content_is_stored_once_even_if_it_was_built_twice() {
    let (device, commands) = spy(Tamper::Nothing);
    let first = (device.load(&showcase()).unwrap(), device.load_asset(&crane()).unwrap());
    let usage = device.library_usage();
    assert!(commands.try_iter().count() > 0);
    let second = (device.load(&showcase()).unwrap(), device.load_asset(&crane()).unwrap());
    assert_eq!((first.0 == second.0, device.library_usage(), commands.try_iter().count()), (true, usage, 0));

    // Another scene of the same meshes and textures adds little: its head, its lights and its sources.
    let _dark = device.load(&Scene { lights: Vec::new(), ..showcase() }).unwrap();
    assert!(device.library_usage().bytes - usage.bytes <= 3 * 128);
}

#[test]
fn swapping_one_worlds_texture_changes_it_alone_and_builds_no_tree() {
    let (device, commands) = spy(Tamper::Nothing);
    let mut renderer = open_on(&device, &tiled(0), settings(Fidelity::Medium), &[views()[0]; 2]);
    let before = camera_of(&renderer.render().unwrap(), 0);
    assert!(commands.try_iter().collect::<Vec<_>>().contains(&Command::Store(Content::TriangleTree)));
    renderer.set_scene(1, &device.load(&tiled(0xFF00)).unwrap()).unwrap();
    let frame = renderer.render().unwrap();
    assert!(
        !commands
            .try_iter()
            .any(|command| matches!(command, Command::Store(Content::TriangleTree | Content::InstanceTree)))
    );
    assert_same(&before, &camera_of(&frame, 0));
    assert_same(
        &snapshot(&mut open(&tiled(0xFF00), settings(Fidelity::Medium), &views()[..1])),
        &camera_of(&frame, 1),
    );
    assert!(before.compare(&camera_of(&frame, 1)).is_err());
}

#[test]
fn a_thousand_cycles_of_creating_swapping_and_dropping_leave_nothing_behind() {
    let device = Device::new(bitray_oracle::backend()).unwrap();
    let settings = with_overlay(square(1, Fidelity::Low));
    let mut lasting = open_on(&device, &Scene::default(), settings, &[Camera::default()]);
    let mut sizes = Vec::new();
    for cycle in 0..1000u16 {
        // Freed addresses come back with other content, so each cycle checks what it sees.
        let depth = 2.0 + f32::from(cycle);
        let wall = |x| {
            panel(
                1.0,
                Material::textured(Image::from_fn(2, 2, |_, _| u32::from(cycle).to_le_bytes())),
                [x, 0.0, 0.0],
            )
        };
        let mut passing = open_on(&device, &scene([wall(depth)]), settings, &[Camera::default()]);
        assert_eq!(passing.render().unwrap().depth(), [depth]);
        lasting.set_scene(0, &device.load(&scene([wall(depth + 0.5)])).unwrap()).unwrap();
        let placement = lasting.spawn(0, &device.load_asset(&wall(depth - 0.5).into()).unwrap()).unwrap();
        assert_eq!(lasting.render().unwrap().depth(), [depth - 0.5]);
        lasting.despawn(placement).unwrap();
        assert_eq!(lasting.render().unwrap().depth(), [depth + 0.5]);
        sizes.push(device.library_usage().bytes);
    }
    assert!(sizes.iter().all(|&size| size == sizes[0]));
    drop(lasting);
    assert_eq!(device.library_usage().bytes, 0);
}

#[test]
fn threads_can_load_render_and_drop_the_same_content_at_once() {
    let device = Device::new(bitray_oracle::backend()).unwrap();
    let frame = |tint| snapshot(&mut open_on(&device, &tiled(tint), square(8, Fidelity::Medium), &views()));
    let expected = [frame(0), frame(99)];
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..40).for_each(|k| assert_same(&expected[k as usize % 2], &frame(k % 2 * 99))));
        }
    });
    assert_eq!(device.library_usage().bytes, 0);
}
