//! The renderer's calls that set its world, or read back what was set.

use super::{Placement, Renderer, Rotations, Selection, Target};
use crate::{
    AssetHandle, Atmosphere, Error, Focus, Input, Lens, LightChange, Look, Motion, Noise, SceneHandle,
    Settings, Subject,
};
use bitray_core::ids::IdLayout;
use bitray_core::shader::ShaderProgram;
use bitray_core::{Camera, Fidelity, Output, Outputs, Pose, Setting};
use bitray_scene::Material;

/// # Shading and clipping
impl Renderer {
    /// Changes how much work goes into colour. It needs the direct integrator, and an output of colour.
    pub fn set_fidelity(&mut self, fidelity: Fidelity) -> Result<(), Error> {
        self.world.reconfigure(Setting::Fidelity, Settings { fidelity, ..*self.settings() })
    }

    /// Has the Whitted tracer pass each hit through a recorded [`Shading`](bitray_core::integrators::Shading).
    pub fn set_shading(&mut self, shading: Option<ShaderProgram>) -> Result<(), Error> {
        self.world.set_shading(shading)
    }

    /// Changes the depths, in metres, between which pixels see. It needs an output other than probes.
    pub fn set_clip(&mut self, near: f32, far: f32) -> Result<(), Error> {
        self.world.reconfigure(Setting::Near, Settings { near, far, ..*self.settings() })
    }
}

/// # Cameras
impl Renderer {
    /// Sets every camera.
    ///
    /// Blur sample i of N interpolates the 12 numbers linearly, at (i + 0.5) / N of the way from shutter open to close.
    /// Giving the previous cameras cancels any earlier [`reset`](Self::reset).
    pub fn set_cameras<'a>(&mut self, cameras: impl Into<Motion<'a, Camera>>) -> Result<(), Error> {
        self.world.set_cameras(self.executor.queue(), cameras.into())
    }

    /// Sets one camera, which stands still during the exposure.
    pub fn set_camera(&mut self, index: u32, camera: Camera) -> Result<(), Error> {
        self.world.set_camera(self.executor.queue(), index, camera)
    }

    /// The cameras at shutter close. It waits for the device.
    pub fn cameras(&mut self) -> Result<Vec<Camera>, Error> {
        self.world.cameras(self.executor.queue())
    }

    /// Gives a camera another scene of the same device. That also [resets](Self::reset) it.
    pub fn set_scene(&mut self, camera: u32, scene: &SceneHandle) -> Result<(), Error> {
        self.world.set_scene(camera, scene)
    }

    /// Lights a camera's world with another scene's lights, ambient light and background, or again with its own.
    /// That scene need have no instances.
    pub fn set_environment(&mut self, camera: u32, scene: Option<&SceneHandle>) -> Result<(), Error> {
        self.world.set_environment(camera, scene)
    }

    /// Chooses which of the renderer's [outputs](Settings::outputs) a camera produces.
    pub fn set_outputs(&mut self, camera: u32, outputs: impl Into<Outputs>) -> Result<(), Error> {
        self.world.set_outputs(camera, outputs.into())
    }

    /// The cameras that the next frame will have in an output, in order.
    pub fn cameras_with(&self, output: Output) -> impl Iterator<Item = u32> {
        self.world.cameras_with(output)
    }

    /// Chooses the overlays that a camera sees, in all its outputs.
    ///
    /// Until the first call, each camera sees its [default](Settings::default_overlay). After it, a camera sees only
    /// those that it is given.
    pub fn set_overlays(&mut self, camera: u32, overlays: &[u32]) -> Result<(), Error> {
        self.world.set_overlays(camera, overlays)
    }

    /// Takes some parts out of a camera's world, such as the robot that carries it: out of its images, its shadows, its
    /// probes and the queries that name it. This replaces the camera's earlier list.
    pub fn set_excluded(
        &mut self,
        camera: u32,
        parts: impl IntoIterator<Item = impl Into<Selection>>,
    ) -> Result<(), Error> {
        self.world.set_excluded(camera, parts.into_iter().map(Into::into))
    }

    /// Sets the factor on a camera's radiance before it is encoded as colour. At first it is 1.
    pub fn set_exposure(&mut self, camera: u32, exposure: f32) -> Result<(), Error> {
        self.world.set_exposure(camera, exposure)
    }

    /// Makes a camera's next frame serve as its own previous frame, overlays included, so that a teleport shows no
    /// flow. It also drops that camera's temporal history.
    pub fn reset(&mut self, camera: u32) -> Result<(), Error> {
        self.world.reset(camera)
    }

    /// How a camera's instance ids are laid out.
    pub fn ids(&self, camera: u32) -> Result<IdLayout, Error> {
        self.world.ids(camera)
    }
}

