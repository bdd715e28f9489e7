//! From a pixel's first hit to its outputs.
//!
//! A backend that finds first hits its own way calls [`Image::sample`], [`Image::expose`] and
//! [`Image::develop`] as [`Image::run`] does.

use super::{BLOCK, Context, Parameters, flow};
use crate::camera::View;
use crate::hit::{Hit, Ray};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::layout::{Buffer, NONE};
use crate::shade::Shader;
use crate::shade::color::{Mean, encode_srgb, quantize};
use crate::surface::{Facet, load_instance};
use crate::trace::{Query, Stop, Tracer};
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
}

/// A pixel of a camera.
#[derive(Clone, Copy)]
pub struct Pixel<L: Lanes> {
    /// The camera's index.
    pub camera: Uint<L>,
    /// Its column and row.
    pub place: [Uint<L>; 2],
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

    /// What it asks of a walk, for the pixel at `place`.
    pub fn query(&self, parameters: &Parameters<L>, place: [Uint<L>; 2]) -> Query<L> {
        let pinhole = &self.view.pinhole;
        let ray = Ray::new(pinhole.origin, pinhole.direction(self.position(place)));
        Query { ray, start: Hit::none(parameters.near), far: parameters.far }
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
        let place = [column * BLOCK[0] + (index & 7), row * BLOCK[1] + ((index >> 3) & 3)];
        let in_image = place[0].lt(parameters.size[0]) & place[1].lt(parameters.size[1]);
        l.when(in_image & parameters.wants(l, camera, self.outputs), (), |l| {
            let pixel = Pixel { camera, place };
            let take = |l: L, index: Uint<L>, film: Film<L>| {
                let sample = self.sample(l, parameters, camera, index);
                let hit = tracer.trace(
                    l,
                    context,
                    &sample.view.world,
                    &sample.query(parameters, place),
                    Stop::Nearest,
                );
                self.expose(l, context, tracer, &pixel, &sample, hit, film)
            };
            if self.multisampled {
                self.develop(
                    l,
                    parameters,
                    &pixel,
                    l.fold(self.sample_count(parameters), Film::zero(), take),
                );
            } else {
                take(l, 0.into(), Film::zero());
            }
        });
    }

    /// The number of rays that each pixel takes.
    pub fn sample_count<L: Lanes>(self, parameters: &Parameters<L>) -> Uint<L> {
        if self.multisampled {
            parameters.blur.signed_max(1) * parameters.grid * parameters.grid
        } else {
            1.into()
        }
    }

    /// One of those, for a camera.
    pub fn sample<L: Lanes>(
        self,
        l: L,
        parameters: &Parameters<L>,
        camera: Uint<L>,
        index: Uint<L>,
    ) -> Sample<L> {
        if !self.multisampled {
            let moment = if self.outputs.intersects(Outputs::FORWARD) {
                parameters.previous_moment()
            } else {
                0.into()
            };
            return Sample {
                view: parameters.view(l, moment, camera),
                offset: [0.5.into(); 2],
                time: index,
                cell: index,
            };
        }
        let (time, cell) = index.div_rem(parameters.grid * parameters.grid);
        let (row, column) = cell.div_rem(parameters.grid);
        let offset = each([column, row], |k| (k.to_float() + 0.5) * parameters.grid_step);
        Sample {
            view: parameters.view(l, parameters.blur.is_nonzero().select(time + 1, 0), camera),
            offset,
            time,
            cell,
        }
    }

