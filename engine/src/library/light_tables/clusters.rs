//! Builds a light tree, with the same SAH builder as the triangles' BVH.

use bitray_core::bvh::build::{Item, Serial, build};
use bitray_core::bvh::{Bounds, LEAF, Node, Shape};
use bitray_core::lanes::{Float, Host, State, Uint, Vec3};
use bitray_core::layout::{Cluster, Emitter, Quad, decode, put};
use bitray_core::math::pow2;
use bytemuck::Zeroable;

const PAIR_QUADS: usize = 2 * Cluster::<Host>::QUADS as usize;

const EMITTER_QUADS: usize = Emitter::<Host>::QUADS as usize;

/// A light to put in a tree.
pub struct Member {
    pub corners: (Vec3<Host>, Vec3<Host>),
    /// Its mean intensity, which is positive.
    pub power: f32,
    pub emitter: Emitter<Host>,
}

/// The number of quads in a tree with this many lights.
pub fn quads(members: usize) -> usize {
    members.saturating_sub(1) * PAIR_QUADS + members * EMITTER_QUADS
}

/// Appends trees to a block.
pub struct Writer<'a> {
    pub address: u32,
    pub quads: &'a mut [Quad],
    pub end: usize,
}

impl Writer<'_> {
    /// Writes a tree, and gives its root and the link to each member.
    pub fn tree(&mut self, members: &[Member]) -> (Cluster<Host>, Vec<u32>) {
        if members.is_empty() {
            return (State::zero(), Vec::new());
        }
        let mut items: Vec<_> =
            members.iter().zip(0..).map(|(member, id)| Item::new(id, member.corners)).collect();
        let mut splits = vec![Zeroable::zeroed(); items.len()];
        let built = build::<Serial>(&mut items, &mut splits, 1);
        let (mut nodes, mut links) = (vec![[0; 4]; built.nodes_end()], vec![0; members.len()]);
        let root = built.write(&mut nodes, 0, &mut |run| built.items[run.start].id);
        (self.cluster((&nodes, members), root, built.bounds(), &mut links), links)
    }

    fn cluster(
        &mut self,
        (nodes, members): (&[Quad], &[Member]),
        link: u32,
        bounds: Bounds<Host>,
        links: &mut [u32],
    ) -> Cluster<Host> {
        let at = self.end;
        let (power, link) = if link >= LEAF {
            let (id, leaf) = ((link ^ LEAF) as usize, LEAF | (self.address + at as u32));
            put(&mut self.quads[at..], members[id].emitter);
            (self.end, links[id]) = (at + EMITTER_QUADS, leaf);
            (members[id].power, leaf)
        } else {
            self.end += PAIR_QUADS;
            let node: Node<Host> = decode(&nodes[link as usize..]);
            let halves =
                [0, 1].map(|k| self.cluster((nodes, members), node.links[k].0, node.bounds[k], links));
            put(&mut self.quads[at..], halves);
            (halves[0].power.0 + halves[1].power.0, self.address + at as u32)
        };
        // The power is clamped so that a cluster's sampling importance can neither overflow nor underflow.
        Cluster { bounds, power: Float(power.clamp(pow2(-40), pow2(60))), link: Uint(link) }
    }
}
