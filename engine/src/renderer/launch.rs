//! The one place where a renderer launches a kernel.

use crate::Error;
use crate::backend::Queue;
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::{Host, Uint};

/// Runs a kernel for each index below `threads`.
pub fn launch(
    queue: &mut dyn Queue,
    kernel: Kernel,
    threads: u32,
    parameters: Parameters<Host>,
) -> Result<(), Error> {
    queue.launch(kernel, &Parameters { threads: Uint(threads), ..parameters })
}
