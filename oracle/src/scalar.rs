//! The reference backend: core's kernels on one scalar lane.

use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::{Arithmetic, Host, Ieee, Scalar, Uint};
use bitray_engine::DeviceInfo;
use bitray_engine::backend::WaveControl;
use bitray_engine::host::{self, Buffers, HostBackend, Launch, Runner};

/// The backend whose bits every other must match. It is simple, single-threaded and slow.
#[inline(never)]
pub fn backend() -> HostBackend<impl Runner> {
    HostBackend::new(OneLane { name: "scalar", wave_control: WaveControl::Asynchronous, run: run::<Ieee> })
}

/// The same backend with every quirk that a device is allowed. It too must give the same bits.
///
/// Only tests use it, so it is inline: a program that does not call it compiles none of its kernels.
#[inline]
pub fn flushing_backend() -> HostBackend<impl Runner> {
    HostBackend::new(OneLane {
        name: "scalar, flushing subnormals",
        wave_control: WaveControl::Polled,
        run: run::<Flushing>,
    })
}

/// It is not generic, so that the kernels are compiled here, and not again in each crate that uses them.
struct OneLane {
    name: &'static str,
    /// The two backends differ, so that both schedules are held to the same bits.
    wave_control: WaveControl,
    run: fn(Kernel, u32, &Buffers),
}

fn run<A: Arithmetic>(kernel: Kernel, threads: u32, memory: &Buffers) {
    for index in (0..threads).take_while(|_| !memory.is_cancelled()) {
        kernel.run(Scalar::<_, A>::new(memory), Uint(index));
    }
}

impl Runner for OneLane {
    type Derived = ();

    fn info(&self) -> DeviceInfo {
        DeviceInfo { backend: "oracle", name: self.name.into(), memory: host::memory(), emulated: false }
    }

    fn wave_control(&self) -> WaveControl {
        self.wave_control
    }

    fn run(&self, kernel: Kernel, parameters: &Parameters<Host>, launch: &Launch<()>) {
        launch.job(|memory, ()| (self.run)(kernel, parameters.threads.0, memory));
    }
}

/// Flushes subnormals, breaks the ties of `min` and `max` the other way, and fuses where it may.
///
/// It also panics at a NaN or an infinity, since devices need not agree on what follows from one.
#[derive(Clone, Copy)]
pub struct Flushing;

impl Arithmetic for Flushing {
    fn filter(value: f32) -> f32 {
        assert!(value.is_finite(), "a kernel computed with {value}");
        if value.is_subnormal() { 0f32.copysign(value) } else { value }
    }

    fn precedes(a: f32, b: f32) -> bool {
        Self::filter(a) <= Self::filter(b)
    }

    fn loose_fma(a: f32, b: f32, c: f32) -> f32 {
        (f64::from(a) * f64::from(b) + f64::from(c)) as f32
    }
}
