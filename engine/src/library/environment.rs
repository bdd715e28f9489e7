//! Packs a scene's lights and background.

use super::store::{Block, Store};
use super::words::{tidy, tidy3};
use crate::Error;
use bitray_core::lanes::{Host, State, Uint, Vec3};
use bitray_core::layout::{self, Environment, NONE, Quad, encode};
use bitray_core::xyz;
use bitray_scene::{Background, Light, LightKind, Panorama, Scene};
use std::f32::consts::PI;
use std::sync::Arc;

/// The illuminance of the light that stands in for none. With the default ambient light, white stays below 1.
const HEADLIGHT_LUX: f32 = 0.85 * PI;

/// The record, and the blocks that it points into.
pub fn obtain(store: &Arc<Store>, scene: &Scene) -> Result<(Environment<Host>, Vec<Arc<Block>>), Error> {
    let mut lights: Vec<_> = scene.lights.iter().map(light_record).collect();
    if lights.is_empty() {
        let kind = Uint(layout::LightKind::Headlight as u32);
        lights.push(layout::Light { kind, intensity: Vec3::splat(HEADLIGHT_LUX), ..State::zero() });
    }
    let light_block =
        store.obtain_records(&lights.iter().copied().flat_map(encode).collect::<Vec<_>>(), Vec::new())?;
    let ([nadir, horizon, zenith], panorama) = match &scene.background {
        Background::Solid(color) => ([*color; 3], None),
        Background::Gradient { nadir, horizon, zenith } => ([*nadir, *horizon, *zenith], None),
        Background::Equirectangular(image) => {
            ([[0.0; 3]; 3], Some(store.obtain_records(&panorama_quads(image), Vec::new())?))
        }
    };
    let record = Environment {
        lights: Uint(light_block.address()),
        light_count: Uint(lights.len() as u32),
        panorama: Uint(panorama.as_ref().map_or(NONE, |block| block.address())),
        ambient: tidy3(scene.ambient),
        nadir: tidy3(nadir),
        horizon: tidy3(horizon),
        zenith: tidy3(zenith),
    };
    Ok((record, panorama.into_iter().chain([light_block]).collect()))
}

fn panorama_quads(image: &Panorama) -> Vec<Quad> {
    let texels = image.texels.iter().flat_map(|&texel| encode(tidy3(texel)));
    [[image.width, image.height, 0, 0]].into_iter().chain(texels).collect()
}

fn light_record(light: &Light) -> layout::Light<Host> {
    let everywhere = (0.0, 1.0);
    let (kind, position, direction, (cone_scale, cone_offset)) = match light.kind {
        LightKind::Point { position } => (layout::LightKind::Local, position, [0.0; 3], everywhere),
        LightKind::Directional { direction } => (layout::LightKind::Distant, [0.0; 3], direction, everywhere),
        LightKind::Spot { position, direction, inner_angle, outer_angle } => {
            let (inner, outer) = (libm::cosf(inner_angle), libm::cosf(outer_angle));
            let scale = 1.0 / (inner - outer).max(1e-6);
            (layout::LightKind::Local, position, direction, (scale, -outer * scale))
        }
    };
    layout::Light {
        kind: Uint(kind as u32),
        position: tidy3(position).snap(),
        direction: tidy3(xyz::normalize(direction)),
        intensity: tidy3(light.intensity),
        radius: tidy(light.radius),
        inverse_square_range: tidy(light.range.map_or(0.0, |range| (1.0 / (range * range)).min(1e18))),
        cone_scale: tidy(cone_scale),
        cone_offset: tidy(cone_offset),
    }
}
