//! Trees with sixteen children in a node and sixteen triangles in a leaf, collapsed from the binary ones.

use crate::simd::{Row, Vector, WIDTH, prefetch};
use bitray_core::bvh::{self, Bounds, END, FIRST_NODE, LEAF, Leaf, Tree, leaf_flags};
use bitray_core::hit::Triangle;
use bitray_core::lanes::{Host, Uint, Vec3, each, lanes};
use bitray_core::layout::{NONE, Quad, decode};
use rustc_hash::FxHashMap;
use std::ops::Range;

const NODE_QUADS: usize = bvh::Node::<Host>::QUADS as usize;
const LEAF_QUADS: usize = Leaf::<Host>::QUADS as usize;

/// The [`leaf_flags`] that rasterising needs.
const RASTER_FLAGS: [u32; 3] = [leaf_flags::MASKED, leaf_flags::ONE_SIDED, leaf_flags::MIRRORED];

/// The trees of a library, by the address of their first node.
pub type Trees = FxHashMap<u32, WideTree>;

/// A link in a [`WideTree`]: a node's index, or `LEAF` with an instance id, or `LEAF` with the index of a
/// first triangle above four bits that count the others. The root is node 0, so 0 also marks a missing child.
pub type Link = u32;

/// Boxes in the lanes, and what each holds.
#[derive(Clone, Default)]
pub struct Node {
    center: [Row<f32>; 3],
    half: [Row<f32>; 3],
    pub links: Row<Link>,
}

/// A tree of triangles, or of instances if it has no corners.
#[derive(Default)]
pub struct WideTree {
    pub nodes: Vec<Node>,
    /// The number of triangles below each node.
    pub triangle_counts: Vec<u32>,
    /// For each node of a mesh's tree, the address of the two quads that hold each of its boxes in the binary tree.
    pub box_addresses: Vec<Row<u32>>,
    /// For each leaf, a run for each coordinate of each corner. Runs are as long as the leaf, with no padding.
    corners: Vec<f32>,
    /// For each of [`RASTER_FLAGS`], a bit for each triangle that has it, or nothing if none has.
    flags: [Vec<u8>; RASTER_FLAGS.len()],
    /// The library address of the first triangle's record.
    first_record: u32,
    /// The binary tree's root box.
    pub root: [[f32; 3]; 2],
}

/// The triangles of a leaf.
#[inline(always)]
pub fn triangles(link: Link) -> Range<usize> {
    let first = (link ^ LEAF) as usize / WIDTH;
    first..first + link as usize % WIDTH + 1
}

#[lanes]
impl Node {
    pub fn bounds<L: Vector>(&self) -> Bounds<L> {
        let vector = |rows: &[Row<f32>; 3]| {
            Vec3::new(L::floats(&rows[0].0), L::floats(&rows[1].0), L::floats(&rows[2].0))
        };
        Bounds { center: vector(&self.center), half: vector(&self.half) }
    }
}

#[lanes]
impl WideTree {
    pub fn holds_instances(&self) -> bool {
        self.corners.is_empty()
    }

    /// The largest magnitude of any coordinate.
    pub fn reach(&self) -> f32 {
        let [center, half] = self.root.map(Vec3::<Host>::from);
        (center.abs() + half).greatest().0
    }

    /// Whether it is too large to stay in a core's own caches.
    pub fn is_large(&self) -> bool {
        self.corners.len() > 9 << 15
    }

    /// Asks for what a link leads to, or most of it.
    pub fn prefetch(&self, link: Link) {
        let node = self.nodes.as_ptr().wrapping_add(link as usize).cast::<u8>();
        let leaf = self.corners.as_ptr().wrapping_add(triangles(link).start * 9).cast();
        prefetch::<8>(std::hint::select_unpredictable(link < LEAF, node, leaf));
    }

    /// Asks for a node, which need not exist.
    pub fn prefetch_node(&self, link: Link) {
        prefetch::<7>(self.nodes.as_ptr().wrapping_add(link as usize).cast());
    }

    /// Asks for most of a leaf, which need not exist.
    pub fn prefetch_leaf(&self, link: Link) {
        prefetch::<9>(self.corners.as_ptr().wrapping_add(triangles(link).start.wrapping_mul(9)).cast());
    }

    /// A leaf's part of the corners, and a little more, so that its last run fills a vector.
    fn leaf_corners(&self, link: Link) -> &[f32] {
        let run = triangles(link);
        &self.corners[run.start * 9..][..run.len() * 8 + WIDTH]
    }

