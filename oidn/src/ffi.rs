//! The few calls of `oidn.h` that one filter takes.

use crate::{Error, Images};
use libloading::Library;
use std::error::Error as _;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::ptr;

type Handle = *mut c_void;

const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;
const ERROR_NONE: c_int = 0;

macro_rules! api {
    ($($field:ident = $symbol:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[derive(Debug)]
        struct Api {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Api {
            fn load(file: &OsStr) -> Result<Self, libloading::Error> {
                // SAFETY: the file is the user's or the system's Open Image Denoise, whose initialisers ask nothing
                // of us. It is never unloaded, since its threads outlive its devices.
                let library = std::mem::ManuallyDrop::new(unsafe { Library::new(file) }?);
                // SAFETY: each type is that of the symbol in `oidn.h` of release 2. Release 1 lacks some of them.
                Ok(unsafe { Self { $($field: *library.get(stringify!($symbol))?,)* } })
            }
        }
    };
}

api! {
    new_device = oidnNewDevice(c_int) -> Handle;
    set_device_bool = oidnSetDeviceBool(Handle, *const c_char, bool);
    commit_device = oidnCommitDevice(Handle);
    release_device = oidnReleaseDevice(Handle);
    take_error = oidnGetDeviceError(Handle, *mut *const c_char) -> c_int;
    new_filter = oidnNewFilter(Handle, *const c_char) -> Handle;
    set_image = oidnSetSharedFilterImage(Handle, *const c_char, *mut c_void, c_int, usize, usize, usize, usize, usize);
    set_filter_bool = oidnSetFilterBool(Handle, *const c_char, bool);
    commit_filter = oidnCommitFilter(Handle);
    execute_filter = oidnExecuteFilter(Handle);
    release_filter = oidnReleaseFilter(Handle);
}

#[derive(Debug)]
pub struct Device {
    api: Api,
    /// Never null.
    handle: Handle,
}

// SAFETY: the library's calls are thread-safe, and it keeps errors for each thread.
unsafe impl Send for Device {}

impl Api {
    /// Fails with this thread's first error on a device, and clears it.
    ///
    /// # Safety
    /// `device` is live, or null for errors that belong to none.
    unsafe fn check(&self, device: Handle) -> Result<(), Error> {
        let mut message = ptr::null();
        // SAFETY: the caller vouches for the device. A message is a C string that lasts until the next call.
        unsafe {
            match (self.take_error)(device, &mut message) {
                ERROR_NONE => Ok(()),
                code if message.is_null() => Err(Error::Failed(format!("error {code}"))),
                _ => Err(Error::Failed(CStr::from_ptr(message).to_string_lossy().into())),
            }
        }
    }

    /// An object that was just made, or the reason that it is null.
    ///
    /// # Safety
    /// As for [`check`](Self::check).
    unsafe fn made(&self, object: Handle, device: Handle) -> Result<Handle, Error> {
        if object.is_null() {
            // SAFETY: the caller vouches for the device.
            unsafe { self.check(device) }?;
            return Err(Error::Failed("it gave no reason".into()));
        }
        Ok(object)
    }
}

impl Device {
    pub fn open(file: &OsStr) -> Result<Self, Error> {
        let api = Api::load(file).map_err(|error| {
            Error::Unavailable(error.source().map_or_else(|| error.to_string(), ToString::to_string))
        })?;
        // SAFETY: the handle is used only if it is not null, and `Drop` alone releases it.
        unsafe {
            let device = Self { handle: api.made((api.new_device)(DEVICE_TYPE_CPU), ptr::null_mut())?, api };
            // It would pin the calling thread, which belongs to the user, to one core.
            (device.api.set_device_bool)(device.handle, c"setAffinity".as_ptr(), false);
            (device.api.commit_device)(device.handle);
            device.api.check(device.handle).map(|()| device)
        }
    }

    /// Runs the ray-tracing filter on colour of high dynamic range.
    pub fn filter(&self, images: &Images) -> Result<Vec<[f32; 3]>, Error> {
        let inputs = [
            (c"color", "radiance", images.radiance),
            (c"albedo", "albedo", images.albedo),
            (c"normal", "shading_normals", images.shading_normals),
        ];
        let expected = images.size.map(u64::from).iter().product();
        if let Some(&(_, image, pixels)) = inputs.iter().find(|input| input.2.len() as u64 != expected) {
            return Err(Error::Length { image, expected, actual: pixels.len() });
        }
        let (api, [width, height]) = (&self.api, images.size.map(|side| side as usize));
        let mut output = vec![[0.0; 3]; images.radiance.len()];
        // SAFETY: each image is width x height packed triples, which a CPU device reads in place. It writes only
        // the output, and has finished when `execute_filter` returns. The filter is released before any image.
        unsafe {
            let filter = api.made((api.new_filter)(self.handle, c"RT".as_ptr()), self.handle)?;
            let inputs = inputs.map(|(name, _, pixels)| (name, pixels.as_ptr().cast_mut()));
            for (name, pixels) in inputs.into_iter().chain([(c"output", output.as_mut_ptr())]) {
                (api.set_image)(filter, name.as_ptr(), pixels.cast(), FORMAT_FLOAT3, width, height, 0, 0, 0);
            }
            (api.set_filter_bool)(filter, c"hdr".as_ptr(), true);
            (api.commit_filter)(filter);
            (api.execute_filter)(filter);
            (api.release_filter)(filter);
            api.check(self.handle)?;
        }
        Ok(output)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and no filter outlives the call that made it.
        unsafe { (self.api.release_device)(self.handle) }
    }
}
