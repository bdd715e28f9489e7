//! Lights as OpenGL has them, and what lies around a scene under Phong shading.

use super::punctual::{IncidentLight, LightSite};
use crate::color::encode_srgb;
use crate::context::SceneView;
use crate::hit::{FAR, NEAREST};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Light, LightKind, NONE, PhongEnvironment, PhongLight};
use crate::math::{TINY, pow2};
use crate::variation::{Atmosphere, LightChange};
use core::f32::consts::FRAC_1_PI;

/// A light as seen from a point. Each of its terms counts times its strength.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "Phong's terms")]
pub struct IncidentTerms<L: Lanes> {
    /// The unit vector toward it.
    pub direction: Vec3<L>,
    pub strength: Vec3<L>,
    /// Whether it casts shadows anywhere.
    pub has_shadow_pass: Mask<L>,
    /// Whether it shines here, and its shadows reach here.
    pub casts_shadows: Mask<L>,
    /// How far along its direction something can block it.
    pub clearance: Float<L>,
    pub ambient: Vec3<L>,
    pub diffuse: Vec3<L>,
    pub specular: Vec3<L>,
}

#[lanes]
impl<L: Lanes> IncidentTerms<L> {
    /// One of a camera's punctual lights, at a point that the eye sees from a direction.
    pub fn new(l: L, scene: SceneView<L>, index: Uint<L>, origin: Vec3<L>, toward_eye: Vec3<L>) -> Self {
        let site = LightSite::new(l, scene, index);
        let light = &site.light(l);
        // A light with no terms reads itself in their place, and the result is replaced.
        let terms = site.read(l, light.phong, PhongLight::load);
        let [ambient, specular] =
            LightChange::modify(l, scene, index, [terms.ambient, terms.specular], |change| {
                [terms.ambient * change.intensity, terms.specular * change.intensity]
            });
        let own = Self::of(l, light, &PhongLight { ambient, specular, ..terms }, origin);
        l.when(light.phong.eq(0), own, |l| l.outlined(|l| Self::plain(l, scene, light, origin, toward_eye)))
    }

    fn of(l: L, light: &Light<L>, terms: &PhongLight<L>, origin: Vec3<L>) -> Self {
        let (is_local, has_terms) = (light.kind.eq(LightKind::Local as u32), light.phong.is_nonzero());
        let distant = (-light.direction, (Mask::from(true), [Float::from(1.0), FAR.into()]));
        let (direction, (shines, [strength, clearance])) = l.when(is_local & has_terms, distant, |l| {
            let offset = light.position - origin;
            let square = offset.dot(offset);
            let inverse_distance = square.max(pow2(-100)).rough_rsqrt();
            let (direction, distance) = (offset * inverse_distance, square * inverse_distance);
            let cosine = -light.direction.dot(direction);
            let shines = (light.cone_offset + cosine * light.cone_scale).flush_to_zero().gt(0.0);
            let strength = shines.select(falloff(l, light, terms, [distance, cosine]), 0.0);
            (direction, (shines, [strength, distance * (1.0 - pow2(-12)) - light.radius]))
        });
        let has_shadow_pass = !light.is_shadowless;
        let is_limited = has_shadow_pass & has_terms & terms.shadow_extent.gt(0.0);
        let (is_mapped, clearance) = l.when(is_limited, (true.into(), clearance), |_| {
            let (is_mapped, depth) = shadow_map(light, terms.shadow_extent, origin);
            (is_mapped, is_local.select(clearance, depth))
        });
        Self {
            direction,
            strength: Vec3::splat(strength),
            has_shadow_pass,
            casts_shadows: has_shadow_pass & is_mapped & shines,
            clearance: clearance.max(NEAREST),
            ambient: terms.ambient,
            diffuse: light.intensity * FRAC_1_PI,
            specular: terms.specular,
        }
    }

