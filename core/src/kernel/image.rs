//! From a pixel's samples to its outputs.
//!
//! A backend that finds first hits its own way calls [`Image::sample`], [`Image::shade`] and
//! [`Image::resolve`] as [`Image::render`] does.

use super::{flow, labels};
use crate::color::{Mean, encode_srgb, linearize};
use crate::context::{Context, FrameConstants, SceneView};
use crate::hit::Hit;
use crate::integrators::direct::Direct;
use crate::lanes::{Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::NONE;
use crate::parameters::Arguments;
use crate::sensor::{CameraRay, FilmTarget, Noise, Optics, Pixel, Sample};
use crate::trace::bins::Cell;
use crate::trace::mesh_rays::Deferral;
use crate::trace::{Shortcuts, Stop, Tracer};
use crate::{Fidelity, Output, Outputs};

/// The width and height of the block of pixels that 32 consecutive indices of an image kernel cover.
pub const BLOCK: [u32; 2] = [8, 4];

/// One pass over every pixel.
///
/// Its outputs must share their first hits: forward flow has a pass of its own, and so has multisampled colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// What it writes.
    pub outputs: Outputs,
    /// How it shades colour.
    pub fidelity: Fidelity,
    /// Whether it takes every anti-aliasing and blur sample, or just the centre at shutter close.
    pub multisampled: bool,
    /// Whether it writes radiance or backward flow to the film, for every camera that has colour.
    pub to_film: bool,
}

/// A sample's ray for one pixel, and the first thing that it hits.
pub struct FirstHit<'a, L: Lanes> {
    /// The sample.
    pub sample: &'a Sample<L>,
    /// Its ray.
    pub ray: CameraRay<L>,
    /// Its hit.
    pub hit: Hit<L>,
}

/// The running mean of a pixel's radiance.
#[derive(Clone, Copy, State)]
pub struct PixelMean<L: Lanes> {
    /// Each anti-aliasing grid is averaged first, so that motion blur changes no bit where nothing moves.
    over_grid: Mean<L>,
    over_time: Mean<L>,
}

#[lanes]
pub(super) fn write_color<L: Lanes>(l: L, context: &Context<L>, pixel: &Pixel<L>, color: Vec3<L>) {
    l.outlined(|l| {
        let is_displayed = context.is_phong();
        let needs_linear = pixel.outputs.contains(Output::Radiance) || context.features.noise;
        let linear = if is_displayed && needs_linear { color.map(|value| linearize(value)) } else { color };
        let bits = each(linear.flush_to_zero().to_array(), |value| value.to_bits());
        pixel.write(l, &context.constants, Output::Radiance, |_| bits);
        if pixel.outputs.intersects(Outputs::DISPLAYED) {
            let noisy = Noise::color(l, context, pixel, linear);
            let is_changed = (noisy - linear).flush_to_zero().reach().gt(0.0) & context.features.noise;
            let shown = color.map(|value| value.clamp(0.0, 1.0).flush_to_zero());
            let encoded =
                l.when(is_changed | !is_displayed, shown, |_| noisy.map(|value| encode_srgb(value)));
            pixel.write_encoded(l, &context.constants, encoded, 1.0.into());
        }
    });
}

#[lanes]
impl Image {
    /// Renders the pixel of one index.
    pub fn run<L: Lanes>(self, l: L, context: &Context<L>, tracer: &impl Tracer<L>, index: Uint<L>) {
        let target = FilmTarget::read(l);
        let (in_image, pixel) = self.locate(l, &context.constants, &target, index);
        l.when(in_image & pixel.wants(l, &context.constants, self.outputs), (), |l| {
            self.render(l, context, tracer, &pixel)
        });
    }

