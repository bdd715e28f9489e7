//! The shadows at a hit. They are traced before it is shaded, so that a GPU never holds a walk and a material at once.

use super::{Direct, MIN_THROUGHPUT};
use crate::camera::View;
use crate::context::SceneView;
use crate::hit::{Hit, Ray};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{NONE, material_flags};
use crate::light::phong::IncidentTerms;
use crate::light::{self, IncidentLight};
use crate::material::{self, TintedGlass};
use crate::math::pow2;
use crate::rng::HashedStream;
use crate::sampling::Frame;
use crate::sensor::CameraRay;
use crate::surface::{Primitive, RayDifferential};
use crate::trace::bins::{Bins, MAX_LIGHTS};
use crate::trace::mesh_rays::Deferral;
use crate::trace::{Segment, Shortcuts, Tracer};
use crate::visibility::{self, Attenuation};
use core::f32::consts::{PI, TAU};

/// The most shadow rays to a light with a radius. They come in two rings, and the first stands for all if it agrees.
const SOFT_SAMPLES: u32 = 2 * RING;
const RING: u32 = 3;

/// The rings' radii on a unit disc. They give the least error in the shadows of edges and of bars.
const RADII: [f32; 2] = [0.75, 0.65];

/// A light that adds less than this share to a point's light takes one shadow ray, to its centre.
const FAINT: f32 = 0.125;

/// The bits of a light's code: the number of its rays that are blocked, or [`TINTED`].
const CODE_BITS: u32 = 3;
const TINTED: u32 = 7;

/// The number of codes in a word.
const CAPACITY: u32 = 32 / CODE_BITS;

const _: () = assert!(SOFT_SAMPLES < TINTED && MAX_LIGHTS <= CAPACITY);

/// The shadows of a run of lights. The run ends early at one that is tinted, or when its word is full.
#[derive(Clone, Copy, State)]
pub struct Shadows<L: Lanes> {
    /// The index of the light after the run.
    pub end: Uint<L>,
    /// A code for each light that [needs](IncidentLight::needs_shadow) one, or under Phong shading has a pass, from the
    /// lowest bits on.
    codes: Uint<L>,
    tint: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Shadows<L> {
    /// None, for all lights before an index.
    pub fn none(end: Uint<L>) -> Self {
        Self { end, ..State::zero() }
    }

    /// Those of all a view's lights, given their codes as a word.
    pub fn from_word(codes: Uint<L>, view: &View<L>) -> Self {
        Self { codes, ..Self::none(view.light_count) }
    }

    /// The bits that block the light whose code starts at a bit.
    pub fn blocked(shift: Uint<L>) -> Uint<L> {
        Uint::from(SOFT_SAMPLES) << shift
    }

    /// The transmittance to the next light that needs a shadow, and the rest.
    pub fn take(self, may_be_tinted: bool) -> (Vec3<L>, Self) {
        let code = self.codes & TINTED;
        let grey = Vec3::splat((SOFT_SAMPLES as f32 - code.to_float()) * (1.0 / SOFT_SAMPLES as f32));
        let transmittance = (code.eq(TINTED) & may_be_tinted).select(self.tint, grey);
        (transmittance, Self { codes: self.codes >> CODE_BITS, ..self })
    }
}

/// Where a hit's shadow rays start.
#[derive(Clone, Copy, State)]
struct Spawn<L: Lanes> {
    is_lit: Mask<L>,
    is_outside_shape: Mask<L>,
    origin: Vec3<L>,
    facing: Vec3<L>,
}

/// A light that a hit needs shadow rays to.
#[derive(Clone, Copy)]
struct Source<L: Lanes> {
    index: Uint<L>,
    /// Whether it takes more than one.
    is_sampled: Mask<L>,
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> Direct<'_, L, T> {
    /// Whether a run of [`Shadows`] may end before the last light.
    pub(super) fn may_split_lights(&self) -> bool {
        let features = self.scene.context.features;
        self.has_shadows() && (features.has_translucent_shadows() || !features.light_bins)
    }

