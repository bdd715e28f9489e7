//! Expressions, as instructions.

use super::module::{Emitter, Result};
use crate::grid::WORKGROUP_THREADS;
use crate::program::{Binary, Expression, Unary, Value};
use rspirv::dr::{InsertPoint, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, GlslStd450Op as Glsl, GroupOperation, Op, Scope, Word};

#[derive(Clone, Copy)]
enum Operation {
    /// An instruction that never rounds, and so needs no decoration.
    Plain(Op),
    /// Float arithmetic, which must not be fused or reordered with any other.
    Exact(Op),
    /// One of the `GLSL.std.450` set.
    Extended(Glsl),
}

use Operation::{Exact, Extended, Plain};

impl Emitter<'_> {
    pub fn expression(&mut self, value: Value, expression: Expression) -> Result {
        let (result, of_type) = (self.id(value), self.type_of(value));
        let operation = match expression {
            Expression::Index => return self.index(result).map(drop),
            Expression::Parameter(index) => {
                return self.builder.copy_object(of_type, Some(result), self.parameters[index]).map(drop);
            }
            Expression::Load(buffer, word) => return self.load_word(result, buffer, word).map(drop),
            Expression::Texel(image, offset) => return self.load_texel(result, image, offset).map(drop),
            Expression::Peek(stack, index) => return self.peek(result, stack, index).map(drop),
            Expression::Vote(condition) => return self.vote(result, condition).map(drop),
            Expression::Unary(operation, _) => unary(operation),
            Expression::Binary(operation, ..) => binary(operation),
            // Only this instruction may fuse: its neighbours carry `NoContraction`, so none can be merged into it.
            Expression::LooseFma(..) => Extended(Glsl::Fma),
            Expression::Select(..) => Plain(Op::Select),
        };
        let operands: Vec<_> =
            expression.operands().map(|operand| Operand::IdRef(self.id(operand))).collect();
        if let Exact(_) = operation {
            self.builder.decorate(result, Decoration::NoContraction, []);
        }
        match operation {
            Plain(opcode) | Exact(opcode) => {
                let instruction = Instruction::new(opcode, Some(of_type), Some(result), operands);
                self.builder.insert_into_block(InsertPoint::End, instruction)
            }
            Extended(name) => {
                self.builder.ext_inst(of_type, Some(result), self.glsl, name as Word, operands).map(drop)
            }
        }
    }

    fn vote(&mut self, result: Word, condition: Value) -> Result<Word> {
        let (u32, scope, condition) = (self.types.u32, self.word(Scope::Subgroup as u32), self.id(condition));
        let ballot = self.builder.group_non_uniform_ballot(self.types.quad, None, scope, condition)?;
        self.builder.group_non_uniform_ballot_bit_count(
            u32,
            Some(result),
            scope,
            GroupOperation::Reduce,
            ballot,
        )
    }

    /// Numbers the threads of a grid of [`workgroups`](crate::grid::workgroups) row by row.
    fn index(&mut self, result: Word) -> Result<Word> {
        let (u32, group_threads) = (self.types.u32, self.word(WORKGROUP_THREADS));
        let [column, row] = self.built_in(BuiltIn::GlobalInvocationId)?;
        let [row_groups, _] = self.built_in(BuiltIn::NumWorkgroups)?;
        let row_threads = self.builder.i_mul(u32, None, row_groups, group_threads)?;
        let row_start = self.builder.i_mul(u32, None, row, row_threads)?;
        self.builder.i_add(u32, Some(result), row_start, column)
    }
}

fn unary(operation: Unary) -> Operation {
    match operation {
        Unary::Neg => Exact(Op::FNegate),
        Unary::Abs => Extended(Glsl::FAbs),
        Unary::Floor => Extended(Glsl::Floor),
        Unary::ToBits | Unary::FromBits => Plain(Op::Bitcast),
        Unary::Truncate => Plain(Op::ConvertFToS),
        Unary::Convert => Plain(Op::ConvertSToF),
        Unary::ReverseBits => Plain(Op::BitReverse),
        Unary::Not => Plain(Op::LogicalNot),
    }
}

fn binary(operation: Binary) -> Operation {
    match operation {
        Binary::Add => Exact(Op::FAdd),
        Binary::Sub => Exact(Op::FSub),
        Binary::Mul => Exact(Op::FMul),
        Binary::Min => Extended(Glsl::FMin),
        Binary::Max => Extended(Glsl::FMax),
        Binary::Less => Plain(Op::FOrdLessThan),
        Binary::AtMost => Plain(Op::FOrdLessThanEqual),
        Binary::Equal => Plain(Op::FOrdEqual),
        Binary::WrappingAdd => Plain(Op::IAdd),
        Binary::WrappingSub => Plain(Op::ISub),
        Binary::WrappingMul => Plain(Op::IMul),
        Binary::Divide => Plain(Op::UDiv),
        Binary::BitAnd => Plain(Op::BitwiseAnd),
        Binary::BitOr => Plain(Op::BitwiseOr),
        Binary::BitXor => Plain(Op::BitwiseXor),
        Binary::ShiftLeft => Plain(Op::ShiftLeftLogical),
        Binary::ShiftRight => Plain(Op::ShiftRightLogical),
        Binary::SignedMin => Extended(Glsl::SMin),
        Binary::SignedMax => Extended(Glsl::SMax),
        Binary::Below => Plain(Op::ULessThan),
        Binary::Same => Plain(Op::IEqual),
        Binary::And => Plain(Op::LogicalAnd),
        Binary::Or => Plain(Op::LogicalOr),
        Binary::Xor => Plain(Op::LogicalNotEqual),
    }
}
