//! The parts that deform: where their copies lie on the device, and the launches that keep those up to date.

use super::overlays::{Overlays, Placement};
use super::revision::{Revision, Tracked};
use crate::backend::Queue;
use crate::library::deformer::Deformer;
use crate::{Error, Settings, host};
use bitray_core::kernel::{Deform, DeformStage, Kernel, Parameters};
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::{Buffer, DeformTask, MAX_QUADS, NONE, Quad, encode};
use range_alloc::RangeAllocator;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

const TASK_INDICES: u32 = DeformTask::<Host>::INDICES;
const TASK_QUADS: u32 = DeformTask::<Host>::QUADS;
const PURPOSE: &str = "the meshes that deform";

/// One part of one placement.
pub struct DeformedPart {
    pub placement: Placement,
    /// Its index in its asset, and its slot among those of all overlays.
    pub index: u32,
    pub slot: u32,
    pub deformer: Arc<Deformer>,
    /// The quads of all its copies.
    quads: Range<u32>,
    pub status: Status,
}

#[derive(Clone, Copy, Default)]
pub struct Status {
    has_vertices: bool,
    /// Whether its trees and its copies within the exposure follow from its vertices as they now are.
    pub is_fitted: bool,
    /// Whether its copy for the previous frame is known to equal its first.
    pub is_still: bool,
    /// Whether it has vertices of its own at shutter open, and in the previous frame. Otherwise it stands still.
    pub has_open: bool,
    pub has_previous: bool,
}

impl DeformedPart {
    /// The address of the tree in one of its copies. Its vertices end there.
    pub fn tree(&self, copy: u32) -> u32 {
        self.quads.start + copy * self.deformer.copy_quads + self.deformer.tree_offset
    }
}

pub struct DeformedParts {
    /// The revision of the overlays that these follow.
    laid_out: Revision,
    /// Those that calls tend to set together are neighbours, so that one launch takes them.
    pub parts: Vec<DeformedPart>,
    /// Their indices, by overlay and then by slot.
    pub in_slot_order: Vec<u32>,
    allocator: RangeAllocator<u32>,
    reserved_quads: u32,
    /// For the vertices, and then for the nodes of each height: the address of each part's first task, and the end.
    task_starts: Vec<Vec<u32>>,
}

impl Default for DeformedParts {
    fn default() -> Self {
        Self {
            laid_out: Revision::default(),
            parts: Vec::new(),
            in_slot_order: Vec::new(),
            allocator: RangeAllocator::new(0..MAX_QUADS - (1 << 16)),
            reserved_quads: 0,
            task_starts: Vec::new(),
        }
    }
}

/// Launches stages of [`Kernel::Deform`].
pub struct Deforming<'a> {
    pub queue: &'a mut dyn Queue,
    pub settings: &'a Settings,
    pub state: &'a mut DeformedParts,
}

