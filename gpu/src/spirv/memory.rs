//! Arguments, buffers and stacks.

use super::Arguments;
use super::module::{Emitter, Result};
use crate::program::{Atomic, Value};
use bitray_core::lanes::STACK_WORDS;
use bitray_core::layout::Buffer;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{Decoration, MemoryAccess, MemorySemantics, Scope, StorageClass, Word};

const DEVICE_MEMORY: StorageClass = StorageClass::PhysicalStorageBuffer;

/// The types through which a shader sees an array at a device address.
#[derive(Clone, Copy)]
pub struct Array {
    pointer: Word,
    element: Word,
    element_pointer: Word,
    element_bytes: u32,
}

impl Array {
    /// Declares an array whose decorations, such as `NonWritable`, promise how it is used.
    pub fn declare(
        builder: &mut Builder,
        element: Word,
        element_bytes: u32,
        promises: &[Decoration],
    ) -> Self {
        let array = builder.id();
        builder.type_runtime_array_id(Some(array), element);
        builder.decorate(array, Decoration::ArrayStride, [element_bytes.into()]);
        let block = declare_block(builder, &[(array, 0)]);
        promises.iter().for_each(|&promise| builder.member_decorate(block, 0, promise, []));
        let [pointer, element_pointer] =
            [block, element].map(|to| builder.type_pointer(None, DEVICE_MEMORY, to));
        Self { pointer, element, element_pointer, element_bytes }
    }
}

/// A new struct type of members that are each a type and a size in bytes, with no padding.
fn declare_block(builder: &mut Builder, members: &[(Word, u32)]) -> Word {
    let block = builder.id();
    builder.type_struct_id(Some(block), members.iter().map(|member| member.0));
    builder.decorate(block, Decoration::Block, []);
    let mut offset = 0;
    for (member, (_, bytes)) in (0..).zip(members) {
        builder.member_decorate(block, member, Decoration::Offset, [Operand::LiteralBit32(offset)]);
        offset += bytes;
    }
    block
}

