//! Lines that are exposed one after the other.

use crate::optics::sensing;
use crate::support::*;
use bitray_engine::{Lines, RollingShutter};

fn rolling(size: [u32; 2], shutter: RollingShutter) -> Settings {
    Settings { rolling_shutter: Some(shutter), ..with_overlay(sensing(size)) }
}

/// Two renderers in which a thing moves from one offset to another: as an overlay, and as its camera passes it.
fn passing(thing: Instance, settings: Settings, offsets: [Xyz; 2]) -> [Renderer; 2] {
    let mut moving = ahead(&Scene::default(), settings);
    let placement = moving.spawn(0, &load(thing.clone())).unwrap();
    moving.set_base(placement, Motion::between(&at(offsets[0]), &at(offsets[1]))).unwrap();
    let mut panning = ahead(&scene([thing]), settings);
    let [open, close] = offsets.map(|offset| Camera { position: offset.map(|x| -x), ..Camera::default() });
    panning.set_cameras(Motion::between(&open, &close)).unwrap();
    [moving, panning]
}

#[test]
fn skew_is_speed_times_readout() {
    // At this depth a pixel is 1/8 m. A bar one pixel wide moves 8 pixels along the lines while 32 are read.
    for (shutter, size, shift) in [
        (RollingShutter::rows(32), [0.125, 9.0], [0.0, -1.0, 0.0]),
        (RollingShutter::columns(32), [9.0, 0.125], [0.0, 0.0, -1.0]),
    ] {
        let bar = upright(Mesh::plane(size), unlit(WHITE), [2.0, -0.0625, -0.0625]);
        for mut renderer in passing(bar, rolling([32; 2], shutter), [[0.0; 3], shift]) {
            let frame = renderer.render().unwrap();
            for k in 0..32 * 32 {
                let (line, along) =
                    if shutter.lines == Lines::Rows { (k / 32, k % 32) } else { (k % 32, k / 32) };
                let is_bar = along == 16 + (8.0 * (line as f64 + 0.5) / 32.0).round() as usize;
                assert_eq!(
                    (frame.instance()[k] != MISS, frame.rgb()[k][0] == 255),
                    (is_bar, is_bar),
                    "pixel {k}"
                );
            }
        }
    }
}

#[test]
fn each_line_takes_the_nearest_step_and_only_world_points_are_free_of_skew() {
    for steps in [1, 4, 21, 1000] {
        let wall = panel(99.0, unlit(WHITE), [3.0, 0.0, 0.0]);
        let [_, mut renderer] =
            passing(wall, rolling([3, 21], RollingShutter::rows(steps)), [[0.0; 3], [-1.0, 0.0, 0.0]]);
        let frame = renderer.render().unwrap();
        for k in 0..63 {
            let (time, steps) = (3.0 - f64::from(frame.depth()[k]), f64::from(steps));
            assert!((time - ((k / 3) as f64 + 0.5) / 21.0).abs() < 0.5 / steps + 1e-6);
            assert!(((time * steps).fract() - 0.5).abs() < 1e-3, "{time} is not the middle of a step");
            let forward = [frame.points()[k][0], frame.camera_points()[k][0], 0.0];
            vector(forward).assert_near(Vector([3.0, 3.0 - time, 0.0]), 1e-5);
        }
    }
}

#[test]
fn a_spinning_lidar_sees_each_column_as_a_still_one_does_at_that_time() {
    let lens = Lens::Table(DEVICE.load_rays(&RayTable::spinning_even(9, 16, 20.0, -60.0)).unwrap());
    let camera = |time: f32| Camera { position: [-2.0, time - 0.3, 1.0], ..Camera::default() };
    let base = |time: f32| turned(UP, 2.0 * time, [-1.5, 0.0, 0.3 * time]);
    let joints = |time: f32| [0.5, -1.0, 0.3, 14.0].map(|speed| speed * time);
    let settings = rolling([16, 9], RollingShutter::columns(16));
    let [mut moving, mut still] =
        [settings, Settings { rolling_shutter: None, ..settings }].map(|settings| {
            let mut renderer = ahead(&still_life(), settings);
            renderer.set_lens(0, &lens).unwrap();
            renderer.spawn(0, &load(crane())).unwrap();
            renderer
        });
    moving.set_cameras(Motion::between(&camera(0.0), &camera(1.0))).unwrap();
    moving.set_base(All, Motion::between(&base(0.0), &base(1.0))).unwrap();
    moving.set_joints(All, Motion::between(&joints(0.0), &joints(1.0))).unwrap();
    let rolled = moving.render().unwrap();
    assert!(rolled.semantic().contains(&10));
    for column in 0..16 {
        let time = (column as f32 + 0.5) / 16.0;
        still.set_cameras(&camera(time)).unwrap();
        still.set_base(All, &base(time)).and(still.set_joints(All, &joints(time))).unwrap();
        let frame = still.render().unwrap();
        for k in (column..16 * 9).step_by(16) {
            assert_eq!(rolled.instance()[k], frame.instance()[k]);
            vector(rolled.rgb_float()[k]).assert_near(vector(frame.rgb_float()[k]), 1e-3);
            if frame.instance()[k] != MISS {
                vector(rolled.camera_points()[k]).assert_near(vector(frame.camera_points()[k]), 1e-4);
            }
        }
    }
}

