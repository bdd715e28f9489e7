//! Rearranges the top of a built tree, where nearly all of a ray's visits are.
//!
//! Dividing from the top leaves walls and floors deep among small things, whose boxes they swell. So each of the
//! largest subtrees is taken out in turn, and put back where it adds the least area (Bittner, Hapala and Havran 2013).
//!
//! That makes siblings overlap. A ray that starts within both visits the first one first, so that is the denser:
//! there it ends soonest, and then skips most of the other.

use bitray_core::bvh::build::{Branch, Built, Extent};
use bitray_core::bvh::{MAX_DEPTH, Opened, Shape};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How often each subtree is moved.
const PASSES: usize = 3;

/// A built tree with a new top.
pub struct Crown<'a> {
    built: &'a Built<'a>,
    joints: Vec<Joint>,
    root: usize,
}

#[derive(Clone, Copy)]
struct Joint {
    extent: Extent,
    /// The most nodes from it to a leaf.
    height: usize,
    /// About how much surface its items have: that of their boxes.
    surface: f64,
    parent: Option<usize>,
    below: Below,
}

impl Joint {
    fn is_denser_than(&self, other: &Self) -> bool {
        self.surface * other.extent.volume() > other.surface * self.extent.volume()
    }
}

#[derive(Clone, Copy)]
enum Below {
    Joints([usize; 2]),
    Kept(Branch),
}

/// A subtree of a [`Crown`].
#[derive(Clone, Copy)]
pub enum Limb {
    Joint(usize),
    Kept(Branch),
}

/// Areas are not negative, so they order as their bits do.
fn rank(area: f32) -> u32 {
    area.to_bits()
}

fn height(built: &Built, branch: Branch) -> usize {
    match built.open(branch) {
        Opened::Leaf(_) => 0,
        Opened::Node([first, second]) => 1 + height(built, first).max(height(built, second)),
    }
}

impl<'a> Crown<'a> {
    pub fn new(built: &'a Built<'a>) -> Self {
        let mut crown = Self { built, joints: Vec::new(), root: 0 };
        // A search takes longer among more subtrees. With this many, all of them take a fixed share of the build.
        crown.open_largest(2 * built.items.len().isqrt());
        let (mut order, mut queue) = (Vec::from_iter(0..crown.joints.len()), BinaryHeap::new());
        for _ in 0..PASSES {
            order.sort_by_key(|&index| Reverse(rank(crown.joints[index].extent.half_area())));
            order.iter().for_each(|&index| crown.reinsert(index, &mut queue));
        }
        crown
    }

    /// Makes joints of up to `count` nodes, and of their children.
    fn open_largest(&mut self, mut count: usize) {
        let built = self.built;
        let joint = |parent, branch| Joint {
            extent: built.extent(branch),
            height: 0,
            surface: 0.0,
            parent,
            below: Below::Kept(branch),
        };
        self.joints.extend(built.root().map(|root| joint(None, root)));
        let mut largest = BinaryHeap::from_iter(built.root().map(|_| (0, 0)));
        while let Some((_, index)) = largest.pop().filter(|_| count > 0) {
            let Below::Kept(branch) = self.joints[index].below else {
                unreachable!("a joint is opened once")
            };
            if let Opened::Node(children) = built.open(branch) {
                self.joints[index].below = Below::Joints(children.map(|child| {
                    largest.push((rank(built.extent(child).half_area()), self.joints.len()));
                    self.joints.push(joint(Some(index), child));
                    self.joints.len() - 1
                }));
                count -= 1;
            }
        }
        self.joints.par_iter_mut().with_min_len(256).for_each(|joint| {
            if let Below::Kept(branch) = joint.below {
                joint.height = height(built, branch);
                joint.surface =
                    built.items[branch.run()].iter().map(|item| f64::from(item.extent.half_area())).sum();
            }
        });
        (0..self.joints.len()).rev().for_each(|index| self.refit(index));
    }

