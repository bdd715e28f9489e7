//! Work that has one ray for each index.

use super::{Query, Stop, Tracer};
use crate::camera::World;
use crate::context::Context;
use crate::hit::Hit;
use crate::lanes::{Lanes, Mask, Uint, lanes};

/// Rays that depend on no hit, so that a backend may ask for many before it answers any.
#[lanes]
pub trait RaySource<L: Lanes> {
    /// Which hit its rays need.
    fn stop(&self) -> Stop;

    /// Whether an index has a ray.
    fn exists(&self, _: L, _: &Context<L>, _index: Uint<L>) -> Mask<L> {
        true.into()
    }

    /// The ray of an index, and the world that it is traced through.
    fn ray(&self, l: L, context: &Context<L>, index: Uint<L>) -> (World<L>, Query<L>);

    /// Takes that ray's hit.
    fn answer(&self, l: L, context: &Context<L>, index: Uint<L>, hit: Hit<L>);

    /// Traces and answers the ray of one index.
    fn trace(&self, l: L, context: &Context<L>, tracer: &(impl Tracer<L> + ?Sized), index: Uint<L>) {
        l.when(self.exists(l, context, index), (), |l| {
            let (world, query) = self.ray(l, context, index);
            self.answer(l, context, index, tracer.trace(l, context, &world, &query, self.stop()));
        });
    }
}
