//! What each camera sees and produces.

use super::Renderer;
use crate::{Error, SceneHandle, Settings, host};
use bitray_core::ids::IdLayout;
use bitray_core::lanes::{Float, Uint};
use bitray_core::layout::{self, Buffer};
use bitray_core::math::pow2;
use bitray_core::{Output, Outputs};
use std::ops::Range;

#[derive(Clone)]
struct Rig {
    scene: SceneHandle,
    /// The scene whose lights and background it uses, if not its own.
    environment: Option<SceneHandle>,
    outputs: Outputs,
    overlays: Vec<u32>,
    exposure: f32,
    reset: bool,
}

pub struct Rigs {
    rigs: Vec<Rig>,
    /// Whether the device's copy is out of date.
    changed: bool,
    /// Whether a caller has changed any since the film's last frame.
    pub is_edited: bool,
    /// The cameras that have outputs, while a batch is rendered in parts.
    part: Option<Range<u32>>,
    /// That copy, and the quads in each of its rigs.
    words: Vec<u32>,
    pub stride: u32,
}

impl Rig {
    fn new(scene: &SceneHandle, settings: &Settings) -> Self {
        Self {
            scene: scene.clone(),
            environment: None,
            outputs: settings.outputs,
            overlays: Vec::new(),
            exposure: 1.0,
            reset: false,
        }
    }
}

impl Rigs {
    pub fn new(scene: &SceneHandle, settings: &Settings) -> Self {
        Self {
            rigs: vec![Rig::new(scene, settings); settings.cameras as usize],
            changed: true,
            is_edited: false,
            part: None,
            words: Vec::new(),
            stride: 0,
        }
    }

    pub fn resize(&mut self, settings: &Settings) {
        let newcomer = Rig { reset: settings.has_flow(), ..Rig::new(&self.rigs[0].scene, settings) };
        self.rigs.resize(settings.cameras as usize, newcomer);
        self.changed = true;
    }

    pub fn check(&self, camera: u32) -> Result<(), Error> {
        let count = self.rigs.len();
        Error::require((camera as usize) < count, "the camera's index", camera, format_args!("below {count}"))
    }

    fn change(&mut self, camera: u32) -> Result<&mut Rig, Error> {
        self.check(camera)?;
        (self.changed, self.is_edited) = (true, true);
        Ok(&mut self.rigs[camera as usize])
    }

    fn having(&self, output: Output) -> impl Iterator<Item = u32> {
        self.rigs
            .iter()
            .zip(0..)
            .filter_map(move |(rig, camera)| rig.outputs.contains(output).then_some(camera))
    }

    /// Fails if a camera with a table of rays would have flow among these outputs, or else among its own.
    pub fn refuse_flow(&self, camera: u32, outputs: Option<Outputs>) -> Result<(), Error> {
        if outputs.unwrap_or(self.rigs[camera as usize].outputs).intersects(Outputs::FLOW) {
            return Err(Error::Misuse(
                "a table of rays has no optical flow; leave it out of that camera's outputs",
            ));
        }
        Ok(())
    }

    pub fn restrict(&mut self, part: Option<Range<u32>>) {
        (self.part, self.changed) = (part, true);
    }

    pub fn clear_resets(&mut self) {
        for rig in &mut self.rigs {
            self.changed |= std::mem::take(&mut rig.reset);
        }
    }
}

impl Renderer {
    /// Gives a camera another scene of the same device. That also [resets](Self::reset) it.
    pub fn set_scene(&mut self, camera: u32, scene: &SceneHandle) -> Result<(), Error> {
        self.check_scene(scene)?;
        self.rigs.check(camera)?;
        if self.rigs.rigs[camera as usize].scene != *scene {
            self.rigs.change(camera)?.scene = scene.clone();
            self.features = self.features.union(scene.features);
            self.reset(camera)?;
        }
        Ok(())
    }

    /// Lights a camera's world with another scene's lights, ambient light and background, or again with its own.
    /// That scene need have no instances.
    pub fn set_environment(&mut self, camera: u32, scene: Option<&SceneHandle>) -> Result<(), Error> {
        scene.map_or(Ok(()), |scene| self.check_scene(scene))?;
        self.rigs.change(camera)?.environment = scene.cloned();
        Ok(())
    }

    fn check_scene(&self, scene: &SceneHandle) -> Result<(), Error> {
        self.require_own(scene.store(), "scene was loaded on another device")
    }

