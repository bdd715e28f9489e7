//! The punctual lights' part of direct shading, with their soft shadows.

use super::response::LitSurface;
use super::{Direct, MIN_THROUGHPUT};
use crate::Fidelity;
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Uint, Vec3, lanes};
use crate::light::{IncidentLight, Receiver};
use crate::material::TintedGlass;
use crate::rng::HashedStream;
use crate::trace::{Segment, Tracer};
use crate::visibility::{self, Attenuation};
use core::f32::consts::TAU;

/// The number of shadow rays to a light with a radius.
const SOFT_SAMPLES: u32 = 4;

/// The golden angle, in turns: successive multiples spread evenly over a disc.
const GOLDEN_TURN: f32 = 0.381_966;

#[lanes]
impl<L: Lanes, T: Tracer<L>> Direct<'_, L, T> {
    /// The radiance that a surface reflects from all the lights.
    pub(super) fn direct_light(&self, l: L, surface: &LitSurface<L>, hit: Hit<L>) -> Vec3<L> {
        let receiver = surface.receiver();
        let (_, sum) = receiver.visit_lights(l, self.scene, 0.into(), Vec3::splat(0.0), |l, light, sum| {
            let shines = surface.is_lit & receiver.is_lit_by(light);
            let mut reflected = l.when(shines, Vec3::splat(0.0), |_| {
                surface.brdf.eval(light.direction, light.angular_radius) * light.illuminance
            });
            if self.fidelity == Fidelity::VeryHigh {
                reflected = l.when(shines & !light.is_headlight, reflected, |l| {
                    reflected * l.outlined(|l| self.visibility(l, light, &receiver, hit))
                });
            }
            (surface.is_lit, sum + reflected)
        });
        sum
    }

    /// The transmittance from a point to a light, averaged over the light's disc.
    fn visibility(&self, l: L, light: &IncidentLight<L>, receiver: &Receiver<L>, hit: Hit<L>) -> Vec3<L> {
        let is_soft = light.angular_radius.flush_to_zero().gt(0.0);
        let share = is_soft.select(Float::from(1.0 / SOFT_SAMPLES as f32), 1.0);
        let attenuation = Attenuation { glass: TintedGlass::<true>, cutoff: MIN_THROUGHPUT };
        let (_, sum) = l.iterate((Uint::from(0), Vec3::splat(0.0)), |l, (sample, sum)| {
            // The part of a disc below the horizon would shine through the surface itself.
            let direction =
                self.toward_sample(light, sample, share).mirrored_toward(receiver.facing).flush_to_zero();
            let segment = Segment::leaving(hit.rank(), receiver.origin, direction, light.clearance);
            let transmittance = visibility::transmittance(l, self.scene, self.tracer, &segment, attenuation);
            (is_soft & (sample + 1).lt(SOFT_SAMPLES), (sample + 1, sum + transmittance))
        });
        sum * share
    }

    /// The direction toward one sample on a light's disc. `share` is one over the number of samples.
    fn toward_sample(&self, light: &IncidentLight<L>, sample: Uint<L>, share: Float<L>) -> Vec3<L> {
        let level = light.direction.z.abs().lt(0.5).select(Vec3::from([0.0, 0.0, 1.0]), [1.0, 0.0, 0.0]);
        let right = light.direction.cross(level).normalize();
        let up = light.direction.cross(right);
        // Each pixel rotates the pattern by its own angle, which trades banding for fine noise that does not flicker.
        let turn = HashedStream::new(self.pixel[0]).branch(self.pixel[1]).uniform(0);
        let (sin, cos) = ((turn + sample.to_float() * GOLDEN_TURN) * TAU).sin_cos();
        let radius = ((sample.to_float() + 0.5) * share).sqrt() * light.angular_radius;
        (light.direction + (right * cos + up * sin) * radius).normalize()
    }
}
