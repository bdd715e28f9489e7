//! A logical device. Whatever is made from it holds an `Arc` of it, and so is destroyed first.

use super::adapter::Adapter;
use super::error::{failed, unavailable};
use super::instance::{Instance, has_extension};
use super::stream::Ticket;
use ash::{khr, vk};
use bitray_engine::Error;
use std::sync::Arc;

pub struct Device {
    pub raw: ash::Device,
    pub adapter: Adapter,
    /// The layout of every pipeline: push constants and nothing else.
    pub layout: vk::PipelineLayout,
    /// A timeline semaphore that counts the finished batches.
    pub progress: vk::Semaphore,
    pub instance: Arc<Instance>,
}

impl Device {
    pub fn new(instance: Arc<Instance>, adapter: Adapter) -> Result<Self, Error> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let mut newer = vk::PhysicalDeviceVulkan12Features::default()
            .buffer_device_address(true)
            .timeline_semaphore(true);
        // SAFETY: the adapter belongs to the instance.
        let offered =
            unsafe { instance.raw.enumerate_device_extension_properties(adapter.raw) }.unwrap_or_default();
        // A driver that offers this extension requires it.
        let subset = has_extension(&offered, khr::portability_subset::NAME)
            .then_some(khr::portability_subset::NAME.as_ptr());
        let info = vk::DeviceCreateInfo::default()
            .enabled_extension_names(subset.as_slice())
            .queue_create_infos(&queues)
            .enabled_features(&features)
            .push_next(&mut newer);
        // SAFETY: the adapter belongs to the instance, and has this family and these features.
        let raw = unsafe { instance.raw.create_device(adapter.raw, &info, None) }
            .map_err(|result| unavailable(format!("{} did not open: {result:?}", adapter.info.name)))?;

        let mut device =
            Self { raw, adapter, layout: Default::default(), progress: Default::default(), instance };
        device.layout = device.create_layout()?;
        device.progress = device.create_counter()?;
        Ok(device)
    }

    fn create_layout(&self) -> Result<vk::PipelineLayout, Error> {
        let size = self.adapter.target.push_constant_bytes;
        let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::COMPUTE, offset: 0, size }];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: the range is within the device's limit.
        unsafe { self.raw.create_pipeline_layout(&info, None) }.map_err(failed("vkCreatePipelineLayout"))
    }

    fn create_counter(&self) -> Result<vk::Semaphore, Error> {
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        // SAFETY: timeline semaphores are enabled.
        unsafe { self.raw.create_semaphore(&info, None) }.map_err(failed("vkCreateSemaphore"))
    }

    /// Waits for a batch that has been submitted, and all before it.
    pub fn wait(&self, ticket: Ticket) -> Result<(), Error> {
        let (semaphores, values) = ([self.progress], [ticket.0]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is this device's, and any number of threads may wait on it.
        unsafe { self.raw.wait_semaphores(&info, u64::MAX) }.map_err(failed("vkWaitSemaphores"))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the stream has finished, and every other object is gone. Null handles are ignored.
        unsafe {
            self.raw.destroy_semaphore(self.progress, None);
            self.raw.destroy_pipeline_layout(self.layout, None);
            self.raw.destroy_device(None);
        }
    }
}
