//! Motion blur.

use crate::support::*;
use bitray_scene::{Joint, Part};
use std::f32::consts::TAU;

fn blurred(side: u32, blur: u32) -> Settings {
    Settings { blur, ..with_overlay(square(side, Fidelity::Low)) }
}

#[test]
fn a_streak_is_as_long_as_speed_times_exposure_and_keeps_its_light() {
    // At this depth a pixel is 1/8 m. A bar one pixel wide moves 8 pixels, against the camera or with it.
    let bar = upright(Mesh::plane([0.125, 9.0]), unlit(WHITE), [2.0, -0.0625, 0.0]);
    let mut moving = ahead(&Scene::default(), blurred(32, 16));
    let placement = moving.spawn(0, &load(bar.clone())).unwrap();
    moving.set_base(placement, Motion::between(&at([0.0, 1.0, 0.0]), &Pose::IDENTITY)).unwrap();
    let mut panning = ahead(&scene([bar]), blurred(32, 16));
    let open = Camera { position: [0.0, -1.0, 0.0], ..Camera::default() };
    panning.set_cameras(Motion::between(&open, &Camera::default())).unwrap();

    for mut renderer in [moving, panning] {
        for (x, pixel) in radiance(&mut renderer)[..32].iter().enumerate() {
            let share = match x {
                9..=15 => 1.0 / 8.0,
                8 | 16 => 1.0 / 16.0,
                _ => 0.0,
            };
            pixel.assert_near(grey(share), 1e-6);
        }
        let ids = &renderer.frame().unwrap().instance()[..32];
        assert!((0..32).all(|x| (ids[x] != MISS) == (x == 16)), "labels are not those of shutter close");
    }
}

#[test]
fn without_motion_blur_gives_the_sharp_image_bit_for_bit() {
    let frame = |blur, anti_aliasing, explicit: bool| {
        let mut renderer = open(
            &showcase(),
            Settings { blur, anti_aliasing, ..with_overlay(square(24, Fidelity::VeryHigh)) },
            &views(),
        );
        let (crane, base, joints) = (
            renderer.spawn(0, &load(crane())).unwrap(),
            turned(GOLD, 1.0, [-2.0, 0.0, 0.5]),
            [0.3, -0.7, 0.2, 9.0],
        );
        renderer.set_base(crane, &base).unwrap();
        renderer.set_joints(crane, &joints).unwrap();
        if explicit {
            renderer.set_cameras(Motion::between(&views(), &views())).unwrap();
            renderer.set_base(crane, Motion::between(&base, &base)).unwrap();
            renderer.set_joints(crane, Motion::between(&joints, &joints)).unwrap();
        }
        snapshot(&mut renderer)
    };
    for (blur, anti_aliasing) in [(1, 1), (8, 1), (3, 3)] {
        let sharp = frame(0, anti_aliasing, false);
        assert_same(&sharp, &frame(blur, anti_aliasing, false));
        assert_same(&sharp, &frame(blur, anti_aliasing, true));
    }
}

#[test]
fn an_overlay_with_one_pose_blurs_exactly_as_the_scene_does() {
    let thing = ball(0.7, Material::textured(pattern(8, 8)), [0.0; 3]);
    let (pose, settings) = (
        turned(GOLD, 1.0, [0.0, 0.0, 0.5]),
        Settings { blur: 4, ..with_overlay(square(24, Fidelity::Medium)) },
    );
    let mut renderers =
        [Scene::default(), scene([thing.clone().with_transform(pose)])].map(|scene| ahead(&scene, settings));
    let placement = renderers[0].spawn(0, &load(thing)).unwrap();
    renderers[0].set_base(placement, Motion::between(&Pose::IDENTITY, &pose)).unwrap();
    renderers[0].set_base(placement, &pose).unwrap();
    let [moving, fixed] = renderers.map(|mut renderer| {
        renderer.set_cameras(Motion::between(&look([-3.0, 1.0, 1.0], [0.0; 3]), &views()[0])).unwrap();
        snapshot(&mut renderer)
    });
    assert_same(&fixed, &moving);
}

