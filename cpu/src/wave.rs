//! The integrators' stages, over waves that are small enough to stay in a core's own cache.

use bitray_core::integrators::Wavefront;
use bitray_core::integrators::wavefront::{RayKind, Schedule, Stage, Step, Wave};
use bitray_core::kernel::{Features, Kernel, Parameters};
use bitray_core::lanes::{Host, Memory, Uint};
use bitray_core::layout::Buffer;
use bitray_engine::host::Buffers;
use std::cell::RefCell;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::atomic::AtomicU32;

/// The most samples in a wave. With fewer, more vectors of its last rounds are part empty. It is no power of two, so that
/// a table's columns fall into different sets of the cache.
pub const SLOTS: u32 = 1040;

/// The words in a cache line.
const LINE_WORDS: usize = 16;

thread_local! {
    static RECORDS: RefCell<Vec<AtomicU32>> = RefCell::default();
}

/// Traces some of a tile's samples, as the fused stage would. `run` runs a kernel for so many
/// indices, and shades `lanes` of them at once.
pub fn trace(
    memory: &Buffers,
    (features, integrator): (Features, Wavefront),
    parameters: &Parameters<Host>,
    samples: Range<u32>,
    lanes: u32,
    run: impl Fn(&Buffers, Kernel, u32),
) {
    let wave =
        Wave { first: Uint(samples.start), length: Uint(samples.len() as u32), ..parameters.arguments() };
    let words = samples.len() * integrator.slot_quads(features, wave.max_bounces.0) as usize * 4;
    let counters = [const { AtomicU32::new(0) }; Wave::<Host>::COUNTERS as usize];
    // One line is to align the start, and one for a vector that reaches past the last row.
    RECORDS.with_borrow_mut(|records| {
        records.resize_with(records.len().max(words + 2 * LINE_WORDS), AtomicU32::default);
        let aligned = &records[records.as_ptr().align_offset(LINE_WORDS * 4)..];
        let mut memory = memory.with(Buffer::Paths, aligned).with(Buffer::Counters, &counters);
        let length = |memory: &Buffers, kind, round| {
            memory.load(Buffer::Counters, wave.queue(kind, Uint(round)).counters.0 as usize)
        };
        let launch = |memory: &mut Buffers, Step { stage, round }| {
            // One vector of indices loops over a whole queue, and the tracer needs only one index.
            let items = match stage {
                Stage::Generate | Stage::Fused => wave.length.0,
                Stage::Shade | Stage::Shadow => lanes,
                Stage::Trace(_) => 1,
            };
            memory.set_parameters(&Parameters::new(
                items,
                parameters.constants,
                Wave { round: Uint(round), ..wave },
            ));
            run(memory, Kernel::stage(features, integrator, stage), items);
            Ok::<_, Infallible>(())
        };
        let has_work = |memory: &mut Buffers, round| {
            Ok(!memory.is_cancelled() && RayKind::ALL.iter().any(|&kind| length(memory, kind, round) > 0))
        };
        let Ok(()) = Schedule::UntilEmpty.run(&mut memory, launch, has_work);
    });
}
