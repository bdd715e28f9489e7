//! Direct shading: the first surfaces that a camera's ray meets, and one mirror bounce.

mod horizon;
mod phong;
mod response;
mod shadows;

use super::MIN_THROUGHPUT;
use crate::color::{encode_srgb, linearize};
use crate::context::SceneView;
use crate::hit::{FAR, Hit, NEAREST, Ray};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Fault, Material, NONE};
use crate::light::background;
use crate::math::pow2;
use crate::sensor::{CameraRay, Optics};
use crate::surface::{Primitive, RayDifferential, SurfaceInteraction};
use crate::trace::bins::Cell;
use crate::trace::{Query, Shortcuts, Stop, Tracer};
use crate::variation::expose;
use crate::visibility::MAX_LAYERS;
use crate::{Fidelity, material};
use response::Response;
pub use shadows::Shadows;

/// Shades the rays of one view.
pub struct Direct<'a, L: Lanes, T> {
    /// The camera and what it sees.
    pub scene: SceneView<'a, L>,
    /// Traces reflection, transparency and shadow rays.
    pub tracer: &'a T,
    /// How much work to do.
    pub fidelity: Fidelity,
    /// The pixel's column and row, which key its random numbers.
    pub pixel: [Uint<L>; 2],
    /// The [shadows at the first hit](Self::first_shadows), if an earlier stage has traced them.
    pub known_shadows: Option<Uint<L>>,
}

/// A ray's throughput, and the last surface that it met.
#[derive(Clone, Copy, State)]
struct Branch<L: Lanes> {
    throughput: Vec3<L>,
    hit: Hit<L>,
    /// The number of surfaces that it has passed.
    layers: Uint<L>,
}

#[lanes]
impl<L: Lanes> Branch<L> {
    fn is_bright(&self) -> Mask<L> {
        self.throughput.greatest().ge(MIN_THROUGHPUT)
    }
}

/// A pixel's path state. The camera ray passes through translucent layers, and each layer may spawn one mirror ray,
/// which passes through layers too.
#[derive(Clone, Copy, State)]
struct Path<L: Lanes> {
    radiance: Vec3<L>,
    ray: RayDifferential<L>,
    current: Branch<L>,
    /// Where the camera's ray resumes when the mirrored one ends.
    waiting: Branch<L>,
    mirrored: Mask<L>,
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Direct<'_, L, T> {
    /// The exposed linear radiance along the camera ray through an image position, given its first hit.
    pub fn radiance(&self, l: L, position: [Float<L>; 2], ray: &CameraRay<L>, hit: Hit<L>) -> Vec3<L> {
        if self.fidelity == Fidelity::Low {
            return expose(l, self.scene, self.flat(l, ray.origin, ray.direction, hit));
        }
        let start = self.start(l, position, ray, hit);
        let radiance = if self.fidelity == Fidelity::Medium {
            self.follow_headlit(l, start)
        } else {
            l.outlined(|l| self.follow_lit(l, start))
        };
        self.finish(l, radiance)
    }

    /// The same for a lit fidelity, from the known shadows and no more rays. Says whether that is all.
    pub fn first_radiance(
        &self,
        l: L,
        position: [Float<L>; 2],
        ray: &CameraRay<L>,
        hit: Hit<L>,
    ) -> (Mask<L>, Vec3<L>) {
        let (SceneView { context, view }, shadows) = (self.scene, self.known_shadows);
        let lacks_shadows = shadows.map_or(false.into(), |word| word.eq(NONE) & self.may_split_lights());
        let shadows = shadows.map(|word| Shadows::from_word(word, view));
        let next = self.light(l, self.start(l, position, ray, hit), (0.into(), shadows));
        let goes_on = next.current.is_bright() & (context.features.translucency || context.features.mirrors);
        (!goes_on & !lacks_shadows, self.finish(l, next.radiance))
    }

    fn start(&self, l: L, position: [Float<L>; 2], ray: &CameraRay<L>, hit: Hit<L>) -> Path<L> {
        let (SceneView { context, view }, &CameraRay { origin, direction, .. }) = (self.scene, ray);
        let (origin_steps, direction_steps) = Optics::new(context, view).steps(l, position, ray);
        let [origin_steps, direction_steps] = each([origin_steps, direction_steps], |steps| {
            each(steps, |step| step * context.constants.grid_step)
        });
        Path {
            radiance: Vec3::splat(0.0),
            ray: RayDifferential { origin, direction, origin_steps, direction_steps },
            current: Branch { throughput: Vec3::splat(1.0), hit, layers: 0.into() },
            waiting: Branch { hit, ..State::zero() },
            mirrored: false.into(),
        }
    }

