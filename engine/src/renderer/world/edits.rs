//! The changes that a caller can make to a world. [`Renderer`](crate::Renderer) documents them.
//!
//! Each checks its arguments before it edits any part, so a refused call leaves the revision as it was.

use super::camera_states::CameraState;
use super::cameras::CAMERA;
use super::poses::{JOINT, POSE, SCALE};
use super::sensors::{Sensor, check_table_size};
use super::shapes::TRANSFORM;
use super::variations::{ATMOSPHERE, LIGHT_CHANGE, LOOK, LookGroups, check_room, require_effect};
use super::{Placement, Selection, Target, World};
use crate::backend::Queue;
use crate::input::Rule;
use crate::library::{Store, material_features};
use crate::{
    AssetHandle, Atmosphere, Error, Focus, Input, Lens, LightChange, Look, Motion, Noise, SceneHandle,
    Settings, Subject,
};
use bitray_core::kernel::{Features, PhongFeatures};
use bitray_core::layout::{Buffer, Field, MotionKey, slot_flags};
use bitray_core::math::pow2;
use bitray_core::shader::ShaderProgram;
use bitray_core::{Camera, Fidelity, Integrator, Outputs, Pose, Setting};
use bitray_scene::Material;
use bytemuck::Pod;
use std::fmt::Debug;
use std::sync::Arc;

/// The deepest that a user's shading may nest its branches and loops.
const SHADING_DEPTH: usize = 8;

/// Settings.
impl World {
    /// Replaces the settings after a change to `set`, which must size no buffer. Fails if `set` has no effect, even at
    /// its default value.
    pub fn reconfigure(&mut self, set: Setting, settings: Settings) -> Result<(), Error> {
        settings.validate()?;
        settings.require_effect(set)?;
        *self.settings.edit(&mut self.revision) = settings;
        Ok(())
    }

    /// Fails unless the cameras that would remain suit these settings.
    pub fn check_resize(&self, settings: &Settings) -> Result<(), Error> {
        let mut remaining = self.sensors.iter().take(settings.cameras as usize);
        remaining.try_for_each(|sensor| check_table_size(sensor.lens(), settings))
    }

    /// Applies validated settings with another image size or number of cameras.
    pub fn resize(&mut self, queue: &mut dyn Queue, settings: Settings) -> Result<(), Error> {
        let (old, new) = (self.settings.cameras, settings.cameras);
        self.variations.edit(&mut self.revision).resize(queue, [old, new])?;
        self.cameras.edit(&mut self.revision).resize(queue, new)?;
        let newcomer = CameraState {
            reset: settings.has_flow(),
            ..CameraState::new(&self.camera_states[0].scene, &settings)
        };
        self.camera_states.edit(&mut self.revision).resize(new as usize, newcomer);
        let sensors = self.sensors.edit(&mut self.revision);
        sensors.truncate(new as usize);
        sensors.extend((old..new).map(Sensor::new));
        *self.settings.edit(&mut self.revision) = settings;
        self.show_default_overlays();
        Ok(())
    }

    pub fn set_shading(&mut self, shading: Option<ShaderProgram>) -> Result<(), Error> {
        if self.settings.integrator != Integrator::Whitted {
            return Err(Error::Misuse("a shading function needs the whitted integrator"));
        }
        let depth = shading.map_or(0, |shader| shader.nesting());
        Error::require(
            depth <= SHADING_DEPTH,
            "the nesting of the shading's branches and loops",
            depth,
            format_args!("{SHADING_DEPTH} at most"),
        )?;
        *self.shading.edit(&mut self.revision) = shading;
        Ok(())
    }

    pub fn set_seed(&mut self, seed: u64) {
        *self.seed.edit(&mut self.revision) = seed;
    }

    pub fn set_frame_number(&mut self, number: u32) {
        *self.frame_number.edit(&mut self.revision) = number;
    }
}

/// Cameras, and what each sees.
impl World {
    pub fn set_cameras(&mut self, queue: &mut dyn Queue, motion: Motion<Camera>) -> Result<(), Error> {
        motion.check(&self.settings, self.settings.cameras as usize, &CAMERA)?;
        self.cameras.edit(&mut self.revision).set_all(queue, &motion)?;
        if motion.previous.is_some() {
            self.clear_resets();
        }
        Ok(())
    }

    pub fn set_camera(&mut self, queue: &mut dyn Queue, index: u32, camera: Camera) -> Result<(), Error> {
        self.check_camera(index)?;
        if !camera.is_valid() && !self.settings.flags_divergence() {
            return Err(CAMERA.refusal(index as usize, &camera));
        }
        self.cameras.edit(&mut self.revision).set_one(queue, index, &camera)
    }

