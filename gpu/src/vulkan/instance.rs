//! The Vulkan loader and instance.
//!
//! The loader unloads a driver's library with the last instance that uses it. A driver may leave threads, thread-local
//! destructors and exit handlers behind, which then crash in unmapped code. So one instance is never destroyed.

use super::error::{failed, unavailable};
use super::validation::{self, Messenger, Reports};
use crate::lock::lock;
use ash::{Entry, khr, vk};
use bitray_engine::Error;
use std::ffi::CStr;
use std::sync::{Arc, LazyLock, Mutex};

static LOADER: LazyLock<Result<Entry, String>> = LazyLock::new(|| {
    // SAFETY: this is the system's Vulkan loader, which is made to be opened at run time.
    unsafe { Entry::load() }.map_err(|error| format!("the Vulkan loader is not installed ({error})"))
});

/// The instance that lasts as long as the process, once one has been created.
static SHARED: Mutex<Option<Arc<Instance>>> = Mutex::new(None);

pub struct Instance {
    pub raw: ash::Instance,
    /// What the validation layer has said. The layer points to it for as long as `raw` lives.
    pub reports: Arc<Reports>,
    messenger: Option<Messenger>,
}

impl Instance {
    /// The instance that lists devices, and that opens them without validation.
    pub fn shared() -> Result<Arc<Self>, Error> {
        match &mut *lock(&SHARED) {
            Some(instance) => Ok(instance.clone()),
            none => Ok(none.insert(Arc::new(Self::new(false)?)).clone()),
        }
    }

    /// A new instance under the validation layer, so that each test gets only its own reports.
    pub fn validated() -> Result<Arc<Self>, Error> {
        // The shared instance keeps the drivers loaded after this one is destroyed.
        Self::shared()?;
        Self::new(true).map(Arc::new)
    }

    fn new(validated: bool) -> Result<Self, Error> {
        let entry = LOADER.as_ref().map_err(unavailable)?;
        // SAFETY: the query takes no arguments.
        let version = unsafe { entry.try_enumerate_instance_version() }.ok().flatten();
        if version.is_none_or(|version| version < vk::API_VERSION_1_2) {
            return Err(unavailable("the Vulkan loader is older than version 1.2"));
        }

        let reports = Arc::<Reports>::default();
        let (mut listener, mut features) = (validation::listener(&reports), validation::features());
        let application =
            vk::ApplicationInfo::default().engine_name(c"bitray").api_version(vk::API_VERSION_1_3);
        let (layers, mut extensions) = ([validation::LAYER.as_ptr()], Vec::new());
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // Unless it is asked, the loader hides drivers that translate to another API, such as MoltenVK.
        // SAFETY: the query takes no pointers.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }.unwrap_or_default();
        if has_extension(&offered, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        if validated {
            extensions.extend(validation::EXTENSIONS.map(|name| name.as_ptr()));
            info = info.enabled_layer_names(&layers);
            info = info.push_next(&mut listener).push_next(&mut features);
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: all that `info` points to outlives the call, and `reports` outlives the instance.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(explain)?;
        let mut instance = Self { raw, reports: reports.clone(), messenger: None };
        if validated {
            let messenger = Messenger::new(entry, &instance.raw, &reports);
            instance.messenger = Some(messenger.map_err(failed("vkCreateDebugUtilsMessengerEXT"))?);
        }
        Ok(instance)
    }
}

pub fn has_extension(offered: &[vk::ExtensionProperties], name: &CStr) -> bool {
    offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

fn explain(result: vk::Result) -> Error {
    unavailable(match result {
        vk::Result::ERROR_INCOMPATIBLE_DRIVER => "no Vulkan driver is installed".into(),
        vk::Result::ERROR_LAYER_NOT_PRESENT => {
            "validation was asked for, but its layer is not installed".into()
        }
        _ => format!("vkCreateInstance returned {result:?}"),
    })
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.messenger = None;
        // SAFETY: a device holds an `Arc` of its instance, so nothing made from this one is left.
        unsafe { self.raw.destroy_instance(None) };
        if let (Err(unheard), false) = (self.reports.take(), std::thread::panicking()) {
            panic!("{unheard}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vulkan::{Vulkan, testing::or_skip};

    #[test]
    fn the_shared_instance_outlasts_devices_that_threads_open_and_close() {
        let Some(instance) = or_skip(Instance::shared()).as_ref().map(Arc::downgrade) else { return };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..3).for_each(|_| drop(or_skip(Vulkan::open(0)))));
            }
        });
        assert!(Arc::ptr_eq(&instance.upgrade().unwrap(), &Instance::shared().unwrap()));
    }
}
