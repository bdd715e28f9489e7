//! Buffers that hold a row for each camera, and of which the host has no copy.

use crate::backend::Queue;
use crate::{Error, Input, host};
use bitray_core::layout::Buffer;

/// Resizes each section of a buffer from the old number of rows to the new. Rows that remain keep their content.
pub fn resize_rows<T: bytemuck::Pod>(
    queue: &mut dyn Queue,
    buffer: Buffer,
    sections: usize,
    fresh_row: &[T],
    old_and_new_count: [u32; 2],
) -> Result<(), Error> {
    let [old, new] = old_and_new_count.map(|count| count as usize * fresh_row.len());
    if old == new {
        return Ok(());
    }
    let words = |elements: usize| sections * elements * size_of::<T>() / 4;
    let mut rows = host::zeroed::<T>(sections * new, "the renderer's buffers")?;
    rows.chunks_exact_mut(fresh_row.len()).for_each(|row| row.copy_from_slice(fresh_row));
    if old > 0 {
        queue.download(buffer, words(old))?;
        let kept: &[T] = bytemuck::cast_slice(&queue.downloaded(buffer)[..words(old)]);
        for (rows, kept) in rows.chunks_exact_mut(new).zip(kept.chunks_exact(old)) {
            rows[..old.min(new)].copy_from_slice(&kept[..old.min(new)]);
        }
    }
    queue.reserve(buffer, words(new))?;
    Input::<T>::from(&rows).send(queue, buffer, 0)
}
