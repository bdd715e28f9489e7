//! A renderer's inputs and frames as arrays that Python can hold on to.

use crate::array::{Array, Memory};
use crate::dlpack::{self, Place};
use crate::error::{Outcome, bad_input, parse};
use crate::loans::Loans;
use crate::process::{Pace, pool};
use crate::progress::Reporter;
use bitray::{DeviceArray, Error, Integrator, Motion, Output, RayBatch, Renderer, Rotations};
use bitray_gpu::cuda::Exchange;
use bytemuck::Pod;
use pyo3::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const GPU_POLL_PERIOD: Duration = Duration::from_micros(100);

/// The fields of [`bitray::DeviceHits`].
const HIT_ARRAYS: usize = 5;

/// Values at shutter close, at shutter open and in the previous frame.
pub type Moments<'py> = (PyRef<'py, Array>, Option<PyRef<'py, Array>>, Option<PyRef<'py, Array>>);

/// An output's name and bytes, and an array for it if the caller has one.
pub type Wanted<'py> = (String, usize, Option<PyRef<'py, Array>>);

type Targets = Vec<(Output, Arc<Memory>)>;

type Words = Vec<(Output, DeviceArray<u32>)>;

/// Memory that is rendered into in place of a target.
struct StandIn {
    memory: Arc<Memory>,
    target: Arc<Memory>,
}

pub struct Steps {
    // First, so that its work ends before the arrays go.
    pub renderer: Renderer,
    /// Present on CUDA.
    loans: Option<Loans>,
    /// The memory of each output, and then of each array of hits. That which nobody else holds is free for the next.
    pools: [Vec<Arc<Memory>>; Output::ALL.len() + HIT_ARRAYS],
    cancel: Arc<AtomicBool>,
    reporter: Reporter,
    launching: Pace,
    waiting: Pace,
    /// A bad input that a launch ran into, for the next sync to report.
    fault: Option<Error>,
}

impl Steps {
    pub fn new(mut renderer: Renderer) -> Outcome<Self> {
        let cancel = Arc::<AtomicBool>::default();
        renderer.cancel_on(cancel.clone());
        let reporter = Reporter::new(&mut renderer, 1);
        // SAFETY: the exchange stays beside its renderer.
        let exchange = renderer.cuda_stream().map(|stream| unsafe { Exchange::new(stream) }).transpose()?;
        let (launching, waiting, fault) = Default::default();
        let (loans, pools) = (exchange.map(Loans::new).transpose()?, std::array::from_fn(|_| Vec::new()));
        Ok(Self { renderer, loans, pools, cancel, reporter, launching, waiting, fault })
    }

    /// Where its device's memory is, as far as Python's libraries can use it.
    pub fn place(&self) -> Place {
        self.loans.as_ref().map_or(dlpack::HOST, |loans| [dlpack::CUDA, loans.exchange.ordinal()])
    }

    /// The renderer, for a change that may make its frames much slower.
    pub fn reconfigure(&mut self) -> &mut Renderer {
        (self.launching, self.waiting) = Default::default();
        &mut self.renderer
    }

    pub fn send<T: Pod>(
        &mut self,
        moments: &Moments,
        set: impl FnOnce(&mut Renderer, Motion<T>) -> Result<(), Error>,
    ) -> Outcome<()> {
        let motion = motion(moments, self.place())?;
        self.reading(memories(moments), |renderer| set(renderer, motion))
    }

    /// Makes a call that reads several inputs.
    pub fn send_all(
        &mut self,
        inputs: &[Moments],
        set: impl FnOnce(&mut Renderer, Motions) -> Outcome<()>,
    ) -> Outcome<()> {
        let motions = Motions { inputs, place: self.place() };
        self.reading(inputs.iter().flat_map(memories), |renderer| Ok(set(renderer, motions)))?
    }

