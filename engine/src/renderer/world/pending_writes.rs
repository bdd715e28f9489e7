//! Writes to single words of the poses, batched into one launch.

use crate::Error;
use crate::backend::Queue;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::State;
use bitray_core::layout::Buffer;

#[derive(Default)]
pub struct PendingWrites {
    /// Pairs of a word's index and its value. Each word has one at most, since a launch writes them in any order.
    entries: Vec<[u32; 2]>,
    /// For each word, one more than the position of its entry, or 0.
    positions: Vec<u32>,
}

impl PendingWrites {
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

    /// Sends them to the device. That must come before anything else reads or writes the poses there.
    pub fn flush(&mut self, queue: &mut dyn Queue) -> Result<(), Error> {
        if self.entries.is_empty() {
            return Ok(());
        }
        queue.reserve(Buffer::Input, self.entries.len() * 2)?;
        queue.write(Buffer::Input, 0, self.entries.as_flattened())?;
        queue.launch(Kernel::Patch, &Parameters::new(self.entries.len() as u32, State::zero(), ()))?;
        for [index, _] in self.entries.drain(..) {
            self.positions[index as usize] = 0;
        }
        Ok(())
    }
}
