//! The renderer's methods.

use crate::array::Array;
use crate::device::{AssetHandle, Device, SceneHandle, describe};
use crate::error::{Outcome, bad_input, parse, raise};
use crate::process::{Local, in_pool};
use crate::record::{Record, from_python, to_python};
use crate::rows::{collect, elements, pack, unpack};
use crate::sensors;
use crate::steps::{Moments, Steps, Wanted};
use bitray::ids::MISS;
use bitray::{
    Ball, Checkpoint, Focus, FreeSpace, Lens, OutputFormat, Outputs, Parts, Ray, RayBatch, RayHit, RayTable,
    RayWorlds, Selection, Settings, Subject, Target,
};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};
use std::sync::{Mutex, MutexGuard, TryLockError};

/// An asset in an overlay. It stops working once that is despawned or replaced.
#[pyclass(frozen, eq, hash, from_py_object, module = "bitray")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Placement(bitray::Placement);

#[pymethods]
impl Placement {
    /// The index of its overlay.
    #[getter]
    fn overlay(&self) -> u32 {
        self.0.overlay()
    }

    /// The slot of its first part; the others follow.
    #[getter]
    fn slot(&self) -> u32 {
        self.0.slot()
    }

    fn __repr__(&self) -> String {
        format!("Placement(overlay={}, slot={})", self.overlay(), self.slot())
    }
}

fn target(placement: Option<Placement>) -> Target {
    placement.map_or(Target::All, |placement| placement.0.into())
}

/// The ends of a range of slots; or else one placement, or all.
#[derive(FromPyObject)]
enum Chosen {
    Slots(u32, u32),
    Of(Option<Placement>),
}

impl From<Chosen> for Parts {
    fn from(chosen: Chosen) -> Self {
        match chosen {
            Chosen::Slots(start, end) => Self::Slots(start..end),
            Chosen::Of(placement) => target(placement).into(),
        }
    }
}

#[pyclass(frozen, module = "bitray._native")]
pub struct Renderer(Local<Mutex<Steps>>);

