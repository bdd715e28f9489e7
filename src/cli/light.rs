//! The options that say how light becomes colour.

use super::arguments::ImageArguments;
use super::values::{bytes, within};
use anyhow::{Result, ensure};
use bitray::{Focus, Integrator, Preset, Settings, ToneMapping};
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
    #[arg(long, value_name = "N", value_parser = within(1, Settings::MAX_SAMPLES))]
    spp: Option<u32>,
    /// The most reflections and refractions between a light and the eye [default: 8]
    #[arg(long, value_name = "N", value_parser = within(0, Settings::MAX_BOUNCES))]
    max_bounces: Option<u32>,
    /// The most radiance that a path adds at once after two bounces [default: inf]
    #[arg(long, value_name = "RADIANCE", allow_hyphen_values = true)]
    clamp: Option<f32>,
    /// Smooth path-traced colour [default: none, or atrous if it has no value]
    #[arg(long, value_name = "D", num_args = 0..=1, default_missing_value = "atrous")]
    denoise: Option<Denoiser>,
    /// clamp, aces or neutral
    #[arg(long, value_name = "T", default_value = "clamp")]
    tone_mapping: ToneMapping,
    /// The share of the light beyond white that spreads around it
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, allow_hyphen_values = true)]
    bloom: f32,
    /// Leave the background out of colour, and lower alpha instead
    #[arg(long)]
    transparent: bool,
    /// The radius of the lens, for depth of field
    #[arg(long, value_name = "METRES", requires = "focus_distance", allow_hyphen_values = true)]
    aperture: Option<f32>,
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
    /// These settings, with the preset and then the options.
    pub fn apply(&self, settings: Settings, images: &ImageArguments) -> Result<Settings> {
        let base = self.preset.map_or(settings, |preset| settings.with_preset(preset));
        let integrator = self.integrator.unwrap_or(base.integrator);
        self.refuse_unused(integrator, images)?;
        let grid = self.spp.filter(|_| integrator == Integrator::Whitted).map(grid_side).transpose()?;
        ensure!(grid.is_none() || images.aa.is_none(), "--spp and --aa say the same thing; give only one");
        Ok(Settings {
            integrator,
            anti_aliasing: grid.unwrap_or(base.anti_aliasing),
            samples: self.spp.unwrap_or(base.samples),
            max_bounces: self.max_bounces.unwrap_or(base.max_bounces),
            clamp: self.clamp.unwrap_or(base.clamp),
            denoise: self.denoise.map_or(base.denoise, |denoiser| denoiser == Denoiser::Atrous),
            tone_mapping: self.tone_mapping,
            bloom: self.bloom,
            transparent_background: self.transparent,
            memory_budget: self.memory_budget,
            ..base
        })
    }

    pub fn has_oidn(&self) -> bool {
        self.denoise == Some(Denoiser::Oidn)
    }

    pub fn focus(&self) -> Focus {
        let given = self.aperture.zip(self.focus_distance);
        given.map_or_else(Focus::default, |(aperture, distance)| Focus { aperture, distance })
    }

    fn refuse_unused(&self, integrator: Integrator, images: &ImageArguments) -> Result<()> {
        use Integrator::{Direct, Path, Whitted};
        let options: [(_, _, &[_]); _] = [
            ("--fidelity", images.fidelity.is_some(), &[Direct]),
            ("--aa", images.aa.is_some(), &[Direct, Whitted]),
            ("--spp", self.spp.is_some(), &[Whitted, Path]),
            ("--max-bounces", self.max_bounces.is_some(), &[Whitted, Path]),
            ("--transparent", self.transparent, &[Whitted, Path]),
            ("--memory-budget", self.memory_budget.is_some(), &[Whitted, Path]),
            ("--preset", self.preset.is_some(), &[Path]),
            ("--clamp", self.clamp.is_some(), &[Path]),
            ("--denoise", self.denoise.is_some(), &[Path]),
            ("--aperture", self.aperture.is_some(), &[Path]),
        ];
        for (option, is_given, users) in options {
            let names = users.iter().map(|user| user.name()).collect::<Vec<_>>().join(" or ");
            ensure!(
                !is_given || users.contains(&integrator),
                "the {integrator} integrator has no use for {option}, which needs --integrator {names}"
            );
        }
        Ok(())
    }
}

fn grid_side(samples: u32) -> Result<u32> {
    let (side, most) = (samples.isqrt(), Settings::MAX_ANTI_ALIASING);
    ensure!(
        side * side == samples && side <= most,
        "--spp is {samples}, but the whitted integrator samples a grid; give a square number such as 4, 9 or 16, \
         up to {}",
        most * most
    );
    Ok(side)
}
