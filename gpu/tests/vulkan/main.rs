//! The Vulkan backend, on the best device here and under the validation layer.

mod allocation;
#[path = "../contract/mod.rs"]
mod contract;
mod devices;
mod limits;
#[path = "../contract/refusals.rs"]
mod refusals;

use bitray_engine::Error;
use bitray_gpu::vulkan::{Vulkan, VulkanQueue};
use contract::skip;
use std::io::Write;

type Gpu = Vulkan;
type GpuQueue = VulkanQueue;

fn is_too_large(error: &Error) -> bool {
    matches!(error, Error::OutOfMemory { .. })
}

/// The best device, validated if the layer is installed. `BITRAY_REQUIRE` insists on both.
fn device() -> Option<Vulkan> {
    skip::or_skip(Vulkan::devices())?;
    Some(Vulkan::open_validated(0).unwrap_or_else(|error| {
        assert!(!bitray_testing::is_required("vulkan"), "{error}");
        let _ = writeln!(std::io::stderr(), "running without validation: {error}");
        Vulkan::open(0).unwrap()
    }))
}
