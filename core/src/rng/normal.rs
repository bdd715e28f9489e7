//! The normal distribution's density.

/// A normal distribution as policy gradients use it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal {
    /// The mean.
    pub mean: f32,
    /// The natural logarithm of the standard deviation.
    pub log_std: f32,
}

impl Normal {
    /// The natural logarithm of the density at `sample`.
    pub fn log_prob(self, sample: f32) -> f32 {
        const LOG_SQRT_TAU: f32 = 0.918_938_5;
        -LOG_SQRT_TAU - self.log_std - 0.5 * self.score(sample) * self.score(sample)
    }

    /// The derivative of [`log_prob`](Self::log_prob) by the mean.
    pub fn d_log_prob_d_mean(self, sample: f32) -> f32 {
        self.score(sample) / libm::expf(self.log_std)
    }

    /// The derivative of [`log_prob`](Self::log_prob) by `log_std`.
    pub fn d_log_prob_d_log_std(self, sample: f32) -> f32 {
        self.score(sample) * self.score(sample) - 1.0
    }

    /// The derivative of [`log_prob`](Self::log_prob) by the sample.
    pub fn d_log_prob_d_sample(self, sample: f32) -> f32 {
        -self.d_log_prob_d_mean(sample)
    }

    fn score(self, sample: f32) -> f32 {
        (sample - self.mean) / libm::expf(self.log_std)
    }
}
