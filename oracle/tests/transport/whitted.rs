//! The Whitted tracer against closed forms. Where the path tracer must agree, it is held to them too.

use crate::materials::NORMAL;
use crate::tracing::*;
use bitray_engine::Atmosphere;

/// A ray down to the origin, at an angle from the vertical, from -X.
fn falling(angle: f64) -> Camera {
    thin((polar(angle, PI) * 2.0).narrow(), [0.0; 3])
}

/// Some things, with one light that reaches nothing in place of the headlight.
fn in_the_dark(things: impl IntoIterator<Item = Instance>) -> Scene {
    let far_off = Light { range: Some(1.0), ..bulb([0.0, 0.0, 99.0], 0.0) };
    Scene { instances: things.into_iter().collect(), lights: vec![far_off], ..scene([]) }
}

/// The same between a red sky and green ground, so that each channel tells of one side.
fn between_colors(things: impl IntoIterator<Item = Instance>) -> Scene {
    let sides = [([1.0, 0.0, 0.0], 3.0), ([0.0, 1.0, 0.0], -3.0)];
    in_the_dark(things.into_iter().chain(sides.map(|(color, z)| sheet(200.0, unlit(color), [0.0, 0.0, z]))))
}

#[track_caller]
fn check_both(name: &str, scene: &Scene, limit: u32, camera: Camera, expected: Vector) {
    assert_close(name, measure(scene, bouncing(limit, whitted()), camera), expected, 5e-4);
    assert_close(name, measure(scene, bouncing(limit, path(8192)), camera), expected, 0.01);
}

#[test]
fn a_slab_sums_its_internal_reflections_and_absorbs_by_beer_and_lambert() {
    for (ior, angle, left) in [(1.5, 0.01, 1.0), (1.5, 1.3, 1.0), (2.4, 0.9, 1.0), (1.5, 0.9, 0.4)] {
        let glass =
            Material { attenuation_color: [left; 3], attenuation_distance: 0.3, ..Material::glass(ior) };
        let stage = between_colors([slab(glass, [-0.2, 0.0])]);
        let r = fresnel(f64::cos(angle), ior.into());
        let crossing = f64::from(left).powf(0.2 / 0.3 / (angle.sin() / f64::from(ior)).asin().cos());
        let once = (1.0 - r).powi(2) * crossing;
        let all = once / (1.0 - (r * crossing).powi(2));
        check_both("slab", &stage, 32, falling(angle), Vector([r + all * r * crossing, all, 0.0]));
        check_both("two bounces", &stage, 2, falling(angle), Vector([r, once, 0.0]));
    }
}

#[test]
fn nested_solids_reflect_and_displace_a_ray_by_their_relative_indices() {
    let angle: f64 = 0.9;
    let [in_water, in_glass] = [1.33, 1.8].map(|ior| (angle.sin() / ior).asin());
    let landing = 0.7 * in_water.tan() + 0.3 * in_glass.tan() + 0.5 * angle.tan();
    let passed = (1.0 - fresnel(angle.cos(), 1.33)) * (1.0 - fresnel(in_water.cos(), 1.8 / 1.33));
    let with_target = |x: f64| {
        let target = sheet(0.001, unlit(WHITE), [x as f32, 0.0, -1.5]);
        in_the_dark([
            slab(Material::glass(1.33), [-1.0, 0.0]),
            slab(Material::glass(1.8), [-0.6, -0.3]),
            target,
        ])
    };
    check_both("nested", &with_target(landing), 8, falling(angle), grey(passed * passed));
    assert_eq!(measure(&with_target(landing + 0.001), whitted(), falling(angle)), grey(0.0));
}

#[test]
fn a_camera_within_solids_sees_through_the_innermost() {
    let tinted =
        |left| Material { attenuation_color: [left; 3], attenuation_distance: 1.0, ..Material::glass(1.33) };
    let (target, camera) = (sheet(1.0, unlit(WHITE), [0.0; 3]), thin([0.0, 0.0, 2.0], [0.001, 0.0, 0.0]));
    let pool = slab(tinted(0.5), [-1.0, 4.0]);
    check_both("one", &in_the_dark([target.clone(), pool.clone()]), 8, camera, grey(0.25));
    let inner = slab(tinted(0.9), [1.5, 2.5]);
    check_both(
        "two",
        &in_the_dark([target.clone(), pool, inner]),
        8,
        camera,
        grey(0.9f64.sqrt() * 0.5f64.powf(1.5)),
    );
    let lid = sheet(20.0, tinted(0.5), [0.0, 0.0, 3.0]);
    check_both("an open mesh", &in_the_dark([target, lid]), 8, camera, grey(1.0));
}

#[test]
fn beyond_the_critical_angle_all_is_reflected() {
    let stage =
        in_the_dark([slab(Material::glass(1.5), [0.0, 5.0]), sheet(30.0, unlit(WHITE), [0.0, 0.0, 3.0])]);
    let critical = (1.0f64 / 1.5).asin();
    assert_eq!(fresnel((critical + 0.002).cos(), 1.0 / 1.5), 1.0);
    for angle in [0.5, critical - 0.01, critical + 0.002, 1.2] {
        check_both("from within", &stage, 8, falling(angle), grey(fresnel(angle.cos(), 1.0 / 1.5)));
    }
}

