//! Materials and lights at `high`, against glTF's formulas.

use crate::support::*;
use bitray_core::lanes::{Float, Host};
use bitray_core::material::multiple_scattering;
use std::f64::consts::PI;

/// The share of a white metal's light that its microfacets reflect at once, by quadrature over their normals.
fn single_scattering(roughness: f32, cos_view: f64) -> f64 {
    const STEPS: u32 = 200;
    let (alpha2, view) =
        (f64::from(roughness).powi(4), Vector([(1.0 - cos_view.powi(2)).sqrt(), 0.0, cos_view]));
    let masking = |cosine: f64| 2.0 * cosine / (cosine + (alpha2 + (1.0 - alpha2) * cosine * cosine).sqrt());
    let share = |k: u32| {
        let [u, v] = [k / STEPS, k % STEPS].map(|step| (f64::from(step) + 0.5) / f64::from(STEPS));
        // Squaring puts more steps into the distribution's long tail.
        let (tail, weight) = (u * u, 2.0 * u);
        let (sin, cos) = (alpha2 * (1.0 - tail) / tail).sqrt().atan().sin_cos();
        let facet = Vector([sin * (PI * v).cos(), sin * (PI * v).sin(), cos]);
        let cos_light = 2.0 * view.dot(facet) * cos - cos_view;
        weight * masking(cos_view) * masking(cos_light.max(0.0)) * view.dot(facet).max(0.0) / (cos_view * cos)
    };
    (0..STEPS * STEPS).map(share).sum::<f64>() / f64::from(STEPS * STEPS)
}

/// What a metal scatters more than once, as a cosine lobe that is tinted twice.
fn multiple(material: &Material, normal: Vector, view: Vector, light: Vector) -> Vector {
    let color = Vector([0, 1, 2].map(|k| material.base_color[k].into()));
    let share =
        multiple_scattering::<Host>(Float(material.roughness.powi(2)), Float(normal.dot(view) as f32)).0;
    color * color * (f64::from(material.metallic * share) * normal.dot(light).max(0.0) / PI)
}

/// The BRDF of glTF 2.0, appendix B, with that, times the light's cosine.
fn gltf(material: &Material, normal: Vector, view: Vector, light: Vector) -> Vector {
    let (half, alpha2) = ((view + light).unit(), f64::from(material.roughness).powi(4));
    let distribution = alpha2 / (PI * (normal.dot(half).powi(2) * (alpha2 - 1.0) + 1.0).powi(2));
    let shadowing = |cosine: f64| cosine + (alpha2 + (1.0 - alpha2) * cosine * cosine).sqrt();
    let specular = grey(distribution / (shadowing(normal.dot(light)) * shadowing(normal.dot(view))));
    let (color, grazing) =
        (Vector([0, 1, 2].map(|k| material.base_color[k].into())), (1.0 - view.dot(half)).powi(5));
    let metal = specular * color.mix(grey(1.0), grazing);
    let dielectric = (color * (1.0 / PI)).mix(specular, 0.04 + 0.96 * grazing);
    dielectric.mix(metal, material.metallic.into()) * normal.dot(light).max(0.0)
        + multiple(material, normal, view, light)
}

fn sunlight(from: Vector) -> Light {
    Light::new(LightKind::Directional { direction: (from * -1.0).narrow() }, WHITE)
}

/// The colour of the middle of an instance under one light.
fn lit(instance: Instance, light: Light, eye: Vector) -> Vector {
    seen(&Scene { lights: vec![light], ..scene([instance]) }, Fidelity::High, eye.narrow(), [0.0; 3])
}

fn above(rng: &mut Xorshift32) -> Vector {
    vector([rng.uniform(-1.0, 1.0), rng.uniform(-1.0, 1.0), rng.uniform(0.1, 1.0)]).unit()
}

fn uniform(texel: [u8; 4]) -> Option<Texture> {
    Some(Image::from_fn(1, 1, |_, _| texel).into())
}

