//! The scenes and assets that episodes choose from.

use bitray_core::Pose;
use bitray_engine::backend::Backend;
use bitray_engine::{AssetHandle, Device, SceneHandle};
use bitray_scene::{Asset, Instance, Joint, Light, LightKind, Material, Mesh, Part, Scene};

pub struct Library {
    pub scenes: [SceneHandle; 3],
    /// Of one, two and three parts.
    pub assets: [AssetHandle; 3],
}

impl Library {
    pub fn new(backend: impl Backend + 'static) -> Self {
        let device = Device::new(backend).unwrap();
        Self {
            scenes: scenes().map(|scene| device.load(&scene).unwrap()),
            assets: [1, 2, 3].map(|parts| device.load_asset(&chain(parts)).unwrap()),
        }
    }
}

fn scenes() -> [Scene; 3] {
    let room = Instance::new(Mesh::cuboid([9.0; 3]), Material::matte([0.8, 0.5, 0.2]));
    let mirror = Instance::new(Mesh::plane([6.0; 2]), Material::metal([0.9; 3], 0.0)).at([0.0, 0.0, -1.0]);
    let lights = vec![Light::new(LightKind::Point { position: [1.0, 1.0, 3.0] }, [20.0; 3])];
    [Scene::from_iter([room.clone()]), Scene { lights, ..Scene::from_iter([mirror, room]) }, Scene::default()]
}

/// Large boxes ahead of the base, so that even a few pixels see them. Each kind of material needs other features.
fn chain(parts: usize) -> Asset {
    let glass = Material { transmission: 0.5, ..Material::matte([0.2, 0.9, 0.4]) };
    let materials = [Material::matte([0.1, 0.3, 0.9]), Material::metal([0.9, 0.8, 0.5], 0.1), glass];
    let joints =
        [Joint::Fixed, Joint::Revolute { axis: [0.0, 0.0, 1.0] }, Joint::Prismatic { axis: [0.0, 1.0, 0.0] }];
    let part = |index: usize| {
        let visual = Instance::new(Mesh::cuboid([0.5, 3.0, 3.0]), materials[index].clone());
        Part {
            parent: index.checked_sub(1),
            origin: Pose::from_translation([-0.5, 0.2, 0.0]),
            joint: joints[index],
            ..visual.at([3.0, 0.0, 0.0]).with_class(index as u32).into()
        }
    };
    Asset { parts: (0..parts).map(part).collect() }
}
