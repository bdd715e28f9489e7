//! An [`Image`] pass as several small kernels, with the same bits.
//!
//! A GPU runs a kernel at half its speed or less once the code that its threads use outgrows the instruction cache, which
//! holds about two thousand instructions. A tile's hits and shadows pass between these stages in memory.

use super::image::{FirstHit, Image, PixelMean, write_color};
use crate::Fidelity;
use crate::context::{Context, Features};
use crate::hit::{Hit, Rank};
use crate::integrators::direct::{Direct, Shadows};
use crate::lanes::{Atomic, Float, Lanes, Mask, Stacks, State, Uint, Vec3, lanes};
use crate::layout::Buffer;
use crate::parameters::Arguments;
use crate::sensor::{FilmTarget, Optics, Pixel, Sample};
use crate::trace::mesh_rays::{Deferral, MeshRay, MeshRayOwner, walk_mesh_rays};
use crate::trace::{Stop, Tracer};
use crate::work_queue::WorkQueue;

/// A tag has a pixel's index in its lower bits, and the place of a shadow's code above them.
const PIXEL_BITS: u32 = 24;

/// One of a tile's launches, in order. Each has an index for every pixel, unless they [share its queue](Self::shares_queue).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageStage {
    /// Finds each pixel's hit, and queues the rays that reach a moving mesh.
    FirstHits,
    /// Walks those.
    FirstMeshes,
    /// Traces the hit's shadows, and likewise queues some.
    Shadows,
    /// Walks those.
    ShadowMeshes,
    /// Writes the outputs, but queues each pixel whose colour needs more rays.
    Outputs,
    /// Shades those.
    Remainder,
}

/// The arguments of every stage: which pixels are under way.
#[derive(Clone, Copy, State)]
pub struct ImageTile<L: Lanes> {
    /// Where a pass that writes to the film does so.
    pub film: FilmTarget<L>,
    /// The index that its first pixel has in the whole pass.
    pub first: Uint<L>,
    /// The number of its pixels.
    pub pixels: Uint<L>,
}

impl<L: Lanes> Arguments<L> for ImageTile<L> {}

#[lanes]
impl<L: Lanes> ImageTile<L> {
    /// The most pixels in one.
    pub const MAX_PIXELS: u32 = 1 << PIXEL_BITS;

    /// The first words of [`Buffer::Counters`], which are its queues' and must start at 0. Each pixel's shadows follow.
    pub const COUNTERS: u32 = 3 * WorkQueue::<L>::COUNTERS;

    /// The quads of [`Buffer::Paths`] for each pixel: its hit, and its rows in the longest queue that these stages fill.
    pub fn quads(stages: impl Iterator<Item = ImageStage>, bin_grids: u32) -> u32 {
        let row = |stage| match stage {
            ImageStage::FirstMeshes => MeshRay::<L>::QUADS,
            ImageStage::ShadowMeshes => MeshRay::<L>::QUADS * (bin_grids - 1),
            _ => u32::from(stage == ImageStage::Remainder),
        };
        Hit::<L>::QUADS + stages.map(row).fold(0, u32::max)
    }

    /// The queue that a stage empties. They take turns with one table.
    fn queue(&self, context: &Context<L>, stage: ImageStage) -> WorkQueue<L> {
        let counters = (stage as u32 / 2 * WorkQueue::<L>::COUNTERS).into();
        let each = if stage == ImageStage::ShadowMeshes { context.constants.bin_grids - 1 } else { 1.into() };
        WorkQueue { counters, table: self.pixels, capacity: self.pixels * each }
    }

    fn hit(&self, l: L, pixel: Uint<L>) -> Hit<L> {
        Hit::load(l, Buffer::Paths, pixel)
    }

    fn shadow_word(&self, pixel: Uint<L>) -> Uint<L> {
        pixel + Self::COUNTERS
    }
}

#[lanes]
impl ImageStage {
    /// All of them, in order.
    pub const ALL: [Self; 6] = [
        Self::FirstHits,
        Self::FirstMeshes,
        Self::Shadows,
        Self::ShadowMeshes,
        Self::Outputs,
        Self::Remainder,
    ];

