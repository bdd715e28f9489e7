//! A backend that replaces only the trace stage, as one for ray-tracing hardware would.

use crate::corpus::verify_all;
use bitray_core::bvh::{Bounds, BoxTransform, END, LEAF, Leaf, Node, Tree, leaf_flags};
use bitray_core::camera::World;
use bitray_core::hit::Hit;
use bitray_core::kernel::{Context, Kernel, Parameters};
use bitray_core::lanes::{Float, Host, Ieee, Scalar, Uint};
use bitray_core::layout::{Buffer, Instance, NONE, Storage};
use bitray_core::surface::load_shape;
use bitray_core::trace::{Query, RayQueue, RaySource, Slabs, Stop, Tracer};
use bitray_engine::host::{self, Buffers, HostBackend, Launch, Runner};
use bitray_engine::{Device, DeviceInfo};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

type Lane<'a> = Scalar<&'a Buffers<'a>, Ieee>;

static QUEUES_TRACED: AtomicU32 = AtomicU32::new(0);

/// It is as unlike core's walk as a right one can be: it recurses in a fixed order, ignores the overlays' trees,
/// never stops early, and takes a queue from its end.
struct Recursive;

struct Walk<'a, 'b> {
    l: Lane<'a>,
    context: &'b Context<Lane<'a>>,
    world: &'b World<Lane<'a>>,
    query: &'b Query<Lane<'a>>,
    slabs: Slabs<Lane<'a>>,
    best: Hit<Lane<'a>>,
}

impl<'a> Walk<'a, '_> {
    fn descend(
        &mut self,
        link: u32,
        to_world: &dyn Fn(Bounds<Lane<'a>>) -> Bounds<Lane<'a>>,
        visit: &dyn Fn(&mut Self, u32),
    ) {
        if link >= LEAF {
            visit(self, link ^ LEAF);
        } else if link != END {
            let node = Storage::ByAddress.read(self.l, Uint(link), Node::load);
            for child in [1, 0] {
                if self.slabs.reach(to_world(node.bounds[child]), self.best.sort_key).0.0 {
                    self.descend(node.links[child].0, to_world, visit);
                }
            }
        }
    }

    fn judge_leaves(&mut self, first: u32, place: impl Fn(Leaf<Lane<'a>>) -> Leaf<Lane<'a>>) {
        for address in (first..).step_by(Leaf::<Host>::QUADS as usize) {
            let leaf = place(Storage::ByAddress.read(self.l, Uint(address), Leaf::load));
            self.best = self.query.judge(self.l, self.context, self.world, &leaf, self.best).1;
            if leaf.flags.has(leaf_flags::LAST).0 {
                return;
            }
        }
    }

    fn enter(&mut self, instance: Instance<Lane<'a>>, id: Uint<Lane<'a>>) {
        if instance.tree.0 == NONE {
            return;
        }
        if instance.is_shape().0 {
            let shape = &load_shape(self.l, self.context, self.world, id);
            self.best = self.query.judge_shape(self.l, self.context, self.world, (id, shape), self.best).1;
            return;
        }
        let tree = Storage::ByAddress.read(self.l, instance.tree, Tree::load);
        let boxes = BoxTransform::new(instance.transform, tree.bounds);
        let place = |leaf: Leaf<_>| leaf.placed(id, boxes.transform, boxes.is_mirrored);
        self.descend(tree.root.0, &|bounds| boxes.exact(bounds), &|walk, first| {
            walk.judge_leaves(first, place)
        });
    }
}

impl<'a> Tracer<Lane<'a>> for Recursive {
    fn trace(
        &self,
        l: Lane<'a>,
        context: &Context<Lane<'a>>,
        world: &World<Lane<'a>>,
        query: &Query<Lane<'a>>,
        _: Stop,
    ) -> Hit<Lane<'a>> {
        let (scene, constants) = (world.scene, &context.constants);
        let best = Hit::none(Float(query.far.0));
        let mut walk = Walk { l, context, world, query, slabs: Slabs::new(query), best };
        walk.descend(scene.flattened.0, &|bounds| bounds, &|walk, first| {
            walk.judge_leaves(first, |leaf| leaf)
        });
        walk.descend(scene.instanced.0, &|bounds| bounds, &|walk, id| {
            let address = scene.instances + id * Instance::<Host>::QUADS;
            walk.enter(Instance::load(l, Buffer::Library, address), Uint(id));
        });
        for nth in 0..world.overlay_count.0 {
            let first = world.overlay(l, Uint(nth)) * constants.slots_per_overlay;
            let is_shown = |&k: &u32| !context.excludes(l, world, Uint(nth), Uint(k)).0;
            for slot in (0..constants.slots_per_overlay.0).filter(is_shown).map(|k| first + k) {
                let address = constants.placed_address(world.time_sample, slot);
                walk.enter(Instance::load(l, Buffer::Placed, address), scene.instance_count + slot);
            }
        }
        walk.best
    }

    fn trace_queue(
        &self,
        l: Lane<'a>,
        context: &Context<Lane<'a>>,
        rays: &RayQueue<Lane<'a>>,
        index: Uint<Lane<'a>>,
    ) {
        if index.0 == 0 {
            QUEUES_TRACED.fetch_add(1, Relaxed);
            for position in (0..rays.queue.length(l).0).rev() {
                rays.trace(l, context, self, Uint(position));
            }
        }
    }
}

impl Runner for Recursive {
    type Derived = ();

    fn info(&self) -> DeviceInfo {
        DeviceInfo { backend: "recursive", name: "one lane".into(), memory: host::memory(), emulated: false }
    }

    fn run(&self, kernel: Kernel, parameters: &Parameters<Host>, launch: &Launch<()>) {
        launch.job(|memory, ()| {
            for index in 0..parameters.threads.0 {
                kernel.run_with(Lane::new(memory), self, Uint(index));
            }
        });
    }
}

#[test]
fn a_backend_with_its_own_trace_stage_reproduces_every_golden() {
    verify_all(&Device::new(HostBackend::new(Recursive)).unwrap());
    assert!(QUEUES_TRACED.load(Relaxed) > 0);
}
