//! Telling worlds apart by their content, whatever the device, the process or the order of loading.

use super::World;
use super::deformed::DeformedParts;
use crate::backend::Queue;
use crate::library::{Hasher, Key};
use crate::{Atmosphere, Error, LightChange, Look, Settings};
use bitray_core::camera::View;
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{Buffer, Field, MotionKey, NONE, Placed, Quad, SlotPose, decode, encode};
use bitray_core::sensor;

/// How much of a frame a fingerprint covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The samples on the film, which leaves out noise and the previous frame.
    Samples,
    /// Also those. It leaves out the settings that only filter the film.
    Frame,
}

impl World {
    /// A hash of what the next frame depends on. Its cameras and parts must have been placed.
    pub fn fingerprint(&self, queue: &mut dyn Queue, scope: Scope) -> Result<Key, Error> {
        let mut hasher = Hasher::new("world");
        let time_samples = match scope {
            Scope::Samples => 1 + self.settings.times(),
            Scope::Frame => self.settings.time_samples(),
        };
        self.hash_settings(&mut hasher);
        self.hash_cameras(&mut hasher, scope);
        let views =
            download(queue, Buffer::Views, (time_samples * self.settings.cameras) as usize * VIEW_QUADS * 4)?;
        for view in views.as_chunks().0.chunks_exact(VIEW_QUADS).map(decode::<View<Host>>) {
            hasher.add(&view.pinhole.quads().map(|quad| quad.map(|word| word.0)));
        }
        self.hash_parts(&mut hasher, queue, time_samples as usize)?;
        self.hash_part_states(&mut hasher, queue)?;
        self.hash_shapes(&mut hasher, queue, time_samples)?;
        if *self.overlay_lights > 0 {
            hasher.add(download(queue, Buffer::Lights, self.light_quads * 4)?);
        }
        self.hash_variations(&mut hasher, queue)?;
        Ok(hasher.finish())
    }

    fn hash_settings(&self, hasher: &mut Hasher) {
        let Settings { width, height, integrator, fidelity, max_bounces, anti_aliasing, blur, .. } =
            *self.settings;
        let Settings { alpha_masks, two_sided, transparent_background, near, far, clamp, .. } =
            *self.settings;
        let constants = self.settings.constants();
        hasher.add(&[width, height, integrator as u32, fidelity as u32, max_bounces, anti_aliasing, blur]);
        hasher.add(&[alpha_masks, two_sided, transparent_background].map(u8::from));
        hasher
            .add(&[near, far, clamp, constants.readout.0])
            .add(&[constants.times.0, constants.readout_axis.0]);
        hasher.add(&[*self.seed, (*self.frame_number).into()]);
    }

    fn hash_cameras(&self, hasher: &mut Hasher, scope: Scope) {
        for (state, sensor) in self.camera_states.iter().zip(self.sensors.iter()) {
            hasher.add_key(state.scene.content_key).add_key(state.lighting().content_key);
            hasher.add(&state.overlays).add(&[state.exposure]).add(&[sensor.stream]);
            for (placement, slots) in &state.excluded {
                hasher.add(&[placement.overlay(), slots.start, slots.end]);
            }
            let sensor::Sensor { noise, lens, focus } = sensor.record();
            let mut records: Vec<Quad> = encode((sensor::Lens { table: Uint(0), ..lens }, focus)).collect();
            records.extend(encode(noise).filter(|_| scope == Scope::Frame));
            hasher.add(&records);
            if let crate::Lens::Table(rays) = sensor.lens() {
                hasher.add_key(rays.content_key());
            }
        }
    }

