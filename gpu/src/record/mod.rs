//! Lanes that write down what they are asked to do. Running a kernel on them once gives its [`Program`].

mod prune;
mod shader;
mod tape;

pub use shader::record_shader;

use crate::program::{Atomic, Binary, Expression, Kind, MAX_NESTING, Phi, Program, Statement, Unary, Value};
use bitray_core::kernel::Kernel;
use bitray_core::lanes::{Float, Lanes, Mask, Primitives, Stacks, State, Uint, Zip};
use bitray_core::layout::Buffer;
use bitray_core::parameters::threads;
use std::cell::RefCell;
use tape::{Tape, with_tape};

/// Records a kernel.
pub fn record(kernel: Kernel) -> Program {
    let program = record_with(|l, index| kernel.run(l, index));
    let depth = nesting(kernel, &program);
    assert!(depth <= MAX_NESTING, "{kernel:?} nests {depth} deep, which NVIDIA's compiler gets wrong");
    program
}

/// How deeply a kernel's program nests, as [`MAX_NESTING`] counts it.
pub fn nesting(kernel: Kernel, program: &Program) -> usize {
    // Of the four outer levels that cost an image nothing, its stages have both checks, and other kernels that of their
    // index alone.
    let lacking = match kernel {
        Kernel::Image(..) => 0,
        Kernel::ImageStage(features, _, stage) if !stage.shares_queue(features) => 2,
        _ => 3,
    };
    program.nesting(&program.body) + lacking
}

/// Records any lane code, to run for each index below the launch's [`threads`].
pub fn record_with(body: impl FnOnce(Recorder, Uint<Recorder>)) -> Program {
    with_tape(|tape| *tape = Tape::new());
    let (l, index) = (Recorder(()), Uint(define(Kind::U32, Expression::Index)));
    l.when(index.lt(threads(l)), (), |l| body(l, index));
    prune::prune(with_tape(Tape::finish))
}

/// The lanes of a recording. Its values are handles into this thread's tape.
#[derive(Clone, Copy)]
pub struct Recorder(());

#[inline(never)]
fn define(kind: Kind, expression: Expression) -> Value {
    with_tape(|tape| tape.define(kind, expression))
}

#[inline(never)]
fn constant(kind: Kind, bits: u32) -> Value {
    with_tape(|tape| tape.constant(kind, bits))
}

macro_rules! recorded {
    (unary: $($name:ident $operation:ident $kind:ident),*) => {$(
        #[inline(never)]
        fn $name(a: Value) -> Value {
            define(Kind::$kind, Expression::Unary(Unary::$operation, a))
        }
    )*};
    (binary $kind:ident: $($name:ident $operation:ident),*) => {$(
        #[inline(never)]
        fn $name(a: Value, b: Value) -> Value {
            define(Kind::$kind, Expression::Binary(Binary::$operation, a, b))
        }
    )*};
}

impl Primitives for Recorder {
    type F32 = Value;
    type U32 = Value;
    type Bool = Value;

    #[inline(never)]
    fn operation<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    recorded!(unary: neg Neg F32, abs Abs F32, floor Floor F32, from_bits FromBits F32, convert Convert F32,
        to_bits ToBits U32, truncate Truncate U32, reverse_bits ReverseBits U32, not Not Bool);
    recorded!(binary F32: add Add, sub Sub, mul Mul, min Min, max Max);
    recorded!(binary U32: wrapping_add WrappingAdd, wrapping_sub WrappingSub, wrapping_mul WrappingMul,
        divide Divide, bit_and BitAnd, bit_or BitOr, bit_xor BitXor, shift_left ShiftLeft,
        shift_right ShiftRight, signed_min SignedMin, signed_max SignedMax);
    recorded!(binary Bool: less Less, at_most AtMost, equal Equal, below Below, same Same, and And, or Or, xor Xor);

    fn f32(value: f32) -> Value {
        constant(Kind::F32, value.to_bits())
    }

    fn u32(value: u32) -> Value {
        constant(Kind::U32, value)
    }

    fn bool(value: bool) -> Value {
        constant(Kind::Bool, value.into())
    }

    #[inline(never)]
    fn loose_fma(a: Value, b: Value, c: Value) -> Value {
        define(Kind::F32, Expression::LooseFma(a, b, c))
    }

    #[inline(never)]
    fn select_f32(mask: Value, a: Value, b: Value) -> Value {
        define(Kind::F32, Expression::Select(mask, a, b))
    }

    #[inline(never)]
    fn select_u32(mask: Value, a: Value, b: Value) -> Value {
        define(Kind::U32, Expression::Select(mask, a, b))
    }
}

impl Lanes for Recorder {
    fn parameter(self, index: usize) -> Uint<Self> {
        Uint(define(Kind::U32, Expression::Parameter(index)))
    }

    fn load(self, buffer: Buffer, word: Uint<Self>) -> Uint<Self> {
        Uint(define(Kind::U32, Expression::Load(buffer, word.0)))
    }