    pub fn set_scene(&mut self, camera: u32, scene: &SceneHandle) -> Result<(), Error> {
        self.check_scene(scene)?;
        if self.camera_state(camera)?.scene != *scene {
            self.edit_camera_state(camera)?.scene = scene.clone();
            self.add_features(scene.features);
            self.reset(camera)?;
        }
        Ok(())
    }

    pub fn set_environment(&mut self, camera: u32, scene: Option<&SceneHandle>) -> Result<(), Error> {
        scene.map_or(Ok(()), |scene| self.check_scene(scene))?;
        self.edit_camera_state(camera)?.environment = scene.cloned();
        let shadows = scene.is_some_and(|scene| scene.features.phong.shadows);
        self.add_features(PhongFeatures { shadows, ..PhongFeatures::default() }.into());
        Ok(())
    }

    pub fn set_outputs(&mut self, camera: u32, outputs: Outputs) -> Result<(), Error> {
        let offered = self.settings.outputs;
        Error::require(
            outputs.without(offered).is_empty(),
            "the camera's outputs",
            format_args!("{outputs:?}"),
            format_args!("among {offered:?}"),
        )?;
        self.check_camera(camera)?;
        self.check_flow(self.sensors[camera as usize].lens(), outputs)?;
        self.edit_camera_state(camera)?.outputs = outputs;
        Ok(())
    }

    pub fn set_overlays(&mut self, camera: u32, overlays: &[u32]) -> Result<(), Error> {
        overlays.iter().try_for_each(|&overlay| self.overlays.check(overlay))?;
        self.check_camera(camera)?;
        if !std::mem::replace(&mut self.has_chosen_overlays, true) {
            self.camera_states.edit(&mut self.revision).iter_mut().for_each(|state| state.overlays.clear());
        }
        overlays.clone_into(&mut self.edit_camera_state(camera)?.overlays);
        Ok(())
    }

    pub fn set_excluded(&mut self, camera: u32, parts: impl Iterator<Item = Selection>) -> Result<(), Error> {
        let excluded: Vec<_> = parts.map(|parts| self.overlays.slots_of(parts)).collect::<Result<_, _>>()?;
        let exclusions = !excluded.is_empty();
        self.edit_camera_state(camera)?.excluded = excluded;
        self.add_features(Features { exclusions, ..Features::default() });
        Ok(())
    }

    pub fn set_exposure(&mut self, camera: u32, exposure: f32) -> Result<(), Error> {
        Error::require((0.0..=pow2(30)).contains(&exposure), "the exposure", exposure, "from 0 to 2^30")?;
        self.edit_camera_state(camera)?.exposure = exposure;
        Ok(())
    }

    pub fn reset(&mut self, camera: u32) -> Result<(), Error> {
        self.check_camera(camera)?;
        if self.settings.has_flow() {
            self.edit_camera_state(camera)?.reset = true;
        }
        Ok(())
    }

    fn check_scene(&self, scene: &SceneHandle) -> Result<(), Error> {
        self.check_owner(scene.store(), "scene was loaded on another device")
    }

    /// Fails with `complaint` unless a handle's store is this device's.
    fn check_owner(&self, store: &Arc<Store>, complaint: &'static str) -> Result<(), Error> {
        if Arc::ptr_eq(store, &self.store) { Ok(()) } else { Err(Error::ForeignHandle(complaint)) }
    }
}

/// Sensors.
impl World {
    pub fn set_lens(&mut self, camera: u32, lens: &Lens) -> Result<(), Error> {
        let outputs = self.camera_state(camera)?.outputs;
        lens.validate()?;
        check_table_size(lens, &self.settings)?;
        if let Lens::Table(rays) = lens {
            self.check_owner(rays.store(), "ray table was loaded on another device")?;
        }
        self.check_flow(lens, outputs)?;
        self.edit_sensor(camera)?.set_lens(lens);
        self.add_features(Features { lenses: *lens != Lens::Pinhole, ..Features::default() });
        Ok(())
    }

    pub fn set_noise(&mut self, camera: u32, noise: Noise) -> Result<(), Error> {
        noise.validate()?;
        self.edit_sensor(camera)?.noise = noise;
        self.add_features(Features { noise: noise != Noise::default(), ..Features::default() });
        Ok(())
    }

    pub fn set_focus(&mut self, camera: u32, focus: Focus) -> Result<(), Error> {
        focus.validate()?;
        if focus.aperture > 0.0 && self.settings.integrator != Integrator::Path {
            return Err(Error::Misuse("depth of field needs the path integrator"));
        }
        self.edit_sensor(camera)?.focus = focus;
        Ok(())
    }