    fn hash_parts(
        &self,
        hasher: &mut Hasher,
        queue: &mut dyn Queue,
        time_samples: usize,
    ) -> Result<(), Error> {
        let slots = self.overlays.slot_count();
        let placed = download(queue, Buffer::Placed, time_samples * slots * PLACED_QUADS * 4)?.as_chunks().0;
        for occupant in self.overlays.all() {
            hasher
                .add(&[occupant.handle.overlay(), occupant.handle.slot()])
                .add_key(occupant.asset.content_key);
            for first in (0..time_samples).map(|time_sample| time_sample * slots + occupant.first as usize) {
                let parts = placed[first * PLACED_QUADS..]
                    .chunks_exact(PLACED_QUADS)
                    .take(occupant.asset.part_count());
                for Placed::<Host> { instance, .. } in parts.map(decode) {
                    hasher.add(
                        &encode(instance.transform).filter(|_| instance.tree.0 != NONE).collect::<Vec<_>>(),
                    );
                }
            }
        }
        Ok(())
    }

    fn hash_part_states(&self, hasher: &mut Hasher, queue: &mut dyn Queue) -> Result<(), Error> {
        let given = |first: u32| {
            let flags = self.pose_flags[first as usize];
            Field::STATE.into_iter().filter(move |field| flags & field.given(MotionKey::Close) != 0)
        };
        if self.overlays.all().all(|occupant| given(occupant.first).next().is_none()) {
            return Ok(());
        }
        self.part_choices.geometries.iter().for_each(|asset| _ = hasher.add_key(asset.content_key));
        self.part_choices.materials.iter().for_each(|&(_, key, _)| _ = hasher.add_key(key));
        let (stride, slots) = (SlotPose::<Host>::QUADS as usize * 4, self.overlays.slot_count());
        let start = self.settings.state_section() as usize * slots * stride;
        let states = &download(queue, Buffer::Poses, start + slots * stride)?[start..];
        for occupant in self.overlays.all() {
            for state in
                states[occupant.first as usize * stride..].chunks(stride).take(occupant.asset.part_count())
            {
                for field in given(occupant.first) {
                    let words = field.words();
                    hasher.add(&[field as u32]).add(&state[words.start as usize..words.end as usize]);
                }
            }
        }
        Ok(())
    }

    fn hash_shapes(
        &self,
        hasher: &mut Hasher,
        queue: &mut dyn Queue,
        time_samples: u32,
    ) -> Result<(), Error> {
        let DeformedParts { parts, in_slot_order, .. } = &self.uploads.deformed;
        let end = parts.iter().map(|part| part.tree(time_samples - 1)).max().unwrap_or(0);
        let quads: &[Quad] = download(queue, Buffer::Deformed, end as usize * 4)?.as_chunks().0;
        for part in in_slot_order.iter().map(|&index| &parts[index as usize]) {
            for tree in (0..time_samples).map(|copy| part.tree(copy)) {
                hasher.add(&quads[(tree - part.deformer.vertex_quads) as usize..tree as usize]);
            }
        }
        Ok(())
    }

    fn hash_variations(&self, hasher: &mut Hasher, queue: &mut dyn Queue) -> Result<(), Error> {
        let (variations, groups) = (&self.variations, &self.variations.look_groups);
        if !variations.is_active {
            return Ok(());
        }
        for (buffer, count, bytes) in [
            (Buffer::Atmospheres, 1, size_of::<Atmosphere>()),
            (Buffer::LightChanges, variations.light_changes, size_of::<LightChange>()),
            (Buffer::Looks, groups.count, size_of::<Look>()),
        ] {
            hasher.add(download(queue, buffer, self.settings.cameras as usize * count as usize * bytes / 4)?);
        }
        hasher.add(&groups.subjects[0]).add(&groups.subjects[1]);
        groups.palette.iter().for_each(|&(_, key)| _ = hasher.add_key(key));
        Ok(())
    }
}

const VIEW_QUADS: usize = View::<Host>::QUADS as usize;
const PLACED_QUADS: usize = Placed::<Host>::STRIDE as usize;

/// The start of a buffer.
fn download(queue: &mut dyn Queue, buffer: Buffer, words: usize) -> Result<&[u32], Error> {
    if words == 0 {
        return Ok(&[]);
    }
    queue.download(buffer, words)?;
    Ok(&queue.downloaded(buffer)[..words])
}
