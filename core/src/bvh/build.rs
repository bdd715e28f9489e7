//! A binned SAH build (Wald 2007) in memory that the caller owns.
//!
//! Each subtree works on its own part of that memory, and bins only take minima, maxima and counts. So
//! the tree is the same however the work is shared among threads.
//!
//! The light tree is built here too, from items that are not [sized](Item::sized). Its shape does affect pixels.

use super::{Bounds, MAX_DEPTH, Opened, Shape};
use crate::lanes::{Host, Vec3};
use crate::xyz::Xyz;
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use core::ops::Range;

const BINS: usize = 32;

/// The cost of visiting a node, in units of testing one item.
const NODE_COST: f32 = 1.2;

/// Above this many items, the SAH rounds counts up to a multiple of it, so that subtrees fill SIMD vectors.
const CLUSTER: u32 = 16;

/// With fewer items than this, sharing the work costs more than it saves.
const FORK_ITEMS: usize = 4096;

/// An axis-aligned box.
///
/// The fourth components pad each corner to a SIMD vector. A [sized](Item::sized) item keeps its size there.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Extent {
    low: [f32; 4],
    high: [f32; 4],
}

impl Extent {
    pub(crate) const EMPTY: Self = Self { low: [f32::MAX; 4], high: [f32::MIN; 4] };

    /// The box between two finite corners.
    #[inline]
    pub fn new([a, b, c]: Xyz, [x, y, z]: Xyz) -> Self {
        Self { low: [a, b, c, 0.0], high: [x, y, z, 0.0] }
    }

    /// The box between a pair of corners given as host vectors.
    #[inline]
    pub(crate) fn between((low, high): (Vec3<Host>, Vec3<Host>)) -> Self {
        Self::new(low.into(), high.into())
    }

    /// The box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            low: from_fn(|k| if self.low[k] < other.low[k] { self.low[k] } else { other.low[k] }),
            high: from_fn(|k| if self.high[k] > other.high[k] { self.high[k] } else { other.high[k] }),
        }
    }

    #[inline]
    fn size(self) -> [f32; 4] {
        from_fn(|k| self.high[k] - self.low[k])
    }

    /// Half its surface area, which is proportional to the probability that a ray hits it.
    #[inline]
    pub fn half_area(self) -> f32 {
        let [x, y, z, _] = self.size();
        x * y + y * z + z * x
    }

    /// Its volume, which may be beyond the range of `f32`.
    pub fn volume(self) -> f64 {
        self.size()[..3].iter().map(|&side| f64::from(side)).product()
    }

    /// Twice the centroid, as a degenerate box.
    #[inline]
    fn middle(self) -> Self {
        let sum = from_fn(|k| self.low[k] + self.high[k]);
        Self { low: sum, high: sum }
    }

    /// This box as trees hold it, with its margin.
    #[inline]
    pub fn bounds(self) -> Bounds<Host> {
        let corner = |[x, y, z, _]: [f32; 4]| Vec3::from([x, y, z]);
        Bounds::around(corner(self.low), corner(self.high))
    }
}

/// Something to put in a tree.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Item {
    /// Its box.
    pub extent: Extent,
    /// The caller's id for it.
    pub id: u32,
}

impl Item {
    /// An item within a least and a greatest corner.
    #[inline]
    pub fn new(id: u32, corners: (Vec3<Host>, Vec3<Host>)) -> Self {
        Self { extent: Extent::between(corners), id }
    }

    /// The same item, with its longest side as a fourth axis that the build may split on.
    #[inline]
    pub fn sized(mut self) -> Self {
        let [x, y, z, _] = self.extent.size();
        self.extent.high[3] = x.max(y).max(z);
        self
    }
}

/// The bounds of a range of items, and where the range is split.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Subtree {
    /// A box around its items.
    pub extent: Extent,
    /// The number of items in its first child, or 0 for a leaf.
    first_count: u32,
}

/// Scratch memory: entry `i` holds the children of the node that splits between items `i` and `i + 1`.
pub type Split = [Subtree; 2];

/// A way to run two jobs, perhaps at once.
pub trait Fork {
    /// Runs both and returns their results.
    fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B);
}

/// Runs one job after the other.
pub struct Serial;

impl Fork for Serial {
    fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        (a(), b())
    }
}

