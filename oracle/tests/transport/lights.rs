//! Every kind of light on a matte floor, against closed forms.

use crate::materials::NORMAL;
use crate::tracing::*;
use bitray_engine::{Atmosphere, Flatten, LightChange, Look, Subject};
use bitray_scene::AlphaMode;

const ALBEDO: Xyz = [0.8, 0.5, 0.3];
const LAMP: Xyz = [3.0, 4.0, 5.0];

/// A view of the origin from close by.
fn spot_meter() -> Camera {
    thin([-0.1, 0.02, 0.1], [0.0; 3])
}

/// Some things over a floor, which is the last instance.
fn stage(things: impl IntoIterator<Item = Instance>, lights: &[Light]) -> Scene {
    let instances = things.into_iter().chain([floor(Material::diffuse(ALBEDO))]).collect();
    Scene { instances, lights: lights.to_vec(), ..scene([]) }
}

fn direct(samples: u32) -> Settings {
    bouncing(1, path(samples))
}

/// The floor's radiance where a lamp's colour, times this factor, falls on it.
fn lit(factor: f64) -> Vector {
    vector(ALBEDO) * vector(LAMP) * (factor / PI)
}

fn point_light(position: Xyz) -> Light {
    Light::new(LightKind::Point { position }, LAMP)
}

/// The irradiance at the origin from a point of unit intensity.
fn from_point(position: Xyz) -> f64 {
    vector(position).dot(NORMAL) / vector(position).length().powi(3)
}

/// That from a level rectangle of unit radiance, by Lambert's formula.
fn from_rectangle([width, depth]: [f32; 2], center: Xyz) -> f64 {
    let corner = |[x, y]: [f32; 2]| (vector(center) + vector([x * width, y * depth, 0.0]) * 0.5).unit();
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner);
    let edge = |a: Vector, b: Vector| a.cross(b).length().atan2(a.dot(b)) * a.cross(b).unit().dot(NORMAL);
    (0..4).map(|k| edge(corners[k], corners[(k + 1) % 4])).sum::<f64>().abs() / 2.0
}

#[test]
fn punctual_lights_follow_their_laws_alone_and_together() {
    let position = [1.0, -0.5, 2.0];
    let spot = LightKind::Spot { position, direction: [0.0, 0.0, -1.0], inner_angle: 0.3, outer_angle: 0.7 };
    let cosine = vector(position).unit().dot(NORMAL);
    let cone = ((cosine - 0.7f64.cos()) / (0.3f64.cos() - 0.7f64.cos())).powi(2);
    let fade = 1.0 - (vector(position).length() / 3.0).powi(4);
    let cases = [
        ("point", point_light(position), from_point(position)),
        ("ranged", Light { range: Some(3.0), ..point_light(position) }, from_point(position) * fade),
        ("spot", Light::new(spot, LAMP), from_point(position) * cone),
        ("sun", Light::new(LightKind::Directional { direction: position.map(|x| -x) }, LAMP), cosine),
    ];
    for (name, light, factor) in &cases {
        for settings in [direct(4), whitted()] {
            assert_close(name, measure(&stage([], &[*light]), settings, spot_meter()), lit(*factor), 1e-4);
        }
    }
    let lamp = sheet(1.0, Material::emitter(LAMP), [-1.0, 1.0, 1.0]);
    let all = stage([lamp], &cases.map(|case| case.1));
    let sum = cases.iter().map(|case| case.2).sum::<f64>() + from_rectangle([1.0; 2], [-1.0, 1.0, 1.0]);
    assert_close("together", measure(&all, direct(16384), spot_meter()), lit(sum), 0.004);
}

#[test]
fn a_polygon_lights_by_lamberts_formula_however_it_is_placed() {
    for (side, center) in [(1.0, [0.7, -0.3, 1.5]), (6.0, [1.0, 0.0, 0.2]), (0.01, [1.0, 2.0, 3.0])] {
        let mirrored = Pose::from_scale([-side, side, 1.0]).with_translation(center);
        let lamp = sheet(1.0, Material::emitter(LAMP), center).with_transform(mirrored);
        for flatten in [Flatten::Always, Flatten::Never] {
            let scene = DEVICE.load_with(&stage([lamp.clone()], &[]), flatten).unwrap();
            let mut renderer = Renderer::new(&scene, direct(16384)).unwrap();
            renderer.set_camera(0, spot_meter()).unwrap();
            assert_close("polygon", image(&mut renderer)[0], lit(from_rectangle([side; 2], center)), 0.006);
        }
    }
}

#[test]
fn a_speck_of_a_filament_lights_by_its_area() {
    for (side, height) in [(1e-3, 10.0), (1e-3, 100.0), (5e-5, 10.0), (1e-4, 300.0)] {
        let speck = sheet(side, Material::emitter(LAMP.map(|value| value * 1e8)), [0.0, 0.0, height]);
        let expected = lit(1e8 * f64::from(side / height).powi(2));
        assert_close("speck", measure(&stage([speck], &[]), direct(64), spot_meter()), expected, 0.002);
    }
}

