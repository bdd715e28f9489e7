//! Direct lighting of a hit, which loops over the punctual lights one shadow ray at a time.

use super::{LIGHTS, WhittedTracer};
use crate::camera::View;
use crate::context::SceneView;
use crate::hit::{Hit, Rank};
use crate::integrators::wavefront::Entry;
use crate::lanes::{Host, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, NONE};
use crate::light::{LightSampler, Receiver};
use crate::material::{Bsdf, TintedGlass};
use crate::math::TINY;
use crate::surface::SurfaceInteraction;
use crate::trace::{QueuedRay, Segment};
use crate::visibility::{Attenuation, Shadow};
use core::f32::consts::FRAC_1_PI;

/// The state of a hit's light loop.
#[derive(Clone, Copy, State)]
#[record(quads = 4)]
struct LightLoop<L: Lanes> {
    /// The index of the light whose shadow ray is under way. It is the record's first word.
    light: Uint<L>,
    view: Uint<L>,
    instance: Uint<L>,
    triangle: Uint<L>,
    receiver: Receiver<L>,
}

/// A hit's direct lighting, summed over the lights so far.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct DirectLight<L: Lanes> {
    /// The radiance that its material reflects.
    pub reflected: Vec3<L>,
    /// The radiance that a white diffuse material would reflect.
    pub diffuse: Vec3<L>,
}

const LIGHT_LOOPS: u32 = LIGHTS;
const SUMS: u32 = LIGHT_LOOPS + LightLoop::<Host>::QUADS;
const BSDFS: u32 = SUMS + DirectLight::<Host>::QUADS;

/// The quads per slot of a [`LightLoop`], a [`DirectLight`] and the hit's BSDF.
pub const SLOT_QUADS: u32 = LightLoop::<Host>::QUADS + DirectLight::<Host>::QUADS + Bsdf::<Host>::QUADS;

#[lanes]
impl<L: Lanes> WhittedTracer<'_, L> {
    fn light_loop_address(&self) -> Uint<L> {
        self.records.slot_address(LIGHT_LOOPS, LightLoop::<L>::QUADS, self.slot)
    }

    fn sum_address(&self) -> Uint<L> {
        self.records.slot_address(SUMS, DirectLight::<L>::QUADS, self.slot)
    }

    fn bsdf_address(&self) -> Uint<L> {
        self.records.slot_address(BSDFS, Bsdf::<L>::QUADS, self.slot)
    }

    /// The hit's direct lighting so far.
    pub(super) fn direct_light(&self, l: L) -> DirectLight<L> {
        DirectLight::load(l, Buffer::Paths, self.sum_address())
    }

    /// Starts a hit's first shadow ray, and says whether it has one.
    pub(super) fn start_lights(
        &self,
        l: L,
        scene: SceneView<L>,
        view: Uint<L>,
        interaction: &SurfaceInteraction<L>,
        bsdf: &Bsdf<L>,
        Hit { instance, triangle, .. }: Hit<L>,
    ) -> Mask<L> {
        let receiver = Receiver {
            origin: interaction.spawn_origin(l),
            facing: interaction.plane.facing,
            normal: bsdf.parameters.surface.frame.normal,
            toward_eye: interaction.toward_eye,
        };
        let light_loop = LightLoop { light: 0.into(), view, instance, triangle, receiver };
        let (found, light) = self.start_next_light(l, scene, &light_loop, 0.into());
        l.when(found, (), |l| {
            LightLoop { light, ..light_loop }.store(l, Buffer::Paths, self.light_loop_address());
            DirectLight::zero().store(l, Buffer::Paths, self.sum_address());
            bsdf.store(l, Buffer::Paths, self.bsdf_address());
        });
        found
    }

    /// Processes a traced shadow ray, and returns whether there is another to trace.
    pub(super) fn gather_light(&self, l: L, entry: Entry<L>) -> Mask<L> {
        let attenuation = Attenuation { glass: TintedGlass::<false>, cutoff: TINY };
        let (is_under_way, Shadow { transmittance, .. }) =
            self.records.attenuate_shadow_ray(l, entry, |_| attenuation, |_, _| ());
        l.when(!is_under_way, true.into(), |l| {
            let light_loop = LightLoop::load(l, Buffer::Paths, self.light_loop_address());
            let scene = SceneView { context: self.records.context, view: &View::at(l, light_loop.view) };
            l.when(transmittance.greatest().gt(0.0), (), |l| {
                l.outlined(|l| self.add_light(l, scene, &light_loop, transmittance))
            });
            l.when((light_loop.light + 1).lt(scene.view.light_count), false.into(), |l| {
                let (found, light) = self.start_next_light(l, scene, &light_loop, light_loop.light + 1);
                l.store_words(Buffer::Paths, self.light_loop_address() * 4, &[light]);
                found
            })
        })
    }

    fn add_light(&self, l: L, scene: SceneView<L>, light_loop: &LightLoop<L>, transmittance: Vec3<L>) {
        let light = light_loop.receiver.incident(l, scene, light_loop.light);
        let (mut bsdf, sum) = (Bsdf::load(l, Buffer::Paths, self.bsdf_address()), self.direct_light(l));
        bsdf.parameters.coat.exists = bsdf.parameters.coat.exists & scene.context.features.coats;
        let (arriving, cosine) =
            (light.illuminance * transmittance, light.direction.dot(light_loop.receiver.normal));
        let reflected =
            sum.reflected + arriving * bsdf.widened(light.angular_radius).eval(l, light.direction).value;
        let diffuse = sum.diffuse + arriving * (cosine * FRAC_1_PI);
        DirectLight { reflected, diffuse }.store(l, Buffer::Paths, self.sum_address());
    }

    /// Starts the shadow ray of the first light, from index `first` on, that shines on the hit. Returns whether there
    /// is one, and its index. An environment map replaces the headlight.
    fn start_next_light(
        &self,
        l: L,
        scene: SceneView<L>,
        light_loop: &LightLoop<L>,
        first: Uint<L>,
    ) -> (Mask<L>, Uint<L>) {
        l.outlined(|l| {
            let LightLoop { view, instance, triangle, receiver, .. } = *light_loop;
            let (index, (found, (direction, far))) =
                receiver.visit_lights(l, scene, first, State::zero(), |l, light, _| {
                    let is_replaced = l.when(light.is_headlight, false.into(), |l| {
                        LightSampler::new(l, scene).light_tables.quarters.ne(NONE)
                    });
                    let shines = receiver.is_lit_by(light) & !is_replaced;
                    (!shines, (shines, (light.direction, light.clearance)))
                });
            l.when(found, (), |l| {
                let segment = Segment::leaving(
                    Rank { sort_key: far, instance, triangle },
                    receiver.origin,
                    direction.flush_to_zero(),
                    far,
                );
                self.records.start_shadow_ray(l, QueuedRay { segment, view, slot: self.slot });
            });
            (found, index)
        })
    }
}