impl Deforming<'_> {
    /// Follows the overlays. New parts get their meshes' own vertices, and the others keep theirs.
    pub fn lay_out(&mut self, overlays: &Tracked<Overlays>) -> Result<(), Error> {
        if self.state.laid_out == overlays.changed_at() {
            return Ok(());
        }
        let DeformedParts { parts, allocator, .. } = &mut *self.state;
        let gone = parts.extract_if(.., |part| overlays.get(part.placement).is_err());
        gone.for_each(|part| allocator.free_range(part.quads));
        let known: HashSet<_> = parts.iter().map(|part| part.slot).collect();
        let copies = self.settings.time_samples() + u32::from(self.settings.times() > 0);
        for occupant in overlays.all() {
            for &(index, ref deformer) in occupant.asset.deformers.iter() {
                let (slot, length) =
                    (occupant.first + index, u128::from(copies) * u128::from(deformer.copy_quads));
                if known.contains(&slot) {
                    continue;
                }
                let quads = u32::try_from(length).ok().and_then(|quads| allocator.allocate_range(quads).ok());
                let quads = quads.ok_or_else(|| {
                    let each = overlays.all().flat_map(|occupant| occupant.asset.deformers.iter());
                    let quads: u128 = each.map(|(_, deformer)| u128::from(deformer.copy_quads)).sum();
                    Error::OutOfMemory { purpose: PURPOSE, bytes: quads * u128::from(copies) * 16 }
                })?;
                let (placement, deformer, status) = (occupant.handle, deformer.clone(), Status::default());
                parts.push(DeformedPart { placement, index, slot, deformer, quads, status });
            }
        }
        parts.sort_by_key(|it| {
            (it.deformer.kind, it.deformer.block.address(), it.placement.slot() + it.index, it.slot)
        });
        self.state.in_slot_order = (0..parts.len() as u32).collect();
        self.state.in_slot_order.sort_by_key(|&index| self.state.parts[index as usize].slot);
        if !self.state.parts.is_empty() {
            self.reserve()?;
            self.write_tasks(overlays.slot_count())?;
            self.for_runs(
                |status| !status.has_vertices,
                |this, run| this.run(DeformStage::Rest, run, 0..1, State::zero()),
            )?;
            self.state.parts.iter_mut().for_each(|part| part.status.has_vertices = true);
        }
        self.state.laid_out = overlays.changed_at();
        Ok(())
    }

    /// Derives the other time samples' vertices, and every tree, of the parts that have changed.
    pub fn refit(&mut self) -> Result<(), Error> {
        let (time_samples, exposure) = (self.settings.time_samples(), 1..1 + self.settings.times());
        for (has_open, open) in [(true, time_samples), (false, 0)] {
            let is_due = |status: Status| !status.is_fitted && status.has_open == has_open;
            self.for_runs(is_due, |this, run| this.blend(run, exposure.clone(), open))?;
        }
        let is_new = |status: Status| !status.is_fitted && !status.has_previous;
        self.for_runs(is_new, |this, run| this.blend(run, exposure.end..time_samples, 0))?;
        for list in 1..self.state.task_starts.len() {
            self.for_runs(
                |status| !status.is_fitted,
                |this, run| this.launch(DeformStage::Refit, list, run, 0..time_samples, State::zero()),
            )?;
        }
        self.state.parts.iter_mut().for_each(|part| part.status.is_fitted = true);
        Ok(())
    }

    /// Makes the vertices just rendered the previous ones.
    pub fn advance(&mut self) -> Result<(), Error> {
        let previous = 1 + self.settings.times();
        self.for_runs(|status| !status.is_still, |this, run| this.blend(run, previous..previous + 1, 0))?;
        for DeformedPart { status, .. } in &mut self.state.parts {
            *status = Status {
                is_fitted: status.is_fitted && status.is_still,
                is_still: true,
                has_previous: true,
                ..*status
            };
        }
        Ok(())
    }

    /// Writes the vertices in some copies of a run of parts.
    pub fn run(
        &mut self,
        stage: DeformStage,
        parts: Range<usize>,
        copies: Range<u32>,
        arguments: Deform<Host>,
    ) -> Result<(), Error> {
        self.launch(stage, 0, parts, copies, arguments)
    }

    /// Writes the vertices that lie between those of the copy `start` and those at shutter close.
    fn blend(&mut self, parts: Range<usize>, copies: Range<u32>, start: u32) -> Result<(), Error> {
        self.run(DeformStage::Blend, parts, copies, Deform { sources: [start, 0].map(Uint), ..State::zero() })
    }

    /// Runs those parts' tasks in one of the lists.
    fn launch(
        &mut self,
        stage: DeformStage,
        list: usize,
        parts: Range<usize>,
        copies: Range<u32>,
        arguments: Deform<Host>,
    ) -> Result<(), Error> {
        let [start, end] = [parts.start, parts.end].map(|part| self.state.task_starts[list][part]);
        let tasks = (end - start) / TASK_QUADS;
        let arguments = Deform {
            tasks: Uint(start),
            task_count: Uint(tasks),
            first_copy: Uint(copies.start),
            ..arguments
        };
        match tasks * TASK_INDICES * copies.len() as u32 {
            0 => Ok(()),
            threads => self.queue.launch(
                Kernel::Deform(stage),
                &Parameters::new(threads, self.settings.constants(), arguments),
            ),
        }
    }

    /// Visits each run of neighbouring parts for which something holds.
    fn for_runs(
        &mut self,
        holds: impl Fn(Status) -> bool,
        visit: impl Fn(&mut Self, Range<usize>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut end = 0;
        while let Some(skipped) = self.state.parts[end..].iter().position(|part| holds(part.status)) {
            let start = end + skipped;
            end = start + self.state.parts[start..].iter().take_while(|part| holds(part.status)).count();
            visit(self, start..end)?;
        }
        Ok(())
    }

    /// Grows the buffer, which loses its content, by way of the host.
    fn reserve(&mut self) -> Result<(), Error> {
        let ends = |counts: fn(Status) -> bool| {
            self.state
                .parts
                .iter()
                .filter(|part| counts(part.status))
                .map(|part| part.quads.end)
                .max()
                .unwrap_or(0)
        };
        let (needed, kept) = (ends(|_| true), ends(|status| status.has_vertices) as usize * 4);
        if needed <= self.state.reserved_quads {
            return Ok(());
        }
        let mut content = host::with_capacity(kept, PURPOSE)?;
        if kept > 0 {
            self.queue.download(Buffer::Deformed, kept)?;
            content.extend_from_slice(&self.queue.downloaded(Buffer::Deformed)[..kept]);
        }
        // Some room to spare keeps a series of spawns from copying everything each time.
        let quads = needed.max(self.state.reserved_quads / 4 * 5).min(MAX_QUADS);
        let reserved = self.queue.reserve(Buffer::Deformed, quads as usize * 4);
        self.state.reserved_quads = if reserved.is_ok() { quads } else { kept as u32 / 4 };
        if kept > 0 {
            self.queue.reserve(Buffer::Deformed, kept)?;
            self.queue.write(Buffer::Deformed, 0, &content)?;
        }
        reserved
    }

    fn write_tasks(&mut self, slots: usize) -> Result<(), Error> {
        let DeformedParts { parts, task_starts, .. } = &mut *self.state;
        let mut quads: Vec<Quad> = vec![[NONE; 4]; slots.div_ceil(4)];
        parts.iter().for_each(|part| quads.as_flattened_mut()[part.slot as usize] = part.tree(0));
        let heights = parts.iter().map(|part| part.deformer.height_ends.len()).max().unwrap_or(0);
        *task_starts = vec![Vec::new(); 1 + heights];
        for (list, starts) in task_starts.iter_mut().enumerate() {
            for (part, index) in parts.iter().zip(0..) {
                starts.push(quads.len() as u32);
                let ends = &part.deformer.height_ends;
                let end_of = |heights: usize| ends[..heights.min(ends.len())].last().copied().unwrap_or(0);
                let own =
                    if list == 0 { 0..part.deformer.vertex_count } else { end_of(list - 1)..end_of(list) };
                for first in own.clone().step_by(TASK_INDICES as usize) {
                    let [deformer, tree, first, end, part] =
                        [part.deformer.block.address(), part.tree(0), first, own.end, index]
                            .map(Uint::<Host>);
                    quads.extend(encode(DeformTask { deformer, tree, first, end, part }));
                }
            }
            starts.push(quads.len() as u32);
        }
        self.queue.reserve(Buffer::DeformTasks, quads.len() * 4)?;
        self.queue.write(Buffer::DeformTasks, 0, quads.as_flattened())
    }
}
