//! The loader, and a connection through it to the installed drivers.

use super::error::{failed, unavailable};
use super::validation::{self, Messenger, Reports};
use ash::{Entry, vk};
use bitray_engine::Error;
use std::sync::{Arc, LazyLock};

/// It stays loaded, since drivers leave threads and exit handlers behind.
static LOADER: LazyLock<Result<Entry, String>> = LazyLock::new(|| {
    // SAFETY: this is the system's Vulkan loader, which is made to be opened at run time.
    unsafe { Entry::load() }.map_err(|error| format!("the Vulkan loader is not installed ({error})"))
});

pub struct Instance {
    pub raw: ash::Instance,
    /// What the validation layer has said. The layer points to it for as long as `raw` lives.
    pub reports: Arc<Reports>,
    messenger: Option<Messenger>,
}

impl Instance {
    pub fn new(validated: bool) -> Result<Self, Error> {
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
        let (layers, extensions) =
            ([validation::LAYER.as_ptr()], validation::EXTENSIONS.map(|name| name.as_ptr()));
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if validated {
            info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
            info = info.push_next(&mut listener).push_next(&mut features);
        }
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
        // SAFETY: a device holds a lease on its instance, so nothing made from this one is left.
        unsafe { self.raw.destroy_instance(None) };
        if let (Err(unheard), false) = (self.reports.take(), std::thread::panicking()) {
            panic!("{unheard}");
        }
    }
}
