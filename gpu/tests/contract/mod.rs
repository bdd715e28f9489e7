//! What every GPU backend must do. The test that includes this names the backend.

mod atomics;
mod programs;
mod queue;
mod random;
mod shaders;
pub mod skip;
mod textures;
mod votes;
mod work_queue;

use crate::GpuQueue;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::{Host, State};
use bitray_core::layout::Buffer;
use bitray_engine::backend::Queue;
use bitray_gpu::program::Program;

/// Sets a word of `Poses` with a kernel.
pub fn patch(queue: &mut dyn Queue, word: u32, value: u32) {
    fill(queue, Buffer::Input, &[word, value]);
    queue.launch(Kernel::Patch, &threads(1)).unwrap();
}

pub fn threads(count: usize) -> Parameters<Host> {
    Parameters::new(count as u32, State::zero(), ())
}

pub fn fill(queue: &mut dyn Queue, buffer: Buffer, words: &[u32]) {
    queue.reserve(buffer, words.len()).unwrap();
    queue.write(buffer, 0, words).unwrap();
}

pub fn read(queue: &mut dyn Queue, buffer: Buffer, words: usize) -> &[u32] {
    queue.download(buffer, words).unwrap();
    &queue.downloaded(buffer)[..words]
}

/// The first `words` that a program writes to `Answers`.
pub fn answers(
    queue: &mut GpuQueue,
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
pub fn pattern(seed: u32, words: usize) -> Vec<u32> {
    (0..words as u32).map(|k| k.wrapping_mul(0x9E37_79B9) ^ seed.wrapping_mul(0x85EB_CA6B)).collect()
}
