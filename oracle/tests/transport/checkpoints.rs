//! Saving a progressive render, and taking it up again.

use crate::progressive::{in_box, progressive};
use crate::tracing::*;
use bitray_engine::{Atmosphere, Checkpoint};

fn checkpoint_of(mut renderer: Renderer) -> Vec<u8> {
    renderer.launch().unwrap();
    renderer.checkpoint().unwrap()
}

#[test]
fn a_render_resumed_on_another_backend_has_the_same_bits() {
    let (mut first, settings) = (in_box(progressive(16)), progressive(48));
    let (so_far, checkpoint) = (snapshot(&mut first), first.checkpoint().unwrap());
    let device = Device::new(bitray_oracle::flushing_backend()).unwrap();
    let tight = Settings { memory_budget: Some(1536), ..settings };
    let mut second = open_on(&device, &cornell_box(), tight, &[box_view()]);
    second.resume(&checkpoint).unwrap();
    assert_same(&so_far, &second.frame().unwrap().into());

    first.set_samples(48).unwrap();
    let expected = snapshot(&mut in_box(progressive(64)));
    [first, second].iter_mut().for_each(|renderer| assert_same(&expected, &snapshot(renderer)));
}

#[track_caller]
fn assert_refused(mut renderer: Renderer, checkpoint: &[u8], reason: &str) {
    let message = renderer.resume(checkpoint).unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn a_checkpoint_of_something_else_is_refused() {
    let settings = progressive(4);
    let checkpoint = checkpoint_of(in_box(settings));
    let mut seeded = in_box(settings);
    seeded.set_seed(1);
    for other in [
        seeded,
        open(&gallery(), settings, &[box_view()]),
        open(&cornell_box(), settings, &views()[..1]),
        in_box(bouncing(9, settings)),
        in_box(Settings { clamp: 50.0, ..settings }),
    ] {
        assert_refused(other, &checkpoint, "another scene");
    }
    assert_refused(in_box(sized(5, 7, settings)), &checkpoint, "another size");
    assert_refused(in_box(Settings { progressive: false, ..settings }), &checkpoint, "progressive");
    let unguided = checkpoint_of(in_box(Settings { outputs: [Output::Rgb].into(), ..settings }));
    assert_refused(in_box(settings), &unguided, "no albedo");
    assert!(in_box(settings).checkpoint().is_err());
}

#[test]
fn a_damaged_checkpoint_is_refused_and_changes_nothing() {
    let mut renderer = in_box(progressive(4));
    renderer.launch().unwrap();
    let checkpoint = renderer.checkpoint().unwrap();
    for place in 0..checkpoint.len() {
        let mut flipped = checkpoint.clone();
        flipped[place] ^= 1;
        for damaged in [&flipped, &checkpoint[..place]] {
            assert!(matches!(renderer.resume(damaged), Err(Error::Checkpoint(_))), "byte {place}");
        }
    }
    assert_same(&snapshot(&mut in_box(progressive(8))), &snapshot(&mut renderer));
}

/// Each change is far too small for any one sample to be likely to show it.
#[test]
fn a_world_is_known_by_its_content() {
    let speck = |color| Instance::new(Mesh::sphere(1e-4, 4), Material::matte(color));
    let world = |device: &Device, change: usize| {
        let nudge = |k| if change == k { 1e-6 } else { 0.0 };
        let mut scene = cornell_box();
        scene.add(speck([0.5 + nudge(1), 0.5, 0.5]).at([nudge(2), 0.0, 0.5]));
        scene.lights.push(bulb([0.0, nudge(3), 90.0], 0.0));
        let mut renderer = open_on(device, &scene, with_overlay(progressive(1)), &[box_view()]);
        let placement =
            renderer.spawn(0, &device.load_asset(&speck([0.5 + nudge(4); 3]).into()).unwrap()).unwrap();
        renderer.set_base(placement, &at([0.0, 0.0, 0.25 + nudge(5)])).unwrap();
        renderer.set_atmospheres(&Atmosphere { background_yaw: nudge(6), ..Atmosphere::default() }).unwrap();
        renderer
    };
    let checkpoint = checkpoint_of(world(&DEVICE, 0));
    for change in 1..=6 {
        assert_refused(world(&DEVICE, change), &checkpoint, "another scene");
    }
    // Something else in the library moves every address.
    let device = Device::new(bitray_oracle::backend()).unwrap();
    let _other = device.load(&gallery()).unwrap();
    world(&device, 0).resume(&checkpoint).unwrap();
}

#[test]
fn a_checkpoint_gives_its_frame_with_no_world() {
    for transparent_background in [false, true] {
        let settings =
            Settings { outputs: Outputs::SHADED, denoise: false, transparent_background, ..progressive(4) };
        let mut renderer = open(&gallery(), settings, &views());
        let (expected, bytes) = (snapshot(&mut renderer), renderer.checkpoint().unwrap());
        assert_same(
            &expected,
            &Checkpoint::open(&bytes).unwrap().develop(&DEVICE).unwrap().frame().unwrap().into(),
        );
    }
}

/// That file never changes.
#[test]
fn a_saved_checkpoint_of_version_1_opens_whole_and_takes_no_more_samples() {
    let bytes = include_bytes!("../../../tests/data/version-1.bitfilm");
    let checkpoint = Checkpoint::open(bytes).unwrap();
    assert_eq!((checkpoint.pixel_version(), checkpoint.samples()), (1, 4));
    let stored: Vec<f32> = bytes[48..].as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
    let plane = |k: usize| {
        stored[24 * k..][..24].chunks(4).map(|texel| [texel[0], texel[1], texel[2]]).collect::<Vec<_>>()
    };
    let mut developed = checkpoint.develop(&DEVICE).unwrap();
    let frame = developed.frame().unwrap();
    assert_eq!((frame.radiance(), frame.albedo()), (&plane(0)[..], &plane(2)[..]));
    assert!(frame.radiance().iter().any(|pixel| pixel[0] > 0.0));
    assert_refused(in_box(sized(3, 2, progressive(4))), bytes, "another pixel version");
}
