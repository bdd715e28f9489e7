//! The abstraction that lets one function run as scalar code, as SIMD code and on a GPU.
//!
//! Code that is generic over [`Lanes`] computes with [`Float`], [`Uint`], [`Mask`] and [`Vec3`], and
//! branches on them with [`Lanes::when`] and [`Lanes::repeat`]. A plain `if` or `for` is decided before
//! the lanes run, so a GPU kernel does not contain it.
//!
//! ```
//! use bitray_core::lanes::{Float, Host, Lanes, Uint, lanes};
//!
//! #[lanes]
//! fn halvings<L: Lanes>(l: L, x: Float<L>) -> Uint<L> {
//!     l.repeat((x, Uint::from(0)), |(x, _)| x.gt(1.0), |_, (x, count)| (x * 0.5, count + 1)).1
//! }
//!
//! assert_eq!(halvings(Host::default(), Float::from(40.0)).0, 6);
//! ```

mod atomic;
mod scalar;
mod state;
mod table;
mod values;
mod vector;

pub use atomic::Atomic;
pub use bitray_macros::{State, lanes};
pub use scalar::{Arithmetic, Host, Ieee, Memory, Scalar};
pub use state::{MAX_WORDS, State, Zip, each};
pub use table::TableRow;
pub use values::{Float, Mask, Uint};
pub use vector::{Affine, Vec3};

use crate::buffer::Buffer;

/// The operations that every device performs identically, on a backend's own value types.
///
/// Lane code uses these through the operators and methods of [`Float`], [`Uint`] and [`Mask`].
/// No result that matters may depend on a subnormal, a NaN or the sign of a zero.
#[expect(missing_docs, reason = "each is the IEEE 754 or two's-complement operation of its name")]
pub trait Primitives: Copy {
    type F32: Copy;
    type U32: Copy;
    type Bool: Copy;

    fn f32(value: f32) -> Self::F32;
    fn u32(value: u32) -> Self::U32;
    fn bool(value: bool) -> Self::Bool;

    fn add(a: Self::F32, b: Self::F32) -> Self::F32;
    fn sub(a: Self::F32, b: Self::F32) -> Self::F32;
    fn mul(a: Self::F32, b: Self::F32) -> Self::F32;
    fn min(a: Self::F32, b: Self::F32) -> Self::F32;
    fn max(a: Self::F32, b: Self::F32) -> Self::F32;
    fn neg(a: Self::F32) -> Self::F32;
    fn abs(a: Self::F32) -> Self::F32;
    fn floor(a: Self::F32) -> Self::F32;
    /// `a * b + c`, rounded once or twice as the device prefers. Only for culling.
    fn loose_fma(a: Self::F32, b: Self::F32, c: Self::F32) -> Self::F32;
    fn less(a: Self::F32, b: Self::F32) -> Self::Bool;
    fn at_most(a: Self::F32, b: Self::F32) -> Self::Bool;
    fn equal(a: Self::F32, b: Self::F32) -> Self::Bool;

    fn to_bits(a: Self::F32) -> Self::U32;
    fn from_bits(a: Self::U32) -> Self::F32;
    /// Rounds toward zero to an `i32`, which must be able to hold the result.
    fn truncate(a: Self::F32) -> Self::U32;
    /// Converts an `i32` of magnitude 2^24 at most, or one with a single bit.
    fn convert(a: Self::U32) -> Self::F32;

    fn wrapping_add(a: Self::U32, b: Self::U32) -> Self::U32;
    fn wrapping_sub(a: Self::U32, b: Self::U32) -> Self::U32;
    fn wrapping_mul(a: Self::U32, b: Self::U32) -> Self::U32;
    /// Unsigned division by a divisor that is not zero.
    fn divide(a: Self::U32, b: Self::U32) -> Self::U32;
    fn bit_and(a: Self::U32, b: Self::U32) -> Self::U32;
    fn bit_or(a: Self::U32, b: Self::U32) -> Self::U32;
    fn bit_xor(a: Self::U32, b: Self::U32) -> Self::U32;
    fn reverse_bits(a: Self::U32) -> Self::U32;
    /// A shift by less than 32.
    fn shift_left(a: Self::U32, count: Self::U32) -> Self::U32;
    /// A logical shift by less than 32.
    fn shift_right(a: Self::U32, count: Self::U32) -> Self::U32;
    fn signed_min(a: Self::U32, b: Self::U32) -> Self::U32;
    fn signed_max(a: Self::U32, b: Self::U32) -> Self::U32;
    /// Unsigned `a < b`.
    fn below(a: Self::U32, b: Self::U32) -> Self::Bool;
    fn same(a: Self::U32, b: Self::U32) -> Self::Bool;

