//! What the walks need of sixteen lanes.

use super::{Isa, Row, Vector, WIDTH, Wide, Width, prefetch};
use bitray_core::bvh::Leaf;
use bitray_core::lanes::{Float, Mask, Primitives, State, Uint, lanes};
use bitray_core::layout::{Buffer, Quad};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, mask32x16, u32x16};

#[lanes]
impl<S: Isa> Vector for Wide<'_, u32x16<S>> {
    const RECIP_ERROR: f32 = S::RECIP_ERROR + 4.0 * f32::EPSILON;

    fn floats(values: &[f32; WIDTH]) -> Float<Self> {
        Float(f32x16::load_array_ref(S::TOKEN, values))
    }

    fn uints(values: &[u32; WIDTH]) -> Uint<Self> {
        Uint(u32x16::load_array_ref(S::TOKEN, values))
    }

    fn float_runs([a, b, c, d]: [&[f32; 4]; 4]) -> Float<Self> {
        let load = |run| f32x4::load_array_ref(S::TOKEN, run);
        Float(load(a).combine(load(b)).combine(load(c).combine(load(d))))
    }

    fn float_row(values: Float<Self>) -> Row<f32> {
        Row(*values.0)
    }

    fn uint_row(values: Uint<Self>) -> Row<u32> {
        Row(*values.0)
    }

    fn mask(bits: u32) -> Mask<Self> {
        Self::operation(move || Mask(mask32x16::from_bitmask(S::TOKEN, bits.into())))
    }

    fn bits(mask: Mask<Self>) -> u32 {
        Self::operation(move || mask.0.to_bitmask() as u32)
    }

    fn active(self) -> u32 {
        self.active_bits()
    }

    fn all(self) -> Self {
        Self { active: Self::bool(true), ..self }
    }

    fn only(self, lanes: Mask<Self>) -> Self {
        Self { active: lanes.0, ..self }
    }

    fn rough_recip(value: Float<Self>) -> Float<Self> {
        Float(if S::RECIP_ERROR > 0.0 { value.0.approximate_recip() } else { Self::f32(1.0) / value.0 })
    }

    fn ceil(value: Float<Self>) -> Float<Self> {
        Float(value.0.ceil())
    }

    fn gather_leaves(self, at: Uint<Self>) -> Leaf<Self> {
        let at = self.active.select(at.0, Self::u32(0));
        let mut quads = [[Uint::from(0); 4]; 3];
        // SAFETY: nothing writes the library during a launch.
        unsafe { Self::gather_quads(self.quads(Buffer::Library), at, &raw mut quads[..]) };
        Leaf::from_words(quads.as_flattened())
    }

    fn gather<T: State<Self>, const N: usize>(records: &[[Quad; N]], indices: Uint<Self>) -> T {
        let mut quads = [[Uint::from(0); 4]; N];
        // SAFETY: both are references.
        unsafe { Self::gather_quads(records.as_flattened(), (indices * N as u32).0, &raw mut quads[..]) };
        T::from_words(quads.as_flattened())
    }

    fn scatter<T: State<Self>, const N: usize>(records: &mut [[Quad; N]], indices: Uint<Self>, values: T) {
        let mut quads = [[Uint::from(0); 4]; N];
        values.to_words(quads.as_flattened_mut());
        // SAFETY: the records are a unique reference.
        unsafe { Self::scatter_quads(records.as_flattened_mut(), (indices * N as u32).0, &quads, 0) };
    }

    fn prefetch_record(self, at: u32) {
        let record = self.memory.words(Buffer::Library).as_ptr().wrapping_add(at as usize * 4);
        prefetch::<1>(record.cast());
        prefetch::<1>(record.wrapping_add(Leaf::<Self>::WORDS - 1).cast());
    }

    fn least(values: Float<Self>) -> f32 {
        values.0.reduce_min()
    }

    fn least_uint(values: Uint<Self>) -> u32 {
        values.0.reduce_min()
    }

    fn compress(values: Uint<Self>, mask: Mask<Self>, target: &mut [u32]) {
        let (target, bits) = (&mut target[..WIDTH], Self::bits(mask));
        // Joining registers takes branches, and memory does it for nothing.
        for start in (0..WIDTH).step_by(S::Native::LEN) {
            let part = S::Native::from_slice(S::TOKEN, &values.0.as_slice()[start..][..S::Native::LEN]);
            let kept = <S::Native as Width>::Bool::from_bitmask(S::TOKEN, (bits >> start).into());
            let taken = ((bits & ((1 << start) - 1)).count_ones() as usize).min(start);
            part.compacted(kept).store_slice(&mut target[taken..][..S::Native::LEN]);
        }
    }
}