    fn finish(&self, l: L, radiance: Vec3<L>) -> Vec3<L> {
        let radiance = radiance.min(Vec3::splat(pow2(40))).flush_to_zero();
        if !self.scene.context.is_phong() {
            return expose(l, self.scene, radiance);
        }
        let exposure = expose(l, self.scene, Vec3::splat(1.0)).x;
        l.when(!exposure.eq(1.0), radiance, |_| {
            radiance.map(|value| encode_srgb(linearize(value) * exposure))
        })
    }

    fn flat(&self, l: L, origin: Vec3<L>, direction: Vec3<L>, hit: Hit<L>) -> Vec3<L> {
        let sky = l.when(!hit.exists(), Vec3::splat(0.0), |l| background::radiance(l, self.scene, direction));
        l.when(hit.exists(), sky, |l| {
            let ray = &Ray::new(origin, direction);
            let mut primitive = Primitive::load(l, self.scene.context, &self.scene.view.world, hit, ray);
            let material = material::resolve(l, self.scene, &mut primitive, hit);
            response::flat(l, &primitive, &material)
        })
    }

    /// `medium` has no translucency, so one reflection follows at most, and no loop need keep a ray in registers.
    fn follow_headlit(&self, l: L, start: Path<L>) -> Vec3<L> {
        let gather = |l: L, path: Path<L>| {
            let (next, radiance) = self.scatter(l, path, |l, interaction, material, may_bounce| {
                response::headlit(l, interaction, material, may_bounce)
            });
            Path { radiance: next.radiance + path.current.throughput * radiance, ..next }
        };
        let first = gather(l, start);
        l.when(first.mirrored & self.scene.context.features.mirrors, first.radiance, |l| {
            l.outlined(|l| {
                gather(l, Path { mirrored: true.into(), ..self.advance(l, first, &start.ray).1 }).radiance
            })
        })
    }

    /// A hit is shaded once for each run of its lights' [shadows](shadows::Shadows), which is nearly always one.
    fn follow_lit(&self, l: L, start: Path<L>) -> Vec3<L> {
        let known = self.known_shadows.unwrap_or(NONE.into());
        let (end, _) =
            l.iterate((start, [0.into(), known]), |l, (path, [first_light, known]): (_, [Uint<L>; 2])| {
                let first_light = Mask::from(self.may_split_lights()).select(first_light, 0);
                let mut shadows = None;
                if self.has_shadows() {
                    // A miss has none to trace, and a mask saves a level of nesting.
                    let is_known = known.ne(NONE) & self.known_shadows.is_some();
                    let is_unshadowed = path.mirrored & self.scene.context.is_phong();
                    let hit =
                        (is_known | is_unshadowed).select(Hit::none(path.current.hit.t), path.current.hit);
                    let traced = l.outlined(|l| self.shadows(l, &path.ray, hit, (first_light, None)).0);
                    shadows = Some(is_known.select(Shadows::from_word(known, self.scene.view), traced));
                }
                let next = self.light(l, path, (first_light, shadows));
                let next_light = match shadows {
                    Some(shadows) if self.may_split_lights() => {
                        shadows.end.lt(self.scene.view.light_count).select(shadows.end, 0)
                    }
                    _ => 0.into(),
                };
                let (goes_on, next) =
                    l.when(next_light.eq(0), (true.into(), Path { radiance: next.radiance, ..path }), |l| {
                        self.advance(l, next, &start.ray)
                    });
                (goes_on, (next, [next_light, NONE.into()]))
            });
        end.radiance
    }

