//! The options that say how light becomes colour.

use super::values::bytes;
use bitray::{Focus, Integrator, Preset, SettingsRequest, ToneMapping};
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct LightArguments {
    /// direct, whitted or path [default: direct, or path with --preset]
    #[arg(long, value_name = "I")]
    integrator: Option<Integrator>,
    /// offline or realtime: settings for the path tracer, which other options override
    #[arg(long, value_name = "P")]
    pub preset: Option<Preset>,
    /// Samples in each pixel; a square number for whitted [default: 64 for path, 1 for whitted]
    #[arg(long, value_name = "N")]
    spp: Option<u32>,
    /// The most reflections and refractions between a light and the eye [default: 8]
    #[arg(long, value_name = "N")]
    max_bounces: Option<u32>,
    /// The most radiance that a path adds at once after two bounces [default: inf]
    #[arg(long, value_name = "RADIANCE", allow_hyphen_values = true)]
    clamp: Option<f32>,
    /// Smooth path-traced colour [default: none, or atrous if it has no value]
    #[arg(long, value_name = "D", num_args = 0..=1, default_missing_value = "atrous")]
    denoise: Option<Denoiser>,
    /// clamp, aces or neutral [default: clamp]
    #[arg(long, value_name = "T")]
    tone_mapping: Option<ToneMapping>,
    /// The share of the light beyond white that spreads around it [default: 0]
    #[arg(long, value_name = "SHARE", allow_hyphen_values = true)]
    bloom: Option<f32>,
    /// Leave the background out of colour, and lower alpha instead
    #[arg(long)]
    transparent: bool,
    /// The radius of the lens, for depth of field
    #[arg(long, value_name = "METRES", requires = "focus_distance", allow_hyphen_values = true)]
    pub aperture: Option<f32>,
    /// The depth that is sharp
    #[arg(long, value_name = "METRES", requires = "aperture", allow_hyphen_values = true)]
    focus_distance: Option<f32>,
    /// The most memory for samples and rays under way, such as 512MiB [default: what suits the device]
    #[arg(long, value_name = "BYTES", value_parser = bytes)]
    memory_budget: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Denoiser {
    None,
    Atrous,
    Oidn,
}

impl LightArguments {
    /// The settings among these options.
    pub fn request(&self) -> SettingsRequest {
        SettingsRequest {
            preset: self.preset,
            integrator: self.integrator,
            spp: self.spp,
            max_bounces: self.max_bounces,
            clamp: self.clamp,
            denoise: self.denoise.map(|denoiser| denoiser == Denoiser::Atrous),
            tone_mapping: self.tone_mapping,
            bloom: self.bloom,
            transparent_background: Some(self.transparent),
            memory_budget: self.memory_budget,
            ..SettingsRequest::default()
        }
    }

    pub fn has_oidn(&self) -> bool {
        self.denoise == Some(Denoiser::Oidn)
    }

    pub fn focus(&self) -> Focus {
        let given = self.aperture.zip(self.focus_distance);
        given.map_or_else(Focus::default, |(aperture, distance)| Focus { aperture, distance })
    }
}
