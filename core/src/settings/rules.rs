//! The rules that settings must keep, whichever interface they come from.

use super::{Setting, Settings, SettingsError};
use crate::Integrator::{self, Direct, Path, Whitted};
use crate::Outputs;
use core::ops::RangeInclusive;

impl Settings {
    /// Fails unless each is in its range, none rules out another, and each that is not at its default has an effect.
    pub fn validate(&self) -> Result<(), SettingsError> {
        self.check_ranges()?;
        self.changed().try_for_each(|setting| self.require_effect(setting))?;
        self.check_conflicts()
    }

    /// Fails if a setting would have no effect, whatever its value, with the others as they are.
    pub fn require_effect(&self, setting: Setting) -> Result<(), SettingsError> {
        let (chosen, needed) = (self.integrator, setting.integrators());
        if !needed.contains(&chosen) {
            return Err(SettingsError::NeedsIntegrator { setting, chosen, needed });
        }
        let needs = |needed| Err(SettingsError::NeedsSetting { setting, needed });
        let outputs = match setting {
            Setting::SlotsPerOverlay if self.overlays == 0 => return needs(Setting::Overlays),
            Setting::Upscale if !self.temporal => return needs(Setting::Temporal),
            // Blur lengthens each line's exposure, and so moves the time of its labels.
            Setting::Blur if self.rolling_shutter.is_some() => Outputs::IMAGES,
            Setting::Near | Setting::Far | Setting::TwoSided | Setting::RollingShutter => Outputs::IMAGES,
            Setting::Integrator | Setting::AntiAliasing | Setting::Blur => Outputs::SHADED,
            Setting::Fidelity | Setting::Denoise => Outputs::COLOR,
            Setting::Bloom | Setting::ToneMapping => Outputs::DISPLAYED,
            Setting::Probes => Outputs::PROBES,
            _ => return Ok(()),
        };
        let unused = SettingsError::NeedsOutput { setting, needed: outputs };
        self.outputs.intersects(outputs).then_some(()).ok_or(unused)
    }

    /// The settings that differ from their defaults, leaving out those that always have an effect.
    fn changed(&self) -> impl Iterator<Item = Setting> {
        let default = Self::default();
        [
            (Setting::Integrator, self.integrator != default.integrator),
            (Setting::Fidelity, self.fidelity != default.fidelity),
            (Setting::Near, self.near != default.near),
            (Setting::Far, self.far != default.far),
            (Setting::TwoSided, self.two_sided),
            (Setting::AntiAliasing, self.anti_aliasing != default.anti_aliasing),
            (Setting::RollingShutter, self.rolling_shutter.is_some()),
            (Setting::Blur, self.blur != default.blur),
            (Setting::Probes, self.probes != default.probes),
            (Setting::SlotsPerOverlay, self.slots_per_overlay != default.slots_per_overlay),
            (Setting::Samples, self.samples != default.samples),
            (Setting::Progressive, self.progressive),
            (Setting::MaxBounces, self.max_bounces != default.max_bounces),
            (Setting::Clamp, self.clamp != default.clamp),
            (Setting::TransparentBackground, self.transparent_background),
            (Setting::Denoise, self.denoise),
            (Setting::Temporal, self.temporal),
            (Setting::Upscale, self.upscale != default.upscale),
            (Setting::Bloom, self.bloom != default.bloom),
            (Setting::ToneMapping, self.tone_mapping != default.tone_mapping),
            (Setting::MemoryBudget, self.memory_budget.is_some()),
        ]
        .into_iter()
        .filter_map(|(setting, is_changed)| is_changed.then_some(setting))
    }

    fn check_ranges(&self) -> Result<(), SettingsError> {
        let has_probes = self.outputs.intersects(Outputs::PROBES);
        for (setting, value, least, most) in [
            (Setting::Width, self.width, 1, Self::MAX_SIDE),
            (Setting::Height, self.height, 1, Self::MAX_SIDE),
            (Setting::Cameras, self.cameras, 1, Self::MAX_COUNT),
            (Setting::AntiAliasing, self.anti_aliasing, 1, Self::MAX_ANTI_ALIASING),
            (Setting::Blur, self.blur, 0, Self::MAX_BLUR),
            (Setting::Probes, self.probes, has_probes.into(), Self::MAX_COUNT),
            (Setting::Overlays, self.overlays, 0, Self::MAX_COUNT),
            (Setting::SlotsPerOverlay, self.slots_per_overlay, self.overlays.min(1), Self::MAX_COUNT),
            (Setting::Samples, self.samples, 1, Self::MAX_SAMPLES),
            (Setting::MaxBounces, self.max_bounces, 0, Self::MAX_BOUNCES),
            (Setting::Upscale, self.upscale, 1, Self::MAX_UPSCALE),
        ] {
            SettingsError::count(setting.name(), value, least..=most)?;
        }
        let Self { near, far, clamp, bloom, .. } = *self;
        for (setting, value, holds, requirement) in [
            (Setting::Near, near, near >= 0.0 && near.is_finite(), "finite and 0 or more"),
            (Setting::Clamp, clamp, clamp > 0.0, "above 0"),
            (Setting::Bloom, bloom, (0.0..=1.0).contains(&bloom), "from 0 to 1"),
        ] {
            holds.then_some(()).ok_or(SettingsError::Number { name: setting.name(), value, requirement })?;
        }
        (far > near).then_some(()).ok_or(SettingsError::Clip { near, far })?;
        self.rolling_shutter.map_or(Ok(()), |shutter| shutter.validate(self.blur))
    }

    fn check_conflicts(&self) -> Result<(), SettingsError> {
        let traced_output = self.outputs.intersection(Outputs::TRACED).iter().next();
        let has_shutter = self.rolling_shutter.is_some();
        Err(match traced_output {
            Some(output) if self.integrator == Direct => SettingsError::NeedsTracer(output),
            _ if self.temporal && self.progressive => {
                SettingsError::Conflict(Setting::Temporal, Setting::Progressive)
            }
            _ if self.temporal && self.transparent_background => {
                SettingsError::Conflict(Setting::Temporal, Setting::TransparentBackground)
            }
            _ if self.temporal && has_shutter => {
                SettingsError::Conflict(Setting::Temporal, Setting::RollingShutter)
            }
            _ if self.has_flow() && has_shutter => {
                SettingsError::Unsupported("optical flow is not defined under a rolling shutter")
            }
            _ => return Ok(()),
        })
    }
}

impl Setting {
    /// The integrators that read it.
    fn integrators(self) -> &'static [Integrator] {
        match self {
            Self::Fidelity => &[Direct],
            Self::AntiAliasing => &[Direct, Whitted],
            Self::MaxBounces | Self::TransparentBackground | Self::MemoryBudget => &[Whitted, Path],
            Self::Preset | Self::Samples | Self::Progressive | Self::Clamp => &[Path],
            Self::Denoise | Self::Temporal | Self::Upscale => &[Path],
            _ => &Integrator::ALL,
        }
    }
}

impl SettingsError {
    pub(crate) fn count(name: &'static str, value: u32, range: RangeInclusive<u32>) -> Result<(), Self> {
        let (least, most) = range.clone().into_inner();
        range.contains(&value).then_some(()).ok_or(Self::Count { name, value, least, most })
    }
}