impl Renderer {
    fn each<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        set: impl Fn(&mut bitray::Renderer, T) -> Result<(), bitray::Error>,
    ) -> Outcome<()> {
        let renderer = &mut self.steps()?.renderer;
        Ok(items.into_iter().try_for_each(|item| set(renderer, item))?)
    }

    fn steps(&self) -> PyResult<MutexGuard<'_, Steps>> {
        self.0.get()?.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                raise::BusyError::new_err("another thread is using this renderer; give each thread its own")
            }
            TryLockError::Poisoned(_) => raise::DriverError::new_err("this renderer crashed earlier"),
        })
    }
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(py: Python, scene: &SceneHandle, settings: &Bound<PyAny>) -> Outcome<Self> {
        let (scene, settings) = (scene.0.get()?, from_python(settings)?);
        let renderer = in_pool(py, || bitray::Renderer::new(scene, settings))?;
        Ok(Self(Local::new(Mutex::new(Steps::new(renderer)?))))
    }

    fn settings<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        to_python(py, self.steps()?.renderer.settings())
    }

    fn place(&self) -> PyResult<(i32, i32)> {
        Ok(self.steps()?.place().into())
    }

    fn cuda_stream(&self) -> PyResult<Option<u64>> {
        Ok(self.steps()?.renderer.cuda_stream())
    }

    fn resize(&self, width: u32, height: u32, cameras: u32) -> Outcome<()> {
        Ok(self.steps()?.reconfigure().resize(width, height, cameras)?)
    }

    fn set_fidelity(&self, fidelity: &str) -> Outcome<()> {
        self.steps()?.reconfigure().set_fidelity(parse(fidelity)?)?;
        Ok(())
    }

    fn set_clip(&self, near: f32, far: f32) -> Outcome<()> {
        Ok(self.steps()?.renderer.set_clip(near, far)?)
    }

    fn set_cameras(&self, cameras: Moments) -> Outcome<()> {
        self.steps()?.send(&cameras, |renderer, motion| renderer.set_cameras(motion))
    }

    fn set_camera(&self, index: u32, camera: [f32; 12]) -> Outcome<()> {
        Ok(self.steps()?.renderer.set_camera(index, camera.into())?)
    }

    fn set_scene(&self, cameras: Vec<u32>, scene: &SceneHandle) -> Outcome<()> {
        let scene = scene.0.get()?;
        self.each(cameras, |renderer, camera| renderer.set_scene(camera, scene))
    }

    fn set_outputs(&self, cameras: Vec<u32>, outputs: &Bound<PyAny>) -> Outcome<()> {
        let (outputs, mut steps) = (from_python::<Outputs>(outputs)?, self.steps()?);
        Ok(cameras.into_iter().try_for_each(|camera| steps.reconfigure().set_outputs(camera, outputs))?)
    }

    fn set_overlays(&self, cameras: Vec<u32>, overlays: Vec<u32>) -> Outcome<()> {
        self.each(cameras, |renderer, camera| renderer.set_overlays(camera, &overlays))
    }

    fn set_exposure(&self, cameras: Vec<u32>, exposures: Vec<f32>) -> Outcome<()> {
        self.each(cameras.into_iter().zip(exposures), |renderer, (camera, value)| {
            renderer.set_exposure(camera, value)
        })
    }

    fn set_environment(&self, cameras: Vec<u32>, scene: Option<&SceneHandle>) -> Outcome<()> {
        let scene = scene.map(|scene| scene.0.get()).transpose()?;
        self.each(cameras, |renderer, camera| renderer.set_environment(camera, scene))
    }

    fn set_lens(&self, cameras: Vec<u32>, kind: &str, parameters: Vec<f32>) -> Outcome<()> {
        let lens = sensors::lens(kind, &parameters)?;
        self.each(cameras, |renderer, camera| renderer.set_lens(camera, &lens))
    }

    fn set_rays(&self, cameras: Vec<u32>, device: &Device, directions: &[u8], origins: &[u8]) -> Outcome<()> {
        let Settings { width, height, .. } = *self.steps()?.renderer.settings();
        let table = RayTable { width, height, directions: unpack(directions)?, origins: unpack(origins)? };
        let lens = Lens::Table(device.0.get()?.load_rays(&table)?);
        self.each(cameras, |renderer, camera| renderer.set_lens(camera, &lens))
    }

    fn set_noise(&self, cameras: Vec<u32>, noise: &Bound<PyAny>) -> Outcome<()> {
        let noise = from_python(noise)?;
        self.each(cameras, |renderer, camera| renderer.set_noise(camera, noise))
    }

    fn set_streams(&self, cameras: Vec<u32>, streams: Vec<u32>) -> Outcome<()> {
        self.each(cameras.into_iter().zip(streams), |renderer, (camera, stream)| {
            renderer.set_stream(camera, stream)
        })
    }

    fn set_seed(&self, seed: &Bound<PyAny>) -> Outcome<()> {
        let seed = whole("seed", seed)?;
        Ok(self.steps().map(|mut steps| steps.renderer.set_seed(seed))?)
    }

    fn frame_number(&self) -> PyResult<u32> {
        Ok(self.steps()?.renderer.frame_number())
    }

    fn set_frame_number(&self, number: u32) -> PyResult<()> {
        self.steps().map(|mut steps| steps.renderer.set_frame_number(number))
    }

    fn set_atmospheres(&self, rows: Moments) -> Outcome<()> {
        self.steps()?.send(&rows, |renderer, rows| renderer.set_atmospheres(rows.close))
    }

    fn set_light_changes(&self, lights: u32, rows: Moments) -> Outcome<()> {
        self.steps()?.send(&rows, |renderer, rows| renderer.set_light_changes(lights, rows.close))
    }

    /// Each group is its instances, its slots and its classes.
    fn define_looks(&self, groups: Vec<[Vec<u32>; 3]>, palette: &Bound<PyAny>) -> Outcome<()> {
        let subjects = |lists: [Vec<u32>; 3]| -> Vec<_> {
            let kinds = [Subject::Instance, Subject::Slot, Subject::Class];
            lists.into_iter().zip(kinds).flat_map(|(list, kind)| list.into_iter().map(kind)).collect()
        };
        let (py, groups) = (palette.py(), groups.into_iter().map(subjects).collect::<Vec<_>>());
        let (palette, renderer): (Vec<_>, _) = (from_python(palette)?, &mut self.steps()?.renderer);
        in_pool(py, || renderer.define_looks(&groups, &palette))
    }

    fn set_looks(&self, rows: Moments) -> Outcome<()> {
        self.steps()?.send(&rows, |renderer, rows| renderer.set_looks(rows.close))
    }

    fn reset(&self, cameras: Vec<u32>) -> Outcome<()> {
        self.each(cameras, bitray::Renderer::reset)
    }

    fn scene_instances(&self, camera: u32) -> Outcome<u32> {
        Ok(self.steps()?.renderer.ids(camera)?.scene_instances)
    }

    fn spawn(&self, overlay: u32, asset: &AssetHandle) -> Outcome<Placement> {
        Ok(Placement(self.steps()?.renderer.spawn(overlay, asset.0.get()?)?))
    }

    fn despawn(&self, placement: Placement) -> Outcome<()> {
        Ok(self.steps()?.renderer.despawn(placement.0)?)
    }

    fn replace(&self, placement: Placement, asset: &AssetHandle) -> Outcome<Placement> {
        Ok(Placement(self.steps()?.renderer.replace(placement.0, asset.0.get()?)?))
    }

    fn placements(&self) -> PyResult<Vec<Placement>> {
        Ok(self.steps()?.renderer.placements().map(Placement).collect())
    }

    fn set_base(&self, placement: Option<Placement>, poses: Moments) -> Outcome<()> {
        self.steps()?.send(&poses, |renderer, motion| renderer.set_base(target(placement), motion))
    }

    fn set_scale(&self, placement: Option<Placement>, scales: Moments) -> Outcome<()> {
        self.steps()?.send(&scales, |renderer, motion| renderer.set_scale(target(placement), motion))
    }

    fn set_joints(&self, placement: Option<Placement>, coordinates: Moments) -> Outcome<()> {
        self.steps()?.send(&coordinates, |renderer, motion| renderer.set_joints(target(placement), motion))
    }

    fn set_part_poses(&self, placement: Option<Placement>, poses: Moments) -> Outcome<()> {
        self.steps()?.send(&poses, |renderer, motion| renderer.set_part_poses(target(placement), motion))
    }

    fn set_part_transforms(&self, placement: Option<Placement>, transforms: Moments) -> Outcome<()> {
        self.steps()?
            .send(&transforms, |renderer, motion| renderer.set_part_transforms(target(placement), motion))
    }

    fn set_vertices(&self, parts: Chosen, positions: Moments) -> Outcome<()> {
        self.steps()?.send(&positions, |renderer, motion| renderer.set_vertices(parts, motion))
    }

    fn set_vertices_with_normals(&self, parts: Chosen, inputs: [Moments; 2]) -> Outcome<()> {
        self.steps()?.send_all(&inputs, |renderer, it| {
            Ok(renderer.set_vertices_with_normals(parts, it.get(0)?, it.get(1)?)?)
        })
    }

    fn set_heights(&self, parts: Chosen, heights: Moments) -> Outcome<()> {
        self.steps()?.send(&heights, |renderer, motion| renderer.set_heights(parts, motion))
    }

    fn set_rigs(&self, parts: Chosen, inputs: [Moments; 2]) -> Outcome<()> {
        self.steps()?
            .send_all(&inputs, |renderer, it| Ok(renderer.set_rigs(parts, it.get(0)?, it.get(1)?)?))
    }

    fn set_posture(&self, placement: Option<Placement>, inputs: [Moments; 3]) -> Outcome<()> {
        self.steps()?.send_all(&inputs, |renderer, it| {
            Ok(renderer.set_posture_from(target(placement), it.get(0)?, it.get(1)?, it.get(2)?)?)
        })
    }

    fn set_sample_poses(&self, placement: Option<Placement>, poses: Moments) -> Outcome<()> {
        self.steps()?
            .send(&poses, |renderer, motion| renderer.set_sample_poses(target(placement), motion.close))
    }

    fn gather_part_poses(
        &self,
        py: Python,
        positions: Moments,
        rotations: Moments,
        order: Option<&str>,
        bodies: &[u8],
    ) -> Outcome<()> {
        let bodies = unpack(bodies)?;
        self.steps()?.gather(py, &[positions, rotations], order, |renderer, positions, rotations| {
            renderer.gather_part_poses(positions, rotations, &bodies)
        })
    }

    fn gather_cameras(
        &self,
        py: Python,
        positions: Moments,
        rotations: Moments,
        order: Option<&str>,
        bodies: &[u8],
        cameras: &[u8],
    ) -> Outcome<()> {
        let (bodies, cameras) = (unpack(bodies)?, unpack(cameras)?);
        self.steps()?.gather(py, &[positions, rotations], order, |renderer, positions, rotations| {
            renderer.gather_cameras(positions, rotations, &bodies, &cameras)
        })
    }

    fn set_excluded(&self, cameras: Vec<u32>, parts: Vec<(Placement, Option<u32>)>) -> Outcome<()> {
        let select = |&(Placement(whole), part): &(Placement, Option<u32>)| {
            part.map_or(Selection::Whole(whole), |part| Selection::Part(whole, part))
        };
        self.each(cameras, |renderer, camera| renderer.set_excluded(camera, parts.iter().map(select)))
    }

    fn set_part_sizes(&self, placement: Option<Placement>, values: Moments) -> Outcome<()> {
        self.steps()?
            .send(&values, |renderer, values| renderer.set_part_sizes(target(placement), values.close))
    }

    fn set_part_colors(&self, placement: Option<Placement>, values: Moments) -> Outcome<()> {
        self.steps()?
            .send(&values, |renderer, values| renderer.set_part_colors(target(placement), values.close))
    }

    fn set_part_visibility(&self, placement: Option<Placement>, values: Moments) -> Outcome<()> {
        self.steps()?
            .send(&values, |renderer, values| renderer.set_part_visibility(target(placement), values.close))
    }

    fn set_part_geometries(&self, placement: Option<Placement>, values: Moments) -> Outcome<()> {
        self.steps()?
            .send(&values, |renderer, values| renderer.set_part_geometries(target(placement), values.close))
    }

    fn set_part_materials(&self, placement: Option<Placement>, values: Moments) -> Outcome<()> {
        self.steps()?
            .send(&values, |renderer, values| renderer.set_part_materials(target(placement), values.close))
    }

    fn define_part_geometries(&self, geometries: &AssetHandle) -> Outcome<()> {
        Ok(self.steps()?.renderer.define_part_geometries(geometries.0.get()?)?)
    }

    fn define_part_materials(&self, materials: &Bound<PyAny>) -> Outcome<()> {
        let (palette, renderer): (Vec<_>, _) = (from_python(materials)?, &mut self.steps()?.renderer);
        in_pool(materials.py(), || renderer.define_part_materials(&palette))
    }

    fn set_lights(&self, py: Python, count: u32, lights: &Bound<PyAny>) -> Outcome<()> {
        let (lights, renderer): (Vec<_>, _) = (from_python(lights)?, &mut self.steps()?.renderer);
        in_pool(py, || renderer.set_lights(count, &lights))
    }

    fn set_light_positions(&self, values: Moments) -> Outcome<()> {
        self.steps()?.send(&values, |renderer, values| renderer.set_light_positions(values.close))
    }

    fn set_light_directions(&self, values: Moments) -> Outcome<()> {
        self.steps()?.send(&values, |renderer, values| renderer.set_light_directions(values.close))
    }

    fn set_light_intensities(&self, values: Moments) -> Outcome<()> {
        self.steps()?.send(&values, |renderer, values| renderer.set_light_intensities(values.close))
    }

    fn set_light_shadows(&self, values: Moments) -> Outcome<()> {
        self.steps()?.send(&values, |renderer, values| renderer.set_light_shadows(values.close))
    }

    /// The next frame's cameras, shape and dtype for an output.
    fn layout(&self, output: &str) -> Outcome<(Vec<u32>, Vec<usize>, &'static str)> {
        let (output, steps) = (parse(output)?, self.steps()?);
        let cameras: Vec<_> = steps.renderer.cameras_with(output).collect();
        let format = steps.renderer.output_format();
        let shape = format.shape(steps.renderer.settings(), output, cameras.len()).collect();
        Ok((cameras, shape, format.dtype(output)))
    }

    fn set_output_format(&self, alpha: bool, color: &str, channels_first: bool, miss: f32) -> Outcome<()> {
        let format = OutputFormat { alpha, color: parse(color)?, channels_first, miss };
        Ok(self.steps().map(|mut steps| steps.renderer.set_output_format(format))?)
    }

    fn fence(&self, array: &Array) -> Outcome<()> {
        self.steps()?.fence(&array.0)
    }

    fn prepare(&self, py: Python) -> Outcome<()> {
        let renderer = &mut self.steps()?.renderer;
        in_pool(py, || renderer.prepare())
    }

    fn launch(&self, py: Python, outputs: Vec<Wanted>, progress: Option<Py<PyAny>>) -> Outcome<Vec<Array>> {
        self.steps()?.launch(py, outputs, progress)
    }

    fn resume(&self, py: Python, outputs: Vec<Wanted>, checkpoint: &[u8]) -> Outcome<Vec<Array>> {
        self.steps()?.resume(py, outputs, checkpoint)
    }

    fn checkpoint<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyBytes>> {
        let bytes = self.steps()?.query(py, usize::MAX, bitray::Renderer::checkpoint)?;
        Ok(PyBytes::new_with(py, bytes.len(), |copy| {
            copy.copy_from_slice(&bytes);
            Ok(())
        })?)
    }

    /// A renderer that has a checkpoint's frame.
    #[staticmethod]
    fn develop(py: Python, device: &Device, checkpoint: &[u8]) -> Outcome<Self> {
        let device = device.0.get()?;
        let renderer = in_pool(py, || Checkpoint::open(checkpoint)?.develop(device))?;
        Ok(Self(Local::new(Mutex::new(Steps::new(renderer)?))))
    }

    fn frame(&self, outputs: Vec<Wanted>) -> Outcome<Vec<Array>> {
        self.steps()?.frame(outputs)
    }

    fn fingerprint(&self, py: Python) -> Outcome<u64> {
        self.steps()?.query(py, usize::MAX, bitray::Renderer::fingerprint)
    }

    fn cameras<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyByteArray>> {
        pack(py, &self.steps()?.query(py, 0, bitray::Renderer::cameras)?)
    }

    fn plan<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        let plan = self.steps()?.renderer.plan()?;
        let fields = (
            describe(py, &plan.device)?,
            plan.integrator.name(),
            plan.samples,
            <(u32, u32)>::from(plan.traced_size),
            plan.cameras_per_part,
            plan.parts,
            plan.tile_samples,
            plan.output_bytes,
            plan.film_bytes,
            plan.tile_bytes,
            plan.to_string(),
        );
        Ok(py.import("bitray")?.call_method1("Plan", fields)?)
    }

    fn set_focus(&self, cameras: Vec<u32>, apertures: Vec<f32>, distances: Vec<f32>) -> Outcome<()> {
        let focuses =
            apertures.into_iter().zip(distances).map(|(aperture, distance)| Focus { aperture, distance });
        self.each(cameras.into_iter().zip(focuses), |renderer, (camera, focus)| {
            renderer.set_focus(camera, focus)
        })
    }

    fn set_spp(&self, spp: &Bound<PyAny>) -> Outcome<()> {
        Ok(self.steps()?.renderer.set_samples(whole("spp", spp)?)?)
    }

    fn accumulated_samples(&self) -> PyResult<u32> {
        Ok(self.steps()?.renderer.accumulated_samples())
    }

    fn reset_samples(&self) -> PyResult<()> {
        self.steps().map(|mut steps| steps.renderer.reset_samples())
    }

    fn sync(&self, py: Python) -> Outcome<()> {
        self.steps()?.sync(py)
    }

    fn cast<'py>(&self, py: Python<'py>, rays: &[u8], cameras: &[u8]) -> Outcome<Bound<'py, PyByteArray>> {
        let rays = read_rays(rays, cameras)?;
        let hits = self.steps()?.query(py, rays.len(), |renderer| renderer.cast(&rays))?;
        pack(py, &collect(hits.into_iter().map(hit_words))?)
    }

    fn occluded<'py>(
        &self,
        py: Python<'py>,
        rays: &[u8],
        cameras: &[u8],
    ) -> Outcome<Bound<'py, PyByteArray>> {
        let rays = read_rays(rays, cameras)?;
        pack(py, &self.steps()?.query(py, rays.len(), |renderer| renderer.occluded(&rays))?)
    }

    fn launch_cast(
        &self,
        origins: &Bound<Array>,
        directions: &Array,
        near: f32,
        far: f32,
        camera: Option<u32>,
        cameras: Option<&Array>,
    ) -> Outcome<Vec<Array>> {
        let (py, origins, mut steps) = (origins.py(), origins.get(), self.steps()?);
        let (place, arrays) = (steps.place(), [Some(origins), Some(directions), cameras]);
        let worlds = match cameras {
            Some(cameras) => RayWorlds::Each(cameras.0.input(place)?),
            None => camera.map_or(RayWorlds::All, RayWorlds::One),
        };
        let rays = RayBatch {
            near,
            far,
            worlds,
            ..RayBatch::new(origins.0.input(place)?, directions.0.input(place)?)
        };
        steps.cast(py, &rays, &arrays.into_iter().flatten().map(|array| &array.0).collect::<Vec<_>>())
    }

    fn are_clear<'py>(
        &self,
        py: Python<'py>,
        balls: &[u8],
        cameras: &[u8],
    ) -> Outcome<Bound<'py, PyByteArray>> {
        let ball =
            |([x, y, z, clearance], camera): ([f32; 4], u32)| Ball { center: [x, y, z], clearance, camera };
        let balls = collect(elements(balls).zip(elements(cameras)).map(ball))?;
        pack(py, &self.steps()?.query(py, balls.len(), |renderer| renderer.are_clear(&balls))?)
    }

    /// The columns are the spaces' regions, clearances, seeds and cameras.
    fn sample_free_spaces<'py>(
        &self,
        py: Python<'py>,
        columns: [Bound<'py, PyBytes>; 4],
        count: usize,
    ) -> Outcome<Bound<'py, PyByteArray>> {
        let [regions, clearances, seeds, cameras] = columns.each_ref().map(|column| column.as_bytes());
        let rows = elements(regions).zip(elements(clearances)).zip(elements(seeds).zip(elements(cameras)));
        let spaces = collect(rows.map(|((region, clearance), (seed, camera))| FreeSpace {
            region,
            clearance,
            seed,
            camera,
        }))?;
        let found =
            self.steps()?.query(py, usize::MAX, |renderer| renderer.sample_free_spaces(&spaces, count))?;
        pack(py, &found.concat())
    }
}

fn whole<T: Record>(name: &str, value: &Bound<PyAny>) -> Outcome<T> {
    let bits = 8 * size_of::<T>();
    from_python(value).map_err(|_| {
        bad_input(format_args!("{name} is {value:?}, but must be an integer from 0 to 2^{bits} - 1"))
    })
}

fn read_rays(rays: &[u8], cameras: &[u8]) -> Outcome<Vec<Ray>> {
    let ray = |([x, y, z, dx, dy, dz, near, far], camera): ([f32; 8], u32)| Ray {
        origin: [x, y, z],
        direction: [dx, dy, dz],
        near,
        far,
        camera,
    };
    collect(elements(rays).zip(elements(cameras)).map(ray))
}

fn hit_words(hit: Option<RayHit>) -> [u32; 8] {
    hit.map_or([f32::INFINITY.to_bits(), MISS, MISS, MISS, 0, 0, 0, 0], |hit| {
        let [x, y, z] = hit.normal.map(f32::to_bits);
        [hit.distance.to_bits(), hit.instance, hit.triangle, hit.class, x, y, z, hit.front.into()]
    })
}
