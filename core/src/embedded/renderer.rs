//! Renders frames in a slice.

use super::memory::Buffers;
use super::{AssetHandle, Error, Library, Owner, SceneHandle};
use crate::kernel::{
    Features, FrameConstants, Kernel, Parameters, Span, TreePass, is_valid_joint, is_valid_pose,
    is_valid_scale,
};
use crate::lanes::{Float, Host, Ieee, Lanes, Scalar, Uint};
use crate::layout::{
    Buffer, CameraState, Fault, Field, NONE, PART_STRIDE, Part, Quad, Scene, Slot, SlotPose, decode, put,
};
use crate::records::ranges::require;
use crate::trace::Walker;
use crate::{Camera, Fidelity, Output, Outputs, Pose, Settings, SettingsError};
use core::cell::Cell;
use core::ops::Range;

const SLOT_QUADS: usize = Slot::<Host>::QUADS as usize;

/// An asset in an overlay.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    owner: Owner,
    asset: AssetHandle,
    /// Its first slot among those of all overlays.
    first: u32,
}

/// Renders a batch of pinhole cameras in one scene, frame after frame. Whatever is set holds until it is set again.
pub struct Renderer<'a> {
    library: Library<'a>,
    scene: u32,
    settings: Settings,
    features: Features,
    /// Whether [`set_overlays`](Self::set_overlays) has replaced the default.
    has_chosen_overlays: bool,
    words: &'a mut [u32],
    /// Each buffer's range within `words`.
    buffers: [Range<usize>; Buffer::COUNT],
}

impl<'a> Renderer<'a> {
    /// A renderer whose cameras see `scene` from [`Camera::default`], with all its buffers in `words`.
    ///
    /// It renders one instant, with the direct integrator: blur, a rolling shutter, flow and tone mapping are errors.
    pub fn new(
        library: Library<'a>,
        scene: SceneHandle,
        settings: Settings,
        words: &'a mut [u32],
    ) -> Result<Self, Error> {
        library.owner().check(scene.owner)?;
        settings.validate()?;
        if settings.time_samples() > 1 || settings.uses_film() || settings.outputs.intersects(Outputs::TRACED)
        {
            return Err(SettingsError::Unsupported(
                "only direct shading of one instant works without an allocator",
            )
            .into());
        }
        if settings.fidelity == Fidelity::Phong {
            return Err(SettingsError::Unsupported("the fidelity phong needs an allocator").into());
        }
        if settings.flags_divergence() {
            return Err(SettingsError::Unsupported("the output diverged needs an allocator").into());
        }
        require(settings.image_threads() <= u32::MAX.into(), "the number of pixels in the batch")?;
        let buffers = lay_out(&settings, words.len())?;
        words.fill(0);
        let features = settings.features(scene.features);
        let mut renderer = Self {
            library,
            scene: scene.address,
            settings,
            features,
            has_chosen_overlays: false,
            words,
            buffers,
        };
        for camera in 0..settings.cameras {
            renderer.set_camera(camera, Camera::default())?;
            renderer.write_camera_state(camera, settings.default_overlay(camera).as_slice());
        }
        renderer.quads(Buffer::Slots).chunks_exact_mut(SLOT_QUADS).for_each(|quads| put(quads, Slot::EMPTY));
        let directions = renderer.quads(Buffer::ProbeDirections).iter_mut();
        directions.zip(settings.probe_directions()).for_each(|(quad, direction)| *quad = direction);
        Ok(renderer)
    }

    /// The bytes of its memory that it takes.
    pub fn used_bytes(&self) -> usize {
        4 * self.buffers.iter().map(Range::len).sum::<usize>()
    }

    /// Sets one camera.
    pub fn set_camera(&mut self, index: u32, camera: Camera) -> Result<(), Error> {
        require(index < self.settings.cameras, "the camera's index")?;
        require(camera.is_valid(), "the camera")?;
        bytemuck::cast_slice_mut(self.buffer(Buffer::Cameras))[index as usize] = camera;
        Ok(())
    }