#[test]
fn multiple_scattering_is_what_the_microfacets_lose() {
    for (roughness, cosine) in
        (2..=10).flat_map(|r| [0.1, 0.25, 0.5, 0.75, 1.0].map(|c| (r as f32 / 10.0, c)))
    {
        let fitted = multiple_scattering::<Host>(Float(roughness * roughness), Float(cosine)).0;
        let sum = f64::from(fitted) + single_scattering(roughness, cosine.into());
        assert!((sum - 1.0).abs() < 0.007, "{sum} at a roughness of {roughness} and a cosine of {cosine}");
    }
}

#[test]
fn reflectance_is_gltfs() {
    let mut rng = Xorshift32::new(1);
    for metallic in [0.0, 1.0, 0.3, 0.7].into_iter().cycle().take(400) {
        let material = Material { metallic, roughness: rng.uniform(0.1, 1.0), ..Material::matte(GOLD) };
        let (view, light) = (above(&mut rng), above(&mut rng));
        let expected = gltf(&material, vector(UP), view, light);
        lit(floor(material), sunlight(light), view).assert_near(expected, 2e-4 * expected.length());
    }
}

#[test]
fn the_metallic_roughness_texture_is_linear_with_roughness_in_green() {
    let (view, light) = (vector([0.6, 0.0, 0.8]), vector([-0.8, 0.0, 0.6]));
    let mapped =
        Material { metallic_roughness_texture: uniform([9, 102, 204, 255]), ..Material::metal(GOLD, 1.0) };
    let expected = gltf(&Material { metallic: 0.8, ..Material::metal(GOLD, 0.4) }, vector(UP), view, light);
    lit(floor(mapped), sunlight(light), view).assert_near(expected, 3e-3 * expected.length());
}

#[test]
fn local_lights_fall_off_by_the_inverse_square_their_range_and_their_cone() {
    let (mut rng, material) = (Xorshift32::new(2), Material::matte(GOLD));
    let mut regimes = [0; 3];
    for _ in 0..200 {
        let (view, toward, distance) = (above(&mut rng), above(&mut rng), f64::from(rng.uniform(1.0, 6.0)));
        let (position, plain) = (
            (toward * distance).narrow(),
            gltf(&material, vector(UP), view, toward) * vector(BLUE) * distance.powi(-2),
        );
        let check = |light, factor: f64| {
            lit(floor(material.clone()), light, view).assert_near(plain * factor, 2e-4 * plain.length())
        };
        let point = Light::new(LightKind::Point { position }, BLUE);
        check(point, 1.0);
        check(Light { range: Some(5.0), ..point }, (1.0 - (distance / 5.0).powi(4)).max(0.0));

        let spot =
            LightKind::Spot { position, direction: [0.0, 0.0, -7.0], inner_angle: 0.6, outer_angle: 1.1 };
        let cone = ((toward.0[2] - 1.1f64.cos()) / (0.6f64.cos() - 1.1f64.cos())).clamp(0.0, 1.0);
        check(Light::new(spot, BLUE), cone * cone);
        regimes[usize::from(cone > 0.0) + usize::from(cone == 1.0)] += 1;
    }
    assert!(!regimes.contains(&0));
}

#[test]
fn surfaces_are_lit_on_the_lights_side_alone_and_lights_add() {
    let (material, up, slant) = (Material::matte(GREEN), vector(UP), vector([0.6, 0.0, 0.8]));
    let expected = gltf(&material, up, up, slant);
    lit(floor(material.clone()), sunlight(slant * -1.0), up * -1.0).assert_near(expected, 1e-5);
    lit(floor(material.clone()), sunlight(slant * -1.0), up).assert_near(grey(0.0), 0.0);
    let many = Scene { lights: vec![sunlight(slant); 300], ..scene([floor(material)]) };
    seen(&many, Fidelity::VeryHigh, UP, [0.0; 3]).assert_near(expected * 300.0, 1e-2);
}