    /// Whether an index lies within its image, and its pixel.
    pub(super) fn locate<'a, L: Lanes>(
        self,
        l: L,
        constants: &FrameConstants<L>,
        target: &'a FilmTarget<L>,
        index: Uint<L>,
    ) -> (Mask<L>, Pixel<'a, L>) {
        let [across, down] =
            each([0, 1], |axis| (constants.size[axis] + (BLOCK[axis] - 1)) >> BLOCK[axis].ilog2());
        // Two divisions cost a tenth of a simple ray, and most images' sides are powers of two.
        let ([to_row, to_camera], block) = (constants.block_shifts, index >> 5);
        let [block_row, camera] =
            l.when(to_row.eq(NONE), [block >> (to_row & 31), block >> to_camera], |_| {
                [block / across, block / across / down]
            });
        let (column, row) = (block - block_row * across, block_row - camera * down);
        // A GPU serves loads to eight threads at a time, and a compact patch of pixels touches fewer BVH nodes.
        let place =
            [column * BLOCK[0] + ((index & 3) | ((index >> 2) & 4)), row * BLOCK[1] + ((index >> 2) & 3)];
        (place[0].lt(constants.size[0]) & place[1].lt(constants.size[1]), self.pixel(target, camera, place))
    }

    /// A camera's pixel in this pass.
    pub fn pixel<L: Lanes>(
        self,
        target: &FilmTarget<L>,
        camera: Uint<L>,
        place: [Uint<L>; 2],
    ) -> Pixel<'_, L> {
        Pixel { camera, place, outputs: self.outputs, film: self.to_film.then_some(target) }
    }

    /// Renders a pixel, tracing each of its samples on its own.
    pub fn render<L: Lanes>(self, l: L, context: &Context<L>, tracer: &impl Tracer<L>, pixel: &Pixel<L>) {
        let take = |l: L, index: Uint<L>, so_far: PixelMean<L>| {
            l.outlined(|l| {
                let sample = self.sample(l, context, pixel, index);
                let ray = Optics::new(context, &sample.view).ray(l, sample.position(pixel.place));
                let hit = self.first_hit(l, context, tracer, (pixel, &sample, &ray), None);
                self.shade(l, context, tracer, pixel, &FirstHit { sample: &sample, ray, hit }, so_far)
            })
        };
        if self.multisampled {
            let so_far = l.fold(self.sample_count(&context.constants), PixelMean::zero(), take);
            self.resolve(l, context, pixel, so_far);
        } else {
            take(l, 0.into(), PixelMean::zero());
        }
    }

    pub(super) fn first_hit<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        tracer: &impl Tracer<L>,
        (pixel, sample, ray): (&Pixel<L>, &Sample<L>, &CameraRay<L>),
        deferral: Option<Deferral<L>>,
    ) -> Hit<L> {
        let (constants, world) = (&context.constants, &sample.view.world);
        let cell = Cell::of_pixel(context, &sample.view, pixel.place);
        tracer.trace_with(
            l,
            context,
            world,
            &ray.query(constants),
            Stop::Nearest,
            Shortcuts { cell, deferral },
        )
    }

    /// The number of rays that each pixel takes.
    pub fn sample_count<L: Lanes>(self, constants: &FrameConstants<L>) -> Uint<L> {
        if self.multisampled { Sample::stratified_count(constants) } else { 1.into() }
    }

    /// A pixel's sample of this index. Without a rolling shutter, it is the same for all of a camera's pixels.
    pub fn sample<L: Lanes>(self, l: L, context: &Context<L>, pixel: &Pixel<L>, index: Uint<L>) -> Sample<L> {
        if self.multisampled {
            return Sample::stratified(l, context, pixel, index);
        }
        let is_forward = self.outputs.intersects(Outputs::FORWARD);
        Sample::central(
            l,
            context,
            pixel,
            if is_forward { context.constants.previous_time_sample() } else { 0.into() },
        )
    }

    /// Shades a sample's first hit. A single-sample pass writes its outputs here; others add to the mean.
    pub fn shade<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        tracer: &impl Tracer<L>,
        pixel: &Pixel<L>,
        first: &FirstHit<L>,
        so_far: PixelMean<L>,
    ) -> PixelMean<L> {
        self.write_geometry(l, context, tracer, pixel, first);
        self.shade_color(l, context, tracer, pixel, (first, None), so_far)
    }

    /// Writes the outputs that are not colour.
    pub(super) fn write_geometry<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        tracer: &impl Tracer<L>,
        pixel: &Pixel<L>,
        first: &FirstHit<L>,
    ) {
        labels::write(l, context, pixel, &first.sample.view, &first.ray, first.hit);
        if !L::IS_MINIMAL && self.outputs.intersects(Outputs::BACKWARD.union(Outputs::FORWARD)) {
            l.outlined(|l| flow::write(l, context, tracer, pixel, first));
        }
    }

    /// A sample's integrator, and the hit for it to shade.
    pub(super) fn direct<'a, L: Lanes, T>(
        self,
        l: L,
        context: &'a Context<L>,
        tracer: &'a T,
        pixel: &Pixel<L>,
        first: &FirstHit<'a, L>,
    ) -> (Direct<'a, L, T>, Hit<L>) {
        let scene = SceneView { context, view: &first.sample.view };
        // A pixel that needs no colour is shaded as a miss, which is cheap, and saves a level of branch nesting.
        let hit = self.wants_color(l, context, pixel).select(first.hit, Hit::none(first.hit.t));
        (Direct { scene, tracer, fidelity: self.fidelity, pixel: pixel.place, known_shadows: None }, hit)
    }

    pub(super) fn wants_color<L: Lanes>(self, l: L, context: &Context<L>, pixel: &Pixel<L>) -> Mask<L> {
        pixel.wants(l, &context.constants, self.outputs.intersection(Outputs::COLOR))
    }

    pub(super) fn shade_color<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        tracer: &impl Tracer<L>,
        pixel: &Pixel<L>,
        (first, known_shadows): (&FirstHit<L>, Option<Uint<L>>),
        so_far: PixelMean<L>,
    ) -> PixelMean<L> {
        if !self.outputs.intersects(Outputs::COLOR) {
            return so_far;
        }
        let (constants, FirstHit { sample, ray, .. }) = (&context.constants, first);
        let (direct, hit) = self.direct(l, context, tracer, pixel, first);
        let direct = Direct { known_shadows, ..direct };
        let radiance = l.outlined(|l| direct.radiance(l, sample.position(pixel.place), ray, hit));
        let radiance = ray.exists.select(radiance, Vec3::splat(0.0));
        if !self.multisampled {
            l.when(self.wants_color(l, context, pixel), (), |l| write_color(l, context, pixel, radiance));
            return so_far;
        }
        let over_grid = so_far.over_grid.add(radiance, sample.cell.eq(0));
        let mean = over_grid.value(constants.grid_step * constants.grid_step);
        let grid_done = (sample.cell + 1).eq(constants.grid * constants.grid);
        PixelMean {
            over_grid,
            over_time: grid_done.select(so_far.over_time.add(mean, sample.time.eq(0)), so_far.over_time),
        }
    }

    /// Writes the colour of a multisampled pixel, after all its samples were shaded in order.
    pub fn resolve<L: Lanes>(self, l: L, context: &Context<L>, pixel: &Pixel<L>, so_far: PixelMean<L>) {
        write_color(l, context, pixel, so_far.over_time.value(context.constants.blur_step));
    }
}
