//! The colour of a ray.

pub mod background;
pub(crate) mod brdf;
pub mod color;
pub(crate) mod contact;
pub(crate) mod light;
mod response;
pub mod texture;
pub mod variation;

use crate::Fidelity;
use crate::camera::View;
use crate::hit::{FAR, Hit, NEAREST, Ray};
use crate::kernel::{Context, Features};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::Material;
use crate::math::pow2;
use crate::sensor::{Optics, Sight};
use crate::surface::Facet;
use crate::trace::{Query, Stop, Tracer};
use contact::{Beam, Contact};
use variation::{Atmosphere, Look};

/// The most surfaces that one pixel's beams, or one shadow ray, pass. What lies beyond them is black.
pub const MAX_LAYERS: u32 = 1024;

/// A share of light too small to follow.
pub(crate) const FAINT: f32 = pow2(-12);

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

#[lanes]
impl<L: Lanes> Branch<L> {
    fn is_bright(&self) -> Mask<L> {
        self.weight.greatest().ge(FAINT)
    }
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
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Shader<'_, L, T> {
    /// The exposed linear radiance along the camera's ray through a place, whose first hit is known.
    pub fn radiance(&self, l: L, position: [Float<L>; 2], sight: &Sight<L>, hit: Hit<L>) -> Vec3<L> {
        let Sight { origin, direction, .. } = *sight;
        let radiance = if self.fidelity == Fidelity::Low {
            let sky = l.when(!hit.exists(), Vec3::splat(0.0), |l| self.background(l, direction));
            l.when(hit.exists(), sky, |l| {
                let mut facet = self.facet(l, hit);
                let material = self.dress(l, &mut facet, hit);
                response::flat(l, &facet, &material, &Ray::new(origin, direction))
            })
        } else {
            let (origin_steps, direction_steps) =
                Optics::new(self.context, self.view).steps(l, position, sight);
            let [origin_steps, direction_steps] = each([origin_steps, direction_steps], |steps| {
                each(steps, |step| step * self.context.parameters.grid_step)
            });
            self.follow(l, Beam { origin, direction, origin_steps, direction_steps }, hit)
        };
        self.expose(l, radiance)
    }

    /// Some radiance, times the camera's exposure.
    pub(crate) fn expose(&self, l: L, radiance: Vec3<L>) -> Vec3<L> {
        match Atmosphere::of(l, self.context, self.view) {
            Some(atmosphere) => radiance * (self.view.exposure * atmosphere.exposure),
            None => radiance * self.view.exposure,
        }
    }

    /// The radiance of the camera's beam, through its layers and reflections.
    fn follow(&self, l: L, beam: Beam<L>, hit: Hit<L>) -> Vec3<L> {
        let start = Path {
            radiance: Vec3::splat(0.0),
            beam,
            current: Branch { weight: Vec3::splat(1.0), hit },
            waiting: Branch { weight: Vec3::splat(0.0), hit },
            mirrored: false.into(),
            layers: 0.into(),
        };
        let Features { translucency, mirrors, .. } = self.context.features;
        let radiance = if self.fidelity >= Fidelity::High && (translucency || mirrors) {
            l.iterate(start, |l, path| self.advance(l, self.gather(l, path), &beam)).radiance
        } else {
            // Without layers one reflection follows at most, so no loop need hold a beam in registers.
            let first = self.gather(l, start);
            l.when(first.mirrored & mirrors, first.radiance, |l| {
                l.outlined(|l| {
                    self.gather(l, Path { mirrored: true.into(), ..self.advance(l, first, &beam).1 }).radiance
                })
            })
        };
        radiance.min(Vec3::splat(pow2(40))).tidy()
    }

    /// The triangle of a hit, which [`dress`](Self::dress) completes. In two steps, this large value is never copied.
    pub(crate) fn facet(&self, l: L, hit: Hit<L>) -> Facet<L> {
        Facet::load(l, self.context, &self.view.world, hit)
    }