/// # Sensors and random numbers
impl Renderer {
    /// Gives a camera a lens. At first it is a pinhole.
    pub fn set_lens(&mut self, camera: u32, lens: &Lens) -> Result<(), Error> {
        self.world.set_lens(camera, lens)
    }

    /// Gives a camera noise. At first it has none.
    pub fn set_noise(&mut self, camera: u32, noise: Noise) -> Result<(), Error> {
        self.world.set_noise(camera, noise)
    }

    /// Gives a camera depth of field, in the path tracer's colour. At first everything is sharp.
    pub fn set_focus(&mut self, camera: u32, focus: Focus) -> Result<(), Error> {
        self.world.set_focus(camera, focus)
    }

    /// Sets the key of a camera's random stream. At first it is the camera's index.
    ///
    /// Noise and paths depend on the seed, this, the frame's number and the pixel, and on nothing else.
    pub fn set_stream(&mut self, camera: u32, stream: u32) -> Result<(), Error> {
        self.world.set_stream(camera, stream)
    }

    /// Sets the seed of all noise and all paths. At first it is 0.
    pub fn set_seed(&mut self, seed: u64) {
        self.world.set_seed(seed);
    }

    /// The number of the next frame. It starts at 0, and each launch adds 1 unless the renderer is progressive.
    pub fn frame_number(&self) -> u32 {
        self.world.frame_number()
    }

    /// Sets the number of the next frame, to replay its noise.
    pub fn set_frame_number(&mut self, number: u32) {
        self.world.set_frame_number(number);
    }
}

/// # Placements and their poses
impl Renderer {
    /// Places an asset in the first free run of an overlay's slots: at the origin, with a scale of 1 and
    /// joint coordinates of 0. Its parts' [ids](Self::ids) follow from those slots, and never change.
    pub fn spawn(&mut self, overlay: u32, asset: &AssetHandle) -> Result<Placement, Error> {
        self.world.spawn(self.executor.queue(), overlay, asset)
    }

    /// Removes a placement.
    pub fn despawn(&mut self, placement: Placement) -> Result<(), Error> {
        self.world.despawn(placement)
    }

    /// Swaps a placement's asset, and returns the new placement. It keeps the old one's first slot if it fits there,
    /// and the old scale and base (or first part's pose). Its joint coordinates are 0.
    pub fn replace(&mut self, placement: Placement, asset: &AssetHandle) -> Result<Placement, Error> {
        self.world.replace(self.executor.queue(), placement, asset)
    }

    /// Every placement, by overlay and then by slot: the order of the rows that [`All`](super::All) takes.
    pub fn placements(&self) -> impl Iterator<Item = Placement> {
        self.world.placements()
    }