    pub fn set_stream(&mut self, camera: u32, stream: u32) -> Result<(), Error> {
        self.edit_sensor(camera)?.stream = stream;
        Ok(())
    }

    /// Fails if a camera with these outputs would need optical flow, and its lens has none.
    fn check_flow(&self, lens: &Lens, outputs: Outputs) -> Result<(), Error> {
        match lens {
            Lens::Table(_) if outputs.intersects(Outputs::FLOW) => Err(Error::Misuse(
                "a table of rays has no optical flow; leave it out of that camera's outputs",
            )),
            Lens::Table(_) if self.settings.temporal => {
                Err(Error::Misuse("a table of rays has no optical flow, which temporal accumulation needs"))
            }
            _ => Ok(()),
        }
    }
}

/// Placements and their poses.
impl World {
    pub fn spawn(
        &mut self,
        queue: &mut dyn Queue,
        overlay: u32,
        asset: &AssetHandle,
    ) -> Result<Placement, Error> {
        self.overlays.check(overlay)?;
        self.check_asset(asset)?;
        let slot = self.overlays.find_room(overlay, asset.part_count(), None)?;
        let placement = self.insert(overlay, slot, asset);
        self.edit_poses(queue).initialise(placement, 0, &[Field::Base, Field::Scale, Field::Joint])?;
        Ok(placement)
    }

    pub fn despawn(&mut self, placement: Placement) -> Result<(), Error> {
        self.overlays.get(placement)?;
        if self.features.exclusions {
            // Whatever takes its slots is not excluded.
            for state in self.camera_states.edit(&mut self.revision) {
                state.excluded.retain(|(excluded, _)| *excluded != placement);
            }
        }
        self.overlays.edit(&mut self.revision).remove(placement)
    }

    pub fn replace(
        &mut self,
        queue: &mut dyn Queue,
        old: Placement,
        asset: &AssetHandle,
    ) -> Result<Placement, Error> {
        let first = self.overlays.get(old)?.first;
        self.check_asset(asset)?;
        let slot = self.overlays.find_room(old.overlay(), asset.part_count(), Some(old))?;
        let joint_flags = Field::Joint.given(MotionKey::Open) | Field::Joint.given(MotionKey::Previous);
        let state_flags: u32 = Field::STATE.iter().map(|field| field.given(MotionKey::Close)).sum();
        let flags = self.pose_flags[first as usize]
            & !(joint_flags | state_flags | slot_flags::DIRECT | slot_flags::SAMPLED | slot_flags::AFFINE);
        self.edit_poses(queue).copy_slot(first, first - old.slot() + slot)?;

        self.despawn(old)?;
        let placement = self.insert(old.overlay(), slot, asset);
        self.edit_poses(queue).initialise(placement, flags, &[Field::Joint])?;
        Ok(placement)
    }

    pub fn set_base(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        bases: Motion<Pose>,
    ) -> Result<(), Error> {
        self.set_field(queue, target, Field::Base, bases, &POSE)
    }

    pub fn set_scale(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        scales: Motion<[f32; 3]>,
    ) -> Result<(), Error> {
        self.set_field(queue, target, Field::Scale, scales, &SCALE)
    }

    pub fn set_joints(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        coordinates: Motion<f32>,
    ) -> Result<(), Error> {
        if self.overlays.select(target)?.any(|occupant| {
            self.pose_flags[occupant.first as usize] & slot_flags::DIRECT != 0
                && occupant.asset.joint_count() > 0
        }) {
            return Err(Error::Misuse(
                "joint coordinates have no effect on parts that are posed directly; set the base first",
            ));
        }
        self.set_field(queue, target, Field::Joint, coordinates, &JOINT)
    }

    pub fn set_part_poses(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        poses: Motion<Pose>,
    ) -> Result<(), Error> {
        self.set_field(queue, target, Field::PartPose, poses, &POSE)
    }

    pub fn set_part_transforms(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        transforms: Motion<Pose>,
    ) -> Result<(), Error> {
        self.set_field(queue, target, Field::PartPose, transforms, &TRANSFORM)?;
        self.edit_poses(queue).change_flags(target, |flags| flags | slot_flags::AFFINE)
    }

    pub fn set_sample_poses(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        poses: Input<Pose>,
    ) -> Result<(), Error> {
        if self.settings.times() == 0 {
            return Err(Error::Misuse("poses for each sample need blur samples or a rolling shutter"));
        }
        let parts = self.overlays.row_count(target, Field::PartPose)?;
        let locate = |row| self.overlays.locate(target, Field::PartPose, row % parts);
        poses
            .check_simulated(&self.settings, parts * self.settings.times() as usize, &POSE)
            .map_err(|error| error.located(locate))?;
        self.edit_poses(queue).set_samples(target, parts, &poses)
    }

