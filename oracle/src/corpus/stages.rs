//! Scenes for the Whitted and path tracers.

use super::props::*;
use bitray_core::{Camera, Pose};
use bitray_scene::{Background, Instance, Light, LightKind, Material, Mesh, Panorama, Scene, Texture};

/// A Cornell box, 2 m on a side and open toward -X, with two blocks under a square lamp.
pub fn cornell_box() -> Scene {
    let wall = |size, center, color| Instance::new(Mesh::cuboid(size), Material::diffuse(color)).at(center);
    let standing = |size: [f32; 3], radians, [x, y]: [f32; 2]| {
        wall(size, [0.0; 3], GREY).with_transform(turned([0.0, 0.0, 1.0], radians, [x, y, size[2] / 2.0]))
    };
    let instances = [
        wall([2.0, 2.0, 0.1], [0.0, 0.0, -0.05], GREY),
        wall([2.0, 2.0, 0.1], [0.0, 0.0, 2.05], GREY),
        wall([0.1, 2.0, 2.0], [1.05, 0.0, 1.0], GREY),
        wall([2.0, 0.1, 2.0], [0.0, 1.05, 1.0], RED),
        wall([2.0, 0.1, 2.0], [0.0, -1.05, 1.0], GREEN),
        standing([0.6, 0.6, 1.2], 0.3, [0.3, 0.35]),
        standing([0.6; 3], -0.3, [-0.35, -0.35]),
        Instance::new(Mesh::plane([0.5; 2]), Material::emitter([17.0, 14.0, 10.0])).at([0.0, 0.0, 1.99]),
    ];
    instances.into_iter().collect()
}

/// A view into the [`cornell_box`].
pub fn box_view() -> Camera {
    Camera::look_at([-3.4, 0.0, 1.0], [0.0, 0.0, 1.0], 45.0, 1.0)
}

/// A dim sky over dark ground, with a sun of one texel.
pub fn sunny_sky() -> Background {
    let texel = |k: u32| match (k % 24, k / 24) {
        (3, 3) => [300.0, 270.0, 200.0],
        (x, 0..6) => [0.2 + 0.01 * x as f32, 0.35, 0.6],
        (_, 11) => [0.0; 3],
        _ => [0.1, 0.08, 0.05],
    };
    Background::Equirectangular(
        Panorama { width: 24, height: 12, texels: (0..24 * 12).map(texel).collect() }.into(),
    )
}

/// Every kind of material, under every kind of light.
pub fn gallery() -> Scene {
    let texture = || Some(Texture::from(pattern(8, 8)));
    let water =
        Material { attenuation_color: [0.3, 0.7, 0.9], attenuation_distance: 0.5, ..Material::glass(1.33) };
    let mapped = Material {
        transmission: 0.8,
        transmission_texture: texture(),
        specular_texture: texture(),
        specular_color_texture: texture(),
        clearcoat: 1.0,
        clearcoat_texture: texture(),
        clearcoat_roughness: 0.4,
        clearcoat_roughness_texture: texture(),
        clearcoat_normal_texture: texture(),
        clearcoat_normal_scale: 0.3,
        anisotropy: 0.8,
        anisotropy_texture: texture(),
        normal_texture: texture(),
        normal_scale: 0.2,
        roughness: 0.3,
        ..Material::matte(GOLD)
    };
    let glowing = Material { emissive: [6.0, 4.0, 2.0], emissive_texture: texture(), ..masked(0.3) };
    let spot = LightKind::Spot {
        position: [-1.0, -2.0, 2.5],
        direction: [0.3, 0.6, -1.0],
        inner_angle: 0.2,
        outer_angle: 0.5,
    };
    let instances = [
        floor(Material::textured(pattern(8, 8))),
        ball(0.6, Material::glass(1.5), [-0.8, 0.0, 0.6]),
        ball(0.45, water, [-0.8, 0.0, 0.6]),
        ball(0.15, Material::glass(1.0), [-0.8, 0.1, 0.7]),
        ball(0.4, Material { roughness: 0.3, ..Material::glass(1.5) }, [-0.9, -1.2, 0.4])
            .with_transform(Pose::from_scale([-1.0, 1.0, 1.0]).with_translation([-0.9, -1.2, 0.4])),
        ball(
            0.45,
            Material { anisotropy: 0.7, anisotropy_rotation: 0.6, ..Material::metal(GOLD, 0.2) },
            [-0.7, 1.3, 0.45],
        ),
        ball(0.45, Material { clearcoat: 1.0, ..Material::matte(RED) }, [0.5, -1.9, 0.45]),
        ball(
            0.45,
            Material { roughness: 0.0, ior: 2.0, specular_color: GREEN, ..Material::matte(BLUE) },
            [0.5, 2.2, 0.45],
        ),
        ball(0.5, mapped, [0.6, -0.7, 1.3]),
        ball(0.2, Material::emitter([8.0, 2.0, 1.0]), [0.3, 0.9, 1.5]),
        ball(0.2, Material { unlit: true, ..Material::matte(GREEN) }, [0.0, -1.3, 0.2]),
        panel(2.4, Material::metal([0.9; 3], 0.0), [2.0, 0.5, 1.2]),
        panel(0.9, Material { roughness: 0.0, ..glass([0.6, 0.9, 1.0]) }, [-1.8, 0.9, 0.5]),
        panel(0.7, Material { roughness: 0.3, ..glass(GOLD) }, [-1.8, -0.7, 0.4]),
        panel(0.8, Material { emissive: [0.5; 3], ..blended(RED, 0.5) }, [-1.0, 1.6, 1.4]),
        panel(1.0, glowing, [0.0, -2.2, 1.6]),
    ];
    let lights = vec![sun(0.05), bulb([-1.5, 1.0, 2.0], 0.1), Light::new(spot, [9.0; 3])];
    Scene { lights, background: sunny_sky(), ..instances.into_iter().collect() }
}