    fn and(a: Self::Bool, b: Self::Bool) -> Self::Bool;
    fn or(a: Self::Bool, b: Self::Bool) -> Self::Bool;
    fn xor(a: Self::Bool, b: Self::Bool) -> Self::Bool;
    fn not(a: Self::Bool) -> Self::Bool;
    fn select_f32(mask: Self::Bool, a: Self::F32, b: Self::F32) -> Self::F32;
    fn select_u32(mask: Self::Bool, a: Self::U32, b: Self::U32) -> Self::U32;

    /// Runs a short piece of arithmetic, in a function that the compiler is free to optimise before it inlines it.
    /// Inlining everything first takes three times as long to build.
    #[inline]
    fn operation<T>(body: impl FnOnce() -> T) -> T {
        body()
    }
}

/// A token for the lanes that are running. It reaches memory and steers control flow.
#[lanes]
pub trait Lanes: Primitives {
    /// Whether their renderer lacks lenses, noise, optical flow, variations, bins, and what parts and overlays can have of
    /// their own. Kernels then leave those out, which saves flash.
    const IS_MINIMAL: bool = false;

    /// Word `index` of the launch's [`Parameters`](crate::kernel::Parameters).
    fn parameter(self, index: usize) -> Uint<Self>;

    /// Reads the 32-bit word at index `word`.
    fn load(self, buffer: Buffer, word: Uint<Self>) -> Uint<Self>;

    /// Reads the word of [`Buffer::Textures`] that lies `offset` words beyond quad `image`. The sum has more than
    /// 32 bits, so this reaches further than [`load`](Self::load).
    fn load_texel(self, image: Uint<Self>, offset: Uint<Self>) -> Uint<Self>;

    /// Reads `N` quads of four words, from quad `at` on.
    fn load_quads<const N: usize>(self, buffer: Buffer, at: Uint<Self>) -> [[Uint<Self>; 4]; N];

    /// Writes consecutive words, from index `word` on. No kernel reads a buffer that it writes, but for
    /// [working memory](Buffer::is_working), where no index reads what another is writing.
    fn store_words(self, buffer: Buffer, word: Uint<Self>, values: &[Uint<Self>]);

    /// Writes consecutive quads, from quad `at` on, which GPUs do 16 bytes at a time. It is not for outputs, whose
    /// memory may be the caller's and aligned only to a word.
    fn store_quads(self, buffer: Buffer, at: Uint<Self>, quads: &[[Uint<Self>; 4]]) {
        self.store_words(buffer, at * 4, quads.as_flattened());
    }

    /// Reads the first `N` quads of a table's row.
    fn load_row<const N: usize>(self, row: TableRow<Self>) -> [[Uint<Self>; 4]; N] {
        let mut quads = [[Uint::from(0); 4]; N];
        for (k, quad) in quads.iter_mut().enumerate() {
            [*quad] = self.load_quads(Buffer::Paths, row.quad_address(k));
        }
        quads
    }

    /// Writes the first `words` words of a table's row, and perhaps the rest of their `quads`.
    fn store_row(self, row: TableRow<Self>, quads: &[[Uint<Self>; 4]], words: usize) {
        for (k, &quad) in quads[..words.div_ceil(4)].iter().enumerate() {
            self.store_quads(Buffer::Paths, row.quad_address(k), &[quad]);
        }
    }

    /// Updates the word at index `word` indivisibly, and returns its old value. The buffer must be
    /// [`Buffer::Counters`].
    ///
    /// Any number of indices may update one word, in an order on which no output may depend. The update is relaxed:
    /// it orders no other access, so what one index stores is for later launches to read.
    fn atomic(self, operation: Atomic, buffer: Buffer, word: Uint<Self>, value: Uint<Self>) -> Uint<Self>;

