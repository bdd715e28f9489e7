//! How a frame's rays find the overlays' parts: through bins, through trees, or both.

use crate::Settings;
use crate::renderer::world::{Busiest, World};
use bitray_core::kernel::Features;
use bitray_core::lanes::{Host, Uint};
use bitray_core::trace::bins::{self, Bins};
use bitray_core::{Fidelity, Integrator, Outputs};
use std::ops::RangeInclusive;

/// The slots that a camera must see for bins to pay. Fewer are a tree of two levels, and more take too many words.
const BINNED_SLOTS: RangeInclusive<u64> = 5..=512;

/// In a smaller image, filling bins costs more than they save.
const LEAST_BINNED_PIXELS: u64 = 512;

/// The most memory that bins take.
const MAX_BIN_QUADS: u64 = 32 << 20;

/// An overlay with more slots than this is sorted before its tree is built: for a walk per ray, and for the CPU's
/// packets, which test sixteen boxes at once.
const MAX_UNSORTED_SLOTS: [u32; 2] = [32, 256];

/// What prepares the parts for rays, once they are placed.
#[derive(Clone, Copy)]
pub struct PartPlan {
    /// The number of each view's grids: none, its camera's, or also its lights'.
    pub grids: u32,
    /// The number of words in each of their lines.
    pub words: u32,
    pub is_sorted: bool,
    pub has_geometry_choices: bool,
}

impl PartPlan {
    pub fn new(world: &World, settings: &Settings) -> Self {
        let (Busiest { overlays, lights }, features) = (world.busiest_camera(), world.features());
        let walks_per_ray = world.store().backend.walks_per_ray();
        let is_sorted = settings.slots_per_overlay > MAX_UNSORTED_SLOTS[usize::from(!walks_per_ray)];
        let unbinned =
            Self { grids: 0, words: 0, is_sorted, has_geometry_choices: world.has_geometry_choices() };
        let shades = settings.integrator == Integrator::Direct && settings.outputs.intersects(Outputs::COLOR);
        let has_first_hits = shades || settings.outputs.intersects(Outputs::IMAGES.without(Outputs::SHADED));
        let words = u64::from(overlays) * u64::from(settings.constants().mask_words().0);
        let pays = walks_per_ray
            && has_first_hits
            && BINNED_SLOTS.contains(&(u64::from(overlays) * u64::from(settings.slots_per_overlay)))
            && words * 32 <= *BINNED_SLOTS.end()
            && u64::from(settings.width) * u64::from(settings.height) >= LEAST_BINNED_PIXELS;
        if !pays {
            return unbinned;
        }
        let casts = settings.fidelity == Fidelity::VeryHigh
            || (settings.fidelity == Fidelity::Phong && features.phong.shadows);
        let has_shadows = shades && casts && lights <= bins::MAX_LIGHTS;
        let wanted = [has_shadows.then_some(1 + lights), (!features.lenses).then_some(1)];
        let mut plans =
            wanted.into_iter().flatten().map(|grids| Self { grids, words: words as u32, ..unbinned });
        plans.find(|plan| plan.bin_quads(settings) <= MAX_BIN_QUADS).unwrap_or(unbinned)
    }

    /// The number of grids in all views.
    pub fn all_grids(&self, settings: &Settings) -> u64 {
        u64::from(settings.time_samples()) * u64::from(settings.cameras) * u64::from(self.grids)
    }

    pub fn bin_quads(&self, settings: &Settings) -> u64 {
        self.all_grids(settings) * u64::from(Bins::<Host>::quads(Uint(self.words)).0)
    }

    /// The features of a kernel that renders pixels directly.
    pub fn image_features(&self, features: Features) -> Features {
        let (camera_bins, light_bins) = (self.grids > 0 && !features.lenses, self.grids > 1);
        Features {
            camera_bins,
            light_bins,
            moving_meshes: features.moving_meshes && self.grids > 0,
            ..features
        }
    }
}
