//! The shapes that other records hold.

use crate::lanes::{Lanes, State, Vec3};

/// Three corners.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "corners")]
pub struct Triangle<L: Lanes> {
    pub a: Vec3<L>,
    pub b: Vec3<L>,
    pub c: Vec3<L>,
}

/// An axis-aligned box.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Bounds<L: Lanes> {
    /// Its middle.
    pub center: Vec3<L>,
    /// Half its size.
    pub half: Vec3<L>,
}
