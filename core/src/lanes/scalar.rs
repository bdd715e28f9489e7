//! One lane of ordinary scalar code: the reference that every other backend must match.

use super::{Atomic, Lanes, Mask, Primitives, STACK_WORDS, Stacks, State, Uint, Vec3, lanes};
use crate::buffer::Buffer;
use core::marker::PhantomData;

/// The buffers and parameters that [`Scalar`] lanes reach.
pub trait Memory: Copy {
    /// The [`Lanes::IS_MINIMAL`] of the lanes that work on it.
    const IS_MINIMAL: bool = false;

    /// Word `index` of the launch's parameters.
    fn parameter(self, index: usize) -> u32;

    /// Reads one word of any buffer but [`Buffer::Textures`].
    fn load(self, buffer: Buffer, word: usize) -> u32;

    /// Reads one word of [`Buffer::Textures`], which is the library's own memory unless this says otherwise.
    #[inline]
    fn load_texture(self, word: usize) -> u32 {
        self.load(Buffer::Library, word)
    }

    /// Writes one word.
    fn store(self, buffer: Buffer, word: usize, value: u32);

    /// Updates one word, and returns its old value. Memory that several threads share must do so indivisibly, in
    /// place of this load and store.
    #[inline]
    fn atomic(self, operation: Atomic, buffer: Buffer, word: usize, value: u32) -> u32 {
        let old = self.load(buffer, word);
        self.store(buffer, word, operation.apply(old, value));
        old
    }
}

/// No memory: every word reads as zero, and writes go nowhere.
impl Memory for () {
    fn parameter(self, _: usize) -> u32 {
        0
    }

    fn load(self, _: Buffer, _: usize) -> u32 {
        0
    }

    fn store(self, _: Buffer, _: usize, _: u32) {}
}

/// The float behaviour in which devices may differ. No output depends on it.
#[lanes]
pub trait Arithmetic: Copy {
    /// What becomes of each operand and result; some devices flush subnormals here.
    fn filter(value: f32) -> f32 {
        value
    }

    /// Whether `min` takes `a` over `b`, and `max` takes `b` over `a`.
    fn precedes(a: f32, b: f32) -> bool {
        a < b
    }

    /// `a * b + c`, rounded once or twice.
    fn loose_fma(a: f32, b: f32, c: f32) -> f32 {
        a * b + c
    }
}

/// Plain IEEE 754 arithmetic.
#[derive(Clone, Copy, Default)]
pub struct Ieee;

impl Arithmetic for Ieee {}

/// A single lane.
#[derive(Clone, Copy, Default)]
pub struct Scalar<M, A = Ieee>(M, PhantomData<A>);

/// A single lane with no buffers, for calling lane code on plain numbers.
pub type Host = Scalar<()>;

impl<M, A> Scalar<M, A> {
    /// A lane that works on `memory`.
    pub fn new(memory: M) -> Self {
        Self(memory, PhantomData)
    }
}

macro_rules! primitives {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument: $type),*) -> $result {
            $value
        }
    )*};
}

impl<M: Memory, A: Arithmetic> Primitives for Scalar<M, A> {
    type F32 = f32;
    type U32 = u32;
    type Bool = bool;