    /// Sends a simulator's positions, and its rotations as matrices or as quaternions in an order.
    pub fn gather(
        &mut self,
        py: Python,
        [positions, rotations]: &[Moments; 2],
        order: Option<&str>,
        set: impl FnOnce(&mut Renderer, Motion<[f32; 3]>, Rotations) -> Result<(), Error> + Send,
    ) -> Outcome<()> {
        let turns = match order {
            None => Rotations::Matrices(motion(rotations, self.place())?),
            Some("wxyz") => Rotations::Wxyz(motion(rotations, self.place())?),
            Some("xyzw") => Rotations::Xyzw(motion(rotations, self.place())?),
            Some(other) => {
                return Err(bad_input(format_args!("order is '{other}', but must be wxyz or xyzw")));
            }
        };
        let (places, arrays) =
            (motion(positions, self.place())?, memories(positions).chain(memories(rotations)));
        // Only the check of many poses on the host needs other threads.
        let pool = (positions.0.0.place == dlpack::HOST).then(|| pool(py)).transpose()?;
        self.reading(arrays, |renderer| match pool {
            Some(pool) => pool.install(|| set(renderer, places, turns)),
            None => set(renderer, places, turns),
        })
    }

    /// Casts rays that are in these arrays, and gives each array of their hits memory of its own.
    pub fn cast(&mut self, py: Python, rays: &RayBatch, inputs: &[&Arc<Memory>]) -> Outcome<Vec<Array>> {
        let (pool, place) = (pool(py)?, self.place());
        let hits =
            self.reading(inputs.iter().copied(), |renderer| pool.install(|| renderer.launch_cast(rays)))?;
        let sources = [hits.distance, hits.instance, hits.triangle, hits.class, hits.normal];
        let take = |(k, source): (usize, &DeviceArray<u32>)| {
            self.take(Output::ALL.len() + k, source.length() * 4, place)
        };
        let targets: Vec<_> = sources.iter().enumerate().map(take).collect::<Outcome<_>>()?;
        if let Some(loans) = &mut self.loans {
            loans.exchange.follow_others()?;
            for (source, target) in sources.iter().zip(&targets) {
                // SAFETY: the target is ours and nobody holds it. Work that was queued on it comes first.
                unsafe {
                    loans.exchange.copy(DeviceArray::new(source.address(), target.bytes), target.on_device())
                }?;
            }
            let fence = loans.close(targets.iter())?;
            targets.iter().for_each(|array| *array.ready() = Some(fence.clone()));
        } else {
            self.renderer.sync()?;
            for (source, target) in sources.iter().zip(&targets) {
                let start = std::ptr::with_exposed_provenance(source.address() as usize);
                // SAFETY: a backend other than CUDA only shares host memory, which stays until the next query.
                target.fill(unsafe { std::slice::from_raw_parts(start, target.bytes) });
            }
        }
        Ok(targets.into_iter().map(Array).collect())
    }

    /// Has another library's array on the GPU be ready to download, once the work that is queued on it has run.
    pub fn fence(&mut self, array: &Memory) -> Outcome<()> {
        array.require(self.place())?;
        if let Some(loans) = &mut self.loans {
            loans.exchange.follow_others()?;
            *array.ready() = Some(loans.close([].into_iter())?.clone());
        }
        Ok(())
    }

