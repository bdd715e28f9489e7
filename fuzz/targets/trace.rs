//! Any triangles, built into trees and walked, must give the hits of brute force, bit for bit.
#![no_main]

use bitray_core::ids::MISS;
use bitray_core::xyz::{self, Xyz};
use bitray_core::{Camera, Output, Pose};
use bitray_engine::{Device, Flatten, Ray, Renderer, Settings};
use bitray_fuzz::{Place, Point, Short};
use bitray_oracle::{BruteForce, Nearest};
use bitray_scene::{Instance, Material, Mesh, Scene};
use libfuzzer_sys::arbitrary::{self, Arbitrary};

const SIDE: u32 = 4;

#[derive(Arbitrary, Debug)]
struct World {
    flattened: bool,
    eye: Place,
    /// Where each ray starts, and the index of the vertex that it aims at.
    rays: Short<(Point, u8), 8>,
    /// The place and scale of each instance of the mesh.
    copies: Short<(Place, Option<Point>), 4>,
    positions: Short<Point, 64>,
    triangles: Vec<[u8; 3]>,
    /// The factor between layers, each a smaller copy of the triangles, and their number. They make lopsided trees.
    layers: Option<(u8, u8)>,
}

libfuzzer_sys::fuzz_target!(|world: World| {
    let scene = world.scene();
    let flatten = if world.flattened { Flatten::Always } else { Flatten::Never };
    let Ok(loaded) = Device::new_inexact(bitray_oracle::flushing_backend()).load_with(&scene, flatten) else {
        return;
    };
    let outputs = [Output::Depth, Output::Instance].into();
    let settings = Settings { width: SIDE, height: SIDE, outputs, ..Settings::default() };
    let (mut renderer, reference) = (Renderer::new(&loaded, settings).unwrap(), BruteForce::new(&scene));
    check_pixels(&mut renderer, &reference, Camera::from_fov(world.eye.into(), 90.0, 1.0));
    for (&(origin, vertex), instance) in world.rays.0.iter().zip(scene.instances.iter().cycle()) {
        let positions = &instance.mesh.positions;
        let target = instance.transform.point(positions[usize::from(vertex) % positions.len()]);
        check_ray(&mut renderer, &reference, Ray::new(origin, xyz::sub(target, origin.into())));
    }
});

impl World {
    fn scene(&self) -> Scene {
        let positions: Vec<Xyz> = self.positions.0.iter().map(|&point| point.into()).collect();
        let index = |corner| u32::from(corner) % positions.len() as u32;
        let triangles = self.triangles.iter().map(|corners| corners.map(index)).collect();
        let mut layer = Mesh::new(positions, triangles);
        let (mut mesh, (factor, layers)) = (Mesh::default(), self.layers.unwrap_or_default());
        for _ in 0..=layers % 64 {
            mesh.append(&layer, 0);
            layer
                .positions
                .iter_mut()
                .for_each(|point| *point = xyz::scale(*point, f32::from(factor) / 255.0));
        }
        let instance = Instance::new(mesh, Material::default());
        let copy = |&(place, scale): &(Place, Option<Point>)| {
            instance
                .clone()
                .with_transform(Pose::from(place) * scale.map_or(Pose::IDENTITY, Pose::from_scale))
        };
        self.copies.0.iter().map(copy).collect()
    }
}

fn check_pixels(renderer: &mut Renderer, reference: &BruteForce, camera: Camera) {
    if renderer.set_camera(0, camera).is_err() {
        return;
    }
    let frame = renderer.render().unwrap();
    for ((&depth, &instance), pixel) in frame.depth().iter().zip(frame.instance()).zip(0..) {
        let hit = reference.pixel(camera, frame.settings(), [pixel % SIDE, pixel / SIDE]);
        let expected = hit.map_or((f32::INFINITY, MISS), |hit| (hit.t, hit.instance));
        assert_eq!((depth, instance), expected, "pixel {pixel}");
    }
}

fn check_ray(renderer: &mut Renderer, reference: &BruteForce, ray: Ray) {
    let Ok(hits) = renderer.cast(&[ray]) else { return };
    // Brute force takes no longer or shorter directions.
    if (1e-6..1e6).contains(&xyz::reach(ray.direction)) {
        let hit =
            hits[0].map(|hit| Nearest { t: hit.distance, instance: hit.instance, triangle: hit.triangle });
        assert_eq!(hit, reference.cast(&ray), "{ray:?}");
        assert_eq!(renderer.occluded(&[ray]).unwrap(), [hit.is_some()], "{ray:?}");
    }
}
