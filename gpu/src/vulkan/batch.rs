//! One command buffer, and the staging memory that its commands read.

use super::device::Device;
use super::error::failed;
use super::memory::{Allocation, Place, bytes};
use super::pipeline::Pipeline;
use crate::grid::workgroups;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bitray_engine::Error;
use std::sync::Arc;

/// The staging memory of a batch: 4 MiB.
const STAGING_WORDS: usize = 1 << 20;

/// Bounds the memory that the driver needs for a batch.
const MAX_COMMANDS: usize = 1024;

/// A command buffer in which a barrier orders each command after all earlier ones, in any batch.
///
/// It may only be recorded between [`begin`](Self::begin) and [`end`](Self::end), with ranges that lie within
/// their buffers. The [`Stream`](super::stream::Stream) sees to both.
pub struct Batch {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    command_count: usize,
    staging: Allocation,
    staged_words: usize,
    /// An upload that is held back so that a contiguous one can be merged into it, and its target.
    upload: Option<(vk::BufferCopy, vk::Buffer)>,
    device: Arc<Device>,
}

impl Batch {
    pub fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let staging = Allocation::new(device, Place::Upload, STAGING_WORDS, "uploads")?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.adapter.queue_family);
        // SAFETY: the device has this family.
        let pool =
            unsafe { device.raw.create_command_pool(&info, None) }.map_err(failed("vkCreateCommandPool"))?;
        let (commands, device) = (vk::CommandBuffer::null(), device.clone());
        let mut batch =
            Self { pool, commands, command_count: 0, staging, staged_words: 0, upload: None, device };
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: nothing else uses the pool.
        let buffers = unsafe { batch.device.raw.allocate_command_buffers(&info) };
        batch.commands = buffers.map_err(failed("vkAllocateCommandBuffers"))?[0];
        Ok(batch)
    }

    /// Empties it, and starts recording.
    ///
    /// # Safety
    /// The device must have finished its last submission.
    pub unsafe fn begin(&mut self) -> VkResult<()> {
        (self.command_count, self.staged_words) = (0, 0);
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the caller vouches that the pool is idle.
        unsafe {
            self.device.raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            self.device.raw.begin_command_buffer(self.commands, &info)
        }
    }

    /// Stops recording. The host will see what the commands wrote once they have finished.
    pub fn end(&mut self) -> VkResult<vk::CommandBuffer> {
        self.release_upload();
        self.barrier(Stage::HOST, Access::HOST_READ);
        // SAFETY: it is recording.
        unsafe { self.device.raw.end_command_buffer(self.commands) }.map(|()| self.commands)
    }

    /// The number of words that can still be staged, or 0 if it is full.
    pub fn room(&self) -> usize {
        if self.command_count < MAX_COMMANDS { STAGING_WORDS - self.staged_words } else { 0 }
    }

    /// Copies words to staging, and returns their offset in bytes.
    fn stage(&mut self, words: &[u32]) -> u64 {
        let start = self.staged_words;
        self.staged_words += words.len();
        // SAFETY: the device does not read a batch's staging while it is being recorded.
        let staging = unsafe { self.staging.mapping().as_mut() };
        staging[start..self.staged_words].copy_from_slice(words);
        bytes(start)
    }

    pub fn write(&mut self, target: &Allocation, offset: usize, words: &[u32]) {
        let new = vk::BufferCopy {
            src_offset: self.stage(words),
            dst_offset: bytes(offset),
            size: bytes(words.len()),
        };
        match &mut self.upload {
            Some((held, buffer))
                if *buffer == target.raw && held.dst_offset + held.size == new.dst_offset =>
            {
                held.size += new.size;
            }
            _ => {
                self.release_upload();
                self.upload = Some((new, target.raw));
            }
        }
    }

    fn release_upload(&mut self) {
        if let Some((region, target)) = self.upload.take() {
            self.copy(self.staging.raw, target, region);
        }
    }

    pub fn copy(&mut self, source: vk::Buffer, target: vk::Buffer, region: vk::BufferCopy) {
        self.next_command();
        // SAFETY: it is recording, and the region is within both buffers.
        unsafe { self.device.raw.cmd_copy_buffer(self.commands, source, target, &[region]) };
    }

    pub fn clear(&mut self, target: &Allocation) {
        self.next_command();
        // SAFETY: it is recording.
        unsafe { self.device.raw.cmd_fill_buffer(self.commands, target.raw, 0, vk::WHOLE_SIZE, 0) };
    }

    /// Dispatches a pipeline. Arguments too large for push constants are staged, after up to one word of padding.
    pub fn dispatch(&mut self, pipeline: &Pipeline, arguments: &[u32], threads: u32) {
        self.next_command();
        let address;
        let pushed: &[u8] = if pipeline.arguments.are_pushed {
            bytemuck::cast_slice(arguments)
        } else {
            self.staged_words = self.staged_words.next_multiple_of(2);
            address = self.staging.address + self.stage(arguments);
            bytemuck::bytes_of(&address)
        };
        let (Device { raw: device, layout, .. }, [columns, rows]) = (&*self.device, workgroups(threads));
        // SAFETY: it is recording, the push constants fit the layout, and any device allows this grid.
        unsafe {
            device.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            if !pushed.is_empty() {
                device.cmd_push_constants(self.commands, *layout, vk::ShaderStageFlags::COMPUTE, 0, pushed);
            }
            device.cmd_dispatch(self.commands, columns, rows, 1);
        }
    }

    fn next_command(&mut self) {
        self.release_upload();
        self.command_count += 1;
        let access =
            Access::TRANSFER_READ | Access::TRANSFER_WRITE | Access::SHADER_READ | Access::SHADER_WRITE;
        self.barrier(Stage::TRANSFER | Stage::COMPUTE_SHADER, access);
    }

    /// Makes later work of some kinds wait for every earlier command, and see its writes.
    fn barrier(&self, stages: Stage, access: Access) {
        let (earlier, writes) =
            (Stage::TRANSFER | Stage::COMPUTE_SHADER, Access::TRANSFER_WRITE | Access::SHADER_WRITE);
        let barrier = [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(access)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: it is recording.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(self.commands, earlier, stages, flags, &barrier, &[], &[])
        };
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // SAFETY: the stream waits for the device before it drops its batches.
        unsafe { self.device.raw.destroy_command_pool(self.pool, None) };
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Vulkan, lock, testing};
    use super::*;
    use bitray_engine::backend::Queue;

    /// Records two writes to one buffer with no barrier between them.
    fn record_a_hazard(vulkan: &Vulkan) {
        let work = &mut *lock(&vulkan.0.work);
        let batch = work.stream.batch(1).unwrap();
        batch.clear(&work.buffers.library);
        // SAFETY: it is recording, and nothing reads the result of the race.
        unsafe { batch.device.raw.cmd_fill_buffer(batch.commands, work.buffers.library.raw, 0, 16, 1) };
    }

    #[test]
    fn a_missing_barrier_fails_the_next_sync() {
        let Some(vulkan) = testing::or_skip(Vulkan::open_validated(0)) else { return };
        let mut queue = vulkan.new_queue().unwrap();
        queue.sync().unwrap();
        record_a_hazard(&vulkan);
        let error = queue.sync().unwrap_err();
        assert!(
            matches!(&error, Error::Driver { message, .. } if message.contains("SYNC-HAZARD")),
            "{error}"
        );
    }

    #[test]
    fn a_report_that_no_sync_returned_fails_the_drop() {
        let Some(vulkan) = testing::or_skip(Vulkan::open_validated(0)) else { return };
        record_a_hazard(&vulkan);
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(vulkan))).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains("SYNC-HAZARD"));
    }
}
