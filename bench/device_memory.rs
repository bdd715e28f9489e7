//! Inputs that are already on the device.

use anyhow::{Result, bail};
use bitray::{Device, DeviceArray};
use cudarc::driver::{CudaContext, CudaSlice, DevicePtr};

/// Stands in for a simulator's memory.
pub struct DeviceMemory {
    backend: &'static str,
    copies: Vec<CudaSlice<f32>>,
}

impl DeviceMemory {
    pub fn new(device: &Device) -> Self {
        Self { backend: device.info().backend, copies: Vec::new() }
    }

    /// The array is valid as long as both this and `values` are.
    pub fn hold<T: bytemuck::Pod>(&mut self, values: &[T]) -> Result<DeviceArray<T>> {
        let address = match self.backend {
            "cpu" | "oracle" => values.as_ptr().expose_provenance() as u64,
            "cuda" => {
                let stream = CudaContext::new(0)?.default_stream();
                let copy = stream.clone_htod(bytemuck::cast_slice::<T, f32>(values))?;
                stream.synchronize()?;
                let address = copy.device_ptr(&stream).0;
                self.copies.push(copy);
                address
            }
            other => bail!("the {other} backend takes no arrays in device memory"),
        };
        // SAFETY: the memory is filled, and each caller stops rendering before it drops this or `values`.
        Ok(unsafe { DeviceArray::new(address, values.len()) })
    }
}
