//! What rays see when they hit nothing.

use crate::context::SceneView;
use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Environment, NONE};
use crate::texture::neighbours;
use crate::variation::Atmosphere;
use core::f32::consts::{FRAC_1_PI, PI, TAU};

/// The radiance that a camera's ray meets along a direction.
#[lanes]
pub fn radiance<L: Lanes>(l: L, scene: SceneView<L>, direction: Vec3<L>) -> Vec3<L> {
    l.outlined(|l| {
        let radiance = look_up(l, scene.view.environment, to_local(l, scene, direction));
        match Atmosphere::of(l, scene) {
            Some(atmosphere) => radiance * atmosphere.background,
            None => radiance,
        }
    })
}

/// Rotates a world direction into the frame of a camera's background.
#[lanes]
pub fn to_local<L: Lanes>(l: L, scene: SceneView<L>, direction: Vec3<L>) -> Vec3<L> {
    rotate(l, scene, direction, 1.0)
}

/// The inverse of [`to_local`].
#[lanes]
pub fn to_world<L: Lanes>(l: L, scene: SceneView<L>, direction: Vec3<L>) -> Vec3<L> {
    rotate(l, scene, direction, -1.0)
}

#[lanes]
fn rotate<L: Lanes>(l: L, scene: SceneView<L>, direction: Vec3<L>, sense: f32) -> Vec3<L> {
    let Some(atmosphere) = Atmosphere::of(l, scene) else { return direction };
    let ((sin, cos), Vec3 { x, y, z }) = (atmosphere.background_yaw.sin_cos(), direction);
    Vec3::new(x * cos + y * (sin * sense), y * cos - x * (sin * sense), z)
}

/// The radiance along `direction` in the [`Environment`] at an address.
#[lanes]
fn look_up<L: Lanes>(l: L, environment: Uint<L>, direction: Vec3<L>) -> Vec3<L> {
    let environment = Environment::load(l, Buffer::Library, environment);
    let direction = direction.normalize().flush_to_zero();
    let pole = direction.z.lt(0.0).select(environment.nadir, environment.zenith);
    let gradient = environment.horizon.lerp(pole, direction.z.abs().min(1.0));
    l.when(environment.environment_map.ne(NONE), gradient, |l| {
        environment_map(l, environment.environment_map, direction)
    })
}

/// The equirectangular coordinates of a unit direction, from 0 to 1, across and down.
#[lanes]
pub fn to_uv<L: Lanes>(Vec3 { x, y, z }: Vec3<L>) -> [Float<L>; 2] {
    let (u, v) = (0.5 - y.atan2(x) * (FRAC_1_PI / 2.0), (x * x + y * y).sqrt().atan2(z) * FRAC_1_PI);
    [u.clamp(0.0, 1.0), v.clamp(0.0, 1.0)]
}

/// The inverse of [`to_uv`].
#[lanes]
pub fn from_uv<L: Lanes>([u, v]: [Float<L>; 2]) -> Vec3<L> {
    let ((y, x), (radius, z)) = (((0.5 - u) * TAU).sin_cos(), (v * PI).sin_cos());
    Vec3::new(x * radius, y * radius, z)
}

#[lanes]
fn environment_map<L: Lanes>(l: L, at: Uint<L>, direction: Vec3<L>) -> Vec3<L> {
    let ([[width, height, ..]], [u, v]) = (l.load_quads::<1>(Buffer::Textures, at), to_uv(direction));
    let (columns, across) = neighbours(u, width, Mask::from(true));
    let (rows, down) = neighbours(v, height, Mask::from(false));
    let [top, bottom] = each(rows, |row| {
        let [left, right] =
            each(columns, |column| Vec3::load(l, Buffer::Textures, at + 1 + row * width + column));
        left.lerp(right, across)
    });
    top.lerp(bottom, down)
}
