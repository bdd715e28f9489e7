//! A render that moves from backend to backend has the bits of one go.

use crate::{cpu, devices, renderer};
use bitray::backend::oracle::Snapshot;
use bitray::{
    Backend, Background, Camera, Device, Instance, Integrator, Material, Mesh, Outputs, Renderer, Scene,
    Settings,
};

fn progressive(device: &Device, samples: u32) -> Renderer {
    let mut scene = Scene { background: Background::Solid([0.3, 0.4, 0.5]), ..Scene::default() };
    scene.add(Instance::new(Mesh::plane([8.0; 2]), Material::diffuse([0.7, 0.5, 0.3])));
    scene.add(Instance::new(Mesh::sphere(0.5, 12), Material::metal([0.9; 3], 0.3)).at([0.0, 0.0, 0.5]));
    scene.add(Instance::new(Mesh::cuboid([0.4; 3]), Material::emitter([9.0; 3])).at([0.0, 1.0, 1.0]));
    let settings = Settings {
        width: 12,
        height: 9,
        outputs: Outputs::SHADED,
        integrator: Integrator::Path,
        samples,
        progressive: true,
        denoise: true,
        ..Settings::default()
    };
    let cameras = [-1.0, 1.0].map(|y| Camera::look_at([-2.0, y, 1.0], [0.0, 0.0, 0.5], 60.0, 4.0 / 3.0));
    renderer(device, &scene, &cameras, settings)
}

#[test]
fn from_the_cpu_through_each_gpu_to_the_oracle() {
    let mut last = progressive(&cpu(), 3);
    let early = Snapshot::from(last.render().unwrap());
    let others = [Backend::Vulkan, Backend::Cuda, Backend::Oracle].into_iter().flat_map(devices);
    for (device, samples) in others.zip(5..) {
        let (checkpoint, so_far) = (last.checkpoint().unwrap(), last.accumulated_samples());
        last = progressive(&device, samples);
        last.resume(&checkpoint).unwrap();
        last.launch().unwrap();
        assert_eq!(last.accumulated_samples(), so_far + samples);
    }
    let one_go = Snapshot::from(progressive(&cpu(), last.accumulated_samples()).render().unwrap());
    one_go.compare(&Snapshot::from(last.frame().unwrap())).unwrap();
    assert!(one_go.compare(&early).is_err());
}