    /// Makes a call that reads these arrays, in order with their owners' work on the GPU.
    fn reading<'a, T>(
        &mut self,
        arrays: impl Iterator<Item = &'a Arc<Memory>>,
        call: impl FnOnce(&mut Renderer) -> Result<T, Error>,
    ) -> Outcome<T> {
        let mut on_gpu = arrays.filter(|array| array.place != dlpack::HOST).peekable();
        let (Some(loans), Some(_)) = (&mut self.loans, on_gpu.peek()) else {
            return Ok(call(&mut self.renderer)?);
        };
        loans.exchange.follow_others()?;
        let result = call(&mut self.renderer);
        loans.close(on_gpu)?;
        Ok(result?)
    }

    /// Memory from one of the pools, which is new only if all that it has had is still held.
    fn take(&mut self, pool: usize, bytes: usize, place: Place) -> Outcome<Arc<Memory>> {
        let pool = &mut self.pools[pool];
        if pool.first().is_some_and(|memory| (memory.bytes, memory.place) != (bytes, place)) {
            pool.clear();
        }
        if let Some(free) =
            pool.iter_mut().find_map(|memory| Arc::get_mut(memory).is_some().then(|| memory.clone()))
        {
            return Ok(free);
        }
        let gpu = self.loans.as_ref().map(|loans| &loans.exchange).filter(|_| place != dlpack::HOST);
        let memory = Arc::new(Memory::allocate(bytes, gpu)?);
        pool.push(memory.clone());
        Ok(memory)
    }

    /// Writable memory in this place for each output.
    fn targets(&mut self, outputs: Vec<Wanted>, place: Place) -> Outcome<Targets> {
        let target = |(name, bytes, array): Wanted| {
            let output: Output = parse(&name)?;
            let Some(array) = array else { return Ok((output, self.take(output as usize, bytes, place)?)) };
            if array.0.place != place {
                return Err(bad_input(format_args!(
                    "this batch does not fit the GPU whole, so out['{name}'] must be on the cpu; see plan()"
                )));
            }
            array.0.require_writable().map(|()| (output, array.0.clone()))
        };
        outputs.into_iter().map(target).collect()
    }

    /// The words that kernels write for each target. One that is not whole words has a stand-in.
    fn words_for(&mut self, targets: &Targets) -> Outcome<(Words, Vec<StandIn>)> {
        let (mut words, mut stand_ins) = (Vec::new(), Vec::new());
        for (output, target) in targets {
            let mut written = target.clone();
            if target.as_words().is_none() {
                written = self.take(*output as usize, target.bytes, target.place)?;
                stand_ins.push(StandIn { memory: written.clone(), target: target.clone() });
            }
            words.extend(written.as_words().map(|words| (*output, words)));
        }
        Ok((words, stand_ins))
    }

    pub fn launch(
        &mut self,
        py: Python,
        outputs: Vec<Wanted>,
        progress: Option<Py<PyAny>>,
    ) -> Outcome<Vec<Array>> {
        while let Some(warning) = self.renderer.take_warning() {
            py.import("bitray._errors")?.call_method1("warn_of_usage", (warning,))?;
        }
        let uses_film = self.renderer.settings().uses_film();
        let is_split = uses_film && self.renderer.plan()?.parts > 1;
        let is_copied = is_split || self.renderer.device_info().backend == "vulkan";
        let targets = self.targets(outputs, if is_copied { dlpack::HOST } else { self.place() })?;
        let (words, stand_ins) = if is_copied { Default::default() } else { self.words_for(&targets)? };
        let arrays = targets.iter().map(|(_, array)| array);
        let mut may_be_in_use = false;
        for array in arrays.clone() {
            may_be_in_use |= array.was_exported.swap(false, Relaxed) | array.is_borrowed;
        }
        let Self { renderer, loans, fault, launching, .. } = self;
        // With other samples, another scene or another camera, paths may take any time.
        launching.is_quick &= renderer.settings().integrator == Integrator::Direct;
        let mut loans = loans.as_mut().filter(|_| !is_copied);
        let exchange = loans.as_ref().map(|loans| &loans.exchange).filter(|_| may_be_in_use);
        let mut report = self.reporter.to(progress);
        let launched = launching.run_with(py, &self.cancel, &mut report, || {
            exchange.into_iter().try_for_each(Exchange::follow_others)?;
            if is_copied {
                return renderer.launch().and_then(|()| copy_frame(renderer, &targets, fault));
            }
            // SAFETY: the arrays are writable and in the renderer's place. Pools and loans keep them alive.
            unsafe { renderer.launch_into(&words) }
        });
        let copy = |StandIn { memory, target }: &StandIn| match &loans {
            // SAFETY: the target is writable, and its loan keeps it alive.
            Some(loans) => Ok(unsafe { loans.exchange.copy(memory.on_device(), target.on_device()) }?),
            None => memory.on_host().map(|bytes| target.fill(bytes)),
        };
        let launched = launched.and_then(|()| stand_ins.iter().try_for_each(copy));
        if let Some(loans) = &mut loans {
            let fence = loans.close(arrays.clone())?;
            arrays.for_each(|array| *array.ready() = Some(fence.clone()));
        }
        launched?;
        report(py)?;
        Ok(arrays_of(targets))
    }

    pub fn resume(&mut self, py: Python, outputs: Vec<Wanted>, checkpoint: &[u8]) -> Outcome<Vec<Array>> {
        let targets = self.targets(outputs, dlpack::HOST)?;
        let Self { renderer, cancel, fault, .. } = self;
        Pace::default().run(py, cancel, || {
            renderer.resume(checkpoint).and_then(|()| copy_frame(renderer, &targets, fault))
        })?;
        Ok(arrays_of(targets))
    }

    /// A copy of the frame that it already has.
    pub fn frame(&mut self, outputs: Vec<Wanted>) -> Outcome<Vec<Array>> {
        let targets = self.targets(outputs, dlpack::HOST)?;
        copy_frame(&mut self.renderer, &targets, &mut self.fault)?;
        Ok(arrays_of(targets))
    }

    pub fn sync(&mut self, py: Python) -> Outcome<()> {
        let Self { renderer, loans, cancel, waiting, fault, .. } = self;
        fault.take().map_or(Ok(()), Err)?;
        let Some(loans) = loans else { return Ok(renderer.sync()?) };
        // A thread that waits in the driver cannot be stopped.
        let fence = Some(loans.latest()?).filter(|_| !waiting.is_quick);
        let synced = waiting.run(py, cancel, || {
            while fence.map_or(Ok(false), |fence| fence.is_pending())? {
                if cancel.load(Relaxed) {
                    return Err(Error::Cancelled);
                }
                std::thread::sleep(GPU_POLL_PERIOD);
            }
            renderer.sync()
        });
        loans.release().and(synced)
    }

    /// Runs a query of so many rays.
    pub fn query<T: Send>(
        &mut self,
        py: Python,
        rays: usize,
        query: impl FnOnce(&mut Renderer) -> Result<T, Error> + Send,
    ) -> Outcome<T> {
        let pool = pool(py)?;
        Pace { is_quick: rays < 1 << 14 }.run(py, &self.cancel, || pool.install(|| query(&mut self.renderer)))
    }
}

