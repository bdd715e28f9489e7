//! What rays see when they hit nothing.

use super::texture::neighbours;
use crate::lanes::{Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, Environment, NONE};
use core::f32::consts::FRAC_1_PI;

/// The radiance along `direction` in the [`Environment`] at an address.
#[lanes]
pub fn radiance<L: Lanes>(l: L, environment: Uint<L>, direction: Vec3<L>) -> Vec3<L> {
    let environment = Environment::load(l, Buffer::Library, environment);
    let direction = direction.normalize().tidy();
    let pole = direction.z.lt(0.0).select(environment.nadir, environment.zenith);
    let gradient = environment.horizon.lerp(pole, direction.z.abs().min(1.0));
    l.when(environment.panorama.ne(NONE), gradient, |l| panorama(l, environment.panorama, direction))
}

#[lanes]
fn panorama<L: Lanes>(l: L, at: Uint<L>, Vec3 { x, y, z }: Vec3<L>) -> Vec3<L> {
    let [[width, height, ..]] = l.load_quads::<1>(Buffer::Library, at);
    let u = 0.5 - y.atan2(x) * (FRAC_1_PI / 2.0);
    let v = (x * x + y * y).sqrt().atan2(z) * FRAC_1_PI;
    let (columns, across) = neighbours(u.clamp(0.0, 1.0), width, Mask::from(true));
    let (rows, down) = neighbours(v.clamp(0.0, 1.0), height, Mask::from(false));
    let [top, bottom] = each(rows, |row| {
        let [left, right] =
            each(columns, |column| Vec3::load(l, Buffer::Library, at + 1 + row * width + column));
        left.lerp(right, across)
    });
    top.lerp(bottom, down)
}