    fn load_texel(self, image: Uint<Self>, offset: Uint<Self>) -> Uint<Self> {
        Uint(define(Kind::U32, Expression::Texel(image.0, offset.0)))
    }

    fn load_quads<const N: usize>(self, buffer: Buffer, at: Uint<Self>) -> [[Uint<Self>; 4]; N] {
        std::array::from_fn(|offset| with_tape(|tape| tape.load_quad(buffer, at.0, offset as u32)).map(Uint))
    }

    fn store_words(self, buffer: Buffer, word: Uint<Self>, values: &[Uint<Self>]) {
        let values = values.iter().map(|value| value.0).collect();
        with_tape(|tape| tape.push(Statement::Store { buffer, word: word.0, values }));
    }

    fn store_quads(self, buffer: Buffer, at: Uint<Self>, quads: &[[Uint<Self>; 4]]) {
        for (offset, quad) in (0..).zip(quads) {
            let words = quad.map(|word| word.0);
            with_tape(|tape| tape.push(Statement::StoreQuad { words, buffer, at: at.0, offset }));
        }
    }

    fn atomic(self, operation: Atomic, buffer: Buffer, word: Uint<Self>, value: Uint<Self>) -> Uint<Self> {
        assert_eq!(buffer, Buffer::Counters, "atomics work on no other buffer");
        with_tape(|tape| {
            let old = tape.fresh_like(value.0);
            tape.push(Statement::Atomic { old, operation, word: word.0, value: value.0 });
            Uint(old)
        })
    }

    fn vote(self, condition: Mask<Self>) -> Uint<Self> {
        Uint(define(Kind::U32, Expression::Vote(condition.0)))
    }

    fn when<T: State<Self>>(self, condition: Mask<Self>, otherwise: T, then: impl FnOnce(Self) -> T) -> T {
        let known = with_tape(|tape| tape.known(condition.0));
        if known == Some(0) {
            return otherwise;
        }
        if known.is_none() {
            with_tape(Tape::open);
        }
        let taken = then(self);
        if known.is_some() {
            return taken;
        }
        let (body, phis) = (with_tape(Tape::close), RefCell::new(Vec::new()));
        let merged = otherwise.zip(
            taken,
            &Fields(&|before, after| if before == after { before } else { new_phi(&phis, before, after) }),
        );
        with_tape(|tape| tape.push(Statement::If { condition: condition.0, body, phis: phis.into_inner() }));
        merged
    }

    fn repeat<T: State<Self>>(
        self,
        state: T,
        proceed: impl Fn(T) -> Mask<Self>,
        mut step: impl FnMut(Self, T) -> T,
    ) -> T {
        let phis = RefCell::new(Vec::new());
        let current = state.zip(state, &Fields(&|before, _| new_phi(&phis, before, before)));
        with_tape(Tape::open);
        let condition = proceed(current).0;
        let head = with_tape(Tape::close);
        with_tape(Tape::open);
        let next = step(self, current);
        let body = with_tape(Tape::close);
        current.zip(
            next,
            &Fields(&|result, after| {
                phis.borrow_mut()
                    .iter_mut()
                    .filter(|phi| phi.result == result)
                    .for_each(|phi| phi.after = after);
                result
            }),
        );
        with_tape(|tape| tape.push(Statement::Loop { phis: phis.into_inner(), head, condition, body }));
        current
    }
}

fn new_phi(phis: &RefCell<Vec<Phi>>, before: Value, after: Value) -> Value {
    let result = with_tape(|tape| tape.fresh_like(before));
    phis.borrow_mut().push(Phi { result, before, after });
    result
}

/// Combines the fields of two states, whatever their kind.
struct Fields<'a>(&'a dyn Fn(Value, Value) -> Value);

impl Zip<Recorder> for Fields<'_> {
    fn float(&self, a: Float<Recorder>, b: Float<Recorder>) -> Float<Recorder> {
        Float(self.0(a.0, b.0))
    }

    fn uint(&self, a: Uint<Recorder>, b: Uint<Recorder>) -> Uint<Recorder> {
        Uint(self.0(a.0, b.0))
    }

    fn mask(&self, a: Mask<Recorder>, b: Mask<Recorder>) -> Mask<Recorder> {
        Mask(self.0(a.0, b.0))
    }
}

/// One of a thread's private arrays. Walks that do not overlap share one.
pub struct RecordedStack(usize);

impl Drop for RecordedStack {
    fn drop(&mut self) {
        with_tape(|tape| tape.return_stack(self.0));
    }
}

impl Stacks for Recorder {
    type Stack = RecordedStack;

    fn stack(self) -> RecordedStack {
        RecordedStack(with_tape(Tape::take_stack))
    }

    fn poke(self, stack: &mut RecordedStack, index: Uint<Self>, value: Uint<Self>) {
        with_tape(|tape| tape.push(Statement::Poke { stack: stack.0, index: index.0, value: value.0 }));
    }

    fn peek(self, stack: &RecordedStack, index: Uint<Self>) -> Uint<Self> {
        Uint(define(Kind::U32, Expression::Peek(stack.0, index.0)))
    }
}
