//! The texture buffer.

use super::{answers, pattern, threads};
use crate::device;
use bitray_core::lanes::Lanes;
use bitray_core::layout::Buffer;
use bitray_core::{Fidelity, Output};
use bitray_engine::backend::{Backend, Content};
use bitray_engine::{Device, Renderer, SceneHandle, Settings};
use bitray_gpu::record::record_with;
use bitray_scene::{Image, Instance, Material, Mesh, Scene, Texture};
use std::sync::Arc;

#[test]
fn textures_have_addresses_of_their_own_and_keep_their_content_as_they_grow() {
    let Some(gpu) = device() else { return };
    let (records, texels) = (pattern(1, 64), pattern(2, 64));
    gpu.store(0, bytemuck::cast_slice(&records), Content::Records).unwrap();
    // The later blocks make the buffer grow, and one lies across a multiple of 16 MiB.
    let addresses = [0, (1 << 20) - 8, 3 << 20];
    for address in addresses {
        gpu.store(address, bytemuck::cast_slice(&texels), Content::Texels).unwrap();
    }
    for address in addresses {
        let program = record_with(|l, index| {
            let [quad] = l.load_quads(Buffer::Textures, (index >> 2) + address);
            let words = [l.load(Buffer::Library, index), l.load_texel(address.into(), index), quad[3]];
            l.store_words(Buffer::Answers, index * 3, &words);
        });
        let expected = (0..64).flat_map(|k| [records[k], texels[k], texels[k | 3]]);
        assert!(answers(&mut gpu.new_queue().unwrap(), &program, &threads(64), 192).into_iter().eq(expected));
    }
}

/// A textured box around the default camera.
fn room(image: &Arc<Image>) -> Scene {
    let base_color_texture =
        Some(Texture { image: image.clone(), ..Image::from_fn(1, 1, |_, _| [0; 4]).into() });
    let material = Material { base_color_texture, unlit: true, ..Material::matte([1.0; 3]) };
    Scene::from_iter([Instance::new(Mesh::cuboid([4.0; 3]), material)])
}

fn picture(scene: &SceneHandle) -> Vec<u32> {
    let settings =
        Settings { outputs: [Output::Rgb].into(), fidelity: Fidelity::Medium, ..Settings::default() };
    let mut renderer = Renderer::new(scene, settings).unwrap();
    renderer.render().unwrap().camera_words(Output::Rgb, 0).unwrap().to_vec()
}

/// Loads distinct square textures until they exceed `bytes`, and checks the pictures of the first and the last.
fn fill_with_textures(side: u32, bytes: u64) {
    let Some(device) = device().map(|gpu| Device::new(gpu).unwrap()) else { return };
    let shade = |coordinate: u32| (coordinate * 255 / side) as u8;
    let last = Arc::new(Image::from_fn(side, side, |x, y| [shade(x), shade(y), 200, 255]));
    let expected_last = picture(&device.load(&room(&last)).unwrap());
    assert_eq!(device.library_usage().bytes, 0);

    let mut filler = Arc::new(Image::from_fn(side, side, |x, y| [shade(y), 30, shade(x), 255]));
    let mut scenes = vec![device.load(&room(&filler)).unwrap()];
    let expected_first = picture(&scenes[0]);
    assert!(expected_first != expected_last && expected_last.iter().any(|&word| word != expected_last[0]));
    while device.library_usage().bytes <= bytes {
        Arc::make_mut(&mut filler).texels[0] = (scenes.len() as u32).to_le_bytes();
        scenes.push(device.load(&room(&filler)).unwrap());
    }
    assert!(picture(&device.load(&room(&last)).unwrap()) == expected_last);
    assert!(picture(&scenes[0]) == expected_first);
}

#[test]
fn the_first_and_the_last_of_many_textures_render_as_they_do_alone() {
    fill_with_textures(256, 4 << 20);
}

#[test]
#[ignore = "needs a GPU with 48 GiB of free memory, and an optimised build"]
fn more_than_16_gib_of_textures_render() {
    fill_with_textures(8192, 17 << 30);
}
