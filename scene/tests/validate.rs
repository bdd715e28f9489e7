//! Each kind of fault is refused, in words that name it.

use bitray_core::Pose;
use bitray_scene::*;
use std::sync::Arc;

type Fault<T> = (&'static str, fn(&mut T));

fn cube() -> Instance {
    let material = Material::textured(Image::from_fn(2, 2, |_, _| [255; 4]));
    Instance::new(Mesh::cuboid([2.0; 3]), material).with_name("crate")
}

fn mesh(scene: &mut Scene) -> &mut Mesh {
    Arc::make_mut(&mut scene.instances[1].mesh)
}

fn material(scene: &mut Scene) -> &mut Material {
    &mut Arc::make_mut(&mut scene.instances[1].materials)[0]
}

fn texture(scene: &mut Scene) -> &mut Texture {
    material(scene).base_color_texture.as_mut().unwrap()
}

fn spot(direction: [f32; 3], inner_angle: f32) -> Light {
    Light::new(LightKind::Spot { position: [0.0; 3], direction, inner_angle, outer_angle: 1.0 }, [1.0; 3])
}

fn assert_refused(faults: &[Fault<Scene>], subject: &str) {
    let mut sound = Scene::from_iter(vec![cube(); 2]);
    sound.lights.push(spot([0.0, 0.0, -1.0], 0.5));
    sound.validate().unwrap();
    for (words, spoil) in faults {
        let mut scene = sound.clone();
        spoil(&mut scene);
        let message = scene.validate().expect_err(words).to_string();
        assert!(message.starts_with(subject) && message.contains(words), "{message}");
    }
}

#[test]
fn faulty_instances_are_refused() {
    let faults: &[Fault<Scene>] = &[
        ("vertex 24", |s| mesh(s).triangles[3][1] = 24),
        ("a position holds NaN", |s| mesh(s).positions[5][2] = f32::NAN),
        ("a position holds 2", |s| mesh(s).positions[5][2] = 2e7),
        ("a normal holds inf", |s| mesh(s).normals[0][0] = f32::INFINITY),
        ("23 of 24", |s| mesh(s).normals.truncate(23)),
        ("a tangent", |s| mesh(s).tangents = vec![[1e9; 4]; 24]),
        ("a colour", |s| mesh(s).colors = vec![[-1.0; 4]; 24]),
        ("texture coordinate", |s| mesh(s).uv_sets.push(vec![[3e7; 2]; 24])),
        ("11 material slots", |s| mesh(s).material_slots = vec![0; 11]),
        ("slot 1", |s| mesh(s).material_slots = vec![1; 12]),
        ("0 materials", |s| s.instances[1].materials = Arc::new([])),
        ("class", |s| s.instances[1].class = u32::MAX),
        ("the transform", |s| s.instances[1].transform.0[0][0] = f32::NAN),
        ("bounding box", |s| s.instances[1].transform.0[0] = [-1e7, 0.0, 0.0, 1e7]),
        ("base colour", |s| material(s).base_color[3] = 1.5),
        ("roughness", |s| material(s).roughness = -0.1),
        ("emissive", |s| material(s).emissive[0] = 2e9),
        ("index of refraction holds 0.9", |s| material(s).ior = 0.9),
        ("specular holds", |s| material(s).specular = 1.1),
        ("specular colour", |s| material(s).specular_color[2] = 1025.0),
        ("clearcoat holds", |s| material(s).clearcoat = -1.0),
        ("clearcoat's roughness", |s| material(s).clearcoat_roughness = 2.0),
        ("clearcoat's normal scale", |s| material(s).clearcoat_normal_scale = f32::NAN),
        ("anisotropy holds", |s| material(s).anisotropy = -0.5),
        ("anisotropy's rotation", |s| material(s).anisotropy_rotation = -9000.0),
        ("attenuation colour", |s| material(s).attenuation_color[0] = 1.5),
        ("attenuation distance is 0", |s| material(s).attenuation_distance = 0.0),
        ("attenuation distance is NaN", |s| material(s).attenuation_distance = f32::NAN),
        ("0 x 0", |s| material(s).anisotropy_texture = Some(Image::from_fn(0, 0, |_, _| [0; 4]).into())),
        ("cutoff", |s| material(s).alpha_mode = AlphaMode::Mask { cutoff: f32::NAN }),
        ("texture transform", |s| texture(s).transform[1][2] = f32::NAN),
        ("0 x 2", |s| Arc::make_mut(&mut texture(s).image).width = 0),
        ("4 texels", |s| Arc::make_mut(&mut texture(s).image).width = 3),
    ];
    assert_refused(faults, "instance 1 \"crate\": ");
}

#[test]
fn faulty_lighting_is_refused() {
    let lights: &[Fault<Scene>] = &[
        ("is zero", |s| s.lights[0] = spot([0.0; 3], 0.5)),
        ("inner angle", |s| s.lights[0] = spot([1.0; 3], 1.5)),
        ("intensity", |s| s.lights[0].intensity[1] = -1.0),
        ("range", |s| s.lights[0].range = Some(0.0)),
    ];
    assert_refused(lights, "light 0: ");
    let surroundings: &[Fault<Scene>] = &[
        ("ambient", |s| s.ambient[0] = f32::NAN),
        ("background", |s| s.background = Background::Solid([-1.0; 3])),
        ("0 texels", |s| {
            s.background =
                Background::Equirectangular(Arc::new(Panorama { width: 2, height: 1, texels: vec![] }))
        }),
    ];
    assert_refused(surroundings, "scene: ");
}

#[test]
fn faulty_assets_are_refused() {
    let mut sound = Asset::from(cube());
    sound.add(Part { parent: Some(0), origin: Pose::from_axis_angle([1.0, 2.0, 3.0], 1.0), ..cube().into() });
    sound.validate().unwrap();
    let faults: &[Fault<Asset>] = &[
        ("no parts", |a| a.parts.clear()),
        ("parents must come first", |a| a.parts[1].parent = Some(1)),
        ("scales", |a| a.parts[1].origin = Pose::from_scale([1.01; 3])),
        ("mirrors", |a| a.parts[1].origin = Pose::from_scale([1.0, 1.0, -1.0])),
        ("axis is zero", |a| a.parts[1].joint = Joint::Revolute { axis: [0.0; 3] }),
        ("class", |a| a.parts[1].visual = Some(cube().with_class(u32::MAX))),
    ];
    for (words, spoil) in faults {
        let mut asset = sound.clone();
        spoil(&mut asset);
        assert!(asset.validate().expect_err(words).to_string().contains(words), "{words}");
    }
}

/// Reading the mesh for each instance would take 10^10 steps.
#[test]
fn a_shared_mesh_is_read_once() {
    let ball = Instance::new(Mesh::sphere(1.0, 512), Material::default());
    let scene: Scene = (0..100_000).map(|x| ball.clone().at([x as f32, 0.0, 0.0])).collect();
    scene.validate().unwrap();
    assert_eq!(scene.bounds(), Some([[-1.0; 3], [100_000.0, 1.0, 1.0]]));
    assert_eq!(Scene::default().bounds(), None);
}
