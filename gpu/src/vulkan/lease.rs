//! One instance serves all of a process's devices and listings, for as long as any needs it.
//!
//! Without a display, NVIDIA's driver loads and unloads libraries as instances come and go, and is reported to crash
//! when it destroys one that outlived another.

use super::instance::Instance;
use crate::lock::lock;
use bitray_engine::Error;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

/// Instances are created and destroyed under this lock.
static SHARED: Mutex<Option<Arc<Instance>>> = Mutex::new(None);

pub struct Lease(Option<Arc<Instance>>);

impl Lease {
    /// A validated instance is not shared, so that each test hears its own reports.
    pub fn new(validated: bool) -> Result<Self, Error> {
        let mut shared = lock(&SHARED);
        let instance = match &mut *shared {
            _ if validated => Arc::new(Instance::new(true)?),
            Some(instance) => instance.clone(),
            none => none.insert(Arc::new(Instance::new(false)?)).clone(),
        };
        Ok(Self(Some(instance)))
    }
}

impl Deref for Lease {
    type Target = Instance;

    fn deref(&self) -> &Instance {
        self.0.as_ref().expect("only the drop takes it")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut shared = lock(&SHARED);
        self.0 = None;
        shared.take_if(|instance| Arc::strong_count(instance) == 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vulkan::testing::or_skip;

    #[test]
    fn leases_share_an_instance_until_the_last_one_ends() {
        let Some(first) = or_skip(Lease::new(false)) else { return };
        let second = Lease::new(false).unwrap();
        assert!(std::ptr::eq(&*first, &*second));
        let instance = Arc::downgrade(first.0.as_ref().unwrap());
        drop(first);
        assert!(std::ptr::eq(&*second, &*Lease::new(false).unwrap()));
        drop(second);
        assert!(instance.upgrade().is_none());
    }
}
