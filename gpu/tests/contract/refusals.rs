//! What Vulkan and WebGPU refuse. CUDA shares its memory with other code, so its test leaves these out.

use crate::contract::{fill, read};
use crate::{device, is_too_large};
use bitray_core::layout::Buffer;
use bitray_engine::Error;
use bitray_engine::backend::Backend;

#[test]
fn requests_that_cannot_be_met_change_nothing() {
    let Some(gpu) = device() else { return };
    let queue = &mut *gpu.queue().unwrap();
    fill(queue, Buffer::Poses, &[1, 2, 3, 4]);
    for words in [gpu.info().memory as usize, usize::MAX] {
        assert!(is_too_large(&queue.reserve(Buffer::Poses, words).unwrap_err()));
    }
    assert!(matches!(queue.write(Buffer::Poses, 3, &[9, 9]), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.write(Buffer::Rigs, 0, &[9]), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.download(Buffer::Poses, 5), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.copy_within(Buffer::Poses, 0..2, 3), Err(Error::OutOfRange { .. })));
    assert!(matches!(queue.copy_within(Buffer::Poses, 0..2, 1), Err(Error::Misuse(_))));
    // SAFETY: the copy is empty.
    assert!(matches!(unsafe { queue.import(Buffer::Poses, 0..0, 0) }, Err(Error::Unsupported(_))));
    assert_eq!(queue.address(Buffer::Poses), None);
    assert_eq!(read(queue, Buffer::Poses, 4), [1, 2, 3, 4]);
}