    /// Takes in a sample's first hit. A pass of one sample writes its outputs here; others add to the film.
    #[expect(clippy::too_many_arguments, reason = "backends hold each of these for a different span")]
    pub fn expose<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        tracer: &impl Tracer<L>,
        pixel: &Pixel<L>,
        sample: &Sample<L>,
        hit: Hit<L>,
        film: Film<L>,
    ) -> Film<L> {
        let (parameters, view) = (&context.parameters, &sample.view);
        let direction = view.pinhole.direction(sample.position(pixel.place));
        self.write_labels(l, context, pixel, view, direction, hit);
        if self.outputs.intersects(Outputs::BACKWARD.union(Outputs::FORWARD)) {
            l.outlined(|l| flow::write(l, context, tracer, self, pixel, sample, hit));
        }
        if !self.outputs.intersects(Outputs::COLOR) {
            return film;
        }
        l.when(parameters.wants(l, pixel.camera, self.outputs.intersection(Outputs::COLOR)), film, |l| {
            let shader = Shader { context, tracer, view, fidelity: self.fidelity, pixel: pixel.place };
            let radiance = l.outlined(|l| shader.radiance(l, direction, hit)) * view.exposure;
            if !self.multisampled {
                self.write_color(l, parameters, pixel, radiance);
                return film;
            }
            let over_grid = film.over_grid.add(radiance, sample.cell.eq(0));
            let mean = over_grid.value(parameters.grid_step * parameters.grid_step);
            let grid_done = (sample.cell + 1).eq(parameters.grid * parameters.grid);
            Film {
                over_grid,
                over_time: grid_done.select(film.over_time.add(mean, sample.time.eq(0)), film.over_time),
            }
        })
    }

    /// Writes the colour of a multisampled pixel that has taken in all its samples, in order.
    pub fn develop<L: Lanes>(self, l: L, parameters: &Parameters<L>, pixel: &Pixel<L>, film: Film<L>) {
        self.write_color(l, parameters, pixel, film.over_time.value(parameters.blur_step));
    }

    fn write_color<L: Lanes>(self, l: L, parameters: &Parameters<L>, pixel: &Pixel<L>, radiance: Vec3<L>) {
        l.outlined(|l| {
            let encoded = radiance.map(|value| encode_srgb(value));
            self.write(l, parameters, pixel, Output::Rgb, |_| [quantize(encoded)]);
            self.write(l, parameters, pixel, Output::RgbFloat, |_| {
                each(encoded.to_array(), |value| value.to_bits())
            });
        });
    }

    fn write_labels<L: Lanes>(
        self,
        l: L,
        context: &Context<L>,
        pixel: &Pixel<L>,
        view: &View<L>,
        direction: Vec3<L>,
        hit: Hit<L>,
    ) {
        let parameters = &context.parameters;
        self.write(l, parameters, pixel, Output::Depth, |_| [distance_bits(hit.exists(), hit.t)]);
        self.write(l, parameters, pixel, Output::Range, |_| {
            [distance_bits(hit.exists(), hit.t * direction.dot(direction).sqrt())]
        });
        self.write(l, parameters, pixel, Output::Instance, |_| [hit.instance]);
        self.write(l, parameters, pixel, Output::Semantic, |l| {
            [l.when(hit.exists(), NONE.into(), |l| {
                load_instance(l, context, &view.world, hit.instance).class
            })]
        });
        self.write(l, parameters, pixel, Output::Normals, |l| {
            let normal = |l| Facet::load(l, context, &view.world, hit).plane(direction).facing.tidy();
            each(l.when(hit.exists(), Vec3::splat(0.0), normal).to_array(), |value| value.to_bits())
        });
    }

    /// Computes and writes one output of a pixel, if this pass and that camera have it.
    pub(super) fn write<L: Lanes, const N: usize>(
        self,
        l: L,
        parameters: &Parameters<L>,
        pixel: &Pixel<L>,
        output: Output,
        words: impl FnOnce(L) -> [Uint<L>; N],
    ) {
        if self.outputs.contains(output) {
            let ([width, height], [x, y]) = (parameters.size, pixel.place);
            let row = parameters.row(l, pixel.camera, output);
            l.when(row.ne(NONE), (), |l| {
                l.store_words(Buffer::Output(output), ((row * height + y) * width + x) * N as u32, &words(l));
            });
        }
    }
}

/// The bits of a distance, or of +inf for a miss.
#[lanes]
pub(super) fn distance_bits<L: Lanes>(exists: Mask<L>, distance: Float<L>) -> Uint<L> {
    exists.select(distance.to_bits(), f32::INFINITY.to_bits())
}
