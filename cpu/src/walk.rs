//! The order in which a tile or a packet of rays visits a world's wide trees: nearest first, with boxes in the lanes.

use crate::simd::{LANE_INDICES, Vector, WIDTH, first, set_bits};
use crate::site::Site;
use crate::tracer::WideTracer;
use crate::tree::{Link, WideTree};
use bitray_core::bvh::{Bounds, BoxTransform, END, FIRST_NODE, LEAF, Leaf, MAX_DEPTH, Node, RefittedTree};
use bitray_core::camera::World;
use bitray_core::hit::{Hit, Triangle};
use bitray_core::kernel::Context;
use bitray_core::lanes::{Float, Mask, State, Uint, lanes};
use bitray_core::layout::{Buffer, DEFORMED, PlacedShape};
use bitray_core::surface::{load_instance, load_shape};
use bitray_core::trace::{Query, Stop};
use std::cell::Cell;

/// Room for three walks within one another: instances, a mesh, and some pixels' rays in a tile.
pub const STACK_ENTRIES: usize = 3 * (MAX_DEPTH + 1) * WIDTH;

/// A child that waits its turn, with what its visitor noted about its box.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub link: Link,
    pub notes: [u32; 3],
}

pub type Stack = [Cell<Entry>];

/// What a visitor makes of the boxes in the lanes.
pub struct Verdict<L: Vector> {
    /// Those that may matter.
    pub reached: Mask<L>,
    /// A number, not negative, by which to visit the least first.
    pub order: Float<L>,
    pub notes: [Uint<L>; 3],
}

/// One camera's geometry at one time sample. Every lane holds the same.
#[derive(Clone, Copy)]
pub struct Geometry<'a, L: Vector> {
    pub context: &'a Context<L>,
    pub world: &'a World<L>,
    pub tracer: &'a WideTracer<'a>,
}

/// A tile or a packet of rays.
pub trait Visitor<L: Vector> {
    /// Learns that the next boxes hang from no entry.
    fn restart(&mut self) {}

    /// Judges world-space boxes.
    fn judge(&self, bounds: Bounds<L>) -> Verdict<L>;

    /// Whether an entry is still worth a visit, now that its turn has come. `stack` is free for a walk of its own.
    fn wants(&mut self, l: L, site: Site<L>, entry: Entry, stack: &Stack) -> bool;

    /// Sees a leaf's world-space triangles, in the lanes of `present`.
    fn visit(&mut self, l: L, site: Site<L>, entry: Entry, triangles: Triangle<L>, present: u32);

    /// Sees the shape of an instance id, which is the same in every lane.
    fn visit_shape(&mut self, l: L, id: u32, shape: &PlacedShape<L>);
}

#[lanes]
impl<'a, L: Vector> Geometry<'a, L> {
    /// Gives each running lane's ray the exact test on a triangle, and returns its best hit and its limit.
    ///
    /// Boxes that a ray enters beyond its limit cannot matter to it. The limit is negative once nothing can.
    pub fn judge(
        &self,
        l: L,
        query: &Query<L>,
        stop: Stop,
        leaf: &Leaf<L>,
        best: (Hit<L>, Float<L>),
    ) -> (Hit<L>, Float<L>) {
        improve(l, stop.settles(leaf.flags), query.judge(l, self.context, self.world, leaf, best.0), best)
    }

    /// The same for a shape.
    pub fn judge_shape(
        &self,
        l: L,
        query: &Query<L>,
        stop: Stop,
        (id, shape): (u32, &PlacedShape<L>),
        best: (Hit<L>, Float<L>),
    ) -> (Hit<L>, Float<L>) {
        let verdict = query.judge_shape(l, self.context, self.world, (id.into(), shape), best.0);
        improve(l, stop.settles(shape.code), verdict, best)
    }

