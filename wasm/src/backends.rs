//! The backends that WebAssembly can have.

use bitray::Error;
use bitray::backend::Backend;
use bitray_cpu::{Options, Share};

pub fn cpu(share: Share) -> Result<impl Backend, Error> {
    bitray_cpu::partial_backend(Options { threads: Some(1), instructions: None }, share)
}

#[cfg(feature = "webgpu")]
pub async fn webgpu() -> Result<impl Backend, Error> {
    // wgpu panics anywhere else, such as in Node.
    let is_global = |name: &str| js_sys::Reflect::has(&js_sys::global(), &name.into()) == Ok(true);
    if !is_global("Window") && !is_global("WorkerGlobalScope") {
        return Err(Error::Unavailable { backend: "webgpu", reason: "this is not a browser".into() });
    }
    bitray_gpu::webgpu::WebGpu::open_async(0).await
}

#[cfg(not(feature = "webgpu"))]
pub async fn webgpu() -> Result<impl Backend, Error> {
    let reason = "this package was built without the feature `webgpu`".into();
    // No backend is returned, but its type must be known.
    Err(Error::Unavailable { backend: "webgpu", reason }).and_then(cpu)
}
