//! Analytic shapes and the overlays' lights in the tracers, against closed forms and meshes.

use crate::tracing::*;

const LAMP: Xyz = [3.0, 4.0, 5.0];

fn glowing() -> Material {
    Material { emissive: LAMP, ..Material::diffuse(BLACK) }
}

/// What a white floor shows at the origin, by one bounce.
fn floor_under(lamp: Instance, samples: u32) -> Vector {
    let floor = Instance::of_shape(Shape::EndlessPlane, Material::diffuse(WHITE));
    measure(&scene([lamp, floor]), bouncing(1, path(samples)), thin([-0.01, 0.002, 0.01], [0.0; 3]))
}

#[test]
fn a_glowing_ball_lights_a_floor_by_its_solid_angle_however_small_it_is() {
    for (radius, center) in [(0.5, [0.3, 0.2, 1.0]), (1e-3, [1.0, -2.0, 3.0]), (0.5, [0.3, 0.3, 0.501])] {
        let lamp = Instance::of_shape(Shape::Sphere { radius }, glowing()).at(center);
        let share = f64::from(radius).powi(2) * f64::from(center[2]) / vector(center).length().powi(3);
        assert_close("a ball", floor_under(lamp, 1 << 14), vector(LAMP) * share, 0.01);
    }
}

#[test]
fn every_glowing_shape_gives_the_light_of_its_mesh() {
    let warp = Pose::from_axes([[1.0, 0.0, 0.0], [0.2, -0.8, 0.0], [0.1, 0.3, 1.0]], [0.0; 3]);
    let holed = Material { emissive: LAMP, base_color: [0.0, 0.0, 0.0, 1.0], ..masked(0.5) };
    for &shape in &SHAPES[..6] {
        // The last one is around the floor's point.
        for (material, size, height) in
            [(glowing(), 1.0, 1.2), (holed.clone(), 1.0, 1.2), (glowing(), 4.0, 0.1)]
        {
            let pose = turned(GOLD, 0.6, [0.2, 0.1, height]) * warp * Pose::from_scale([size; 3]);
            let [actual, expected] = [
                Instance::of_shape(shape, material.clone()),
                Instance::new(Mesh::of_shape(shape, 96), material),
            ]
            .map(|lamp| floor_under(lamp.with_transform(pose), 1 << 15));
            assert_close(&format!("{shape:?} of size {size}"), actual, expected, 0.025);
        }
    }
}

#[test]
fn a_glass_shape_in_a_white_furnace_neither_gains_nor_loses_light() {
    for &shape in &SHAPES[..5] {
        let solid =
            Instance::of_shape(shape, Material::glass(1.5)).with_transform(turned(GOLD, 1.0, [0.0; 3]));
        let furnace = Scene { background: Background::Solid(WHITE), ..scene([solid]) };
        let camera = Camera::look_at([-3.0, 0.0, 0.0], [0.0; 3], 15.0, 1.0);
        assert_close(
            "glass",
            measure(&furnace, bouncing(64, sized(16, 16, path(16))), camera),
            grey(1.0),
            0.01,
        );
    }
}

#[test]
fn an_overlays_lights_and_a_scenes_add_up_in_both_tracers() {
    let lights = [bulb([0.5, 0.0, 1.0], 0.0), bulb([-1.0, 1.0, 3.0], 0.0), sun(0.0)];
    let lamp = Instance::of_shape(SHAPES[0], glowing()).at([0.0, -1.5, 1.5]);
    for (settings, own) in [(bouncing(1, path(1 << 14)), 0), (bouncing(1, path(1 << 14)), 1), (whitted(), 1)]
    {
        for others in [vec![], vec![lamp.clone()]] {
            let stage =
                Scene { instances: [vec![floor(Material::diffuse(GREY))], others].concat(), ..scene([]) };
            let camera = thin([-0.1, 0.02, 0.1], [0.0; 3]);
            let mut renderer = open(
                &Scene { lights: lights[..own].to_vec(), ..stage.clone() },
                with_overlay(settings),
                &[camera],
            );
            renderer.set_lights(3 - own as u32, &lights[own..]).unwrap();
            let expected = measure(&Scene { lights: lights.to_vec(), ..stage }, settings, camera);
            assert_close("lights", mean(&image(&mut renderer)), expected, 0.01);
        }
    }
}

#[test]
fn a_light_that_casts_no_shadows_shines_through_a_roof_in_both_tracers() {
    let roof = sheet(3.0, Material::diffuse(BLACK), [0.0, 0.0, 0.5]);
    for settings in [bouncing(1, path(4)), whitted()] {
        let shoot = |things: Vec<Instance>, casts_shadows| {
            let instances = [things, vec![floor(Material::diffuse(GREY))]].concat();
            let stage = Scene { instances, lights: vec![Light { casts_shadows, ..sun(0.0) }], ..scene([]) };
            measure(&stage, settings, thin([-0.1, 0.02, 0.1], [0.0; 3]))
        };
        assert_close("through", shoot(vec![roof.clone()], false), shoot(vec![], true), 1e-5);
        assert_eq!(shoot(vec![roof.clone()], true), grey(0.0));
    }
}
