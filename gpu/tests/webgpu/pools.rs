//! Buffers that share a binding.

use crate::contract::skip::or_skip;
use crate::contract::{answers, fill, pattern, read, threads};
use crate::{device, is_too_large};
use bitray_core::Output;
use bitray_core::lanes::Lanes;
use bitray_core::layout::Buffer;
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_gpu::record::record_with;
use bitray_gpu::webgpu::WebGpu;

#[test]
fn a_buffer_that_grows_leaves_its_neighbours_alone() {
    let Some(gpu) = device() else { return };
    let (queue, buffers) =
        (&mut *gpu.queue().unwrap(), [Buffer::Slots, Buffer::Rigs, Buffer::Input, Buffer::Looks]);
    let mut contents = buffers.map(|_| Vec::new());
    for (round, choice) in (0..).zip(pattern(5, 40)) {
        let which = (choice >> 30) as usize;
        contents[which] = pattern(round, contents[which].len() + 1 + choice as usize % 7);
        fill(queue, buffers[which], &contents[which]);
        for (buffer, content) in buffers.into_iter().zip(&contents) {
            assert_eq!(read(queue, buffer, content.len()), content);
        }
    }
}

/// The outputs share a pool with the answers, which the program writes.
#[test]
fn a_program_may_name_more_buffers_than_there_are_bindings() {
    let Some(gpu) = device() else { return };
    let inputs =
        [Buffer::Cameras, Buffer::Rigs, Buffer::Poses, Buffer::Views, Buffer::Placed, Buffer::PartTrees];
    let sources: Vec<_> = Output::ALL.map(Buffer::Output).into_iter().chain(inputs).collect();
    let (mut queue, mut expected) = (gpu.new_queue().unwrap(), Vec::new());
    for (seed, &buffer) in (0..).zip(&sources) {
        let words = pattern(seed, 9);
        fill(&mut queue, buffer, &words);
        expected.extend([words[6], words[8]]);
    }
    let program = record_with(|l, index| {
        let pair = |&buffer| [l.load_quads::<2>(buffer, index)[1][2], l.load(buffer, index + 8)];
        l.store_words(Buffer::Answers, index, &sources.iter().flat_map(pair).collect::<Vec<_>>());
    });
    assert_eq!(answers(&mut queue, &program, &threads(1), expected.len()), expected);
}

#[test]
fn a_pool_may_fill_the_largest_binding_and_no_more() {
    const WORDS: usize = 1 << 18;
    let Some(gpu) = or_skip(pollster::block_on(WebGpu::open_limited(0, 4 * WORDS as u64))) else { return };
    let last = WORDS as u32 / 4 - 1;
    gpu.store(last, &[[1, 2, 3, 4]], Content::Records).unwrap();
    let refusal = gpu.store(last + 1, &[[0; 4]], Content::Records).unwrap_err();
    assert!(is_too_large(&refusal) && refusal.to_string().contains("scenes"), "{refusal}");

    let mut queue = gpu.new_queue().unwrap();
    queue.reserve(Buffer::Output(Output::Depth), WORDS / 2).unwrap();
    let refusal = queue.reserve(Buffer::Output(Output::Rgb), WORDS / 2 + 1).unwrap_err();
    assert!(is_too_large(&refusal) && refusal.to_string().contains("outputs"), "{refusal}");

    let program = record_with(|l, index| {
        l.store_words(Buffer::Answers, index, &l.load_quads::<1>(Buffer::Library, index + last)[0]);
    });
    assert_eq!(answers(&mut queue, &program, &threads(1), 4), [1, 2, 3, 4]);
}
