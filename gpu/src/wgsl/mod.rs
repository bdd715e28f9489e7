//! Prints a program as a WGSL compute shader.
//!
//! WGSL lets a compiler fuse and reassociate float operations, and has no way to forbid it. So the shader hides
//! each float constant and each rounded result, by XORing its bits with a zero that it reads at run time.
//! A compiler then never sees two operations in a row, and has nothing to merge, reorder or fold.
//! WGSL also leaves the direction of rounding open. Only the self-test can vouch for that.

mod expressions;
mod pools;

pub use pools::{Arguments, Pool};

use crate::grid::WORKGROUP_THREADS;
use crate::program::{Phi, Program, Statement, Value};
use bitray_core::lanes::STACK_WORDS;
use bitray_core::layout::Buffer;
use std::fmt::{self, Write};

/// The WGSL module of a program. Its one entry point runs on a [grid](crate::grid).
pub fn emit(program: &Program) -> String {
    let mut emitter = Emitter { program, text: String::new() };
    emitter.module().expect("a string takes any text");
    emitter.text
}

struct Emitter<'a> {
    program: &'a Program,
    text: String,
}

macro_rules! put {
    ($emitter:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($emitter.text, "{line}")
    }};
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

    fn bindings(&mut self) -> fmt::Result {
        let (binding, quads) = (Arguments::BINDING, Arguments::WORDS / 4);
        put!(self, "@group(0) @binding({binding}) var<uniform> launch: array<vec4u, {quads}>;")?;
        for pool in Pool::used_by(self.program) {
            let (access, element) = if self.writes(pool) { ("read_write", "u32") } else { ("read", "vec4u") };
            put!(
                self,
                "@group(0) @binding({}) var<storage, {access}> {pool:?}: array<{element}>;",
                pool as u32
            )?;
        }
        Ok(())
    }

    /// Such a pool is an array of words, not of quads, since a write to part of a vector may rewrite all of it.
    fn writes(&self, pool: Pool) -> bool {
        pool.holds_any(&self.program.written)
    }

    /// A reference to the word of a buffer at an index.
    fn word(&self, buffer: Buffer, index: &str) -> String {
        let (pool, start) = (Pool::of(buffer), buffer.index());
        if self.writes(pool) {
            format!("{pool:?}[start{start} * 4u + {index}]")
        } else {
            format!("{pool:?}[start{start} + ({index} >> 2u)][{index} & 3u]")
        }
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
                    put!(self, "{} = {};", self.word(*buffer, &index), self.name(value))
                })
            }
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

    fn load_quad(&mut self, words: [Value; 4], buffer: Buffer, at: Value, offset: u32) -> fmt::Result {
        let (pool, quad) = (Pool::of(buffer), words[0].0);
        let address = format!("start{} + {} + {offset}u", buffer.index(), self.name(at));
        if self.writes(pool) {
            let parts = [0, 1, 2, 3].map(|k| format!("{pool:?}[({address}) * 4u + {k}u]"));
            put!(self, "let quad{quad} = vec4u({});", parts.join(", "))?;
        } else {
            put!(self, "let quad{quad} = {pool:?}[{address}];")?;
        }
        (0..).zip(words).try_for_each(|(k, word)| put!(self, "let {} = quad{quad}[{k}];", self.name(word)))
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
