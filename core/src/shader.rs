//! A pure function over lanes, kept as data, so that a kernel can call it without being compiled for it.
//!
//! `bitray_gpu::record::record_shader` makes a [`ShaderProgram`]. A CPU interprets it. Running it on the recorder
//! inlines its operations into the kernel, so a GPU interprets nothing.

use crate::lanes::{Float, Lanes, Mask, State, Uint, lanes};

/// The most words that a shader program takes, and the most that it returns.
pub const MAX_ARGUMENT_WORDS: usize = 48;

/// The number of registers for floats and integers. A shader program's input arrives in the first of them.
pub const WORD_REGISTERS: usize = 128;

/// The number of registers for masks.
pub const MASK_REGISTERS: usize = 48;

/// An operation on one value, as in [`Primitives`](crate::lanes::Primitives).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the primitive of its name")]
pub enum Unary {
    Neg,
    Abs,
    Floor,
    ToBits,
    FromBits,
    Truncate,
    Convert,
    ReverseBits,
    Not,
}

/// An operation on two values, as in [`Primitives`](crate::lanes::Primitives).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the primitive of its name")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Min,
    Max,
    Less,
    AtMost,
    Equal,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    Divide,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    SignedMin,
    SignedMax,
    Below,
    Same,
    And,
    Or,
    Xor,
}

/// What a step reads. The step decides whether that is a word or a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The register of this number.
    Register(u8),
    /// These bits. A mask is 0 or 1.
    Constant(u32),
}

/// A step of a shader program. One that computes starts with the number of the register that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Step {
    /// Copies a word.
    CopyWord(u8, Operand),
    /// Copies a mask.
    CopyMask(u8, Operand),
    /// An operation on one value.
    Unary(u8, Unary, Operand),
    /// An operation on two values.
    Binary(u8, Binary, Operand, Operand),
    /// `a * b + c`, fused or not as the device prefers.
    LooseFma(u8, Operand, Operand, Operand),
    /// The first word where the mask is true, and otherwise the second.
    Select(u8, Operand, Operand, Operand),
    /// Runs the next `body` steps where `condition` holds.
    When { condition: Operand, body: usize },
    /// Runs the next `head` steps, only to find `condition`. While that holds, runs the `body` steps that follow
    /// them and starts again.
    Repeat { head: usize, condition: Operand, body: usize },
}

/// A recorded function, which gives the same bits as calling the function itself.
///
/// It also defines two cases that lanes leave open: integer division by zero gives the dividend, and a shift
/// takes its count modulo 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShaderProgram {
    input_words: usize,
    steps: &'static [Step],
    outputs: &'static [Operand],
    nesting: usize,
}

#[lanes]
impl ShaderProgram {
    /// Puts together what a recorder has made. `outputs` are the words to return after the last step.
    pub fn new(
        input_words: usize,
        steps: &'static [Step],
        outputs: &'static [Operand],
        nesting: usize,
    ) -> Self {
        Self { input_words, steps, outputs, nesting }
    }

    /// The nesting depth of branches and loops that it adds to a kernel. A loop that may run zero times counts as a
    /// branch and a loop.
    pub fn nesting(self) -> usize {
        self.nesting
    }

    /// Calls the function.
    ///
    /// # Panics
    ///
    /// If `I` or `O` differs in size from the type that it was recorded with.
    pub fn run<L: Lanes, I: State<L>, O: State<L>>(self, l: L, input: I) -> O {
        assert!(
            I::WORDS == self.input_words && O::WORDS == self.outputs.len(),
            "a shader program must run with the types that it was recorded with"
        );
        let mut registers = Registers { words: [Uint::from(0); _], masks: [Mask::from(false); _] };
        input.to_words(&mut registers.words);
        registers.run(l, self.steps);
        let mut output = [Uint::from(0); MAX_ARGUMENT_WORDS];
        for (word, &operand) in output.iter_mut().zip(self.outputs) {
            *word = registers.word(operand);
        }
        O::from_words(&output)
    }
}

/// Masks are kept apart, so that they never have to be turned into words and back.
#[derive(Clone, Copy, State)]
struct Registers<L: Lanes> {
    words: [Uint<L>; WORD_REGISTERS],
    masks: [Mask<L>; MASK_REGISTERS],
}

#[lanes]
impl<L: Lanes> Registers<L> {
    fn run(&mut self, l: L, mut steps: &[Step]) {
        l.outlined(|l| {
            while let Some(&step) = steps.split_off_first() {
                self.step(l, step, &mut steps);
            }
        });
    }

    fn after(mut self, l: L, steps: &[Step]) -> Self {
        self.run(l, steps);
        self
    }

