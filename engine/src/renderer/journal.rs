//! Changes to single words of the poses.

use super::Renderer;
use crate::Error;
use bitray_core::kernel::Kernel;
use bitray_core::layout::Buffer;

/// Words for single placements, saved up so that they all go to the device at once.
#[derive(Default)]
pub struct Journal {
    /// Pairs of a word's index and its value.
    entries: Vec<[u32; 2]>,
    /// For each word, one more than the position of its entry, or 0. A word must not be written twice at once.
    positions: Vec<u32>,
}

impl Journal {
    pub fn write(&mut self, offset: usize, words: &[u32]) {
        self.positions.resize(self.positions.len().max(offset + words.len()), 0);
        for (index, &value) in (offset..).zip(words) {
            if self.positions[index] == 0 {
                self.entries.push([index as u32, 0]);
                self.positions[index] = self.entries.len() as u32;
            }
            self.entries[self.positions[index] as usize - 1][1] = value;
        }
    }

    fn clear(&mut self) {
        for [index, _] in self.entries.drain(..) {
            self.positions[index as usize] = 0;
        }
    }
}

impl Renderer {
    pub(super) fn flush_journal(&mut self) -> Result<(), Error> {
        if self.journal.entries.is_empty() {
            return Ok(());
        }
        self.queue.reserve(Buffer::Input, self.journal.entries.len() * 2)?;
        self.queue.write(Buffer::Input, 0, self.journal.entries.as_flattened())?;
        self.run(Kernel::Patch, self.journal.entries.len() as u32, self.parameters())?;
        self.journal.clear();
        Ok(())
    }
}
