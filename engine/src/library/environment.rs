//! Packs a scene's lights and background.

use super::light_tables::Surroundings;
use super::store::{Block, Draft, Hasher, Key, Store};
use super::{lights, phong};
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
    let mut quads = Vec::new();
    match &scene.lights[..] {
        [] => quads.extend(encode(lights[0])),
        own => lights::pack(own.iter(), &mut quads),
    }
    let phong = scene.phong.as_ref().map_or(0, |_| quads.len() as u32);
    let skybox =
        scene.phong.as_ref().map_or(Ok(Vec::new()), |phong| phong::pack_scene(store, phong, &mut quads))?;
    let phong_key = phong_key(scene, &skybox);
    let light_block = store.obtain_records(&quads, skybox)?;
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
        phong: Uint(phong),
    };
    Ok((
        Surroundings { environment, lights, environment_map, phong_key },
        map_block.into_iter().chain([light_block]).collect(),
    ))
}

/// What the Phong terms of a scene and its lights are, if it has any.
fn phong_key(scene: &Scene, skybox: &[Arc<Block>]) -> Option<Key> {
    let mut hasher = Hasher::new("phong");
    let mut quads: Vec<_> = scene.phong.iter().map(phong::environment).flat_map(encode).collect();
    lights::pack(scene.lights.iter(), &mut quads);
    skybox.iter().for_each(|face| _ = hasher.add_key(face.key));
    let has_terms = scene.phong.is_some() || scene.lights.iter().any(|light| light.phong.is_some());
    has_terms.then(|| hasher.add(&quads).finish())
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
