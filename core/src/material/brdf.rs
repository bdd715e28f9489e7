//! The metallic-roughness reflectance model of glTF 2.0, appendix B, with multiple scattering in metals.

use super::fresnel::{schlick, schlick_dielectric};
use super::microfacet::{isotropic_lobe, projected_area};
use crate::lanes::{Float, Lanes, State, Vec3, lanes};
use crate::math::pow2;
use core::f32::consts::FRAC_1_PI;

/// The BRDF at one point.
#[derive(Clone, Copy, State)]
pub struct Brdf<L: Lanes> {
    /// The unit shading normal.
    pub normal: Vec3<L>,
    /// The unit vector toward the viewer.
    pub toward_eye: Vec3<L>,
    /// The diffuse albedo.
    pub diffuse: Vec3<L>,
    /// The albedo of the light that a metal's microfacets scatter more than once.
    pub multiple: Vec3<L>,
    /// The specular reflectance at normal incidence.
    pub f0: Vec3<L>,
    /// The perceptual roughness.
    pub roughness: Float<L>,
}

#[lanes]
impl<L: Lanes> Brdf<L> {
    /// The part of [`eval`](Self::eval) that is the same for every light.
    pub fn eye_area(&self) -> Float<L> {
        projected_area(self.normal.dot(self.toward_eye).abs().clamp(pow2(-10), 1.0), self.roughness)
    }

    /// The BRDF times the cosine, for a light in a unit direction whose disc has an angular radius.
    pub fn eval(&self, eye_area: Float<L>, toward_light: Vec3<L>, angular_radius: Float<L>) -> Vec3<L> {
        let half = (toward_light + self.toward_eye).unit();
        let cos_light = self.normal.dot(toward_light).clamp(0.0, 1.0);
        let areas = projected_area(cos_light, self.roughness) * eye_area;
        let specular = isotropic_lobe(self.normal, half, areas, self.roughness, angular_radius);

        let cosine = self.toward_eye.dot(half);
        let scattered = self.diffuse * (1.0 - schlick_dielectric(cosine)) + self.multiple;
        (scattered + schlick(self.f0, cosine) * specular) * (cos_light * FRAC_1_PI)
    }
}
