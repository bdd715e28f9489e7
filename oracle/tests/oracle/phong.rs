//! The fidelity `phong`, against the formulas of OpenGL 2.1, section 2.14. Python's tests hold it to MuJoCo itself.

use crate::support::*;
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::layout::{self, Quad, decode as decode_record, put};
use bitray_core::packed::{Kind, Packed, seal};
use bitray_engine::{Flatten, PackedScene};
use bitray_scene::{Fog, Haze, PhongLight, PhongMaterial, PhongScene};
use std::f32::consts::PI;
use std::sync::Arc;

const COLOR: Xyz = [0.8, 0.5, 0.3];
const SHINY: PhongMaterial = PhongMaterial {
    specular: 0.6,
    shininess: 20.0,
    reflectance: 0.0,
    back_alpha: 1.0,
    casts_shadows: true,
    texture: None,
};

/// A material whose colour on a display is given.
fn displayed(color: Xyz, phong: PhongMaterial) -> Material {
    Material { phong: Some(phong), ..Material::matte(color.map(|value| decode(value.into()) as f32)) }
}

fn staged<const N: usize>(instances: [Instance; N], lights: Vec<Light>, phong: PhongScene) -> Scene {
    Scene { lights, phong: Some(phong), ..scene(instances) }
}

fn ambient(level: f32) -> PhongScene {
    PhongScene { ambient: [level; 3], ..PhongScene::default() }
}

/// A light that shines straight down from 5 m, with a diffuse and an ambient term.
fn overhead(diffuse: f32, ambient: f32) -> Light {
    let phong = PhongLight { ambient: [ambient; 3], shadow_origin: [0.0, 0.0, 5.0], ..PhongLight::default() };
    Light {
        phong: Some(phong),
        ..Light::new(LightKind::Directional { direction: [0.0, 0.0, -1.0] }, [PI * diffuse; 3])
    }
}

/// The display's colour along one thin ray.
fn shown(scene: &Scene, eye: Xyz, target: Xyz) -> Vector {
    let mut renderer = open(scene, square(1, Fidelity::Phong), &[Camera::look_at(eye, target, 0.01, 1.0)]);
    vector(renderer.render().unwrap().rgb_float()[0])
}

fn above(rng: &mut Xorshift32) -> Vector {
    vector([rng.uniform(-1.0, 1.0), rng.uniform(-1.0, 1.0), rng.uniform(0.1, 1.0)]).unit()
}

#[test]
fn spots_and_the_headlight_follow_opengl() {
    let (mut rng, up, mut inside) = (Xorshift32::new(1), vector(UP), 0);
    let reflected = |view: Vector, light: Vector, [ambient, diffuse, specular]: [f64; 3]| {
        let highlight = up.dot((view + light).unit()).powf(20.0) * 0.6 * specular;
        vector(COLOR) * (ambient + diffuse * up.dot(light)) + grey(highlight)
    };
    for _ in 0..200 {
        let (view, toward, axis) = (above(&mut rng), above(&mut rng), above(&mut rng));
        let distance = f64::from(rng.uniform(1.0, 4.0));
        let (position, direction) = ((toward * distance).narrow(), (axis * -1.0).narrow());
        let terms = PhongLight {
            ambient: [0.1; 3],
            specular: [0.4; 3],
            attenuation: [0.9, 0.2, 0.1],
            exponent: 3.0,
            ..PhongLight::default()
        };
        let spot = LightKind::Spot { position, direction, inner_angle: 0.0, outer_angle: 1.0 };
        let light = Light { phong: Some(terms), ..Light::new(spot, [PI * 0.5; 3]) };
        let phong = PhongScene { headlight_diffuse: [0.2; 3], headlight_specular: [0.3; 3], ..ambient(0.05) };

        let is_inside = axis.dot(toward) > 1f64.cos();
        let strength = f64::from(is_inside) * axis.dot(toward).powi(3)
            / (0.9 + 0.2 * distance + 0.1 * distance * distance);
        let expected =
            reflected(view, view, [0.05, 0.2, 0.3]) + reflected(view, toward, [0.1, 0.5, 0.4]) * strength;
        shown(&staged([floor(displayed(COLOR, SHINY))], vec![light], phong), view.narrow(), [0.0; 3])
            .assert_near(expected, 5e-4);
        inside += u32::from(is_inside);
    }
    assert!((40..160).contains(&inside));
}

