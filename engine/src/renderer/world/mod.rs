//! The state of a renderer's world: everything that a frame's pixels depend on, and its copy on the device.

mod bodies;
mod camera_states;
mod cameras;
mod deformed;
mod edits;
mod fingerprint;
pub mod lights;
mod overlays;
mod parts;
mod pending_writes;
mod poses;
mod revision;
mod rows;
mod sensors;
pub mod shapes;
mod slots;
mod variations;
mod warnings;

pub use bodies::Rotations;
pub use fingerprint::Scope;
pub use overlays::{All, Placement, Selection, Target};
pub use revision::Revision;

use crate::backend::Queue;
use crate::library::Store;
use crate::{Error, SceneHandle, Settings};
use bitray_core::ids::IdLayout;
use bitray_core::kernel::{Features, FrameConstants};
use bitray_core::lanes::{Host, Uint};
use bitray_core::layout::{Buffer, MotionKey};
use bitray_core::shader::ShaderProgram;
use bitray_core::{Camera, Fidelity, Output, Outputs};
use camera_states::{CameraState, CameraStates};
use cameras::Cameras;
use deformed::{DeformedParts, Deforming};
use overlays::Overlays;
use parts::PartChoices;
use pending_writes::PendingWrites;
use poses::PoseWriter;
use revision::Tracked;
use sensors::{Sensor, SensorTable};
use slots::SlotTable;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use variations::Variations;

/// Every part is [`Tracked`], so any change to one advances the [`revision`](Self::revision).
///
/// Cameras, poses and variations live on the device alone, so their edits take the queue. Camera states, sensors and
/// slots live on the host, until [`upload`](Self::upload) sends those that changed.
pub struct World {
    store: Arc<Store>,
    revision: Revision,
    settings: Tracked<Settings>,
    /// The union of all features needed so far. It never shrinks, so kernels are not rebuilt back and forth.
    features: Tracked<Features>,
    shading: Tracked<Option<ShaderProgram>>,
    seed: Tracked<u64>,
    frame_number: Tracked<u32>,
    cameras: Tracked<Cameras>,
    camera_states: Tracked<Vec<CameraState>>,
    sensors: Tracked<Vec<Sensor>>,
    overlays: Tracked<Overlays>,
    /// See [`PoseWriter::flags`].
    pose_flags: Tracked<Vec<u32>>,
    part_choices: Tracked<PartChoices>,
    /// The vertices of the parts that deform.
    shapes: Tracked<()>,
    /// The number of lights in each overlay.
    overlay_lights: Tracked<u32>,
    /// The length of all their records.
    light_quads: usize,
    variations: Tracked<Variations>,
    /// Whether `set_overlays` has replaced the [default](Settings::default_overlay).
    has_chosen_overlays: bool,
    uploads: Uploads,
    warned: warnings::Warned,
    /// What [`busiest_camera`](Self::busiest_camera) last found, and the revision of the camera states then.
    busiest: Cell<Option<(Revision, Busiest)>>,
}

/// The most that any camera has.
#[derive(Clone, Copy)]
pub struct Busiest {
    pub overlays: u32,
    pub lights: u32,
}

/// The state of uploads to the device. It is not tracked, since an upload does not change the world.
#[derive(Default)]
struct Uploads {
    camera_states: CameraStates,
    sensors: SensorTable,
    slots: SlotTable,
    poses: PendingWrites,
    deformed: DeformedParts,
    /// The parts whose shapes a call sets, and where their inputs are. They are kept so that a step allocates nothing.
    chosen: Vec<shapes::Chosen>,
    pairs: Vec<[u32; 2]>,
}

impl World {
    /// A world whose cameras all see `scene`. It has nothing on the device until [`initialise`](Self::initialise).
    pub fn new(scene: &SceneHandle, settings: Settings) -> Self {
        let overlays = Overlays::new(&settings);
        Self {
            store: scene.store().clone(),
            revision: Revision::default(),
            settings: Tracked::new(settings),
            features: Tracked::new(settings.features(scene.features)),
            shading: Tracked::default(),
            seed: Tracked::default(),
            frame_number: Tracked::default(),
            cameras: Tracked::default(),
            camera_states: Tracked::new(vec![CameraState::new(scene, &settings); settings.cameras as usize]),
            sensors: Tracked::new((0..settings.cameras).map(Sensor::new).collect()),
            pose_flags: Tracked::new(vec![0; overlays.slot_count()]),
            overlays: Tracked::new(overlays),
            part_choices: Tracked::default(),
            shapes: Tracked::default(),
            overlay_lights: Tracked::default(),
            light_quads: 0,
            variations: Tracked::default(),
            busiest: Cell::default(),
            has_chosen_overlays: false,
            uploads: Uploads::default(),
            warned: Default::default(),
        }
    }

