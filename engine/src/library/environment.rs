//! Packs a scene's lights and background.

use super::store::{Block, Store};
use crate::Error;
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{Environment, NONE, Quad, encode};
use bitray_core::records::{light_records, tidy3};
use bitray_scene::{Background, Panorama, Scene};
use std::sync::Arc;

/// The record, and the blocks that it points into.
pub fn obtain(store: &Arc<Store>, scene: &Scene) -> Result<(Environment<Host>, Vec<Arc<Block>>), Error> {
    let lights: Vec<_> = light_records(&scene.lights).collect();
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
