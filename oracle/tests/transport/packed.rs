//! Packed scenes under both tracers.

use crate::tracing::*;
use bitray_core::lanes::{Float, Host, Uint};
use bitray_core::layout::{self, MaterialExtensions, Quad, decode, put};
use bitray_core::packed::{Kind, Packed, seal};
use bitray_engine::{Flatten, PackedScene};

#[test]
fn a_packed_scene_gives_the_same_bits() {
    for flatten in [Flatten::Always, Flatten::Never] {
        // A device of its own has derived nothing from the scene yet.
        let device = Device::new_inexact(bitray_oracle::backend());
        let packed = device.load_packed(&PackedScene::new(&gallery(), flatten).unwrap()).unwrap();
        for settings in [path(4), whitted()] {
            let settings = Settings { outputs: Outputs::SHADED, ..sized(30, 18, settings) };
            let mut renderer = Renderer::new(&packed, settings).unwrap();
            renderer.set_camera(0, views()[0]).unwrap();
            assert_same(&snapshot(&mut open(&gallery(), settings, &views()[..1])), &snapshot(&mut renderer));
        }
    }
}

/// Whether a packed scene opens after a change to its one material and that material's extensions.
fn opens_after(change: impl Fn(&mut layout::Material<Host>, &mut MaterialExtensions<Host>)) -> bool {
    let packed = PackedScene::new(&scene([floor(Material::glass(1.4))]), Flatten::Never).unwrap();
    let blocks = Packed::from(&packed).blocks();
    let table = blocks.entries.iter().find(|entry| entry.kind == Kind::Materials as u32).unwrap();
    let mut quads = blocks.library[table.address as usize..].to_vec();
    let mut material: layout::Material<Host> = decode(&quads);
    let place = material.extensions.0 as usize;
    let mut extensions: MaterialExtensions<Host> = decode(&quads[place..]);
    change(&mut material, &mut extensions);
    put(&mut quads, material);
    put(&mut quads[place..], extensions);

    let start = size_of::<Quad>() * (2 + blocks.entries.len() + table.address as usize);
    let mut bytes = packed.bytes().to_vec();
    bytes[start..][..size_of_val(&*quads)].copy_from_slice(bytemuck::cast_slice(&quads));
    seal(&mut bytes);
    PackedScene::from_bytes(bytes).is_ok()
}

type Field = fn(&mut MaterialExtensions<Host>) -> &mut Float<Host>;

#[test]
fn a_corrupted_extensions_is_refused() {
    assert!(opens_after(|_, extensions| extensions.ior = Float(2.0)));
    let fields: [Field; 9] = [
        |extensions| &mut extensions.ior,
        |extensions| &mut extensions.absorption.y,
        |extensions| &mut extensions.specular,
        |extensions| &mut extensions.specular_color.z,
        |extensions| &mut extensions.clearcoat,
        |extensions| &mut extensions.clearcoat_roughness,
        |extensions| &mut extensions.clearcoat_normal_scale,
        |extensions| &mut extensions.anisotropy,
        |extensions| &mut extensions.anisotropy_turn[1],
    ];
    for (index, field) in fields.into_iter().enumerate() {
        for value in [f32::NAN, f32::INFINITY, 1e30, -1e30, 1e-40] {
            assert!(
                !opens_after(|_, extensions| *field(extensions) = Float(value)),
                "field {index} is {value}"
            );
        }
    }
    assert!(!opens_after(|_, extensions| extensions.ior = Float(0.0)));
    for maps in [1, 1 << 7, u32::MAX] {
        assert!(!opens_after(|_, extensions| extensions.maps = Uint(maps)), "the maps are {maps}");
    }
    for place in [1, 1 << 20, u32::MAX] {
        assert!(
            !opens_after(|material, _| material.extensions = Uint(place)),
            "the extensions is at {place}"
        );
    }
}