impl Emitter<'_> {
    pub fn read_arguments(&mut self, arguments: &Arguments) -> Result {
        let address = (self.types.u64, 8);
        let mut members = vec![address; arguments.buffers.len()];
        members.extend(arguments.parameters.iter().map(|_| (self.types.u32, 4)));
        if members.is_empty() {
            return Ok(());
        }
        let values = if arguments.are_pushed {
            self.read_push_constants(&members)?
        } else {
            let at = self.read_push_constants(&[address])?[0];
            let block = declare_block(&mut self.builder, &members);
            let pointer_type = self.builder.type_pointer(None, DEVICE_MEMORY, block);
            let pointer = self.builder.convert_u_to_ptr(pointer_type, None, at)?;
            self.read_members(pointer, DEVICE_MEMORY, &members)?
        };
        let (addresses, parameters) = values.split_at(arguments.buffers.len());
        for (buffer, &address) in arguments.buffers.iter().zip(addresses) {
            self.addresses[buffer.index()] = address;
        }
        for (&index, &parameter) in arguments.parameters.iter().zip(parameters) {
            self.parameters[index] = parameter;
        }
        Ok(())
    }

    fn read_push_constants(&mut self, members: &[(Word, u32)]) -> Result<Vec<Word>> {
        let block = declare_block(&mut self.builder, members);
        let variable = self.global(StorageClass::PushConstant, block)?;
        self.read_members(variable, StorageClass::PushConstant, members)
    }

    fn read_members(
        &mut self,
        block: Word,
        class: StorageClass,
        members: &[(Word, u32)],
    ) -> Result<Vec<Word>> {
        let read = |(member, &(of_type, bytes)): (u32, &(Word, u32))| {
            let (pointer_type, member) = (self.builder.type_pointer(None, class, of_type), self.word(member));
            let pointer = self.builder.access_chain(pointer_type, None, block, [member])?;
            let access = (class == DEVICE_MEMORY).then_some(MemoryAccess::ALIGNED);
            self.builder.load(of_type, None, pointer, access, access.map(|_| bytes.into()))
        };
        (0..).zip(members).map(read).collect()
    }

    /// The 64-bit sum `base + index * stride`.
    fn advance(&mut self, base: Word, index: Value, stride: u32) -> Result<Word> {
        let u64 = self.types.u64;
        let (index, stride) = (self.id(index), self.constant(u64, stride.into()));
        let index = self.builder.u_convert(u64, None, index)?;
        let bytes = self.builder.i_mul(u64, None, index, stride)?;
        self.builder.i_add(u64, None, base, bytes)
    }

    /// A pointer to element `index + offset` of a buffer.
    fn element(&mut self, array: Array, buffer: Buffer, index: Value, offset: u32) -> Result<Word> {
        self.element_from(array, self.addresses[buffer.index()], index, offset)
    }

    /// A pointer to element `index + offset` of the array at a device address.
    ///
    /// Drivers may do an access chain's arithmetic in 32 bits, so only the small offset goes there.
    fn element_from(&mut self, array: Array, base: Word, index: Value, offset: u32) -> Result<Word> {
        let address = self.advance(base, index, array.element_bytes)?;
        let start = self.builder.convert_u_to_ptr(array.pointer, None, address)?;
        let path = [self.word(0), self.word(offset)];
        self.builder.access_chain(array.element_pointer, None, start, path)
    }

    fn load(&mut self, array: Array, result: Option<Word>, pointer: Word) -> Result<Word> {
        self.builder.load(
            array.element,
            result,
            pointer,
            Some(MemoryAccess::ALIGNED),
            [array.element_bytes.into()],
        )
    }

    fn changes(&self, buffer: Buffer) -> bool {
        self.program.written.contains(&buffer)
    }

    pub fn load_word(&mut self, result: Word, buffer: Buffer, word: Value) -> Result<Word> {
        let array = if self.changes(buffer) { self.types.working_words } else { self.types.readable_words };
        let pointer = self.element(array, buffer, word, 0)?;
        self.load(array, Some(result), pointer)
    }

    pub fn load_texel(&mut self, result: Word, image: Value, offset: Value) -> Result<Word> {
        let image = self.advance(self.addresses[Buffer::Textures.index()], image, 16)?;
        let pointer = self.element_from(self.types.readable_words, image, offset, 0)?;
        self.load(self.types.readable_words, Some(result), pointer)
    }

    pub fn load_quad(&mut self, words: [Value; 4], buffer: Buffer, at: Value, offset: u32) -> Result {
        let array = if self.changes(buffer) { self.types.working_quads } else { self.types.readable_quads };
        let pointer = self.element(array, buffer, at, offset)?;
        let quad = self.load(array, None, pointer)?;
        for (component, word) in (0..).zip(words) {
            let result = self.id(word);
            self.builder.composite_extract(self.types.u32, Some(result), quad, [component])?;
        }
        Ok(())
    }

    pub fn store(&mut self, buffer: Buffer, word: Value, values: &[Value]) -> Result {
        let array = if buffer.is_working() { self.types.working_words } else { self.types.writable_words };
        for (offset, &value) in (0..).zip(values) {
            let (pointer, value) = (self.element(array, buffer, word, offset)?, self.id(value));
            self.builder.store(pointer, value, Some(MemoryAccess::ALIGNED), [array.element_bytes.into()])?;
        }
        Ok(())
    }

    pub fn store_quad(&mut self, words: [Value; 4], buffer: Buffer, at: Value, offset: u32) -> Result {
        let array = if buffer.is_working() { self.types.working_quads } else { self.types.writable_quads };
        let (pointer, words) = (self.element(array, buffer, at, offset)?, words.map(|word| self.id(word)));
        let quad = self.builder.composite_construct(self.types.quad, None, words)?;
        self.builder.store(pointer, quad, Some(MemoryAccess::ALIGNED), [array.element_bytes.into()])
    }

    pub fn atomic(&mut self, old: Value, operation: Atomic, word: Value, value: Value) -> Result {
        let instruction = match operation {
            Atomic::Add => Builder::atomic_i_add,
            Atomic::Min => Builder::atomic_u_min,
            Atomic::Or => Builder::atomic_or,
        };
        let pointer = self.element(self.types.working_words, Buffer::Counters, word, 0)?;
        let (scope, relaxed) = (self.word(Scope::Device as u32), self.word(MemorySemantics::RELAXED.bits()));
        let (old, value) = (self.id(old), self.id(value));
        instruction(&mut self.builder, self.types.u32, Some(old), pointer, scope, relaxed, value).map(drop)
    }

    pub fn declare_stacks(&mut self) {
        let length = self.word(STACK_WORDS as u32);
        let array = self.builder.type_array(self.types.u32, length);
        let pointer = self.builder.type_pointer(None, StorageClass::Function, array);
        for _ in 0..self.program.stacks {
            self.stacks.push(self.builder.variable(pointer, None, StorageClass::Function, None));
        }
    }

    fn stack_word(&mut self, stack: usize, index: Value) -> Result<Word> {
        let (pointer, index) =
            (self.builder.type_pointer(None, StorageClass::Function, self.types.u32), self.id(index));
        self.builder.in_bounds_access_chain(pointer, None, self.stacks[stack], [index])
    }

    pub fn peek(&mut self, result: Word, stack: usize, index: Value) -> Result<Word> {
        let pointer = self.stack_word(stack, index)?;
        self.builder.load(self.types.u32, Some(result), pointer, None, [])
    }

    pub fn poke(&mut self, stack: usize, index: Value, value: Value) -> Result {
        let (pointer, value) = (self.stack_word(stack, index)?, self.id(value));
        self.builder.store(pointer, value, None, [])
    }
}
