//! Khronos's sample models and three real scenes, from the folder named by `BITRAY_TEST_DATA`.

use crate::builder::{File, assert_close, centres};
use bitray_scene::{Material, Panorama, Scene, load_asset, load_scene};
use bitray_testing::data;
use std::path::{Path, PathBuf};

fn models(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| models(entry.unwrap().path())).collect(),
        Err(_) => path
            .extension()
            .is_some_and(|it| it == "glb" || it == "gltf")
            .then_some(path)
            .into_iter()
            .collect(),
    }
}

fn load(path: impl AsRef<Path>) -> Scene {
    load_scene(path).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn every_model_loads_as_a_scene_and_as_an_asset() {
    let Some(data) = data() else { return };
    let models = models(data);
    assert!(models.len() > 80);
    for path in models {
        let scene = load(&path);
        let visible = load_asset(&path).unwrap().parts.iter().filter(|part| part.visual.is_some()).count();
        assert!(scene.triangle_count() > 0 && visible == scene.instances.len(), "{path:?}");
    }
}

#[test]
fn variants_of_a_model_have_its_geometry() {
    let Some(data) = data() else { return };
    let quads = "TextureCoordinateTest/glTF-Binary/TextureCoordinateTest.glb";
    let pairs = [
        ("Box/glTF/Box.gltf", "Box/glTF-Binary/Box.glb", 0.0),
        ("Box/glTF/Box.gltf", "Box/glTF-Embedded/Box.gltf", 0.0),
        ("Box/glTF/Box.gltf", "Box/glTF-Draco/Box.gltf", 1e-3),
        ("Box/glTF/Box.gltf", "BoxInterleaved/glTF/BoxInterleaved.gltf", 0.0),
        (
            "AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb",
            "AnimatedMorphCube/glTF-Quantized/AnimatedMorphCube.gltf",
            1e-3,
        ),
        (quads, "Derived/TextureCoordinateTest_quantized.glb", 1e-3),
        (quads, "Derived/TextureCoordinateTest_meshopt.glb", 1e-3),
        (
            "AnisotropyStrengthTest/glTF-Binary/AnisotropyStrengthTest.glb",
            "Derived/AnisotropyStrengthTest_meshopt_filters.glb",
            2e-3,
        ),
    ];
    for (original, variant, tolerance) in pairs {
        let [original, variant] =
            [original, variant].map(|name| centres(&load(data.join("gltf").join(name))));
        assert_close(&variant, &original, tolerance);
    }
}

#[test]
fn the_material_models_have_their_layers() {
    type Wanted = fn(&Material) -> bool;
    let Some(data) = data() else { return };
    let cases: [(&str, &[Wanted]); 7] = [
        (
            "AnisotropyRotationTest",
            &[|it| {
                it.anisotropy == 0.5
                    && it.anisotropy_rotation == 0.349_065_84
                    && it.anisotropy_texture.is_some()
            }],
        ),
        (
            "AttenuationTest",
            &[
                |it| it.volume && it.attenuation_color == [0.1, 0.5, 0.9] && it.attenuation_distance == 0.5,
                |it| it.transmission == 1.0 && !it.volume,
            ],
        ),
        (
            "ClearCoatTest",
            &[
                |it| it.clearcoat == 1.0 && it.clearcoat_roughness == 0.03 && it.clearcoat_texture.is_some(),
                |it| it.clearcoat_normal_texture.is_some() && it.normal_texture.is_none(),
            ],
        ),
        (
            "SpecularTest",
            &[
                |it| it.specular == 0.0,
                |it| it.specular_color == [5.441; 3],
                |it| it.specular_color_texture.is_some(),
            ],
        ),
        (
            "TextureTransformMultiTest",
            &[|it| {
                it.clearcoat_normal_texture
                    .as_ref()
                    .is_some_and(|map| map.transform[0][1] == 0.35 && map.uv_set == 1)
            }],
        ),
        ("TransmissionRoughnessTest", &[|it| it.volume && it.ior == 2.42, |it| it.ior == 1.0]),
        ("TransmissionTest", &[|it| it.transmission == 1.0 && it.transmission_texture.is_some()]),
    ];
    for (name, wanted) in cases {
        let scene = load(data.join(format!("gltf/{name}/glTF-Binary/{name}.glb")));
        assert!(!scene.ignored.iter().any(|what| what.contains("KHR_materials")), "{name}");
        for (index, is_wanted) in wanted.iter().enumerate() {
            assert!(
                scene.instances.iter().flat_map(|it| it.materials.iter()).any(is_wanted),
                "{name} {index}"
            );
        }
    }
}

#[test]
fn webp_textures_match_the_png() {
    let Some(data) = data() else { return };
    let texels = |name: &str| {
        let scene = load(data.join("gltf").join(name));
        let mut textures = scene.instances.iter().flat_map(|instance| instance.materials[0].textures());
        textures.next().unwrap().image.texels.concat()
    };
    let png = texels("TextureCoordinateTest/glTF-Binary/TextureCoordinateTest.glb");
    assert!(texels("Derived/TextureCoordinateTest_webp_lossless.glb") == png);
    let lossy = texels("Derived/TextureCoordinateTest_webp.glb");
    assert!(lossy.iter().zip(&png).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>() < png.len());
}

#[test]
fn panoramas_have_their_known_peaks() {
    let Some(data) = data() else { return };
    let peak = |texels: &[[f32; 3]]| texels.as_flattened().iter().copied().fold(0.0, f32::max);
    let sky = Panorama::load(data.join("env/noon_grass_1k.hdr")).unwrap();
    assert_eq!((sky.width, sky.height, peak(&sky.texels)), (1024, 512, 64256.0));
    assert_eq!(peak(&[sky.texels[12 * 1024 + 309]]), 64256.0);
    let shop = Panorama::load(data.join("env/autoshop_01_1k.exr")).unwrap();
    assert_close(&[peak(&shop.texels)], &[83.0], 0.5);
}

#[test]
fn ktx2_textures_decode_and_a_false_length_is_refused() {
    let Some(data) = data() else { return };
    let folder = data.join("gltf/AnisotropyBarnLamp/glTF-KTX2-Basisu");
    let scene = load(folder.join("AnisotropyBarnLamp.gltf"));
    let mut materials = scene.instances.iter().flat_map(|instance| instance.materials.iter());
    let normals = &materials.find_map(|material| material.normal_texture.as_ref()).unwrap().image.texels;
    let mean = |k: usize| {
        (normals.iter().map(|texel| f64::from(texel[k])).sum::<f64>() / normals.len() as f64) as f32
    };
    assert_close(&[0, 1, 2, 3].map(mean), &[127.5, 127.5, 255.0, 255.0], 3.0);

    let mut bytes = std::fs::read(folder.join("AnisotropyBarnLamp_normalbump.ktx2")).unwrap();
    bytes[101] = 1;
    let mut file = File::textured();
    file.json["images"][0]["bufferView"] = file.view(&bytes).into();
    let message = bitray_scene::scene_from_bytes(&file.glb()).unwrap_err().to_string();
    assert!(message.contains("too long"), "{message}");
}
