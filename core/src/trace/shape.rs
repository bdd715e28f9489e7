//! The hit test of analytic shapes.
//!
//! A shape offers a ray its entry, and its exit if the ray does not see that. As on a triangle, t is clamped into the
//! padded box, and is exact on a face that lies along the world's axes.

use super::{Candidate, Query};
use crate::bvh::leaf_flags;
use crate::camera::World;
use crate::context::Context;
use crate::hit::{Hit, PAD, ROUNDING, Uncertainty};
use crate::lanes::{Float, Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::{PlacedShape, ShapeKind, shape_code, shape_face};
use crate::shape::ShapeCrossing;
use crate::surface::Primitive;

#[lanes]
impl<L: Lanes> Query<L> {
    /// Whether the shape of an instance id beats `best`, and the better of the two.
    pub fn judge_shape(
        &self,
        l: L,
        context: &Context<L>,
        world: &World<L>,
        (id, shape): (Uint<L>, &PlacedShape<L>),
        best: Hit<L>,
    ) -> (Mask<L>, Hit<L>) {
        self.judge_stored_shape(l, context, world, id, |_| *shape, best)
    }

    /// The same for a shape that each step reads for itself, which saves a GPU registers.
    pub(super) fn judge_stored_shape(
        &self,
        l: L,
        context: &Context<L>,
        world: &World<L>,
        id: Uint<L>,
        read: impl Fn(L) -> PlacedShape<L>,
        best: Hit<L>,
    ) -> (Mask<L>, Hit<L>) {
        let read = &read;
        l.outlined(|l| {
            let (code, unmet) = (read(l).code, (Mask::from(false), Hit::none(0.0)));
            // A ray that leaves a solid may meet it again from within, but never a plane.
            let (is_another, sees_inside) = (self.start.instance.ne(id), !self.culls_back(context, code));
            let is_wanted = self.start.skipped().ne(id);
            let (_, (is_better, hit)) = l.iterate((Mask::from(false), unmet), |l, (is_exit, (_, entry))| {
                let crossing = PlacedShape::cross(l, read, &self.ray, [is_exit, is_another]);
                let (mut is_better, hit) =
                    l.when(is_wanted & crossing.exists & crossing.t.gt(0.0), unmet, |l| {
                        let surface = ShapeHit { query: self, crossing: &crossing };
                        let (exists, hit) = surface.measure(l, context, (id, read), [entry.t, best.sort_key]);
                        (exists & hit.rank().precedes(best.rank()) & self.start.precedes(hit.rank()), hit)
                    });
                if context.features.alpha_masks {
                    is_better = l.when(is_better & code.has(leaf_flags::MASKED), is_better, |l| {
                        l.outlined(|l| Primitive::of_shape(l, context, world, hit, &self.ray).is_solid(l))
                    });
                }
                let tries_exit = crossing.may_exit & sees_inside & !is_better & hit.t.le(best.sort_key);
                (tries_exit, (true.into(), (is_better, hit)))
            });
            (is_better, is_better.select(hit, best))
        })
    }
}

/// A crossing that lies ahead of a query's ray.
struct ShapeHit<'a, L: Lanes> {
    query: &'a Query<L>,
    crossing: &'a ShapeCrossing<L>,
}

#[lanes]
impl<L: Lanes> ShapeHit<'_, L> {
    /// Whether the ray sees it, up to a t of `end`, and the hit. Its t is `least` or more.
    fn measure(
        &self,
        l: L,
        context: &Context<L>,
        (id, read): (Uint<L>, &impl Fn(L) -> PlacedShape<L>),
        [least, end]: [Float<L>; 2],
    ) -> (Mask<L>, Hit<L>) {
        let (ray, shape, face) = (&self.query.ray, read(l), self.crossing.face);
        let [low, high] = each(shape.extent, |corner| corner - ray.origin);
        let (is_back, (entry, exit)) = (!face.has(shape_face::ENTRY), ray.interval((low, high)));

        let axis = (shape.code >> (shape_code::ALIGNMENT + (face & 6))) & 3;
        let along = |vector: Vec3<L>| axis.eq(1).select(vector.x, axis.eq(2).select(vector.y, vector.z));
        let [to_low, to_high] = each([low, high], |corner| along(corner) * along(ray.inverse));
        let aligned = is_back.select(to_low.max(to_high), to_low.min(to_high));
        let t = axis.eq(0).select(self.crossing.t, aligned).max(least).clamp(entry, exit);

        // The size of an endless plane says nothing of its rounding.
        let near_origin = ray.origin.reach().max((shape.origin - ray.origin).reach()) * PAD;
        let pad = ShapeKind::EndlessPlane.is(shape.code).select(near_origin, ray.pad((low, high)));
        let candidate = Candidate {
            exists: entry.le(exit),
            hit: Hit { t, sort_key: t, instance: id, triangle: face },
            is_back,
            flags: shape.code,
            max_uncertainty: ray.max_uncertainty(pad),
        };
        self.query.measure(l, context, candidate, end, |l| {
            Uncertainty::new(ray, t, self.error(&read(l)), pad, exit)
        })
    }

    /// How far rounding may have moved its t.
    fn error(&self, shape: &PlacedShape<L>) -> Float<L> {
        let (ray, ShapeCrossing { t, face, .. }) = (&self.query.ray, *self.crossing);
        let unit = shape.unit_ray(ray);
        let point = unit.at(t.min(self.query.far));
        let normal = shape.unit_normal_by_select(point, face);
        let coordinates = ray.origin.abs().max(shape.origin.abs()).max((ray.origin - shape.origin).abs());
        let across = shape.gradient(normal).abs().dot(coordinates) + normal.abs().dot(point.abs());
        (across * ROUNDING).over(normal.dot(unit.direction).abs())
    }
}