/// A built tree.
pub struct Built<'a> {
    /// The items, in the order of the leaves.
    pub items: &'a [Item],
    root: Subtree,
    node_count: usize,
    splits: &'a [Split],
}

/// Reorders `items` into a tree with at most `leaf_items` in a leaf.
///
/// # Panics
/// If there are fewer `splits` than `items`, or `leaf_items` is 0.
pub fn build<'a, F: Fork>(items: &'a mut [Item], splits: &'a mut [Split], leaf_items: usize) -> Built<'a> {
    assert!(leaf_items > 0, "a leaf must be able to hold an item");
    let splits = &mut splits[..items.len()];
    let run = items.iter().fold(Run::EMPTY, Run::with);
    let (root, node_count) = divide::<F>(items, splits, run, leaf_items, MAX_DEPTH as u32);
    Built { items, root, node_count, splits }
}

/// A subtree of a [`Built`] tree.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    subtree: Subtree,
    start: usize,
    end: usize,
}

impl Branch {
    /// Its run of the [items](Built::items).
    pub fn run(self) -> Range<usize> {
        self.start..self.end
    }
}

impl Shape for Built<'_> {
    type Branch = Branch;

    fn node_count(&self) -> usize {
        self.node_count
    }

    fn root(&self) -> Option<Branch> {
        (!self.items.is_empty()).then_some(Branch { subtree: self.root, start: 0, end: self.items.len() })
    }

    #[inline]
    fn extent(&self, branch: Branch) -> Extent {
        branch.subtree.extent
    }

    #[inline]
    fn open(&self, Branch { subtree, start, end }: Branch) -> Opened<Branch> {
        let middle = start + subtree.first_count as usize;
        if middle == start {
            return Opened::Leaf(start..end);
        }
        let [first, second] = self.splits[middle - 1];
        Opened::Node([
            Branch { subtree: first, start, end: middle },
            Branch { subtree: second, start: middle, end },
        ])
    }
}

/// The bounds of a range of items, and of their centroids.
#[derive(Clone, Copy)]
struct Run {
    extent: Extent,
    centroids: Extent,
}

impl Run {
    const EMPTY: Self = Self { extent: Extent::EMPTY, centroids: Extent::EMPTY };

    #[inline]
    fn with(self, item: &Item) -> Self {
        Self { extent: self.extent.union(item.extent), centroids: self.centroids.union(item.extent.middle()) }
    }
}

/// Builds the subtree of `items` within `levels` levels of nodes, and counts those nodes.
fn divide<F: Fork>(
    items: &mut [Item],
    splits: &mut [Split],
    run: Run,
    leaf_items: usize,
    levels: u32,
) -> (Subtree, usize) {
    let count = items.len();
    // Median splits always fit in the remaining levels, so lopsided geometry cannot overflow a traversal stack.
    let may_choose = count > 1 && count.next_power_of_two().ilog2() < levels;
    let plane = if may_choose { cheapest_plane::<F>(items, run.centroids) } else { None };
    let area = run.extent.half_area();
    if count <= leaf_items && plane.is_none_or(|plane| plane.cost + NODE_COST * area >= count as f32 * area) {
        return (Subtree { extent: run.extent, first_count: 0 }, 0);
    }

    let middle = plane.map_or(count / 2, |plane| partition(items, |item| plane.has_below(item)));
    let (first, second) = items.split_at_mut(middle);
    let (first_splits, second_splits) = splits.split_at_mut(middle);
    let child = |items: &mut [Item], splits: &mut [Split]| {
        let run = items.iter().fold(Run::EMPTY, Run::with);
        divide::<F>(items, splits, run, leaf_items, levels - 1)
    };
    let ((first, first_nodes), (second, second_nodes)) = if count < FORK_ITEMS {
        (child(first, first_splits), child(second, second_splits))
    } else {
        F::join(|| child(first, first_splits), || child(second, second_splits))
    };
    splits[middle - 1] = [first, second];
    (Subtree { extent: run.extent, first_count: middle as u32 }, first_nodes + second_nodes + 1)
}