    /// A leaf's triangles, and the bits of the lanes that hold one.
    pub fn leaf<L: Vector>(&self, link: Link) -> (Triangle<L>, u32) {
        self.turned_leaf(link, [0, 1, 2])
    }

    /// The same, with its axes in some order.
    pub fn turned_leaf<L: Vector>(&self, link: Link, axes: [u32; 3]) -> (Triangle<L>, u32) {
        let (corners, count) = (self.leaf_corners(link), triangles(link).len());
        let [x, y, z] = each(axes, |axis| corners.as_ptr().wrapping_add(axis.min(2) as usize * count));
        // SAFETY: these are the first nine runs, and the corners hold eight runs and a vector.
        let run = |first: *const f32, skip: usize| L::floats(unsafe { &*first.add(skip).cast() });
        let [a, b, c] =
            each([0, 3 * count, 6 * count], |skip| Vec3::new(run(x, skip), run(y, skip), run(z, skip)));
        (Triangle { a, b, c }, (1 << count) - 1)
    }

    /// The library address of the record of a leaf's first triangle.
    pub fn first_record(&self, link: Link) -> u32 {
        self.first_record + (triangles(link).start * LEAF_QUADS) as u32
    }

    /// The same for a leaf in each lane.
    pub fn first_records<L: Vector>(&self, links: Uint<L>) -> Uint<L> {
        ((links ^ LEAF) >> WIDTH.ilog2()) * LEAF_QUADS as u32 + self.first_record
    }

    /// The bits of a leaf's lanes that have an alpha mask, of those that are one-sided, and of those that are mirrored.
    pub fn flags(&self, link: Link) -> [u32; 3] {
        let first = triangles(link).start;
        each(self.flags.each_ref(), |bits| {
            let bytes = bits.get(first / 8..).and_then(|bytes| bytes.first_chunk());
            bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes) >> (first % 8))
        })
    }
}

impl WideTree {
    /// Collapses the binary tree in the library block at `address`. An empty one gives `None`.
    pub fn new(address: u32, quads: &[Quad], holds_instances: bool) -> Option<Self> {
        let Tree::<Host> { bounds, root } = decode(quads);
        if root.0 == END {
            return None;
        }
        let mut binary =
            Binary { address, quads, holds_instances, subtrees: Vec::new(), triangles: 0, nodes: 0 };
        let root = binary.read(root.0, (address, bounds));
        let records = FIRST_NODE as usize + binary.nodes * NODE_QUADS;
        let mut tree = Self {
            first_record: address + records as u32,
            root: [bounds.center.into(), bounds.half.into()],
            ..Self::default()
        };
        if !holds_instances {
            tree.corners = vec![0.0; binary.triangles as usize * 9 + WIDTH];
        }
        tree.add_node(&binary.subtrees, root, &quads[records..]);
        if holds_instances || decode::<Leaf<Host>>(&quads[records..]).instance.0 != NONE {
            // Only a mesh's own tree is ever refitted.
            tree.box_addresses = Vec::new();
        }
        Some(tree)
    }

    fn add_node(&mut self, subtrees: &[Subtree], root: usize, records: &[Quad]) -> Link {
        let index = self.nodes.len();
        self.nodes.push(Node::default());
        self.box_addresses.push(Row([subtrees[root].box_address; WIDTH]));
        self.triangle_counts.push(subtrees[root].count);
        let mut children = Vec::with_capacity(WIDTH);
        match subtrees[root].shape {
            Shape::Leaf(_) => children.push(root),
            Shape::Split { .. } => distribute(subtrees, root, WIDTH, &mut children),
        }
        for (lane, child) in children.into_iter().enumerate() {
            let Subtree { bounds, box_address, shape, .. } = subtrees[child];
            self.box_addresses[index].0[lane] = box_address;
            self.nodes[index].links.0[lane] = match shape {
                Shape::Leaf(link) if self.holds_instances() => link,
                Shape::Leaf(link) => self.add_leaf(link, records),
                Shape::Split { .. } => self.add_node(subtrees, child, records),
            };
            for (axis, (center, half)) in
                bounds.center.to_array().into_iter().zip(bounds.half.to_array()).enumerate()
            {
                (self.nodes[index].center[axis].0[lane], self.nodes[index].half[axis].0[lane]) =
                    (center.0, half.0);
            }
        }
        index as Link
    }

