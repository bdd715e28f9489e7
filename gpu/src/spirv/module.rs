//! The skeleton of a module: its header, types, constants and entry point.

use super::memory::Array;
use super::{Arguments, ENTRY, Target};
use crate::grid::WORKGROUP_THREADS;
use crate::program::{Kind, Program, Value};
use bitray_core::kernel::PARAMETER_WORDS;
use bitray_core::layout::Buffer;
use rspirv::dr::{Builder, Module, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    MemoryModel, StorageClass, Word,
};
use std::collections::HashMap;

pub type Result<T = ()> = std::result::Result<T, rspirv::dr::Error>;

pub struct Emitter<'a> {
    pub program: &'a Program,
    pub builder: Builder,
    pub types: Types,
    /// The imported `GLSL.std.450` instructions.
    pub glsl: Word,
    /// The label of the block being written.
    pub label: Word,
    /// The variable of each stack.
    pub stacks: Vec<Word>,
    /// The arguments, by [`Buffer::index`] and by parameter index.
    pub addresses: [Word; Buffer::COUNT],
    pub parameters: [Word; PARAMETER_WORDS],
    /// The global variables, which the entry point must list.
    interface: Vec<Word>,
    built_ins: HashMap<BuiltIn, Word>,
    ids: HashMap<Value, Word>,
    constants: HashMap<(Word, u64), Word>,
}

#[derive(Clone, Copy)]
pub struct Types {
    pub bool: Word,
    pub f32: Word,
    pub u32: Word,
    pub u64: Word,
    pub quad: Word,
    pub readable_words: Array,
    pub readable_quads: Array,
    pub writable_words: Array,
    pub writable_quads: Array,
    /// For working memory that a kernel both reads and writes.
    pub working_words: Array,
    pub working_quads: Array,
}

pub fn build(program: &Program, target: Target) -> Result<Module> {
    let mut emitter = Emitter::new(program);
    let void = emitter.builder.type_void();
    let signature = emitter.builder.type_function(void, []);
    let main = emitter.builder.begin_function(void, None, FunctionControl::NONE, signature)?;
    emitter.label = emitter.builder.begin_block(None)?;
    emitter.declare_stacks();
    emitter.read_arguments(&Arguments::new(program, target))?;
    emitter.block(&program.body)?;
    emitter.builder.ret()?;
    emitter.builder.end_function()?;
    emitter.declare_entry(main, target);
    Ok(emitter.builder.module())
}

impl Types {
    fn declare(builder: &mut Builder) -> Self {
        let u32 = builder.type_int(32, 0);
        let quad = builder.type_vector(u32, 4);
        let mut array = |element, bytes, access| Array::declare(builder, element, bytes, access);
        Self {
            readable_words: array(u32, 4, &[Decoration::NonWritable, Decoration::Restrict][..]),
            readable_quads: array(quad, 16, &[Decoration::NonWritable, Decoration::Restrict]),
            writable_words: array(u32, 4, &[Decoration::NonReadable, Decoration::Restrict]),
            writable_quads: array(quad, 16, &[Decoration::NonReadable, Decoration::Restrict]),
            working_words: array(u32, 4, &[]),
            working_quads: array(quad, 16, &[]),
            bool: builder.type_bool(),
            f32: builder.type_float(32, None),
            u64: builder.type_int(64, 0),
            u32,
            quad,
        }
    }
}

impl<'a> Emitter<'a> {
    fn new(program: &'a Program) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        for capability in [Capability::Shader, Capability::Int64, Capability::PhysicalStorageBufferAddresses]
        {
            builder.capability(capability);
        }
        builder.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
        Self {
            program,
            glsl: builder.ext_inst_import("GLSL.std.450"),
            types: Types::declare(&mut builder),
            builder,
            label: 0,
            stacks: Vec::new(),
            addresses: [0; _],
            parameters: [0; _],
            interface: Vec::new(),
            built_ins: HashMap::new(),
            ids: HashMap::new(),
            constants: HashMap::new(),
        }
    }

    fn declare_entry(&mut self, main: Word, target: Target) {
        self.builder.entry_point(ExecutionModel::GLCompute, main, ENTRY.to_string_lossy(), &self.interface);
        self.builder.execution_mode(main, ExecutionMode::LocalSize, [WORKGROUP_THREADS, 1, 1]);
        if self.program.votes() {
            self.builder.capability(Capability::GroupNonUniform);
            self.builder.capability(Capability::GroupNonUniformBallot);
        }
        if target.rounds_to_even {
            self.builder.capability(Capability::RoundingModeRTE);
            self.builder.execution_mode(main, ExecutionMode::RoundingModeRTE, [32]);
        }
        if target.preserves_special_values {
            self.builder.capability(Capability::SignedZeroInfNanPreserve);
            self.builder.execution_mode(main, ExecutionMode::SignedZeroInfNanPreserve, [32]);
        }
    }

    pub fn type_of(&self, value: Value) -> Word {
        match self.program.kind(value) {
            Kind::F32 => self.types.f32,
            Kind::U32 => self.types.u32,
            Kind::Bool => self.types.bool,
        }
    }

    /// A value's id. A loop's phis ask for it before the value is defined.
    pub fn id(&mut self, value: Value) -> Word {
        match self.program.constant(value) {
            Some(bits) => self.constant(self.type_of(value), bits.into()),
            None => *self.ids.entry(value).or_insert_with(|| self.builder.id()),
        }
    }

    pub fn constant(&mut self, of_type: Word, bits: u64) -> Word {
        let Self { builder, types, constants, .. } = self;
        *constants.entry((of_type, bits)).or_insert_with(|| match bits {
            0 if of_type == types.bool => builder.constant_false(of_type),
            _ if of_type == types.bool => builder.constant_true(of_type),
            _ if of_type == types.u64 => builder.constant_bit64(of_type, bits),
            _ => builder.constant_bit32(of_type, bits as u32),
        })
    }

    pub fn word(&mut self, value: u32) -> Word {
        self.constant(self.types.u32, value.into())
    }

    /// Declares a variable outside the function.
    pub fn global(&mut self, class: StorageClass, of_type: Word) -> Result<Word> {
        let pointer = self.builder.type_pointer(None, class, of_type);
        let block = self.builder.selected_block();
        self.builder.select_block(None)?;
        let variable = self.builder.variable(pointer, None, class, None);
        self.builder.select_block(block)?;
        self.interface.push(variable);
        Ok(variable)
    }

    /// Reads the first two components of a built-in vector.
    pub fn built_in(&mut self, name: BuiltIn) -> Result<[Word; 2]> {
        let u32 = self.types.u32;
        let triple = self.builder.type_vector(u32, 3);
        if !self.built_ins.contains_key(&name) {
            let variable = self.global(StorageClass::Input, triple)?;
            self.builder.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(name)]);
            self.built_ins.insert(name, variable);
        }
        let vector = self.builder.load(triple, None, self.built_ins[&name], None, [])?;
        let mut component = |axis| self.builder.composite_extract(u32, None, vector, [axis]);
        Ok([component(0)?, component(1)?])
    }
}
