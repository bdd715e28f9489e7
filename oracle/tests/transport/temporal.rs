//! Accumulation over frames, and upscaling.

use crate::tracing::*;
use bitray_core::film::jitter;

const SIDE: u32 = 32;

fn temporal(upscale: u32) -> Settings {
    Settings { temporal: true, upscale, ..sized(SIDE, SIDE, bouncing(2, path(1))) }
}

/// The image after so many more frames.
fn after(frames: u32, renderer: &mut Renderer) -> Vec<Vector> {
    (1..frames).for_each(|_| renderer.launch().unwrap());
    image(renderer)
}

/// A wall of soft checks, each about 3 pixels wide.
fn checked_wall() -> Scene {
    let checks = Image::from_fn(20, 20, |x, y| [(x + y) as u8 % 2 * 255, 12 * x as u8, 12 * y as u8, 255]);
    scene([panel(8.0, Material { unlit: true, ..Material::textured(checks) }, [2.0, 0.0, 0.0])])
}

fn stepped(left: f32) -> Camera {
    Camera::look_at([0.0, left, 0.0], [1.0, left, 0.0], 90.0, 1.0)
}

#[test]
fn the_jitter_is_haltons_with_a_period_of_16() {
    let first =
        [[0.5, 1.0 / 3.0], [0.25, 2.0 / 3.0], [0.75, 1.0 / 9.0], [0.125, 4.0 / 9.0], [0.625, 7.0 / 9.0]];
    assert_eq!([0, 1, 2, 3, 4].map(jitter), first);
    assert_eq!(jitter(15), [1.0 / 32.0, 16.0 / 27.0]);
    for frame in (1..64).chain([u32::MAX]) {
        assert_eq!(jitter(frame), jitter(frame % 16));
        assert_eq!(jitter(frame) == jitter(0), frame % 16 == 0);
    }
}

#[test]
fn frames_converge_toward_the_full_size_image() {
    let view = Camera::look_at([-2.4, 0.0, 1.0], [0.0, 0.0, 0.7], 40.0, 1.0);
    for (name, stage, camera) in [("wall", checked_wall(), stepped(0.0)), ("box", cornell_box(), view)] {
        let settings = Settings { temporal: false, samples: 128, ..temporal(1) };
        let reference = image(&mut open(&stage, settings, &[camera]));
        for upscale in [1, 2] {
            // One firefly can rule an image's error, so each is a mean over seeds.
            let (mut first, mut last, mut means) = (0.0, 0.0, Vec::new());
            for seed in 0..6 {
                let mut renderer = open(&stage, temporal(upscale), &[camera]);
                renderer.set_seed(seed);
                let images = [1, 47].map(|frames| after(frames, &mut renderer));
                means.push(mean(&images[1]));
                first += error(&images[0], &reference) / 6.0;
                last += error(&images[1], &reference) / 6.0;
            }
            assert_close("its mean", mean(&means), mean(&reference), 0.03);
            let ratio = last / first;
            println!("{name}, upscaled by {upscale}: error after 48 frames over the first's: {ratio:.3}");

            // The smooth wall has no noise, so at full size its first frame is all but right.
            assert!(ratio < 0.6 || last < 0.01);
        }
    }
}

#[test]
fn history_follows_a_moving_camera() {
    // A pixel is 0.125 m wide at the wall.
    for (pixels, most) in [(1.0, 0.5), (0.4, 1.0)] {
        let (mut renderer, end) = (ahead(&checked_wall(), temporal(2)), stepped(0.125 * pixels * 12.0));
        after(16, &mut renderer);
        for step in 1..=12 {
            renderer.set_camera(0, stepped(0.125 * pixels * step as f32)).unwrap();
            renderer.launch().unwrap();
        }
        let reference = image(&mut open(&checked_wall(), sized(SIDE, SIDE, path(64)), &[end]));
        let fresh = image(&mut open(&checked_wall(), temporal(2), &[end]));
        let ratio =
            error(&vectors(renderer.frame().unwrap().radiance()), &reference) / error(&fresh, &reference);
        println!("moving by {pixels} pixels: error over a first frame's: {ratio:.3}");
        assert!(ratio < most);
    }
}

#[test]
fn a_moving_overlay_leaves_no_ghost() {
    let wall = scene([panel(20.0, unlit(BLACK), [3.0, 0.0, 0.0])]);
    for (name, stage, upscale) in [("sky", scene([]), 1), ("wall", wall.clone(), 1), ("wall", wall, 2)] {
        let mut renderer = ahead(&stage, with_overlay(temporal(upscale)));
        renderer.spawn(0, &load(panel(1.0, unlit(WHITE), [2.0, 1.25, 0.0]))).unwrap();
        after(16, &mut renderer);
        for step in 1..=8 {
            renderer.set_base(All, &at([0.0, -0.3125 * step as f32, 0.0])).unwrap();
            renderer.launch().unwrap();
        }
        // The square has gone from columns 2..10 to 22..30, in rows 12..20.
        let pixels = vectors(renderer.frame().unwrap().radiance());
        let trail = pixels.chunks(32).flat_map(|row| &row[..18]).map(|pixel| pixel.0[0]).fold(0.0, f64::max);
        println!("brightest ghost on the {name}, upscaled by {upscale}: {trail:.4}");
        assert!(trail < 0.02);
        pixels[16 * 32 + 26].assert_near(grey(1.0), 0.02);
    }
}

#[test]
fn a_reset_drops_one_cameras_history() {
    let [mut kept, mut reset, mut fresh] =
        [(); 3].map(|()| open(&cornell_box(), temporal(2), &[box_view(); 2]));
    after(5, &mut kept);
    after(5, &mut reset);
    reset.reset(1).unwrap();
    fresh.set_frame_number(5);
    let ([kept, reset, fresh], half) = ([kept, reset, fresh].each_mut().map(image), (SIDE * SIDE) as usize);
    assert!(reset[..half] == kept[..half] && reset[half..] == fresh[half..] && kept[half..] != fresh[half..]);
}

#[test]
fn a_camera_that_paused_its_colour_remembers_no_darkness() {
    let wall = scene([panel(20.0, unlit(GOLD), [2.0, 0.0, 0.0])]);
    let mut renderer = open(&wall, temporal(2), &[Camera::default(); 2]);
    renderer.set_outputs(1, Outputs::default()).unwrap();
    after(2, &mut renderer);
    renderer.set_outputs(1, [Output::Radiance]).unwrap();
    image(&mut renderer).into_iter().for_each(|pixel| pixel.assert_near(vector(GOLD), 1e-4));
}
