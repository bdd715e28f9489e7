//! Blending, glass, reflections and shadows.

use crate::support::*;

const FORWARD: Xyz = [1.0, 0.0, 0.0];

fn veil(color: Xyz, alpha: f32, x: f32) -> Instance {
    panel(1.0, Material { unlit: true, ..blended(color, alpha) }, [x, 0.0, 0.0])
}

/// The share of a light above that reaches a point of the floor, past some things.
fn visibility(light: Light, things: &[Instance], point: Xyz) -> Vector {
    let mut scene = Scene { lights: vec![light], ..scene([floor(Material::default())]) };
    scene.instances.extend_from_slice(things);
    let eye = [point[0], point[1], 0.01];
    let [shadowed, open] =
        [Fidelity::VeryHigh, Fidelity::High].map(|fidelity| seen(&scene, fidelity, eye, point));
    Vector([0, 1, 2].map(|k| shadowed.0[k] / open.0[k]))
}

fn awning(material: Material, height: f32) -> Instance {
    Instance::new(Mesh::plane([1.0; 2]), material).at([0.0, 0.0, height])
}

#[test]
fn a_hundred_layers_blend_front_to_back_once_each_and_are_solid_to_depth() {
    // The ray runs along each panel's diagonal edge, and the panels are in no order.
    let layer = |k: u8| ([RED, GREEN, BLUE][usize::from(k % 3)], 0.01 + f32::from(k % 5) * 0.005);
    let panels =
        (0..100u16).map(|k| (k * 37 % 100) as u8).map(|k| veil(layer(k).0, layer(k).1, 1.0 + f32::from(k)));
    let scene = Scene { background: Background::Solid(GOLD), ..panels.collect() };
    let expected = (0..100)
        .rev()
        .map(layer)
        .fold(vector(GOLD), |behind, (color, alpha)| behind.mix(vector(color), alpha.into()));
    for target in [[1.0, 0.001, 0.002], FORWARD, [1.0, 0.001, 0.001], [1.0, -0.001, 0.001]] {
        seen(&scene, Fidelity::High, [0.0; 3], target).assert_near(expected, 1e-5);
    }
    assert_eq!(ahead(&scene, square(1, Fidelity::High)).render().unwrap().depth(), [1.0]);
}

#[test]
fn a_tilted_layer_has_no_seam_where_rays_meet_its_edges() {
    // Tilting about the diagonal keeps that on the rays of a line of pixels.
    for (axis, angle) in [([0.0, 1.0, 1.0], 0.0), ([0.0, 1.0, 1.0], 0.3), ([0.0, 1.0, -1.0], 0.3), (UP, 0.3)]
    {
        let layer = panel(40.0, Material { unlit: true, ..blended(WHITE, 0.5) }, [0.0; 3]);
        let layer = Instance { transform: turned(axis, angle, [2.0, 0.0, 0.0]) * layer.transform, ..layer };
        for pixel in radiance(&mut ahead(&scene([layer]), square(32, Fidelity::High))) {
            pixel.assert_near(grey(0.5), 1e-6);
        }
    }
}

#[test]
fn of_coincident_layers_the_later_lies_on_top() {
    let scene = scene([veil(RED, 0.5, 1.0), veil(BLUE, 0.5, 1.0), veil(GREEN, 1.0, 2.0)]);
    let expected = vector(GREEN).mix(vector(RED), 0.5).mix(vector(BLUE), 0.5);
    seen(&scene, Fidelity::High, [0.0; 3], [1.0, 0.1, 0.0]).assert_near(expected, 1e-5);
}

#[test]
fn glass_tints_what_is_behind_it_and_mirrors_by_fresnel() {
    let pane = panel(9.0, Material { transmission: 1.0, roughness: 0.0, ..Material::matte(GOLD) }, FORWARD);
    let walls = [(GREEN, 2.0), (BLUE, -1.0)].map(|(color, x)| panel(99.0, unlit(color), [x, 0.0, 0.0]));
    let mut scene = Scene { lights: vec![Light { intensity: [0.0; 3], ..sun(0.0) }], ..scene(walls) };
    scene.add(pane);
    for slope in [0.1, 1.0, 4.0] {
        let target = [1.0, slope, 0.0];
        let fresnel = 0.04 + 0.96 * (1.0 - vector(target).unit().0[0]).powi(5);
        let expected = (vector(GREEN) * vector(GOLD)).mix(vector(BLUE), fresnel);
        seen(&scene, Fidelity::High, [0.0; 3], target).assert_near(expected, 1e-5);
    }
}

