//! Short ways to trace, and the optics that several models share.

pub use crate::stages::*;
pub use crate::support::*;
pub use bitray_core::Integrator;
pub use bitray_scene::Panorama;
pub use std::f64::consts::{PI, TAU};

pub const BLACK: Xyz = [0.0; 3];

/// The radiance of one pixel, by so many paths.
pub fn path(samples: u32) -> Settings {
    let outputs = [Output::Radiance].into();
    Settings { width: 1, height: 1, outputs, integrator: Integrator::Path, samples, ..Settings::default() }
}

/// The same by the Whitted tracer.
pub fn whitted() -> Settings {
    Settings { integrator: Integrator::Whitted, ..path(Settings::default().samples) }
}

pub fn sized(width: u32, height: u32, settings: Settings) -> Settings {
    Settings { width, height, ..settings }
}

pub fn bouncing(max_bounces: u32, settings: Settings) -> Settings {
    Settings { max_bounces, ..settings }
}

/// A camera whose whole image is one thin ray.
pub fn thin(eye: Xyz, target: Xyz) -> Camera {
    Camera::look_at(eye, target, 0.001, 1.0)
}

pub fn vectors(pixels: &[Xyz]) -> Vec<Vector> {
    pixels.iter().copied().map(vector).collect()
}

/// The radiance of the next frame.
pub fn image(renderer: &mut Renderer) -> Vec<Vector> {
    vectors(renderer.render().unwrap().radiance())
}

pub fn mean(pixels: &[Vector]) -> Vector {
    pixels.iter().fold(grey(0.0), |sum, &pixel| sum + pixel) * (1.0 / pixels.len() as f64)
}

/// The root of the mean squared difference, over pixels and channels.
pub fn error(actual: &[Vector], expected: &[Vector]) -> f64 {
    let squares: Vec<_> = actual.iter().zip(expected).map(|(&a, &b)| (a - b) * (a - b)).collect();
    mean(&squares).dot(grey(1.0 / 3.0)).sqrt()
}

/// The mean radiance that a camera sees.
pub fn measure(scene: &Scene, settings: Settings, camera: Camera) -> Vector {
    mean(&image(&mut open(scene, settings, &[camera])))
}

/// Fails unless a colour is within a share of another's length from it.
#[track_caller]
pub fn assert_close(what: &str, actual: Vector, expected: Vector, share: f64) {
    let off = (actual - expected).length() / expected.length();
    println!("{what}: off by {:.4}%", off * 100.0);
    assert!(off <= share, "{what}: {:?} is not {:?}", actual.0, expected.0);
}

/// The unit vector at an angle from +Z, and a turn about it from +X.
pub fn polar(angle: f64, turn: f64) -> Vector {
    Vector([angle.sin() * turn.cos(), angle.sin() * turn.sin(), angle.cos()])
}

/// The share of unpolarised light that a dielectric reflects, by Fresnel's sine and tangent laws.
pub fn fresnel(cosine: f64, eta: f64) -> f64 {
    let incident = cosine.min(1.0).acos().max(1e-6);
    if incident.sin() >= eta {
        return 1.0;
    }
    let refracted = (incident.sin() / eta).asin();
    let (less, more) = (incident - refracted, incident + refracted);
    ((less.sin() / more.sin()).powi(2) + (less.tan() / more.tan()).powi(2)) / 2.0
}

/// A level square.
pub fn sheet(side: f32, material: Material, center: Xyz) -> Instance {
    Instance::new(Mesh::plane([side; 2]), material).at(center)
}

/// A wide, level solid between two heights.
pub fn slab(material: Material, [bottom, top]: [f32; 2]) -> Instance {
    Instance::new(Mesh::cuboid([40.0, 40.0, top - bottom]), material).at([0.0, 0.0, (bottom + top) / 2.0])
}

/// Thin, polished glass.
pub fn window(color: Xyz, ior: f32) -> Material {
    Material { transmission: 1.0, roughness: 0.0, ior, ..Material::matte(color) }
}

/// A panorama of the radiance along each texel's direction.
pub fn panorama(width: u32, height: u32, radiance: impl Fn(Vector) -> Vector) -> Background {
    let share = |k: u32, count: u32| (f64::from(k) + 0.5) / f64::from(count);
    let texel = |k| radiance(polar(PI * share(k / width, height), TAU * (0.5 - share(k % width, width))));
    let texels = (0..width * height).map(|k| texel(k).narrow()).collect();
    Background::Equirectangular(Panorama { width, height, texels }.into())
}
