//! Finding and opening devices.

use crate::{Backend, Device, DeviceInfo, Error, InstructionSet, Options};
use bitray_engine::backend::Backend as Driver;
#[cfg(feature = "webgpu")]
use bitray_gpu::webgpu::WebGpu;
use bitray_gpu::{cuda::Cuda, vulkan::Vulkan};

impl Options {
    fn adopt(&self, driver: impl Driver + 'static) -> Result<Device, Error> {
        if self.allow_inexact { Ok(Device::new_inexact(driver)) } else { Device::new(driver) }
    }
}

/// Opens a backend's best device. [`Device::info`] says which that is.
pub fn open(backend: Backend) -> Result<Device, Error> {
    open_with(backend.into())
}

/// Like [`open`], with a choice of device and options.
///
/// ```
/// use bitray::{Backend, Options};
///
/// let device = bitray::open_with(Options { threads: Some(1), ..Backend::Cpu.into() })?;
/// assert_eq!(device.info().backend, "cpu");
/// # Ok::<(), bitray::Error>(())
/// ```
pub fn open_with(options: Options) -> Result<Device, Error> {
    options.check()?;
    let Options { backend, threads, instructions, device, .. } = options;
    let index = || device.map_or_else(|| best_index(backend), Ok);
    match backend {
        Backend::Auto => open_fastest(options),
        #[cfg(feature = "oracle")]
        Backend::Oracle => options.adopt(bitray_oracle::backend()),
        #[cfg(not(feature = "oracle"))]
        Backend::Oracle => Err(built_without(backend)),
        Backend::Cpu => options.adopt(bitray_cpu::backend(bitray_cpu::Options { threads, instructions })?),
        Backend::Cuda => options.adopt(Cuda::open(index()?)?),
        Backend::Vulkan => options.adopt(Vulkan::open(index()?)?),
        #[cfg(feature = "webgpu")]
        Backend::WebGpu => options.adopt(WebGpu::open(index()?)?),
        #[cfg(not(feature = "webgpu"))]
        Backend::WebGpu => Err(built_without(backend)),
    }
}

/// The error for a backend whose cargo feature, of the same name, is off.
#[cfg(not(all(feature = "oracle", feature = "webgpu")))]
fn built_without(backend: Backend) -> Error {
    let reason = format!("this build lacks it; build bitray with `--features {backend}`");
    Error::Unavailable { backend: backend.name(), reason }
}

fn best_index(backend: Backend) -> Result<usize, Error> {
    Ok(list(backend)?.iter().position(|found| !found.info.emulated).unwrap_or(0))
}

fn open_fastest(wanted: Options) -> Result<Device, Error> {
    let gpu = [Backend::Cuda, Backend::Vulkan, Backend::WebGpu]
        .into_iter()
        .filter(|&backend| Options { backend, ..wanted }.check().is_ok())
        .flat_map(|backend| list(backend).unwrap_or_default())
        .filter(|found| {
            !found.info.emulated && (wanted.device.is_none() || wanted.device == found.options.device)
        })
        .filter(|found| !may_be_hidden(found.options))
        .find_map(|found| open_with(Options { allow_inexact: wanted.allow_inexact, ..found.options }).ok());
    match (gpu, wanted.device) {
        (Some(gpu), _) => Ok(gpu),
        (None, None) => open_with(Options { backend: Backend::Cpu, ..wanted }),
        (None, Some(index)) => Err(Error::Unavailable {
            backend: Backend::Auto.name(),
            reason: format!("no real GPU of index {index} could be opened; name a backend to see why"),
        }),
    }
}

/// Whether `CUDA_VISIBLE_DEVICES` may hide a GPU that another API lists. Those that it shows are CUDA's to open.
fn may_be_hidden(Options { backend, device, .. }: Options) -> bool {
    const NVIDIA: u32 = 0x10DE;
    let vendors = || match backend {
        Backend::Vulkan => Vulkan::vendors(),
        #[cfg(feature = "webgpu")]
        Backend::WebGpu => WebGpu::vendors(),
        _ => Ok(Vec::new()),
    };
    std::env::var_os("CUDA_VISIBLE_DEVICES").is_some()
        && vendors().is_ok_and(|vendors| device.and_then(|index| vendors.get(index)) == Some(&NVIDIA))
}

/// What one backend has on this machine.
#[derive(Debug)]
pub struct Listing {
    /// The backend.
    pub backend: Backend,
    /// Its devices, or why it has none. The CPU counts once for each instruction set.
    pub devices: Result<Vec<Available>, Error>,
}

/// A device that is present. It may still fail to open.
#[derive(Clone, Debug)]
pub struct Available {
    /// What it is.
    pub info: DeviceInfo,
    /// What [opens](open_with) it.
    pub options: Options,
}

/// Each backend, fastest first, with its devices or the reason that it has none.
pub fn devices() -> Vec<Listing> {
    Backend::CONCRETE.into_iter().map(|backend| Listing { backend, devices: list(backend) }).collect()
}

/// One backend's devices, or why it has none. It starts no other backend's driver.
pub fn list(backend: Backend) -> Result<Vec<Available>, Error> {
    let options = Options::from(backend);
    let gpus = |infos: Vec<DeviceInfo>| {
        let gpu = |(index, info)| Available { info, options: Options { device: Some(index), ..options } };
        infos.into_iter().enumerate().map(gpu).collect()
    };
    let cpu = |set| {
        let instructions = Some(set);
        let info = bitray_cpu::backend(bitray_cpu::Options { threads: None, instructions })?.info();
        Ok(Available { info, options: Options { instructions, ..options } })
    };
    let found = match backend {
        Backend::Auto => Vec::new(),
        #[cfg(feature = "oracle")]
        Backend::Oracle => vec![Available { info: bitray_oracle::backend().info(), options }],
        #[cfg(not(feature = "oracle"))]
        Backend::Oracle => return Err(built_without(backend)),
        Backend::Cpu => InstructionSet::available().into_iter().map(cpu).collect::<Result<_, Error>>()?,
        Backend::Cuda => gpus(Cuda::devices()?),
        Backend::Vulkan => gpus(Vulkan::devices()?),
        #[cfg(feature = "webgpu")]
        Backend::WebGpu => gpus(WebGpu::devices()?),
        #[cfg(not(feature = "webgpu"))]
        Backend::WebGpu => return Err(built_without(backend)),
    };
    if found.is_empty() {
        return Err(Error::Unavailable { backend: backend.name(), reason: "it found no device".into() });
    }
    Ok(found)
}
