//! Values and expressions, as text.

use super::{Emitter, argument};
use crate::program::{Binary, Expression, Kind, Unary, Value};

impl Emitter<'_> {
    pub(super) fn name(&self, value: Value) -> String {
        match (self.program.constant(value), self.program.kind(value)) {
            (None, _) => format!("v{}", value.0),
            (Some(bits), Kind::F32) => hidden_float(&format!("{bits:#x}u")),
            (Some(bits), Kind::U32) => format!("{bits}u"),
            (Some(bit), Kind::Bool) => (bit == 1).to_string(),
        }
    }

    pub(super) fn expression(&self, expression: Expression) -> String {
        let name = |value| self.name(value);
        match expression {
            Expression::Index => "index".into(),
            Expression::Parameter(index) => argument(index),
            Expression::Unary(operation, a) => unary(operation, &name(a)),
            Expression::Binary(operation, a, b) => binary(operation, &self.left_operand(a, b), &name(b)),
            Expression::LooseFma(a, b, c) => hidden(&format!("fma({}, {}, {})", name(a), name(b), name(c))),
            Expression::Select(mask, a, b) => format!("select({}, {}, {})", name(b), name(a), name(mask)),
            Expression::Load(buffer, word) => self.load_word(buffer, &name(word)),
            Expression::Texel(image, offset) => self.load_texel(image, offset),
            Expression::Peek(stack, index) => format!("stack{stack}[{}]", name(index)),
            Expression::Vote(condition) => {
                format!("dot(countOneBits(subgroupBallot({})), vec4u(1u))", name(condition))
            }
        }
    }

    /// Hides the left of two integer literals, since a compiler folds constant operations and may reject an overflow.
    fn left_operand(&self, a: Value, b: Value) -> String {
        match (self.program.kind(a), self.program.constant(a), self.program.constant(b)) {
            (Kind::U32, Some(bits), Some(_)) => format!("({bits}u ^ zero)"),
            _ => self.name(a),
        }
    }
}

/// The float with these bits, opaque to the compiler's optimiser.
fn hidden_float(bits: &str) -> String {
    format!("bitcast<f32>({bits} ^ zero)")
}

fn hidden(float: &str) -> String {
    hidden_float(&format!("bitcast<u32>({float})"))
}

fn unary(operation: Unary, a: &str) -> String {
    match operation {
        Unary::Neg => format!("-{a}"),
        Unary::Abs => format!("abs({a})"),
        // Otherwise `x - floor(x)` may become `fract(x)`, which differs just below an integer.
        Unary::Floor => hidden(&format!("floor({a})")),
        Unary::ToBits => format!("bitcast<u32>({a})"),
        Unary::FromBits => format!("bitcast<f32>({a})"),
        Unary::Truncate => format!("bitcast<u32>(i32({a}))"),
        Unary::Convert => format!("f32(bitcast<i32>({a}))"),
        Unary::ReverseBits => format!("reverseBits({a})"),
        Unary::Not => format!("!{a}"),
    }
}

fn binary(operation: Binary, a: &str, b: &str) -> String {
    let infix = |operator| format!("{a} {operator} {b}");
    let signed = |function| format!("bitcast<u32>({function}(bitcast<i32>({a}), bitcast<i32>({b})))");
    match operation {
        Binary::Add => hidden(&infix("+")),
        Binary::Sub => hidden(&infix("-")),
        Binary::Mul => hidden(&infix("*")),
        Binary::Min => format!("min({a}, {b})"),
        Binary::Max => format!("max({a}, {b})"),
        Binary::Less | Binary::Below => infix("<"),
        Binary::AtMost => infix("<="),
        Binary::Equal | Binary::Same => infix("=="),
        Binary::WrappingAdd => infix("+"),
        Binary::WrappingSub => infix("-"),
        Binary::WrappingMul => infix("*"),
        Binary::Divide => infix("/"),
        Binary::BitAnd | Binary::And => infix("&"),
        Binary::BitOr | Binary::Or => infix("|"),
        Binary::BitXor => infix("^"),
        Binary::ShiftLeft => infix("<<"),
        Binary::ShiftRight => infix(">>"),
        Binary::SignedMin => signed("min"),
        Binary::SignedMax => signed("max"),
        Binary::Xor => infix("!="),
    }
}
