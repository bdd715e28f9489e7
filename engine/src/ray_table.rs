//! Tables of rays, and the patterns of common lidars.

use bitray_core::xyz::Xyz;
use std::f64::consts::TAU;

/// A ray for each pixel, row by row, as (forward, left, up) in the camera's frame.
#[derive(Clone, Debug, PartialEq)]
pub struct RayTable {
    /// Rays in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Their directions, of any length. Zero stands for no ray.
    pub directions: Vec<Xyz>,
    /// Their origins, in metres; empty if all start at the camera.
    pub origins: Vec<Xyz>,
}

impl RayTable {
    /// The table whose ray at a column and row has the (azimuth to the left, elevation) given in degrees.
    pub fn from_angles(width: u32, height: u32, angles: impl Fn(u32, u32) -> [f64; 2]) -> Self {
        let direction = |(x, y)| {
            let [(sin, cos), (up, level)] = angles(x, y).map(|degrees| libm::sincos(degrees.to_radians()));
            [level * cos, level * sin, up].map(|value| value as f32)
        };
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Self { width, height, directions: places.map(direction).collect(), origins: Vec::new() }
    }

    /// A spinning lidar, with a row for each beam's elevation in degrees. It turns clockwise from
    /// behind, so that the image reads like a panorama with straight ahead in column `columns / 2`.
    pub fn spinning(elevations: &[f32], columns: u32) -> Self {
        Self::from_angles(columns, elevations.len() as u32, |x, y| {
            [
                360.0 * (f64::from(columns / 2) - f64::from(x)) / f64::from(columns),
                elevations[y as usize].into(),
            ]
        })
    }

    /// A spinning lidar whose beams are evenly spaced from the `top` elevation to the `bottom` one.
    ///
    /// `spinning_even(16, 1800, 15.0, -15.0)` is a common 16-beam unit at 10 Hz.
    pub fn spinning_even(beams: u32, columns: u32, top: f32, bottom: f32) -> Self {
        let elevation = |beam: u32| top + (bottom - top) * beam as f32 / (beams.max(2) - 1) as f32;
        Self::spinning(&(0..beams).map(elevation).collect::<Vec<_>>(), columns)
    }

    /// A solid-state lidar that scans a grid of equal angles, over a field of view in degrees.
    pub fn raster(width: u32, height: u32, [horizontal, vertical]: [f32; 2]) -> Self {
        let angle =
            |k: u32, count: u32, span: f32| (0.5 - (f64::from(k) + 0.5) / f64::from(count)) * f64::from(span);
        Self::from_angles(width, height, |x, y| [angle(x, width, horizontal), angle(y, height, vertical)])
    }

    /// A solid-state lidar with two counter-rotating prisms, which draws a rosette within a cone of `fov`
    /// degrees. Each row is one petal of `points` rays, turned from the last by the golden angle.
    pub fn rosette(points: u32, petals: u32, fov: f32) -> Self {
        Self::from_angles(points, petals, |x, y| {
            let progress = (f64::from(x) + 0.5) / f64::from(points);
            let (sin_off, cos_off) =
                libm::sincos(libm::sin(progress * TAU / 2.0) * f64::from(fov).to_radians() / 2.0);
            let (sin, cos) = libm::sincos((f64::from(y) + progress / 2.0) * TAU * 0.381_966_011_250_105);
            [libm::atan2(sin_off * cos, cos_off), libm::asin(sin_off * sin)].map(f64::to_degrees)
        })
    }
}
