//! The cases. Together they reach every kernel, output, fidelity and feature.
//!
//! A GPU driver compiles a kernel for each combination of outputs, fidelity and scene features, so cases share
//! a few combinations.

mod batches;
mod deformation;
mod geometry;
mod lighting;
mod motion;
mod phong;
mod props;
mod queries;
mod recorder;
mod sensors;
mod stages;
mod surfaces;
mod training;
mod transport;
mod worlds;

pub(crate) use recorder::Recorder;

use crate::Case;

macro_rules! cases {
    ($($module:ident: $($name:ident),*;)*) => {
        &[$($(Case { name: stringify!($name), run: $module::$name },)*)*]
    };
}

/// Every case, from the simplest to the most involved.
pub fn corpus() -> &'static [Case] {
    cases! {
        geometry: depth, shapes, instanced, empty, lenses, clip, ties, sides, slivers, far_away, millimetres,
            eye_on_surface, subnormals;
        surfaces: wrap_modes, mip_levels, vertex_attributes, alpha_masks, backgrounds, mirrors, anti_aliasing;
        lighting: lights, headlight, maps, shadows, materials, layers, extremes;
        motion: overlays, joints, camera_blur, overlay_blur, camera_flow, overlay_flow, faults, everything;
        sensors: optics, lidars, noise, rolling_shutter, variations;
        queries: probes, casts, free_space;
        batches: mixed_scenes, resize, house;
        transport: tone_mapping, whitted_materials, path_box, path_materials, transport_extremes, transport_motion,
            realtime;
        worlds: analytic, many_worlds, staged_worlds, traced_worlds;
        phong: phong, phong_worlds;
        deformation: deformed, deformed_worlds;
        training: formats, diverged;
    }
}
