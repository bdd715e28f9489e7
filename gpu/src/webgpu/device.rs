//! An open device, and its errors, which a browser reports only some time after their cause.

use super::adapter::{info, unavailable};
use super::{BACKEND, lock};
use crate::wgsl::{Pool, Target};
use bitray_engine::{DeviceInfo, Error};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Waker};
use wgpu::{ErrorFilter, Features};

pub struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: DeviceInfo,
    pub target: Target,
    /// The error scopes whose results have not arrived yet.
    pending_scopes: Mutex<Vec<PendingScope>>,
    /// An error that arrived after its call had returned. Every later call fails with it.
    failure: Arc<OnceLock<String>>,
}

type PendingScope = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

impl Device {
    pub async fn open(adapter: &wgpu::Adapter, largest_binding: u64) -> Result<Self, Error> {
        let mut info = info(adapter);
        info.memory = info.memory.min(largest_binding / 16 * 16);
        let required_limits = wgpu::Limits {
            max_storage_buffers_per_shader_stage: Pool::MOST_BOUND as u32,
            max_storage_buffer_binding_size: info.memory,
            max_buffer_size: adapter.limits().max_buffer_size,
            ..wgpu::Limits::downlevel_defaults()
        };
        // A browser's compiler needs an `enable subgroups` directive, which wgpu's refuses.
        let wanted = if cfg!(target_family = "wasm") { Features::empty() } else { Features::SUBGROUP };
        let required_features = adapter.features() & wanted;
        let target = Target { subgroup_ballots: required_features.contains(Features::SUBGROUP) };
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (raw, queue) = adapter.request_device(&descriptor).await.map_err(unavailable)?;

        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        raw.on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = on_error.set(error.to_string())));
        raw.set_device_lost_callback(move |_, why| _ = on_loss.set(format!("the device was lost: {why}")));
        Ok(Self { raw, queue, info, target, pending_scopes: Mutex::default(), failure })
    }

    /// Runs wgpu calls in error scopes. An error is returned now if it is known, or else by the next `settle`.
    pub fn checked<T>(&self, calls: impl FnOnce() -> T) -> Result<T, Error> {
        lock(&self.pending_scopes)
            .retain_mut(|pending| peek(pending).map(|error| self.note(error)).is_pending());
        self.health()?;
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let mut scopes = filters.map(|filter| self.raw.push_error_scope(filter));
        let result = calls();
        scopes.reverse();
        for mut pending in scopes.map(|scope| Box::pin(scope.pop()) as PendingScope) {
            match peek(&mut pending) {
                Poll::Ready(None) => {}
                Poll::Ready(Some(error)) => return Err(failed(error)),
                Poll::Pending => lock(&self.pending_scopes).push(pending),
            }
        }
        Ok(result)
    }

    /// Submits commands, which take effect after all earlier ones.
    pub fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<(), Error> {
        self.checked(|| {
            let mut encoder = self.raw.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()]);
        })
    }

    /// Waits for all commands and their error scopes. Outside a browser, it blocks.
    pub async fn settle(&self) -> Result<(), Error> {
        // A browser cannot block, and resolves error scopes by itself.
        if cfg!(not(target_family = "wasm")) {
            // wgpu panics if the device is lost while it waits.
            let wait = AssertUnwindSafe(|| self.raw.poll(wgpu::PollType::wait_indefinitely()));
            catch_unwind(wait).map_err(|_| failed("the device was lost"))?.map_err(failed)?;
        }
        let pending_scopes = std::mem::take(&mut *lock(&self.pending_scopes));
        for pending in pending_scopes {
            self.note(pending.await);
        }
        self.health()
    }

    fn note(&self, error: Option<wgpu::Error>) {
        if let Some(error) = error {
            self.failure.get_or_init(|| error.to_string());
        }
    }

    pub fn health(&self) -> Result<(), Error> {
        self.failure.get().map_or(Ok(()), |message| Err(failed(message)))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // A browser would keep it until its next garbage collection.
        if cfg!(target_family = "wasm") {
            self.raw.destroy();
        }
    }
}

fn peek(pending: &mut PendingScope) -> Poll<Option<wgpu::Error>> {
    pending.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

pub fn failed(message: impl ToString) -> Error {
    Error::Driver { backend: BACKEND, message: message.to_string() }
}
