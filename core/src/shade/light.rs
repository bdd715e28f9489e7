//! Punctual lights and their shadows.

use super::brdf::Brdf;
use super::variation::LightChange;
use super::{FAINT, MAX_LAYERS, Shader};
use crate::Fidelity;
use crate::hit::{FAR, Hit, NEAREST, Ray};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Environment, Light, LightKind, Map, material_flags};
use crate::math::pow2;
use crate::rng::HashedStream;

use crate::trace::{Query, Stop, Tracer};
use core::f32::consts::TAU;

/// The number of shadow rays to a light with a radius.
const SOFT_SAMPLES: u32 = 4;

/// The golden angle, in turns: successive multiples spread evenly over a disc.
const GOLDEN_TURN: f32 = 0.381_966;

/// A point that gathers light.
pub struct Receiver<L: Lanes> {
    /// Its reflectance.
    pub brdf: Brdf<L>,
    /// A point just above it.
    pub origin: Vec3<L>,
    /// The geometric normal on that side.
    pub facing: Vec3<L>,
    /// Its triangle, which cannot shadow itself.
    pub hit: Hit<L>,
    /// Whether light affects it.
    pub lit: Mask<L>,
}

/// A light as seen from a point.
pub struct Source<L: Lanes> {
    /// The unit vector toward its centre.
    pub direction: Vec3<L>,
    /// The illuminance on a surface that faces it.
    pub illuminance: Vec3<L>,
    /// The tangent of the angle that its radius spans.
    pub angular_radius: Float<L>,
    /// The distance to its sphere; what is inside that, such as a bulb, casts no shadow.
    pub clearance: Float<L>,
}

#[lanes]
impl<L: Lanes> Source<L> {
    pub fn new(light: &Light<L>, origin: Vec3<L>, toward_eye: Vec3<L>) -> Self {
        let offset = light.position - origin;
        let square = offset.dot(offset);
        let inverse_distance = square.max(light.radius * light.radius).max(pow2(-20)).rsqrt();
        let direction = offset.normalize();
        let reach = (square * light.inverse_square_range).min(1.0);
        let cone = (light.cone_offset - light.direction.dot(direction) * light.cone_scale).clamp(0.0, 1.0);
        let falloff = (1.0 - reach * reach) * cone * cone * inverse_distance * inverse_distance;

        let local = light.kind.eq(LightKind::Local as u32);
        let distant = light.kind.eq(LightKind::Distant as u32).select(-light.direction, toward_eye);
        Self {
            direction: local.select(direction, distant),
            illuminance: light.intensity * local.select(falloff, 1.0),
            angular_radius: local.select(light.radius * inverse_distance, light.radius).min(1.0),
            clearance: local
                .select(offset.dot(direction) * (1.0 - pow2(-12)) - light.radius, FAR)
                .max(NEAREST),
        }
    }
}

/// A shadow ray on its way through translucent layers.
#[derive(Clone, Copy, State)]
struct Shadow<L: Lanes> {
    passed: Vec3<L>,
    last: Hit<L>,
    layers: Uint<L>,
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Shader<'_, L, T> {
    /// One of the punctual lights, as this camera sees it.
    pub(crate) fn light(&self, l: L, environment: &Environment<L>, index: Uint<L>) -> Light<L> {
        let light = Light::load(l, Buffer::Library, environment.lights + index * Light::<L>::QUADS);
        LightChange::apply(l, self.context, self.view, index, light)
    }

    /// The radiance that a point reflects from all the lights.
    pub(super) fn direct_light(&self, l: L, environment: &Environment<L>, receiver: &Receiver<L>) -> Vec3<L> {
        let (_, sum) = l.iterate((Uint::from(0), Vec3::splat(0.0)), |l, (index, sum)| {
            let light = self.light(l, environment, index);
            let source = Source::new(&light, receiver.origin, receiver.brdf.toward_eye);
            let height =
                source.direction.dot(receiver.facing).min(source.direction.dot(receiver.brdf.normal));
            let shines = receiver.lit & (height * source.illuminance.greatest()).tidy().gt(0.0);
            let mut reflected = l.when(shines, Vec3::splat(0.0), |_| {
                receiver.brdf.eval(source.direction, source.angular_radius) * source.illuminance
            });
            if self.fidelity == Fidelity::VeryHigh {
                let casts_shadows = shines & light.kind.ne(LightKind::Headlight as u32);
                reflected = casts_shadows
                    .select(reflected * self.visibility(l, &source, receiver, casts_shadows), reflected);
            }
            ((index + 1).lt(environment.light_count), (index + 1, sum + reflected))
        });
        sum
    }

