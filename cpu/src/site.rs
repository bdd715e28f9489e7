//! A wide tree as a walk meets it: in the world, or under an instance whose mesh may have deformed.
//!
//! A deformed mesh keeps the links of its wide tree. Its boxes and triangles are gathered from core's refitted binary one.

use crate::simd::{LANE_INDICES, Vector};
use crate::tree::{Link, WideTree, triangles};
use bitray_core::bvh::{Bounds, BoxTransform, Leaf};
use bitray_core::hit::Triangle;
use bitray_core::lanes::{State, Uint, lanes};
use bitray_core::layout::{Buffer, DEFORMED, Storage};

/// A tree, and where it stands if that is not the world's frame.
#[derive(Clone, Copy)]
pub struct Site<'a, L: Vector> {
    pub tree: &'a WideTree,
    /// The instance id, and its transform.
    pub placement: Option<&'a (u32, BoxTransform<L>)>,
    /// What takes an address in the library's tree to that in the refitted one, or 0.
    pub shift: u32,
}

#[lanes]
impl<'a, L: Vector> Site<'a, L> {
    pub fn in_world(tree: &'a WideTree) -> Self {
        Self { tree, placement: None, shift: 0 }
    }

    /// The world-space boxes of a node's children.
    pub fn bounds(&self, l: L, node: Link) -> Bounds<L> {
        let Some((_, boxes)) = self.placement else { return self.tree.nodes[node as usize].bounds() };
        if self.shift == 0 {
            return boxes.loose(self.tree.nodes[node as usize].bounds());
        }
        l.all().outlined(|l| {
            let addresses = L::uints(&self.tree.box_addresses[node as usize].0);
            let quads = l.load_quads::<2>(Buffer::Deformed, (addresses + self.shift) ^ DEFORMED);
            // Nodes start on even quads, and their second box in the middle of the next one.
            let words = quads.as_flattened();
            boxes.loose(addresses.has(1).select(Bounds::from_words(&words[2..]), Bounds::from_words(words)))
        })
    }

    /// A leaf's world-space triangles, and the bits of the lanes that hold one.
    pub fn leaf(&self, l: L, link: Link) -> (Triangle<L>, u32) {
        let Some((_, boxes)) = self.placement else { return self.tree.leaf(link) };
        let (local, present) = match self.shift {
            0 => self.tree.leaf(link),
            _ => l.all().outlined(|l| {
                let count = triangles(link).len() as u32;
                let lanes = L::uints(&LANE_INDICES.0).signed_min(count - 1);
                let records = lanes * Leaf::<L>::QUADS + (self.first_record(link) ^ DEFORMED);
                (Leaf::load(l, Buffer::Deformed, records).corners, (1 << count) - 1)
            }),
        };
        (local.to_world(boxes.transform), present)
    }

    /// The address of the record of a leaf's first triangle.
    pub fn first_record(&self, link: Link) -> u32 {
        self.tree.first_record(link).wrapping_add(self.shift)
    }
}

/// The record at each running lane's address, in the library or in a refitted tree.
#[lanes]
pub fn gather_leaves<L: Vector>(l: L, addresses: Uint<L>) -> Leaf<L> {
    if L::bits(addresses.has(DEFORMED)) & l.active() == 0 {
        return l.gather_leaves(addresses);
    }
    load_leaves(l, addresses)
}

/// The same, out of line.
#[lanes]
fn load_leaves<L: Vector>(l: L, addresses: Uint<L>) -> Leaf<L> {
    Storage::ByAddress.read(l, addresses, |l, buffer, at| Leaf::load(l, buffer, at))
}

/// The record at one address, in every lane.
#[lanes]
pub fn broadcast_leaf<L: Vector>(l: L, address: u32) -> Leaf<L> {
    match address & DEFORMED {
        0 => Leaf::load(l.all(), Buffer::Library, address.into()),
        _ => load_leaves(l.all(), address.into()),
    }
}
