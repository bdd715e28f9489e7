//! From a pixel's samples to its outputs.
//!
//! A backend that finds first hits its own way calls [`Image::sample`], [`Image::expose`] and
//! [`Image::develop`] as [`Image::render`] does.

use super::{BLOCK, Context, Parameters, flow, labels};
use crate::camera::View;
use crate::film::pixel_at;
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, NONE};
use crate::sensor::{Noise, Optics, Sight};
use crate::shade::Shader;
use crate::shade::color::{Mean, encode_srgb, quantize};
use crate::trace::{Stop, Tracer};
use crate::{Fidelity, Output, Outputs};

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
    pub staged: bool,
}

/// A pixel of a camera, in one pass.
#[derive(Clone, Copy)]
pub struct Pixel<L: Lanes> {
    /// The camera's index.
    pub camera: Uint<L>,
    /// Its column and row.
    pub place: [Uint<L>; 2],
    /// The pass's outputs.
    pub outputs: Outputs,
    /// Whether the pass is [staged](Image::staged).
    pub staged: bool,
}

/// One of the rays that each pixel of a camera takes.
#[derive(Clone, Copy)]
pub struct Sample<L: Lanes> {
    /// The camera at its moment.
    pub view: View<L>,
    /// Where in the pixel it passes, from 0 to 1.
    pub offset: [Float<L>; 2],
    /// The index of its blur sample, and of its place in the grid.
    time: Uint<L>,
    cell: Uint<L>,
}

/// A sample's ray for one pixel, and the first thing that it hits.
pub struct FirstHit<'a, L: Lanes> {
    /// The sample.
    pub sample: &'a Sample<L>,
    /// Its ray.
    pub sight: Sight<L>,
    /// Its hit.
    pub hit: Hit<L>,
}

/// The light that a pixel has gathered so far.
#[derive(Clone, Copy, State)]
pub struct Film<L: Lanes> {
    /// Grids are averaged first, so that without motion blur changes no bit.
    over_grid: Mean<L>,
    over_time: Mean<L>,
}

#[lanes]
impl<L: Lanes> Sample<L> {
    /// Where it passes through the image, in pixels from the top left corner.
    pub fn position(&self, place: [Uint<L>; 2]) -> [Float<L>; 2] {
        each([0, 1], |axis| place[axis].to_float() + self.offset[axis])
    }
}

#[lanes]
impl<L: Lanes> Pixel<L> {
    /// Computes and writes one output, if this pass and this camera have it.
    pub(crate) fn write<const N: usize>(
        &self,
        l: L,
        parameters: &Parameters<L>,
        output: Output,
        words: impl FnOnce(L) -> [Uint<L>; N],
    ) {
        if self.outputs.contains(output) {
            let (buffer, (row, word)) = if self.staged {
                let job = &parameters.job;
                let texel =
                    job.target + pixel_at(parameters.size, self.camera - job.first_camera, self.place);
                (Buffer::Film, (self.camera, texel * 4 + if N == 1 { 2 } else { 0 }))
            } else {
                let row = parameters.row(l, self.camera, output);
                (Buffer::Output(output), (row, pixel_at(parameters.size, row, self.place) * N as u32))
            };
            l.when(row.ne(NONE), (), |l| l.store_words(buffer, word, &words(l)));
        }
    }

    /// Whether its camera has a use for any of these outputs of the pass.
    pub fn wants(&self, l: L, parameters: &Parameters<L>, outputs: Outputs) -> Mask<L> {
        parameters.wants(l, self.camera, if self.staged { Outputs::SHADED } else { outputs })
    }

    /// Writes a linear colour that is ready for a display.
    pub(crate) fn write_encoded(&self, l: L, parameters: &Parameters<L>, color: Vec3<L>, alpha: Float<L>) {
        let encoded = color.map(|value| encode_srgb(value));
        self.write(l, parameters, Output::Rgb, |_| [quantize(encoded, alpha)]);
        self.write(l, parameters, Output::RgbFloat, |_| each(encoded.to_array(), |value| value.to_bits()));
    }

    fn write_color(&self, l: L, context: &Context<L>, radiance: Vec3<L>) {
        l.outlined(|l| {
            let bits = each(radiance.tidy().to_array(), |value| value.to_bits());
            self.write(l, &context.parameters, Output::Radiance, |_| bits);
            if self.outputs.intersects(Outputs::DISPLAYED) {
                self.write_encoded(
                    l,
                    &context.parameters,
                    Noise::color(l, context, self, radiance),
                    1.0.into(),
                );
            }
        });
    }
}

#[lanes]
impl Image {
    /// Renders the pixel of one index.
    pub fn run<L: Lanes>(self, l: L, context: &Context<L>, tracer: &impl Tracer<L>, index: Uint<L>) {
        let parameters = &context.parameters;
        let [across, down] =
            each([0, 1], |axis| (parameters.size[axis] + (BLOCK[axis] - 1)) >> BLOCK[axis].ilog2());
        let (block_row, column) = (index >> 5).div_rem(across);
        let (camera, row) = block_row.div_rem(down);
        // A GPU serves loads to eight threads at a time, and those of a compact patch ask for fewer nodes.
        let place =
            [column * BLOCK[0] + ((index & 3) | ((index >> 2) & 4)), row * BLOCK[1] + ((index >> 2) & 3)];
        let in_image = place[0].lt(parameters.size[0]) & place[1].lt(parameters.size[1]);
        let pixel = self.pixel(camera, place);
        l.when(in_image & pixel.wants(l, parameters, self.outputs), (), |l| {
            self.render(l, context, tracer, &pixel)
        });
    }