    /// Sets the rigid pose of each target's base, from which its parts follow by their joints.
    ///
    /// During the exposure a base moves at a constant twist, the shorter way round.
    pub fn set_base<'a>(
        &mut self,
        target: impl Into<Target>,
        bases: impl Into<Motion<'a, Pose>>,
    ) -> Result<(), Error> {
        self.world.set_base(self.executor.queue(), target.into(), bases.into())
    }

    /// Sets each target's scale along the axes of its base, or of each part where those are posed directly.
    pub fn set_scale<'a>(
        &mut self,
        target: impl Into<Target>,
        scales: impl Into<Motion<'a, [f32; 3]>>,
    ) -> Result<(), Error> {
        self.world.set_scale(self.executor.queue(), target.into(), scales.into())
    }

    /// Sets each target's joint coordinates, in radians or metres, in the order of its parts.
    ///
    /// During the exposure they change linearly, so a propeller keeps every turn.
    pub fn set_joints<'a>(
        &mut self,
        target: impl Into<Target>,
        coordinates: impl Into<Motion<'a, f32>>,
    ) -> Result<(), Error> {
        self.world.set_joints(self.executor.queue(), target.into(), coordinates.into())
    }

    /// Sets the rigid world pose of every part of each target, as a physics engine reports them. They replace the base
    /// and joints until [`set_base`](Self::set_base). Switching between the two modes shows no flow.
    pub fn set_part_poses<'a>(
        &mut self,
        target: impl Into<Target>,
        poses: impl Into<Motion<'a, Pose>>,
    ) -> Result<(), Error> {
        self.world.set_part_poses(self.executor.queue(), target.into(), poses.into())
    }

    /// Like [`set_part_poses`](Self::set_part_poses), with transforms that may also scale and shear, as an animation's
    /// nodes do. During an exposure, those that are not rigid change linearly.
    pub fn set_part_transforms<'a>(
        &mut self,
        target: impl Into<Target>,
        transforms: impl Into<Motion<'a, Pose>>,
    ) -> Result<(), Error> {
        self.world.set_part_transforms(self.executor.queue(), target.into(), transforms.into())
    }

    /// Like [`set_part_poses`](Self::set_part_poses) in all overlays, straight from a simulator's arrays.
    ///
    /// The arrays hold the same number of bodies for each overlay. `bodies` has the index of a body for each of an
    /// overlay's first slots, and other bodies are not read. A placement that lies beyond those, or whose indices are
    /// `u32::MAX`, stays as it is.
    pub fn gather_part_poses<'a>(
        &mut self,
        positions: impl Into<Motion<'a, [f32; 3]>>,
        rotations: Rotations,
        bodies: &[u32],
    ) -> Result<(), Error> {
        self.world.gather_part_poses(self.executor.queue(), positions.into(), rotations, bodies)
    }

    /// Like [`set_cameras`](Self::set_cameras), from the same kind of arrays. Each world has these cameras in turn, and
    /// each is given in the frame of its own one of `bodies`. To differ by world, give those of all worlds.
    pub fn gather_cameras<'a>(
        &mut self,
        positions: impl Into<Motion<'a, [f32; 3]>>,
        rotations: Rotations,
        bodies: &[u32],
        cameras: &[Camera],
    ) -> Result<(), Error> {
        self.world.gather_cameras(self.executor.queue(), positions.into(), rotations, bodies, cameras)
    }

    /// Sets the world pose of each of each target's parts for the first blur sample, then for the second, and
    /// so on. Colour uses them until that target's base, joints or parts are set again, so call this last.
    /// Under a rolling shutter they are for each of its steps, and every image output uses them.
    pub fn set_sample_poses<'a>(
        &mut self,
        target: impl Into<Target>,
        poses: impl Into<Input<'a, Pose>>,
    ) -> Result<(), Error> {
        self.world.set_sample_poses(self.executor.queue(), target.into(), poses.into())
    }
}

/// # Randomisation
impl Renderer {
    /// Sets every camera's change to its ambient light, background and exposure.
    pub fn set_atmospheres<'a>(
        &mut self,
        atmospheres: impl Into<Input<'a, Atmosphere>>,
    ) -> Result<(), Error> {
        self.world.set_atmospheres(self.executor.queue(), atmospheres.into())
    }

    /// Sets every camera's changes to its first `lights` lights, camera by camera. A scene with no lights has
    /// one, its headlight; changes to lights that a scene lacks do nothing. The fidelities `low` and `medium` refuse this.
    pub fn set_light_changes<'a>(
        &mut self,
        lights: u32,
        changes: impl Into<Input<'a, LightChange>>,
    ) -> Result<(), Error> {
        self.world.set_light_changes(self.executor.queue(), lights, changes.into())
    }

    /// Says which instances share a [`Look`], and which opaque materials looks can choose. Every look starts
    /// as the default. Call this once, and [`set_looks`](Self::set_looks) at each step.
    pub fn define_looks(
        &mut self,
        groups: &[impl AsRef<[Subject]>],
        palette: &[Material],
    ) -> Result<(), Error> {
        self.world.define_looks(self.executor.queue(), groups, palette)
    }

    /// Sets every camera's look for each [group](Self::define_looks), camera by camera.
    pub fn set_looks<'a>(&mut self, looks: impl Into<Input<'a, Look>>) -> Result<(), Error> {
        self.world.set_looks(self.executor.queue(), looks.into())
    }
}