    /// The share of a light that reaches a point, in the lanes where that is `wanted`.
    ///
    /// One loop takes each of the light's samples through its layers, since GPUs allow few nested loops.
    /// Every way to stop early gives zero, so it does not matter which opaque hit a walk finds first.
    fn visibility(&self, l: L, source: &Source<L>, receiver: &Receiver<L>, wanted: Mask<L>) -> Vec3<L> {
        let soft = source.angular_radius.tidy().gt(0.0);
        let samples = wanted.select(soft.select(Uint::from(SOFT_SAMPLES), 1), 0);
        let share = soft.select(Float::from(1.0 / SOFT_SAMPLES as f32), 1.0);
        let fresh = Shadow {
            passed: Vec3::splat(1.0),
            last: Hit { t: NEAREST.into(), ..receiver.hit },
            layers: 0.into(),
        };
        let start = ((Uint::from(0), Vec3::splat(0.0)), fresh);
        let ((_, sum), _) = l.repeat(
            start,
            |((sample, _), _)| sample.lt(samples),
            |l, ((sample, sum), shadow)| {
                let ray = Ray::new(receiver.origin, self.toward_sample(source, sample, share));
                let query = Query { ray, start: shadow.last, far: source.clearance };
                let hit = self.tracer.trace(l, self.context, &self.view.world, &query, Stop::AnyOpaque);
                let mut passed = hit.exists().select(Vec3::splat(0.0), shadow.passed);
                if self.context.features.translucency {
                    passed = l.when(hit.exists() & !hit.is_known_opaque(), passed, |l| {
                        shadow.passed * self.filter(l, &ray, hit)
                    });
                }
                let spent = passed.greatest().lt(FAINT) | shadow.layers.ge(MAX_LAYERS);
                let passed = spent.select(Vec3::splat(0.0), passed.tidy());
                let onward = Shadow { passed, last: hit, layers: shadow.layers + 1 };
                (hit.exists() & !spent).select(((sample, sum), onward), ((sample + 1, sum + passed), fresh))
            },
        );
        sum * share
    }

    /// The direction toward one of a light's samples, each of which stands for a share of its disc.
    fn toward_sample(&self, source: &Source<L>, sample: Uint<L>, share: Float<L>) -> Vec3<L> {
        let level = source.direction.z.abs().lt(0.5).select(Vec3::from([0.0, 0.0, 1.0]), [1.0, 0.0, 0.0]);
        let right = source.direction.cross(level).normalize();
        let up = source.direction.cross(right);
        // Each pixel turns the pattern by its own angle, which trades bands for fine, still grain.
        let turn = HashedStream::new(self.pixel[0]).branch(self.pixel[1]).uniform(0);
        let (sin, cos) = ((turn + sample.to_float() * GOLDEN_TURN) * TAU).sin_cos();
        let radius = ((sample.to_float() + 0.5) * share).sqrt() * source.angular_radius;
        (source.direction + (right * cos + up * sin) * radius).normalize().tidy()
    }

    /// The share of light that one surface lets through.
    fn filter(&self, l: L, ray: &Ray<L>, hit: Hit<L>) -> Vec3<L> {
        let mut facet = self.facet(l, hit);
        let material = self.dress(l, &mut facet, hit);
        let weights = ray.cross(facet.corners).weights();
        let blended = material.flags.has(material_flags::BLENDED);
        let alpha = l.when(blended, Float::from(1.0), |l| facet.alpha(l, &material, weights, None));
        let glass = l.when(material.transmission.gt(0.0), Vec3::splat(0.0), |l| {
            let metallic =
                material.metallic * facet.sample(l, &material, Map::MetallicRoughness, weights, None).z;
            facet.base_color(l, &material, weights, None) * (material.transmission * (1.0 - metallic))
        });
        Vec3::splat(1.0).lerp(glass, alpha)
    }
}