    fn refit(&mut self, index: usize) {
        if let Below::Joints(children) = self.joints[index].below {
            let [first, second] = children.map(|child| &self.joints[child]);
            let (extent, height) = (first.extent.union(second.extent), 1 + first.height.max(second.height));
            self.joints[index] =
                Joint { extent, height, surface: first.surface + second.surface, ..self.joints[index] };
        }
    }

    /// Hangs `new` where `old` hung, and refits what is above.
    fn replace(&mut self, parent: Option<usize>, old: usize, new: usize) {
        self.joints[new].parent = parent;
        match parent.map(|parent| &mut self.joints[parent].below) {
            Some(Below::Joints(children)) => children[usize::from(children[1] == old)] = new,
            _ => self.root = new,
        }
        let mut above = parent;
        while let Some(index) = above {
            self.refit(index);
            above = self.joints[index].parent;
        }
    }

    /// Moves a subtree, and its parent with it.
    fn reinsert(&mut self, index: usize, queue: &mut Places) {
        let Some(parent) = self.joints[index].parent else { return };
        let Below::Joints([first, second]) = self.joints[parent].below else {
            unreachable!("a parent has children")
        };
        self.replace(self.joints[parent].parent, parent, first + second - index);

        let sibling = self.best_sibling(&self.joints[index], queue);
        let above = self.joints[sibling].parent.replace(parent);
        self.joints[parent].below = Below::Joints([sibling, index]);
        self.refit(parent);
        self.replace(above, sibling, parent);
    }

    /// The joint beside which a loose subtree adds the least area, within [`MAX_DEPTH`]. Its old place always fits.
    fn best_sibling(&self, loose: &Joint, queue: &mut Places) -> usize {
        let (least, mut best) = (loose.extent.half_area(), (f32::INFINITY, self.root));
        queue.clear();
        queue.push(Reverse((0, 0, self.root)));
        while let Some(Reverse((growth, depth, index))) = queue.pop() {
            let (growth, joint) = (f32::from_bits(growth), &self.joints[index]);
            if growth + least >= best.0 {
                break;
            }
            let cost = growth + joint.extent.union(loose.extent).half_area();
            if cost < best.0 && depth + joint.height.max(loose.height) < MAX_DEPTH {
                best = (cost, index);
            }
            let growth = (cost - joint.extent.half_area()).max(growth);
            if let Below::Joints(children) = joint.below
                && growth + least < best.0
            {
                queue.extend(children.map(|child| Reverse((rank(growth), depth + 1, child))));
            }
        }
        best.1
    }

    fn limb(&self, index: usize) -> Limb {
        match self.joints[index].below {
            Below::Joints(_) => Limb::Joint(index),
            Below::Kept(branch) => Limb::Kept(branch),
        }
    }
}

/// Joints to look at: by how much the boxes above each would grow, its depth, and its index.
type Places = BinaryHeap<Reverse<(u32, usize, usize)>>;

impl Shape for Crown<'_> {
    type Branch = Limb;

    fn node_count(&self) -> usize {
        self.built.node_count()
    }

    fn root(&self) -> Option<Limb> {
        self.built.root().map(|_| self.limb(self.root))
    }

    fn extent(&self, limb: Limb) -> Extent {
        match limb {
            Limb::Joint(index) => self.joints[index].extent,
            Limb::Kept(branch) => self.built.extent(branch),
        }
    }

    fn open(&self, limb: Limb) -> Opened<Limb> {
        let below = match limb {
            Limb::Joint(index) => self.joints[index].below,
            Limb::Kept(branch) => Below::Kept(branch),
        };
        match below {
            Below::Joints([first, second]) => {
                let swaps = self.joints[second].is_denser_than(&self.joints[first]);
                Opened::Node(
                    if swaps { [second, first] } else { [first, second] }.map(|child| self.limb(child)),
                )
            }
            Below::Kept(branch) => match self.built.open(branch) {
                Opened::Node(children) => Opened::Node(children.map(Limb::Kept)),
                Opened::Leaf(run) => Opened::Leaf(run),
            },
        }
    }
}
