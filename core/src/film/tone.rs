//! From radiance to the range of a display.

use crate::ToneMapping;
use crate::lanes::{Float, Lanes, Uint, Vec3, each, lanes};
use crate::math::pow2;

/// The linear colour that a display shows for some radiance, under the [`ToneMapping`] of this number.
#[lanes]
pub fn tone_map<L: Lanes>(l: L, mapping: Uint<L>, radiance: Vec3<L>) -> Vec3<L> {
    let color = radiance.map(|value| value.clamp(0.0, pow2(30))).flush_to_zero();
    let mapped = l.when(mapping.eq(ToneMapping::Aces as u32), color, |_| aces(color));
    l.when(mapping.eq(ToneMapping::Neutral as u32), mapped, |_| neutral(color))
}

/// Stephen Hill's fit of the ACES reference rendering and its sRGB output.
#[lanes]
fn aces<L: Lanes>(color: Vec3<L>) -> Vec3<L> {
    const TO_RENDERING: [[f32; 3]; 3] =
        [[0.59719, 0.35458, 0.04823], [0.07600, 0.90834, 0.01566], [0.02840, 0.13383, 0.83777]];
    const TO_DISPLAY: [[f32; 3]; 3] =
        [[1.60475, -0.53108, -0.07367], [-0.10208, 1.10813, -0.00605], [-0.00327, -0.07276, 1.07602]];
    let transform = |rows: [[f32; 3]; 3], color: Vec3<L>| {
        let [x, y, z] = each(rows, |row| color.dot(row.into()));
        Vec3::new(x, y, z)
    };
    let curve = |x: Float<L>| {
        (x * (x + 0.024_578_6) - 0.000_090_537).over(x * (x * 0.983_729 + 0.432_951) + 0.238_081)
    };
    transform(TO_DISPLAY, transform(TO_RENDERING, color).map(curve))
}

/// Khronos PBR Neutral, which keeps base colours as they are below its knee.
#[lanes]
fn neutral<L: Lanes>(color: Vec3<L>) -> Vec3<L> {
    const FRESNEL: f32 = 0.04;
    const KNEE: f32 = 0.8 - FRESNEL;
    const DESATURATION: f32 = 0.15;
    let least = color.least();
    let color = color - least.le(2.0 * FRESNEL).select(least - least * least * (0.25 / FRESNEL), FRESNEL);
    let peak = color.greatest().max(KNEE);
    let new_peak = 1.0 - (peak + (1.0 - 2.0 * KNEE)).recip() * ((1.0 - KNEE) * (1.0 - KNEE));
    let saturation = ((peak - new_peak) * DESATURATION + 1.0).recip();
    peak.gt(KNEE).select(Vec3::splat(new_peak).lerp(color * new_peak.over(peak), saturation), color)
}
