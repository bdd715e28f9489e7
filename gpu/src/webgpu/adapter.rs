//! Finding devices.

use super::BACKEND;
use bitray_engine::{DeviceInfo, Error};
use wgpu::{Adapter, Backends, DeviceType, Instance, InstanceDescriptor, InstanceFlags};

/// The adapters here, best first. There is at least one.
pub async fn adapters() -> Result<Vec<Adapter>, Error> {
    let defaults = InstanceDescriptor::new_without_display_handle();
    let descriptor =
        InstanceDescriptor { backends: Backends::PRIMARY, flags: InstanceFlags::empty(), ..defaults };
    let instance = Instance::new(descriptor.with_env());
    if cfg!(target_family = "wasm") {
        // A browser cannot list adapters, and by default offers the low-power one.
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let wish = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let reason = "this browser has no WebGPU, offers no device, or did not get the page over HTTPS";
        return Ok(vec![instance.request_adapter(&wish).await.map_err(|_| unavailable(reason))?]);
    }
    let mut adapters = instance.enumerate_adapters(Backends::PRIMARY).await;
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    if adapters.is_empty() {
        return Err(unavailable("it found no Metal, DirectX 12 or Vulkan device"));
    }
    Ok(adapters)
}

/// WebGPU does not tell how much memory a device has, so its largest binding stands for that.
pub fn info(adapter: &Adapter) -> DeviceInfo {
    let (info, limits) = (adapter.get_info(), adapter.limits());
    let name = if info.name.is_empty() { "a GPU" } else { &info.name };
    let route = match info.backend {
        wgpu::Backend::BrowserWebGpu => "the browser",
        backend => backend.to_str(),
    };
    DeviceInfo {
        backend: BACKEND,
        name: format!("{name}, through {route}"),
        memory: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 16 * 16,
        emulated: info.device_type == DeviceType::Cpu,
    }
}

pub fn unavailable(reason: impl ToString) -> Error {
    Error::Unavailable { backend: BACKEND, reason: reason.to_string() }
}