    /// The tree of the flattened triangles, if there are any.
    pub fn flattened(&self) -> Option<&'a WideTree> {
        let link = first(self.world.scene.flattened);
        (link != END).then(|| &self.tracer.trees[&(link & !LEAF)])
    }

    /// Visits the overlays, the flattened triangles and the other instances.
    pub fn walk(&self, l: L, visitor: &mut impl Visitor<L>, stack: &Stack) {
        if self.context.features.overlays {
            self.walk_overlays(l, visitor, stack);
        }
        self.walk_flattened(l, visitor, stack);
        self.walk_instances(l, visitor, stack);
    }

    /// A part tree is a heap, so four of its levels at a time make a node of sixteen children.
    pub fn walk_overlays(&self, l: L, visitor: &mut impl Visitor<L>, stack: &Stack) {
        let (constants, instances) = (&self.context.constants, WideTree::default());
        let (leaves, site) = (first(constants.tree_leaves), Site::in_world(&instances));
        l.outlined(|l| {
            for nth in 0..first(self.world.overlay_count) {
                let overlay = self.world.overlay(l, nth.into());
                let tree = constants.part_tree_address(self.world.time_sample, overlay);
                let first_id = self.world.scene.instance_count + overlay * constants.slots_per_overlay;
                visitor.restart();
                let mut depth = push_parts(l, visitor, tree, [1, (leaves.ilog2() - 1) % 4 + 1], stack);
                while depth > 0 {
                    depth -= 1;
                    let (entry, free) = (stack[depth].get(), &stack[depth..]);
                    let item = entry.link ^ LEAF;
                    if !visitor.wants(l, site, entry, free) {
                        continue;
                    }
                    if item < leaves {
                        depth += push_parts(l, visitor, tree, [item, 4], free);
                        continue;
                    }
                    let slot = node_of(l, tree, item.into()).links[item as usize % 2] ^ LEAF;
                    if L::bits(self.context.excludes(l, self.world, nth.into(), slot)) == 0 {
                        self.enter_instance(l, visitor, first(first_id + slot), free);
                    }
                }
            }
        });
    }

    pub fn walk_flattened(&self, l: L, visitor: &mut impl Visitor<L>, stack: &Stack) {
        if let Some(tree) = self.flattened() {
            visitor.restart();
            self.descend(l, visitor, Site::in_world(tree), 0, stack);
        }
    }

    pub fn walk_instances(&self, l: L, visitor: &mut impl Visitor<L>, stack: &Stack) {
        visitor.restart();
        match first(self.world.scene.instanced) {
            END => {}
            leaf @ LEAF.. => self.enter_instance(l, visitor, leaf ^ LEAF, stack),
            root => self.descend(l, visitor, Site::in_world(&self.tracer.trees[&root]), 0, stack),
        }
    }

    fn enter_instance(&self, l: L, visitor: &mut impl Visitor<L>, id: u32, stack: &Stack) {
        l.outlined(|l| {
            let instance = load_instance(l, self.context, self.world, id.into());
            if L::bits(instance.is_shape()) != 0 {
                return visitor.visit_shape(l, id, &load_shape(l, self.context, self.world, id.into()));
            }
            let address = first(instance.tree);
            let is_deformed = instance.is_deformed();
            let head =
                l.all().when(is_deformed, RefittedTree { template: address.into(), ..State::zero() }, |l| {
                    RefittedTree::load(l, Buffer::Deformed, (address ^ DEFORMED).into())
                });
            let template = first(head.template);
            let (tree, shift) = (&self.tracer.trees[&(template + FIRST_NODE)], address - template);
            let at_rest = Bounds { center: tree.root[0].into(), half: tree.root[1].into() };
            let root = is_deformed.select(head.tree.bounds, at_rest);
            let placement = (id, BoxTransform::new(instance.transform, root));
            self.descend(l, visitor, Site { tree, placement: Some(&placement), shift }, 0, stack);
        });
    }

    /// Visits what lies below one node.
    pub fn descend(&self, l: L, visitor: &mut impl Visitor<L>, site: Site<L>, node: Link, stack: &Stack) {
        l.outlined(|l| {
            let depth = open(l, visitor, site, node, stack);
            self.drain(l, visitor, site, stack, depth);
        });
    }

    fn drain(&self, l: L, visitor: &mut impl Visitor<L>, site: Site<L>, stack: &Stack, mut depth: usize) {
        l.outlined(|l| {
            let l = l.all();
            while depth > 0 {
                depth -= 1;
                let (entry, free) = (stack[depth].get(), &stack[depth..]);
                if !visitor.wants(l, site, entry, free) {
                    continue;
                }
                if entry.link < LEAF {
                    depth += open(l, visitor, site, entry.link, free);
                } else if site.tree.holds_instances() {
                    self.enter_instance(l, visitor, entry.link ^ LEAF, free);
                } else {
                    let (triangles, present) = site.leaf(l, entry.link);
                    visitor.visit(l, site, entry, triangles, present);
                }
            }
        });
    }
}

