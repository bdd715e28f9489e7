//! One tile of an image pass.

use crate::simd::{Rows, Vector, first};
use crate::tile::{Area, BLOCKS, Tile, TileMemory};
use crate::tracer::{Rays, WideTracer};
use crate::walk::Geometry;
use bitray_core::kernel::{Arguments, Context, Features, FirstHit, Image, PixelMean};
use bitray_core::lanes::{Host, State, Uint, lanes};
use bitray_core::sensor::{FilmTarget, Optics, Pixel};
use bitray_core::trace::Stop;
use bitray_core::{Output, Outputs};

/// What a block's pixels have gathered from their samples so far.
pub type BlockMeans = Rows<{ PixelMean::<Host>::WORDS }>;

/// The commonest pass. Given this constant, the compiler drops the rest of `shade`, which costs as much as a hit test.
#[inline(always)]
fn depth_alone(image: Image) -> Image {
    Image { outputs: const { Outputs::of(&[Output::Depth]) }, multisampled: false, to_film: false, ..image }
}

#[lanes]
pub fn render_tile<L: Vector>(
    l: L,
    (features, image): (Features, Image),
    camera: u32,
    area: Area,
    tracer: &WideTracer,
    (memory, means): (&mut TileMemory, &mut [BlockMeans]),
) {
    l.outlined(|l| {
        let (context, camera) = (Context::read(l, features), Uint::from(camera));
        let target = FilmTarget::read(l);
        let any_pixel = image.pixel(&target, camera, [0.into(); 2]);
        if L::bits(any_pixel.wants(l, &context.constants, image.outputs)) == 0 {
            return;
        }
        let samples = first(image.sample_count(&context.constants));

        let has_lens =
            L::bits(Optics::new(&context, &context.constants.view(l, 0.into(), camera)).is_pinhole(l)) == 0;
        // Adds a block's shaded sample to its mean, and writes that after the last.
        let mut shade = |block: usize, index: u32, first_hit: &FirstHit<L>| {
            let (place, exists) = area.pixels(block);
            let (pixel, stored) = (Pixel { place, ..any_pixel }, &mut means[block]);
            l.only(exists).outlined(|l| {
                let mean = if index == 0 { PixelMean::zero() } else { stored.load() };
                let mean = image.shade(l, &context, tracer, &pixel, first_hit, mean);
                if index + 1 < samples {
                    *stored = Rows::new(mean);
                } else if image.multisampled {
                    image.resolve(l, &context, &pixel, mean);
                }
            });
        };
        for index in 0..samples {
            if has_lens || features.rolling_shutter {
                // These rays do not form one frustum.
                let mut blocks = [0; BLOCKS];
                let count = blocks.iter_mut().zip(area.blocks()).map(|(slot, block)| *slot = block).count();
                let sample_of = |number: usize| {
                    let (place, exists) = area.pixels(blocks[number]);
                    let l = l.only(exists);
                    (
                        l,
                        place,
                        l.outlined(|l| {
                            image.sample(l, &context, &Pixel { place, ..any_pixel }, index.into())
                        }),
                    )
                };
                let ask = |number| {
                    let (l, place, sample) = sample_of(number);
                    let ray = Optics::new(&context, &sample.view).ray(l, sample.position(place));
                    (
                        Rays {
                            lanes: l.active(),
                            worlds: sample.view.world,
                            query: ray.query(&context.constants),
                        },
                        ray,
                    )
                };
                let answer = |number, ray, hit| {
                    shade(blocks[number], index, &FirstHit { sample: &sample_of(number).2, ray, hit })
                };
                tracer.trace_vectors(l, &context, Stop::Nearest, count, ask, answer);
                continue;
            }
            let sample = image.sample(l, &context, &any_pixel, index.into());
            let geometry = Geometry { context: &context, world: &sample.view.world, tracer };
            let tile = Tile::walk(l, geometry, &sample, area, memory, tracer.stack);
            if image == depth_alone(image) {
                return l.outlined(|l| {
                    for block in area.blocks() {
                        let (image, (place, exists)) = (depth_alone(image), area.pixels(block));
                        let pixel = image.pixel(&target, camera, place);
                        image.shade(
                            l.only(exists),
                            &context,
                            tracer,
                            &pixel,
                            &tile.first_hit(block),
                            PixelMean::zero(),
                        );
                    }
                });
            }
            for block in area.blocks() {
                shade(block, index, &tile.first_hit(block));
            }
        }
    });
}
