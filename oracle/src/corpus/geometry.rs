//! First hits, where they are easy and where they are hard.

use super::Recorder;
use super::props::*;
use bitray_core::rng::Xorshift32;
use bitray_core::xyz::{self, Xyz};
use bitray_core::{Camera, Fidelity, Output, Pose};
use bitray_engine::{Error, Settings};
use bitray_scene::{Instance, Material, Mesh, Scene};

pub fn depth(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = Settings { outputs: [Output::Depth].into(), ..Settings::default() };
    recorder.shoot(&still_life(), settings, &views())
}

pub fn shapes(recorder: &mut Recorder) -> Result<(), Error> {
    let mut renderer = recorder.open(&still_life(), settings(Fidelity::Low), &views())?;
    recorder.render(&mut renderer)?;
    renderer.set_fidelity(Fidelity::Medium)?;
    recorder.render(&mut renderer)
}

/// Many instances of one mesh, down to less than a pixel, and one mesh with no triangles.
pub fn instanced(recorder: &mut Recorder) -> Result<(), Error> {
    let (mut scene, mut rng) = (still_life(), Xorshift32::new(1));
    scene.add(Instance::new(Mesh::default(), Material::default()));
    let pebble = ball(1.0, Material::matte(GREY), [0.0; 3]);
    for class in 0..60 {
        let pose = turned(random_point(&mut rng, 1.0), rng.uniform(0.0, 6.0), random_point(&mut rng, 2.0));
        let scale = Pose::from_scale(random_point(&mut rng, 0.3));
        scene.add(pebble.clone().with_transform(pose * scale).with_class(class));
    }
    recorder.shoot_both_ways(&scene, settings(Fidelity::Low), &views())
}

/// One-sided materials, with and without a mirror; faces that lie back to back; and an eye that is flush with a tilted box.
pub fn sides(recorder: &mut Recorder) -> Result<(), Error> {
    let one_sided = |color| Material { double_sided: false, ..Material::matte(color) };
    let mut scene = Scene::from_iter([
        Instance::new(Mesh::cuboid([12.0, 12.0, 6.0]), one_sided(GREY)),
        floor(one_sided(GOLD)),
    ]);
    for (y, scale) in [(-1.2, [1.0; 3]), (0.0, [1.0, -1.0, 1.0]), (1.2, [1.0, 1.0, -1.0])] {
        let pose = turned([0.3, 1.0, 0.2], -1.0, [0.0, y, 0.6]) * Pose::from_scale(scale);
        scene.add(Instance::new(Mesh::plane([1.0; 2]), one_sided(BLUE)).with_transform(pose));
    }
    let sheet = turned([0.2, 1.0, 0.4], 1.2, [0.5, 0.0, 1.6]);
    for (color, flip) in [(RED, 1.0), (GREEN, -1.0)] {
        let pose = sheet * Pose::from_scale([1.0, flip, flip]);
        scene.add(Instance::new(Mesh::plane([2.0, 0.8]), Material::matte(color)).with_transform(pose));
    }
    let body = turned([0.1, 0.3, 1.0], 0.4, [-3.0, -0.8, 0.9]);
    scene.add(block([0.2; 3], RED).with_transform(body));
    let flush = Camera::from_fov(body * Pose::from_translation([0.1, 0.0, 0.0]), 70.0, 1.5);
    let cameras = [look([-5.0, 0.3, 1.0], [0.0, 0.0, 0.8]), look([5.0, 1.0, 1.2], [0.0, 0.0, 0.8]), flush];
    recorder.shoot_both_ways(&scene, settings(Fidelity::Low), &cameras)?;
    recorder.shoot(&scene, Settings { two_sided: true, ..settings(Fidelity::Low) }, &cameras)
}

/// No triangle, and then a single one.
pub fn empty(recorder: &mut Recorder) -> Result<(), Error> {
    let mut scene = Scene { background: sky(), ..Scene::default() };
    recorder.shoot(&scene, settings(Fidelity::Low), &front_view())?;
    let triangle = Mesh::new(vec![[0.0, 1.0, -1.0], [0.5, -1.0, -0.5], [-1.0, 0.0, 1.0]], vec![[0, 1, 2]]);
    scene.add(Instance::new(triangle, Material::matte(RED)));
    recorder.shoot_both_ways(&scene, settings(Fidelity::Low), &front_view())
}