    /// Whether a pass has it.
    pub fn is_needed(self, features: Features, Image { fidelity, .. }: Image) -> bool {
        match self {
            Self::FirstHits | Self::Outputs => true,
            Self::FirstMeshes => features.camera_bins && features.moving_meshes,
            Self::Shadows => fidelity == Fidelity::VeryHigh,
            Self::ShadowMeshes => {
                features.light_bins && features.moving_meshes && !features.has_translucent_shadows()
            }
            Self::Remainder => {
                let may_split_lights = fidelity == Fidelity::VeryHigh && !features.light_bins;
                fidelity >= Fidelity::High && (features.mirrors || features.translucency || may_split_lights)
            }
        }
    }

    /// Whether it walks a queue of mesh rays.
    pub fn walks_meshes(self) -> bool {
        matches!(self, Self::FirstMeshes | Self::ShadowMeshes)
    }

    /// Whether any number of indices can share its work. That takes a level of nesting, which the last has to spare only
    /// with no alpha masks, and with hard, opaque shadows that fit in a word.
    pub fn shares_queue(self, features: Features) -> bool {
        let has_simple_shadows = features.phong.is_on
            && !features.has_translucent_shadows()
            && (features.light_bins || !features.phong.shadows);
        self.walks_meshes() || (self == Self::Remainder && has_simple_shadows && !features.alpha_masks)
    }

    pub(super) fn run<L: Stacks>(
        self,
        l: L,
        (context, image): (&Context<L>, Image),
        tracer: &impl Tracer<L>,
        index: Uint<L>,
    ) {
        let tile = &ImageTile::read(l);
        if self.walks_meshes() {
            return walk_mesh_rays(
                l,
                context,
                (&tile.queue(context, self), &Owner { context, tile, stage: self }),
                index,
            );
        }
        let run = |l: L, index| l.outlined(|l| self.run_pixel(l, (context, image), tracer, tile, index));
        if self.shares_queue(context.features) {
            l.for_each(tile.queue(context, self).share(l, index), run)
        } else {
            run(l, index)
        }
    }

    fn run_pixel<L: Stacks>(
        self,
        l: L,
        (context, image): (&Context<L>, Image),
        tracer: &impl Tracer<L>,
        tile: &ImageTile<L>,
        index: Uint<L>,
    ) {
        let (exists, own) = self.pixel_of(l, context, tile, index);
        let (in_image, pixel) = image.locate(l, &context.constants, &tile.film, tile.first + own);
        // Only pixels that are due get into a queue.
        let is_due =
            (in_image & pixel.wants(l, &context.constants, image.outputs)) | (self == Self::Remainder);
        l.when(exists & is_due, (), |l| {
            let sample = &image.sample(l, context, &pixel, 0.into());
            let ray = Optics::new(context, &sample.view).ray(l, sample.position(pixel.place));
            let stage = PixelStage { context, image, tile, tracer, pixel: &pixel, own };
            if self == Self::FirstHits {
                let deferral = stage.deferral(Self::FirstMeshes, sample);
                let hit = image.first_hit(l, context, tracer, (&pixel, sample, &ray), deferral);
                return hit.store(l, Buffer::Paths, own);
            }
            let first = &FirstHit { sample, ray, hit: tile.hit(l, own) };
            match self {
                Self::Shadows => stage.shadows(l, first),
                Self::Outputs => stage.outputs(l, first),
                _ => {
                    _ = image.shade_color(
                        l,
                        context,
                        tracer,
                        &pixel,
                        (first, stage.known_shadows(l)),
                        PixelMean::zero(),
                    )
                }
            }
        });
    }

    /// Whether an index has a pixel, and that pixel's index in the tile.
    fn pixel_of<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        tile: &ImageTile<L>,
        index: Uint<L>,
    ) -> (Mask<L>, Uint<L>) {
        if self != Self::Remainder {
            return (true.into(), index);
        }
        let queue = tile.queue(context, self);
        let exists = index.lt(queue.length(l)) | self.shares_queue(context.features);
        (exists, l.when(exists, 0.into(), |l| l.load_row::<1>(queue.row(index))[0][0]))
    }
}

