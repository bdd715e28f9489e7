//! Top-level reinsertion: optimises the top of a built tree, where nearly all of a ray's node visits are.
//!
//! A top-down build leaves walls and floors deep among small objects, whose boxes they enlarge. So each of the
//! largest subtrees is removed in turn, and reinserted where it adds the least area (Bittner, Hapala and Havran 2013).
//!
//! That makes siblings overlap. A ray that starts inside both visits the first child first, so the denser one goes
//! first: the ray is likely to hit sooner there, and then culls most of the other.

use bitray_core::bvh::build::{Branch, Built, Extent};
use bitray_core::bvh::{MAX_DEPTH, Opened, Shape};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How many times each subtree is reinserted.
const PASSES: usize = 3;

/// A built tree whose top level has been rearranged.
pub struct ReinsertedTree<'a> {
    built: &'a Built<'a>,
    nodes: Vec<Node>,
    root: usize,
}

/// A node of the top level.
#[derive(Clone, Copy)]
struct Node {
    extent: Extent,
    /// The number of inner nodes on its longest path to a leaf.
    height: usize,
    /// The total area of its items' boxes, which estimates their surface area.
    surface: f64,
    parent: Option<usize>,
    subtree: Subtree,
}

impl Node {
    fn is_denser_than(&self, other: &Self) -> bool {
        self.surface * other.extent.volume() > other.surface * self.extent.volume()
    }
}

/// What lies under a node.
#[derive(Clone, Copy)]
pub enum Subtree {
    /// Two nodes of the top level, by index.
    Children([usize; 2]),
    /// A branch of the built tree, unchanged.
    Built(Branch),
}

/// An integer that sorts as an area does. Areas are not negative, so their bits will do.
fn sort_key(area: f32) -> u32 {
    area.to_bits()
}

fn height(built: &Built, branch: Branch) -> usize {
    match built.open(branch) {
        Opened::Leaf(_) => 0,
        Opened::Node([first, second]) => 1 + height(built, first).max(height(built, second)),
    }
}

impl<'a> ReinsertedTree<'a> {
    pub fn new(built: &'a Built<'a>) -> Self {
        let mut tree = Self { built, nodes: Vec::new(), root: 0 };
        // Each search slows as the top level grows. At this size, they all take a constant fraction of the build time.
        tree.open_largest(2 * built.items.len().isqrt());
        let (mut order, mut queue) = (Vec::from_iter(0..tree.nodes.len()), BinaryHeap::new());
        for _ in 0..PASSES {
            order.sort_by_key(|&index| Reverse(sort_key(tree.nodes[index].extent.half_area())));
            order.iter().for_each(|&index| tree.reinsert(index, &mut queue));
        }
        tree
    }

    /// Forms the top level from the `count` inner nodes of largest area, and their children.
    fn open_largest(&mut self, mut count: usize) {
        let built = self.built;
        let node = |parent, branch| Node {
            extent: built.extent(branch),
            height: 0,
            surface: 0.0,
            parent,
            subtree: Subtree::Built(branch),
        };
        self.nodes.extend(built.root().map(|root| node(None, root)));
        let mut largest = BinaryHeap::from_iter(built.root().map(|_| (0, 0)));
        while let Some((_, index)) = largest.pop().filter(|_| count > 0) {
            let Subtree::Built(branch) = self.nodes[index].subtree else {
                unreachable!("a node is opened once")
            };
            if let Opened::Node(children) = built.open(branch) {
                self.nodes[index].subtree = Subtree::Children(children.map(|child| {
                    largest.push((sort_key(built.extent(child).half_area()), self.nodes.len()));
                    self.nodes.push(node(Some(index), child));
                    self.nodes.len() - 1
                }));
                count -= 1;
            }
        }
        self.nodes.par_iter_mut().with_min_len(256).for_each(|node| {
            if let Subtree::Built(branch) = node.subtree {
                node.height = height(built, branch);
                node.surface =
                    built.items[branch.run()].iter().map(|item| f64::from(item.extent.half_area())).sum();
            }
        });
        (0..self.nodes.len()).rev().for_each(|index| self.refit(index));
    }

