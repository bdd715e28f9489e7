//! The GGX (Trowbridge-Reitz) microfacet distribution.

use crate::lanes::{Float, Lanes, Mask, State, Vec3, each, lanes};
use crate::math::pow2;
use crate::sampling::Frame;
use core::f32::consts::{FRAC_1_PI, TAU};

/// At this alpha and below, a surface is a perfect mirror.
const SMOOTH_ALPHA: f32 = pow2(-12);

/// The alpha at which a point light looks like a disc of an angular radius (Karis 2013), and is `least` or more.
#[lanes]
fn widen<L: Lanes>(alpha: Float<L>, angular_radius: Float<L>, least: f32) -> Float<L> {
    (alpha + angular_radius * 0.5).clamp(least, 1.0)
}

/// One direction's factor in [`isotropic_lobe`]: twice its cosine over Smith's masking function.
#[lanes]
pub fn projected_area<L: Lanes>(cosine: Float<L>, roughness: Float<L>) -> Float<L> {
    let alpha = (roughness * roughness).max(pow2(-9));
    let square = alpha * alpha + (1.0 - alpha * alpha) * cosine * cosine;
    cosine + square * square.rsqrt()
}

/// π times the isotropic lobe, D G / (4 cos cos), for a light of an angular radius. `areas` is the product of the
/// light's and the eye's [`projected_area`].
///
/// This closed form needs no tangents and one division, so direct shading uses it in place of a [`Ggx`].
#[lanes]
pub fn isotropic_lobe<L: Lanes>(
    normal: Vec3<L>,
    half: Vec3<L>,
    areas: Float<L>,
    roughness: Float<L>,
    angular_radius: Float<L>,
) -> Float<L> {
    let alpha = widen(roughness * roughness, angular_radius, pow2(-9));
    let alpha2 = alpha * alpha;
    // The sine comes from a cross product, since 1 - cos² cancels catastrophically within a sharp highlight.
    let (cos_half, off_axis) = (normal.dot(half), normal.cross(half));
    let spread = (off_axis.dot(off_axis) + alpha2 * cos_half * cos_half).max(alpha2 * 0.5);
    alpha2 * (spread * spread * areas).recip()
}

/// The share of light that isotropic microfacets scatter more than once, which their lobe leaves out.
///
/// It is a minimax fit to one minus the lobe's directional albedo, in alpha and `alpha / (alpha + cosine)`, within 0.006.
#[lanes]
pub fn multiple_scattering<L: Lanes>(alpha: Float<L>, cosine: Float<L>) -> Float<L> {
    const FIT: [[f32; 4]; 4] = [
        [-0.0676, 2.086, -3.9322, 1.9916],
        [-0.7383, 1.7662, -0.7502, -0.314],
        [10.7757, -28.0317, 25.9967, -8.0395],
        [-4.1516, 9.2701, -6.5097, 1.0286],
    ];
    let cubic = |[a, b, c, d]: [Float<L>; 4], x: Float<L>| a + x * (b + x * (c + x * d));
    let alpha = alpha.clamp(SMOOTH_ALPHA, 1.0);
    let grazing = alpha.over(alpha + cosine.max(0.0));
    (grazing * cubic(each(FIT, |row| cubic(each(row, Float::from), grazing)), alpha)).max(0.0)
}

/// A rough surface, which may be anisotropic.
#[derive(Clone, Copy, State)]
pub struct Ggx<L: Lanes> {
    /// The shading frame.
    pub frame: Frame<L>,
    /// The roughness parameter along the tangent and the bitangent.
    alpha: [Float<L>; 2],
}

#[lanes]
impl<L: Lanes> Ggx<L> {
    /// A surface of glTF's perceptual roughness, which is rougher along the tangent by its anisotropy.
    pub fn new(frame: Frame<L>, roughness: Float<L>, anisotropy: Float<L>) -> Self {
        let alpha = (roughness * roughness).max(SMOOTH_ALPHA);
        Self { frame, alpha: [alpha.lerp(1.0.into(), anisotropy * anisotropy), alpha] }
    }

