//! From what a user asks for to a renderer's [`Settings`], for Rust, the command line, Python and JavaScript alike.

mod by_name;
mod entries;
mod shutter;
mod spelling;
#[cfg(test)]
mod typescript;

pub use shutter::ShutterRequest;
pub use spelling::Spelling;

use crate::{Error, Fidelity, Integrator, Outputs, Preset, Setting, Settings, SettingsError, ToneMapping};
use serde::{Deserialize, Serialize};

/// Defines the request. The fields after `..` are those that [`Settings`] has under the same names.
macro_rules! request {
    (
        $(#[$meta:meta])*
        pub struct SettingsRequest {
            $($(#[$own_meta:meta])* pub $own:ident: Option<$own_type:ty>,)*
            ..
            $($(#[$field_meta:meta])* pub $field:ident: Option<$type:ty>,)*
        }
    ) => {
        $(#[$meta])*
        pub struct SettingsRequest {
            $($(#[$field_meta])* pub $field: Option<$type>,)*
            $($(#[$own_meta])* pub $own: Option<$own_type>,)*
        }

        impl SettingsRequest {
            /// The requested settings, over the preset and the defaults. Unlike [`resolve`](Self::resolve), it checks
            /// nothing.
            pub fn over_defaults(&self) -> Settings {
                let default = Settings::default();
                let base = self.preset.map_or(default, |preset| default.with_preset(preset));
                self.with_spp(Settings {
                    $($field: self.$field.unwrap_or(base.$field),)*
                    samples: base.samples,
                    rolling_shutter: self.rolling_shutter.map(Into::into),
                    memory_budget: self.memory_budget,
                })
            }
        }

        /// Every setting, including those that have no effect, to show or to store.
        impl From<Settings> for SettingsRequest {
            fn from(settings: Settings) -> Self {
                let is_grid = settings.integrator == Integrator::Whitted;
                Self {
                    $($field: Some(settings.$field),)*
                    preset: None,
                    spp: Some(if is_grid { settings.anti_aliasing.saturating_pow(2) } else { settings.samples }),
                    rolling_shutter: settings.rolling_shutter.map(Into::into),
                    memory_budget: settings.memory_budget,
                }
            }
        }
    };
}

request! {
    /// The settings that a user gave, which serde can read from any format.
    ///
    /// ```
    /// use bitray::{Preset, SettingsRequest};
    ///
    /// let request = SettingsRequest { preset: Some(Preset::Offline), spp: Some(16), ..Default::default() };
    /// let settings = request.resolve()?;
    /// assert_eq!((settings.samples, settings.max_bounces), (16, 16));
    /// # Ok::<(), bitray::Error>(())
    /// ```
    #[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
    #[serde(default, deny_unknown_fields)]
    #[cfg_attr(test, derive(ts_rs::TS), ts(rename_all = "camelCase", optional_fields))]
    pub struct SettingsRequest {
        /// Other defaults for the path tracer, which it chooses. Settings that are given win.
        #[serde(with = "by_name::optional", skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "Preset"))]
        pub preset: Option<Preset>,
        /// Samples in each pixel: paths, or a square number for the Whitted tracer's anti-aliasing grid.
        /// Default: 64 paths.
        pub spp: Option<u32>,
        /// How lines are exposed one after the other, if they are.
        pub rolling_shutter: Option<ShutterRequest>,
        /// The most bytes for samples and rays under way. No bit depends on it. Default: what suits the device.
        #[cfg_attr(test, ts(optional, type = "number"))]
        pub memory_budget: Option<u64>,
        ..
        /// Pixels in a row of each image. Default: 64.
        pub width: Option<u32>,
        /// Rows in each image. Default: 64.
        pub height: Option<u32>,
        /// The number of cameras. Default: 1.
        pub cameras: Option<u32>,
        /// What each camera produces. Default: `rgb` and `depth`.
        #[serde(with = "by_name::outputs")]
        #[cfg_attr(test, ts(optional, type = "readonly Output[]"))]
        pub outputs: Option<Outputs>,
        /// How much work the direct integrator puts into colour. Default: `veryhigh`.
        #[serde(with = "by_name::optional")]
        #[cfg_attr(test, ts(optional, type = "Fidelity"))]
        pub fidelity: Option<Fidelity>,
        /// Pixels see only what is deeper than this, in metres. Default: 0.
        pub near: Option<f32>,
        /// Pixels see only what is this deep at most, in metres. Default: infinity.
        pub far: Option<f32>,
        /// Whether alpha masks cut holes. Default: true.
        pub alpha_masks: Option<bool>,
        /// Whether cameras see both sides of every surface, even of a one-sided material.
        pub two_sided: Option<bool>,
        /// Colour takes this many samples across each pixel, and as many down. Default: 1.
        pub anti_aliasing: Option<u32>,
        /// Colour takes this many samples between shutter open and close. Default: 0.
        pub blur: Option<u32>,
        /// The number of probes of each camera. Default: 0.
        pub probes: Option<u32>,
        /// The number of overlays, which hold the things that move. Default: 0.
        pub overlays: Option<u32>,
        /// The number of parts that each overlay can hold. Default: 0.
        pub slots_per_overlay: Option<u32>,
        /// How light gets to the eye. Default: `direct`.
        #[serde(with = "by_name::optional")]
        #[cfg_attr(test, ts(optional, type = "Integrator"))]
        pub integrator: Option<Integrator>,
        /// The most reflections and refractions between a light and the eye. Default: 8.
        pub max_bounces: Option<u32>,
        /// The most radiance that a path adds at once after two bounces. Default: infinity, which is unbiased.
        pub clamp: Option<f32>,
        /// Whether path-traced colour is smoothed within its edges.
        pub denoise: Option<bool>,
        /// Whether path-traced frames are jittered, and blended with those before by optical flow.
        pub temporal: Option<bool>,
        /// With `temporal`, paths are traced at the size over this. Default: 1.
        pub upscale: Option<u32>,
        /// Whether each frame adds its paths to those before, until anything that the cameras see is set.
        pub progressive: Option<bool>,
        /// Whether the background is left out of colour, and lowers alpha instead. It still gives light.
        pub transparent_background: Option<bool>,
        /// The share of the light beyond white that spreads around it, from 0 to 1. Default: 0.
        pub bloom: Option<f32>,
        /// How radiance becomes `rgb` and `rgb_float`. Default: `clamp`.
        #[serde(with = "by_name::optional")]
        #[cfg_attr(test, ts(optional, type = "ToneMapping"))]
        pub tone_mapping: Option<ToneMapping>,
    }
}

impl SettingsRequest {
    /// The settings that it asks for, if they keep every rule. [`Spelling::describe`] words the error for a user.
    ///
    /// A setting that would have no effect is an error, unless its value only turns a feature off.
    pub fn resolve(&self) -> Result<Settings, Error> {
        let settings = self.over_defaults();
        // These have no value that means "off", so they count even at their defaults.
        for (setting, is_given) in [
            (Setting::Preset, self.preset.is_some()),
            (Setting::Fidelity, self.fidelity.is_some()),
            (Setting::MaxBounces, self.max_bounces.is_some()),
        ] {
            if is_given {
                settings.require_effect(setting)?;
            }
        }
        self.check_spp(settings.integrator)?;
        settings.validate()?;
        Ok(settings)
    }

    fn with_spp(&self, settings: Settings) -> Settings {
        match (self.spp, settings.integrator) {
            (Some(samples), Integrator::Path) => Settings { samples, ..settings },
            (Some(spp), Integrator::Whitted) => Settings { anti_aliasing: spp.isqrt(), ..settings },
            _ => settings,
        }
    }

    fn check_spp(&self, chosen: Integrator) -> Result<(), Error> {
        let (setting, most) = (Setting::Samples, Settings::MAX_ANTI_ALIASING.pow(2));
        let is_grid = |spp: u32| (1..=most).contains(&spp) && spp.isqrt().pow(2) == spp;
        match (self.spp, chosen) {
            (Some(_), Integrator::Direct) => {
                let needed = &[Integrator::Whitted, Integrator::Path];
                Err(SettingsError::NeedsIntegrator { setting, chosen, needed }.into())
            }
            (Some(_), Integrator::Whitted) if self.anti_aliasing.is_some() => {
                Err(SettingsError::Conflict(setting, Setting::AntiAliasing).into())
            }
            (Some(spp), Integrator::Whitted) if !is_grid(spp) => Err(Error::OutOfRange {
                name: setting.name(),
                value: spp.to_string(),
                requirement: format!(
                    "a square number up to {most}, as the whitted integrator samples a grid"
                ),
            }),
            _ => Ok(()),
        }
    }
}
