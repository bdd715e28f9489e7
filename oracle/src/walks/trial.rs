//! Random worlds and cameras that stress BVH traversal.

use bitray_core::rng::Xorshift32;
use bitray_core::xyz::{self, Xyz};
use bitray_core::{Camera, Pose};
use bitray_engine::Flatten;
use bitray_scene::{Mesh, Shape as Analytic};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// A world in the frame of its first camera, which looks along +X at things a few units away.
#[derive(Clone, Debug)]
pub struct Trial {
    pub things: Vec<Thing>,
    pub lenses: Vec<Lens>,
    pub size: [u32; 2],
    /// The near and far depth, in units.
    pub clip: [f32; 2],
    /// The metres in a unit, the distance from the origin in units, and whether the frame is off the axes.
    pub unit: f32,
    pub offset: f32,
    pub turned: bool,
    pub flatten: Flatten,
    pub seed: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Thing {
    pub shape: Shape,
    pub seed: u32,
    /// Whether its mesh is stored in a turned and stretched frame, which its transform undoes.
    pub warped: bool,
    /// Whether it is in an overlay, and whether a second instance coincides with it.
    pub moving: bool,
    pub doubled: bool,
    /// Whether most of its materials are one-sided.
    pub one_sided: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Triangles from far below a pixel to far beyond the image.
    Soup,
    /// Needles through pixels' centres, across their rays and along them.
    Slivers,
    /// Repeated and overlapping triangles in one plane.
    Coplanar,
    /// A sheet whose vertices lie on pixels' rays.
    Grid,
    /// Triangles that reach behind the eye, or touch it.
    AroundEye,
    /// Thousands of triangles within a few pixels.
    Cluster,
    Sphere,
    Room,
    /// Analytic shapes, from far below a pixel to all around the eye.
    Analytic,
}

#[derive(Clone, Copy, Debug)]
pub enum Lens {
    Fov(f32),
    OffCenter,
    Skewed,
    Mirrored,
}

pub fn trials() -> impl Strategy<Value = Trial> {
    use Shape::*;
    let shapes =
        select(&[Soup, Slivers, Coplanar, Grid, AroundEye, Cluster, Sphere, Room, Analytic, Analytic][..]);
    let rarely = proptest::bool::weighted(0.25);
    let thing = (shapes, any::<u32>(), any::<bool>(), rarely, rarely, any::<bool>()).prop_map(
        |(shape, seed, warped, moving, doubled, one_sided)| Thing {
            shape,
            seed,
            warped,
            moving,
            doubled,
            one_sided,
        },
    );
    let lenses = [90.0, 50.0, 175.0, 0.2].map(Lens::Fov).into_iter().chain([
        Lens::OffCenter,
        Lens::Skewed,
        Lens::Mirrored,
    ]);
    let sizes = prop_oneof![3 => [1..20u32, 1..20u32], 1 => select(&[[16, 16], [64, 64], [67, 9], [5, 131], [70, 66]][..])];
    let clips =
        prop_oneof![2 => Just([0.0, f32::INFINITY]), 1 => Just([2.0, 4.0]), 1 => [0.0..3f32, 3.0..6f32]];
    let frames = (select(&[1.0, 1.0, 1e-3, 64.0][..]), select(&[0.0, 0.0, 3.0, 1e4][..]), any::<bool>());
    let flatten = select(&[Flatten::Always, Flatten::Never][..]);
    (
        vec(thing, 1..5),
        vec(select(lenses.collect::<Vec<_>>()), 1..3),
        sizes,
        clips,
        frames,
        flatten,
        any::<u32>(),
    )
        .prop_map(|(things, lenses, size, clip, (unit, offset, turned), flatten, seed)| Trial {
            things,
            lenses,
            size,
            clip,
            unit,
            offset,
            turned,
            flatten,
            seed,
        })
}

pub fn point(rng: &mut Xorshift32, reach: f32) -> Xyz {
    [(); 3].map(|()| rng.uniform(-reach, reach))
}

pub fn rotation(rng: &mut Xorshift32) -> Pose {
    Pose::from_quaternion_xyzw([(); 4].map(|()| rng.normal(0.0, 1.0)))
}

/// A random shape with an end, of about this size or far thinner along some axes.
pub fn analytic(rng: &mut Xorshift32, size: f32) -> Analytic {
    let radii @ [radius, height, _] = [(); 3].map(|()| size * rng.uniform(0.05, 1.0).powi(2));
    match rng.uniform_int(0, 5) {
        0 => Analytic::Sphere { radius },
        1 => Analytic::Ellipsoid { radii },
        2 => Analytic::Capsule { radius: radius / 2.0, height: height * 2.0 },
        3 => Analytic::Cylinder { radius, height },
        4 => Analytic::Cuboid { size: xyz::scale(radii, 2.0) },
        _ => Analytic::Plane { size: [radius * 2.0, height * 2.0] },
    }
}

fn power_of_two(rng: &mut Xorshift32, least: i32, most: i32) -> f32 {
    bitray_core::math::pow2(rng.uniform_int(least, most))
}

impl Lens {
    pub fn camera(self, pose: Pose) -> Camera {
        let calibrated =
            |top_row| Camera::from_intrinsics(pose, [top_row, [0.0, 70.0, 40.0], [0.0, 0.0, 1.0]], [100; 2]);
        match self {
            Self::Fov(degrees) => Camera::from_fov(pose, degrees, 1.0),
            Self::OffCenter => calibrated([90.0, 0.0, -30.0]),
            Self::Skewed => calibrated([60.0, 45.0, 50.0]),
            Self::Mirrored => calibrated([-60.0, 0.0, 50.0]),
        }
    }
}

impl Trial {
    /// The point at a depth on the ray of one of the first camera's pixels.
    fn on_ray(&self, pixel: [i32; 2], depth: f32) -> Xyz {
        let [u, v] = [0, 1].map(|axis| (pixel[axis] as f32 + 0.5) / self.size[axis] as f32);
        xyz::scale(self.lenses[0].camera(Pose::IDENTITY).direction(u, v), depth)
    }