#[test]
fn a_panorama_with_a_sun_lights_by_its_integral_also_when_turned() {
    let Background::Equirectangular(sky) = sunny_sky() else { unreachable!() };
    let texel =
        |x: f64, y: f64| vector(sky.texels[y.clamp(0.0, 11.0) as usize * 24 + (x + 24.0) as usize % 24]);
    let filtered = |u: f64, v: f64| {
        let (x, y) = (u * 24.0 - 0.5, v * 12.0 - 0.5);
        let row = |y| texel(x.floor(), y).mix(texel(x.floor() + 1.0, y), x - x.floor());
        row(y.floor()).mix(row(y.floor() + 1.0), y - y.floor())
    };
    let wall = panel(1.0, Material::diffuse(ALBEDO), [0.0; 3]);
    let mut renderer =
        open(&Scene { background: sunny_sky(), ..scene([wall]) }, direct(8192), &[spot_meter()]);
    for yaw in [0.0, 1.0, -2.0] {
        let share = |k: u32| {
            let (u, v) = ((f64::from(k % 480) + 0.5) / 480.0, (f64::from(k / 480) + 0.5) / 240.0);
            let cosine = -polar(v * PI, (0.5 - u) * TAU + yaw).0[0];
            filtered(u, v) * (cosine.max(0.0) * (v * PI).sin() * TAU)
        };
        let expected = mean(&Vec::from_iter((0..480 * 240).map(share))) * vector(ALBEDO) * vector(GOLD);
        let atmosphere = Atmosphere { background_yaw: yaw as f32, background: GOLD, ..Atmosphere::default() };
        renderer.set_atmospheres(&[atmosphere]).unwrap();
        assert_close("panorama", image(&mut renderer)[0], expected, 0.01);
    }
}

#[test]
fn light_passes_windows_and_veils() {
    let (position, tint) = ([1.0, -0.5, 2.0], [0.9, 0.6, 0.4]);
    let cover = |material, height| sheet(20.0, material, [0.0, 0.0, height]);
    let veil = Material { specular: 0.0, ..blended(BLACK, 0.4) };
    let layers = |ior| [cover(window(tint, ior), 0.5), cover(veil.clone(), 0.7)];
    let covered = stage(layers(1.5), &[point_light(position)]);
    let open_share = vector(tint) * 0.6;
    let expected = lit(from_point(position)) * open_share;
    let passed = 1.0 - fresnel(vector(position).unit().dot(NORMAL), 1.5);
    assert_close("point", measure(&covered, direct(4), spot_meter()), expected * passed, 1e-4);
    assert_close("Whitted's shadow", measure(&covered, whitted(), spot_meter()), expected, 1e-4);

    // Both ways to find a wide lamp must see the same layers.
    let lamp = sheet(3.0, Material::emitter(LAMP), [0.5, 0.0, 1.0]);
    let actual = measure(&stage(layers(1.0).into_iter().chain([lamp]), &[]), direct(32768), spot_meter());
    assert_close("lamp", actual, lit(from_rectangle([3.0; 2], [0.5, 0.0, 1.0])) * open_share, 0.01);
}

#[test]
fn a_solid_absorbs_on_the_way_from_the_light_and_to_the_eye() {
    let (position, left) = ([0.6, 0.0, 0.8], [0.9, 0.5, 0.2]);
    let ink = Material { attenuation_color: left, attenuation_distance: 2.0, ..Material::glass(1.0) };
    let flooded = stage([slab(ink, [-1.0, 1.6])], &[point_light(position)]);
    let actual = measure(&flooded, path(16), thin([-3.0, 0.0, 4.0], [0.0; 3]));
    // The light is 1 m away, and the eye's ray has 2 m within.
    let transmittance = vector(left.map(|share| share.powf(1.5)));
    assert_close("flooded", actual, lit(from_point(position)) * transmittance, 1e-3);
}

#[test]
fn thousands_of_lamps_give_their_sum_with_far_less_noise_than_an_even_choice() {
    let center = |k: u16| [f32::from(k % 64) * 0.5 - 15.8, f32::from(k / 64) * 0.5 - 15.6, 0.7];
    let lamp = sheet(0.05, Material::emitter(LAMP), [0.0; 3]);
    let ceiling = stage((0..4096).map(|k| lamp.clone().at(center(k))), &[]);
    let samples = image(&mut open(&ceiling, sized(256, 256, direct(1)), &[spot_meter()]));
    let shares = (0..4096).map(|k| from_rectangle([0.05; 2], center(k)));
    let (sum, squares) = shares.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    assert_close("4096 lamps", mean(&samples), lit(sum), 0.02);

    let even = error(&[lit((4096.0 * squares - sum * sum).sqrt())], &[grey(0.0)]);
    let ratio = error(&samples, &vec![lit(sum); samples.len()]) / even;
    println!("error over that of an even choice: {ratio:.3}");
    assert!(ratio < 0.3);
}

