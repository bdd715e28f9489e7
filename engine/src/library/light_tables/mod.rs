//! Builds a scene's tables for light sampling. They depend on its records alone, so a packed scene gets the same ones.

mod clusters;
mod emitters;
mod environment_map;

use super::store::{Block, Draft, Hasher, Key, Store};
use crate::Error;
use bitray_core::lanes::{Host, Mask, State, Uint, Vec3};
use bitray_core::layout::{Emitter, Environment, Light, LightKind, LightTables, NONE, Quad, encode, put};
use clusters::Member;
pub use emitters::Emitters;
use std::sync::Arc;

/// A scene's light sources, other than its emissive triangles.
pub struct Surroundings<'a> {
    pub environment: Environment<Host>,
    pub lights: Vec<Light<Host>>,
    /// The environment map's block, if there is one.
    pub environment_map: Option<&'a [Quad]>,
    /// Stands for their Phong terms, if they have any.
    pub phong_key: Option<Key>,
}

/// The [`LightTables`] of the scene in a block.
pub fn obtain(
    store: &Arc<Store>,
    scene: &Arc<Block>,
    surroundings: &Surroundings,
    emitters: impl FnOnce() -> Result<Emitters, Error>,
) -> Result<Arc<Block>, Error> {
    let key = Hasher::new("light_tables").add_key(scene.key).finish();
    store.obtain(key, || {
        let (emitters, environment_map) = (
            emitters()?,
            surroundings.environment_map.map(|quads| environment_map::obtain(store, quads)).transpose()?,
        );
        let [local, distant] =
            [LightKind::Local, LightKind::Distant].map(|kind| punctual(&surroundings.lights, kind));
        let trees: usize =
            [&emitters.members, &local, &distant].map(|members| clusters::quads(members.len())).iter().sum();
        let directory = LightTables::<Host>::QUADS as usize + trees;
        let draft = Draft {
            needs: environment_map.iter().chain([scene]).cloned().collect(),
            ..Draft::records(key, directory + emitters.directory_words().div_ceil(4))
        };
        store.insert(draft, |address, quads| {
            let mut writer = clusters::Writer { address, quads, end: LightTables::<Host>::QUADS as usize };
            let [(triangles, links), (local, _), (distant, _)] =
                [&emitters.members, &local, &distant].map(|members| writer.tree(members));
            let start = address + directory as u32;
            emitters.write_directory(start * 4, quads[directory..].as_flattened_mut(), &links);
            let [quarters, levels, pdfs, irradiance] =
                environment_map.as_ref().map_or([Uint(NONE); 4], |block| block.summary());
            let is_unlit = Mask(surroundings.is_unlit());
            put(
                quads,
                LightTables {
                    triangles,
                    local,
                    distant,
                    directory: Uint(start),
                    quarters,
                    levels,
                    pdfs,
                    irradiance,
                    is_unlit,
                },
            );
        })
    })
}

impl Surroundings<'_> {
    /// Hashes them, and not where they lie in the library.
    pub fn hash<'h>(&self, hasher: &'h mut Hasher) -> &'h mut Hasher {
        let unplaced = Environment { lights: Uint(0), environment_map: Uint(0), ..self.environment };
        let records: Vec<_> = self.lights.iter().copied().flat_map(encode).chain(encode(unplaced)).collect();
        self.phong_key.iter().for_each(|&key| _ = hasher.add_key(key));
        hasher.add(&records).add(self.environment_map.unwrap_or_default())
    }

    fn is_unlit(&self) -> bool {
        let Environment { ambient, nadir, horizon, zenith, .. } = self.environment;
        let has_sky = self.environment_map.is_some()
            || encode([nadir, horizon, zenith]).flatten().any(|word| word != 0);
        let has_lights = self.lights.iter().any(|light| light.kind.0 != LightKind::Headlight as u32);
        !has_sky && !has_lights && ambient.greatest().0 > 0.0
    }
}

fn punctual(lights: &[Light<Host>], kind: LightKind) -> Vec<Member> {
    let member = |(light, index): (&Light<Host>, u32)| {
        let (center, radius) = match kind {
            LightKind::Local => (light.position, Vec3::splat(light.radius)),
            _ => State::zero(),
        };
        let emitter = Emitter { index: Uint(index), ..State::zero() };
        Member { corners: (center - radius, center + radius), power: light.intensity.mean().0, emitter }
    };
    let chosen = lights.iter().zip(0..).filter(|(light, _)| light.kind.0 == kind as u32);
    chosen.map(member).filter(|member| member.power > 0.0).collect()
}