    /// Whether it is a perfect mirror.
    pub fn is_smooth(&self) -> Mask<L> {
        self.alpha[0].le(SMOOTH_ALPHA)
    }

    /// Whether it is equally rough in every direction.
    pub fn is_isotropic(&self) -> Mask<L> {
        self.alpha[0].eq(self.alpha[1])
    }

    /// Its [`multiple_scattering`] at its mean roughness.
    pub fn multiple_scattering(&self, toward_eye: Vec3<L>) -> Float<L> {
        let share =
            multiple_scattering((self.alpha[0] + self.alpha[1]) * 0.5, toward_eye.dot(self.frame.normal));
        self.is_smooth().select(Float::from(0.0), share)
    }

    /// The share of the light from a microfacet that escapes along a unit direction, to the side of `outward`.
    pub fn escaping(&self, direction: Vec3<L>, outward: Vec3<L>) -> Float<L> {
        let share = direction.dot(outward).flush_to_zero().gt(0.0).select(self.smith_g1(direction), 0.0);
        self.is_smooth().select(Float::from(1.0), share)
    }

    /// Its perceptual roughness, on average.
    pub fn roughness(&self) -> Float<L> {
        self.is_smooth().select(Float::from(0.0), ((self.alpha[0] + self.alpha[1]) * 0.5).sqrt())
    }

    /// This surface, widened for a light of an angular radius.
    pub fn widened(self, angular_radius: Float<L>) -> Self {
        let widen = |alpha: Float<L>| widen(alpha, angular_radius, pow2(-7));
        Self { alpha: [widen(self.alpha[0]), widen(self.alpha[1])], ..self }
    }

    fn stretch(&self, local: Vec3<L>) -> Vec3<L> {
        Vec3::new(local.x * self.alpha[0], local.y * self.alpha[1], local.z)
    }

    /// A unit direction's cosine, and one over the projected area of the microfacets that face it.
    fn projection(&self, direction: Vec3<L>) -> (Float<L>, Float<L>) {
        let stretched = self.stretch(self.frame.local(direction));
        (stretched.z.abs(), Float::from(2.0).over(stretched.z.abs() + stretched.dot(stretched).sqrt()))
    }

    /// Smith's masking function for a unit direction, on either side.
    pub fn smith_g1(&self, direction: Vec3<L>) -> Float<L> {
        let (cosine, inverse_area) = self.projection(direction);
        cosine * inverse_area
    }

    /// The pdf of [`sample`](Self::sample) at a microfacet normal, divided by that normal's cosine with the eye.
    pub fn pdf(&self, toward_eye: Vec3<L>, microfacet: Vec3<L>) -> Float<L> {
        let (Vec3 { x, y, z }, [wide, narrow]) = (self.frame.local(microfacet), self.alpha);
        let area = wide * narrow;
        let scaled = Vec3::new(x * narrow, y * wide, z * area);
        let peak = area.over(scaled.dot(scaled).max(area * area * 0.5));
        peak * peak * area * FRAC_1_PI * self.projection(toward_eye).1
    }

    /// Samples the distribution of visible normals (Dupuy and Benyoub 2023).
    pub fn sample(&self, l: L, toward_eye: Vec3<L>, [turn, height]: [Float<L>; 2]) -> Vec3<L> {
        l.when(!self.is_smooth(), self.frame.normal, |l| {
            l.outlined(|_| {
                let eye = self.stretch(self.frame.local(toward_eye)).normalize();
                let z = (1.0 - height) * (1.0 + eye.z) - eye.z;
                let ((sin, cos), radius) = ((turn * TAU).sin_cos(), (1.0 - z * z).sqrt());
                let microfacet = self.stretch(eye + Vec3::new(cos * radius, sin * radius, z));
                self.frame.world(microfacet).flush_to_zero().normalize_or(self.frame.normal)
            })
        })
    }
}