    /// A light with no terms is diffuse alone, and falls off as a real one does.
    fn plain(l: L, scene: SceneView<L>, light: &Light<L>, origin: Vec3<L>, toward_eye: Vec3<L>) -> Self {
        let (real, none) = (IncidentLight::of(l, light, origin, toward_eye), Vec3::splat(0.0));
        // A scene with Phong terms has a headlight of its own.
        let is_off = real.is_headlight & scene.view.phong.ne(NONE);
        Self {
            direction: real.direction,
            strength: real.illuminance,
            has_shadow_pass: real.casts_shadows,
            casts_shadows: real.casts_shadows & real.illuminance.greatest().ge(TINY),
            clearance: real.clearance,
            ambient: none,
            diffuse: is_off.select(none, Vec3::splat(FRAC_1_PI)),
            specular: none,
        }
    }

    /// What its shadow rays need to know of it.
    pub fn for_shadows(&self) -> IncidentLight<L> {
        let Self { direction, clearance, casts_shadows, .. } = *self;
        IncidentLight { direction, illuminance: Vec3::splat(1.0), clearance, casts_shadows, ..State::zero() }
    }
}

/// The share of a local light that reaches a point at some distance, and at some cosine from its axis.
#[lanes]
fn falloff<L: Lanes>(
    l: L,
    light: &Light<L>,
    terms: &PhongLight<L>,
    [distance, cosine]: [Float<L>; 2],
) -> Float<L> {
    let Vec3 { x: constant, y: linear, z: quadratic } = terms.attenuation;
    let divisor = constant + (linear + quadratic * distance) * distance;
    let has_exponent = light.cone_scale.gt(0.0) & terms.exponent.gt(0.0);
    let spot = l.when(has_exponent, 1.0.into(), |_| cosine.rough_power(terms.exponent));
    l.when(!divisor.eq(1.0), spot, |_| (spot * divisor.clamp(pow2(-20), pow2(60)).recip()).flush_to_zero())
}

/// Whether a light's square shadow map covers a point, and the point's depth in it. Its sides lie as MuJoCo's do.
#[lanes]
fn shadow_map<L: Lanes>(light: &Light<L>, extent: Float<L>, origin: Vec3<L>) -> (Mask<L>, Float<L>) {
    let (offset, axis @ Vec3 { x, y, z }, zero) =
        (origin - light.position, light.direction, Float::from(0.0));
    let up = (y * y + z * z).gt(0.01).select(Vec3::new(zero, -z, y), Vec3::new(-z, zero, x));
    let (depth, aside) =
        (offset.dot(axis).flush_to_zero(), offset.dot(up).abs().max(offset.dot(axis.cross(up)).abs()));
    let half = light.kind.eq(LightKind::Local as u32).select(extent * depth, extent);
    (depth.gt(0.0) & (aside * aside).flush_to_zero().le((half * half * up.dot(up)).flush_to_zero()), depth)
}

/// A camera's Phong environment. A scene that has none has nothing in it.
#[lanes]
pub fn environment<L: Lanes>(l: L, scene: SceneView<L>) -> PhongEnvironment<L> {
    let empty = PhongEnvironment { sky_distance: PhongEnvironment::<L>::NO_SKY.into(), ..State::zero() };
    l.when(scene.view.phong.ne(NONE), empty, |l| PhongEnvironment::load(l, Buffer::Library, scene.view.phong))
}

/// The ambient, diffuse and specular terms of a camera's headlight. The first is all that a scene has without Phong terms.
#[lanes]
pub fn headlight<L: Lanes>(l: L, scene: SceneView<L>) -> [Vec3<L>; 3] {
    let PhongEnvironment { ambient, headlight_diffuse, headlight_specular, .. } = environment(l, scene);
    let ambient = l.when(scene.view.phong.eq(NONE), ambient * ambience(l, scene), |l| {
        super::ambient(l, scene).map(|value| encode_srgb(value))
    });
    [ambient, headlight_diffuse, headlight_specular]
}

/// A camera's factor on every ambient term.
#[lanes]
pub fn ambience<L: Lanes>(l: L, scene: SceneView<L>) -> Vec3<L> {
    Atmosphere::of(l, scene).map_or(Vec3::splat(1.0), |atmosphere| atmosphere.ambient)
}
