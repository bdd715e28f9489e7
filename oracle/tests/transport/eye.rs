//! What the camera adds to a path: its aperture, its shutter, and the outputs beside radiance.

use crate::tracing::*;
use bitray_engine::Focus;

/// The length of a line of pixels, and how many of them lie in one unit of tangent.
const LENGTH: u32 = 64;
const SCALE: f64 = LENGTH as f64 / 2.0;

/// A glowing strip of this size, ahead of the default camera.
fn strip(size: [f32; 2], depth: f32) -> Instance {
    upright(Mesh::plane(size), Material::emitter(WHITE), [depth, 0.0, 0.0])
}

/// Fails unless a line's light is that of a strip 2 pixels wide, spread so far each way with this variance.
#[track_caller]
fn assert_spread(line: &[Vector], reach: f64, variance: f64) {
    let places = || line.iter().zip(0..).map(|(pixel, k)| (pixel.0[0], f64::from(k) + 0.5 - SCALE));
    let [total, time_sample] =
        [0, 2].map(|power| places().map(|(light, x)| light * x.powi(power)).sum::<f64>());
    assert_close("light in a line", grey(total), grey(2.0), 0.02);
    // The strip's own width adds 4/12, and the pixels' 1/12.
    assert_close("its variance", grey(time_sample / total), grey(variance + 5.0 / 12.0), 0.03);
    assert!(places().all(|(light, x)| light == 0.0 || x.abs() < reach + 1.5));
}

#[test]
fn the_circle_of_confusion_is_that_of_a_thin_lens() {
    for (depth, distance) in [(1.0, 4.0), (4.0, 1.0), (2.0, f32::INFINITY)] {
        let (focus, narrow) = (Focus { aperture: 0.4, distance }, depth * 2.0 / SCALE as f32);
        let radius = f64::from(focus.aperture * (1.0 / depth - 1.0 / distance)).abs() * SCALE;
        for (size, [width, height]) in [([narrow, 20.0], [LENGTH, 1]), ([20.0, narrow], [1, LENGTH])] {
            let mut renderer = ahead(&scene([strip(size, depth)]), sized(width, height, path(4096)));
            renderer.set_focus(0, focus).unwrap();
            assert_spread(&image(&mut renderer), radius, radius * radius / 4.0);
            renderer.set_samples(16).unwrap();
            renderer.set_focus(0, Focus { distance: depth, ..focus }).unwrap();
            assert_close("in focus", mean(&image(&mut renderer)[31..33]), grey(1.0), 1e-6);
        }
    }
}

#[test]
fn a_streak_is_speed_times_exposure() {
    for settings in [path(2048), Settings { anti_aliasing: 4, ..whitted() }] {
        let settings = with_overlay(Settings { blur: 40, ..sized(LENGTH, 1, settings) });
        let mut renderer = ahead(&scene([]), settings);
        renderer.spawn(0, &load(strip([0.125, 20.0], 2.0))).unwrap();
        let [open, close] = [-0.625, 0.625].map(|y| at([0.0, y, 0.0]));
        renderer.set_base(All, Motion::between(&open, &close)).unwrap();
        assert_spread(&image(&mut renderer), 10.0, 400.0 / 12.0);
    }
}

/// It covers the left quarter of the default camera's view.
fn quarter(material: Material) -> Instance {
    panel(8.0, material, [2.0, 5.0, 0.0])
}

#[test]
fn a_transparent_background_lowers_alpha_and_still_gives_light() {
    let outputs = [Output::Radiance, Output::Alpha, Output::RgbFloat].into();
    let settings = Settings { outputs, transparent_background: true, ..path(65536) };
    let veil = Material { specular: 0.0, ..blended(RED, 0.5) };
    for (material, alpha) in [(Material::diffuse(RED), 0.25), (veil, 0.125)] {
        let mut renderer =
            ahead(&Scene { background: Background::Solid(WHITE), ..scene([quarter(material)]) }, settings);
        let frame = renderer.render().unwrap();
        let actual = f64::from(frame.alpha()[0]);
        assert_close("alpha", grey(actual), grey(alpha), 0.03);
        assert_close("premultiplied", vector(frame.radiance()[0]), vector(RED) * actual, 1e-3);
        assert_close("straight", Vector(vector(frame.rgb_float()[0]).0.map(decode)), vector(RED), 1e-3);
    }
}

#[test]
fn guides_and_variance_are_those_of_a_pixels_samples() {
    let outputs = [Output::Radiance, Output::Albedo, Output::ShadingNormals, Output::Variance].into();
    let mut wall = quarter(Material { emissive: [2.0; 3], ..Material::diffuse(RED) });
    let leaning = Mesh { normals: vec![[0.0, 0.6, 0.8]; wall.mesh.positions.len()], ..(*wall.mesh).clone() };
    wall.mesh = leaning.into();
    for settings in [bouncing(0, path(64)), Settings { anti_aliasing: 8, ..whitted() }] {
        // Whitted's tracer would light the wall with a headlight if there were no other light.
        let stage = Scene { lights: vec![bulb([9.0, 0.0, 0.0], 0.0)], ..scene([wall.clone()]) };
        let mut renderer = ahead(&stage, Settings { outputs, ..settings });
        let frame = renderer.render().unwrap();
        assert_close("radiance", vector(frame.radiance()[0]), grey(0.5), 1e-5);
        assert_close("albedo", vector(frame.albedo()[0]), vector(RED) * 0.25, 1e-5);
        assert_close("normal", vector(frame.shading_normals()[0]), vector([-0.8, 0.0, 0.6]), 1e-3);
        assert_close("variance", vector(frame.variance()[0]), grey(4.0 * 0.25 * 0.75 / 63.0), 1e-5);
    }
}
