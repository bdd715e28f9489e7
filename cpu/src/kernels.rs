//! The kernels that trace, cut into jobs for one thread each.

use crate::packet::WideTracer;
use crate::simd::{LANE_INDICES, Rows, Vector, WIDTH, first};
use crate::tile::{Area, BLOCKS, SIDE, Tile, TileMemory};
use crate::tree::Trees;
use crate::walk::{Agendas, Entry, Geometry, STACK_ENTRIES};
use crate::wave;

use bitray_core::kernel::{self, Cast, Context, Features, Film, Image, Kernel, Parameters, Pixel};
use bitray_core::lanes::{Host, Ieee, Scalar, State, Uint, lanes};
use bitray_core::sensor::Optics;
use bitray_core::transport::{PathTracer, Stage};
use bitray_core::{Output, Outputs};
use bitray_engine::host::Buffers;
use std::cell::{Cell, RefCell};
use std::ops::Range;

/// The number of indices in a job of any kernel but an image. Each of the path tracer's takes many samples.
fn job_length(kernel: Kernel) -> u32 {
    if matches!(kernel, Kernel::Transport(_, Stage::Path { .. })) { WIDTH as u32 } else { 512 }
}

/// A thread's working memory.
struct Scratch {
    tile: Box<TileMemory>,
    films: Vec<Rows<{ Film::<Host>::WORDS }>>,
    stack: Vec<Cell<Entry>>,
    agendas: Box<Agendas>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch {
        tile: Box::default(),
        films: vec![Default::default(); BLOCKS],
        stack: vec![Cell::default(); STACK_ENTRIES],
        agendas: Box::default(),
    });
}

/// Whether a kernel runs on SIMD lanes. The others are too small to gain from it.
pub fn is_wide(kernel: Kernel) -> bool {
    matches!(
        kernel,
        Kernel::Image(..)
            | Kernel::Transport(..)
            | Kernel::Probes(..)
            | Kernel::Cast(_, Cast::Closest | Cast::Occlusion)
    )
}

fn tiles(parameters: &Parameters<Host>) -> [u32; 2] {
    parameters.size.map(|side| side.0.div_ceil(SIDE))
}

/// The number of jobs in a launch.
pub fn job_count(kernel: Kernel, parameters: &Parameters<Host>) -> u32 {
    match kernel {
        Kernel::Image(..) => parameters.cameras.0 * tiles(parameters)[0] * tiles(parameters)[1],
        _ => parameters.threads.0.div_ceil(job_length(kernel)),
    }
}

/// The indices in a job of any kernel but an image.
fn job_indices(kernel: Kernel, parameters: &Parameters<Host>, job: u32) -> Range<u32> {
    job * job_length(kernel)..parameters.threads.0.min((job + 1) * job_length(kernel))
}

/// Runs one job of any kernel but an image, one index at a time.
pub fn run_scalar(memory: &Buffers, kernel: Kernel, parameters: &Parameters<Host>, job: u32) {
    job_indices(kernel, parameters, job)
        .for_each(|index| kernel.run(Scalar::<_, Ieee>::new(memory), Uint(index)));
}

/// Runs one job of a kernel that [`is_wide`].
pub fn run<L: Vector>(
    l: L,
    memory: &Buffers,
    kernel: Kernel,
    parameters: &Parameters<Host>,
    trees: &Trees,
    job: u32,
) {
    SCRATCH.with_borrow_mut(|scratch| match kernel {
        Kernel::Image(features, image) => {
            let [across, down] = tiles(parameters);
            let start = [job % across * SIDE, job / across % down * SIDE];
            let area =
                Area { start, size: [0, 1].map(|axis| SIDE.min(parameters.size[axis].0 - start[axis])) };
            render_tile(l, features, image, job / (across * down), area, trees, scratch);
        }
        Kernel::Transport(..) if const { !L::SUITS_TRANSPORT } => run_scalar(memory, kernel, parameters, job),
        Kernel::Transport(features, Stage::Path { guides }) if const { L::SUITS_TRANSPORT } => {
            let (count, jobs) =
                (u64::from(parameters.job.sample_count().0), u64::from(job_count(kernel, parameters)));
            let [start, end] = [job, job + 1].map(|job| (count * u64::from(job) / jobs) as u32);
            trace_paths(l, features, guides, start..end, trees, scratch);
        }
        _ => trace_rays(
            l,
            kernel,
            job_indices(kernel, parameters, job),
            &WideTracer { trees, agendas: &scratch.agendas, stack: &scratch.stack },
        ),
    });
}

