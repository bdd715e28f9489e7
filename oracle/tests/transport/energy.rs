//! Light is neither made nor lost: glowing enclosures, and white furnaces.

use crate::tracing::*;

fn faceted(radius: f32, material: Material) -> Instance {
    Instance::new(Mesh { normals: Vec::new(), ..Mesh::sphere(radius, 16) }, material)
}

/// A closed room whose walls emit 0.5 and reflect half.
fn glowing_room() -> Scene {
    scene([faceted(1.0, Material { emissive: [0.5; 3], ..Material::diffuse([0.5; 3]) })])
}

#[test]
fn a_glowing_sphere_of_albedo_one_half_sums_its_series() {
    for (limit, sum) in [(0, 0.5), (1, 0.75), (2, 0.875), (64, 1.0)] {
        let actual = measure(&glowing_room(), sized(8, 8, bouncing(limit, path(256))), Camera::default());
        assert_close(&format!("{limit} bounces"), actual, grey(sum), 0.004);
    }
}

#[test]
fn the_clamp_limits_only_light_that_has_bounced_twice() {
    let clamped = |limit, clamp| {
        measure(&glowing_room(), Settings { clamp, ..bouncing(limit, path(4096)) }, Camera::default())
    };
    assert_eq!(clamped(1, 1e-6), clamped(1, f32::INFINITY));
    assert_eq!(clamped(8, 100.0), clamped(8, f32::INFINITY));
    assert_close("all but cut off", clamped(8, 1e-6), clamped(1, 1e-6), 1e-4);
    // The second bounce adds twice at most: from a light's sample and from the material's.
    let added = (clamped(2, 0.01) - clamped(1, 0.01)).0[0];
    assert!((0.01..=0.02).contains(&added), "{added}");
}

/// Some things in a radiance of 1 from all around: found by chance, as a panorama, and as triangles.
fn furnaces(things: &[Instance]) -> [Scene; 3] {
    let bare = Scene { instances: things.to_vec(), ..scene([]) };
    let mut walled = bare.clone();
    walled.add(Instance::new(Mesh::cuboid([12.0; 3]), Material::emitter(WHITE)));
    let under = |background| Scene { background, ..bare.clone() };
    [under(Background::Solid(WHITE)), under(panorama(8, 4, |_| grey(1.0))), walled]
}

/// Fails unless every camera, in every furnace, sees from `least` to 1 in its brightest channel.
#[track_caller]
fn check_furnaces(name: &str, things: &[Instance], cameras: &[Camera], settings: Settings, least: f64) {
    const NOISE: f64 = 0.012;
    let pixels = (settings.width * settings.height) as usize;
    let mut values = Vec::new();
    for furnace in furnaces(things) {
        let images = image(&mut open(&furnace, bouncing(128, settings), cameras));
        values.extend(images.chunks(pixels).map(|image| mean(image).0.into_iter().fold(0.0, f64::max)));
    }
    values.sort_by(f64::total_cmp);
    let (low, high) = (values[0], values[values.len() - 1]);
    println!("furnace, {name}: {low:.4} to {high:.4}");
    assert!(low >= least - NOISE && high <= 1.0 + NOISE, "{name}: {values:?}");
}

#[track_caller]
fn check_sheet(name: &str, material: Material, least: f64) {
    let cameras = [0.05, 0.8, 1.3, 1.53].map(|angle| thin(polar(angle, 0.5).narrow(), [0.0; 3]));
    check_furnaces(name, &[sheet(1.0, material, [0.0; 3])], &cameras, path(16384), least);
}

#[test]
fn lossless_surfaces_vanish_in_a_furnace() {
    let plastic = |roughness| Material { roughness, ..Material::default() };
    let coated = |clearcoat_roughness, base| Material { clearcoat: 1.0, clearcoat_roughness, ..base };
    for (name, material) in [
        ("Lambertian", Material::diffuse(WHITE)),
        ("polished plastic", plastic(0.0)),
        ("glossy plastic", plastic(0.3)),
        ("matte plastic", plastic(1.0)),
        ("dense plastic", Material { ior: 3.0, specular: 0.6, ..plastic(0.4) }),
        ("tinted plastic", Material { specular_color: [20.0, 1.0, 0.0], ..plastic(0.2) }),
        ("brushed plastic", Material { anisotropy: 0.9, anisotropy_rotation: 1.0, ..plastic(0.1) }),
        ("polished coat", coated(0.0, plastic(0.6))),
        ("rough coat", coated(0.5, plastic(0.0))),
        ("mirror", Material::metal(WHITE, 0.0)),
        ("coated half mirror", coated(0.2, Material { metallic: 0.5, ..plastic(0.0) })),
        ("window", window(WHITE, 1.5)),
        ("coated cloudy window", coated(0.3, Material { transmission: 0.5, ..window(WHITE, 1.5) })),
        ("veil", blended(WHITE, 0.4)),
    ] {
        check_sheet(name, material, 1.0);
    }
}

