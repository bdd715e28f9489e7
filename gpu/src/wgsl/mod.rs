//! Prints a program as a WGSL compute shader.
//!
//! WGSL lets a compiler fuse and reassociate float operations, and has no way to forbid it. So the shader hides
//! each float constant and each rounded result, by XORing its bits with a zero that it reads at run time.
//! A compiler then never sees two operations in a row, and has nothing to merge, reorder or fold.
//! WGSL also leaves the direction of rounding open. Only the self-test can vouch for that.

macro_rules! put {
    ($emitter:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($emitter.text, "{line}")
    }};
}

mod expressions;
mod memory;
mod pools;

pub use pools::{Arguments, Pool};

use crate::grid::WORKGROUP_THREADS;
use crate::program::{Phi, Program, Statement};
use bitray_core::lanes::STACK_WORDS;
use memory::Element;
use std::fmt::{self, Write};

/// What a device offers. The default is what every browser has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// Whether the shader is for wgpu's own compiler and may use subgroup ballots. Without them, each thread votes
    /// alone.
    pub subgroup_ballots: bool,
}

/// The WGSL module of a program, for the default [`Target`].
pub fn emit(program: &Program) -> String {
    emit_for(program, Target::default())
}

/// The WGSL module of a program. Its one entry point runs on a [grid](crate::grid).
pub fn emit_for(program: &Program, target: Target) -> String {
    let program = if target.subgroup_ballots { program } else { &program.without_subgroups() };
    let elements = Pool::ALL.map(|pool| Element::of(pool, program));
    let mut emitter = Emitter { program, elements, text: String::new() };
    emitter.module().expect("a string takes any text");
    emitter.text
}

struct Emitter<'a> {
    program: &'a Program,
    /// How the shader sees each pool.
    elements: [Element; Pool::ALL.len()],
    text: String,
}

impl Emitter<'_> {
    fn module(&mut self) -> fmt::Result {
        self.bindings()?;
        put!(self, "@compute @workgroup_size({WORKGROUP_THREADS})")?;
        put!(
            self,
            "fn bitray(@builtin(global_invocation_id) cell: vec3u, @builtin(num_workgroups) grid: vec3u) {{"
        )?;
        put!(self, "let index = cell.y * grid.x * {WORKGROUP_THREADS}u + cell.x;")?;
        put!(self, "let zero = {};", argument(Arguments::ZERO))?;
        for index in self.program.buffers.iter().map(|buffer| buffer.index()) {
            put!(self, "let start{index} = {};", argument(Arguments::STARTS + index))?;
        }
        for stack in 0..self.program.stacks {
            put!(self, "var stack{stack}: array<u32, {STACK_WORDS}>;")?;
        }
        self.block(&self.program.body)?;
        put!(self, "}}")
    }

    fn block(&mut self, block: &[Statement]) -> fmt::Result {
        block.iter().try_for_each(|statement| match statement {
            Statement::Let(value, expression) => {
                put!(self, "let {} = {};", self.name(*value), self.expression(*expression))
            }
            Statement::LoadQuad { words, buffer, at, offset } => {
                self.load_quad(*words, *buffer, *at, *offset)
            }
            Statement::Store { buffer, word, values } => {
                (0..).zip(values).try_for_each(|(offset, &value)| {
                    let index = format!("{} + {offset}u", self.name(*word));
                    self.store_word(*buffer, &index, value)
                })
            }
            Statement::StoreQuad { words, buffer, at, offset } => {
                self.store_quad(*words, *buffer, *at, *offset)
            }
            Statement::Atomic { old, operation, word, value } => self.atomic(*old, *operation, *word, *value),
            Statement::Poke { stack, index, value } => {
                put!(self, "stack{stack}[{}] = {};", self.name(*index), self.name(*value))
            }
            Statement::If { condition, body, phis } => {
                self.declare(phis)?;
                put!(self, "if {} {{", self.name(*condition))?;
                self.finish_body(body, phis)
            }
            Statement::Loop { phis, head, condition, body } => {
                self.declare(phis)?;
                put!(self, "loop {{")?;
                self.block(head)?;
                put!(self, "if !{} {{ break; }}", self.name(*condition))?;
                self.finish_body(body, phis)
            }
        })
    }

    fn declare(&mut self, phis: &[Phi]) -> fmt::Result {
        phis.iter()
            .try_for_each(|phi| put!(self, "var {} = {};", self.name(phi.result), self.name(phi.before)))
    }

    /// One phi may take another's old value, so all are read before any is written.
    fn finish_body(&mut self, body: &[Statement], phis: &[Phi]) -> fmt::Result {
        self.block(body)?;
        phis.iter().try_for_each(|phi| put!(self, "let next{} = {};", phi.result.0, self.name(phi.after)))?;
        phis.iter().try_for_each(|phi| put!(self, "{} = next{};", self.name(phi.result), phi.result.0))?;
        put!(self, "}}")
    }
}

/// A word of the [`Arguments`].
fn argument(index: usize) -> String {
    format!("launch[{}][{}]", index / 4, index % 4)
}
