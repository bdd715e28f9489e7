//! Prints a program as PTX, which NVIDIA's driver compiles.

use crate::program::{Atomic, Binary, Expression, Kind, Phi, Program, Statement, Unary, Value};
use bitray_core::Outputs;
use bitray_core::lanes::STACK_WORDS;
use bitray_core::layout::Buffer;
use std::fmt::Write;

/// The name of the entry point. It takes the address of each of the program's buffers, then its parameters.
pub const ENTRY: &str = "bitray";

/// The PTX module of a program.
pub fn emit(program: &Program) -> String {
    let mut printer = Printer { program, text: String::new(), labels: 0 };
    printer.module();
    printer.text
}

struct Printer<'a> {
    program: &'a Program,
    text: String,
    labels: usize,
}

macro_rules! line {
    ($printer:ident, $($format:tt)*) => {
        writeln!($printer.text, $($format)*).expect("a string takes any text")
    };
}

impl Printer<'_> {
    fn module(&mut self) {
        let program = self.program;
        let buffers = program.buffers.iter().map(|buffer| format!(".param .u64 buffer{}", buffer.index()));
        let parameters = program.parameters.iter().map(|index| format!(".param .u32 parameter{index}"));
        let arguments = buffers.chain(parameters).collect::<Vec<_>>().join(", ");

        let registers = max_registers(program);
        line!(self, ".version 7.0\n.target sm_52\n.address_size 64");
        line!(self, ".visible .entry {ENTRY}({arguments}) .maxnreg {registers} {{");
        // Each value has a register of its number; a phi also has a temporary, for parallel copies.
        let count = program.kinds.len();
        line!(self, ".reg .b32 %v<{count}>, %vt<{count}>, %block, %width, %thread, %running, %ballot;");
        line!(self, ".reg .pred %p<{count}>, %pt<{count}>;\n.reg .b64 %address;");
        for stack in 0..program.stacks {
            line!(self, ".local .align 4 .b32 stack{stack}[{STACK_WORDS}];");
            line!(self, ".reg .b64 %stack{stack};\nmov.u64 %stack{stack}, stack{stack};");
        }
        for index in program.buffers.iter().map(|buffer| buffer.index()) {
            line!(self, ".reg .b64 %buffer{index};\nld.param.u64 %buffer{index}, [buffer{index}];");
            line!(self, "cvta.to.global.u64 %buffer{index}, %buffer{index};");
        }
        for value in (0..count as u32).map(Value) {
            match (program.constant(value), program.kind(value)) {
                (Some(bit), Kind::Bool) => line!(self, "setp.ne.u32 %p{}, {bit}, 0;", value.0),
                (Some(bits), _) => line!(self, "mov.b32 %v{}, {bits:#x};", value.0),
                (None, _) => {}
            }
        }
        self.block(&program.body);
        line!(self, "ret;\n}}");
    }

    /// The prefix of a value's registers, and their type.
    fn class(&self, value: Value) -> (&'static str, &'static str) {
        if self.program.kind(value) == Kind::Bool { ("%p", "pred") } else { ("%v", "b32") }
    }

    fn register(&self, value: Value) -> String {
        format!("{}{}", self.class(value).0, value.0)
    }

    /// The non-coherent load is faster, but does not see the kernel's own writes.
    fn load(&self, buffer: Buffer) -> &'static str {
        if self.program.written.contains(&buffer) { "ld.global" } else { "ld.global.nc" }
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}", self.labels)
    }

    /// Puts `base + index * stride` in `%address`.
    fn address(&mut self, base: &str, number: usize, index: Value, stride: u32) {
        line!(self, "mad.wide.u32 %address, %v{}, {stride}, %{base}{number};", index.0);
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(value, expression) => self.expression(*value, *expression),
            Statement::LoadQuad { words, buffer, at, offset } => {
                self.address("buffer", buffer.index(), *at, 16);
                let words = words.map(|word| self.register(word)).join(", ");
                let load = self.load(*buffer);
                line!(self, "{load}.v4.b32 {{{words}}}, [%address+{}];", offset * 16);
            }
            Statement::Store { buffer, word, values } => {
                self.address("buffer", buffer.index(), *word, 4);
                for (k, value) in values.iter().enumerate() {
                    line!(self, "st.global.b32 [%address+{}], %v{};", k * 4, value.0);
                }
            }
            Statement::StoreQuad { words, buffer, at, offset } => {
                self.address("buffer", buffer.index(), *at, 16);
                let words = words.map(|word| self.register(word)).join(", ");
                line!(self, "st.global.v4.b32 [%address+{}], {{{words}}};", offset * 16);
            }
            Statement::Atomic { old, operation, word, value } => {
                self.address("buffer", Buffer::Counters.index(), *word, 4);
                line!(self, "{} %v{}, [%address], %v{};", atomic(*operation), old.0, value.0);
            }
            Statement::Poke { stack, index, value } => {
                self.address("stack", *stack, *index, 4);
                line!(self, "st.local.b32 [%address], %v{};", value.0);
            }
            Statement::If { condition, body, phis } => {
                let end = self.label();
                self.assign(phis, |phi| phi.before);
                line!(self, "@!%p{} bra {end};", condition.0);
                self.block(body);
                self.assign(phis, |phi| phi.after);
                line!(self, "{end}:");
            }
            Statement::Loop { phis, head, condition, body } => {
                // The test stands before the loop and at its end, which saves a jump in each round.
                let (start, end) = (self.label(), self.label());
                self.assign(phis, |phi| phi.before);
                self.block(head);
                line!(self, "@!%p{} bra {end};\n{start}:\n.pragma \"nounroll\";", condition.0);
                self.block(body);
                self.assign(phis, |phi| phi.after);
                self.block(head);
                line!(self, "@%p{} bra {start};\n{end}:", condition.0);
            }
        }
    }

    /// Sets all phis at once, since one may be another's source.
    fn assign(&mut self, phis: &[Phi], source: impl Fn(&Phi) -> Value) {
        for phi in phis {
            let (prefix, kind) = self.class(phi.result);
            line!(self, "mov.{kind} {prefix}t{}, {prefix}{};", phi.result.0, source(phi).0);
        }
        for phi in phis {
            let (prefix, kind) = self.class(phi.result);
            line!(self, "mov.{kind} {prefix}{0}, {prefix}t{0};", phi.result.0);
        }
    }

    fn expression(&mut self, value: Value, expression: Expression) {
        let result = self.register(value);
        let operands =
            expression.operands().map(|operand| self.register(operand)).collect::<Vec<_>>().join(", ");
        match expression {
            Expression::Index => {
                line!(self, "mov.u32 %block, %ctaid.x;\nmov.u32 %width, %ntid.x;\nmov.u32 %thread, %tid.x;");
                line!(self, "mad.lo.u32 {result}, %block, %width, %thread;");
            }
            Expression::Parameter(index) => line!(self, "ld.param.u32 {result}, [parameter{index}];"),
            Expression::Unary(operation, _) => line!(self, "{} {result}, {operands};", unary(operation)),
            Expression::Binary(operation, ..) => line!(self, "{} {result}, {operands};", binary(operation)),
            Expression::LooseFma(..) => line!(self, "fma.rn.f32 {result}, {operands};"),
            Expression::Select(mask, a, b) => {
                line!(self, "selp.b32 {result}, %v{}, %v{}, %p{};", a.0, b.0, mask.0)
            }
            Expression::Load(buffer, word) => {
                self.address("buffer", buffer.index(), word, 4);
                let load = self.load(buffer);
                line!(self, "{load}.b32 {result}, [%address];");
            }
            Expression::Texel(image, offset) => {
                self.address("buffer", Buffer::Textures.index(), image, 16);
                line!(self, "mad.wide.u32 %address, %v{}, 4, %address;", offset.0);
                line!(self, "ld.global.nc.b32 {result}, [%address];");
            }
            Expression::Peek(stack, index) => {
                self.address("stack", stack, index, 4);
                line!(self, "ld.local.b32 {result}, [%address];");
            }
            Expression::Vote(_) => {
                line!(self, "activemask.b32 %running;\nvote.sync.ballot.b32 %ballot, {operands}, %running;");
                line!(self, "popc.b32 {result}, %ballot;");
            }
        }
    }
}

