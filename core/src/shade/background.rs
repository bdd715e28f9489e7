//! What rays see when they hit nothing.

use super::texture::neighbours;
use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Environment, NONE};
use core::f32::consts::{FRAC_1_PI, PI, TAU};

/// The radiance along `direction` in the [`Environment`] at an address.
#[lanes]
pub fn radiance<L: Lanes>(l: L, environment: Uint<L>, direction: Vec3<L>) -> Vec3<L> {
    let environment = Environment::load(l, Buffer::Library, environment);
    let direction = direction.normalize().tidy();
    let pole = direction.z.lt(0.0).select(environment.nadir, environment.zenith);
    let gradient = environment.horizon.lerp(pole, direction.z.abs().min(1.0));
    l.when(environment.panorama.ne(NONE), gradient, |l| panorama(l, environment.panorama, direction))
}

/// How far across and down a panorama a unit direction lies, from 0 to 1.
#[lanes]
pub fn place<L: Lanes>(Vec3 { x, y, z }: Vec3<L>) -> [Float<L>; 2] {
    let (u, v) = (0.5 - y.atan2(x) * (FRAC_1_PI / 2.0), (x * x + y * y).sqrt().atan2(z) * FRAC_1_PI);
    [u.clamp(0.0, 1.0), v.clamp(0.0, 1.0)]
}

/// The unit direction of such a place.
#[lanes]
pub fn direction<L: Lanes>([u, v]: [Float<L>; 2]) -> Vec3<L> {
    let ((y, x), (radius, z)) = (((0.5 - u) * TAU).sin_cos(), (v * PI).sin_cos());
    Vec3::new(x * radius, y * radius, z)
}

#[lanes]
fn panorama<L: Lanes>(l: L, at: Uint<L>, direction: Vec3<L>) -> Vec3<L> {
    let ([[width, height, ..]], [u, v]) = (l.load_quads::<1>(Buffer::Textures, at), place(direction));
    let (columns, across) = neighbours(u, width, Mask::from(true));
    let (rows, down) = neighbours(v, height, Mask::from(false));
    let [top, bottom] = each(rows, |row| {
        let [left, right] =
            each(columns, |column| Vec3::load(l, Buffer::Textures, at + 1 + row * width + column));
        left.lerp(right, across)
    });
    top.lerp(bottom, down)
}