    fn refit(&mut self, index: usize) {
        if let Subtree::Children(children) = self.nodes[index].subtree {
            let [first, second] = children.map(|child| &self.nodes[child]);
            let (extent, height) = (first.extent.union(second.extent), 1 + first.height.max(second.height));
            self.nodes[index] =
                Node { extent, height, surface: first.surface + second.surface, ..self.nodes[index] };
        }
    }

    /// Makes `new` the child of `parent` in place of `old`, and refits its ancestors.
    fn replace(&mut self, parent: Option<usize>, old: usize, new: usize) {
        self.nodes[new].parent = parent;
        match parent.map(|parent| &mut self.nodes[parent].subtree) {
            Some(Subtree::Children(children)) => children[usize::from(children[1] == old)] = new,
            _ => self.root = new,
        }
        let mut above = parent;
        while let Some(index) = above {
            self.refit(index);
            above = self.nodes[index].parent;
        }
    }

    /// Moves a subtree to its best place. Its parent node moves too, to join it to its new sibling.
    fn reinsert(&mut self, index: usize, queue: &mut Candidates) {
        let Some(parent) = self.nodes[index].parent else { return };
        let Subtree::Children([first, second]) = self.nodes[parent].subtree else {
            unreachable!("a parent has children")
        };
        self.replace(self.nodes[parent].parent, parent, first + second - index);

        let sibling = self.best_sibling(&self.nodes[index], queue);
        let above = self.nodes[sibling].parent.replace(parent);
        self.nodes[parent].subtree = Subtree::Children([sibling, index]);
        self.refit(parent);
        self.replace(above, sibling, parent);
    }

    /// The sibling beside which a removed subtree adds the least area, by branch and bound. The tree stays within
    /// [`MAX_DEPTH`], as it does with the old sibling.
    fn best_sibling(&self, removed: &Node, queue: &mut Candidates) -> usize {
        let (least, mut best) = (removed.extent.half_area(), (f32::INFINITY, self.root));
        queue.clear();
        queue.push(Reverse((0, 0, self.root)));
        while let Some(Reverse((growth, depth, index))) = queue.pop() {
            let (growth, node) = (f32::from_bits(growth), &self.nodes[index]);
            if growth + least >= best.0 {
                break;
            }
            let cost = growth + node.extent.union(removed.extent).half_area();
            if cost < best.0 && depth + node.height.max(removed.height) < MAX_DEPTH {
                best = (cost, index);
            }
            let growth = (cost - node.extent.half_area()).max(growth);
            if let Subtree::Children(children) = node.subtree
                && growth + least < best.0
            {
                queue.extend(children.map(|child| Reverse((sort_key(growth), depth + 1, child))));
            }
        }
        best.1
    }
}

/// A queue of candidate siblings: the area that each would add to its ancestors, its depth, and its index.
type Candidates = BinaryHeap<Reverse<(u32, usize, usize)>>;

impl Shape for ReinsertedTree<'_> {
    type Branch = Subtree;

    fn node_count(&self) -> usize {
        self.built.node_count()
    }

    fn root(&self) -> Option<Subtree> {
        self.nodes.get(self.root).map(|root| root.subtree)
    }

    fn extent(&self, subtree: Subtree) -> Extent {
        match subtree {
            Subtree::Children([first, second]) => self.nodes[first].extent.union(self.nodes[second].extent),
            Subtree::Built(branch) => self.built.extent(branch),
        }
    }

    fn open(&self, subtree: Subtree) -> Opened<Subtree> {
        match subtree {
            Subtree::Children(children) => {
                let [first, second] = children.map(|child| &self.nodes[child]);
                let ordered = if second.is_denser_than(first) { [second, first] } else { [first, second] };
                Opened::Node(ordered.map(|child| child.subtree))
            }
            Subtree::Built(branch) => match self.built.open(branch) {
                Opened::Node(children) => Opened::Node(children.map(Subtree::Built)),
                Opened::Leaf(run) => Opened::Leaf(run),
            },
        }
    }
}
