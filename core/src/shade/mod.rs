//! The colour of a ray.

mod background;
mod brdf;
pub mod color;
mod contact;
mod light;
mod response;
pub mod texture;

use crate::Fidelity;
use crate::camera::View;
use crate::hit::{FAR, Hit, NEAREST, Ray};
use crate::kernel::Context;
use crate::lanes::{Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::math::pow2;
use crate::surface::Facet;
use crate::trace::{Query, Stop, Tracer};
use contact::{Beam, Contact};

/// The most surfaces that one pixel's beams, or one shadow ray, pass. What lies beyond them is black.
pub const MAX_LAYERS: u32 = 1024;

/// A share of light too small to follow.
const FAINT: f32 = pow2(-12);

/// Shades the rays of one view.
pub struct Shader<'a, L: Lanes, T> {
    /// The launch.
    pub context: &'a Context<L>,
    /// The walk for reflections, layers and shadows.
    pub tracer: &'a T,
    /// The camera and what it sees.
    pub view: &'a View<L>,
    /// How much work to do.
    pub fidelity: Fidelity,
    /// The pixel's column and row, which key its random numbers.
    pub pixel: [Uint<L>; 2],
}

/// A beam's share of its pixel, and the last surface that it met.
#[derive(Clone, Copy, State)]
struct Branch<L: Lanes> {
    weight: Vec3<L>,
    hit: Hit<L>,
}

/// A pixel's progress. The camera's beam passes through layers; each may mirror a beam that does so too.
#[derive(Clone, Copy, State)]
struct Path<L: Lanes> {
    radiance: Vec3<L>,
    beam: Beam<L>,
    current: Branch<L>,
    /// Where the camera's beam resumes when the mirrored one ends.
    waiting: Branch<L>,
    mirrored: Mask<L>,
    layers: Uint<L>,
    going: Mask<L>,
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Shader<'_, L, T> {
    /// The linear radiance along the camera's ray in `direction`, whose first hit is known.
    pub fn radiance(&self, l: L, direction: Vec3<L>, hit: Hit<L>) -> Vec3<L> {
        let pinhole = &self.view.pinhole;
        if self.fidelity == Fidelity::Low {
            let surface = |l| response::flat(l, &self.facet(l, hit), &Ray::new(pinhole.origin, direction));
            return l.either(hit.exists(), surface, |l| {
                background::radiance(l, self.view.environment, direction)
            });
        }
        let direction_steps = each(pinhole.steps, |step| step * self.context.parameters.grid_step);
        let beam =
            Beam { origin: pinhole.origin, direction, origin_steps: [Vec3::splat(0.0); 2], direction_steps };
        let start = Path {
            radiance: Vec3::splat(0.0),
            beam,
            current: Branch { weight: Vec3::splat(1.0), hit },
            waiting: Branch { weight: Vec3::splat(0.0), hit },
            mirrored: false.into(),
            layers: 0.into(),
            going: true.into(),
        };
        let translucent = self.fidelity >= Fidelity::High && self.context.features.translucency;
        let end = if translucent || self.context.features.mirrors {
            l.repeat(start, |path| path.going, |l, path| self.advance(l, self.gather(l, path), &beam))
        } else {
            self.gather(l, start)
        };
        end.radiance.min(Vec3::splat(pow2(40))).tidy()
    }

    fn facet(&self, l: L, hit: Hit<L>) -> Facet<L> {
        Facet::load(l, self.context, &self.view.world, hit)
    }

    /// Adds the light at the current hit, and sets up the beam that leaves it.
    fn gather(&self, l: L, path: Path<L>) -> Path<L> {
        let Branch { weight, hit } = path.current;
        let path = l.when(!hit.exists(), path, |l| {
            let sky = background::radiance(l, self.view.environment, path.beam.direction);
            Path {
                radiance: path.radiance + weight * sky,
                current: Branch { weight: Vec3::splat(0.0), hit },
                ..path
            }
        });
        l.when(hit.exists(), path, |l| {
            let contact = Contact::new(&path.beam, self.facet(l, hit), hit.t);
            let may_bounce = !path.mirrored & self.context.features.mirrors;
            let response = match self.fidelity {
                Fidelity::Low | Fidelity::Medium => response::headlit(l, &contact, may_bounce),
                Fidelity::High | Fidelity::VeryHigh => l.outlined(|l| self.lit(l, &contact, hit, may_bounce)),
            };
            let behind = Branch { weight: (weight * response.through).tidy(), hit };
            let path = Path { radiance: path.radiance + weight * response.radiance, current: behind, ..path };
            let reflection =
                Branch { weight: weight * response.mirror, hit: Hit { t: NEAREST.into(), ..hit } };
            l.when(may_bounce & reflection.weight.greatest().ge(FAINT), path, |_| {
                let beam = contact.reflect(&path.beam, response.normal);
                Path { beam, current: reflection, waiting: behind, mirrored: true.into(), ..path }
            })
        })
    }

    /// Traces the current beam onward, or else the waiting one, or else ends the path.
    fn advance(&self, l: L, mut path: Path<L>, camera_beam: &Beam<L>) -> Path<L> {
        let is_bright = |branch: Branch<L>| branch.weight.greatest().ge(FAINT);
        if self.fidelity >= Fidelity::High && self.context.features.translucency {
            let resumed = Path { beam: *camera_beam, current: path.waiting, mirrored: false.into(), ..path };
            path = (path.mirrored & !is_bright(path.current)).select(resumed, path);
        }
        let (last, layers) = (path.current.hit, path.layers + 1);
        let going = is_bright(path.current) & layers.lt(MAX_LAYERS);
        let hit = l.when(going, last, |l| {
            let far = path.mirrored.select(FAR.into(), self.context.parameters.far);
            let query = Query { ray: Ray::new(path.beam.origin, path.beam.direction), start: last, far };
            self.tracer.trace(l, self.context, &self.view.world, &query, Stop::Nearest)
        });
        Path { current: Branch { hit, ..path.current }, layers, going, ..path }
    }
}
