//! The metallic-roughness reflectance model of glTF 2.0, appendix B.

use crate::lanes::{Float, Lanes, Vec3, lanes};
use crate::math::pow2;
use core::f32::consts::FRAC_1_PI;

/// The reflectance of a dielectric at normal incidence, for an index of refraction of 1.5.
const DIELECTRIC_F0: f32 = 0.04;

/// A surface's response to light at one point.
#[derive(Clone, Copy)]
pub struct Brdf<L: Lanes> {
    /// The unit shading normal.
    pub normal: Vec3<L>,
    /// The unit vector toward the viewer.
    pub toward_eye: Vec3<L>,
    /// The diffuse albedo.
    pub diffuse: Vec3<L>,
    /// The specular reflectance at normal incidence.
    pub f0: Vec3<L>,
    /// The perceptual roughness.
    pub roughness: Float<L>,
}

/// The specular reflectance at normal incidence.
#[lanes]
pub fn f0<L: Lanes>(base_color: Vec3<L>, metallic: Float<L>) -> Vec3<L> {
    Vec3::splat(DIELECTRIC_F0).lerp(base_color, metallic)
}

/// Schlick's approximation of the Fresnel reflectance.
#[lanes]
pub fn fresnel<L: Lanes>(f0: Vec3<L>, cosine: Float<L>) -> Vec3<L> {
    let grazing = (1.0 - cosine.abs()).max(0.0);
    let square = grazing * grazing;
    f0.lerp(Vec3::splat(1.0), square * square * grazing)
}

/// The same for a material's dielectric share, which alone has light pass its surface.
#[lanes]
pub fn dielectric_fresnel<L: Lanes>(cosine: Float<L>) -> Float<L> {
    fresnel(Vec3::splat(DIELECTRIC_F0), cosine).x
}

#[lanes]
impl<L: Lanes> Brdf<L> {
    /// The reflectance times the cosine, for a light in a unit direction whose disc has an angular radius.
    pub fn eval(&self, toward_light: Vec3<L>, angular_radius: Float<L>) -> Vec3<L> {
        let half = (toward_light + self.toward_eye).normalize();
        let cos_light = self.normal.dot(toward_light).clamp(0.0, 1.0);
        let cos_eye = self.normal.dot(self.toward_eye).abs().clamp(pow2(-10), 1.0);

        // A wider light looks like a rougher surface (Karis 2013).
        let alpha = (self.roughness * self.roughness + angular_radius * 0.5).clamp(pow2(-9), 1.0);
        let alpha2 = alpha * alpha;
        // The sine comes from a cross product, since 1 - cos² has no digits left within a sharp highlight.
        let (cos_half, off_axis) = (self.normal.dot(half), self.normal.cross(half));
        let spread = (off_axis.dot(off_axis) + alpha2 * cos_half * cos_half).max(alpha2 * 0.5);
        let masking = |cosine: Float<L>| cosine + (alpha2 + (1.0 - alpha2) * cosine * cosine).sqrt();
        let specular = alpha2 * (spread * spread * masking(cos_light) * masking(cos_eye)).recip();

        let cosine = self.toward_eye.dot(half);
        let scattered = self.diffuse * (1.0 - dielectric_fresnel(cosine));
        (scattered + fresnel(self.f0, cosine) * specular) * (cos_light * FRAC_1_PI)
    }
}
