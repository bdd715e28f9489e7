//! An image pass has the same bits whether it runs whole or in stages, and however its lights are split.

use crate::corpus::verify_all;
use crate::spy::{Command, Tamper, spy};
use crate::support::*;
use bitray_core::kernel::{ImageStage, Kernel};
use bitray_core::xyz;
use bitray_scene::Part;

#[test]
fn stages_reproduce_every_golden() {
    verify_all(&spy(Tamper::Staging(0, 1 << 32)).0);
}

/// Six lights behind a cloud of meshes queue more shadow rays than a tile has pixels.
#[test]
fn several_tiles_and_a_full_queue_change_no_bit() {
    let shoot = |least_pixels| {
        let (device, commands) = spy(Tamper::Staging(least_pixels, 24 << 20));
        let lights = (0..6u8).map(|k| bulb([f32::from(k) * 0.2, 0.0, 6.0], 0.0)).collect();
        let stage = Scene { lights, ..scene([floor(Material::matte(GREY))]) };
        let lit = Settings { width: 70, height: 50, ..settings(Fidelity::VeryHigh) };
        let settings = Settings { cameras: 4, overlays: 1, slots_per_overlay: 40, ..lit };
        let mut renderer = Renderer::new(&device.load(&stage).unwrap(), settings).unwrap();
        let rng = &mut Xorshift32::new(1);
        let part = |_| {
            Part::from(ball(0.5, Material::matte(RED), xyz::add(random_point(rng, 1.5), [0.0, 0.0, 3.0])))
        };
        renderer
            .spawn(0, &device.load_asset(&Asset { parts: (0..40).map(part).collect() }).unwrap())
            .unwrap();
        let heights = [0.5, 1.0, 4.0, 8.0];
        renderer.set_cameras(&heights.map(|z| Camera::look_at([-1.0, 0.0, z], [0.0; 3], 60.0, 1.4))).unwrap();
        let snapshot = snapshot(&mut renderer);
        let is_walk = |command: &Command| {
            matches!(command, Command::Launch(Kernel::ImageStage(.., ImageStage::ShadowMeshes)))
        };
        (snapshot, commands.try_iter().filter(is_walk).count())
    };
    let [(whole, none), (staged, tiles)] = [u32::MAX, 0].map(shoot);
    assert!(none == 0 && tiles > 1, "{none} and {tiles}");
    assert_same(&whole, &staged);
}

/// More lights than one word has codes for, of which several shine through tinted glass.
#[test]
fn any_number_of_lights_add_up() {
    let tinted = Material { transmission: 1.0, roughness: 0.0, ..Material::matte([0.9, 0.5, 0.2]) };
    let things = [
        floor(Material::matte(GREY)),
        block([0.6; 3], RED).at([0.0, 0.5, 0.6]),
        Instance::new(Mesh::plane([2.0; 2]), tinted).at([0.0, -0.7, 1.2]),
    ];
    let rng = &mut Xorshift32::new(2);
    let lights: Vec<_> =
        (0..23).map(|_| random_point(rng, 2.0)).map(|[x, y, z]| bulb([x, y, z + 4.0], 0.0)).collect();
    let shoot = |lights: &[Light], side| {
        let stage = Scene { lights: lights.to_vec(), ambient: [0.0; 3], ..scene(things.clone()) };
        let settings = Settings { outputs: [Output::Radiance].into(), ..square(side, Fidelity::VeryHigh) };
        let camera = Camera::look_at([-3.0, 0.0, 2.0], [0.0; 3], 60.0, 1.0);
        open(&stage, settings, &[camera]).render().unwrap().radiance().as_flattened().to_vec()
    };
    for side in [32, 128] {
        let mut left = shoot(&lights, side);
        let all = left.clone();
        for light in lights.chunks(1) {
            left.iter_mut().zip(shoot(light, side)).for_each(|(left, one)| *left -= one);
        }
        assert!(all.iter().any(|&value| value > 0.1));
        assert!(left.iter().zip(all).all(|(left, all)| left.abs() <= all * 1e-5));
    }
}
