//! Packs a scene's lights and background.

use super::light_tables::Surroundings;
use super::store::{Block, Draft, Hasher, Store};
use crate::Error;
use bitray_core::lanes::Uint;
use bitray_core::layout::{Environment, NONE, Quad, encode};
use bitray_core::records::{flushed3, light_records};
use bitray_scene::{Background, Scene};
use std::sync::Arc;

/// A scene's light sources, and the blocks that their record points into. `environment_map` is the result of
/// [`environment_map`].
pub fn obtain<'a>(
    store: &Arc<Store>,
    scene: &Scene,
    environment_map: Option<&'a [Quad]>,
) -> Result<(Surroundings<'a>, Vec<Arc<Block>>), Error> {
    let lights: Vec<_> = light_records(&scene.lights).collect();
    let light_block =
        store.obtain_records(&lights.iter().copied().flat_map(encode).collect::<Vec<_>>(), Vec::new())?;
    let [nadir, horizon, zenith] = match scene.background {
        Background::Solid(color) => [color; 3],
        Background::Gradient { nadir, horizon, zenith } => [nadir, horizon, zenith],
        Background::Equirectangular(_) => [[0.0; 3]; 3],
    };
    let map_block = environment_map.map(|quads| obtain_map(store, quads)).transpose()?;
    let environment = Environment {
        lights: Uint(light_block.address()),
        light_count: Uint(lights.len() as u32),
        environment_map: Uint(map_block.as_ref().map_or(NONE, |block| block.address())),
        ambient: flushed3(scene.ambient),
        nadir: flushed3(nadir),
        horizon: flushed3(horizon),
        zenith: flushed3(zenith),
    };
    Ok((
        Surroundings { environment, lights, environment_map },
        map_block.into_iter().chain([light_block]).collect(),
    ))
}

fn obtain_map(store: &Arc<Store>, map: &[Quad]) -> Result<Arc<Block>, Error> {
    let key = Hasher::new("environment map").add(map).finish();
    store.obtain(key, || store.insert(Draft::texels(key, map.len()), |_, quads| quads.copy_from_slice(map)))
}

/// The quads of a scene's environment map, if it has one.
pub fn environment_map(scene: &Scene) -> Option<Vec<Quad>> {
    let Background::Equirectangular(image) = &scene.background else { return None };
    let texels = image.texels.iter().flat_map(|&texel| encode(flushed3(texel)));
    Some([[image.width, image.height, 0, 0]].into_iter().chain(texels).collect())
}
