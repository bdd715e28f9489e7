//! Being a guest in Python's process, with its GIL, its signals and its forks.

use crate::error::{Failure, Outcome, raise};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A value that relies on threads or drivers, which a fork leaves behind. A child can neither use nor drop it.
pub struct Local<T> {
    value: Option<T>,
    process: u32,
}

impl<T> Local<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    pub fn get(&self) -> PyResult<&T> {
        self.value.as_ref().filter(|_| self.process == std::process::id()).ok_or_else(|| {
            raise::ForkError::new_err(
                "this was made before the process forked, and its threads or GPU stayed with the parent; \
                 make a new one in the child, or start processes with the 'spawn' method",
            )
        })
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.value.take());
        }
    }
}

/// This process's own threads. Rayon's global pool cannot be replaced after a fork, so nothing may use it.
pub fn pool(_gil_that_guards_against_forks: Python) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<Local<&ThreadPool>>> = Mutex::new(None);
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(Ok(&pool)) = slot.as_ref().map(Local::get) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new()
        .build()
        .map_err(|error| raise::UnavailableError::new_err(error.to_string()))?;
    slot.insert(Local::new(Box::leak(Box::new(pool)))).get().copied()
}

/// Runs work that may go parallel, without the GIL.
pub fn in_pool<T: Send, E: Into<Failure> + Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, E> + Send,
) -> Outcome<T> {
    let pool = pool(py)?;
    py.detach(|| pool.install(work)).map_err(Into::into)
}

/// Whether some recurring work was quick last time. Only slow work is worth a thread that Ctrl-C can stop.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    pub is_quick: bool,
}

impl Pace {
    const QUICK: Duration = Duration::from_millis(100);
    const SIGNAL_PERIOD: Duration = Duration::from_millis(20);

    /// Runs work without the GIL. If a signal handler raises meanwhile, `cancel` is set until the work ends.
    pub fn run<T: Send>(
        &mut self,
        py: Python,
        cancel: &AtomicBool,
        work: impl FnOnce() -> Result<T, bitray::Error> + Send,
    ) -> Outcome<T> {
        self.run_with(py, cancel, |_| Ok(()), work)
    }

    /// Likewise. Unless the work is quick, this thread calls `poll` now and then, and an error there cancels it too.
    pub fn run_with<T: Send>(
        &mut self,
        py: Python,
        cancel: &AtomicBool,
        poll: impl FnMut(Python) -> PyResult<()> + Send,
        work: impl FnOnce() -> Result<T, bitray::Error> + Send,
    ) -> Outcome<T> {
        let (was_quick, start) = (std::mem::take(&mut self.is_quick), Instant::now());
        let result = py.detach(|| if was_quick { Ok(work()) } else { watch(cancel, poll, work) })??;
        self.is_quick = start.elapsed() < Self::QUICK;
        Ok(result)
    }
}

/// Python handles signals only on its main thread, so that one watches while another works.
fn watch<T: Send>(
    cancel: &AtomicBool,
    mut poll: impl FnMut(Python) -> PyResult<()>,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    let (running, ended) = channel::<()>();
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
            let _running = running;
            work()
        })?;
        let mut signals = Ok(());
        while signals.is_ok() && ended.recv_timeout(Pace::SIGNAL_PERIOD) == Err(RecvTimeoutError::Timeout) {
            signals = Python::try_attach(|py| py.check_signals().and_then(|()| poll(py))).unwrap_or(Ok(()));
        }
        cancel.store(signals.is_err(), Relaxed);
        let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        cancel.store(false, Relaxed);
        signals.map(|()| result)
    })
}
