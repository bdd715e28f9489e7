//! Fills the [bins](crate::trace::bins) of each view's camera and lights. It only culls, so it errs on the wide side.

use crate::bvh::Tree;
use crate::camera::View;
use crate::context::{Context, Features, FrameConstants, SceneView};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Bounds, Buffer, Instance, LightKind, NONE, Placed, ShapeKind};
use crate::light;
use crate::math::pow2;
use crate::sampling::Frame;
use crate::shape::{Hull, LEAST_HALF_SIZE};
use crate::trace::bins::{Bins, Grid, SIDE};

/// A bound on how far a hit can lie from its surface and from its ray, as a share of their coordinates.
const TOLERANCE: f32 = pow2(-17);

/// A light's grid is fitted to this many of the parts.
const SAMPLED_PARTS: u32 = 16;

/// A light's grid serves points this many times as far away as the parts are spread.
const MAX_RANGE: f32 = 512.0;

/// The rectangle that has no cell. Its bytes are the first column and row, and how far the last are from the far side.
const NOWHERE: u32 = 0x7F7F;

/// A launch of [`Kernel::Bin`](super::Kernel::Bin), in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinStage {
    /// Sets up each grid.
    Grids,
    /// Finds the rectangle of cells that each part covers in each.
    Rectangles,
    /// Gathers those into the bits of each column and row.
    Lines,
}

#[lanes]
impl BinStage {
    /// All of them, in order.
    pub const ALL: [Self; 3] = [Self::Grids, Self::Rectangles, Self::Lines];

    /// The number of its indices for each grid, whose lines have so many words.
    pub fn indices<L: Lanes>(self, words: Uint<L>) -> Uint<L> {
        match self {
            Self::Grids => 1.into(),
            Self::Rectangles => words * 32,
            Self::Lines => words * (SIDE + 1),
        }
    }

    pub(super) fn run<L: Lanes>(self, l: L, context: &Context<L>, index: Uint<L>) {
        let constants = &context.constants;
        let (number, own) = index.div_rem(self.indices(constants.bin_words));
        let (view, source) = number.div_rem(constants.bin_grids);
        let scene = SceneView { context, view: &View::at(l, view) };
        let bins = Bins::new(constants, view, source);
        match self {
            Self::Grids => {
                let camera = camera_grid(constants, scene.view);
                let is_light = (source - 1).lt(scene.view.light_count);
                let grid = l.when(is_light, camera, |l| light_grid(l, scene, source - 1));
                grid.store(l, Buffer::Bins, bins.address);
            }
            Self::Rectangles => {
                let slot = slot_of(l, scene, own);
                let rectangle = l.when(slot.ne(NONE), NOWHERE.into(), |l| {
                    rectangle(l, scene, &bins.grid(l), source.eq(0), slot)
                });
                l.store_words(Buffer::Bins, bins.rectangles() * 4 + own, &[rectangle]);
            }
            Self::Lines => fill_line(l, scene, &bins, own),
        }
    }
}

/// The slot among all overlays that has a bit of a view's lines; `NONE` if there is none, or the camera excludes it.
#[lanes]
fn slot_of<L: Lanes>(l: L, SceneView { context, view }: SceneView<L>, bit: Uint<L>) -> Uint<L> {
    let (constants, world) = (&context.constants, &view.world);
    let (nth, slot) = bit.div_rem(constants.mask_words() * 32);
    l.when(nth.lt(world.overlay_count) & slot.lt(constants.slots_per_overlay), NONE.into(), |l| {
        let first = world.overlay(l, nth) * constants.slots_per_overlay;
        context.excludes(l, world, nth, slot).select(Uint::from(NONE), first + slot)
    })
}

#[lanes]
fn placed<L: Lanes>(l: L, SceneView { context, view }: SceneView<L>, slot: Uint<L>) -> Placed<L> {
    Placed::load(l, Buffer::Placed, context.constants.placed_address(view.world.time_sample, slot))
}

/// Its coordinates are pixels.
#[lanes]
fn camera_grid<L: Lanes>(constants: &FrameConstants<L>, view: &View<L>) -> Grid<L> {
    let (pinhole, [across, down]) = (&view.pinhole, view.pinhole.steps);
    let [width, height] = each(constants.size, |side| side.to_float());
    let widest = (pinhole.corner.abs() + across.abs() * width + down.abs() * height).greatest();
    let skew = across.normalize().cross(down.normalize()).reach().max(pow2(-20)).recip();
    Grid {
        origin: pinhole.origin,
        rows: pinhole.projection(),
        spread: (1.0 + widest) * skew * TOLERANCE,
        ..State::zero()
    }
}

