//! The Vulkan backend, on the best device here and under the validation layer.

mod devices;
mod programs;
mod queue;
mod random;
mod skip;

use bitray_core::kernel::Parameters;
use bitray_core::lanes::{Host, State, Uint};
use bitray_core::layout::Buffer;
use bitray_engine::backend::Queue;
use bitray_gpu::program::Program;
use bitray_gpu::vulkan::{Vulkan, VulkanQueue};
use std::io::Write;

/// The best device, validated if the layer is installed. `BITRAY_REQUIRE` insists on both.
fn device() -> Option<Vulkan> {
    skip::or_skip(Vulkan::devices())?;
    Some(Vulkan::open_validated(0).unwrap_or_else(|error| {
        assert!(!skip::is_required(), "{error}");
        let _ = writeln!(std::io::stderr(), "running without validation: {error}");
        Vulkan::open(0).unwrap()
    }))
}

fn threads(count: usize) -> Parameters<Host> {
    Parameters { threads: Uint(count as u32), ..Parameters::zero() }
}

fn fill(queue: &mut dyn Queue, buffer: Buffer, words: &[u32]) {
    queue.reserve(buffer, words.len()).unwrap();
    queue.write(buffer, 0, words).unwrap();
}

fn read(queue: &mut dyn Queue, buffer: Buffer, words: usize) -> &[u32] {
    queue.download(buffer, words).unwrap();
    &queue.downloaded(buffer)[..words]
}

/// The first `words` that a program writes to `Answers`.
fn answers(
    queue: &mut VulkanQueue,
    program: &Program,
    parameters: &Parameters<Host>,
    words: usize,
) -> Vec<u32> {
    queue.reserve(Buffer::Answers, words).unwrap();
    // SAFETY: each test's program stays within the buffers that the test reserves.
    unsafe { queue.run(program, parameters) }.unwrap();
    read(queue, Buffer::Answers, words).to_vec()
}

/// Words that differ with both their place and the seed.
fn pattern(seed: u32, words: usize) -> Vec<u32> {
    (0..words as u32).map(|k| k.wrapping_mul(0x9E37_79B9) ^ seed.wrapping_mul(0x85EB_CA6B)).collect()
}