    fn set_field<T: Pod + Debug>(
        &mut self,
        queue: &mut dyn Queue,
        target: Target,
        field: Field,
        motion: Motion<T>,
        rule: &Rule<T>,
    ) -> Result<(), Error> {
        let rows = self.overlays.row_count(target, field)?;
        let locate = |row| self.overlays.locate(target, field, row);
        motion.check(&self.settings, rows, rule).map_err(|error| error.located(locate))?;
        self.edit_poses(queue).set(target, field, rows, &motion)
    }

    pub(super) fn check_asset(&self, asset: &AssetHandle) -> Result<(), Error> {
        self.check_owner(asset.store(), "asset was loaded on another device")
    }

    fn insert(&mut self, overlay: u32, slot: u32, asset: &AssetHandle) -> Placement {
        self.add_features(asset.features);
        self.overlays.edit(&mut self.revision).insert(overlay, slot, asset)
    }
}

/// Variations.
impl World {
    pub fn set_atmospheres(
        &mut self,
        queue: &mut dyn Queue,
        atmospheres: Input<Atmosphere>,
    ) -> Result<(), Error> {
        if self.settings.fidelity < Fidelity::High || self.settings.integrator == Integrator::Path {
            let complaint =
                "a change of ambient light needs the fidelity high or veryhigh, or the whitted integrator";
            require_effect(&atmospheres, |row| Atmosphere { ambient: [1.0; 3], ..row }, complaint)?;
        }
        self.set_variations(queue, Buffer::Atmospheres, 1, atmospheres, &ATMOSPHERE)
    }

    pub fn set_light_changes(
        &mut self,
        queue: &mut dyn Queue,
        lights: u32,
        changes: Input<LightChange>,
    ) -> Result<(), Error> {
        if self.settings.fidelity < Fidelity::High {
            return Err(Error::Misuse(
                "the fidelities low and medium ignore lights; light changes need high or veryhigh",
            ));
        }
        self.set_variations(queue, Buffer::LightChanges, lights, changes, &LIGHT_CHANGE)?;
        self.variations.edit(&mut self.revision).light_changes = lights;
        Ok(())
    }

    pub fn define_looks(
        &mut self,
        queue: &mut dyn Queue,
        groups: &[impl AsRef<[Subject]>],
        palette: &[Material],
    ) -> Result<(), Error> {
        let groups = LookGroups::new(&self.store, &self.settings, groups, palette)?;
        self.variations.edit(&mut self.revision).define_looks(queue, self.settings.cameras, groups)?;
        // A look can make any surface smooth enough for a mirror reflection.
        let polished = Features { mirrors: true, ..Features::default() };
        self.add_features(palette.iter().map(material_features).fold(polished, Features::union));
        Ok(())
    }

    pub fn set_looks(&mut self, queue: &mut dyn Queue, looks: Input<Look>) -> Result<(), Error> {
        self.variations.look_groups.check(&looks)?;
        let Look { emission, metallic, roughness, .. } = Look::default();
        match self.settings.fidelity {
            Fidelity::Low => {
                let complaint =
                    "the fidelity low shows only a look's colour and material; choose a higher one";
                require_effect(&looks, |row| Look { emission, metallic, roughness, ..row }, complaint)?;
            }
            Fidelity::Medium => {
                let complaint = "a change of emission needs the fidelity high or veryhigh";
                require_effect(&looks, |row| Look { emission, ..row }, complaint)?;
            }
            Fidelity::Phong => {
                let complaint = "the fidelity phong has no metals or roughness; choose high or veryhigh";
                require_effect(&looks, |row| Look { metallic, roughness, ..row }, complaint)?;
            }
            Fidelity::High | Fidelity::VeryHigh => {}
        }
        self.set_variations(queue, Buffer::Looks, self.variations.look_groups.count, looks, &LOOK)
    }

    fn set_variations<T: Pod + Debug>(
        &mut self,
        queue: &mut dyn Queue,
        buffer: Buffer,
        per_camera: u32,
        input: Input<T>,
        rule: &Rule<T>,
    ) -> Result<(), Error> {
        let cameras = self.settings.cameras;
        let locate = |row: usize| format!("camera {}", row / per_camera as usize);
        input.check(cameras as usize * per_camera as usize, rule).map_err(|error| error.located(locate))?;
        check_room::<T>(&self.store.info, cameras, per_camera)?;
        self.variations.edit(&mut self.revision).write(queue, cameras, buffer, &input)
    }
}