    primitives! {
        f32(value: f32) -> f32 = value;
        u32(value: u32) -> u32 = value;
        bool(value: bool) -> bool = value;

        add(a: f32, b: f32) -> f32 = A::filter(A::filter(a) + A::filter(b));
        sub(a: f32, b: f32) -> f32 = A::filter(A::filter(a) - A::filter(b));
        mul(a: f32, b: f32) -> f32 = A::filter(A::filter(a) * A::filter(b));
        min(a: f32, b: f32) -> f32 = A::filter(if A::precedes(a, b) { a } else { b });
        max(a: f32, b: f32) -> f32 = A::filter(if A::precedes(b, a) { a } else { b });
        neg(a: f32) -> f32 = -a;
        abs(a: f32) -> f32 = a.abs();
        floor(a: f32) -> f32 = libm::floorf(A::filter(a));
        loose_fma(a: f32, b: f32, c: f32) -> f32 = A::filter(A::loose_fma(a, b, c));
        less(a: f32, b: f32) -> bool = A::filter(a) < A::filter(b);
        at_most(a: f32, b: f32) -> bool = A::filter(a) <= A::filter(b);
        equal(a: f32, b: f32) -> bool = A::filter(a) == A::filter(b);

        to_bits(a: f32) -> u32 = a.to_bits();
        from_bits(a: u32) -> f32 = f32::from_bits(a);
        truncate(a: f32) -> u32 = a as i32 as u32;
        convert(a: u32) -> f32 = a as i32 as f32;

        wrapping_add(a: u32, b: u32) -> u32 = a.wrapping_add(b);
        wrapping_sub(a: u32, b: u32) -> u32 = a.wrapping_sub(b);
        wrapping_mul(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
        divide(a: u32, b: u32) -> u32 = a / b;
        bit_and(a: u32, b: u32) -> u32 = a & b;
        bit_or(a: u32, b: u32) -> u32 = a | b;
        bit_xor(a: u32, b: u32) -> u32 = a ^ b;
        reverse_bits(a: u32) -> u32 = a.reverse_bits();
        shift_left(a: u32, count: u32) -> u32 = a << count;
        shift_right(a: u32, count: u32) -> u32 = a >> count;
        signed_min(a: u32, b: u32) -> u32 = (a as i32).min(b as i32) as u32;
        signed_max(a: u32, b: u32) -> u32 = (a as i32).max(b as i32) as u32;
        below(a: u32, b: u32) -> bool = a < b;
        same(a: u32, b: u32) -> bool = a == b;

        and(a: bool, b: bool) -> bool = a & b;
        or(a: bool, b: bool) -> bool = a | b;
        xor(a: bool, b: bool) -> bool = a ^ b;
        not(a: bool) -> bool = !a;
        select_f32(mask: bool, a: f32, b: f32) -> f32 = if mask { a } else { b };
        select_u32(mask: bool, a: u32, b: u32) -> u32 = if mask { a } else { b };
    }
}

#[lanes]
impl<M: Memory, A: Arithmetic> Scalar<M, A> {
    fn read(self, buffer: Buffer, word: usize) -> Uint<Self> {
        Uint(if matches!(buffer, Buffer::Textures) {
            self.0.load_texture(word)
        } else {
            self.0.load(buffer, word)
        })
    }
}

#[lanes]
impl<M: Memory, A: Arithmetic> Lanes for Scalar<M, A> {
    const IS_MINIMAL: bool = M::IS_MINIMAL;

    fn parameter(self, index: usize) -> Uint<Self> {
        Uint(self.0.parameter(index))
    }

    fn load(self, buffer: Buffer, word: Uint<Self>) -> Uint<Self> {
        self.read(buffer, word.0 as usize)
    }

    fn load_texel(self, image: Uint<Self>, offset: Uint<Self>) -> Uint<Self> {
        self.read(Buffer::Textures, image.0 as usize * 4 + offset.0 as usize)
    }

    fn load_quads<const N: usize>(self, buffer: Buffer, at: Uint<Self>) -> [[Uint<Self>; 4]; N] {
        let mut quads = [[Uint(0); 4]; N];
        for (k, word) in quads.as_flattened_mut().iter_mut().enumerate() {
            *word = self.read(buffer, at.0 as usize * 4 + k);
        }
        quads
    }

    fn store_words(self, buffer: Buffer, word: Uint<Self>, values: &[Uint<Self>]) {
        for (k, value) in values.iter().enumerate() {
            self.0.store(buffer, word.0 as usize + k, value.0);
        }
    }

    fn atomic(self, operation: Atomic, buffer: Buffer, word: Uint<Self>, value: Uint<Self>) -> Uint<Self> {
        Uint(self.0.atomic(operation, buffer, word.0 as usize, value.0))
    }

    fn when<T: State<Self>>(self, condition: Mask<Self>, otherwise: T, then: impl FnOnce(Self) -> T) -> T {
        if condition.0 { then(self) } else { otherwise }
    }

    fn repeat<T: State<Self>>(
        self,
        mut state: T,
        proceed: impl Fn(T) -> Mask<Self>,
        mut step: impl FnMut(Self, T) -> T,
    ) -> T {
        while proceed(state).0 {
            state = step(self, state);
        }
        state
    }
}

#[lanes]
impl<M: Memory, A: Arithmetic> Stacks for Scalar<M, A> {
    type Stack = [u32; STACK_WORDS];

    fn stack(self) -> Self::Stack {
        [0; STACK_WORDS]
    }

    fn poke(self, stack: &mut Self::Stack, index: Uint<Self>, value: Uint<Self>) {
        stack[index.0 as usize] = value.0;
    }

    fn peek(self, stack: &Self::Stack, index: Uint<Self>) -> Uint<Self> {
        Uint(stack[index.0 as usize])
    }
}

#[lanes]
impl<M: Memory, A: Arithmetic> From<Vec3<Scalar<M, A>>> for [f32; 3] {
    fn from(vector: Vec3<Scalar<M, A>>) -> Self {
        [vector.x.0, vector.y.0, vector.z.0]
    }
}
