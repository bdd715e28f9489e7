//! The CUDA, Vulkan and WebGPU backends of bitray.
//!
//! There is no shader source. [`record`] runs a kernel of `bitray_core` on lanes that record it as an SSA [`program`],
//! an emitter prints that as PTX, SPIR-V or WGSL, and the device's driver compiles it.
//!
//! WebGPU needs the `webgpu` feature, and is the only backend in WebAssembly.

#[cfg(any(not(target_family = "wasm"), feature = "webgpu"))]
mod alarm;
#[cfg(any(not(target_family = "wasm"), feature = "webgpu"))]
mod cache;
#[cfg(not(target_family = "wasm"))]
pub mod cuda;
pub mod grid;
#[cfg(any(not(target_family = "wasm"), feature = "webgpu"))]
mod lock;
pub mod program;
pub mod ptx;
pub mod record;
#[cfg(any(not(target_family = "wasm"), feature = "webgpu"))]
mod shared_buffers;
#[cfg(not(target_family = "wasm"))]
pub mod spirv;
#[cfg(not(target_family = "wasm"))]
pub mod vulkan;
#[cfg(feature = "webgpu")]
pub mod webgpu;
pub mod wgsl;
