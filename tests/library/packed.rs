//! Packed scenes render as their scenes do, open in every later release, and are refused unless they are safe.

use crate::{assert_same, cpu, fast_devices};
use bitray::backend::oracle::{self, Snapshot};
use bitray::*;
use bitray_core::bvh::{FIRST_NODE, LEAF, MAX_DEPTH};
use bitray_core::packed::{self, Entry, Kind, PackError, Packed};
use std::sync::Arc;

/// [`sample`] as format version 1 holds it. These files never change.
pub const VERSION_1: [(&[u8], Flatten); 2] = [
    (include_bytes!("../data/version-1-flattened.bitray"), Flatten::Always),
    (include_bytes!("../data/version-1-instanced.bitray"), Flatten::Never),
];

/// A small scene with every kind of record.
pub fn sample() -> Scene {
    let image = Image::from_fn(5, 3, |x, y| [60 * x as u8, 100 * y as u8, 200, if x == 2 { 0 } else { 255 }]);
    let texture = Texture { uv_set: 1, ..image.into() };
    let corners = vec![[-2.0, -2.0, 0.0], [2.0, -2.0, 0.0], [2.0, 2.0, 0.0], [-2.0, 2.0, 0.0]];
    let uvs = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let floor = Mesh {
        normals: vec![[0.0, 0.0, 1.0]; 4],
        tangents: vec![[1.0, 0.0, 0.0, 1.0]; 4],
        colors: vec![[1.0, 0.9, 0.8, 1.0]; 4],
        uv_sets: vec![uvs.clone(), uvs],
        material_slots: vec![0, 1],
        ..Mesh::new(corners, vec![[0, 1, 2], [0, 2, 3]])
    };
    let masked =
        Material { alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, ..Material::textured(texture.clone()) };
    let bumpy = Material { normal_texture: Some(texture), ..Material::metal([0.9, 0.8, 0.5], 0.2) };
    let glass = Material { transmission: 0.6, ..Material::matte([0.3, 0.9, 0.4]) };
    let tips = vec![
        [0.5, 0.0, 0.0],
        [0.0, 0.5, 0.0],
        [-0.5, 0.0, 0.0],
        [0.0, -0.5, 0.0],
        [0.0, 0.0, 0.5],
        [0.0, 0.0, -0.5],
    ];
    let faces = (0..4).flat_map(|k| [[k, (k + 1) % 4, 4], [(k + 1) % 4, k, 5]]);
    let gem = Instance::new(Mesh::new(tips, faces.collect()), glass).with_class(7);
    let texels = (0..8).map(|k| [0.1 * k as f32, 0.3, 0.5]).collect();
    Scene {
        instances: vec![
            Instance { materials: Arc::new([masked, bumpy]), ..Instance::new(floor, Material::default()) }
                .with_name("floor"),
            gem.clone().at([0.5, 0.8, 0.6]).with_name("gem \"é\""),
            gem.at([0.0, -0.9, 0.5]),
        ],
        lights: vec![Light::new(LightKind::Point { position: [-1.0, 0.5, 3.0] }, [20.0; 3])],
        ambient: [0.1; 3],
        background: Background::Equirectangular(Panorama { width: 4, height: 2, texels }.into()),
        phong: None,
        class_names: [(7, "gem".into())].into(),
        viewpoints: vec![Viewpoint {
            name: "door".into(),
            pose: Pose::from_translation([-3.0, 0.0, 1.0]),
            vertical_fov: 50.0,
        }],
        ignored: vec!["nothing much".into()],
    }
}

