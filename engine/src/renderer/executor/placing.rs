//! The launches that place cameras and parts, and prepare the parts for rays.

use super::launcher::Launcher;
use crate::Error;
use crate::renderer::world::World;
use bitray_core::kernel::{BinStage, Kernel, SortPass, Span, TreePass};
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{Buffer, NONE};
use std::ops::Range;

/// A query whose cameras see no more overlays than this places each alone, and not all that lie between them.
const FEW_OVERLAYS: usize = 4;

impl Launcher<'_> {
    /// Places everything at every time sample.
    pub fn place_frame(&mut self, world: &World) -> Result<(), Error> {
        let (plan, settings) = (self.plan, &self.plan.settings);
        self.run(Kernel::Views, settings.threads(Kernel::Views), Span::of(0..settings.cameras))?;
        if settings.overlays == 0 {
            return Ok(());
        }
        let span = Span::of(0..settings.overlays);
        self.place_parts(world, span, settings.time_samples())?;
        if plan.needs_part_trees() {
            self.build_trees(span, settings.time_samples())?;
        }
        if plan.parts.grids > 0 {
            self.queue.reserve(Buffer::Bins, plan.parts.bin_quads(settings) as usize * 4)?;
            for stage in BinStage::ALL {
                let threads =
                    plan.parts.all_grids(settings) as u32 * stage.indices::<Host>(Uint(plan.parts.words)).0;
                self.run(plan.bin_kernel(stage), threads, ())?;
            }
        }
        Ok(())
    }

    /// Places some cameras and what they see at shutter close, in a time that does not depend on the others.
    pub fn place_for_query(&mut self, world: &World, cameras: Range<u32>) -> Result<(), Error> {
        self.run(Kernel::Views, cameras.len() as u32, Span::of(cameras.clone()))?;
        let mut overlays: Vec<_> = world.overlays_of(cameras).collect();
        overlays.sort_unstable();
        overlays.dedup();
        let runs = overlays.chunks(if overlays.len() <= FEW_OVERLAYS { 1 } else { overlays.len() });
        runs.map(|run| Span::of(run[0]..run[run.len() - 1] + 1)).try_for_each(|span| {
            self.place_parts(world, span, 1)?;
            self.build_trees(span, 1)
        })
    }

    fn place_parts(&mut self, world: &World, span: Span<Host>, time_samples: u32) -> Result<(), Error> {
        let slots = time_samples * span.count.0 * self.plan.settings.slots_per_overlay;
        if world.needs_kinematics() {
            self.run(Kernel::Kinematics, slots, span)?;
        }
        self.run(Kernel::Place, slots, world.place_arguments(span))
    }

    fn build_trees(&mut self, span: Span<Host>, time_samples: u32) -> Result<(), Error> {
        let (constants, mut order) = (self.constants, Uint(NONE));
        if self.plan.parts.is_sorted {
            self.queue.reserve(Buffer::PartOrder, constants.slots().0 as usize * 2 * 4)?;
            for pass in SortPass::all(span, &constants) {
                self.run(Kernel::SortParts, span.count.0 * constants.slots_per_overlay.0, pass)?;
                order = pass.target;
            }
        }
        TreePass::all(span, constants.tree_leaves.0, order).try_for_each(|pass| {
            self.run(Kernel::PartTree, time_samples * span.count.0 * pass.nodes().0, pass)
        })
    }
}
