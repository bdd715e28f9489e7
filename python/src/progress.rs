//! A render's progress, carried from the thread that works to the one that called.

use bitray::{Progress, Renderer};
use pyo3::prelude::*;
use std::sync::{Arc, Mutex, PoisonError};

/// The latest progress that has not been reported.
#[derive(Clone, Default)]
pub struct Reporter(Arc<Mutex<Option<Progress>>>);

impl Reporter {
    /// It counts so many launches as one piece of work.
    pub fn new(renderer: &mut Renderer, launches: u64) -> Self {
        let reporter = Self::default();
        let (latest, mut finished) = (reporter.clone(), 0_u64);
        renderer.on_progress(move |Progress { done, total }| {
            let before = finished.saturating_mul(total);
            latest.replace(Some(Progress {
                done: before.saturating_add(done),
                total: launches.saturating_mul(total),
            }));
            finished = (finished + u64::from(done == total)) % launches;
        });
        reporter
    }

    fn replace(&self, progress: Option<Progress>) -> Option<Progress> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), progress)
    }

    /// For one piece of work: what calls the user's function, if there is one, with any news.
    pub fn to(&self, callback: Option<Py<PyAny>>) -> impl FnMut(Python) -> PyResult<()> + Send {
        let callback = callback.inspect(|_| _ = self.replace(None));
        move |py| match callback.as_ref().and_then(|callback| Some((callback, self.replace(None)?))) {
            Some((callback, Progress { done, total })) => callback.call1(py, (done, total)).map(drop),
            None => Ok(()),
        }
    }
}