    /// A branch or a loop takes its own steps off the front of `rest`.
    fn step(&mut self, l: L, step: Step, rest: &mut &[Step]) {
        let mut take =
            |count: usize| rest.split_off(..count).expect("a block lies within its shader program");
        match step {
            Step::CopyWord(to, a) => self.set_word(to, self.word(a)),
            Step::CopyMask(to, a) => self.set_mask(to, self.mask(a)),
            Step::Unary(to, operation, a) => self.unary(to, operation, a),
            Step::Binary(to, operation, a, b) => self.binary(to, operation, a, b),
            Step::LooseFma(to, a, b, c) => {
                self.set_float(to, self.float(a).loose_fma(self.float(b), self.float(c)));
            }
            Step::Select(to, mask, a, b) => {
                self.set_word(to, self.mask(mask).select(self.word(a), self.word(b)))
            }
            Step::When { condition, body } => {
                let body = take(body);
                *self = l.when(self.mask(condition), *self, |l| self.after(l, body));
            }
            Step::Repeat { head, condition, body } => {
                let (head, body) = (take(head), take(body));
                *self =
                    l.repeat(*self, |now| now.after(l, head).mask(condition), |l, now| now.after(l, body));
            }
        }
    }

    fn unary(&mut self, to: u8, operation: Unary, a: Operand) {
        match operation {
            Unary::Neg => self.set_float(to, -self.float(a)),
            Unary::Abs => self.set_float(to, self.float(a).abs()),
            Unary::Floor => self.set_float(to, self.float(a).floor()),
            Unary::ToBits | Unary::FromBits => self.set_word(to, self.word(a)),
            Unary::Truncate => self.set_word(to, self.float(a).truncate()),
            Unary::Convert => self.set_float(to, self.word(a).to_float()),
            Unary::ReverseBits => self.set_word(to, self.word(a).reverse_bits()),
            Unary::Not => self.set_mask(to, !self.mask(a)),
        }
    }

    fn binary(&mut self, to: u8, operation: Binary, a: Operand, b: Operand) {
        match operation {
            Binary::Add => self.set_float(to, self.float(a) + self.float(b)),
            Binary::Sub => self.set_float(to, self.float(a) - self.float(b)),
            Binary::Mul => self.set_float(to, self.float(a) * self.float(b)),
            Binary::Min => self.set_float(to, self.float(a).min(self.float(b))),
            Binary::Max => self.set_float(to, self.float(a).max(self.float(b))),
            Binary::Less => self.set_mask(to, self.float(a).lt(self.float(b))),
            Binary::AtMost => self.set_mask(to, self.float(a).le(self.float(b))),
            Binary::Equal => self.set_mask(to, self.float(a).eq(self.float(b))),
            Binary::WrappingAdd => self.set_word(to, self.word(a) + self.word(b)),
            Binary::WrappingSub => self.set_word(to, self.word(a) - self.word(b)),
            Binary::WrappingMul => self.set_word(to, self.word(a) * self.word(b)),
            Binary::Divide => self.set_word(to, self.word(a) / (self.word(b) | self.word(b).eq(0).to_uint())),
            Binary::BitAnd => self.set_word(to, self.word(a) & self.word(b)),
            Binary::BitOr => self.set_word(to, self.word(a) | self.word(b)),
            Binary::BitXor => self.set_word(to, self.word(a) ^ self.word(b)),
            Binary::ShiftLeft => self.set_word(to, self.word(a) << (self.word(b) & 31)),
            Binary::ShiftRight => self.set_word(to, self.word(a) >> (self.word(b) & 31)),
            Binary::SignedMin => self.set_word(to, self.word(a).signed_min(self.word(b))),
            Binary::SignedMax => self.set_word(to, self.word(a).signed_max(self.word(b))),
            Binary::Below => self.set_mask(to, self.word(a).lt(self.word(b))),
            Binary::Same => self.set_mask(to, self.word(a).eq(self.word(b))),
            Binary::And => self.set_mask(to, self.mask(a) & self.mask(b)),
            Binary::Or => self.set_mask(to, self.mask(a) | self.mask(b)),
            Binary::Xor => self.set_mask(to, self.mask(a) ^ self.mask(b)),
        }
    }

    fn word(&self, operand: Operand) -> Uint<L> {
        match operand {
            Operand::Register(at) => self.words[usize::from(at)],
            Operand::Constant(bits) => bits.into(),
        }
    }

    fn float(&self, operand: Operand) -> Float<L> {
        Float::from_bits(self.word(operand))
    }

    fn mask(&self, operand: Operand) -> Mask<L> {
        match operand {
            Operand::Register(at) => self.masks[usize::from(at)],
            Operand::Constant(bit) => (bit != 0).into(),
        }
    }

    fn set_word(&mut self, at: u8, value: Uint<L>) {
        self.words[usize::from(at)] = value;
    }

    fn set_float(&mut self, at: u8, value: Float<L>) {
        self.set_word(at, value.to_bits());
    }

    fn set_mask(&mut self, at: u8, value: Mask<L>) {
        self.masks[usize::from(at)] = value;
    }
}