    /// Gives a hit's triangle the material that this camera sees, and returns that.
    pub(crate) fn dress(&self, l: L, facet: &mut Facet<L>, hit: Hit<L>) -> Material<L> {
        if !self.context.features.variations {
            return facet.material(l);
        }
        let look = l.outlined(|l| Look::of(l, self.context, self.view, hit.instance, facet.instance.class));
        facet.material = look.material_address(self.context, facet.material);
        look.apply(facet.material(l))
    }

    /// A direction in the frame of this camera's background; with a `sense` of -1, the other way.
    pub(crate) fn turn_background(&self, l: L, direction: Vec3<L>, sense: f32) -> Vec3<L> {
        let Some(atmosphere) = Atmosphere::of(l, self.context, self.view) else { return direction };
        let ((sin, cos), Vec3 { x, y, z }) = (atmosphere.background_yaw.sin_cos(), direction);
        Vec3::new(x * cos + y * (sin * sense), y * cos - x * (sin * sense), z)
    }

    pub(crate) fn background(&self, l: L, direction: Vec3<L>) -> Vec3<L> {
        l.outlined(|l| {
            let radiance =
                background::radiance(l, self.view.environment, self.turn_background(l, direction, 1.0));
            match Atmosphere::of(l, self.context, self.view) {
                Some(atmosphere) => radiance * atmosphere.background,
                None => radiance,
            }
        })
    }

    /// Adds the light at the current hit, and sets up the beam that leaves it.
    fn gather(&self, l: L, path: Path<L>) -> Path<L> {
        let Branch { weight, hit } = path.current;
        let path = l.when(!hit.exists(), path, |l| {
            let sky = self.background(l, path.beam.direction);
            Path {
                radiance: path.radiance + weight * sky,
                current: Branch { weight: Vec3::splat(0.0), hit },
                ..path
            }
        });
        l.when(hit.exists(), path, |l| {
            let mut facet = self.facet(l, hit);
            let material = self.dress(l, &mut facet, hit);
            let is_plain = response::is_plain(&material) & (self.fidelity == Fidelity::Medium);
            let contact = Contact::new(l, &path.beam, &facet, hit.t, is_plain);
            let may_bounce = !path.mirrored & self.context.features.mirrors;
            let response = match self.fidelity {
                Fidelity::Low | Fidelity::Medium => response::headlit(l, &contact, &material, may_bounce),
                Fidelity::High | Fidelity::VeryHigh => {
                    l.outlined(|l| self.lit(l, &contact, &material, hit, may_bounce))
                }
            };
            let behind = Branch { weight: (weight * response.through).tidy(), hit };
            let path = Path { radiance: path.radiance + weight * response.radiance, current: behind, ..path };
            let reflection =
                Branch { weight: weight * response.mirror, hit: Hit { t: NEAREST.into(), ..hit } };
            l.when(may_bounce & reflection.is_bright(), path, |_| {
                let beam = contact.reflect(&path.beam, response.normal);
                Path { beam, current: reflection, waiting: behind, mirrored: true.into(), ..path }
            })
        })
    }

    /// Traces the current beam onward, or else the waiting one, and says whether there was either.
    fn advance(&self, l: L, mut path: Path<L>, camera_beam: &Beam<L>) -> (Mask<L>, Path<L>) {
        if self.fidelity >= Fidelity::High && self.context.features.translucency {
            let resumed = Path { beam: *camera_beam, current: path.waiting, mirrored: false.into(), ..path };
            path = (path.mirrored & !path.current.is_bright()).select(resumed, path);
        }
        let (last, layers) = (path.current.hit, path.layers + 1);
        let going = path.current.is_bright() & layers.lt(MAX_LAYERS);
        let hit = l.when(going, last, |l| {
            let far = path.mirrored.select(FAR.into(), self.context.parameters.far);
            let query = Query { ray: Ray::new(path.beam.origin, path.beam.direction), start: last, far };
            self.tracer.trace(l, self.context, &self.view.world, &query, Stop::Nearest)
        });
        (going, Path { current: Branch { hit, ..path.current }, layers, ..path })
    }
}
