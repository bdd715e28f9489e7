//! Finds the media that a camera starts in, as under water.

use crate::camera::View;
use crate::context::{Context, SceneView};
use crate::hit::{FAR, NEAREST, Rank, Ray};
use crate::lanes::{Lanes, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Fault, MaterialExtensions};
use crate::material::{self, MAX_SOLIDS, Media};
use crate::surface::{Primitive, SurfaceInteraction};
use crate::trace::{Query, Stop, Tracer};
use crate::visibility::MAX_LAYERS;

/// A unit vector that lies along no axis, so that it meets few edges.
const UPWARD: [f32; 3] = [0.36, 0.48, 0.8];

/// The media around the camera of the view with this index.
#[lanes]
pub(super) fn read<L: Lanes>(l: L, context: &Context<L>, view: Uint<L>) -> Media<L> {
    l.when(context.features.volumes.into(), Media::zero(), |l| {
        Media::load(l, Buffer::Media, view * Media::<L>::QUADS)
    })
}

/// Finds one view's media: the solids that both an upward and a downward ray exit without having entered. A mesh that
/// is not closed fails that test.
#[lanes]
pub fn find<L: Lanes>(l: L, context: &Context<L>, tracer: &impl Tracer<L>, index: Uint<L>) {
    let scene = SceneView { context, view: &View::at(l, index) };
    let [above, below] = l.fold(2.into(), [Exited::zero(); 2], |l, k, [_, last]| {
        [last, exited_along(l, scene, tracer, k.eq(0).select(Vec3::from(UPWARD), -Vec3::from(UPWARD)))]
    });
    let is_too_deep = above.count.signed_min(below.count).ge(MAX_SOLIDS as u32 + 1);
    Fault::Solids.raise_if(l, is_too_deep, scene.view.camera);
    above.media.common_with(&below.media).store(l, Buffer::Media, index * Media::<L>::QUADS);
}

/// The solids that a ray exits without having entered, as far as they fit, and their number.
#[derive(Clone, Copy, State)]
struct Exited<L: Lanes> {
    media: Media<L>,
    count: Uint<L>,
}

#[lanes]
fn exited_along<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    tracer: &impl Tracer<L>,
    direction: Vec3<L>,
) -> Exited<L> {
    let (SceneView { context, view }, ray) = (scene, Ray::new(scene.view.pinhole.origin, direction));
    let start = ((Rank::beyond(NEAREST), Uint::from(0)), (Media::zero(), Exited::zero()));
    let (_, (_, exited)) = l.iterate(start, |l, ((start, layers), so_far @ (entered, exited))| {
        let hit =
            tracer.trace(l, context, &view.world, &Query::two_sided(ray, start, FAR.into()), Stop::Nearest);
        let so_far = l.when(hit.exists(), so_far, |l| {
            let mut primitive = Primitive::load(l, context, &view.world, hit, &ray);
            let material = material::resolve(l, scene, &mut primitive, hit);
            l.when(material.extensions.is_nonzero() & material.transmission.gt(0.0), so_far, |l| {
                let solid = primitive.material + material.extensions;
                let enters = SurfaceInteraction::without_footprint(l, &primitive, direction).is_outside();
                let more = Exited { media: exited.media.within(solid), count: exited.count + 1 };
                let was_around = !enters & !entered.contains(solid);
                let next = (entered.around(solid, enters)[1], was_around.select(more, exited));
                MaterialExtensions::load(l, Buffer::Library, solid).volume.select(next, so_far)
            })
        });
        (hit.exists() & layers.lt(MAX_LAYERS), ((hit.rank(), layers + 1), so_far))
    });
    exited
}