/// Each running lane's best hit and limit, after a verdict on something that may settle its ray.
#[lanes]
fn improve<L: Vector>(
    l: L,
    settles: Mask<L>,
    (is_better, hit): (Mask<L>, Hit<L>),
    best: (Hit<L>, Float<L>),
) -> (Hit<L>, Float<L>) {
    let limit = settles.select(Float::from(-1.0), hit.sort_key).min(best.1);
    (is_better & L::mask(l.active())).select((hit, limit), best)
}

/// The node of a part tree that has an item's box and link.
#[lanes]
fn node_of<L: Vector>(l: L, tree: Uint<L>, item: Uint<L>) -> Node<L> {
    Node::load(l, Buffer::PartTrees, tree + (item >> 1) * Node::<L>::QUADS)
}

/// Pushes those of the items some levels below one that the visitor reaches, and counts them. They are marked as leaves,
/// since no wide tree has them.
#[lanes]
fn push_parts<L: Vector>(
    l: L,
    visitor: &impl Visitor<L>,
    tree: Uint<L>,
    [item, levels]: [u32; 2],
    stack: &Stack,
) -> usize {
    l.outlined(|l| {
        let lanes = L::uints(&LANE_INDICES.0);
        let items = (lanes & ((1 << levels) - 1)) + (item << levels);
        let [left, right] = node_of(l, tree, items).bounds;
        let bounds = items.has(1).select(right, left);
        let present = lanes.lt(1 << levels) & bounds.half.x.ge(0.0);
        push(&visitor.judge(bounds), present, &L::uint_row(items | LEAF).0, stack, |_| {})
    })
}

/// Pushes the children of a node that the visitor reaches, and counts them.
#[lanes]
fn open<L: Vector>(l: L, visitor: &impl Visitor<L>, site: Site<L>, node: Link, stack: &Stack) -> usize {
    let (bounds, node) = (site.bounds(l, node), &site.tree.nodes[node as usize]);
    push(&visitor.judge(bounds), L::uints(&node.links.0).is_nonzero(), &node.links.0, stack, |link| {
        site.tree.prefetch(link)
    })
}

/// Each child goes straight to its place, by counting those that come after it.
#[lanes]
fn push<L: Vector>(
    verdict: &Verdict<L>,
    present: Mask<L>,
    links: &[Link; WIDTH],
    stack: &Stack,
    prefetch: impl Fn(Link),
) -> usize {
    let reached = L::bits(verdict.reached & present);
    let keys = (verdict.order.to_bits() & !15) | L::uints(&LANE_INDICES.0);
    let (key_row, stack) = (L::uint_row(keys), &stack[..WIDTH]);
    let [a, b, c] = verdict.notes;
    let notes = [L::uint_row(a), L::uint_row(b), L::uint_row(c)];
    for lane in set_bits(reached) {
        prefetch(links[lane]);
        let later = (L::bits(Uint::from(key_row.0[lane]).lt(keys)) & reached).count_ones() as usize;
        stack[later % WIDTH]
            .set(Entry { link: links[lane], notes: [notes[0].0[lane], notes[1].0[lane], notes[2].0[lane]] });
    }
    reached.count_ones() as usize
}
