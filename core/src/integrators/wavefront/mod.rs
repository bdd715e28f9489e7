//! The stages that the path and Whitted tracers share (Laine, Karras and Aila 2013).
//!
//! A [`Wave`] gives each of some samples a *slot*. A sample has one ray under way at a time, in the queue of that ray's
//! kind. Queues are compact, and what a sample needs at every step travels with its ray, so neighbouring lanes touch
//! neighbouring memory however many samples have ended.
//!
//! Only [`Stage::Trace`] traverses: it reads rays and writes hits, and knows nothing of the integrator. No sample
//! depends on another, so no bit depends on the [`Schedule`].

mod records;
mod schedule;
mod wave;

pub(super) use records::{Outlet, Records};
pub use schedule::{Schedule, Step};
pub(super) use wave::{Entry, SHARED_QUADS};
pub use wave::{RayKind, Wave};

use crate::lanes::{Lanes, Mask, State, lanes};

/// One step in the life of a sample. Its argument is the [`Wave`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Starts a sample in each slot, and queues its camera's ray. It has an index for each slot.
    Generate,
    /// Finds the hit of each ray in a queue. This and the next two share their queue among any number of indices.
    Trace(RayKind),
    /// Shades the hit of each path segment, and queues a shadow ray or the next segment.
    Shade,
    /// Takes in the hit of each shadow ray, and queues it again, or the next ray.
    Shadow,
    /// Takes samples through all of those to their end: all from their start in round 0, and otherwise those that
    /// are queued. It has an index for each slot.
    Fused,
}

/// The ray that a sample waits for. With neither, it has ended and is written.
#[derive(Clone, Copy, State)]
pub(super) struct Next<L: Lanes> {
    segment: Mask<L>,
    shadow: Mask<L>,
}

#[lanes]
impl<L: Lanes> Next<L> {
    /// A shadow ray if there is one, and otherwise a segment if there is one.
    pub fn new(has_shadow_ray: Mask<L>, has_segment: Mask<L>) -> Self {
        Self { segment: has_segment & !has_shadow_ray, shadow: has_shadow_ray }
    }

    pub fn has_segment(self) -> Mask<L> {
        self.segment
    }

    pub fn has_shadow_ray(self) -> Mask<L> {
        self.shadow
    }

    pub fn has_ended(self) -> Mask<L> {
        !self.segment & !self.shadow
    }
}
