//! Lopsided trees lose no hit, on any backend.

use crate::{devices, fast_devices};
use bitray::backend::oracle::BruteForce;
use bitray::{
    Backend, Camera, Flatten, Instance, Material, Mesh, Output, Pose, Ray, Renderer, Scene, Settings,
};

const COLUMNS: u32 = 64;

/// Where a column's ray goes for each metre of depth, through the default camera.
fn direction(column: u32) -> [f32; 3] {
    Camera::default().direction((column as f32 + 0.5) / COLUMNS as f32, 0.5)
}

/// It leans so far that every column's ray enters its box, but only its own column's hits it.
/// Their sizes double at every other column, so most splits take only a few off a tree.
fn sliver(column: u32) -> Mesh {
    let depth = ((2 + u64::from(column % 2)) << (column / 2)) as f32 / 131_072.0;
    let (left, width) = (direction(column)[1], 2.0 / COLUMNS as f32);
    let corners = [[1.0, left + 4.0 - width, -4.0], [1.0, left + 4.0 + width, -4.0], [1.0, left - 4.0, 4.0]];
    Mesh::new(corners.map(|corner| corner.map(|value| value * depth)).into(), vec![[0, 1, 2]])
}

/// A scene with an instance for each sliver, and one with a lopsided tree of instances of them all.
fn scenes() -> [Scene; 2] {
    let instance = |mesh| Instance::new(mesh, Material::default());
    let mut all = Mesh::default();
    (0..COLUMNS).for_each(|column| all.append(&sliver(column), 0));
    let all = instance(all);
    let scaled = |power: u32| all.clone().with_transform(Pose::from_scale([(1 << power) as f32 / 32.0; 3]));
    [(0..COLUMNS).map(sliver).map(instance).collect(), (0..11).map(scaled).collect()]
}

#[test]
fn each_ray_finds_its_own_sliver_among_boxes_that_it_all_enters() {
    let outputs = [Output::Depth, Output::Instance].into();
    let settings = Settings { width: COLUMNS, height: 1, outputs, ..Settings::default() };
    let rays: Vec<_> = (0..COLUMNS).map(|column| Ray::new([0.0; 3], direction(column))).collect();
    let devices = [devices(Backend::Oracle), fast_devices()].concat();
    for scene in scenes() {
        let reference = BruteForce::new(&scene);
        let pixel = |x| reference.pixel(Camera::default(), &settings, [x, 0]).unwrap();
        let pixels: Vec<_> = (0..COLUMNS).map(pixel).map(|hit| (hit.t, hit.instance)).collect();
        let casts = rays.iter().map(|ray| reference.cast(ray).map(|hit| (hit.t, hit.instance, hit.triangle)));
        let casts: Vec<_> = casts.collect();
        assert!(pixels.is_sorted_by(|near, far| near.0 < far.0), "each column must see a sliver of its own");

        for (device, flatten) in devices.iter().flat_map(|it| [(it, Flatten::Always), (it, Flatten::Never)]) {
            let mut renderer = Renderer::new(&device.load_with(&scene, flatten).unwrap(), settings).unwrap();
            let hits = renderer.cast(&rays).unwrap().into_iter();
            let hits: Vec<_> =
                hits.map(|hit| hit.map(|hit| (hit.distance, hit.instance, hit.triangle))).collect();
            assert_eq!(hits, casts, "{device:?}, {flatten:?}");
            let frame = renderer.render().unwrap();
            let seen: Vec<_> = frame.depth().iter().copied().zip(frame.instance().iter().copied()).collect();
            assert_eq!(seen, pixels, "{device:?}, {flatten:?}");
        }
    }
}
