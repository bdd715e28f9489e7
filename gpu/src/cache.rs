//! The kernels that a device has compiled.

use crate::lock::lock;
use bitray_core::kernel::Kernel;
use bitray_engine::Error;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub struct KernelCache<T>(Mutex<HashMap<Kernel, Arc<T>>>);

impl<T> KernelCache<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// The compiled kernel. The lock is not held while it compiles, so other threads can go on.
    pub fn get_or_compile(
        &self,
        kernel: Kernel,
        compile: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Arc<T>, Error> {
        if let Some(compiled) = lock(&self.0).get(&kernel) {
            return Ok(compiled.clone());
        }
        let compiled = Arc::new(compile()?);
        Ok(lock(&self.0).entry(kernel).or_insert(compiled).clone())
    }
}
