//! The CUDA backend, on the first device here.

mod contract;

use bitray_gpu::cuda::{Cuda, CudaQueue};

type Gpu = Cuda;
type GpuQueue = CudaQueue;

fn device() -> Option<Cuda> {
    contract::skip::or_skip(Cuda::open(0))
}
