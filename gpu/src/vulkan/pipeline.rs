//! A program, compiled by the driver.

use super::device::Device;
use super::error::failed;
use crate::alarm;
use crate::program::Program;
use crate::spirv::{self, Arguments};
use ash::vk;
use bitray_core::layout::Buffer;
use bitray_engine::Error;
use std::sync::Arc;

/// A compute pipeline. Its owner must keep it until the commands that use it have finished.
pub struct Pipeline {
    pub raw: vk::Pipeline,
    pub arguments: Arguments,
    /// The unused buffer whose argument is the address of the queue's [`Alarm`](super::alarm::Alarm).
    pub alarm: Option<Buffer>,
    device: Arc<Device>,
}

impl Pipeline {
    pub fn new(device: &Arc<Device>, mut program: Program) -> Result<Self, Error> {
        let alarm = if device.adapter.info.emulated { alarm::install(&mut program) } else { None };
        let target = device.adapter.target;
        let code = spirv::emit_for(&program, target);
        // SAFETY: the emitter's modules are valid, and use only what the target offers.
        let module = unsafe {
            device.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
        }
        .map_err(failed("vkCreateShaderModule"))?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(spirv::ENTRY);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(device.layout);
        // SAFETY: the layout has room for the module's push constants, and a pipeline outlives its module.
        let pipelines = unsafe {
            let pipelines = device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            device.raw.destroy_shader_module(module, None);
            pipelines
        };
        let raw = pipelines.map_err(|(_, result)| failed("vkCreateComputePipelines")(result))?[0];
        Ok(Self { raw, arguments: Arguments::new(&program, target), alarm, device: device.clone() })
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: the owner has waited for the commands that use it.
        unsafe { self.device.raw.destroy_pipeline(self.raw, None) };
    }
}
