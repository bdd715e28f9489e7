//! Fresnel reflectance: exact for dielectrics, and by Schlick's approximation.

use crate::lanes::{Float, Lanes, Vec3, lanes};
use crate::math::pow2;

/// The reflectance of a dielectric at normal incidence, for an index of refraction of 1.5.
const DIELECTRIC_F0: f32 = 0.04;

/// The specular reflectance at normal incidence.
#[lanes]
pub fn f0<L: Lanes>(base_color: Vec3<L>, metallic: Float<L>) -> Vec3<L> {
    Vec3::splat(DIELECTRIC_F0).lerp(base_color, metallic)
}

/// Schlick's approximation of the Fresnel reflectance.
#[lanes]
pub fn schlick<L: Lanes>(f0: Vec3<L>, cosine: Float<L>) -> Vec3<L> {
    let grazing = (1.0 - cosine.abs()).max(0.0);
    let square = grazing * grazing;
    f0.lerp(Vec3::splat(1.0), square * square * grazing)
}

/// The same for a dielectric with an index of refraction of 1.5.
#[lanes]
pub fn schlick_dielectric<L: Lanes>(cosine: Float<L>) -> Float<L> {
    schlick(Vec3::splat(DIELECTRIC_F0), cosine).x
}

/// Light that meets a smooth dielectric.
#[derive(Clone, Copy)]
pub struct Refraction<L: Lanes> {
    /// The reflectance, by Fresnel's equations.
    pub reflected: Float<L>,
    /// The cosine of the refracted direction; 0 under total internal reflection.
    pub cosine: Float<L>,
}

#[lanes]
impl<L: Lanes> Refraction<L> {
    /// At a positive cosine, where `eta` is the index beyond the surface over the index before it.
    pub fn new(cosine: Float<L>, eta: Float<L>) -> Self {
        let cosine = cosine.clamp(pow2(-20), 1.0);
        // Eta times the cosine of the refracted direction.
        let beyond = ((eta * eta - 1.0) + cosine * cosine).sqrt();
        let perpendicular = (cosine - beyond).over(cosine + beyond);
        let parallel = (eta * eta * cosine - beyond).over(eta * eta * cosine + beyond);
        let reflected = beyond
            .gt(0.0)
            .select(((perpendicular * perpendicular + parallel * parallel) * 0.5).min(1.0), 1.0);
        Self { reflected, cosine: beyond.over(eta) }
    }
}
