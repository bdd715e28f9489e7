//! bitray on a Cortex-M4F with no allocator. A drone flies through a room that is built in RAM, and then through
//! a packed scene that stays in flash. It prints a hash of each output, and on lines with `#` the memory it used.
#![no_std]
#![no_main]

mod stack;
mod world;

use bitray_core::embedded::{Builder, Error, Instance, Lighting, Part, Renderer, SceneHandle, Shape};
use bitray_core::layout::Quad;
use bitray_core::packed::Packed;
use semihosting::{println, process};
use world::Block;
use xxhash_rust::xxh3::xxh3_64;

#[repr(C, align(4))]
struct Aligned<Bytes: ?Sized>(Bytes);

static PACKED: &Aligned<[u8]> = &Aligned(*include_bytes!("../../tests/data/version-1-flattened.bitray"));

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut LIBRARY: [Quad; 512] = [[0; 4]; 512];
    static mut BUFFERS: [u32; 3712] = [0; 3712];

    let packed = Packed::open(&PACKED.0).unwrap_or_else(|error| panic!("{error}"));
    let flights = fly("built", Builder::new(LIBRARY), None, BUFFERS).and_then(|()| {
        let (builder, scene) = Builder::after(&packed, LIBRARY);
        fly("packed", builder, Some(scene), BUFFERS)
    });
    flights.unwrap_or_else(|error| fail(error));

    let (used, size) = stack::usage();
    println!("# stack: {used} of {size} bytes");
    assert!(used < size, "the stack has run into the static memory");
    process::exit(0)
}

/// The message of an [`Error::Settings`] would bring in the code that prints floats, which is large.
fn fail(error: Error) -> ! {
    match error {
        Error::Capacity { purpose, needed, .. } => panic!("{purpose} needs at least {needed} bytes"),
        Error::Invalid(what) => panic!("{what} is not valid"),
        _ => panic!("the settings do not suit this flight"),
    }
}

/// Flies the drone through a scene, or else through the room.
fn fly(
    name: &str,
    mut builder: Builder,
    scene: Option<SceneHandle>,
    buffers: &mut [u32],
) -> Result<(), Error> {
    let [of_cubes @ .., of_ball] = world::MATERIALS;
    let [first, second, third] = of_cubes.map(|material| builder.shape(&world::CUBE, &[material]));
    let shapes: [Shape; 4] = [first?, second?, third?, builder.analytic(world::BALL, &of_ball)?];
    let instance = |Block { material, transform }| Instance {
        shape: shapes[material],
        transform,
        class: material as u32,
    };
    let lighting = Lighting { lights: &[world::SUN], ambient: world::AMBIENT, background: world::SKY };
    let scene = scene.map_or_else(|| builder.scene(&world::ROOM.map(instance), &lighting), Ok)?;
    let part =
        |(parent, joint, block)| Part { parent, joint, visual: Some(instance(block)), ..Part::default() };
    let drone = builder.asset(&world::DRONE.map(part))?;

    let (library, settings) = (builder.finish(), world::settings());
    let mut renderer = Renderer::new(library, scene, settings, buffers)?;
    println!("# {name}: {} bytes of library, {} of buffers", library.built_bytes(), renderer.used_bytes());
    let drone = renderer.spawn(0, drone)?;
    renderer.set_overlays(0, &[0])?;
    for frame in 0..world::FRAMES {
        let (camera, pose, angle) = world::motion(frame);
        renderer.set_camera(0, camera)?;
        renderer.set_base(drone, pose)?;
        renderer.set_joints(drone, &[angle])?;
        renderer.render()?;
        for output in settings.outputs.iter() {
            println!(
                "{name} {frame} {output} {:016x}",
                xxh3_64(bytemuck::cast_slice(renderer.words(output)))
            );
        }
    }
    Ok(())
}