#[test]
fn shadows_fall_where_geometry_says() {
    let (roof, lamp) = ([awning(Material::default(), 1.0)], bulb([0.0, 0.0, 3.0], 0.0));
    // The lamp magnifies the roof 1.5 times, and the sun moves it by (0.5, -0.6).
    for (light, point, share) in [
        (lamp, [0.74, 0.1, 0.0], 0.0),
        (lamp, [0.76, 0.1, 0.0], 1.0),
        (sun(0.0), [0.99, -1.09, 0.0], 0.0),
        (sun(0.0), [0.5, -0.09, 0.0], 1.0),
        (bulb([0.0, 0.0, 0.9], 0.0), [0.1, 0.0, 0.0], 1.0),
    ] {
        visibility(light, &roof, point).assert_near(grey(share), 1e-5);
    }
}

#[test]
fn shadows_are_weighted_by_opacity_and_tinted_by_glass() {
    let lamp = bulb([0.0, 0.0, 3.0], 0.0);
    let hole = Material { base_color: [1.0, 1.0, 1.0, 0.2], base_color_texture: None, ..masked(0.5) };
    let mut things =
        vec![awning(blended(RED, 0.25), 1.0), awning(blended(BLUE, 0.6), 2.0), awning(hole, 0.5)];
    things.push(awning(glass(GOLD), 1.5));
    for point in [[0.1, 0.05, 0.0], [0.0; 3]] {
        visibility(lamp, &things, point).assert_near(vector(GOLD) * (0.9 * 0.75 * 0.4), 1e-5);
    }
    things.push(awning(Material::default(), 2.5));
    visibility(lamp, &things, [0.1, 0.05, 0.0]).assert_near(grey(0.0), 0.0);
}

#[test]
fn a_penumbra_is_the_share_of_the_lights_disc_in_view() {
    let light =
        Light { radius: 0.1, ..Light::new(LightKind::Directional { direction: [0.0, 0.0, -1.0] }, WHITE) };
    let scene = Scene {
        lights: vec![light],
        ..scene([floor(Material::default()), awning(Material::default(), 1.0)])
    };
    for offset in [-1.1f64, -0.5, 0.0, 0.5, 1.1] {
        let x = 0.5 + 0.1 * offset as f32;
        let camera = Camera::look_at([x, 0.0, 0.01], [x, 0.0, 0.0], 1.0, 1.0);
        let mean = |fidelity| {
            radiance(&mut open(&scene, square(32, fidelity), &[camera]))
                .iter()
                .map(|pixel| pixel.0[0])
                .sum::<f64>()
        };
        let edge = offset.clamp(-1.0, 1.0);
        let expected = 0.5 + (edge * (1.0 - edge * edge).sqrt() + edge.asin()) / std::f64::consts::PI;
        let share = mean(Fidelity::VeryHigh) / mean(Fidelity::High);
        assert!((share - expected).abs() < 0.03, "{share} is not {expected}");
    }
}

#[test]
fn a_convex_solid_never_shadows_itself_at_any_size_or_distance() {
    let mut rng = Xorshift32::new(1);
    for (size, reach) in [(1e-3, 0.0), (1.0, 1.0), (1.0, 1e4), (1e4, 0.0)].into_iter().cycle().take(200) {
        let pose = turned(random_point(&mut rng, 1.0), rng.uniform(0.0, 3.0), random_point(&mut rng, reach));
        let scene = Scene { lights: vec![sun(0.0)], ..scene([block([size; 3], GREY).with_transform(pose)]) };
        let camera =
            Camera::look_at(pose.point([size, 0.9 * size, 0.8 * size]), pose.translation(), 70.0, 1.0);
        let [plain, shadowed] = [Fidelity::High, Fidelity::VeryHigh]
            .map(|fidelity| radiance(&mut open(&scene, square(24, fidelity), &[camera])));
        plain.into_iter().zip(shadowed).for_each(|(plain, shadowed)| shadowed.assert_near(plain, 5e-3));
    }
}
