//! Which solids a camera is within, as under water.

use super::media::Media;
use crate::Fidelity;
use crate::camera::View;
use crate::hit::{FAR, Hit, NEAREST, Ray};
use crate::kernel::Context;
use crate::lanes::{Lanes, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Finish};
use crate::shade::contact::Contact;
use crate::shade::{MAX_LAYERS, Shader};
use crate::trace::{Query, Stop, Tracer};

/// A unit vector that lies along no axis, so that it meets few edges.
const UPWARD: [f32; 3] = [0.36, 0.48, 0.8];

/// The solids around a view's camera.
#[lanes]
pub fn read<L: Lanes>(l: L, context: &Context<L>, view: &View<L>) -> Media<L> {
    let index = view.world.moment * context.parameters.cameras + view.camera;
    l.when(context.features.volumes.into(), Media::zero(), |l| {
        Media::load(l, Buffer::Media, index * Media::<L>::QUADS)
    })
}

/// Finds them for one moment and camera: those that rays both up and down leave without having entered. A mesh that
/// is not closed fails that test.
#[lanes]
pub fn run<L: Lanes>(l: L, context: &Context<L>, tracer: &impl Tracer<L>, index: Uint<L>) {
    let view = &View::load(l, Buffer::Views, index * View::<L>::QUADS);
    let shader = Shader { context, tracer, view, fidelity: Fidelity::VeryHigh, pixel: State::zero() };
    let [above, below] = l.fold(2.into(), [Media::zero(); 2], |l, k, [_, last]| {
        [last, left_along(l, &shader, k.eq(0).select(Vec3::from(UPWARD), -Vec3::from(UPWARD)))]
    });
    above.common_with(&below).store(l, Buffer::Media, index * Media::<L>::QUADS);
}

#[lanes]
fn left_along<L: Lanes, T: Tracer<L>>(l: L, shader: &Shader<L, T>, direction: Vec3<L>) -> Media<L> {
    let (view, ray) = (shader.view, Ray::new(shader.view.pinhole.origin, direction));
    let start = ((Hit::none(NEAREST), Uint::from(0)), [Media::zero(); 2]);
    let (_, [_, left]) = l.iterate(start, |l, ((start, layers), [entered, left])| {
        let hit = shader.tracer.trace(
            l,
            shader.context,
            &view.world,
            &Query { ray, start, far: FAR.into() },
            Stop::Nearest,
        );
        let lists = l.when(hit.exists(), [entered, left], |l| {
            let mut facet = shader.facet(l, hit);
            let material = shader.dress(l, &mut facet, hit);
            l.when(material.finish.is_nonzero() & material.transmission.gt(0.0), [entered, left], |l| {
                let (solid, enters) =
                    (facet.material + material.finish, Contact::sharp(&ray, direction, &facet).is_outside());
                let was_around = !enters & !entered.contains(solid);
                let next = [entered.around(solid, enters)[1], was_around.select(left.within(solid), left)];
                Finish::load(l, Buffer::Library, solid).volume.select(next, [entered, left])
            })
        });
        (hit.exists() & layers.lt(MAX_LAYERS), ((hit, layers + 1), lists))
    });
    left
}