    fn add_leaf(&mut self, link: Link, records: &[Quad]) -> Link {
        let run = triangles(link);
        for (lane, triangle) in run.clone().enumerate() {
            let Leaf::<Host> { corners: Triangle { a, b, c }, flags, .. } =
                decode(&records[triangle * LEAF_QUADS..]);
            for (k, value) in [a, b, c].map(Vec3::to_array).as_flattened().iter().enumerate() {
                self.corners[run.start * 9 + k * run.len() + lane] = value.0;
            }
            for (bits, _) in self.flags.iter_mut().zip(RASTER_FLAGS).filter(|&(_, flag)| flags.has(flag).0) {
                bits.resize(self.corners.len() / 9 / 8 + 4, 0);
                bits[triangle / 8] |= 1 << (triangle % 8);
            }
        }
        link
    }
}

/// A part of a binary tree, down to those that fit a wide leaf.
#[derive(Clone, Copy)]
struct Subtree {
    bounds: Bounds<Host>,
    box_address: u32,
    count: u32,
    shape: Shape,
    /// At index k, the least total area of the nodes below it, if it may take k + 1 lanes of its parent.
    costs: [f32; WIDTH],
}

#[derive(Clone, Copy)]
enum Shape {
    Leaf(Link),
    /// At index k of `first_lanes`, how many of k + 1 lanes go to the first child.
    Split {
        children: [usize; 2],
        first_lanes: [u8; WIDTH],
    },
}

/// Reads a binary tree, and finds the cheapest way to collapse it (Ylitie, Karras and Laine 2017).
struct Binary<'a> {
    address: u32,
    quads: &'a [Quad],
    holds_instances: bool,
    subtrees: Vec<Subtree>,
    triangles: u32,
    nodes: usize,
}

impl Binary<'_> {
    fn read(&mut self, link: u32, (box_address, bounds): (u32, Bounds<Host>)) -> usize {
        let (first, start) = (self.triangles, self.subtrees.len());
        let mut children = None;
        if link < LEAF {
            let node: bvh::Node<Host> = decode(&self.quads[(link - self.address) as usize..]);
            self.nodes += 1;
            children = Some([0, 1].map(|k| self.read(node.links[k].0, (link + k as u32, node.bounds[k]))));
        } else if !self.holds_instances {
            let records = self.quads[((link ^ LEAF) - self.address) as usize..].chunks(LEAF_QUADS);
            self.triangles += 1 + records
                .take_while(|quads| !decode::<Leaf<Host>>(quads).flags.has(leaf_flags::LAST).0)
                .count() as u32;
        }
        let count = self.triangles - first;
        let (shape, costs) = match children {
            Some(children) if self.holds_instances || count as usize > WIDTH => self.split(children, bounds),
            _ => {
                self.subtrees.truncate(start);
                (
                    Shape::Leaf(if self.holds_instances {
                        link
                    } else {
                        LEAF | (first * WIDTH as u32 + count - 1)
                    }),
                    [0.0; WIDTH],
                )
            }
        };
        self.subtrees.push(Subtree { bounds, box_address, count, shape, costs });
        self.subtrees.len() - 1
    }

    fn split(&self, children: [usize; 2], bounds: Bounds<Host>) -> (Shape, [f32; WIDTH]) {
        let [first, second] = children.map(|child| &self.subtrees[child].costs);
        let (mut costs, mut first_lanes) = ([f32::MAX; WIDTH], [0; WIDTH]);
        for lanes in 2..=WIDTH {
            for taken in 1..lanes {
                let cost = first[taken - 1] + second[lanes - taken - 1];
                if cost < costs[lanes - 1] {
                    (costs[lanes - 1], first_lanes[lanes - 1]) = (cost, taken as u8);
                }
            }
        }
        let [x, y, z]: [f32; 3] = bounds.half.into();
        costs[0] = x * y + y * z + z * x + costs[WIDTH - 1];
        // Staying whole in one lane can be cheaper than spreading over a few.
        for lanes in 2..WIDTH {
            if costs[0] < costs[lanes - 1] {
                (costs[lanes - 1], first_lanes[lanes - 1]) = (costs[0], 0);
            }
        }
        (Shape::Split { children, first_lanes }, costs)
    }
}

/// Lists the subtrees that stand for `index` in up to `lanes` lanes of a node.
fn distribute(subtrees: &[Subtree], index: usize, lanes: usize, chosen: &mut Vec<usize>) {
    match subtrees[index].shape {
        Shape::Split { children: [first, second], first_lanes } if first_lanes[lanes - 1] > 0 => {
            let taken = usize::from(first_lanes[lanes - 1]);
            distribute(subtrees, first, taken, chosen);
            distribute(subtrees, second, lanes - taken, chosen);
        }
        _ => chosen.push(index),
    }
}