#[test]
fn ambient_occlusion_emission_and_unlit_have_their_closed_forms() {
    let show = |material| {
        let scene =
            Scene { ambient: BLUE, lights: vec![sunlight(vector([0, 0, -1]))], ..scene([floor(material)]) };
        seen(&scene, Fidelity::High, [1.0, 0.0, 1.0], [0.0; 3])
    };
    let ambient = vector(GOLD) * vector(BLUE);
    show(Material::matte(GOLD)).assert_near(ambient, 1e-5);
    let occluded = Material {
        occlusion_texture: uniform([51, 0, 0, 0]),
        occlusion_strength: 0.5,
        ..Material::matte(GOLD)
    };
    show(occluded).assert_near(ambient * 0.6, 1e-3);
    let glowing =
        Material { emissive: [4.0, 2.0, 1.0], emissive_texture: uniform([128; 4]), ..Material::matte(GOLD) };
    show(glowing).assert_near(ambient + vector([4, 2, 1]) * decode(128.0 / 255.0), 2e-3);
    show(unlit(GOLD)).assert_near(vector(GOLD), 1e-5);
}

#[test]
fn normal_maps_bend_toward_u_and_up_the_image_with_or_without_tangents() {
    let material =
        Material { normal_texture: uniform([204, 153, 230, 255]), normal_scale: 0.7, ..Material::default() };
    let (view, light) = (vector([0.0, 0.6, 0.8]), vector([0.5, 0.5, 0.7]).unit());
    for tangents in [Vec::new(), vec![[1.0, 0.0, 0.0, 1.0]; 4]] {
        // A mirror in x, one in y, and the view from behind, which sees the same relief inside out.
        for [x, y, side] in [[1.0f32, 1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, -1.0, 1.0], [1.0, 1.0, -1.0]] {
            let mesh = Mesh { tangents: tangents.clone(), ..Mesh::plane([1.0; 2]) };
            let instance =
                Instance::new(mesh, material.clone()).with_transform(Pose::from_scale([x, y, 1.0]));
            let normal = vector([0.6 * 0.7 * x, 0.2 * 0.7 * y, 205.0 / 255.0]).unit();
            let actual = lit(instance, sunlight(light * f64::from(side)), view * f64::from(side));
            actual.assert_near(gltf(&material, normal, view, light), 1e-3);
        }
    }
}

#[test]
fn a_scene_with_no_lights_is_visible_and_not_overexposed() {
    for fidelity in [Fidelity::High, Fidelity::VeryHigh] {
        let white =
            seen(&Scene::from_iter([floor(Material::default())]), fidelity, [0.3, 0.0, 1.0], [0.0; 3]);
        assert!(white.0.iter().all(|value| (0.7..1.0).contains(value)), "{white:?}");
    }
}

#[test]
fn no_material_gains_energy_in_a_furnace() {
    for (metallic, roughness, transmission) in
        (0..30u8).map(|k| (f32::from(k % 3) / 2.0, f32::from(k / 3 % 5) / 4.0, f32::from(k / 15)))
    {
        let sphere =
            ball(1.0, Material { metallic, roughness, transmission, ..Material::default() }, [1.6, 0.0, 0.0]);
        let dark = Light { intensity: [0.0; 3], ..sun(0.0) };
        let furnace = Scene {
            ambient: [0.5; 3],
            background: Background::Solid([0.5; 3]),
            lights: vec![dark],
            ..scene([sphere])
        };
        for pixel in radiance(&mut ahead(&furnace, square(16, Fidelity::High))) {
            assert!(pixel.0[0] <= 0.505, "{pixel:?} at {metallic}, {roughness}, {transmission}");
            if transmission == 0.0 {
                pixel.assert_near(grey(0.5), 5e-3);
            }
        }
    }
}
