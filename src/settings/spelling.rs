//! What each interface calls the settings.

use crate::{Error, Integrator, Setting, SettingsError};

/// How an interface spells the names of settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `max_bounces`, as in Python and a [`SettingsRequest`](crate::SettingsRequest).
    SnakeCase,
    /// `maxBounces`, as in JavaScript.
    CamelCase,
    /// `--max-bounces`.
    CommandLine,
}

impl Spelling {
    /// The name of a setting.
    pub fn name(self, setting: Setting) -> String {
        let key = if setting == Setting::Samples { "spp" } else { setting.name() };
        match (self, setting) {
            (Self::SnakeCase, _) => key.into(),
            (Self::CamelCase, _) => heck::AsLowerCamelCase(key).to_string(),
            (Self::CommandLine, Setting::Width | Setting::Height) => format!("the {key} in --size"),
            (Self::CommandLine, Setting::Cameras) => "--count".into(),
            (Self::CommandLine, Setting::AntiAliasing) => "--aa".into(),
            (Self::CommandLine, Setting::TransparentBackground) => "--transparent".into(),
            (Self::CommandLine, Setting::Temporal) => "--preset realtime".into(),
            (Self::CommandLine, _) => format!("--{}", heck::AsKebabCase(key)),
        }
    }

    /// An error's message, with the settings in it spelled this way.
    pub fn describe(self, error: &Error) -> String {
        match error {
            // Only the setter refuses this: in a request, `spp` sets the Whitted tracer's grid.
            Error::Settings(SettingsError::NeedsIntegrator {
                setting: Setting::Samples,
                chosen: Integrator::Whitted,
                ..
            }) => "only the path integrator's spp can change; make a new renderer for the whitted one".into(),
            Error::Settings(error) => error.spelled(|setting| self.name(setting)).to_string(),
            Error::OutOfRange { name, .. } => match name.parse() {
                Ok(setting) => error.to_string().replacen(name, &self.name(setting), 1),
                Err(_) => error.to_string(),
            },
            _ => error.to_string(),
        }
    }
}
