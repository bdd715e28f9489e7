//! The CUDA and Vulkan backends of bitray.
//!
//! There is no shader source. [`record`] runs a kernel of `bitray_core` on lanes that write down a
//! [`program`], an emitter prints that as PTX or SPIR-V, and the device's driver compiles it.

pub mod cuda;
pub mod program;
pub mod ptx;
pub mod record;
pub mod spirv;
pub mod vulkan;