#[lanes]
fn trace_paths<L: Vector>(
    l: L,
    features: Features,
    guides: bool,
    numbers: Range<u32>,
    trees: &Trees,
    scratch: &mut Scratch,
) {
    l.outlined(|l| {
        let context = &Context { features, parameters: Parameters::read(l) };
        let tracer = &WideTracer { trees, agendas: &scratch.agendas, stack: &scratch.stack };
        wave::trace(l, &PathTracer { context, tracer, guides }, numbers);
    });
}

#[lanes]
fn trace_rays<L: Vector>(l: L, kernel: Kernel, indices: Range<u32>, tracer: &WideTracer) {
    l.outlined(|l| {
        let (Kernel::Probes(features, _) | Kernel::Cast(features, _) | Kernel::Transport(features, _)) =
            kernel
        else {
            unreachable!("{kernel:?} traces no rays")
        };
        let context = Context { features, parameters: Parameters::read(l) };
        for start in indices.clone().step_by(WIDTH) {
            let index = L::uints(&LANE_INDICES.0) + start;
            l.when(index.lt(indices.end), (), |l| match kernel {
                Kernel::Cast(_, cast) => kernel::cast(l, &context, tracer, cast, index),
                Kernel::Probes(_, outputs) => kernel::probes(l, &context, tracer, outputs, index),
                Kernel::Transport(_, stage) if const { L::SUITS_TRANSPORT } => {
                    stage.run(l, &context, tracer, index)
                }
                _ => {}
            });
        }
    });
}

/// The commonest pass. Given this constant, the compiler drops the rest of `expose`, which costs as much as a hit test.
#[inline(always)]
fn depth_alone(image: Image) -> Image {
    Image { outputs: const { Outputs::of(&[Output::Depth]) }, multisampled: false, staged: false, ..image }
}

#[lanes]
fn render_tile<L: Vector>(
    l: L,
    features: Features,
    image: Image,
    camera: u32,
    area: Area,
    trees: &Trees,
    scratch: &mut Scratch,
) {
    l.outlined(|l| {
        let (context, camera) = (Context { features, parameters: Parameters::read(l) }, Uint::from(camera));
        let any_pixel = image.pixel(camera, [0.into(); 2]);
        if L::bits(any_pixel.wants(l, &context.parameters, image.outputs)) == 0 {
            return;
        }
        let (tracer, samples) = (
            WideTracer { trees, agendas: &scratch.agendas, stack: &scratch.stack },
            first(image.sample_count(&context.parameters)),
        );

        let has_lens =
            L::bits(Optics::new(&context, &context.parameters.view(l, 0.into(), camera)).is_pinhole(l)) == 0;
        if has_lens || features.rolling_shutter {
            // These rays do not form one frustum.
            for block in area.blocks() {
                let (place, exists) = area.pixels(block);
                l.when(exists, (), |l| image.render(l, &context, &tracer, &Pixel { place, ..any_pixel }));
            }
            return;
        }
        for index in 0..samples {
            let sample = image.sample(l, &context, &any_pixel, index.into());
            let geometry =
                Geometry { context: &context, world: &sample.view.world, trees, agendas: &scratch.agendas };
            let tile = Tile::walk(l, geometry, &sample, area, &mut scratch.tile, &scratch.stack);
            if image == depth_alone(image) {
                return l.outlined(|l| {
                    for block in area.blocks() {
                        let (image, (place, exists)) = (depth_alone(image), area.pixels(block));
                        l.when(exists, (), |l| {
                            image.expose(
                                l,
                                &context,
                                &tracer,
                                &image.pixel(camera, place),
                                &tile.first_hit(block),
                                Film::zero(),
                            );
                        });
                    }
                });
            }
            for block in area.blocks() {
                let (place, exists) = area.pixels(block);
                let (pixel, stored) = (Pixel { place, ..any_pixel }, &mut scratch.films[block]);
                l.when(exists, (), |l| {
                    let film = if index == 0 { Film::zero() } else { stored.load() };
                    let film = image.expose(l, &context, &tracer, &pixel, &tile.first_hit(block), film);
                    if index + 1 < samples {
                        *stored = Rows::new(film);
                    } else if image.multisampled {
                        image.develop(l, &context, &pixel, film);
                    }
                });
            }
        }
    });
}
