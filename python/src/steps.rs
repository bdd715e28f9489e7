//! A renderer's inputs and frames as arrays that Python can hold on to.

use crate::array::{Array, Memory};
use crate::dlpack::{self, Place};
use crate::error::{Outcome, is_fault};
use crate::loans::Loans;
use crate::process::Pace;
use bitray::{Error, Motion, Output, Renderer};
use bitray_gpu::cuda::Exchange;
use bytemuck::Pod;
use pyo3::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const GPU_POLL_PERIOD: Duration = Duration::from_micros(100);

/// Values at shutter close, at shutter open and in the previous frame.
pub type Moments<'py> = (PyRef<'py, Array>, Option<PyRef<'py, Array>>, Option<PyRef<'py, Array>>);

pub struct Steps {
    // First, so that its work ends before the arrays go.
    pub renderer: Renderer,
    /// Present on CUDA.
    loans: Option<Loans>,
    /// Each output's memory. That which nobody else holds is free for the next frame.
    pools: [Vec<Arc<Memory>>; Output::ALL.len()],
    cancel: Arc<AtomicBool>,
    launching: Pace,
    waiting: Pace,
    /// A bad input that a launch ran into, for the next sync to report.
    fault: Option<Error>,
}

impl Steps {
    pub fn new(mut renderer: Renderer) -> Outcome<Self> {
        let cancel = Arc::<AtomicBool>::default();
        renderer.cancel_on(cancel.clone());
        // SAFETY: the exchange stays beside its renderer.
        let exchange = renderer.cuda_stream().map(|stream| unsafe { Exchange::new(stream) }).transpose()?;
        let (launching, waiting, fault) = Default::default();
        let (loans, pools) = (exchange.map(Loans::new).transpose()?, std::array::from_fn(|_| Vec::new()));
        Ok(Self { renderer, loans, pools, cancel, launching, waiting, fault })
    }

    /// Where its frames are.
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
        (close, open, previous): &Moments,
        set: impl FnOnce(&mut Renderer, Motion<T>) -> Result<(), Error>,
    ) -> Outcome<()> {
        let place = self.place();
        let [open, previous] = [open, previous].map(|array| array.as_ref().map(|array| &array.0));
        let motion = Motion {
            close: close.0.input(place)?,
            open: open.map(|array| array.input(place)).transpose()?,
            previous: previous.map(|array| array.input(place)).transpose()?,
        };
        let arrays = [Some(&close.0), open, previous].into_iter().flatten();
        let mut on_gpu = arrays.filter(|array| array.place != dlpack::HOST).peekable();
        let (Some(loans), Some(_)) = (&mut self.loans, on_gpu.peek()) else {
            return Ok(set(&mut self.renderer, motion)?);
        };
        loans.exchange.follow_others()?;
        let sent = set(&mut self.renderer, motion);
        loans.close(on_gpu)?;
        Ok(sent?)
    }

    /// Memory for an output, which is new only if all that it has had is still held.
    pub fn take(&mut self, output: Output, words: usize) -> Outcome<Arc<Memory>> {
        let pool = &mut self.pools[output as usize];
        if pool.first().is_some_and(|memory| memory.words != words) {
            pool.clear();
        }
        if let Some(free) =
            pool.iter_mut().find_map(|memory| Arc::get_mut(memory).is_some().then(|| memory.clone()))
        {
            return Ok(free);
        }
        let memory = Arc::new(Memory::allocate(words, self.loans.as_ref().map(|loans| &loans.exchange))?);
        pool.push(memory.clone());
        Ok(memory)
    }

    pub fn launch(&mut self, py: Python, targets: &[(Output, Arc<Memory>)]) -> Outcome<()> {
        let (place, arrays) = (self.place(), targets.iter().map(|(_, array)| array));
        let mut may_be_in_use = false;
        for array in arrays.clone() {
            array.require(place).and(array.require_writable())?;
            may_be_in_use |= array.was_exported.swap(false, Relaxed) | array.is_borrowed;
        }
        let Self { renderer, loans, fault, .. } = self;
        let exchange = loans.as_ref().map(|loans| &loans.exchange).filter(|_| may_be_in_use);
        let launched = self.launching.run(py, &self.cancel, || {
            exchange.into_iter().try_for_each(Exchange::follow_others)?;
            if renderer.device_info().backend == "vulkan" {
                return render_and_copy(renderer, targets, fault);
            }
            let words: Vec<_> = targets.iter().map(|(output, array)| (*output, array.on_device())).collect();
            // SAFETY: the arrays are writable and in the renderer's place. Pools and loans keep them alive.
            unsafe { renderer.launch_into(&words) }
        });
        if let Some(loans) = loans {
            let fence = loans.close(arrays.clone())?;
            arrays.for_each(|array| *array.ready() = Some(fence.clone()));
        }
        launched
    }

    pub fn sync(&mut self, py: Python) -> Outcome<()> {
        let Self { renderer, loans, cancel, waiting, fault, .. } = self;
        let Some(loans) = loans else { return Ok(fault.take().map_or_else(|| renderer.sync(), Err)?) };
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
        Pace { is_quick: rays < 1 << 14 }.run(py, &self.cancel, || query(&mut self.renderer))
    }
}

/// For a device whose memory Python's libraries cannot use.
fn render_and_copy(
    renderer: &mut Renderer,
    targets: &[(Output, Arc<Memory>)],
    fault: &mut Option<Error>,
) -> Result<(), Error> {
    renderer.launch()?;
    loop {
        match renderer.frame() {
            Err(error) if is_fault(&error) => *fault = Some(error),
            frame => {
                return frame.map(|frame| {
                    targets.iter().for_each(|(output, array)| array.fill(frame.words(*output)))
                });
            }
        }
    }
}
