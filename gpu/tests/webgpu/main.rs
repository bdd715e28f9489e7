//! The WebGPU backend, on the best device here.

#[path = "../contract/mod.rs"]
mod contract;
mod pools;
#[path = "../contract/refusals.rs"]
mod refusals;

use bitray_engine::backend::Backend;
use bitray_engine::{Device, Error};
use bitray_gpu::webgpu::{WebGpu, WebGpuQueue};

type Gpu = WebGpu;
type GpuQueue = WebGpuQueue;

fn device() -> Option<WebGpu> {
    contract::skip::or_skip(WebGpu::open(0))
}

fn is_too_large(error: &Error) -> bool {
    matches!(error, Error::OutOfRange { requirement, .. } if requirement.contains("MiB on this WebGPU device"))
}

#[test]
fn each_listed_device_passes_the_self_test_and_no_other_opens() {
    let Some(devices) = contract::skip::or_skip(WebGpu::devices()) else { return };
    assert!(devices.is_sorted_by_key(|device| device.emulated));
    for (index, listed) in devices.iter().enumerate() {
        let gpu = WebGpu::open(index).unwrap();
        assert_eq!(&gpu.info(), listed);
        pollster::block_on(Device::new_async(gpu)).unwrap();
    }
    assert!(matches!(WebGpu::open(devices.len()), Err(Error::Unavailable { .. })));
}
