//! Where each plane of the film lies.

use crate::Settings;
use bitray_core::{Integrator, Outputs};

/// Whether samples also note the albedo, normal and distance that guide a denoiser.
pub fn has_guides(settings: &Settings) -> bool {
    settings.denoise || settings.outputs.intersects(Outputs::GUIDES)
}

/// The addresses of the film's planes, for some cameras.
#[derive(Clone, Copy)]
pub struct FilmLayout {
    /// The width and height at which samples are traced.
    pub size: [u32; 2],
    /// The length of a plane at that size, and at the outputs'.
    pub traced: u64,
    pub full: u64,
    /// The end of the planes that samples add to.
    pub means: u64,
    /// Each pair takes turns as a filter's source and target.
    pub denoised: [u64; 2],
    pub history: [u64; 2],
    pub bloom: [u64; 2],
    pub flow: u64,
    /// The length of the whole film.
    pub quads: u64,
}

impl FilmLayout {
    pub fn new(settings: &Settings, cameras: u32) -> Self {
        let plane = |[width, height]: [u32; 2]| u64::from(cameras) * u64::from(width) * u64::from(height);
        let size = [settings.width, settings.height].map(|side| side.div_ceil(settings.upscale));
        let (traced, full) = (plane(size), plane([settings.width, settings.height]));
        let planes = match settings.integrator {
            _ if !settings.uses_film() || !settings.outputs.intersects(Outputs::SHADED) => 0,
            Integrator::Direct => 1,
            Integrator::Whitted | Integrator::Path => 2 + 2 * u64::from(has_guides(settings)),
        };
        let (means, mut end) = (planes * traced, planes * traced);
        let mut take = |is_needed: bool, length: u64| {
            let next = end + length * u64::from(is_needed && planes > 0);
            std::mem::replace(&mut end, next)
        };
        let denoised = [(); 2].map(|()| take(settings.denoise, traced));
        let history = [(); 2].map(|()| take(settings.temporal, full));
        let bloom = [(); 2].map(|()| take(settings.bloom > 0.0, full));
        let flow = take(settings.temporal, full);
        Self { size, traced, full, means, denoised, history, bloom, flow, quads: end }
    }
}
