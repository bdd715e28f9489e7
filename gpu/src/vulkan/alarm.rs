//! The memory of an [alarm](crate::alarm).

use super::device::Device;
use super::error::driver;
use super::memory::{Allocation, Place};
use crate::alarm::CUT_SHORT;
use bitray_engine::Error;
use std::sync::Arc;

/// A word that kernels set and the host reads.
pub struct Alarm(Allocation);

impl Alarm {
    pub fn new(device: &Arc<Device>) -> Result<Self, Error> {
        let mut alarm = Self(Allocation::new(device, Place::Download, 1, "a queue")?);
        // SAFETY: no kernel has its address yet.
        unsafe { alarm.word().write(0) };
        Ok(alarm)
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    fn word(&mut self) -> *mut u32 {
        self.0.mapping().cast().as_ptr()
    }

    /// Fails if it was set, and resets it.
    ///
    /// # Safety
    /// Every kernel that has its address must have finished.
    pub unsafe fn take(&mut self) -> Result<(), Error> {
        // SAFETY: the caller vouches that the device is not using the word.
        let was_set = unsafe { self.word().replace(0) } != 0;
        if was_set { Err(driver(CUT_SHORT.into())) } else { Ok(()) }
    }
}