    fn pixel(&self, rng: &mut Xorshift32) -> [i32; 2] {
        self.size.map(|side| rng.uniform_int(0, side as i32 - 1))
    }

    fn in_view(&self, rng: &mut Xorshift32) -> Xyz {
        self.on_ray(self.pixel(rng), rng.uniform(1.0, 6.0))
    }

    /// Some analytic shapes and their transforms, in units.
    pub fn shapes(&self, warped: bool, rng: &mut Xorshift32) -> Vec<(Analytic, Pose)> {
        let warp = if warped { Pose::from_scale([0.3, -1.0, 2.0]) * rotation(rng) } else { Pose::IDENTITY };
        let count = rng.uniform_int(1, 12);
        let mut place = |k: i32| {
            let size = power_of_two(rng, -12, 3).sqrt();
            let shape = if k == 7 { Analytic::EndlessPlane } else { analytic(rng, size.powi(k % 2 + 1)) };
            let turn = if k % 3 == 0 { Pose::IDENTITY } else { rotation(rng) };
            (shape, (turn * warp).with_translation(if k == 5 { [0.0; 3] } else { self.in_view(rng) }))
        };
        (0..count).map(&mut place).collect()
    }

    /// The triangles of a shape, in units.
    pub fn triangles(&self, shape: Shape, rng: &mut Xorshift32) -> Vec<[Xyz; 3]> {
        let around = |rng: &mut _, center, reach| [(); 3].map(|()| xyz::add(center, point(rng, reach)));
        let center = self.in_view(rng);
        match shape {
            Shape::Soup => repeat(rng, 40, |rng| {
                let (center, reach) = (self.in_view(rng), power_of_two(rng, -20, 14));
                around(rng, center, reach)
            }),
            Shape::Slivers => repeat(rng, 100, |rng| self.sliver(rng)),
            Shape::Coplanar => {
                repeat(rng, 12, |rng| around(rng, center, 2.0).map(|[_, y, z]| [2.0, y, z])).repeat(2)
            }
            Shape::Grid => self.grid(rng),
            Shape::AroundEye => repeat(rng, 6, |rng| {
                let [a, b, c] = around(rng, [0.0; 3], 3.0);
                [xyz::scale(a, rng.uniform_int(0, 1) as f32), [0.0, b[1], b[2]], c]
            }),
            Shape::Cluster => {
                let spread = power_of_two(rng, -10, -1);
                repeat(rng, 4000, |rng| {
                    let center = xyz::add(center, point(rng, spread));
                    around(rng, center, spread / 12.0)
                })
            }
            Shape::Analytic => Vec::new(),
            Shape::Sphere => corners(&Mesh::sphere(0.8, 20), center),
            Shape::Room => corners(&Mesh::cuboid([8.0; 3]), [0.0, 0.0, 4.0 * rng.uniform_int(0, 1) as f32]),
        }
    }

    fn sliver(&self, rng: &mut Xorshift32) -> [Xyz; 3] {
        let (middle, width) = (self.in_view(rng), power_of_two(rng, -26, -8));
        let half = if rng.uniform_int(0, 1) == 0 { point(rng, 2.0) } else { xyz::scale(middle, 0.5) };
        [xyz::add(middle, half), xyz::sub(middle, half), middle]
            .map(|corner| xyz::add(corner, point(rng, width)))
    }

    fn grid(&self, rng: &mut Xorshift32) -> Vec<[Xyz; 3]> {
        let ([left, top], step, slope) =
            (self.pixel(rng), rng.uniform_int(1, 8), rng.uniform_int(0, 1) as f32 / 8.0);
        let vertex =
            |[x, y]: [i32; 2]| self.on_ray([left + x * step, top + y * step], 4.0 + slope * x as f32);
        let cells =
            (-6..6).flat_map(|y| (-6..6).map(move |x| [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]]));
        cells.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).map(|corners| corners.map(vertex)).collect()
    }
}

/// From half of `most` triangles to all of them.
fn repeat(rng: &mut Xorshift32, most: i32, triangle: impl Fn(&mut Xorshift32) -> [Xyz; 3]) -> Vec<[Xyz; 3]> {
    (0..rng.uniform_int(most / 2, most)).map(|_| triangle(rng)).collect()
}

fn corners(mesh: &Mesh, center: Xyz) -> Vec<[Xyz; 3]> {
    mesh.triangles
        .iter()
        .map(|triangle| triangle.map(|k| xyz::add(center, mesh.positions[k as usize])))
        .collect()
}