#[test]
fn a_shadow_blocks_a_whole_light_but_only_within_its_map() {
    let on_floor = |roof: PhongMaterial, extent: f32, height: f32| {
        let mut light = overhead(0.4, 0.2);
        light.phong.as_mut().unwrap().shadow_extent = Some(extent);
        let roof = Instance::of_shape(Shape::Plane { size: [9.0; 2] }, displayed(WHITE, roof))
            .at([0.0, 0.0, height]);
        let scene =
            staged([floor(displayed(WHITE, PhongMaterial::default())), roof], vec![light], ambient(0.1));
        shown(&scene, [0.0, 0.0, 1.0], [1.0, 0.5, 0.0])
    };
    on_floor(SHINY, 1.1, 2.0).assert_near(grey(0.1), 1e-5);
    for lit in [
        on_floor(SHINY, 0.9, 2.0),
        on_floor(SHINY, 1.1, 6.0),
        on_floor(PhongMaterial { casts_shadows: false, ..SHINY }, 1.1, 2.0),
    ] {
        lit.assert_near(grey(0.7), 1e-5);
    }
}

#[test]
fn each_pass_is_clamped_before_a_texture_that_is_filtered_as_it_is_stored() {
    let checker = Image::from_fn(64, 64, |x, y| [[0, 0, 0, 255], [102, 102, 102, 255]][(x + y) as usize % 2]);
    let material =
        displayed(WHITE, PhongMaterial { texture: Some(checker.into()), ..PhongMaterial::default() });
    let lit = |lights| {
        let scene = staged([floor(material.clone())], lights, ambient(0.9));
        let mut renderer = open(
            &scene,
            square(1, Fidelity::Phong),
            &[Camera::look_at([0.1, 0.0, 2.0], [0.0; 3], 60.0, 1.0)],
        );
        vector(renderer.render().unwrap().rgb_float()[0])
    };
    lit(vec![Light { casts_shadows: false, ..overhead(0.5, 0.0) }]).assert_near(grey(0.2), 1e-3);
    lit(vec![overhead(0.5, 0.0)]).assert_near(grey(0.2 * 1.4), 1e-3);
    lit(vec![overhead(0.1, 0.0); 23]).assert_near(grey(0.2 * 3.2), 3.2e-3);
}

#[test]
fn mirrors_add_and_translucent_surfaces_blend_twice() {
    let matte = PhongMaterial::default;
    let mirror = floor(displayed([0.2; 3], PhongMaterial { reflectance: 0.5, back_alpha: 0.3, ..matte() }));
    let scene =
        staged([mirror, panel(2.0, displayed(COLOR, matte()), [1.0, 0.0, 1.0])], Vec::new(), ambient(1.0));
    shown(&scene, [-1.0, 0.0, 1.0], [0.0; 3]).assert_near(grey(0.2) + vector(COLOR) * 0.5, 1e-5);
    shown(&scene, [-1.0, 0.0, -1.0], [0.0; 3]).assert_near(grey(0.2).mix(vector(COLOR), 0.7 * 0.7), 1e-5);
}

fn outdoors() -> Scene {
    let face = |k: u8| Arc::new(Image::from_fn(2, 2, |_, _| [k * 51, 0, 0, 255]));
    let haze = Haze { color: [0.0, 0.0, 1.0], width: 0.25, origin: [0.0; 3], normal: UP };
    let phong = PhongScene {
        skybox: Some([0, 1, 2, 3, 4, 5].map(face)),
        sky_distance: Some(100.0),
        haze: Some(haze),
        ..ambient(1.0)
    };
    let texture = Some(Image::from_fn(1, 1, |_, _| [0, 255, 0, 255]).into());
    let ground =
        Instance::of_shape(Shape::EndlessPlane, displayed(WHITE, PhongMaterial { texture, ..SHINY }));
    staged([ground], vec![overhead(0.0, 0.0)], phong)
}

#[test]
fn the_skybox_the_haze_and_the_fog_lie_where_they_should() {
    let (mut scene, eye) = (outdoors(), [0.0, 0.0, 2.0]);
    for (target, face) in [
        ([9.0, 0.0, 3.0], 0),
        ([-9.0, 0.0, 3.0], 1),
        ([0.1, 0.0, 9.0], 2),
        ([0.0, -9.0, 3.0], 4),
        ([0.0, 9.0, 3.0], 5),
    ] {
        shown(&scene, eye, target).assert_near(vector([0.2 * f64::from(face), 0.0, 0.0]), 1e-3);
    }
    // The haze's cone leaves the ground at 75 m, and is opaque a fifth of the way up to eye level.
    for (height, expected) in
        [(0.0, [0.0, 1.0, 0.0]), (0.1, [0.0, 0.5, 0.5]), (0.2, [0.0, 0.0, 1.0]), (0.6, [0.5, 0.0, 0.5])]
    {
        shown(&scene, eye, [0.0, 75.0 + 25.0 * height, 2.0 * height]).assert_near(vector(expected), 2e-3);
    }
    scene.phong.as_mut().unwrap().fog = Some(Fog { color: WHITE, start: 1.0, end: 5.0 });
    shown(&scene, eye, [1e-3, 0.0, 0.0]).assert_near(vector([0.25, 1.0, 0.25]), 1e-3);
}

