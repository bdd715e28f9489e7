//! Values drawn from a fuzzer's bytes. Most are ordinary, so that runs get past the checks on inputs.

use bitray_core::{Pose, math::pow2};
use libfuzzer_sys::arbitrary::{self, Arbitrary, Unstructured};

/// Half of these lie on a coarse grid, which makes ties. The rest are of any size, or any bits at all.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f32);

impl Arbitrary<'_> for Number {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        let (kind, small) = bytes.arbitrary::<(u8, i8)>()?;
        let small = f32::from(small);
        Ok(Self(match kind {
            0..128 => small / 32.0,
            128..136 => (small / 32.0).next_up(),
            136..248 => small * pow2(i32::from(kind) - 228),
            248.. => bytes.arbitrary()?,
        }))
    }
}

/// Three numbers.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Point([Number; 3]);

impl From<Point> for [f32; 3] {
    fn from(point: Point) -> Self {
        point.0.map(|number| number.0)
    }
}

/// A pose that is rigid if it is finite.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Place {
    position: Point,
    turn: Option<[i8; 4]>,
}

impl From<Place> for Pose {
    fn from(Place { position, turn }: Place) -> Self {
        let turn = turn.map(|quaternion| Pose::from_quaternion_xyzw(quaternion.map(f32::from)));
        turn.unwrap_or_default().with_translation(position)
    }
}

/// From 1 to `MOST` items. The length of a plain `Vec` halves its chance with each item.
#[derive(Clone, Debug)]
pub struct Short<T, const MOST: usize>(pub Vec<T>);

impl<'a, T: Arbitrary<'a>, const MOST: usize> Arbitrary<'a> for Short<T, MOST> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let length = bytes.int_in_range(1..=MOST)?;
        (0..length).map(|_| bytes.arbitrary()).collect::<Result<_, _>>().map(Self)
    }
}