    /// The number of running lanes of this lane's subgroup in which `condition` holds, so `vote(true)` counts the
    /// running lanes.
    ///
    /// It is only for scheduling, and no output may depend on it: devices differ in the size of a subgroup and in
    /// which of its lanes run together. Lanes that cannot vote are each a subgroup of one.
    fn vote(self, condition: Mask<Self>) -> Uint<Self> {
        condition.select(Uint::from(1), Uint::from(0))
    }

    /// `then()` in the lanes where `condition` holds, and `otherwise` in the rest.
    fn when<T: State<Self>>(self, condition: Mask<Self>, otherwise: T, then: impl FnOnce(Self) -> T) -> T;

    /// Applies `step` to the state for as long as `proceed` holds.
    fn repeat<T: State<Self>>(
        self,
        state: T,
        proceed: impl Fn(T) -> Mask<Self>,
        step: impl FnMut(Self, T) -> T,
    ) -> T;

    /// Runs `body` in a function of its own, so that its callers share one copy.
    #[inline(never)]
    fn outlined<T>(self, body: impl FnOnce(Self) -> T) -> T {
        body(self)
    }

    /// `then()` in the lanes where `condition` holds, and `otherwise()` in the rest.
    fn either<T: State<Self>>(
        self,
        condition: Mask<Self>,
        then: impl FnOnce(Self) -> T,
        otherwise: impl FnOnce(Self) -> T,
    ) -> T {
        let taken = self.when(condition, T::zero(), then);
        self.when(!condition, taken, otherwise)
    }

    /// Applies `step` to the state, and again for as long as it says so. GPUs can nest more of these than of
    /// loops that may not run at all.
    fn iterate<T: State<Self>>(self, state: T, mut step: impl FnMut(Self, T) -> (Mask<Self>, T)) -> T {
        self.repeat((Mask::from(true), state), |(again, _)| again, |l, (_, state)| step(l, state)).1
    }

    /// Applies `step` to the state once for each index in `0..count`.
    fn fold<T: State<Self>>(
        self,
        count: Uint<Self>,
        state: T,
        mut step: impl FnMut(Self, Uint<Self>, T) -> T,
    ) -> T {
        let start = (Uint::from(0), state);
        self.repeat(start, |(i, _)| i.lt(count), |l, (i, state)| (i + 1, step(l, i, state))).1
    }

    /// Visits each of some indices.
    fn for_each(self, indices: Stride<Self>, visit: impl Fn(Self, Uint<Self>)) {
        self.repeat(
            indices.start,
            |index| index.lt(indices.end),
            |l, index| {
                visit(l, index);
                index + indices.step
            },
        );
    }

    /// The same, in two halves, where no index depends on another.
    ///
    /// Lanes may take several indices through `first` before any goes through `second`. A CPU runs a loop twice as fast
    /// if it fits the cache of decoded instructions, which shading as a whole does not.
    fn for_each_in_two_passes<T: Copy>(
        self,
        indices: Stride<Self>,
        first: impl Fn(Self, Uint<Self>) -> T,
        second: impl Fn(Self, &T),
    ) {
        self.for_each(indices, |l, index| second(l, &first(l, index)));
    }
}

/// The indices from `start` on that are below `end`, in steps of `step`.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the type explains them")]
pub struct Stride<L: Lanes> {
    pub start: Uint<L>,
    pub end: Uint<L>,
    pub step: Uint<L>,
}

/// Lanes that each have a private array, as a tree walk needs.
pub trait Stacks: Lanes {
    /// [`STACK_WORDS`] words for each lane.
    type Stack;

    /// A new array, of undefined content.
    fn stack(self) -> Self::Stack;

    /// Writes one word.
    fn poke(self, stack: &mut Self::Stack, index: Uint<Self>, value: Uint<Self>);

    /// Reads a word that was written before.
    fn peek(self, stack: &Self::Stack, index: Uint<Self>) -> Uint<Self>;
}

/// The length of a [`Stacks::Stack`].
pub const STACK_WORDS: usize = 48;
