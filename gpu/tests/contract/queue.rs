//! The contract of `Backend` and `Queue`.

use super::{answers, fill, patch, pattern, read, threads};
use crate::{Gpu, device};
use bitray_core::lanes::Lanes;
use bitray_core::layout::Buffer;
use bitray_engine::backend::{Backend, Content};
use bitray_gpu::record::record_with;

fn store(gpu: &Gpu, address: u32, words: &[u32]) {
    gpu.store(address, bytemuck::cast_slice(words), Content::Records).unwrap();
}

/// Words of the library from quad `address` on, as a kernel sees them.
fn library(gpu: &Gpu, address: u32, words: usize) -> Vec<u32> {
    let program = record_with(|l, index| {
        l.store_words(Buffer::Answers, index, &[l.load(Buffer::Library, index + address * 4)]);
    });
    answers(&mut gpu.new_queue().unwrap(), &program, &threads(words), words)
}

#[test]
fn commands_take_effect_in_order() {
    let Some(gpu) = device() else { return };
    let queue = &mut *gpu.queue().unwrap();
    fill(queue, Buffer::Poses, &[1, 2, 3, 4, 0, 0, 0, 0]);
    queue.write(Buffer::Poses, 1, &[20]).unwrap();
    patch(queue, 2, 30);
    queue.copy_within(Buffer::Poses, 0..4, 4).unwrap();
    patch(queue, 0, 100);
    queue.write(Buffer::Poses, 2, &[300]).unwrap();
    queue.copy_within(Buffer::Poses, 5..6, 3).unwrap();
    assert_eq!(read(queue, Buffer::Poses, 8), [100, 20, 300, 20, 1, 20, 30, 4]);
}

#[test]
fn a_download_stays_until_the_next() {
    let Some(gpu) = device() else { return };
    let queue = &mut *gpu.queue().unwrap();
    assert!(read(queue, Buffer::Poses, 0).is_empty());
    fill(queue, Buffer::Poses, &[1, 2, 3]);
    assert_eq!(read(queue, Buffer::Poses, 2), [1, 2]);
    patch(queue, 0, 9);
    assert_eq!(read(queue, Buffer::Input, 2), [0, 9]);
    assert_eq!(queue.downloaded(Buffer::Poses), [1, 2]);
    assert_eq!(read(queue, Buffer::Poses, 3), [9, 2, 3]);
}

#[test]
fn a_buffer_grows_under_pending_work_and_never_shrinks() {
    let Some(gpu) = device() else { return };
    let queue = &mut *gpu.queue().unwrap();
    queue.reserve(Buffer::Poses, 4).unwrap();
    patch(queue, 3, 7);
    // This is more than all the staging memory.
    let large = pattern(1, 5_000_003);
    fill(queue, Buffer::Input, &large);
    queue.reserve(Buffer::Input, 10).unwrap();
    assert_eq!(read(queue, Buffer::Poses, 4), [0, 0, 0, 7]);
    assert!(read(queue, Buffer::Input, large.len()) == large);
}

#[test]
fn any_number_of_commands_may_come_between_syncs() {
    let Some(gpu) = device() else { return };
    for submits in [true, false] {
        let (queue, values) = (&mut *gpu.queue().unwrap(), pattern(2, 3000));
        queue.reserve(Buffer::Poses, values.len()).unwrap();
        for (word, &value) in (0..).zip(&values) {
            patch(queue, word, value);
            if submits {
                queue.submit().unwrap();
            }
        }
        assert!(read(queue, Buffer::Poses, values.len()) == values);
    }
}

#[test]
fn the_library_keeps_many_small_blocks_as_it_grows() {
    let Some(gpu) = device() else { return };
    let mut expected = pattern(3, 100_000 * 12);
    for (block, words) in (0..).zip(expected.chunks(12)) {
        store(&gpu, block * 3, words);
    }
    for address in [9, 5, 6, 5] {
        let words = &mut expected[address * 4..][..8];
        words.reverse();
        store(&gpu, address as u32, words);
    }
    assert!(library(&gpu, 0, expected.len()) == expected);
}

#[test]
fn threads_use_their_queues_while_the_library_grows() {
    let Some(gpu) = device() else { return };
    let work = |seed: u32| {
        let (queue, block) = (&mut *gpu.queue().unwrap(), pattern(seed, 64));
        store(&gpu, seed * 16, &block);
        for round in 0..100 {
            let mut words = pattern(seed + round, 100 + round as usize);
            fill(queue, Buffer::Poses, &words);
            patch(queue, round, seed);
            words[round as usize] = seed;
            assert_eq!(read(queue, Buffer::Poses, words.len()), words);
            if round % 20 == 0 {
                store(&gpu, (100_000 << (round / 20)) + seed * 16, &block);
                assert_eq!(library(&gpu, seed * 16, 64), block);
            }
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || work(seed));
        }
    });
}

#[test]
fn a_queue_outlives_its_backend_and_may_be_dropped_with_work_pending() {
    let Some(gpu) = device() else { return };
    let [mut kept, mut dropped] = [(); 2].map(|()| gpu.queue().unwrap());
    drop(gpu);
    for queue in [&mut kept, &mut dropped] {
        fill(&mut **queue, Buffer::Poses, &[5, 6]);
        patch(&mut **queue, 1, 8);
    }
    drop(dropped);
    assert_eq!(read(&mut *kept, Buffer::Poses, 2), [5, 8]);
    patch(&mut *kept, 0, 1);
}
