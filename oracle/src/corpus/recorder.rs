//! Renders a case's frames and keeps snapshots of them.

use crate::{Array, Snapshot};
use bitray_core::{Camera, Element};
use bitray_engine::{Device, Error, Flatten, Ray, RayHit, Renderer, Settings};
use bitray_scene::Scene;

/// A device, and what it has produced so far.
pub struct Recorder<'a> {
    pub device: &'a Device,
    pub frames: Vec<Snapshot>,
}

impl Recorder<'_> {
    /// A renderer with these cameras, each of which sees every overlay.
    pub fn open(&self, scene: &Scene, settings: Settings, cameras: &[Camera]) -> Result<Renderer, Error> {
        self.open_with(scene, Flatten::Auto, settings, cameras)
    }

    pub fn open_with(
        &self,
        scene: &Scene,
        flatten: Flatten,
        settings: Settings,
        cameras: &[Camera],
    ) -> Result<Renderer, Error> {
        let settings = Settings { cameras: cameras.len() as u32, ..settings };
        let mut renderer = Renderer::new(&self.device.load_with(scene, flatten)?, settings)?;
        // The temporal cases check the one kernel that small frames take, and the others the stages.
        if !settings.temporal {
            renderer.stage_small_tiles();
        }
        renderer.set_cameras(cameras)?;
        let overlays: Vec<_> = (0..settings.overlays).collect();
        (0..settings.cameras).try_for_each(|camera| renderer.set_overlays(camera, &overlays))?;
        Ok(renderer)
    }

    /// Records a frame.
    pub fn render(&mut self, renderer: &mut Renderer) -> Result<(), Error> {
        // Cases leave cameras unset on purpose.
        while renderer.take_warning().is_some() {}
        self.frames.push(renderer.render()?.into());
        Ok(())
    }

    /// Records the one frame of a new renderer.
    pub fn shoot(&mut self, scene: &Scene, settings: Settings, cameras: &[Camera]) -> Result<(), Error> {
        self.render(&mut self.open(scene, settings, cameras)?)
    }

    /// Like [`shoot`](Self::shoot), once with the scene flattened and once with it instanced.
    pub fn shoot_both_ways(
        &mut self,
        scene: &Scene,
        settings: Settings,
        cameras: &[Camera],
    ) -> Result<(), Error> {
        [Flatten::Always, Flatten::Never]
            .into_iter()
            .try_for_each(|flatten| self.render(&mut self.open_with(scene, flatten, settings, cameras)?))
    }

    /// Records the nearest hits of some rays, and whether they are occluded.
    pub fn cast(&mut self, renderer: &mut Renderer, rays: &[Ray]) -> Result<(), Error> {
        let hits = renderer.cast(rays)?;
        let floats =
            |hit: RayHit| [hit.distance, hit.normal[0], hit.normal[1], hit.normal[2]].map(f32::to_bits);
        let labels = |hit: RayHit| [hit.instance, hit.triangle, hit.class, hit.front.into()];
        let arrays = vec![
            Array::answers(
                "distance_and_normal",
                Element::F32,
                hits.iter().map(|hit| hit.map_or([0; 4], floats)),
            ),
            Array::answers("labels", Element::U32, hits.iter().map(|hit| hit.map_or([u32::MAX; 4], labels))),
            Array::answers(
                "occluded",
                Element::U32,
                renderer.occluded(rays)?.into_iter().map(|hit| [hit.into()]),
            ),
        ];
        self.frames.push(Snapshot { arrays });
        Ok(())
    }

    /// Records any other answers.
    pub fn note<const N: usize>(
        &mut self,
        name: &'static str,
        element: Element,
        values: impl IntoIterator<Item = [u32; N]>,
    ) {
        self.frames.push(Snapshot { arrays: vec![Array::answers(name, element, values)] });
    }
}