#[test]
fn with_blur_each_line_is_exposed_for_the_rest_of_the_time_and_labelled_at_its_end() {
    // The wall comes within the far clip half way from open to close.
    let shutter = RollingShutter { readout: 0.75, ..RollingShutter::rows(512) };
    let settings = Settings { blur: 32, far: 2.0, ..rolling([1, 24], shutter) };
    for mut renderer in
        passing(panel(99.0, unlit(WHITE), [3.0, 0.0, 0.0]), settings, [[0.0; 3], [-2.0, 0.0, 0.0]])
    {
        let (colors, frame) = (radiance(&mut renderer), renderer.frame().unwrap());
        for (line, color) in colors.into_iter().enumerate() {
            let (end, depth) = ((line as f64 + 0.5) / 24.0 * 0.75 + 0.25, f64::from(frame.depth()[line]));
            color.assert_near(grey(((end - 0.5) / 0.25).clamp(0.0, 1.0)), 1.0 / 32.0);
            assert!(if end < 0.5 { depth.is_infinite() } else { (depth - (3.0 - 2.0 * end)).abs() < 0.003 });
        }
    }
}

#[test]
fn without_motion_it_gives_the_sharp_image_bit_for_bit() {
    let frame = |rolling_shutter: Option<RollingShutter>, blur, anti_aliasing| {
        let outputs = sensing([24, 17]).outputs.union(Outputs::PROBES);
        let lit =
            Settings { outputs, probes: 9, fidelity: Fidelity::VeryHigh, ..with_overlay(sensing([24, 17])) };
        let mut renderer =
            open(&showcase(), Settings { rolling_shutter, blur, anti_aliasing, ..lit }, &views());
        let (crane, base) = (renderer.spawn(0, &load(crane())).unwrap(), turned(GOLD, 1.0, [-2.0, 0.0, 0.5]));
        renderer.set_base(crane, &base).and(renderer.set_joints(crane, &[0.3, -0.7, 0.2, 9.0])).unwrap();
        if rolling_shutter.is_some() {
            renderer.set_cameras(Motion::between(&views(), &views())).unwrap();
            renderer.set_base(crane, Motion::between(&base, &base)).unwrap();
        }
        snapshot(&mut renderer)
    };
    for anti_aliasing in [1, 2] {
        let (sharp, slow) =
            (frame(None, 0, anti_aliasing), RollingShutter { readout: 0.3, ..RollingShutter::rows(7) });
        for (shutter, blur) in [(RollingShutter::rows(17), 0), (RollingShutter::columns(24), 0), (slow, 3)] {
            assert_same(&sharp, &frame(Some(shutter), blur, anti_aliasing));
        }
    }
}

#[test]
fn shutters_that_make_no_sense_are_refused() {
    let (scene, rows) = (DEVICE.load(&Scene::default()).unwrap(), RollingShutter::rows(8));
    let with = |shutter, blur| Settings { blur, ..rolling([8; 2], shutter) };
    for settings in [
        with(RollingShutter::rows(0), 0),
        with(RollingShutter { readout: 0.5, ..rows }, 0),
        with(rows, 2),
        with(RollingShutter { readout: f32::NAN, ..rows }, 2),
        with(RollingShutter { readout: 0.5, ..rows }, 9),
        Settings { outputs: Outputs::BACKWARD, ..with(rows, 0) },
    ] {
        assert!(Renderer::new(&scene, settings).is_err(), "{settings:?}");
    }
}