#[test]
fn a_stack_of_windows_follows_stokes() {
    let stage = between_colors((0..4).map(|k| sheet(100.0, window(WHITE, 1.5), [0.0, 0.0, -0.1 * k as f32])));
    let r = fresnel(0.5f64.cos(), 1.5);
    let passed = (1.0 - r) / (1.0 + 3.0 * r);
    for (settings, share) in [(whitted(), 0.003), (path(8192), 0.01)] {
        let actual = measure(&stage, bouncing(32, settings), falling(0.5));
        assert_close("four windows", actual, Vector([1.0 - passed, passed, 0.0]), share);
    }
}

/// Each face sends three rays on. With one sample, the buffer ends where that sample's room does.
#[test]
fn the_fullest_trees_keep_within_their_room() {
    let forking =
        Material { ior: 6.0, roughness: 0.0, transmission: 1.0, volume: true, ..blended(WHITE, 0.7) };
    let slabs = (0..12).map(|k| slab(forking.clone(), [-0.05, 0.0].map(|z| z - 0.1 * k as f32)));
    let (stage, mut last) = (between_colors(slabs), 0.0);
    for limit in [0, 1, 2, 3, 5, 8, Settings::MAX_BOUNCES] {
        let settings = bouncing(limit, whitted());
        let alone = measure(&stage, settings, falling(0.1));
        assert_eq!(image(&mut open(&stage, settings, &[falling(0.1); 3])), [alone; 3]);
        let total = alone.dot(grey(1.0));
        assert!(total >= last && total <= 1.0, "{total} after {last}");
        last = total;
    }
    assert!(last > 0.5, "{last}");
}

#[test]
fn a_matte_surface_glows_with_the_panoramas_irradiance() {
    // A clamped cosine keeps 2/3 of the first harmonic, and 1/4 of the second.
    let lean = Vector([0.5, -0.3, 0.2]);
    let harmonics = |d: Vector, [first, second]: [f64; 2]| {
        grey(1.5)
            + Vector([first * d.dot(lean), second * d.0[0] * d.0[1], second * (d.0[2].powi(2) - 1.0 / 3.0)])
    };
    let background = panorama(128, 64, |direction| harmonics(direction, [1.0; 2]));
    for (tilt, yaw) in [(0.2, 0.0), (1.3, 0.0), (2.0, 1.0)] {
        let (axis, card) = ([0.6, 0.8, 0.0], sheet(1.0, Material::diffuse(GOLD), [0.0; 3]));
        let normal = NORMAL.turned(vector(axis), tilt.into());
        let card = card.with_transform(turned(axis, tilt, [0.0; 3]));
        let stage = Scene { background: background.clone(), ..scene([card]) };
        let expected = harmonics(normal.turned(NORMAL, -f64::from(yaw)), [2.0 / 3.0, 0.25]) * vector(GOLD);
        for settings in [whitted(), path(8192)] {
            let mut renderer = open(&stage, settings, &[thin(normal.narrow(), [0.0; 3])]);
            renderer.set_atmospheres(&[Atmosphere { background_yaw: yaw, ..Atmosphere::default() }]).unwrap();
            assert_close("glow", image(&mut renderer)[0], expected, 0.004);
        }
    }
}

#[test]
fn compositing_over_a_colour_equals_rendering_on_it() {
    let veil = |color, alpha, center| panel(2.0, Material { specular: 0.0, ..blended(color, alpha) }, center);
    let things = [
        veil(RED, 0.3, [2.0, 0.4, 0.0]),
        veil(BLUE, 0.6, [2.5, -0.4, 0.3]),
        ball(0.5, unlit(GOLD), [3.0, 0.0, 0.0]),
    ];
    let stage = Scene { background: Background::Solid(GREEN), ambient: [0.4; 3], ..scene(things) };
    let settings = Settings { anti_aliasing: 2, ..sized(17, 13, whitted()) };
    let outputs = [Output::Radiance, Output::Alpha].into();
    let mut renderer = ahead(&stage, Settings { outputs, transparent_background: true, ..settings });
    let frame = renderer.render().unwrap();
    for alpha in [0.0, 0.3, 0.6, 0.72, 1.0] {
        assert!(frame.alpha().iter().any(|actual| (actual - alpha).abs() < 1e-6), "no alpha is {alpha}");
    }
    for (k, expected) in image(&mut ahead(&stage, settings)).into_iter().enumerate() {
        let behind = vector(GREEN) * f64::from(1.0 - frame.alpha()[k]);
        (vector(frame.radiance()[k]) + behind).assert_near(expected, 1e-5);
    }
}

#[test]
fn supersampling_is_the_mean_of_a_finer_image() {
    let stage =
        scene([ball(1.0, unlit(GOLD), [2.0, 0.3, 0.1]), ball(0.4, Material::glass(1.5), [0.9, -0.2, 0.0])]);
    let fine = image(&mut ahead(&stage, sized(28, 20, whitted())));
    let coarse = image(&mut ahead(&stage, Settings { anti_aliasing: 4, ..sized(7, 5, whitted()) }));
    for (k, pixel) in coarse.into_iter().enumerate() {
        let block: Vec<_> = (0..16).map(|n| fine[(k / 7 * 4 + n / 4) * 28 + k % 7 * 4 + n % 4]).collect();
        pixel.assert_near(mean(&block), 1e-3);
    }
}