    /// The shadows at a camera ray's first hit as one word, or `NONE` if they do not fit.
    ///
    /// With a deferral, a hard shadow's ray may wait. Its tag then gains the place of its code, at the given bit.
    pub fn first_shadows(
        &self,
        l: L,
        &CameraRay { origin, direction, .. }: &CameraRay<L>,
        hit: Hit<L>,
        deferral: Option<(Deferral<L>, u32)>,
    ) -> Uint<L> {
        let ray = &RayDifferential { origin, direction, ..State::zero() };
        let (shadows, is_tinted) = self.shadows(l, ray, hit, (0.into(), deferral));
        (is_tinted | shadows.end.lt(self.scene.view.light_count)).select(Uint::from(NONE), shadows.codes)
    }

    /// The shadows at a ray's hit from the light of index `first` on, and whether the last is tinted.
    pub(super) fn shadows(
        &self,
        l: L,
        ray: &RayDifferential<L>,
        hit: Hit<L>,
        (first, deferral): (Uint<L>, Option<(Deferral<L>, u32)>),
    ) -> (Shadows<L>, Mask<L>) {
        let (count, features) = (self.scene.view.light_count, self.scene.context.features);
        let spawn = l.when(hit.exists(), Spawn::zero(), |l| self.spawn(l, ray, hit));
        let position = ray.point(hit.exists().select(hit.t, 0.0));
        let ambient = light::ambient(l, self.scene).greatest() * PI;
        let start = ((Shadows::none(first), Mask::from(false)), (Uint::from(0), ambient));
        let (found, _) = l.iterate(start, |l, state @ ((shadows, _), (shift, received))| {
            let (light, has_pass) = self.incident(l, shadows.end, position, spawn.facing);
            let (irradiance, is_soft) = (light.irradiance(spawn.facing), light.angular_radius.gt(pow2(-20)));
            let is_traced = spawn.is_lit & light.needs_shadow(spawn.facing);
            let has_code = spawn.is_lit & has_pass;
            let code = (has_code & light.casts_shadows).select(Shadows::blocked(shift), 0);
            let untraced = Shadows { codes: shadows.codes | code, ..shadows };
            let state = ((untraced, state.0.1), (has_code.select(shift + CODE_BITS, shift), received));
            let ((shadows, is_tinted), so_far) = l.when(is_traced, state, |l| {
                let deferral = deferral.map(|(deferral, bit)| Deferral {
                    is_allowed: !is_soft,
                    tag: deferral.tag | (shift << bit),
                    ..deferral
                });
                let source =
                    Source { index: shadows.end, is_sampled: is_soft & irradiance.ge(received * FAINT) };
                let clear = l.outlined(|l| self.clear_rays(l, (&spawn, hit), source, deferral));
                let whole = clear.x.floor();
                let is_tinted = !(whole.eq(clear.least()) & whole.eq(clear.greatest()))
                    & features.has_translucent_shadows();
                let code = is_tinted.select(Uint::from(TINTED), SOFT_SAMPLES - whole.truncate());
                let tint = clear * (1.0 / SOFT_SAMPLES as f32);
                // A hard shadow may not be known yet.
                let received = is_soft.select(received + irradiance * tint.greatest(), received);
                let shadows = Shadows { codes: shadows.codes | (code << shift), tint, ..shadows };
                ((shadows, is_tinted), (shift + CODE_BITS, received))
            });
            let end = spawn.is_lit.select(shadows.end + 1, count);
            let has_room = so_far.0.lt(CAPACITY * CODE_BITS) & !is_tinted;
            (end.lt(count) & has_room, ((Shadows { end, ..shadows }, is_tinted), so_far))
        });
        found
    }

    /// A light, and whether it has a code even where it needs no ray. Phong shading then need not work that out again.
    fn incident(
        &self,
        l: L,
        index: Uint<L>,
        origin: Vec3<L>,
        facing: Vec3<L>,
    ) -> (IncidentLight<L>, Mask<L>) {
        if self.scene.context.is_phong() {
            let terms = l.outlined(|l| IncidentTerms::new(l, self.scene, index, origin, facing));
            return (terms.for_shadows(), terms.has_shadow_pass);
        }
        (IncidentLight::new(l, self.scene, index, origin, facing), false.into())
    }

