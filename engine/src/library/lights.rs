//! Packs lights, with their Phong terms after them.

use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{self, Quad, encode};
use bitray_scene::Light;

const QUADS: usize = layout::Light::<Host>::QUADS as usize;
const PHONG_QUADS: usize = layout::PhongLight::<Host>::QUADS as usize;

/// The most quads that a light takes.
pub const MOST_QUADS: usize = QUADS + PHONG_QUADS;

/// Appends the records of some lights.
pub fn pack<'a>(lights: impl Iterator<Item = &'a Light> + Clone, quads: &mut Vec<Quad>) {
    let mut to_terms = lights.clone().count() * QUADS;
    for light in lights.clone() {
        let phong = Uint(light.phong.map_or(0, |_| to_terms as u32));
        quads.extend(encode(layout::Light { phong, ..light.record() }));
        to_terms = to_terms + light.phong.map_or(0, |_| PHONG_QUADS) - QUADS;
    }
    quads.extend(lights.filter_map(|light| light.phong).flat_map(|phong| encode(phong.record())));
}