/// One pixel in a stage.
struct PixelStage<'a, L: Lanes, T> {
    context: &'a Context<L>,
    image: Image,
    tile: &'a ImageTile<L>,
    tracer: &'a T,
    pixel: &'a Pixel<'a, L>,
    /// Its index in the tile.
    own: Uint<L>,
}

#[lanes]
impl<L: Lanes, T: Tracer<L>> PixelStage<'_, L, T> {
    fn deferral(&self, stage: ImageStage, sample: &Sample<L>) -> Option<Deferral<L>> {
        let view = self.context.constants.view_index(sample.view.world.time_sample, self.pixel.camera);
        let deferral = Deferral {
            queue: self.tile.queue(self.context, stage),
            is_allowed: true.into(),
            view,
            tag: self.own,
        };
        stage.is_needed(self.context.features, self.image).then_some(deferral)
    }

    fn shadows(&self, l: L, first: &FirstHit<L>) {
        let (direct, hit) = self.image.direct(l, self.context, self.tracer, self.pixel, first);
        let deferral = self.deferral(ImageStage::ShadowMeshes, first.sample);
        let word = direct.first_shadows(l, &first.ray, hit, deferral.map(|deferral| (deferral, PIXEL_BITS)));
        l.store_words(Buffer::Counters, self.tile.shadow_word(self.own), &[word]);
    }

    fn known_shadows(&self, l: L) -> Option<Uint<L>> {
        let has_shadows = self.image.fidelity == Fidelity::VeryHigh;
        has_shadows.then(|| l.load(Buffer::Counters, self.tile.shadow_word(self.own)))
    }

    fn outputs(&self, l: L, first: &FirstHit<L>) {
        let Self { context, image, tile, tracer, pixel, own } = *self;
        if image.fidelity < Fidelity::High {
            image.shade(l, context, tracer, pixel, first, PixelMean::zero());
            return;
        }
        image.write_geometry(l, context, tracer, pixel, first);
        let (direct, hit) = image.direct(l, context, tracer, pixel, first);
        let direct = Direct { known_shadows: self.known_shadows(l), ..direct };
        let (is_final, radiance) =
            direct.first_radiance(l, first.sample.position(pixel.place), &first.ray, hit);
        let wanted = image.wants_color(l, context, pixel);
        let radiance = first.ray.exists.select(radiance, Vec3::splat(0.0));
        l.when(wanted & is_final, (), |l| write_color(l, context, pixel, radiance));
        l.when(wanted & !is_final, (), |l| {
            let queue = tile.queue(context, ImageStage::Remainder);
            l.store_row(queue.row(queue.push(l)), &[[own; 4]], 1);
        });
    }
}

/// What a stage that walks meshes knows of their rays.
struct Owner<'a, L: Lanes> {
    context: &'a Context<L>,
    tile: &'a ImageTile<L>,
    stage: ImageStage,
}

#[lanes]
impl<L: Lanes> MeshRayOwner<L> for Owner<'_, L> {
    fn stop(&self) -> Stop {
        if self.stage == ImageStage::FirstMeshes { Stop::Nearest } else { Stop::Any }
    }

    fn progress(&self, l: L, tag: Uint<L>, far: Float<L>) -> (Rank<L>, Hit<L>) {
        let hit = self.tile.hit(l, tag & (ImageTile::<L>::MAX_PIXELS - 1));
        match self.stop() {
            Stop::Nearest => (Rank::beyond(self.context.constants.near), hit),
            _ => (hit.rank().leaving(), Hit::none(far)),
        }
    }

    fn answer(&self, l: L, tag: Uint<L>, hit: Hit<L>) {
        let pixel = tag & (ImageTile::<L>::MAX_PIXELS - 1);
        l.when(hit.exists(), (), |l| match self.stop() {
            Stop::Nearest => hit.store(l, Buffer::Paths, pixel),
            _ => {
                let blocked = Shadows::blocked(tag >> PIXEL_BITS);
                l.atomic(Atomic::Or, Buffer::Counters, self.tile.shadow_word(pixel), blocked);
            }
        });
    }
}