/// Wide, narrow, calibrated, scaled, mirrored and vertical cameras.
pub fn lenses(recorder: &mut Recorder) -> Result<(), Error> {
    let (pose, plain) = (Pose::looking_at([-3.0, 0.5, 1.5], [0.0, 0.0, 0.5]), views()[0]);
    let scaled = |vector| xyz::scale(vector, 37.5);
    let cameras = [
        Camera::look_at([-1.2, 0.4, 0.6], [0.0, 0.0, 0.5], 170.0, 1.5),
        Camera::look_at([-400.0, 30.0, 150.0], [0.0, 0.0, 0.5], 0.5, 1.5),
        Camera::from_intrinsics(pose, [[50.0, 9.0, 12.5], [0.0, 35.0, 28.0], [0.0, 0.0, 1.0]], [70, 42]),
        Camera {
            dir_00: scaled(plain.dir_00),
            dir_du: scaled(plain.dir_du),
            dir_dv: scaled(plain.dir_dv),
            ..plain
        },
        Camera { dir_00: plain.direction(1.0, 0.0), dir_du: xyz::scale(plain.dir_du, -1.0), ..plain },
        look([0.0, 0.0, 6.0], [0.0; 3]),
        look([0.0, 5.0, -0.5], [0.0, 0.0, 0.5]),
    ];
    recorder.shoot(&still_life(), settings(Fidelity::Low), &cameras)
}

/// Clipping through solids, and exactly at surfaces.
pub fn clip(recorder: &mut Recorder) -> Result<(), Error> {
    let settings = Settings { near: 4.2, far: 5.5, ..settings(Fidelity::Low) };
    recorder.shoot(&still_life(), settings, &views())?;
    let wall = |(x, color)| panel(x + 5.0, Material::matte(color), [x, 0.0, 0.0]);
    let walls = [(-3.0, RED), (-2.0, GREEN), (0.0, BLUE)].into_iter().map(wall).collect();
    let mut renderer = recorder.open(&walls, settings, &front_view())?;
    for (near, far) in [(1.0, 2.0), (2.0, 4.0)] {
        renderer.set_clip(near, far)?;
        recorder.render(&mut renderer)?;
    }
    Ok(())
}

/// Coincident boxes, coplanar panels, and a grid of triangles whose corners lie on the pixels' rays.
pub fn ties(recorder: &mut Recorder) -> Result<(), Error> {
    let tile = |k: u8| {
        let center = [2.0, f32::from(k % 8) * 0.25 - 0.9375, f32::from(k / 8) * 0.25 - 1.5625];
        panel(0.25, Material::matte([f32::from(k % 3) / 2.0, f32::from(k % 2), f32::from(k) / 48.0]), center)
    };
    let mut doubled = Mesh::cuboid([1.0; 3]);
    doubled.append(&Mesh::cuboid([1.0; 3]), 1);
    let materials = [GOLD, BLUE].map(Material::matte).into();
    let mut scene: Scene = (0..48).map(tile).collect();
    scene.instances.extend([
        block([1.0; 3], RED).at([3.0, 1.8, 1.5]),
        block([1.0; 3], GREEN).at([3.0, 1.8, 1.5]),
        Instance { materials, ..Instance::new(doubled, Material::default()).at([3.0, -1.8, 1.5]) },
        panel(1.2, Material::matte(GREY), [3.0, 0.2, 1.0]),
        panel(1.0, Material::matte(BLUE), [3.0, -0.3, 1.4]),
    ]);
    let settings = Settings { width: 32, height: 32, ..settings(Fidelity::Low) };
    recorder.shoot_both_ways(&scene, settings, &[Camera::default()])
}

