//! Shading stages leave room for more features.

use crate::PROGRAMS;
use bitray_core::integrators::wavefront::Stage;
use bitray_core::kernel::Kernel;
use bitray_gpu::program::MAX_NESTING;
use bitray_gpu::record::nesting;

#[test]
fn shading_stages_hold_no_traversal_and_have_four_levels_to_spare() {
    let is_shading =
        |kernel| matches!(kernel, Kernel::Wavefront(.., Stage::Generate | Stage::Shade | Stage::Shadow));
    let stages: Vec<_> = PROGRAMS.iter().filter(|(kernel, _)| is_shading(*kernel)).collect();
    assert_eq!(stages.len(), 12);
    for (kernel, program) in stages {
        assert_eq!(program.stacks, 0, "{kernel:?}");
        let depth = nesting(*kernel, program);
        assert!(depth + 4 <= MAX_NESTING, "{kernel:?} nests {depth} deep");
    }
}

#[test]
fn a_kernel_has_a_stack_if_it_traces() {
    for (kernel, program) in PROGRAMS.iter().filter(|(kernel, _)| kernel.traces()) {
        assert_ne!(program.stacks, 0, "{kernel:?}");
    }
}
