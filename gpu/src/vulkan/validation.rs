//! Turns the Khronos validation layer's messages into errors.

use super::error::driver;
use super::lock;
use ash::ext::{debug_utils, validation_features};
use ash::prelude::VkResult;
use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Topic};
use bitray_engine::Error;
use std::ffi::{CStr, c_void};
use std::sync::Mutex;

/// The environment variable that, set to 1, makes [`open`](super::Vulkan::open) act as
/// [`open_validated`](super::Vulkan::open_validated).
pub const VALIDATION_VARIABLE: &str = "BITRAY_VULKAN_VALIDATION";

pub const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
pub const EXTENSIONS: [&CStr; 2] = [debug_utils::NAME, validation_features::NAME];

pub fn is_requested() -> bool {
    std::env::var_os(VALIDATION_VARIABLE).is_some_and(|value| value == "1")
}

/// The first message that has not been reported yet. Later ones are dropped, as they tend to follow from it.
#[derive(Default)]
pub struct Reports(Mutex<Option<String>>);

impl Reports {
    pub fn take(&self) -> Result<(), Error> {
        lock(&self.0).take().map_or(Ok(()), |message| Err(driver(message)))
    }
}

pub fn features() -> vk::ValidationFeaturesEXT<'static> {
    vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION])
}

/// Asks for every warning and error of the layer to go to `reports`.
pub fn listener(reports: &Reports) -> vk::DebugUtilsMessengerCreateInfoEXT<'_> {
    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Topic::VALIDATION | Topic::PERFORMANCE)
        .pfn_user_callback(Some(hear))
        .user_data(std::ptr::from_ref(reports).cast_mut().cast())
}

unsafe extern "system" fn hear(
    _: Severity,
    _: Topic,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    reports: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that `listener` gave it.
    let (message, reports) = unsafe { ((*data).message_as_c_str(), &*reports.cast::<Reports>()) };
    lock(&reports.0).get_or_insert_with(|| message.unwrap_or_default().to_string_lossy().into_owned());
    vk::FALSE
}

/// A subscription to an instance's messages. Both the instance and the reports must outlive it.
pub struct Messenger {
    functions: debug_utils::Instance,
    raw: vk::DebugUtilsMessengerEXT,
}

impl Messenger {
    pub fn new(entry: &ash::Entry, instance: &ash::Instance, reports: &Reports) -> VkResult<Self> {
        let functions = debug_utils::Instance::new(entry, instance);
        // SAFETY: the instance was made with `EXTENSIONS`.
        let raw = unsafe { functions.create_debug_utils_messenger(&listener(reports), None) }?;
        Ok(Self { functions, raw })
    }
}

impl Drop for Messenger {
    fn drop(&mut self) {
        // SAFETY: the instance drops its messenger before it destroys itself.
        unsafe { self.functions.destroy_debug_utils_messenger(self.raw, None) };
    }
}