    /// Scatters a path, and adds what its hit reflects of the lights from an index on, as far as their shadows go.
    fn light(&self, l: L, path: Path<L>, lights: (Uint<L>, Option<Shadows<L>>)) -> Path<L> {
        if self.scene.context.is_phong() {
            return l.outlined(|l| self.light_phong(l, path, lights));
        }
        let (next, surface) = self.scatter(l, path, |l, interaction, material, may_bounce| {
            response::lit(l, self.scene, interaction, material, may_bounce)
        });
        let direct = l.when(surface.is_lit, Vec3::splat(0.0), |l| {
            l.outlined(|l| surface.direct_light(l, self.scene, path.ray.point(path.current.hit.t), lights))
        });
        Path {
            radiance: next.radiance + path.current.throughput * surface.radiance(direct, lights.0.eq(0)),
            ..next
        }
    }

    fn has_shadows(&self) -> bool {
        self.fidelity == Fidelity::VeryHigh
    }

    /// Sets up the ray that leaves the current hit, or adds the background on a miss. Also returns the second result of
    /// `respond`, which describes the surface's own radiance, or zeros on a miss.
    fn scatter<S: State<L>>(
        &self,
        l: L,
        path: Path<L>,
        respond: impl FnOnce(L, &SurfaceInteraction<L>, &Material<L>, Mask<L>) -> (Response<L>, S),
    ) -> (Path<L>, S) {
        let (SceneView { context, view }, Branch { throughput, hit, layers }) = (self.scene, path.current);
        let radiance = l.when(!hit.exists() & !context.is_phong(), path.radiance, |l| {
            path.radiance + throughput * background::radiance(l, self.scene, path.ray.direction)
        });
        let path =
            Path { radiance, current: Branch { throughput: Vec3::splat(0.0), ..path.current }, ..path };
        l.when(hit.exists(), (path, S::zero()), |l| {
            let ray = &Ray::new(path.ray.origin, path.ray.direction);
            let mut primitive = Primitive::load(l, context, &view.world, hit, ray);
            let material = material::resolve(l, self.scene, &mut primitive, hit);
            let is_plain = if context.is_phong() {
                phong::is_plain(&material, context.features)
            } else {
                response::is_plain(&material, self.fidelity, context.features)
            };
            let interaction = SurfaceInteraction::new(l, &path.ray, &primitive, hit.t, is_plain);
            let may_bounce = !path.mirrored & context.features.mirrors;
            let (response, own) = respond(l, &interaction, &material, may_bounce);
            let behind = Branch {
                throughput: (throughput * response.through).flush_to_zero(),
                hit,
                layers: layers + 1,
            };
            let reflection = Branch {
                throughput: throughput * response.mirror,
                hit: Hit { sort_key: NEAREST.into(), ..hit },
                layers: 0.into(),
            };
            let path = l.when(may_bounce & reflection.is_bright(), Path { current: behind, ..path }, |l| {
                let ray = interaction.reflect(l, &path.ray, response.normal);
                Path { ray, current: reflection, waiting: behind, mirrored: true.into(), ..path }
            });
            (path, own)
        })
    }

    /// Traces the current ray onward, or else resumes the camera ray. Returns whether there was a ray to trace.
    fn advance(&self, l: L, mut path: Path<L>, camera_ray: &RayDifferential<L>) -> (Mask<L>, Path<L>) {
        let SceneView { context, view } = self.scene;
        if context.features.translucency {
            let resumed = Path { ray: *camera_ray, current: path.waiting, mirrored: false.into(), ..path };
            path = (path.mirrored & !path.current.is_bright()).select(resumed, path);
        }
        let (last, may_go_on) = (path.current.hit, context.features.translucency || context.features.mirrors);
        let is_too_deep = path.current.layers.ge(MAX_LAYERS + 1) & context.features.translucency;
        Fault::Layers.raise_if(l, path.current.is_bright() & is_too_deep, view.camera);
        let goes_on = path.current.is_bright() & !is_too_deep & may_go_on;
        let hit = l.when(goes_on, last, |l| {
            let far = path.mirrored.select(FAR.into(), context.constants.far);
            let ray = Ray::new(path.ray.origin, path.ray.direction);
            let query = Query { ray, start: last.rank(), far, is_camera_ray: !path.mirrored };
            let cell = Cell::of_pixel(context, view, self.pixel).filter(|_| !context.features.mirrors);
            self.tracer.trace_with(
                l,
                context,
                &view.world,
                &query,
                Stop::Nearest,
                Shortcuts { cell, deferral: None },
            )
        });
        (goes_on, Path { current: Branch { hit, ..path.current }, ..path })
    }
}
