//! The stack of nested dielectrics that a ray is inside.

use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, MaterialExtensions};

/// The most solids that a ray can be inside. More are a [`Fault::Solids`](crate::layout::Fault::Solids).
pub const MAX_SOLIDS: usize = 8;

/// The address of each solid's [`MaterialExtensions`], innermost first, and then zeros.
///
/// Where solids overlap, the one entered last fills the overlap.
#[derive(Clone, Copy, State)]
#[record(quads = 2)]
pub struct Media<L: Lanes> {
    solids: [Uint<L>; MAX_SOLIDS],
}

/// A homogeneous, absorbing medium.
#[derive(Clone, Copy, State)]
pub struct Medium<L: Lanes> {
    /// Its index of refraction.
    pub ior: Float<L>,
    /// Its absorption coefficient, base 2, per metre.
    pub absorption: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Medium<L> {
    /// The Beer-Lambert transmittance over a distance.
    pub fn transmittance(&self, l: L, distance: Float<L>) -> Vec3<L> {
        l.when(self.absorption.greatest().gt(0.0), Vec3::splat(1.0), |l| {
            l.outlined(|_| self.absorption.map(|rate| (-rate * distance).exp2().flush_to_zero()))
        })
    }
}

#[lanes]
impl<L: Lanes> Media<L> {
    /// The medium of the innermost solid, or air.
    pub fn innermost(&self, l: L) -> Medium<L> {
        l.when(self.solids[0].is_nonzero(), Medium { ior: 1.0.into(), ..State::zero() }, |l| {
            let MaterialExtensions { ior, absorption, .. } =
                MaterialExtensions::load(l, Buffer::Library, self.solids[0]);
            Medium { ior, absorption }
        })
    }

    /// Whether the step from this stack to the one `beyond` a solid's surface has dropped a solid.
    pub fn overflows(&self, beyond: &Self) -> Mask<L> {
        self.solids[MAX_SOLIDS - 1].is_nonzero() & beyond.solids[MAX_SOLIDS - 1].is_nonzero()
    }

    /// Whether a solid is among them.
    pub fn contains(&self, solid: Uint<L>) -> Mask<L> {
        let mut found = Mask::from(false);
        for own in &self.solids {
            found = found | own.eq(solid);
        }
        found
    }

    /// This stack with `solid` added as the outermost.
    pub fn within(self, solid: Uint<L>) -> Self {
        let mut is_pending = Mask::from(true);
        let place = |own: Uint<L>| {
            let is_here = is_pending & own.eq(0);
            is_pending = is_pending & !is_here;
            is_here.select(solid, own)
        };
        Self { solids: each(self.solids, place) }
    }

    /// The solids that are in both stacks.
    pub fn common_with(&self, others: &Self) -> Self {
        let mut common = Self::zero();
        for &solid in &self.solids {
            common = others.contains(solid).select(common.within(solid), common);
        }
        common
    }

    /// The stacks before and beyond a solid's surface. A ray that exits a solid counts as having been inside it, even
    /// if the stack lacks that solid.
    pub fn around(self, solid: Uint<L>, enters: Mask<L>) -> [Self; 2] {
        let (mut entered, mut left, mut found) = ([solid; MAX_SOLIDS], self.solids, Mask::from(false));
        for (k, address) in left.iter_mut().enumerate() {
            found = found | address.eq(solid);
            *address = found.select(self.solids.get(k + 1).copied().unwrap_or(0.into()), *address);
        }
        entered[1..].copy_from_slice(&self.solids[..MAX_SOLIDS - 1]);
        let (entered, left) = (Self { solids: entered }, Self { solids: left });
        enters.select([self, entered], [found.select(self, entered), left])
    }
}
