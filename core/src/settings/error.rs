//! Why settings are refused, in words that each interface can give with its own spelling of their names.

use crate::named::named;
use crate::{Integrator, Output, Outputs};
use core::fmt::{self, Display};

named! {
    /// The name of a field of [`Settings`](crate::Settings), or of the preset that fills several.
    #[expect(missing_docs, reason = "the fields of the same names")]
    Setting, "setting" {
        Width = "width",
        Height = "height",
        Cameras = "cameras",
        Outputs = "outputs",
        Preset = "preset",
        Integrator = "integrator",
        Fidelity = "fidelity",
        Near = "near",
        Far = "far",
        AlphaMasks = "alpha_masks",
        TwoSided = "two_sided",
        AntiAliasing = "anti_aliasing",
        Blur = "blur",
        RollingShutter = "rolling_shutter",
        Probes = "probes",
        Overlays = "overlays",
        SlotsPerOverlay = "slots_per_overlay",
        Samples = "samples",
        Progressive = "progressive",
        MaxBounces = "max_bounces",
        Clamp = "clamp",
        TransparentBackground = "transparent_background",
        Denoise = "denoise",
        Temporal = "temporal",
        Upscale = "upscale",
        Bloom = "bloom",
        ToneMapping = "tone_mapping",
        MemoryBudget = "memory_budget",
    }
}

/// Why [`Settings`](crate::Settings) cannot be rendered.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the messages explain the fields")]
pub enum SettingsError {
    /// A count is out of range.
    Count { name: &'static str, value: u32, least: u32, most: u32 },
    /// A number is out of range.
    Number { name: &'static str, value: f32, requirement: &'static str },
    /// The clips leave nothing to see.
    Clip { near: f32, far: f32 },
    /// A setting would have no effect with this integrator.
    NeedsIntegrator { setting: Setting, chosen: Integrator, needed: &'static [Integrator] },
    /// A setting would have no effect without one of these outputs.
    NeedsOutput { setting: Setting, needed: Outputs },
    /// A setting would have no effect without another.
    NeedsSetting { setting: Setting, needed: Setting },
    /// The direct integrator lacks an output.
    NeedsTracer(Output),
    /// Two settings rule each other out.
    Conflict(Setting, Setting),
    /// The renderer cannot do what they ask for.
    Unsupported(&'static str),
}

impl SettingsError {
    /// Its message, with each [`Setting`] under the name that `spell` gives it.
    pub fn spelled<N: Display>(self, spell: impl Fn(Setting) -> N) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Count { name, value, least, most } => {
                write!(f, "{name} is {value}, but must be from {least} to {most}")
            }
            Self::Number { name, value, requirement } => {
                write!(f, "{name} is {value}, but must be {requirement}")
            }
            Self::Clip { near, far } => {
                write!(f, "far is {far}, but must be beyond the near clip, {near}")
            }
            Self::NeedsIntegrator { setting, chosen, needed } => write!(
                f,
                "the {chosen} integrator has no use for {}, which needs {} {}",
                spell(setting),
                spell(Setting::Integrator),
                alternatives(needed.iter())
            ),
            Self::NeedsOutput { setting, needed } if needed == Outputs::IMAGES => write!(
                f,
                "{} has no effect on probes, and needs an image in {}",
                spell(setting),
                spell(Setting::Outputs)
            ),
            Self::NeedsOutput { setting, needed } => write!(
                f,
                "{} has no effect without {} in {}",
                spell(setting),
                alternatives(needed.iter()),
                spell(Setting::Outputs)
            ),
            Self::NeedsSetting { setting, needed } => {
                write!(f, "{} has no effect without {}", spell(setting), spell(needed))
            }
            Self::NeedsTracer(output) => {
                write!(f, "the output {output} needs {} whitted or path", spell(Setting::Integrator))
            }
            Self::Conflict(first, second) => {
                write!(f, "{} and {} rule each other out; give only one", spell(first), spell(second))
            }
            Self::Unsupported(reason) => f.write_str(reason),
        })
    }
}

/// As in "a, b or c".
fn alternatives(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let count = items.clone().count();
        items.clone().enumerate().try_for_each(|(index, item)| match index {
            0 => write!(f, "{item}"),
            _ if index + 1 < count => write!(f, ", {item}"),
            _ => write!(f, " or {item}"),
        })
    })
}

impl Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.spelled(Setting::name).fmt(f)
    }
}

impl core::error::Error for SettingsError {}