#[test]
fn a_lamp_shines_by_its_textures() {
    let halves = |left: [u8; 4], right| {
        Some(Texture { nearest: true, ..Image::from_fn(2, 1, |x, _| [left, right][x as usize]).into() })
    };
    let [left, right] = [0.0, 1.0].map(|x| lit(from_rectangle([1.0, 2.0], [x, 0.0, 1.0])));
    let plain = Material::emitter(LAMP);
    let colored =
        Material { emissive_texture: halves([255, 0, 0, 255], [0, 255, 255, 255]), ..plain.clone() };
    let cut =
        |alpha_mode| Material { base_color_texture: halves([0; 4], [51; 4]), alpha_mode, ..plain.clone() };
    for (name, material, expected) in [
        ("textured", colored, left * vector([1, 0, 0]) + right * vector([0, 1, 1])),
        ("masked", cut(AlphaMode::Mask { cutoff: 0.1 }), right),
        ("blended", cut(AlphaMode::Blend), right * 0.2),
        ("unlit", unlit(WHITE), vector(ALBEDO) * (from_rectangle([2.0; 2], [0.5, 0.0, 1.0]) / PI)),
    ] {
        let stage = stage([sheet(2.0, material, [0.5, 0.0, 1.0])], &[]);
        assert_close(name, measure(&stage, direct(65536), spot_meter()), expected, 0.01);
    }
}

#[test]
fn an_overlay_shines_and_shades_in_the_worlds_that_have_it() {
    let (high, low) = ([0.0, 0.0, 2.0], [0.2, 0.0, 1.0]);
    let stage = stage([sheet(0.5, Material::emitter(LAMP), high)], &[]);
    let mut renderer = open(&stage, with_overlay(direct(16384)), &[spot_meter(); 2]);
    let placement = renderer.spawn(0, &load(sheet(2.0, Material::emitter(LAMP), [0.0; 3]))).unwrap();
    renderer.set_base(placement, &at(low)).unwrap();
    renderer.set_overlays(1, &[]).unwrap();
    let pixels = image(&mut renderer);
    assert_close("with the overlay", pixels[0], lit(from_rectangle([2.0; 2], low)), 0.005);
    assert_close("without it", pixels[1], lit(from_rectangle([0.5; 2], high)), 0.005);
}

#[test]
fn looks_and_light_changes_reach_the_light() {
    let [first, second] = [[-1.2, 0.0, 1.0], [1.0, 0.3, 0.8]];
    let things = [sheet(1.0, Material::emitter(LAMP), first), sheet(1.5, Material::diffuse(BLACK), second)];
    let mut renderer = open(&stage(things, &[point_light([0.0, 0.0, -9.0])]), direct(32768), &[spot_meter()]);
    renderer.define_looks(&[0, 1, 2].map(|id| [Subject::Instance(id)]), &[Material::emitter(LAMP)]).unwrap();
    let same = Look::default();
    let looks =
        [Look { emission: 3.0, ..same }, Look { material: 0.0, ..same }, Look { color: GOLD, ..same }];
    renderer.set_looks(&looks).unwrap();
    let change = LightChange { intensity: [0.5; 3], offset: [0.0, 1.0, 10.0], ..LightChange::default() };
    renderer.set_light_changes(1, &[change]).unwrap();
    let lamps = 3.0 * from_rectangle([1.0; 2], first) + from_rectangle([1.5; 2], second);
    let expected = lit(lamps + 0.5 * from_point([0.0, 1.0, 1.0])) * vector(GOLD);
    assert_close("varied", image(&mut renderer)[0], expected, 0.005);
}

#[test]
fn a_scene_with_no_light_stands_under_an_unseen_white_sky_until_it_borrows_some() {
    let bare = Scene { ambient: [0.3; 3], ..stage([], &[]) };
    let mut renderer =
        open(&bare, direct(64), &[spot_meter(), Camera::look_at(UP, [1.0, 0.0, 2.0], 9.0, 1.0)]);
    let pixels = image(&mut renderer);
    assert_close("white sky", pixels[0], vector(ALBEDO), 1e-4);
    assert_eq!(pixels[1], grey(0.0));
    let lighting = DEVICE.load(&Scene { lights: vec![point_light(UP)], ..scene([]) }).unwrap();
    renderer.set_environment(0, Some(&lighting)).unwrap();
    assert_close("borrowed", image(&mut renderer)[0], lit(1.0), 1e-4);
}
