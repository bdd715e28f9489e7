//! The CUDA and Vulkan backends of bitray.