#[test]
fn radiance_is_the_colour_decoded_and_a_plain_scene_is_matte() {
    let sun = Light::new(LightKind::Directional { direction: [0.0, 0.0, -1.0] }, [PI / 2.0; 3]);
    let plain =
        Scene { lights: vec![sun], ..scene([floor(Material { phong: None, ..displayed(COLOR, SHINY) })]) };
    let settings =
        Settings { outputs: [Output::RgbFloat, Output::Radiance].into(), ..square(1, Fidelity::Phong) };
    let mut renderer = open(&plain, settings, &[Camera::look_at([0.1, 0.0, 2.0], [0.0; 3], 1.0, 1.0)]);
    let frame = renderer.render().unwrap();
    vector(frame.rgb_float()[0]).assert_near(vector(COLOR) * 0.5, 1e-5);
    vector(frame.radiance()[0]).assert_near(Vector(COLOR.map(|value| decode(f64::from(value) / 2.0))), 1e-5);
}

#[test]
fn a_packed_scene_keeps_its_terms() {
    let device = Device::new_inexact(bitray_oracle::backend());
    let packed = device.load_packed(&PackedScene::new(&outdoors(), Flatten::Auto).unwrap()).unwrap();
    let (settings, camera) = (square(24, Fidelity::Phong), look([0.0, 0.0, 2.0], [9.0, 9.0, 2.0]));
    let mut renderer = Renderer::new(&packed, settings).unwrap();
    renderer.set_camera(0, camera).unwrap();
    assert!(packed.has_phong_terms());
    assert_same(&snapshot(&mut open(&outdoors(), settings, &[camera])), &snapshot(&mut renderer));
}

/// Whether a packed scene opens after a change to a record at some offset in its block of a kind.
fn opens_after<T: bitray_core::lanes::State<Host>>(kind: Kind, offset: u32, change: impl Fn(&mut T)) -> bool {
    let packed = PackedScene::new(&outdoors(), Flatten::Never).unwrap();
    let blocks = Packed::from(&packed).blocks();
    let address =
        (blocks.entries.iter().find(|entry| entry.kind == kind as u32).unwrap().address + offset) as usize;
    let mut quads = blocks.library[address..].to_vec();
    let mut record = decode_record(&quads);
    change(&mut record);
    put(&mut quads, record);
    let mut bytes = packed.bytes().to_vec();
    bytes[size_of::<Quad>() * (2 + blocks.entries.len() + address)..][..size_of_val(&*quads)]
        .copy_from_slice(bytemuck::cast_slice(&quads));
    seal(&mut bytes);
    PackedScene::from_bytes(bytes).is_ok()
}

#[test]
fn corrupted_terms_are_refused() {
    use layout::{Light, MATERIAL_STRIDE, Material, PhongEnvironment, PhongLight, PhongMaterial};
    for (value, opens) in [(0.5, true), (-1.0, false), (f32::NAN, false)] {
        assert_eq!(
            opens_after(Kind::Materials, MATERIAL_STRIDE, |it: &mut PhongMaterial<Host>| it.shininess =
                Float(value)),
            opens
        );
        assert_eq!(
            opens_after(Kind::Lights, 4, |it: &mut PhongLight<Host>| it.exponent = Float(value)),
            opens
        );
        assert_eq!(
            opens_after(Kind::Lights, 7, |it: &mut PhongEnvironment<Host>| it.fog_rate = Float(value)),
            opens
        );
    }
    for offset in [5, 1 << 20, u32::MAX].map(Uint) {
        assert!(!opens_after(Kind::Materials, 0, |it: &mut Material<Host>| it.phong = offset));
        assert!(!opens_after(Kind::Lights, 0, |it: &mut Light<Host>| it.phong = offset));
        assert!(!opens_after(Kind::Scene, 1, |it: &mut layout::Environment<Host>| it.phong = offset));
    }
}

#[test]
fn bad_terms_are_named() {
    let problem = |change: fn(&mut Scene)| {
        let mut scene = outdoors();
        change(&mut scene);
        scene.validate().unwrap_err().to_string()
    };
    assert!(problem(|scene| scene.phong.as_mut().unwrap().sky_distance = None).contains("haze"));
    assert!(problem(|scene| scene.lights[0].phong.as_mut().unwrap().exponent = -1.0).contains("exponent"));
    let too_bright = |scene: &mut Scene| {
        scene.instances[0].materials = [displayed(WHITE, PhongMaterial { reflectance: 2.0, ..SHINY })].into()
    };
    assert!(problem(too_bright).contains("reflectance"));
}