/// Moves the items that pass `test` to the front, without a branch to mispredict, and counts them.
#[inline]
fn partition(items: &mut [Item], test: impl Fn(&Item) -> bool) -> usize {
    let mut passed = 0;
    for k in 0..items.len() {
        let passes = test(&items[k]);
        items.swap(passed, k);
        passed += usize::from(passes);
    }
    passed
}

/// Equal bins along each axis, and by size.
#[derive(Clone, Copy)]
struct Grid {
    low: [f32; 4],
    scale: [f32; 4],
}

impl Grid {
    #[inline]
    fn bins(&self, item: &Item) -> [usize; 4] {
        // Adding 2^23 leaves the nearest integer in the low bits, with no conversion to check.
        let middle = item.extent.middle().low;
        from_fn(|k| (((middle[k] - self.low[k]) * self.scale[k] + 8_388_608.0).to_bits() & 31) as usize)
    }
}

#[derive(Clone, Copy)]
struct Plane {
    grid: Grid,
    axis: usize,
    first_bin_above: usize,
    cost: f32,
}

impl Plane {
    #[inline]
    fn has_below(&self, item: &Item) -> bool {
        self.grid.bins(item)[self.axis] < self.first_bin_above
    }
}

#[derive(Clone, Copy)]
struct Bin {
    extent: Extent,
    count: u32,
}

impl Bin {
    const EMPTY: Self = Self { extent: Extent::EMPTY, count: 0 };

    #[inline]
    fn merge(self, other: Self) -> Self {
        Self { extent: self.extent.union(other.extent), count: self.count + other.count }
    }

    #[inline]
    fn cost(self, unit: u32) -> f32 {
        self.extent.half_area() * ((self.count + unit - 1) & !(unit - 1)) as f32
    }
}

/// The split plane with the least SAH cost, or `None` if all centroids coincide.
fn cheapest_plane<F: Fork>(items: &[Item], centroids: Extent) -> Option<Plane> {
    match items.len() {
        ..=4 => cheapest_among::<F, 4, 3>(items, centroids),
        5..=16 => cheapest_among::<F, 8, 3>(items, centroids),
        17..=64 => cheapest_among::<F, 16, 3>(items, centroids),
        _ => cheapest_among::<F, BINS, 4>(items, centroids),
    }
}

#[inline(never)]
fn cheapest_among<F: Fork, const N: usize, const AXES: usize>(
    items: &[Item],
    centroids: Extent,
) -> Option<Plane> {
    let scale = centroids.size().map(|size| if size > 1e-30 { (N - 1) as f32 / size } else { 0.0 });
    let grid = Grid { low: centroids.low, scale };
    let unit = if items.len() > CLUSTER as usize { CLUSTER } else { 1 };
    let mut best: Option<Plane> = None;
    for (axis, bins) in
        fill_bins::<F, N, AXES>(items, &grid).iter().enumerate().filter(|&(axis, _)| scale[axis] > 0.0)
    {
        // The least and the greatest centroid fall in the outer bins, so neither side is ever empty.
        let (mut costs_above, mut above, mut below) = ([0.0; N], Bin::EMPTY, Bin::EMPTY);
        for k in (1..N).rev() {
            above = above.merge(bins[k]);
            costs_above[k] = above.cost(unit);
        }
        for k in 1..N {
            below = below.merge(bins[k - 1]);
            let cost = below.cost(unit) + costs_above[k];
            if best.is_none_or(|best| cost < best.cost) {
                best = Some(Plane { grid, axis, first_bin_above: k, cost });
            }
        }
    }
    best
}

#[inline]
fn fill_bins<F: Fork, const N: usize, const AXES: usize>(items: &[Item], grid: &Grid) -> [[Bin; N]; AXES] {
    if N == BINS && items.len() > 16 * FORK_ITEMS {
        let (first, second) = items.split_at(items.len() / 2);
        let (first, second) =
            F::join(|| fill_bins::<F, N, AXES>(first, grid), || fill_bins::<F, N, AXES>(second, grid));
        return from_fn(|axis| from_fn(|k| first[axis][k].merge(second[axis][k])));
    }
    let mut bins = [[Bin::EMPTY; N]; AXES];
    for item in items {
        for (bins, k) in bins.iter_mut().zip(grid.bins(item)) {
            bins[k % N] = bins[k % N].merge(Bin { extent: item.extent, count: 1 });
        }
    }
    bins
}
