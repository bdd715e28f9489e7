//! Image files hold their outputs exactly.

use crate::{cpu, renderer};
use bitray::images::{self, ImageFile};
use bitray::{Camera, Instance, Integrator, Material, Mesh, Output, Renderer, Scene, Settings};

/// A glowing box that covers the left one and a half of camera 1's four columns. Camera 0 looks away.
fn half_covered(outputs: &[Output], transparent_background: bool) -> Renderer {
    let glowing = Instance::new(Mesh::cuboid([0.001, 8.0, 8.0]), Material::emitter([4.0, 0.5, 0.0]));
    let settings = Settings {
        width: 4,
        height: 2,
        outputs: outputs.iter().copied().collect(),
        integrator: Integrator::Whitted,
        anti_aliasing: 2,
        transparent_background,
        ..Settings::default()
    };
    let cameras = [Camera::look_at([0.0; 3], [-1.0, 0.0, 0.0], 90.0, 1.0), Camera::default()];
    renderer(&cpu(), &Scene::from_iter([glowing.at([2.0, 4.5, 0.0])]), &cameras, settings)
}

fn decoded(renderer: &mut Renderer, output: Output) -> image::DynamicImage {
    let (folder, frame) = (tempfile::tempdir().unwrap(), renderer.render().unwrap());
    let file = ImageFile::of(&frame, output, 1).unwrap();
    let path = folder.path().join("picture").with_extension(file.extension());
    file.save(&path).unwrap();
    image::open(path).unwrap()
}

#[test]
fn png_has_straight_alpha_and_exr_premultiplied() {
    let renderer = &mut half_covered(&[Output::Rgb, Output::Radiance, Output::Alpha], true);
    let png = decoded(renderer, Output::Rgb);
    assert_eq!(png.as_rgba8().unwrap().as_raw()[..12], [255, 188, 0, 255, 255, 188, 0, 128, 0, 0, 0, 0]);
    let exr = decoded(renderer, Output::Radiance);
    assert_eq!((exr.width(), exr.height()), (4, 2));
    assert_eq!(
        exr.as_rgba32f().unwrap().as_raw()[..12],
        [4.0, 0.5, 0.0, 1.0, 2.0, 0.25, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0]
    );
}

#[test]
fn one_channel_is_grey_and_two_leave_blue_empty() {
    let renderer = &mut half_covered(&[Output::Depth, Output::Radiance], false);
    assert!(decoded(renderer, Output::Radiance).as_rgb32f().is_some());
    let exr = decoded(renderer, Output::Depth).into_rgb32f();
    let depths = renderer.frame().unwrap().depth()[8..].to_vec();
    assert!(depths[0] < 2.0 && depths[3] == f32::INFINITY);
    assert_eq!(exr.into_raw(), depths.iter().flat_map(|&depth| [depth; 3]).collect::<Vec<_>>());

    let (flow, settings) =
        ([1.5f32, -2.0].map(f32::to_bits), Settings { width: 1, height: 1, ..Settings::default() });
    let bytes = ImageFile::new(Output::FlowForward, &settings, |_| Some(&flow)).unwrap().encode().unwrap();
    assert_eq!(image::load_from_memory(&bytes).unwrap().into_rgb32f().into_raw(), [1.5, -2.0, 0.0]);
}

#[test]
fn what_cannot_be_saved_is_refused() {
    let mut renderer = half_covered(&[Output::Rgb, Output::Radiance, Output::Instance], true);
    let (folder, frame) = (tempfile::tempdir().unwrap(), renderer.render().unwrap());
    for (output, camera, name, expected) in [
        (Output::Instance, 0, "a.png", "instance has no image file"),
        (Output::Depth, 0, "a.exr", "no such output"),
        (Output::Rgb, 2, "a.png", "no such output"),
        (Output::Radiance, 0, "a.exr", "add the output alpha"),
        (Output::Rgb, 0, "a.jpg", "rgb is saved as .png"),
        (Output::Rgb, 0, "missing/a.png", "cannot write"),
    ] {
        let saved =
            ImageFile::of(&frame, output, camera).and_then(|file| file.save(folder.path().join(name)));
        let message = saved.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    assert!(images::with_needed_alpha(*frame.settings()).outputs.contains(Output::Alpha));
    assert!(ImageFile::new(Output::Rgb, frame.settings(), |_| Some(&[0; 7])).is_err());
}
