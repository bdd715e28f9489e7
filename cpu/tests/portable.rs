//! What must give the same bits on every processor. It is one small program, so that `.ci/arm` can emulate it.

use bitray_cpu::{InstructionSet, Options};
use bitray_engine::Device;
use bitray_scene::{Material, Panorama, Texture, load_scene};
use bytemuck::{bytes_of, cast_slice};
use std::path::Path;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// A sample of each encoding, and the hash of what is decoded from it.
const SAMPLES: [(&str, &str, u64); 10] = [
    ("PNG", "gltf/TextureCoordinateTest/glTF-Binary/TextureCoordinateTest.glb", 0x982684d578704bb6),
    ("JPEG", "gltf/AlphaBlendModeTest/glTF-Binary/AlphaBlendModeTest.glb", 0x498d10baf5c28455),
    ("lossy WebP", "gltf/Derived/TextureCoordinateTest_webp.glb", 0x505563a8f13b26ca),
    ("lossless WebP", "gltf/Derived/TextureCoordinateTest_webp_lossless.glb", 0x982684d578704bb6),
    ("Draco", "gltf/Box/glTF-Draco/Box.gltf", 0x42e0fcff9ba23110),
    ("meshopt", "gltf/Derived/TextureCoordinateTest_meshopt.glb", 0x9e8d1ad37f79e964),
    ("meshopt filters", "gltf/Derived/AnisotropyStrengthTest_meshopt_filters.glb", 0x2f3668bbee6938cc),
    ("KTX2", "gltf/AnisotropyBarnLamp/glTF-KTX2-Basisu/AnisotropyBarnLamp.gltf", 0xdb06bcfb41ec97e7),
    ("Radiance", "env/noon_grass_1k.hdr", 0x4ced68f88ffee443),
    ("OpenEXR", "env/autoshop_01_1k.exr", 0xb2412c5aee0dd3f6),
];

#[test]
fn the_corpus_has_its_golden_hashes() {
    let device = Device::new(bitray_cpu::backend(Options::default()).unwrap()).unwrap();
    assert_eq!(InstructionSet::available() == [InstructionSet::Neon], cfg!(target_arch = "aarch64"));
    let failures = bitray_oracle::corpus().iter().filter_map(|case| case.verify(&device).err());
    let failures: Vec<_> = failures.map(|failure| failure.to_string()).collect();
    assert!(failures.is_empty(), "{}: {failures:#?}", device.info());
}

#[test]
fn samples_decode_to_their_hashes() {
    let Some(data) = bitray_testing::data() else { return };
    let wrong = SAMPLES.into_iter().filter_map(|(encoding, file, expected)| {
        let path = data.join(file);
        let actual = match file.starts_with("env/") {
            true => xxh3_64(cast_slice(&Panorama::load(path).unwrap().texels)),
            false => hash_model(&path),
        };
        (actual != expected).then(|| format!("{encoding} gives {actual:#018x}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn hash_model(path: &Path) -> u64 {
    let mut hasher = Xxh3::new();
    for instance in load_scene(path).unwrap().instances {
        let mesh = &instance.mesh;
        let attributes = [
            bytes_of(&instance.transform),
            cast_slice(&mesh.positions),
            cast_slice(&mesh.triangles),
            cast_slice(&mesh.normals),
            cast_slice(&mesh.tangents),
            cast_slice(&mesh.colors),
        ];
        let uvs = mesh.uv_sets.iter().map(|set| cast_slice(set));
        let images = instance.materials.iter().flat_map(core_textures);
        let texels = images.map(|texture| texture.image.texels.as_flattened());
        attributes.into_iter().chain(uvs).chain(texels).for_each(|bytes| hasher.update(bytes));
    }
    hasher.digest()
}

/// Those of glTF itself, so that reading one more extension changes no hash.
fn core_textures(material: &Material) -> impl Iterator<Item = &Texture> {
    let Material { base_color_texture, metallic_roughness_texture, normal_texture, .. } = material;
    let Material { occlusion_texture, emissive_texture, .. } = material;
    [base_color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture]
        .into_iter()
        .flatten()
}
