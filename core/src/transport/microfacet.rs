//! The GGX distribution of microfacets, and what a smooth dielectric does to light.

use super::sampler::on_disc;
use crate::lanes::{Float, Lanes, Mask, State, Vec3, lanes};
use crate::math::pow2;
use core::f32::consts::{FRAC_1_PI, TAU};

/// A surface whose slopes spread less than this is a perfect mirror.
const POLISHED: f32 = pow2(-12);

/// Three unit vectors at right angles.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "the axes of a surface")]
pub struct Frame<L: Lanes> {
    pub tangent: Vec3<L>,
    pub bitangent: Vec3<L>,
    pub normal: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Frame<L> {
    /// Any frame with this unit normal (Duff and others 2017).
    pub fn around(normal: Vec3<L>) -> Self {
        let (Vec3 { x, y, z }, sign) = (normal, normal.z.tidy_sign());
        let scale = -(sign + z).recip();
        let tangent = Vec3::new(1.0 + sign * x * x * scale, sign * x * y * scale, -sign * x);
        Self { tangent, bitangent: normal.cross(tangent), normal }
    }

    /// This frame, turned about its normal toward a direction, if that has any part along the surface.
    pub fn turned_to(self, direction: Vec3<L>) -> Self {
        let bitangent = self.normal.cross(direction).tidy().normalize_or(self.bitangent);
        Self { tangent: bitangent.cross(self.normal), bitangent, ..self }
    }

    /// A vector's coordinates in it.
    pub fn local(&self, vector: Vec3<L>) -> Vec3<L> {
        Vec3::new(vector.dot(self.tangent), vector.dot(self.bitangent), vector.dot(self.normal))
    }

    /// The vector of some coordinates.
    pub fn world(&self, local: Vec3<L>) -> Vec3<L> {
        self.tangent * local.x + self.bitangent * local.y + self.normal * local.z
    }

    /// A direction above it, distributed as its cosine.
    pub fn sample_cosine(&self, random: [Float<L>; 2]) -> Vec3<L> {
        let [x, y] = on_disc(random);
        self.world(Vec3::new(x, y, (1.0 - random[1]).sqrt()))
    }
}

/// A rough surface.
#[derive(Clone, Copy, State)]
pub struct Ggx<L: Lanes> {
    /// How it lies.
    pub frame: Frame<L>,
    /// The spread of its slopes along the tangent and the bitangent.
    alpha: [Float<L>; 2],
}

#[lanes]
impl<L: Lanes> Ggx<L> {
    /// A surface of glTF's perceptual roughness, which is rougher along the tangent by its anisotropy.
    pub fn new(frame: Frame<L>, roughness: Float<L>, anisotropy: Float<L>) -> Self {
        let alpha = (roughness * roughness).max(POLISHED);
        Self { frame, alpha: [alpha.lerp(1.0.into(), anisotropy * anisotropy), alpha] }
    }

    /// Whether it is a perfect mirror.
    pub fn is_polished(&self) -> Mask<L> {
        self.alpha[0].le(POLISHED)
    }

    /// Its perceptual roughness, on average.
    pub fn roughness(&self) -> Float<L> {
        self.is_polished().select(Float::from(0.0), ((self.alpha[0] + self.alpha[1]) * 0.5).sqrt())
    }

    /// This surface, as a light whose disc has an angular radius shows it (Karis 2013).
    pub fn widened(self, angular_radius: Float<L>) -> Self {
        let widen = |alpha: Float<L>| (alpha + angular_radius * 0.5).clamp(pow2(-7), 1.0);
        Self { alpha: [widen(self.alpha[0]), widen(self.alpha[1])], ..self }
    }

    fn stretch(&self, local: Vec3<L>) -> Vec3<L> {
        Vec3::new(local.x * self.alpha[0], local.y * self.alpha[1], local.z)
    }

    /// A unit direction's cosine, and one over the area of the facets that face it, for each unit of surface.
    fn exposure(&self, direction: Vec3<L>) -> (Float<L>, Float<L>) {
        let stretched = self.stretch(self.frame.local(direction));
        (stretched.z.abs(), Float::from(2.0).over(stretched.z.abs() + stretched.dot(stretched).sqrt()))
    }

    /// Smith's share of the facets that others do not hide from a unit direction, on either side.
    pub fn unmasked(&self, direction: Vec3<L>) -> Float<L> {
        let (cosine, inverse_area) = self.exposure(direction);
        cosine * inverse_area
    }

    /// The density of [`sample`](Self::sample) at a unit normal, over its cosine with the eye.
    pub fn density(&self, toward_eye: Vec3<L>, facet: Vec3<L>) -> Float<L> {
        let (Vec3 { x, y, z }, [wide, narrow]) = (self.frame.local(facet), self.alpha);
        let area = wide * narrow;
        let scaled = Vec3::new(x * narrow, y * wide, z * area);
        let peak = area.over(scaled.dot(scaled).max(area * area * 0.5));
        peak * peak * area * FRAC_1_PI * self.exposure(toward_eye).1
    }

    /// The unit normal of a facet that the eye sees (Dupuy and Benyoub 2023).
    pub fn sample(&self, l: L, toward_eye: Vec3<L>, [turn, height]: [Float<L>; 2]) -> Vec3<L> {
        l.when(!self.is_polished(), self.frame.normal, |l| {
            l.outlined(|_| {
                let eye = self.stretch(self.frame.local(toward_eye)).normalize();
                let z = (1.0 - height) * (1.0 + eye.z) - eye.z;
                let ((sin, cos), radius) = ((turn * TAU).sin_cos(), (1.0 - z * z).sqrt());
                let facet = self.stretch(eye + Vec3::new(cos * radius, sin * radius, z));
                self.frame.world(facet).tidy().normalize_or(self.frame.normal)
            })
        })
    }
}

/// Light that meets a smooth dielectric.
#[derive(Clone, Copy)]
pub struct Refraction<L: Lanes> {
    /// The share that is reflected, by Fresnel's equations.
    pub reflected: Float<L>,
    /// The cosine at which the rest goes on; 0 if none does.
    pub cosine: Float<L>,
}

#[lanes]
impl<L: Lanes> Refraction<L> {
    /// At a positive cosine, where `eta` is the index beyond the surface over the index before it.
    pub fn new(cosine: Float<L>, eta: Float<L>) -> Self {
        let cosine = cosine.clamp(pow2(-20), 1.0);
        // Eta times the cosine beyond.
        let beyond = ((eta * eta - 1.0) + cosine * cosine).sqrt();
        let across = (cosine - beyond).over(cosine + beyond);
        let along = (eta * eta * cosine - beyond).over(eta * eta * cosine + beyond);
        let reflected = beyond.gt(0.0).select(((across * across + along * along) * 0.5).min(1.0), 1.0);
        Self { reflected, cosine: beyond.over(eta) }
    }
}
