//! Which physical devices can run bitray, and what each offers.

use super::BACKEND;
use super::error::unavailable;
use super::instance::Instance;
use crate::spirv::{Arguments, Target};
use ash::vk::{self, PhysicalDeviceType as Type};
use bitray_engine::{DeviceInfo, Error};
use std::cmp::Reverse;
use std::collections::HashSet;

const BEST_FIRST: [Type; 5] =
    [Type::DISCRETE_GPU, Type::INTEGRATED_GPU, Type::VIRTUAL_GPU, Type::OTHER, Type::CPU];

/// A physical device that has all that bitray needs.
pub struct Adapter {
    pub raw: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub target: Target,
    pub queue_family: u32,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub max_buffer_bytes: u64,
    kind: Type,
    /// The same for one GPU, however many driver manifests expose it.
    identity: (u32, u32, [u8; vk::UUID_SIZE]),
}

/// At least one adapter, best first.
pub fn adapters(instance: &Instance) -> Result<Vec<Adapter>, Error> {
    // SAFETY: the instance is alive.
    let devices = match unsafe { instance.raw.enumerate_physical_devices() } {
        // This is how the loader says that no driver found its hardware.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        result => {
            result.map_err(|result| unavailable(format!("vkEnumeratePhysicalDevices returned {result:?}")))?
        }
    };
    let (mut adapters, mut refusals) = (Vec::new(), Vec::new());
    for device in devices {
        match Adapter::examine(&instance.raw, device) {
            Ok(adapter) => adapters.push(adapter),
            Err(refusal) => refusals.push(refusal),
        }
    }
    let mut seen = HashSet::new();
    adapters.retain(|adapter| seen.insert(adapter.identity));
    adapters.sort_by_key(|adapter| {
        (BEST_FIRST.iter().take_while(|&&kind| kind != adapter.kind).count(), Reverse(adapter.info.memory))
    });
    match (adapters.is_empty(), refusals.is_empty()) {
        (true, true) => Err(unavailable("no Vulkan driver found a device")),
        (true, false) => Err(unavailable(refusals.join("; "))),
        (false, _) => Ok(adapters),
    }
}

impl Adapter {
    pub fn vendor(&self) -> u32 {
        self.identity.0
    }

    /// The adapter, or what the device lacks.
    fn examine(instance: &ash::Instance, raw: vk::PhysicalDevice) -> Result<Self, String> {
        // SAFETY: the device belongs to the instance.
        let (basics, memory) = unsafe {
            (
                instance.get_physical_device_properties(raw),
                instance.get_physical_device_memory_properties(raw),
            )
        };
        let name = basics.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let queue_family = queue_family(instance, raw, basics.api_version)
            .map_err(|feature| format!("{name} lacks {feature}"))?;

        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut sizes = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut query = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut ids)
            .push_next(&mut floats)
            .push_next(&mut subgroups);
        if basics.api_version >= vk::API_VERSION_1_3 {
            query = query.push_next(&mut sizes);
        }
        // SAFETY: the device's version has every structure in the chain.
        unsafe { instance.get_physical_device_properties2(raw, &mut query) };

        let heaps = memory.memory_heaps_as_slice().iter();
        let local = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let bytes = local.map(|heap| heap.size).max().unwrap_or(0);
        Ok(Self {
            raw,
            info: DeviceInfo {
                backend: BACKEND,
                name,
                memory: bytes,
                emulated: basics.device_type == Type::CPU,
            },
            target: Target {
                rounds_to_even: floats.shader_rounding_mode_rte_float32 == vk::TRUE,
                preserves_special_values: floats.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE,
                subgroup_ballots: subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
                    && subgroups
                        .supported_operations
                        .contains(vk::SubgroupFeatureFlags::BASIC | vk::SubgroupFeatureFlags::BALLOT),
                push_constant_bytes: basics
                    .limits
                    .max_push_constants_size
                    .min(4 * Arguments::MAX_WORDS as u32),
            },
            queue_family,
            memory,
            max_buffer_bytes: sizes.max_buffer_size,
            kind: basics.device_type,
            identity: (basics.vendor_id, basics.device_id, ids.device_uuid),
        })
    }
}

/// The family of queues to use, or the name of a missing feature.
fn queue_family(
    instance: &ash::Instance,
    device: vk::PhysicalDevice,
    version: u32,
) -> Result<u32, &'static str> {
    if version < vk::API_VERSION_1_2 {
        return Err("Vulkan 1.2");
    }
    let mut newer = vk::PhysicalDeviceVulkan12Features::default();
    let mut query = vk::PhysicalDeviceFeatures2::default().push_next(&mut newer);
    // SAFETY: the device belongs to the instance, and has Vulkan 1.2.
    let families = unsafe {
        instance.get_physical_device_features2(device, &mut query);
        instance.get_physical_device_queue_family_properties(device)
    };
    let needs = [
        (query.features.shader_int64, "shaderInt64"),
        (newer.buffer_device_address, "bufferDeviceAddress"),
        (newer.timeline_semaphore, "timelineSemaphore"),
    ];
    if let Some((_, feature)) = needs.into_iter().find(|&(present, _)| present == vk::FALSE) {
        return Err(feature);
    }
    let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
    family.map(|index| index as u32).ok_or("a compute queue")
}