#[lanes]
fn light_grid<L: Lanes>(l: L, scene: SceneView<L>, index: Uint<L>) -> Grid<L> {
    let (light, (center, radius)) = (light::load(l, scene, index), parts_ball(l, scene));
    let is_local = light.kind.eq(LightKind::Local as u32);
    let offset = center - light.position;
    let axis = is_local.select(offset, light.direction).normalize_or([0.0, 0.0, 1.0].into());
    let zoom = is_local.select(offset.dot(axis).over(radius).clamp(0.5, pow2(20)), radius.recip());
    let [across, down] = each([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], |local| {
        Frame::around(axis).world(local.into()) * (zoom * (SIDE / 2) as f32)
    });
    let local = Grid {
        origin: light.position,
        rows: [across, down, axis],
        depth: 0.0.into(),
        range: radius * MAX_RANGE + offset.reach() * 2.0,
        spread: TOLERANCE.into(),
        margin: light.radius * (1.0 + pow2(-10)),
    };
    // The farther a point is from a part, the more a soft sun spreads its shadow rays.
    let distant = Grid {
        origin: center,
        rows: [across, down, Vec3::splat(0.0)],
        depth: 1.0.into(),
        range: radius * Float::from(0.125).over(light.radius).clamp(2.0, MAX_RANGE),
        spread: light.radius.min(1.0) * 2.0 + TOLERANCE,
        margin: 0.0.into(),
    };
    is_local.select(local, distant)
}

/// A ball around most of a view's parts, leaving out planes. Whatever lies outside it shares the grid's outer cells.
#[lanes]
fn parts_ball<L: Lanes>(l: L, scene: SceneView<L>) -> (Vec3<L>, Float<L>) {
    let (constants, nothing) = (&scene.context.constants, Bounds::<L>::empty().extent());
    let slots = scene.view.world.overlay_count * constants.slots_per_overlay;
    let count = slots.signed_min(SAMPLED_PARTS);
    let ((low, high), least) = l.fold(count, (nothing, Float::from(pow2(24))), |l, k, so_far| {
        let (nth, slot) = (k * slots / count).div_rem(constants.slots_per_overlay);
        let first = scene.view.world.overlay(l, nth) * constants.slots_per_overlay;
        let Placed { instance, bounds: Bounds { center, half }, is_shape, .. } =
            placed(l, scene, first + slot);
        let counts = instance.tree.ne(NONE) & !(is_shape & ShapeKind::is_plane(instance.tree));
        let ((low, high), least) = so_far;
        counts.select(((low.min(center), high.max(center)), least.min(half.greatest())), so_far)
    });
    let half = (high - low).max(Vec3::splat(0.0)) * 0.5;
    ((low + high) * 0.5, (half.dot(half).sqrt() * 1.25 + least * 2.0).max(pow2(-20)))
}

/// The packed rectangle of the cells from which rays can hit a slot's part.
#[lanes]
fn rectangle<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    grid: &Grid<L>,
    is_camera: Mask<L>,
    slot: Uint<L>,
) -> Uint<L> {
    let (constants, Placed { instance, bounds, is_shape, .. }) =
        (&scene.context.constants, placed(l, scene, slot));
    l.when(instance.tree.ne(NONE), NOWHERE.into(), |l| {
        let reach = ((bounds.center - grid.origin).abs() + bounds.half).greatest();
        let rounding = grid.origin.reach() * pow2(-18) + 4.0 * LEAST_HALF_SIZE;
        let margin = (grid.range + reach) * grid.spread + grid.margin + rounding;
        let projection =
            Projection { hull: hull(l, scene.context.features, &instance, is_shape), grid, margin };
        let (is_bounded, spans) = projection.spans();

        let [x, y] = each([0, 1], |axis| {
            // A camera's samples keep clear of their pixels' edges.
            let inset = constants.grid_step * 0.5 - pow2(-6);
            let insets = is_camera.select([inset, -inset], [Float::from((SIDE / 2) as f32); 2]);
            let [first, last] = each([0, 1], |end| (spans[axis][end] + insets[end]).floor());
            let [first, last] = is_bounded.select([first, last], [0.0.into(), pow2(20).into()]);
            let end = is_camera.select(constants.size[axis], SIDE).to_float() - 1.0;
            let shift = is_camera.select(constants.bin_shifts[axis], 0);
            let [from, to] = each([first, last], |place| place.clamp(0.0, end).truncate() >> shift);
            (first.max(0.0).le(last.min(end)), from | ((SIDE - 1 - to) << 16))
        });
        let is_seen =
            l.when(is_camera, true.into(), |_| x.0 & y.0 & projection.meets_frustum(constants.size));
        is_seen.select(x.1 | (y.1 << 8), NOWHERE)
    })
}

