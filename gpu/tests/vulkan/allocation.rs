//! A steady frame allocates nothing.

use crate::contract::{fill, patch, read};
use crate::device;
use bitray_core::layout::Buffer;
use bitray_engine::backend::Backend;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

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
