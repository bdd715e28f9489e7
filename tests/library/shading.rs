//! Users' own shading gives what its formula says, on every backend, and can do no harm.

use crate::{assert_same, cpu, fast_devices, renderer};
use bitray::backend::oracle::Snapshot;
use bitray::shading::{self, Float, Lanes, Onward, Scattered, Shading, SurfacePoint, Uint, Vec3};
use bitray::{
    Backend, Camera, Device, Instance, Integrator, Material, Mesh, Output, Renderer, Scene, Settings,
};
use std::collections::HashSet;

const SIDE: u32 = 8;
const BOUNCES: u32 = 3;

/// A camera of 90 degrees, between walls at x = 2 and x = -2.
fn between_walls(device: &Device, shading: &impl Shading) -> Renderer {
    let wall = |x| Instance::new(Mesh::cuboid([1.0, 200.0, 200.0]), Material::default()).at([x, 0.0, 0.0]);
    let settings = Settings {
        width: SIDE,
        height: SIDE,
        outputs: [Output::Radiance, Output::Rgb].into(),
        integrator: Integrator::Whitted,
        max_bounces: BOUNCES,
        ..Settings::default()
    };
    let mut renderer =
        renderer(device, &Scene::from_iter([wall(2.5), wall(-2.5)]), &[Camera::default()], settings);
    renderer.set_shading(Some(shading::record(shading).unwrap())).unwrap();
    renderer
}

fn radiance(shading: &impl Shading) -> Vec<[f32; 3]> {
    between_walls(&cpu(), shading).render().unwrap().radiance().to_vec()
}

fn assert_same_everywhere(shading: &impl Shading) {
    let mut reference = between_walls(&bitray::open(Backend::Oracle).unwrap(), shading);
    let expected = Snapshot::from(reference.render().unwrap());
    fast_devices().iter().for_each(|device| assert_same(&expected, &mut between_walls(device, shading)));
}

/// Red is 1 + 2 + ... + n, where n grows to the sides. Green is the height, where that is positive. Blue is 1 at
/// each hit, and half of it comes back from each reflection.
struct Formula;

impl Shading for Formula {
    fn shade<L: Lanes>(&self, l: L, point: SurfacePoint<L>, _: Scattered<L>) -> Scattered<L> {
        let terms = (point.position.y.abs() * 2.0).truncate();
        let red = l.fold(terms, Float::from(0.0), |_, index, sum| sum + index.to_float() + 1.0);
        let green = l.when(point.position.z.gt(0.0), Float::from(0.0), |_| point.position.z);
        let direction = (-point.toward_eye).reflect(point.normal);
        Scattered {
            reflected: Onward { weight: [0.0, 0.0, 0.5].into(), direction },
            ..Scattered::glowing(Vec3::new(red, green, 1.0.into()))
        }
    }
}

#[test]
fn a_branch_a_loop_and_a_reflection_match_their_closed_forms() {
    for (actual, pixel) in radiance(&Formula).into_iter().zip(0..) {
        let [y, z] = [pixel % SIDE, pixel / SIDE].map(|k| 2.0 - 4.0 * (k as f32 + 0.5) / SIDE as f32);
        let terms = (2.0 * y.abs()).floor();
        let expected = [terms * (terms + 1.0) / 2.0, z.max(0.0), 2.0 - 0.5f32.powi(BOUNCES as i32)];
        assert!((0..3).all(|k| (actual[k] - expected[k]).abs() < 1e-3), "{actual:?} is not {expected:?}");
    }
}

#[test]
fn every_backend_gives_the_same_bits() {
    assert_same_everywhere(&Formula);
}

/// Each pixel has a pair of these, and shows a hash of every operation on them.
struct Operations;

const OPERANDS: [f32; SIDE as usize] = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1e-9, 3.7];

impl Shading for Operations {
    fn shade<L: Lanes>(&self, _: L, point: SurfacePoint<L>, _: Scattered<L>) -> Scattered<L> {
        let operand = |place: Float<L>| {
            let (index, candidates) = (((2.0 - place) * 2.0).truncate(), OPERANDS.into_iter().zip(0u32..));
            candidates.fold(Float::from(0.0), |chosen, (value, k)| index.eq(k).select(value.into(), chosen))
        };
        let (a, b) = (operand(point.position.y), operand(point.position.z));
        let (sin, cos) = a.sin_cos();
        let exact = [a + b, a - b, a * b, -a, a.abs(), a.min(b), a.max(b), a.floor(), a.robust_sign()];
        let derived = [a.over(b.abs()), a.abs().sqrt(), a.exp2(), a.atan2(b), sin, cos];
        // Outputs have one zero, so its sign may differ until here.
        let floats = exact.into_iter().chain(derived).map(|value| value.flush_to_zero().to_bits());
        let words =
            floats.chain([a.lt(b), a.le(b), a.eq(b)].map(|mask| mask.to_uint())).chain([a.truncate()]);
        let hash = words.fold(Uint::from(1), |hash, word| (hash ^ (hash >> 15) ^ word) * 0x9E37_79B1);
        Scattered::glowing(Vec3::new((hash >> 16).to_float(), (hash & 0xFFFF).to_float(), 0.0.into()))
    }
}

#[test]
fn operations_agree_on_zeros_of_either_sign() {
    let hashes: HashSet<_> = radiance(&Operations).iter().map(|pixel| pixel.map(f32::to_bits)).collect();
    assert_eq!(hashes.len(), (OPERANDS.len() - 1).pow(2), "only the two zeros may give the same results");
    assert_same_everywhere(&Operations);
}

/// It returns these numbers, with rays along the normal.
#[derive(Clone, Copy, Debug)]
struct Garbage {
    radiance: f32,
    weight: f32,
    length: f32,
}

impl Shading for Garbage {
    fn shade<L: Lanes>(&self, _: L, point: SurfacePoint<L>, _: Scattered<L>) -> Scattered<L> {
        let all = |value: f32| Vec3::splat(Float::from_bits(Uint::from(value.to_bits())));
        let (weight, direction) = (all(self.weight), point.normal * all(self.length));
        Scattered {
            radiance: all(self.radiance),
            reflected: Onward { weight, direction },
            refracted: Onward { weight, direction: -direction },
            through: weight,
        }
    }
}

#[test]
fn garbage_stays_bounded() {
    let sound = Garbage { radiance: 1.0, weight: 0.0, length: 1.0 };
    // With weights scaled down to a sum of 1, each surface on a way through the tree adds 1 at most. Between two
    // bounces a ray meets four faces at most.
    let most = 4.0 * (BOUNCES + 1) as f32;
    for (garbage, range) in [
        (Garbage { radiance: f32::NAN, ..sound }, 0.0..=0.0),
        (Garbage { radiance: f32::INFINITY, ..sound }, 0.0..=0.0),
        (Garbage { radiance: -1.0, ..sound }, 0.0..=0.0),
        (Garbage { weight: f32::NAN, ..sound }, 1.0..=1.0),
        (Garbage { weight: -5.0, ..sound }, 1.0..=1.0),
        (Garbage { weight: 1e6, ..sound }, 1.5..=most),
        (Garbage { weight: 2.0, length: f32::NAN, ..sound }, 1.0..=most),
        (Garbage { weight: 2.0, length: 0.0, ..sound }, 1.0..=most),
    ] {
        let values = radiance(&garbage);
        assert_eq!(values.as_flattened().iter().find(|value| !range.contains(value)), None, "{garbage:?}");
    }
    assert_same_everywhere(&Garbage { radiance: 1.0, weight: 1e6, length: f32::NAN });
}
