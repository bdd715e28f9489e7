//! Between linear colours and the bytes of sRGB texels. Alpha is linear in both.

use std::sync::LazyLock;

/// The linear value of every half step of a byte. The odd entries are where one byte gives way to the next.
static HALF_STEPS: LazyLock<[f32; 511]> =
    LazyLock::new(|| std::array::from_fn(|step| to_linear(step as f32 / 510.0)));

/// The linear value of an sRGB value from 0 to 1.
pub fn to_linear(value: f32) -> f32 {
    match value {
        ..=0.04045 => value / 12.92,
        _ => libm::powf((value + 0.055) / 1.055, 2.4),
    }
}

pub(crate) fn decode([red, green, blue, alpha]: [u8; 4]) -> [f32; 4] {
    let linear = |byte: u8| HALF_STEPS[2 * usize::from(byte)];
    [linear(red), linear(green), linear(blue), f32::from(alpha) / 255.0]
}

pub(crate) fn encode([red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
    let byte = |linear: f32| (HALF_STEPS.partition_point(|&step| step <= linear) / 2) as u8;
    [byte(red), byte(green), byte(blue), quantize(alpha)]
}

/// The nearest byte to a share from 0 to 1.
pub(crate) fn quantize(share: f32) -> u8 {
    (share * 255.0 + 0.5) as u8
}
