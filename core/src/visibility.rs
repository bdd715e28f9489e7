//! The transmittance along shadow rays, through translucent surfaces.

use crate::context::{Features, SceneView};
use crate::hit::Hit;
use crate::lanes::{Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::Fault;
use crate::material::{Glass, surface_transmittance};
use crate::trace::{Query, Segment, Shortcuts, Stop, Tracer};

/// The most surfaces that one ray passes. More are a [`Fault::Layers`].
pub const MAX_LAYERS: u32 = 1024;

/// How an integrator attenuates shadow rays.
#[derive(Clone, Copy)]
pub struct Attenuation<G> {
    /// How transmissive materials filter shadow rays.
    pub glass: G,
    /// A transmittance below this is zero. It is [`TINY`](crate::math::TINY) at least.
    pub cutoff: f32,
}

/// The state of a shadow ray.
#[derive(Clone, Copy, State)]
#[record(quads = 1)]
pub struct Shadow<L: Lanes> {
    /// The transmittance so far.
    pub transmittance: Vec3<L>,
    /// The number of surfaces passed.
    pub layers: Uint<L>,
}

/// Whether a path may go on that has met so many surfaces, with so many bounces among them.
#[lanes]
pub fn is_within_layers<L: Lanes>(surfaces: Uint<L>, bounces: Uint<L>) -> Mask<L> {
    surfaces.lt((bounces + 1) * (MAX_LAYERS + 1))
}

/// The early exit that shadow rays allow. Every early exit means zero transmittance, so any such hit will do.
#[lanes]
pub fn shadow_stop(features: Features) -> Stop {
    if features.has_translucent_shadows() { Stop::AnyOpaque } else { Stop::Any }
}

#[lanes]
impl<L: Lanes> Shadow<L> {
    /// The state of a ray that has passed no surface.
    pub fn clear() -> Self {
        Self { transmittance: Vec3::splat(1.0), layers: 0.into() }
    }

    /// Whether the ray must be traced on past its next hit, and its state there. `through` computes both for a hit that
    /// may be translucent.
    pub fn past(
        self,
        l: L,
        features: Features,
        hit: Hit<L>,
        through: impl FnOnce(L) -> (Mask<L>, Self),
    ) -> (Mask<L>, Self) {
        let is_translucent = hit.exists() & !hit.is_known_opaque() & features.has_translucent_shadows();
        let ended = Self { transmittance: hit.exists().select(Vec3::splat(0.0), self.transmittance), ..self };
        l.when(is_translucent, (false.into(), ended), |l| l.outlined(through))
    }

    /// Attenuates the ray by a hit that may be translucent. Returns whether to trace on, and the new state.
    pub fn through(
        self,
        l: L,
        scene: SceneView<L>,
        segment: &Segment<L>,
        hit: Hit<L>,
        Attenuation { glass, cutoff }: Attenuation<impl Glass<L>>,
    ) -> (Mask<L>, Self) {
        let left = self.transmittance * surface_transmittance(l, scene, segment, hit, glass);
        let (is_bright, has_room) = (left.greatest().ge(cutoff), self.layers.lt(MAX_LAYERS));
        Fault::Layers.raise_if(l, is_bright & !has_room, scene.view.camera);
        let goes_on = is_bright & has_room;
        (
            goes_on,
            Self {
                transmittance: goes_on.select(left.flush_to_zero(), Vec3::splat(0.0)),
                layers: self.layers + 1,
            },
        )
    }
}

/// The transmittance along a shadow ray, traced inline rather than through a queue.
#[lanes]
pub fn transmittance<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    tracer: &impl Tracer<L>,
    (segment, shortcuts): (&Segment<L>, Shortcuts<L>),
    attenuation: Attenuation<impl Glass<L>>,
) -> Vec3<L> {
    let (SceneView { context, view }, query) = (scene, segment.query());
    let trace = |l: L, start| {
        let (query, stop) = (&Query { start, ..query }, shadow_stop(context.features));
        tracer.trace_with(l, context, &view.world, query, stop, shortcuts)
    };
    // A loop takes a level of nesting, even if it never repeats.
    if !context.features.has_translucent_shadows() {
        return trace(l, segment.start).exists().select(Vec3::splat(0.0), Vec3::splat(1.0));
    }
    let (_, shadow) = l.iterate((segment.start, Shadow::clear()), |l, (start, shadow)| {
        let hit = trace(l, start);
        let (goes_on, shadow) =
            shadow.past(l, context.features, hit, |l| shadow.through(l, scene, segment, hit, attenuation));
        (goes_on, (hit.rank(), shadow))
    });
    shadow.transmittance
}