/// The inputs of one call.
pub struct Motions<'a, 'py> {
    inputs: &'a [Moments<'py>],
    place: Place,
}

impl Motions<'_, '_> {
    pub fn get<T: Pod>(&self, index: usize) -> Outcome<Motion<'_, T>> {
        motion(&self.inputs[index], self.place)
    }
}

fn motion<'a, T: Pod>((close, open, previous): &'a Moments, place: Place) -> Outcome<Motion<'a, T>> {
    let [open, previous] =
        [open, previous].map(|array| array.as_ref().map(|array| array.0.input(place)).transpose());
    Ok(Motion { close: close.0.input(place)?, open: open?, previous: previous? })
}

fn memories<'a>((close, open, previous): &'a Moments) -> impl Iterator<Item = &'a Arc<Memory>> {
    [Some(close), open.as_ref(), previous.as_ref()].into_iter().flatten().map(|array| &array.0)
}

fn arrays_of(targets: Targets) -> Vec<Array> {
    targets.into_iter().map(|(_, memory)| Array(memory)).collect()
}

/// For a frame that cannot be rendered straight into arrays: one in parts, a checkpoint's, or Vulkan's.
fn copy_frame(
    renderer: &mut Renderer,
    targets: &[(Output, Arc<Memory>)],
    fault: &mut Option<Error>,
) -> Result<(), Error> {
    while let Err(error) = renderer.sync() {
        if !error.is_fault() {
            return Err(error);
        }
        *fault = Some(error);
    }
    targets.iter().try_for_each(|(output, array)| renderer.formatted(*output).map(|bytes| array.fill(bytes)))
}
