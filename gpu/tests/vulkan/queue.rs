//! The contract of `Backend` and `Queue`.

use crate::{answers, device, fill, pattern, read, threads};
use bitray_core::kernel::Kernel;
use bitray_core::lanes::Lanes;
use bitray_core::layout::Buffer;
use bitray_engine::Error;
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_gpu::record::record_with;
use bitray_gpu::vulkan::Vulkan;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Sets a word of `Poses` with a kernel.
fn patch(queue: &mut dyn Queue, word: u32, value: u32) {
    fill(queue, Buffer::Input, &[word, value]);
    queue.launch(Kernel::Patch, &threads(1)).unwrap();
}

fn store(vulkan: &Vulkan, address: u32, words: &[u32]) {
    vulkan.store(address, bytemuck::cast_slice(words), Content::Records).unwrap();
}

/// Words of the library from quad `address` on, as a kernel sees them.
fn library(vulkan: &Vulkan, address: u32, words: usize) -> Vec<u32> {
    let program = record_with(|l, index| {
        l.store_words(Buffer::Answers, index, &[l.load(Buffer::Library, index + address * 4)]);
    });
    answers(&mut vulkan.new_queue().unwrap(), &program, &threads(words), words)
}

#[test]
fn commands_take_effect_in_order() {
    let Some(vulkan) = device() else { return };
    let queue = &mut *vulkan.queue().unwrap();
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
    let Some(vulkan) = device() else { return };
    let queue = &mut *vulkan.queue().unwrap();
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
    let Some(vulkan) = device() else { return };
    let queue = &mut *vulkan.queue().unwrap();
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
    let Some(vulkan) = device() else { return };
    for submits in [true, false] {
        let (queue, values) = (&mut *vulkan.queue().unwrap(), pattern(2, 3000));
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
    let Some(vulkan) = device() else { return };
    let mut expected = pattern(3, 100_000 * 12);
    for (block, words) in (0..).zip(expected.chunks(12)) {
        store(&vulkan, block * 3, words);
    }
    for address in [9, 5, 6, 5] {
        let words = &mut expected[address * 4..][..8];
        words.reverse();
        store(&vulkan, address as u32, words);
    }
    assert!(library(&vulkan, 0, expected.len()) == expected);
}

#[test]
fn threads_use_their_queues_while_the_library_grows() {
    let Some(vulkan) = device() else { return };
    let work = |seed: u32| {
        let (queue, block) = (&mut *vulkan.queue().unwrap(), pattern(seed, 64));
        store(&vulkan, seed * 16, &block);
        for round in 0..100 {
            let mut words = pattern(seed + round, 100 + round as usize);
            fill(queue, Buffer::Poses, &words);
            patch(queue, round, seed);
            words[round as usize] = seed;
            assert_eq!(read(queue, Buffer::Poses, words.len()), words);
            if round % 20 == 0 {
                store(&vulkan, (100_000 << (round / 20)) + seed * 16, &block);
                assert_eq!(library(&vulkan, seed * 16, 64), block);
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
    let Some(vulkan) = device() else { return };
    let [mut kept, mut dropped] = [(); 2].map(|()| vulkan.queue().unwrap());
    drop(vulkan);
    for queue in [&mut kept, &mut dropped] {
        fill(&mut **queue, Buffer::Poses, &[5, 6]);
        patch(&mut **queue, 1, 8);
    }
    drop(dropped);
    assert_eq!(read(&mut *kept, Buffer::Poses, 2), [5, 8]);
    patch(&mut *kept, 0, 1);
}

#[test]
fn requests_that_cannot_be_met_change_nothing() {
    let Some(vulkan) = device() else { return };
    let queue = &mut *vulkan.queue().unwrap();
    fill(queue, Buffer::Poses, &[1, 2, 3, 4]);
    for words in [vulkan.info().memory as usize, usize::MAX] {
        assert!(matches!(queue.reserve(Buffer::Poses, words), Err(Error::OutOfMemory { .. })));
    }
    assert!(matches!(queue.write(Buffer::Poses, 3, &[9, 9]), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.write(Buffer::Rigs, 0, &[9]), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.download(Buffer::Poses, 5), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.copy_within(Buffer::Poses, 0..2, 3), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.copy_within(Buffer::Poses, 0..2, 1), Err(Error::Unsupported(_))));
    // SAFETY: the copy is empty.
    assert!(matches!(unsafe { queue.import(Buffer::Poses, 0..0, 0) }, Err(Error::Unsupported(_))));
    assert_eq!(queue.address(Buffer::Poses), None);
    assert_eq!(read(queue, Buffer::Poses, 4), [1, 2, 3, 4]);
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it passes every request on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn repeating_a_frame_allocates_nothing() {
    let Some(vulkan) = device() else { return };
    let queue = &mut *vulkan.queue().unwrap();
    let mut frame = |number| {
        let before = ALLOCATIONS.get();
        fill(queue, Buffer::Poses, &[0; 4]);
        patch(queue, 0, number);
        queue.submit().unwrap();
        queue.copy_within(Buffer::Poses, 0..2, 2).unwrap();
        assert_eq!(read(queue, Buffer::Poses, 4), [number, 0, number, 0]);
        ALLOCATIONS.get() - before
    };
    assert!(frame(0) > 0);
    assert_eq!((1..20).map(frame).sum::<usize>(), 0);
}