    /// Chooses which of the renderer's [outputs](Settings::outputs) a camera produces.
    pub fn set_outputs(&mut self, camera: u32, outputs: impl Into<Outputs>) -> Result<(), Error> {
        let (outputs, offered) = (outputs.into(), self.settings.outputs);
        let known = outputs.without(offered).is_empty();
        Error::require(
            known,
            "the camera's outputs",
            format_args!("{outputs:?}"),
            format_args!("among {offered:?}"),
        )?;
        self.rigs.check(camera)?;
        if self.sensors.has_table(camera) {
            self.rigs.refuse_flow(camera, Some(outputs))?;
        }
        self.rigs.change(camera)?.outputs = outputs;
        Ok(())
    }

    /// The cameras that the next frame will have in an output, in order.
    pub fn cameras_with(&self, output: Output) -> impl Iterator<Item = u32> {
        self.rigs.having(output)
    }

    /// Chooses the overlays that a camera sees, in all its outputs. At first it sees none.
    pub fn set_overlays(&mut self, camera: u32, overlays: &[u32]) -> Result<(), Error> {
        overlays.iter().try_for_each(|&overlay| self.overlays.check(overlay))?;
        let seen = &mut self.rigs.change(camera)?.overlays;
        seen.clear();
        seen.extend_from_slice(overlays);
        Ok(())
    }

    /// Sets the factor on a camera's radiance before it is encoded as colour. At first it is 1.
    pub fn set_exposure(&mut self, camera: u32, exposure: f32) -> Result<(), Error> {
        Error::require((0.0..=pow2(30)).contains(&exposure), "the exposure", exposure, "from 0 to 2^30")?;
        self.rigs.change(camera)?.exposure = exposure;
        Ok(())
    }

    /// Makes a camera's next frame its own previous one, overlays included, so that a teleport shows no flow.
    /// It also drops that camera's temporal history.
    pub fn reset(&mut self, camera: u32) -> Result<(), Error> {
        self.rigs.check(camera)?;
        if self.settings.has_flow() {
            self.rigs.change(camera)?.reset = true;
        }
        Ok(())
    }

    /// How a camera's instance ids are laid out.
    pub fn ids(&self, camera: u32) -> Result<IdLayout, Error> {
        self.rigs.check(camera)?;
        let scene_instances = self.rigs.rigs[camera as usize].scene.instance_count();
        Ok(IdLayout { scene_instances, slots_per_overlay: self.settings.slots_per_overlay })
    }

    /// Brings the device's copy of the rigs up to date.
    pub(super) fn upload_rigs(&mut self) -> Result<(), Error> {
        let Rigs { rigs, changed: true, words, stride, part, .. } = &mut self.rigs else { return Ok(()) };
        let most_overlays = rigs.iter().map(|rig| rig.overlays.len()).max().unwrap_or(0);
        let length = layout::Rig::length(most_overlays);
        let total = length.saturating_mul(rigs.len());
        Error::require(
            total <= u32::MAX as usize,
            "the most overlays on one camera",
            most_overlays,
            "smaller, for this many cameras",
        )?;
        *stride = length as u32 / 4;
        if words.len() != total {
            *words = host::zeroed(total, "the cameras' lists of overlays")?;
        }

        let mut counts = [0; Output::ALL.len()];
        for ((rig, words), camera) in rigs.iter().zip(words.chunks_exact_mut(length)).zip(0..) {
            let lighting = rig.environment.as_ref().unwrap_or(&rig.scene);
            let head = layout::Rig {
                scene: Uint(rig.scene.address()),
                environment: Uint(lighting.environment_address()),
                exposure: Float::from(rig.exposure).tidy(),
                reset: Uint(rig.reset.into()),
                overlay_count: Uint(rig.overlays.len() as u32),
                sources: [&rig.scene, lighting].map(|scene| Uint(scene.sources_address())),
            };
            let is_shown = part.as_ref().is_none_or(|part| part.contains(&camera));
            head.write(
                words,
                if is_shown { rig.outputs } else { Outputs::default() },
                &mut counts,
                &rig.overlays,
            );
        }
        self.queue.reserve(Buffer::Rigs, total)?;
        self.queue.write(Buffer::Rigs, 0, words)?;
        self.rigs.changed = false;
        self.layout_is_stale = true;
        Ok(())
    }

    /// Works out which cameras each output holds.
    pub(super) fn list_cameras(&mut self) {
        if std::mem::take(&mut self.layout_is_stale) {
            for output in self.settings.outputs.iter() {
                let cameras = &mut self.layout.cameras[output as usize];
                cameras.clear();
                cameras.extend(self.rigs.having(output));
            }
        }
    }

    /// Sizes the outputs for the cameras that have them.
    pub(super) fn lay_out_frame(&mut self) -> Result<(), Error> {
        self.list_cameras();
        self.layout.gathered = None;
        self.settings.outputs.iter().try_for_each(|output| {
            self.queue.reserve(Buffer::Output(output), self.layout.words(&self.settings, output))
        })
    }
}
