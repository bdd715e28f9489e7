//! The builder makes a valid tree of anything, and the same one however its work is shared.

use crate::support::point;
use bitray_core::bvh::build::{Extent, Fork, Item, Serial, build};
use bitray_core::bvh::{Bounds, END, LEAF, MAX_DEPTH, Node, Shape};
use bitray_core::lanes::Host;
use bitray_core::layout::{Quad, decode};
use bitray_core::math::pow2;
use bitray_core::rng::Xorshift32;
use bitray_core::xyz::{self, Xyz};
use bytemuck::Zeroable;

const ADDRESS: u32 = 40;
const LEAF_ITEMS: usize = 4;

/// Runs the second job first.
struct Backward;

impl Fork for Backward {
    fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        let second = b();
        (a(), second)
    }
}

struct Threads;

impl Fork for Threads {
    fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        std::thread::scope(|scope| {
            let (first, second) = (scope.spawn(a), b());
            (first.join().unwrap(), second)
        })
    }
}

#[derive(PartialEq)]
struct Tree {
    root: u32,
    nodes: Vec<Quad>,
    leaves: Vec<Vec<u32>>,
}

impl Tree {
    fn new<F: Fork>(boxes: &[[Xyz; 2]]) -> Self {
        let item = |(&[low, high], id): (&[Xyz; 2], u32)| Item { extent: Extent::new(low, high), id };
        let mut items: Vec<_> = boxes.iter().zip(0..).map(item).collect();
        let mut splits = vec![Zeroable::zeroed(); boxes.len()];
        let built = build::<F>(&mut items, &mut splits, LEAF_ITEMS);
        let (mut nodes, mut leaves) =
            (vec![[0; 4]; built.node_count() * Node::<Host>::QUADS as usize], Vec::new());
        let root = built.write(&mut nodes, ADDRESS, &mut |run| {
            leaves.push(built.items[run].iter().map(|item| item.id).collect());
            leaves.len() as u32 - 1
        });
        Self { root, nodes, leaves }
    }

    /// The items below a link, after checking the depth, the leaves' sizes and that each box holds its items.
    fn items(&self, link: u32, depth: usize, boxes: &[[Xyz; 2]]) -> Vec<u32> {
        assert!(depth <= MAX_DEPTH);
        if link >= LEAF {
            let leaf = &self.leaves[(link - LEAF) as usize];
            assert!((1..=LEAF_ITEMS).contains(&leaf.len()));
            return leaf.clone();
        }
        let node: Node<Host> = decode(&self.nodes[(link - ADDRESS) as usize..]);
        let children = node.links.map(|link| self.items(link.0, depth + 1, boxes));
        for (bounds, ids) in node.bounds.into_iter().zip(&children) {
            assert!(ids.iter().flat_map(|&id| boxes[id as usize]).all(|corner| holds(bounds, corner)));
        }
        children.concat()
    }
}

fn holds(bounds: Bounds<Host>, corner: Xyz) -> bool {
    let [center, half] = [bounds.center, bounds.half].map(|vector| Xyz::from(vector).map(f64::from));
    (0..3).all(|k| (f64::from(corner[k]) - center[k]).abs() < half[k])
}

fn check(boxes: &[[Xyz; 2]]) {
    let tree = Tree::new::<Serial>(boxes);
    let mut ids = if tree.root == END { Vec::new() } else { tree.items(tree.root, 0, boxes) };
    ids.sort_unstable();
    assert!(ids.into_iter().eq(0..boxes.len() as u32));
}

fn around(center: Xyz, half: Xyz) -> [Xyz; 2] {
    [xyz::sub(center, half.map(f32::abs)), xyz::add(center, half.map(f32::abs))]
}

/// Boxes of every size from none to the world's, in every place, with repeats.
fn garbage(rng: &mut Xorshift32, count: usize) -> Vec<[Xyz; 2]> {
    let (mut boxes, least) = (Vec::new(), rng.uniform_int(-126, 20));
    while boxes.len() < count {
        let [place, size] = [(); 2].map(|()| pow2(rng.uniform_int(least, 23)));
        let half = point(rng, size).map(|value| value * rng.uniform_int(0, 1) as f32);
        boxes.extend([around(point(rng, place), half)].repeat(rng.uniform_int(-9, 9).max(1) as usize));
    }
    boxes.truncate(count);
    boxes
}

#[test]
fn garbage_makes_a_valid_tree() {
    let mut rng = Xorshift32::new(1);
    (0..1000).for_each(|count| check(&garbage(&mut rng, count)));
}

#[test]
fn lopsided_geometry_makes_a_tree_of_bounded_depth() {
    let sizes = || (-100..24).map(pow2).flat_map(|size| [1.0, 1.3, 1.6].map(|factor| size * factor));
    let on_axes = |size: f32| [0, 1, 2].map(|axis| [0, 1, 2].map(|k| if k == axis { size } else { 0.0 }));
    check(&sizes().map(|size| around([size; 3], [size / 4.0; 3])).collect::<Vec<_>>());
    check(&sizes().map(|size| around([0.0; 3], [size; 3])).collect::<Vec<_>>());
    check(&sizes().flat_map(on_axes).map(|place| around(place, [0.0; 3])).collect::<Vec<_>>().repeat(9));
    check(&vec![around([1.0; 3], [1.0; 3]); 10_000]);
}

#[test]
fn the_tree_does_not_depend_on_how_work_is_shared() {
    let mut rng = Xorshift32::new(2);
    let mut boxes = garbage(&mut rng, 20_000);
    boxes.extend((0..130_000).map(|_| around(point(&mut rng, 10.0), point(&mut rng, 0.1))));
    let serial = Tree::new::<Serial>(&boxes);
    assert!(serial == Tree::new::<Backward>(&boxes) && serial == Tree::new::<Threads>(&boxes));
    check(&boxes);
}
