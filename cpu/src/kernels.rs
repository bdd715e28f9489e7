//! Kernels, cut into jobs for one thread each, and the lanes that suit each kind.

use crate::simd::{Isa, Wide};
use crate::stream::Stream;
use crate::tile::{Area, BLOCKS, SIDE, TileMemory};
use crate::tracer::WideTracer;
use crate::tree::Trees;
use crate::walk::{Entry, STACK_ENTRIES};
use crate::{image, wave};
use bitray_core::integrators::wavefront::{Stage, Wave};
use bitray_core::kernel::{Arguments, Cast, Context, Kernel, Parameters, Probes};
use bitray_core::lanes::{Host, Ieee, Scalar, Uint, lanes};
use bitray_core::trace::{Tracer, Walker};
use bitray_engine::host::Buffers;
use fearless_simd::{SimdBase, u32x16};
use std::cell::{Cell, RefCell};
use std::ops::Range;

/// The number of indices in a job of any kernel but an image.
const JOB_LENGTH: u32 = wave::SLOTS;

/// A thread's working memory.
struct Scratch {
    tile: Box<TileMemory>,
    means: Vec<image::BlockMeans>,
    stack: Vec<Cell<Entry>>,
    stream: Box<RefCell<Stream>>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch {
        tile: Box::default(),
        means: vec![Default::default(); BLOCKS],
        stack: vec![Cell::default(); STACK_ENTRIES],
        stream: Box::default(),
    });
}

/// Whether a kernel runs on SIMD lanes. The others are too small to gain from it.
pub fn is_wide(kernel: Kernel) -> bool {
    matches!(
        kernel,
        Kernel::Image(..)
            | Kernel::Wavefront(..)
            | Kernel::Trace(..)
            | Kernel::Film(..)
            | Kernel::Convert(_)
            | Kernel::Probes(..)
            | Kernel::Cast(_, Cast::Closest | Cast::Next | Cast::Batch | Cast::Occlusion)
    )
}

fn tiles(parameters: &Parameters<Host>) -> [u32; 2] {
    parameters.constants.size.map(|side| side.0.div_ceil(SIDE))
}

/// The number of jobs in a launch.
pub fn job_count(kernel: Kernel, parameters: &Parameters<Host>) -> u32 {
    match kernel {
        Kernel::Image(..) => parameters.constants.cameras.0 * tiles(parameters)[0] * tiles(parameters)[1],
        _ => parameters.threads.0.div_ceil(JOB_LENGTH),
    }
}

/// The indices in a job of any kernel but an image.
fn job_indices(parameters: &Parameters<Host>, job: u32) -> Range<u32> {
    job * JOB_LENGTH..parameters.threads.0.min((job + 1) * JOB_LENGTH)
}

/// Runs one job of a kernel that is not [wide](is_wide), one index at a time.
pub fn run_scalar(memory: &Buffers, kernel: Kernel, parameters: &Parameters<Host>, job: u32) {
    for index in job_indices(parameters, job) {
        kernel.run_setup(Scalar::<_, Ieee>::new(memory), &Walker::DEFAULT, Uint(index));
    }
}

/// Runs one job of a kernel that [`is_wide`].
pub fn run<S: Isa>(
    proof: S,
    memory: &Buffers,
    kernel: Kernel,
    parameters: &Parameters<Host>,
    trees: &Trees,
    job: u32,
) {
    SCRATCH.with_borrow_mut(|scratch| {
        let tracer = &WideTracer { trees, stream: &scratch.stream, stack: &scratch.stack };
        match kernel {
            Kernel::Image(features, pass) => {
                let [across, down] = tiles(parameters);
                let start = [job % across * SIDE, job / across % down * SIDE];
                let area = Area {
                    start,
                    size: [0, 1].map(|axis| SIDE.min(parameters.constants.size[axis].0 - start[axis])),
                };
                let memory_of_tile = (&mut *scratch.tile, &mut scratch.means[..]);
                Wide::<u32x16<S>>::enter(proof, memory, |l| {
                    image::render_tile(
                        l,
                        (features, pass),
                        job / (across * down),
                        area,
                        tracer,
                        memory_of_tile,
                    )
                });
            }
            Kernel::Wavefront(features, integrator, Stage::Fused) => {
                let run_stage =
                    |memory: &Buffers, kernel, items| run_indices(proof, memory, kernel, 0..items, tracer);
                wave::trace(
                    memory,
                    (features, integrator),
                    parameters,
                    job_indices(parameters, job),
                    S::Native::LEN as u32,
                    run_stage,
                );
            }
            _ => run_indices(proof, memory, kernel, job_indices(parameters, job), tracer),
        }
    });
}

/// Rays walk sixteen at a time. Shading takes a register's worth, which spills less, and compiles many times sooner.
#[lanes]
#[inline(never)]
fn run_indices<S: Isa>(proof: S, memory: &Buffers, kernel: Kernel, indices: Range<u32>, tracer: &WideTracer) {
    match kernel {
        Kernel::Probes(features, outputs) => Wide::<u32x16<S>>::enter(proof, memory, |l| {
            tracer.trace_range(l, &Context::read(l, features), &Probes(outputs), indices)
        }),
        Kernel::Cast(features, cast) => Wide::<u32x16<S>>::enter(proof, memory, |l| {
            tracer.trace_range(l, &Context::read(l, features), &cast, indices)
        }),
        Kernel::Trace(features, kind) => Wide::<u32x16<S>>::enter(proof, memory, |l| {
            let wave = Wave::read(l);
            tracer.trace_queue(
                l,
                &Context::read(l, features),
                &wave.rays(features, kind, wave.round),
                0.into(),
            )
        }),
        _ => Wide::<S::Native>::enter(proof, memory, |l| {
            l.for_each_vector(indices, |l, index| kernel.run_shading(l, index))
        }),
    }
}
