//! Renders four views of a scene: `cargo run --release --example minimal [SCENE.glb]`.

use bitray::{Backend, Framing, Output, Renderer, Settings};

fn main() -> Result<(), bitray::Error> {
    let scene = match std::env::args_os().nth(1) {
        Some(path) => bitray::load_scene(path)?,
        None => bitray::house(0),
    };
    let device = bitray::open(Backend::Auto)?;
    let handle = device.load(&scene)?;

    let settings = Settings { cameras: 4, ..Settings::default() };
    let mut renderer = Renderer::new(&handle, settings)?;
    renderer.set_cameras(&bitray::default_cameras(&scene, &handle, &Framing::of(&settings))?)?;
    let frame = renderer.render()?;

    for (camera, depths) in frame.depth().chunks(64 * 64).enumerate() {
        println!("camera {camera} looks at something {:.2} m away", depths[32 * 64 + 32]);
    }
    println!(
        "rgb has the hash {:016x} on {}, and on every other device",
        frame.hash(Output::Rgb),
        device.info()
    );
    Ok(())
}