#[test]
fn blur_is_the_linear_mean_of_sharp_frames_at_the_middles_of_equal_steps() {
    // The base swings about a vertical line off its origin and rises along it.
    let swing = |time: f32| turned(UP, 2.5 * time, [-1.0, 0.0, 0.3 * time]) * at([0.0, 0.8, 0.3]);
    let joints = |time: f32| [0.5, -1.0, 0.3, 14.0].map(|speed| speed * time);
    let camera = |time: f32| Camera { position: [-4.5, 0.3 + time, 1.8], ..views()[0] };
    let [mut sharp, mut smooth] = [0, 4].map(|blur| {
        open(&still_life(), Settings { blur, ..with_overlay(square(32, Fidelity::Medium)) }, &views()[..1])
    });
    for renderer in [&mut sharp, &mut smooth] {
        renderer.spawn(0, &load(crane())).unwrap();
    }
    let mut mean = vec![grey(0.0); 32 * 32];
    for time in [0.125, 0.375, 0.625, 0.875] {
        sharp.set_cameras(&camera(time)).unwrap();
        sharp.set_base(All, &swing(time)).unwrap();
        sharp.set_joints(All, &joints(time)).unwrap();
        sharp.set_scale(All, &[1.0 + time; 3]).unwrap();
        mean.iter_mut().zip(radiance(&mut sharp)).for_each(|(sum, pixel)| *sum = *sum + pixel * 0.25);
    }
    smooth.set_cameras(Motion::between(&camera(0.0), &camera(1.0))).unwrap();
    smooth.set_base(All, Motion::between(&swing(0.0), &swing(1.0))).unwrap();
    smooth.set_joints(All, Motion::between(&joints(0.0), &joints(1.0))).unwrap();
    smooth.set_scale(All, Motion::between(&[1.0; 3], &[2.0; 3])).unwrap();
    radiance(&mut smooth).into_iter().zip(mean).for_each(|(pixel, mean)| pixel.assert_near(mean, 1e-4));
}

#[test]
fn a_propeller_keeps_every_turn() {
    // The blade is a quadrant. In three whole turns it ends where it began, yet covers each pixel a quarter of the time.
    let blade = Part {
        joint: Joint::Revolute { axis: [1.0, 0.0, 0.0] },
        ..panel(4.0, unlit(WHITE), [2.0, 2.0, 2.0]).into()
    };
    let mut renderer = ahead(&Scene::default(), blurred(8, 64));
    let propeller = renderer.spawn(0, &load(Asset { parts: vec![blade] })).unwrap();
    renderer.set_joints(propeller, Motion::between(&100.0, &(100.0 + 3.0 * TAU))).unwrap();
    radiance(&mut renderer).into_iter().for_each(|pixel| pixel.assert_near(grey(0.25), 1e-5));
}

#[test]
fn poses_for_each_sample_colour_the_frame_until_the_base_is_set_again() {
    let mut renderer = ahead(&Scene::default(), blurred(2, 4));
    let tile = renderer.spawn(0, &load(panel(1.0, unlit(WHITE), [2.0, 0.0, 0.0]))).unwrap();
    let [top_left, top_right, bottom_left] = [[0.0, 1.0, 1.0], [0.0, -1.0, 1.0], [0.0, 1.0, -1.0]].map(at);
    let check = |renderer: &mut Renderer, shares: [f64; 4]| {
        radiance(renderer)
            .into_iter()
            .zip(shares)
            .for_each(|(pixel, share)| pixel.assert_near(grey(share), 1e-6));
        assert_eq!(renderer.frame().unwrap().instance(), [MISS, MISS, 0, MISS]);
    };
    renderer.set_base(tile, &bottom_left).unwrap();
    renderer.set_sample_poses(All, &[top_left, top_right, top_left, top_left]).unwrap();
    check(&mut renderer, [0.75, 0.25, 0.0, 0.0]);
    renderer.set_base(tile, &bottom_left).unwrap();
    check(&mut renderer, [0.0, 0.0, 1.0, 0.0]);
}