    /// Writes the default cameras and the probes' directions, and shows the default overlays.
    pub fn initialise(&mut self, queue: &mut dyn Queue) -> Result<(), Error> {
        self.cameras.edit(&mut self.revision).resize(queue, self.settings.cameras)?;
        self.show_default_overlays();
        let quads: Vec<_> = self.settings.probe_directions().collect();
        if quads.is_empty() { Ok(()) } else { queue.write(Buffer::ProbeDirections, 0, quads.as_flattened()) }
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// While this stays the same, so do the outputs of every camera.
    pub fn outputs_revision(&self) -> Revision {
        self.camera_states.changed_at()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The features that its kernels need.
    pub fn features(&self) -> Features {
        let overlay_lights = *self.overlay_lights > 0;
        // Without overlays it changes no code, and would only have the same kernel compiled twice.
        let flattened = self.features.flattened && self.features.overlays;
        Features { variations: self.variations.is_active, overlay_lights, flattened, ..*self.features }
    }

    pub fn shading(&self) -> Option<ShaderProgram> {
        *self.shading
    }

    pub fn frame_number(&self) -> u32 {
        *self.frame_number
    }

    /// The outputs that any camera has.
    pub fn outputs(&self) -> Outputs {
        self.camera_states
            .iter()
            .fold(Outputs::default(), |all, camera_state| all.union(camera_state.outputs))
    }

    pub fn cameras_with(&self, output: Output) -> impl Iterator<Item = u32> {
        self.camera_states
            .iter()
            .zip(0..)
            .filter_map(move |(camera_state, camera)| camera_state.outputs.contains(output).then_some(camera))
    }

    /// The overlays that some cameras see, with repeats.
    pub fn overlays_of(&self, cameras: Range<u32>) -> impl Iterator<Item = u32> {
        cameras.flat_map(|camera| self.camera_states[camera as usize].overlays.iter().copied())
    }

    pub fn busiest_camera(&self) -> Busiest {
        let (states, revision) = (&self.camera_states, self.camera_states.changed_at());
        let known = self.busiest.get().filter(|&(at, _)| at == revision).map(|(_, busiest)| busiest);
        let most = |count: fn(&CameraState) -> u32| states.iter().map(count).fold(0, u32::max);
        let busiest = known.unwrap_or_else(|| Busiest {
            overlays: most(|state| state.overlays.len() as u32),
            lights: most(|state| state.lighting().light_count),
        });
        self.busiest.set(Some((revision, busiest)));
        Busiest {
            lights: busiest.lights.saturating_add(busiest.overlays.saturating_mul(*self.overlay_lights)),
            ..busiest
        }
    }

    /// Whether any placement follows its joints, as of the last upload.
    pub fn needs_kinematics(&self) -> bool {
        self.uploads.slots.has_joints
    }

    pub fn placements(&self) -> impl Iterator<Item = Placement> {
        self.overlays.all().map(|occupant| occupant.handle)
    }

    pub fn ids(&self, camera: u32) -> Result<IdLayout, Error> {
        let scene_instances = self.camera_state(camera)?.scene.instance_count();
        Ok(IdLayout { scene_instances, slots_per_overlay: self.settings.slots_per_overlay })
    }

    /// Whether the device may find an input to be invalid that the host could not check, or a ray to go too deep.
    pub fn may_fault(&self) -> bool {
        let Settings { fidelity, outputs, overlays, .. } = *self.settings;
        let has_layers = self.features.translucency || self.shading.is_some();
        let passes_layers = has_layers && fidelity >= Fidelity::High && outputs.intersects(Outputs::SHADED);
        self.cameras.may_be_invalid || self.variations.may_be_invalid || overlays > 0 || passes_layers
    }

    pub fn check_camera(&self, camera: u32) -> Result<(), Error> {
        let count = self.settings.cameras;
        Error::require(camera < count, "the camera's index", camera, format_args!("below {count}"))
    }

    /// The constants of a frame's launches. They are valid from an [`upload`](Self::upload) to the next edit.
    pub fn frame_constants(&self) -> FrameConstants<Host> {
        let input = |given: bool, key| Uint(if given { key } else { MotionKey::Close } as u32);
        let looks = &self.variations.look_groups;
        FrameConstants {
            seed: [*self.seed as u32, (*self.seed >> 32) as u32].map(Uint),
            frame: Uint(*self.frame_number),
            overlay_lights: Uint(*self.overlay_lights),
            light_changes: Uint(self.variations.light_changes),
            look_groups: Uint(looks.count),
            subjects: looks.subjects.each_ref().map(|pairs| Uint(pairs.len() as u32)),
            palette: Uint(looks.palette.as_ref().map_or(0, |(block, _)| block.address())),
            palette_length: Uint(looks.palette_length),
            camera_state_stride: Uint(self.uploads.camera_states.stride),
            open_cameras: input(self.cameras.has_open, MotionKey::Open),
            previous_cameras: input(self.cameras.has_previous, MotionKey::Previous),
            ..self.settings.constants()
        }
    }

    /// Sends the device whatever it lacks.
    pub fn upload(&mut self, queue: &mut dyn Queue) -> Result<(), Error> {
        self.upload_camera_states(queue, 0..self.settings.cameras)?;
        if self.settings.overlays > 0 {
            self.uploads.poses.flush(queue)?;
            self.uploads.slots.upload(queue, &self.overlays, &self.pose_flags)?;
        }
        if self.features.deformation {
            self.deforming(queue, |deforming, overlays| {
                deforming.lay_out(overlays).and_then(|()| deforming.refit())
            })?;
        }
        // Only lenses, noise and the film's kernels read the sensors.
        if self.features.lenses || self.features.noise || self.settings.uses_film() {
            self.uploads.sensors.upload(queue, &self.sensors)?;
        }
        Ok(())
    }

    /// Sends the camera states, so that only the `active` cameras have outputs until the next upload.
    pub fn upload_camera_states(&mut self, queue: &mut dyn Queue, active: Range<u32>) -> Result<(), Error> {
        let mask_words = if self.features.exclusions { self.settings.constants().mask_words().0 } else { 0 };
        self.uploads.camera_states.upload(queue, &self.camera_states, active, mask_words as usize)
    }

    /// Makes the frame just launched the previous one.
    pub fn advance(&mut self, queue: &mut dyn Queue) -> Result<(), Error> {
        if self.settings.has_flow() {
            self.cameras.edit(&mut self.revision).advance(queue)?;
            if self.settings.overlays > 0 {
                self.edit_poses(queue).advance()?;
                self.deforming(queue, |deforming, _| deforming.advance())?;
            }
            self.clear_resets();
        }
        if !self.settings.progressive {
            self.set_frame_number(self.frame_number.wrapping_add(1));
        }
        Ok(())
    }

    /// Reads the cameras at shutter close back from the device.
    pub fn cameras(&self, queue: &mut dyn Queue) -> Result<Vec<Camera>, Error> {
        self.cameras.read(queue)
    }

    fn show_default_overlays(&mut self) {
        if !self.has_chosen_overlays {
            for (camera_state, camera) in self.camera_states.edit(&mut self.revision).iter_mut().zip(0..) {
                camera_state.overlays = self.settings.default_overlay(camera).into_iter().collect();
            }
        }
    }

    fn clear_resets(&mut self) {
        // An unconditional edit would upload the camera states on every frame.
        if self.camera_states.iter().any(|camera_state| camera_state.reset) {
            self.camera_states
                .edit(&mut self.revision)
                .iter_mut()
                .for_each(|camera_state| camera_state.reset = false);
        }
    }

    fn camera_state(&self, camera: u32) -> Result<&CameraState, Error> {
        self.check_camera(camera).map(|()| &self.camera_states[camera as usize])
    }

    fn edit_camera_state(&mut self, camera: u32) -> Result<&mut CameraState, Error> {
        self.check_camera(camera)?;
        Ok(&mut self.camera_states.edit(&mut self.revision)[camera as usize])
    }

    fn edit_sensor(&mut self, camera: u32) -> Result<&mut Sensor, Error> {
        self.check_camera(camera)?;
        Ok(&mut self.sensors.edit(&mut self.revision)[camera as usize])
    }

    fn edit_poses<'a>(&'a mut self, queue: &'a mut dyn Queue) -> PoseWriter<'a> {
        PoseWriter {
            queue,
            settings: &self.settings,
            overlays: &self.overlays,
            flags: self.pose_flags.edit(&mut self.revision),
            pending: &mut self.uploads.poses,
            slot_table: &mut self.uploads.slots,
        }
    }

    fn deforming<T>(
        &mut self,
        queue: &mut dyn Queue,
        work: impl FnOnce(&mut Deforming, &Tracked<Overlays>) -> T,
    ) -> T {
        work(
            &mut Deforming { queue, settings: &self.settings, state: &mut self.uploads.deformed },
            &self.overlays,
        )
    }

    fn add_features(&mut self, needed: Features) {
        let features = self.features.edit(&mut self.revision);
        *features = features.union(needed);
    }
}