    /// Chooses the overlays that a camera sees. The first call ends the [default](Settings::default_overlay) for all.
    pub fn set_overlays(&mut self, camera: u32, overlays: &[u32]) -> Result<(), Error> {
        let Settings { cameras, overlays: count, .. } = self.settings;
        require(camera < cameras, "the camera's index")?;
        require(
            overlays.len() <= count as usize && overlays.iter().all(|&overlay| overlay < count),
            "the list of overlays",
        )?;
        if !core::mem::replace(&mut self.has_chosen_overlays, true) {
            (0..cameras).for_each(|camera| self.write_camera_state(camera, &[]));
        }
        self.write_camera_state(camera, overlays);
        Ok(())
    }

    fn write_camera_state(&mut self, camera: u32, overlays: &[u32]) {
        let Settings { overlays: count, outputs, .. } = self.settings;
        let camera_state = CameraState {
            scene: Uint(self.scene),
            environment: Uint(self.scene + Scene::<Host>::QUADS),
            exposure: Float(1.0),
            reset: Uint(0),
            overlay_count: Uint(overlays.len() as u32),
            light_tables: [Uint(0); 2],
        };
        let words = &mut self.buffer(Buffer::Rigs)[camera as usize * CameraState::length(count as usize)..];
        camera_state.write(words, outputs, &mut [camera; Output::ALL.len()], overlays);
    }

    /// Places an asset in an overlay's next slots: at the origin, with a scale of 1 and joint coordinates of 0.
    pub fn spawn(&mut self, overlay: u32, asset: AssetHandle) -> Result<Placement, Error> {
        self.library.owner().check(asset.owner)?;
        require(overlay < self.settings.overlays, "the overlay's index")?;
        let (length, slots) = (self.settings.slots_per_overlay, self.quads(Buffer::Slots));
        let end = (overlay + 1) * length;
        let first = (end - length..end)
            .find(|&slot| decode::<Slot<Host>>(&slots[slot as usize * SLOT_QUADS..]).part.0 == NONE);
        let first = first
            .filter(|first| end - first >= asset.parts)
            .ok_or(Error::OverlayFull { overlay, parts: asset.parts })?;
        for part in 0..asset.parts {
            let slot = Slot {
                part: Uint(asset.address + part * PART_STRIDE),
                first: Uint(first),
                parts: Uint(asset.parts),
                ..Slot::EMPTY
            };
            put(&mut slots[(first + part) as usize * SLOT_QUADS..], slot);
        }
        [Field::Base, Field::Scale]
            .into_iter()
            .for_each(|field| self.set_field(first, field, field.at_rest()));
        self.features = self.features.union(asset.features);
        Ok(Placement { owner: Owner::of(self.words), asset, first })
    }

    /// Sets the rigid pose of a placement's base, from which its parts follow by their joints.
    pub fn set_base(&mut self, placement: Placement, base: Pose) -> Result<(), Error> {
        Owner::of(self.words).check(placement.owner)?;
        require(is_valid_pose::<Host>(base.into()).0, "the pose")?;
        self.set_field(placement.first, Field::Base, base.0.as_flattened());
        Ok(())
    }

    /// Sets a placement's scale along the axes of its base.
    pub fn set_scale(&mut self, placement: Placement, scale: [f32; 3]) -> Result<(), Error> {
        Owner::of(self.words).check(placement.owner)?;
        require(is_valid_scale::<Host>(scale.into()).0, "the scale")?;
        self.set_field(placement.first, Field::Scale, &scale);
        Ok(())
    }

    /// Sets a placement's joint coordinates, in radians or metres, in the order of its parts.
    pub fn set_joints(&mut self, placement: Placement, coordinates: &[f32]) -> Result<(), Error> {
        Owner::of(self.words).check(placement.owner)?;
        let (Placement { asset, first, .. }, library) = (placement, self.library);
        let joints = (0..asset.parts).filter(|part| {
            decode::<Part<Host>>(library.built_from(asset.address + part * PART_STRIDE)).moves()
        });
        require(joints.clone().count() == coordinates.len(), "the number of joint coordinates")?;
        require(
            coordinates.iter().all(|&value| is_valid_joint::<Host>(value.into()).0),
            "a joint coordinate",
        )?;
        joints
            .zip(coordinates)
            .for_each(|(part, &value)| self.set_field(first + part, Field::Joint, &[value]));
        Ok(())
    }

