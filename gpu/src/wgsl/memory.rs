//! Bindings, and the loads, stores and atomics that reach them.

use super::{Arguments, Emitter, Pool};
use crate::program::{Atomic, Program, Statement, Value};
use bitray_core::layout::Buffer;
use std::fmt::{self, Write};

/// The element type of the array that a shader sees in a pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Quad,
    /// For a pool in which the shader stores single words: a write to part of a vector may rewrite all of it.
    Word,
    Atomic,
}

impl Element {
    pub fn of(pool: Pool, program: &Program) -> Self {
        let stores_words = |statement: &Statement| matches!(*statement, Statement::Store { buffer, .. } if Pool::of(buffer) == pool);
        match pool {
            Pool::Counters => Self::Atomic,
            _ if program.has_statement(stores_words) => Self::Word,
            _ => Self::Quad,
        }
    }
}

impl Emitter<'_> {
    pub(super) fn bindings(&mut self) -> fmt::Result {
        let (binding, quads) = (Arguments::BINDING, Arguments::WORDS / 4);
        put!(self, "@group(0) @binding({binding}) var<uniform> launch: array<vec4u, {quads}>;")?;
        for pool in Pool::used_by(self.program) {
            let (access, element) = match self.elements[pool as usize] {
                Element::Quad if !pool.holds_any(&self.program.written) => ("read", "vec4u"),
                Element::Quad => ("read_write", "vec4u"),
                Element::Word => ("read_write", "u32"),
                Element::Atomic => ("read_write", "atomic<u32>"),
            };
            let binding = pool as u32;
            put!(self, "@group(0) @binding({binding}) var<storage, {access}> {pool:?}: array<{element}>;")?;
        }
        Ok(())
    }

    fn element(&self, buffer: Buffer) -> Element {
        self.elements[Pool::of(buffer) as usize]
    }

    /// A reference to the word of a buffer at an index.
    fn word(&self, buffer: Buffer, index: &str) -> String {
        let (pool, start) = (Pool::of(buffer), buffer.index());
        match self.element(buffer) {
            Element::Quad => format!("{pool:?}[start{start} + ({index} >> 2u)][{index} & 3u]"),
            Element::Word | Element::Atomic => format!("{pool:?}[start{start} * 4u + {index}]"),
        }
    }

    /// A reference to a quad of a buffer whose elements are quads.
    fn quad(&self, buffer: Buffer, at: Value, offset: u32) -> String {
        format!("{:?}[start{} + {} + {offset}u]", Pool::of(buffer), buffer.index(), self.name(at))
    }

    /// The indices of the words of quad `at + offset`.
    fn word_indices(&self, at: Value, offset: u32) -> [String; 4] {
        [0, 1, 2, 3].map(|k| format!("{} * 4u + {}u", self.name(at), 4 * offset + k))
    }

    pub(super) fn load_word(&self, buffer: Buffer, index: &str) -> String {
        let word = self.word(buffer, index);
        if self.element(buffer) == Element::Atomic { format!("atomicLoad(&{word})") } else { word }
    }

    pub(super) fn load_texel(&self, image: Value, offset: Value) -> String {
        let (start, image, offset) = (Buffer::Textures.index(), self.name(image), self.name(offset));
        format!("{:?}[start{start} + {image} + ({offset} >> 2u)][{offset} & 3u]", Pool::Textures)
    }

    pub(super) fn store_word(&mut self, buffer: Buffer, index: &str, value: Value) -> fmt::Result {
        let (word, value) = (self.word(buffer, index), self.name(value));
        match self.element(buffer) {
            Element::Atomic => put!(self, "atomicStore(&{word}, {value});"),
            _ => put!(self, "{word} = {value};"),
        }
    }

    pub(super) fn load_quad(
        &mut self,
        words: [Value; 4],
        buffer: Buffer,
        at: Value,
        offset: u32,
    ) -> fmt::Result {
        let quad = words[0].0;
        if self.element(buffer) == Element::Quad {
            put!(self, "let quad{quad} = {};", self.quad(buffer, at, offset))?;
        } else {
            let parts = self.word_indices(at, offset).map(|index| self.load_word(buffer, &index));
            put!(self, "let quad{quad} = vec4u({});", parts.join(", "))?;
        }
        (0..).zip(words).try_for_each(|(k, word)| put!(self, "let {} = quad{quad}[{k}];", self.name(word)))
    }

    pub(super) fn store_quad(
        &mut self,
        words: [Value; 4],
        buffer: Buffer,
        at: Value,
        offset: u32,
    ) -> fmt::Result {
        if self.element(buffer) == Element::Quad {
            let parts = words.map(|word| self.name(word));
            return put!(self, "{} = vec4u({});", self.quad(buffer, at, offset), parts.join(", "));
        }
        let indices = self.word_indices(at, offset);
        indices.iter().zip(words).try_for_each(|(index, word)| self.store_word(buffer, index, word))
    }

    pub(super) fn atomic(&mut self, old: Value, operation: Atomic, word: Value, value: Value) -> fmt::Result {
        let function = match operation {
            Atomic::Add => "atomicAdd",
            Atomic::Min => "atomicMin",
            Atomic::Or => "atomicOr",
        };
        let word = self.word(Buffer::Counters, &self.name(word));
        put!(self, "let {} = {function}(&{word}, {});", self.name(old), self.name(value))
    }
}
