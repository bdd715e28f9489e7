//! The choice of integrator, fidelity and tone mapping.

use super::Settings;
use crate::named::named;

named! {
    /// The light transport algorithm.
    Integrator, "integrator" {
        /// Local shading of the first hits, at a [`Fidelity`]. It is by far the fastest.
        Direct = "direct",
        /// Punctual lights with sharp shadows, and every reflection and refraction. It has no noise.
        Whitted = "whitted",
        /// Global illumination by Monte Carlo path tracing. It is unbiased up to the bounce limit.
        Path = "path",
    }
}

named! {
    /// How much work goes into colour.
    Fidelity, "fidelity" {
        /// Flat base colour.
        Low = "low",
        /// Textures, lit from the eye, with one mirror bounce on polished metals.
        Medium = "medium",
        /// glTF materials under the scene's lights, with blending and one mirror bounce.
        High = "high",
        /// `High` with shadows. It is the default.
        VeryHigh = "veryhigh",
        /// The look of MuJoCo's OpenGL renderer: Phong's model on display colours, with hard shadows.
        Phong = "phong",
    }
}

named! {
    /// How radiance is brought into the range of `rgb` and `rgb_float`.
    ToneMapping, "tone mapping" {
        /// Anything above 1 is cut off.
        Clamp = "clamp",
        /// The filmic curve of ACES.
        Aces = "aces",
        /// Khronos PBR Neutral, which keeps colours true below its highlights.
        Neutral = "neutral",
    }
}

named! {
    /// A set of settings for the path tracer; see [`Settings::with_preset`].
    Preset, "preset" {
        /// 256 samples of up to 16 bounces, unbiased.
        Offline = "offline",
        /// One sample of up to 4 bounces at half the size, clamped, denoised and blended over frames.
        Realtime = "realtime",
    }
}

impl Settings {
    /// The most samples in one pixel's mean.
    pub const MAX_SAMPLES: u32 = 1 << 20;
    /// The highest bounce limit.
    pub const MAX_BOUNCES: u32 = 256;
    /// The largest upscaling factor.
    pub const MAX_UPSCALE: u32 = 4;

    /// These settings, with a preset's integrator, samples, bounces, clamp, denoising, history and upscaling.
    pub fn with_preset(self, preset: Preset) -> Self {
        let (samples, max_bounces, clamp, upscale) = match preset {
            Preset::Offline => (256, 16, f32::INFINITY, 1),
            Preset::Realtime => (1, 4, 16.0, 2),
        };
        let (denoise, temporal) = (preset == Preset::Realtime, preset == Preset::Realtime);
        Self { integrator: Integrator::Path, samples, max_bounces, clamp, denoise, temporal, upscale, ..self }
    }

    /// Whether colour goes by way of the [`film`](crate::film).
    pub fn uses_film(&self) -> bool {
        self.integrator != Integrator::Direct || self.tone_mapping != ToneMapping::Clamp || self.bloom != 0.0
    }

    /// The number of samples that each pixel takes in a frame.
    pub fn samples_per_pixel(&self) -> u32 {
        match self.integrator {
            Integrator::Path => self.samples,
            Integrator::Direct | Integrator::Whitted => self.anti_aliasing.pow(2) * self.blur.max(1),
        }
    }
}
