//! Prints a program as a SPIR-V compute shader for Vulkan 1.2.
//!
//! The shader has no descriptors. It reaches buffers through their device addresses, so that they can be
//! larger than a device's storage-buffer range, and gets those and its parameters as [`Arguments`].

mod arguments;
mod flow;
mod memory;
mod module;
mod operations;

pub use arguments::Arguments;

use crate::program::Program;
use rspirv::binary::Assemble;
use std::ffi::CStr;

/// The name of the entry point.
pub const ENTRY: &CStr = c"bitray";

/// What a device offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Whether a shader can demand that 32-bit floats round to nearest even.
    pub rounds_to_even: bool,
    /// Whether it can demand that the compiler respect infinities, NaNs and the sign of zero.
    pub preserves_special_values: bool,
    /// Whether compute shaders have subgroup ballots. Without them, each thread votes alone.
    pub subgroup_ballots: bool,
    /// The room for push constants: 128 bytes or more.
    pub push_constant_bytes: u32,
}

impl Default for Target {
    /// Every control over floats, ballots, and the least room for push constants.
    fn default() -> Self {
        Self {
            rounds_to_even: true,
            preserves_special_values: true,
            subgroup_ballots: true,
            push_constant_bytes: 128,
        }
    }
}

/// The SPIR-V module of a program, for the default [`Target`].
pub fn emit(program: &Program) -> Vec<u32> {
    emit_for(program, Target::default())
}

/// The SPIR-V module of a program.
pub fn emit_for(program: &Program, target: Target) -> Vec<u32> {
    let program = if target.subgroup_ballots { program } else { &program.without_subgroups() };
    module::build(program, target).expect("every instruction is in an open block").assemble()
}
