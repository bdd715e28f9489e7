//! Kernels stay within the limit on nesting, and shading stages leave room for more features.

use crate::{EVERYTHING, PROGRAMS};
use bitray_core::integrators::wavefront::Stage;
use bitray_core::kernel::{Features, Image, Kernel, PhongFeatures};
use bitray_core::{Fidelity, Outputs};
use bitray_gpu::program::MAX_NESTING;
use bitray_gpu::record::{nesting, record_with};
use std::collections::HashSet;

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

/// Other features only add code. Each of these chooses between two forms of it, and either may be the deeper.
#[test]
fn no_choice_of_features_nests_an_image_too_deeply() {
    let mut kernels = HashSet::new();
    for choices in 0..1 << 8 {
        let [is_on, shadows, shadowless, camera_bins, light_bins, alpha_masks, mirrors, translucency] =
            std::array::from_fn(|bit| choices >> bit & 1 == 1);
        if (light_bins && !shadows) || (shadowless && !is_on) {
            continue;
        }
        let phong = PhongFeatures { is_on, shadows: shadows && is_on, mirrors: mirrors && is_on, shadowless };
        let moving_meshes = camera_bins || light_bins;
        let features = Features {
            phong,
            camera_bins,
            light_bins,
            moving_meshes,
            alpha_masks,
            mirrors,
            translucency,
            ..EVERYTHING
        };
        let fidelity = if shadows { Fidelity::VeryHigh } else { Fidelity::High };
        let image = Image { outputs: Outputs::COLOR, fidelity, multisampled: false, to_film: false };
        let whole = Kernel::Image(features, image);
        kernels.extend(whole.image_stages().map(|stage| whole.image_stage(stage)));
        kernels.insert(Kernel::Image(features, Image { multisampled: true, ..image }));
    }
    let depth = |kernel: Kernel| nesting(kernel, &record_with(|l, index| kernel.run(l, index)));
    kernels.retain(|&kernel| depth(kernel) > MAX_NESTING);
    assert!(kernels.is_empty(), "{kernels:?}");
}