    /// A camera's pixel in this pass.
    pub fn pixel<L: Lanes>(self, camera: Uint<L>, place: [Uint<L>; 2]) -> Pixel<L> {
        Pixel { camera, place, outputs: self.outputs, staged: self.staged }
    }

    /// Renders a pixel, tracing each of its samples on its own.
    pub fn render<L: Lanes>(self, l: L, context: &Context<L>, tracer: &impl Tracer<L>, pixel: &Pixel<L>) {
        let take = |l: L, index: Uint<L>, film: Film<L>| {
            l.outlined(|l| {
                let sample = self.sample(l, context, pixel, index);
                let sight = Optics::new(context, &sample.view).sight(l, sample.position(pixel.place));
                let hit = tracer.trace(
                    l,
                    context,
                    &sample.view.world,
                    &sight.query(&context.parameters),
                    Stop::Nearest,
                );
                self.expose(l, context, tracer, pixel, &FirstHit { sample: &sample, sight, hit }, film)
            })
        };
        if self.multisampled {
            let film = l.fold(self.sample_count(&context.parameters), Film::zero(), take);
            self.develop(l, context, pixel, film);
        } else {
            take(l, 0.into(), Film::zero());
        }
    }

    /// The number of rays that each pixel takes.
    pub fn sample_count<L: Lanes>(self, parameters: &Parameters<L>) -> Uint<L> {
        if self.multisampled {
            parameters.blur.signed_max(1) * parameters.grid * parameters.grid
        } else {
            1.into()
        }
    }

    /// One of those. Without a rolling shutter, it is the same for all of a camera's pixels.
    pub fn sample<L: Lanes>(self, l: L, context: &Context<L>, pixel: &Pixel<L>, index: Uint<L>) -> Sample<L> {
        let parameters = &context.parameters;
        let (mut time, mut cell, mut offset) = (index, index, [Float::from(0.5); 2]);
        let mut moment =
            if self.outputs.intersects(Outputs::FORWARD) { parameters.previous_moment() } else { 0.into() };
        let mut exposed = Float::from(1.0);
        if self.multisampled {
            (time, cell) = index.div_rem(parameters.grid * parameters.grid);
            let (row, column) = cell.div_rem(parameters.grid);
            offset = each([column, row], |k| (k.to_float() + 0.5) * parameters.grid_step);
            moment = parameters.blur.is_nonzero().select(time + 1, 0);
            exposed = (time.to_float() + 0.5) * parameters.blur_step;
        }
        if context.features.rolling_shutter {
            moment = parameters.rolling_moment(pixel.place, exposed);
        }
        Sample { view: parameters.view(l, moment, pixel.camera), offset, time, cell }
    }

    /// Takes in a sample's first hit. A pass of one sample writes its outputs here; others add to the film.
    pub fn expose<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        tracer: &impl Tracer<L>,
        pixel: &Pixel<L>,
        first: &FirstHit<L>,
        film: Film<L>,
    ) -> Film<L> {
        let (parameters, FirstHit { sample, sight, hit }) = (&context.parameters, first);
        labels::write(l, context, pixel, &sample.view, sight, *hit);
        if self.outputs.intersects(Outputs::BACKWARD.union(Outputs::FORWARD)) {
            l.outlined(|l| flow::write(l, context, tracer, pixel, first));
        }
        if !self.outputs.intersects(Outputs::COLOR) {
            return film;
        }
        let wanted = pixel.wants(l, parameters, self.outputs.intersection(Outputs::COLOR));
        let shader =
            Shader { context, tracer, view: &sample.view, fidelity: self.fidelity, pixel: pixel.place };
        let radiance = l.when(wanted & sight.exists, Vec3::splat(0.0), |l| {
            l.outlined(|l| shader.radiance(l, sample.position(pixel.place), sight, *hit))
        });
        if !self.multisampled {
            l.when(wanted, (), |l| pixel.write_color(l, context, radiance));
            return film;
        }
        let over_grid = film.over_grid.add(radiance, sample.cell.eq(0));
        let mean = over_grid.value(parameters.grid_step * parameters.grid_step);
        let grid_done = (sample.cell + 1).eq(parameters.grid * parameters.grid);
        Film {
            over_grid,
            over_time: grid_done.select(film.over_time.add(mean, sample.time.eq(0)), film.over_time),
        }
    }

    /// Writes the colour of a multisampled pixel that has taken in all its samples, in order.
    pub fn develop<L: Lanes>(self, l: L, context: &Context<L>, pixel: &Pixel<L>, film: Film<L>) {
        pixel.write_color(l, context, film.over_time.value(context.parameters.blur_step));
    }
}
