//! Light gets through glass, and through nothing else; and limits on depth are errors.

use crate::tracing::*;

fn integrators(samples: u32) -> [Settings; 3] {
    [Settings { integrator: Integrator::Direct, ..whitted() }, whitted(), path(samples)]
}

fn sunlit(things: &[Instance], angle: f64) -> Scene {
    let sun = Light {
        kind: LightKind::Directional { direction: (polar(angle, 0.3) * -1.0).narrow() },
        intensity: [PI as f32; 3],
        ..sun(0.0)
    };
    let mut scene = Scene { lights: vec![sun], ..scene([sheet(9.0, Material::diffuse([0.1; 3]), [0.0; 3])]) };
    scene.instances.extend_from_slice(things);
    scene
}

#[test]
fn the_sun_shines_through_a_solid_pane_by_fresnel_and_beer() {
    let camera = thin([-0.1, 0.0, 1.0], [0.0; 3]);
    let tinted = Material { attenuation_color: [0.5; 3], attenuation_distance: 0.5, ..Material::glass(1.5) };
    let hazy = Material { roughness: 0.05, ..Material::glass(1.5) };
    for angle in [0.0, 1.0f64] {
        let clear = 0.1 * angle.cos() * (1.0 - fresnel(angle.cos(), 1.5)).powi(2);
        let absorbed = clear * 0.5f64.powf(1.0 / angle.cos());
        for (material, expected) in
            [(Material::glass(1.5), clear), (hazy.clone(), clear), (tinted.clone(), absorbed)]
        {
            let scene = sunlit(&[slab(material, [2.0, 2.5])], angle);
            // More bounces add only what the pane reflects back down.
            for (bounces, share) in [(1, 1e-3), (8, 0.03)] {
                assert_close(
                    "floor",
                    measure(&scene, bouncing(bounces, path(4096)), camera),
                    grey(expected),
                    share,
                );
            }
        }
    }
}

#[test]
fn it_reaches_a_floor_under_absorbing_water() {
    let water = Material { attenuation_color: [0.5; 3], attenuation_distance: 2.0, ..Material::glass(1.33) };
    let scene = sunlit(&[slab(water, [-1.0, 2.0])], 0.0);
    let expected = 0.1 * (1.0 - fresnel(1.0, 1.33)) * 0.5f64.powf(1.5);
    assert_close(
        "floor",
        measure(&scene, bouncing(1, path(64)), thin([-1e-3, 0.0, 1.0], [0.0; 3])),
        grey(expected),
        1e-3,
    );
}

#[test]
fn a_sealed_box_is_black_even_along_its_edges() {
    let mut rng = Xorshift32::new(1);
    for (trial, (size, reach)) in
        [(2.0, 0.0), (2.0, 0.0), (2.0, 5.0), (0.002, 0.0), (2.0, 1000.0), (200.0, 50.0)]
            .into_iter()
            .enumerate()
    {
        let angle = if trial == 0 { 0.0 } else { rng.uniform(0.0, 6.0) };
        let pose = turned(random_point(&mut rng, 1.0), angle, random_point(&mut rng, reach));
        let walls =
            Material { double_sided: trial % 2 == 0, roughness: 0.1, metallic: 0.3, ..Material::default() };
        // One-sided walls face inward, so that the camera sees them.
        let mut mesh = Mesh::cuboid([size; 3]);
        mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        // A shear makes corners of 45 degrees.
        mesh.positions.iter_mut().filter(|_| trial % 4 == 1).for_each(|[_, y, z]| *y += *z);
        let mut sealed = Scene {
            background: Background::Solid([9.0; 3]),
            ..scene([Instance::new(mesh, walls).with_transform(pose)])
        };
        for radius in [0.0, 0.0, 0.4, 0.4, 0.4] {
            sealed.lights.push(Light {
                kind: LightKind::Directional { direction: random_point(&mut rng, 1.0) },
                ..sun(radius)
            });
        }
        // Its diagonals run exactly along the box's edges.
        let camera = Camera::from_fov(pose, 140.0, 1.0);
        for settings in integrators(16) {
            let pixels = image(&mut open(&sealed, sized(33, 33, settings), &[camera]));
            let lit = pixels.iter().filter(|pixel| pixel.length() > 0.0).count();
            assert_eq!(lit, 0, "{} in trial {trial}", settings.integrator);
        }
    }
}

#[track_caller]
fn assert_too_deep(mut renderer: Renderer, what: &str) {
    let error = renderer.render().unwrap_err();
    assert!(error.is_fault() && error.to_string().contains(what), "{error}");
    renderer.frame().unwrap();
}

#[test]
fn a_ray_passes_1024_layers_and_more_are_an_error() {
    let veils = |count: u32| {
        let mut veils = Scene { background: Background::Solid(WHITE), ..scene([]) };
        veils
            .instances
            .extend((0..count).map(|k| panel(1.0, blended(WHITE, 0.0), [1.0 + k as f32 / 64.0, 0.1, 0.2])));
        veils
    };
    let camera = thin([0.0; 3], [1.0, 0.0, 0.0]);
    for settings in integrators(1) {
        assert_close("sky", measure(&veils(1024), settings, camera), grey(1.0), 1e-4);
        assert_too_deep(open(&veils(1025), settings, &[camera]), "1024 translucent surfaces");
        let above: Vec<_> =
            (0..1025).map(|k| sheet(1.0, blended(WHITE, 0.0), [0.1, 0.2, 2.0 + k as f32 / 64.0])).collect();
        assert_too_deep(
            open(&sunlit(&above, 0.0), settings, &[thin([-0.1, 0.0, 1.0], [0.0; 3])]),
            "translucent",
        );
    }
}

#[test]
fn solids_nest_8_deep_and_more_are_an_error() {
    let nested = |count: u32| {
        let shell = |k| {
            Instance::new(Mesh::cuboid([2.0 - 0.1 * k as f32; 3]), Material::glass(1.01 + 0.01 * k as f32))
        };
        Scene {
            instances: (0..count).map(shell).collect(),
            background: Background::Solid(WHITE),
            ..scene([])
        }
    };
    for settings in [whitted(), path(16)].map(|settings| bouncing(32, settings)) {
        for camera in [[-3.0, 0.1, 0.2], [0.0, 0.1, 0.2]].map(|eye| thin(eye, [1.0, 0.1, 0.2])) {
            open(&nested(8), settings, &[camera]).render().unwrap();
            assert_too_deep(open(&nested(9), settings, &[camera]), "8 nested solids");
        }
    }
}