    fn spawn(&self, l: L, ray: &RayDifferential<L>, hit: Hit<L>) -> Spawn<L> {
        l.outlined(|l| {
            let (SceneView { context, view }, direction) = (self.scene, ray.direction);
            let mut primitive =
                Primitive::load(l, context, &view.world, hit, &Ray::new(ray.origin, direction));
            let plane = primitive.plane(l, direction);
            let origin = primitive.spawn_point(l, &plane).origin(false.into());
            let is_lit =
                !material::resolve(l, self.scene, &mut primitive, hit).flags.has(material_flags::UNLIT);
            Spawn { is_lit, is_outside_shape: primitive.is_outside_shape(), origin, facing: plane.facing }
        })
    }

    /// The transmittance to a light, averaged over its disc, times [`SOFT_SAMPLES`].
    fn clear_rays(
        &self,
        l: L,
        (spawn, hit): (&Spawn<L>, Hit<L>),
        Source { index, is_sampled }: Source<L>,
        deferral: Option<Deferral<L>>,
    ) -> Vec3<L> {
        let (SceneView { context, view }, origin) = (self.scene, spawn.origin);
        let (light, _) = self.incident(l, index, origin, spawn.facing);
        let attenuation = Attenuation { glass: TintedGlass::<true>, cutoff: MIN_THROUGHPUT };
        let mut cell = None;
        if context.features.light_bins && !L::IS_MINIMAL {
            let view = context.constants.view_index(view.world.time_sample, view.camera);
            cell = Some(Bins::new(&context.constants, view, index + 1).cell_of_point(l, origin));
        }
        let trace = |l: L, direction: Vec3<L>| {
            let start = hit.rank().outside_if(spawn.is_outside_shape);
            let segment = Segment::leaving(start, origin, direction.flush_to_zero(), light.clearance);
            let shortcuts = Shortcuts { cell, deferral };
            l.outlined(|l| {
                visibility::transmittance(l, self.scene, self.tracer, (&segment, shortcuts), attenuation)
            })
        };
        if context.is_phong() {
            return trace(l, light.direction) * SOFT_SAMPLES as f32;
        }
        let (_, sum) = l.iterate((Uint::from(0), Vec3::splat(0.0)), |l, (sample, sum)| {
            // The part of a disc below the horizon would shine through the surface itself.
            let direction = l.when(is_sampled, light.direction, |_| {
                self.toward_sample(&light, sample).mirrored_toward(spawn.facing)
            });
            let transmittance = trace(l, direction);
            let agrees = (transmittance * (RING - 1) as f32 - sum).reach().le(pow2(-8));
            let stands_for_all = !is_sampled | (sample.eq(RING - 1) & agrees);
            let sum = stands_for_all.select(transmittance * SOFT_SAMPLES as f32, sum + transmittance);
            (!stands_for_all & (sample + 1).lt(SOFT_SAMPLES), (sample + 1, sum))
        });
        sum
    }

    /// The direction toward one sample on a light's disc.
    fn toward_sample(&self, light: &IncidentLight<L>, sample: Uint<L>) -> Vec3<L> {
        // Each pixel rotates the pattern by its own angle, which trades banding for fine noise that does not flicker.
        let turn = HashedStream::new(self.pixel[0]).branch(self.pixel[1]).uniform(0);
        let [offset, radius] =
            sample.lt(RING).select([Float::from(0.0), RADII[0].into()], [0.5.into(), RADII[1].into()]);
        let (sin, cos) = ((turn + (sample.to_float() + offset) * (1.0 / RING as f32)) * TAU).sin_cos();
        let radius = radius * light.angular_radius;
        Frame::around(light.direction).world(Vec3::new(cos * radius, sin * radius, 1.0.into())).unit()
    }
}
