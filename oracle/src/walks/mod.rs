//! A property test of a backend's BVH traversals against brute force.

mod swarms;
mod trial;

pub use swarms::check_swarms;

use crate::{BruteForce, Nearest};
use bitray_core::ids::MISS;
use bitray_core::rng::Xorshift32;
use bitray_core::xyz::{self, Xyz};
use bitray_core::{Camera, Fidelity, Output, Outputs, Pose};
use bitray_engine::{Device, Ray, Renderer, Settings};
use bitray_scene::{Instance, Material, Mesh, Scene};
use proptest::prop_assert_eq;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestCaseResult, TestRunner};
use std::iter::repeat;
use trial::{Shape, Thing, Trial, point, rotation};

/// Images do not name triangles, so each has one of this many colours, by its index.
const COLORS: u32 = 7;

const CASTS: usize = 200;

/// Checks that a device's pixels, probes and ray casts find the hits of [`BruteForce`], bit for bit, in seeded random
/// worlds that stress traversal. The variable `PROPTEST_CASES` sets how many; the default is 256.
///
/// # Panics
/// At a difference, with the simplest world that shows it.
pub fn check_walks(device: &Device) {
    let config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&trial::trials(), |trial| {
        let mut stage = Stage::new(device, &trial)?;
        stage.check_frame()?;
        stage.check_casts(&mut Xorshift32::new(trial.seed), trial.unit)
    });
    if let Err(error) = outcome {
        panic!("{} differs from brute force: {error}", device.info());
    }
}

/// One trial's world, on a device and for brute force.
struct Stage {
    renderer: Renderer,
    reference: BruteForce,
    cameras: Vec<Camera>,
    /// Vertices and edge midpoints, to aim rays at.
    targets: Vec<Xyz>,
}

impl Stage {
    fn new(device: &Device, trial: &Trial) -> Result<Self, TestCaseError> {
        let mut rng = Xorshift32::new(trial.seed);
        let turn = if trial.turned { rotation(&mut rng) } else { Pose::IDENTITY };
        let frame = turn.with_translation(point(&mut rng, trial.offset * trial.unit));
        let (mut scene, mut movers, mut targets) = (Scene::default(), Vec::new(), Vec::new());
        for (thing, local) in trial.things.iter().flat_map(|thing| repeat(thing).zip(instances(trial, thing)))
        {
            let placed = local.clone().with_transform(frame * local.transform);
            targets.extend(landmarks(&placed));
            let (list, instance) =
                if thing.moving { (&mut movers, local) } else { (&mut scene.instances, placed) };
            list.extend(vec![instance; 1 + usize::from(thing.doubled)]);
        }

        let mut renderer =
            Renderer::new(&device.load_with(&scene, trial.flatten)?, settings(trial, movers.len()))?;
        let mut reference = BruteForce::new(&scene);
        for mover in movers {
            let placement = renderer.spawn(0, &device.load_asset(&mover.clone().into())?)?;
            renderer.set_base(placement, &frame)?;
            reference.add(renderer.ids(0)?.slot_id(0, placement.slot()), &mover, frame);
        }
        let aside = Pose::looking_at(point(&mut rng, 4.0 * trial.unit), [3.0 * trial.unit, 0.0, 0.0]);
        let cameras: Vec<_> =
            trial.lenses.iter().zip([frame, frame * aside]).map(|(lens, pose)| lens.camera(pose)).collect();
        renderer.set_cameras(&cameras)?;
        let overlays: Vec<_> = (0..renderer.settings().overlays).collect();
        (0..cameras.len() as u32).try_for_each(|camera| renderer.set_overlays(camera, &overlays))?;
        Ok(Self { renderer, reference, cameras, targets })
    }