/// The registers that a thread may have, as measured on an H100. Traversal waits on memory, so more threads at once are
/// worth some spilling. Shading needs more room, and a stage that only shades needs the most.
fn max_registers(program: &Program) -> u32 {
    let reads_bins = program.buffers.contains(&Buffer::Bins);
    let to_write = |buffer: &Buffer| match *buffer {
        Buffer::Paths if program.stacks == 0 && !reads_bins && !program.written.iter().any(is_output) => 128,
        Buffer::Output(output) if Outputs::COLOR.contains(output) => 72,
        Buffer::Samples | Buffer::Film => 72,
        // Each lane of a walk of mesh rays holds a ray in the world, and in its mesh.
        Buffer::Counters if reads_bins && program.votes() => 80,
        Buffer::Paths | Buffer::Counters => 64,
        _ => 56,
    };
    program.written.iter().map(to_write).fold(if reads_bins { 64 } else { 56 }, u32::max)
}

fn is_output(buffer: &Buffer) -> bool {
    matches!(buffer, Buffer::Output(_))
}

/// With no qualifier, these are relaxed and indivisible across the device.
fn atomic(operation: Atomic) -> &'static str {
    match operation {
        Atomic::Add => "atom.global.add.u32",
        Atomic::Min => "atom.global.min.u32",
        Atomic::Or => "atom.global.or.b32",
    }
}

fn unary(operation: Unary) -> &'static str {
    match operation {
        Unary::Neg => "neg.f32",
        Unary::Abs => "abs.f32",
        Unary::Floor => "cvt.rmi.f32.f32",
        Unary::ToBits | Unary::FromBits => "mov.b32",
        Unary::Truncate => "cvt.rzi.s32.f32",
        Unary::Convert => "cvt.rn.f32.s32",
        Unary::ReverseBits => "brev.b32",
        Unary::Not => "not.pred",
    }
}

fn binary(operation: Binary) -> &'static str {
    match operation {
        // An explicit rounding mode is what forbids the compiler to fuse or reorder these.
        Binary::Add => "add.rn.f32",
        Binary::Sub => "sub.rn.f32",
        Binary::Mul => "mul.rn.f32",
        Binary::Min => "min.f32",
        Binary::Max => "max.f32",
        Binary::Less => "setp.lt.f32",
        Binary::AtMost => "setp.le.f32",
        Binary::Equal => "setp.eq.f32",
        Binary::WrappingAdd => "add.u32",
        Binary::WrappingSub => "sub.u32",
        Binary::WrappingMul => "mul.lo.u32",
        Binary::Divide => "div.u32",
        Binary::BitAnd => "and.b32",
        Binary::BitOr => "or.b32",
        Binary::BitXor => "xor.b32",
        Binary::ShiftLeft => "shl.b32",
        Binary::ShiftRight => "shr.u32",
        Binary::SignedMin => "min.s32",
        Binary::SignedMax => "max.s32",
        Binary::Below => "setp.lt.u32",
        Binary::Same => "setp.eq.u32",
        Binary::And => "and.pred",
        Binary::Or => "or.pred",
        Binary::Xor => "xor.pred",
    }
}
