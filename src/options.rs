//! Which device to open.

use crate::{Error, InstructionSet};
use std::fmt;
use std::str::FromStr;

/// What renders. Every choice gives the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Backend {
    /// The first that works of CUDA, Vulkan or WebGPU on a real GPU, and the CPU.
    #[default]
    Auto,
    /// The scalar reference, on one thread. It needs the cargo feature `oracle`, which is on by default.
    Oracle,
    /// SIMD on any number of threads.
    Cpu,
    /// An NVIDIA GPU. It needs only the driver.
    Cuda,
    /// Vulkan compute.
    Vulkan,
    /// Metal, DirectX 12 or Vulkan, through wgpu. It needs the cargo feature `webgpu`.
    WebGpu,
}

impl Backend {
    /// All but [`Auto`](Self::Auto), fastest first.
    pub const CONCRETE: [Self; 5] = [Self::Cuda, Self::Vulkan, Self::WebGpu, Self::Cpu, Self::Oracle];

    /// The name that users type.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Oracle => "oracle",
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Vulkan => "vulkan",
            Self::WebGpu => "webgpu",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is no [`Backend`]'s.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("unknown backend; the choices are: auto oracle cpu cuda vulkan webgpu")]
pub struct UnknownBackend;

impl FromStr for Backend {
    type Err = UnknownBackend;

    fn from_str(name: &str) -> Result<Self, UnknownBackend> {
        Self::CONCRETE
            .into_iter()
            .chain([Self::Auto])
            .find(|known| known.name() == name)
            .ok_or(UnknownBackend)
    }
}

/// Which device to open, and how.
///
/// An option that a named backend has no use for is an error. [`Backend::Auto`] considers only the backends that
/// all the given options apply to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The backend.
    pub backend: Backend,
    /// For the CPU: how many threads render. By default, those of rayon's global pool do.
    pub threads: Option<usize>,
    /// For the CPU: its vector instructions. By default, the best that it has.
    pub instructions: Option<InstructionSet>,
    /// For CUDA, Vulkan and WebGPU: an index among that backend's [`devices`](crate::devices). By default, the first
    /// real GPU.
    pub device: Option<usize>,
    /// Whether to accept a device that fails the arithmetic self-test, and so may give other bits.
    pub allow_inexact: bool,
}

impl From<Backend> for Options {
    fn from(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }
}

impl Options {
    /// Fails if an option does not apply to the backend.
    pub fn check(&self) -> Result<(), Error> {
        let for_cpu = self.threads.is_some() || self.instructions.is_some();
        let problem = match self.backend {
            Backend::Auto if for_cpu && self.device.is_some() => {
                "no backend takes both a device index and a thread count or instruction set"
            }
            Backend::Oracle | Backend::Cpu if self.device.is_some() => {
                "a device index applies only to the cuda, vulkan and webgpu backends"
            }
            Backend::Oracle | Backend::Cuda | Backend::Vulkan | Backend::WebGpu if for_cpu => {
                "a thread count or an instruction set applies only to the cpu backend"
            }
            _ => return Ok(()),
        };
        Err(Error::Misuse(problem))
    }
}
