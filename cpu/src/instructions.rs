//! The instruction sets, and the one place where code for them is entered.

use crate::kernels;
use crate::tree::Trees;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::Host;
use bitray_engine::Error;
use bitray_engine::host::Buffers;
use fearless_simd::Level;
use std::fmt;
use std::str::FromStr;

/// Whether this build holds an instruction set's kernels. `BITRAY_BUILD_ONLY=avx2` leaves out the others, which
/// makes a developer's build several times shorter.
const fn is_built(name: &str) -> bool {
    match option_env!("BITRAY_BUILD_ONLY") {
        Some(only) => only.eq_ignore_ascii_case(name),
        None => true,
    }
}

macro_rules! instruction_sets {
    ($($(#[$doc:meta])* $set:ident = $name:literal on $arch:literal by $detect:ident,)*) => {
        /// A set of vector instructions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum InstructionSet {
            $($(#[$doc])* $set,)*
        }

        /// The knowledge that this CPU has an instruction set.
        #[derive(Clone, Copy)]
        pub(crate) enum Proof {
            $(#[cfg(target_arch = $arch)] $set(fearless_simd::$set),)*
        }

        impl InstructionSet {
            const NAMES: &[(Self, &str)] = &[$((Self::$set, $name)),*];

            pub(crate) fn proof(self) -> Option<Proof> {
                match self {
                    $(#[cfg(target_arch = $arch)] Self::$set if is_built($name) => Level::new().$detect().map(Proof::$set),)*
                    _ => None,
                }
            }
        }

        impl Proof {
            /// Runs one job of a kernel on this instruction set.
            pub(crate) fn run(self, memory: &Buffers, kernel: Kernel, parameters: &Parameters<Host>, trees: &Trees, job: u32) {
                match self {
                    $(#[cfg(target_arch = $arch)] Self::$set(proof) => {
                        if const { is_built($name) } {
                            kernels::run(proof, memory, kernel, parameters, trees, job)
                        }
                    })*
                }
            }
        }
    };
}

instruction_sets! {
    /// AVX-512 as in Ice Lake, Zen 4 and later.
    Avx512 = "avx512" on "x86_64" by as_avx512,
    /// AVX2 with FMA.
    Avx2 = "avx2" on "x86_64" by as_avx2,
    /// What every x86-64 CPU has.
    Sse2 = "sse2" on "x86_64" by as_sse2,
    /// What every 64-bit Arm CPU has.
    Neon = "neon" on "aarch64" by as_neon,
    /// WebAssembly's 128-bit vectors.
    WasmSimd128 = "simd128" on "wasm32" by as_wasm_simd128,
}

impl InstructionSet {
    /// Those that this CPU has, best first. There is always one.
    pub fn available() -> Vec<Self> {
        Self::NAMES.iter().map(|&(set, _)| set).filter(|set| set.proof().is_some()).collect()
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for InstructionSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|&(set, _)| set).ok_or_else(|| {
            let names: Vec<_> = Self::NAMES.iter().map(|&(_, name)| name).collect();
            Error::OutOfRange {
                name: "the instruction set",
                value: format!("{name:?}"),
                requirement: format!("one of {}", names.join(", ")),
            }
        })
    }
}