    /// Renders a frame from everything as it is now set.
    // Inline, so that only programs which call it compile the kernels.
    #[inline]
    pub fn render(&mut self) -> Result<(), Error> {
        let (settings, words) = (&self.settings, Cell::from_mut(self.words).as_slice_of_cells());
        let camera_state_stride = Uint(CameraState::length(settings.overlays as usize) as u32 / 4);
        let constants = FrameConstants { camera_state_stride, ..settings.constants() };
        let mut buffers = Buffers {
            library: self.library,
            words: self.buffers.clone().map(|range| &words[range]),
            parameters: [0; _],
        };
        let mut launch = |kernel: Kernel, parameters: &Parameters<Host>| {
            buffers.parameters = parameters.words();
            for index in 0..parameters.threads.0 {
                let l = Scalar::<_, Ieee>::new(&buffers);
                l.outlined(|l| match kernel.traces() {
                    true => kernel.run_direct(l, &Walker::DEFAULT, Uint(index)),
                    false => kernel.run_placing(l, Uint(index)),
                });
            }
        };
        let [cameras, overlays] = [settings.cameras, settings.overlays].map(|count| Span::of(0..count));
        // A span is all of these kernels' arguments that is not zero.
        for (kernel, span) in
            [(Kernel::Views, cameras), (Kernel::Kinematics, overlays), (Kernel::Place, overlays)]
        {
            launch(kernel, &Parameters::new(settings.threads(kernel), constants, span));
        }
        for pass in TreePass::all(overlays, constants.tree_leaves.0, Uint(NONE)) {
            launch(Kernel::PartTree, &Parameters::new(settings.overlays * pass.nodes().0, constants, pass));
        }
        for kernel in settings.output_kernels(self.features, settings.outputs) {
            launch(kernel, &Parameters::new(settings.threads(kernel), constants, cameras));
        }
        let [hidden, layered] = [Fault::Slot, Fault::Layers]
            .map(|fault| buffers.words[Buffer::Faults.index()][fault as usize].take());
        let hidden = hidden.checked_sub(1);
        require(layered == 0, "the number of translucent surfaces along a ray")?;
        let length = settings.slots_per_overlay;
        hidden.map_or(Ok(()), |slot| Err(Error::HiddenPart { overlay: slot / length, slot: slot % length }))
    }

    /// The words of an output of the last frame, camera by camera.
    ///
    /// # Panics
    /// If the settings lack that output.
    pub fn words(&self, output: Output) -> &[u32] {
        assert!(self.settings.outputs.contains(output), "the settings lack this output");
        &self.words[self.buffers[Buffer::Output(output).index()].clone()]
    }

    fn buffer(&mut self, buffer: Buffer) -> &mut [u32] {
        &mut self.words[self.buffers[buffer.index()].clone()]
    }

    fn quads(&mut self, buffer: Buffer) -> &mut [Quad] {
        self.buffer(buffer).as_chunks_mut().0
    }

    fn set_field(&mut self, slot: u32, field: Field, values: &[f32]) {
        let start = (slot * SlotPose::<Host>::QUADS * 4 + field.words().start) as usize;
        self.buffer(Buffer::Poses)[start..][..values.len()].copy_from_slice(bytemuck::cast_slice(values));
    }
}

/// Each buffer's range within a memory of `given` words.
fn lay_out(settings: &Settings, given: usize) -> Result<[Range<usize>; Buffer::COUNT], Error> {
    let camera_states =
        u128::from(settings.cameras) * CameraState::length(settings.overlays as usize) as u128;
    let (mut buffers, mut end) = ([const { 0..0 }; Buffer::COUNT], 0);
    for (buffer, words) in settings.buffer_words() {
        let start = end;
        end += if buffer == Buffer::Rigs { camera_states } else { words };
        buffers[buffer.index()] = start as usize..end as usize;
    }
    let given = given.min(u32::MAX as usize) as u64;
    if end > given.into() {
        let needed = u64::try_from(4 * end).unwrap_or(u64::MAX);
        return Err(Error::Capacity { purpose: "the renderer", needed, given: 4 * given });
    }
    Ok(buffers)
}