    fn check_frame(&mut self) -> TestCaseResult {
        let frame = self.renderer.render()?;
        let settings @ &Settings { width, height, probes, .. } = frame.settings();
        let distance = |hit: Option<Nearest>| hit.map_or(f32::INFINITY, |hit| hit.t);
        for (&camera, index) in self.cameras.iter().zip(0..) {
            for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
                let (hit, k) = (
                    self.reference.pixel(camera, settings, [x, y]),
                    ((index * height + y) * width + x) as usize,
                );
                let labels = hit.map_or((MISS, [0; 3]), |hit| {
                    (
                        hit.instance,
                        color(if self.reference.is_shape(hit.instance) { 0 } else { hit.triangle }),
                    )
                });
                let [red, green, blue, _] = frame.rgb()[k];
                let actual = (frame.depth()[k], (frame.instance()[k], [red, green, blue]));
                prop_assert_eq!(actual, (distance(hit), labels), "camera {}, pixel ({}, {})", index, x, y);
            }
            for probe in 0..probes {
                let (hit, k) =
                    (self.reference.probe(camera, settings, probe), (index * probes + probe) as usize);
                let actual = (frame.probe_distance()[k], frame.probe_hit()[k]);
                prop_assert_eq!(
                    actual,
                    (distance(hit), hit.is_some().into()),
                    "camera {}, probe {}",
                    index,
                    probe
                );
            }
        }
        Ok(())
    }

    fn check_casts(&mut self, rng: &mut Xorshift32, unit: f32) -> TestCaseResult {
        let rays: Vec<_> = (0..CASTS).map(|k| self.ray(rng, unit, k)).collect();
        let (hits, occluded) = (self.renderer.cast(&rays)?, self.renderer.occluded(&rays)?);
        for ((ray, hit), occluded) in rays.iter().zip(hits).zip(occluded) {
            let expected = self.reference.cast(ray);
            let hit =
                hit.map(|hit| Nearest { t: hit.distance, instance: hit.instance, triangle: hit.triangle });
            prop_assert_eq!((hit, occluded), (expected, expected.is_some()), "{:?}", ray);
        }
        Ok(())
    }

    /// A ray at a target: from near it, along an axis or from another target. Some start or end just at their hit.
    fn ray(&self, rng: &mut Xorshift32, unit: f32, k: usize) -> Ray {
        let [target, other] = [(); 2].map(|()| self.targets[rng.next_u32() as usize % self.targets.len()]);
        let direction = match k % 3 {
            0 => [0, 1, 2].map(|axis| if axis == k / 3 % 3 { unit } else { 0.0 }),
            1 if (1e-5..1e5).contains(&xyz::reach(xyz::sub(target, other))) => xyz::sub(target, other),
            _ => point(rng, 3.0 * unit),
        };
        let ray = Ray::new(xyz::sub(target, direction), direction);
        match (k % 5, self.reference.cast(&ray)) {
            (0, Some(hit)) => Ray { near: hit.t, ..ray },
            (1, Some(hit)) => Ray { near: hit.t.next_down(), far: hit.t, ..ray },
            _ => ray,
        }
    }
}

fn settings(trial: &Trial, movers: usize) -> Settings {
    let ([width, height], [near, far]) = (trial.size, trial.clip.map(|depth| depth * trial.unit));
    Settings {
        width,
        height,
        near,
        far,
        cameras: trial.lenses.len() as u32,
        outputs: Outputs::PROBES.union([Output::Rgb, Output::Depth, Output::Instance].into()),
        fidelity: Fidelity::Low,
        probes: 37,
        overlays: (movers > 0).into(),
        slots_per_overlay: movers as u32,
        ..Settings::default()
    }
}

fn color(triangle: u32) -> [u8; 3] {
    [1, 2, 4].map(|bit| if (triangle % COLORS + 1) & bit == 0 { 0 } else { 255 })
}

/// A thing in the first camera's frame, in metres.
fn instances(trial: &Trial, thing: &Thing) -> Vec<Instance> {
    if !matches!(thing.shape, Shape::Analytic) {
        return vec![instance(trial, thing)];
    }
    let material = Material {
        double_sided: !thing.one_sided,
        ..Material::matte(color(0).map(|code| f32::from(code) / 255.0))
    };
    let place = |(shape, pose)| {
        Instance::of_shape(shape, material.clone()).with_transform(Pose::from_scale([trial.unit; 3]) * pose)
    };
    trial.shapes(thing.warped, &mut Xorshift32::new(thing.seed)).into_iter().map(place).collect()
}

/// One that is a mesh.
fn instance(trial: &Trial, thing: &Thing) -> Instance {
    let mut rng = Xorshift32::new(thing.seed);
    let triangles = trial.triangles(thing.shape, &mut rng);
    let warp = rotation(&mut rng).with_translation(point(&mut rng, 9.0)) * Pose::from_scale([0.3, -1.0, 5.0]);
    let warp = if thing.warped { warp } else { Pose::IDENTITY };
    let (undo, count) = (warp.inverse(), triangles.len() as u32);
    let mesh = Mesh {
        positions: triangles.as_flattened().iter().map(|&corner| undo.point(corner)).collect(),
        triangles: (0..count).map(|k| [3 * k, 3 * k + 1, 3 * k + 2]).collect(),
        material_slots: (0..count).map(|k| k % COLORS).collect(),
        ..Mesh::default()
    };
    let material = |k| Material {
        double_sided: !thing.one_sided || k == 0,
        ..Material::matte(color(k).map(|code| f32::from(code) / 255.0))
    };
    let materials = (0..COLORS).map(material).collect();
    Instance {
        materials,
        transform: Pose::from_scale([trial.unit; 3]) * warp,
        ..Instance::new(mesh, Material::default())
    }
}

fn landmarks(instance: &Instance) -> Vec<Xyz> {
    let outline = instance.shape.map(|shape| match shape {
        bitray_scene::Shape::EndlessPlane => Mesh::plane([9.0; 2]),
        _ => Mesh::of_shape(shape, 4),
    });
    let local = outline.as_ref().unwrap_or(&instance.mesh).positions.chunks_exact(3).take(100);
    let local = local.flat_map(|corners| [corners[2], xyz::scale(xyz::add(corners[0], corners[1]), 0.5)]);
    local.map(|place| instance.transform.point(place)).collect()
}
