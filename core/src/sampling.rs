//! Owen-scrambled Sobol points, shuffled anew for each pair of dimensions (Burley 2020), and their warps onto shapes.

use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, each, lanes};
use crate::math::pow2;
use crate::rng::HashedStream;

/// The stages of a butterfly network over a word's bits: a shift, and the mask of the lower bit of each pair.
const BUTTERFLY: [(u32, u32); 5] =
    [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF), (16, 0x0000_FFFF)];

/// The random numbers of one sample of one pixel.
#[derive(Clone, Copy, State)]
pub struct Sampler<L: Lanes> {
    pixel: HashedStream<L>,
    /// The sample's index, with its bits reversed.
    reversed: Uint<L>,
}

#[lanes]
impl<L: Lanes> Sampler<L> {
    /// The sample of this index, in a pixel's stream.
    pub fn new(pixel: HashedStream<L>, index: Uint<L>) -> Self {
        Self { pixel, reversed: index.reverse_bits() }
    }

    /// A point in the unit square. For any `dimension`, a pixel's first 2^k points form a (0, k, 2)-net in base 2, and
    /// are uncorrelated with those of other dimensions.
    pub fn pair(self, dimension: Uint<L>) -> [Float<L>; 2] {
        let seeds = self.pixel.branch(dimension);
        let index = owen_scramble(self.reversed, seeds.bits()).reverse_bits();
        // The second dimension's matrix is Pascal's triangle modulo 2.
        let mut second = index;
        for (shift, mask) in BUTTERFLY {
            second = second ^ ((second >> shift) & mask);
        }
        each([(index, 1), (second, 2)], |(digits, axis)| {
            (owen_scramble(digits, seeds.branch(axis.into()).bits()).reverse_bits() >> 8).to_float()
                * pow2(-24)
        })
    }

    /// Unstratified numbers, for choices that gain little from strata.
    pub fn independent(self, key: Uint<L>) -> HashedStream<L> {
        self.pixel.branch(key ^ u32::MAX).branch(self.reversed)
    }
}

/// A hash-based Owen scramble: each bit flips at random, depending on the bits below it (Laine and Karras 2011).
#[lanes]
fn owen_scramble<L: Lanes>(mut x: Uint<L>, seed: Uint<L>) -> Uint<L> {
    x = (x ^ (x * 0x9E37_79BA)) + seed;
    x = x * ((seed >> 16) | 1);
    x = x ^ (x * 0x85EB_CA6C);
    x ^ (x * 0xC2B2_AE36)
}

/// Whether a random number is below `probability`, and that number remapped to be uniform from 0 to 1 again.
#[lanes]
pub fn choose<L: Lanes>(random: Float<L>, probability: Float<L>) -> (Mask<L>, Float<L>) {
    let below = random.lt(probability);
    let (rest, width) = below.select((random, probability), (random - probability, 1.0 - probability));
    // A choice with probability 1 leaves the number unchanged, so a kernel that omits the choice gives the same bits.
    (below, width.lt(1.0).select(rest.over(width).min(1.0 - pow2(-24)), random))
}

/// Samples the unit disc uniformly.
#[lanes]
pub fn on_disc<L: Lanes>([turn, area]: [Float<L>; 2]) -> [Float<L>; 2] {
    let ((sin, cos), radius) = ((turn * core::f32::consts::TAU).sin_cos(), area.sqrt());
    [cos * radius, sin * radius]
}

/// Samples barycentric coordinates uniformly, with little distortion of strata (Heitz 2019).
#[lanes]
pub fn on_triangle<L: Lanes>([u, v]: [Float<L>; 2]) -> [Float<L>; 2] {
    u.gt(v).select([u - v * 0.5, v * 0.5], [u * 0.5, v - u * 0.5])
}

/// An orthonormal basis.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "the axes of a surface")]
pub struct Frame<L: Lanes> {
    pub tangent: Vec3<L>,
    pub bitangent: Vec3<L>,
    pub normal: Vec3<L>,
}

#[lanes(operations)]
impl<L: Lanes> Frame<L> {
    /// Any frame with this unit normal (Duff and others 2017).
    pub fn around(normal: Vec3<L>) -> Self {
        let (Vec3 { x, y, z }, sign) = (normal, normal.z.robust_sign());
        let scale = -(sign + z).recip();
        let tangent = Vec3::new(1.0 + sign * x * x * scale, sign * x * y * scale, -sign * x);
        Self { tangent, bitangent: normal.cross(tangent), normal }
    }

    /// This frame, rotated about its normal so that the tangent follows `direction`, unless that is along the normal.
    pub fn turned_to(self, direction: Vec3<L>) -> Self {
        let bitangent = self.normal.cross(direction).flush_to_zero().normalize_or(self.bitangent);
        Self { tangent: bitangent.cross(self.normal), bitangent, ..self }
    }

    /// A world vector in this frame's coordinates.
    pub fn local(&self, vector: Vec3<L>) -> Vec3<L> {
        Vec3::new(vector.dot(self.tangent), vector.dot(self.bitangent), vector.dot(self.normal))
    }

    /// The inverse of [`local`](Self::local).
    pub fn world(&self, local: Vec3<L>) -> Vec3<L> {
        self.tangent * local.x + self.bitangent * local.y + self.normal * local.z
    }

    /// Samples the cosine-weighted hemisphere around the normal.
    pub fn sample_cosine(&self, random: [Float<L>; 2]) -> Vec3<L> {
        let [x, y] = on_disc(random);
        self.world(Vec3::new(x, y, (1.0 - random[1]).sqrt()))
    }
}