#[test]
fn rough_metal_and_glass_vanish_too() {
    for roughness in [0.1, 0.4, 0.7, 1.0] {
        let metal = Material::metal(WHITE, roughness);
        check_sheet(&format!("metal {roughness}"), metal.clone(), 1.0);
        check_sheet(&format!("half metal {roughness}"), Material { metallic: 0.5, ..metal.clone() }, 1.0);
        check_sheet(&format!("brushed {roughness}"), Material { anisotropy: 0.8, ..metal }, 1.0);
        check_sheet(&format!("sheet {roughness}"), Material { roughness, ..window(WHITE, 1.5) }, 1.0);
    }
}

/// Head on, its facets reflect 1 - ln 2 at once. The rest is tinted twice.
#[test]
fn the_roughest_grey_metal_has_its_closed_form() {
    for furnace in furnaces(&[panel(1.0, Material::metal([0.5; 3], 1.0), [1.0, 0.0, 0.0])]) {
        let actual = measure(&furnace, path(16384), thin([0.0; 3], [1.0, 0.0, 0.0]));
        assert_close("roughest metal", actual, grey(0.5 * (1.0 - 2f64.ln()) + 0.25 * 2f64.ln()), 0.015);
    }
}

/// Lights from all over the sky, each for an equal solid angle, stand in for a radiance of 1.
#[test]
fn rough_metal_keeps_punctual_light_in_every_integrator() {
    const LIGHTS: u32 = 400;
    let light = |k| {
        let toward = polar((1.0 - (f64::from(k) + 0.5) / f64::from(LIGHTS)).acos(), f64::from(k) * 2.399_963);
        let kind = LightKind::Directional { direction: (toward * -1.0).narrow() };
        Light { kind, intensity: [TAU as f32 / LIGHTS as f32; 3], ..sun(0.0) }
    };
    let direct = Settings { integrator: Integrator::Direct, ..whitted() };
    for (roughness, angle) in [(0.6, 0.05), (0.6, 1.1), (1.0, 0.05), (1.0, 1.3)] {
        let floor = sheet(1.0, Material::metal(WHITE, roughness), [0.0; 3]);
        let lit = Scene { lights: (0..LIGHTS).map(light).collect(), ..scene([floor]) };
        for settings in [direct, whitted(), path(16384)] {
            let actual = measure(&lit, settings, thin(polar(angle, 0.5).narrow(), [0.0; 3]));
            assert_close(&format!("{} at {roughness}", settings.integrator), actual, grey(1.0), 0.02);
        }
    }
}

#[test]
fn solids_and_bent_normals_gain_nothing() {
    let smooth = |material| ball(1.0, material, [0.0; 3]);
    let bumps = Image::from_fn(16, 16, |x, y| [98 + 20 * (x % 4) as u8, 98 + 30 * (y % 3) as u8, 245, 255]);
    let bumpy = |material| smooth(Material { normal_texture: Some(bumps.clone().into()), ..material });
    let glass = |radius, ior| faceted(radius, Material::glass(ior));
    let overlapping = [-0.3, 0.3].map(|y| glass(0.7, 1.5 + y).at([0.0, y, 0.0]));
    let camera = [Camera::look_at([-4.0, 0.3, 0.2], [0.0; 3], 24.0, 1.0)];
    for (name, things, least) in [
        ("glass", vec![glass(1.0, 1.5)], 1.0),
        ("diamond cube", vec![Instance::new(Mesh::cuboid([1.3; 3]), Material::glass(2.4))], 1.0),
        ("nested", vec![glass(1.0, 1.5), glass(0.8, 1.33), glass(0.4, 1.0)], 1.0),
        ("white in glass", vec![glass(1.0, 1.33), faceted(0.5, Material::diffuse(WHITE))], 0.98),
        ("overlapping", overlapping.to_vec(), 0.98),
        ("rough glass", vec![faceted(1.0, Material { roughness: 0.3, ..Material::glass(1.5) })], 1.0),
        ("frosted glass", vec![faceted(1.0, Material { roughness: 1.0, ..Material::glass(1.5) })], 1.0),
        ("smooth rough metal", vec![smooth(Material::metal(WHITE, 1.0))], 0.985),
        ("smooth glass", vec![smooth(Material::glass(1.5))], 0.99),
        ("smooth plastic", vec![smooth(Material { roughness: 0.3, ..Material::default() })], 0.98),
        ("bumpy plastic", vec![bumpy(Material { clearcoat: 1.0, ..Material::default() })], 0.95),
        ("bumpy mirror", vec![bumpy(Material::metal(WHITE, 0.0))], 1.0),
    ] {
        check_furnaces(name, &things, &camera, sized(8, 8, path(256)), least);
    }
}
