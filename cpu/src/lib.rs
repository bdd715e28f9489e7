//! The SIMD and multi-threaded backend of bitray.
//!
//! It picks its instruction set at run time, and needs no build flags. A pinhole camera's rays are found by one walk for
//! each tile of pixels, and other rays in streams or packets. `bitray_core` shades them all, a vector at a time.

mod image;
mod instructions;
mod kernels;
mod packet;
mod share;
mod simd;
mod site;
mod stream;
mod tile;
mod tracer;
mod tree;
mod walk;
mod wave;

pub use instructions::InstructionSet;
pub use share::Share;

#[cfg(all(target_arch = "wasm32", not(target_feature = "simd128")))]
compile_error!("build for WebAssembly with RUSTFLAGS=-Ctarget-feature=+simd128");

use bitray_core::bvh::FIRST_NODE;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::Host;
use bitray_core::layout::Quad;
use bitray_engine::backend::{Backend, Content, WaveControl};
use bitray_engine::host::{self, HostBackend, Launch, Runner};
use bitray_engine::{DeviceInfo, Error};
use instructions::Proof;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tree::{Trees, WideTree};

/// How to use the CPU. The images are the same whatever is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The number of threads that render. By default, those of rayon's current pool.
    pub threads: Option<usize>,
    /// The instruction set. By default, the best that this CPU has.
    pub instructions: Option<InstructionSet>,
}

/// The most threads that can be asked for.
const MAX_THREADS: usize = 4096;

/// The CPU backend.
pub fn backend(options: Options) -> Result<impl Backend + use<>, Error> {
    partial_backend(options, Share::WHOLE)
}

/// A CPU backend that renders only its [`Share`] of the pixels, and leaves the others undefined.
pub fn partial_backend(options: Options, share: Share) -> Result<impl Backend + use<>, Error> {
    let unavailable = |reason| Error::Unavailable { backend: "cpu", reason };
    let instructions = options.instructions.unwrap_or(InstructionSet::available()[0]);
    let proof = instructions.proof().ok_or_else(|| unavailable(format!("this CPU lacks {instructions}")))?;
    let threads = match options.threads {
        None => Threads::Current,
        Some(1) => Threads::Caller,
        Some(count @ 2..=MAX_THREADS) => {
            let pool = ThreadPoolBuilder::new()
                .num_threads(count)
                .thread_name(|index| format!("bitray-{index}"))
                .build();
            Threads::Own(pool.map_err(|error| unavailable(error.to_string()))?)
        }
        Some(count) => {
            let requirement = format!("from 1 to {MAX_THREADS}");
            return Err(Error::OutOfRange {
                name: "the number of threads",
                value: count.to_string(),
                requirement,
            });
        }
    };
    Ok(HostBackend::new(Cpu { instructions, proof, threads, share }))
}

struct Cpu {
    instructions: InstructionSet,
    proof: Proof,
    threads: Threads,
    share: Share,
}

enum Threads {
    Caller,
    Current,
    Own(ThreadPool),
}

impl Runner for Cpu {
    type Derived = Trees;

    fn info(&self) -> DeviceInfo {
        let threads = match &self.threads {
            Threads::Caller => 1,
            Threads::Current => rayon::current_num_threads(),
            Threads::Own(pool) => pool.current_num_threads(),
        };
        let name = format!("{}, {threads} thread{}", self.instructions, if threads == 1 { "" } else { "s" });
        DeviceInfo { backend: "cpu", name, memory: host::memory(), emulated: false }
    }

    fn derive(&self, address: u32, quads: &[Quad], content: Content) -> impl FnOnce(&mut Trees) {
        let tree = (content != Content::Records)
            .then(|| WideTree::new(address, quads, content == Content::InstanceTree));
        move |trees| trees.extend(tree.flatten().map(|tree| (address + FIRST_NODE, tree)))
    }

    fn forget(trees: &mut Trees, address: u32) {
        trees.remove(&(address + FIRST_NODE));
    }

    fn wave_control(&self) -> WaveControl {
        WaveControl::Own
    }

    fn walks_per_ray(&self) -> bool {
        false
    }

    fn run(&self, kernel: Kernel, parameters: &Parameters<Host>, launch: &Launch<Trees>) {
        let work = |job| {
            launch.job(|memory, trees| match kernels::is_wide(kernel) {
                _ if memory.is_cancelled() || !self.share.has_job(kernel, job) => {}
                true => self.proof.run(memory, kernel, parameters, trees, job),
                false => kernels::run_scalar(memory, kernel, parameters, job),
            })
        };
        let jobs = 0..kernels::job_count(kernel, parameters);
        // Tiles differ tenfold in cost, so each is a job that any thread can take.
        let share = || jobs.clone().into_par_iter().with_max_len(1).for_each(work);
        match &self.threads {
            Threads::Current if jobs.len() > 1 => share(),
            Threads::Own(pool) if jobs.len() > 1 => pool.install(share),
            _ => jobs.for_each(work),
        }
    }
}
