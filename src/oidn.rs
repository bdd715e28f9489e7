//! Open Image Denoise, with the cargo feature `oidn`. Its results are outside the promise of equal bits.
//!
//! ```no_run
//! use bitray::{Backend, Integrator, Renderer, Settings, oidn};
//!
//! let scene = bitray::open(Backend::Auto)?.load(&bitray::house(0))?;
//! let settings = Settings { integrator: Integrator::Path, outputs: oidn::INPUTS, ..Settings::default() };
//! let mut renderer = Renderer::new(&scene, settings)?;
//! let denoised = oidn::denoise(&oidn::Denoiser::open()?, &renderer.render()?, 0)?;
//! assert_eq!(denoised.radiance.len(), 64 * 64);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::{Frame, Output, Outputs, ToneMapping};
use bitray_core::color::{encode_srgb, quantize};
use bitray_core::film::tone_map;
use bitray_core::lanes::{Float, Host, Vec3};
use bitray_core::math::pow2;
pub use bitray_oidn::{Denoiser, Error, Images, LIBRARY_VARIABLE};

/// The outputs that [`denoise`] reads.
pub const INPUTS: Outputs = Outputs::GUIDES.union(Outputs::of(&[Output::Radiance, Output::Alpha]));

/// One camera's colour outputs, without noise.
#[derive(Clone, Debug, Default)]
pub struct Denoised {
    /// As [`Output::Radiance`].
    pub radiance: Vec<[f32; 3]>,
    /// As [`Output::RgbFloat`], with the frame's tone mapping, but no bloom or sensor noise.
    pub rgb_float: Vec<[f32; 3]>,
    /// As [`Output::Rgb`], with the same processing as `rgb_float`.
    pub rgb: Vec<[u8; 4]>,
}

/// Denoises one camera of a frame that has the [`INPUTS`].
pub fn denoise(denoiser: &Denoiser, frame: &Frame, camera: u32) -> Result<Denoised, Error> {
    let (settings, words) =
        (frame.settings(), |output| frame.camera_words(output, camera).unwrap_or_default());
    let [radiance, albedo, shading_normals] = [Output::Radiance, Output::Albedo, Output::ShadingNormals]
        .map(|output| bytemuck::cast_slice(words(output)));
    let (alpha, size): (&[f32], _) =
        (bytemuck::cast_slice(words(Output::Alpha)), [settings.width, settings.height]);
    let expected = settings.elements(Output::Alpha);
    if alpha.len() != expected {
        return Err(Error::Length { image: "alpha", expected: expected as u64, actual: alpha.len() });
    }
    let mut radiance = denoiser.denoise(&Images { size, radiance, albedo, shading_normals })?;
    // Radiance that the denoiser spreads into transparent pixels would glow over any backdrop.
    radiance.iter_mut().zip(alpha).filter(|pixel| *pixel.1 == 0.0).for_each(|pixel| *pixel.0 = [0.0; 3]);
    let shown =
        radiance.iter().zip(alpha).map(|(&color, &alpha)| display(color, alpha, settings.tone_mapping));
    let (rgb_float, rgb) = shown.unzip();
    Ok(Denoised { radiance, rgb_float, rgb })
}

fn display(radiance: [f32; 3], alpha: f32, mapping: ToneMapping) -> ([f32; 3], [u8; 4]) {
    let straight = Vec3::from(radiance.map(|value| value / alpha.max(pow2(-10))));
    let encoded = tone_map(Host::default(), (mapping as u32).into(), straight).map(encode_srgb);
    (encoded.to_array().map(|value| value.0), quantize(encoded, Float(alpha)).0.to_le_bytes())
}