/// The sample's gem, among one analytic shape of each kind.
fn with_shapes() -> Scene {
    let shapes = [
        Shape::Sphere { radius: 0.3 },
        Shape::Ellipsoid { radii: [0.1, 0.2, 0.4] },
        Shape::Capsule { radius: 0.1, height: 0.5 },
        Shape::Cylinder { radius: 0.2, height: 0.5 },
        Shape::Cuboid { size: [0.2, 0.3, 0.6] },
        Shape::Plane { size: [1.0, 0.4] },
        Shape::EndlessPlane,
    ];
    let placed = shapes.into_iter().zip(0u8..).map(|(shape, k)| {
        let k = f32::from(k);
        Instance::of_shape(shape, Material::matte([0.1 * k, 0.5, 0.5])).at([
            0.0,
            0.4 * k - 1.2,
            0.6 - 0.1 * k,
        ])
    });
    let Scene { instances, lights, .. } = sample();
    Scene { lights, ..placed.chain([instances[1].clone()]).collect() }
}

fn view() -> Camera {
    Camera::look_at([-2.0, 0.1, 1.8], [0.3, 0.0, 0.3], 70.0, 1.0)
}

fn renderer(scene: &SceneHandle, side: u32) -> Renderer {
    let outputs = [Output::Rgb, Output::Depth, Output::Instance, Output::Semantic, Output::Normals].into();
    let settings =
        Settings { width: side, height: side, outputs, fidelity: Fidelity::VeryHigh, ..Settings::default() };
    let mut renderer = Renderer::new(scene, settings).unwrap();
    renderer.set_camera(0, view()).unwrap();
    renderer
}

fn picture(device: &Device, scene: &Scene) -> Snapshot {
    renderer(&device.load(scene).unwrap(), 32).render().unwrap().into()
}

fn open(bytes: &[u8]) -> Result<PackedScene, Error> {
    PackedScene::from_bytes(bytes.to_vec())
}

#[test]
fn version_1_opens_on_every_backend() {
    let expected = picture(&cpu(), &sample());
    let ids = &expected.array("instance").unwrap().words;
    assert!([0, 1, 2, ids::MISS].iter().all(|id| ids.contains(id)));
    for device in fast_devices() {
        // Something else in the library moves every address.
        let _other = device.load_asset(&quadrotor()).unwrap();
        for (bytes, _) in VERSION_1 {
            let packed = open(bytes).unwrap();
            assert_eq!(*packed.outline(), sample().outline());
            assert_same(&expected, &mut renderer(&device.load_packed(&packed).unwrap(), 32));
        }
    }
}

#[test]
fn packing_keeps_the_pictures_and_gives_the_same_bytes_on_any_threads() {
    let (device, lone) = (cpu(), Scene { instances: sample().instances[1..2].into(), ..Scene::default() });
    let hollow = Scene::from_iter([Instance::new(Mesh::default(), Material::default())]);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for scene in [sample(), with_shapes(), lone, hollow, Scene::default(), house(0)] {
        for flatten in [Flatten::Always, Flatten::Never] {
            let packed = PackedScene::new(&scene, flatten).unwrap();
            assert_same(&picture(&device, &scene), &mut renderer(&device.load_packed(&packed).unwrap(), 32));
            assert!(
                packed.bytes() == one_thread.install(|| PackedScene::new(&scene, flatten)).unwrap().bytes()
            );
        }
    }
}

#[test]
fn a_packed_scene_is_uploaded_once_and_freed() {
    let (device, packed) = (cpu(), open(VERSION_1[1].0).unwrap());
    let first = device.load_packed(&packed).unwrap();
    let usage = device.library_usage();
    assert!(device.load_packed(&packed).unwrap() == first && device.library_usage() == usage);
    drop(first);
    assert_eq!(device.library_usage().bytes, 0);
}

#[test]
fn damage_is_named() {
    let bytes = VERSION_1[0].0;
    let problem = |bytes: &[u8]| open(bytes).err().unwrap().to_string();
    let changed = |at: usize| problem(&[&bytes[..at], &[bytes[at] ^ 2], &bytes[at + 1..]].concat());
    assert!(changed(0).contains("not a packed scene") && changed(16).contains("format version 3"));
    assert!((32..bytes.len()).step_by(7).all(|at| changed(at).contains("checksum")));
    assert!((32..bytes.len()).step_by(7).all(|length| problem(&bytes[..length]).contains("its header says")));
    assert_eq!(Packed::open(&[&[0], bytes].concat()[1..]).err(), Some(PackError::Misaligned));
}

