//! How much light gets from one point to another.

use crate::hit::{Hit, Ray};
use crate::lanes::{Float, Lanes, State, Uint, Vec3, lanes};
use crate::layout::Material;
use crate::shade::contact::Contact;
use crate::shade::{MAX_LAYERS, Shader};
use crate::trace::{Query, Stop, Tracer};

/// The way from a surface to a light.
#[derive(Clone, Copy, State)]
pub struct Sightline<L: Lanes> {
    /// A point just off the surface.
    pub origin: Vec3<L>,
    /// The unit vector toward the light.
    pub direction: Vec3<L>,
    /// The distance within which things cast shadows.
    pub far: Float<L>,
    /// The surface's own triangle, at the least t.
    pub start: Hit<L>,
}

#[lanes]
impl<L: Lanes> Sightline<L> {
    /// The share of light that arrives, where `passage` gives the share that passes one translucent surface.
    ///
    /// Every way to stop early gives zero, so it does not matter which opaque hit a walk finds first.
    pub fn clarity<T: Tracer<L>>(
        &self,
        l: L,
        shader: &Shader<L, T>,
        passage: impl Fn(L, &Contact<L>, &Material<L>) -> Vec3<L>,
    ) -> Vec3<L> {
        let Shader { context, tracer, view, .. } = *shader;
        let query = Query { ray: Ray::new(self.origin, self.direction), start: self.start, far: self.far };
        if !context.features.translucency {
            let hit = tracer.trace(l, context, &view.world, &query, Stop::Any);
            return hit.exists().select(Vec3::splat(0.0), Vec3::splat(1.0));
        }
        let start = (Vec3::splat(1.0), (self.start, Uint::from(0)));
        let (clarity, _) = l.iterate(start, |l, (clarity, (start, layers))| {
            let hit = tracer.trace(l, context, &view.world, &Query { start, ..query }, Stop::AnyOpaque);
            let may_pass = hit.exists() & !hit.is_known_opaque() & layers.lt(MAX_LAYERS);
            let clarity = l.when(may_pass, hit.exists().select(Vec3::splat(0.0), clarity), |l| {
                l.outlined(|l| {
                    let mut facet = shader.facet(l, hit);
                    let material = shader.dress(l, &mut facet, hit);
                    let contact = Contact::sharp(&query.ray, self.direction, &facet);
                    (clarity * passage(l, &contact, &material)).tidy()
                })
            });
            (hit.exists() & clarity.greatest().gt(0.0), (clarity, (hit, layers + 1)))
        });
        clarity
    }
}
