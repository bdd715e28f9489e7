//! The README's example, unoptimised, on every device. Lane code that is inlined in such a build overflows the stack.

use bitray::{Backend, Error, Flatten, Framing, Integrator, Output, PackedScene, Renderer, Settings};

fn main() -> Result<(), Error> {
    if !cfg!(feature = "oracle") {
        let refusal = bitray::open(Backend::Oracle).err().expect("this build has no oracle");
        assert!(refusal.to_string().contains("--features oracle"), "{refusal}");
        return Ok(());
    }
    // A new thread has a quarter of the main one's stack.
    std::thread::spawn(render_everywhere).join().expect("the thread does not panic")
}

fn render_everywhere() -> Result<(), Error> {
    let scene = bitray::house(0);
    // Building the tree and placing the cameras take most of the time, so they are done once.
    let packed = PackedScene::new(&scene, Flatten::Auto)?;
    let handle = bitray::open(Backend::Auto)?.load_packed(&packed)?;
    let cameras = bitray::default_cameras(&scene, &handle, &Framing { count: 2, ..Framing::default() })?;
    let outputs = [Output::Rgb, Output::Depth].into();
    let direct = Settings { cameras: 2, width: 8, height: 8, outputs, ..Settings::default() };
    let whitted = Settings { integrator: Integrator::Whitted, ..direct };
    let path = Settings { integrator: Integrator::Path, samples: 2, ..direct };
    let mut first_colors = None;
    for found in bitray::devices().into_iter().flat_map(|listing| listing.devices.unwrap_or_default()) {
        let handle = bitray::open_with(found.options)?.load_packed(&packed)?;
        let mut colors = Vec::new();
        for settings in [direct, whitted, path] {
            let mut renderer = Renderer::new(&handle, settings)?;
            renderer.set_cameras(&cameras)?;
            let frame = renderer.render()?;
            assert!(frame.depth().iter().any(|depth| depth.is_finite()), "no ray hit the scene");
            colors.push(frame.rgb().to_vec());
        }
        assert_eq!(&colors, first_colors.get_or_insert_with(|| colors.clone()), "{}", found.info);
        println!("ok {}", found.info);
    }
    assert!(first_colors.is_some(), "there is no device");
    Ok(())
}