/// The flushing backend panics at a read out of bounds, a NaN or an infinity, and the CPU's derives its own trees.
#[test]
fn whatever_passes_with_a_wrong_word_renders_safely() {
    let devices = [Device::new(oracle::flushing_backend()).unwrap(), cpu()];
    let (mut passed, mut refused) = (0, 0);
    let shapes = PackedScene::new(&with_shapes(), Flatten::Never).unwrap();
    for bytes in [VERSION_1[0].0, VERSION_1[1].0, shapes.bytes()] {
        let notes = Packed::from(&open(bytes).unwrap()).notes().len();
        for at in (16..bytes.len() - notes).step_by(4) {
            let old = u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
            let near = [1, 3, 4, u32::MAX, u32::MAX - 3].map(|step| old.wrapping_add(step));
            let floats = [f32::NAN, f32::MAX, MAX_COORDINATE].map(f32::to_bits);
            for word in near
                .into_iter()
                .chain(floats)
                .chain([0, old ^ LEAF, LEAF - 1, u32::MAX])
                .filter(|&word| word != old)
            {
                let mut changed = [&bytes[..at], &word.to_le_bytes(), &bytes[at + 4..]].concat();
                packed::seal(&mut changed);
                let Ok(packed) = Packed::open(&changed) else {
                    refused += 1;
                    continue;
                };
                for device in &devices {
                    renderer(&device.load_packed(packed).unwrap(), 6).render().unwrap();
                }
                passed += 1;
            }
        }
    }
    assert!(passed > 1000 && refused > 1000, "{passed} passed, and {refused} were refused");
}

/// The instanced sample, with a tree of instances that is a chain of so many nodes.
fn with_chain(nodes: u32) -> Vec<u8> {
    let scene = open(VERSION_1[1].0).unwrap();
    let blocks = Packed::from(&scene).blocks();
    let (mut entries, last) = (blocks.entries.to_vec(), blocks.entries.len() - 1);
    let Entry { kind, address, .. } = entries[last - 1];
    assert_eq!(kind, Kind::InstanceTree as u32);
    let mut library = blocks.library[..(address + FIRST_NODE) as usize].to_vec();
    let root = &blocks.quads(last - 1).as_flattened()[..6];
    for node in 1..=nodes {
        let next = if node < nodes { address + FIRST_NODE + 4 * node } else { LEAF | 1 };
        library.extend([root, root, &[next, LEAF | 2, 0, 0]].concat().as_chunks::<4>().0);
    }
    entries[last].address = library.len() as u32;
    library.extend(blocks.quads(last));
    let header = packed::header(entries.len() as u32, library.len() as u32, 0);
    let mut bytes =
        [&header, bytemuck::cast_slice::<_, u8>(&entries), bytemuck::cast_slice(&library)].concat();
    packed::seal(&mut bytes);
    bytes
}

#[test]
fn a_tree_may_be_as_deep_as_the_stacks_and_no_deeper() {
    let with_depth = |device: &Device, nodes| {
        let scene = device.load_packed(Packed::open(&with_chain(nodes)).unwrap()).unwrap();
        let outputs = [Output::Depth, Output::Instance].into();
        let mut renderer = Renderer::new(&scene, Settings { outputs, ..Settings::default() }).unwrap();
        renderer.set_camera(0, view()).unwrap();
        renderer
    };
    let oracle = bitray::open(Backend::Oracle).unwrap();
    let expected = Snapshot::from(with_depth(&oracle, 1).render().unwrap());
    assert!([1, 2].iter().all(|id| expected.array("instance").unwrap().words.contains(id)));
    for device in fast_devices().into_iter().chain([oracle]) {
        assert_same(&expected, &mut with_depth(&device, MAX_DEPTH as u32));
    }
    let error = Packed::open(&with_chain(MAX_DEPTH as u32 + 1)).err().unwrap();
    assert!(error.to_string().contains("depth"), "{error}");
}