/// Needles and triangles of no area along the pixels' own rays, where t is ill-conditioned.
pub fn slivers(recorder: &mut Recorder) -> Result<(), Error> {
    let (camera, mut rng, mut scene) = (views()[0], Xorshift32::new(2), still_life());
    for k in 0..400 {
        let [x, y] = [70, 42].map(|size| (rng.uniform_int(0, size - 1) as f32 + 0.5) / size as f32);
        let along = |depth| xyz::add(camera.position, xyz::scale(camera.direction(x, y), depth));
        let (middle, width) = (along(rng.uniform(2.0, 4.0)), [0.0, 1e-7, 1e-6, 1e-5, 1e-2][k % 5]);
        let half = if k % 2 == 0 { random_point(&mut rng, 1.0) } else { xyz::sub(middle, along(1.5)) };
        let corners = [half, xyz::scale(half, -1.0), [0.0; 3]];
        let corners = corners.map(|corner| xyz::add(corner, random_point(&mut rng, width)));
        scene.add(Instance::new(Mesh::new(corners.into(), vec![[0, 1, 2]]), Material::default()).at(middle));
    }
    recorder.shoot_both_ways(&scene, settings(Fidelity::Low), &[camera])
}

/// The still life and its views, scaled and then moved.
fn moved_still_life(recorder: &mut Recorder, scale: f32, offset: Xyz) -> Result<(), Error> {
    let (mut scene, pose) = (still_life(), Pose::from_scale([scale; 3]).with_translation(offset));
    for instance in &mut scene.instances {
        instance.transform = pose * instance.transform;
    }
    scene.lights.push(sun(0.0));
    let cameras = views().map(|camera| Camera { position: pose.point(camera.position), ..camera });
    recorder.shoot_both_ways(&scene, settings(Fidelity::Low), &cameras)?;
    recorder.shoot(&scene, color(Fidelity::VeryHigh), &cameras)
}

pub fn far_away(recorder: &mut Recorder) -> Result<(), Error> {
    moved_still_life(recorder, 1.0, [10_000.0, -9_000.0, 3_000.0])
}

pub fn millimetres(recorder: &mut Recorder) -> Result<(), Error> {
    moved_still_life(recorder, 1e-3, [0.0; 3])
}

/// The eye on a face, an edge and a vertex, and a hair above a face.
pub fn eye_on_surface(recorder: &mut Recorder) -> Result<(), Error> {
    let eyes = [[-3.0, 0.7, 0.0], [-2.0, -2.0, 0.0], [-3.5, 3.5, 0.0], [-3.0, 0.0, 1e-9], [-0.4, 0.0, 1.0]];
    let cameras = eyes.map(|eye| look(eye, [0.5, 0.0, 0.0]));
    recorder.shoot_both_ways(&still_life(), settings(Fidelity::Low), &cameras)?;
    recorder.shoot(&still_life(), settings(Fidelity::Medium), &cameras)
}

/// Subnormals, negative zeros and numbers whose products underflow, in every input that can hold them.
pub fn subnormals(recorder: &mut Recorder) -> Result<(), Error> {
    for tiny in [-0.0, 1e-40, -1e-20, 2e-12] {
        let fill = |value: f32| if value == 0.0 { tiny } else { value };
        let mut mesh = Mesh::cuboid([2.0; 3]);
        mesh.positions = mesh.positions.iter().map(|corner| corner.map(|value| fill(value + 1.0))).collect();
        mesh.normals = mesh.normals.iter().map(|normal| normal.map(fill)).collect();
        mesh.uv_sets[0] = mesh.uv_sets[0].iter().map(|uv| uv.map(fill)).collect();
        let material =
            Material { base_color: [1.0, 0.8, tiny.abs(), 1.0], ..Material::textured(pattern(4, 4)) };
        let room =
            Instance::new(mesh, material).with_transform(Pose(Pose::IDENTITY.0.map(|row| row.map(fill))));
        let speck = block([tiny; 3], RED);
        let scene = Scene {
            ambient: [tiny.abs(); 3],
            lights: vec![bulb([1.0, 1.0, tiny], tiny.abs())],
            ..[room, speck].into_iter().collect()
        };
        let cameras = [[0.0; 3], [0.0, 1.0, 0.0], [-2.0, 0.0, 0.0]].map(|position| {
            let floats: [f32; 12] = bytemuck::cast(Camera { position, ..Camera::default() });
            Camera::from(floats.map(fill))
        });
        let small = |settings| Settings { width: 15, height: 15, near: tiny.abs(), ..settings };
        recorder.shoot(&scene, small(settings(Fidelity::Medium)), &cameras)?;
        recorder.shoot(&scene, small(color(Fidelity::VeryHigh)), &cameras)?;
    }
    Ok(())
}
