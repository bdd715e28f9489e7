//! Lights as OpenGL has them, and what lies around a scene under Phong shading.

use super::punctual::{IncidentLight, load, read};
use crate::color::encode_srgb;
use crate::context::SceneView;
use crate::hit::NEAREST;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Environment, Light, LightKind, PhongEnvironment, PhongLight};
use crate::math::pow2;
use crate::variation::{Atmosphere, LightChange};
use core::f32::consts::FRAC_1_PI;

/// A light as seen from a point. Each of its terms counts times its illuminance.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "Phong's terms")]
pub struct IncidentTerms<L: Lanes> {
    pub light: IncidentLight<L>,
    /// Whether it casts shadows anywhere. Its `light` says whether it does here.
    pub has_shadow_pass: Mask<L>,
    pub ambient: Vec3<L>,
    pub diffuse: Vec3<L>,
    pub specular: Vec3<L>,
}

#[lanes]
impl<L: Lanes> IncidentTerms<L> {
    /// One of a camera's punctual lights, at a point that the eye sees from a direction.
    pub fn new(l: L, scene: SceneView<L>, index: Uint<L>, origin: Vec3<L>, toward_eye: Vec3<L>) -> Self {
        let (light, none) = (load(l, scene, index), Vec3::splat(0.0));
        let physical =
            IncidentLight { angular_radius: 0.0.into(), ..IncidentLight::of(l, &light, origin, toward_eye) };
        let has_shadow_pass = physical.casts_shadows;
        let plain = |l: L| {
            // A scene with Phong terms has a headlight of its own.
            let is_off = physical.is_headlight
                & Environment::load(l, Buffer::Library, scene.view.environment).phong.is_nonzero();
            Self {
                light: physical,
                has_shadow_pass,
                ambient: none,
                diffuse: is_off.select(none, Vec3::splat(FRAC_1_PI)),
                specular: none,
            }
        };
        let with_terms = |l: L| {
            let terms = read(l, scene, index, |l, buffer, address| {
                PhongLight::load(l, buffer, address + light.phong)
            });
            let falloff = l.when(light.kind.eq(LightKind::Local as u32), 1.0.into(), |l| {
                falloff(l, &light, &terms, physical.direction, origin)
            });
            let (casts_shadows, clearance) = l.when(
                physical.casts_shadows & terms.shadow_extent.gt(0.0),
                (physical.casts_shadows, physical.clearance),
                |_| {
                    let (is_mapped, depth) = shadow_map(&light, terms.shadow_extent, origin);
                    (
                        is_mapped,
                        light.kind.eq(LightKind::Local as u32).select(physical.clearance, depth.max(NEAREST)),
                    )
                },
            );
            let [ambient, specular] =
                LightChange::modify(l, scene, index, [terms.ambient, terms.specular], |change| {
                    [terms.ambient * change.intensity, terms.specular * change.intensity]
                });
            let incident =
                IncidentLight { illuminance: Vec3::splat(falloff), casts_shadows, clearance, ..physical };
            Self { light: incident, has_shadow_pass, ambient, diffuse: light.intensity * FRAC_1_PI, specular }
        };
        l.either(light.phong.is_nonzero(), with_terms, plain)
    }
}

/// The share of a local light that reaches a point, from which it lies in a direction.
#[lanes]
fn falloff<L: Lanes>(
    l: L,
    light: &Light<L>,
    terms: &PhongLight<L>,
    direction: Vec3<L>,
    origin: Vec3<L>,
) -> Float<L> {
    let (distance, cosine) = ((light.position - origin).dot(direction), -light.direction.dot(direction));
    let Vec3 { x: constant, y: linear, z: quadratic } = terms.attenuation;
    let divisor = (constant + (linear + quadratic * distance) * distance).clamp(pow2(-20), pow2(60));
    let is_spot = light.cone_scale.gt(0.0);
    let spot = l.when(is_spot & terms.exponent.gt(0.0), 1.0.into(), |_| cosine.rough_power(terms.exponent));
    (light.cone_offset + cosine * light.cone_scale)
        .gt(0.0)
        .select(spot * divisor.recip(), 0.0)
        .flush_to_zero()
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

/// A camera's Phong environment, and its address. A scene that has none has its ambient light alone.
#[lanes]
pub fn environment<L: Lanes>(l: L, scene: SceneView<L>) -> (PhongEnvironment<L>, Uint<L>) {
    let Environment { lights, phong, .. } = Environment::load(l, Buffer::Library, scene.view.environment);
    let plain = |l: L| PhongEnvironment {
        ambient: super::ambient(l, scene).map(|value| encode_srgb(value)),
        sky_distance: PhongEnvironment::<L>::NO_SKY.into(),
        ..State::zero()
    };
    let own = |l: L| {
        let own = PhongEnvironment::load(l, Buffer::Library, lights + phong);
        PhongEnvironment { ambient: own.ambient * ambience(l, scene), ..own }
    };
    (l.either(phong.is_nonzero(), own, plain), lights + phong)
}

/// A camera's factor on every ambient term.
#[lanes]
pub fn ambience<L: Lanes>(l: L, scene: SceneView<L>) -> Vec3<L> {
    Atmosphere::of(l, scene).map_or(Vec3::splat(1.0), |atmosphere| atmosphere.ambient)
}
