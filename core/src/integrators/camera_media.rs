//! Finds the media that a camera starts in, as under water.

use crate::camera::View;
use crate::context::{Context, SceneView};
use crate::hit::{FAR, Hit, NEAREST, Ray};
use crate::lanes::{Lanes, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, MaterialExtensions};
use crate::material::{self, Media};
use crate::surface::{MeshTriangle, SurfaceInteraction};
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
    let [above, below] = l.fold(2.into(), [Media::zero(); 2], |l, k, [_, last]| {
        [last, left_along(l, scene, tracer, k.eq(0).select(Vec3::from(UPWARD), -Vec3::from(UPWARD)))]
    });
    above.common_with(&below).store(l, Buffer::Media, index * Media::<L>::QUADS);
}

#[lanes]
fn left_along<L: Lanes>(l: L, scene: SceneView<L>, tracer: &impl Tracer<L>, direction: Vec3<L>) -> Media<L> {
    let (SceneView { context, view }, ray) = (scene, Ray::new(scene.view.pinhole.origin, direction));
    let start = ((Hit::none(NEAREST), Uint::from(0)), [Media::zero(); 2]);
    let (_, [_, left]) = l.iterate(start, |l, ((start, layers), [entered, left])| {
        let hit =
            tracer.trace(l, context, &view.world, &Query { ray, start, far: FAR.into() }, Stop::Nearest);
        let lists = l.when(hit.exists(), [entered, left], |l| {
            let mut triangle = MeshTriangle::load(l, context, &view.world, hit);
            let material = material::resolve(l, scene, &mut triangle, hit);
            l.when(material.extensions.is_nonzero() & material.transmission.gt(0.0), [entered, left], |l| {
                let solid = triangle.material + material.extensions;
                let enters = SurfaceInteraction::without_footprint(&ray, direction, &triangle).is_outside();
                let was_around = !enters & !entered.contains(solid);
                let next = [entered.around(solid, enters)[1], was_around.select(left.within(solid), left)];
                MaterialExtensions::load(l, Buffer::Library, solid).volume.select(next, [entered, left])
            })
        });
        (hit.exists() & layers.lt(MAX_LAYERS), ((hit, layers + 1), lists))
    });
    left
}
