//! Taking a tile's samples through an integrator's stages.

use super::launcher::Launcher;
use crate::backend::{Queue, WaveControl};
use crate::renderer::plan::Tiling;
use crate::{Error, Settings};
use bitray_core::film::{Tile, jitter};
use bitray_core::integrators::wavefront::{RayKind, Schedule, Step, Wave};
use bitray_core::kernel::{FrameConstants, Parameters};
use bitray_core::lanes::{Float, Host, Mask, Uint};
use bitray_core::layout::Buffer;
use bitray_core::math::pow2;

const COUNTERS: usize = Wave::<Host>::COUNTERS as usize;

/// The clamp, as a number that kernels can compute with.
fn finite_clamp(settings: &Settings) -> Float<Host> {
    Float(settings.clamp.min(pow2(60))).flush_to_zero()
}

/// Sizes the buffers that the largest tile needs.
pub fn reserve(queue: &mut dyn Queue, tiling: &Tiling) -> Result<(), Error> {
    queue.reserve(Buffer::Samples, tiling.sample_words)?;
    queue.reserve(Buffer::Paths, tiling.slot_words)?;
    queue.reserve(Buffer::Counters, COUNTERS)
}

/// Writes a record for each sample of a tile to the sample buffer.
pub fn trace_tile(
    launcher: &mut Launcher,
    tiling: &Tiling,
    schedule: Schedule,
    mut tile: Tile<Host>,
) -> Result<(), Error> {
    let (plan, settings, mut constants) = (launcher.plan, &launcher.plan.settings, launcher.constants);
    let jitter = jitter(constants.frame.0).map(Float);
    if settings.temporal {
        // Frames that are blended continue one sequence, so that they fill each other's gaps.
        tile.first_sample = tile.first_sample + constants.frame * settings.samples;
        constants = FrameConstants { frame: Uint(0), ..constants };
    }
    let wave = Wave {
        tile,
        first: Uint(0),
        length: tile.sample_count(),
        round: Uint(0),
        max_bounces: Uint(settings.max_bounces),
        clamp: finite_clamp(settings),
        is_transparent: Mask(settings.transparent_background),
        is_jittered: Mask(settings.temporal),
        jitter,
    };
    // Indices share a queue by looping over it, which a device that must be polled may not do for long.
    let sharing = if plan.wave_control == WaveControl::Polled { u32::MAX } else { tiling.concurrency };
    let launch = |launcher: &mut Launcher, Step { stage, round }| {
        let threads = wave.length.0.min(if stage.queue().is_some() { sharing } else { u32::MAX });
        let parameters = Parameters::new(threads, constants, Wave { round: Uint(round), ..wave });
        launcher.queue.launch(plan.stage_kernel(stage), &parameters)
    };
    schedule.run(launcher, launch, |launcher, round| {
        launcher.check_cancel()?;
        launcher.queue.download(Buffer::Counters, COUNTERS)?;
        let counters = launcher.queue.downloaded(Buffer::Counters);
        Ok(RayKind::ALL.iter().any(|&kind| counters[wave.queue(kind, Uint(round)).counters.0 as usize] > 0))
    })
}