#[lanes]
fn hull<L: Lanes>(l: L, features: Features, instance: &Instance<L>, is_shape: Mask<L>) -> Hull<L> {
    l.either(
        is_shape,
        |_| Hull::of_shape(instance),
        |l| {
            Hull::of_box(
                instance.transform,
                features.mesh_storage().read(l, instance.tree, Tree::load).bounds,
            )
        },
    )
}

/// A hull that has grown by a margin along each axis, as a grid sees it.
struct Projection<'a, L: Lanes> {
    hull: Hull<L>,
    grid: &'a Grid<L>,
    margin: Float<L>,
}

#[lanes]
impl<L: Lanes> Projection<'_, L> {
    /// The middle of a linear function's values over it, and how far they spread from that.
    fn values(&self, row: Vec3<L>) -> (Float<L>, Float<L>) {
        let spread = self.hull.support(row) + row.abs().dot(Vec3::splat(self.margin));
        (row.dot(self.hull.transform.origin - self.grid.origin), spread)
    }

    /// Whether it lies to one side of the grid's origin, and then its least and greatest coordinate along each axis.
    fn spans(&self) -> (Mask<L>, [[Float<L>; 2]; 2]) {
        let (rows, (depth, depth_spread)) = (self.grid.rows, self.values(self.grid.rows[2]));
        let depth = depth + self.grid.depth;
        let (nearest, least) = (depth.abs() - depth_spread, pow2(-40));
        let spans = each([rows[0], rows[1]], |row| {
            let middle = (self.values(row).0 * depth.abs().max(least).recip()).clamp(-pow2(30), pow2(30));
            // Its width across the line to its centre, projected at its nearest depth.
            let width = self.values(row - rows[2] * (middle * depth.robust_sign())).1;
            let radius = width * nearest.max(least).recip() * (1.0 + pow2(-10));
            [middle - radius, middle + radius]
        });
        (nearest.gt(least), spans)
    }

    /// Whether it reaches inside each plane around a camera's image.
    fn meets_frustum(&self, size: [Uint<L>; 2]) -> Mask<L> {
        let [x, y, depth] = self.grid.rows;
        let mut meets = Mask::from(true);
        for inward in [depth, x, y, depth * size[0].to_float() - x, depth * size[1].to_float() - y] {
            let (middle, spread) = self.values(inward);
            meets = meets & (middle + spread).ge(0.0);
        }
        meets
    }
}

/// Writes one word of a column and of the row with the same number.
#[lanes]
fn fill_line<L: Lanes>(l: L, scene: SceneView<L>, bins: &Bins<L>, index: Uint<L>) {
    const SIGNS: u32 = 0x8080_8080;
    let (line, word) = index.div_rem(bins.words);
    // One subtraction compares all four bytes: each keeps its top bit if the line is on the inner side of its edge.
    let place =
        line.lt(SIDE).select(line * 0x0101 + (SIDE - 1 - line) * 0x0101_0000, (SIDE - 1) * 0x0101_0101);
    let [columns, rows] = l.fold(4.into(), [Uint::from(0); 2], |l, byte, [columns, rows]| {
        let mut bits = Uint::from(0);
        for rectangle in
            l.load_quads::<2>(Buffer::Bins, bins.rectangles() + word * 8 + byte * 2).as_flattened()
        {
            let inside = (place | SIGNS) - *rectangle;
            bits = (bits >> 1) | (inside & (inside >> 16) & 0x8080);
        }
        [columns | ((bits & 0xFF) << (byte * 8)), rows | ((bits >> 8) << (byte * 8))]
    });
    let cell = bins.cell([line; 2]);
    l.store_words(Buffer::Bins, cell.column + word, &[columns]);
    l.store_words(Buffer::Bins, cell.row + word, &[rows]);
    l.when(line.eq(SIDE), (), |l| {
        let (constants, world) = (&scene.context.constants, &scene.view.world);
        let (nth, own) = word.div_rem(constants.mask_words());
        let overlay = l.when(nth.lt(world.overlay_count), 0.into(), |l| world.overlay(l, nth));
        l.store_words(
            Buffer::Bins,
            cell.first_slots + word,
            &[overlay * constants.slots_per_overlay + own * 32],
        );
    });
}
