//! The commands of a device, in order, in a ring of batches that bounds the work in flight.

use super::batch::Batch;
use super::device::Device;
use super::error::failed;
use super::memory::{Allocation, bytes};
use super::pipeline::Pipeline;
use ash::prelude::VkResult;
use ash::vk;
use bitray_engine::Error;
use std::ops::Range;
use std::sync::Arc;

const BATCHES: u64 = 4;

/// The number of a batch, from 1. The default is before any.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

pub struct Stream {
    batches: Vec<Batch>,
    /// The last batch that was begun, and the last that was submitted. They differ while one is recording.
    begun: Ticket,
    submitted: Ticket,
    /// Why a batch was lost. Later commands may depend on it, so none runs.
    failure: Option<vk::Result>,
    queue: vk::Queue,
    device: Arc<Device>,
}

impl Stream {
    /// The one stream of a device.
    pub fn new(device: &Arc<Device>) -> Result<Self, Error> {
        Ok(Self {
            batches: (0..BATCHES).map(|_| Batch::new(device)).collect::<Result<_, _>>()?,
            begun: Ticket::default(),
            submitted: Ticket::default(),
            failure: None,
            // SAFETY: the device was made with this queue.
            queue: unsafe { device.raw.get_device_queue(device.adapter.queue_family, 0) },
            device: device.clone(),
        })
    }

    /// The batch of the latest command.
    pub fn ticket(&self) -> Ticket {
        self.begun
    }

    pub fn submitted(&self) -> Ticket {
        self.submitted
    }

    pub fn write(&mut self, target: &Allocation, mut offset: usize, mut words: &[u32]) -> Result<(), Error> {
        check_range(target, offset, words.len())?;
        while !words.is_empty() {
            let batch = self.batch(1)?;
            let (part, rest) = words.split_at(batch.room().min(words.len()));
            batch.write(target, offset, part);
            (offset, words) = (offset + part.len(), rest);
        }
        Ok(())
    }

    /// Copies a range that is not empty.
    pub fn copy(
        &mut self,
        source: &Allocation,
        range: Range<usize>,
        target: &Allocation,
        offset: usize,
    ) -> Result<(), Error> {
        check_range(source, range.start, range.len())?;
        check_range(target, offset, range.len())?;
        let region = vk::BufferCopy {
            src_offset: bytes(range.start),
            dst_offset: bytes(offset),
            size: bytes(range.len()),
        };
        self.batch(1).map(|batch| batch.copy(source.raw, target.raw, region))
    }

    pub fn clear(&mut self, target: &Allocation) -> Result<(), Error> {
        self.batch(1).map(|batch| batch.clear(target))
    }

    pub fn dispatch(&mut self, pipeline: &Pipeline, arguments: &[u32], threads: u32) -> Result<(), Error> {
        self.batch(arguments.len() + 1).map(|batch| batch.dispatch(pipeline, arguments, threads))
    }

    /// A batch that is recording, with room for a command and for `words` in its staging.
    pub fn batch(&mut self, words: usize) -> Result<&mut Batch, Error> {
        if self.slot(self.begun).room() < words {
            self.submit_through(self.begun)?;
        }
        self.check()?;
        if self.begun == self.submitted {
            let next = Ticket(self.begun.0 + 1);
            self.device.wait(Ticket(next.0.saturating_sub(BATCHES)))?;
            // SAFETY: the wait above was for the last batch in this slot of the ring.
            unsafe { self.slot(next).begin() }.map_err(failed("vkBeginCommandBuffer"))?;
            self.begun = next;
        }
        Ok(self.slot(self.begun))
    }

    fn slot(&mut self, ticket: Ticket) -> &mut Batch {
        &mut self.batches[(ticket.0 % BATCHES) as usize]
    }

    /// Submits a batch if it is still recording.
    pub fn submit_through(&mut self, ticket: Ticket) -> Result<(), Error> {
        if ticket > self.submitted && self.failure.is_none() {
            self.failure = self.submit().err();
        }
        self.check()
    }

    fn submit(&mut self) -> VkResult<()> {
        let commands = [self.slot(self.begun).end()?];
        let (semaphores, values) = ([self.device.progress], [self.begun.0]);
        let mut signal = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let info = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&semaphores);
        // SAFETY: only this stream uses the queue, and owners keep what the commands use until they finish.
        unsafe {
            self.device.raw.queue_submit(self.queue, &[info.push_next(&mut signal)], vk::Fence::null())
        }?;
        self.submitted = self.begun;
        Ok(())
    }

    fn check(&self) -> Result<(), Error> {
        self.failure.map(failed("vkQueueSubmit")).map_or(Ok(()), Err)
    }

    /// Runs every command. Even if this fails, none is left running.
    pub fn finish(&mut self) -> Result<(), Error> {
        let submitted = self.submit_through(self.begun);
        self.device.wait(self.submitted).and(submitted)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // The semaphore can signal before the driver's own threads are done with a submission, so this waits for the
        // queue itself. Commands that were held back have nobody left to read their results, and a lost device is idle.
        // SAFETY: only this stream uses the queue.
        let _ = unsafe { self.device.raw.queue_wait_idle(self.queue) };
    }
}

fn check_range(buffer: &Allocation, offset: usize, length: usize) -> Result<(), Error> {
    match offset.saturating_add(length) {
        end if end <= buffer.words() => Ok(()),
        end => Err(beyond(end, buffer.words())),
    }
}

/// The error of a range that ends beyond a buffer.
pub fn beyond(end: usize, words: usize) -> Error {
    Error::OutOfRange {
        name: "the end of a range of words",
        value: end.to_string(),
        requirement: format!("at most the {words} that were reserved"),
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Vulkan, lock, testing};
    use super::*;
    use bitray_core::layout::Buffer;
    use bitray_engine::backend::{Backend, Content};

    fn round_trip(vulkan: &Vulkan) -> Result<Vec<u32>, Error> {
        let mut queue = vulkan.queue()?;
        queue.reserve(Buffer::Input, 2)?;
        queue.write(Buffer::Input, 0, &[7, 8])?;
        queue.download(Buffer::Input, 2)?;
        Ok(queue.downloaded(Buffer::Input).to_vec())
    }

    #[test]
    fn a_lost_device_fails_every_queue_until_it_is_opened_again() {
        let Some(lost) = testing::or_skip(Vulkan::open_validated(0)) else { return };
        let mut pending = lost.queue().unwrap();
        pending.reserve(Buffer::Input, 1).unwrap();
        lock(&lost.0.work).stream.failure = Some(vk::Result::ERROR_DEVICE_LOST);
        for outcome in
            [pending.sync(), round_trip(&lost).map(drop), lost.store(0, &[[0; 4]], Content::Records)]
        {
            let error = outcome.unwrap_err();
            assert!(
                matches!(&error, Error::Driver { message, .. } if message.contains("DEVICE_LOST")),
                "{error}"
            );
        }
        assert_eq!(round_trip(&Vulkan::open_validated(0).unwrap()).unwrap(), [7, 8]);
    }
}
