//! Saving a progressive render, and taking it up again.

use crate::progressive::{in_box, progressive};
use crate::tracing::*;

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

/// With `BITRAY_WRITE_CHECKPOINT` set, it writes that file first. Only a new pixel version is a reason to.
#[test]
fn a_saved_checkpoint_of_version_1_opens() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/version-1.bitfilm");
    let small = |samples| in_box(sized(3, 2, progressive(samples)));
    if std::env::var_os("BITRAY_WRITE_CHECKPOINT").is_some() {
        std::fs::write(file, checkpoint_of(small(4))).unwrap();
    }
    let mut renderer = small(4);
    renderer.resume(&std::fs::read(file).unwrap()).unwrap();
    assert_same(&snapshot(&mut small(8)), &snapshot(&mut renderer));
}
