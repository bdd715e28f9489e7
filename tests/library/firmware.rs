//! The hashes that `.ci/embedded` expects of the firmware are those of the host's renderer.

#[path = "../../firmware/src/world.rs"]
mod world;

use crate::{cpu, packed};
use bitray::*;
use bitray_core::records::Factors;
use std::fmt::Write;

fn instance(world::Block { material, transform }: world::Block) -> Instance {
    let Factors { base_color, metallic, roughness, .. } = world::MATERIALS[material];
    let cube = Mesh::new(world::CUBE.positions.into(), world::CUBE.triangles.into());
    let look = Material { base_color, metallic, roughness, ..Material::default() };
    let is_ball = material == world::MATERIALS.len() - 1;
    let instance = if is_ball { Instance::of_shape(world::BALL, look) } else { Instance::new(cube, look) };
    instance.with_transform(transform).with_class(material as u32)
}

#[test]
fn the_host_gives_the_firmwares_hashes() {
    let [nadir, horizon, zenith] = world::SKY;
    let room = Scene {
        lights: vec![world::SUN],
        ambient: world::AMBIENT,
        background: Background::Gradient { nadir, horizon, zenith },
        ..world::ROOM.map(instance).into_iter().collect()
    };
    let parts = world::DRONE.map(|(parent, joint, block)| Part { parent, joint, ..instance(block).into() });
    let (device, mut hashes) = (cpu(), String::new());
    for (name, scene) in [("built", room), ("packed", packed::sample())] {
        let mut renderer = Renderer::new(&device.load(&scene).unwrap(), world::settings()).unwrap();
        let drone = renderer.spawn(0, &device.load_asset(&Asset { parts: parts.to_vec() }).unwrap()).unwrap();
        renderer.set_overlays(0, &[0]).unwrap();
        for index in 0..world::FRAMES {
            let (camera, pose, angle) = world::motion(index);
            renderer.set_camera(0, camera).unwrap();
            renderer.set_base(drone, &pose).unwrap();
            renderer.set_joints(drone, &[angle]).unwrap();
            let frame = renderer.render().unwrap();
            for output in frame.outputs().iter() {
                writeln!(hashes, "{name} {index} {output} {:016x}", frame.hash(output)).unwrap();
            }
        }
    }
    assert!(hashes == include_str!("../../firmware/hashes.txt"), "the host gives:\n{hashes}");
}
